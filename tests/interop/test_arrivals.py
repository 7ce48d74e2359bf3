"""`run --follow` and `batch --watch`, beside a writer."""

import contextlib
import csv
import os
import shutil
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest
import tifffile
from balls import DARK, FLAT, counts_of, lay_out_nxtomo, some_balls, volume_in, with_references, write_nxtomo
from support import INSTRUMENT, PROGRAM, ROOT, names_in, report_in, wait_for

DEGREES = np.linspace(0, 180, 91)
COUNTS = counts_of(some_balls(heights=(0, 80)), DEGREES, range(80), 64, 33.25)
EVEN = "--set=loader.rotation_angles={user_defined: {start_angle: 0, stop_angle: 180, angles_total: 91}}"


@contextlib.contextmanager
def started(folder, *words):
    with subprocess.Popen(
        [PROGRAM, *words], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def following(folder, scan, pipeline, *flags):
    return started(folder, "run", scan, pipeline, ".", "--output-folder-name=live", "--follow", *flags)


def said_by(process, status=0):
    said = process.communicate(timeout=100)[0]
    assert process.returncode == status, said
    return said


def append(datasets, *values):
    for dataset, more in zip(datasets, values, strict=True):
        dataset.resize(len(dataset) + len(more), 0)
        dataset[-len(more) :] = more
        dataset.flush()


def wait_for_early_work(folder, frames):
    wait_for(
        lambda: any(
            path.stat().st_size >= frames * COUNTS[0].nbytes
            for path in folder.glob("live/*sinoflow-temporary*")
            if path.exists()
        )
    )


def assert_as_an_ordinary_run(run_pipeline, folder, *words):
    run_pipeline(*words)
    np.testing.assert_array_equal(volume_in(folder / "live"), volume_in(folder / "out"))
    assert report_in(folder / "live")["side_outputs"] == report_in(folder / "out")["side_outputs"]
    assert names_in(folder / "live") == sorted(
        [*(name.replace(words[1], "pipeline") for name in names_in(folder / "out")), "preview.png"]
    )


@pytest.mark.parametrize(
    "pipeline, storage, change, is_early",
    [
        ("standard", {}, None, False),
        ("standard", {"compression": "gzip"}, None, True),
        ("standard", {"compression": "gzip"}, "more flats", True),
        ("standard", {"compression": "gzip"}, "a frame again", False),
        ("phase", {}, None, True),
        ("phase", {"compression": "gzip"}, None, True),
        ("phase", {}, "more flats", False),
        ("phase", {}, "a frame again", False),
    ],
)
def test_a_followed_swmr_file_gives_the_bits_of_an_ordinary_run(
    run_pipeline, tmp_path, pipeline, storage, change, is_early
):
    frames, keys, degrees = with_references(COUNTS, DEGREES)
    flags = INSTRUMENT if pipeline == "phase" else []
    with following(tmp_path, "scan.nxs", pipeline, *flags) as process:
        with h5py.File(tmp_path / "scan.nxs", "w", libver=("v110", "v110")) as file:
            datasets = lay_out_nxtomo(file, frames[:2], keys[:2], degrees[:2], **storage)
            file.swmr_mode = True
            append(datasets, frames[2:60], keys[2:60], degrees[2:60])
            wait_for((tmp_path / "live/preview.png").exists)
            partial = (tmp_path / "live/preview.png").read_bytes()
            if is_early or change:
                wait_for_early_work(tmp_path, 40)
            for frame in range(60, len(frames)):
                append(
                    datasets, frames[frame : frame + 1], keys[frame : frame + 1], degrees[frame : frame + 1]
                )
            if change == "more flats":
                append(datasets, frames[2:4] + 300, keys[2:4], [180, 180])
            if change == "a frame again":
                datasets[0][20] = frames[20] + np.random.default_rng(1).integers(
                    0, 30, frames[20].shape, "u2"
                )
            assert process.poll() is None
        assert ("as they came" in said_by(process)) == is_early
    assert (tmp_path / "live/preview.png").read_bytes() != partial
    assert_as_an_ordinary_run(run_pipeline, tmp_path, "scan.nxs", pipeline, *flags)


def write_images(folder, views):
    folder.mkdir(exist_ok=True)
    for name, level in [("dark", DARK), ("flat", FLAT)] * (views[0] == 0):
        tifffile.imwrite(folder / f"{name}_0.tif", np.full(COUNTS.shape[1:], level, "u2"))
    for view in views:
        tifffile.imwrite(folder / f"p_{view:03}.tif", COUNTS[view])


def test_a_followed_folder_gives_the_bits_of_an_ordinary_run(run_pipeline, tmp_path):
    with following(tmp_path, "scan", "phase", EVEN, *INSTRUMENT, "--max-memory=least") as process:
        write_images(tmp_path / "scan", range(60))
        (tmp_path / "scan/p_060.tif").write_bytes((tmp_path / "scan/p_059.tif").read_bytes()[:3000])
        wait_for_early_work(tmp_path, 40)
        write_images(tmp_path / "scan", range(60, 91))
        assert "as they came" in said_by(process)
    assert_as_an_ordinary_run(run_pipeline, tmp_path, "scan", "phase", EVEN, *INSTRUMENT)


def test_a_writer_that_is_killed_ends_the_run_at_once(tmp_path):
    np.save(tmp_path / "counts.npy", COUNTS[:50])
    script = """
import h5py, numpy, sys, time, balls
file = h5py.File("scan.nxs", "w", libver=("v110", "v110"))
balls.lay_out_nxtomo(file, *balls.with_references(numpy.load("counts.npy"), numpy.arange(50) * 2.0))
file.swmr_mode = True
file.flush()
time.sleep(100)
"""
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tests/interop")}
    with (
        subprocess.Popen([sys.executable, "-Bc", script], cwd=tmp_path, env=environment) as writer,
        following(tmp_path, "scan.nxs", "standard", "--timeout=1000") as process,
    ):
        wait_for((tmp_path / "live/preview.png").exists)
        writer.kill()
        assert "has ended without closing it, after 50 projections" in said_by(process, 1)
    assert names_in(tmp_path / "live") == ["preview.png"]


def test_a_folder_that_stops_growing_ends_the_run_with_the_cause(tmp_path):
    write_images(tmp_path / "scan", range(50))
    with following(tmp_path, "scan", "standard", EVEN, "--timeout=1") as process:
        said = said_by(process, 1)
    assert "has added nothing for" in said
    assert "'angles_total' is 91" in said


def test_a_signal_stops_the_waiting(tmp_path):
    with following(tmp_path, "scan.nxs", "standard") as process:
        wait_for((tmp_path / "live").exists)
        process.terminate()
        said_by(process, -signal.SIGTERM)


def rows_of(folder):
    with contextlib.suppress(FileNotFoundError), (folder / "out/batch.csv").open() as table:
        return {row["folder"]: row["status"] for row in csv.DictReader(table)}


def test_a_watched_folder_takes_up_each_scan_once_it_is_whole(run_pipeline, tmp_path):
    inbox = tmp_path / "inbox"
    inbox.mkdir()
    write_nxtomo(inbox / "early.nxs", COUNTS, DEGREES)
    (inbox / "notes.txt").write_text("no scan")
    with h5py.File(inbox / "detector.h5", "w") as file:
        file["data"] = COUNTS
    whole = (inbox / "early.nxs").read_bytes()
    (inbox / "copied.nxs").write_bytes(whole[: len(whole) // 2])
    with started(tmp_path, "batch", "standard", "out", "--watch", "inbox") as process:
        with h5py.File(inbox / "written.nxs", "w") as file:
            lay_out_nxtomo(file, *with_references(COUNTS, DEGREES))
            file.flush()
            wait_for(lambda: rows_of(tmp_path) == {"early": "completed"})
            time.sleep(1)
            assert names_in(tmp_path / "out") == ["batch.csv", "early"]
        (inbox / "copied.nxs").write_bytes(whole)
        wait_for(lambda: rows_of(tmp_path) == dict.fromkeys(["early", "copied", "written"], "completed"))
        process.send_signal(signal.SIGINT)
        assert "Passing over detector.h5" in said_by(process)
    for name in ["copied", "written"]:
        np.testing.assert_array_equal(volume_in(tmp_path / "out" / name), volume_in(tmp_path / "out/early"))


def test_a_watched_scan_that_grows_is_run_again_and_a_broken_one_is_reported(run_pipeline, tmp_path):
    (tmp_path / "inbox").mkdir()
    write_images(tmp_path / "inbox/scan", range(91))
    write_images(tmp_path / "inbox/aborted", range(50))
    with started(tmp_path, "batch", "standard", "out", "--watch=inbox", "--timeout=4", EVEN) as process:
        wait_for(lambda: rows_of(tmp_path) == {"scan": "completed"})
        tifffile.imwrite(tmp_path / "inbox/scan/flat_1.tif", np.full(COUNTS.shape[1:], FLAT + 500, "u2"))
        assert "'angles_total' is 91" in said_by(process, 1)
    assert rows_of(tmp_path) == {"scan": "completed", "aborted": "waiting"}
    shutil.move(tmp_path / "out", tmp_path / "watched")
    run_pipeline("inbox/scan", "standard", EVEN)
    np.testing.assert_array_equal(volume_in(tmp_path / "watched/scan"), volume_in(tmp_path / "out"))
