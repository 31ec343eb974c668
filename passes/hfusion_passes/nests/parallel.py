"""Loops as nests whose iterations may run in any order, with linear addresses."""

from collections.abc import Container, Iterable

from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import Read

from .bounds import is_linear, upper_bound
from .dependences import Scatter, Serial, dependence
from .if_conversion import if_convert, is_if_converted
from .nest import NeedsScalarUnit, Nest
from .raising import NEST_OPS, Loop
from .refine import is_plain, refine
from .simplify import tidy
from .views import address_of, flat_view, on_chip, source_of

__all__ = ["NEST_OPS", "Loop", "check_repeats", "is_innermost", "parallel_pieces"]

_MAX_PIECES = 32


def parallel_pieces(whole: Nest, shared: Container[SSAValue] = ()) -> list[Nest]:
    """Nests that together do what one does, or `NeedsScalarUnit` if its order matters.
    `shared` has the buffers that other cores write."""
    if (nest := tidy(whole)) is None:
        return []
    if isinstance(found := dependence(nest), Scatter | Serial):
        raise NeedsScalarUnit(found.reason)
    pieces = [nest] if is_plain(nest) else refine(nest, _MAX_PIECES)
    pieces = [nest] if pieces is None else pieces
    if shared and any(_overreads(piece, shared) for piece in pieces):
        raise NeedsScalarUnit("DMA would load elements that another core may be writing")
    return [p if is_if_converted(p) else if_convert(p) for p in pieces]


def _overreads(nest: Nest, roots: Container[SSAValue]) -> bool:
    """Whether it reads one of `roots` under a condition, or takes all of one as a table."""
    conditional = {node for node in nest.conditional if isinstance(node, Read)}
    for read in (read for read in nest.reads if source_of(read).root in roots):
        is_whole = source_of(read) == flat_view(source_of(read).root)
        if read in conditional or (is_whole and not is_linear(address_of(read))):
            return True
    return False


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
