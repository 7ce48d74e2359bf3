"""What several of these tests need: the program, steps for its pipelines, and readers of what it writes."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["SINOFLOW"])
IS_SANITIZED = b"__asan_init" in PROGRAM.read_bytes()
measures_memory = pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer has memory of its own")

LOADER = {"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders"}
# What `phase` needs for a scan that does not record it.
INSTRUMENT = [
    "--set=paganin_filter.pixel_size=1.28",
    "--set=paganin_filter.distance=0.1",
    "--set=paganin_filter.energy=53",
]


def step(name, /, **parameters):
    module, _, method = name.rpartition(".")
    return {"method": method, "module_path": module, "parameters": parameters}


def loader(**parameters):
    return {**LOADER, "parameters": parameters}


def saving(unsaved):
    return {**unsaved, "save_result": True}


def saved_in(folder, pattern="*.h5", dataset="data"):
    """Read the one saved result whose name has that pattern."""
    (path,) = folder.glob(pattern)
    with h5py.File(path) as file:
        return file[dataset][...]


def report_in(folder):
    return json.loads(Path(folder, "report.json").read_text())


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def contents_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def grey_levels(values):
    """From black at the first percentile to white at the last."""
    black, white = np.percentile(values, [1, 99])
    return 255 * np.clip((values - black) / (white - black), 0, 1)


def peak_mib_in(said):
    return float(re.search(r"a peak of ([\d.]+) MiB", said)[1])


def commands_in(help_text):
    listing = help_text.lower().split("subcommands:")[1].split("\n\n")[0]
    commands = re.findall(r"^  ([a-z][a-z-]+)", listing, re.MULTILINE)
    assert {"run", "batch", "preview", "centre", "memory-check"} <= set(commands)
    return commands


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text)) - {"--help"}


def wait_for(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("it never came to that")


def assert_a_signal_leaves_nothing(folder, *words):
    """Stop a command that would take days, once it has made a file."""
    before = names_in(folder)
    with subprocess.Popen([PROGRAM, *words], cwd=folder) as process:
        try:
            wait_for(lambda: names_in(folder) != before or process.poll() is not None)
        finally:
            process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert names_in(folder) == before


def run_examples(page, folder):
    """The shell blocks of a page of the manual, as one script that must not warn."""
    done = subprocess.run(
        ["bash", "-euc", "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))],
        cwd=folder,
        env={**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
