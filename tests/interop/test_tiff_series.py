"""A series of TIFF files is read as its names and descriptions say, or refused, by each command alike."""

import json
import shutil

import h5py
import numpy as np
import pytest
import tifffile
from support import loader, saved_in, saving, step

SIGNED = np.arange(-88, 89, 8)
GOLDEN = np.round(np.arange(21) * 111.2461 % 180, 4)
BY_ANGLE = (np.sort(GOLDEN), np.argsort(GOLDEN))


def even(start, stop, count):
    return {"user_defined": {"start_angle": start, "stop_angle": stop, "angles_total": count}}


@pytest.fixture
def series(tmp_path):
    """Write a file for each name, whose pixels are its place in the list, from 1."""

    def write(names, folder="scan"):
        (tmp_path / folder).mkdir(exist_ok=True)
        for index, name in enumerate(names, 1):
            tifffile.imwrite(tmp_path / folder / f"{name}.tif", np.full((2, 8), index, "u2"))

    return write


@pytest.fixture
def load(run_pipeline, tmp_path):
    """Give the files in the order of loading and their degrees; or stderr, for a refusal."""

    def run(angles, status=0, **parameters):
        if isinstance(angles, np.ndarray):
            np.savetxt(tmp_path / "angles.txt", angles)
            angles = {"file": "angles.txt"}
        parameters = {"rotation_angles": angles, "darks": "ignore", "flats": "ignore", **parameters}
        steps = [loader(**parameters), saving(step("tomopy.prep.normalize.normalize"))]
        done = run_pipeline("scan", steps, status=status)
        if status != 0:
            return done.stderr
        out = tmp_path / "out"
        return saved_in(out)[:, 0, 0] - 1, np.degrees(saved_in(out, dataset="angles"))

    return run


@pytest.fixture
def refusal(load, sinoflow):
    """Give the cause, which must be the same for `run`, `convert` and `inspect`."""

    def ask(count):
        said = load(even(0, 180, count), status=1)
        assert sinoflow("convert", "scan", "copy.nxs", status=1).stderr == said
        assert sinoflow("inspect", "scan", status=1).stderr == said
        return said

    return ask


def assert_loaded(loaded, degrees, files=None):
    np.testing.assert_array_equal(loaded[0], np.arange(len(degrees)) if files is None else files)
    np.testing.assert_allclose(loaded[1], degrees, atol=1e-4)


@pytest.mark.parametrize(
    "names",
    [
        [f"proj_{angle}deg" for angle in SIGNED],
        [f"proj{angle:+04d}" for angle in SIGNED],
        [f"run-7-{angle}" for angle in SIGNED],
        [f"{angle + 0.25:g}" for angle in SIGNED],
        [f"p_{angle - 100.5}" for angle in SIGNED],
        [f"p_{angle + 0.5}".replace(".", "p") for angle in SIGNED],
        [f"p_{angle}_{index:03d}" for index, angle in enumerate(SIGNED)],
        [f"tomo-{index}" for index in range(23)],
        [f"tomo_-{index:04d}" for index in range(23)],
        [f"2025-03-07_scan-12-{10 * index:05d}" for index in range(23)],
        [f"scan_7.{index}" for index in range(23)],
        [f"t_{index}_{299.9 - index % 7:.2f}mA" for index in range(23)],
        [f"t_{index * 11.3:.1f}s_{index}" for index in range(23)],
        [f"t_14-{second // 60:02d}-{second % 60:02d}" for second in range(50, 73)],
        [f"t_20250307_14{second // 60:02d}{second % 60:02d}" for second in range(50, 73)],
        [f"c{index:04d}" for index in range(23)],
    ],
    ids=lambda names: names[1],
)
def test_names_give_the_order(series, load, names):
    series(names)
    assert_loaded(load(even(-88, 88, 23)), SIGNED)


def test_with_an_angle_before_the_counter_each_frame_gets_its_own(series, load, sinoflow, tmp_path):
    series([f"s_{angle}_{index:03d}" for index, angle in enumerate(GOLDEN)])
    for angles in (GOLDEN, np.sort(GOLDEN), "auto"):
        assert_loaded(load(angles), *BY_ANGLE)
    assert_loaded(load(-GOLDEN), np.sort(-GOLDEN), np.argsort(-GOLDEN))
    assert "do not match" in load(even(0, 90, 21), status=1)
    found = json.loads(sinoflow("inspect", "scan", "--json").stdout)
    assert found["angles"]["max_degrees"] == GOLDEN.max()
    sinoflow("convert", "scan", "copy.nxs")
    with h5py.File(tmp_path / "copy.nxs") as file:
        assert_loaded((file["entry/data/data"][:, 0, 0] - 1, file["entry/data/rotation_angle"]), *BY_ANGLE)


def test_another_number_before_the_counter_needs_a_list(series, load, refusal):
    series([f"s_{np.radians(angle):.4f}_{index}" for index, angle in enumerate(GOLDEN)])
    assert "counter's order" in refusal(21)
    assert_loaded(load(GOLDEN), *BY_ANGLE)


def test_rounded_names_check_angles_but_do_not_give_them(series, load):
    angles = 7.2 * np.arange(25)
    series([f"p_{angle:.0f}deg" for angle in angles])
    assert_loaded(load(angles), angles)
    assert "records no angles" in load("auto", status=1)


def test_signed_names_outweigh_the_direction_of_the_scan(series, load):
    series([f"p_{angle}" for angle in SIGNED])
    assert_loaded(load(even(88, -88, 23)), SIGNED)


@pytest.mark.parametrize("stride", [1, 5])
def test_a_gap_needs_angles_that_allow_for_it(series, load, sinoflow, tmp_path, stride):
    numbers = np.array([0, 1, 2, 3, 6, 7, 9])
    series([f"p_{stride * number:04d}" for number in numbers])
    for angles in (even(0, 180, 7), np.linspace(0, 180, 7), even(0, 180, 8)):
        said = load(angles, status=1)
        assert f"gap between p_{3 * stride:04d}.tif" in said and "3 files are missing" in said
    assert sinoflow("convert", "scan", "copy.nxs", status=1).stderr == said
    for angles in (even(0, 180, 10), np.linspace(0, 180, 10), 20 * numbers):
        assert_loaded(load(angles), 20 * numbers)
    assert_loaded(load(even(0, 60, 4), preview={"angles": {"stop": 4}}), [0, 20, 40, 60])
    assert "angles_total: 10" in sinoflow("inspect", "scan").stdout
    sinoflow("convert", "scan", "copy.nxs", "--angles", "angles.txt")
    with h5py.File(tmp_path / "copy.nxs") as file:
        np.testing.assert_array_equal(file["entry/data/rotation_angle"], 20 * numbers)


def test_numbers_that_flats_have_taken_are_no_gap(series, load):
    series(["p_0", "p_1", "p_4", "p_5", "flat_2", "flat_3"])
    assert_loaded(load(even(0, 180, 4)), [0, 60, 120, 180])


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        (["air_0", "air_1"], "2 like air_0.tif"),
        (["AIR_0", "OFF_0"], "1 like AIR_0.tif, 1 like OFF_0.tif"),
        (["p_1_air_0"], "p_1_air_0.tif"),
        (["p"], "1 like p.tif"),
        (["p_1_02"], "same number"),
        (["p_2_0", "p_2_1"], "numbered twice over"),
        (["flat_0", "flat_dark_0"], "flat_dark_0.tif"),
    ],
)
def test_other_images_are_never_projections(series, refusal, others, cause):
    series([f"p_1_{index}" for index in range(4)] + others)
    assert cause in refusal(4 + len(others))


def test_a_scan_in_parts_needs_a_list(series, load):
    series([f"part{part}_{index}" for part in (1, 2) for index in range(3)])
    assert_loaded(load(30.0 * np.arange(6)), 30 * np.arange(6))


def test_flats_are_neither_mixed_nor_passed_over(series, load):
    series(["p_0", "p_1"])
    series(["ob_before_0", "ob_after_0"], "scan/Flats")
    angles = even(0, 180, 2)
    for flats in [None, {"file": "scan/Flats"}]:
        assert_loaded(load(angles, flats=flats), [0, 180], files=np.float32([1, 2]) / np.float32(1.5) - 1)
    series(["air_0", "tomo_0"], "mixed")
    assert "several series" in load(angles, status=1, flats={"file": "mixed"})


@pytest.mark.parametrize("name", ["p_t{index}_c{channel}", "p_ch{channel}_{index}", "C{channel}-p_{index}"])
def test_channels_in_names_are_refused_or_chosen(series, load, refusal, name):
    series([name.format(index=index, channel=channel) for channel in (1, 2) for index in range(3)])
    assert "several channels" in refusal(6)
    assert_loaded(load(even(0, 180, 3), preview={"angles": {"start": 3}}), [0, 90, 180], files=[3, 4, 5])


@pytest.mark.parametrize("flavour", [{"ome": True}, {"imagej": True}, {}], ids=str)
@pytest.mark.parametrize("files", [1, 3])
def test_channels_in_pages_are_refused(refusal, tmp_path, flavour, files):
    (tmp_path / "scan").mkdir()
    axes, shape = ("TCYX", (3, 2, 5, 8)) if files == 1 else ("CYX", (2, 5, 8))
    for index in range(files):
        path = tmp_path / f"scan/p_{index}.tif"
        tifffile.imwrite(path, np.ones(shape, "u2"), metadata={"axes": axes}, **flavour)
    assert "channels" in refusal(6)


def test_a_stack_may_go_on_in_numbered_files(load, tmp_path):
    (tmp_path / "scan").mkdir()
    frames = np.arange(1, 11, dtype="u2").reshape(2, 5, 1, 1) * np.ones((2, 8), "u2")
    for name, stack in zip(["p", "p_1"], frames, strict=True):
        tifffile.imwrite(tmp_path / f"scan/{name}.tif", stack, ome=True, metadata={"axes": "TYX"})
    assert_loaded(load(even(0, 180, 10)), 20 * np.arange(10))


def test_a_stack_that_lacks_frames_is_refused(refusal, tmp_path):
    (tmp_path / "scan").mkdir()
    options = {"description": "ImageJ=1.54\nimages=9\n", "metadata": None}
    tifffile.imwrite(tmp_path / "scan/p.tif", np.ones((5, 2, 8), "u2"), **options)
    assert "holds 9 frames, but has 5 pages" in refusal(5)


def test_a_descending_list_that_equals_the_names_goes_by_them(series, load):
    series([f"p_{angle}.0deg" for angle in range(0, 180, 10)])
    assert_loaded(load(even(170, 0, 18)), np.arange(0, 180, 10))


def test_a_unit_in_the_names_is_heeded(series, load, tmp_path):
    series([f"p_{angle:.6f}rad" for angle in np.radians(SIGNED)])
    np.testing.assert_allclose(load("auto")[1], SIGNED, atol=1e-3)
    shutil.rmtree(tmp_path / "scan")
    series([f"p_{20 * index}.0s" for index in range(10)])
    assert "records no angles" in load("auto", status=1)
    assert_loaded(load(even(0, 90, 10)), 10 * np.arange(10))
