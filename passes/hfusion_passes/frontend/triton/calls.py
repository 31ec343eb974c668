"""Calls of the functions that Triton declares in place of ops: flip, gather and its library."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith, func, tensor
from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import SymbolTable
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_passes.frontend.triton.movement import static_shape
from hfusion_passes.support.replacement import Replacement, Rule
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion, upstream

_OPERAND_COUNTS = {"triton_flip": 2, "triton_gather": 3}

_Build = Callable[[Sequence[SSAValue], SSAValue], Operation]


def _unary(function: str) -> _Build:
    return lambda inputs, init: hfusion.ElemwiseUnaryOp(function, inputs, init)


def _binary(function: str) -> _Build:
    return lambda inputs, init: hfusion.ElemwiseBinaryOp(function, inputs, init)


_FLOAT_FUNCTIONS: dict[str, _Build] = {
    **{name: _unary(name) for name in ("atan", "ilogb", "log1p", "relu", "tan", "tanh")},
    "recip": _unary("rec"),
    "pow": _binary("powf"),
    "ldexp": _binary("ldexp"),
    "round": lambda inputs, init: hfusion.CastOp(inputs[0], init, "round"),
}
_LIBRARY: dict[str, _Build] = {
    **{
        f"__hmf_{name}{precision}": build
        for name, build in _FLOAT_FUNCTIONS.items()
        for precision in ("f", "Dh", "Db")
    },
    "__hmf_powi": _binary("powi"),
    "__hmf_isinf": lambda inputs, _: hfusion.IsInfOp(inputs[0]),
    "__hmf_isnan": lambda inputs, _: hfusion.IsNanOp(inputs[0]),
}


def _builtin(function: Operation | None) -> str | None:
    """What a declaration stands for. Triton numbers the names if a kernel has several."""
    if not isinstance(function, func.FuncOp) or not function.is_declaration:
        return None
    name = function.sym_name.data.rstrip("_0123456789")
    return name if name in _OPERAND_COUNTS or name in _LIBRARY else None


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
    name = _builtin(SymbolTable.lookup_symbol(op, op.callee))
    if name is None or name not in _OPERAND_COUNTS:
        return None
    constant = op.arguments[-1].owner if op.arguments else None
    if (
        (len(op.arguments), len(op.res)) != (_OPERAND_COUNTS[name], 1)
        or not all(map(static_shape, [*op.arguments[:-1], *op.res]))
        or not (isinstance(constant, arith.ConstantOp) and isa(constant.value, IntegerAttr))
    ):
        raise CompileError(f"{name} needs tensors of static shape and a constant axis", op)
    source, axis = op.arguments[0], constant.value.value.data
    if -(rank := len(static_shape(source) or ())) <= axis < 0:
        axis += rank
    new.leftovers.append(constant.result)
    if name == "triton_flip":
        return _checked(hfusion.FlipOp(source, axis), name, new)
    init = new.value(tensor.EmptyOp((), op.res[0].type))
    return _checked(hfusion.GatherOp(source, op.arguments[1], init, axis), name, new)


def _map(op: upstream.MapOp, new: Replacement) -> list[SSAValue] | None:
    """A map whose body only calls a library function."""
    body = op.body.block
    if not op.results or not op.inputs or not isinstance(call := body.first_op, func.CallOp):
        return None
    if (end := call.next_op) is not body.last_op or end is None:
        return None
    if tuple(call.arguments) != body.args or tuple(end.operands) != call.results:
        return None
    name = _builtin(SymbolTable.lookup_symbol(call, call.callee))
    if name is None or name not in _LIBRARY:
        return None
    new.leftovers.append(op.init)
    return _checked(_LIBRARY[name](op.inputs, op.init), name, new)


RULES: dict[str, Rule] = {func.CallOp.name: _call, upstream.MapOp.name: _map}


def erase_unused_declarations(module: ModuleOp) -> None:
    """Erase the declarations of those functions, unless something still calls them."""
    if declarations := [op for op in module.ops if isinstance(op, func.FuncOp) and _builtin(op)]:
        called = {op.callee.root_reference for op in module.walk() if isinstance(op, func.CallOp)}
        for declaration in declarations:
            if declaration.sym_name not in called:
                Rewriter.erase_op(declaration)
