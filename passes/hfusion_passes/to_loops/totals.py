"""Less work for a reduction, from what is known of its terms."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isnan, prod

from hfusion_xdsl.algebra.elements import (
    BF16,
    F16,
    F32,
    I32,
    Apply,
    Constant,
    Element,
    Kind,
    Where,
    apply,
    compare,
    constant,
    may_trap,
    position,
    resize,
    select,
    where,
)
from hfusion_xdsl.algebra.floats import decoded
from hfusion_xdsl.algebra.index import ONE, ZERO, Test
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.algebra.ops import ScalarOp
from hfusion_xdsl.algebra.recurrences import identity_of

from ..nests.bounds import Domain, upper_bound
from ..nests.nest import Nest, Store, reads_in
from ..nests.normalize import natural
from ..nests.views import is_in_bounds, source_of
from .cases import by_cases

_FLOAT_EXTREMES = ("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf")
_IDEMPOTENT = (
    *_FLOAT_EXTREMES,
    *("arith.maxsi", "arith.minsi", "arith.maxui", "arith.minui", "arith.andi", "arith.ori"),
)
_SIGN_OPS = ("math.absf", "arith.negf")


def collapsed(nest: Nest, start: Element) -> list[Nest]:
    """An accumulating nest without the loops in which it adds one term again and again, as it does
    where a block is masked off. `start` is what its total started from."""
    store, *others = nest.stores
    if others or store.accumulation is None:
        return [nest]
    op, term = store.accumulation
    still = sorted(set(range(len(nest.extents))) - store.address.axes - term.axes, reverse=True)
    if is_identity(op, term) or _is_covered(op, term, start):
        return []
    count = prod((natural(nest.extents[number]) for number in still), start=ONE)
    if not still or (total := _repeated(op, term, position(count), upper_bound(count))) is None:
        return [nest]
    margins = [nest.extents[k] - 1 for k in still if not Domain().holds(nest.extents[k] - 1)]
    if len(still) == len(nest.extents) and _is_safe(store):
        # A select, not a guard, lets the total stay in a register.
        nothing = constant(identity_of(op, term.kind), term.kind)
        for margin in margins:
            total = select(compare("sge", position(margin), 0), total, nothing)
        margins = []
    stores = (Store(store.target, apply(op.name, store.target, total)),)
    nest = replace(nest, stores=stores, guards=(*nest.guards, *margins))
    for number in still:
        nest = nest.subdivide(number, (), ZERO)
    return [nest]


def started(start: Element, pieces: Sequence[Nest]) -> tuple[Element, list[Nest]]:
    """Of a single total: its start with the terms that need no loop, and the other pieces."""
    rest: list[Nest] = []
    for piece in pieces:
        found = piece.stores[0].accumulation
        if piece.extents or piece.guards or len(piece.stores) > 1 or found is None:
            rest.append(piece)
        elif start is constant(identity_of(found.op, start.kind), start.kind):
            start = found.addend
        else:
            start = apply(found.op.name, start, found.addend)
    return start, rest


def _is_safe(store: Store) -> bool:
    """Whether a store that no loop moves may run even if its loops do not."""
    places = ((source_of(read), read.index) for read in reads_in([store.value]))
    return not any(map(may_trap, walk(store.operands))) and all(
        is_in_bounds(view) and all(map(Domain().within, index, view.sizes))
        for view, index in places
    )


def _repeated(op: ScalarOp, term: Element, count: Element, most: int | None) -> Element | None:
    """A term combined with itself, `count` times in all."""
    if op.name in _IDEMPOTENT:
        return term
    if op.name == "arith.addi":
        return term * resize(count, term.kind)
    if op.name == "arith.addf" and term.kind is F32 and most is not None and most <= 2**24:
        return term * apply("arith.sitofp", resize(count, I32), to=F32)
    return None


def is_identity(op: ScalarOp, term: Element) -> bool:
    """A float sum may be reordered, so the sign of a zero is open."""
    identity = identity_of(op, term.kind)
    return (
        _special(term) == identity if term.kind.is_float else term is constant(identity, term.kind)
    )


def _is_covered(op: ScalarOp, term: Element, start: Element) -> bool:
    """Whether a term is an infinity from which its maximum or minimum has started anyway."""
    return op.name in _FLOAT_EXTREMES and _special(term) == _special(start) in (inf, -inf)


def _special(value: Element) -> float | None:
    """The value of a float that is known to be an infinity, or a zero of either sign."""
    number = decoded(value.bits, value.kind) if isinstance(value, Constant) else None
    return number if number in (0, inf, -inf) else None


def narrowed(op: ScalarOp, term: Element, start: Element) -> tuple[Element, Element] | None:
    """The term and the start of a maximum or a minimum, in the 16-bit type that they were widened
    from. Widening keeps the order, and a register then holds twice as many terms."""
    if op.name not in _FLOAT_EXTREMES:
        return None
    sources = (
        n.operands[0] for n in walk([term]) if isinstance(n, Apply) and n.name == "arith.extf"
    )
    kind = next((source.kind for source in sources if source.axes), None)
    if term.kind is not F32 or kind is None or kind not in (F16, BF16):
        return None
    a, b = (_before_widening(by_cases(value), kind) for value in (term, start))
    return None if a is None or b is None else (a, b)


def _before_widening(value: Element | None, kind: Kind) -> Element | None:
    match value:
        case Constant():
            number = decoded(value.bits, value.kind)
            is_exact = isnan(number) or number in (0, inf, -inf)
            return constant(number, kind) if is_exact else None
        case Apply(name="arith.extf", operands=(source,)):
            return source if source.kind is kind else None
        case Apply(operands=(source,)) if value.name in _SIGN_OPS:
            inner = _before_widening(source, kind)
            return None if inner is None else apply(value.name, inner)
        case Where():
            a, b = (_before_widening(side, kind) for side in (value.then, value.otherwise))
            return None if a is None or b is None else where(Test(value.margins), a, b)
        case _:
            return None
