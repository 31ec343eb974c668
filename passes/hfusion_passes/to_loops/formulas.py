"""What the formula of a tensor says about it: whether it is a view, its size and its cost."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import cast

from xdsl.dialects import memref
from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.elements import Apply, Element, Read, shape
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, Quotient, axes, axis
from hfusion_xdsl.algebra.nodes import Node, Rewrite, walk
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import Domain, is_linear, upper_bound
from ..nests.nest import reads_in, substitution
from ..nests.simplify import simplifier
from ..nests.views import View, address_of, dense_strides, is_tensor, source_of
from .cases import in_box, sides_of
from .tuning import Tuning


def in_memory(view: View) -> Definition:
    return Definition(view.sizes, view.read(axes(len(view.sizes))))


def as_view(definition: Definition) -> View | None:
    """The view that a tensor is the whole of, if there is one."""
    element = definition.element
    view = source_of(element) if isinstance(element, Read) else None
    return view if view and in_memory(view) == definition else None


def tensors_read_by(nodes: Iterable[Node]) -> list[SSAValue]:
    sources = dict.fromkeys(read.source for read in reads_in(nodes))
    values = (cast(SSAValue, source) for source in sources if isinstance(source, SSAValue))
    return list(filter(is_tensor, values))


def without_unit_dims(local: Definition) -> Definition:
    """A definition in terms of operands, with the indices that a reshape gives to and takes from a
    dim of length 1 made 0. Otherwise a mask on `c[None, :]` seems to cut its box along two dims."""

    def step(node: Node) -> Node:
        if not isinstance(node, Read) or isinstance(node.source, View):
            return node
        source, index = cast(SSAValue, node.source), node.index
        if any(n is ONE for n in local.shape) and any(len(i.axes) > 1 for i in index):
            drop = substitution([ZERO if n is ONE else axis(k) for k, n in enumerate(local.shape)])
            index = tuple(drop(i) if len(i.axes) > 1 else i for i in index)
        if any(n is ONE for n in shape(source)) and not all(map(is_linear, index)):
            index = tuple(map(simplifier(Domain(local.shape)), index))
        return Read(node.kind, source, index)

    return Definition(local.shape, Rewrite(step)(local.element))


def is_move(definition: Definition) -> bool:
    """Whether a tensor is one value, or a strided view of memory."""
    element = definition.element
    if isinstance(element, Read):
        return all(is_linear(index) for index in element.index)
    return not element.axes and not element.children


def is_dense(definition: Definition) -> bool:
    element = definition.element
    if isinstance(element, Read):
        strides = dense_strides(definition.shape)
        address = address_of(element)
        pairs = enumerate(zip(strides, definition.shape))
        return all(address.stride(k) is stride or n.constant == 1 for k, (stride, n) in pairs)
    return is_move(definition)


def is_at_hand(read: Read) -> bool:
    """Whether a read needs neither DMA nor a lookup."""
    is_local = isinstance(source_of(read).root.owner, memref.AllocOp)
    return is_local and all(map(is_linear, read.index))


def _element_count(lengths: Sequence[Index]) -> int | None:
    limits = [upper_bound(length) for length in lengths]
    return None if None in limits else prod(max(limit or 0, 0) for limit in limits)


def bytes_of(definition: Definition) -> int | None:
    count = _element_count(definition.shape)
    return None if count is None else count * definition.element.kind.bytes


def _is_slow(element: Element) -> bool:
    return any(isinstance(node, Apply) and node.op.is_slow for node in walk([element]))


def is_repeated(operand: Definition, result: Sequence[Index], tuning: Tuning) -> bool:
    """Whether a user of this shape would evaluate a slow formula several times for each element."""
    if len(result) <= len(operand.shape) or not operand.element.axes:
        return False
    have, need = _element_count(operand.shape), _element_count(result)
    return bool(have and need and need >= tuning.min_reuse * have) and _is_slow(operand.element)


def is_masked_box(definition: Definition, nodes: Sequence[Node]) -> bool:
    """Whether it tests each dim once at most, and reads linearly. That needs no trial cut."""
    sides = sides_of(in_box(definition.element, definition.shape))
    if sides is None or len({side.axes for side in sides}) < len(sides):
        return False
    indices = (i for node in nodes if isinstance(node, Read) for i in node.index)
    divides = any(isinstance(node, Quotient) and node.axes for node in nodes)
    return len(sides) <= 2 and not divides and all(map(is_linear, indices))
