"""Binning, regions, series, following and volumes on the emulated GPU, against the CPU."""

import subprocess

import numpy as np
import pytest
from balls import counts_of, error_of, some_balls, volume_in, write_nxtomo
from support import PROGRAM, loader, report_in, step

EMULATED = PROGRAM.with_name("sinoflow-emulated")
DEGREES = np.arange(0, 360, 3.0)
pytestmark = pytest.mark.skipif(not EMULATED.exists(), reason="there is no emulated device")
REGION = "--set=reconstruct.region={x: {start: 3, stop: 20}, y: {start: 10, stop: 31}}"
WHITE_BEAM = [
    loader(),
    step("sinoflow.methods.flat_field"),
    step("sinoflow.methods.correct_beam_hardening", strength=0.4, coefficients=[1, 0.5]),
    step("sinoflow.methods.reconstruct", center=33.25),
]


@pytest.fixture
def on_device(tmp_path):
    write_nxtomo(tmp_path / "scan.nxs", counts_of(some_balls(), DEGREES, range(8), 64, 33.25), DEGREES)
    return lambda *words: subprocess.run([EMULATED, *words, "--device=cuda"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    "pipeline, flags, part",
    [
        ("standard", ["--set=loader.binning=2", "--set=reconstruct.rotation=20", REGION], ""),
        ("fast", ["--set=reconstruct.algorithm=fbp", REGION], ""),
        ("iterative", ["--set=reconstruct.iterations=2", REGION], ""),
        ("standard", ["--series"], "0001"),
        ("standard", ["--follow"], ""),
        (WHITE_BEAM, [], ""),
    ],
)
def test_a_run_agrees_with_the_cpu(run_pipeline, on_device, tmp_path, pipeline, flags, part):
    run_pipeline("scan.nxs", pipeline, *flags)
    name = pipeline if isinstance(pipeline, str) else "steps.json"
    on_device("run", "scan.nxs", name, ".", "--output-folder-name=card", *flags)
    card, host = tmp_path / "card" / part, tmp_path / "out" / part
    methods = report_in(card)["sections"][0]["methods"]
    assert {each["device"] for each in methods if "find_center" not in each["method"]} == {"cuda"}
    volume = next(host.glob("*reconstruct.h5")).name
    assert error_of(volume_in(card, volume), volume_in(host, volume)) < 2e-3


def test_an_export_agrees_with_the_cpu(run_pipeline, sinoflow, on_device, tmp_path):
    run_pipeline("scan.nxs", "fast")
    words = ["export", "out/volume-sinoflow-reconstruct.h5"]
    sinoflow(*words, "host.h5", "--bits=8", "--bin=2")
    on_device(*words, "card.h5", "--bits=8", "--bin=2")
    np.testing.assert_allclose(
        volume_in(tmp_path, "card.h5"), volume_in(tmp_path, "host.h5").astype(int), atol=1
    )
