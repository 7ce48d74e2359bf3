"""Run a command, and measure its time, memory and I/O with those of every process that it starts."""

import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MIB = 2**20
SAMPLING_SECONDS = 0.02
SAMPLES_PER_CENSUS = 25


@dataclass
class Usage:
    seconds: float
    processor_seconds: float
    # Exact for one process. For several it is their largest sampled sum, with shared pages counted in each.
    peak_bytes: int
    # Seconds and resident bytes.
    samples: list[tuple[float, int]]
    # The counters of /proc/PID/io.
    io: dict[str, int]


def descendants(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):  # It has just ended.
            parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(pid))
    found = children.get(root, [])
    for each in found:
        found.extend(children.get(each, []))
    return found


def resident_bytes(pid: int) -> int:
    try:
        return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGESIZE")
    except OSError:
        return 0


def sample_until(ended: threading.Event, root: int, start: float) -> list[tuple[float, int]]:
    samples: list[tuple[float, int]] = []
    family: list[int] = []
    while not ended.wait(SAMPLING_SECONDS):
        # Most processes start early, and listing them each time would slow down what is being timed.
        if len(samples) < SAMPLES_PER_CENSUS or len(samples) % SAMPLES_PER_CENSUS == 0:
            family = descendants(root)
        samples.append((time.perf_counter() - start, sum(map(resident_bytes, family))))
    return samples


def measure(command: Sequence[str | Path]) -> Usage:
    """Exits with the end of the command's output if it fails."""
    with (
        tempfile.NamedTemporaryFile() as usage,
        tempfile.TemporaryFile() as output,
        ThreadPoolExecutor(1) as sampler,
    ):
        # A child of ours would inherit our peak. One of GNU time's starts from almost nothing.
        timed = ["time", "--format", "%U %S %M", "--output", usage.name, *command]
        ended = threading.Event()
        start = time.perf_counter()
        with subprocess.Popen(timed, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
            samples = sampler.submit(sample_until, ended, process.pid, start)
            try:
                # Until it is reaped, its counters can be read, and they include its children's.
                os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
                seconds = time.perf_counter() - start
            finally:
                ended.set()
            counters = [line.split(":") for line in Path(f"/proc/{process.pid}/io").read_text().splitlines()]
        if process.returncode != 0:
            output.seek(0)
            last_words = output.read()[-2000:].decode(errors="replace")
            raise SystemExit(
                f"{last_words}\nerror: status {process.returncode} from {shlex.join(map(str, command))}"
            )
        user, system, peak_kib = usage.read().split()
    peak = max([int(peak_kib) * 1024, *(size for _, size in samples.result())])
    io = {name: int(count) for name, count in counters}
    return Usage(seconds, float(user) + float(system), peak, samples.result(), io)
