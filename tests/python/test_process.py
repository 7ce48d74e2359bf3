"""What a call does to its process: memory, signals and the terminal. Each test has a process of its own."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import sinoflow
from helpers import FLAT_FIELD, LOADER, RECONSTRUCT, WITH_PYTHON, assert_same_bits, command, python

MEASURING = """
import re, sys, numpy as np, sinoflow
def status(key): return int(re.search(key + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10
@sinoflow.method(scratch=12)
def greedy(data):
    copies = [data + each for each in range(11)]
    return copies[0] + copies[-1]
steps = [sinoflow.methods.flat_field, greedy, sinoflow.methods.reconstruct]
scan = sys.argv[1]
"""


@pytest.fixture
def large(phantom):
    return phantom(601, 96, 700)


@pytest.mark.parametrize(
    ("call", "mebibytes"),
    [
        ("sinoflow.run(scan, max_memory=budget)", 90),
        ("sinoflow.run(scan, steps, max_memory=budget)", 90),
        ("sinoflow.reconstruct(scan, max_memory=budget)", 260),
        ("sinoflow.reconstruct(scan, rows=slice(20, 40), max_memory=budget)", 110),
        (
            "sinoflow.reconstruct(sinoflow.Scan(held, np.arange(601) * 0.3), steps[1:], max_memory=budget)",
            260,
        ),
        ("sinoflow.methods.remove_all_stripe(held, max_memory=budget)", 220),
    ],
)
def test_the_budget_bounds_the_growth_with_the_returned_array(large, call, mebibytes):
    script = f"""
held, budget = np.random.default_rng(1).random((601, 96, 700)), {mebibytes << 20}
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
result = {call}
print(status("VmHWM") - before)
"""
    assert mebibytes << 19 < int(python(MEASURING + script, large).stdout) <= mebibytes << 20


def test_the_command_with_a_plugin_keeps_the_least_budget(large):
    Path("mine.py").write_text(MEASURING)
    Path("p.json").write_text(
        json.dumps([LOADER, FLAT_FIELD, {"method": "greedy", "module_path": "mine"}, RECONSTRUCT])
    )
    command(
        "run",
        large,
        "p.json",
        ".",
        "--output-folder-name=out",
        "--plugin=mine.py",
        "--max-memory=least",
        program=WITH_PYTHON,
    )
    report = json.loads(Path("out/report.json").read_text())
    assert report["measured_peak_bytes"] <= report["budget_bytes"] < 150 << 20


def test_two_hundred_runs_leave_the_process_as_it_was(phantom):
    script = """
import os, threading
@sinoflow.method
def failing(data): raise ValueError
def state(): return status("VmRSS"), len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))
for index in range(220):
    if index == 20: print(*state())
    opened = sinoflow.open(scan)
    sinoflow.run(opened, steps if index % 2 else "standard", output_folder_name="same").volume[3]
    sinoflow.methods.median_filter(sinoflow.reconstruct(opened, rows=slice(2, 6)))
    try: sinoflow.reconstruct(sinoflow.Scan(np.ones((50, 50, 50)), np.arange(50) * 3.6), [failing, steps[2]])
    except ValueError: pass
print(*state())
"""
    # Else glibc's heaps for threads keep a few free MiB, by chance, which would hide a leak or pass for one.
    before, after = (
        [*map(int, line.split())]
        for line in python(MEASURING + script, phantom(61, 8, 64), MALLOC_ARENA_MAX="1").stdout.splitlines()
    )
    assert after[0] - before[0] < 3 << 20
    assert after[1] == before[1]
    assert after[2] <= before[2] + 2


def test_ctrl_c_ends_a_run_that_shows_a_bar_and_it_can_be_resumed(large):
    arguments = {
        "set": {"reconstruct.iterations": 6},
        "output_folder_name": "out",
        "threads": 1,
        "max_cpu_slices": 4,
    }
    script = f"import sinoflow; sinoflow.run({str(large)!r}, 'iterative', **{arguments})"
    terminal, its_end = pty.openpty()
    with subprocess.Popen([sys.executable, "-B", "-c", script], stderr=its_end) as child:
        os.close(its_end)
        shown = b""
        while not re.search(rb"\b[1-9]\d* of 96 slices", shown):
            shown += os.read(terminal, 4096)
        child.send_signal(signal.SIGINT)
        assert child.wait(10) == -signal.SIGINT
    assert b"Stopped on request" in os.read(terminal, 1 << 16)
    os.close(terminal)
    assert json.loads(Path("out/report.json").read_text())["status"] == "interrupted"
    done = sinoflow.run(large, "iterative", resume=True, **arguments | {"threads": 2})
    assert done.report["resumed_slices"] > 0
    assert_same_bits(
        done.volume[:12], sinoflow.reconstruct(large, "iterative", rows=slice(12), set=arguments["set"])
    )


def test_the_gil_is_free_while_the_engine_works(large):
    script = """
import threading, time
worker = threading.Thread(target=sinoflow.reconstruct, args=(scan,), kwargs={"threads": 1})
worker.start()
turns = 0
while worker.is_alive():
    time.sleep(0.001)
    turns += 1
print(turns)
"""
    assert int(python(MEASURING + script, large).stdout) > 50


def test_ctrl_c_reaches_a_users_function_that_never_ends(scan):
    script = """
import os, signal, time
@sinoflow.method
def endless(data):
    os.kill(os.getpid(), signal.SIGINT)
    while True: time.sleep(0.01)
try: sinoflow.run(scan, [steps[0], endless, steps[2]], output_folder_name="out")
except KeyboardInterrupt: print("stopped")
"""
    assert python(MEASURING + script, scan).stdout == "stopped\n"
    assert json.loads(Path("out/report.json").read_text())["status"] == "interrupted"


def test_a_fork_and_the_exit_are_safe_beside_a_thread_that_works(scan):
    script = """
import os, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)
has_begun = threading.Event()
@sinoflow.method
def slow(data):
    has_begun.set()
    time.sleep(0.1)
    return data
def work():
    while True: sinoflow.reconstruct(scan, [steps[0], slow, steps[2]])
threading.Thread(target=work, daemon=True).start()
has_begun.wait()
if os.fork() == 0:
    try: sinoflow.open(scan)
    except sinoflow.Error as error: print(error)
else: os.wait()
"""
    done = python(MEASURING + script, scan)
    assert "spawn" in done.stdout
    assert done.stderr == ""


def test_a_spawned_worker_takes_a_scan_and_a_scripts_method_and_gives_a_run(scan):
    Path("script.py").write_text(
        MEASURING
        + """
import multiprocessing
def work(opened): return sinoflow.run(opened, steps, output_folder_name="out", resume=True)
if __name__ == "__main__":
    opened = sinoflow.open(scan, preview={"detector_y": {"start": 2, "stop": 9}})
    first = work(opened)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        again = pool.apply(work, [opened])
    print(again.report == first.report, again.volume[:].shape)
"""
    )
    assert command("script.py", scan, program=[sys.executable, "-B"]).stdout == "True (7, 97, 97)\n"
