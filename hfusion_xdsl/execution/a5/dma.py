"""Closures for buffers in UB and for what touches them from the kernel: DMA and scalar access."""

import math
from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects import affine, memref
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hfusion import AtomicKind
from hfusion_xdsl.dialects.hivm import AddressSpace, Pipe
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.routine_costs import routine_cycles
from hfusion_xdsl.execution.a5.ub import (
    BufferView,
    Unplaced,
    buffer_of,
    check_inside,
    extent,
    is_in_ub,
    show,
)
from hfusion_xdsl.execution.common import memrefs
from hfusion_xdsl.execution.common.atomics import update_view
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import BOOL, UNSIGNED, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import UNDEFINED_WORD, MemRef, row_major
from hfusion_xdsl.execution.engine.values import (
    ELEMENTS_PER_STEP,
    check_shape,
    check_sizes,
    defined,
)
from hfusion_xdsl.target import Target

DMA = Table()

_BLOCK = Target.block_bytes
_REMEMBERED = 16
"""The buffers, or layouts of a transfer, that one op keeps for later iterations and programs."""


@DMA.register(hivm.PointerCastOp)
def _pointer_cast(op: hivm.PointerCastOp, builder: Builder) -> Step:
    if hivm.address_space(op.result.type) is not AddressSpace.UB or len(op.addrs) != 1:
        raise Fault("only a pointer_cast of one address in UB can be run")
    machine, dtype = machine_of(builder), dtype_of(op.result.type)
    address = builder.integers(op.addrs)
    sizes = builder.integers(op.dynamic_sizes, memrefs.shape_of(op.result))
    static, offset = memrefs.layout_of(op.result.type)

    @lru_cache(_REMEMBERED)
    def view(start: int, *sizes: int) -> MemRef:
        shape = list(sizes)
        check_sizes(shape)
        if start % _BLOCK:
            raise Fault(f"misaligned buffer: address {start} is not a multiple of {_BLOCK}")
        strides = [packed if s is None else s for s, packed in zip(static, row_major(shape))]
        first = start // dtype.itemsize + (offset or 0)
        buffer = range(start, extent(MemRef(machine.ub, dtype, first, shape, strides)).stop)
        if dtype == BOOL and machine.packs_booleans:
            buffer = buffer[: math.ceil(len(buffer) / 8)]
        if start < 0 or buffer.stop > machine.ub.size:
            raise Fault(
                f"UB overflow: the buffer takes {show(buffer)}, but UB has {machine.ub.size} bytes"
            )
        machine.statistics.peak_ub = max(machine.statistics.peak_ub, buffer.stop)
        return BufferView(machine.ub, dtype, first, shape, strides, buffer)

    return builder.assign(op.result, lambda slots: view(*address(slots), *sizes(slots)))


@DMA.register(hivm.BitcastOp)
def _bitcast(op: hivm.BitcastOp, builder: Builder) -> Step:
    if hivm.address_space(op.result.type) is not AddressSpace.GM:
        raise Fault("only a bitcast of a memref in GM can be run")
    source, dtype = builder.slot(op.src), dtype_of(op.result.type)

    def view(slots: Slots) -> MemRef:
        old: MemRef = slots[source]
        return MemRef(old.allocation, dtype, old.offset, old.shape, old.strides, old.base)

    return builder.assign(op.result, view)


@DMA.register(memref.AllocOp, memref.AllocaOp)
def _alloc(op: memref.AllocOp | memref.AllocaOp, builder: Builder) -> Step:
    machine, space = machine_of(builder), hivm.address_space(op.memref.type)
    if space in (None, AddressSpace.GM):
        return memrefs.build_allocation(op.memref, op.dynamic_sizes, builder)
    if space is not AddressSpace.UB or not machine.is_partly_lowered:
        raise Fault(
            "A5 code places its buffers with 'hivm.hir.pointer_cast'; this one has no address"
        )
    sizes = builder.integers(op.dynamic_sizes, memrefs.shape_of(op.memref))

    def unplaced(slots: Slots) -> MemRef:
        like = memrefs.allocate(op.memref.type, sizes(slots), "UB", machine.meter)
        size = like.allocation.size
        # A load fills whole blocks.
        memory = Unplaced(size + -size % _BLOCK, "a buffer in UB", machine.meter)
        return BufferView(memory, like.dtype, like.offset, like.shape, like.strides, range(size))

    return builder.assign(op.memref, unplaced)


@DMA.register(memref.CopyOp, memref.DeallocOp, "linalg.fill")
def _not_yet_lowered(op: Operation, builder: Builder) -> Step | None:
    if not machine_of(builder).is_partly_lowered:
        raise Fault(f"'{op.name}' has no place in A5 code, which uses DMA and vector functions")
    build = memrefs.MEMREFS.lookup(type(op))
    assert build is not None
    return build(op, builder)


def _operands(op: hivm.TransferOperation, builder: Builder) -> list[int]:
    if op.results:
        raise Fault(f"'{op.name}' on tensors can be read but not run")
    if len(op.operands) > 2 and not isinstance(op, hivm.LoadOp):
        raise Fault(f"'{op.name}' with padding can be read but not run")
    if not isinstance(op, hivm.CopyOp):
        if dtype_of(op.operands[0].type) == BOOL:
            raise Fault("illegal DMA: it cannot move i1; declare the memrefs as i8")
        if not memrefs.shape_of(op.operands[0]):
            raise Fault("illegal DMA: it cannot move rank 0; use rank 1")
    return builder.slots(op.operands[:2])


def _refuse_packed(buffer: SSAValue, builder: Builder) -> None:
    if machine_of(builder).packs_booleans and dtype_of(buffer.type) == BOOL:
        raise Fault("a buffer of i1 holds bits here, which only vector loads and stores can reach")


def _is_empty(machine: Machine, source: MemRef, destination: MemRef) -> bool:
    check_shape(source.shape, destination.shape, "the source")
    machine.meter.spend(math.prod(source.shape) // ELEMENTS_PER_STEP)
    return 0 in source.shape


def _rows(target: Target, local: MemRef, remote: MemRef, *, load: bool, left: int = 0) -> MemRef:
    """Check that DMA can do a transfer, and give its bytes in UB, with a row as the last dim."""
    buffer, size = buffer_of(local), local.dtype.itemsize
    if is_in_ub(remote):
        raise Fault("illegal DMA: both sides are in UB")
    check_inside(extent(local), buffer, "write" if load else "read")
    if ((start := local.offset * size) - left * size) % _BLOCK:
        raise Fault(f"misaligned DMA: it starts at byte {start} of UB, not a multiple of {_BLOCK}")
    shape, pitches = list(local.shape), [stride * size for stride in local.strides]
    if shape[-1] == 1 or pitches[-1] == size:
        row_bytes = shape.pop() * size
        pitches.pop()
    else:
        row_bytes = size
    for count, pitch in zip(shape, pitches):
        if count > 1 and (pitch % _BLOCK or pitch < (row_bytes if load else 0)):
            raise Fault(
                f"illegal DMA: rows of {row_bytes} bytes are {pitch} bytes apart in UB, "
                f"but each must start a {_BLOCK}-byte block of its own"
            )
    steps = [stride * size for count, stride in zip(remote.shape, remote.strides) if count > 1]
    if load and len(remote.shape) > 1 and min(steps, default=0) < 0:
        raise Fault(f"illegal DMA: a load of several rows has negative strides {remote.strides}")
    for what, value, most in (
        ("the number of rows", shape[-1] if shape else 1, target.dma_max_rows),
        ("the GM pitch", max(steps, default=0), target.dma_max_gm_pitch_bytes),
    ):
        if value > most:
            raise Fault(f"illegal DMA: {what} is {value}, but at most {most} is possible")
    return MemRef(local.allocation, UNSIGNED[1], start, (*shape, row_bytes), (*pitches, 1))


def _cycles(target: Target, rows: MemRef, remote: MemRef) -> float:
    """A row is one burst if it is contiguous in GM too; else each element is."""
    burst = rows.shape[-1] if remote.strides[-1] == 1 else remote.dtype.itemsize
    return target.transfer_cycles(math.prod(rows.shape) // burst, burst)


class _Layout(NamedTuple):
    """A transfer that DMA can do."""

    row_bytes: int
    touched: MemRef
    """Its bytes in UB, with a row as the last dim. A load takes the whole blocks of each."""
    extent: range
    cycles: float


class _Layouts:
    """The layouts of one op's transfers. Where in GM one starts is checked on each access."""

    def __init__(self, machine: Machine, *, load: bool):
        self._machine, self._load = machine, load
        self._known: dict[Hashable, _Layout] = {}

    def of(self, local: MemRef, remote: MemRef, left: int = 0) -> _Layout:
        if local.allocation is not self._machine.ub or is_in_ub(remote):
            return self._work_out(local, remote, left)
        key = buffer_of(local), local.offset, local.shape, local.strides, remote.strides, left
        if (layout := self._known.get(key)) is None:
            if len(self._known) == _REMEMBERED:
                self._known.popitem()
            layout = self._known[key] = self._work_out(local, remote, left)
        return layout

    def _work_out(self, local: MemRef, remote: MemRef, left: int) -> _Layout:
        target = self._machine.target
        rows = _rows(target, local, remote, load=self._load, left=left)
        *outer, row_bytes = rows.shape
        # Off a block, the vendor's library moves the elements one by one, and pads neither end.
        rest = -row_bytes % _BLOCK if self._load and not left else 0
        touched = rows.view(rows.offset, (*outer, row_bytes + rest), rows.strides)
        return _Layout(row_bytes, touched, extent(touched), _cycles(target, rows, remote))


def _pad_slot(op: hivm.LoadOp, builder: Builder) -> int:
    """The slot of the value for the rest of each row's last block. Without one it is undefined."""
    if op.right_padding_num or op.init_out_buffer:
        raise Fault("a load that pads more than the blocks of its rows cannot be run")
    if op.pad_value and op.pad_mode and op.pad_mode.data is hivm.PadMode.VALUE:
        if dtype_of(op.pad_value.type) != dtype_of(op.dst.type):
            raise Fault(f"the pad value is {op.pad_value.type}, which is not the element type")
        return builder.slot(op.pad_value)
    return builder.literal(None)


@DMA.register(hivm.LoadOp)
def _load(op: hivm.LoadOp, builder: Builder) -> Step:
    machine, (src, dst) = machine_of(builder), _operands(op, builder)
    ub, pad, layouts = machine.ub, _pad_slot(op, builder), _Layouts(machine, load=True)
    before = builder.slot(op.left_padding_num) if op.left_padding_num else builder.literal(0)

    def step(slots: Slots) -> None:
        source, destination = slots[src], slots[dst]
        if _is_empty(machine, source, destination):
            return
        left = defined(slots[before], "the padding of a load")
        if not 0 <= left < _BLOCK // source.dtype.itemsize:
            raise Fault(f"a load pads less than a block on the left, not {left} elements")
        row_bytes, blocks, span, cycles = layouts.of(destination, source, left)
        value, rest = source.read(copy=False), blocks.shape[-1] - row_bytes
        data, codes = blocks.windows("write")
        machine.access(Pipe.MTE2, op, source.allocation, source, write=False)
        machine.access(Pipe.MTE2, op, ub, blocks, write=True)
        if rest and slots[pad] is not None:
            fill = np.full(_BLOCK // source.dtype.itemsize, slots[pad], source.dtype).view(np.uint8)
            data[..., row_bytes:], codes[..., row_bytes:] = fill[:rest], 0
        elif rest:
            code = ub.code(op, "the rest of a row's last block, which {} clobbers")
            codes[..., row_bytes:] = code
        destination.write(value, op)
        if value.undefined is not None:
            codes[..., :row_bytes] *= ub.code(op, "undefined bytes of GM that {} loads")
        machine.statistics.dma_loads += 1
        machine.statistics.bytes_loaded += value.data.nbytes
        machine.statistics.profile.bytes_moved[op] += value.data.nbytes
        machine.occupy(Pipe.MTE2, op, cycles, writes=[span])

    return step


def _atomic_kind(op: hivm.StoreOp) -> AtomicKind | None:
    """The vendor's tools pass the kinds and types that DMA lacks, and then store wrongly."""
    if op.atomic_kind is None or (kind := op.atomic_kind.data) is hivm.AtomicKind.NONE:
        return None
    element = element_of(op.dst.type)
    if kind.value not in ("add", "max", "min") or element not in Target.dma_atomic_types:
        raise Fault(f"illegal DMA: it has no atomic {kind.value} of {element}; use a lock")
    return AtomicKind(kind.value)


@DMA.register(hivm.StoreOp)
def _store(op: hivm.StoreOp, builder: Builder) -> Step:
    machine, (src, dst), kind = machine_of(builder), _operands(op, builder), _atomic_kind(op)
    layouts = _Layouts(machine, load=False)

    def step(slots: Slots) -> None:
        source, destination = slots[src], slots[dst]
        if _is_empty(machine, source, destination):
            return
        _, rows, span, cycles = layouts.of(source, destination)
        value = source.read(copy=False)
        if value.undefined is not None and op not in machine.undefined_stores:
            machine.undefined_stores[op] = machine.ub.explain(rows.windows("read")[1])
        machine.access(Pipe.MTE3, op, machine.ub, rows, write=False)
        if kind is None:
            destination.write(value, op)
        else:
            update_view(kind, destination, value, op)
        machine.access(Pipe.MTE3, op, destination.allocation, destination, write=True)
        if kind is not None:  # The vendor's routine waits for the store, to leave atomic mode.
            machine.pipes.barrier(Pipe.MTE3)
        machine.statistics.dma_stores += 1
        machine.statistics.bytes_stored += value.data.nbytes
        machine.statistics.profile.bytes_moved[op] += value.data.nbytes
        machine.occupy(Pipe.MTE3, op, cycles, reads=[span])

    return step


@DMA.register(hivm.CopyOp)
def _copy(op: hivm.CopyOp, builder: Builder) -> Step:
    _refuse_packed(op.operands[0], builder)
    machine, (src, dst) = machine_of(builder), _operands(op, builder)

    def step(slots: Slots) -> None:
        source, destination = slots[src], slots[dst]
        if _is_empty(machine, source, destination):
            return
        for view, write in ((source, False), (destination, True)):
            check_inside(extent(view), buffer_of(view), "write" if write else "read")
            machine.access(Pipe.V, op, machine.ub, view, write=write)
        for into, taken in zip(destination.windows("write"), source.windows("read")):
            np.copyto(into, taken)
        cycles = routine_cycles(op, machine.target, source.shape, source.dtype.itemsize)
        machine.occupy(Pipe.V, op, cycles, [extent(source)], [extent(destination)])

    return step


def _report_store_to_gm(machine: Machine, op: Operation) -> None:
    """Code that an earlier release compiled lacks the mark, and must still run."""
    message = (
        "a scalar store to GM stays in this core's cache: DMA does not see it, and its whole line "
        "is written back over what other cores have stored"
    )
    if machine.stores_by_dma:
        raise Fault(message)
    if not machine.is_partly_lowered:
        machine.warn(message, op)


@DMA.register(memref.LoadOp, affine.LoadOp, memref.StoreOp, affine.StoreOp)
def _scalar_access(op: Any, builder: Builder) -> Step:
    _refuse_packed(op.memref, builder)
    machine, write = machine_of(builder), not op.results
    access = (memrefs.build_store if write else memrefs.build_load)(op, builder)
    place, indices = builder.slot(op.memref), memrefs.indices_of(op, builder)
    verb, cycles = "write" if write else "read", machine.target.scalar_access_cycles

    def step(slots: Slots) -> None:
        view: MemRef = slots[place]
        at, size = view.locate(indices(slots), verb), view.dtype.itemsize
        access(slots)
        if is_in_ub(view):
            spans = [range(at * size, (at + 1) * size)]
            check_inside(spans[0], buffer_of(view), verb)
            cells = slice(at * size, (at + 1) * size)
            if write and view.marks[at]:
                code = machine.ub.code(op, "an undefined scalar that {} stores")
                view.marks[at] = code * UNDEFINED_WORD[size]
        else:
            spans, cells = [], view.view(at, (), ())
            if write:
                _report_store_to_gm(machine, op)
        machine.access(Pipe.S, op, view.allocation, cells, write=write)
        reads, writes = ([], spans) if write else (spans, [])
        machine.occupy(Pipe.S, op, cycles, reads, writes)

    return step
