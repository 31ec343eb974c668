"""Other forms of a nest, which take fewer gathers. The planner prices each beside the nest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

from hfusion_xdsl.algebra.elements import (
    I1,
    I16,
    I32,
    Apply,
    Constant,
    Position,
    Read,
    apply,
    compare,
    constant,
    select,
)
from hfusion_xdsl.algebra.index import ONE, as_index, axis
from hfusion_xdsl.algebra.nodes import Node, Rewrite
from hfusion_xdsl.algebra.products import high_product
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.hivm import BLOCK_BYTES
from hfusion_xdsl.target.description import Target

from ...legal.legalize import lane_width
from ...legal.values import Picked, Ramp, Splat
from ...nests.bounds import Domain, as_lookup, is_linear, upper_bound, varying
from ...nests.nest import Nest, Store
from ...nests.simplify import simplifier


def cut_into_blocks(nest: Nest, most: int) -> Nest | None:
    """A concat or a pad selects, by position, among reads that are clamped. With a store for each
    block of the row, the selects and clamps fold away where the parts are whole blocks."""
    last, block = len(nest.extents) - 1, BLOCK_BYTES // nest.stores[0].target.kind.bytes
    if nest.fold or {clamp.axes for clamp in _clamps(nest)} != {frozenset([last])}:
        return None
    blocks, rest = divmod(nest.extents[last].constant or 0, block)
    if rest or not 1 < blocks <= most // len(nest.stores):
        return None
    pieces = [
        nest.subdivide(last, [as_index(block)], axis(last) + k * block) for k in range(blocks)
    ]
    cut = replace(pieces[0], stores=tuple(store for piece in pieces for store in piece.stores))
    cut = cut.map(Rewrite(lambda node: _decided(node, cut.domain))).map(simplifier(cut.domain))
    # A clamp that is proved idle goes too, and may leave an index that is still not linear.
    return cut if all(is_linear(read.index[0]) for read in cut.reads) else None


def _clamps(nest: Nest) -> list[Node]:
    return [atom for read in nest.reads for atom in varying(read.index[0]) if as_lookup(atom)]


def _decided(node: Node, domain: Domain) -> Node:
    """A signed comparison of positions, as a constant if the bounds prove it. They also prove
    that neither side wraps."""
    if not isinstance(node, Apply) or node.name != "arith.cmpi":
        return node
    sides = [side.index for side in node.operands if isinstance(side, Position)]
    if len(sides) < 2 or not all(domain.within(x + 2**62, as_index(2**63)) for x in sides):
        return node
    a, b = sides
    margin = {"slt": b - a - 1, "sle": b - a, "sgt": a - b - 1, "sge": a - b}.get(node.predicate)
    if margin is None or not (domain.holds(margin) or domain.holds(-margin - 1)):
        return node
    return constant(domain.holds(margin), I1)


def with_fuller_gathers(nest: Nest, target: Target) -> Iterator[Nest]:
    """Forms of a legal nest in which a gather serves more lanes."""
    if nest.fold:
        return
    width = lane_width(nest, target)
    can_divide = width == I32.bytes and ave.MullOp in target.instruction_set.by_op
    if can_divide and (coalesced := _coalesced(nest, target.register_bytes // width)):
        yield coalesced
    narrow = nest.map(Rewrite(_in_16_bits)) if width > I16.bytes else nest
    if narrow.stores != nest.stores and lane_width(narrow, target) < width:
        yield narrow


def _coalesced(nest: Nest, lanes: int) -> Nest | None:
    """The two innermost loops as one, if the stores are dense and whole rows would leave a quarter
    of the lanes empty. Each lane then works out its own row, by a multiplication."""
    last = len(nest.extents) - 1
    if last < 1 or any(isinstance(node, Ramp | Picked) for node in nest.nodes):
        return None
    rows, row = upper_bound(nest.extents[-2]), nest.extents[-1].constant

    def is_dense(store: Store) -> bool:
        return store.address.stride(last) is ONE and store.address.stride(last - 1).constant == row

    if rows is None or row is None or min(rows, row) < 2 or not all(map(is_dense, nest.stores)):
        return None
    if (lanes // row * row or row / ceil(row / lanes)) > lanes * 3 / 4:
        return None
    # Scaled by a read's stride, the counter is a vector that the read's gather needs anyway.
    scale = max([1, *(read.index[0].stride(last).constant or 1 for read in nest.reads)])
    counter, divisor = axis(last - 1), row * scale
    factor = -(-(2**32) // divisor)
    if factor >= 2**31 or rows * divisor * max(factor * divisor - 2**32, 2) > 2**32:
        return None  # The rounding of the factor could reach the high half.
    quotient = high_product(Ramp(I32, counter * scale), Splat(I32, constant(factor, I32)))
    number = as_index(Picked(quotient, as_index(rows - 1)))
    extents = [*nest.extents[:-2], nest.extents[-2] * row]
    return nest.reindex(extents, [*map(axis, range(last - 1)), number, counter - number * row])


def _in_16_bits(node: Node) -> Node:
    """The clamp of a 32-bit index that is loaded, from its two halves."""
    match node:
        case Picked(value=Apply(name="arith.minui", operands=(Read() as read, Constant() as end))):
            if read.kind is not I32 or end.bits >= 2**16 or not is_linear(read.index[0]):
                return node
            low, high = (Read(I16, read.source, (2 * read.index[0] + k,)) for k in (0, 1))
            last = constant(end.bits, I16)
            clamped = select(compare("eq", high, 0), apply("arith.minui", low, last), last)
            return Picked(clamped, node.last)
        case _:
            return node
