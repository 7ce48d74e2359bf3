"""However a scan is laid out in files, `run`, `convert` and `moments` give the plain file's answer."""

import itertools
import os
import resource
import subprocess
import sys

import h5py
import hdf5plugin
import numpy as np
import pytest
import tifffile
import zarr
from support import PROGRAM, loader, saved_in, saving, step

AS_LOADED = saving(step("tomopy.misc.corr.remove_neg"))
FILTERS = [
    {},
    {"compression": "gzip", "shuffle": True},
    {"compression": "lzf", "fletcher32": True},
    {"scaleoffset": 0},
    {"scaleoffset": 0, "compression": "lzf"},
    hdf5plugin.Bitshuffle(cname="lz4"),
]


def pixels(shape, seed=1):
    return np.random.default_rng(seed).integers(1, 1 << 14, shape).astype("u2")


def packed(group, name, values, precision, offset=0, nbit=False):
    """Store integers in fewer bits than their type has."""
    kind = h5py.h5t.py_create(values.dtype).copy()
    kind.set_precision(precision)
    kind.set_offset(offset)
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    if nbit:
        creation.set_chunk((1, *values.shape[1:]))
        creation.set_filter(h5py.h5z.FILTER_NBIT)
    space = h5py.h5s.create_simple(values.shape)
    h5py.Dataset(h5py.h5d.create(group.id, name.encode(), kind, space, creation))[...] = values


class RandomLayout:
    """Stores arrays in an HDF5 file in random ways, with further files beside it."""

    def __init__(self, folder, random):
        self.folder, self.random, self.names = folder, random, (f"part{n}" for n in itertools.count())

    def store(self, file, name, values, depth=0):
        ways = [self.contiguous, self.chunked, self.external]
        if depth < 2:
            ways += [self.virtual] * (5 if depth == 0 else 1)
        ways[self.random.integers(len(ways))](file, name, values, depth)

    def contiguous(self, file, name, values, _):
        if values.dtype == "u2" and self.random.random() < 0.4:
            packed(file, name, values, 14, self.random.integers(3), nbit=self.random.random() < 0.5)
        else:
            file[name] = values.astype(values.dtype.newbyteorder(self.random.choice(["<", ">"])))

    def chunked(self, file, name, values, _):
        chunks = tuple(self.random.integers((length + 3) // 4, length + 1) for length in values.shape)
        options = FILTERS[self.random.integers(len(FILTERS))]
        if "scaleoffset" in options and values.dtype.kind == "f":
            options = {}
        file.create_dataset(name, data=values, chunks=chunks, **options)

    def external(self, file, name, values, _):
        raw = values.tobytes()
        cuts = [0, *sorted(self.random.integers(1, len(raw), self.random.integers(3))), len(raw)]
        parts = []
        for begin, end in itertools.pairwise(np.unique(cuts)):
            parts.append((next(self.names) + ".raw", 5, int(end - begin)))
            (self.folder / parts[-1][0]).write_bytes(bytes(5) + raw[begin:end])
        file.create_dataset(name, values.shape, values.dtype, external=parts)

    def pieces(self, shape, depth):
        """Selections that cover an array: single, interleaved or listed frames, modules, or columns."""
        length, way = shape[0], self.random.integers(depth > 0, 5 if len(shape) == 3 else 3)
        if way == 0:
            return [np.s_[index] if len(shape) == 3 else np.s_[index : index + 1] for index in range(length)]
        if way == 1:
            return [np.s_[first::3] for first in range(min(3, length))]
        if way == 2:
            chosen = self.random.random(length) < 0.5
            return [list(np.flatnonzero(part)) for part in (chosen, ~chosen) if part.any()]
        row, column = shape[1] // 2, shape[2] // 2
        if way == 3 and row > 0:
            return [np.s_[:, :row, : column + 1], np.s_[:, :row, column:], np.s_[:, row:]]
        return [np.s_[:, :, ::2], np.s_[:, :, 1::2]] if column > 0 else [np.s_[:]]

    def virtual(self, file, name, values, depth):
        layout = h5py.VirtualLayout(values.shape, values.dtype)
        for piece in self.pieces(values.shape, depth):
            part, source = values[piece], next(self.names) + ".h5"
            if part.ndim == 3 and len(part) % 2 == 0 and self.random.random() < 0.3:
                part = part.reshape(2, -1, *part.shape[1:])
            with h5py.File(self.folder / source, "w") as other:
                self.store(other, "x", part, depth + 1 if part.ndim in (1, 3) else 2)
            layout[piece] = h5py.VirtualSource(source, "x", part.shape)
        file.create_virtual_dataset(name, layout)


def with_few_files(*words, cwd):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (28, 28))

    command = [PROGRAM, *map(str, words)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, preexec_fn=limit, check=False)
    assert done.returncode == 0, done.stderr


def write_randomly(folder, seed, frames, degrees):
    """Returns the scan's path, and what its loader needs."""
    random = np.random.default_rng(seed)
    if seed % 8 == 0:
        for index, frame in enumerate(frames):
            tifffile.imwrite(folder / f"p{index}.tif", frame, compression=random.choice([None, "zlib"]))
        np.savetxt(folder / "angles.txt", degrees)
        return folder, {"rotation_angles": {"file": str(folder / "angles.txt")}}
    if seed % 8 == 1:
        group = zarr.open_group(folder / "scan.zarr", mode="w", zarr_format=int(random.choice([2, 3])))
        for name, values in (("data", frames), ("theta", degrees)):
            chunks = tuple(int(random.integers(1, length + 1)) for length in values.shape)
            group.create_array(f"exchange/{name}", data=values, chunks=chunks)
        return folder / "scan.zarr", {}
    layout = RandomLayout(folder, random)
    with h5py.File(folder / "scan.h5", "w") as file:
        layout.store(file.create_group("exchange"), "data", frames)
        layout.store(file["exchange"], "theta", degrees)
    return folder / "scan.h5", {}


@pytest.mark.parametrize("seed", range(int(os.environ.get("SINOFLOW_TEST_SEEDS", "32"))))
def test_any_layout_gives_the_plain_answer(tmp_path, seed):
    frames, degrees = pixels((36, 5, 12), seed), np.linspace(1, 180, 36)
    (tmp_path / "in").mkdir()
    scan, parameters = write_randomly(tmp_path / "in", seed, frames, degrees)
    crop = {"angles": {"start": seed % 3}, "detector_y": {"start": seed % 2}, "detector_x": {"stop": 11}}
    (tmp_path / "p.json").write_text(repr([loader(preview=crop, **parameters), AS_LOADED]))
    flags = ["--threads", 2, *["--max-memory", "least"] * (seed % 2)]

    with_few_files("run", scan, "p.json", ".", "--output-folder-name", "out", *flags, cwd=tmp_path)
    np.testing.assert_array_equal(saved_in(tmp_path / "out"), frames[seed % 3 :, seed % 2 :, :11])
    np.testing.assert_allclose(saved_in(tmp_path / "out", dataset="angles"), np.radians(degrees[seed % 3 :]))

    with_few_files("convert", scan, "copy.h5", *flags, cwd=tmp_path)
    path = "entry/data/data" if parameters else "exchange/data"
    np.testing.assert_array_equal(saved_in(tmp_path, "copy.h5", path), frames)
    if parameters:
        return
    np.testing.assert_array_equal(saved_in(tmp_path, "copy.h5", "exchange/theta"), degrees)
    with_few_files("moments", scan, path, "--out", "moments.h5", *flags, cwd=tmp_path)
    np.testing.assert_allclose(saved_in(tmp_path, "moments.h5", f"{path}/mean"), frames.mean(0))


FRAMES = pixels((12, 4, 16))


@pytest.fixture
def scan(tmp_path):
    """An open DXchange file that lacks its frames, in a folder of its own."""
    (tmp_path / "in").mkdir()
    with h5py.File(tmp_path / "in/scan.h5", "w") as file:
        file["exchange/theta"] = np.linspace(0, 180, len(FRAMES))
        yield file


@pytest.fixture
def load(run_pipeline, tmp_path, scan):
    """Close that file, and give its frames as they are loaded; or stderr, for a refusal."""

    def run(*flags, status=0, steps=(AS_LOADED,), **parameters):
        scan.close()
        done = run_pipeline("in/scan.h5", [loader(**parameters), *steps], *flags, status=status)
        return done.stderr if status else saved_in(tmp_path / "out")

    return run


def test_szip_and_signed_bits_are_read(scan, load):
    scan.create_dataset("exchange/data", data=FRAMES, compression="szip", chunks=(5, 4, 16))
    packed(scan, "signed", FRAMES.astype("i2") - 8192, 14, 1)
    assert np.array_equal(load(), FRAMES)
    angles = {"data_path": "exchange/theta"}
    assert np.array_equal(load(data_path="signed", rotation_angles=angles), np.maximum(FRAMES - 8192.0, 0))


@pytest.mark.parametrize("kind", ["storage", "link", "source"])
def test_a_linked_file_is_never_taken_from_the_working_folder(scan, load, tmp_path, monkeypatch, kind):
    def write(folder, frames):
        frames.tofile(folder / "frames.raw")
        with h5py.File(folder / "frames.h5", "w") as file:
            file["x"] = frames

    if kind == "storage":
        scan.create_dataset("exchange/data", FRAMES.shape, "u2", external="frames.raw")
    elif kind == "link":
        scan["exchange/data"] = h5py.ExternalLink("frames.h5", "x")
    else:
        layout = h5py.VirtualLayout(FRAMES.shape, "u2")
        layout[:] = h5py.VirtualSource("frames.h5", "x", FRAMES.shape)
        scan.create_virtual_dataset("exchange/data", layout)
    write(tmp_path, FRAMES + 1)
    assert "missing" in load(status=1)
    write(tmp_path / "in", FRAMES)
    assert np.array_equal(load(), FRAMES)

    (tmp_path / "far").mkdir()
    write(tmp_path / "far", FRAMES + 2)
    variable = {"storage": "HDF5_EXTFILE_PREFIX", "link": "HDF5_EXT_PREFIX", "source": "HDF5_VDS_PREFIX"}[
        kind
    ]
    monkeypatch.setenv(variable, "far" if kind == "link" else "${ORIGIN}/../far")
    assert np.array_equal(load(), FRAMES + 2)


def test_external_storage_must_be_whole_and_is_never_replaced(scan, load, sinoflow, tmp_path):
    scan.create_dataset("exchange/data", FRAMES.shape, "u2", external="raw.h5")
    FRAMES[:-1].tofile(tmp_path / "in/raw.h5")
    assert "raw.h5 has only 1408 of 1536 bytes" in load(status=1)
    assert "truncated" in sinoflow("convert", "in/scan.h5", "copy.zarr", status=1).stderr
    FRAMES.tofile(tmp_path / "in/raw.h5")
    assert "would replace" in sinoflow("convert", "in/scan.h5", "in/raw.h5", "--overwrite", status=1).stderr


@pytest.mark.parametrize("layout", [{}, {"chunks": (8, 4, 16), "fillvalue": 7}, {"chunks": (12, 1, 16)}])
def test_frames_that_were_never_written_are_refused_in_either_pattern(scan, load, layout):
    frames = FRAMES.copy()
    frames[:, :2] = layout.get("fillvalue", 0)  # A gap between modules is no such frame.
    scan.create_dataset("exchange/data", frames.shape, "u2", **layout)[:9] = frames[:9]
    by_sinogram = [saving(step("tomopy.prep.stripe.remove_stripe_based_sorting", size=1))]
    assert "3 frames, from 9 to 11, were never written" in load(status=1)
    assert "from 9 to 11, were never written" in load("--max-memory", "least", steps=by_sinogram, status=1)
    loaded = load("--max-memory", "least", steps=by_sinogram, preview={"angles": {"stop": 9}})
    assert np.array_equal(loaded, frames[:9])


def test_rows_without_a_sample_are_no_unwritten_frames(scan, load):
    scan["exchange/data"] = FRAMES * np.array([0, 1, 1, 0], "f4")[:, None]
    assert not load(preview={"detector_y": {"stop": 1}}).any()


def test_a_flat_that_was_never_written_is_refused(scan, load):
    scan["exchange/data"] = FRAMES
    scan.create_dataset("exchange/data_white", (3, 4, 16), "u2")[:2] = FRAMES[:2]
    normalize = [saving(step("tomopy.prep.normalize.normalize"))]
    assert "frame 2 was never written" in load(steps=normalize, status=1)
    expected = FRAMES / FRAMES[:2].mean(0)
    np.testing.assert_allclose(load(steps=normalize, ignore_flats={"individual": [2]}), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("array", "blank", "cause"),
    [
        ("data", np.s_[9:, 2:], "frame 9 was never written (at least in part"),
        ("data", np.s_[:, 3], "frame 0 was never written (at least in part"),
        ("data_dark", np.s_[1], "data_dark' in in/scan.h5 is incomplete: frame 1"),
        ("data_dark", np.s_[:], None),
    ],
)
def test_frames_that_were_written_in_part_are_refused(scan, load, array, blank, cause):
    for name, count in (("data", 12), ("data_dark", 2), ("data_white", 2)):
        scan[f"exchange/{name}"] = pixels((count, 4, 40))
    scan[f"exchange/{array}"][blank] = 0
    said = load(steps=[saving(step("tomopy.prep.normalize.normalize"))], status=int(cause is not None))
    assert cause in said if cause else said.shape == (12, 4, 40)


def test_a_numbered_source_that_is_missing_does_not_end_the_dataset(scan, sinoflow, tmp_path):
    for number in (0, 2):
        with h5py.File(tmp_path / f"in/d{number}.h5", "w") as file:
            file["x"] = FRAMES[:4]
    space = h5py.h5s.create_simple((0, 4, 16), (h5py.h5s.UNLIMITED, 4, 16))
    space.select_hyperslab((0, 0, 0), (h5py.h5s.UNLIMITED, 1, 1), (4, 1, 1), (4, 4, 16))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"d%b.h5", b"x", h5py.h5s.create_simple((4, 4, 16)))
    h5py.h5d.create(scan["exchange"].id, b"data", h5py.h5t.STD_U16LE, space, creation).close()
    scan.close()
    assert "source d1.h5 is missing" in sinoflow("convert", "in/scan.h5", "copy.zarr", status=1).stderr


SWMR_WRITER = """
import h5py, numpy, os, sys
file = h5py.File("live.h5", "w", libver=("v110", "v110"))
data = file.create_dataset("exchange/data", (0, 4, 16), "u2", maxshape=(None, 4, 16), chunks=(1, 4, 16))
file.swmr_mode = True
for index in range(300):
    data.resize(index + 1, 0)
    data[index] = index + 1
    data.flush()
print(flush=True)
sys.stdin.read()
os._exit(0)
"""


def test_a_swmr_file_is_read_only_once_its_writer_has_gone(run_pipeline, sinoflow, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SWMR_WRITER], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        assert "open for writing" in run_pipeline("live.h5", [loader(), AS_LOADED], status=1).stderr
        assert "open for writing" in sinoflow("convert", "live.h5", "copy.zarr", status=1).stderr
    run_pipeline("live.h5", [loader(), AS_LOADED])
    assert np.array_equal(saved_in(tmp_path / "out")[:, 0, 0], np.arange(1, 301))


def test_a_file_that_is_too_new_is_called_that(sinoflow, tmp_path):
    with h5py.File(tmp_path / "new.h5", "w") as file:
        file["exchange/data"] = FRAMES
        header = h5py.h5o.get_info(file["exchange/data"].id).addr
    stored = bytearray((tmp_path / "new.h5").read_bytes())
    stored[header] = 99  # The version of its header.
    (tmp_path / "new.h5").write_bytes(stored)
    for command in (["inspect", "new.h5"], ["convert", "new.h5", "copy.zarr"]):
        said = sinoflow(*command, status=1).stderr
        assert "too new" in said and "damaged" not in said


def test_a_copy_never_lacks_the_angles(scan, sinoflow):
    scan["exchange/data"] = FRAMES
    del scan["exchange/theta"]
    scan["exchange/theta"] = h5py.ExternalLink("encoder.h5", "x")
    scan.close()
    assert "encoder.h5" in sinoflow("convert", "in/scan.h5", "copy.zarr", status=1).stderr


@pytest.mark.parametrize(
    "command",
    [
        "run scan.nxs standard . --output-folder-name out",
        "convert scan.nxs out.h5",
        "moments scan.nxs entry/data/data --out out.h5",
    ],
)
def test_a_scan_that_changes_while_it_is_read_gives_no_result(phantom, tmp_path, command):
    phantom(181, 32, 256)
    with subprocess.Popen(
        [PROGRAM, *command.split()], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as process:
        for moment in itertools.takewhile(lambda _: process.poll() is None, itertools.count()):
            os.utime(tmp_path / "scan.nxs", (moment, moment))
        assert process.returncode == 1 and "scan.nxs has changed while it was read" in process.stderr.read()
    assert not [*tmp_path.glob("*.h5"), *tmp_path.glob("out/*.h5")]
