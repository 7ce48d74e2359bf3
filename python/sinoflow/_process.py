"""Keep calls of the engine safe from the two things that end threads without notice: a fork, and the exit."""

import atexit
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._core import Error

# For each call in progress, what stops it.
_running: dict[object, Callable[[], None]] = {}
_has_lost_threads = False
_is_exiting = False


@contextmanager
def engine_call(stop: Callable[[], None] = lambda: None) -> Iterator[None]:
    if _has_lost_threads:
        raise Error(
            "this process was forked while another thread was in a call of sinoflow\n"
            '  Start it with multiprocessing.get_context("spawn") or "forkserver".'
        )
    key = object()
    _running[key] = stop
    try:
        _end_thread_if_exiting()
        yield
    finally:
        del _running[key]
        _end_thread_if_exiting()


def _end_thread_if_exiting() -> None:
    if _is_exiting and threading.current_thread() is not threading.main_thread():
        raise SystemExit


def _after_fork() -> None:
    global _has_lost_threads
    _has_lost_threads |= bool(_running)


@atexit.register
def _stop_daemons() -> None:
    """Python would end their threads in the middle of the engine's code."""
    global _is_exiting
    _is_exiting = True
    while _running and not _has_lost_threads:
        for stop in list(_running.values()):
            stop()
        time.sleep(0.01)


os.register_at_fork(after_in_child=_after_fork)
