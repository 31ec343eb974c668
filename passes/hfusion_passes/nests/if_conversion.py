"""If-conversion: make every access of a nest safe to run everywhere, so that DMA can move boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hfusion_xdsl.algebra.elements import (
    I1,
    Apply,
    Element,
    Read,
    Symbol,
    Where,
    compare,
    lookup,
    may_trap,
    position,
    select,
)
from hfusion_xdsl.algebra.index import Index, maximum
from hfusion_xdsl.algebra.nodes import Node, Rewrite

from .bounds import Domain, as_lookup, is_linear
from .masks import without_mask
from .nest import NeedsScalarUnit, Nest, Store
from .refine import is_plain
from .views import View, address_of, flatten, is_in_bounds, is_pointer, on_chip, source_of, view_of


def _overshoots(index: Index, size: Index, domain: Domain) -> bool:
    """Whether the program's own `minui` allows more than a dim holds. DMA loads all it allows."""
    found = as_lookup(index.atom) if index.atom and index.axes else None
    if is_linear(index) or (found and found[1] is maximum(size - 1, 0)):
        return False
    return not domain.within(index, size)


def _is_valid(access: Read, domain: Domain) -> bool:
    """Whether an access is in its allocation at every point of a box."""
    ways = [access, flatten(access)] if is_in_bounds(source_of(access)) else [flatten(access)]
    return any(all(map(domain.within, way.index, source_of(way).sizes)) for way in ways)


def is_if_converted(nest: Nest) -> bool:
    """Whether `if_convert` has nothing to do."""
    dims = (pair for read in nest.reads for pair in zip(read.index, source_of(read).sizes))
    return is_plain(nest) and not any(_overshoots(i, size, nest.domain) for i, size in dims)


def if_convert(nest: Nest) -> Nest:
    """Remove what `refine` left: a `where` becomes a select, and an odd index a lookup.

    A select reads both sides, so a read that a `where` may have kept in bounds is clamped. A masked
    store writes the old value back, which only UB allows: in GM another core may own that element.
    """
    if any(map(may_trap, nest.conditional)):
        raise NeedsScalarUnit("it divides under a condition, and maybe by zero without")
    if any(store.mask is not None and not on_chip(store.root) for store in nest.stores):
        raise NeedsScalarUnit("it stores to GM under a condition, and DMA has no mask")
    domain, nest = nest.domain, replace(nest, stores=tuple(map(without_mask, nest.stores)))
    risky = {n for n in nest.conditional if isinstance(n, Read) and not _is_valid(n, domain)}
    places = {(source_of(read).root, address_of(read)) for read in risky}
    if any((store.root, store.address) in places for store in nest.stores):
        raise NeedsScalarUnit("it stores under a condition, and maybe out of bounds without")

    def clamp(view: View, index: Sequence[Index], is_risky: bool) -> list[Index]:
        clamped: list[Index] = []
        for i, size in zip(index, view.sizes):
            unsafe = is_risky and not domain.within(i, size)
            if unsafe and not domain.holds(size - 1):
                raise NeedsScalarUnit("it reads, under a condition, a buffer that may be empty")
            odd = unsafe or not is_linear(i, lookups=True) or _overshoots(i, size, domain)
            if odd and is_pointer(view.root) and size in view_of(view.root).sizes:
                raise NeedsScalarUnit("it reads at computed offsets from memory of unknown size")
            clamped.append(lookup(position(i), size) if odd else i)
        return clamped

    eager = Rewrite()
    for node in nest.nodes:
        new: Node = eager(node)
        if isinstance(new, Read):
            if node in risky and not is_in_bounds(source_of(new)):
                new = flatten(new)
            view = source_of(new)
            new = view.read(clamp(view, new.index, node in risky))
        elif isinstance(new, Where):
            first, *rest = map(_as_condition, new.margins)
            for condition in rest:
                first &= condition
            new = select(first, new.then, new.otherwise)
        eager.done[node] = new
    return replace(nest, stores=tuple(Store(s.target, eager(s.value)) for s in nest.stores))


def _as_condition(margin: Index) -> Element:
    if isinstance(flag := (margin + 1).atom, Symbol):
        inner = flag.element
        for name in ("arith.index_cast", "arith.extui"):
            if isinstance(inner, Apply) and inner.name == name:
                inner = inner.operands[0]
                if inner.kind is I1 and name == "arith.extui":
                    return inner
    return compare("sge", position(margin), 0)
