"""The pieces with which a scan, a plan and a run show themselves in a notebook. All text is escaped."""

import base64
import html
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import format_size, picture_of

PICTURE_SIDE = 512


def _escaped(text: object) -> str:
    # A path need not be UTF-8, but a notebook must.
    return html.escape(str(text).encode(errors="replace").decode())


def table(facts: Mapping[str, object]) -> str:
    cell = 'style="text-align:left"'
    rows = (
        f"<tr><th {cell}>{_escaped(name)}</th><td {cell}>{_escaped(fact)}</td></tr>"
        for name, fact in facts.items()
    )
    return f"<table>{''.join(rows)}</table>"


def figure(image: NDArray[Any], caption: str) -> str:
    down, across = (-(-length // PICTURE_SIDE) for length in image.shape)
    small = np.ascontiguousarray(image[np.newaxis, ::down, ::across], np.float32)
    source = "data:image/png;base64," + base64.b64encode(picture_of(small)).decode()
    return (
        '<figure style="display:inline-block;margin:0 1em 1em 0;vertical-align:top">'
        f'<img src="{source}" alt="{_escaped(caption)}" '
        f'style="width:360px;max-height:360px;aspect-ratio:{image.shape[1]}/{image.shape[0]}">'
        f"<figcaption>{_escaped(caption)}</figcaption></figure>"
    )


def bars(sizes: Mapping[str, int]) -> str:
    """A chart of sizes in bytes."""
    largest = max(sizes.values())
    rows = "".join(
        f'<text x="0" y="{24 * row + 16}">{_escaped(name)}</text>'
        f'<rect x="200" y="{24 * row + 3}" width="{300 * size / largest:.1f}" height="17" fill="#4878a8"/>'
        f'<text x="{206 + 300 * size / largest:.1f}" y="{24 * row + 16}">{format_size(size)}</text>'
        for row, (name, size) in enumerate(sizes.items())
    )
    return f'<svg width="600" height="{24 * len(sizes)}" font-size="13" fill="currentColor">{rows}</svg>'


def preformatted(text: str) -> str:
    return f"<pre>{_escaped(text)}</pre>"
