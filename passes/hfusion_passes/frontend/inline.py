"""Inlining: each kernel is compiled whole."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from xdsl.context import Context
from xdsl.dialects import builtin, func
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from hfusion_xdsl.algebra.elements import UnsupportedError
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.dialects import hivm, tt
from hfusion_xdsl.locations import called_from

from ..nests.views import is_memref, memref_type, view_of
from ..support.func import bodies, check_nesting

_MAX_OPS = 200_000

_Functions = dict[str, func.FuncOp]
_Call = func.CallOp | tt.CallOp


@dataclass(frozen=True)
class InlineCalls(ModulePass):
    """Replace each call by the body of its callee, and drop the private functions so called."""

    name = "hfusion-inline-calls"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        modules: dict[Operation | None, _Functions] = {}
        for function in bodies(op):
            modules.setdefault(function.parent_op(), {})[function.sym_name.data] = function
        for functions in modules.values():
            inline_all(functions)


def _callee(call: _Call, functions: _Functions) -> func.FuncOp:
    name = call.callee.string_value()
    if hivm.VECTOR_FUNCTION in call.attributes:
        raise CompileError(f"cannot lower tensor code that calls the vector function @{name}", call)
    if name not in functions:
        raise CompileError(f"cannot lower a call of @{name}, which has no body", call)
    return functions[name]


def inline_all(functions: _Functions, call_class: type[_Call] = func.CallOp) -> None:
    """Inline the calls of one class among these functions of one module."""

    def calls(outer: Operation) -> list[_Call]:
        return [op for op in outer.walk() if isinstance(op, call_class)]

    graph = {f: {_callee(call, functions): call for call in calls(f)} for f in functions.values()}
    try:
        callees_first = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        callee, caller, *_ = error.args[1]
        message = f"cannot lower a recursive call of @{callee.sym_name.data}"
        raise CompileError(message, graph[caller][callee]) from None
    called = {callee for callees in graph.values() for callee in callees}
    dropped = {f: None for f in functions.values() if f in called and not _stays(f)}
    budget = _MAX_OPS
    for function in (f for f in callees_first if f not in dropped):
        waiting = calls(function)
        while waiting:
            call = waiting.pop()
            callee = _callee(call, functions)
            if (budget := budget - sum(1 for _ in callee.body.walk())) < 0:
                raise CompileError(f"inlining would make more than {_MAX_OPS} ops", call)
            values = dict[SSAValue, SSAValue](zip(callee.args, call.arguments))
            *ops, end = callee.body.block.ops
            copies = [inner.clone(values) for inner in ops]
            Rewriter.replace_op(call, copies, [values[value] for value in end.operands])
            for copy in copies:
                check_nesting(copy)
                if call_class is tt.CallOp:  # As Triton's inliner does.
                    for inner in copy.walk():
                        inner.location = called_from(inner.location, call.location)
                waiting += calls(copy)
    for function in dropped:
        Rewriter.erase_op(function)


def _stays(function: func.FuncOp) -> bool:
    """Whether an inlined callee is also kept as a kernel: if it is public, and can be one."""
    if function.sym_visibility not in (None, builtin.StringAttr("public")):
        return False
    try:
        if any(isinstance(type, builtin.MemRefType) for type in function.function_type.outputs):
            raise UnsupportedError("a kernel cannot return a memref")
        for argument in filter(is_memref, function.args):
            if memref_type(argument).memory_space not in (builtin.NoneAttr(), hivm.GM):
                raise UnsupportedError("the arguments of a kernel are in GM")
            view_of(argument)
    except UnsupportedError as reason:
        remark(f"@{function.sym_name.data} is only inlined, and is no kernel: {reason}", function)
        return False
    return True
