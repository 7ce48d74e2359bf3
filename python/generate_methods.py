"""Write the package sinoflow.methods, with its stubs, from the methods' declarations. The build runs it.

generate_methods.py CORE_MODULE FOLDER
"""

import importlib.util
import shutil
import sys
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

Declaration = dict[str, Any]

OWN_MODULE = "sinoflow.methods"
# Where modules share a name, the first of these gives the function of that name in sinoflow.methods itself.
PRECEDENCE = ["sinoflow", "httomolibgpu", "httomolib", "httomo", "tomopy"]
TYPES = {
    "boolean": "bool",
    "integer": "int",
    "number": "float",
    "string": "str",
    "array": "ArrayLike",
    "null": "None",
}
# It serves a later step of a pipeline, and a warning tells of it.
NOT_RETURNED = "left_out"
IMPORTS = """\
from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike, NDArray

from sinoflow._apply import apply as _apply
from sinoflow._options import DeviceOptions
from sinoflow._results import Run
from sinoflow._values import PathLike

if TYPE_CHECKING:
    from typing_extensions import Unpack
"""


def annotation(schema: Declaration) -> str:
    forms = []
    for form in schema.get("anyOf", []):
        forms += [TYPES[name] for name in form.get("type", [])]
        forms += [f"Literal[{', '.join(map(repr, form['enum']))}]"] if "enum" in form else []
    return " | ".join(forms) or "Any"


def default(schema: Declaration) -> str | None:
    """A parameter without effect has no forms, and a required one no default."""
    if "anyOf" not in schema:
        return "None"
    value = schema.get("default", ...)
    return None if value is ... else repr(tuple(value) if isinstance(value, list) else value)


def inputs(method: Declaration) -> dict[str, tuple[str, str]]:
    """The annotation and the meaning of each argument that is no parameter of the step."""
    if method["takes_slices"]:
        return {"data": ("ArrayLike", "A volume of (z, y, x).")}
    found = {"data": ("ArrayLike", "An array of (angles, rows, columns).")}
    if method["writes_files"]:
        found["out_dir"] = ("PathLike", "Where the run folder is made.")
    if method["takes_references"]:
        found["flats"] = ("ArrayLike", "One frame, or several.")
        found["darks"] = ("ArrayLike | None = None", "The same. By default the dark is 0.")
    if method["needs_angles"]:
        found["angles"] = ("ArrayLike", "In degrees, one for each projection.")
    else:
        found["angles"] = ("ArrayLike | None = None", "In degrees. By default they are evenly spaced.")
    return found


def result(method: Declaration) -> tuple[str, str, str]:
    """Its annotation, its meaning, and what makes it of the engine's."""
    answers = {name: example for name, example in method["answers"].items() if name != NOT_RETURNED}
    if method["writes_files"]:
        return "Run", "The run, whose folder has the files.", "result"
    if len(answers) == 1:
        [(name, example)] = answers.items()
        return "float" if isinstance(example, float) else "list[float]", f"`{name}`.", f"result[{name!r}]"
    if answers:
        return (
            "dict[str, Any]",
            f"The values {', '.join(answers)}.",
            f"{{name: result[name] for name in {tuple(answers)}}}",
        )
    if method["reconstructs"] or method["takes_slices"]:
        return "NDArray[Any]", "A new array of (z, y, x).", "result.swapaxes(0, 1)"
    return "NDArray[Any]", "A new array, with the axes of `data`.", "result"


def function(module: str, name: str, method: Declaration, is_stub: bool) -> str:
    arguments = inputs(method)
    # Those of these names have no effect in a pipeline, but here they have one.
    parameters = {key: each for key, each in method["parameters"].items() if key not in ("out_dir", "gpu_id")}
    returned, meaning, expression = result(method)
    signature = [f"{key}: {kind}" for key, (kind, _) in arguments.items()]
    if "angles" in arguments and not method["needs_angles"]:
        signature.insert(-1, "*")
    elif parameters:
        signature.append("*")
    for key, schema in parameters.items():
        signature.append(
            f"{key}: {annotation(schema)}" + (f" = {default(schema)}" if default(schema) else "")
        )
    signature.append("**options: Unpack[DeviceOptions]")

    meanings = {key: text for key, (_, text) in arguments.items()}
    meanings |= {key: schema["description"] for key, schema in parameters.items()}
    meanings["**options"] = "max_memory, threads, device, gpu_id and max_gpu_memory, as for `sinoflow.run`."
    lines = [method["summary"], "", "Parameters", "----------"]
    for key, text in meanings.items():
        lines += [key, *textwrap.wrap(text, 100, initial_indent="    ", subsequent_indent="    ")]
    lines += ["", "Returns", "-------", meaning, ""]
    body = ['"""' + "\n".join(lines).replace("\\", "\\\\").replace('"""', "'''") + '"""']
    if not is_stub:
        values = ", ".join(
            f"{key!r}: ({key}, {default(schema) or '...'})" for key, schema in parameters.items()
        )
        passed = "".join(f", {key}={key}" for key in arguments if key != "data")
        passed += ", is_quick=True" * method["works_by_line"]
        body += [
            f"result = _apply({module!r}, {name!r}, data, {{{values}}}, options{passed})",
            f"return {expression}",
        ]
    head = "".join(f"    {each},\n" for each in signature)
    return f"\n\ndef {name}(\n{head}) -> {returned}:\n" + textwrap.indent("\n".join(body), "    ") + "\n"


def package_of(module: str) -> str:
    return module if module == OWN_MODULE else f"{OWN_MODULE}.{module}"


def write_packages(methods: list[Declaration], folder: Path) -> None:
    functions: dict[str, dict[str, tuple[str, Declaration]]] = defaultdict(dict)
    for method in methods:
        for module, name in method["names"]:
            functions[package_of(module)][name] = (module, method)
    imports: dict[str, dict[str, str]] = defaultdict(dict)
    for package in sorted(
        functions, key=lambda each: PRECEDENCE.index(next(iter(functions[each].values()))[0].split(".")[0])
    ):
        for name in functions[package].keys() - functions[OWN_MODULE].keys():
            imports[OWN_MODULE].setdefault(name, package)
        while package != OWN_MODULE:
            package, _, child = package.rpartition(".")
            imports[package][child] = "."

    for package in {*functions, *imports}:
        place = folder.joinpath(*package.split(".")[2:])
        place.mkdir(parents=True, exist_ok=True)
        title = (
            "Every method"
            if package == OWN_MODULE
            else f"The methods of {package.removeprefix(OWN_MODULE + '.')}"
        )
        head = f'"""{title}, on arrays. Made from the methods\' declarations."""\n\n' + (
            IMPORTS if functions[package] else ""
        )
        head += "".join(
            f"from {source} import {name} as {name}\n" for name, source in sorted(imports[package].items())
        )
        head += f"\n__all__ = {sorted([*imports[package], *functions[package]])}\n"
        for suffix in ("py", "pyi"):
            text = "".join(
                function(module, name, method, suffix == "pyi")
                for name, (module, method) in sorted(functions[package].items())
            )
            (place / f"__init__.{suffix}").write_text(head + text, encoding="utf-8")


def main() -> None:
    core_file, folder = sys.argv[1:]
    spec = importlib.util.spec_from_file_location("_core", core_file)
    assert spec is not None and spec.loader is not None
    core = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(core)
    shutil.rmtree(folder, ignore_errors=True)
    write_packages(core.declarations(), Path(folder))


if __name__ == "__main__":
    main()
