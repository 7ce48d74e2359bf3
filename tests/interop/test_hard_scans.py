"""The built-in pipelines on scans that are not as clean as a phantom: right, or refused with the cause."""

import json
import subprocess
import sys

import h5py
import numpy as np
import pytest
from discs import DISCS, disc_integrals, write_dxchange
from PIL import Image
from support import LOADER, PROGRAM, ROOT, measures_memory, report_in, saved_in, step

AXIS = 49.3
HALF_TURN = np.arange(0, 180, 1.5)


def counts_of(degrees=HALF_TURN, discs=DISCS, rows=3, columns=96, axis=AXIS):
    depth = disc_integrals(discs, degrees, np.tile(np.arange(columns) - axis, (rows, 1)))
    return np.random.default_rng(3).poisson(2e4 * np.exp(-depth)).astype(float)


def assert_is_right(folder):
    picture = saved_in(folder)[:, 1]
    middle = len(picture) // 2
    for x, y, truth in [(0, -20, 0.01), (15, 10, 0.03), (-18, -8, 0.002), (-43, 0, 0)]:
        patch = picture[middle + y - 2 : middle + y + 3, middle + x - 2 : middle + x + 3]
        assert patch.mean() == pytest.approx(truth, abs=0.001)


def judged(first_seed, count):
    command = [sys.executable, "-B", ROOT / "benchmarks/hard_scans.py", "--program", PROGRAM]
    command += [f"--first={first_seed}", f"--count={count}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_sample_of_the_random_hard_scans_is_right_or_refused():
    assert " right, 0 refused, 0 wrong" in judged(0, 16)


@pytest.mark.parametrize("seed", [5166, 10170, 12790, 13356, 20193, 22115, 42172, 52839])
def test_a_wrong_span_is_refused_though_some_views_match_by_chance(seed):
    assert "wrong angles: 0 right, 1 refused, 0 wrong" in judged(seed, 1)


@pytest.mark.parametrize("seed", [31099, 51496])
def test_blank_views_in_the_first_of_several_turns_are_no_change_of_the_sample(seed):
    assert "findable axis: 1 right" in judged(seed, 1)


@pytest.mark.parametrize("degrees", [HALF_TURN, np.arange(0, 180.1, 0.5)])
def test_a_sample_that_is_the_same_after_a_quarter_turn_is_not_taken_for_a_full_turn(
    sinoflow, tmp_path, degrees
):
    discs = [(0, 0, 40, 0.01), *[(x, y, 6, 0.02) for x, y in [(20, 7), (-7, 20), (-20, -7), (7, -20)]]]
    write_dxchange(tmp_path / "scan.h5", counts_of(degrees, discs), degrees, flat=2e4)
    found = json.loads(sinoflow("centre", "scan.h5", "--json").stdout)
    assert (found["confidence"], found["centre"]) == ("sure", pytest.approx(AXIS, abs=0.2))


def test_a_clean_scan_is_reported_once_and_without_a_warning(run_pipeline, sinoflow, tmp_path):
    write_dxchange(tmp_path / "scan.h5", counts_of(), HALF_TURN, flat=2e4)
    done = run_pipeline("scan.h5", "standard")
    report = report_in(tmp_path / "out")
    axis = report["acquisition"]["axis"]
    assert (done.stderr, axis["confidence"], axis["tilt_degrees"]) == ("", "sure", 0)
    assert axis["centre"] == pytest.approx(AXIS, abs=axis["uncertainty"])
    assert axis["centre"] == report["side_outputs"]["centering"]["centre_of_rotation"]
    assert axis["centre"] == json.loads(sinoflow("centre", "scan.h5", "--json").stdout)["centre"]
    assert f"with centre {axis['centre']:g}." in sinoflow("preview", "scan.h5").stdout
    assert done.stdout.count(f"{axis['centre']:g}") == 1
    assert report["acquisition"]["angles"] == {
        "first_degrees": 0,
        "last_degrees": 178.5,
        "span_degrees": 178.5,
        "views": 120,
    }
    assert f"{axis['centre']:g} +/- " in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("pipeline", ["standard", "iterative", "fast", "full-turn"])
def test_blank_views_are_left_out_and_listed(run_pipeline, tmp_path, pipeline):
    degrees = np.arange(0, 360 if pipeline == "full-turn" else 180, 1.5)
    counts = counts_of(degrees)
    counts[[0, 66, 67]] = 2
    write_dxchange(tmp_path / "scan.h5", counts, degrees, flat=2e4)
    run_pipeline("scan.h5", pipeline)
    assert_is_right(tmp_path / "out")
    assert report_in(tmp_path / "out")["acquisition"]["left_out"] == [0, 66, 67]
    assert "3 views: [0, 66, 67]" in (tmp_path / "out/report.html").read_text()


def test_the_survey_does_not_depend_on_the_storage_the_budget_or_the_threads(
    run_pipeline, sinoflow, tmp_path
):
    degrees = np.linspace(0, 180, 400)
    write_dxchange(tmp_path / "scan.h5", counts_of(degrees, rows=70), degrees, flat=2e4)
    run_pipeline("scan.h5", "fast", name="plain")
    for name, chunks in ("frames", "1,70,96"), ("rows", "400,1,96"), ("cubes", "9,16,40"):
        sinoflow("convert", "scan.h5", f"{name}.h5", "--level", 1, "--chunks", chunks)
        run_pipeline(
            f"{name}.h5",
            "fast",
            *(["--max-memory=least"] if name == "frames" else ["--threads=5"]),
            name=name,
        )
        assert report_in(tmp_path / name)["acquisition"] == report_in(tmp_path / "plain")["acquisition"]
        assert np.array_equal(saved_in(tmp_path / name), saved_in(tmp_path / "plain"))


@pytest.mark.parametrize("flat", [5000, 30000, None])
def test_the_air_sets_the_level_where_the_flats_do_not(run_pipeline, tmp_path, flat):
    write_dxchange(tmp_path / "scan.h5", counts_of(), HALF_TURN, flat=flat or 1)
    run_pipeline("scan.h5", "standard", *([] if flat else ["--set", "loader.flats=ignore"]))
    assert_is_right(tmp_path / "out")
    assert report_in(tmp_path / "out")["acquisition"]["air"] == pytest.approx(2e4 / (flat or 1), rel=0.005)


def test_a_given_level_of_the_air_is_used(run_pipeline, tmp_path):
    write_dxchange(tmp_path / "scan.h5", counts_of(), HALF_TURN, flat=5000)
    run_pipeline("scan.h5", "fast", "--set", "flat_field.air=4")
    assert_is_right(tmp_path / "out")
    run_pipeline("scan.h5", "fast", "--set", "flat_field.air=1")
    assert saved_in(tmp_path / "out")[28, 1, 48] < 0.005


def test_the_sides_of_a_wide_sample_are_not_taken_for_air(run_pipeline, tmp_path):
    write_dxchange(
        tmp_path / "scan.h5", counts_of(discs=[(0, 0, 70, 0.005), *DISCS[1:]]), HALF_TURN, flat=2e4
    )
    run_pipeline("scan.h5", "standard")
    assert report_in(tmp_path / "out")["acquisition"]["air"] is None


@pytest.mark.parametrize("flags", [[], ["--max-memory=least"]])
def test_without_an_axis_the_run_stops_with_a_sheet_and_the_way_out(run_pipeline, sinoflow, tmp_path, flags):
    write_dxchange(tmp_path / "scan.h5", counts_of(discs=[(0, 0, 1, 0)]), HALF_TURN, flat=2e4)
    said = run_pipeline("scan.h5", "standard", *flags, status=1).stderr
    assert "axis cannot be found: nothing moves" in said
    assert "out/axis-not-found.png" in said
    assert "--set reconstruct.center=COLUMN" in said
    assert Image.open(tmp_path / "out/axis-not-found.png").width > 1000
    assert report_in(tmp_path / "out")["status"] == "failed"
    assert not list((tmp_path / "out").glob("*.h5"))
    assert "a run would stop" in sinoflow("plan", "scan.h5", "standard").stderr
    assert "axis cannot be found" in sinoflow("preview", "scan.h5", status=1).stderr

    assert run_pipeline("scan.h5", "standard", "--set", "reconstruct.center=40.125").stderr == ""
    report = report_in(tmp_path / "out")
    assert report["side_outputs"]["centering"]["centre_of_rotation"] == 40.125
    assert report["acquisition"]["axis"]["confidence"] == "given"


def test_a_wrong_span_is_refused_even_with_a_given_centre(run_pipeline, tmp_path):
    write_dxchange(tmp_path / "scan.h5", counts_of(2 * HALF_TURN), HALF_TURN, flat=2e4)
    given = ["--set", f"reconstruct.center={AXIS}"]
    said = run_pipeline("scan.h5", "standard", *given, status=1).stderr
    assert "as if they spanned about 357" in said
    run_pipeline("scan.h5", "standard", *given, "--set", said.split("use --set ")[1].rstrip(".\n"))


@pytest.mark.parametrize("shaded", [[0], [-1], [0, 1, -2, -1]])
def test_a_shadow_at_a_side_of_the_detector_spoils_nothing(run_pipeline, tmp_path, shaded):
    counts = counts_of()
    counts[..., shaded] *= 0.5
    write_dxchange(tmp_path / "scan.h5", counts, HALF_TURN, flat=2e4)
    run_pipeline("scan.h5", "standard")
    assert_is_right(tmp_path / "out")
    assert report_in(tmp_path / "out")["acquisition"]["axis"]["centre"] == pytest.approx(AXIS, abs=0.2)


@pytest.mark.parametrize("radius", [30, 38.5, 41, 43.2])
def test_the_wall_of_a_capillary_is_not_taken_for_such_a_shadow(run_pipeline, tmp_path, radius):
    tube = [(0, 0, radius, 0.022), (0, 0, radius - 2.5, -0.022), (8, 5, 12, 0.003)]
    write_dxchange(tmp_path / "scan.h5", counts_of(discs=tube), HALF_TURN, flat=2e4)
    walls = []
    for pipeline in "fast", "standard":
        run_pipeline("scan.h5", pipeline, name=pipeline)
        picture = saved_in(tmp_path / pipeline)[:, 1]
        walls.append(picture[abs(np.hypot(*(np.indices(picture.shape) - 48)) - radius + 1.25) < 1].mean())
    assert walls[1] == pytest.approx(walls[0], rel=0.1)


@pytest.mark.parametrize("place", [(20, 17), (2, 32), (-30, 1)])
def test_the_span_of_a_lone_pin_is_not_doubted(run_pipeline, tmp_path, place):
    write_dxchange(tmp_path / "scan.h5", counts_of(discs=[(*place, 2.5, 0.1)]), HALF_TURN, flat=2e4)
    run_pipeline("scan.h5", "fast")
    assert report_in(tmp_path / "out")["acquisition"]["axis"]["centre"] == pytest.approx(AXIS, abs=0.3)


@pytest.mark.parametrize("span", [180, 345])
def test_an_offset_axis_needs_nearly_a_full_turn(run_pipeline, tmp_path, span):
    degrees = np.linspace(0, span, 240)
    write_dxchange(tmp_path / "scan.h5", counts_of(degrees, columns=64, axis=14.3), degrees, flat=2e4)
    said = run_pipeline("scan.h5", "standard", "--set", "reconstruct.center=14.3").stderr
    assert ("within 14 pixels of the axis" in said) == (span == 180)
    assert len(saved_in(tmp_path / "out")) == (64 if span == 180 else 98)


def test_full_turn_refuses_a_column_of_the_detector_as_its_centre(run_pipeline, tmp_path):
    degrees = np.arange(0, 360, 2.0)
    write_dxchange(tmp_path / "scan.h5", counts_of(degrees), degrees, flat=2e4)
    said = run_pipeline("scan.h5", "full-turn", "--set", f"reconstruct.center={AXIS}", status=1).stderr
    assert "counts in the joined sinogram" in said


@measures_memory
def test_plan_knows_the_size_of_an_offset_turn(run_pipeline, sinoflow, tmp_path):
    degrees = np.arange(0, 360, 1.0)
    discs = np.multiply(DISCS, [10, 10, 10, 0.1])
    write_dxchange(
        tmp_path / "scan.h5", counts_of(degrees, discs, rows=8, columns=500, axis=60.5), degrees, flat=2e4
    )
    plan = json.loads(sinoflow("plan", "scan.h5", "standard", "--json").stdout)
    run_pipeline("scan.h5", "standard", "--max-memory", plan["least_bytes"])
    assert saved_in(tmp_path / "out").shape == (878, 8, 878)
    assert report_in(tmp_path / "out")["measured_peak_bytes"] <= plan["least_bytes"]


def test_the_axis_is_found_as_it_lies_behind_a_step_that_moves_it(run_pipeline, tmp_path):
    write_dxchange(tmp_path / "scan.h5", counts_of(rows=4, columns=192, axis=110.5), HALF_TURN, flat=2e4)
    finder = {
        **step("sinoflow.methods.find_center_vo"),
        "id": "centering",
        "side_outputs": {"cor": "centre_of_rotation"},
    }
    halving = step("tomopy.misc.morph.downsample", level=1, axis=2)
    run_pipeline(
        "scan.h5",
        [LOADER, step("sinoflow.methods.flat_field"), halving, finder, step("sinoflow.methods.reconstruct")],
    )
    assert report_in(tmp_path / "out")["side_outputs"]["centering"]["centre_of_rotation"] == pytest.approx(
        55, abs=0.1
    )


def test_line_integrals_need_no_logarithm(run_pipeline, tmp_path):
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file["exchange/data"] = disc_integrals(
            DISCS, HALF_TURN, np.tile(np.arange(96) - AXIS, (3, 1))
        ).astype("f4")
        file["exchange/theta"] = HALF_TURN
    finder = {
        **step("sinoflow.methods.find_center_vo"),
        "id": "centering",
        "side_outputs": {"cor": "centre_of_rotation"},
    }
    run_pipeline("scan.h5", [LOADER, finder, step("sinoflow.methods.reconstruct")])
    assert_is_right(tmp_path / "out")


@pytest.mark.parametrize(
    ("pipeline", "changes"),
    [
        (
            "standard",
            [
                "centering.ind=0",
                "centering.step=0.25",
                "centering.average_radius=1",
                "find_center_vo.drop=10",
            ],
        ),
        (
            "standard",
            ["centering.cor_initialisation_value=50", "centering.smin=-5", "remove_outlier.dif=0.3"],
        ),
        ("full-turn", ["halves.side=right", "halves.win_width=20", "remove_stripe_based_sorting.size=5"]),
        ("full-turn", [f"sino_360_to_180.overlap={2 * (95.5 - AXIS)}", "sino_360_to_180.side=right"]),
        ("full-turn", ["reconstruct.center=95.5", "reconstruct.tilt=0"]),
    ],
)
def test_the_steps_keep_their_parameters(run_pipeline, tmp_path, pipeline, changes):
    write_dxchange(tmp_path / "scan.h5", counts_of(np.arange(0, 360, 2.0)), np.arange(0, 360, 2.0), flat=2e4)
    run_pipeline("scan.h5", pipeline, *[f"--set={change}" for change in changes])
    assert_is_right(tmp_path / "out")
