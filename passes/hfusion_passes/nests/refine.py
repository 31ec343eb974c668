"""Index-set splitting: cut a nest's box into pieces on which every index is linear.

This one mechanism turns `j % 2` into a loop over pairs, a concat or a pad into one piece for each
part, and a reshape into loops over its factors.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import gcd

from hfusion_xdsl.algebra.elements import Read, Where, may_trap
from hfusion_xdsl.algebra.index import (
    ONE,
    ZERO,
    Index,
    Quotient,
    as_index,
    axis,
    maximum,
    minimum,
)
from hfusion_xdsl.algebra.nodes import Node, Rewrite, walk

from .bounds import Domain, is_linear, sign_change, varying
from .nest import Nest
from .overlap import writes_overlap
from .simplify import assuming, tidy

_MAX_UNROLL = 4
"""An innermost loop this short is unrolled in place of being cut, so that rows stay whole."""

_MAX_STORES = 16
_DYNAMIC_WEIGHT = 4


def refine(nest: Nest, limit: int) -> list[Nest] | None:
    """The pieces, or None if there would be more than `limit`. Some may still not be linear.

    The iterations of the nest must be free to run in any order.
    """
    pieces = _refine(nest, limit, _first_cut)
    if pieces and _interleave_apart(pieces):
        aligned = _refine(nest, limit, _unroll_last)
        if aligned and not _interleave_apart(aligned):
            return aligned
    return pieces


def _refine(nest: Nest, limit: int, cut: Callable[[Nest], list[Nest] | None]) -> list[Nest] | None:
    done: list[Nest] = []
    work = [nest]
    for _ in range(4 * limit):
        if not work:
            return _merge_alike(done, any(store.accumulation for store in nest.stores))
        if (piece := tidy(work.pop())) is not None:
            if (parts := cut(piece)) is None:
                done.append(piece)
            else:
                work += reversed(parts)
        if sum(map(_weight, done + work)) > limit:
            break
    return None


def _first_cut(nest: Nest) -> list[Nest] | None:
    return next(_cuts(nest), None)


def _unroll_last(nest: Nest) -> list[Nest] | None:
    """Copies that are unrolled after the other cuts have equal extents, and so can share a loop."""
    cuts = (parts for parts in _cuts(nest) if len(parts[0].extents) >= len(nest.extents))
    return next(cuts, None) or _first_cut(nest)


def _interleave_apart(pieces: list[Nest]) -> bool:
    """Whether pieces fill each other's gaps, so that DMA would store single elements."""
    phases: dict[int, set[int]] = {}
    for piece in (piece for piece in pieces if piece.extents and not _is_short(piece.extents[-1])):
        for store in piece.stores:
            stride = store.address.stride(len(piece.extents) - 1).constant or 0
            if len(piece.stores) < stride:
                phases.setdefault(stride, set()).add(store.address.offset % stride)
    return any(len(found) == stride for stride, found in phases.items())


def _weight(piece: Nest) -> int:
    """A piece with run-time bounds counts for several: each cut makes its proofs much harder."""
    return _DYNAMIC_WEIGHT if piece.guards or any(e.constant is None for e in piece.extents) else 1


def is_plain(nest: Nest) -> bool:
    """Whether nothing is masked or chosen by position, and addresses are linear or lookups."""
    return all(store.mask is None for store in nest.stores) and not any(
        isinstance(node, Where)
        or (isinstance(node, Read) and not all(is_linear(i, lookups=True) for i in node.index))
        or (isinstance(node, Quotient) and bool(node.axes))
        for node in nest.nodes
    )


def _merge_alike(pieces: list[Nest], accumulates: bool) -> list[Nest]:
    """Let pieces share their loops. They write different elements, unless they accumulate."""
    merged: list[Nest] = []
    for piece in pieces:
        for number, other in enumerate(merged):
            if (
                (other.extents, other.guards) == (piece.extents, piece.guards)
                and len(other.stores) + len(piece.stores) <= _MAX_STORES
                and not (accumulates and writes_overlap(piece, other))
            ):
                merged[number] = replace(other, stores=other.stores + piece.stores)
                break
        else:
            merged.append(piece)
    return merged


def _cuts(nest: Nest) -> Iterator[list[Nest]]:
    """Ways to remove an obstacle, outermost first: an inner one may be on a side never taken."""
    for node in reversed(nest.nodes):
        if isinstance(node, Where):
            for margin in node.margins:
                if is_linear(margin):
                    yield from _decide(nest, margin, is_equality=-margin in node.margins)
                for atom in varying(margin):
                    yield from _divide(nest, atom)
    for node in nest.nodes:
        yield from _divide(nest, node)


def _decide(nest: Nest, margin: Index, is_equality: bool) -> Iterator[list[Nest]]:
    def assume(holds: bool, margin: Index = margin) -> Nest:
        return nest.map(assuming([margin], holds))

    if is_equality and len(margin.axes) == 1 and may_hoist(margin, nest):
        (number,) = margin.axes
        if margin.stride(number) is ONE and (point := -margin.fixed).constant is None:
            # One point at a run-time position. Two cuts would not show that it is only one.
            extent, after = nest.extents[number], maximum(point + 1, 0)
            there = nest.subdivide(number, (), point)
            yield [
                assume(False).subdivide(number, [minimum(point, extent)], axis(number)),
                replace(there, guards=(*nest.guards, point, extent - 1 - point)),
                assume(False, -margin).subdivide(number, [extent - after], axis(number) + after),
            ]
    yield from _split(nest, margin, assume(True), assume(False))


def may_hoist(index: Index, nest: Nest) -> bool:
    """Whether an index is safe to compute ahead of the loops, outside the `where`s around it."""
    return not any(
        isinstance(node, Read) or (may_trap(node) and node in nest.conditional)
        for node in walk([index])
    )


def _split(nest: Nest, margin: Index, yes: Nest, no: Nest) -> Iterator[list[Nest]]:
    """Run `yes` where the margin is not negative, and `no` elsewhere."""
    if not may_hoist(margin, nest):
        return
    if not margin.axes:
        yield [
            replace(yes, guards=(*nest.guards, margin)),
            replace(no, guards=(*nest.guards, -margin - 1)),
        ]
        return
    number = max(margin.axes)
    extent, slope = nest.extents[number], margin.stride(number).constant
    if len(margin.axes) > 1 or slope is None:
        yield from _unroll_shortest(nest, margin)
    elif 0 < number == len(nest.extents) - 1 and _is_short(extent):
        yield _unroll(nest, number)
    else:
        cut = sign_change(margin, number, extent)
        first, second = (no, yes) if slope > 0 else (yes, no)
        yield [
            first.subdivide(number, [cut], axis(number)),
            second.subdivide(number, [extent - cut], axis(number) + cut),
        ]


def _divide(nest: Nest, node: Node) -> Iterator[list[Nest]]:
    if not isinstance(node, Quotient) or not node.axes:
        return
    numerator, divisor = node.numerator, node.divisor
    if divisor.axes or not is_linear(numerator):
        return
    if divisor.constant is None:
        # The cuts below divide by it ahead of the loops, and take it to be positive.
        if not (may_hoist(divisor, nest) and nest.domain.holds(divisor - 1)):
            yield from _unroll_shortest(nest, numerator)
            return
        if not Domain().holds(divisor - 1):
            nest = replace(nest, guards=(*nest.guards, divisor - 1))
    number = max(numerator.axes)
    slope = numerator.stride(number).constant
    if len(numerator.axes) == 1 and slope is not None:
        travel = (nest.extents[number] - 1) * abs(slope)
        if nest.domain.holds(divisor - travel):  # The quotient takes two values at most.
            start, rising = numerator.fixed // divisor, slope > 0
            margin = numerator - (start + 1 if rising else start) * divisor
            high, low = (start + 1, start) if rising else (start, start - 1)
            yes, no = (nest.map(Rewrite(given={node: q})) for q in (high, low))
            yield from _split(nest, margin, yes, no)
    for number in sorted(numerator.axes):
        if (slope := numerator.stride(number).constant) is not None:
            yield from _strip(nest, number, slope, divisor)
    yield from _unroll_shortest(nest, numerator)


def _strip(nest: Nest, number: int, slope: int, divisor: Index) -> Iterator[list[Nest]]:
    """Strip-mine a loop, so that the outer one moves the quotient by a whole number."""
    extent = nest.extents[number]
    period = divisor if (b := divisor.constant) is None else as_index(abs(b) // gcd(b, slope))
    whole, left = extent // period, extent % period
    if nest.domain.holds(period - extent) or (b is None and left is not ZERO):
        return
    if left is not ZERO:
        extent = maximum(extent, 0)
        whole, left = extent // period, extent % period
    yield [
        nest.subdivide(number, [whole, period], axis(number) * period + axis(number + 1)),
        nest.subdivide(number, [left], whole * period + axis(number)),
    ]


def _is_short(extent: Index) -> bool:
    return extent.constant is not None and extent.offset <= _MAX_UNROLL


def _unroll_shortest(nest: Nest, index: Index) -> Iterator[list[Nest]]:
    if short := [number for number in index.axes if _is_short(nest.extents[number])]:
        yield _unroll(nest, min(short, key=lambda number: nest.extents[number].offset))


def _unroll(nest: Nest, number: int) -> list[Nest]:
    return [nest.subdivide(number, (), as_index(k)) for k in range(nest.extents[number].offset)]
