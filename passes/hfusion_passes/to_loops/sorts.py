"""The handler of `hfusion.sort`: a bitonic network, as a loop over its rounds.

In each round, element `i` meets element `i ^ mask`, and the earlier of the two takes the lesser.
The masks are 1; 3, 1; 7, 2, 1; 15, 4, 2, 1 and so on: each run merges sorted blocks in pairs. Since
all comparators point the same way, one whose partner is past the end does nothing, and so any
length will do.

Each round waits for the last. So a few short rows are sorted by ranks, in two folds over all pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, inf, prod

from xdsl.dialects import builtin

from hfusion_xdsl.algebra.elements import (
    I1,
    I8,
    I16,
    I32,
    I64,
    INDEX,
    Element,
    Kind,
    Scalar,
    UnsupportedError,
    apply,
    bitcast,
    compare,
    constant,
    index_of,
    integer,
    kind_of,
    known,
    lookup,
    position,
    resize,
    select,
)
from hfusion_xdsl.algebra.index import ZERO, Index, as_index, axes, axis, ceil_div, maximum, minimum
from hfusion_xdsl.algebra.ops import SCALAR_OPS
from hfusion_xdsl.algebra.recurrences import identity_of
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.rules.elementwise import expect_signless
from hfusion_xdsl.rules.registry import Definition
from hfusion_xdsl.target import Target

from ..nests.bounds import upper_bound
from ..nests.emit import Emitter, counter_of, finish
from ..nests.nest import Nest, Store
from ..nests.views import View
from .formulas import in_memory
from .fusion import Tensors
from .trees import Row

_MAX_LENGTH = 2**31
"""Positions are i32."""
_UB_BYTES_PER_SORTED = 48
"""Room for each element of a span: its key, its partner and the result, twice, at 8 bytes."""
_ROUND_CYCLES = 100
"""What a round of the network takes beside its gathers: its latency, a barrier and half a call."""
_PAIR_CYCLES = 4
"""To compare one element with a register of others, and then to select by their ranks."""
_WITH_INFINITY = (
    *(builtin.Float8E5M2Type, builtin.Float16Type, builtin.BFloat16Type),
    *(builtin.Float32Type, builtin.Float64Type),
)


def sort(op: hfusion.SortOp, tensors: Tensors) -> None:
    """Integer keys are sorted. Positions go with them, and break ties."""
    expect_signless(op)
    source = tensors[op.input]
    box, kind = source.shape, source.element.kind
    dim = op.sort_axis.value.data % len(box)
    if (box[dim].constant or 0) > _MAX_LENGTH:
        raise UnsupportedError("a sorted dim may have at most 2^31 elements")
    if any(kind_of(type).is_float for type in op.result_types[1:]):
        raise UnsupportedError("its positions must be integers")
    first = [_key(source.element), resize(position(axis(dim)), I32)][: len(op.res)]
    method = _by_ranks if _is_short(box, dim, first[0].kind, tensors.target) else _by_network
    keys, *positions = method(tensors, box, dim, first, bool(op.descending.value.data))
    tensors.produce(op.res[0], Definition(box, _value(keys, kind)))
    for result, element in zip(op.res[1:], positions):
        tensors.produce(result, Definition(box, resize(element, kind_of(result.type))))


def _is_short(box: Sequence[Index], dim: int, kind: Kind, target: Target) -> bool:
    """Whether comparing all pairs takes less time than the rounds of the network would."""
    sizes = [size.constant or 0 for size in box]
    if not all(sizes) or dim != len(box) - 1 or sizes[dim] >= 2**15:  # A rank may be an i16.
        return False
    count, width = prod(sizes), max(kind.bytes, 2)
    pairs = count * ceil(sizes[dim] * width / target.register_bytes)
    gathers = ceil(count * width / target.register_bytes)
    one_round = _ROUND_CYCLES + gathers * target.gather_min_cycles
    return pairs * _PAIR_CYCLES < _rounds(box[dim]).offset * one_round


def _stored(tensors: Tensors, box: tuple[Index, ...], element: Element) -> View:
    view = tensors.allocate(Definition(box, element))
    tensors.write(Definition(box, element), view)
    return view


def _by_ranks(
    tensors: Tensors, box: tuple[Index, ...], dim: int, first: Row, descending: bool
) -> Row:
    """An element's rank is the number of elements that go before it. Positions break ties, so place
    `k` gets the element of rank `k`. Without them, equal keys share a rank, and place `k` gets the
    last key, in sorted order, whose rank is at most `k`."""
    keys, own, other = _stored(tensors, box, first[0]), axis(dim), axis(len(box))
    here = axes(len(box))
    counts = I16 if keys.kind.bits <= 16 else I32

    def at(view: View, index: Index) -> Element:
        return view.read((*here[:dim], index, *here[dim + 1 :]))

    def row(index: Index) -> Row:
        return [at(keys, index), resize(position(index), counts)][: len(first)]

    def folded(name: str, term: Element) -> View:
        view = _stored(tensors, box, constant(identity_of(SCALAR_OPS[name], term.kind), term.kind))
        store = Store(view.read(here), apply(name, view.read(here), term))
        tensors.queue.add_alone(Nest((*box, box[dim]), (store,)), tensors.current)
        return view

    is_before = _goes_first(row(other), row(own), descending)
    rank = at(folded("arith.addi", resize(is_before, counts, signed=False)), other)
    place, (key, *positions) = resize(position(own), counts), row(other)
    if positions:
        found = at(folded("arith.maxui", select(compare("eq", rank, place), positions[0], 0)), own)
        return [at(keys, lookup(found, box[dim])), found]
    last = "arith.minsi" if descending else "arith.maxsi"
    nothing = identity_of(SCALAR_OPS[last], key.kind)
    return [at(folded(last, select(compare("sle", rank, place), key, nothing)), own)]


def _by_network(
    tensors: Tensors, box: tuple[Index, ...], dim: int, first: Row, descending: bool
) -> Row:
    held = [_stored(tensors, box, each) for each in first]
    spare = [tensors.allocate(Definition(box, each)) for each in first]
    tensors.queue.flush(tensors.current)
    emitter = tensors.emitter()
    span = 2 ** (tensors.target.ub_bytes // _UB_BYTES_PER_SORTED).bit_length() // 2
    network = _Network(emitter, box, dim, descending, span)
    rounds = _rounds(box[dim])
    # An iteration is two rounds, there and back. An odd number starts with a mask of 0.
    start = resize(position(1 - rounds % 2), I32)
    starts = [emitter.value(start)] * 2
    with emitter.loop((rounds + 1) // 2, carried=starts) as loop:
        mask, block = (Scalar(I32, value) for value in loop.body.block.args[1:])
        for before, after in ((held, spare), (spare, held)):
            network.round(mask, before, after)
            mask, block = (Scalar(I32, emitter.value(each)) for each in _next(mask, block))
        finish(loop.body.block, [mask.value, block.value])
    return [in_memory(view).element for view in held]


def _rounds(length: Index) -> Index:
    """With `m` merges, which is the logarithm of the length rounded up, `1 + 2 + ... + m`."""
    last = maximum(length - 1, 0)
    if last.constant is not None:
        merges = as_index(last.offset.bit_length())
    else:
        merges = index_of(32 - apply("math.ctlz", resize(position(last), I32)))
    return merges * (merges + 1) // 2


def _next(mask: Element, block: Element) -> tuple[Element, Element]:
    """The masks of the next round, and of the first round of its merge."""
    is_last, wider = compare("ule", mask, 1), block * 2 + 1
    top_bit = mask ^ (mask & apply("arith.shrui", mask, 1))
    return select(is_last, wider, apply("arith.shrui", top_bit, 1)), select(is_last, wider, block)


@dataclass(frozen=True)
class _Network:
    emitter: Emitter
    box: tuple[Index, ...]
    dim: int
    descending: bool
    span: int
    """A power of two. A longer dim is cut into spans, each of which gathers from just one other."""

    def round(self, mask: Element, before: Sequence[View], after: Sequence[View]) -> None:
        length, span = self.box[self.dim], self.span
        if (most := upper_bound(length)) is not None and most <= span:
            return self.emitter.nest(self._exchange(mask, before, after, None))
        with self.emitter.loop(ceil_div(length, span)) as loop:
            start = counter_of(loop) * span
            met = resize(resize(position(start), I32) ^ mask, I64, signed=False)
            other = self.emitter.value(position(lookup(met, length) // span))
            starts = start, index_of(Scalar(INDEX, other)) * span
            self.emitter.nest(self._exchange(mask, before, after, starts))

    def _exchange(
        self,
        mask: Element,
        before: Sequence[View],
        after: Sequence[View],
        starts: tuple[Index, Index] | None,
    ) -> Nest:
        """A round on the whole dim, or on one span, given its start and its partner's."""
        box, dim, counters = self.box, self.dim, axes(len(self.box))
        length = box[dim]
        start, other = starts or (ZERO, ZERO)
        count, reach = (
            minimum(length - at, self.span) if starts else length for at in (start, other)
        )

        def along(index: Index, others: Sequence[Index] = counters) -> tuple[Index, ...]:
            return (*others[:dim], index, *others[dim + 1 :])

        own = resize(position(start + axis(dim)), I32)
        partner = own ^ mask
        here = along(start + axis(dim))
        there = along(other + lookup(partner & (self.span - 1) if starts else partner, reach))
        mine, theirs = ([view.read(at) for view in before] for at in (here, there))
        values = _compared(mine, theirs, compare("ult", own, partner), self.descending)
        if (length.constant or 0).bit_count() != 1:
            is_inside = compare("ule", partner, resize(position(length - 1), I32))
            values = [select(is_inside, new, old) for new, old in zip(values, mine)]
        return Nest(along(count, box), tuple(Store(v.read(here), x) for v, x in zip(after, values)))


def _compared(mine: Row, theirs: Row, is_earlier: Element, descending: bool) -> Row:
    """What one side of a comparator is left with. A row is a key, and perhaps its position."""
    if len(mine) == 1:
        ends = [apply(name, *mine, *theirs) for name in ("arith.minsi", "arith.maxsi")]
        return [select(is_earlier, ends[descending], ends[not descending])]
    swaps = _goes_first(mine, theirs, descending) ^ is_earlier
    return [select(swaps, b, a) for a, b in zip(mine, theirs)]


def _goes_first(a: Row, b: Row, descending: bool) -> Element:
    wins = compare("sgt" if descending else "slt", a[0], b[0])
    return wins | compare("eq", a[0], b[0]) & compare("slt", a[1], b[1]) if a[1:] else wins


def _key(value: Element) -> Element:
    """A signed integer that is ordered as the value is, and from which all its bits come back."""
    kind = value.kind
    if not kind.is_float:
        return resize(value, {I1: I8, INDEX: I64}.get(kind, kind), signed=kind is not I1)
    # The NaNs that have the sign bit would come first. The subtraction wraps them to the end.
    return _reflected(bitcast(value, integer(kind.bits))) - _nans_of_one_sign(kind)


def _value(key: Element, kind: Kind) -> Element:
    if not kind.is_float:
        return resize(key, kind)
    return bitcast(_reflected(key + _nans_of_one_sign(kind)), kind)


def _reflected(bits: Element) -> Element:
    """From sign and magnitude to two's complement, where -0 is -1, or back."""
    return select(compare("slt", bits, 0), bits ^ (2 ** (bits.kind.bits - 1) - 1), bits)


def _nans_of_one_sign(kind: Kind) -> int:
    if isinstance(kind.type, builtin.Float8E4M3FNType):
        return 1
    infinity = known(constant(inf, kind))
    if infinity is None or not isinstance(kind.type, _WITH_INFINITY):
        raise UnsupportedError(f"the A5 has no elements of {kind}")
    return 2 ** (kind.bits - 1) - 1 - infinity
