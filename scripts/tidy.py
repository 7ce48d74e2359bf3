#!/usr/bin/env python3
"""Run clang-tidy on every source file of a build folder, or on those whose path holds one of some words.

Nearly all of its time goes on library headers, so the files of a folder are checked as one translation unit.
Where that fails, from a finding or from two files having the same private name, each half is checked again.

    scripts/tidy.py BUILD_FOLDER [WORD...]
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Setting:
    """What files must have in common to be checked together."""

    folder: Path
    flags: tuple[str, ...]


def check(setting: Setting, files: list[str]) -> str:
    """Return the findings: nothing where the files are clean."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files)
        unit.flush()
        tidy = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        source = files[0] if len(files) == 1 else unit.name
        command = [*tidy, source, "--", *setting.flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return ""
    if len(files) == 1:
        return done.stdout + done.stderr
    return check(setting, files[: len(files) // 2]) + check(setting, files[len(files) // 2 :])


def main() -> int:
    build, *words = sys.argv[1:]
    groups: dict[Setting, list[str]] = defaultdict(list)
    for entry in json.loads(Path(build, "compile_commands.json").read_text()):
        file: str = entry["file"]
        if not file.endswith(".cpp") or (words and not any(word in file for word in words)):
            continue
        # Warnings are the compiler's business, and clang can read neither g++'s nor its precompiled header.
        command = shlex.split(re.sub(r"-include \S*cmake_pch.hxx", "", entry["command"]))
        flags = tuple(flag for flag in command[1 : command.index("-o")] if not flag.startswith("-W"))
        groups[Setting(Path(file).parent, (*flags, "-w"))].append(file)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = "".join(pool.map(check, groups.keys(), groups.values()))
    print(findings or f"{sum(map(len, groups.values()))} compile commands are clean")
    return 1 if findings or not groups else 0


if __name__ == "__main__":
    sys.exit(main())
