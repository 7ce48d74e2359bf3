#!/usr/bin/env python3
"""Run clang-tidy on every compile command of a build folder, or on those whose path holds one of some words.

scripts/tidy.py BUILD_FOLDER [WORD...]
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# scripts/lint installs it.
CLANG_TIDY = ROOT / "build/clang/bin/clang-tidy"


def findings(entry: dict[str, str]) -> str:
    # Warnings and tuning are the compiler's business, and clang does not know all of g++'s flags.
    unwanted = ("-W", "-fsched", "-mmove-max", "-mstore-max")
    command = shlex.split(entry["command"])
    flags = [flag for flag in command[1 : command.index("-o")] if not flag.startswith(unwanted)]
    tidy = [
        str(CLANG_TIDY),
        "--quiet",
        f"--config-file={ROOT / '.clang-tidy'}",
        entry["file"],
        "--",
        *flags,
        "-w",
    ]
    done = subprocess.run(tidy, capture_output=True, text=True, check=False)
    return "" if done.returncode == 0 else done.stdout + done.stderr


def main() -> int:
    build, *words = sys.argv[1:]
    entries = [
        entry
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        if not entry["file"].endswith(".cu") and (not words or any(word in entry["file"] for word in words))
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = "".join(pool.map(findings, entries))
    print(found or f"{len(entries)} compile commands are clean")
    return 1 if found or not entries else 0


if __name__ == "__main__":
    sys.exit(main())
