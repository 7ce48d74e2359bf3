"""batch, with its table read by Python's csv."""

import csv
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, contents_of, measures_memory, report_in, saved_in, wait_for

PIPELINE = """
- {method: standard_tomo, module_path: httomo.data.hdf.loaders}
- {method: normalize, module_path: tomopy.prep.normalize}
- method: find_center_pc
  module_path: httomolibgpu.recon.rotation
  id: centering
  side_outputs: {cor: axis}
- method: reconstruct
  module_path: sinoflow.methods
  id: volume
  parameters:
    center: ${{centering.side_outputs.axis}}
"""
VOLUME = "volume-sinoflow-reconstruct.h5"
BATCH = ["batch", "p.yaml", "out"]


@pytest.fixture(autouse=True)
def first_scan(phantom, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    Path("p.yaml").write_text(PIPELINE)
    phantom(25, 4, 48, "a.nxs")


def copies(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2("a.nxs", name)
    return names


def table(name="batch.csv"):
    with Path("out", name).open(newline="") as file:
        return list(csv.DictReader(file))


def column(key, name="batch.csv"):
    return [row[key] for row in table(name)]


def test_the_table_points_at_a_scan_with_warnings(sinoflow):
    last_row = sinoflow(*BATCH, "a.nxs", "--set", "normalize.averaging=median").stdout.splitlines()[-2]
    assert f"  {len(report_in('out/a')['warnings'])} warning" in last_row


def test_a_bad_scan_stops_no_other_and_the_next_batch_does_only_that_one(sinoflow):
    Path("b.nxs").write_text("no scan")
    scans = ["a.nxs", "b.nxs", *copies("c.nxs")]
    done = sinoflow(*BATCH, *scans, status=1)
    assert "1 of 3 scans did not finish" in done.stderr
    assert column("status") == ["completed", "failed", "completed"]
    good, bad, _ = table()
    assert "b.nxs" in bad["error"]
    assert (bad["centre"], bad["peak_bytes"], good["error"], good["format_version"]) == ("", "", "", "1")
    assert float(good["centre"]) == report_in("out/a")["side_outputs"]["centering"]["axis"]
    assert int(good["peak_bytes"]) == report_in("out/a")["measured_peak_bytes"]
    assert float(good["seconds"]) == pytest.approx(report_in("out/a")["seconds"], abs=1e-3)
    assert ["a", "completed", f"{float(good['centre']):.2f}"] in [
        line.split()[:3] for line in done.stdout.splitlines()
    ]

    written = Path("out/a", VOLUME).stat().st_mtime_ns
    copies("b.nxs")
    sinoflow(*BATCH, *scans, "--resume")
    assert column("status") == ["skipped", "completed", "skipped"]
    assert table()[0] == {**good, "status": "skipped"}
    assert Path("out/a", VOLUME).stat().st_mtime_ns == written


def test_the_results_are_those_of_run_with_the_same_flags(sinoflow):
    flags = ["--set", "volume.center=22.5", "--recon-filename-stem", "mine"]
    sinoflow(*BATCH, "a.nxs", *flags)
    assert column("centre") == ["22.5"]
    run = ["run", "a.nxs", "p.yaml", "out", *flags, "--resume", "--output-folder-name"]
    assert "finished already" in sinoflow(*run, "a").stdout
    sinoflow(*run, "alone")
    np.testing.assert_array_equal(*(saved_in(Path("out", name), "mine.h5") for name in ("a", "alone")))


def test_a_finished_run_of_something_else_is_neither_skipped_nor_replaced(sinoflow):
    sinoflow(*BATCH, "a.nxs")

    def refusal(*words):
        before = contents_of(Path("out/a"))
        sinoflow(*BATCH, *words, status=1)
        assert contents_of(Path("out/a")) == before
        (row,) = table()
        assert (row["status"], row["centre"]) == ("failed", "")
        assert "another OUT_DIR" in row["error"]
        return row["error"]

    assert "the pipeline has changed" in refusal("a.nxs", "--set", "volume.center=20")
    assert "another scan" in refusal(*copies("elsewhere/a.nxs"))
    os.utime("a.nxs", (0, 0))
    assert "the scan has changed" in refusal("a.nxs")
    Path("out/a/report.json").write_text('{"status": "completed"}')
    assert "does not say what it was made from" in refusal("a.nxs")


def test_each_scan_has_a_folder_of_its_own_whatever_the_order_and_the_shard(sinoflow):
    # The names are given whether or not a scan can be read.
    Path("out/load_1.5").mkdir(parents=True)
    Path("link.nxs").symlink_to("a.nxs")
    names = {
        "a.nxs": "a",
        "mon/raw/s.nxs": "mon_raw_s",
        "tue/raw/s.nxs": "tue_raw_s",
        "wed/s.zarr/": "wed_s",
        "t.h5": "t_h5",
        "t.nxs": "t_nxs",
        "out/load_1.5": "out_load_1.5",
        "up/...h5": "up_..",
    }
    sinoflow(*BATCH, *names, "./a.nxs", "link.nxs", status=1)
    assert column("folder") == list(names.values())
    sinoflow(*BATCH, *reversed(names), "--shard", "1/2", status=1)
    assert column("folder", "batch-1-of-2.csv") == list(names.values())[::-1][1::2]


def test_names_stay_text_in_the_table(sinoflow):
    names = ["=1+1", "-2", "@x", 'say "a,b"\nagain\x1b']
    done = sinoflow(*BATCH, *(f"./{name}.nxs" for name in names), status=1)
    assert column("folder") == ["'=1+1", "'-2", "'@x", names[3]]
    assert column("scan") == [str(Path.cwd() / f"{name}.nxs") for name in names]
    assert "\x1b" not in done.stdout


def set_array(monkeypatch, task, tasks, step):
    values = {"ID": task, "MIN": min(tasks), "MAX": max(tasks), "COUNT": len(tasks), "STEP": step}
    for name, value in values.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{name}", str(value))


@pytest.mark.parametrize("tasks", [range(1, 4), range(0, 11, 5), range(7, 8)])
def test_the_tasks_of_an_array_take_each_scan_once(sinoflow, monkeypatch, tasks):
    for task in tasks:
        set_array(monkeypatch, task, tasks, tasks.step)
        sinoflow(*BATCH, *"wxyz", status=1)
    files = [path.name for path in Path("out").glob("*.csv")]
    assert len(files) == len(tasks)
    assert sorted(folder for name in files for folder in column("folder", name)) == list("wxyz")


def test_an_uneven_array_needs_the_flag(sinoflow, monkeypatch):
    for task in (1, 3, 7):
        set_array(monkeypatch, task, (1, 3, 7), 1)
        assert "--shard $SLURM_ARRAY_TASK_ID/N" in sinoflow(*BATCH, "a.nxs", status=1).stderr
    sinoflow(*BATCH, "a.nxs", "--shard", "7/8")
    assert table("batch-7-of-8.csv") == []


def test_the_tasks_of_a_launcher_need_a_shard_and_a_budget_each(sinoflow, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    for flags in (["--max-memory", "1G"], ["--shard", "0/2"]):
        assert "one of 2 tasks" in sinoflow(*BATCH, "a.nxs", *flags, status=1).stderr
    sinoflow(*BATCH, "a.nxs", "--shard", "0/2", "--max-memory", "1G")
    assert column("status", "batch-0-of-2.csv") == ["completed"]


def test_what_is_wrong_for_every_scan_is_refused_once_before_any(sinoflow):
    for flags, status, words in [
        (["--output-folder-name", "x"], 2, "after its scan"),
        (["--monitor", "bench", "--monitor-output", "x"], 2, "standard output"),
        (["--shard", "2/2"], 2, "counted from 0"),
        (["--set", "volume.centre=3"], 1, "Did you mean"),
        (["--device", "cuda"], 1, "needs no GPU"),
    ]:
        assert sinoflow(*BATCH, "a.nxs", "b.nxs", *flags, status=status).stderr.count(words) == 1
    assert not Path("out").exists()


@pytest.fixture
def stuck():
    """Give a batch that waits for ever in its second scan, and the number of that scan's process."""
    Path("out/b").mkdir(parents=True)
    os.mkfifo("out/b/user.log")
    command = [PROGRAM, *BATCH, "a.nxs", *copies("b.nxs", "c.nxs"), "--device", "cpu"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as batch:
        try:
            holder = wait_for(
                lambda: [word for lock in Path("out/b").glob("*/*lock*") for word in lock.read_text().split()]
            )
            yield batch, int(holder[3])
        finally:
            batch.kill()


def is_alive(process):
    try:
        return bool(Path(f"/proc/{process}/cmdline").read_bytes())
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_both_processes_and_the_next_batch_goes_on(sinoflow, stuck, ending):
    batch, child = stuck
    batch.send_signal(ending)
    assert batch.wait(60) == -ending
    wait_for(lambda: not is_alive(child))
    assert column("status") == [
        "completed",
        "running" if ending == signal.SIGKILL else "interrupted",
        "waiting",
    ]
    Path("out/b/user.log").unlink()
    sinoflow(*BATCH, "a.nxs", "b.nxs", "c.nxs", "--device", "cpu")
    assert column("status") == ["skipped", "completed", "completed"]


def test_a_killed_scan_stops_no_other_and_all_get_the_pipeline_of_the_start(stuck):
    batch, child = stuck
    Path("p.yaml").write_text("half edited")
    os.kill(child, signal.SIGKILL)
    assert batch.wait(60) == 1
    assert column("status") == ["completed", "failed", "completed"]
    assert "Killed" in table()[1]["error"]


@measures_memory
def test_the_budget_has_room_for_the_batch_itself(sinoflow, stuck):
    status = Path(f"/proc/{stuck[0].pid}/status").read_text().split()
    resident = int(status[status.index("VmRSS:") + 1]) * 1024
    sinoflow("run", "a.nxs", "p.yaml", "out", "--output-folder-name", "alone", "--device", "cpu")
    assert report_in("out/a")["planned_peak_bytes"] >= report_in("out/alone")["planned_peak_bytes"] + resident


@pytest.mark.parametrize("ending", ["nxs", "zarr"])
def test_a_scan_is_not_taken_for_the_out_dir(sinoflow, ending):
    for name in "bc":
        sinoflow("convert", "a.nxs", f"{name}.{ending}")
    before = sorted(Path().rglob("*"))
    assert (
        "OUT_DIR comes before" in sinoflow("batch", "p.yaml", f"b.{ending}", f"c.{ending}", status=1).stderr
    )
    assert sorted(Path().rglob("*")) == before


def test_the_copy_of_a_pipeline_is_the_same_pipeline(sinoflow):
    sinoflow("batch", "standard", "out", "a.nxs")
    sinoflow("batch", "out/a/standard.yaml", "out", "a.nxs")
    assert column("status") == ["skipped"]
    sinoflow("batch", "out/a/standard.yaml", "out", "a.nxs", "--set", "rescale.bits=16", status=1)
