"""Simplification of a nest by what its bounds prove."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from math import inf

from hfusion_xdsl.algebra.elements import (
    I32,
    I64,
    INDEX,
    Apply,
    Position,
    Read,
    Symbol,
    Undefined,
    Where,
    apply,
    index_of,
    known,
    may_trap,
    position,
    resize,
    signed_index,
    where,
)
from hfusion_xdsl.algebra.index import (
    ZERO,
    Extreme,
    Index,
    Quotient,
    Test,
    Wrapped,
    as_index,
    as_signed,
    ceil_div,
    is_small,
)
from hfusion_xdsl.algebra.nodes import N, Node, Rewrite, walk

from .bounds import Domain, is_linear
from .nest import Nest, reads_in
from .views import address_of, flatten


def simplify(node: N, domain: Domain | None = None) -> N:
    return simplifier(domain or Domain())(node)


def simplifier(domain: Domain) -> Rewrite:
    def atom(node: Node) -> Node:
        if isinstance(node, Quotient):
            return _quotient(node, domain)
        if isinstance(node, Wrapped):
            return as_signed(node.index, domain.extents)
        return _extreme(node, domain) if isinstance(node, Extreme) else node

    def step(node: Node) -> Node:
        if isinstance(node, Index):
            parts = tuple(map(atom, node.children))
            return node if parts == node.children else node.rebuild(parts)
        if isinstance(node, Where):
            if any(domain.holds(-margin - 1) for margin in node.margins):
                return node.otherwise
            open_margins = tuple(m for m in node.margins if not domain.holds(m))
            return where(Test(open_margins), node.then, node.otherwise)
        if isinstance(node, Apply) and node.kind is INDEX and len(node.operands) == 2:
            return _index_op(node, domain)
        if isinstance(node, Apply) and node.name == "arith.sitofp":
            return _narrow_conversion(node, domain)
        if isinstance(node, Read) and not all(is_linear(i, lookups=True) for i in node.index):
            # The divisions of a reshape cancel in the address of a dense buffer.
            return flatten(node) if is_linear(address_of(node), lookups=True) else node
        return node

    return Rewrite(step)


def assuming(margins: Collection[Index], holds: bool = True) -> Rewrite:
    """Decides the tests of these margins: none is negative, or without `holds`, each is."""

    def step(node: Node) -> Node:
        if not isinstance(node, Where):
            return node
        rest = tuple(margin for margin in node.margins if margin not in margins)
        if rest == node.margins:
            return node
        return where(Test(rest), node.then, node.otherwise) if holds else node.otherwise

    return Rewrite(step)


def _quotient(node: Quotient, domain: Domain) -> Node:
    a, b = node.numerator, node.divisor
    if b.constant is None:
        return next((as_index(q) for q in (0, -1) if domain.within(a - q * b, b)), node)
    low, high = domain.lower(a), domain.upper(a)
    if -inf < low and high < inf and int(low) // b.offset == int(high) // b.offset:
        return as_index(int(low) // b.offset)
    return node


def _extreme(node: Extreme, domain: Domain) -> Node:
    for high, low in ((node.a, node.b), (node.b, node.a)):
        if domain.holds(high - low):
            return high if node.greater else low
    return node


def _index_op(node: Apply, domain: Domain) -> Node:
    """Integer ops that are polynomials or quotients where their operands are not negative."""
    if not isinstance(node.operands[1], Position):
        return node
    a, b = (signed_index(operand, domain.extents) for operand in node.operands)
    name, k = node.name, b.constant
    if name == "arith.shli" and k is not None and 0 <= k < 63:
        return position(index_of(node.operands[0]) * 2**k)
    if name == "arith.shrsi" and k is not None and 0 <= k < 63:
        return position(a // 2**k)
    if name == "arith.andi" and k is not None and k > 0 and k & (k + 1) == 0:
        return position(a % (k + 1))
    if not (domain.holds(a) and domain.holds(b)) or k == 0:
        return node
    if name in ("arith.divsi", "arith.divui"):
        return position(a // b)
    if name in ("arith.remsi", "arith.remui"):
        return position(a % b)
    if name in ("arith.ceildivsi", "arith.ceildivui") and is_small(a + b, domain.extents):
        return position(ceil_div(a, b))
    if name == "arith.shrui" and k is not None and k < 63:
        return position(a // 2**k)
    return position(a) if name == "arith.minui" and domain.holds(b - a) else node


def _narrow_conversion(node: Apply, domain: Domain) -> Node:
    """An index that fits in 32 bits converts to a float from those, which a lane can hold."""
    wide = node.operands[0]
    if isinstance(wide, Apply) and wide.name == "arith.index_cast" and wide.kind is I64:
        index = signed_index(wide.operands[0], domain.extents)
        if domain.lower(index) >= -(2**31) and domain.upper(index) < 2**31:
            return apply(node.name, resize(wide.operands[0], I32), to=node.kind)
    return node


def tidy(nest: Nest) -> Nest | None:
    """Simplify, drop loops of one trip and stores of nothing. None if nothing is left."""
    outside = Domain()
    nest = guard_invariants(nest)
    guards = [simplify(guard) for guard in nest.guards]
    extents = tuple(simplify(extent) for extent in nest.extents)
    inside = Domain((), guards)
    if any(inside.holds(-e) for e in extents) or any(outside.holds(-g - 1) for g in guards):
        return None
    nest = replace(nest, extents=extents)
    for number in reversed(range(len(extents))):
        if outside.upper(extents[number]) <= 1:
            guards.append(extents[number] - 1)
            nest = nest.subdivide(number, (), ZERO)
    nest = replace(nest, guards=tuple(g for g in dict.fromkeys(guards) if not outside.holds(g)))
    nest = nest.map(simplifier(nest.domain))
    stores = [
        store
        for store in nest.stores
        if store.value is not store.target
        and not isinstance(store.value, Undefined)
        and (store.mask is None or known(store.mask) is None)
    ]
    return guard_invariants(replace(nest, stores=tuple(stores))) if stores else None


def guard_invariants(nest: Nest) -> Nest:
    """Later steps hoist what no loop changes. A division, or a load that gives part of an address,
    may be hoisted only if the loops run."""
    hoisted = (node for node in (*nest.nodes, *walk(nest.extents[1:])) if not node.axes)
    if not any(may_trap(n) or (isinstance(n, Symbol) and reads_in([n])) for n in hoisted):
        return nest
    running = (extent - 1 for extent in nest.extents if not Domain().holds(extent - 1))
    return replace(nest, guards=tuple(dict.fromkeys((*nest.guards, *running))))
