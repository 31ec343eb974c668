"""Holds the passes to their order: one that is run too early says which to run first.

Up to `a5-assign-spaces`, the ops of a function show what it still needs. After that they do not,
since a scalar loop or a missing flag may be meant. So until its last pass a kernel names the next.
"""

from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, nullcontext
from typing import TypeVar, cast

from xdsl.context import Context
from xdsl.dialects import builtin, func, memref
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from hfusion_xdsl.convention import NEXT_PASS
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hivm, tt
from hfusion_xdsl.levels import has_spaces, is_tensor_op, levels_in
from hfusion_xdsl.text.writer import vendor_name

from .frontend.expand.expansion import is_expanded
from .nests.views import is_tensor
from .support.func import bodies, kernels, unfinished

P = TypeVar("P", bound=ModulePass)
Need = tuple[str, Callable[[Operation], bool]]
"""A pass, and a test for the ops that it does away with."""

_A5 = ("a5-assign-spaces", "a5-tile", "a5-place", "a5-vectorize", "a5-synchronise")


def _is_call(op: Operation) -> bool:
    return isinstance(op, func.CallOp) and hivm.VECTOR_FUNCTION not in op.attributes


def _is_tensor_call(op: Operation) -> bool:
    return _is_call(op) and any(map(is_tensor, (*op.operands, *op.results)))


_TENSORS: Need = "hfusion-to-loops", is_tensor_op
_SPACES: Need = "a5-assign-spaces", lambda op: isinstance(op, func.FuncOp) and not has_spaces(op)
_ADDRESSES: Need = "a5-place", lambda op: isinstance(op, memref.AllocOp | memref.AllocaOp)
_NEEDS: dict[str, list[Need]] = {
    "hfusion-lower-tensors": [
        ("convert-triton-to-hfusion", lambda op: isinstance(op, tt.FuncOp)),
        ("convert-buffer-to-memref", lambda op: op.dialect_name() == "buffer"),
        ("hfusion-inline-calls", _is_tensor_call),
        ("hfusion-expand-ops", lambda op: is_tensor_op(op) and is_expanded(op)),
    ],
    "a5-assign-spaces": [
        _TENSORS,
        ("hfusion-inline-calls", _is_call),
        ("hfusion-expand-ops", is_expanded),
        ("a5-prepare-loops", lambda op: isinstance(op, memref.AllocaOp)),
    ],
    "a5-tile": [_TENSORS, _SPACES],
    "a5-place": [_TENSORS, _SPACES],
    "a5-vectorize": [_TENSORS, _SPACES, _ADDRESSES],
    "a5-synchronise": [_TENSORS, _SPACES, _ADDRESSES],
}


def in_order(step: type[P]) -> type[P]:
    """The same pass, which first checks that it is its turn."""

    def apply(self: P, ctx: Context, op: builtin.ModuleOp) -> None:
        with _turn(op, step.name) if step.name in _A5 else nullcontext():
            _check_needs(op, step.name)
            step.apply(self, ctx, op)

    members = {"apply": apply, "__doc__": step.__doc__, "__module__": step.__module__}
    return cast(type[P], type(step.__name__, (step,), members))


@contextmanager
def _turn(module: builtin.ModuleOp, name: str) -> Generator[None]:
    """Around a pass of the back end: check that it is due, and then name the next one."""
    marked, following = _check_turn(module, name), (*_A5, None)[_A5.index(name) + 1]
    if name == _A5[0]:
        marked = kernels(module)
    elif not marked:
        # Hand-written code names no pass, and may look finished. It is marked for this one alone.
        marked, following = [f for f in levels_in(module) if isinstance(f, func.FuncOp)], None
        _mark(marked, name)
    yield
    _mark(marked, following)


def _mark(functions: Iterable[Operation], name: str | None) -> None:
    for function in functions:
        function.attributes.pop(NEXT_PASS, None)
        if name is not None:
            function.attributes[NEXT_PASS] = builtin.StringAttr(name)


def _next_pass(function: Operation) -> str | None:
    name = function.attributes.get(NEXT_PASS)
    return name.data if isinstance(name, builtin.StringAttr) else None


def _check_turn(module: builtin.ModuleOp, name: str) -> list[func.FuncOp]:
    """The kernels that name their next pass, which must be this one."""
    marked = [function for function in bodies(module) if NEXT_PASS in function.attributes]
    for function in marked:
        if (wanted := _next_pass(function)) != name:
            if wanted in _A5[_A5.index(name) :]:
                raise CompileError(f"{name} has already run: the next pass is {wanted}", function)
            raise CompileError(f"{name} cannot run yet: run {wanted} first", function)
    return marked


def _check_needs(module: builtin.ModuleOp, name: str) -> None:
    ops = [op for function in unfinished(module) if function.regions for op in function.walk()]
    for earlier, is_left in _NEEDS[name]:
        for op in filter(is_left, ops):
            message = f"{name} cannot take this '{vendor_name(op)}': run {earlier} first"
            raise CompileError(message, op)


def check_lowered(module: builtin.ModuleOp, to_a5: bool) -> None:
    """Refuse a module in which a pipeline has left some of its work."""
    for function, level in levels_in(module).items():
        if not isinstance(function, func.FuncOp):
            if level == "tensor" or to_a5:
                name = vendor_name(function)
                raise CompileError(f"cannot lower '{name}' outside a 'func.func'", function)
        elif level == "tensor" and hivm.VECTOR_FUNCTION in function.attributes:
            for op in filter(is_tensor_op, function.walk()):
                raise CompileError(f"cannot lower '{vendor_name(op)}' in a vector function", op)
        elif level == "tensor" or (to_a5 and level != "a5"):
            op = next(filter(is_tensor_op, function.walk()), function)
            raise CompileError(f"cannot lower this '{vendor_name(op)}'", op)
        elif to_a5 and (wanted := _next_pass(function)):
            raise CompileError(f"this kernel is partly lowered: run {wanted} next", function)
        elif to_a5:
            for op in filter(_ADDRESSES[1], function.walk()):
                message = f"this kernel is partly lowered: run {_ADDRESSES[0]} next"
                raise CompileError(message, op)
