"""The ops between tensors and buffers, and the run-time check of a user's subview."""

from typing import Any

from xdsl.dialects import memref

from hfusion_xdsl.dialects import annotation, buffer, upstream
from hfusion_xdsl.execution.common import memrefs
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor, check_shape
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, meaning_of

TENSORS.register(buffer.CopyOp)(memrefs.build_copy)
TENSORS.register(upstream.MaterializeInDestinationOp, "bufferization.materialize_in_destination")(
    memrefs.build_copy
)


@TENSORS.register(buffer.AllocOp)
def _alloc(op: buffer.AllocOp, builder: Builder) -> Step:
    return memrefs.build_allocation(op.result, (), builder)


@meaning_of(buffer.ToTensorOp, upstream.ToTensorOp, "bufferization.to_tensor")
def _to_tensor(op: Any, given: Operands) -> Tensor:
    return given[op.operands[0]]


@TENSORS.register(buffer.ToBufferOp, upstream.ToMemrefOp)
@TENSORS.register("bufferization.to_buffer", "bufferization.clone")
def _to_buffer(op: Any, builder: Builder) -> Step:
    if not op.results:
        return memrefs.build_copy(op, builder)
    source, result = builder.slot(op.operands[0]), op.results[0]

    def copy(slots: Slots) -> MemRef:
        value = slots[source]
        check_shape(value.shape, memrefs.shape_of(result), "the source")
        view = memrefs.allocate(result.type, value.shape, "a local buffer", builder.engine.meter)
        view.write(value.read() if isinstance(value, MemRef) else value)
        return view

    return builder.assign(result, copy)


@TENSORS.register(annotation.MarkOp)
def _mark(op: annotation.MarkOp, builder: Builder) -> Step | None:
    if (bound := op.value_of("bind_buffer")) is None:
        return None
    source, target = builder.slots((op.src, bound))

    def step(slots: Slots) -> None:
        value = slots[source]
        slots[target].write(value.read() if isinstance(value, MemRef) else value, op)

    return step


@TENSORS.register(buffer.SubviewOp, memref.SubviewOp)
def _subview(op: buffer.SubviewOp | memref.SubviewOp, builder: Builder) -> Step:
    make = memrefs.build_subview(op, builder)
    if isinstance(op, memref.SubviewOp) and not buffer.is_user_view(op):
        return make
    view = buffer.view_of(op)
    if None not in view.offsets and view.source_start is not None and not op.operands[1:]:
        return make
    source, offsets = builder.slot(op.source), builder.integers(op.offsets, op.static_offsets)

    def step(slots: Slots) -> None:
        start = slots[source].offset * view.element_bytes
        if violation := view.at(offsets(slots), start).violation():
            raise Fault(str(violation))
        make(slots)

    return step
