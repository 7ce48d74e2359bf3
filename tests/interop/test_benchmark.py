"""The benchmark of whole runs must tell a wrong volume from a right one, and count all of a peer's memory."""

import sys

import h5py
import numpy as np
import pytest
from support import ROOT

BENCHMARKS = ROOT / "benchmarks"


@pytest.fixture(autouse=True)
def harness_on_path(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


def test_only_the_right_volume_passes_for_the_phantom(phantom, run_pipeline, tmp_path):
    from harness.phantom import Phantom

    phantom(91, 4, 192)
    run_pipeline("scan.nxs", BENCHMARKS / "pipelines" / "gridrec.yaml")
    (result,) = (tmp_path / "out").glob("*.h5")
    truth = Phantom(tmp_path / "scan.nxs")
    assert truth.check(result, blurred=False).is_right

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
        assert not truth.check(result, blurred=False).is_right, name


def test_the_peak_is_the_sum_over_a_commands_processes():
    from harness.process import MIB, measure

    # The time for samples starts once both hold their memory, however slow the machine is.
    hold = """
import os, time
ours, theirs = os.pipe()
child = os.fork()
held = b"x" * 2**26
if child:
    os.read(ours, 1)
    time.sleep(0.7)
    os.kill(child, 9)
else:
    os.write(theirs, b"!")
    time.sleep(60)
"""
    assert 128 * MIB < measure([sys.executable, "-c", hold]).peak_bytes < 192 * MIB
