"""The function that tells a caller how large the results and workspaces of a kernel are."""

from collections.abc import Sequence

from xdsl.dialects import builtin, func, memref
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from hfusion_xdsl import convention
from hfusion_xdsl.rules.elements import UnsupportedError

from .functions import argument_attributes, fresh_symbol, set_signature, sizes_function
from .nests.cleanup import is_pure


def publish_sizes(function: func.FuncOp, sizes: Sequence[SSAValue]) -> None:
    """Let the caller work out the `?` dims of the arguments that were appended last."""
    if not sizes:
        return
    marks = {convention.RESULT, convention.WORKSPACE}
    attributes = argument_attributes(function)
    given = [arg for arg, marked in zip(function.args, attributes) if not marks & marked.keys()]
    if (helper := sizes_function(function)) is None:
        module, name = function.parent_op(), f"{function.sym_name.data}_sizes"
        assert module is not None and function.parent is not None
        body = Block([func.ReturnOp()], arg_types=[arg.type for arg in given])
        helper = func.FuncOp(fresh_symbol(module, name), (body.arg_types, ()), Region(body))
        helper.location = function.location
        function.parent.insert_op_after(helper, function)
        function.attributes[convention.SIZES] = builtin.SymbolRefAttr(helper.sym_name)
    body = helper.body.block
    end, copies = body.last_op, dict[SSAValue, SSAValue](zip(given, body.args))
    assert end is not None
    needed = _sources(sizes, given)
    for op in function.walk():
        if op in needed:
            body.insert_op_before(op.clone(copies), end)
    end.operands = [*end.operands, *(copies[size] for size in sizes)]
    set_signature(helper, argument_attributes(helper))


def _sources(values: Sequence[SSAValue], given: Sequence[BlockArgument]) -> set[Operation]:
    """The ops that compute `values` from the arguments `given`."""
    needed: set[Operation] = set()
    work = list(values)
    while work:
        value = work.pop()
        op = value.owner
        if value in given or op in needed:
            continue
        usable = isinstance(op, Operation) and (is_pure(op) or isinstance(op, memref.LoadOp))
        if not isinstance(op, Operation) or not usable or isinstance(op, memref.AllocOp):
            raise UnsupportedError(
                "the caller must allocate for it, so its size must follow from the arguments alone"
            )
        needed.add(op)
        work += op.operands
    return needed
