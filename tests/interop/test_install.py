"""The installed program, its man page, its completion in a real bash, and its Debian packages."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, commands_in, flags_in, report_in

BUILD = PROGRAM.parent
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
HAS_MPI = (BUILD / "sinoflow-mpi.so").exists()


def output_of(*words, cwd=None, **variables):
    environment = {**os.environ, **variables}
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    # By component, which leaves the install_manifest.txt of a real installation alone.
    for part in ("program", "mpi"):
        output_of(
            CACHE["CMAKE_COMMAND"], "--install", BUILD, "--prefix", "first", "--component", part, cwd=folder
        )
    return (folder / "first").rename(folder / "moved here")


def test_the_files_are_those_of_a_program_and_not_of_a_library(prefix):
    files = {str(file.relative_to(prefix)) for file in prefix.rglob("*") if file.is_file()}
    assert {file for file in files if not file.startswith("share/doc/sinoflow/docs/")} == {
        "bin/sinoflow",
        *(["lib/sinoflow/sinoflow-mpi.so"] if HAS_MPI else []),
        "share/bash-completion/completions/sinoflow",
        "share/doc/sinoflow/LICENSE",
        "share/doc/sinoflow/README.md",
        "share/fish/vendor_completions.d/sinoflow.fish",
        "share/man/man1/sinoflow.1",
        "share/sinoflow/pipeline.schema.json",
        *(f"share/sinoflow/pipelines/{file.name}" for file in ROOT.glob("pipelines/*")),
        "share/zsh/site-functions/_sinoflow",
    }
    assert "share/doc/sinoflow/docs/install.md" in files


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_installed_program_reconstructs_with_nothing_from_the_build(prefix, tmp_path, ranks):
    if ranks > 1 and not HAS_MPI:
        pytest.skip("this build has no MPI")
    launcher = (
        [CACHE["MPIEXEC_EXECUTABLE"], "--allow-run-as-root", "--oversubscribe", "-n", "2"]
        if ranks > 1
        else []
    )
    program = prefix / "bin/sinoflow"
    output_of(program, "phantom", "s.nxs", "--angles", "61", "--rows", "4", "--columns", "64", cwd=tmp_path)
    pipeline = prefix / "share/sinoflow/pipelines/fast.yaml"
    job = ["run", "s.nxs", pipeline, ".", "--output-folder-name", "out"]
    loaded = output_of(*launcher, program, *job, cwd=tmp_path, LD_DEBUG="files").stderr

    assert report_in(tmp_path / "out")["status"] == "completed"
    assert len(list(tmp_path.glob("out/*/*.tif"))) == 4
    started = [Path(file).resolve() for file in re.findall(r"calling init: (/.*)", loaded)]
    ours = {file for file in started if "sinoflow" in file.name}
    assert ours == ({prefix.resolve() / "lib/sinoflow/sinoflow-mpi.so"} if ranks > 1 else set())


def test_the_build_names_the_packages_of_all_missing_libraries(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "HDF5")]
    command = [CACHE["CMAKE_COMMAND"], "-S", ROOT, "-B", tmp_path, *hidden]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "apt install libfmt-dev libhdf5-dev\n" in done.stderr
    assert "conda-forge fmt hdf5\n" in done.stderr


def test_no_library_is_taken_from_the_working_folder(prefix, tmp_path):
    for program in (BUILD / "sinoflow", prefix / "bin/sinoflow"):
        search = output_of(program, "--version", cwd=tmp_path, LD_DEBUG="libs", LD_LIBRARY_PATH="").stderr
        assert {file[0] for file in re.findall(r"trying file=(.*)", search)} == {"/"}


def test_the_man_page_is_well_formed_and_has_all_that_help_has(prefix, sinoflow):
    page = prefix / "share/man/man1/sinoflow.1"
    shown = output_of("man", "--warnings=w", "--local-file", page, MANWIDTH="80", LC_ALL="C.UTF-8")
    assert shown.stderr == ""

    sections = dict(re.findall(r"^   ([\w-]+).*\n((?:(?:    .*)?\n)+)", shown.stdout, re.MULTILINE))
    for command in commands_in(sinoflow("--help").stdout):
        text = sinoflow(command, "--help").stdout
        assert flags_in(text) == flags_in(sections[command]), command
        assert " ".join(text.strip().splitlines()[-1].split()) in " ".join(sections[command].split())
    assert "sinoflow batch PIPELINE OUT_DIR [SCAN...] [FLAG...]" in sections["batch"]
    assert "sinoflow check PIPELINE [SCAN] [FLAG...]" in sections["check"]


@pytest.fixture(scope="module")
def after_tab(prefix, tmp_path_factory):
    """Type a line and a tab into an interactive bash, and return what the line has become."""
    folder = tmp_path_factory.mktemp("shell")
    (folder / "results").mkdir()
    for name in ("my scan.nxs", "recipe.yaml"):
        (folder / name).touch()
    (folder / ".rc").write_text(
        f"source '{prefix}/share/bash-completion/completions/sinoflow'\n"
        """bind -x '"\\C-t": printf "<<%s>>" "$READLINE_LINE"; READLINE_LINE='\n"""
    )
    ours, theirs = pty.openpty()
    search_path = f"{prefix}/bin:{os.environ['PATH']}"
    environment = {**os.environ, "PATH": search_path, "HOME": str(folder), "INPUTRC": os.devnull}
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    shell = subprocess.Popen(["bash", "--rcfile", ".rc", "-i"], cwd=folder, env=environment, **terminal)

    def complete(line):
        os.write(ours, f"sinoflow {line}\t\x14".encode())
        screen = ""
        while not (found := re.search("<<sinoflow (.*)>>", screen)):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096).decode()
        return found[1]

    yield complete
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("insp", "ect "),
        ("--v", "ersion "),
        ("run my", "\\ scan.nxs "),
        ("run my\\ s", "can.nxs "),
        ("run s.nxs sta", "ndard "),
        ("run s.nxs rec", "ipe.yaml "),
        ("run s.nxs standard re", "sults/"),
        ("run --set a.b=c --save-all --continuous-scan-subset 1 9 s.nxs fu", "ll-turn "),
        ("run --max-m", "emory "),
        ("run --max-memory ", "least "),
        ("run --device cu", "da "),
        ("run --device=cp", "u "),
        ("run --threads re", ""),
        ("run --syslog", ""),
        ("batch standard out a.nxs b.nxs my", "\\ scan.nxs "),
        ("methods find_center_v", "o "),
        ("pipelines it", "erative "),
        ("nonsense re", ""),
    ],
)
def test_bash_completes(after_tab, typed, added):
    assert after_tab(typed) == typed + added


@pytest.mark.skipif(
    not shutil.which("dpkg-shlibdeps") or not CACHE["CMAKE_CXX_COMPILER"].startswith("/usr/"),
    reason="packages are made of a build on Debian's libraries",
)
def test_only_the_package_for_ranks_depends_on_mpi(tmp_path):
    config = BUILD / "CPackConfig.cmake"
    quickly = "CPACK_DEBIAN_COMPRESSION_TYPE=none"
    output_of(CACHE["CMAKE_CPACK_COMMAND"], "--config", config, "-G", "DEB", "-D", quickly, "-B", tmp_path)

    (program,) = tmp_path.glob("sinoflow_*.deb")
    needs = output_of("dpkg-deb", "--field", program, "Depends").stdout
    assert "libhdf5" in needs
    assert "libtbb" in needs
    assert "mpi" not in needs
    assert "./usr/share/man/man1/sinoflow.1.gz" in output_of("dpkg-deb", "--contents", program).stdout
    if HAS_MPI:
        (module,) = tmp_path.glob("sinoflow-mpi_*.deb")
        needs = output_of("dpkg-deb", "--field", module, "Depends").stdout
        assert re.search(r"sinoflow \(= ", needs)
        assert re.search("libopenmpi|libmpich", needs)
