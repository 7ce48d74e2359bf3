"""Each image of a sweep is the middle row of an ordinary run with that value."""

import numpy as np
import pytest
import tifffile
from support import names_in, report_in, saved_in

GPU = "httomolibgpu."
DEZINGER = (GPU + "misc.corr.remove_outlier", "dif: 300")
FLAT_FIELD = ("sinoflow.methods.flat_field", "")
FBP = (GPU + "recon.algorithm.FBP3d_tomobar", "center: 48")
SWEPT_CENTRE = (FBP[0], "center: VALUE")


def text_of(steps, value, loader=""):
    lines = []
    for name, parameters, *keys in [("httomo.data.hdf.loaders.standard_tomo", loader), *steps]:
        module, method = name.rsplit(".", 1)
        rest = ", ".join(["parameters: {" + parameters.replace("VALUE", str(value)) + "}", *keys])
        lines.append(f"- {{method: {method}, module_path: {module}, {rest}}}  # A comment.\n")
    return "".join(lines)


@pytest.fixture
def run(phantom, run_pipeline, tmp_path):
    phantom(20, 60, 96)

    def run_text(text, *flags, **options):
        (tmp_path / "p.yaml").write_text(text)
        return run_pipeline("scan.nxs", "p.yaml", *flags, **options)

    return run_text


def images(folder, name):
    return np.stack(
        [tifffile.imread(file) for file in sorted((folder / f"images_sweep_{name}bit_tif").iterdir())]
    )


FINDER = (
    GPU + "recon.rotation.find_center_vo",
    "ind: 10",
    "id: centering",
    "side_outputs: {cor: centre_of_rotation}",
)
PAGANIN = (GPU + "prep.phase.paganin_filter", "distance: 0.01, ratio_delta_beta: VALUE")
TRANSMISSION = (FLAT_FIELD[0], "minus_log: false")
LENS = (
    GPU + "prep.alignment.distortion_correction_proj_discorpy",
    "xcenter: 40, ycenter: 10, list_fact: [1, 0.001], order: 1",
)
TILTED = ("sinoflow.methods.reconstruct", f"center: {[40 + row / 4 for row in range(52)]}, pixel_size: VALUE")
MASK = ("tomopy.misc.corr.circ_mask", "axis: 0, ratio: VALUE")
CASES = {
    "distortion": ([FLAT_FIELD, LENS, SWEPT_CENTRE], [45, 48], 17, 1e-5),
    "centre by row": ([FLAT_FIELD, TILTED], [1, 2], 1, 0),
    "tilt": ([FLAT_FIELD, (TILTED[0], "center: 47, tilt: VALUE")], [0, -2], 15, 0),
    "tilted centre": ([FLAT_FIELD, (TILTED[0], "center: VALUE, tilt: 2")], [45, 48.5], 15, 0),
    "mask": ([FLAT_FIELD, MASK, FBP], [0.5, 1], 1, 0),
    "slabs": (
        [FLAT_FIELD, (GPU + "misc.denoise.total_variation_PD", "iterations: VALUE"), FBP],
        [1, 3],
        40,
        0,
    ),
    "centre": ([FLAT_FIELD, SWEPT_CENTRE], [45, 48.5], 1, 0),
    "halos": (
        [DEZINGER, FLAT_FIELD, (GPU + "misc.corr.median_filter", "kernel_size: VALUE"), FBP],
        [3, 5],
        7,
        0,
    ),
    "filtered references": ([(DEZINGER[0], "dif: VALUE"), FLAT_FIELD, FBP], [10, 5000], 3, 0),
    "other references": ([(FLAT_FIELD[0], "references: VALUE"), FBP], ["mean", "median"], 1, 0),
    "centre finder": ([FLAT_FIELD, FINDER, (FBP[0], "filter_freq_cutoff: VALUE")], [0.2, 0.6], 17, 0),
    "paganin": ([TRANSMISSION, PAGANIN, FBP], [20, 100], 39, 1e-3),
    "earlier paganin": ([TRANSMISSION, (PAGANIN[0], "distance: 0.004"), SWEPT_CENTRE], [45, 48], 39, 1e-3),
}


@pytest.mark.parametrize("case", CASES)
def test_the_images_are_rows_of_ordinary_runs_from_just_the_rows_needed(run, tmp_path, case):
    steps, values, loaded_rows, tolerance = CASES[case]
    preview = "preview: {detector_y: {start: 3, stop: 55}}"
    run(text_of(steps, f"!Sweep {values}", preview), "--max-memory", "least")
    sweep = report_in(tmp_path / "out")["sweep"]
    assert (sweep["values"], sweep["row"], sweep["loaded_rows"]) == (values, 26, loaded_rows)
    slices = images(tmp_path / "out", steps[-1][0].rsplit(".")[-1] + "32")[:, :80]
    assert not np.array_equal(*slices)
    for value, image in zip(values, slices, strict=True):
        run(text_of(steps, value, preview), name="one")
        expected = saved_in(tmp_path / "one")[:80, 26]
        assert np.linalg.norm(image - expected) <= tolerance * np.linalg.norm(expected)
    assert report_in(tmp_path / "out")["side_outputs"] == report_in(tmp_path / "one")["side_outputs"]


def test_the_run_folder_has_just_the_images_and_the_pipeline_as_it_is(run, tmp_path):
    saving = [("httomolib.misc.rescale.rescale_to_int", ""), ("httomolib.misc.images.save_to_images", "")]
    text = text_of([(DEZINGER[0], "dif: VALUE"), FLAT_FIELD, FBP, *saving], "!Sweep [10, 20, 30]")
    assert run(text).stderr == ""
    folders = {"images_sweep_remove_outlier32bit_tif", "images_sweep_FBP3d_tomobar32bit_tif"}
    files = {"p.yaml", "report.html", "report.json", "user.log", "debug.log"}
    assert set(names_in(tmp_path / "out")) == folders | files
    assert (tmp_path / "out/p.yaml").read_text() == text
    sinograms = images(tmp_path / "out", "remove_outlier32")
    assert (sinograms.shape, sinograms.dtype) == ((3, 20, 96), np.float32)


def test_all_images_have_one_scale_and_a_stamp_in_both_corners(run, tmp_path):
    text = text_of([FLAT_FIELD, (FBP[0], "center: VALUE, recon_size: 200")], "!Sweep [41, 47]")
    run(text)
    floats = images(tmp_path / "out", "FBP3d_tomobar32")
    for bits in (8, 16):
        run(text, "--bits-sweep-images", bits)
        integers = images(tmp_path / "out", f"FBP3d_tomobar{bits}")
        assert integers.dtype == f"uint{bits}"
        assert np.abs(integers - (floats - floats.min()) / np.ptp(floats) * (2**bits - 1)).max() < 0.51

    left, right = floats[:, 180:, :40] == floats.min(), floats[:, 180:, -40:] == floats.max()
    assert np.flatnonzero(left.any(axis=(0, 2))).tolist() == list(range(6, 14))
    assert np.flatnonzero(left.any(axis=(0, 1)))[0] == 6
    assert np.flatnonzero(right.any(axis=(0, 1)))[-1] == 33
    assert np.array_equal(left[:, :, 6:18], right[:, :, 22:34])
    assert np.array_equal(*left[:, :, :12]), "both start with a 4"
    assert not np.array_equal(*left)


def test_set_makes_a_sweep_whose_copy_runs_again(run, tmp_path):
    run(
        text_of([FLAT_FIELD, FBP], ""),
        "--set",
        "FBP3d_tomobar.center=!SweepRange {start: 46, stop: 49, step: 1}",
    )
    run((tmp_path / "out/p.yaml").read_text(), name="again")
    first, again = (images(tmp_path / name, "FBP3d_tomobar32") for name in ("out", "again"))
    assert len(first) == 3
    assert np.array_equal(first, again)


def test_the_copy_of_a_sweep_makes_the_whole_run_once_a_value_is_chosen(run, sinoflow, tmp_path):
    text = sinoflow("pipelines", "fast").stdout
    sweep = ["--set", "reconstruct.center=!Sweep [47, 48]"]
    choice = ["--set", "reconstruct.center=48"]
    run(text, *sweep)
    run((tmp_path / "out/p.yaml").read_text(), *choice, name="chosen")
    run(text, *sweep, *choice, name="last set wins")
    for name in ("chosen", "last set wins"):
        assert (tmp_path / name / "volume-sinoflow-reconstruct.h5").exists()
        assert len(list((tmp_path / name / "slices8bit_tif").iterdir())) == 60


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ((FBP[0], "recon_size: VALUE"), "different shapes"),
        ((FINDER[0], "ind: VALUE"), "side outputs"),
        (("httomolib.misc.rescale.rescale_to_int", "bits: VALUE"), "leaves this step out"),
    ],
)
def test_what_cannot_be_swept_is_refused_before_any_work(run, tmp_path, step, words):
    assert words in run(text_of([FLAT_FIELD, step], "!Sweep [8, 16]"), status=1).stderr
    assert not (tmp_path / "out").exists()
