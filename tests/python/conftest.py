"""Tests of the Python package. CTest puts it on PYTHONPATH, and sets SINOFLOW to the program."""

import os

import pytest

pytest.register_assert_rewrite("helpers")
# These tests are the same on a machine with a card.
os.environ["CUDA_VISIBLE_DEVICES"] = ""

from helpers import command  # noqa: E402


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    """The path of a scan of that shape. Each is made once."""

    def path(angles, rows, columns):
        made = tmp_path_factory.getbasetemp() / f"phantom-{angles}-{rows}-{columns}.nxs"
        if not made.exists():
            command("phantom", made, "--angles", angles, "--rows", rows, "--columns", columns)
        return made

    return path


@pytest.fixture
def scan(phantom):
    return phantom(91, 40, 97)
