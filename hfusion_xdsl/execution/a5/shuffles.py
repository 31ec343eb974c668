"""Closures for the ops that fill a register, move its bytes, or make a mask."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import vector
from xdsl.ir import Operation

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.ave import PgePattern, PregCastMode
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.a5.registers import (
    Mask,
    Register,
    either,
    first_lanes,
    lane_dtype,
    mask_width,
    rearrange,
    register,
    register_bytes,
    splat,
    zeros,
)
from hfusion_xdsl.execution.common.rounding import to_float
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import UNSIGNED, Array, is_float
from hfusion_xdsl.execution.engine.limits import Fault

SHUFFLES = Table()

_FIXED_LENGTHS = {
    PgePattern.ALLF: 0,
    PgePattern.VL1: 1,
    PgePattern.VL2: 2,
    PgePattern.VL3: 3,
    PgePattern.VL4: 4,
    PgePattern.VL8: 8,
    PgePattern.VL16: 16,
    PgePattern.VL32: 32,
    PgePattern.VL64: 64,
    PgePattern.VL128: 128,
}
_FRACTIONS = {PgePattern.ALL: 1, PgePattern.H: 2, PgePattern.Q: 4}
_PERIODS = {PgePattern.M3: 3, PgePattern.M4: 4}
_MASK_PACKINGS = {PregCastMode.PK_B16: 2, PregCastMode.PK_B32: 2, PregCastMode.PK4_B32: 4}
_MASK_UNPACKINGS = {PregCastMode.UNPK_B8: 2, PregCastMode.UNPK_B16: 2, PregCastMode.UNPK4_B8: 4}
"""By what factor a cast spreads the bits of a mask. A packing does the reverse."""


@SHUFFLES.register(vector.BitcastOp)
def _bitcast(op: vector.BitcastOp, builder: Builder) -> Step:
    lane_dtype(op.source, builder)
    lane_dtype(op.result, builder)
    source = builder.slot(op.source)
    return builder.assign(op.result, lambda slots: slots[source])


@SHUFFLES.register(ave.VIntlvOp, ave.VDintlvOp)
def _shuffle(op: ave.VIntlvOp | ave.VDintlvOp, builder: Builder) -> Step:
    lanes = UNSIGNED[lane_dtype(op.res1, builder).itemsize]
    lhs, rhs, first, second = builder.slots((op.lhs, op.rhs, op.res1, op.res2))
    size = register_bytes(builder)
    both = np.arange(2 * size // lanes.itemsize)
    order = both.reshape((2, -1) if isinstance(op, ave.VIntlvOp) else (-1, 2)).T.ravel()
    halves = order.reshape(2, -1)

    def deal(a: Array, b: Array) -> list[Array]:
        pairs = np.concatenate((a.reshape(-1, size), b.reshape(-1, size)), 1).view(lanes)
        return [pairs.take(half, 1).ravel().view(np.uint8) for half in halves]

    def step(slots: Slots) -> None:
        a, b = slots[lhs], slots[rhs]
        low, high = deal(a.data, b.data)
        if a.undefined is None and b.undefined is None:
            slots[first], slots[second] = Register(low), Register(high)
        else:
            codes = deal(a.codes(), b.codes())
            slots[first] = register(low, codes[0])
            slots[second] = register(high, codes[1])

    return step


def _half(op: ave.VPackOp | ave.VUnpackOp, builder: Builder) -> slice:
    half = register_bytes(builder) // 2
    return slice(op.part.value.data * half, (op.part.value.data + 1) * half)


@SHUFFLES.register(ave.VPackOp)
def _pack(op: ave.VPackOp, builder: Builder) -> Step:
    width, source = lane_dtype(op.src, builder).itemsize, builder.slot(op.src)
    half, blank = _half(op, builder), zeros(register_bytes(builder))
    ub, kept = machine_of(builder).ub, np.arange(len(blank)) % width < width // 2
    if width == 1:
        raise Fault("vpack takes lanes of 16 or 32 bits")

    def pack(slots: Slots) -> Register:
        data, codes = blank.copy(), blank + ub.code(op, "the half that {} does not fill")
        data[half], codes[half] = slots[source].data[kept], slots[source].codes()[kept]
        return Register(data, codes)

    return builder.assign(op.res, pack)


@SHUFFLES.register(ave.VUnpackOp)
def _unpack(op: ave.VUnpackOp, builder: Builder) -> Step:
    width, source = lane_dtype(op.src, builder).itemsize, builder.slot(op.src)
    half = _half(op, builder)
    if width == 4:
        raise Fault("vunpack takes lanes of 8 or 16 bits")

    def widen(content: Array) -> Array:
        return content[half].view(UNSIGNED[width]).astype(UNSIGNED[2 * width]).view(np.uint8)

    return builder.assign(op.res, lambda slots: rearrange(widen, slots[source]))


@SHUFFLES.register(ave.VciOp)
def _ramp(op: ave.VciOp, builder: Builder) -> Step:
    if op.increase_p.data is not ave.VciType.INCREASE:
        raise Fault("the vendor's sources disagree on what <DECREASE> gives, so it cannot be run")
    dtype = lane_dtype(op.res, builder)
    start = splat(op, op.start, dtype, builder)
    ramp = np.arange(register_bytes(builder) // dtype.itemsize)
    steps = to_float(ramp, dtype) if is_float(dtype) else ramp.astype(dtype)

    def count(slots: Slots) -> Register:
        first = start(slots)
        return register(
            (first.data.view(dtype).reshape(-1, len(steps)) + steps).ravel(), first.undefined
        )

    return builder.assign(op.res, count)


def _select(mask: Mask, width: int, chosen: Register, other: Register) -> Register:
    lanes = mask.lanes(width)
    if lanes.full:
        return chosen

    def pick(a: Array, b: Array) -> Array:
        whole = UNSIGNED[width]
        return np.where(lanes.active, a.view(whole), b.view(whole)).view(np.uint8)

    result = rearrange(pick, chosen, other)
    if lanes.undefined is None:
        return result
    return Register(result.data, either(lanes.undefined.repeat(width), result.undefined))


@SHUFFLES.register(ave.VSelOp)
def _vsel(op: ave.VSelOp, builder: Builder) -> Step:
    width, (mask, a, b) = lane_dtype(op.res, builder).itemsize, builder.slots(op.operands)
    return builder.assign(op.res, lambda slots: _select(slots[mask], width, slots[a], slots[b]))


@SHUFFLES.register(ave.ScalarBroadcastOp)
def _scalar_broadcast(op: ave.ScalarBroadcastOp, builder: Builder) -> Step:
    return builder.assign(op.res, splat(op, op.scalar, lane_dtype(op.res, builder), builder))


@SHUFFLES.register(ave.BroadcastOp)
def _broadcast(op: ave.BroadcastOp, builder: Builder) -> Step:
    dtype, mask = lane_dtype(op.res, builder), builder.slot(op.mask)
    read = splat(op, op.scalar, dtype, builder)

    def broadcast(slots: Slots) -> Register:
        value = read(slots)
        return _select(slots[mask], dtype.itemsize, value, Register(zeros(len(value.data))))

    return builder.assign(op.res, broadcast)


@SHUFFLES.register(ave.VectorBroadcastOp)
def _vector_broadcast(op: ave.VectorBroadcastOp, builder: Builder) -> Step:
    width, (source, mask) = lane_dtype(op.src, builder).itemsize, builder.slots(op.operands)
    size = register_bytes(builder)
    taken = np.arange(size) % width + (0 if op.low.value.data else size - width)
    zero = Register(zeros(size))

    def broadcast(slots: Slots) -> Register:
        return _select(slots[mask], width, rearrange(lambda a: a[taken], slots[source]), zero)  # type: ignore

    return builder.assign(op.res, broadcast)


def prefix_length(op: ave.PgeOp, builder: Builder) -> int | None:
    """The `k` of a `pge <VLk>`, which may be more than there are lanes, or of `ALL` or `ALLF`."""
    if op.pattern.data is PgePattern.ALL:
        return register_bytes(builder) // mask_width(op.res, builder)
    return _FIXED_LENGTHS.get(op.pattern.data)


@SHUFFLES.register(ave.PgeOp)
def _pge(op: ave.PgeOp, builder: Builder) -> Step:
    pattern, width = op.pattern.data, mask_width(op.res, builder)
    lane = np.arange(register_bytes(builder) // width)
    if pattern in _PERIODS:
        active = lane % _PERIODS[pattern] == 0
    elif pattern in _FRACTIONS:
        active = lane < len(lane) // _FRACTIONS[pattern]
    else:
        active = lane < _FIXED_LENGTHS[pattern]
    mask = Mask.of_lanes(active, width)
    return builder.assign(op.res, lambda _: mask)


def _check_count(count: int) -> None:
    if not 0 <= count < 2**32:
        raise Fault(f"the count is read as 32 unsigned bits, but it is {count}")


@SHUFFLES.register(ave.PltOp)
def _plt(op: ave.PltOp, builder: Builder) -> Step:
    width, read = mask_width(op.res, builder), builder.integers(op.operands)
    lanes, (out, rest) = register_bytes(builder) // width, builder.slots(op.results)

    def step(slots: Slots) -> None:
        (count,) = read(slots)
        _check_count(count)
        slots[out], slots[rest] = (
            first_lanes(min(count, lanes), lanes, width),
            max(count - lanes, 0),
        )

    return step


@SHUFFLES.register(ave.PltmOp)
def _pltm(op: ave.PltmOp, builder: Builder) -> Step:
    width, read = mask_width(op.res, builder), builder.integers(op.operands)
    lanes = register_bytes(builder) // width

    def mask(slots: Slots) -> Mask:
        offset, bound = read(slots)
        _check_count(bound)
        if offset % lanes or not 0 <= offset // lanes <= 0xFFFF:
            raise Fault(f"the offset is {offset}, but must be {lanes} times a 16-bit number")
        return first_lanes(min(max(bound - offset, 0), lanes), lanes, width)

    return builder.assign(op.res, mask)


def _not(a: Mask) -> Mask:
    return Mask(~a.bits, a.undefined)


def _and(a: Mask, b: Mask) -> Mask:
    """A bit that is known to be 0 decides, even if the other is undefined."""
    if (codes := either(a.undefined, b.undefined)) is not None:
        for each in (a, b):
            codes = codes * (
                each.bits if each.undefined is None else each.bits | (each.undefined > 0)
            )
    return Mask(a.bits & b.bits, codes)


def _or(a: Mask, b: Mask) -> Mask:
    return _not(_and(_not(a), _not(b)))


def _xor(a: Mask, b: Mask) -> Mask:
    return Mask(a.bits ^ b.bits, either(a.undefined, b.undefined))


_LOGIC: dict[type[Operation], Callable[..., Mask]] = {
    ave.PregAndOp: _and,
    ave.PregOrOp: _or,
    ave.PregXorOp: _xor,
    ave.PregNotOp: _not,
}


@SHUFFLES.register(*_LOGIC)
def _logic(op: Any, builder: Builder) -> Step:
    function, (*places, mask) = _LOGIC[type(op)], builder.slots(op.operands)
    return builder.assign(op.res, lambda s: _and(function(*(s[at] for at in places)), s[mask]))


@SHUFFLES.register(ave.PregCastOp)
def _mask_cast(op: ave.PregCastOp, builder: Builder) -> Step:
    mode, source = op.preg_cast_mode.data, builder.slot(op.src)
    ratio = (_MASK_PACKINGS | _MASK_UNPACKINGS)[mode]
    close, apart = slice(register_bytes(builder) // ratio), slice(None, None, ratio)
    to, taken = (close, apart) if mode in _MASK_PACKINGS else (apart, close)

    def respace(bits: Array) -> Array:
        result = np.zeros_like(bits)
        result[to] = bits[taken]
        return result

    def cast(slots: Slots) -> Mask:
        mask: Mask = slots[source]
        return Mask(respace(mask.bits), None if mask.undefined is None else respace(mask.undefined))

    return builder.assign(op.res, cast)
