#!/usr/bin/env python3
"""Time writing a scan to S3, and `moments` from there, beside zarr-python and xarray with dask.

The server is SeaweedFS on loopback, behind a proxy that delays each request. Both share the cores
with what is timed.
"""

import argparse
import importlib
import os
import statistics
import sys
import tempfile
from pathlib import Path

from harness.process import MIB, measure

HERE = Path(__file__).resolve().parent
LEAST_GAIN, MOST_MEMORY = 2, 0.25

# A frame in each chunk, with the codec and the level that sinoflow uses.
WRITE_SCAN = """
import sys, dask.array, h5py, xarray, zarr
frames = h5py.File(sys.argv[1])["entry/data/data"]
codec = zarr.codecs.BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")
chunk = (1, *frames.shape[1:])
shard = (max(2**24 // frames[0].nbytes, 1), *chunk[1:])
if sys.argv[3] == "xarray":
    data = xarray.Dataset({"data": (("angle", "y", "x"), dask.array.from_array(frames, chunks=shard))})
    data.to_zarr(sys.argv[2], mode="w", encoding={"data": {"chunks": chunk, "compressors": codec}})
else:
    array = zarr.create_array(sys.argv[2], shape=frames.shape, dtype=frames.dtype, chunks=chunk,
                              compressors=codec, shards=shard if sys.argv[3] == "shards" else None)
    for start in range(0, len(frames), 16 * shard[0]):
        array[start : start + 16 * shard[0]] = frames[start : start + 16 * shard[0]]
"""
MAKE_FLOW = """
import sys, numpy, zarr
group, random = zarr.open_group(sys.argv[1], mode="w"), numpy.random.default_rng(0)
for name in "uv":
    array = group.create_array(name, shape=(int(sys.argv[2]), 500, 500), chunks=(4, 500, 500),
                               dtype="float64", dimension_names=("time", "j", "i"))
    array[...] = random.random(array.shape)
zarr.consolidate_metadata(group.store)
"""
MEAN_PRODUCTS = """
import sys, xarray
data = xarray.open_zarr(sys.argv[1])
products = xarray.Dataset({"u_u": data.u * data.u, "u_v": data.u * data.v, "v_v": data.v * data.v})
products.mean("time").compute()
"""


def compare(commands: dict[str, list[str | Path]], repeats: int) -> None:
    """The first is ours. They take turns, and `{}` in a word becomes the number of the turn."""
    turns = [
        [measure([str(word).replace("-{}", f"-{turn}") for word in words]) for words in commands.values()]
        for turn in range(repeats)
    ]
    figures = [
        (statistics.median(run.seconds for run in runs), max(run.peak_bytes for run in runs))
        for runs in zip(*turns, strict=True)
    ]
    for name, (seconds, peak) in zip(commands, figures, strict=True):
        gain, share = seconds / figures[0][0], figures[0][1] / peak
        ratios = f"  we are {gain:.1f} times as fast, in {share:.2f} of its memory"
        print(
            f"{name:28}{seconds:6.2f} s{peak // MIB:6} MiB",
            ratios * (not name.startswith("sinoflow")),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--program", type=Path, default=HERE.parent / "build" / "sinoflow")
    add("--shape", nargs=3, default=["1801", "64", "2560"], metavar=("ANGLES", "ROWS", "COLUMNS"))
    add("--length", default="200", help="of the two arrays for moments, which take 2 MB for each")
    add("--delay", type=float, default=0.03, help="the seconds that are added to each request")
    add("--max-memory", default="128M")
    add("--repeats", type=int, default=3)
    add("--folder", type=Path, default=HERE.parent / "build")
    options = parser.parse_args()
    sys.path.append(str(HERE.parent / "tests/interop"))
    servers = importlib.import_module("object_server")
    print(f"The targets: {LEAST_GAIN} times as fast, in {MOST_MEMORY} of the memory.")
    with (
        tempfile.TemporaryDirectory(dir=options.folder) as temporary,
        servers.seaweedfs(Path(temporary)) as port,
        servers.Proxy(port) as proxy,
    ):
        scan, result = Path(temporary) / "scan.nxs", Path(temporary) / "moments.h5"
        os.environ.update(servers.settings_for(port))
        sizes = [
            f"--{axis}={size}"
            for axis, size in zip(["angles", "rows", "columns"], options.shape, strict=True)
        ]
        measure([options.program, "phantom", scan, *sizes])
        python, flow = [sys.executable, "-c"], "s3://private/flow.zarr"
        measure([*python, MAKE_FLOW, flow, options.length])
        os.environ.update(servers.settings_for(proxy.port))
        proxy.delay = options.delay
        bound = f"--max-memory={options.max_memory}"
        ways = {"zarr-python": "chunks", "zarr-python, in shards": "shards", "xarray with dask": "xarray"}
        compare(
            {
                "sinoflow convert": [options.program, "convert", scan, "s3://private/ours-{}.zarr", bound],
                **{
                    name: [*python, WRITE_SCAN, scan, f"s3://private/{way}-{{}}.zarr", way]
                    for name, way in ways.items()
                },
            },
            options.repeats,
        )
        compare(
            {
                "sinoflow moments": [
                    options.program,
                    "moments",
                    flow,
                    "u",
                    "v",
                    "--out",
                    result,
                    "--overwrite",
                    bound,
                ],
                "xarray with dask": [*python, MEAN_PRODUCTS, flow],
            },
            options.repeats,
        )


if __name__ == "__main__":
    main()
