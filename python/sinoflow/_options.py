"""The command's flags as keywords. The command's own parser reads their values."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

import numpy as np

from ._core import Error, to_yaml
from ._values import PathLike, plain


class Limits(TypedDict, total=False):
    max_memory: str | int | None
    threads: int | None


class DeviceOptions(Limits, total=False):
    device: Literal["auto", "cpu", "cuda"] | None
    gpu_id: int | None
    max_gpu_memory: str | int | None


class MemoryOptions(DeviceOptions, total=False):
    reslice_dir: PathLike | None
    continuous_scan_subset: tuple[int, int] | None
    max_cpu_slices: int | None


class ExportOptions(DeviceOptions, total=False):
    bits: Literal[8, 16, 32] | None
    limits: tuple[float, float] | None
    bin: int | None
    overwrite: bool
    resume: bool


class SavingOptions(MemoryOptions, total=False):
    timeout: float | None
    save_all: bool
    recon_filename_stem: str | None
    frames_per_chunk: int | None
    compress_intermediate: bool
    save_snapshots: bool
    bits_sweep_images: Literal[8, 16, 32] | None


class BatchOptions(SavingOptions, total=False):
    watch: PathLike | None


class RunOptions(SavingOptions, total=False):
    output_folder_name: str | None
    resume: bool
    series: bool
    follow: bool
    monitor: Literal["summary", "bench"] | None
    monitor_output: PathLike | None


class PlanOptions(RunOptions, total=False):
    ranks: int | None


def flags_of(
    function: str, options: Mapping[str, object], kind: type, other_keywords: Iterable[str] = ()
) -> list[str]:
    known = kind.__annotations__
    flags = []
    for name, value in options.items():
        if name not in known:
            raise TypeError(
                f"{function}() has no keyword '{name}'; it has {', '.join([*other_keywords, *known])}"
            )
        flag = "--" + name.replace("_", "-")
        if known[name] is bool:
            if not isinstance(value, bool | np.bool_ | None):
                raise Error(f"'{name}' is {value!r}, but must be True or False")
            flags += [flag] * bool(value)
        elif name in ("continuous_scan_subset", "limits") and value is not None:
            if not isinstance(value, tuple | list) or len(value) != 2:
                raise Error(
                    f"'{name}' is {value!r}, but must be "
                    f"{'(low, high)' if name == 'limits' else '(start, stop)'}"
                )
            flags += [flag, *(_word(end, name) for end in value)]
        elif value is not None:
            flags.append(f"{flag}={_word(value, name)}")
    return flags


def _word(value: object, name: str) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    word = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if not word or "\0" in word:
        raise Error(f"'{name}' is {word!r}, which it cannot be")
    return word


def overrides_of(values: Mapping[str, Any] | None) -> list[str]:
    """Text stays text, unless it starts a sweep."""
    if not isinstance(values, Mapping | None):
        raise Error("'set' must be a dictionary\n  For example: set={'reconstruct.center': 1279.5}")
    flags = []
    for name, value in (values or {}).items():
        is_sweep = isinstance(value, str) and value.startswith("!Sweep")
        flags.append(f"--set={name}={value if is_sweep else to_yaml(plain(value, repr(name)))}")
    return flags
