"""`sinoflow moments` against NumPy, on arrays that zarr-python and h5py wrote."""

import itertools
import re

import h5py
import numpy as np
import pytest
import zarr
from support import assert_a_signal_leaves_nothing, contents_of, measures_memory, peak_mib_in


def write_zarr(path, arrays, chunks):
    group = zarr.open_group(path, mode="w")
    for (name, values), chunk in zip(arrays.items(), chunks, strict=True):
        group.create_array(name, shape=values.shape, dtype=values.dtype, chunks=chunk)[...] = values


def write_hdf5(path, arrays, chunks):
    with h5py.File(path, "w") as file:
        for (name, values), chunk in zip(arrays.items(), chunks, strict=True):
            filters = {"chunks": chunk, "compression": "gzip", "shuffle": True} if chunk else {}
            file.create_dataset(name, data=values, **filters)


def read_results(path):
    results = {}
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        file.visititems(lambda name, x: results.update({name: x[()]}) if hasattr(x, "shape") else None)
    return results


def expected_results(arrays, axis=0):
    wide = {name: values.astype(np.float64) for name, values in arrays.items()}
    reductions = {"mean": np.mean, "variance": np.var, "min": np.min, "max": np.max}
    with np.errstate(invalid="ignore"):
        results = {f"{name}/{key}": f(x, axis) for name, x in wide.items() for key, f in reductions.items()}
        for a, b in itertools.combinations_with_replacement(wide, 2):
            results[f"products/{a}_{b}"] = np.mean(wide[a] * wide[b], axis)
    return results


@pytest.fixture
def moments(sinoflow, tmp_path):
    """Reduce the arrays of a store, compare all results with NumPy's, and return the standard error."""

    def run(store, arrays, *flags, axis=0):
        done = sinoflow("moments", store, *arrays, "--out", "out.h5", "--overwrite", f"--axis={axis}", *flags)
        results, expected = read_results(tmp_path / "out.h5"), expected_results(arrays, axis)
        assert results.keys() == expected.keys()
        for name, values in expected.items():
            np.testing.assert_allclose(results[name], values, 1e-11, 1e-13, err_msg=name, strict=True)
        return done.stderr

    return run


def normal(shape, names="uv", mean=0.0):
    random = np.random.default_rng(7)
    return {name: random.normal(mean, 1, shape) for name in names}


@pytest.mark.parametrize("seed", range(15))
def test_any_rank_axis_and_chunks(moments, tmp_path, seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, [300, 60, 24, 10, 7][seed % 5], seed % 5 + 1)
    arrays = normal(shape, "wuv")
    chunks = [tuple(map(int, random.integers((shape + 3) // 4, shape + 1))) for _ in arrays]
    write_hdf5(tmp_path / "in.h5", arrays, [*chunks[:2], None])
    for axis in range(-1, len(shape) - 1):
        flags = ["--max-memory", "least" if axis % 2 else "1G", "--threads", seed % 3 + 1]
        moments("in.h5", arrays, *flags, axis=axis)


def test_every_type_and_byte_order(moments, tmp_path):
    random = np.random.default_rng(1)
    types = ["u1", "i1", ">u2", "<i2", "<u4", ">i4", "<u8", "<i8", "<f4", ">f8", ">f2", "?"]
    arrays = {f"a{i}": random.integers(-100, 100, (21, 37)).astype(kind) for i, kind in enumerate(types)}
    write_hdf5(tmp_path / "in.h5", arrays, [(4, 20), None] * 6)
    moments("in.h5", arrays)
    write_zarr(tmp_path / "in.zarr", arrays, [(11, 20)] * 12)
    moments("in.zarr", arrays)


def test_same_bits_for_any_budget_threads_chunks_and_processor(moments, tmp_path, monkeypatch):
    arrays = normal((19, 90, 201), mean=3)
    write_zarr(tmp_path / "crossed.zarr", arrays, [(7, 90, 50), (5, 30, 201)])
    write_hdf5(tmp_path / "in.h5", arrays, [None, (2, 40, 70)])
    assert moments("crossed.zarr", arrays, "--threads", 4, "--max-memory", "1G") == ""
    roomy = (tmp_path / "out.h5").read_bytes()
    assert "read more than once" in moments("crossed.zarr", arrays, "--threads", 3, "--max-memory", "least")
    assert (tmp_path / "out.h5").read_bytes() == roomy
    monkeypatch.setenv("SINOFLOW_ISA", "portable")
    moments("in.h5", arrays, "--threads", 1)
    assert (tmp_path / "out.h5").read_bytes() == roomy


@pytest.mark.parametrize("shards", [None, (6, 40, 1200)])
def test_zstandard_chunks_of_several_pieces(moments, sinoflow, tmp_path, shards):
    arrays = normal((7, 40, 1200), "u")
    group = zarr.open_group(tmp_path / "in.zarr", mode="w")
    group.create_array("u", data=arrays["u"], chunks=(3, 40, 1200), shards=shards)
    moments("in.zarr", arrays)
    chunk = tmp_path / "in.zarr/u/c/0/0/0"
    assert chunk.stat().st_size > 2**20
    chunk.write_bytes(chunk.read_bytes()[:-1])
    assert "truncated" in sinoflow("moments", "in.zarr", "u", "--out", "x.h5", status=1).stderr


def test_long_axis_passes_through_the_ring_of_chunks(moments, tmp_path):
    arrays = normal((3001, 5))
    write_hdf5(tmp_path / "in.h5", arrays, [(3, 2), (7, 5)])
    moments("in.h5", arrays, "--threads", 2)


@measures_memory
def test_peak_is_in_the_budget_and_the_same_at_ten_times_the_length(sinoflow, tmp_path):
    group = zarr.open_group(tmp_path / "in.zarr", mode="w")
    peaks = []
    for name, length in [("short", 13), ("long", 130)]:
        group.create_array(name, shape=(length, 500, 1000), chunks=(4, 500, 1000), dtype="f8", fill_value=1)
        done = sinoflow("moments", "in.zarr", name, "--out", f"{name}.h5", "--max-memory=96M", "--threads=2")
        peaks.append(peak_mib_in(done.stdout))
    assert max(peaks) <= 96 and abs(peaks[1] - peaks[0]) < 3


def test_a_signal_leaves_nothing_behind(tmp_path):
    zarr.create_array(tmp_path / "in.zarr", shape=(2**40, 100), chunks=(100, 100), dtype="f8")
    assert_a_signal_leaves_nothing(tmp_path, "moments", "in.zarr", "/", "--out", "out.h5", "--threads=2")


def test_neither_a_large_mean_nor_an_outlier_costs_digits(sinoflow, tmp_path):
    arrays = normal((2000, 9), mean=1e9)
    arrays["v"][:] -= 1e9 - 1
    arrays["v"][:2] = [[1e6], [-1e6]]
    write_hdf5(tmp_path / "in.h5", arrays, [None, None])
    sinoflow("moments", "in.h5", "u", "v", "--out", "out.h5")
    results = read_results(tmp_path / "out.h5")
    u, v = (arrays[name].astype(np.longdouble) for name in "uv")
    np.testing.assert_allclose(results["u/variance"], np.var(u - 1e9, 0), rtol=1e-13)
    np.testing.assert_allclose(results["u/mean"], u.mean(0), rtol=3e-16)
    np.testing.assert_allclose(results["products/u_u"], (u * u).mean(0), rtol=1e-15)
    np.testing.assert_allclose(results["v/mean"], v.mean(0), rtol=1e-12)
    np.testing.assert_allclose(results["products/u_v"], (u * v).mean(0), rtol=1e-12)


def test_nan_and_infinity_spread_as_in_numpy(moments, tmp_path):
    series = np.array(list(itertools.product([np.nan, np.inf, -np.inf, 0, 2, -3], repeat=3))).T
    arrays = {"u": np.repeat(series, 216, 1), "v": np.tile(series, 216)}
    write_hdf5(tmp_path / "in.h5", arrays, [None, None])
    moments("in.h5", arrays)
    moments("in.h5", arrays, axis=1)


def test_absent_zarr_chunks_are_filled_with_a_warning(moments, tmp_path):
    arrays = normal((6, 4), "u")
    write_zarr(tmp_path / "in.zarr", arrays, [(2, 4)])
    (tmp_path / "in.zarr/u/c/1/0").unlink()
    arrays["u"][2:4] = 0
    assert "lacks 1 chunk," in moments("in.zarr", arrays)


def test_virtual_datasets_need_all_their_sources(moments, sinoflow, tmp_path):
    arrays = normal((6, 4, 5), "u")
    write_hdf5(tmp_path / "part.h5", arrays, [(2, 3, 5)])
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for name, length in [("u", 6), ("longer", 7)]:
            layout = h5py.VirtualLayout((length, 4, 5), "f8")
            layout[:6] = h5py.VirtualSource("part.h5", "u", (6, 4, 5))
            file.create_virtual_dataset(name, layout)
    moments("in.h5", arrays)

    def refusal(name, output):
        return sinoflow("moments", "in.h5", name, "--out", output, "--overwrite", status=1).stderr

    assert "index 6 of axis 0 was never written" in refusal("longer", "x.h5")
    assert "is part of the input" in refusal("u", "part.h5")
    (tmp_path / "part.h5").unlink()
    assert "part.h5 is missing" in refusal("u", "x.h5")


def test_no_result_is_lost_to_a_name(sinoflow, tmp_path):
    arrays = normal((5, 3), ["a_b", "c", "a", "b_c", "g/x", "products/a_a"])
    write_hdf5(tmp_path / "in.h5", arrays, [None] * 6)
    assert "'products/a_b_c~2'" in sinoflow("moments", "in.h5", *arrays, "--out", "out.h5").stderr
    with h5py.File(tmp_path / "out.h5") as file:
        factors = file["products"].attrs
        assert len(factors) == 21 and list(factors["c_g.x"]) == ["c", "g/x"]
        for name, (a, b) in factors.items():
            np.testing.assert_allclose(file["products"][name], np.mean(arrays[a] * arrays[b], 0))
        for name, values in arrays.items():
            np.testing.assert_array_equal(file[name]["max"], values.max(0))


def test_arrays_without_positions_have_empty_results(moments, tmp_path):
    arrays = normal((3, 0))
    write_hdf5(tmp_path / "in.h5", arrays, [None, None])
    moments("in.h5", arrays)


def test_a_small_budget_is_refused_with_one_that_will_do(moments, sinoflow, tmp_path):
    arrays = normal((4, 100))
    write_hdf5(tmp_path / "in.h5", arrays, [None, None])
    done = sinoflow("moments", "in.h5", "u", "v", "--out", "out.h5", "--max-memory", "8M", status=1)
    moments("in.h5", arrays, "--max-memory", re.search(r"will do is --max-memory (\S+)\.", done.stderr)[1])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in.h5 u other --out out.h5", "has the shape (6, 5)"),
        ("in.h5 u /u --out out.h5", "named twice"),
        ("in.h5 missing --out out.h5", "missing"),
        ("in.h5 u --axis 2 --out out.h5", "no axis 2"),
        ("in.h5 empty --out out.h5", "no values along axis 0"),
        ("in.h5 text --out out.h5", "does not hold numbers"),
        ("in.h5 unwritten --out out.h5", "never written"),
        ("in.h5 vast --out out.h5", "the limit"),
        ("in.h5 damaged --out out.h5", "damaged, in the chunk at [2, 0]"),
        ("in.h5 u --out old.h5", "--overwrite"),
        ("in.h5 u --out in.h5 --overwrite", "part of the input"),
        ("in.zarr u --out in.zarr/u/c/0/0 --overwrite", "part of the input"),
    ],
)
def test_a_refusal_changes_no_file(sinoflow, tmp_path, words, cause):
    values = normal((6, 4), "u")
    write_zarr(tmp_path / "in.zarr", values, [(6, 4)])
    (tmp_path / "old.h5").write_text("precious")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.update(u=values["u"], other=np.ones((6, 5)), empty=np.ones((0, 4)), text=["a", "b"])
        file.create_dataset("unwritten", (6, 4), "f8", chunks=(2, 4))[:4] = 1
        file.create_dataset("vast", (2**30, 2**30), "f8", chunks=(2, 4))
        damaged = file.create_dataset("damaged", data=values["u"], chunks=(2, 4), compression="gzip")
        damaged.id.write_direct_chunk((2, 0), b"not deflate")

    before = contents_of(tmp_path)
    assert cause in sinoflow("moments", *words.split(), status=1).stderr
    assert contents_of(tmp_path) == before


def test_packed_values_are_unpacked_and_missing_ones_are_nan(sinoflow, tmp_path):
    with h5py.File(tmp_path / "packed.h5", "w") as file:
        file["u"] = np.array([[100, 7], [300, -1]], "i2")
        file["u"].attrs.update(scale_factor=0.25, add_offset=3, _FillValue=np.int16(-1))
    sinoflow("moments", "packed.h5", "u", "--out", "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        np.testing.assert_array_equal(file["u/mean"], [53, np.nan])
