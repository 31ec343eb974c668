"""What the rest of a function means for a nest that would fit in UB as one tile."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import Scalar
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.dialects.effects import own_effects

from ...nests.views import users_of
from ...support.slots import loops_around
from .footprints import Footprint


class Setting(NamedTuple):
    is_repeated: bool
    """Whether a loop around it can hide its vector code behind DMA, if its buffers fit twice."""
    shared: list[Footprint]
    """What another nest, or another iteration, may load too. If the nest stays whole, one load can
    serve both."""


def setting_of(op: Operation, footprints: Sequence[Footprint]) -> Setting:
    """For a nest that is a part of `op`."""
    loop = next(loops_around(op), None)

    def is_shared(footprint: Footprint) -> bool:
        values = (node.value for node in walk([footprint.base]) if isinstance(node, Scalar))
        is_invariant = loop and not any(loop.body.is_ancestor(value.owner) for value in values)
        return is_invariant or not all(map(op.is_ancestor, _readers(footprint.root)))

    return Setting(loop is not None, [fp for fp in footprints if not fp.stored and is_shared(fp)])


def _readers(memory: SSAValue) -> Iterator[Operation]:
    return (op for op, view in users_of(memory) if view in own_effects(op).reads)
