"""Which of the three levels a function or a module is at."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, TypeAlias, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    MemRefType,
    ModuleOp,
    NoneAttr,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnrankedTensorType,
)
from xdsl.ir import Attribute, Operation

from hfusion_xdsl import convention

Level: TypeAlias = Literal["tensor", "loops", "a5"]
LEVELS: tuple[Level, ...] = ("tensor", "loops", "a5")

_MACHINE_OPS = frozenset(
    f"hivm.hir.{name}" for name in ("load", "store", "set_flag", "wait_flag", "pointer_cast")
)
_TENSOR_DIALECTS = ("hfusion", "buffer", "tt", "linalg")
_DEBUGGING = ("hfusion.print", "hfusion.assert", "printf.print_format")


def level_of(op: Operation) -> Level:
    """The level of a function. That of a module is the earliest of its functions' levels."""
    if isinstance(op, ModuleOp):
        if any(map(is_tensor_op, op.walk())):
            return "tensor"
        found = set(levels_in(op).values())
        return LEVELS[min(map(LEVELS.index, found))] if found else "loops"
    return levels_in(cast(ModuleOp, op.parent_op()))[op]


def modules_in(module: ModuleOp) -> Iterator[ModuleOp]:
    """A module, and those that are nested in it."""
    yield module
    for op in module.ops:
        if isinstance(op, ModuleOp):
            yield from modules_in(op)


def levels_in(module: ModuleOp) -> dict[Operation, Level]:
    """The level of each function that has a body, and of each other op that is no symbol.

    A function is at one level with those that it calls, and with those that give its sizes.
    """
    levels: dict[Operation, Level] = {}
    for each in modules_in(module):
        for group in _groups(each):
            ops = [op for member in group for op in member.walk()]
            if any(map(is_tensor_op, ops)):
                level = "tensor"
            elif any(map(_is_machine_op, ops)) or any(_is_placed(f, each) for f in group):
                level = "a5"
            else:
                level = "loops"
            levels.update(dict.fromkeys(group, level))
    return levels


def _groups(module: ModuleOp) -> Iterable[list[Operation]]:
    """The ops of a module, with functions that refer to each other in one list."""
    named: dict[Attribute | None, Operation] = {}
    groups: dict[Operation, list[Operation]] = {}
    for op in module.ops:
        name = op.get_attr_or_prop("sym_name")
        if not isinstance(op, ModuleOp) and (name is None or any(r.blocks for r in op.regions)):
            named[name], groups[op] = op, [op]
    for function in groups:
        calls = (op.callee for op in function.walk() if isinstance(op, func.CallOp))
        hosts = (StringAttr(name) for name, _ in convention.lock_functions(function))
        for symbol in (*calls, *hosts, function.attributes.get(convention.SIZES)):
            name = symbol.root_reference if isinstance(symbol, SymbolRefAttr) else symbol
            other = named.get(name, function) if isinstance(name, StringAttr) else function
            small, large = sorted((groups[function], groups[other]), key=len)
            if small is not large:
                large += small
                groups.update(dict.fromkeys(small, large))
    return [group for op, group in groups.items() if group[0] is op]


def _types(op: Operation) -> list[Attribute]:
    """The types of the values that an op defines."""
    if not op.regions:
        return [value.type for value in op.results]
    arguments = (arg for region in op.regions for block in region.blocks for arg in block.args)
    return [value.type for value in (*op.results, *arguments)]


def has_spaces(function: Operation) -> bool:
    """Whether each memref in a function has an address space."""
    types = (of for op in function.walk() for of in _types(op))
    memrefs = (cast(MemRefType, of) for of in types if isinstance(of, MemRefType))
    return all(of.memory_space != NoneAttr() for of in memrefs)


def _is_placed(function: Operation, module: ModuleOp) -> bool:
    """Whether it is a kernel at `a5`. One of only scalar code has no machine op to show that."""
    on_a_core = "hivm.func_core_type" in function.attributes
    return on_a_core and "hivm.module_core_type" in module.attributes and has_spaces(function)


def _is_machine_op(op: Operation) -> bool:
    vector = op.dialect_name() == "ave" or "hivm.vector_function" in op.attributes
    return vector or op.name in _MACHINE_OPS


def is_tensor_op(op: Operation) -> bool:
    """Whether an op belongs to the tensor level alone."""
    dialect = op.dialect_name()
    # The `linalg` ops that xDSL lacks are those of `upstream` that have `ins`.
    structured = dialect == "upstream" and hasattr(op, "inputs")
    if convention.OVERFLOW_MODE in op.attributes:  # It changes what a cast means.
        return True
    if op.name in _DEBUGGING:
        return any(map(_is_tensor, map(type, op.operand_types)))
    if structured or dialect in _TENSOR_DIALECTS:
        return op.name not in ("linalg.fill", "linalg.yield") or bool(op.results)
    return any(map(_is_tensor, map(type, _types(op))))


@cache
def _is_tensor(kind: type) -> bool:
    """Every pass asks this of every value, and `isinstance` is slow with abstract classes."""
    return issubclass(kind, TensorType | UnrankedTensorType)
