"""The loader reads what zarr-python writes."""

import json
import warnings

import numcodecs
import numpy as np
import pytest
import tifffile
import zarr
from support import loader, saved_in, saving, step
from zarr import codecs

SHAPE = (11, 7, 9)
CHUNKS = (4, 3, 5)
V2 = {"zarr_format": 2}
LAYOUTS = {
    "plain": ("<u2", {"compressors": None}),
    "gzip": (
        "<i4",
        {"compressors": codecs.GzipCodec(), "chunk_key_encoding": {"name": "default", "separator": "."}},
    ),
    "blosc": (
        "<f8",
        {"compressors": codecs.BloscCodec(shuffle="bitshuffle"), "chunk_key_encoding": {"name": "v2"}},
    ),
    "checked": ("<i8", {"compressors": [codecs.Crc32cCodec(), codecs.ZstdCodec(), codecs.Crc32cCodec()]}),
    "transposed": (
        "<f2",
        {"filters": codecs.TransposeCodec(order=(1, 2, 0)), "serializer": codecs.BytesCodec(endian="big")},
    ),
    "shards": ("<u2", {"shards": (8, 6, 5)}),
    "index-first": (
        "<f4",
        {"shards": {"shape": (12, 3, 10), "index_location": "start"}, "compressors": None},
    ),
    "v2-plain": ("|b1", {**V2, "compressors": None}),
    "v2-blosc": (
        "|i1",
        {**V2, "compressors": numcodecs.Blosc(), "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    ),
    "v2-zlib": (">u4", {**V2, "compressors": numcodecs.Zlib(), "filters": [numcodecs.Shuffle(4)]}),
    "v2-fortran": (">i2", {**V2, "compressors": numcodecs.GZip(), "order": "F"}),
    "v2-zstd": ("<u8", {**V2, "compressors": numcodecs.Zstd()}),
    "v2-lz4": ("<u2", {**V2, "compressors": numcodecs.LZ4()}),
}


def pixels(dtype="<u2", shape=SHAPE):
    least = 0 if np.dtype(dtype).kind in "ub" else -100
    return np.random.default_rng(1).integers(least, 2 if dtype == "|b1" else 100, shape).astype(dtype)


def store(group, path, values, **layout):
    layout.pop("zarr_format", None)
    # It warns of types and codecs that are not yet in the specification.
    with warnings.catch_warnings(action="ignore"):
        array = group.create_array(path, shape=values.shape, dtype=values.dtype, **layout)
        array[...] = values
    return array


def dxchange(path, frames, **layout):
    group = zarr.open_group(path, mode="w", zarr_format=layout.get("zarr_format", 3))
    store(group, "exchange/data", frames, chunks=CHUNKS, **layout)
    store(group, "exchange/theta", np.linspace(1, 180, len(frames)), chunks=(4,))
    return group


@pytest.fixture
def load(run_pipeline, tmp_path):
    """Run the loader and `normalize`. Without darks and flats, that gives the pixels as they are."""

    def run(scan="scan.zarr", status=0, **parameters):
        steps = [loader(**parameters), saving(step("tomopy.prep.normalize.normalize"))]
        done = run_pipeline(scan, steps, status=status)
        said = done.stdout + done.stderr
        if status != 0:
            return said
        return saved_in(tmp_path / "out"), saved_in(tmp_path / "out", dataset="angles"), said

    return run


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_stored_values(load, tmp_path, name):
    dtype, layout = LAYOUTS[name]
    frames = pixels(dtype)
    dxchange(tmp_path / "scan.zarr", frames, fill_value=1, **layout)
    data, angles, _ = load(preview={"detector_y": {"start": 1}, "detector_x": {"start": 2, "stop": 8}})
    np.testing.assert_array_equal(data, frames[:, 1:, 2:8].astype("f4"))
    np.testing.assert_allclose(angles, np.deg2rad(np.linspace(1, 180, 11)), atol=1e-6)
    frames[4:8, 3:6, :5] = 1  # The fill value, so that this chunk is left out.
    dxchange(tmp_path / "scan.zarr", frames, fill_value=1, **layout)
    assert "from 4 to 7, were never written (a chunk is absent)" in load(status=1)


def test_an_absent_chunk_of_darks_is_the_fill_value(load, tmp_path):
    group = dxchange(tmp_path / "scan.zarr", pixels())
    store(group, "exchange/data_dark", np.full((2, *SHAPE[1:]), 5, "u2"), chunks=CHUNKS, fill_value=5)
    store(group, "exchange/data_white", np.full((2, *SHAPE[1:]), 6, "u2"), chunks=CHUNKS)
    np.testing.assert_array_equal(load()[0], pixels() - 5.0)


@pytest.mark.parametrize(
    ("version", "dtype", "astype", "layout"),
    [
        (2, "<u2", None, {"compressors": None}),
        (2, ">i4", "|i1", {"order": "F"}),
        (2, "|u1", ">i8", {}),
        (2, "<f4", None, {}),
        (2, "<f4", "<f8", {}),
        (2, "<f8", "<f4", {}),
        (2, "<f4", "<i2", {}),
        (3, "uint16", None, {}),
        (3, "i4", "int16", {"serializer": codecs.BytesCodec(endian="big")}),
        (3, "<f4", None, {"shards": (8, 6, 5)}),
    ],
)
def test_delta_and_lz4_give_what_zarr_python_reads(sinoflow, tmp_path, version, dtype, astype, layout):
    frames = np.random.default_rng(1).uniform(1, 100, SHAPE).astype(dtype)
    with warnings.catch_warnings(action="ignore"):
        library = numcodecs if version == 2 else codecs.numcodecs
        layout = {
            "filters": [library.Delta(dtype=dtype, astype=astype)],
            "compressors": library.LZ4(),
            **layout,
        }
        expected = dxchange(tmp_path / "scan.zarr", frames, zarr_format=version, **layout)["exchange/data"][
            ...
        ]
    sinoflow("convert", "scan.zarr", "copy.h5")
    if frames.dtype.kind != "f":
        expected = frames  # These lose nothing, and zarr-python misreads its own big-endian differences.
    np.testing.assert_array_equal(saved_in(tmp_path, dataset="exchange/data"), expected)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("text", ["S8", "<U8", np.dtypes.StringDType()], ids=str)
def test_nxtomo_is_found_by_any_kind_of_text(load, tmp_path, version, text):
    frames = pixels()
    frames[0], frames[1] = 0, 2
    group = zarr.open_group(
        tmp_path / "scan.zarr", mode="w", zarr_format=version, attributes={"gain": np.nan}
    )
    store(group, "entry/definition", np.array("NXtomo", text))
    store(group, "entry/data/data", frames, chunks=CHUNKS)
    store(group, "entry/data/image_key", np.array([2, 1] + [0] * 9))
    store(group, "entry/data/rotation_angle", np.linspace(0, 3, 11), attributes={"units": "rad"})
    with warnings.catch_warnings(action="ignore"):
        zarr.consolidate_metadata(group.store)
    data, angles, _ = load()
    np.testing.assert_array_equal(data, frames[2:] / 2)
    np.testing.assert_allclose(angles, np.linspace(0, 3, 11)[2:], atol=1e-6)


@pytest.mark.parametrize("scan", ["scan.zarr", "scan.tif"])
def test_darks_flats_and_angles_come_in_any_format(load, tmp_path, scan):
    frames = pixels()
    dxchange(tmp_path / "scan.zarr", frames)
    tifffile.imwrite(tmp_path / "scan.tif", frames)
    tifffile.imwrite(tmp_path / "lit", np.full(SHAPE[1:], 5, "u2"))
    store(zarr.open_group(tmp_path / "unlit", mode="w"), "frames", np.ones(SHAPE, "u2"))
    np.savetxt(tmp_path / "angles.txt", np.arange(11) * 9)
    data, angles, _ = load(
        scan,
        darks={"file": "unlit", "data_path": "frames"},
        flats={"file": "lit"},
        rotation_angles={"file": "angles.txt"},
        preview={"detector_x": {"start": 2}},
    )
    np.testing.assert_array_equal(data, (frames[:, :, 2:] - 1.0) / 4)
    np.testing.assert_allclose(angles, np.deg2rad(np.arange(11) * 9), atol=1e-6)


@pytest.mark.parametrize("name", ["plain", "checked", "shards"])
def test_a_truncated_chunk_names_its_file_and_frame(load, tmp_path, name):
    dtype, layout = LAYOUTS[name]
    dxchange(tmp_path / "scan.zarr", pixels(dtype), **layout)
    chunk = tmp_path / "scan.zarr/exchange/data/c/1/0/0"
    chunk.write_bytes(chunk.read_bytes()[:-3])
    said = load(status=1)
    assert "c/1/0/0" in said and "damaged" in said
    assert name == "shards" or "frame 4" in said
    assert name == "shards" or "frame 4" in load(status=1, preview={"angles": {"start": 3}})


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-3], lambda data: data[:2], lambda data: b"\xff" * 4 + data[4:]]
)
def test_a_damaged_lz4_chunk_is_refused(load, tmp_path, damage):
    dxchange(tmp_path / "scan.zarr", pixels(), **LAYOUTS["v2-lz4"][1])
    chunk = tmp_path / "scan.zarr/exchange/data/1.0.0"
    chunk.write_bytes(damage(chunk.read_bytes()))
    assert "damaged" in load(status=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data_type": "numpy.datetime64"}, "datetime64"),
        ({"codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "lzma"}]}, "lzma"),
        ({"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2**40] * 3}}}, "over 64 GiB"),
        ({"shape": [2**50] * 3}, "2^56"),
        ({"fill_value": 65536}, "fill_value"),
        ({"offset": 3}, "offset"),
        ({"attributes": json.loads("[" * 99 + "]" * 99)}, "nested"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(load, tmp_path, change, cause):
    dxchange(tmp_path / "scan.zarr", pixels())
    metadata = tmp_path / "scan.zarr/exchange/data/zarr.json"
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | change))
    said = load(status=1)
    assert cause in said and "data/zarr.json" in said
