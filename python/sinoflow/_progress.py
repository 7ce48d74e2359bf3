"""A progress bar for work that takes long: in a notebook's cell, on a terminal, or as lines in a log."""

import html
import os
import sys
import time
from typing import Any

from ._core import Task

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_LINES = 30


class ProgressBar:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._since = time.monotonic()
        self._is_on_terminal = False
        self._display: Any = None

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *exception: object) -> None:
        self.erase()
        if self._display is not None:
            self._display.update({"text/html": "", "text/plain": ""}, raw=True)

    def update(self) -> None:
        seconds = time.monotonic() - self._since
        if seconds < _SECONDS_BEFORE_BAR or sys.stderr is None:
            return
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        is_terminal = sys.stderr.isatty()
        state = self._task.state(
            (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1 if is_terminal else 0
        )
        if "total" not in state:
            return
        if hasattr(shell, "kernel"):
            self._show_in_cell(state)
        elif is_terminal:
            print(f"\r{state['bar']}\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_on_terminal = True
        elif seconds >= _SECONDS_BETWEEN_LINES:
            print(state["line"], file=sys.stderr)
            self._since = time.monotonic()

    def erase(self) -> None:
        if self._is_on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        self._is_on_terminal = False

    def _show_in_cell(self, state: dict[str, Any]) -> None:
        bar = f'<progress value="{state["done"]}" max="{state["total"]}"></progress>'
        line, title = html.escape(state["line"]), html.escape(state["title"])
        bundle = {"text/html": f"{bar} {line}<br>{title}", "text/plain": state["line"]}
        if self._display is None:
            self._display = sys.modules["IPython"].display.display(bundle, raw=True, display_id=True)
        else:
            self._display.update(bundle, raw=True)
