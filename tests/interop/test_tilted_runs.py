"""A rotation reads a wide halo of rows, which the runtime holds in a window."""

import numpy as np
from support import peak_mib_in, saved_in


def test_a_tilted_scan_gives_the_same_bits_in_any_memory(phantom, run_pipeline, tmp_path):
    phantom(400, 90, 160)
    tilted = ("--set", "reconstruct.center=79.5", "--set", "reconstruct.tilt=2", "--threads", "1")
    roomy = run_pipeline("scan.nxs", "fast", *tilted, name="roomy")
    tight = run_pipeline("scan.nxs", "fast", *tilted, "--max-memory", "least", name="tight")
    assert peak_mib_in(tight.stdout) < peak_mib_in(roomy.stdout)
    assert np.array_equal(saved_in(tmp_path / "roomy"), saved_in(tmp_path / "tight"))
