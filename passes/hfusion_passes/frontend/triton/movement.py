"""Triton's spellings of split, join, arange and reshape, rewritten as the named ops."""

from collections.abc import Sequence
from math import prod

from xdsl.dialects import arith, tensor
from xdsl.dialects.bufferization import AllocTensorOp
from xdsl.dialects.builtin import ArrayAttr, IndexType, IntegerAttr, IntegerType, TensorType, i1
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import SSAValue
from xdsl.utils.hints import isa

from hfusion_passes.support.replacement import Replacement, Rule
from hfusion_xdsl.dialects import hfusion

_Shape = tuple[int, ...]


def static_shape(value: SSAValue) -> _Shape | None:
    if isa(value.type, TensorType) and value.type.has_static_shape():
        return value.type.get_shape()
    return None


def _groups(source: _Shape, target: _Shape) -> list[tuple[list[int], list[int]]]:
    """The finest runs of dims, one in each shape, that hold the same number of elements."""
    groups: list[tuple[list[int], list[int]]] = []
    i = j = 0
    while i < len(source) and j < len(target):
        first = i, j
        i, j = i + 1, j + 1
        while (have := prod(source[first[0] : i])) != (want := prod(target[first[1] : j])):
            i, j = (i + 1, j) if have < want else (i, j + 1)
        groups.append((list(range(first[0], i)), list(range(first[1], j))))
    groups[-1][0].extend(range(i, len(source)))
    groups[-1][1].extend(range(j, len(target)))
    return groups


def _reassociation(groups: Sequence[Sequence[int]]) -> ArrayAttr[ArrayAttr[IntegerAttr]]:
    return ArrayAttr([ArrayAttr([IntegerAttr(dim, 64) for dim in group]) for group in groups])


def _reshaped(new: Replacement, value: SSAValue, shape: _Shape) -> SSAValue:
    """`value` in another shape, by a collapse and an expansion. Neither has rank or size 0."""
    assert isa(value.type, TensorType)
    source, element = value.type.get_shape(), value.type.element_type
    groups = _groups(source, shape)
    merged, split = [group for group, _ in groups], [group for _, group in groups]
    if len(merged) < len(source):
        between = [prod(source[dim] for dim in group) for group in merged]
        collapse = tensor.CollapseShapeOp.create(
            operands=[value],
            result_types=[TensorType(element, between)],
            properties={"reassociation": _reassociation(merged)},
        )
        value = new.value(collapse)
    if len(split) < len(shape):
        result_type = TensorType(element, shape)
        value = new.value(
            tensor.ExpandShapeOp(value, (), _reassociation(split), shape, result_type)
        )
    return value


def _reshape(op: tensor.ReshapeOp, new: Replacement) -> list[SSAValue] | None:
    source, target = static_shape(op.source), static_shape(op.result)
    if not source or not target or prod(source) != prod(target) or 0 in source:
        return None
    result = _reshaped(new, op.source, target)
    new.leftovers.append(op.shape)
    return [result]


def _channel(op: tensor.ExtractSliceOp | tensor.InsertSliceOp, whole: SSAValue) -> int | None:
    """0 or 1, if the slice is every second element along the last dim of `whole`."""
    if not (shape := static_shape(whole)) or shape[-1] % 2 or 0 in shape:
        return None
    *outer_offsets, channel = op.static_offsets.get_values()
    is_channel = (
        channel in (0, 1)
        and not any(outer_offsets)
        and tuple(op.static_sizes.get_values()) == (*shape[:-1], shape[-1] // 2)
        and tuple(op.static_strides.get_values()) == (*[1] * (len(shape) - 1), 2)
    )
    return channel if is_channel else None


def _split(op: tensor.ExtractSliceOp, new: Replacement) -> list[SSAValue] | None:
    if (channel := _channel(op, op.source)) is None or not (shape := static_shape(op.result)):
        return None
    return [_reshaped(new, new.value(hfusion.DeinterleaveOp(op.source, channel)), shape)]


def _join(op: tensor.InsertSliceOp, new: Replacement) -> list[SSAValue] | None:
    """The second of two inserts that between them overwrite all of their destination."""
    if not isinstance(first := op.dest.owner, tensor.InsertSliceOp):
        return None
    halves = {_channel(insert, insert.dest): insert.source for insert in (first, op)}
    if set(halves) != {0, 1} or not all(map(static_shape, halves.values())):
        return None
    shape = tuple(op.static_sizes.get_values())
    even, odd = (_reshaped(new, halves[channel], shape) for channel in (0, 1))
    result = new.value(hfusion.InterleaveOp(even, odd))
    new.leftovers.append(op.dest)
    return [result]


def _arange(op: linalg.GenericOp, new: Replacement) -> list[SSAValue] | None:
    """A generic that yields one of its own indices."""
    if op.inputs or len(op.res) != 1 or len(body := list(op.body.block.ops)) != 3:
        return None
    index, cast, end = body
    (init,), layout = op.outputs, op.get_indexing_maps().data[0].data
    is_arange = (
        isinstance(index, linalg.IndexOp)
        and isinstance(cast, arith.IndexCastOp)
        and cast.input is index.result
        and end.operands[0] is cast.result
        and isinstance(cast.result.type, IntegerType)
        and cast.result.type != i1
        and layout == layout.identity(layout.num_dims)
    )
    if not is_arange:
        return None
    assert isinstance(index, linalg.IndexOp)
    zero, one = (new.value(arith.ConstantOp(IntegerAttr(n, IndexType()))) for n in (0, 1))
    strides = [one if dim == index.dim.value.data else zero for dim in range(layout.num_dims)]
    return [new.value(hfusion.ArangeOp(init, strides, zero))]


def _alloc_tensor(op: AllocTensorOp, new: Replacement) -> list[SSAValue]:
    """Triton uses one as a reduction's `outs`. It equals its `copy`, or else a `tensor.empty`."""
    return [op.copy or new.value(tensor.EmptyOp(op.dynamic_sizes, op.tensor.type))]


RULES: dict[str, Rule] = {
    AllocTensorOp.name: _alloc_tensor,
    tensor.ReshapeOp.name: _reshape,
    tensor.ExtractSliceOp.name: _split,
    tensor.InsertSliceOp.name: _join,
    linalg.GenericOp.name: _arange,
}
