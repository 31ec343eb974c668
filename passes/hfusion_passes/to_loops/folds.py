"""The folds of a rule. Each is computed into a buffer, which the rest of the rule then reads.

The buffer has a dim for each loop counter that the fold depends on. With `i` and `j` as the index:

| Fold                                   | Buffer              | Loops                          |
|----------------------------------------|---------------------|--------------------------------|
| Of `x[i, k]` for `k < n`               | `t[i]`              | `i, k`, as for `linalg.reduce` |
| Of `x[i, k]` for `k < j + 1`: prefixes | `t[i, k]`, `k <= n` | `i, k`, in order               |
| Of `x[j, k]` for `k < j + 1`: ragged   | `t[j]`              | `j`, then `k` up to `j + 1`    |
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from hfusion_xdsl.algebra.elements import (
    Element,
    Read,
    UnsupportedError,
    Where,
    apply,
    constant,
    index_of,
    may_trap,
    position,
    where,
)
from hfusion_xdsl.algebra.index import ONE, ZERO, Axis, Index, Test, axes, axis, maximum
from hfusion_xdsl.algebra.nodes import N, Node, Rewrite, walk
from hfusion_xdsl.algebra.recurrences import (
    Recurrence,
    Total,
    as_accumulation,
    recurrence_of,
    totals_in,
)
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import Domain, is_linear
from ..nests.nest import Nest, Store
from ..nests.simplify import simplify
from ..nests.views import View
from .fusion import Tensors
from .reductions import accumulate, store_computed

Condition = tuple[Test, bool]
"""The test of a `where`, and whether it holds on the side in question."""


def store_folds(tensors: Tensors, definitions: Sequence[Definition]) -> Sequence[Definition]:
    """The definitions of an op's results, with a read of memory for each fold."""
    elements = [definition.element for definition in definitions]
    if not _has_folds(elements):
        return definitions
    lengths = [simplify(tensors.expand(length)) for length in definitions[0].shape]
    elements = _without_folds(tensors, elements, lengths)
    return [replace(old, element=new) for old, new in zip(definitions, elements)]


def fold_into(tensors: Tensors, definition: Definition, view: View) -> None:
    """Compute in `view` a tensor that is one fold, over a box, with no other fold in it.

    Its start may read the view. Its step may not.
    """
    lengths, element = definition.shape, cast(Read, definition.element)
    fold = _Fold.at(cast(Recurrence, element.source), element.index, len(lengths))
    tensors.write(tensors.fuse(Definition(lengths, fold.start)), view)
    place = view.read(axes(len(lengths)))
    store = Store(place, Rewrite(given={fold.total: place})(fold.step))
    _run(tensors, Nest((*lengths, *map(tensors.expand, fold.extents)), (store,)))


def _has_folds(roots: Sequence[Node]) -> bool:
    return any(map(recurrence_of, walk(roots)))


def _without_folds(
    tensors: Tensors,
    roots: Sequence[N],
    lengths: Sequence[Index],
    conditions: Sequence[Condition] = (),
    stored: dict[Node, Node] | None = None,
) -> list[N]:
    """`roots` are evaluated in loops of these lengths, where the conditions are met."""
    rewrite = Rewrite(given=stored)
    for node in walk(roots, rewrite.done, _always_evaluated):
        if recurrence := recurrence_of(node):
            fold = _Fold.at(recurrence, cast(Read, node).index, len(lengths))
            for condition in reversed(conditions):
                fold = fold.only_if(*condition)
            rewrite.done[node] = _store(tensors, fold, lengths)
        elif isinstance(node, Where) and _has_folds([node.then, node.otherwise]):
            test = Test(tuple(map(rewrite, node.margins)))
            (then,), (otherwise,) = (
                _without_folds(tensors, [side], lengths, [*conditions, (test, holds)], rewrite.done)
                for side, holds in ((node.then, True), (node.otherwise, False))
            )
            rewrite.done[node] = where(test, then, otherwise)
    return list(map(rewrite, roots))


def _always_evaluated(node: Node) -> Sequence[Node]:
    return node.margins if isinstance(node, Where) else node.children


@dataclass(frozen=True)
class _Fold:
    """A recurrence inside some loops. Its own counters follow theirs."""

    extents: tuple[Index, ...]
    start: Element
    total: Total
    step: Element

    @staticmethod
    def at(recurrence: Recurrence, index: Sequence[Index], depth: int) -> _Fold:
        counters = axes(depth + len(recurrence.counters))[depth:]
        outer: dict[Node, Node] = dict(zip(map(Axis, recurrence.parameters), index))
        inner: dict[Node, Node] = dict(zip(map(Axis, recurrence.counters), counters))
        before, step = Rewrite(given=outer), Rewrite(given=outer | inner)(recurrence.step)
        extents = tuple(map(before, recurrence.extents))
        return _Fold(extents, before(recurrence.start), recurrence.total, step)

    def only_if(self, test: Test, holds: bool) -> _Fold:
        """The fold with nothing read on the other side of a `where`, which may be out of bounds."""
        if totals_in(test.margins):
            raise UnsupportedError("a fold of its rule is chosen by the total of a fold around it")

        def choose(inside: Element, outside: Element) -> Element:
            return where(test, inside, outside) if holds else where(test, outside, inside)

        extents = tuple(
            index_of(choose(position(extent), position(0))) if _may_fault(extent) else extent
            for extent in self.extents
        )
        start = self.start
        if _may_fault(start):
            start = choose(start, constant(0, start.kind))
        return _Fold(extents, start, self.total, choose(self.step, self.total))


def _may_fault(root: Node) -> bool:
    return any(isinstance(node, Read | Where) or may_trap(node) for node in walk([root]))


def _varies(extent: Index) -> bool:
    """Whether an extent cannot be one side of a box, which is computed ahead of all its loops."""
    return bool(extent.axes) or any(isinstance(node, Read | Where) for node in walk([extent]))


def _prefix_dim(fold: _Fold) -> int | None:
    """The dim along which only the number of steps changes, by a constant."""
    extent, *others = fold.extents
    if others or len(extent.axes) != 1 or not is_linear(extent) or _varies(extent.fixed):
        return None
    (dim,) = extent.axes
    is_shared = dim not in fold.start.axes | fold.step.axes
    return dim if is_shared and extent.stride(dim).constant is not None else None


def _store(tensors: Tensors, fold: _Fold, lengths: Sequence[Index]) -> Element:
    """Queue the nests of a fold, and give the read of its value."""
    (start,) = _without_folds(tensors, [fold.start], lengths)
    extents = _without_folds(tensors, fold.extents, lengths)
    store_computed(tensors, extents)
    extents = [e if e.axes else simplify(e) for e in map(tensors.expand, extents)]
    fold = replace(fold, start=start, extents=tuple(extents))
    if (dim := _prefix_dim(fold)) is not None and not _varies(lengths[dim]):
        return _store_prefixes(tensors, fold, lengths, dim)
    is_ragged = any(map(_varies, fold.extents))
    runs = [(Test(tuple(extent - 1 for extent in fold.extents)), True)] if is_ragged else []
    (step,) = _without_folds(tensors, [fold.step], [*lengths, *fold.extents], runs)
    if found := as_accumulation(step, fold.total):
        step = apply(found[0].name, fold.total, found[1])

    used = start.axes.union(step.axes, *(extent.axes for extent in fold.extents))
    dims = [dim for dim in range(len(lengths)) if dim in used]
    kept, guards = _box(lengths, dims)
    renumber = _renumbering([*dims, *range(len(lengths), len(lengths) + len(extents))])
    view = tensors.allocate(Definition(kept, start))
    _fill(tensors, view, kept, renumber(start), guards)
    place = view.read(axes(len(kept)))
    step = Rewrite(given={fold.total: place})(renumber(step))
    nest = Nest((*kept, *map(renumber, fold.extents)), (Store(place, step),), guards)
    if is_ragged:
        store_computed(tensors, [step])
        tensors.queue.add_alone(nest.map(tensors.expand), tensors.current)
        tensors.queue.flush(tensors.current)  # The queue knows nothing of the reads in extents.
    else:
        _run(tensors, nest)
    return view.read([axis(dim) for dim in dims])


def _store_prefixes(tensors: Tensors, fold: _Fold, lengths: Sequence[Index], dim: int) -> Element:
    """Keep the total after each number of steps, up to the most that any index takes."""
    (extent,) = fold.extents
    last = lengths[dim] - 1 if extent.stride(dim).offset > 0 else ZERO
    most = simplify(maximum(extent.fixed + extent.stride(dim) * last, 0))
    (step,) = _without_folds(tensors, [fold.step], [*lengths, most])

    dims = sorted((fold.start.axes | step.axes | {dim}) - {len(lengths)})
    kept, guards = _box(lengths, dims)
    renumber = _renumbering([len(lengths) if each == dim else each for each in dims])

    def along(value: Index, others: Sequence[Index]) -> tuple[Index, ...]:
        return tuple(value if each == dim else other for each, other in zip(dims, others))

    if not Domain().holds(lengths[dim] - 1):
        guards += (lengths[dim] - 1,)
    view = tensors.allocate(Definition(along(most + 1, kept), fold.start))
    _fill(tensors, view, along(ONE, kept), renumber(fold.start), guards)
    here = axes(len(dims))
    step = Rewrite(given={fold.total: view.read(here)})(renumber(step))
    after = view.read(along(axis(dims.index(dim)) + 1, here))
    _run(tensors, Nest(along(most, kept), (Store(after, step),), guards))
    steps = simplify(maximum(extent, 0), Domain([*[ONE] * dim, lengths[dim]]))
    return view.read(along(steps, [axis(each) for each in dims]))


def _box(
    lengths: Sequence[Index], dims: Sequence[int]
) -> tuple[tuple[Index, ...], tuple[Index, ...]]:
    """The lengths of the loops that a fold keeps, and guards that the other loops run at all."""
    if any(_varies(lengths[dim]) for dim in dims):
        raise UnsupportedError("a fold of its rule uses the counter of a fold whose extent varies")
    others = (n - 1 for dim, n in enumerate(lengths) if dim not in dims and not _varies(n))
    guards = tuple(margin for margin in others if not Domain().holds(margin))
    # The extent of a fold around this one may be negative, and a buffer's size may not.
    return tuple(simplify(maximum(lengths[dim], 0)) for dim in dims), guards


def _renumbering(order: Sequence[int]) -> Rewrite:
    return Rewrite(given={Axis(old): axis(new) for new, old in enumerate(order)})


def _fill(
    tensors: Tensors, view: View, box: tuple[Index, ...], start: Element, guards: tuple[Index, ...]
) -> None:
    store = Store(view.read(axes(len(box))), tensors.fuse(Definition(box, start)).element)
    tensors.queue.add_disjoint(tensors.cut(Nest(box, (store,), guards)), tensors.current)


def _run(tensors: Tensors, nest: Nest) -> None:
    (store,) = nest.stores

    def with_step(steps: Sequence[Element]) -> Nest:
        return replace(nest, stores=(Store(store.target, tensors.expand(steps[0])),))

    fused = tensors.fuse(Definition(nest.extents, store.value)).element
    accumulate(tensors, with_step, [store.value], [fused])
