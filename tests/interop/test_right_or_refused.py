"""A pipeline that would give a wrong volume is refused, and a value that is no number costs no slice."""

import shutil

import h5py
import numpy as np
import pytest
from discs import DISCS, FULL_TURN, HALF_TURN, disc_integrals, write_discs
from support import INSTRUMENT, LOADER, loader, report_in, saved_in, saving, step

GPU = "httomolibgpu."
DEGREES, COLUMNS, AXIS = HALF_TURN
BARE_LOADER = loader(darks="ignore", flats="ignore")
FLAT_FIELD = step("sinoflow.methods.flat_field")
RECONSTRUCT = step("sinoflow.methods.reconstruct", center=AXIS)
FOUND = "${{centering.side_outputs.centre_of_rotation}}"
RECONSTRUCTIONS = {
    "fourier": RECONSTRUCT,
    "cgls": step("sinoflow.methods.reconstruct", center=AXIS, algorithm="cgls", iterations=2),
    "gridrec": step("tomopy.recon.algorithm.recon", center=AXIS, algorithm="gridrec"),
    "mlem": step("tomopy.recon.algorithm.recon", center=AXIS, algorithm="mlem"),
    **{
        name: step(GPU + "recon.algorithm." + name, center=AXIS, **more)
        for name, more in {
            "FBP3d_tomobar": {},
            "FBP2d_astra": {},
            "LPRec3d_tomobar": {},
            "SIRT3d_tomobar": {"iterations": 2},
            "FISTA3d_tomobar": {"iterations": 1, "regularisation_iterations": 2},
        }.items()
    },
}


def with_parameters(old, **parameters):
    return {**old, "parameters": {**old["parameters"], **parameters}}


def finder(name):
    named = step(GPU + "recon.rotation." + name)
    return {**named, "id": "centering", "side_outputs": {"cor": "centre_of_rotation"}}


def integrals():
    return disc_integrals(DISCS, DEGREES, np.tile(np.arange(COLUMNS) - AXIS, (3, 1)))


def distance(got, expected):
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


@pytest.fixture
def run_floats(run_pipeline, tmp_path):
    def run(values, steps, *flags, status=0):
        with h5py.File(tmp_path / "floats.h5", "w") as file:
            file["exchange/data"] = values.astype("f4")
            file["exchange/theta"] = DEGREES
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        done = run_pipeline("floats.h5", [BARE_LOADER, *steps], *flags, status=status)
        return done.stderr if status else saved_in(tmp_path / "out")

    return run


@pytest.fixture
def refusal(run_pipeline, tmp_path):
    def run(steps, *flags, turn=HALF_TURN):
        write_discs(tmp_path / "scan.h5", *turn)
        said = run_pipeline("scan.h5", steps, *flags, status=1).stderr
        assert not list(tmp_path.glob("out/*.h5"))
        return said[said.index("error:") :]

    return run


@pytest.mark.parametrize(
    "spreader",
    [
        *RECONSTRUCTIONS.values(),
        step(GPU + "prep.phase.paganin_filter"),
        step(GPU + "prep.stripe.raven_filter"),
        step(GPU + "prep.stripe.remove_stripe_fw"),
        step(GPU + "prep.stripe.remove_stripe_ti"),
        step("tomopy.misc.corr.gaussian_filter"),
        FLAT_FIELD,
    ],
    ids=lambda spreader: spreader["method"],
)
def test_nan_and_infinity_in_the_scan_are_interpolated(run_floats, tmp_path, spreader):
    values = np.exp(-integrals()) if spreader is FLAT_FIELD else integrals() + 0.5
    clean = run_floats(values, [saving(spreader)])
    values[7, 0, 40:43] = np.nan
    values[60, 1, 0] = np.inf
    values[90, 2, -1] = -np.inf
    assert distance(run_floats(values, [saving(spreader)]), clean) < 2e-3
    assert any("NaN" in warning for warning in report_in(tmp_path / "out")["warnings"])


def test_the_repair_is_linear_whatever_the_budget(run_floats):
    ramp = np.broadcast_to(np.arange(1.0, COLUMNS + 1), (len(DEGREES), 3, COLUMNS))
    values, expected = ramp.copy(), ramp.copy()
    values[5, 0, 10:13] = values[6, 0, :2] = values[:, 2] = np.nan
    expected[6, 0, :2] = 3
    expected[:, 2] = 0
    for flags in ([], ["--max-memory", "least", "--threads", 1]):
        got = run_floats(values, [saving(step("tomopy.misc.corr.remove_neg"))], *flags)
        assert np.array_equal(got, expected)


def test_a_projection_of_nan_is_refused_unless_a_step_is_there_for_it(run_floats):
    values = integrals()
    values[7] = np.nan
    assert "projection 7 of the scan holds only NaN" in run_floats(values, [RECONSTRUCT], status=1)
    assert np.all(run_floats(values, [saving(step("tomopy.misc.corr.remove_nan", val=3))])[7] == 3)
    checked = run_floats(values, [step(GPU + "misc.utils.data_checker"), RECONSTRUCT])
    assert np.allclose(checked, run_floats(np.nan_to_num(values, nan=1e-30), [RECONSTRUCT]), atol=1e-9)


@pytest.mark.parametrize("name", [name for name in RECONSTRUCTIONS if "_" in name])
def test_neglog_takes_a_value_with_no_logarithm_as_minus_log_does(run_floats, name):
    values = np.exp(-integrals())
    values[7, 0, 40] = 0
    values[60, 1, 0] = -1
    expected = run_floats(values, [step(GPU + "prep.normalize.minus_log"), RECONSTRUCTIONS[name]])
    assert (
        distance(run_floats(values, [with_parameters(RECONSTRUCTIONS[name], neglog=True)]), expected) < 1e-4
    )


def test_a_step_that_gives_mostly_nan_is_refused(run_floats):
    said = run_floats(-integrals(), [step(GPU + "prep.normalize.minus_log"), RECONSTRUCT], status=1)
    assert "minus_log: 34848 of its values came out as NaN" in said


@pytest.mark.parametrize("name", RECONSTRUCTIONS)
def test_a_centre_off_the_detector_is_refused_before_any_work(refusal, tmp_path, name):
    said = refusal([LOADER, FLAT_FIELD, with_parameters(RECONSTRUCTIONS[name], center=96)])
    assert "'center' is 96, which is outside the detector's columns 0 to 95" in said
    assert not (tmp_path / "out").exists()


def test_a_centre_of_the_uncropped_detector_is_refused_with_the_one_to_use(refusal):
    cropped = loader(preview={"detector_x": {"start": 30, "stop": 70}})
    assert "the full detector's 49.5 is 19.5" in refusal([cropped, FLAT_FIELD, RECONSTRUCT])


@pytest.mark.parametrize("axis", [{"center": [-1, 2, 5]}, {"center": -0.4, "tilt": 9}])
def test_an_axis_that_leaves_the_detector_in_one_row_is_refused(refusal, axis):
    assert "in row 0, the axis is at" in refusal([LOADER, FLAT_FIELD, with_parameters(RECONSTRUCT, **axis)])


def test_a_found_centre_off_the_detector_is_refused(refusal):
    steps = [LOADER, FLAT_FIELD, finder("find_center_360"), with_parameters(RECONSTRUCT, center=FOUND)]
    assert "'center' is 96, which is outside" in refusal(steps, turn=FULL_TURN)


def test_a_sweep_may_try_centres_off_the_detector_but_not_only_those(refusal, run_pipeline, tmp_path):
    assert "outside the detector" in refusal("fast", "--set", "reconstruct.center=!Sweep [100, 110]")
    done = run_pipeline("scan.h5", "fast", "--set", "reconstruct.center=!Sweep [50, 100]")
    assert "'center' is 100, which is outside" in done.stderr
    assert len(list(tmp_path.glob("out/images_sweep_*/*.tif"))) == 2


@pytest.mark.parametrize(
    ("name", "turn", "words"),
    [
        ("find_center_vo", FULL_TURN, "made for half a turn"),
        ("find_center_pc", FULL_TURN, "differ by 358.0"),
        ("find_center_360", HALF_TURN, "differ by 90.0"),
    ],
)
def test_a_finder_for_other_angles_is_refused_unless_the_centre_is_given(
    refusal, run_pipeline, name, turn, words
):
    steps = [LOADER, FLAT_FIELD, finder(name), with_parameters(RECONSTRUCT, center=FOUND)]
    assert words in refusal(steps, turn=turn)
    assert words in refusal(steps[:-1], turn=turn)
    assert words in run_pipeline("scan.h5", steps, "--set", "reconstruct.center=49.5").stderr


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([step("tomopy.prep.normalize.minus_log"), RECONSTRUCT], "which flat_field on line 1 has taken"),
        ([with_parameters(RECONSTRUCTIONS["FBP3d_tomobar"], neglog=True)], "FBP3d_tomobar takes the log"),
        ([saving(step(GPU + "misc.morph.sino_360_to_180"))], "differ by 90.0"),
        ([RECONSTRUCT, step("tomopy.misc.corr.remove_ring", rwidth=60)], "would be taken for a ring"),
    ],
)
def test_steps_that_would_spoil_the_volume_are_refused(refusal, steps, words):
    assert words in refusal([LOADER, FLAT_FIELD, *steps])


def test_a_filter_that_would_mix_the_values_of_a_sweep_is_refused(refusal):
    said = refusal("phase", *INSTRUMENT, "--set", "remove_outlier.dif=!Sweep [0.1, 0.2]")
    assert "paganin_filter works across rows" in said
