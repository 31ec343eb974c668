"""Where the elements of each data-movement op come from."""

from collections.abc import Sequence
from itertools import accumulate
from typing import cast

from xdsl.dialects import builtin, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import (
    INDEX,
    Element,
    Undefined,
    UnsupportedError,
    compare,
    kind_of,
    lookup,
    position,
    read,
    resize,
    select,
    shape,
    size,
    where,
)
from hfusion_xdsl.algebra.from_ir import Scalars, inline, offset, scalar
from hfusion_xdsl.algebra.index import ZERO, Index, Test, as_index, product, total
from hfusion_xdsl.algebra.recurrences import fold
from hfusion_xdsl.dialects import hfusion

from .registry import Rule, element_rule

At = tuple[Index, ...]
Slice = tensor.ExtractSliceOp | tensor.InsertSliceOp


def _with(index: Sequence[Index], dim: int, value: Index) -> list[Index]:
    changed = list(index)
    changed[dim] = value
    return changed


def like_first(op: Operation) -> At:
    return shape(op.operands[0])


def like_last(op: Operation) -> At:
    return shape(op.operands[-1])


@element_rule(
    hfusion.InterleaveOp, shape=lambda op: _with(like_first(op), -1, 2 * like_first(op)[-1])
)
def interleave(op: hfusion.InterleaveOp, i: At) -> Element:
    even, odd = (read(source, _with(i, -1, i[-1] // 2)) for source in op.inputs)
    return where(i[-1] % 2 < 1, even, odd)


@element_rule(
    hfusion.DeinterleaveOp, shape=lambda op: _with(like_first(op), -1, like_first(op)[-1] // 2)
)
def deinterleave(op: hfusion.DeinterleaveOp, i: At) -> list[Element]:
    return [read(op.input, _with(i, -1, 2 * i[-1] + channel)) for channel in op.channels]


@element_rule(hfusion.FlipOp, shape=like_first)
def flip(op: hfusion.FlipOp, i: At) -> Element:
    return read(op.input, _with(i, op.axis, size(op.input, op.axis) - 1 - i[op.axis]))


@element_rule(hfusion.GatherOp, shape=lambda op: shape(op.index))
def gather(op: hfusion.GatherOp, i: At) -> Element:
    length, wanted, miss = size(op.source, op.axis), _wanted(op, i), read(op.init, i)
    found = read(op.source, _with(i, op.axis, lookup(wanted, length)))
    return where(length > 0, select(compare("ult", wanted, position(length)), found, miss), miss)


def _gather_by_select(op: hfusion.GatherOp, i: At) -> Element:
    def search(found: Element, k: Index) -> Element:
        is_hit = compare("eq", position(k), _wanted(op, i))
        return select(is_hit, read(op.source, _with(i, op.axis, k)), found)

    return fold(size(op.source, op.axis), read(op.init, i), search)


GATHER_BY_SELECT = Rule(_gather_by_select, lambda op: shape(op.index))
"""The same gather, as a search along the source's axis."""


def _wanted(op: hfusion.GatherOp, i: At) -> Element:
    index = read(op.index, i)
    return resize(index, INDEX, signed=index.kind.bits > 1)


@element_rule(hfusion.ArangeOp, shape=like_last)
def arange(op: hfusion.ArangeOp, i: At) -> Element:
    start = offset(op.offset) if op.offset else ZERO
    steps = (offset(stride) * counter for stride, counter in zip(op.strides, i))
    return resize(position(start + total(steps)), kind_of(op.init.type))


@element_rule(linalg.BroadcastOp, shape=like_last)
def broadcast(op: linalg.BroadcastOp, i: At) -> Element:
    added = op.dimensions.get_values()
    return read(op.input, [counter for dim, counter in enumerate(i) if dim not in added])


@element_rule(linalg.TransposeOp, shape=lambda op: _permuted(like_first(op), op))
def transpose(op: linalg.TransposeOp, i: At) -> Element:
    order = op.permutation.get_values()
    return read(op.inputs[0], [i[order.index(dim)] for dim in range(len(i))])


def _permuted(lengths: At, op: linalg.TransposeOp) -> list[Index]:
    return [lengths[dim] for dim in op.permutation.get_values()]


def _concat_shape(op: tensor.ConcatOp) -> list[Index]:
    dim = op.dim.value.data
    return _with(like_first(op), dim, total(size(part, dim) for part in op.inputs))


@element_rule(tensor.ConcatOp, shape=_concat_shape)
def concat(op: tensor.ConcatOp, i: At) -> Element:
    dim = op.dim.value.data
    starts = list(accumulate((size(part, dim) for part in op.inputs), initial=ZERO))

    def among(first: int, end: int) -> Element:
        if end - first == 1:
            return read(op.inputs[first], _with(i, dim, i[dim] - starts[first]))
        middle = (first + end) // 2
        return where(i[dim] < starts[middle], among(first, middle), among(middle, end))

    return among(0, len(op.inputs))


def _pad_shape(op: tensor.PadOp) -> list[Index]:
    low, high = Scalars().mixed(op.static_low, op.low), Scalars().mixed(op.static_high, op.high)
    return [total(parts) for parts in zip(low, shape(op.source), high)]


@element_rule(tensor.PadOp, shape=_pad_shape)
def pad(op: tensor.PadOp, i: At) -> Element:
    inner = [counter - low for counter, low in zip(i, Scalars().mixed(op.static_low, op.low))]
    (padding,) = inline(op.region.block, [position(counter) for counter in i])
    return where(_inside(inner, shape(op.source)), read(op.source, inner), padding)


def _inside(index: Sequence[Index], lengths: Sequence[Index]) -> Test:
    return Test(tuple(m for i, length in zip(index, lengths) for m in (i, length - 1 - i)))


def kept_dims(sizes: Sequence[int], reduced: Sequence[int]) -> list[int]:
    """The dims of a slice that remain in its rank-reduced type."""
    kept: list[int] = []
    for dim, length in enumerate(sizes):
        if len(kept) < len(reduced):
            spare = len(sizes) - dim > len(reduced) - len(kept)
            if not (spare and length == 1 and reduced[len(kept)] != 1):
                kept.append(dim)
    return kept


def window(op: Slice, part: SSAValue) -> tuple[list[Index], list[Index], list[Index], list[int]]:
    """A slice's offsets, sizes and strides, and the dims that `part` keeps."""
    mixed = Scalars().mixed
    reduced = cast(builtin.ShapedType, part.type).get_shape()
    return (
        mixed(op.static_offsets, op.offsets),
        mixed(op.static_sizes, op.sizes),
        mixed(op.static_strides, op.strides),
        kept_dims(op.static_sizes.get_values(), reduced),
    )


def _slice_shape(op: tensor.ExtractSliceOp) -> list[Index]:
    _, sizes, _, kept = window(op, op.result)
    return [sizes[dim] for dim in kept]


@element_rule(tensor.ExtractSliceOp, shape=_slice_shape)
def extract_slice(op: tensor.ExtractSliceOp, i: At) -> Element:
    index, _, strides, kept = window(op, op.result)
    for counter, dim in zip(i, kept):
        index[dim] += counter * strides[dim]
    return read(op.source, index)


@element_rule(tensor.InsertSliceOp, shape=lambda op: shape(op.dest))
def insert_slice(op: tensor.InsertSliceOp, i: At) -> Element:
    offsets, sizes, strides, kept = window(op, op.source)
    test, inner = Test(), list[Index]()
    for counter, start, length, stride in zip(i, offsets, sizes, strides):
        step = 1 if length.constant == 1 else stride.constant
        if step is None or step == 0:
            raise UnsupportedError("its strides must be constants other than 0")
        distance, step = (counter - start) * (1 if step > 0 else -1), abs(step)
        test &= _inside([distance], [(length - 1) * step + 1]) & (distance % step < 1)
        inner.append(distance // step)
    return where(test, read(op.source, [inner[dim] for dim in kept]), read(op.dest, i))


@element_rule(tensor.InsertOp, shape=lambda op: shape(op.dest))
def insert(op: tensor.InsertOp, i: At) -> Element:
    distances = [counter - offset(at) for counter, at in zip(i, op.indices)]
    return where(_inside(distances, [as_index(1)] * len(i)), scalar(op.scalar), read(op.dest, i))


def _flatten(index: Sequence[Index], lengths: Sequence[Index]) -> Index:
    return total(i * product(lengths[dim + 1 :]) for dim, i in enumerate(index))


def _unflatten(flat: Index, lengths: Sequence[Index]) -> list[Index]:
    index: list[Index] = []
    for length in lengths[:0:-1]:
        index.append(flat % length)
        flat //= length
    return [flat, *index[::-1]][: len(lengths)]


def _groups(op: tensor.CollapseShapeOp | tensor.ExpandShapeOp) -> list[list[int]]:
    return [[dim.value.data for dim in group] for group in op.reassociation]


def _collapsed_shape(op: tensor.CollapseShapeOp) -> list[Index]:
    return [product(size(op.src, dim) for dim in group) for group in _groups(op)]


@element_rule(tensor.CollapseShapeOp, shape=_collapsed_shape)
def collapse_shape(op: tensor.CollapseShapeOp, i: At) -> Element:
    index = [
        part
        for counter, group in zip(i, _groups(op))
        for part in _unflatten(counter, [size(op.src, dim) for dim in group])
    ]
    return read(op.src, index or [0] * len(shape(op.src)))


def _expanded_shape(op: tensor.ExpandShapeOp) -> list[Index]:
    return Scalars().mixed(op.static_output_shape, op.dynamic_output_shape)


@element_rule(tensor.ExpandShapeOp, shape=_expanded_shape)
def expand_shape(op: tensor.ExpandShapeOp, i: At) -> Element:
    lengths = _expanded_shape(op)
    return read(
        op.src, [_flatten([i[d] for d in dims], [lengths[d] for d in dims]) for dims in _groups(op)]
    )


def _reshaped_shape(op: tensor.ReshapeOp) -> list[Index]:
    if all(length.constant is not None for length in shape(op.result)):
        return list(shape(op.result))
    if not isinstance(lengths := op.shape.owner, tensor.FromElementsOp):
        raise UnsupportedError("a `?` dim of its result must come from `tensor.from_elements`")
    return [offset(length) for length in lengths.elements]


@element_rule(tensor.ReshapeOp, shape=_reshaped_shape)
def reshape(op: tensor.ReshapeOp, i: At) -> Element:
    return read(op.source, _unflatten(_flatten(i, _reshaped_shape(op)), shape(op.source)))


@element_rule(tensor.CastOp, shape=like_first)
def cast_shape(op: tensor.CastOp, i: At) -> Element:
    return read(op.source, i)


def _given_shape(result: SSAValue, dynamic: Sequence[SSAValue]) -> list[Index]:
    values = iter(dynamic)
    return [offset(next(values)) if n.constant is None else n for n in shape(result)]


@element_rule(tensor.EmptyOp, shape=lambda op: _given_shape(op.tensor, op.dynamic_sizes))
def empty(op: tensor.EmptyOp, i: At) -> Element:
    return Undefined(kind_of(op.tensor.type))


@element_rule(tensor.SplatOp, shape=lambda op: _given_shape(op.result, op.dynamicSizes))
def splat(op: tensor.SplatOp, i: At) -> Element:
    return scalar(op.input)


@element_rule(tensor.FromElementsOp)
def from_elements(op: tensor.FromElementsOp, i: At) -> Element:
    flat = _flatten(i, shape(op.result))
    element: Element = Undefined(kind_of(op.result.type))
    for number, value in enumerate(op.elements):
        element = select(compare("eq", position(flat), number), scalar(value), element)
    return element
