"""Binning, fewer projections, regions and turned slices, against analytic balls and against the whole."""

import json

import h5py
import numpy as np
import pytest
import tifffile
from balls import counts_of, error_of, some_balls, truth, volume_in, write_nxtomo
from support import INSTRUMENT, loader, report_in, saved_in, saving, step

BALLS = some_balls(radius=54, heights=(0, 24))
DEGREES = np.linspace(0, 180, 181)
AXIS = 68.3


@pytest.fixture
def scan(tmp_path):
    write_nxtomo(
        tmp_path / "scan.nxs", counts_of(BALLS, DEGREES, range(25), 131, AXIS), DEGREES, pixel_um=2.5
    )
    return "scan.nxs"


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}])
@pytest.mark.parametrize("factor", [2, 3, 5])
def test_binning_gives_the_means(run_pipeline, tmp_path, factor, storage):
    counts = np.random.default_rng(factor).integers(1, 60000, (70, 160, 251), "u2")
    write_nxtomo(tmp_path / "scan.nxs", counts, np.linspace(0, 180, 70), **storage)
    preview = {"detector_y": {"start": 3, "stop": 160}, "detector_x": {"start": 1, "stop": 251}}
    rows, columns = 157 // factor, 250 // factor
    bins = counts[:, 3 : 3 + rows * factor, 1 : 1 + columns * factor].reshape(
        70, rows, factor, columns, factor
    )
    steps = [loader(binning=factor, preview=preview), saving(step("tomopy.misc.corr.remove_nan"))]
    for budget in ["least", "300M"]:
        run_pipeline("scan.nxs", steps, "--max-memory", budget, name=budget)
        np.testing.assert_allclose(saved_in(tmp_path / budget), bins.mean((2, 4)), rtol=1e-6)


@pytest.mark.parametrize("factor", [2, 3])
def test_the_centre_and_the_attenuation_hold_for_any_binning(run_pipeline, sinoflow, tmp_path, scan, factor):
    flags = [f"--set=loader.binning={factor}", "--set=reconstruct.pixel_size=auto"]
    run_pipeline(scan, "standard", *flags)
    found = report_in(tmp_path / "out")
    assert found["side_outputs"]["centering"]["centre_of_rotation"] == pytest.approx(AXIS, abs=0.25)
    assert found["acquisition"]["axis"]["centre"] == pytest.approx(AXIS, abs=0.25)
    assert json.loads(sinoflow("centre", scan, flags[0], "--json").stdout)["centre"] == pytest.approx(
        AXIS, abs=0.25
    )

    run_pipeline(
        scan,
        "standard",
        flags[0],
        f"--set=reconstruct.center={AXIS}",
        "--set=reconstruct.pixel_size=2.5",
        name="given",
    )
    heights = np.arange(25 // factor) * factor + (factor - 1) / 2
    expected = truth(BALLS, heights, 131 // factor, factor) * 1e4 / 2.5
    for name in ["out", "given"]:
        volume = volume_in(tmp_path / name)
        assert error_of(volume, expected) < 0.12
        assert volume.sum() / expected.sum() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("finder", ["find_center_vo", "find_center_pc", "find_center_metric_recon"])
def test_httomos_finders_and_reconstructions_count_the_detectors_pixels(run_pipeline, tmp_path, scan, finder):
    steps = [
        loader(binning=2),
        step("httomolibgpu.prep.normalize.dark_flat_field_correction"),
        step("httomolibgpu.prep.normalize.minus_log"),
        {
            **step(f"httomolibgpu.recon.rotation.{finder}"),
            "id": "centering",
            "side_outputs": {"cor": "centre_of_rotation"},
        },
        step("sinoflow.methods.reconstruct"),
    ]
    run_pipeline(
        scan,
        steps,
        *(["--set=standard_tomo.preview.detector_x={start: 0, stop: 128}"] * ("metric" in finder)),
    )
    assert report_in(tmp_path / "out")["side_outputs"]["centering"]["centre_of_rotation"] == pytest.approx(
        AXIS, abs=0.8
    )
    steps[3:] = [step("httomolibgpu.recon.algorithm.FBP2d_astra", center=AXIS, recon_mask_radius=None)]
    run_pipeline(scan, steps, name="fbp")
    assert (
        error_of(saved_in(tmp_path / "fbp").swapaxes(0, 1), 2 * truth(BALLS, np.arange(12) * 2 + 0.5, 65, 2))
        < 0.13
    )


@pytest.mark.parametrize("axis", [20.2, 82.6])
def test_a_full_turn_joins_alike_when_binned(run_pipeline, tmp_path, axis):
    degrees = np.arange(0, 360, 1.0)
    write_nxtomo(tmp_path / "scan.nxs", counts_of(BALLS, degrees, range(8), 103, axis), degrees)
    run_pipeline("scan.nxs", "full-turn", "--set=loader.binning=2")
    side = volume_in(tmp_path / "out").shape[1]
    assert error_of(volume_in(tmp_path / "out"), 2 * truth(BALLS, np.arange(4) * 2 + 0.5, side, 2)) < 0.1
    overlap, edge = (2 * axis + 1, "left") if axis < 50 else (2 * (102 - axis) + 1, "right")
    given = [f"--set=sino_360_to_180.overlap={overlap}", f"--set=sino_360_to_180.side={edge}"]
    run_pipeline("scan.nxs", "full-turn", "--set=loader.binning=2", *given, name="given")
    assert error_of(volume_in(tmp_path / "given"), volume_in(tmp_path / "out")) < 0.02


def test_the_phase_filter_is_as_strong_when_binned(run_pipeline, tmp_path, scan):
    flags = [*INSTRUMENT, f"--set=reconstruct.center={AXIS}", "--set=reconstruct.pixel_size=1.28"]
    run_pipeline(scan, "phase", *flags, "--set=reconstruct.size=129")
    run_pipeline(scan, "phase", *flags, "--set=loader.binning=3", name="binned")
    whole = volume_in(tmp_path / "out")[:24].reshape(8, 3, 43, 3, 43, 3).mean((1, 3, 5))
    assert error_of(volume_in(tmp_path / "binned"), whole) < 0.03


def test_a_preview_and_a_sweep_of_a_binned_scan(run_pipeline, sinoflow, tmp_path, scan):
    said = sinoflow("preview", scan, "--set=loader.binning=2", "--row=23").stdout
    assert "Row 23 of 25, with centre 68." in said
    assert "65 x 65 pixels" in said
    run_pipeline(scan, "standard", "--set=loader.binning=2", f"--set=reconstruct.center=!Sweep [{AXIS}, 60]")
    assert len(list(tmp_path.glob("out/images_sweep*/*.tif"))) == 2


def test_every_nth_projection_and_ignored_ones_are_as_if_never_taken(run_pipeline, sinoflow, tmp_path):
    counts = counts_of(BALLS, DEGREES, range(4), 131, AXIS)
    kept = [view for view in range(0, 181, 3) if view not in (6, 30, 33)]
    write_nxtomo(tmp_path / "fewer.nxs", counts[kept], DEGREES[kept])
    counts[6] = 0
    write_nxtomo(tmp_path / "scan.nxs", counts, DEGREES)
    # They count the four darks and flats.
    ignored = "--set=loader.ignore_projections={individual: [10], batch: [{start: 34, stop: 37}]}"
    flags = ["--set=loader.preview.angles={start: 2, step: 3}", ignored]
    run_pipeline("scan.nxs", "standard", *flags)
    run_pipeline("fewer.nxs", "standard", name="fewer")
    np.testing.assert_array_equal(volume_in(tmp_path / "out"), volume_in(tmp_path / "fewer"))
    plan = sinoflow("plan", "scan.nxs", "standard", *flags).stdout
    assert "counts darks and flats too: it keeps frames 2 to 184, with 181 projections" in plan
    assert "It loads 58 of 181 projections" in plan


@pytest.mark.parametrize("algorithm", ["fourier", "fbp", "cgls"])
@pytest.mark.parametrize("x, y", [((70, 128), (3, 40)), ((0, 1), (65, 66)), ((30, 100), (0, 131))])
def test_a_region_is_that_part_of_the_slice(run_pipeline, tmp_path, scan, algorithm, x, y):
    flags = [
        f"--set=reconstruct.algorithm={algorithm}",
        "--set=loader.preview.detector_y={start: 8, stop: 11}",
    ]
    region = {"x": {"start": x[0], "stop": x[1]}, "y": {"start": y[0], "stop": y[1]}}
    run_pipeline(scan, "fast", *flags)
    run_pipeline(scan, "fast", *flags, f"--set=reconstruct.region={json.dumps(region)}", name="part")
    expected = volume_in(tmp_path / "out")[:, slice(*y), slice(*x)]
    np.testing.assert_allclose(volume_in(tmp_path / "part"), expected, atol=1e-6)


@pytest.mark.parametrize("algorithm", ["fourier", "fbp", "tv"])
def test_a_rotation_turns_the_slice_anticlockwise(run_pipeline, tmp_path, scan, algorithm):
    flags = [
        f"--set=reconstruct.algorithm={algorithm}",
        "--set=loader.preview.detector_y={start: 8, stop: 11}",
    ]
    run_pipeline(scan, "fast", *flags, "--set=reconstruct.rotation=90")
    assert (
        error_of(volume_in(tmp_path / "out"), np.rot90(truth(BALLS, range(8, 11), 131), axes=(1, 2))) < 0.08
    )
    run_pipeline(scan, "fast", *flags, "--set=reconstruct.rotation=-25")
    cosine, sine = np.cos(np.radians(25)), np.sin(np.radians(25))
    turned = [(x * cosine - y * sine, x * sine + y * cosine, *rest) for x, y, *rest in BALLS]
    assert error_of(volume_in(tmp_path / "out"), truth(turned, range(8, 11), 131)) < 0.08


def test_beam_hardening_is_undone_by_its_polynomial_and_shown_by_a_sweep(run_pipeline, tmp_path):
    true = -np.log((counts_of(BALLS, DEGREES, range(3), 131, AXIS) - 100.0) / 2e4)
    hardened = (np.sqrt(1 + 4 * 0.5 * true) - 1) / (2 * 0.5)
    write_nxtomo(tmp_path / "scan.nxs", (100 + 2e4 * np.exp(-hardened)).astype("f4"), DEGREES)
    correction = step("sinoflow.methods.correct_beam_hardening", strength=0.5)
    steps = [
        loader(),
        step("sinoflow.methods.flat_field"),
        saving(correction),
        step("sinoflow.methods.reconstruct", center=AXIS),
    ]
    run_pipeline("scan.nxs", steps)
    np.testing.assert_allclose(saved_in(tmp_path / "out", "*hardening.h5"), true, atol=1e-5)
    run_pipeline("scan.nxs", steps, "--set=correct_beam_hardening.coefficients=[1, -0.2, 0.1]")
    expected = hardened + 0.5 * (hardened**2 - 0.2 * hardened**3 + 0.1 * hardened**4)
    np.testing.assert_allclose(saved_in(tmp_path / "out", "*hardening.h5"), expected, atol=1e-5)

    run_pipeline(
        "scan.nxs", steps, "--set=correct_beam_hardening.strength=!Sweep [0, 0.25, 0.5, 0.75]", name="sweep"
    )
    images = [
        tifffile.imread(path) for path in sorted(tmp_path.glob("sweep/images_sweep_reconstruct*/*.tif"))
    ]
    assert np.argmin([error_of(image[:100], truth(BALLS, [1], 131)[0, :100]) for image in images]) == 2
    assert "needs line integrals" in run_pipeline("scan.nxs", [steps[0], *steps[2:]], status=1).stderr


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {
            "metric_type": "entropy",
            "reconstruction_method": "FBP3d_tomobar",
            "squared_mask_x_y_size": [64, 64, 100],
        },
    ],
)
def test_trial_reconstructions_find_the_axis_of_a_scan_without_opposite_views(
    run_pipeline, tmp_path, parameters
):
    write_nxtomo(tmp_path / "scan.nxs", counts_of(BALLS, DEGREES[:171], range(25), 128, 66.5), DEGREES[:171])
    finder = step("httomolibgpu.recon.rotation.find_center_metric_recon", **parameters)
    steps = [
        loader(),
        step("sinoflow.methods.flat_field"),
        {**finder, "id": "it", "side_outputs": {"cor": "cor"}},
    ]
    run_pipeline("scan.nxs", steps)
    assert report_in(tmp_path / "out")["side_outputs"]["it"]["cor"] == pytest.approx(66.5, abs=0.5)


@pytest.mark.parametrize("metric", ["tv", "sharpness"])
def test_the_best_trial_is_the_least_in_numpys_metric_of_whole_slices(run_pipeline, tmp_path, scan, metric):
    def measure(center):
        reconstruction = step(
            "httomolibgpu.recon.algorithm.LPRec3d_tomobar",
            center=center,
            detector_pad=True,
            recon_mask_radius=2.0,
        )
        run_pipeline(scan, [*start, reconstruction])
        image = saved_in(tmp_path / "out")[44:96, 12, 34:86]
        bell = np.exp(-(np.arange(-4, 5) ** 2) / 2)
        for _ in "yx":
            image = np.array([np.convolve(np.pad(line, 4, "symmetric"), bell, "valid") for line in image]).T
        wide = np.pad(image, 1, "edge")
        down, across = wide[2:, 1:-1] - image, wide[1:-1, 2:] - image
        laplacian = down + across + wide[:-2, 1:-1] + wide[1:-1, :-2] - 2 * image
        return np.hypot(down, across).sum() if metric == "tv" else laplacian.var()

    start = [loader(), step("sinoflow.methods.flat_field")]
    finder = step(
        "httomolibgpu.recon.rotation.find_center_metric_recon",
        metric_type=metric,
        gaussian_filter_sigma=1.0,
        squared_mask_x_y_size=[60, 70, 40],
        ind=12,
        range=6,
        step=2,
    )
    run_pipeline(scan, [*start, {**finder, "id": "it", "side_outputs": {"cor": "cor"}}], name="found")
    assert report_in(tmp_path / "found")["side_outputs"]["it"]["cor"] == min(range(59, 72, 2), key=measure)


@pytest.mark.parametrize(
    "flag, cause",
    [
        ("loader.binning=0", "from 1 to 64"),
        ("loader.binning=32", "what is loaded has only"),
        ("loader.preview.angles={step: 0}", "from 1 to"),
        ("loader.preview.detector_y={step: 2}", "has no key 'step'"),
        ("loader.ignore_projections={batch: [{start: 0, stop: 999}]}", "leaves no projection"),
        ("reconstruct.region={x: {start: 10, stop: 132}}", "the slice's side is 131"),
        ("reconstruct.region={x: {start: 10, stop: 10}}", "from 10 to 10"),
        ("reconstruct.region={z: {start: 1}}", "a map such as"),
        ("reconstruct.center=131", "outside the detector's columns 0 to 130"),
    ],
)
def test_what_cannot_be_is_refused(run_pipeline, scan, flag, cause):
    assert cause in run_pipeline(scan, "standard", "--set", flag, status=1).stderr


def test_an_unrecorded_pixel_size_is_not_made_up(run_pipeline, tmp_path, scan):
    with h5py.File(tmp_path / scan, "r+") as file:
        del file["entry/sample"]
    assert (
        "does not record"
        in run_pipeline(scan, "standard", "--set=reconstruct.pixel_size=auto", status=1).stderr
    )
