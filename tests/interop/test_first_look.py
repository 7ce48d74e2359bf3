"""`preview` against ordinary runs, and `centre` against scans whose axis is known."""

import json

import h5py
import numpy as np
import pytest
from discs import disc_integrals, write_dxchange
from PIL import Image
from support import grey_levels, saved_in

COLUMNS = 96
HALF_TURN = np.linspace(0, 180, 91)
FULL_TURN = np.arange(0, 360, 3.0)
# Across, along, radius, as shares of the sample's radius; and attenuation.
RODS = [(0, 0.05, 0.9, 0.008), (0.4, 0.2, 0.2, 0.04), (-0.5, -0.3, 0.12, 0.06), (0.1, -0.6, 0.08, 0.08)]


def write_scan(path, axis=47.5, tilt=0, degrees=HALF_TURN, sample=range(40), radius=32, photons=20000):
    """Rods in the rows `sample` of 40, about an axis that is at column `axis` in row 20."""
    row = np.arange(40)[:, None]
    offsets = np.arange(COLUMNS) - axis - np.tan(np.radians(tilt)) * (row - 20)
    depth = disc_integrals(np.multiply(RODS, [radius, radius, radius, 1]), degrees, offsets)
    counts = np.random.default_rng(1).poisson(photons * np.exp(-depth * np.isin(row, sample)))
    write_dxchange(path, counts, degrees, flat=photons)


@pytest.fixture
def centre(sinoflow, tmp_path):
    def find(*flags, **scan):
        write_scan(tmp_path / "scan.h5", **scan)
        return json.loads(sinoflow("centre", "scan.h5", "--json", *flags).stdout)

    return find


def picture(path):
    return np.asarray(Image.open(path)).astype(float)


PHASE = """
- {method: standard_tomo, module_path: httomo.data.hdf.loaders}
- {method: dark_flat_field_correction, module_path: httomolibgpu.prep.normalize, save_result: true}
- method: find_center_vo
  module_path: httomolibgpu.recon.rotation
  parameters: {ind: 36}
  id: centering
  side_outputs: {cor: centre_of_rotation}
- method: paganin_filter
  module_path: httomolibgpu.prep.phase
  parameters: {pixel_size: 10, distance: 0.1, energy: 53, ratio_delta_beta: 100}
- {method: FBP3d_tomobar, module_path: httomolibgpu.recon.algorithm}
- {method: save_to_images, module_path: httomolib.misc.images}
"""
# It solves for slabs of 16 rows, whose slices depend on each other.
FISTA = """
- {method: standard_tomo, module_path: httomo.data.hdf.loaders}
- {method: flat_field, module_path: sinoflow.methods}
- method: FISTA3d_tomobar
  module_path: httomolibgpu.recon.algorithm
  parameters: {center: 45, iterations: 1, subsets_number: 2, regularisation_parameter: 0.05, recon_size: 32}
"""


@pytest.mark.parametrize(
    ("pipeline", "row"), [("standard", 20), ("standard", 0), ("phase.yaml", 5), ("fista.yaml", 32)]
)
def test_a_preview_is_that_slice_of_a_run(sinoflow, run_pipeline, tmp_path, pipeline, row):
    write_scan(tmp_path / "scan.h5", axis=45, tilt=4)
    (tmp_path / "phase.yaml").write_text(PHASE)
    (tmp_path / "fista.yaml").write_text(FISTA)
    before = set(tmp_path.iterdir())
    done = sinoflow("preview", "scan.h5", pipeline, "--row", row, "--max-memory", "least")
    assert set(tmp_path.iterdir()) - before == {tmp_path / "scan-preview.png"}
    assert int(done.stdout.split("Read ")[1].split()[0]) < 30

    run_pipeline("scan.h5", pipeline, "--recon-filename-stem", "volume")
    expected = grey_levels(saved_in(tmp_path / "out", "volume.h5")[:, row])
    assert np.abs(picture(tmp_path / "scan-preview.png") - expected).max() < 3


@pytest.mark.parametrize(("axis", "radius"), [(48.4, 32), (12.2, 75), (80.7, 70)])
def test_a_preview_finds_the_axis_of_a_full_turn(sinoflow, tmp_path, axis, radius):
    write_scan(tmp_path / "scan.h5", axis=axis, degrees=FULL_TURN, radius=radius)
    done = sinoflow("preview", "scan.h5")
    assert float(done.stdout.split("with centre ")[1].split(". ")[0]) == pytest.approx(axis, abs=0.15)
    assert done.stderr == ""
    assert len(picture(tmp_path / "scan-preview.png")) > 2 * radius


def test_a_given_centre_takes_the_place_of_the_finder(sinoflow, tmp_path):
    write_scan(tmp_path / "scan.h5")
    done = sinoflow("preview", "scan.h5", "--row", 3, "--center", 41.25, "--out", "flag.png")
    assert "Row 3 of 40, with centre 41.25. Read 6 rows." in done.stdout
    sinoflow("preview", "scan.h5", "--row", 3, "--set", "reconstruct.center=41.25", "--out", "set.png")
    sinoflow("preview", "scan.h5", "--row", 3, "--out", "found.png")
    assert np.array_equal(picture(tmp_path / "flag.png"), picture(tmp_path / "set.png"))
    assert not np.array_equal(picture(tmp_path / "flag.png"), picture(tmp_path / "found.png"))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["preview", "--row", "40"], 1, "rows 0 to 39"),
        (["preview", "--centre", "nan"], 2, "not a number"),
        (["preview", "--out", "slice.tif"], 1, "End it in .png"),
        (["preview", "--out", "scan.png"], 1, "not a PNG"),
        (["preview", "--set", "reconstruct.center=!Sweep [1, 2]"], 1, "is swept"),
        (["preview", "--max-memory", "1M"], 1, "The least that will do"),
        (["centre", "--max-memory", "1M"], 1, "The least that will do"),
        (["centre", "--set", "reconstruct.center=3"], 1, "only the pipeline's loader"),
    ],
)
def test_a_refusal_leaves_nothing(sinoflow, tmp_path, words, status, message):
    write_scan(tmp_path / "scan.png")
    before = (tmp_path / "scan.png").read_bytes()
    assert message in sinoflow(words[0], "scan.png", *words[1:], status=status).stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_the_axis_and_its_tilt_are_measured_within_the_sample(centre, sinoflow):
    found = centre("--max-memory", "least", axis=51.3, tilt=-4, sample=range(12, 40))
    assert (found["format_version"], found["confidence"], found["turn"]) == (1, "sure", "half")
    assert found["sample_rows"] == {"start": 12, "stop": 40}
    assert 12 <= found["top"]["row"] < found["middle"]["row"] < found["bottom"]["row"]
    for place in ("top", "middle", "bottom"):
        true = 51.3 - np.tan(np.radians(4)) * (found[place]["row"] - 20)
        assert found[place]["centre"] == pytest.approx(true, abs=0.3)
    assert found["centre"] == pytest.approx(51.3, abs=found["uncertainty"])
    assert found["tilt_degrees"] == pytest.approx(-4, abs=found["tilt_uncertainty_degrees"])
    advice = sinoflow("center", "scan.h5").stdout.split("'preview':")[1].splitlines()[0].split()
    assert advice[1::2] == [f"reconstruct.{name}={found['reconstruct'][name]}" for name in ("center", "tilt")]


@pytest.mark.parametrize(
    "degrees", [HALF_TURN, HALF_TURN[:-1], HALF_TURN[::-1], np.arange(0, 200, 2.3), (HALF_TURN + 270) % 360]
)
def test_few_angles_do_not_move_the_axis(centre, degrees):
    assert centre(axis=44.4, degrees=degrees)["centre"] == pytest.approx(44.4, abs=0.1)


@pytest.mark.parametrize(("axis", "radius"), [(12.2, 75), (80.7, 70), (48.4, 32)])
def test_a_full_turn_is_recognised_wherever_its_axis_is(centre, axis, radius):
    found = centre(axis=axis, degrees=FULL_TURN, radius=radius)
    assert (found["confidence"], found["turn"], found["offset_axis"]) == ("sure", "full", radius > 48)
    assert found["centre"] == pytest.approx(axis, abs=0.15)
    assert list(found["reconstruct"]) == (["center", "size"] if radius > 48 else ["center"])


@pytest.mark.parametrize(
    "scan",
    [
        {"sample": []},
        {"sample": [], "degrees": FULL_TURN},
        {"photons": 2},
        {"degrees": HALF_TURN[:60], "radius": 80},
    ],
)
def test_without_evidence_it_is_unsure(centre, tmp_path, scan):
    found = centre(**scan)
    assert found["confidence"] == "unsure"
    assert found["reason"]
    assert [found[key] for key in ("centre", "tilt_degrees", "middle", "reconstruct")] == [None] * 4
    assert (tmp_path / "scan-centre.png").exists()


def test_a_flickering_beam_is_no_sample(sinoflow, tmp_path):
    write_scan(tmp_path / "scan.h5", sample=[])
    shadow = np.exp(-(((np.arange(COLUMNS) - 40) / 25) ** 2))
    depth = np.random.default_rng(2).normal(0.1, 0.02, (len(HALF_TURN), 1, 1))
    with h5py.File(tmp_path / "scan.h5", "r+") as file:
        file["exchange/data"][:] = file["exchange/data"][:] * (1 - depth * shadow)
    assert "Centre: unsure, since nothing moves" in sinoflow("centre", "scan.h5").stdout


def test_the_sheet_shows_slices_ever_further_from_the_centre(centre, tmp_path):
    found = centre("--out", "sheet.png", axis=44)
    assert np.subtract(found["sheet"]["centres"], found["centre"]) == pytest.approx(
        [-8, -4, -2, -1, 0, 1, 2, 4, 8]
    )
    sheet = picture(tmp_path / "sheet.png")
    tiles = [sheet[52 + 432 * (n // 3) :, 6 + 406 * (n % 3) :][:400, :400] for n in range(9)]
    unlikeness = np.array([np.abs(tile - tiles[4]).mean() for tile in tiles])
    assert (np.diff(unlikeness[:5]) < 0).all()
    assert (np.diff(unlikeness[4:]) > 0).all()


def test_the_picture_is_named_after_the_scan(sinoflow, tmp_path):
    write_scan(tmp_path / "load_1.5.h5")
    sinoflow("preview", "load_1.5.h5")
    assert (tmp_path / "load_1.5-preview.png").exists()
