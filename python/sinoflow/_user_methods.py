"""Declaring a Python function as a method. python_method.cpp makes a step of it."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike

from ._calling import Caller
from ._core import Error
from ._job import Job
from ._parameters import Parameter, parameters_of

Function = TypeVar("Function", bound=Callable[..., Any])
Pattern = Literal["sinogram", "projection", "all"]
# The attribute of a function that holds its UserMethod.
MARK = "_sinoflow_method"
_DTYPES = ("float32", "uint8", "uint16", "uint32")
_MOST_HALO, _MOST_SCRATCH = 1024, 1024


@dataclass(frozen=True)
class UserMethod:
    function: Callable[..., Any]
    # The module and the name.
    key: tuple[str, str]
    parameters: list[Parameter]
    declaration: dict[str, Any]

    def start(self, job: Job | None, values: dict[str, Any], block_bytes: int, limit: int) -> Caller:
        arguments = {
            each.name: None if values[each.name] is None else each.convert(values[each.name])
            for each in self.parameters
        }
        # The command has no job.
        return Caller(
            self.function, arguments, self.declaration["scratch"], block_bytes, limit, job or Job("", [])
        )

    def as_called(self, function: Callable[..., Any] | None = None) -> "UserMethod":
        """With the decorators above ours: of `function`, or else of what its module has under its name."""
        outer = function or getattr(sys.modules.get(self.key[0]), self.key[1], None)
        if (
            callable(outer)
            and inspect.unwrap(outer, stop=lambda each: each is self.function) is self.function
        ):
            return replace(self, function=outer)
        return self

    def fingerprint(self) -> str:
        from ._fingerprint import fingerprint  # Its libraries are slow to import.

        return fingerprint(self.function, *(self.declaration[key] for key in ("pattern", "halo", "dtype")))


# A function that is defined again, as in a notebook, replaces the earlier one.
known: dict[tuple[str, str], UserMethod] = {}


@overload
def method(function: Function, /) -> Function: ...
@overload
def method(
    *, pattern: Pattern = "sinogram", scratch: float = 2, halo: int = 0, dtype: DTypeLike = "float32"
) -> Callable[[Function], Function]: ...
def method(
    function: Function | None = None,
    /,
    *,
    pattern: Pattern = "sinogram",
    scratch: float = 2,
    halo: int = 0,
    dtype: DTypeLike = "float32",
) -> Function | Callable[[Function], Function]:
    """Make a function a method that pipelines can name, with its module's name as `module_path`.

    The function gets a float32 block of (angles, rows, columns), and returns an array of that shape.

    pattern: the slices that it needs whole; "all" for a function of single pixels or lines.
    scratch: the most that its arrays take at once, the returned one included, in blocks.
    halo: the slices on either side that a slice's result depends on.
    dtype: that of its result: float32, uint8, uint16 or uint32.
    """

    def declare(function: Function) -> Function:
        name = getattr(function, "__name__", "")
        if not callable(function) or not (name.isidentifier() and name.isascii()):
            raise Error(f"{function!r} cannot be a method\n  It needs a plain name; give only keywords.")
        # A script has that name in the workers that multiprocessing spawns.
        module = "__main__" if function.__module__ == "__mp_main__" else function.__module__
        try:
            parameters = parameters_of(function)
            declaration = {
                "module": module,
                "name": name,
                "summary": (inspect.getdoc(function) or "A method in Python.").splitlines()[0],
                "parameters": [each.declaration for each in parameters],
                **_checked_needs(pattern, scratch, halo, dtype),
            }
        except Error as error:
            raise Error(f"{name}: {error}") from None
        declared = UserMethod(function, (module, name), parameters, declaration)
        known[declared.key] = declared
        setattr(function, MARK, declared)
        return function

    return declare if function is None else declare(function)


def _checked_needs(pattern: str, scratch: float, halo: int, dtype: DTypeLike) -> dict[str, Any]:
    if pattern not in ("sinogram", "projection", "all"):
        raise Error(f"'pattern' is {pattern!r}, but must be 'sinogram', 'projection' or 'all'")
    if not isinstance(scratch, int | float | np.integer | np.floating) or not 0 <= scratch <= _MOST_SCRATCH:
        raise Error(f"'scratch' is {scratch!r}, but must be a number of blocks from 0 to {_MOST_SCRATCH}")
    if not isinstance(halo, int | np.integer) or not 0 <= halo <= _MOST_HALO:
        raise Error(f"'halo' is {halo!r}, but must be a whole number of slices from 0 to {_MOST_HALO}")
    if halo > 0 and pattern == "all":
        raise Error("a 'halo' counts sinograms or projections\n  Say which in 'pattern'.")
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = repr(dtype)
    if name not in _DTYPES:
        raise Error(f"'dtype' is {name}, but must be one of {', '.join(_DTYPES)}")
    return {"pattern": pattern, "scratch": float(scratch), "halo": int(halo), "dtype": name}
