"""The handler of `hfusion.sort`: a bitonic network, as a loop over its rounds.

In each round, element `i` meets element `i ^ mask`, and the earlier of the two takes the lesser.
The masks are 1; 3, 1; 7, 2, 1; 15, 4, 2, 1 and so on: each run merges sorted blocks in pairs. Since
all comparators point the same way, one whose partner is past the end does nothing, and so any
length will do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from xdsl.dialects import builtin

from hfusion_xdsl.algebra.elements import (
    I1,
    I8,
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
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.rules.elementwise import expect_signless
from hfusion_xdsl.rules.registry import Definition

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
_WITH_INFINITY = (
    *(builtin.Float8E5M2Type, builtin.Float16Type, builtin.BFloat16Type),
    *(builtin.Float32Type, builtin.Float64Type),
)


def sort(op: hfusion.SortOp, tensors: Tensors) -> None:
    """Integer keys are sorted, between two buffers. Positions go with them, and break ties."""
    expect_signless(op)
    source = tensors[op.input]
    box, kind = source.shape, source.element.kind
    dim = op.sort_axis.value.data % len(box)
    if (box[dim].constant or 0) > _MAX_LENGTH:
        raise UnsupportedError("a sorted dim may have at most 2^31 elements")
    if any(kind_of(type).is_float for type in op.result_types[1:]):
        raise UnsupportedError("its positions must be integers")
    first = [_key(source.element), resize(position(axis(dim)), I32)][: len(op.res)]
    held, spare = ([tensors.allocate(Definition(box, each)) for each in first] for _ in range(2))
    for element, view in zip(first, held):
        tensors.write(Definition(box, element), view)
    tensors.queue.flush(op)

    emitter, descending = tensors.emitter(), bool(op.descending.value.data)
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

    keys, *positions = (in_memory(view).element for view in held)
    tensors.produce(op.res[0], Definition(box, _value(keys, kind)))
    for result, element in zip(op.res[1:], positions):
        tensors.produce(result, Definition(box, resize(element, kind_of(result.type))))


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
    wins_tie = compare("eq", mine[0], theirs[0]) & compare("slt", mine[1], theirs[1])
    goes_first = compare("sgt" if descending else "slt", mine[0], theirs[0]) | wins_tie
    return [select(goes_first ^ is_earlier, b, a) for a, b in zip(mine, theirs)]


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
