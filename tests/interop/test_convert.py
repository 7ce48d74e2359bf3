"""`sinoflow convert`, against h5py, zarr-python and tifffile."""

import re

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from support import (
    IS_SANITIZED,
    assert_a_signal_leaves_nothing,
    loader,
    measures_memory,
    names_in,
    peak_mib_in,
    saved_in,
    step,
)

RECONSTRUCT = [
    step("tomopy.prep.normalize.normalize"),
    step("tomopy.recon.algorithm.recon", algorithm="gridrec", center=15.5),
]
TYPES = ["u1", "i1", ">u2", "i2", "u4", ">i4", "u8", "i8", "f4", ">f8"]
ATTRIBUTES = {
    "text": "5 µm",
    "texts": np.array(["a", "bc"], dtype=h5py.string_dtype()),
    "whole": np.float64(2),
    "single": np.float32(0.1),
    "table": np.arange(6, dtype="u2").reshape(2, 3),
    "odd": np.array([np.nan, -np.inf, 1]),
    "huge": np.uint64(2**64 - 1),
    "none": np.zeros(0, "i4"),
}


def noise(shape, dtype="u2"):
    return np.random.default_rng(1).integers(0, 100, shape).astype(dtype)


def write(path, values, **layout):
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=values, **layout)


@pytest.mark.parametrize("version", [2, 3])
def test_datasets_and_attributes_keep_path_and_type(sinoflow, tmp_path, version):
    arrays = {
        f"g/{code.lstrip('>')}": noise((3, 2, 4, 5)[: index % 5], code) for index, code in enumerate(TYPES)
    }
    arrays["g/deep/empty"] = np.zeros((0, 3), "f4")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for path, values in arrays.items():
            file[path] = values
        file["name"] = "é"
        file["names"] = np.array([[b"x", b"yz"]])
        file.create_group("bare")
        for path in ["/", "g", "g/u1"]:
            file[path].attrs.update(ATTRIBUTES)
    assert not sinoflow("convert", "in.h5", "mid.zarr", "--zarr-format", version).stderr
    assert not sinoflow("convert", "mid.zarr", "out.h5").stderr

    store = zarr.open_group(tmp_path / "mid.zarr", mode="r")
    assert store.metadata.zarr_format == version
    assert store["g"].attrs["table"] == [[0, 1, 2], [3, 4, 5]]
    assert store["name"][()] == "é"
    with h5py.File(tmp_path / "out.h5") as file:
        for path, values in arrays.items():
            for copy in (store[path], file[path]):
                assert copy.dtype == values.dtype.newbyteorder("=")
                np.testing.assert_array_equal(copy[...], values)
        assert file["names"].asstr()[...].tolist() == [["x", "yz"]]
        assert isinstance(file["bare"], h5py.Group)
        for path in ["/", "g", "g/u1"]:
            assert set(file[path].attrs) == set(ATTRIBUTES)
            for name, value in ATTRIBUTES.items():
                np.testing.assert_array_equal(file[path].attrs[name], value, strict=True)


def test_links_are_followed_and_losses_are_named(sinoflow, tmp_path):
    values = noise((4, 16, 16))
    write(tmp_path / "other.h5", values)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["g/frames"] = values
        file["g/h/hard"] = file["g/frames"]
        file["g/h/soft"] = h5py.SoftLink("/g/frames")
        file["g/h/circle"] = file["g"]
        file["outer"] = h5py.ExternalLink("other.h5", "a")
        file["dangling"] = h5py.SoftLink("/nowhere")
        file["compound"] = np.zeros(2, [("x", "i4"), ("y", "f4")])
        file["mode"] = np.array([1, 0], h5py.enum_dtype({"off": 0, "on": 1}, ">i2"))
        layout = h5py.VirtualLayout(values.shape, values.dtype)
        layout[:] = h5py.VirtualSource("other.h5", "a", values.shape)
        file.create_virtual_dataset("mapped", layout)
        file.create_dataset("gaps", values.shape, "u2", chunks=(1, 16, 16))[:3] = values[:3]
    said = sinoflow("convert", "in.h5", "out.zarr").stderr
    for name in ["/g/h/circle", "/dangling", "/compound", "/mode"]:
        assert f"'{name}'" in said
    assert re.search("/gaps.* lacks 1 of its 4 chunks", said)
    store = zarr.open_group(tmp_path / "out.zarr", mode="r")
    for path in ["g/frames", "g/h/hard", "g/h/soft", "outer", "mapped"]:
        np.testing.assert_array_equal(store[path][...], values)
    assert store["mode"][...].tolist() == [1, 0]
    assert store["gaps"].nchunks_initialized == 3
    assert (tmp_path / "out.zarr/g/h/hard").is_symlink()

    sinoflow("convert", "out.zarr", "back.h5")
    with h5py.File(tmp_path / "back.h5") as file:
        assert file["g/h/soft"] == file["g/frames"]
    assert (
        "would replace the input" in sinoflow("convert", "in.h5", "other.h5", "--overwrite", status=1).stderr
    )
    (tmp_path / "other.h5").unlink()
    assert "other.h5" in sinoflow("convert", "in.h5", "broken.zarr", status=1).stderr


@pytest.mark.parametrize(
    ("stored", "chunks", "codec", "memory"),
    [
        ((1, 37, 41), "23,1,41", "gzip", "least"),
        ((1, 37, 41), "23,1,41", "zstd", "1G"),
        ((5, 7, 11), "7,5,13", "blosc-lz4", "least"),
        ((5, 7, 11), "99,9,40", "none", "1G"),
    ],
)
def test_any_chunks_come_from_any(sinoflow, tmp_path, stored, chunks, codec, memory):
    values = noise((23, 37, 41), "f8")
    write(tmp_path / "in.h5", values, chunks=stored, compression="gzip")
    flags = ["--chunks", chunks, "--codec", codec, "--max-memory", memory, "--threads", 3]
    sinoflow("convert", "in.h5", "out.zarr", *flags)
    copy = zarr.open_array(tmp_path / "out.zarr/a", mode="r")
    assert copy.chunks == tuple(np.minimum([int(word) for word in chunks.split(",")], values.shape))
    np.testing.assert_array_equal(copy[...], values)
    assert names_in(tmp_path) == ["in.h5", "out.zarr"]


def test_every_format_reconstructs_to_the_same_bits(sinoflow, phantom, run_pipeline, tmp_path):
    def reconstruct(scan, **parameters):
        run_pipeline(scan, [loader(**parameters), *RECONSTRUCT], name=f"of_{scan}")
        return saved_in(tmp_path / f"of_{scan}").tobytes()

    phantom(30, 4, 32)
    (tmp_path / "pages").mkdir()
    sinoflow("convert", "scan.nxs", "scan.zarr")
    sinoflow("convert", "scan.zarr", "back.nxs")
    sinoflow("convert", "scan.zarr", "pages/scan.tif", "--codec", "gzip")
    sinoflow("convert", "pages", "pages.nxs", "--angles", "pages/angles_scan.txt")
    with h5py.File(tmp_path / "scan.nxs") as file:
        frames, keys = file["entry/data/data"][...], file["entry/data/image_key"][...]
    for key, name in enumerate(["scan.tif", "flats_scan.tif", "darks_scan.tif"]):
        np.testing.assert_array_equal(tifffile.imread(tmp_path / "pages" / name), frames[keys == key])
    expected = reconstruct("scan.nxs")
    for scan in ["scan.zarr", "back.nxs", "pages.nxs"]:
        assert reconstruct(scan) == expected
    assert reconstruct("pages", rotation_angles={"file": "pages/angles_scan.txt"}) == expected


def test_tiff_frames_of_two_types_become_float32(sinoflow, tmp_path):
    (tmp_path / "scan").mkdir()
    frames = [noise((5, 6), "f4") / 3, noise((5, 6))]
    tifffile.imwrite(tmp_path / "scan/flat.tif", frames[0])
    tifffile.imwrite(tmp_path / "scan/p0.tif", frames[1])
    said = sinoflow("convert", "scan", "out.nxs").stderr
    assert "float32" in said
    assert "--angles" in said
    with h5py.File(tmp_path / "out.nxs") as file:
        np.testing.assert_array_equal(file["entry/data/data"], frames)
        assert file["entry/data/image_key"][...].tolist() == [1, 0]


def test_refusals_change_nothing(sinoflow, tmp_path):
    write(tmp_path / "in.h5", noise((4, 5, 6)))
    sinoflow("convert", "in.h5", "old.zarr")
    (tmp_path / "mine.zarr").mkdir()
    for words, cause in [
        ("in.h5 in.h5 --overwrite", "would replace the input"),
        ("in.h5 old.zarr", "--overwrite"),
        ("in.h5 mine.zarr --overwrite", "is a folder"),
        ("old.zarr/a old.zarr --overwrite", "would replace the input"),
        ("old.zarr old.zarr/new.zarr", "inside the input"),
        ("in.h5 new.png", "names no format"),
        ("in.h5 new.h5 --zarr-format 2", "--zarr-format"),
        ("in.h5 new.h5 --chunks 2,2", "that many axes"),
        ("in.h5 new.tif --chunks 1,2,2", "--chunks"),
        ("in.h5 new.h5 --angles a.txt", "--angles"),
        ("in.h5 new.h5 --codec none --level 3", "--level"),
        ("in.h5 new.h5 --max-memory 8M", "The least that will do"),
    ]:
        assert cause in sinoflow("convert", *words.split(), status=1).stderr
    assert names_in(tmp_path) == ["in.h5", "mine.zarr", "old.zarr"]
    sinoflow("convert", "in.h5", "old.zarr", "--overwrite", "--zarr-format", 2)
    assert not (tmp_path / "old.zarr/zarr.json").exists()


@pytest.mark.parametrize("output", ["out.zarr", "out.h5"])
def test_a_damaged_chunk_leaves_nothing(sinoflow, tmp_path, output):
    write(tmp_path / "in.h5", noise((4, 16, 16)), chunks=(1, 16, 16), compression="gzip")
    with h5py.File(tmp_path / "in.h5", "r+") as file:
        file["a"].id.write_direct_chunk((3, 0, 0), b"not deflate")
    assert re.search(r"in\.h5.*\[3, 0, 0\]", sinoflow("convert", "in.h5", output, status=1).stderr)
    assert names_in(tmp_path) == ["in.h5"]


def test_a_signal_leaves_nothing(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("a", (10**7, 64, 64), "u2", chunks=(1, 64, 64), fillvalue=1)
    assert_a_signal_leaves_nothing(tmp_path, "convert", "in.h5", "out.zarr")


@measures_memory
@pytest.mark.parametrize("flags", [[], ["--chunks", "240,2,1024"]])
def test_the_peak_is_within_the_budget(sinoflow, tmp_path, flags):
    values = noise((1, 128, 1024)) + np.arange(240, dtype="u2")[:, None, None]
    write(tmp_path / "in.h5", values, chunks=(1, 128, 1024))
    said = sinoflow("convert", "in.h5", "out.zarr", "--max-memory", "56M", "--threads", 4, *flags).stdout
    assert peak_mib_in(said) <= 56
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "out.zarr/a", mode="r")[...], values)


def test_a_copy_of_zarr_keeps_the_fill_value_and_the_names_of_the_axes(sinoflow, tmp_path):
    for version, options in [(2, {}), (3, {"dimension_names": ["t", "x"]})]:
        group = zarr.open_group(tmp_path / f"{version}.zarr", mode="w", zarr_format=version)
        group.create_array("u", shape=(2, 3), dtype="i2", fill_value=-9999, **options)[0] = 0
        sinoflow("convert", f"{version}.zarr", f"copy{version}.zarr", "--zarr-format", version)
        copy = zarr.open_group(tmp_path / f"copy{version}.zarr", mode="r")["u"]
        assert copy.fill_value == -9999
        assert copy[:].tolist() == [[0] * 3, [-9999] * 3]
    assert copy.metadata.dimension_names == ("t", "x")
    sinoflow("convert", "3.zarr", "unmasked.zarr", "--zarr-format", 2)
    assert zarr.open_group(tmp_path / "unmasked.zarr", mode="r")["u"].fill_value is None


def test_what_would_lose_or_falsify_frames_is_refused(sinoflow, tmp_path):
    with h5py.File(tmp_path / "moved.h5", "w") as file:
        file["entry/data/data"] = h5py.ExternalLink("absent.h5", "/data")
    assert "leads nowhere" in sinoflow("convert", "moved.h5", "out.zarr", status=1).stderr
    with h5py.File(tmp_path / "aborted.h5", "w") as file:
        file.create_dataset("data", (8, 4, 6), "u2", chunks=(1, 4, 6))[:5] = 7
    assert (
        "never written" in sinoflow("convert", "aborted.h5", "out.h5", "--chunks", "8,1,6", status=1).stderr
    )
    with h5py.File(tmp_path / "sinograms.h5", "w") as file:
        file["exchange/data"] = noise((4, 4, 6))
        file["exchange/data"].attrs["axes"] = "y:theta:x"
    assert "as sinograms" in sinoflow("convert", "sinograms.h5", "out.tif", status=1).stderr
    assert not list(tmp_path.glob("out*"))


def test_attributes_count_towards_the_least_budget(sinoflow, tmp_path):
    with h5py.File(tmp_path / "annotated.h5", "w") as file:
        for index in range(30):
            file.create_group(str(index)).attrs["table"] = np.arange(8000.0)
        file["7"].attrs.update({name: np.arange(8000.0) for name in "abc"})
    refusal = sinoflow("convert", "annotated.h5", "out.zarr", "--max-memory", "40M", status=1).stderr
    assert "the attributes and texts of '/7'" in refusal
    if IS_SANITIZED:
        return
    least = re.search(r"--max-memory (\d+)M\.", refusal)[1]
    said = sinoflow("convert", "annotated.h5", "out.zarr", "--max-memory", f"{least}M").stdout
    assert peak_mib_in(said) <= int(least)


@pytest.mark.filterwarnings("ignore:The data type")
@pytest.mark.parametrize("version", [2, 3])
def test_items_of_any_fixed_type_keep_it(sinoflow, tmp_path, version):
    numbers = noise((9, 7), "f8")
    arrays = {code: (numbers % 3).astype(code) for code in ["b1", "f2", ">f2"]}
    arrays |= {code: (numbers - 1j * numbers[::-1]).astype(code) for code in ["c8", ">c16"]}
    arrays["S"] = np.tile(numbers.astype("S300"), (250, 1))
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for name, values in arrays.items():
            file[f"plain/{name}"] = values
            file.create_dataset(name, data=values, chunks=(len(values) // 2, 3), shuffle=True)
    assert not sinoflow("convert", "in.h5", "mid.zarr", "--zarr-format", version).stderr
    assert not sinoflow("convert", "mid.zarr", "out.h5", "--chunks", "400,2").stderr
    store = zarr.open_group(tmp_path / "mid.zarr", mode="r")
    with h5py.File(tmp_path / "out.h5") as file:
        for name, values in arrays.items():
            native = values.astype(values.dtype.newbyteorder("="))
            for copy in (store[name], store[f"plain/{name}"], file[name]):
                np.testing.assert_array_equal(copy[...], native, strict=True)


def test_wide_texts_and_complex_fill_values_come_from_zarr(sinoflow, tmp_path):
    group = zarr.open_group(tmp_path / "in.zarr", mode="w", zarr_format=2)
    words = group.create_array(
        "w", shape=(300, 300), chunks=(200, 200), dtype=">U3", fill_value="é€", order="F"
    )
    words[:200] = noise((200, 300)).astype("U3")
    waves = group.create_array("c", shape=(4, 3), chunks=(2, 2), dtype=">c8", fill_value=1 - 2j, order="F")
    waves[:2] = noise((2, 3)) * 1j
    sinoflow("convert", "in.zarr", "out.zarr", "--zarr-format", 2)
    sinoflow("convert", "in.zarr", "out.h5")
    copy = zarr.open_group(tmp_path / "out.zarr", mode="r")
    assert (copy["w"].fill_value, copy["c"].fill_value) == ("é€", 1 - 2j)
    with h5py.File(tmp_path / "out.h5") as file:
        assert copy["w"][...].tolist() == file["w"].asstr()[...].tolist() == words[...].tolist()
        assert copy["c"][...].tolist() == file["c"][...].tolist() == waves[...].tolist()


@pytest.mark.parametrize(
    ("shape", "chunks", "axis"),
    [((8, 3, 8), (8, 1, 8), 1), ((8, 3, 8), None, 1), ((8, 3, 8), (1, 3, 8), 0), ((8, 3, 5), (8, 1, 5), 0)],
)
def test_a_saved_result_becomes_slices_or_projections(sinoflow, tmp_path, shape, chunks, axis):
    values = noise(shape, "f4")
    with h5py.File(tmp_path / "result.h5", "w") as file:
        file.create_dataset("data", data=values, chunks=chunks)
        file["angles"] = np.linspace(0, np.pi, 8)
    assert f"axis {axis}" in sinoflow("convert", "result.h5", "out.tif").stderr
    np.testing.assert_array_equal(
        tifffile.imread(tmp_path / "out.tif"), values.swapaxes(0, axis), strict=True
    )


@pytest.mark.parametrize("version", [2, 3])
def test_attributes_past_the_limits_of_zarr_are_named_and_left_out(sinoflow, tmp_path, version):
    with h5py.File(tmp_path / "in.h5", "w", libver="v108") as file:
        file["a"] = noise((3, 4))
        # Either would fit alone.
        file["a"].attrs.update(table0=np.zeros(2_000, "u1"), table1=np.zeros(99_000, "u1"))
        file["a"].attrs["units"] = "mm"
    said = sinoflow("convert", "in.h5", "mid.zarr", "--zarr-format", version).stderr
    assert "'/a@table1' is left out" in said
    sinoflow("convert", "mid.zarr", "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert set(file["a"].attrs) == {"table0", "units"}
        assert file["a"].attrs["table0"].dtype == "u1"


def test_latin_1_that_only_resembles_utf_8_is_kept(sinoflow, tmp_path):
    texts = ["5 µm", "À°", "í°°", "÷¿¿¿"]
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.attrs["texts"] = np.array([text.encode("latin-1") for text in texts])
    sinoflow("convert", "in.h5", "out.zarr")
    assert zarr.open_group(tmp_path / "out.zarr", mode="r").attrs["texts"] == texts
