"""Holds the views in a vendor dump to the rules that `buffer.subview` verifies."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects.buffer import is_user_view, view_of
from hfusion_xdsl.levels import levels_in


@dataclass(frozen=True)
class CheckBufferViews(ModulePass):
    """Refuses a user's `memref.subview` that breaks a subview rule, and changes nothing.

    Ordinary MLIR is exempt, as are the views that Triton makes for masks, and the `a5` level.
    """

    name = "check-buffer-views"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = (function for function, level in levels_in(op).items() if level != "a5")
        for view in (inner for function in functions for inner in function.walk()):
            if not isinstance(view, memref.SubviewOp):
                continue
            if (violation := view_of(view).violation()) is not None and is_user_view(view):
                raise CompileError(str(violation), view)
