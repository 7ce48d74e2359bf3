"""The budget holds while an input is opened, whatever its tables are like."""

import json
import os
import subprocess

import h5py
import numpy as np
import pytest
import tifffile
from support import PROGRAM, measures_memory

pytestmark = measures_memory


def many_sources(file):
    file["frames"] = np.arange(1, 3001, dtype="u2").repeat(16).reshape(3000, 1, 16)
    layout = h5py.VirtualLayout((3000, 1, 16), "u2")
    for index in range(3000):
        layout[index] = h5py.VirtualSource(".", "frames", (3000, 1, 16))[index]
    file.create_virtual_dataset("exchange/data", layout)


def huge_chunk_of_angles(file):
    file["exchange/data"] = np.ones((9, 1, 16), "u2")
    file.create_dataset(
        "exchange/theta", data=np.arange(9) * 20.0, maxshape=(None,), chunks=(1 << 23,), compression="gzip"
    )


def long_texts(file):
    file["exchange/data"] = np.ones((9, 1, 16), "u2")
    file["exchange/data"].attrs["axes"] = "x" * (30 << 20)


def many_datasets(file):
    file["exchange/data"] = np.ones((9, 1, 16), "u2")
    for index in range(12000):
        file[f"log/v{index}"] = 1.0


def peak_and_ending(folder, *words):
    """In MiB, as the kernel counts it."""
    command = ["time", "-f", "%M", "-o", "peak", PROGRAM, *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return int((folder / "peak").read_text().split()[-1]) / 1024, done


@pytest.mark.parametrize("write", [many_sources, huge_chunk_of_angles, long_texts, many_datasets])
def test_an_input_is_opened_or_refused_within_the_budget(tmp_path, write):
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        write(file)
    commands = ["convert scan.h5 copy.h5 --overwrite"]
    if write is not many_datasets:
        commands += [
            "plan scan.h5 fast",
            "centre scan.h5",
            "moments scan.h5 exchange/data --out m.h5 --overwrite",
        ]
    refusals = 0
    for command in commands:
        for budget in (33, 41, 56):
            peak, done = peak_and_ending(tmp_path, *command.split(), "--max-memory", f"{budget}M")
            assert peak <= budget, command
            assert done.returncode == 0 or (done.returncode == 1 and " needs " in done.stderr), done.stderr
            refusals += "opening scan.h5 needs more" in done.stderr
    assert refusals > 0


@pytest.mark.parametrize("scan", ["scan.h5", "images"])
def test_a_run_takes_the_least_budget_that_plan_gives(sinoflow, tmp_path, scan):
    flags = ["--set", "reconstruct.center=7.5"]
    if scan == "images":
        (tmp_path / scan).mkdir()
        tifffile.imwrite(tmp_path / "one.tif", np.full((1, 16), 9000, "u2"))
        for index in range(24000):
            os.link(tmp_path / "one.tif", tmp_path / scan / f"p{index}.tif")
        np.savetxt(tmp_path / "angles.txt", np.linspace(0, 180, 24000))
        flags += ["--set", "loader.rotation_angles={file: angles.txt}"]
    else:
        with h5py.File(tmp_path / scan, "w") as file:
            many_sources(file)
    least = json.loads(sinoflow("plan", scan, "fast", *flags, "--json").stdout)["least_bytes"]
    peak, done = peak_and_ending(tmp_path, "run", scan, "fast", "out", *flags, "--max-memory", str(least))
    assert done.returncode == 0, done.stderr
    assert peak <= least / 2**20
