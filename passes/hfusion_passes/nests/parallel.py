"""Loops as nests whose iterations may run in any order, with linear addresses."""

from xdsl.ir import Operation

from hfusion_xdsl.rules.elements import UnsupportedError

from .dependences import dependence
from .nest import Nest
from .raising import NEST_OPS, Loop, make_eager, raise_nest
from .refine import is_plain, refine
from .simplify import tidy

__all__ = ["NEST_OPS", "Loop", "is_innermost", "parallel_pieces"]

_MAX_PIECES = 32


def parallel_pieces(op: Operation) -> list[Nest]:
    """Nests that together do what `op` does, or an `UnsupportedError` that says why none do."""
    if (nest := tidy(raise_nest(op))) is None:
        return []
    if reason := dependence(nest):
        raise UnsupportedError(reason)
    if is_plain(nest):
        return [nest]
    return [p if is_plain(p) else make_eager(p) for p in refine(nest, _MAX_PIECES) or [nest]]


def is_innermost(loop: Operation) -> bool:
    return not any(isinstance(op, NEST_OPS) and op is not loop for op in loop.walk())
