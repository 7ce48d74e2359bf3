"""One call of the engine. It runs on a thread of its own, so that the caller's can take Ctrl-C."""

import sys
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar

from numpy.typing import NDArray

from ._core import Task
from ._process import engine_call
from ._progress import ProgressBar

if TYPE_CHECKING:
    from ._user_methods import UserMethod

Result = TypeVar("Result")
# A path, or (projections, darks, flats, degrees).
Source = str | tuple[NDArray[Any], NDArray[Any] | None, NDArray[Any] | None, list[float]]
_PACKAGE = str(Path(__file__).parent) + "/"
_SECONDS_BETWEEN_LOOKS = 0.1


def warn(message: str) -> None:
    """On behalf of the user's line that has called into the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


@dataclass
class Job:
    scan: Source
    flags: list[str]
    # A name or a path, or the steps, each after the words by which a message names it.
    pipeline: str | list[tuple[str, Any]] = "standard"
    methods: list["UserMethod"] = field(default_factory=list)
    # What a user's method has raised. The engine knows it only as text.
    raised: list[BaseException] = field(default_factory=list)
    # The thread that is within a user's function, if any.
    thread_in_function: int | None = None

    def carry_out_at_once(self, work: Callable[[Task], Result]) -> Result:
        """On this thread, for work that takes too little time to be stopped."""
        task = Task(self)
        try:
            with engine_call():
                return work(task)
        finally:
            for message in task.take_warnings():
                warn(message)

    def carry_out(self, work: Callable[[Task], Result]) -> Result:
        task = Task(self)
        results: list[Result] = []
        failures: list[BaseException] = []
        ended = threading.Event()

        def work_and_end() -> None:
            try:
                with engine_call(task.stop):
                    results.append(work(task))
            except BaseException as failure:
                failures.append(failure)
            finally:
                ended.set()

        thread = threading.Thread(target=work_and_end, name="sinoflow")
        try:
            thread.start()
            _watch(task, ended)
            if failures:
                raise (self.raised or failures)[0]
            return results.pop()
        except BaseException as failure:
            task.stop()
            # It first stores what a resume can use. A second Ctrl-C leaves it to do so by itself.
            if thread.is_alive() and not ended.wait(2 * _SECONDS_BETWEEN_LOOKS):
                self._interrupt_function()
                thread.join()
            if isinstance(failure, KeyboardInterrupt) and (line := task.state(0)["title"]).startswith(
                "Stopped"
            ):
                print(line, file=sys.stderr)
            raise
        finally:
            # Their tracebacks hold this job, in a cycle that goes through the engine.
            self.raised.clear()
            failures.clear()

    def _interrupt_function(self) -> None:
        import ctypes

        if (thread := self.thread_in_function) is not None:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
            )


def _watch(task: Task, ended: threading.Event) -> None:
    with ProgressBar(task) as bar:
        while True:
            has_ended = ended.wait(_SECONDS_BETWEEN_LOOKS)
            for message in task.take_warnings():
                bar.erase()
                warn(message)
            if has_ended:
                return
            bar.update()
