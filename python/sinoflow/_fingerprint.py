"""A fingerprint of what a function computes, which is the same in each process.

It covers the code, the defaults, and the values that the code names: its closure, its module's globals, and
through those the user's other functions and classes. An installed library counts by its name and version.
Comments and line numbers do not count.
"""

import functools
import hashlib
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping

import numpy as np

# Other libraries' objects, such as loggers and open files, print state that is not part of the maths.
_PRINT_THEIR_VALUE = {"builtins", "numpy", "pathlib", "fractions", "decimal", "datetime", "re", "argparse"}
_VALUES_AT_ONCE = 1 << 18


def fingerprint(*values: object) -> str:
    digest = hashlib.blake2b(digest_size=16)
    for part in _Walk().parts_of(values):
        data = part.encode(errors="backslashreplace") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(folder + "/" for folder in folders)


def _is_library(module: str | None, own_package: str) -> bool:
    package = (module or "builtins").partition(".")[0]
    if package == own_package:
        return False
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return package in (*sys.stdlib_module_names, "sinoflow") or (file or "").startswith(_library_folders())


def _names_in(code: types.CodeType) -> list[str]:
    inner = (
        name
        for constant in code.co_consts
        if isinstance(constant, types.CodeType)
        for name in _names_in(constant)
    )
    return sorted({*code.co_names, *inner})


def _is_empty(cell: types.CellType) -> bool:
    try:
        _ = cell.cell_contents
    except ValueError:
        return True
    return False


class _Walk:
    def __init__(self) -> None:
        # They are kept, so that no other object gets the same id.
        self._seen: dict[object, object] = {}
        # That of the first function. It may be installed, and still change without a new version.
        self._package = ""

    def parts_of(self, value: object, names: tuple[str, ...] = ()) -> Iterator[str | memoryview]:
        """`names` are those by which the code at hand may reach into a module."""
        yield type(value).__name__
        if value is None or isinstance(value, bool | int | float | complex | str | bytes | np.generic):
            yield repr(value)
        elif isinstance(value, tuple):
            for item in value:
                yield from self.parts_of(item, names)
        elif (key := (id(value), names if isinstance(value, types.ModuleType) else ())) not in self._seen:
            self._seen[key] = value
            yield from self._contents(value, names)
        yield "end"

    def _contents(self, value: object, names: tuple[str, ...]) -> Iterator[str | memoryview]:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield f"{value.dtype} {value.shape}"
            # In pieces, so that one with strides is not copied whole.
            values = value.reshape(-1) if value.flags.c_contiguous else value.flat
            for start in range(0, value.size, _VALUES_AT_ONCE):
                yield np.asarray(values[start : start + _VALUES_AT_ONCE]).view(np.uint8).data
        elif isinstance(value, list | np.ndarray):
            yield from self.parts_of(tuple(value), names)
        elif isinstance(value, set | frozenset):
            yield from sorted(fingerprint(item) for item in value)
        elif isinstance(value, dict | types.MappingProxyType):
            yield from self.parts_of(tuple(value.items()), names)
        elif isinstance(value, types.CodeType):
            yield value.co_code.hex()
            yield from self.parts_of((value.co_consts, value.co_names))
        elif isinstance(value, types.ModuleType):
            yield from self._module(value, names)
        elif isinstance(value, functools.partial):
            yield from self.parts_of((value.func, value.args, value.keywords))
        elif isinstance(value, types.MethodType):
            yield from self.parts_of((value.__func__, value.__self__))
        elif isinstance(value, staticmethod | classmethod | property):
            yield from self.parts_of(value.fget if isinstance(value, property) else value.__func__)
        elif isinstance(value, types.FunctionType):
            yield from self._function(value)
        else:
            yield from self._other(value)

    def _module(self, module: types.ModuleType, names: tuple[str, ...]) -> Iterator[str | memoryview]:
        yield module.__name__
        if _is_library(module.__name__, self._package):
            package = sys.modules.get(module.__name__.partition(".")[0], module)
            yield str(vars(package).get("__version__"))
        else:
            yield from self._named(vars(module), names)

    def _named(self, scope: Mapping[str, object], names: tuple[str, ...]) -> Iterator[str | memoryview]:
        yield from self.parts_of(tuple((name, scope[name]) for name in names if name in scope), names)

    def _function(self, function: types.FunctionType) -> Iterator[str | memoryview]:
        self._package = self._package or function.__module__.partition(".")[0]
        yield from self.parts_of(getattr(function, "__wrapped__", None))
        if _is_library(function.__globals__.get("__name__"), self._package):
            yield f"{function.__module__}.{function.__qualname__}"
            yield from self.parts_of(sys.modules.get(function.__module__))
            return
        names = tuple(_names_in(function.__code__))
        yield from self.parts_of((function.__code__, function.__defaults__, function.__kwdefaults__))
        for cell in function.__closure__ or ():
            if not _is_empty(cell):
                yield from self.parts_of(cell.cell_contents, names)
        yield from self._named(function.__globals__, names)

    def _other(self, value: object) -> Iterator[str | memoryview]:
        kind = value if isinstance(value, type) else type(value)
        yield f"{kind.__module__}.{kind.__qualname__}"
        is_own = not _is_library(kind.__module__, self._package)
        if isinstance(value, type):
            members = vars(value).items() if is_own else ()
            yield from self.parts_of(
                tuple(each for each in members if not each[0].startswith("__") or callable(each[1]))
            )
            yield from self.parts_of(value.__bases__)
        elif is_own or isinstance(value, types.SimpleNamespace):
            slots = {name: getattr(value, name, None) for name in getattr(kind, "__slots__", ())}
            yield from self.parts_of((kind, getattr(value, "__dict__", None), slots))
        elif wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
            yield from self.parts_of(wrapped)
        elif kind.__module__.partition(".")[0] in _PRINT_THEIR_VALUE and " at 0x" not in (
            text := repr(value)
        ):
            yield text
