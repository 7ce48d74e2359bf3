"""The command as the tests' truth, and other programs' readers of what it writes."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["SINOFLOW"])
WITH_PYTHON = [sys.executable, "-B", "-m", "sinoflow"]
LOADER = {"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders"}
FLAT_FIELD = {"method": "flat_field", "module_path": "sinoflow.methods"}
RECONSTRUCT = {"method": "reconstruct", "module_path": "sinoflow.methods"}
INSTRUMENT = {"paganin_filter.pixel_size": 1.28, "paganin_filter.distance": 0.1, "paganin_filter.energy": 53}


def command(*words, status=0, program=(PROGRAM,), **environment):
    done = subprocess.run(
        [*program, *map(str, words)],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | environment,
    )
    assert done.returncode == status, done.stderr
    return done


def python(script, *words, **options):
    """Run a script in a process of its own."""
    return command(*words, program=[sys.executable, "-B", "-c", textwrap.dedent(script)], **options)


def saved_in(folder):
    """The one saved result, as it is stored."""
    [path] = Path(folder).glob("*.h5")
    with h5py.File(path) as file:
        return file["data"][:]


def by_command(scan, pipeline, *flags, name="command", **options):
    """The saved result of the command, as it is stored."""
    if isinstance(pipeline, list):
        Path("steps.json").write_text(json.dumps(pipeline))
        pipeline = "steps.json"
    command("run", scan, pipeline, ".", "--output-folder-name", name, *flags, **options)
    return saved_in(name)


def frames_in(scan):
    """The arguments of sinoflow.Scan, read by h5py."""
    with h5py.File(scan) as file:
        frames, keys = file["entry/data/data"][:], file["entry/instrument/detector/image_key"][:]
        angles = file["entry/data/rotation_angle"][:][keys == 0]
    return {
        "projections": frames[keys == 0],
        "angles": angles,
        "flats": frames[keys == 1],
        "darks": frames[keys == 2],
    }


def write_scan(path, projections, angles, flats=None, darks=None):
    with h5py.File(path, "w") as file:
        file["exchange/data"], file["exchange/theta"] = projections, angles
        for name, frames in (("white", flats), ("dark", darks)):
            if frames is not None:
                file[f"exchange/data_{name}"] = frames
    return path


def assert_same_bits(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.ptp(expected) > 0
    assert actual.tobytes() == expected.tobytes()


def message_of(done):
    return done.stderr.removeprefix("error: ").rstrip("\n")
