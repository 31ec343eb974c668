"""A compiler and simulator on xDSL for the Ascend A5 vector core (docs/python.md).

Every run of `xdsl-opt` imports this package, so each name below is loaded when it is first used.
"""

import sys
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hfusion_xdsl.checking.report import Report
    from hfusion_xdsl.checking.runner import check_rewrite, run
    from hfusion_xdsl.diagnostics import CompileError
    from hfusion_xdsl.driver import apply, compile
    from hfusion_xdsl.target import A5, Target
    from hfusion_xdsl.text import parse, register_dialect, to_mlir

__all__ = [
    "A5",
    "CompileError",
    "Report",
    "Target",
    "apply",
    "check_rewrite",
    "compile",
    "parse",
    "register_dialect",
    "run",
    "to_mlir",
]

_HOMES = {
    "A5": "target",
    "CompileError": "diagnostics",
    "Report": "checking.report",
    "Target": "target",
    "apply": "driver",
    "check_rewrite": "checking.runner",
    "compile": "driver",
    "parse": "text",
    "register_dialect": "text",
    "run": "checking.runner",
    "to_mlir": "text",
}


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext hfusion_xdsl` calls."""
    import_module(f"{__name__}.notebook.extension").load(shell)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if "marimo" in sys.modules:  # It has nothing like `%load_ext`.
    import_module("hfusion_xdsl.notebook.modules").register_with_marimo()
