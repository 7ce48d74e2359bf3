"""--monitor, --save-snapshots and JSON text, read back by other programs' parsers."""

import csv
import functools
import json

import h5py
import numpy as np
import pytest
from PIL import Image
from support import LOADER, grey_levels, names_in, report_in, saved_in, saving, step

STEPS = [
    LOADER,
    step("tomopy.prep.normalize.normalize"),
    step("httomolibgpu.prep.phase.paganin_filter", distance=0.01),
    step("httomolibgpu.recon.algorithm.FBP") | {"id": "slices"},
    saving(step("httomolib.misc.rescale.rescale_to_int")),
]


@pytest.fixture
def run(phantom, run_pipeline):
    phantom(40, 6, 64)
    return functools.partial(run_pipeline, "scan.nxs", json.dumps(STEPS), "--pipeline-format", "JSON")


def test_json_text_runs_and_is_kept(run, tmp_path):
    run()
    assert json.loads((tmp_path / "out/pipeline.json").read_text()) == STEPS
    assert (tmp_path / "out/slices-httomolibgpu-FBP.h5").exists()


def test_the_bench_monitor_has_each_slice_of_each_method_read_and_write(run, tmp_path):
    run("--monitor", "bench", "--monitor-output", "times.csv", "--max-cpu-slices", 2)
    with (tmp_path / "times.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["section"] == "2"]
    for kind, method in [("read", ""), ("method", "FBP"), ("write", "")]:
        blocks = [
            (int(r["first_slice"]), int(r["slices"]))
            for r in rows
            if (r["type"], r["method"]) == (kind, method)
        ]
        assert blocks == [(0, 2), (2, 2), (4, 2)]
    assert sum(float(row["seconds"]) for row in rows) > 0


def test_the_summary_adds_up_the_measured_times_of_the_methods(run):
    lines = run("--monitor", "summary").stdout.splitlines()
    (start,) = (index for index, line in enumerate(lines) if line.startswith("  Methods"))
    total, *each = (float(line.split()[-2]) for line in lines[start:])
    assert each
    assert abs(total - sum(each)) <= 0.001 * len(each)


def test_the_summary_accounts_for_the_whole_time(run):
    lines = run("--monitor", "summary").stdout.splitlines()

    def seconds(*starts):
        return sum(float(line.split()[-2]) for line in lines if line.startswith(starts))

    assert abs(seconds("Total") - seconds("  Opening", "  Section")) <= 0.003
    assert abs(seconds("  Section") - seconds("    Preparing", "    Computing", "    Waiting")) <= 0.009
    assert seconds("  Section") > 0


def test_monitors_may_be_repeated_and_never_replace_the_scan(run, tmp_path):
    out = run("--monitor", "summary", "--monitor=bench").stdout
    assert out.index("Total") < out.index("    paganin_filter") < out.index("section,type")
    assert "this run reads" in run("--monitor", "summary", "--monitor-output", "scan.nxs", status=1).stderr
    assert h5py.is_hdf5(tmp_path / "scan.nxs")


def test_a_snapshot_is_the_middle_slice_of_its_section_between_percentiles(run, tmp_path):
    run("--save-snapshots", "--max-memory", "least")
    folder = tmp_path / "out/pipeline_stages_snapshots"
    assert names_in(folder) == ["00paganin_filter.jpeg", "01FBP.jpeg", "02rescale_to_int.jpeg"]
    expected = grey_levels(saved_in(tmp_path / "out", "slices-httomolibgpu-FBP.h5")[:, 3])
    assert np.abs(np.asarray(Image.open(folder / "01FBP.jpeg")) - expected).mean() < 4


def test_side_outputs_are_printed_briefly_and_once(phantom, run_pipeline, tmp_path):
    phantom(31, 2, 48)
    said = run_pipeline("scan.nxs", "standard").stdout
    found = report_in(tmp_path / "out")["side_outputs"].values()
    low, high = next(outputs["limits"] for outputs in found if "limits" in outputs)
    assert said.count("limits = ") == 1
    assert f"limits = [{low:.4g}, {high:.4g}]\n" in said
    assert float(f"{high:.4g}") != high
