"""The ops that make a tensor, or move its elements."""

import math
from typing import Any

import numpy as np

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.execution.engine.closures import Builder, Step
from hfusion_xdsl.execution.engine.dtypes import dtype_of
from hfusion_xdsl.execution.engine.values import Tensor, move
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, meaning_of
from hfusion_xdsl.execution.reference.movement import flipped, gathered


@TENSORS.register(tt.MakeRangeOp)
def _range(op: tt.MakeRangeOp, builder: Builder) -> None:
    start, end = op.start.value.data, op.end.value.data
    builder.engine.meter.make_room(4 * (end - start))
    builder.constant(op.result, Tensor(np.arange(start, end, dtype=np.int32)))


@TENSORS.register(tt.SplatOp, tt.BroadcastOp)
def _repeat(op: tt.SplatOp | tt.BroadcastOp, builder: Builder) -> Step:
    """The commonest ops. Their result is a view, which takes no memory."""
    source, shape, dtype = builder.slot(op.src), shape_of(op.result.type), dtype_of(op.src.type)
    builder.engine.meter.make_room(math.prod(shape) * dtype.itemsize)
    return builder.assign(op.result, lambda slots: Tensor.of(slots[source], dtype).repeated(shape))


@meaning_of(tt.ExpandDimsOp, tt.ReshapeOp, tt.UnsplatOp)
def _reshape(op: Any, given: Operands) -> Tensor:
    return given[op.src].reshaped(shape_of(op.result.type))


@meaning_of(tt.TransOp)
def _transpose(op: tt.TransOp, given: Operands) -> Tensor:
    return given[op.src].rearranged(lambda array: array.transpose(op.order.get_values()))


@meaning_of(tt.FlipOp)
def _flip(op: tt.FlipOp, given: Operands) -> Tensor:
    return flipped(given[op.src], op.dim.value.data)


@meaning_of(tt.JoinOp)
def _join(op: tt.JoinOp, given: Operands) -> Tensor:
    return move(lambda *pair: np.stack(pair, axis=-1), given[op.lhs], given[op.rhs])


@meaning_of(tt.CatOp)
def _cat(op: tt.CatOp, given: Operands) -> Tensor:
    return move(lambda *pair: np.concatenate(pair), given[op.lhs], given[op.rhs])


@meaning_of(tt.SplitOp)
def _split(op: tt.SplitOp, given: Operands) -> list[Tensor]:
    return [given[op.src].at((..., half)) for half in (0, 1)]


@meaning_of(tt.GatherOp)
def _gather(op: tt.GatherOp, given: Operands) -> Tensor:
    """An index that is out of range gives an undefined element."""
    source, index = given[op.src], given[op.indices]
    return gathered(source, index, Tensor.empty(index.shape, source.data.dtype), op.axis.value.data)
