"""The parameters of a user's method, from its signature."""

import inspect
import os
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Union

from ._core import Error
from ._values import plain

_EXAMPLES = {"bool": True, "int": 1, "float": 1.0, "str": "text", "ints": [1], "floats": [1.0], "any": 1}
_NUMBERS = {int: "ints", float: "floats"}


@dataclass(frozen=True)
class Parameter:
    name: str
    # A key of _EXAMPLES. The engine checks the values.
    kind: str
    takes_none: bool
    choices: list[Any]
    # Makes the annotated type of a checked value.
    convert: Callable[[Any], Any]
    default: Any

    @property
    def declaration(self) -> dict[str, Any]:
        is_required = self.default is inspect.Parameter.empty
        example = (self.choices or [_EXAMPLES[self.kind]])[0]
        return {
            "name": self.name,
            "kind": self.kind,
            "takes_none": self.takes_none,
            "choices": self.choices,
            "is_required": is_required,
            "default": example if is_required else plain(self.default, f"the default of '{self.name}'"),
        }


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """All but the first, which takes the data."""
    written = list(inspect.signature(function).parameters.values())
    by_place = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    if not written or written[0].kind not in by_place:
        raise Error("its first parameter must take the data")
    parameters = []
    for each in written[1:]:
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise Error(f"a pipeline cannot give '{each}'\n  Give each parameter a name of its own.")
        parameters.append(_parameter(each, _annotation(each, function)))
    return parameters


def _annotation(written: inspect.Parameter, function: Callable[..., Any]) -> object:
    if written.annotation is not written.empty:
        # By itself, since the others may name what only a type checker imports.
        holder = types.SimpleNamespace(__annotations__={"it": written.annotation})
        try:
            return typing.get_type_hints(holder, getattr(inspect.unwrap(function), "__globals__", {}))["it"]
        except NameError as error:
            raise Error(f"the type of '{written.name}' is not known: {error}") from None
    kind = type(written.default)
    # `gain=2` may well be given 2.5.
    return int | float if kind is int else kind if kind in (bool, float, str) else Any


def _parameter(written: inspect.Parameter, annotation: object) -> Parameter:
    is_union = typing.get_origin(annotation) in (Union, types.UnionType)
    options = set(typing.get_args(annotation)) if is_union else {annotation}
    takes_none = type(None) in options or written.default is None
    options.discard(type(None))

    def made(
        kind: str, convert: Callable[[Any], Any] = lambda value: value, choices: Sequence[Any] = ()
    ) -> Parameter:
        listed = [*choices, None] if choices and takes_none else list(choices)
        return Parameter(written.name, kind, takes_none, listed, convert, written.default)

    if options == {int, float}:
        return made("float")
    if options & {Path, os.PathLike} and options <= {Path, os.PathLike, str}:
        return made("str", Path)
    only = next(iter(options)) if len(options) == 1 else None
    origin, items = typing.get_origin(only), typing.get_args(only)
    if only in (bool, int, float, str):
        return made(only.__name__, only)
    if only in (Any, object):
        return made("any")
    if origin is Literal:
        return made("any", lambda value: items[items.index(value)], items)
    is_sequence = origin in (list, Sequence) or (origin is tuple and items[1:] == (...,))
    if is_sequence and items[0] in _NUMBERS:
        container = tuple if origin is tuple else list
        return made(_NUMBERS[items[0]], lambda values: container(map(items[0], values)))
    raise Error(
        f"'{written.name}' has the type {annotation}, which a pipeline's values cannot be checked against\n"
        "  Use bool, int, float, str, Path, Literal, a list of int or float, one of those or None, or Any."
    )
