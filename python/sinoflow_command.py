"""The `sinoflow` command that pip installs.

It becomes the C++ program, unless there are plugins. It lies outside the package so as not to import
NumPy, which would count against the budget.
"""

import importlib.util
import os
import signal
import sys


def main() -> int:
    if any(word.partition("=")[0] == "--plugin" for word in sys.argv[1:]):
        from sinoflow.__main__ import main as with_python

        return with_python()
    spec = importlib.util.find_spec("sinoflow")
    assert spec is not None and spec.origin is not None
    # Python ignores these, which the program would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(spec.origin.removesuffix("__init__.py") + "sinoflow", ["sinoflow", *sys.argv[1:]])
