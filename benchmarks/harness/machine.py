"""Measure the rates that no program can pass on this machine."""

import json
import mmap
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from fcntl import F_SETFL, fcntl
from pathlib import Path

from harness import page_cache

REQUEST_BYTES = 16 * 2**20
REQUESTS_AT_ONCE = 4
TRIES = 3


@dataclass
class Rates:
    """Each in a second, and the best of a few tries."""

    operations: float  # Multiply-adds of single floats.
    memory_bytes: float  # Read plus written.
    disk_read_bytes: float
    disk_write_bytes: float


def processor_rates(benchmarks: Path, threads: int) -> tuple[float, float]:
    flags = ["--benchmark_format=json", "--benchmark_min_time=0.1", f"--benchmark_repetitions={TRIES}"]
    output = subprocess.run([benchmarks, *flags, str(threads)], check=True, stdout=subprocess.PIPE).stdout
    tries = [each for each in json.loads(output)["benchmarks"] if each["run_type"] == "iteration"]
    operations, memory = (
        max(each.get(key, 0) for each in tries) for key in ["items_per_second", "bytes_per_second"]
    )
    return operations, memory


def disk_rates(folder: Path, size: int) -> tuple[float, float]:
    """Of a few large requests at a time, past the page cache where the file system allows that."""
    offsets = range(0, size, REQUEST_BYTES)
    with (
        tempfile.NamedTemporaryFile(dir=folder) as file,
        mmap.mmap(-1, REQUEST_BYTES) as request,
        ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
    ):
        request.write(os.urandom(REQUEST_BYTES))
        with suppress(OSError):
            fcntl(file, F_SETFL, os.O_DIRECT)
        os.posix_fallocate(file.fileno(), 0, len(offsets) * REQUEST_BYTES)
        start = time.perf_counter()
        written = sum(pool.map(lambda offset: os.pwrite(file.fileno(), request, offset), offsets))
        page_cache.evict(Path(file.name))
        middle = time.perf_counter()
        read = sum(pool.map(lambda offset: os.preadv(file.fileno(), [request], offset), offsets))
        return read / (time.perf_counter() - middle), written / (middle - start)


def measure_rates(benchmarks: Path, threads: list[int], folder: Path, disk_bytes: int) -> dict[int, Rates]:
    """For each number of threads."""
    if not benchmarks.exists():
        raise SystemExit(f"error: there is no {benchmarks}; build the target {benchmarks.name}")
    reads, writes = zip(*(disk_rates(folder, disk_bytes) for _ in range(TRIES)), strict=True)
    return {count: Rates(*processor_rates(benchmarks, count), max(reads), max(writes)) for count in threads}
