"""Tests against other programs' readers and writers. CTest runs them, with SINOFLOW set to the program."""

import json
import os
import shutil
import subprocess

import pytest

pytest.register_assert_rewrite("support")

from support import PROGRAM  # noqa: E402

# These tests are the same on a machine with a card.
os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture
def sinoflow(tmp_path):
    """Run the program in the test's folder, expect the given exit status, and return the finished process."""

    def run(*words, status=0):
        command = [PROGRAM, *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def run_pipeline(sinoflow, tmp_path):
    """Run a list of steps, or the pipeline with that name, into the folder `name`."""

    def run(scan, pipeline, *flags, name="out", status=0):
        if isinstance(pipeline, list):
            (tmp_path / "steps.json").write_text(json.dumps(pipeline))
            pipeline = "steps.json"
        return sinoflow("run", scan, pipeline, ".", "--output-folder-name", name, *flags, status=status)

    return run


@pytest.fixture
def phantom(sinoflow, tmp_path, tmp_path_factory):
    """Put a phantom scan into the test's folder. Each shape is made once."""

    def place(angles, rows, columns, name="scan.nxs"):
        made = tmp_path_factory.getbasetemp() / f"phantom-{angles}-{rows}-{columns}.nxs"
        if not made.exists():
            sinoflow("phantom", made, "--angles", angles, "--rows", rows, "--columns", columns)
        shutil.copy(made, tmp_path / name)

    return place
