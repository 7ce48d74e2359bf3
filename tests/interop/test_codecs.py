"""HDF5's filters: we read what hdf5plugin writes, and it reads our saved results."""

import itertools

import h5py
import hdf5plugin
import numpy as np
import pytest
from support import loader, saved_in, saving, step

FILTERS = {
    "lzf": {"compression": "lzf"},
    "shuffle-lzf-fletcher32": {"compression": "lzf", "shuffle": True, "fletcher32": True},
    "blosc": hdf5plugin.Blosc("lz4"),
    "blosc-zstd-bits": hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "lz4": hdf5plugin.LZ4(nbytes=1000),
    "zstd": {**hdf5plugin.Zstd(), "shuffle": True},
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-own-blocks": hdf5plugin.Bitshuffle(nelems=200, cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(nelems=328, cname="zstd"),
}
SHAPE = (41, 9, 331)
DEGREES = np.linspace(0, 180, SHAPE[0])
# Such a virtual dataset is gathered value by value.
INTERLEAVED = np.s_[:, ::2], np.s_[:, 1::2]
PATHS = {"data_path": "/data", "image_key_path": "/keys", "rotation_angles": {"data_path": "/angles"}}
LOGARITHM = saving(step("tomopy.prep.normalize.minus_log"))
PHASE = saving(step("tomopy.prep.phase.retrieve_phase"))
STRIPES = saving(step("tomopy.prep.stripe.remove_stripe_based_sorting"))
RESCALE = saving(step("httomolib.misc.rescale.rescale_to_int"))


def write_scan(folder, options, dtype="u2"):
    frames = np.random.default_rng(1).integers(1, 250, SHAPE).astype(dtype)
    frames[::2, :, 100:] = 7  # Noise alone would be stored without the filter.
    with h5py.File(folder / "scan.h5", "w") as file:
        file.create_dataset("data", data=frames, chunks=(3, 5, 331), **options)
        file.create_dataset("keys", data=np.zeros(SHAPE[0], "i8"), **options)
        file.create_dataset("angles", data=DEGREES, **options)
    return frames


@pytest.fixture
def run(run_pipeline):
    def run_steps(*flags, steps=(LOGARITHM,), preview=None, **options):
        return run_pipeline("scan.h5", [loader(**PATHS, preview=preview), *steps], *flags, **options)

    return run_steps


def expect_logarithm(folder, frames):
    with h5py.File(folder / "out" / "task_1-tomopy-minus_log.h5") as file:
        np.testing.assert_allclose(file["data"], -np.log(frames.astype("f8")), atol=1e-5)
        np.testing.assert_allclose(file["angles"], np.radians(DEGREES), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*((name, "u2") for name in FILTERS), *(("bitshuffle-lz4", t) for t in ("u1", ">i4", "f8"))],
)
def test_frames_keys_and_angles_are_read(run, tmp_path, name, dtype):
    frames = write_scan(tmp_path, FILTERS[name], dtype)
    run("--max-memory", "least")
    expect_logarithm(tmp_path, frames)


def test_another_filter_is_refused_by_its_number(run, tmp_path):
    write_scan(tmp_path, hdf5plugin.BZip2())
    assert "filter 307 (bzip2), which is not supported" in run(status=1).stderr


def map_columns(folder, *parts):
    """Make the scan's data a virtual dataset that has only these frames and columns of it."""
    with h5py.File(folder / "scan.h5", "a") as file:
        file.move("data", "source")
        layout = h5py.VirtualLayout(SHAPE, file["source"].dtype)
        for frames, columns in parts:
            layout[frames, :, columns] = h5py.VirtualSource(file["source"])[frames, :, columns]
        file.create_virtual_dataset("data", layout, fillvalue=1)


def test_interleaved_columns_are_read(run, tmp_path):
    frames = write_scan(tmp_path, FILTERS["bitshuffle-lz4"])
    map_columns(tmp_path, *INTERLEAVED)
    run()
    expect_logarithm(tmp_path, frames)


@pytest.mark.parametrize("dtype", ["b1", "f2", ">f2"])
@pytest.mark.parametrize("interleaved", [False, True])
def test_booleans_and_float16_are_read(run, sinoflow, tmp_path, dtype, interleaved):
    frames = write_scan(tmp_path, {"compression": "gzip", "shuffle": True}, dtype)
    if interleaved:
        map_columns(tmp_path, *INTERLEAVED)
    run()
    expect_logarithm(tmp_path, frames)
    sinoflow("moments", "scan.h5", "data", "--out", "moments.h5")
    with h5py.File(tmp_path / "moments.h5") as file:
        np.testing.assert_allclose(file["data/mean"], frames.astype("f8").mean(0))


@pytest.mark.parametrize("columns", [np.s_[200:], np.s_[200::2]])
def test_a_module_that_some_frames_lack_is_refused(run, sinoflow, tmp_path, columns):
    write_scan(tmp_path, {})
    map_columns(tmp_path, np.s_[:, :190], (np.s_[:30], columns), (np.s_[33:], columns))
    cause = "3 frames, from 30 to 32, have no source"
    assert cause in run(status=1).stderr
    assert cause in sinoflow("convert", "scan.h5", "out.zarr", status=1).stderr
    assert cause in sinoflow("moments", "scan.h5", "data", "--out", "out.h5", status=1).stderr
    for axis, stop in [("angles", 30), ("detector_x", 195)]:
        run(preview={axis: {"start": 0, "stop": stop}}, name=axis)


def test_frames_may_be_pieced_together_in_different_ways(run, tmp_path):
    frames = write_scan(tmp_path, {})
    map_columns(tmp_path, np.s_[:20, :300], np.s_[20:, :100], np.s_[20:, 100:300])
    assert "incomplete" not in run().stderr
    frames[:, :, 300:] = 1
    expect_logarithm(tmp_path, frames)


@pytest.mark.parametrize("name", ["lzf", "blosc", "lz4", "zstd", "bitshuffle", "bitshuffle-lz4"])
def test_a_short_chunk_is_named(run, tmp_path, name):
    write_scan(tmp_path, FILTERS[name])
    with h5py.File(tmp_path / "scan.h5", "a") as file:
        _, stored = file["data"].id.read_direct_chunk((6, 0, 0))
        file["data"].id.write_direct_chunk((6, 0, 0), stored[:-20])
    message = run(status=1).stderr
    assert all(words in message for words in ("scan.h5", "frame 6", "damaged"))


def test_saved_results_take_the_flags(run, tmp_path):
    # The rescaling reads the saved sinograms back.
    steps = (PHASE, STRIPES, RESCALE)
    write_scan(tmp_path, FILTERS["blosc"])
    run(steps=steps, name="usual")
    for slices, compress in itertools.product([0, 4], [False, True]):
        out = tmp_path / f"{slices}-{compress}"
        flags = ["--frames-per-chunk", slices, *["--compress-intermediate"] * compress]
        run("--max-memory", "least", *flags, steps=steps, name=out.name)
        thickness = slices or 1
        for name, chunks in (
            ("task_1-tomopy-retrieve_phase.h5", (thickness, 9, 331)),
            ("task_2-tomopy-remove_stripe_based_sorting.h5", (41, thickness, 331)),
            ("task_3-httomolib-rescale_to_int.h5", (41, thickness, 331)),
        ):
            with h5py.File(out / name) as file:
                np.testing.assert_array_equal(file["data"], saved_in(tmp_path / "usual", name))
                assert file["data"].chunks == (chunks if slices or compress else None)
                assert file["data"].filter_ids == (hdf5plugin.BLOSC_ID,) * compress
