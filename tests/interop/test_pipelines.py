"""The built-in pipelines, and --set."""

import itertools
import json

import numpy as np
import pytest
import tifffile
import yaml
from discs import FULL_TURN, HALF_TURN, OFFSET_TURN, write_discs
from support import INSTRUMENT, LOADER, ROOT, report_in, saved_in, step

PIPELINES = ROOT / "pipelines"


@pytest.fixture
def scan(tmp_path):
    write_discs(tmp_path / "scan.h5", *HALF_TURN)
    return "scan.h5"


@pytest.mark.parametrize(
    ("name", "geometry"),
    [
        *itertools.product(["standard", "phase", "iterative", "fast"], [HALF_TURN, FULL_TURN]),
        ("standard", OFFSET_TURN),
        ("full-turn", OFFSET_TURN),
    ],
)
def test_a_built_in_pipeline_gives_the_true_attenuation(run_pipeline, tmp_path, name, geometry):
    write_discs(tmp_path / "scan.h5", *geometry)
    weaker = [*INSTRUMENT, "--set", "paganin_filter.ratio_delta_beta=1"] if name == "phase" else []
    run_pipeline("scan.h5", name, *weaker)
    folder = tmp_path / "out"
    picture = saved_in(folder)[:, 1]
    middle = len(picture) // 2
    for x, y, truth in [(0, -20, 0.01), (15, 10, 0.03), (-18, -8, 0.002)]:
        patch = picture[middle + y - 2 : middle + y + 3, middle + x - 2 : middle + x + 3]
        assert patch.mean() == pytest.approx(truth, abs=0.001)
    image = tifffile.imread(folder / "slices8bit_tif/00001.tif")
    assert np.corrcoef(image.ravel(), picture.ravel())[0, 1] > 0.99
    assert report_in(folder)["pipeline"].endswith(f"out/{name}.yaml")


def test_standard_keeps_a_small_dense_sample_near_the_axis(run_pipeline, tmp_path):
    write_discs(tmp_path / "pin.h5", np.linspace(0, 180, 91), 160, 79.5, [(-9, -5, 10, 0.1)])
    run_pipeline("pin.h5", "standard")
    assert saved_in(tmp_path / "out")[70:81, 1, 66:77] == pytest.approx(0.1, abs=0.015)


def test_pipelines_lists_and_prints_the_files(sinoflow):
    listed = [line.split()[0] for line in sinoflow("pipelines").stdout.split("\n\n")[0].splitlines()]
    assert sorted(listed) == sorted(file.stem for file in PIPELINES.glob("*.yaml"))
    for name in listed:
        assert sinoflow("pipelines", name).stdout == (PIPELINES / f"{name}.yaml").read_text()
    assert "Did you mean 'standard'?" in sinoflow("pipelines", "standrad", status=1).stderr


def test_a_wrong_path_is_not_taken_for_a_built_in_name(sinoflow):
    assert "Did you mean" in sinoflow("check", "standard.yaml", status=1).stderr
    assert "Did you mean" not in sinoflow("check", "out/standard.yaml", status=1).stderr


def test_a_file_goes_before_a_built_in_name_but_a_folder_does_not(sinoflow, tmp_path):
    (tmp_path / "fast").write_text("nonsense")
    (tmp_path / "standard").mkdir()
    assert "nonsense" in sinoflow("check", "fast", status=1).stderr
    sinoflow("check", "standard")
    assert "built-in pipeline 'phase'" in sinoflow("check", "phase.yaml", status=1).stderr
    assert "No such file" in sinoflow("check", "absent", status=1).stderr
    assert "Is a directory" in sinoflow("check", ".", status=1).stderr


def test_set_changes_the_run_and_its_copy(run_pipeline, tmp_path, scan):
    changes = ["reconstruct.size=10", "volume.size=40", "loader.preview.detector_y.stop=2", "rescale.bits=16"]
    run_pipeline(scan, "fast", *[f"--set={change}" for change in changes])
    folder = tmp_path / "out"
    first = saved_in(folder)
    assert first.shape == (40, 2, 40)
    assert tifffile.imread(folder / "slices16bit_tif/00000.tif").dtype == np.uint16

    run_pipeline(scan, folder / "fast.yaml", name="again")
    assert np.array_equal(saved_in(tmp_path / "again"), first)


def test_set_shows_in_the_copy_of_json_text(run_pipeline, tmp_path, scan):
    text = json.dumps(yaml.safe_load((PIPELINES / "fast.yaml").read_text()))
    run_pipeline(scan, text, "--pipeline-format=json", "--set", "reconstruct.size=24")
    folder = tmp_path / "out"
    steps = yaml.safe_load((folder / "pipeline.json").read_text())
    assert [each["parameters"]["size"] for each in steps if each["method"] == "reconstruct"] == [24]


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ("center=3", 2, "has not the form STEP.PARAMETER=VALUE"),
        ("reconstruct.center", 2, "has not the form"),
        ("reconstruct.center=", 2, "has no value"),
        ("reconstruct.center=[1,", 2, "--set reconstruct.center"),
        ("reconstruct.save_result=false", 2, "Change it in the pipeline's file"),
        ("reconstrct.center=3", 1, "Did you mean 'reconstruct'?"),
        ("reconstruct.centre=3", 1, "Did you mean 'center'?"),
        ("rescale.bits=7", 1, "--set rescale.bits"),
        ("loader.preview.detector_z=mid", 1, "detector_z"),
    ],
)
def test_a_wrong_set_is_refused(sinoflow, change, status, message):
    assert message in sinoflow("check", "standard", "--set", change, status=status).stderr


@pytest.mark.parametrize("number", ["0100", "1:30"])
def test_set_refuses_a_number_that_yaml_reads_in_base_8_or_60(sinoflow, number):
    done = sinoflow("check", "standard", "--set", f"reconstruct.center={number}", status=1)
    assert f'is "{number}", but must be a number' in done.stderr
    assert "colons or leading zeros" in done.stderr


@pytest.mark.parametrize("entry", ["kernel_size:\u00a03", "kernel_size: 3\u00a0"])
def test_a_refusal_names_a_no_break_space(sinoflow, tmp_path, entry):
    median = f"- method: median_filter\n  module_path: httomolibgpu.misc.corr\n  parameters:\n    {entry}\n"
    (tmp_path / "p.yaml").write_text(f"- {json.dumps(LOADER)}\n{median}", encoding="utf-8")
    assert "Line 5 has a no-break space" in sinoflow("check", "p.yaml", status=1).stderr


def test_set_needs_an_id_for_a_method_that_comes_twice(sinoflow, tmp_path):
    median = step("httomolibgpu.misc.corr.median_filter")
    (tmp_path / "p.json").write_text(json.dumps([LOADER, median, median]))
    assert "task_1 or task_2" in sinoflow("check", "p.json", "--set", "median_filter.dif=1", status=1).stderr
    sinoflow("check", "p.json", "--set", "task_2.dif=1")


def test_a_sweep_that_would_copy_a_long_list_too_often_is_refused(sinoflow):
    centres = f"--set=reconstruct.center={[50] * 700}"
    sweep = "--set=reconstruct.pixel_size=!SweepRange {{start: 1, stop: 5, step: {}}}"
    sinoflow("check", "fast", centres, sweep.format(0.1))
    assert "may have 50000 in all" in sinoflow("check", "fast", centres, sweep.format(0.01), status=1).stderr
