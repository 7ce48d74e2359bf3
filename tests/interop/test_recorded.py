"""What a scan's file records is used. The truth is a known transmission, seen by a made-up detector."""

import json
import shutil

import h5py
import numpy as np
import pytest
from support import loader, saved_in, saving, step

KEYS = np.array([2, 2, 1, 1, *[0] * 10, 1, 1])
IS_VIEW = KEYS == 0
DEGREES = np.linspace(0, 180, 10)
RANDOM = np.random.default_rng(1)
TRUTH = RANDOM.uniform(0.2, 0.9, (10, 5, 12))
BEAM = RANDOM.uniform(8000, 12000, (5, 12))
DARK = 100
FLAT_FIELD = saving(step("sinoflow.methods.flat_field", minus_log=False))
DETECTOR = "instrument/detector/"


def counts(truth=TRUTH, exposure=1.0, beam=BEAM):
    passed = np.ones((len(KEYS), *beam.shape))
    passed[IS_VIEW], passed[KEYS == 2] = truth, 0
    return (DARK + passed * beam * np.reshape(exposure, (-1, 1, 1))).astype("f4")


def put(group, path, value, **attributes):
    group.pop(path, None)
    group[path] = value
    group[path].attrs.update(attributes)


def nxtomo(file, frames, entry="entry"):
    group = file.require_group(entry)
    group["definition"] = "NXtomo"
    group[DETECTOR + "data"] = frames
    group["data/data"] = group[DETECTOR + "data"]
    group[DETECTOR + "image_key"] = KEYS
    put(group, "sample/rotation_angle", DEGREES, units="degree")
    return group


@pytest.fixture
def file(tmp_path):
    with h5py.File(tmp_path / "scan.h5", "w") as opened:
        yield opened


@pytest.fixture
def run(run_pipeline, tmp_path, file):
    """Close the file, and give the transmission; or stderr, for a refusal."""

    def transmission(*flags, steps=(FLAT_FIELD,), status=0, **parameters):
        file.close()
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        done = run_pipeline("scan.h5", [loader(**parameters), *steps], *flags, status=status)
        transmission.said = done.stderr
        return done.stderr if status else saved_in(tmp_path / "out")

    transmission.degrees = lambda: np.degrees(saved_in(tmp_path / "out", dataset="angles"))
    return transmission


def expect(found, truth=TRUTH, tolerance=1e-5):
    np.testing.assert_allclose(found, truth, rtol=tolerance)


def rotation(entry, name, axis, value=180, units="deg"):
    vector = np.eye(3)["xyz".index(axis)]
    put(
        entry,
        f"{DETECTOR}transformations/{name}",
        value,
        transformation_type="rotation",
        vector=vector,
        units=units,
    )


FLIPS = {
    "x_flipped": (lambda entry: put(entry, DETECTOR + "x_flipped", True), {}, [2]),
    "y_flipped": (lambda entry: put(entry, DETECTOR + "y_flipped", "True"), {}, [1]),
    "not flipped": (lambda entry: put(entry, DETECTOR + "y_flipped", False), {}, []),
    "McStas y": (lambda entry: rotation(entry, "ry", "y"), {"NeXus_Coordinate_System": "McStas"}, [2]),
    "McStas x": (lambda entry: rotation(entry, "rx", "x", np.pi, "rad"), {"version": 2.1}, [1]),
    "McStas beam": (lambda entry: rotation(entry, "rz", "z", -180), {}, [1, 2]),
    "McStas none": (lambda entry: rotation(entry, "ry", "y", 0), {}, []),
    "ESRF z": (lambda entry: rotation(entry, "rz", "z"), {"version": 1.4}, [2]),
    "ESRF y": (lambda entry: rotation(entry, "ry", "y"), {"NeXus_Coordinate_System": "ESRF"}, [1]),
}


@pytest.mark.parametrize("name", FLIPS)
def test_flips_are_undone_before_the_preview(file, run, name):
    record, attributes, axes = FLIPS[name]
    entry = nxtomo(file, np.flip(counts(), axes))
    entry.attrs.update(attributes)
    record(entry)
    expect(run())
    preview = {"detector_y": {"start": 1, "stop": 4}, "detector_x": {"start": 5}}
    expect(run("--max-memory", "least", preview=preview), TRUTH[:, 1:4, 5:])
    expect(run(ignore_recorded=["flips"]), np.flip(TRUTH, axes))


def test_a_flipped_scan_in_compressed_bands_is_read_by_sinogram(file, run):
    entry = nxtomo(file, counts())
    del entry["data/data"]
    entry.create_dataset("data/data", data=counts()[:, ::-1], chunks=(16, 2, 12), compression="gzip")
    entry[DETECTOR + "y_flipped"] = True
    steps = [
        {**FLAT_FIELD, "save_result": False},
        saving(step("tomopy.prep.stripe.remove_stripe_based_sorting", size=1)),
    ]
    expect(run("--max-memory", "least", steps=steps))


def test_a_detector_on_its_side_is_refused(file, run):
    rotation(nxtomo(file, counts()), "rz", "z", 90)
    assert "90 degrees about the beam" in run(status=1)


TIMES = np.where(KEYS == 1, 0.025, 0.1)
CURRENTS = np.linspace(200, 120, len(KEYS))


@pytest.mark.parametrize("options", [{}, {"interpolate": False}, {"references": "median"}])
def test_count_time_and_ring_current_are_divided_out(file, run, options):
    entry = nxtomo(file, counts(exposure=TIMES * CURRENTS / 10))
    put(entry, DETECTOR + "count_time", TIMES, units="s")
    put(entry, "control/data", CURRENTS, units="mA")
    expect(run(steps=[saving(step("sinoflow.methods.flat_field", minus_log=False, **options))]))
    assert run.said == ""


def test_httomos_methods_keep_their_formula_and_warn(file, run):
    put(nxtomo(file, counts(exposure=TIMES * 10)), DETECTOR + "count_time", TIMES)
    expect(run(steps=[saving(step("tomopy.prep.normalize.normalize"))]), 4 * TRUTH)
    assert "count time" in run.said


@pytest.mark.parametrize(
    ("values", "attributes"), [(np.full(16, -1.0), {"units": "mA"}), (CURRENTS, {}), ("N/A", {})]
)
def test_what_is_no_ring_current_is_passed_over(file, run, values, attributes):
    put(nxtomo(file, counts()), "control/data", values, **attributes)
    expect(run())


def test_a_current_that_is_lacking_is_refused_only_where_it_is_needed(file, run):
    put(nxtomo(file, counts()), "control/data", np.where(np.arange(16) == 6, np.nan, 200), units="mA")
    assert "no value above 0 for projection 2" in run(status=1)
    expect(run(ignore_recorded=["ring_current"]))
    expect(run(steps=[saving(step("tomopy.prep.normalize.normalize"))]))


def test_a_current_that_was_logged_at_its_own_rate_serves_only_if_it_is_steady(file, run, tmp_path):
    put(nxtomo(file, counts()), "control/data", [200, 199.9, 199.8], units="mA")
    expect(run())
    with h5py.File(tmp_path / "scan.h5", "a") as again:
        again["entry/control/data"][2] = 150
    assert "3 values for 16 frames" in run(status=1)


@pytest.mark.parametrize(("scale", "units"), [(1, "rad"), (np.pi / 180, "degree")])
def test_a_unit_that_the_angles_contradict_is_refused(file, run, scale, units):
    file["exchange/data"] = np.ones((90, 1, 4))
    put(file, "exchange/theta", np.arange(90) * 2 * scale, units=units)
    assert f"are said to be in {units}" in run(status=1)


def test_a_commented_heading_gives_the_unit_of_a_list(file, run, tmp_path):
    nxtomo(file, counts())
    np.savetxt(tmp_path / "angles.txt", np.radians(DEGREES) * 1000, header="angle [mrad]")
    run(rotation_angles={"file": "angles.txt"})
    expect(run.degrees(), DEGREES)


def test_a_finished_run_without_the_scans_flips_is_not_taken_for_done(file, run_pipeline, tmp_path):
    nxtomo(file, counts())[DETECTOR + "y_flipped"] = True
    file.close()
    run_pipeline("scan.h5", [loader(), FLAT_FIELD])
    report = json.loads((tmp_path / "out/report.json").read_text())
    del report["identity"]["corrections"]
    (tmp_path / "out/report.json").write_text(json.dumps(report))
    assert (
        "without the scan's flips"
        in run_pipeline("scan.h5", [loader(), FLAT_FIELD], "--resume", status=1).stderr
    )


def test_flats_of_another_file_have_its_keys_and_its_exposure_and_flips(file, run, tmp_path):
    put(nxtomo(file, counts(beam=BEAM)), DETECTOR + "count_time", 0.1, units="s")
    with h5py.File(tmp_path / "other.h5", "w") as other:
        entry = nxtomo(other, counts(exposure=0.5)[:, :, ::-1], "entry0007")
        put(entry, DETECTOR + "count_time", 50, units="ms")
        entry[DETECTOR + "x_flipped"] = True
    expect(run(flats={"file": "other.h5"}))
    expect(run(flats={"file": "other.h5", "data_path": "entry0007/data/data", "image_key_path": None}))


def test_projections_are_never_averaged_into_flats(file, run, tmp_path):
    nxtomo(file, counts())
    file["camera/frames"] = file["entry/data/data"]
    with h5py.File(tmp_path / "other.h5", "w") as other:
        put(nxtomo(other, counts()[IS_VIEW]), DETECTOR + "image_key", np.zeros(10))
    with h5py.File(tmp_path / "aps.h5", "w") as other:
        other["exchange/data"], other["exchange/data_white"] = counts()[IS_VIEW], counts()[KEYS == 1]
    expect(run(flats={"file": "input_data", "data_path": "camera/frames"}))
    expect(run(data_path="camera/frames"))
    expect(run(flats={"file": "aps.h5"}))
    assert "holds projections" in run(flats={"file": "other.h5"}, status=1)


def test_keys_are_found_outside_any_entry(file, run):
    file["a/camera/data"], file["a/camera/keys/image_key"], file["b/image_key"] = counts(), KEYS, 0 * KEYS
    file["theta"] = DEGREES
    expect(run(data_path="a/camera/data", rotation_angles={"data_path": "theta"}))


@pytest.mark.parametrize("default", ["b", "c"])
def test_the_default_entry_is_taken(file, run, default):
    nxtomo(file, counts(TRUTH / 2), "a")
    nxtomo(file, counts(), "b")
    nxtomo(file, counts(), "c/tomo")
    file.attrs["default"] = default
    expect(run())
    assert run.said == ""


@pytest.mark.parametrize("entry", ["/", "raw/day/3/entry"])
def test_an_entry_may_lie_at_any_depth(file, run, entry):
    nxtomo(file, counts(), entry)
    expect(run())


SMOOTH = np.broadcast_to(np.linspace(0.3, 0.8, 12), TRUTH.shape)


@pytest.mark.parametrize("marked_by", ["pixel_mask", "value"])
def test_pixels_without_data_are_interpolated(file, run, marked_by):
    frames = counts(SMOOTH, beam=np.full((5, 12), 1e6)).round().astype("u4")
    mask = np.zeros((5, 12), "u4")
    mask[:, 3:5], mask[1, 9] = 16, 1
    frames[:, mask > 0] = 2**32 - 1 if marked_by == "value" else 55
    entry = nxtomo(file, frames)
    entry[DETECTOR + "x_flipped"] = True
    if marked_by == "pixel_mask":
        mask[:, 0] = 1 << 31  # A tag on a sound pixel.
        entry[DETECTOR + "pixel_mask"] = mask
    expect(run(), SMOOTH[:, :, ::-1])
    expect(run(preview={"detector_y": {"start": 1}, "detector_x": {"start": 1}}), SMOOTH[:, 1:, -2::-1])


def dxchange(file, **recorded):
    frames = counts()
    arrays = {"data": frames[IS_VIEW], "data_dark": frames[:2], "data_white": frames[2:4], "theta": DEGREES}
    for name, values in arrays.items():
        file[f"exchange/{name}"] = values
    for name, value in recorded.items():
        group = "rotation" if name.startswith(("rotation", "num")) else name.replace("_value", "s")
        file[f"process/acquisition/{group}/{name}"] = [value]
    return file["exchange"]


def test_packed_values_are_unpacked(file, run):
    exchange = dxchange(file)
    put(
        exchange,
        "data",
        ((exchange["data"][...] - 50) * 4).round().astype("u2"),
        scale_factor=0.25,
        add_offset=50,
    )
    put(exchange, "theta", (DEGREES * 10).astype("i2"), scale_factor=0.1)
    expect(run(), tolerance=1e-4)
    expect(run.degrees(), DEGREES)


@pytest.mark.parametrize("placeholder", ["zeros", "unwritten", "absent"])
def test_aps_levels_stand_in_for_darks_and_flats(file, run, placeholder):
    exchange = dxchange(file, dark_field_value=DARK, flat_field_value=5100)
    put(exchange, "data", DARK + 5000 * TRUTH)
    for name in ("data_dark", "data_white"):
        del exchange[name]
        if placeholder != "absent":
            exchange.create_dataset(
                name, (1, 5, 12), "u2", np.zeros(60) if placeholder == "zeros" else None, chunks=True
            )
    expect(run())
    assert run.said == ""


def test_aps_frames_come_before_their_levels_and_have_their_own_exposure(file, run):
    exchange = dxchange(file, dark_field_value=1500, flat_field_value=5100)
    put(exchange, "data_dark", counts()[:1])
    put(exchange, "data_white", counts(exposure=0.5)[2:3])
    detector = file.create_group("measurement/instrument/detector")
    detector.update(exposure_time=[0.2], exposure_time_flat=[0.1], different_flat_exposure=[b"Different"])
    expect(run())


@pytest.mark.parametrize("count", [10, 11])
def test_aps_angles_come_from_their_start_and_step(file, run, count):
    del dxchange(file, rotation_start=-10.0, rotation_step=36.0, num_angles=count)["theta"]
    if count == 11:
        assert "11 angles, but the scan has 10" in run(status=1)
    else:
        run()
        expect(run.degrees(), np.arange(10) * 36 - 10)


def test_inspect_gives_the_pixel_size_at_the_sample(file, sinoflow):
    entry = nxtomo(file, counts())
    put(entry, DETECTOR + "x_pixel_size", 6.5, units="um")
    put(entry, "sample/x_pixel_size", 0.65, units="um")
    put(entry, DETECTOR + "distance", 120, units="mm")
    entry[DETECTOR + "y_flipped"] = True
    file.close()
    found = json.loads(sinoflow("inspect", "scan.h5", "--json").stdout)
    assert found["pixel_size"] == {"value": 0.65, "unit": "um"}
    assert found["distance"] == {"value": 120, "unit": "mm"}
    assert found["recorded"] == ["flips"]


def test_a_copy_keeps_what_is_recorded_or_is_refused(file, run_pipeline, sinoflow, tmp_path):
    entry = nxtomo(file, counts(exposure=TIMES * 10)[:, ::-1])
    rotation(entry, "rx", "x")
    entry[DETECTOR + "count_time"] = TIMES
    file.close()
    assert "flips and count_time" in sinoflow("convert", "scan.h5", "copy.tif", status=1).stderr
    sinoflow("convert", "scan.h5", "copy.zarr")
    run_pipeline("copy.zarr", [loader(), FLAT_FIELD])
    expect(saved_in(tmp_path / "out"))
