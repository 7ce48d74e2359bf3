"""Methods in Python on the command line."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import sinoflow
import tifffile
from helpers import (
    FLAT_FIELD,
    LOADER,
    PROGRAM,
    RECONSTRUCT,
    WITH_PYTHON,
    assert_same_bits,
    by_command,
    command,
    saved_in,
)

PLUGIN = '''
import numpy as np
import sinoflow

@sinoflow.method(pattern="sinogram", scratch=2)
def brighten(data: np.ndarray, gain: float = 1.0) -> np.ndarray:
    """Multiply by a constant."""
    return data * (1 / (1 / gain))
'''
STEPS = [
    LOADER,
    FLAT_FIELD,
    {"method": "brighten", "module_path": "mine", "parameters": {"gain": 2}},
    RECONSTRUCT,
]


@pytest.fixture(autouse=True)
def files(in_own_folder):
    Path("mine.py").write_text(PLUGIN)
    Path("p.json").write_text(json.dumps(STEPS))


@pytest.fixture
def plain(scan):
    return by_command(scan, [LOADER, FLAT_FIELD, RECONSTRUCT], name="plain")


def with_plugin(*words, **options):
    return command(*words, "--plugin", "mine.py", program=WITH_PYTHON, **options)


def test_the_commands_take_a_plugin(scan, plain):
    assert_same_bits(by_command(scan, "p.json", "--plugin=mine.py", program=WITH_PYTHON), 2 * plain)
    assert "valid" in with_plugin("check", "p.json", scan).stdout
    assert "brighten scratch" in with_plugin("plan", scan, "p.json").stdout
    assert "Multiply by a constant" in with_plugin("methods", "brighten").stdout
    with_plugin("preview", scan, "p.json", "--out=slice.png")
    script = with_plugin("plan", scan, "p.json", "--sbatch").stdout
    assert "-m sinoflow run" in script
    assert "--plugin mine.py" in script
    assert (
        "'gain' is much, but must be a number"
        in with_plugin("check", "p.json", "--set=brighten.gain=much", status=1).stderr
    )


def test_its_parameter_can_be_swept(scan, plain):
    with_plugin("run", scan, "p.json", "out", "--set=brighten.gain=!Sweep [1, 2, 4]")
    # The value is written into their last lines.
    images = sorted(Path("out").glob("*/*reconstruct*/*.tif"))
    assert_same_bits(
        np.stack([tifffile.imread(image)[:80] for image in images]),
        np.stack([gain * plain[:80, 20] for gain in (1, 2, 4)]),
    )


def test_a_batch_skips_what_is_done_until_the_function_changes(scan, plain):
    for name in "ab":
        shutil.copy(scan, f"{name}.nxs")
    with_plugin("batch", "p.json", "out", "a.nxs", "b.nxs")
    assert_same_bits(saved_in("out/b"), 2 * plain)
    Path("mine.py").write_text("# A remark.\n" + PLUGIN)
    assert with_plugin("batch", "p.json", "out", "a.nxs", "b.nxs").stdout.count("skipped") == 2
    Path("mine.py").write_text(PLUGIN.replace("data * ", "data / "))
    assert "the pipeline has changed" in with_plugin("batch", "p.json", "out", "a.nxs", status=1).stderr


@pytest.mark.skipif(
    not (PROGRAM.with_name("sinoflow-mpi.so").exists() and shutil.which("mpirun")), reason="there is no MPI"
)
def test_ranks_share_the_work(scan, plain):
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3", *WITH_PYTHON]
    assert_same_bits(by_command(scan, "p.json", "--plugin=mine.py", program=launcher), 2 * plain)
    assert len(json.loads(Path("command/report.json").read_text())["ranks"]) == 3


def test_it_works_between_steps_on_a_device(scan):
    emulated = {
        "program": WITH_PYTHON,
        "PYTHONPATH": str(Path(os.environ["PYTHONPATH"]).with_name("emulated")),
    }
    expected = by_command(scan, [LOADER, FLAT_FIELD, RECONSTRUCT], "--device=cuda", name="plain", **emulated)
    assert_same_bits(
        by_command(scan, "p.json", "--plugin=mine.py", "--device=cuda", **emulated), 2 * expected
    )
    [section] = json.loads(Path("command/report.json").read_text())["sections"]
    assert [each["device"] for each in section["methods"]] == ["cuda", "cpu", "cuda"]


def test_a_pipeline_alone_imports_nothing(scan):
    Path("mine.py").write_text("open('imported', 'w')\n" + PLUGIN)
    for program in (WITH_PYTHON, [PROGRAM]):
        assert "--plugin" in command("run", scan, "p.json", "out", program=program, status=1).stderr
    with pytest.raises(sinoflow.Error, match="import its module first"):
        sinoflow.run(scan, "p.json")
    assert "needs Python" in command("check", "p.json", "--plugin=mine.py", status=1).stderr
    assert not Path("imported").exists()


def test_an_exception_shows_its_traceback(scan):
    said = with_plugin("run", scan, "p.json", "out", "--set=brighten.gain=0", status=1).stderr
    assert "brighten: it raised ZeroDivisionError" in said
    assert 'mine.py", line 8, in brighten' in said


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("absent.py", None, "no such file"),
        ("mine.py", "def f(:", "SyntaxError"),
        ("mine.py", "import sys; sys.exit(0)", "SystemExit"),
        ("mine.py", "def f(data): ...", "defines no method"),
        ("mine.py", PLUGIN.replace("scratch=2", "scratch=-2"), "brighten: 'scratch' is -2"),
        ("numpy.py", PLUGIN, "another module is called 'numpy'"),
    ],
)
def test_a_faulty_plugin_is_refused(name, text, cause):
    Path("folder").mkdir()
    if text is not None:
        Path("folder", name).write_text(text)
    said = command("check", "standard", "--plugin", f"folder/{name}", program=WITH_PYTHON, status=1).stderr
    assert said.startswith(f"error: --plugin folder/{name}: ")
    assert cause in said
