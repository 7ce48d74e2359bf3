#!/usr/bin/env python3
"""Time `sinoflow moments` beside xarray with dask, on two float64 arrays in chunks of 145 MiB."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import page_cache
from harness.process import MIB, measure

HERE = Path(__file__).resolve().parent
CHUNK_LENGTH = 10

# The other programs run in processes of their own, so that each peak is theirs alone.
MAKE_STORE = """
import sys, numpy, zarr
store, length, step, codec = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
compressors = {"zstd": "auto", "blosc": zarr.codecs.BloscCodec(cname="lz4", shuffle="shuffle"), "none": None}
group, random = zarr.open_group(store, mode="w"), numpy.random.default_rng(0)
for name in "uv":
    array = group.create_array(name, shape=(length, 1, 987, 1920), chunks=(step, 1, 987, 1920),
                               dtype="float64", dimension_names=("time", "face", "j", "i"),
                               compressors=compressors[codec])
    for start in range(0, length, step):
        array[start : start + step] = random.random((min(step, length - start), 1, 987, 1920))
"""
XARRAY_PRODUCTS = """
import sys, dask, xarray
data = xarray.open_zarr(sys.argv[1], consolidated=False)
products = xarray.Dataset({"u_u": data.u * data.u, "u_v": data.u * data.v, "v_v": data.v * data.v})
with dask.config.set(scheduler="threads", num_workers=int(sys.argv[2])):
    products.mean(data.u.dims[0]).compute()
"""


def report(name: str, command: list[str], store: Path, repeats: int) -> float:
    """Print the figures of several runs, and return the median time."""
    runs = []
    for _ in range(repeats):
        page_cache.fill(store)
        runs.append(measure(command))
    times = [run.seconds for run in runs]
    median = statistics.median_low(times)
    peak = max(run.peak_bytes for run in runs) / MIB
    middle = runs[times.index(median)]
    print(f"{name}: {median:.2f} s ({min(times):.2f} to {max(times):.2f})")
    print(f"  {middle.processor_seconds:.1f} s of processor time, peak {peak:.0f} MiB")
    print(f"  {middle.io['read_bytes'] / MIB:.0f} MiB read from the disk", flush=True)
    return median


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--program", type=Path, default=HERE.parent / "build" / "sinoflow")
    add("--store", type=Path, help="with arrays u and v; default: random ones, written by zarr-python")
    add("--length", type=int, default=200, help="of the random arrays, which take 29 MiB of disk for each")
    add("--codec", choices=["zstd", "blosc", "none"], default="zstd", help="default: as zarr-python 3")
    add("--max-memory", default="768M")
    add("--threads", default="2")
    add("--repeats", type=int, default=3)
    add("--folder", type=Path, default=HERE.parent / "build", help="on the disk to measure")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(dir=options.folder) as temporary:
        folder = Path(temporary)
        store = str(options.store or folder / "flow.zarr")
        if not options.store:
            make = [sys.executable, "-c", MAKE_STORE, store, str(options.length), str(CHUNK_LENGTH)]
            subprocess.run([*make, options.codec], check=True)
            subprocess.run(["sync", "--file-system", store], check=True)
        flags = ["--overwrite", "--max-memory", options.max_memory, "--threads", options.threads]
        moments = [str(options.program), "moments", store, "u", "v", "--out", str(folder / "out.h5"), *flags]
        ours = report("sinoflow, all 11 results, on disk", moments, Path(store), options.repeats)
        products = [sys.executable, "-c", XARRAY_PRODUCTS, store, options.threads]
        theirs = report("xarray with dask, the 3 mean products", products, Path(store), options.repeats)
        print(f"sinoflow is {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
