"""From the buffer dialect to the forms that Triton-Ascend's buffer language builds."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, ModuleOp, UnitAttr
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.utils.hints import isa

from hfusion_passes.support.replacement import Replacement, Rule, replace_ops
from hfusion_xdsl.dialects import annotation, buffer, hivm, upstream
from hfusion_xdsl.dialects.buffer.subview import mixed_lists
from hfusion_xdsl.dialects.buffer.views import may_overlap


def _without_space(type: MemRefType) -> MemRefType:
    return MemRefType(type.element_type, type.shape, type.layout)


def _cast_space(new: Replacement, value: SSAValue, type: MemRefType) -> SSAValue:
    return value if value.type == type else new.value(memref.MemorySpaceCastOp(value, type))


def _alloc(op: buffer.AllocOp, new: Replacement) -> list[SSAValue]:
    allocation = new.value(memref.AllocOp((), (), op.result.type))
    if op.unique is not None:
        new.add(annotation.MarkOp(allocation, {"mem_unique": UnitAttr()}))
    new.add(annotation.MarkOp(allocation, effects=["write", "read"]))
    return [allocation]


def _subview(op: buffer.SubviewOp, new: Replacement) -> list[SSAValue]:
    return [new.value(memref.SubviewOp.get(op.source, *mixed_lists(op), op.result.type))]


def _read(new: Replacement, source: SSAValue, writable: bool) -> SSAValue:
    assert isa(source.type, MemRefType)
    source = _cast_space(new, source, _without_space(source.type))
    return new.value(upstream.ToTensorOp(source, restrict=True, writable=writable))


def _write(new: Replacement, tensor: SSAValue, destination: SSAValue) -> None:
    new.add(annotation.MarkOp(tensor, keys=["bind_buffer"], values=[destination]))


def _to_tensor(op: buffer.ToTensorOp, new: Replacement) -> list[SSAValue]:
    return [_read(new, op.source, op.writable is not None)]


def _to_buffer(op: buffer.ToBufferOp, new: Replacement) -> list[SSAValue]:
    if op.result is None:
        assert op.bind_buffer is not None
        _write(new, op.tensor, op.bind_buffer)
        return []
    copy = new.value(upstream.ToMemrefOp(op.tensor, _without_space(op.result.type)))
    return [_cast_space(new, copy, op.result.type)]


def _copy(op: buffer.CopyOp, new: Replacement) -> list[SSAValue]:
    if may_overlap(op.source, op.destination):  # the vendor's copy promises no order
        _write(new, _read(new, op.source, writable=False), op.destination)
    else:
        new.add(hivm.CopyOp(op.source, op.destination))
    return []


_RULES: dict[str, Rule] = {
    buffer.AllocOp.name: _alloc,
    buffer.SubviewOp.name: _subview,
    buffer.ToTensorOp.name: _to_tensor,
    buffer.ToBufferOp.name: _to_buffer,
    buffer.CopyOp.name: _copy,
}


@dataclass(frozen=True)
class ConvertBufferToMemref(ModulePass):
    """Rewrites each `buffer` op as the vendor spells it. Unused views stay."""

    name = "convert-buffer-to-memref"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        replace_ops(op, _RULES)
