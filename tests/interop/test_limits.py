"""Each command fits its threads to the budget, and the default budget to `ulimit`."""

import subprocess

import pytest
from support import PROGRAM, measures_memory, peak_mib_in, report_in, saved_in

pytestmark = measures_memory


@pytest.mark.parametrize(
    "command",
    [
        "convert scan.nxs copy.zarr",
        "moments scan.nxs entry/data/data --out moments.h5",
        "centre scan.nxs",
        "preview scan.nxs fast",
    ],
)
def test_threads_are_dropped_to_fit(sinoflow, phantom, command):
    phantom(91, 16, 128)
    done = sinoflow(*command.split(), "--threads", 128, "--max-memory", "56M")
    assert peak_mib_in(done.stdout) <= 56


@pytest.mark.parametrize("limit", ["-v 330000", "-d 200000"])
def test_a_run_keeps_within_ulimit(run_pipeline, phantom, tmp_path, limit):
    phantom(91, 16, 128)
    run_pipeline("scan.nxs", "standard", name="free")
    words = "run scan.nxs standard . --output-folder-name limited --threads 128"
    subprocess.run(["sh", "-c", f'ulimit {limit} && "$0" {words}', PROGRAM], cwd=tmp_path, check=True)
    assert report_in(tmp_path / "limited")["budget_bytes"] < 1024 * int(limit.split()[1])
    assert saved_in(tmp_path / "limited").tobytes() == saved_in(tmp_path / "free").tobytes()
