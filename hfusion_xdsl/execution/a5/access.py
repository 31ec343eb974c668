"""Closures for vector loads, stores, gathers and `membar`."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import Block, Operation

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.ave import LoadDist, StoreDist
from hfusion_xdsl.execution.a5.cost import barrier_cycles
from hfusion_xdsl.execution.a5.entries import CONTIGUOUS, is_unaligned
from hfusion_xdsl.execution.a5.hazards import Access, Order
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.registers import (
    LaneMask,
    Mask,
    Register,
    lane_dtype,
    register,
    register_bytes,
    zeros,
)
from hfusion_xdsl.execution.a5.shuffles import prefix_length
from hfusion_xdsl.execution.a5.ub import (
    UnifiedBuffer,
    Unplaced,
    buffer_of,
    check_inside,
    extent,
    show,
)
from hfusion_xdsl.execution.common import memrefs
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import UNSIGNED, Array
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import defined
from hfusion_xdsl.target import Target

ACCESS = Table()

_BLOCK = Target.block_bytes
_UNORDERED = "bytes that {} reads while a store of the same call may change them: a missing membar"
_SCALAR_BARRIERS = (5, 9)
"""Kinds of `membar` that order no two vector accesses."""

_ELEMENT_BYTES: dict[LoadDist, int] = {
    pattern: size
    for size, patterns in {
        1: (LoadDist.BRC_B8, LoadDist.US_B8, LoadDist.DS_B8, LoadDist.UNPK_B8, LoadDist.UNPK4_B8),
        2: (
            LoadDist.BRC_B16,
            LoadDist.US_B16,
            LoadDist.DS_B16,
            LoadDist.UNPK_B16,
            LoadDist.E2B_B16,
        ),
        4: (LoadDist.BRC_B32, LoadDist.DINTLV_B32, LoadDist.UNPK_B32, LoadDist.E2B_B32),
    }.items()
    for pattern in patterns
}
"""Of the loads that run, the size of element that each takes. `NORM` and `BLK` take any."""
_BROADCASTS = (LoadDist.BRC_B8, LoadDist.BRC_B16, LoadDist.BRC_B32)


class _StoreForm(NamedTuple):
    element_bytes: int
    lane_bytes: int
    """A store takes the low `element_bytes` of each lane."""
    is_one_lane: bool = False


_STORES = {
    StoreDist.NORM_B8: _StoreForm(1, 1),
    StoreDist.NORM_B16: _StoreForm(2, 2),
    StoreDist.NORM_B32: _StoreForm(4, 4),
    StoreDist.PK_B16: _StoreForm(1, 2),
    StoreDist.PK_B32: _StoreForm(2, 4),
    StoreDist.PK_B64: _StoreForm(4, 8),
    StoreDist.PK4_B32: _StoreForm(1, 4),
    StoreDist.ONEPT_B8: _StoreForm(1, 1, is_one_lane=True),
    StoreDist.ONEPT_B16: _StoreForm(2, 2, is_one_lane=True),
    StoreDist.ONEPT_B32: _StoreForm(4, 4, is_one_lane=True),
}

Locate: TypeAlias = Callable[[Slots], tuple[int, range]]


def locator(op: ave.AccessOperation, builder: Builder, alignment: int) -> Locate:
    """A reader of the byte at which an access starts, and of the bytes that are its to touch."""
    base, indices = builder.slot(op.base), builder.slots(op.indices)
    last: MemRef | None = None
    own = range(0)

    def locate(slots: Slots) -> tuple[int, range]:
        nonlocal last, own
        view: MemRef = slots[base]
        if view is not last:
            last, own = view, buffer_of(view)
            if isinstance(view.allocation, Unplaced):
                raise Fault("this buffer has no address yet, which a vector instruction needs")
            if not isinstance(op, ave.VGatherOp):
                span = extent(view)
                own = range(max(own.start, span.start), min(own.stop, span.stop))
        at = view.offset
        for index, stride in zip(indices, view.strides):
            at += defined(slots[index]) * stride
        if (start := at * view.dtype.itemsize) % alignment:
            raise Fault(
                f"misaligned access: it starts at byte {start} of UB, "
                f"which is not a multiple of {alignment}"
            )
        return start, own

    return locate


def _check_in_ub(ub: UnifiedBuffer, start: int, end: int) -> None:
    if start < 0 or end > ub.size:
        raise Fault(
            f"read out of bounds: it touches {show(range(start, end))}, but UB has {ub.size} bytes"
        )


def _check_size(op: ave.VLoadOp | ave.MaskedStoreOp, size: int, wanted: int) -> None:
    if size != wanted:
        raise Fault(f"<{op.pattern.data}> does not fit elements of {8 * size} bits")


def _drops_pattern(op: ave.VLoadOp | ave.MaskedStoreOp, builder: Builder) -> bool:
    """Whether the unaligned mark makes a plain access of another. Only the vendor means that."""
    if not is_unaligned(op) or op.pattern.data in CONTIGUOUS:
        return False
    if not machine_of(builder).is_laid_out(op):
        raise Fault(f"the vendor miscompiles <{op.pattern.data}> with the unaligned mark")
    return True


def _load_layout(
    op: ave.VLoadOp, pattern: LoadDist, width: int, lanes: int
) -> tuple[int, list[Array]]:
    """How many elements a load reads, and for each result each lane's element, or -1 for zero."""
    lane, per_block = np.arange(lanes), _BLOCK // width
    layouts: list[Array]
    match pattern:
        case LoadDist.NORM:
            elements, layouts = lanes, [lane]
        case _ if pattern in _BROADCASTS:
            elements, layouts = 1, [lane * 0]
        case LoadDist.US_B8 | LoadDist.US_B16:
            elements, layouts = lanes // 2, [lane // 2]
        case LoadDist.DS_B8 | LoadDist.DS_B16:
            elements, layouts = lanes * 2, [lane * 2]
        case LoadDist.DINTLV_B32:
            elements, layouts = lanes * 2, [lane * 2, lane * 2 + 1]
        case LoadDist.UNPK_B8 | LoadDist.UNPK_B16 | LoadDist.UNPK_B32:
            elements, layouts = lanes // 2, [np.where(lane % 2, -1, lane // 2)]
        case LoadDist.UNPK4_B8:
            elements, layouts = lanes // 4, [np.where(lane % 4, -1, lane // 4)]
        case LoadDist.BLK:
            elements, layouts = per_block, [lane % per_block]
        case LoadDist.E2B_B16 | LoadDist.E2B_B32:
            elements, layouts = lanes // per_block, [lane // per_block]
        case _:
            elements, layouts = 0, []
    if len(layouts) != len(op.results):
        raise Fault(f"the vendor does not lower this <{pattern}> load, so it cannot be run")
    _check_size(op, width, _ELEMENT_BYTES.get(pattern, width))
    return elements, layouts


@ACCESS.register(ave.VLoadOp)
def _load(op: ave.VLoadOp, builder: Builder) -> Step:
    machine, outs = machine_of(builder), builder.slots(op.results)
    ub, log, width = machine.ub, machine.log, lane_dtype(op.res, builder).itemsize
    pattern = LoadDist.NORM if _drops_pattern(op, builder) else op.pattern.data
    elements, layouts = _load_layout(op, pattern, width, register_bytes(builder) // width)
    size = elements * width
    locate = locator(op, builder, width if is_unaligned(op) else min(size, _BLOCK))
    plain, lanes = pattern is LoadDist.NORM, UNSIGNED[width]
    zero = np.zeros(1, lanes)

    def spread(content: Array, layout: Array) -> Array:
        return np.concatenate((content.view(lanes), zero))[layout].view(np.uint8)

    def step(slots: Slots) -> None:
        start, own = locate(slots)
        low, high = start, end = start, start + size
        _check_in_ub(ub, start, end)
        data, codes = ub.bytes[start:end].copy(), ub.codes[start:end].copy()
        if start < own.start or end > own.stop:
            low, high = min(max(start, own.start), end), max(min(end, own.stop), start)
            code = ub.code(op, "bytes that {} reads outside its memref")
            codes[: low - start] = codes[high - start :] = code
        time = log.tick()
        if low < high:
            log.loads.append(Access(low, high, time, op))
        if time in log.unordered:
            codes[log.unordered[time] - start] = ub.code(op, _UNORDERED)
        known = not np.count_nonzero(codes)
        if plain:
            slots[outs[0]] = Register(data, None if known else codes)
            return
        for out, layout in zip(outs, layouts):
            slots[out] = register(spread(data, layout), None if known else spread(codes, layout))

    return step


def known_lanes(machine: Machine, mask: Mask, width: int) -> LaneMask:
    lanes = mask.lanes(width)
    if lanes.undefined is not None:
        raise Fault(
            f"lane {np.flatnonzero(lanes.undefined)[0]} of the mask is undefined: "
            f"{machine.ub.explain(lanes.undefined)}"
        )
    return lanes


@ACCESS.register(ave.VGatherOp)
def _gather(op: ave.VGatherOp, builder: Builder) -> Step:
    machine, size = machine_of(builder), lane_dtype(op.res, builder).itemsize
    ub, log, tally, width = machine.ub, machine.log, machine.tally(op.parent), max(size, 2)
    locate, within = locator(op, builder, size), np.arange(size)
    index, mask, out = builder.slots((op.index_vec, op.mask, op.res))
    lane_dtype(op.index_vec, builder)
    last: tuple[object, object, int] = None, None, 0
    target, blank = machine.target, zeros(machine.target.register_bytes)
    offsets = places = within
    cycles = first = end = 0

    def decode(indices: Register, enabled: Mask, start: int) -> None:
        """Work out what stays the same while the indices and the mask do."""
        nonlocal last, offsets, places, cycles, first, end
        active = np.flatnonzero(known_lanes(machine, enabled, width).active)
        if (codes := indices.lane_codes(width)) is not None and codes[active].any():
            raise Fault(
                f"the index of active lane {active[codes[active] != 0][0]} is undefined: "
                f"{ub.explain(codes[active])}"
            )
        starts = indices.data.view(UNSIGNED[width])[active].astype(np.int64) * size
        offsets = (starts[:, None] + within).ravel()
        places = (active[:, None] * width + within).ravel()
        first, end = (int(starts.min()), int(starts.max()) + size) if len(active) else (0, 0)
        last = indices, enabled, start % target.bank_word_bytes
        cycles = target.gather_cycles((starts + start).tolist())

    def step(slots: Slots) -> None:
        start, own = locate(slots)
        if start % _BLOCK:
            machine.warn(f"the base of a gather, byte {start} of UB, is not on a block", op)
        indices, enabled = slots[index], slots[mask]
        if (
            last[0] is not indices
            or last[1] is not enabled
            or last[2] != start % target.bank_word_bytes
        ):
            decode(indices, enabled, start)
        tally.gathering[op] += cycles
        time = log.tick()
        data, codes = blank.copy(), blank.copy()
        if end:
            low, high = start + first, start + end
            _check_in_ub(ub, low, high)
            read = addresses = offsets + start
            data[places], codes[places] = ub.bytes[addresses], ub.codes[addresses]
            if low < own.start or high > own.stop:
                outside = (addresses < own.start) | (addresses >= own.stop)
                codes[places[outside]] = ub.code(op, "bytes that {} reads outside its buffer")
                low, high, read = max(low, own.start), min(high, own.stop), addresses[~outside]
            if len(read):
                log.loads.append(Access(low, high, time, op, read))
            if time in log.unordered:
                codes[places[np.isin(addresses, log.unordered[time])]] = ub.code(op, _UNORDERED)
        slots[out] = register(data, codes)

    return step


Write: TypeAlias = Callable[[Register, int, range, slice | Array, int | Array], None]


def writer(op: Operation, machine: Machine) -> Write:
    """Stores the bytes `taken` of a register at `start`. `to` is their count, or their offsets."""
    ub, log = machine.ub, machine.log

    def write(value: Register, start: int, own: range, taken: slice | Array, to: int | Array):
        if isinstance(to, int):
            low, high, scattered = start, start + to, None
        elif len(to):
            scattered = to + start
            low, high = int(scattered.min()), int(scattered.max()) + 1
        else:
            return
        if low == high:
            return
        if low < own.start or high > own.stop:
            check_inside(range(low, high), own, "write")
        place = slice(low, high) if scattered is None else scattered
        ub.bytes[place] = value.data[taken]
        ub.codes[place] = 0 if value.undefined is None else value.undefined[taken]
        log.stores.append(Access(low, high, log.tick(), op, scattered, taken))

    return write


def _unaligned_count(op: ave.MaskedStoreOp, builder: Builder) -> int:
    """The slot with the length of an unaligned store, which the vendor reads off its mask's op."""
    maker = op.mask.owner
    if isinstance(maker, ave.PltOp) and not isinstance(maker.count.owner, Block):
        return builder.slot(maker.count)
    if isinstance(maker, ave.PgeOp) and (length := prefix_length(maker, builder)) is not None:
        return builder.literal(length)
    raise Fault(
        "an unaligned store has a length but no mask, so its mask must come straight from "
        "a pge <ALL> or <VLk>, or from a plt of an op's result"
    )


@ACCESS.register(ave.MaskedStoreOp)
def _store(op: ave.MaskedStoreOp, builder: Builder) -> Step:
    machine, size = machine_of(builder), lane_dtype(op.value, builder).itemsize
    if (form := _STORES.get(op.pattern.data)) is None:
        raise Fault(f"the vendor does not lower <{op.pattern.data}> rightly, so it cannot be run")
    _check_size(op, size, form.element_bytes)
    if _drops_pattern(op, builder):
        form = _StoreForm(size, size)
    write, width = writer(op, machine), form.lane_bytes
    (value, mask), byte = builder.slots((op.value, op.mask)), np.arange(register_bytes(builder))
    kept = byte[byte % width < size]

    if form.is_one_lane or is_unaligned(op):
        locate, most = locator(op, builder, size), len(byte) // size
        length = builder.literal(1) if form.is_one_lane else _unaligned_count(op, builder)

        def counted(slots: Slots) -> None:
            if not 0 < (count := slots[length]) <= most:
                raise Fault(
                    f"an unaligned store takes 1 to {most} elements, but its mask says {count}"
                )
            write(slots[value], *locate(slots), slice(count * size), count * size)

        return counted

    # As for loads, one of less than a block need only be aligned to its size.
    locate = locator(op, builder, min(len(kept), _BLOCK))

    def masked(slots: Slots) -> None:
        start, own = locate(slots)
        lanes = known_lanes(machine, slots[mask], width)
        if lanes.prefix is None:
            to = np.flatnonzero(lanes.active.repeat(size))
            write(slots[value], start, own, kept[to], to)
        else:
            count = lanes.prefix * size
            write(slots[value], start, own, slice(count) if width == size else kept[:count], count)

    return masked


@ACCESS.register(ave.StoreWithStrideOp)
def _store_with_stride(op: ave.StoreWithStrideOp, builder: Builder) -> Step:
    machine, size = machine_of(builder), lane_dtype(op.value, builder).itemsize
    locate, write = locator(op, builder, _BLOCK), writer(op, machine)
    value, mask, stride = builder.slots((op.value, op.mask, op.stride))
    if builder.template[stride] is None or len(memrefs.shape_of(op.base)) != 2:
        raise Fault("the vendor needs a constant stride and a memref of rank 2 here")
    pitch = builder.template[stride] * size
    if pitch <= 0 or pitch % _BLOCK:
        raise Fault(f"misaligned access: a stride of {pitch} bytes is not a number of whole blocks")
    byte = np.arange(register_bytes(builder))
    offsets = byte // _BLOCK * pitch + byte % _BLOCK

    def step(slots: Slots) -> None:
        taken = np.flatnonzero(known_lanes(machine, slots[mask], size).active.repeat(size))
        write(slots[value], *locate(slots), taken, offsets[taken])

    return step


@ACCESS.register(ave.MembarOp)
def _membar(op: ave.MembarOp, builder: Builder) -> Step:
    machine, kind = machine_of(builder), builder.template[builder.slot(op.kind)]
    log, tally = machine.log, machine.tally(op.parent)
    if kind not in (*Order, *_SCALAR_BARRIERS):
        raise Fault("the kind of a membar is a constant: 0, 1, 2, 3, 5 or 9")
    cycles = barrier_cycles(machine.target, kind == Order.STORE_LOAD)

    def step(_: Slots) -> None:
        if kind not in _SCALAR_BARRIERS:
            log.add_barrier(Order(kind))
        tally.waiting[op] += cycles

    return step
