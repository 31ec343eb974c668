"""The ops that move elements without changing them."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block

from hfusion_xdsl.dialects import hfusion, upstream
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.control import points_of
from hfusion_xdsl.execution.common.memrefs import check_expansion, groups_of, kept_dims, shape_of
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL, INDEX, Array, dtype_of, signed, wrap
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor, check_shape, check_slice, move, show_shape
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, meaning_of
from hfusion_xdsl.execution.reference.region_evaluator import Lanes, coordinates


def _but(shape: Sequence[int], axis: int) -> tuple[int, ...]:
    """A shape that allows any size on one axis."""
    return tuple(-1 if dim == axis else size for dim, size in enumerate(shape))


def _axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Fault(f"there is no axis {axis} in a tensor of rank {rank}")
    return axis % rank


@meaning_of(hfusion.InterleaveOp)
def _interleave(op: hfusion.InterleaveOp, given: Operands) -> Tensor:
    first, second = (given[value] for value in op.inputs)
    check_shape(second.shape, first.shape, "the second input")
    given.make_room(shape := (*first.shape[:-1], 2 * first.shape[-1]), first.data.dtype)
    return move(lambda *pair: np.stack(pair, axis=-1), first, second).reshaped(shape)


@meaning_of(hfusion.DeinterleaveOp)
def _deinterleave(op: hfusion.DeinterleaveOp, given: Operands) -> list[Tensor]:
    source = given[op.input]
    if source.shape[-1] % 2:
        raise Fault(f"deinterleave needs an even last dim, but it is {source.shape[-1]}")
    return [source.at((..., slice(channel, None, 2))) for channel in op.channels]


def flipped(source: Tensor, axis: int) -> Tensor:
    return source.rearranged(lambda array: np.flip(array, _axis(axis, array.ndim)))


@meaning_of(hfusion.FlipOp)
def _flip(op: hfusion.FlipOp, given: Operands) -> Tensor:
    return flipped(given[op.input], op.axis)


def gathered(source: Tensor, index: Tensor, init: Tensor, axis: int) -> Tensor:
    axis = _axis(axis, len(source.shape))
    check_shape(index.shape, init.shape, "the index")
    check_shape(source.shape, _but(index.shape, axis), "the source")
    wanted = (index.data if index.data.dtype == BOOL else signed(index.data)).astype(INDEX)
    hit = (wanted >= 0) & (wanted < source.shape[axis])
    picked = init
    if hit.any():
        picked = source.rearranged(lambda array: np.take_along_axis(array, wanted * hit, axis))
    choice = Tensor(hit, index.undefined)
    return scalar_ops.apply("arith.select", (choice, picked, init), source.data.dtype)


@meaning_of(hfusion.GatherOp)
def _gather(op: hfusion.GatherOp, given: Operands) -> Tensor:
    return gathered(given[op.source], given[op.index], given[op.init], op.axis)


@meaning_of(hfusion.ArangeOp)
def _arange(op: hfusion.ArangeOp, given: Operands) -> Tensor:
    given.make_room(shape := given.shape(op.init), INDEX)
    total = np.full(shape, 0 if op.offset is None else given.integers([op.offset])[0], INDEX)
    for grid, stride in zip(np.indices(shape, INDEX, sparse=True), given.integers(op.strides)):
        total += grid * stride
    return Tensor(wrap(total, dtype_of(op.init.type)))


@meaning_of(linalg.TransposeOp)
def _transpose(op: linalg.TransposeOp, given: Operands) -> Tensor:
    order = op.permutation.get_values()
    result = given[op.inputs[0]].rearranged(lambda array: array.transpose(order))
    check_shape(given.shape(op.outputs[0]), result.shape, "the output")
    return result


@meaning_of(linalg.BroadcastOp)
def _broadcast(op: linalg.BroadcastOp, given: Operands) -> Tensor:
    source, shape, added = given[op.input], given.shape(op.init), op.dimensions.get_values()
    kept = tuple(size for dim, size in enumerate(shape) if dim not in added)
    check_shape(source.shape, kept, "the input")
    given.make_room(shape, source.data.dtype)
    return source.rearranged(lambda array: np.expand_dims(array, added)).repeated(shape)


@meaning_of(tensor.EmptyOp, "bufferization.alloc_tensor")
def _empty(op: Any, given: Operands) -> Tensor:
    if (copied := getattr(op, "copy", None)) is not None:
        return given[copied]
    dtype = dtype_of(op.tensor.type)
    given.make_room(shape := given.integers(op.dynamic_sizes, shape_of(op.tensor)), dtype)
    return Tensor.empty(shape, dtype)


@meaning_of(tensor.SplatOp)
def _splat(op: tensor.SplatOp, given: Operands) -> Tensor:
    shape = given.integers(op.dynamicSizes, shape_of(op.result))
    given.make_room(shape, dtype_of(op.result.type))
    return given[op.input].repeated(shape)


@meaning_of(tensor.FromElementsOp)
def _from_elements(op: tensor.FromElementsOp, given: Operands) -> Tensor:
    if not op.elements:
        return Tensor.empty(shape_of(op.result), dtype_of(op.result.type))
    elements = move(lambda *each: np.stack(each), *(given[value] for value in op.elements))
    return elements.reshaped(shape_of(op.result))


@meaning_of(tensor.ConcatOp)
def _concat(op: tensor.ConcatOp, given: Operands) -> Tensor:
    parts, axis = [given[value] for value in op.inputs], op.dim.value.data
    for number, part in enumerate(parts):
        check_shape(part.shape, _but(parts[0].shape, axis), f"input {number}")
    given.make_room([sum(part.data.size for part in parts)], parts[0].data.dtype)
    return move(lambda *arrays: np.concatenate(arrays, axis), *parts)


@meaning_of(tensor.CollapseShapeOp)
def _collapse(op: tensor.CollapseShapeOp, given: Operands) -> Tensor:
    source = given[op.src]
    return source.reshaped([math.prod(source.shape[d] for d in g) for g in groups_of(op)])


@meaning_of(tensor.ExpandShapeOp)
def _expand(op: tensor.ExpandShapeOp, given: Operands) -> Tensor:
    source, shape = given[op.src], given.integers(op.dynamic_output_shape, op.static_output_shape)
    check_expansion(source.shape, shape, groups_of(op))
    return source.reshaped(shape)


@meaning_of(tensor.ReshapeOp)
def _reshape(op: tensor.ReshapeOp, given: Operands) -> Tensor:
    source, sizes = given[op.source], given[op.shape]
    shape: list[int] = sizes.data.tolist()
    if sizes.undefined is not None:
        raise Fault("an undefined value is used as a size")
    if min(shape, default=0) < 0 or math.prod(shape) != source.data.size:
        raise Fault(f"cannot reshape {show_shape(source.shape)} to {shape}")
    return source.reshaped(shape)


def _window(op: Any, given: Operands, shape: Sequence[int]) -> tuple[Any, list[int]]:
    """A NumPy key for the op's slice of `shape`, and the slice's sizes."""
    offsets = given.integers(op.offsets, op.static_offsets)
    sizes = given.integers(op.sizes, op.static_sizes)
    strides = given.integers(op.strides, op.static_strides)
    check_slice(shape, offsets, sizes, strides)
    if 0 in sizes or min(strides, default=1) <= 0:
        spans = (o + s * np.arange(n) for o, n, s in zip(offsets, sizes, strides))
        return np.ix_(*spans), sizes
    return tuple(slice(o, o + n * s, s) for o, n, s in zip(offsets, sizes, strides)), sizes


def _kept(op: Any, sizes: list[int], part: Any) -> tuple[int, ...]:
    return tuple(sizes[dim] for dim in kept_dims(op.static_sizes.get_values(), shape_of(part)))


@meaning_of(tensor.ExtractSliceOp)
def _extract_slice(op: tensor.ExtractSliceOp, given: Operands) -> Tensor:
    source = given[op.source]
    key, sizes = _window(op, given, source.shape)
    shape = _kept(op, sizes, op.result)
    if 0 in sizes:
        return Tensor(np.zeros(shape, source.data.dtype))
    return source.at(key).reshaped(shape)


def _inserted(part: Tensor, whole: Tensor, key: Any) -> Tensor:
    def insert(new: Array, old: Array) -> Array:
        result = old.copy()
        result[key] = new
        return result

    return move(insert, part, whole)


@meaning_of(tensor.InsertSliceOp)
def _insert_slice(op: tensor.InsertSliceOp, given: Operands) -> Tensor:
    return _with_slice(op, given, given[op.dest])


def _with_slice(op: Any, given: Operands, whole: Tensor) -> Tensor:
    source = given[op.source]
    key, sizes = _window(op, given, whole.shape)
    check_shape(source.shape, _kept(op, sizes, op.source), "the source")
    return whole if 0 in sizes else _inserted(source.reshaped(sizes), whole, key)


@TENSORS.register(upstream.ForallOp)
def _forall(op: upstream.ForallOp, builder: Builder) -> Step:
    """Each iteration reads the shared outputs as they were at the start."""
    bounds = [
        builder.integers(op.dynamic_lower, op.static_lower),
        builder.integers(op.dynamic_upper, op.static_upper),
        builder.integers(op.dynamic_step, op.static_step),
    ]
    body, writes = builder.body(op.body.block), [_write(w, builder) for w in op.terminator.writes]
    points = points_of(bounds, body, builder)
    inits, outs = builder.slots(op.outputs), builder.slots(op.results)

    def step(slots: Slots) -> None:
        starts = [slots[init] for init in inits]
        for out, start in zip(outs, starts):
            slots[out] = start
        for point in points(slots):
            body(slots, (*point, *starts))
            for write in writes:
                write(slots)

    return step


@TENSORS.register(upstream.ParallelInsertSliceOp)
def _write(op: upstream.ParallelInsertSliceOp, builder: Builder) -> Step:
    """Changes the result of the loop that `dest` stands for."""
    loop = cast(upstream.ForallOp, cast(Block, op.dest.owner).parent_op())
    out = builder.slot(loop.results[loop.shared_outs.index(op.dest)])
    engine, places = builder.engine, {value: builder.slot(value) for value in op.operands}

    def step(slots: Slots) -> None:
        whole = _with_slice(op, Operands(engine, places, slots), slots[out])
        slots[out] = whole.charged_to(engine.meter)

    return step


def _point(op: Any, given: Operands, shape: tuple[int, ...]) -> tuple[int, ...]:
    index = given.integers(op.indices)
    if not all(0 <= i < size for i, size in zip(index, shape)):
        raise Fault(f"index {index} is out of bounds of a tensor of shape {show_shape(shape)}")
    return tuple(index)


@meaning_of(tensor.ExtractOp)
def _extract(op: tensor.ExtractOp, given: Operands) -> Tensor:
    source = given[op.tensor]
    return source.at(_point(op, given, source.shape))


@meaning_of(tensor.InsertOp)
def _insert(op: tensor.InsertOp, given: Operands) -> Tensor:
    whole = given[op.dest]
    return _inserted(given[op.scalar], whole, _point(op, given, whole.shape))


@meaning_of(tensor.PadOp)
def _pad(op: tensor.PadOp, given: Operands) -> Tensor:
    source = given[op.source]
    low, high = given.integers(op.low, op.static_low), given.integers(op.high, op.static_high)
    if min(low + high, default=0) < 0:
        raise Fault(f"padding is negative: low {low}, high {high}")
    shape = [before + size + after for before, size, after in zip(low, source.shape, high)]
    given.make_room(shape, source.data.dtype)
    key = tuple(slice(before, before + size) for before, size in zip(low, source.shape))
    lanes = Lanes(given.raw)
    lanes.active = np.ones(shape, np.bool_)
    lanes.active[key] = False
    if not lanes.active.any():
        return source if source.data.size else Tensor(np.zeros(shape, source.data.dtype))
    (fill,) = lanes.block(op.region.block, coordinates(shape))
    return _inserted(source, fill.repeated(shape), key)
