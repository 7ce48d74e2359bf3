"""Put an input into the page cache, or take it out."""

import os
from pathlib import Path


def fill(path: Path) -> None:
    """Read a file or a folder, so that no program fetches from the disk what the next finds in memory."""
    room = bytearray(2**20)
    for each in filter(Path.is_file, [path, *path.rglob("*")]):
        with each.open("rb", buffering=0) as file:
            while file.readinto(room):
                pass


def evict(path: Path) -> None:
    """Of this file alone, so it needs no privilege and the programs themselves stay cached."""
    with path.open("rb") as file:
        os.fdatasync(file.fileno())  # The kernel drops only clean pages.
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
