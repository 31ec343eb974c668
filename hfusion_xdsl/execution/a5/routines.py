"""Closures for the vendor's library routines, which run by their meaning on `PIPE_V`.

Each is charged the least that its code could take: see `routine_cycles`.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.a5.routine_costs import routine_cycles
from hfusion_xdsl.execution.a5.ub import buffer_of, check_inside, extent
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import UNDEFINED_WORD, MemRef
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor, check_shape

ROUTINES = Table()

Meaning: TypeAlias = Callable[..., Tensor]
"""Takes the shape of the destination, and then the sources."""


def _build(op: Any, sources: list[SSAValue], meaning: Meaning, builder: Builder) -> Step:
    dtype = dtype_of(op.destination.type)
    if op.results or dtype == BOOL:
        raise Fault(f"'{op.name}' on tensors or on i1 can be read but not run")
    machine, places = machine_of(builder), builder.slots(sources)
    destination, scratch = builder.slot(op.destination), getattr(op, "temp_buffer", None)
    written = [destination, *builder.slots([scratch] if scratch else [])]

    def touch(views: list[MemRef], write: bool) -> list[range]:
        views = [view for view in views if 0 not in view.shape]
        for view in views:
            check_inside(extent(view), buffer_of(view), "write" if write else "read")
            machine.access(Pipe.V, op, machine.ub, view, write=write)
        return list(map(extent, views))

    def leave_undefined(view: MemRef, where: Any, reason: str) -> None:
        code = machine.ub.code(op, reason) * UNDEFINED_WORD[view.dtype.itemsize]
        view.windows("write")[1][where] = code

    def step(slots: Slots) -> None:
        out: MemRef = slots[destination]
        if not (count := math.prod(out.shape)):
            return
        machine.meter.spend(count // ELEMENTS_PER_STEP)
        given = [slots[place] for place in places]
        reads = touch([each for each in given if isinstance(each, MemRef)], write=False)
        writes = touch([slots[place] for place in written], write=True)
        values = (x.read() if isinstance(x, MemRef) else Tensor.of(x, dtype) for x in given)
        result = meaning(out.shape, *values)
        check_shape(result.shape, out.shape, "the result")
        for place in written[1:]:
            leave_undefined(slots[place], ..., "the scratch buffer of {}")
        out.write(result, op)
        if result.undefined is not None:
            leave_undefined(out, result.undefined, "an element for which {} has no value")
        cycles = routine_cycles(op, machine.target, out.shape, dtype.itemsize)
        machine.occupy(Pipe.V, op, cycles, reads, writes)

    return step


@ROUTINES.register(hivm.VBrcOp)
def _broadcast(op: hivm.VBrcOp, builder: Builder) -> Step:
    def broadcast(shape: tuple[int, ...], source: Tensor) -> Tensor:
        if source.shape:
            kept = [1 if axis in op.axes() else size for axis, size in enumerate(shape)]
            check_shape(source.shape, tuple(kept), "the source")
        return source.rearranged(lambda array: np.broadcast_to(array, shape))

    return _build(op, [op.src], broadcast, builder)


@ROUTINES.register(hivm.VFlipOp)
def _flip(op: hivm.VFlipOp, builder: Builder) -> Step:
    def flip(shape: tuple[int, ...], source: Tensor) -> Tensor:
        check_shape(source.shape, shape, "the source")
        return source.rearranged(lambda array: np.flip(array, op.axes()))

    return _build(op, [op.src], flip, builder)


@ROUTINES.register(hivm.VGatherOp)
def _gather(op: hivm.VGatherOp, builder: Builder) -> Step:
    (axis,) = op.axes() or (-1,)

    def gather(shape: tuple[int, ...], source: Tensor, indices: Tensor) -> Tensor:
        check_shape(indices.shape, shape, "the indices")
        wanted = list(shape)
        if len(source.shape) == len(shape):
            wanted[axis] = max(1, source.shape[axis])
        check_shape(source.shape, tuple(wanted), "the source")
        stray = indices.mask() | (indices.data < 0) | (indices.data >= wanted[axis])
        safe = np.where(stray, 0, indices.data)
        taken = source.rearranged(lambda array: np.take_along_axis(array, safe, axis))
        return Tensor(taken.data, taken.mask() | stray)

    return _build(op, [op.src, op.indices], gather, builder)


@ROUTINES.register(hivm.VCumsumOp, hivm.VCumprodOp)
def _scan(op: hivm.VCumsumOp | hivm.VCumprodOp, builder: Builder) -> Step:
    if len(op.axes()) != 1:
        raise Fault(f"'{op.name}' along several axes can be read but not run")
    (axis,), combine = op.axes(), np.add if isinstance(op, hivm.VCumsumOp) else np.multiply

    def accumulate(function: np.ufunc, array: Array) -> Array:
        backwards = (axis,) if op.reverse.value.data else ()
        return np.flip(function.accumulate(np.flip(array, backwards), axis, array.dtype), backwards)

    def scan(shape: tuple[int, ...], source: Tensor) -> Tensor:
        check_shape(source.shape, shape, "the source")
        return Tensor(accumulate(combine, source.data), accumulate(np.logical_or, source.mask()))

    return _build(op, [op.src], scan, builder)


@ROUTINES.register(hivm.VSortOp)
def _sort(op: hivm.VSortOp, builder: Builder) -> Step:
    if len(op.dst) != 1:
        raise Fault(f"'{op.name}' with positions can be read but not run")
    (axis,) = op.axes()

    def sort(shape: tuple[int, ...], source: Tensor) -> Tensor:
        """The vendor does not say where a NaN goes, so its row has no value."""
        check_shape(source.shape, shape, "the source")
        rising = np.sort(source.data, axis)
        spoilt = (source.mask() | np.isnan(source.data)).any(axis, keepdims=True)
        ordered = np.flip(rising, axis) if op.descending.value.data else rising
        return Tensor(ordered, np.broadcast_to(spoilt, shape))

    return _build(op, [op.src], sort, builder)
