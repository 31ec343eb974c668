"""Closures for the memref ops: allocation, views, loads, stores and copies."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ShapedType, UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue

from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.dialects.atomics import combiner_of
from hfusion_xdsl.execution.common.control import mapped
from hfusion_xdsl.execution.common.scalar_ops import KERNELS, with_marks
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import constant_array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault, Meter
from hfusion_xdsl.execution.engine.memory import MemRef, row_major
from hfusion_xdsl.execution.engine.values import (
    ELEMENTS_PER_STEP,
    Tensor,
    check_shape,
    check_sizes,
    check_slice,
    defined,
)

MEMREFS = Table()


def shape_of(value: SSAValue) -> tuple[int, ...]:
    """The shape in a value's type, with `DYNAMIC_INDEX` for `?`."""
    if not isinstance(value.type, ShapedType):
        raise Fault(f"values of type {value.type} can be read but not run")
    return value.type.get_shape()


def layout_of(of: Attribute) -> tuple[Sequence[int | None], int | None]:
    """The strides and offset in a memref type, with `None` for `?`."""
    typed = cast(MemRefType, of)
    try:
        strides = typed.get_strides()
    except NotImplementedError:
        strides = None
    if strides is None:
        raise Fault(f"the layout of {of} is not strided, so it can be read but not run")
    return strides, typed.get_offset()


def allocate(of: Attribute, shape: Sequence[int], name: str, meter: Meter) -> MemRef:
    """A new, undefined buffer in the layout of a memref type."""
    check_sizes(list(shape))
    static, offset = layout_of(of)
    strides: list[int] = []
    packed = 1
    for size, stride in zip(reversed(shape), reversed(static)):
        strides.insert(0, packed if stride is None else stride)
        packed = max(packed, strides[0] * size)
    return MemRef.allocate(shape, dtype_of(of), name, meter, strides, offset or 0)


@MEMREFS.register(memref.AllocOp, memref.AllocaOp)
def _alloc(op: memref.AllocOp | memref.AllocaOp, builder: Builder) -> Step:
    return build_allocation(op.memref, op.dynamic_sizes, builder)


def build_allocation(result: SSAValue, sizes: Sequence[SSAValue], builder: Builder) -> Step:
    shape, meter = builder.integers(sizes, shape_of(result)), builder.engine.meter
    name = f"%{result.name_hint}" if result.name_hint else "a local buffer"
    return builder.assign(result, lambda slots: allocate(result.type, shape(slots), name, meter))


@MEMREFS.register(memref.DeallocOp)
def _dealloc(op: memref.DeallocOp, builder: Builder) -> Step:
    place = builder.slot(op.memref)
    return lambda slots: slots[place].allocation.undefined.fill(True)


@MEMREFS.register(memref.GetGlobalOp)
def _get_global(op: memref.GetGlobalOp, builder: Builder) -> None:
    engine, name = builder.engine, op.name_.string_value()
    if name not in engine.globals:
        declared = engine.symbols.get(name)
        if not isinstance(declared, memref.GlobalOp):
            raise Fault(f"there is no global @{name}")
        view = allocate(op.memref.type, shape_of(op.memref), f"@{name}", engine.meter)
        content = declared.properties.get("initial_value")
        if content is not None and not isinstance(content, UnitAttr):
            view.write(Tensor(constant_array(content)))
        engine.globals[name] = view
    builder.constant(op.memref, engine.globals[name])


def indices_of(op: Any, builder: Builder) -> Callable[[Slots], list[int]]:
    """A reader of the indices of a memref or affine load or store."""
    if isinstance(op, affine.LoadOp | affine.StoreOp):
        return mapped(op.map.data, op.indices, builder)
    return builder.integers(op.indices)


@MEMREFS.register(memref.LoadOp, affine.LoadOp)
def build_load(op: memref.LoadOp | affine.LoadOp, builder: Builder) -> Step:
    source, indices = builder.slot(op.memref), indices_of(op, builder)
    out = builder.slot(op.results[0])

    def step(slots: Slots) -> None:
        slots[out] = slots[source].load(indices(slots))

    return step


@MEMREFS.register(memref.StoreOp, affine.StoreOp)
def build_store(op: memref.StoreOp | affine.StoreOp, builder: Builder) -> Step:
    target, value = builder.slots((op.memref, op.value))
    indices = indices_of(op, builder)
    return lambda slots: slots[target].store(indices(slots), slots[value], op)


@MEMREFS.register(memref.AtomicRMWOp)
def _atomic_rmw(op: memref.AtomicRMWOp, builder: Builder) -> Step:
    target, value, out = builder.slots((op.memref, op.value, op.result))
    indices, name, dtype = indices_of(op, builder), combiner_of(op), dtype_of(op.value.type)

    def step(slots: Slots) -> None:
        view, at = slots[target], indices(slots)
        builder.engine.ordering.release()
        builder.engine.ordering.acquire()
        slots[out] = view.load(at)
        old, new = (Tensor.of(slots[each], dtype) for each in (out, value))
        if name is not None:
            new = with_marks(KERNELS[name](old.data, new.data), old.mask() | new.mask())
        view.scatter(np.array(view.locate(at, "write")), new, op)

    return step


@MEMREFS.register(memref.CopyOp, "hivm.hir.copy")
def build_copy(op: Operation, builder: Builder) -> Step:
    source, target = builder.slots(op.operands[:2])
    outs, meter = builder.slots(op.results), builder.engine.meter

    def step(slots: Slots) -> None:
        value = slots[source]
        check_shape(value.shape, slots[target].shape, "the source")
        meter.spend(math.prod(value.shape) // ELEMENTS_PER_STEP)
        if isinstance(value, MemRef):
            value = value.read(copy=bool(outs) or value.allocation is slots[target].allocation)
        if outs:
            slots[outs[0]] = value
        else:
            slots[target].write(value, op)

    return step


@MEMREFS.register("linalg.fill")
def _fill(op: Operation, builder: Builder) -> Step:
    value, target = builder.slots(op.operands)
    dtype = dtype_of(op.operands[0].type)
    if op.results or dtype != dtype_of(op.operands[1].type):
        raise Fault("at this level 'linalg.fill' takes a memref and a value of its element type")
    return lambda slots: slots[target].write(Tensor.of(slots[value], dtype), op)


@MEMREFS.register(memref.DimOp, "tensor.dim")
def _dim(op: Operation, builder: Builder) -> Step:
    source, index = builder.slots(op.operands)

    def size(slots: Slots) -> int:
        shape, dim = slots[source].shape, defined(slots[index])
        if not 0 <= dim < len(shape):
            raise Fault(f"there is no dim {dim} in a value of rank {len(shape)}")
        return shape[dim]

    return builder.assign(op.results[0], size)


@MEMREFS.register(memref.RankOp)
def _rank(op: memref.RankOp, builder: Builder) -> Step:
    source = builder.slot(op.source)
    return builder.assign(op.rank, lambda slots: len(slots[source].shape))


@MEMREFS.register(memref.CastOp, memref.MemorySpaceCastOp, memref.AssumeAlignmentOp, "tensor.cast")
def _cast(op: Operation, builder: Builder) -> Step:
    source, result = builder.slot(op.operands[0]), op.results[0]
    shape = shape_of(result) if isinstance(result.type, ShapedType) else None

    def same(slots: Slots) -> Any:
        if shape is not None and slots[source].shape != shape:
            check_shape(slots[source].shape, shape, "the source")
        return slots[source]

    return builder.assign(result, same)


def slice_of(op: Any, builder: Builder) -> Callable[[Slots], tuple[list[int], ...]]:
    """A reader of an op's offsets, sizes and strides."""
    offsets = builder.integers(op.offsets, op.static_offsets)
    sizes = builder.integers(op.sizes, op.static_sizes)
    strides = builder.integers(op.strides, op.static_strides)
    return lambda slots: (offsets(slots), sizes(slots), strides(slots))


def kept_dims(sizes: Sequence[int], shape: Sequence[int]) -> list[int]:
    """The dims of a slice that stay in a result of `shape`. The others have size 1."""
    kept: list[int] = []
    for dim, size in enumerate(sizes):
        wanted = shape[len(kept)] if len(kept) < len(shape) else None
        if size == wanted or (wanted is not None and len(sizes) - dim == len(shape) - len(kept)):
            kept.append(dim)
        elif size != 1:
            if DYNAMIC_INDEX not in (size, wanted) or wanted is None:
                raise Fault("the sizes of the slice do not fit its type")
            kept.append(dim)
    return kept


@MEMREFS.register(memref.SubviewOp)
def build_subview(op: Any, builder: Builder) -> Step:
    source, read = builder.slot(op.source), slice_of(op, builder)
    shape, out = shape_of(op.results[0]), builder.slot(op.results[0])
    kept, checked = kept_dims(op.static_sizes.get_values(), shape), builder.engine.check_subviews
    reduces = len(kept) < len(op.static_sizes)

    def step(slots: Slots) -> None:
        view: MemRef = slots[source]
        offsets, sizes, steps = read(slots)
        if checked:
            check_slice(view.shape, offsets, sizes, steps)
        else:
            check_sizes(sizes)
        offset, strides = view.offset, cast(list[int], [])
        for first, every, stride in zip(offsets, steps, view.strides):
            offset += first * stride
            strides.append(every * stride)
        if reduces:
            sizes, strides = [sizes[dim] for dim in kept], [strides[dim] for dim in kept]
        slots[out] = view.view(offset, sizes, strides)

    return step


@MEMREFS.register(memref.ReinterpretCastOp)
def _reinterpret(op: memref.ReinterpretCastOp, builder: Builder) -> Step:
    source, read = builder.slot(op.source), slice_of(op, builder)

    def view(slots: Slots) -> MemRef:
        (offset,), sizes, strides = read(slots)
        check_sizes(sizes)
        return slots[source].view(slots[source].base + offset, sizes, strides)

    return builder.assign(op.result, view)


@MEMREFS.register(upstream.TransposeOp)
def _transpose(op: upstream.TransposeOp, builder: Builder) -> Step:
    source, order = builder.slot(op.source), op.order

    def view(slots: Slots) -> MemRef:
        old: MemRef = slots[source]
        return old.view(old.offset, [old.shape[d] for d in order], [old.strides[d] for d in order])

    return builder.assign(op.result, view)


@MEMREFS.register(memref.ViewOp)
def _view(op: memref.ViewOp, builder: Builder) -> Step:
    source, shift = builder.slots((op.source, op.byte_shift))
    shape, dtype = builder.integers(op.sizes, shape_of(op.result)), dtype_of(op.result.type)

    def view(slots: Slots) -> MemRef:
        start, rest = divmod(slots[source].offset + defined(slots[shift]), dtype.itemsize)
        if rest:
            raise Fault(f"the view does not start on a multiple of {dtype.itemsize} bytes")
        check_sizes(sizes := shape(slots))
        return MemRef(slots[source].allocation, dtype, start, sizes, base=start)

    return builder.assign(op.result, view)


def groups_of(op: Any) -> list[list[int]]:
    """The reassociation of a collapse or an expansion."""
    return [[dim.value.data for dim in group] for group in op.reassociation]


@MEMREFS.register(memref.CollapseShapeOp)
def _collapse(op: memref.CollapseShapeOp, builder: Builder) -> Step:
    source, groups = builder.slot(op.src), groups_of(op)

    def view(slots: Slots) -> MemRef:
        old: MemRef = slots[source]
        strides: list[int] = []
        for group in groups:
            dims = [dim for dim in group if old.shape[dim] != 1] or group[-1:]
            for outer, inner in pairwise(dims):
                packed = old.strides[outer] == old.strides[inner] * old.shape[inner]
                if not packed and 0 not in old.shape:
                    raise Fault(f"dims {outer} and {inner} are not contiguous, so cannot collapse")
            strides.append(old.strides[dims[-1]])
        shape = [math.prod(old.shape[dim] for dim in group) for group in groups]
        return old.view(old.offset, shape, strides)

    return builder.assign(op.result, view)


def check_expansion(old: Sequence[int], new: list[int], groups: list[list[int]]) -> None:
    check_sizes(new)
    for dim, group in enumerate(groups):
        if math.prod(parts := [new[part] for part in group]) != old[dim]:
            raise Fault(f"dim {dim} has size {old[dim]}, so it cannot expand to {parts}")


@MEMREFS.register(memref.ExpandShapeOp)
def _expand(op: memref.ExpandShapeOp, builder: Builder) -> Step:
    source, groups = builder.slot(op.src), groups_of(op)
    sizes = builder.integers(op.output_shape, op.static_output_shape)

    def view(slots: Slots) -> MemRef:
        old, shape = slots[source], sizes(slots)
        check_expansion(old.shape, shape, groups)
        strides = [
            stride * inner
            for group, stride in zip(groups, old.strides)
            for inner in row_major([shape[dim] for dim in group])
        ]
        return old.view(old.offset, shape, strides or row_major(shape))

    return builder.assign(op.result, view)


@MEMREFS.register(memref.ExtractStridedMetaDataOp)
def _metadata(op: memref.ExtractStridedMetaDataOp, builder: Builder) -> Step:
    source, outs = builder.slot(op.source), builder.slots(op.results)

    def step(slots: Slots) -> None:
        old: MemRef = slots[source]
        parts = old.view(old.base, (), ()), old.offset - old.base, *old.shape, *old.strides
        for out, part in zip(outs, parts):
            slots[out] = part

    return step
