"""The built-in pipelines, and --set."""

import itertools
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import yaml

PIPELINES = Path(__file__).resolve().parents[2] / "pipelines"
# Discs as x, y, radius and attenuation per pixel, which adds up where they overlap.
DISCS = [(2, -3, 38, 0.01), (15, 10, 9, 0.02), (-18, -8, 7, -0.008)]
# Degrees, columns and the axis.
HALF_TURN = (np.linspace(0, 180, 121), 96, 49.5)
FULL_TURN = (np.arange(0, 360, 2.0), 96, 49.3)
OFFSET_TURN = (np.linspace(0, 360, 241), 60, 45.5)


def write_scan(path, degrees, columns, axis, discs=DISCS):
    theta = np.radians(degrees)[:, None]
    offsets = np.arange(columns) - axis
    integrals = sum(
        2 * mu * np.sqrt(np.maximum(r**2 - (offsets - x * np.cos(theta) + y * np.sin(theta)) ** 2, 0))
        for x, y, r, mu in discs
    )
    with h5py.File(path, "w") as file:
        file["exchange/data"] = np.repeat((100 + 2e4 * np.exp(-integrals))[:, None], 3, axis=1).astype("u2")
        file["exchange/data_white"] = np.full((3, 3, columns), 20100, "u2")
        file["exchange/data_dark"] = np.full((3, 3, columns), 100, "u2")
        file["exchange/theta"] = degrees


@pytest.fixture
def scan(tmp_path):
    write_scan(tmp_path / "scan.h5", *HALF_TURN)
    return "scan.h5"


def run(sinoflow, tmp_path, *words):
    sinoflow("run", *words[:2], ".", "--output-folder-name", "run", *words[2:])
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("name", "geometry"),
    [
        *itertools.product(["standard", "phase", "iterative", "fast"], [HALF_TURN, FULL_TURN]),
        ("standard", OFFSET_TURN),
        ("full-turn", OFFSET_TURN),
    ],
)
def test_a_built_in_pipeline_gives_the_true_attenuation(sinoflow, tmp_path, name, geometry):
    write_scan(tmp_path / "scan.h5", *geometry)
    weaker = ["--set", "paganin_filter.ratio_delta_beta=1"] if name == "phase" else []
    folder = run(sinoflow, tmp_path, "scan.h5", name, *weaker)
    with h5py.File(folder / "volume-sinoflow-reconstruct.h5") as file:
        picture = file["data"][:, 1]
    middle = len(picture) // 2
    for x, y, truth in [(0, -20, 0.01), (15, 10, 0.03), (-18, -8, 0.002)]:
        patch = picture[middle + y - 2 : middle + y + 3, middle + x - 2 : middle + x + 3]
        assert patch.mean() == pytest.approx(truth, abs=0.001)
    image = tifffile.imread(folder / "slices8bit_tif/00001.tif")
    assert np.corrcoef(image.ravel(), picture.ravel())[0, 1] > 0.99
    assert json.loads((folder / "report.json").read_text())["pipeline"].endswith(f"run/{name}.yaml")


def test_standard_keeps_a_small_dense_sample_near_the_axis(sinoflow, tmp_path):
    write_scan(tmp_path / "pin.h5", np.linspace(0, 180, 91), 160, 79.5, [(-9, -5, 10, 0.1)])
    with h5py.File(run(sinoflow, tmp_path, "pin.h5", "standard") / "volume-sinoflow-reconstruct.h5") as file:
        assert file["data"][70:81, 1, 66:77] == pytest.approx(0.1, abs=0.015)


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


def test_set_changes_the_run_and_its_copy(sinoflow, tmp_path, scan):
    changes = ["reconstruct.size=10", "volume.size=40", "loader.preview.detector_y.stop=2", "rescale.bits=16"]
    folder = run(sinoflow, tmp_path, scan, "fast", *[f"--set={change}" for change in changes])
    with h5py.File(folder / "volume-sinoflow-reconstruct.h5") as file:
        first = file["data"][()]
    assert first.shape == (40, 2, 40)
    assert tifffile.imread(folder / "slices16bit_tif/00000.tif").dtype == np.uint16

    sinoflow("run", scan, folder / "fast.yaml", ".", "--output-folder-name", "again")
    with h5py.File(tmp_path / "again/volume-sinoflow-reconstruct.h5") as file:
        assert np.array_equal(file["data"], first)


def test_set_shows_in_the_copy_of_json_text(sinoflow, tmp_path, scan):
    text = json.dumps(yaml.safe_load((PIPELINES / "fast.yaml").read_text()))
    folder = run(sinoflow, tmp_path, scan, text, "--pipeline-format=json", "--set", "reconstruct.size=24")
    steps = yaml.safe_load((folder / "pipeline.json").read_text())
    assert [step["parameters"]["size"] for step in steps if step["method"] == "reconstruct"] == [24]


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


def test_set_warns_of_a_number_that_yaml_reads_as_octal(sinoflow):
    done = sinoflow("check", "standard", "--set", "reconstruct.center=0100")
    assert "reads 0100 in base 8, as 64" in done.stderr


def test_set_needs_an_id_for_a_method_that_comes_twice(sinoflow, tmp_path):
    median = {"method": "median_filter", "module_path": "httomolibgpu.misc.corr"}
    loader = {"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders"}
    (tmp_path / "p.json").write_text(json.dumps([loader, median, median]))
    assert "task_1 or task_2" in sinoflow("check", "p.json", "--set", "median_filter.dif=1", status=1).stderr
    sinoflow("check", "p.json", "--set", "task_2.dif=1")


def test_a_sweep_that_would_copy_a_long_list_too_often_is_refused(sinoflow):
    centres = f"--set=reconstruct.center={[50] * 700}"
    sweep = "--set=reconstruct.pixel_size=!SweepRange {{start: 1, stop: 5, step: {}}}"
    sinoflow("check", "fast", centres, sweep.format(0.1))
    assert "may have 50000 in all" in sinoflow("check", "fast", centres, sweep.format(0.01), status=1).stderr
