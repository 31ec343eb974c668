"""Inlining: each kernel is compiled whole."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import builtin, func
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from hfusion_xdsl.diagnostics import CompileError

from ..functions import bodies

_MAX_OPS = 200_000


@dataclass(frozen=True)
class InlineCalls(ModulePass):
    """Replace each call by the body of its callee, and drop the functions that were called."""

    name = "hfusion-inline-calls"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        functions = {function.sym_name.data: function for function in bodies(op)}
        called: dict[str, func.FuncOp] = {}

        def flatten(function: func.FuncOp, callers: tuple[func.FuncOp, ...]) -> None:
            added = 0
            for call in [inner for inner in function.walk() if isinstance(inner, func.CallOp)]:
                name = call.callee.string_value()
                if "hivm.vector_function" in call.attributes:
                    continue
                if (callee := functions.get(name)) is None:
                    raise CompileError(f"cannot lower a call of @{name}, which has no body", call)
                if callee in (*callers, function):
                    raise CompileError(f"cannot lower a recursive call of @{name}", call)
                if name not in called:
                    flatten(callee, (*callers, function))
                    called[name] = callee
                if (added := added + sum(1 for _ in callee.walk())) > _MAX_OPS:
                    raise CompileError(f"inlining would make more than {_MAX_OPS} ops", call)
                values = dict[SSAValue, SSAValue](zip(callee.args, call.arguments))
                *ops, end = callee.body.block.ops
                copies = [inner.clone(values) for inner in ops]
                Rewriter.replace_op(call, copies, [values[value] for value in end.operands])

        for function in functions.values():
            flatten(function, ())
        for function in called.values():
            Rewriter.erase_op(function)
