"""The command within this interpreter, which is what lets it take --plugin."""

import importlib.util
import io
import signal
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

from ._calling import describe
from ._core import Error, run_command
from ._user_methods import UserMethod, known


def _import_plugin(path: Path) -> None:
    name = path.stem
    if not path.is_file():
        raise Error("there is no such file")
    if loaded := sys.modules.get(name):
        if Path(getattr(loaded, "__file__", None) or "/").resolve() == path.resolve():
            return
        raise Error(f"another module is called '{name}'\n  Rename the file.")
    # It can import the files beside it. They come last, so that none hides a library.
    sys.path.append(str(path.resolve().parent))
    loader = SourceFileLoader(name, str(path.resolve()))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    before = len(known)
    try:
        # Not through cached bytecode, which misses an edit of the same size within a second.
        exec(loader.source_to_code(path.read_bytes(), loader.path), vars(module))
    except Error:
        raise
    except (Exception, SystemExit) as error:
        raise Error(describe(error)) from None
    if len(known) == before:
        raise Error("it defines no method\n  Put @sinoflow.method above each function that is one.")


def _load_plugins(files: list[str]) -> list[UserMethod] | str:
    """Gives the methods, or else the message of an error."""
    for file in files:
        try:
            _import_plugin(Path(file))
        except Error as error:
            return f"--plugin {file}: {error}"
    return [each.as_called() for each in known.values()]


def main() -> int:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # The processes of a batch end without flushing what a method has printed.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    return run_command(["sinoflow", *sys.argv[1:]], [sys.executable, "-m", "sinoflow"], _load_plugins)


if __name__ == "__main__":
    sys.exit(main())
