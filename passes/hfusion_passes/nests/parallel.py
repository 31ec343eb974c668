"""Loops as nests whose iterations may run in any order, with linear addresses."""

from xdsl.ir import Operation

from .dependences import Scatter, Serial, dependence
from .if_conversion import if_convert, is_if_converted
from .nest import NeedsScalarUnit, Nest
from .raising import NEST_OPS, Loop
from .refine import is_plain, refine
from .simplify import tidy

__all__ = ["NEST_OPS", "Loop", "is_innermost", "parallel_pieces"]

_MAX_PIECES = 32


def parallel_pieces(whole: Nest) -> list[Nest]:
    """Nests that together do what one does, or `NeedsScalarUnit` if its order matters."""
    if (nest := tidy(whole)) is None:
        return []
    if isinstance(found := dependence(nest), Scatter | Serial):
        raise NeedsScalarUnit(found.reason)
    pieces = [nest] if is_plain(nest) else refine(nest, _MAX_PIECES)
    return [
        p if is_if_converted(p) else if_convert(p) for p in ([nest] if pieces is None else pieces)
    ]


def is_innermost(loop: Operation) -> bool:
    return not any(isinstance(op, NEST_OPS) and op is not loop for op in loop.walk())
