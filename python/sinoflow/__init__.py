"""Reconstruct tomography scans inside a memory budget.

Scans are (angles, rows, columns), and volumes are (z, y, x). `sinoflow.methods` has each method as a function
of arrays.
"""

from . import methods  # type: ignore[attr-defined, unused-ignore]  # The build generates it.
from ._commands import batch, centre, export, plan, reconstruct, run, stitch
from ._core import Error
from ._core import version as __version__
from ._results import Plan, Run, Volume
from ._scan import Scan, open
from ._user_methods import method

__all__ = [
    "Error",
    "Plan",
    "Run",
    "Scan",
    "Volume",
    "__version__",
    "batch",
    "centre",
    "export",
    "method",
    "methods",
    "open",
    "plan",
    "reconstruct",
    "run",
    "stitch",
]
