"""Traces a Python function into a module of one IR function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import BoolAttr, ModuleOp
from xdsl.dialects.tensor import ReshapeOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.rewriter import Rewriter

from hfusion_xdsl.dialects import tt

from .signature import Argument, Binding
from .tracing import Trace, emit, location, run_traced
from .values import as_tensor, ir_type, tensor


def map_results(function: Callable[[Any], Any], returned: object) -> Any:
    """Apply `function` to each value that a kernel returns, keeping its tuples and lists."""
    if isinstance(returned, tuple | list):
        mapped = [map_results(function, each) for each in cast(list[object], returned)]
        return mapped if isinstance(returned, list) else tuple(mapped)
    return None if returned is None else function(returned)


@dataclass(frozen=True)
class Traced:
    module: ModuleOp
    returned: object
    """What the kernel returned, with an `Argument` in the place of each result."""


def _erase_unused_shapes(block: Block) -> None:
    """Erase dead reshapes and constants, which folding a reshape of a reshape leaves behind.

    Other dead ops stay, as they do in Triton.
    """
    for op in reversed(list(block.ops)):
        if isinstance(op, ReshapeOp | arith.ConstantOp) and not op.results[0].first_use:
            Rewriter.erase_op(op)


def trace_function(binding: Binding, as_triton: bool = False) -> Traced:
    """Run the Python on tensors, to build a `func.func` or else a `tt.func`."""
    python, arguments = binding.function, binding.types()
    block = Block(arg_types=[ir_type(each.dtype, each.shape) for each in arguments.values()])
    tensors = {name: tensor(at, arguments[name].dtype) for name, at in zip(arguments, block.args)}
    for name, value in zip(arguments, block.args):
        value.name_hint = name if name.isascii() and SSAValue.is_valid_name(name) else None
    results: list[SSAValue] = []

    def result(value: object) -> Argument:
        returned = as_tensor(value)
        results.append(returned.handle)
        return Argument(returned.dtype, returned.shape)

    def body() -> object:
        returned = map_results(result, binding.call(tensors))
        emit(tt.ReturnOp(*results) if as_triton else func.ReturnOp(*results))
        return returned

    code = python.__code__
    returned = run_traced(Trace(block, code), body)
    _erase_unused_shapes(block)
    name = python.__name__.strip("<>")
    type = (block.arg_types, [value.type for value in results])
    if as_triton:
        function = tt.FuncOp(name, type, Region(block), "public")
        function.attributes["noinline"] = BoolAttr.from_bool(False)
    else:
        function = func.FuncOp(name, type, Region(block))
    module = ModuleOp([function])
    module.location = function.location = location(code, code.co_firstlineno)
    return Traced(module, returned)
