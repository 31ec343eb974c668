"""Sizes that a rule takes from data. They are loaded where the op stands, since the hazards of a
tensor are found from the reads in its element alone."""

from collections.abc import Sequence
from dataclasses import replace

from hfusion_xdsl.algebra.elements import index_of, position
from hfusion_xdsl.algebra.from_ir import offset
from hfusion_xdsl.algebra.index import Index, minimum
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import upper_bound
from ..nests.nest import reads_in
from ..nests.simplify import simplify
from ..nests.views import source_of
from .folds import store_folds
from .fusion import Tensors


def with_loaded_sizes(tensors: Tensors, definitions: Sequence[Definition]) -> Sequence[Definition]:
    """The definitions of an op's results, with no read in their shape."""
    lengths = tuple(_loaded(tensors, n) if reads_in([n]) else n for n in definitions[0].shape)
    return [replace(definition, shape=lengths) for definition in definitions]


def _loaded(tensors: Tensors, length: Index) -> Index:
    (stored,) = store_folds(tensors, [Definition((), position(length))])
    length = simplify(tensors.expand(index_of(stored.element)))
    if not (roots := {source_of(read).root for read in reads_in([length])}):
        return length
    # Equal sizes share a value, so that a loop can tell that a tensor keeps its shape.
    value = tensors.loaded_sizes.get(length)
    block = value and value.owner.parent_block()
    if value is None or block is None or not block.is_ancestor(tensors.current):
        tensors.queue.flush(tensors.current)
        value = tensors.emitter().value(length)
        if not any(tensors.owns(root) or tensors.order.is_written(root) for root in roots):
            tensors.loaded_sizes[length] = value
    bound = upper_bound(length)
    return offset(value) if bound is None else minimum(offset(value), bound)
