"""The instrument and the sample's translations, as `inspect` reports them for files that h5py wrote."""

import json

import h5py
import numpy as np
import pytest
from support import loader, report_in, saved_in, saving, step

KEYS = np.array([2, 1, *[0] * 5, 1])
MOVES = np.array([-2, 0.5, 0, 1, 3])
MCSTAS = {"NeXus_Coordinate_System": "McStas", "version": 2.1}
PIXEL = {"sample/x_pixel_size": (0.5, "um")}
DETECTOR = "instrument/detector/"
ENERGY = "instrument/beam/incident_energy"
APS = "measurement/instrument/"


def with_flats(positions):
    """The sample is far away while the darks and flats are taken."""
    return np.concatenate([[900, 900], positions, [900]])


def fill(group, recorded):
    for path, (value, unit) in recorded.items():
        group[path] = value
        if unit:
            group[path].attrs["units"] = unit


@pytest.fixture
def used(sinoflow, tmp_path):
    return lambda name="scan.h5": json.loads(sinoflow("inspect", name, "--json").stdout)["acquisition"]


@pytest.fixture
def nxtomo(tmp_path, used):
    def write(recorded, attributes=MCSTAS):
        with h5py.File(tmp_path / "scan.h5", "w") as file:
            entry = file.create_group("entry")
            entry.attrs.update(attributes)
            entry["definition"] = "NXtomo"
            counts = np.array([500, 1000, 10])[KEYS, None, None] + np.arange(48).reshape(4, 12)
            entry[DETECTOR + "data"] = counts.astype("u2")
            entry[DETECTOR + "image_key"] = KEYS
            fill(entry, {"sample/rotation_angle": (np.linspace(0, 180, 5), "degree"), **recorded})
        return used()

    return write


@pytest.fixture
def dxchange(tmp_path, used):
    def write(recorded):
        with h5py.File(tmp_path / "scan.h5", "w") as file:
            file["exchange/data"] = np.ones((5, 4, 12), "u2")
            fill(file, {"exchange/theta": (np.linspace(0, 720, 5), "deg"), **recorded})
        return used()

    return write


@pytest.mark.parametrize(
    ("value", "unit"),
    [
        *[
            (0.65, unit)
            for unit in ["um", "\u00b5m", "\u03bcm", np.bytes_(b"\xb5m"), "microns", "micrometer"]
        ],
        (6.5e-7, "m"),
        (6.5e-4, "millimetres"),
        (6.5e-5, "cm"),
        (650, "nm"),
    ],
)
def test_lengths_are_converted(nxtomo, value, unit):
    found = nxtomo({"sample/x_pixel_size": (value, unit), DETECTOR + "distance": (value * 1e5, unit)})
    assert (found["pixel_size_um"], found["distance_m"]) == pytest.approx((0.65, 0.065))


@pytest.mark.parametrize(
    "recorded",
    [
        {ENERGY: (20, "keV")},
        {ENERGY: (20, None)},
        {ENERGY: (20, "kiloelectron_volt")},
        {ENERGY: ([19999, 20001], "eV")},
        {ENERGY: (3.20435e-15, "J")},
        {ENERGY: (0, "keV"), "instrument/monochromator/energy": (0.02, "MeV")},
        {"instrument/beam/incident_wavelength": (0.619921, "\u00c5")},
    ],
)
def test_energies_are_converted(nxtomo, recorded):
    assert nxtomo(recorded)["energy_kev"] == pytest.approx(20, rel=1e-5)


@pytest.mark.parametrize(
    "reading", [(0, "keV"), (-1, "keV"), (np.nan, "keV"), ("?", "keV"), (20, None), (20, "meV"), (2e4, "keV")]
)
def test_placeholders_and_unknown_units_count_as_not_recorded(nxtomo, reading):
    assert nxtomo({ENERGY: reading}, {})["energy_kev"] is None


def test_the_detectors_pixel_serves_only_where_it_can_be_the_samples(nxtomo):
    detector = {DETECTOR + "x_pixel_size": (6.5, "um"), DETECTOR + "distance": (0.5, "m")}
    assert nxtomo({**detector, "instrument/source/distance": (-145, "m")})["pixel_size_um"] == 6.5
    assert nxtomo({**detector, "sample/x_pixel_size": (0.65, None)})["pixel_size_um"] is None
    cone = nxtomo({**detector, "instrument/source/distance": (-0.1, "m")})
    assert (cone["pixel_size_um"], cone["distance_m"]) == (None, None)


def test_dxchange_has_a_camera_behind_an_objective(dxchange):
    camera = {APS + "detector/pixel_size": (3.45, "um"), APS + "detector/binning_x": (2, None)}
    objective = APS + "detection_system/objective/"
    for optics, pixel in [
        ({}, 6.9),
        ({objective + "magnification": (10, None)}, 0.69),
        ({objective + "magnification": ("high", None)}, None),
        ({objective + "resolution": (0.7, "microns")}, 0.7),
    ]:
        assert dxchange({**camera, **optics})["pixel_size_um"] == pytest.approx(pixel)


@pytest.mark.parametrize(("kind", "travel"), [("Helical", 60), ("Single", 0)])
def test_dxchange_gives_the_pitch_of_a_helical_scan(dxchange, kind, travel):
    group = "process/acquisition/"
    found = dxchange({group + "scan_type": (kind, None), group + "pixels_y_per_360_deg": (-30, None)})
    assert found["travel_rows"] == pytest.approx(travel)


@pytest.mark.parametrize(
    ("attributes", "sideways", "upwards", "beam"),
    [(MCSTAS, *"xyz"), ({"version": "1.3"}, *"yzx"), ({"NeXus_Coordinate_System": "ESRF"}, *"yzx")],
)
def test_translations_follow_the_files_axes(nxtomo, attributes, sideways, upwards, beam):
    moves = {
        f"sample/{sideways}_translation": (with_flats(MOVES / 2), "um"),
        f"sample/{upwards}_translation": (7 + np.arange(5) * 1e-3, "mm"),
        f"sample/{beam}_translation": (np.arange(5), "mm"),
    }
    found = nxtomo({**PIXEL, **moves, DETECTOR + "x_flipped": (True, None)}, attributes)
    assert found["shifts"] == {"min_pixels": -2, "max_pixels": 3}
    assert (found["travel_rows"], found["translation_fault"]) == (pytest.approx(8), None)


def test_a_motors_own_origin_does_not_move_the_axis(nxtomo):
    found = nxtomo({**PIXEL, "sample/x_translation": (MOVES / 2 + 1234, "um")})
    assert found["shifts"] == {"min_pixels": -2.5, "max_pixels": 2.5}


@pytest.mark.parametrize(
    ("pixel", "reading"),
    [
        (PIXEL, (with_flats(MOVES / 100 + 55), "um")),
        ({}, (with_flats(MOVES / 1000), "um")),
        ({}, (with_flats([3] * 5), None)),
        ({}, ([np.nan] * 8, "mm")),
        ({}, ("unknown", None)),
    ],
)
def test_a_stage_at_rest_gives_nothing(nxtomo, pixel, reading):
    found = nxtomo({**pixel, "sample/x_translation": reading, "sample/y_translation": reading})
    assert (found["shifts"], found["travel_rows"], found["translation_fault"]) == (None, 0, None)


@pytest.mark.parametrize(
    ("recorded", "cause"),
    [
        ({"sample/x_translation": (MOVES, "um")}, "pixel size"),
        ({**PIXEL, "sample/y_translation": (MOVES, None)}, "has no unit"),
        ({**PIXEL, "sample/x_translation": (MOVES, "steps")}, "no known length"),
        ({**PIXEL, "sample/x_translation": (MOVES[:3], "um")}, "holds 3 positions"),
        ({**PIXEL, "sample/x_translation": ([0, 1, np.nan, 1, 0], "um")}, "is no number"),
        ({**PIXEL, "sample/z_translation": (MOVES, "um")}, "whether z is the beam"),
    ],
)
def test_a_move_of_unknown_size_is_noted_and_stops_no_pipeline_of_httomos(
    nxtomo, run_pipeline, sinoflow, recorded, cause
):
    assert cause in nxtomo(recorded, {})["translation_fault"]
    assert cause in sinoflow("inspect", "scan.h5").stdout
    assert run_pipeline("scan.h5", [loader(), saving(step("tomopy.prep.normalize.normalize"))]).stderr == ""


def test_a_copy_keeps_it_all_or_is_refused(nxtomo, used, sinoflow):
    found = nxtomo({"sample/x_pixel_size": (0.5, "\u00b5m"), "sample/x_translation": (MOVES, "\u03bcm")})
    assert found["shifts"]
    sinoflow("convert", "scan.h5", "copy.zarr")
    assert used("copy.zarr") == found
    assert "no place for the translations" in sinoflow("convert", "scan.h5", "copy.tif", status=1).stderr


def test_the_phase_filter_takes_the_instrument_from_the_scan(nxtomo, run_pipeline, tmp_path):
    nxtomo({**PIXEL, DETECTOR + "distance": (20, "mm"), ENERGY: (18000, "eV")})
    for name, given in {"recorded": {}, "given": {"pixel_size": 0.5, "distance": 0.02, "energy": 18}}.items():
        steps = [
            loader(),
            step("sinoflow.methods.flat_field", minus_log=False),
            saving(step("sinoflow.methods.paganin_filter", **given)),
        ]
        run_pipeline("scan.h5", steps, name=name)
        assert report_in(tmp_path / name)["warnings"] == []
    np.testing.assert_allclose(saved_in(tmp_path / "recorded"), saved_in(tmp_path / "given"), rtol=1e-6)
