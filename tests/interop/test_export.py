"""What results say of their voxels, `export` and `stitch`, by other programs' readers."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from balls import counts_of, error_of, some_balls, truth, volume_in, write_nxtomo
from support import PROGRAM, contents_of, loader, measures_memory, names_in, saving, step, wait_for

BALLS = some_balls(count=70, heights=(-4, 100))
DEGREES = np.linspace(0, 180, 91)
VOLUME = "out/volume-sinoflow-reconstruct.h5"
IMAGEJ = Path("/usr/share/java/ij.jar")


@pytest.fixture
def volume(run_pipeline, tmp_path):
    """Of rows 4 to 19, with voxels of 2.5 micrometres, and as (z, y, x)."""
    write_nxtomo(tmp_path / "scan.nxs", counts_of(BALLS, DEGREES, range(20), 64, 32.25), DEGREES, 2.5, 7.0)
    run_pipeline(
        "scan.nxs",
        "standard",
        "--set=loader.preview.detector_y={start: 4}",
        "--set=reconstruct.pixel_size=auto",
    )
    return volume_in(tmp_path / "out")


def write_volume(path, values, **attributes):
    with h5py.File(path, "w") as file:
        data = file.create_dataset(
            "data", data=values.swapaxes(0, 1), chunks=(values.shape[1], 1, values.shape[2])
        )
        data.attrs.update({"units": "1/pixel", "first_row": 0} | attributes)


def true_values(path):
    with tifffile.TiffFile(path) as file:
        said = file.imagej_metadata
        return file.asarray() * said.get("c1", 1) + said.get("c0", 0)


def test_every_result_has_the_voxel_size_the_grey_scale_and_the_first_row(run_pipeline, tmp_path, volume):
    steps = [
        loader(binning=2, preview={"detector_y": {"start": 4}}),
        step("sinoflow.methods.flat_field"),
        step("sinoflow.methods.reconstruct", center=32.25),
        step("tomopy.misc.morph.downsample", level=1, axis=2),
        saving(step("httomolib.misc.rescale.rescale_to_int", bits=16)),
        step("httomolib.misc.images.save_to_images"),
        step("sinoflow.io.save_to_tiff"),
        step("sinoflow.io.save_to_zarr", resolution_levels=2),
    ]
    run_pipeline("scan.nxs", steps, name="all")
    with h5py.File(next(tmp_path.glob("all/*reconstruct.h5"))) as file:
        expected = file["data"][...].swapaxes(0, 1).reshape(8, 32, 16, 2).mean(3)
        assert [axis.label for axis in file["data"].dims] == ["y", "z", "x"]
        assert file["data"].attrs["units"] == "1/pixel"
    with h5py.File(next(tmp_path.glob("all/*rescale_to_int.h5"))) as file:
        marks = file["data"].attrs
        assert (list(marks["element_size_um"]), marks["first_row"], marks["height_um"]) == (
            [5, 5, 10],
            4,
            7000,
        )
        np.testing.assert_allclose(
            file["data"][...].swapaxes(0, 1) * marks["scale_factor"] + marks["add_offset"],
            expected,
            atol=3e-6,
        )
    for name, slices in [("volume.tif", expected), ("images16bit_tif/00003.tif", expected[3])]:
        with tifffile.TiffFile(tmp_path / "all" / name) as file:
            assert file.pages[-1].get_resolution("micrometer") == pytest.approx((1 / 10, 1 / 5))
            assert file.imagej_metadata["spacing"] == 5
            assert json.loads(file.imagej_metadata["sinoflow_slices"])["first_row"] == 4
        np.testing.assert_allclose(true_values(tmp_path / "all" / name), slices, atol=3e-6)
    group = zarr.open_group(tmp_path / "all/volume.zarr", mode="r")
    full, half = (
        level["coordinateTransformations"] for level in group.attrs["ome"]["multiscales"][0]["datasets"]
    )
    assert (full[0]["scale"], half[0]["scale"]) == ([5, 5, 10], [10, 10, 20])
    assert (full[1]["translation"], half[1]["translation"]) == ([4.5 * 2.5, 0, 0], [5.5 * 2.5, 2.5, 5])
    assert group["0"].attrs["first_row"] == 4


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_results_are_valid_ome_zarr(run_pipeline, tmp_path, volume, version):
    from ome_zarr_models import v04, v05

    run_pipeline(
        VOLUME,
        [loader(), step("sinoflow.io.save_to_zarr", zarr_format=version, resolution_levels=3)],
        name="z",
    )
    image = (v04 if version == 2 else v05).Image.from_zarr(
        zarr.open_group(tmp_path / "z/volume.zarr", mode="r")
    )
    (scales,) = (image.attributes if version == 2 else image.attributes.ome).multiscales
    assert [axis.unit for axis in scales.axes] == ["micrometer"] * 3
    assert scales.datasets[0].coordinateTransformations[0].scale == [2.5] * 3


@pytest.mark.skipif(not IMAGEJ.exists() or not shutil.which("javac"), reason="it needs ImageJ and a JDK")
def test_imagej_reads_the_voxel_size_and_the_true_values(sinoflow, tmp_path, volume):
    sinoflow("export", VOLUME, "stack.tif", "--bits", 16)
    (tmp_path / "Look.java").write_text(
        """class Look { public static void main(String[] names) { for (String name : names) {
          ij.ImagePlus image = new ij.io.Opener().openImage(name);
          ij.measure.Calibration scale = image.getCalibration();
          System.out.println(image.getStackSize() + " " + scale.pixelWidth + " "
            + scale.pixelHeight + " " + scale.pixelDepth + " "
            + scale.getCValue(image.getStack().getProcessor(image.getStackSize()).get(30, 20))); } } }"""
    )
    names = [tmp_path / "stack.tif", tmp_path / "out/slices8bit_tif/00015.tif"]
    command = ["java", "-Djava.awt.headless=true", "-cp", IMAGEJ, tmp_path / "Look.java", *names]
    stack, single = np.loadtxt(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    )
    assert stack == pytest.approx([16, 2.5, 2.5, 2.5, volume[15, 20, 30]], rel=1e-4)
    assert single == pytest.approx([1, 2.5, 2.5, 2.5, volume[15, 20, 30]], rel=2e-2)


def test_a_volume_goes_round_all_formats_unchanged(sinoflow, tmp_path, volume):
    chain = [VOLUME, "a.tif", "b.zarr", "images", "c.h5"]
    for source, target in zip(chain, chain[1:], strict=False):
        sinoflow("export", source, target, "--max-memory", "least")
        found = json.loads(sinoflow("inspect", target, "--json").stdout)["volume"]
        assert found == {
            "shape": [16, 64, 64],
            "units": "1/cm",
            "first_row": 4,
            "row_step": 1,
            "height_um": 7000,
            "element_size_um": [2.5] * 3,
        }
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), volume)
    np.testing.assert_array_equal(zarr.open_group(tmp_path / "b.zarr", mode="r")["0"], volume)
    np.testing.assert_array_equal(tifffile.imread(sorted(tmp_path.glob("images/*"))), volume)
    np.testing.assert_array_equal(volume_in(tmp_path, "c.h5"), volume)
    assert names_in(tmp_path) == ["a.tif", "b.zarr", "c.h5", "images", "out", "scan.nxs"]
    assert "a reconstructed volume" in sinoflow("inspect", VOLUME).stdout
    assert json.loads(sinoflow("inspect", "scan.nxs", "--json").stdout)["volume"] is None


def test_bits_limits_and_bins(sinoflow, tmp_path, volume):
    sinoflow("export", VOLUME, "small.tif", "--bits", 8, "--limits", -10, 150, "--bin", 3)
    means = volume[:15, :63, :63].reshape(5, 3, 21, 3, 21, 3).mean((1, 3, 5))
    np.testing.assert_allclose(
        tifffile.imread(tmp_path / "small.tif"), np.clip((means + 10) / 160 * 255, 0, 255), atol=0.501
    )
    assert (
        json.loads(sinoflow("inspect", "small.tif", "--json").stdout)["volume"]["element_size_um"]
        == [7.5] * 3
    )
    sinoflow("export", "small.tif", "floats.h5")
    np.testing.assert_allclose(volume_in(tmp_path, "floats.h5"), np.clip(means, -10, 150), atol=0.32)


def test_several_volumes_share_one_grey_scale(sinoflow, tmp_path):
    values = np.random.default_rng(1).random((6, 20, 20), "f4")
    write_volume(tmp_path / "dim.h5", values)
    write_volume(tmp_path / "bright.h5", 3 * values + 0.5)
    sinoflow("export", "dim.h5", "bright.h5", "both.tif", "--bits", 8)
    dim, bright = (tifffile.imread(tmp_path / f"both_{index}.tif") for index in (0, 1))
    assert (dim.min(), bright.max()) == (0, 255)
    assert dim.max() == pytest.approx(255 / 3.5, abs=2)
    np.testing.assert_allclose(true_values(tmp_path / "both_1.tif"), 3 * values + 0.5, atol=0.03)
    sinoflow("export", "dim.h5", "bright.h5", "folders", "--bits", 8)
    np.testing.assert_array_equal(tifffile.imread(sorted(tmp_path.glob("folders/1/*"))), bright)


def test_a_volume_of_httomos_or_of_the_first_release_opens(sinoflow, tmp_path):
    values = np.random.default_rng(1).random((9, 5, 9), "f4")
    with h5py.File(tmp_path / "theirs.h5", "w") as file:
        file.update({"data": values, "angles": np.linspace(0, np.pi, 30), "data_dims/detector_x_y": [9, 5]})
    sinoflow("export", "theirs.h5", "ours.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "ours.tif"), values.swapaxes(0, 1))


def test_mistakes_are_refused_and_lose_nothing(sinoflow, run_pipeline, tmp_path, volume):
    (tmp_path / "taken.tif").write_text("mine")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/notes.txt").write_text("mine")
    before = contents_of(tmp_path)
    for words, cause in [
        ([VOLUME, "taken.tif"], "exists already"),
        ([VOLUME, "folder"], "exists already"),
        ([VOLUME, VOLUME, "--overwrite"], "which is read for it"),
        ([VOLUME, "out", "--overwrite"], "which is read for it"),
        (["scan.nxs", "new.tif"], "is no volume"),
        (["out", "new.tif"], "is a run folder"),
        ([VOLUME, "new.png"], "not written"),
        ([VOLUME, "absent/new.tif"], "does not exist"),
        ([VOLUME, "new.tif", "--bits", 32, "--limits", 0, 1], "no meaning"),
        ([VOLUME, "new.tif", "--limits", 1, 1], "must be below"),
        ([VOLUME, "new.tif", "--max-memory", "20M"], "--max-memory"),
    ]:
        assert cause in sinoflow("export", *words, status=1).stderr, words
    assert "OUT" in sinoflow("export", VOLUME, status=2).stderr
    assert "slices of a volume" in run_pipeline(VOLUME, "standard", name="again", status=1).stderr
    assert contents_of(tmp_path) == before
    sinoflow("export", VOLUME, "folder", "--overwrite")
    assert (tmp_path / "folder/notes.txt").read_text() == "mine"
    assert len(names_in(tmp_path / "folder")) == 17


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_export_goes_on(sinoflow, tmp_path, stop):
    values = np.random.default_rng(1).random((300, 400, 400), "f4")
    write_volume(tmp_path / "volume.h5", values)
    words = ["export", "volume.h5", "stack.tif", "--max-memory", "least"]
    with subprocess.Popen([PROGRAM, *words], cwd=tmp_path) as process:
        wait_for(lambda: list(tmp_path.glob(".stack*/.unfinished/*.partial")) or process.poll() is not None)
        process.send_signal(stop)
    assert (tmp_path / "stack.tif").exists() == (process.returncode == 0)
    sinoflow(*words, "--resume", "--overwrite")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "stack.tif"), values)
    assert names_in(tmp_path) == ["stack.tif", "volume.h5"]


@measures_memory
@pytest.mark.parametrize("command", ["export", "stitch"])
def test_the_budget_holds(tmp_path, command):
    values = np.random.default_rng(1).random((170, 500, 500), "f4")
    write_volume(tmp_path / "a.h5", values[:100])
    write_volume(tmp_path / "b.h5", values[70:])
    words = [
        "/usr/bin/time",
        "-f%M",
        PROGRAM,
        command,
        "a.h5",
        "b.h5",
        "out.tif",
        "--bits=8",
        "--max-memory=48M",
    ]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert int(done.stderr.split()[-1]) <= 48 * 1024


def reconstruct_parts(run_pipeline, tmp_path, starts, heights, balls=BALLS):
    """Each has 40 rows, and noise of its own."""
    names = []
    for index, (start, height) in enumerate(zip(starts, heights, strict=True)):
        counts = np.random.default_rng(index).poisson(
            counts_of(balls, DEGREES, range(start, start + 40), 64, 32.25)
        )
        write_nxtomo(tmp_path / f"{index}.nxs", counts.astype("u2"), DEGREES, 2.0, height)
        run_pipeline(f"{index}.nxs", "fast", "--set=reconstruct.center=32.25", name=f"part{index}")
        names.append(f"part{index}/volume-sinoflow-reconstruct.h5")
    return names


@pytest.mark.parametrize(
    "heights, order",
    [
        ([5, 5.062, 5.11], [2, 0, 1]),
        ([5, 4.938, 4.89], [1, 2, 0]),
        ([None] * 3, [0, 1, 2]),
        ([None] * 3, [2, 1, 0]),
    ],
    ids=["recorded roughly", "the other way", "unrecorded", "from below"],
)
def test_a_vertical_series_is_joined(sinoflow, run_pipeline, tmp_path, heights, order):
    names = reconstruct_parts(run_pipeline, tmp_path, [0, 28, 57], heights)
    done = sinoflow("stitch", *(names[index] for index in order), "whole.h5")
    assert done.stderr == ""
    whole, expected = volume_in(tmp_path, "whole.h5"), truth(BALLS, range(97), 64)
    errors = [error_of(*pair) for pair in zip(whole, expected, strict=True)]
    assert max(errors) < 1.2 * max(map(error_of, volume_in(tmp_path / "part0"), expected[:40]))
    sinoflow("stitch", *(names[index] for index in order), "least.h5", "--max-memory", "least")
    np.testing.assert_array_equal(volume_in(tmp_path, "least.h5"), whole)


@pytest.mark.parametrize("x, y", [(3, -2), (-1, 0), (2, 2)])
def test_levels_and_a_sideways_shift_are_matched(sinoflow, tmp_path, x, y):
    values = truth(BALLS, range(70), 64).astype("f4") + 0.001
    write_volume(tmp_path / "a.h5", values[:40])
    write_volume(tmp_path / "b.h5", np.roll(values[30:], (-y, -x), (1, 2)) * 1.2 + 0.004)
    assert f"moved by x = {x} and y = {y}" in sinoflow("stitch", "a.h5", "b.h5", "whole.zarr").stdout
    whole = zarr.open_group(tmp_path / "whole.zarr", mode="r")["0"][...]
    np.testing.assert_allclose(whole[:, 4:-4, 4:-4], values[:, 4:-4, 4:-4], atol=3e-6)


def test_a_cylinder_lies_as_recorded_and_is_refused_without_a_record(sinoflow, run_pipeline, tmp_path):
    names = reconstruct_parts(run_pipeline, tmp_path, [0, 30], [1, 1.06], BALLS[:1])
    assert "lie as recorded" in sinoflow("stitch", *names, "whole.h5").stderr
    assert len(volume_in(tmp_path, "whole.h5")) == 70
    names = reconstruct_parts(run_pipeline, tmp_path, [0, 30], [None, None], BALLS[:1])
    assert "record no heights" in sinoflow("stitch", *names, "other.h5", status=1).stderr


def test_parts_of_one_scan_make_the_whole_and_a_gap_is_refused(sinoflow, tmp_path):
    values = truth(BALLS, range(90), 64).astype("f4")
    for name, rows in [("a", slice(0, 30)), ("b", slice(30, 50)), ("far", slice(60, 90))]:
        write_volume(tmp_path / f"{name}.h5", values[rows], first_row=rows.start)
    sinoflow("stitch", "b.h5", "a.h5", "whole.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "whole.tif"), values[:50])
    assert "a gap of 10 slices" in sinoflow("stitch", "b.h5", "far.h5", "no.tif", status=1).stderr
    write_volume(tmp_path / "narrow.h5", values[:, :60, :60])
    assert "the same 'size'" in sinoflow("stitch", "a.h5", "narrow.h5", "no.tif", status=1).stderr


def test_parts_that_are_turned_against_each_other_are_refused(sinoflow, run_pipeline, tmp_path):
    names = reconstruct_parts(run_pipeline, tmp_path, [0, 28], [1, 1.056])
    run_pipeline(
        "1.nxs", "fast", "--set=reconstruct.center=32.25", "--set=reconstruct.rotation=30", name="part1"
    )
    assert "cannot join" in sinoflow("stitch", *names, "whole.h5", status=1).stderr


def test_a_scan_is_never_overwritten_and_a_binned_volume_keeps_a_true_unit(sinoflow, run_pipeline, tmp_path):
    (name,) = reconstruct_parts(run_pipeline, tmp_path, [0], [1])
    scan = (tmp_path / "0.nxs").read_bytes()
    assert "is no saved volume" in sinoflow("export", name, "0.nxs", "--overwrite", status=1).stderr
    assert (tmp_path / "0.nxs").read_bytes() == scan
    sinoflow("export", name, "half.h5", "--bin=2")
    sinoflow("export", "half.h5", "sixth.h5", "--bin=3")
    with h5py.File(tmp_path / "sixth.h5") as file:
        assert file["data"].attrs["units"] == "6/pixel"
    assert (
        "cannot share a grey scale"
        in sinoflow("export", name, "half.h5", "a.tif", "--bits=8", status=1).stderr
    )
