"""The check of the layout must pass what keeps to it, and name what does not."""

import subprocess
import sys

import pytest
from support import ROOT

CHECK = ROOT / "scripts" / "check_layout.py"
SOUND = {
    "formats/hdf5/library.hpp": "#include <hdf5.h>",
    "formats/hdf5/driver.hpp": '#include "formats/hdf5/library.hpp"',
    "formats/hdf5/file.hpp": '#include <vector>\n#include "runtime/core/error.hpp"',
    "loaders/loader.hpp": '#include "formats/hdf5/file.hpp"',
    "benchmarks/a.cpp": '#include "tests/support/rig.hpp"',
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = [sys.executable, CHECK, *files]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


def test_what_runs_with_the_layout_passes(tmp_path):
    assert check(tmp_path, SOUND) == (0, "")


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("runtime/a.cpp", '"methods/a.hpp"', ":2: includes methods/a.hpp"),
        ("methods/a.cu", "<formats/a.hpp>", ":2: includes formats/a.hpp"),
        ("stores/a.cpp", '"../loaders/loader.hpp"', ":2: includes loaders/loader.hpp"),
        ("kernels/a.cpp", '"formats/hdf5/file.hpp"', ":2: includes formats/hdf5/file.hpp"),
        ("engine/a.cpp", '"cli/options.hpp"', ":2: includes cli/options.hpp"),
        ("cli/a.cpp", '"tests/support/rig.hpp"', ":2: includes tests/support/rig.hpp"),
        ("stores/a.cpp", '"formats/hdf5/driver.hpp"', ":2: formats/hdf5/driver.hpp brings in HDF5"),
        ("runtime/distributed/a.cpp", "<mpi.h>", ":2: mpi.h brings in MPI"),
        ("methods/a.cpp", "<oneapi/tbb/task.h>", ":2: oneapi/tbb/task.h brings in oneTBB"),
        ("cli/a.cpp", "<CLI/CLI.hpp>", ":2: CLI/CLI.hpp brings in CLI11"),
        ("extras/a.cpp", "<vector>", ": say in check_layout.py what extras/ may include"),
    ],
)
def test_an_include_against_it_fails(tmp_path, file, header, fault):
    status, said = check(tmp_path, {**SOUND, file: f"\n#include {header}\n"})
    assert status == 1
    assert said.startswith(file + fault)
    assert said.count("\n") == 1


@pytest.mark.parametrize(("header", "status"), [("fmt/format.h", 1), ("fmt/ranges.h", 0)])
def test_joining_needs_the_header_that_newer_fmt_has_it_in(tmp_path, header, status):
    assert check(tmp_path, {"cli/a.cpp": f'#include <{header}>\nfmt::join(words, " ");'})[0] == status


@pytest.mark.parametrize(
    "circle",
    [("formats/a", "formats/b"), ("formats/a/x", "formats/a/y", "formats/a/z"), ("formats", "formats/a")],
)
def test_folders_that_include_each_other_fail_at_any_depth(tmp_path, circle):
    pairs = zip(circle, [*circle[1:], circle[0]], strict=True)
    files = {f"{one}/a.cpp": f'#include "{other}/b.hpp"' for one, other in pairs}
    status, said = check(tmp_path, files)
    assert status == 1
    assert all(f"{file}:1 includes" in said for file in files)
    assert check(tmp_path, dict(list(files.items())[1:])) == (0, "")


def test_a_type_that_is_defined_twice_fails_unless_it_is_private(tmp_path):
    public = "namespace sinoflow::stores {\nstruct Window {\n};\n}  // namespace sinoflow::stores"
    private = public.replace("struct", "namespace {\nstruct")
    assert (
        "Window is defined in stores/a.hpp too"
        in check(tmp_path, {"stores/a.hpp": public, "stores/b.cpp": public})[1]
    )
    assert check(tmp_path, {"stores/a.hpp": public, "stores/b.cpp": private}) == (0, "")
    assert "not sinoflow::loaders" in check(tmp_path, {"loaders/a.hpp": public})[1]
    inline = public.replace("stores", "inline formats")
    assert check(tmp_path, {"formats/a.hpp": inline}) == (0, "")
    assert (
        "sinoflow::formats::Window is"
        in check(tmp_path, {"formats/a.hpp": inline, "formats/b.cpp": inline})[1]
    )
