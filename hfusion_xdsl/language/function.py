"""Traces a Python function into a module of one IR function."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import ArrayAttr, BoolAttr, DictionaryAttr, ModuleOp, StringAttr
from xdsl.ir import Block, Region, SSAValue
from xdsl.rewriter import Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import tt

from .constants import plain
from .cores import repeat_for_sub_cores
from .debugging import watch
from .dtypes import int64, pointer_type
from .products import combine_sums
from .rewrite import Traceable
from .signature import Argument, Binding, Constant, Parameter, Pointer
from .tracing import Trace, current, emit, fail, hint_name, location, on_whole_tensors, run_traced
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
    for op in list(block.walk(reverse=True)):
        if isinstance(op, tt.ReshapeOp | arith.ConstantOp) and not op.results[0].first_use:
            Rewriter.erase_op(op)


class _Entry:
    """Makes the function's arguments, and the value of each parameter from them."""

    def __init__(self) -> None:
        self.block = Block()
        self.names: list[str] = []
        self._allocations: dict[int, tensor] = {}

    def _argument(self, name: str, type: Argument) -> tensor:
        value = self.block.insert_arg(ir_type(type.dtype, type.shape), len(self.names))
        hint_name(value, name)
        self.names.append(name)
        return tensor(value, type.dtype)

    def value(self, name: str, parameter: Parameter) -> object:
        match parameter:
            case Constant(value):
                is_list = isinstance(value, list) and not on_whole_tensors()
                return plain(tuple(cast(Any, value)) if is_list else cast(Any, value))
            case Argument():
                return self._argument(name, parameter)
            case Pointer(element, number, whole, has_offset):
                if number not in self._allocations:
                    self._allocations[number] = self._argument(name, Argument(pointer_type(whole)))
                pointer = self._allocations[number].to(pointer_type(element))
                if has_offset:
                    pointer += self._argument(f"{name}_offset", Argument(int64))
                return pointer
            case _:
                parts = [self.value(f"{name}[{at}]", each) for at, each in enumerate(parameter)]
                return getattr(type(parameter), "_make", tuple)(parts)


def _trace(
    function: Traceable,
    parameters: Mapping[str, Parameter],
    *,
    as_triton: bool,
    whole_tensors: bool,
    debug: bool = False,
    watched: str | None = None,
) -> Traced:
    signature, entry, results = inspect.signature(function.fn), _Entry(), list[SSAValue]()

    def result(value: object) -> Argument:
        if not whole_tensors:
            fail("a kernel that is launched on a grid cannot return a value: store it")
        returned = as_tensor(value)
        results.append(returned.handle)
        return Argument(returned.dtype, returned.shape)

    def body() -> object:
        bound = signature.bind_partial()
        for name in signature.parameters:
            bound.arguments[name] = entry.value(name, parameters[name])
            watch(name, bound.arguments[name])
        for name in parameters:
            if name not in signature.parameters:  # It becomes an argument that nothing uses.
                entry.value(name, parameters[name])
        returned = map_results(result, function.rewritten(*bound.args, **bound.kwargs))
        if len(current().blocks) > 1:
            fail("an exception was caught outside the run-time branch or loop that raised it")
        repeat_for_sub_cores()
        emit(tt.ReturnOp(*results) if as_triton else func.ReturnOp(*results))
        return returned

    block, code = entry.block, function.fn.__code__
    returned = run_traced(Trace([block], code, whole_tensors, as_triton, debug, watched), body)
    combine_sums(block)
    _erase_unused_shapes(block)
    name = function.fn.__name__.strip("<>")
    type = (block.arg_types, [value.type for value in results])
    if as_triton:
        op = tt.FuncOp(name, type, Region(block), "public")
        op.attributes["noinline"] = BoolAttr.from_bool(False)
    else:
        op = func.FuncOp(name, type, Region(block))
    if entry.names and not whole_tensors:
        names = [DictionaryAttr({convention.NAME: StringAttr(each)}) for each in entry.names]
        op.properties["arg_attrs"] = ArrayAttr(names)
    module = ModuleOp([op])
    module.location = op.location = location(code, code.co_firstlineno)
    return Traced(module, returned)


def trace_kernel(
    function: Traceable,
    parameters: Mapping[str, Parameter],
    *,
    debug: bool = False,
    watched: str | None = None,
) -> ModuleOp:
    """The TTIR of a kernel that is launched on a grid. `parameters` has every parameter.

    The arguments follow the order of the parameters, and of the entries of a tuple: one for an
    `Argument`; for a `Pointer`, its allocation if that is new, then its offset if it has one.
    """
    return _trace(
        function, parameters, as_triton=True, whole_tensors=False, debug=debug, watched=watched
    ).module


def trace_function(function: Traceable, binding: Binding, as_triton: bool = False) -> Traced:
    """A `func.func`, or else a `tt.func`. Without pointers, it is a kernel on whole tensors."""
    has_pointers = any(each.dtype.is_ptr() for each in binding.types().values())
    return _trace(
        function,
        binding.parameters(),
        as_triton=as_triton or has_pointers,
        whole_tensors=not has_pointers,
    )
