"""Draw a run's resident memory against time as SVG, with its budget and the handoffs between its sections."""

from html import escape
from itertools import accumulate, count, pairwise

from harness.process import MIB
from harness.runs import OwnRun

WIDTH, HEIGHT = 720, 300
LEFT, RIGHT, TOP, BOTTOM = 64, 700, 56, 256
MOST_POINTS = 320
GREY, BLUE, RED = "#57606a", "#0969da", "#cf222e"


def ticks(end: float, steps: list[float]) -> list[float]:
    step = next(each for each in steps if end / each < 8)
    return [index * step for index in range(int(end / step) + 1)]


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = GREY) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def line(x0: float, y0: float, x1: float, y1: float, colour: str, dashes: str = "none") -> str:
    return f'<path d="M{x0:.0f} {y0:.0f}L{x1:.0f} {y1:.0f}" stroke="{colour}" stroke-dasharray="{dashes}"/>'


def thinned(samples: list[tuple[float, int]]) -> list[tuple[float, int]]:
    """The highest of each few, so that no peak is hidden."""
    few = len(samples) // MOST_POINTS + 1
    return [
        max(samples[first : first + few], key=lambda sample: sample[1])
        for first in range(0, len(samples), few)
    ]


def memory_plot(title: str, run: OwnRun) -> str:
    duration, budget = run.usage.seconds, run.report["budget_bytes"]

    def x(seconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * seconds / duration

    def y(size: float) -> float:
        return float(BOTTOM - (BOTTOM - TOP) * size / (1.12 * budget))

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        f' viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(
            LEFT,
            22,
            f"{title}: resident memory, with a peak of {run.usage.peak_bytes / MIB:.0f} MiB",
            "start",
            "black",
        ),
        text(LEFT - 8, TOP - 8, "MiB", "end"),
        text((LEFT + RIGHT) / 2, BOTTOM + 34, "seconds"),
    ]
    for mib in ticks(budget / MIB, [2**power for power in range(32)]):
        parts += [
            line(LEFT, y(mib * MIB), RIGHT, y(mib * MIB), "#e5e8eb"),
            text(LEFT - 8, y(mib * MIB) + 4, f"{mib:.0f}", "end"),
        ]
    for second in ticks(duration, [digit * 10.0**power for power in range(-2, 6) for digit in (1, 2, 5)]):
        parts.append(text(x(second), BOTTOM + 17, f"{second:g}"))

    samples = [(0, 0), *thinned(run.usage.samples), (duration, 0)]
    points = " ".join(f"{x(second):.0f},{y(size):.0f}" for second, size in samples)
    parts.append(f'<polygon points="{points}" fill="{BLUE}" fill-opacity="0.15" stroke="{BLUE}"/>')
    parts += [
        line(LEFT, y(budget), RIGHT, y(budget), RED),
        text(RIGHT, y(budget) - 6, "--max-memory", "end", RED),
    ]

    # Planning comes before the first section, and next to nothing after the last.
    lengths = [section["seconds"] for section in run.report["sections"]]
    edges = accumulate(lengths, initial=run.report["seconds"] - sum(lengths))
    for number, section, (start, end) in zip(count(1), run.report["sections"], pairwise(edges)):
        if number > 1:
            parts.append(line(x(start), TOP - 20, x(start), BOTTOM, GREY, "4 3"))
        label = f"{number}: by {section['pattern']}" if x(end) - x(start) > 100 else str(number)
        parts.append(text(x((start + end) / 2), TOP - 8, label))
    return "\n".join([*parts, "</svg>\n"])
