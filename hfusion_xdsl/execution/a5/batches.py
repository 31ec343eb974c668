"""Runs of one op that do not depend on each other, and the closures that do them all at once.

A batch's value is one long `Register` or `Mask`, with a row for each run. Most instructions work
lane by lane, so their own closures take it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.execution.a5.registers import Mask, Register, joined, register
from hfusion_xdsl.execution.a5.ub import UnifiedBuffer
from hfusion_xdsl.execution.engine.closures import Slots, Step
from hfusion_xdsl.execution.engine.dtypes import Array

_LANEWISE = (
    ave.LanewiseOperation
    | ave.CastOperation
    | ave.MaskLogicOperation
    | ave.ShuffleOperation
    | ave.MullOp
    | ave.VCmpOp
    | ave.VCmpsOp
    | ave.VSelOp
    | ave.VciOp
    | ave.BroadcastOp
    | ave.ScalarBroadcastOp
)
_BUILT_IN = frozenset(ave.Ave.operations)

FROM_UB = 1

Values: TypeAlias = list[Any]
"""The arguments of a call, then each result of each batch."""
Action: TypeAlias = Callable[[Values], None]


def takes_rows(op: Operation) -> bool:
    """Whether an op's closure takes any number of rows, with a tuple for a scalar operand."""
    return isinstance(op, _LANEWISE) and type(op) in _BUILT_IN


@dataclass(eq=False)
class Batch:
    op: Operation
    wave: int
    """It depends only on batches of earlier waves."""
    first: int
    """The place of its first result among the `Values`."""
    runs: list[Any] = field(default_factory=list[Any])
    sources: int = 0
    """What it depends on: `FROM_UB`, and a bit for each argument."""


class Pending(NamedTuple):
    """What a slot holds while a call is planned, for a value that depends on data."""

    place: int
    row: int = 0
    batch: Batch | None = None
    """`None` for an argument."""

    @property
    def sources(self) -> int:
        return self.batch.sources if self.batch else 2 << self.place


class Loaded(NamedTuple):
    """One result of one run of a load."""

    digits: list[Array]
    """For each of its bytes, 1 more than the address in UB, or 0 for a zero. Low digits first."""
    codes: Array
    """Of the bytes that are undefined whatever UB holds."""


class Stored(NamedTuple):
    value: Register | Pending
    taken: Array
    addresses: Array


def _as_key(index: Array) -> slice | Array:
    is_range = index[-1] - index[0] == len(index) - 1 and (np.diff(index) == 1).all()
    return slice(int(index[0]), int(index[-1]) + 1) if is_range else index


def _rows_of(place: int, rows: list[int], count: int, size: int) -> Callable[[Values], Any]:
    """A reader of some rows of a value that has `count` of them."""
    if len(rows) == count and rows == list(range(count)):
        return itemgetter(place)
    one, index = slice(rows[0] * size, (rows[0] + 1) * size), np.array(rows)

    def pick(whole: Array) -> Array:
        return whole[one] if len(rows) == 1 else whole.reshape(count, size).take(index, 0).ravel()

    def read(values: Values) -> Register | Mask:
        value = values[place]
        codes = None if value.undefined is None else pick(value.undefined)
        if isinstance(value, Mask):
            return Mask(pick(value.bits), codes)
        return Register(pick(value.data)) if codes is None else register(pick(value.data), codes)

    return read


@dataclass(frozen=True)
class _Constant:
    value: Any

    def __call__(self, _: Values) -> Any:
        return self.value


def _place(value: Any) -> int | None:
    return value.place if isinstance(value, Pending) else None


def _vectors(column: Sequence[Any], size: int) -> Callable[[Values], Any]:
    """A reader of one vector operand of each run, joined."""

    def parts() -> Iterator[Callable[[Values], Any]]:
        for place, group in groupby(column, _place):
            same = list(group)
            if place is None:
                yield _Constant(joined(same))
            else:
                yield _rows_of(place, [each.row for each in same], len(same[0].batch.runs), size)

    readers = list(parts())
    if len(readers) == 1:
        return readers[0]
    return lambda values: joined([read(values) for read in readers])


def _scalars(column: Sequence[Any]) -> Callable[[Values], Any]:
    if not any(isinstance(each, Pending) for each in column):
        return _Constant(tuple(column) if column[1:] else column[0])
    if not column[1:]:
        return itemgetter(column[0].place)
    sources = [(_place(each), each) for each in column]
    if len(places := {at for at, _ in sources}) == 1:
        place = cast(int, places.pop())
        return lambda values: (values[place],) * len(column)
    return lambda values: tuple([each if at is None else values[at] for at, each in sources])


class Closure(NamedTuple):
    """An op's own closure, with the slots that it reads and writes."""

    step: Step
    operands: list[int]
    results: list[int]


def computing(batch: Batch, closure: Closure, slots: Slots, size: int) -> Action:
    """Each run is a list of operands."""
    step, operands, results = closure
    readers = [
        (slot, _vectors(column, size) if isinstance(type, VectorType) else _scalars(column))
        for slot, type, column in zip(operands, batch.op.operand_types, zip(*batch.runs))
    ]
    fixed = [(slot, read.value) for slot, read in readers if isinstance(read, _Constant)]
    varying = [(slot, read) for slot, read in readers if not isinstance(read, _Constant)]
    outs = list(enumerate(results, batch.first))

    def compute(values: Values) -> None:
        for slot, value in fixed:
            slots[slot] = value
        for slot, read in varying:
            slots[slot] = read(values)
        step(slots)
        for place, slot in outs:
            values[place] = slots[slot]

    return compute


def loading(place: int, runs: Sequence[Loaded], ub: UnifiedBuffer) -> Action:
    digits = zip(*(run.digits for run in runs))
    index = (
        np.sum([np.concatenate(d).astype(np.intp) << 8 * k for k, d in enumerate(digits)], 0) - 1
    )
    is_read, fixed = index >= 0, np.concatenate([run.codes for run in runs])
    index[~is_read] = index.max(initial=0)
    hull, key = slice(index.min(), index.max() + 1), _as_key(index)
    kept = None if is_read.all() else is_read.view(np.uint8)
    codes = fixed if fixed.any() else None

    def fetch(content: Array) -> Array:
        found = content[key].copy() if isinstance(key, slice) else content.take(key)
        return found if kept is None else found * kept

    def load(values: Values) -> None:
        if not np.count_nonzero(ub.codes[hull]):
            values[place] = Register(fetch(ub.bytes), codes)
        else:
            held = fetch(ub.codes)
            held = held if codes is None else np.where(codes, codes, held)
            values[place] = register(fetch(ub.bytes), held)

    return load


def storing(runs: Sequence[Stored], ub: UnifiedBuffer, size: int) -> Action:
    read = _vectors([run.value for run in runs], size)
    taken = _as_key(np.concatenate([run.taken + row * size for row, run in enumerate(runs)]))
    to = _as_key(np.concatenate([run.addresses for run in runs]))

    def store(values: Values) -> None:
        value: Register = read(values)
        ub.bytes[to] = value.data[taken]
        ub.codes[to] = 0 if value.undefined is None else value.undefined[taken]

    return store
