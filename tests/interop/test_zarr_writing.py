"""zarr-python reads what save_to_zarr writes."""

import h5py
import numpy as np
import pytest
import zarr
from support import LOADER, contents_of, saved_in, saving, step

CODECS = ["none", "gzip", "zstd", "blosc-lz4", "blosc-zstd"]
RECONSTRUCT = [
    step("httomolibgpu.prep.normalize.dark_flat_field_correction"),
    step("httomolibgpu.prep.normalize.minus_log"),
    step("httomolibgpu.recon.algorithm.LPRec3d_tomobar", center=22.0),
]


def save(**parameters):
    return step("sinoflow.io.save_to_zarr", **parameters)


@pytest.fixture
def run(phantom, run_pipeline, tmp_path):
    """Run the steps on a scan whose sizes are all odd, and return the run folder."""
    phantom(31, 13, 45)

    def run_steps(steps, *flags, folder="run"):
        run_pipeline("scan.nxs", [LOADER, *steps], *flags, name=folder)
        return tmp_path / folder

    return run_steps


def halved(volume):
    padded = np.pad(volume.astype("f8"), [(0, n % 2) for n in volume.shape], constant_values=np.nan)
    z, y, x = (n // 2 for n in padded.shape)
    means = np.nanmean(padded.reshape(z, 2, y, 2, x, 2), axis=(1, 3, 5))
    return (means if volume.dtype.kind == "f" else np.rint(means)).astype(volume.dtype)


def assert_pyramid(store, volume, levels):
    group = zarr.open_group(store, mode="r")
    assert sorted(group.array_keys()) == [str(level) for level in range(levels)]
    np.testing.assert_array_equal(group["0"][...], volume, strict=True)
    for level in range(1, levels):
        expected = halved(group[str(level - 1)][...])
        np.testing.assert_allclose(group[str(level)][...], expected, rtol=2e-7, strict=True)


def test_every_format_and_codec_holds_the_reconstruction(run):
    cases = [(version, codec) for version in (2, 3) for codec in CODECS]
    steps = [
        save(
            name=f"{codec}{version}",
            zarr_format=version,
            codec=codec,
            chunks=[5, 32, 24],
            resolution_levels=3,
        )
        for version, codec in cases
    ]
    folder = run([*RECONSTRUCT, *steps])
    volume = saved_in(folder).transpose(1, 0, 2)
    assert volume.std() > 0
    for version, codec in cases:
        store = folder / f"{codec}{version}.zarr"
        assert_pyramid(store, volume, 3)
        array = zarr.open_array(store / "0", mode="r")
        assert (array.metadata.zarr_format, array.chunks) == (version, (5, 32, 24))
        assert len(array.compressors) == (codec != "none")
        assert codec == "none" or all(word in str(array.compressors).lower() for word in codec.split("-"))


def test_every_level_of_compression_reads_back(run):
    cases = [(codec, level) for codec in CODECS[1:] for level in range(1, 10)]
    steps = [
        save(name=f"{codec}{level}", codec=codec, level=level, chunks=[16, 64, 64]) for codec, level in cases
    ]
    folder = run([*RECONSTRUCT, *steps])
    volume = saved_in(folder).transpose(1, 0, 2)
    for codec, level in cases:
        array = zarr.open_array(folder / f"{codec}{level}.zarr/0", mode="r")
        np.testing.assert_array_equal(array[...], volume)
        assert f"level={level}" in str(array.compressors)


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_integers_keep_their_type_along_either_axis(run, bits):
    rescale = saving(step("httomolib.misc.rescale.rescale_to_int", bits=bits))
    steps = [
        save(name="projections", axis=0, zarr_format=2, chunks=[1, 64, 64], resolution_levels=8),
        save(name="sinograms.zarr", axis=1, resolution_levels=2),
    ]
    folder = run([*RECONSTRUCT[:1], rescale, *steps])
    volume = saved_in(folder)
    assert_pyramid(folder / "projections.zarr", volume, 8)
    assert_pyramid(folder / "sinograms.zarr", volume.transpose(1, 0, 2), 2)


def test_ome_metadata_places_each_level(run):
    folder = run([save(resolution_levels=3, pixel_size=1.5), save(name=2, zarr_format=2)])
    group = zarr.open_group(folder / "volume.zarr", mode="r")
    assert group.attrs["ome"]["version"] == "0.5"
    (image,) = group.attrs["ome"]["multiscales"]
    assert image["axes"] == [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    for dataset, scale, shift in zip(image["datasets"], [1.5, 3, 6], [0, 0.75, 2.25], strict=True):
        assert group[dataset["path"]].metadata.dimension_names == ("z", "y", "x")
        assert dataset["coordinateTransformations"] == [
            {"type": "scale", "scale": [scale] * 3},
            {"type": "translation", "translation": [shift] * 3},
        ]
    (image,) = zarr.open_group(folder / "2.zarr", mode="r").attrs["multiscales"]
    assert image["version"] == "0.4"
    assert image["axes"] == [{"name": name, "type": "space"} for name in "zyx"]


def test_the_bytes_depend_on_neither_blocks_nor_threads(run):
    steps = [*RECONSTRUCT, save(chunks=[3, 16, 32], resolution_levels=3)]

    def files(*flags, folder):
        return contents_of(run(steps, *flags, folder=folder) / "volume.zarr")

    roomy = files("--threads", 1, folder="roomy")
    assert len(roomy) > 30
    assert files("--threads", 3, "--max-cpu-slices", 2, folder="tight") == roomy


@pytest.mark.parametrize("flags", [(), ("--compress-intermediate",)])
def test_the_unit_is_saved_as_far_as_the_steps_keep_it(run, flags):
    in_true_units = step("sinoflow.methods.reconstruct", pixel_size=2)
    median = saving(step("httomolibgpu.misc.corr.median_filter"))
    to_int = saving(step("httomolib.misc.rescale.rescale_to_int"))
    folder = run([*RECONSTRUCT[:2], in_true_units, median, save(resolution_levels=2), to_int], *flags)

    for method in ["reconstruct", "median_filter", "rescale_to_int"]:
        (path,) = folder.glob(f"*{method}.h5")
        with h5py.File(path) as file:
            assert file["data"].attrs["units"] == "1/cm"
            assert ("scale_factor" in file["data"].attrs) == (method == "rescale_to_int")
    group = zarr.open_group(folder / "volume.zarr", mode="r")
    assert [group[level].attrs["units"] for level in "01"] == ["1/cm", "1/cm"]
