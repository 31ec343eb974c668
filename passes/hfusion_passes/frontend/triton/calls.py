"""Calls of the functions that Triton declares in place of ops: flip, gather and its library."""

from collections.abc import Callable

from xdsl.dialects import func, tensor
from xdsl.dialects.builtin import AnyFloat, IntegerType, ModuleOp, TensorType, i1
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_passes.frontend.expand.indexed import as_indirect
from hfusion_passes.frontend.triton.elementwise import named_op
from hfusion_passes.frontend.triton.libdevice import inline_composed
from hfusion_passes.frontend.triton.movement import static_shape
from hfusion_passes.frontend.tt.build import known as constant_of
from hfusion_passes.nests.emit import Emitter
from hfusion_passes.support.func import lowering
from hfusion_passes.support.replacement import Replacement, Rule
from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import apply
from hfusion_xdsl.algebra.from_ir import scalar
from hfusion_xdsl.algebra.functions import (
    COMPOSED,
    FLOAT_TESTS,
    LIBRARY,
    arity_of,
    library_function,
)
from hfusion_xdsl.algebra.ops import BY_CLASS
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion, indexed, triton, upstream
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.rules.elementwise import apply_function

_OPERAND_COUNTS = {triton.FLIP: 2, triton.GATHER: 3}
_TESTS_OF_TENSORS = {test: op for op, test in FLOAT_TESTS.items()}


def _checked(named: Operation, name: str, new: Replacement) -> list[SSAValue]:
    """Add the op for a call, which no verifier has yet held to the op's rules."""
    result, expected = new.value(named), new.old.results[0].type
    try:
        named.verify_()
    except VerifyException as error:
        raise CompileError(f"in this call of {name}, '{named.name}' op {error}", named) from None
    if result.type != expected:
        raise CompileError(f"{name} gives {result.type}, not {expected}", named)
    return [result]


def _call(op: func.CallOp, new: Replacement) -> list[SSAValue] | None:
    name = triton.declared_callee(op)
    if scan := triton.called_scan(op):
        return _axis_call(op, scan, new)
    if (name, len(op.arguments), len(op.res)) == (triton.SORT, 3, 1):
        return _axis_call(op, hfusion.SortOp, new)
    if access := indexed.access_of(op):
        if not all(map(static_shape, op.results)):
            raise CompileError(f"{name} needs a result of static shape", op)
        return list(as_indirect(access, op))
    if name in COMPOSED:
        return inline_composed(op, COMPOSED[name], new)
    if (ops := triton.called_debugging(op)) is not None:
        for each in ops:
            new.add(each)
        return []
    if name not in _OPERAND_COUNTS:
        return _scalar_call(op, new)
    if (
        (len(op.arguments), len(op.res)) != (_OPERAND_COUNTS[name], 1)
        or not all(map(static_shape, [*op.arguments[:-1], *op.res]))
        or (axis := constant_of(op.arguments[-1])) is None
    ):
        raise CompileError(f"{name} needs tensors of static shape and a constant axis", op)
    source, axis = op.arguments[0], _from_start(axis, op.arguments[0])
    new.leftovers.append(op.arguments[-1])
    if name == triton.FLIP:
        return _checked(hfusion.FlipOp(source, axis), name, new)
    init = new.value(tensor.EmptyOp((), op.res[0].type))
    return _checked(hfusion.GatherOp(source, op.arguments[1], init, axis), name, new)


def _axis_call(
    op: func.CallOp, named: Callable[..., Operation], new: Replacement
) -> list[SSAValue]:
    """A scan or a sort, which takes a tensor, an axis, and some flags."""
    name, (source, *options) = triton.declared_callee(op), op.arguments
    numbers = [number for number in map(constant_of, options) if number is not None]
    if len(numbers) < len(options) or not isa(source.type, TensorType):
        raise CompileError(f"{name} needs a tensor, and constants for the rest", op)
    axis, *flags = numbers
    new.leftovers.extend(options)
    return _checked(named(source, _from_start(axis, source), *map(bool, flags)), name, new)


def _from_start(axis: int, source: SSAValue) -> int:
    """A negative axis counts from the end. One that is out of range is left for the verifier."""
    rank = len(shape_of(source.type))
    return axis + rank if -rank <= axis < 0 else axis


def _scalar_call(op: func.CallOp, new: Replacement) -> list[SSAValue] | None:
    """A call of a library function on scalars. One with the wrong types is left, to be refused."""
    if (function := library_function(op)) is None or len(op.res) != 1 or not op.arguments:
        return None
    if not all(isinstance(type, AnyFloat | IntegerType) for type in op.operand_types):
        return None
    first, *others = map(scalar, op.arguments)
    if not isinstance(function, str) and issubclass(function, upstream.ClassifyOperation):
        fits = first.kind.is_float and not others and op.res[0].type == i1
        return [new.value(function(op.arguments[0]))] if fits else None
    if len(op.arguments) != arity_of(function) or op.res[0].type != first.kind.type:
        return None
    if any(x.kind is not first.kind and x.kind.is_float >= first.kind.is_float for x in others):
        return None
    operands = [first, *(x if x.kind is first.kind else convert(x, first.kind) for x in others)]
    with lowering(op):
        if isinstance(function, str):
            element = apply_function(function, *operands)
        else:
            element = apply(BY_CLASS[function].name, *operands)
        return [Emitter(InsertPoint.before(op), op).value(element)]


def _map(op: upstream.MapOp, new: Replacement) -> list[SSAValue] | None:
    """A map whose body only calls a library function."""
    body = op.body.block
    if not op.results or not op.inputs or not isinstance(call := body.first_op, func.CallOp):
        return None
    if (end := call.next_op) is not body.last_op or end is None:
        return None
    if tuple(call.arguments) != body.args or tuple(end.operands) != call.results:
        return None
    function = library_function(call)
    if function == "round":
        named = hfusion.CastOp(op.inputs[0], op.init, "round")
    elif isinstance(function, str):
        named = named_op(function, op.inputs, op.init)
    elif function in _TESTS_OF_TENSORS:
        named = _TESTS_OF_TENSORS[function](op.inputs[0])
    else:
        return None
    new.leftovers.append(op.init)
    return _checked(named, triton.declared_callee(call), new)


RULES: dict[str, Rule] = {func.CallOp.name: _call, upstream.MapOp.name: _map}


def erase_unused_declarations(module: ModuleOp) -> None:
    """Erase the declarations of those functions, unless something still calls them."""
    known = {*_OPERAND_COUNTS, *LIBRARY, *COMPOSED, *indexed.CALLS, triton.SORT}
    known |= {triton.PRINT, triton.ASSERT, *(name for name, _ in triton.SCANS)}
    functions = (op for op in module.ops if isinstance(op, func.FuncOp))
    if declarations := [op for op in functions if triton.declared_name(op) in known]:
        called = {op.callee.root_reference for op in module.walk() if isinstance(op, func.CallOp)}
        for declaration in declarations:
            if declaration.sym_name not in called:
                Rewriter.erase_op(declaration)
