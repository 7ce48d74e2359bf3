"""Tests against other programs' readers and writers. CTest runs them, with SINOFLOW set to the program."""

import os
import subprocess

import pytest


@pytest.fixture
def sinoflow(tmp_path):
    """Run the program in the test's folder, expect the given exit status, and return the finished process."""

    def run(*words, status=0):
        command = [os.environ["SINOFLOW"], *map(str, words)]
        environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, errors="replace", check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run
