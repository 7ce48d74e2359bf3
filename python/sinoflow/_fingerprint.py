"""A fingerprint of what a function computes, which is the same in each process.

It covers the code, the defaults, and the values that the code names: its closure, its module's globals, and
through those the user's other functions and classes. An installed library's code counts by its version.
Comments and line numbers do not count.
"""

import copyreg
import functools
import hashlib
import os
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping

import numpy as np

_VALUES_AT_ONCE = 1 << 18


def fingerprint(*values: object) -> str:
    digest = hashlib.blake2b(digest_size=16)
    try:
        for part in _Walk().parts_of(values):
            data = part.encode(errors="backslashreplace") if isinstance(part, str) else part
            digest.update(len(data).to_bytes(8, "little"))
            digest.update(data)
    except Exception:
        # What cannot be looked through counts as changed.
        digest.update(os.urandom(16))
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
        if value is None or isinstance(value, bool | int | float | complex | str | np.generic):
            yield repr(value)
        elif isinstance(value, bytes | bytearray):
            yield memoryview(value)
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
        elif isinstance(value, type):
            yield from self._class(value)
        else:
            yield from self._instance(value)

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

    def _class(self, kind: type) -> Iterator[str | memoryview]:
        yield kind.__qualname__
        if _is_library(kind.__module__, self._package):
            yield from self.parts_of(sys.modules.get(kind.__module__))
            return
        members = tuple(
            each for each in vars(kind).items() if not each[0].startswith("__") or callable(each[1])
        )
        yield from self.parts_of((members, kind.__bases__))

    def _instance(self, value: object) -> Iterator[str | memoryview]:
        """By what pickling would keep of it. An open file or a lock has nothing of the kind."""
        yield from self.parts_of((type(value), getattr(value, "__dict__", {}).get("__wrapped__")))
        try:
            state = copyreg.dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))(value)
        except Exception:
            state = (
                ()
                if _is_library(type(value).__module__, self._package)
                else (getattr(value, "__dict__", None),)
            )
        yield from self.parts_of(tuple(list(each) if isinstance(each, Iterator) else each for each in state))
