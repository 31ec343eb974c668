"""Loops as nests whose iterations may run in any order, with linear addresses."""

from collections.abc import Iterable

from xdsl.ir import Operation

from .bounds import upper_bound
from .dependences import Scatter, Serial, dependence
from .if_conversion import if_convert, is_if_converted
from .nest import NeedsScalarUnit, Nest
from .raising import NEST_OPS, Loop
from .refine import is_plain, refine
from .simplify import tidy
from .views import on_chip

__all__ = ["NEST_OPS", "Loop", "check_repeats", "is_innermost", "parallel_pieces"]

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


def check_repeats(pieces: Iterable[Nest], most: int) -> None:
    """A loop that only repeats one update of UB, perhaps more than `most` times, cannot be in a
    vector function. With `NeedsScalarUnit` for its nest, it stays around the calls."""
    for nest in pieces:
        used = {k for store in nest.stores for k in store.address.axes | store.value.axes}
        idle = (upper_bound(n) for k, n in enumerate(nest.extents) if k not in used)
        is_long = any(trips is None or trips > most for trips in idle)
        if is_long and all(map(on_chip, nest.read_roots | nest.written_roots)):
            raise NeedsScalarUnit("a loop may be too long for the vector unit")


def is_innermost(loop: Operation) -> bool:
    return not any(isinstance(op, NEST_OPS) and op is not loop for op in loop.walk())
