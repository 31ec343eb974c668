"""Which function to run, and what each of its arguments is for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, ModuleOp, StringAttr
from xdsl.ir import Attribute, BlockArgument, Operation

from hfusion_xdsl import convention
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import triton, tt
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.execution.engine.closures import symbol_name
from hfusion_xdsl.execution.engine.dtypes import DType, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.levels import modules_in

Role = Literal["input", "result", "workspace", "runtime", "grid", "program"]


@dataclass(frozen=True)
class Parameter:
    value: BlockArgument
    role: Role
    number: int
    """Which result it holds, or which axis of the grid it tells of; else its position."""
    element_type: Attribute | None = None
    """The type of the elements as written, where lowering changed it."""
    source_name: str | None = None
    added: int = 0
    """How many arguments lowering put first."""

    @property
    def key(self) -> str:
        if self.role == "result":
            return f"result{self.number}"
        position = self.value.index - self.added
        return f"arg{position}" if position >= 0 else f"added{self.value.index}"

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.source_name or self.key

    @property
    def type(self) -> Attribute:
        return self.value.type

    @property
    def dtype(self) -> DType:
        """Of the arrays that the user gives and gets."""
        return dtype_of(self.element_type or self.held_type)

    @cached_property
    def held_type(self) -> Attribute:
        """Its type or, if it is one of Triton's pointers, that of a `memref<?xT>` for its array."""
        if isinstance(self.type, tt.PointerType):
            return MemRefType(self.type.pointee, [DYNAMIC_INDEX])
        return self.type

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self.held_type)

    @property
    def is_memref(self) -> bool:
        """Whether it names memory that the caller sees afterwards."""
        return isinstance(self.type, MemRefType | tt.PointerType)

    @property
    def is_pointer(self) -> bool:
        """Whether it is a `!tt.ptr<T>` or a `memref<?xT>`, which takes an array of any shape."""
        return self.is_memref and len(self.shape) == 1 and self.shape[0] < 0


class Signature:
    def __init__(self, function: Operation):
        self.function = function
        self.name = symbol_name(function) or ""
        arguments = function.regions[0].blocks[0].args
        marks: Any = function.properties.get("arg_attrs")
        attributes: list[Any] = [each.data for each in marks] if marks else [{}] * len(arguments)
        launched = _launch_roles(function)
        added = _count(function, convention.ADDED, 0)
        self.parameters = [
            replace(_parameter(arg, entries, launched.get(arg.index)), added=added)
            for arg, entries in zip(arguments, attributes)
        ]
        self.inputs = [each for each in self.parameters if each.role == "input"]
        self.names = {each.key: each.name for each in self.parameters}
        self.has_grid = any(each.role == "grid" for each in self.parameters)
        self.has_grid |= triton.is_pointer_kernel(function)
        self.cores = _count(function, convention.CORES, 1)
        try:
            for parameter in self.parameters:
                if tt.is_block_pointer(parameter.type):
                    raise Fault(f"a launch cannot pass a block pointer, {parameter.type}")
                dtype_of(parameter.held_type)
        except Fault as fault:
            raise CompileError(f"@{self.name}: {fault}", function) from None

    def returned_keys(self, count: int) -> list[str]:
        """What the function returns takes the result numbers that no argument has."""
        taken = {each.number for each in self.parameters if each.role == "result"}
        return [f"result{number}" for number in range(len(taken) + count) if number not in taken]


def _count(function: Operation, key: str, default: int) -> int:
    count: Any = function.attributes.get(key)
    return count.value.data if isinstance(count, IntegerAttr) else default


def returns_of(function: Operation) -> list[Operation]:
    ends = (block.last_op for block in function.regions[0].blocks)
    return [end for end in ends if end is not None and not end.successors]


def _launch_roles(function: Operation) -> dict[int, tuple[Role, int]]:
    """The arguments that Triton's runtime adds, by position."""
    roles: dict[int, tuple[Role, int]] = {}
    if added := convention.launch_arguments(function):
        roles.update((place, ("runtime", place)) for place in added.runtime.values())
        roles.update((place, ("grid", axis)) for axis, place in enumerate(added.grid))
        roles.update((place, ("program", axis)) for axis, place in enumerate(added.program))
    return roles


def _parameter(
    value: BlockArgument, attributes: dict[str, Any], launched: tuple[Role, int] | None
) -> Parameter:
    written = attributes.get(convention.ELEMENT_TYPE)
    if launched is not None:
        return Parameter(value, *launched)
    if convention.RESULT in attributes:
        return Parameter(value, "result", attributes[convention.RESULT].value.data, written)
    role = "workspace" if convention.WORKSPACE in attributes else "input"
    name = attributes.get(convention.NAME)
    return Parameter(
        value, role, value.index, written, name.data if isinstance(name, StringAttr) else None
    )


def functions_of(module: ModuleOp) -> dict[str, Operation]:
    """The functions that have a body, by name."""
    return {
        symbol_name(op) or "": op
        for each in reversed([*modules_in(module)])
        for op in each.ops
        if op.name in ("func.func", "tt.func") and op.regions[0].blocks
    }


def entry_names(module: ModuleOp) -> list[str]:
    """The functions that are there to be run: marked entries, else `main`, else the uncalled."""
    functions = functions_of(module)
    calls = (op for op in module.walk() if isinstance(op, func.CallOp | tt.CallOp))
    used = {op.callee.string_value() for op in calls}
    used |= {sizes_function(function) for function in functions.values()}
    free = [name for name in functions if name not in used]
    marked = [n for n in free if {"hacc.entry", "global_kernel"} & functions[n].attributes.keys()]
    hidden = StringAttr("private")
    public = [n for n in free if functions[n].properties.get("sym_visibility") != hidden]
    names = marked or ["main"] * ("main" in functions) or public or free or list(functions)
    if not names:
        raise CompileError("the module has no function to run", module)
    return names


def sizes_function(function: Operation) -> str | None:
    symbol: Any = function.attributes.get(convention.SIZES)
    if symbol is None:
        return None
    return symbol.data if isinstance(symbol, StringAttr) else symbol.string_value()


def find_entry(module: ModuleOp, name: str | None) -> Signature:
    functions = functions_of(module)
    if name is None:
        name, *others = names = entry_names(module)
        if "main" in names:
            name = "main"
        elif others:
            choices = ", ".join(names)
            raise CompileError(f"choose a function with --function: one of {choices}", module)
    if (function := functions.get(name.removeprefix("@"))) is None:
        known = ", ".join(functions) or "none"
        raise CompileError(f"there is no function @{name}; the module has {known}", module)
    return Signature(function)
