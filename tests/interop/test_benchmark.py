"""The benchmark of whole runs must tell a wrong volume from a right one, and count all of a peer's memory."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(autouse=True)
def harness_on_path(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


def test_only_the_right_volume_passes_for_the_phantom(sinoflow, tmp_path):
    from harness.phantom import Phantom

    sinoflow("phantom", "scan.nxs", "--angles", 91, "--rows", 4, "--columns", 192)
    sinoflow("run", "scan.nxs", BENCHMARKS / "pipelines" / "gridrec.yaml", ".", "--output-folder-name", "run")
    (result,) = (tmp_path / "run").glob("*.h5")
    phantom = Phantom(tmp_path / "scan.nxs")
    assert phantom.check(result, blurred=False).is_right

    with h5py.File(result) as file:
        right = file["data"][...]
    faults = {
        "mirrored": right[::-1],
        "upside down": right[:, ::-1],
        "shifted": np.roll(right, 3, axis=2),
        "too bright": 3 * right,
        "cut short": right * (np.arange(4) < 3)[:, None],
        "not numbers": right * np.nan,
    }
    for name, wrong in faults.items():
        with h5py.File(result, "w") as file:
            file["data"] = wrong
        assert not phantom.check(result, blurred=False).is_right, name


def test_the_peak_is_the_sum_over_a_commands_processes():
    from harness.process import MIB, measure

    hold = "import os, time; child = os.fork(); held = b'x' * 2**26; time.sleep(1); child and os.wait()"
    assert 128 * MIB < measure([sys.executable, "-c", hold]).peak_bytes < 192 * MIB
