"""Closures for the vendor's vectors of i64, each of which takes a pair of registers.

Every op on them is a library routine, so it runs by its meaning. A slot holds the lanes in order,
as one `Register` of twice the size, and a mask for them has 32-bit lanes.
"""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.execution.a5.access import known_lanes, locator, writer
from hfusion_xdsl.execution.a5.arithmetic import (
    LANEWISE,
    comparison_of,
    conversion_of,
    masked_codes,
    meaning_of,
)
from hfusion_xdsl.execution.a5.hazards import Access
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.a5.registers import Mask, Register, either, register, register_bytes
from hfusion_xdsl.execution.common.scalar_ops import KERNELS, divides
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import SIGNED, Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault

PAIRS = Table()

_MASK_WIDTH = 4
_I64 = SIGNED[8]

Lanes: TypeAlias = tuple[Array, Array]
"""The values, and for each lane 0 or the code of why it is undefined."""


def _count(builder: Builder) -> int:
    return register_bytes(builder) // _MASK_WIDTH


def _reader(op: Operation, value: SSAValue, builder: Builder) -> Callable[[Slots], Lanes]:
    """A scalar is read as a vector with it in every lane."""
    place, count, dtype = builder.slot(value), _count(builder), dtype_of(value.type)
    ub = machine_of(builder).ub

    def read(slots: Slots) -> Lanes:
        if isinstance(held := slots[place], Register):
            return held.data.view(dtype), held.codes().reshape(count, -1).max(1)
        code = ub.code(op, "an undefined scalar operand of {}") if held is None else 0
        return np.full(count, held or 0, _I64), np.full(count, code, np.uint8)

    return read


def _assign(
    op: Any, values: list[SSAValue], compute: Callable[..., tuple[Array, Any]], builder: Builder
) -> Step:
    """A masked op. `compute` gives the lanes, and those for which it has no value."""
    ub, mask = machine_of(builder).ub, builder.slot(op.mask)
    readers = [_reader(op, value, builder) for value in values]

    def result(slots: Slots) -> Register:
        arrays, codes = zip(*(read(slots) for read in readers))
        lanes, unknown = compute(*arrays)
        worst = np.max(codes, axis=0)
        if unknown is not None and unknown.any():
            worst[unknown] = ub.code(op, "a value that is out of the range of {}")
        return register(lanes, masked_codes(slots[mask].lanes(_MASK_WIDTH), worst, op, ub))

    return builder.assign(op.res, result)


@PAIRS.register(*LANEWISE)
def _lanewise(op: Any, builder: Builder) -> Step:
    meaning = meaning_of(op, _I64, builder)
    kernel = KERNELS[meaning] if isinstance(meaning, str) else meaning
    is_division = isinstance(meaning, str) and divides(meaning)

    def compute(*arrays: Array) -> tuple[Array, Array | None]:
        return kernel(*arrays), arrays[1] == 0 if is_division else None

    return _assign(op, list(takewhile(lambda v: v is not op.mask, op.operands)), compute, builder)


@PAIRS.register(ave.CastOperation)
def _cast(op: ave.CastOperation, builder: Builder) -> Step:
    source, to = dtype_of(op.src.type), dtype_of(op.res.type)
    if min(source.itemsize, to.itemsize) != _MASK_WIDTH or op.position:
        raise Fault("of the casts of i64, only those to and from 32 bits can be run")
    return _assign(op, [op.src], conversion_of(op, source, to), builder)


@PAIRS.register(ave.VCmpOp)
def _compare(op: ave.VCmpOp, builder: Builder) -> Step:
    lhs, rhs = (_reader(op, value, builder) for value in op.operands[:2])
    kernel, mask = comparison_of(op, _I64), builder.slot(op.mask)

    def compare(slots: Slots) -> Mask:
        (a, a_codes), (b, b_codes) = lhs(slots), rhs(slots)
        lanes = slots[mask].lanes(_MASK_WIDTH)
        codes = either(np.maximum(a_codes, b_codes) * lanes.active, lanes.undefined)
        return Mask.of_lanes(kernel(a, b) & lanes.active, _MASK_WIDTH, codes)

    return builder.assign(op.res, compare)


@PAIRS.register(ave.VSelOp)
def _select(op: ave.VSelOp, builder: Builder) -> Step:
    mask = builder.slot(op.operands[0])
    chosen, other = (_reader(op, value, builder) for value in op.operands[1:])

    def select(slots: Slots) -> Register:
        lanes = slots[mask].lanes(_MASK_WIDTH)
        data, codes = (np.where(lanes.active, a, b) for a, b in zip(chosen(slots), other(slots)))
        return register(data, either(codes, lanes.undefined))

    return builder.assign(op.res, select)


@PAIRS.register(ave.BroadcastOp)
def _broadcast(op: ave.BroadcastOp, builder: Builder) -> Step:
    return _assign(op, [op.scalar], lambda lanes: (lanes, None), builder)  # type: ignore


@PAIRS.register(ave.ScalarBroadcastOp)
def _scalar_broadcast(op: ave.ScalarBroadcastOp, builder: Builder) -> Step:
    read = _reader(op, op.scalar, builder)
    return builder.assign(op.res, lambda slots: register(*read(slots)))


@PAIRS.register(ave.VIntlvOp, ave.VDintlvOp)
def _shuffle(op: ave.VIntlvOp | ave.VDintlvOp, builder: Builder) -> Step:
    lhs, rhs = (_reader(op, value, builder) for value in (op.lhs, op.rhs))
    first, second = builder.slots(op.results)
    shape = (2, -1) if isinstance(op, ave.VIntlvOp) else (-1, 2)

    def step(slots: Slots) -> None:
        data, codes = (
            np.concatenate(both).reshape(shape).T.ravel().reshape(2, -1)
            for both in zip(lhs(slots), rhs(slots))
        )
        slots[first], slots[second] = map(register, data, codes)

    return step


@PAIRS.register(ave.VLoadOp)
def _load(op: ave.VLoadOp, builder: Builder) -> Step:
    machine, count = machine_of(builder), _count(builder)
    if op.pattern.data not in (ave.LoadDist.NORM, ave.LoadDist.BRC_B64):
        raise Fault(f"a <{op.pattern.data}> load of i64 cannot be run")
    ub, log, is_plain = machine.ub, machine.log, op.pattern.data is ave.LoadDist.NORM
    is_aligned = is_plain and not op.unaligned
    locate = locator(op, builder, machine.target.block_bytes if is_aligned else _I64.itemsize)
    offsets = np.arange(count * _I64.itemsize) % (_I64.itemsize * (count if is_plain else 1))

    def load(slots: Slots) -> Register:
        start, own = locate(slots)
        inside = (offsets >= own.start - start) & (offsets < own.stop - start)
        read = offsets[inside] + start
        data = np.zeros(len(offsets), np.uint8)
        codes = data + ub.code(op, "bytes that {} reads outside its memref")
        data[inside], codes[inside] = ub.bytes[read], ub.codes[read]
        if len(read):
            log.loads.append(Access(int(read.min()), int(read.max()) + 1, log.tick(), op))
        return register(data, codes)

    return builder.assign(op.res, load)


@PAIRS.register(ave.MaskedStoreOp)
def _store(op: ave.MaskedStoreOp, builder: Builder) -> Step:
    machine, (value, mask) = machine_of(builder), builder.slots((op.value, op.mask))
    if op.pattern.data is not ave.StoreDist.NORM_B64:
        raise Fault(f"a <{op.pattern.data}> store of i64 cannot be run")
    locate = locator(op, builder, _I64.itemsize if op.unaligned else machine.target.block_bytes)
    write = writer(op, machine)

    def step(slots: Slots) -> None:
        active = known_lanes(machine, slots[mask], _MASK_WIDTH).active
        taken = np.flatnonzero(active.repeat(_I64.itemsize))
        write(slots[value], *locate(slots), taken, taken)

    return step
