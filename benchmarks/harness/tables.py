"""Print what was measured."""

from collections.abc import Sequence
from statistics import median

from harness.machine import Rates
from harness.phantom import worst_of
from harness.process import MIB
from harness.runs import OwnRun, Run
from harness.stages import Stage


def median_seconds(runs: Sequence[Run]) -> float:
    return median(run.usage.seconds for run in runs)


def peak_mib(runs: Sequence[Run]) -> float:
    return max(run.usage.peak_bytes for run in runs) / MIB


def show_rates(threads: int, rates: Rates) -> None:
    print(
        f"With --threads {threads}: {rates.operations / 1e9:.0f} G multiply-adds/s;"
        f" memory {rates.memory_bytes / 1e9:.1f} GB/s;"
        f" the disk reads {rates.disk_read_bytes / 1e9:.2f} GB/s"
        f" and writes {rates.disk_write_bytes / 1e9:.2f} GB/s"
    )


def show_runs(title: str, runs: Sequence[Run]) -> None:
    times = [run.usage.seconds for run in runs]
    print(
        f"\n{title}: {median(times):.3f} s, the median of {len(runs)} ({min(times):.3f} to {max(times):.3f})"
    )
    processor_seconds = median(run.usage.processor_seconds for run in runs)
    print(f"  {processor_seconds:.2f} s of processor time; peak {peak_mib(runs):.0f} MiB")
    for verb, counters in ("read", "rchar syscr read_bytes"), ("wrote", "wchar syscw write_bytes"):
        asked, calls, disk = (median(run.usage.io[name] for run in runs) for name in counters.split())
        print(f"  {verb} {asked / MIB:.0f} MiB in {calls:.0f} calls; the disk {verb} {disk / MIB:.0f} MiB")
    if checked := [run.likeness for run in runs if run.likeness]:
        worst = worst_of(checked)
        verdict = "matches the phantom" if worst.is_right else "WRONG VOLUME"
        print(
            f"  {verdict}: at worst, slice {worst.row} has a correlation of {worst.correlation:.3f}", end=" "
        )
        print(f"and a gain of {worst.gain:.2f}")
    else:
        print("  the volume was not checked")


def show_plan(run: OwnRun) -> None:
    spilled = sum(section["spilled_bytes"] for section in run.report["sections"])
    planned = run.report["planned_peak_bytes"]
    print(f"  planned a peak of {planned / MIB:.0f} MiB; spilled {spilled / MIB:.0f} MiB")


def show_ratios(runs: Sequence[Run], other: str, seconds: float, mib: float) -> None:
    print(
        f"  {seconds / median_seconds(runs):.1f} times as fast as {other} ({seconds:.1f} s, {mib:.0f} MiB),",
        end=" ",
    )
    print(f"in {peak_mib(runs) / mib:.0%} of its memory")


def stage_medians(runs: list[list[Stage]]) -> list[Stage]:
    return [
        Stage(same[0].name, median(each.seconds for each in same), same[0].floor)
        for same in zip(*runs, strict=True)
    ]


def ratio(numerator: float, denominator: float) -> str:
    return f"{numerator / denominator:8.2f}" if denominator > 0 else f"{'':8}"


def show_floors(stages: list[Stage]) -> None:
    print(f"  {'':32}{'seconds':>8}{'floor':>8}{'ratio':>8}  floor set by")
    for stage in stages:
        floor = stage.floor
        beside = f"{floor.seconds:8.3f}{ratio(stage.seconds, floor.seconds)}  {floor.limit}"
        print(f"  {stage.name:32}{stage.seconds:8.3f}{beside}".rstrip())


def show_scaling(title: str, few: list[Stage], many: list[Stage]) -> None:
    print(f"\n{title}\n  {'':32}{'seconds':>16}{'ratio':>8}")
    for before, after in zip(few, many, strict=True):
        speedup = ratio(before.seconds, after.seconds)
        print(f"  {before.name:32}{before.seconds:8.3f}{after.seconds:8.3f}{speedup}")
