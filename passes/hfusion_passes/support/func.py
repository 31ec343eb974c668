"""What the passes share about functions: finding them, and changing their arguments."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

from xdsl.dialects import builtin, func
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import SymbolTable

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import UnsupportedError
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.levels import levels_in, modules_in
from hfusion_xdsl.text.limits import NESTING
from hfusion_xdsl.text.writer import vendor_name


@contextmanager
def lowering(op: Operation) -> Generator[None]:
    """Report what turns out to be unsupported as an error at `op`."""
    try:
        yield
    except UnsupportedError as reason:
        raise CompileError(f"cannot lower '{vendor_name(op)}': {reason}", op) from None


def unfinished(module: builtin.ModuleOp) -> list[Operation]:
    """The ops of a module, and of those nested in it, that still have to be lowered."""
    levels = levels_in(module)
    return [
        op
        for each in modules_in(module)
        for op in each.ops
        if levels.get(op, "a5") != "a5" or convention.NEXT_PASS in op.attributes
    ]


def bodies(module: builtin.ModuleOp) -> list[func.FuncOp]:
    """The unfinished functions, apart from vector functions."""
    found = [op for op in unfinished(module) if isinstance(op, func.FuncOp)]
    for function in found:
        if len(function.body.blocks) > 1:
            raise CompileError("cannot lower a function of several blocks: use `scf`", function)
    return [function for function in found if hivm.VECTOR_FUNCTION not in function.attributes]


def kernels(module: builtin.ModuleOp) -> list[func.FuncOp]:
    """The unfinished functions that run on the device: not those that give their sizes."""
    found = bodies(module)
    helpers = {sizes_function(function) for function in found}
    return [function for function in found if function not in helpers]


def fresh_symbol(module: Operation, stem: str) -> str:
    taken = {op.get_attr_or_prop("sym_name") for op in module.regions[0].block.ops}
    names = (f"{stem}_{n}" if n else stem for n in range(len(taken) + 1))
    return next(name for name in names if builtin.StringAttr(name) not in taken)


def argument_attributes(function: func.FuncOp) -> list[dict[str, Attribute]]:
    if function.arg_attrs is None:
        return [{} for _ in function.args]
    return [dict(attributes.data) for attributes in function.arg_attrs]


def set_signature(function: func.FuncOp, attributes: Sequence[dict[str, Attribute]]) -> None:
    """Make the function's type agree with its arguments and with what it returns."""
    end = function.body.block.last_op
    results = end.operand_types if end else ()
    function.function_type = builtin.FunctionType.from_lists(function.body.block.arg_types, results)
    marked = builtin.ArrayAttr(builtin.DictionaryAttr(entry) for entry in attributes)
    function.arg_attrs = marked if any(attributes) else None


def append_argument(
    function: func.FuncOp, type: Attribute, mark: str, value: Attribute
) -> SSAValue:
    attributes = [*argument_attributes(function), {mark: value}]
    argument = function.body.block.insert_arg(type, len(function.args))
    set_signature(function, attributes)
    return argument


def sizes_function(function: func.FuncOp) -> func.FuncOp | None:
    name = function.attributes.get(convention.SIZES)
    found = (
        SymbolTable.lookup_symbol(function, name)
        if isinstance(name, builtin.SymbolRefAttr)
        else None
    )
    return found if isinstance(found, func.FuncOp) else None


def is_from_ttir(function: func.FuncOp) -> bool:
    """Whether a Triton kernel's views are the compiler's own, and so promise nothing."""
    return convention.ADDED in function.attributes


def cores_of(function: func.FuncOp) -> int:
    """How many cores a function is marked to run on."""
    count = function.attributes.get(convention.CORES)
    return max(count.value.data, 1) if isinstance(count, builtin.IntegerAttr) else 1


def check_nesting(outer: Operation) -> None:
    """Refuse regions that a pass has nested deeper than text may have them."""
    for op in (op for op in outer.walk() if op.regions):
        depth, around = 0, op
        while around is not None:
            depth, around = depth + 1, around.parent_op()
        if depth > NESTING:
            raise CompileError(f"lowering would nest regions more than {NESTING} deep", op)
