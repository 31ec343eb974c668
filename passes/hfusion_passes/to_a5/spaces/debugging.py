"""Prints and assertions, in the forms that the vendor's library has routines for."""

from xdsl.dialects import builtin, cf, func, printf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    F32,
    I1,
    I8,
    I64,
    INDEX,
    Element,
    bitcast,
    compare,
    constant,
    integer,
    kind_of,
    resize,
)
from hfusion_xdsl.algebra.from_ir import scalar
from hfusion_xdsl.algebra.index import axes
from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import hfusion, hivm

from ...nests.emit import Emitter
from ...nests.nest import Nest, Store
from ...nests.views import is_memref, view_of
from ...support.func import lowering

Debugging = hfusion.PrintOp | hfusion.AssertOp | cf.AssertOp | printf.PrintFormatOp


def lower_debugging(function: func.FuncOp) -> None:
    ops = [op for op in function.walk() if isinstance(op, Debugging)]
    for op in ops:
        with lowering(op):
            new = _as_debug(op, emitter := Emitter(InsertPoint.before(op), op))
        if new is None:
            remark("this print is kept for the simulator; a device cannot run it", op)
            continue
        emitter.insert(new)
        emitter.insert(hivm.FinishDebugOp())
        Rewriter.erase_op(op)
    if any(op.parent is None for op in ops):
        Emitter(InsertPoint.at_start(function.body.block), function).insert(hivm.InitDebugOp())


def _as_debug(op: Debugging, emitter: Emitter) -> Operation | None:
    """`None` for a format with values, and for floats that the library cannot show."""
    if isinstance(op, printf.PrintFormatOp):
        if op.operands:
            return None
        new = hivm.DebugOp("print", op.format_str.data, emitter.value(constant(0, I8)))
        new.attributes[convention.ONLY_TEXT] = builtin.UnitAttr()
        return new
    value = op.operands[0]
    element = _element(value)
    if not isinstance(op, hfusion.PrintOp):
        is_boolean = element.kind is I1 or (element.kind is I8 and is_memref(value))
        if not is_boolean:
            value = _holding(compare("ne", element, 0), value, emitter)
        return hivm.DebugOp("assert", op.msg.data, value)
    kind, in_hex = kind_of(value.type), bool(op.hex.value.data)
    if kind is INDEX:
        value = _holding(resize(element, I64), value, emitter)
    elif kind.is_float and kind.bits not in (16, 32):
        if not in_hex and kind.bits > F32.bits:
            return None
        shown = bitcast(element, integer(kind.bits)) if in_hex else convert(element, F32)
        value = _holding(shown, value, emitter)
    return hivm.DebugOp("print", op.prefix.data, value, in_hex)


def _element(value: SSAValue) -> Element:
    if not is_memref(value):
        return scalar(value)
    return (view := view_of(value)).read(axes(len(view.sizes)))


def _holding(element: Element, like: SSAValue, emitter: Emitter) -> SSAValue:
    """A scalar, or a new buffer if `like` is one."""
    if not is_memref(like):
        return emitter.value(element)
    sizes = view_of(like).sizes
    buffer = emitter.alloc(element.kind, sizes)
    emitter.nest(Nest(sizes, (Store(view_of(buffer).read(axes(len(sizes))), element),)))
    return buffer
