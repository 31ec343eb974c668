"""Folds in rules. A fold is a read of a tensor of its own, whose source is a `Recurrence`.

So elements have no bound variables, and substitution needs no special case.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import copysign, isfinite, isinf
from typing import cast

from xdsl.dialects.builtin import AnyFloat

from .elements import (
    Apply,
    Element,
    Kind,
    Read,
    UnsupportedError,
    Where,
    apply,
    constant,
    kind_of,
)
from .index import Index, as_index, axis
from .nodes import Node, walk
from .ops import ScalarOp
from .scope import current_scope, entering


@dataclass(eq=False)
class Total(Element):
    """The running value of the fold whose first counter has this number."""

    kind: Kind
    number: int


@dataclass(eq=False)
class Recurrence(Node):
    """`total = start`, then `total = step` at each point of a box, in row-major order.

    Its formulas use the axes in `parameters`, for which a read of it gives the values. `step` also
    uses `total`, and one axis in `counters` for each of the `extents`.
    """

    parameters: tuple[int, ...]
    counters: tuple[int, ...]
    extents: tuple[Index, ...]
    start: Element
    total: Total
    step: Element


def fold(
    extents: Index | int | Sequence[Index | int],
    start: Element | float,
    step: Callable[..., Element],
) -> Element:
    """`total = start`, then `total = step(total, k)` for each `k` in `range(extent)`.

    With several extents, `step` takes a counter for each. A plain number as `start` has the element
    type of the op's result. An extent may depend on the index: `i + 1` keeps the prefixes.
    """
    if (scope := current_scope()) is None:
        raise UnsupportedError("`fold` can be used only while an element rule runs")
    lengths = tuple(map(as_index, extents if isinstance(extents, Sequence) else [extents]))
    if not lengths:
        raise UnsupportedError("a fold needs at least one extent")
    if not isinstance(start, Element):
        start = constant(start, kind_of(scope.result_type))
    counters = tuple(range(scope.counters, scope.counters + len(lengths)))
    total = Total(start.kind, counters[0])
    with entering(scope._replace(counters=counters[-1] + 1)):
        after = step(total, *map(axis, counters))
    if not isinstance(cast(object, after), Element) or after.kind is not start.kind:
        found = getattr(after, "kind", type(after).__name__)
        raise UnsupportedError(f"the step of a fold that starts with {start.kind} gives {found}")
    if totals_in([start, *lengths]) or totals_in([after]) - {total}:
        raise UnsupportedError(
            "a fold cannot use the total of a fold around it: give one fold several extents"
        )
    free = start.axes.union(*(length.axes for length in lengths), after.axes - set(counters))
    parameters = tuple(sorted(free))
    recurrence = Recurrence(parameters, counters, lengths, start, total, after)
    return Read(start.kind, recurrence, tuple(map(axis, parameters)))


def totals_in(roots: Iterable[Node]) -> set[Total]:
    return {node for node in walk(roots) if isinstance(node, Total)}


def recurrence_of(node: Node) -> Recurrence | None:
    """The recurrence that a node reads, if it is a fold."""
    is_fold = isinstance(node, Read) and isinstance(node.source, Recurrence)
    return cast(Recurrence, cast(Read, node).source) if is_fold else None


def walk_into_folds(roots: Iterable[Node]) -> list[Node]:
    """The nodes under `roots`, the recurrences that they read, and the nodes in those."""

    def children(node: Node) -> Sequence[Node]:
        if isinstance(node, Recurrence):
            return *node.extents, node.start, node.step
        return (*node.children, found) if (found := recurrence_of(node)) else node.children

    return walk(roots, children=children)


def identity_of(op: ScalarOp, kind: Kind) -> float:
    """What a fold by `op` starts from. A type with no infinity has its last number instead."""
    assert op.identity is not None
    value, type = op.identity(kind.bits), kind.type
    if isinf(value) and isinstance(type, AnyFloat) and not isinf(type.round(value)):
        numbers = type.unpack(bytes(range(2**kind.bits)), 2**kind.bits)
        return copysign(max(filter(isfinite, numbers)), value)
    return value


def as_accumulation(step: Element, total: Total) -> tuple[ScalarOp, Element] | None:
    """`(op, term)` if a step is `op(total, term)` for an op that may be reordered.

    It may skip: `select(c, total + x, total)` has the term `select(c, x, -0.0)`.
    """
    users: dict[Node, None] = {total: None}
    for node in walk([step]):
        if any(child in users for child in node.children):
            users[node] = None
    ops = {n.op for n in users if isinstance(n, Apply) and n.op.is_associative}
    if len(ops) != 1:
        return None
    (op,) = ops
    identity = constant(identity_of(op, total.kind), total.kind)
    terms: dict[Node, Element] = {}
    for node in users:
        parts = node.children
        inside = [n for n, part in enumerate(parts) if part in users]
        is_select = isinstance(node, Apply) and node.name == "arith.select"
        is_choice = is_select or isinstance(node, Where)
        if node is total:
            terms[node] = identity
        elif isinstance(node, Apply) and node.op is op and len(inside) == 1:
            before, other = node.operands[inside[0]], node.operands[1 - inside[0]]
            terms[node] = other if before is total else apply(op.name, terms[before], other)
        elif is_choice and inside == [len(parts) - 2, len(parts) - 1]:
            terms[node] = cast(Element, node.rebuild([terms.get(part, part) for part in parts]))
        else:
            return None
    return op, terms[step]
