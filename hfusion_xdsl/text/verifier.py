"""Verifies a module, and reports the first fault at its op's location."""

from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolRefAttr
from xdsl.ir import Block, ErasedSSAValue, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, SymbolTable
from xdsl.utils.exceptions import DiagnosticException, VerifyException

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.verify import check
from hfusion_xdsl.text import limits
from hfusion_xdsl.text.source import SPLIT_HINT
from hfusion_xdsl.text.writer import vendor_name

_Symbols = dict[str, Operation]
_REFERENCES = {
    "func.call": ("callee", "func.func"),
    "tt.call": ("callee", "tt.func"),
    "memref.get_global": ("name", "memref.global"),
}


def verify(module: Operation) -> None:
    """Raise a `CompileError` at the first op that breaks a rule.

    This checks more than `module.verify()`, and takes what is valid in MLIR but not in xDSL.
    """
    outside = set[SSAValue]()
    if module.parent is not None:
        used = (value for op in module.walk() for value in op.operands)
        outside = {value for value in used if not module.is_ancestor(value.owner)}
    _verify_op(module, outside, _symbols_around(module))


def explain(error: Exception) -> str:
    """An exception of xDSL's as one line."""
    if isinstance(error, DiagnosticException | ValueError | NotImplementedError | OverflowError):
        lines = (line.strip() for line in str(error).splitlines())
        if text := " ".join(filter(None, lines)):
            return text[0].lower() + text[1:] if text[1:2].islower() else text
    if isinstance(error, NotImplementedError):
        return "xDSL does not support this form"
    return "its operands, types or attributes are malformed"


def _fault(op: Operation, message: str) -> CompileError:
    return CompileError(f"'{vendor_name(op)}' op {message}", op)


def _verify_op(op: Operation, visible: set[SSAValue], symbols: _Symbols) -> None:
    for number, value in enumerate(op.operands):
        if value not in visible:
            gone = isinstance(value, ErasedSSAValue)
            why = (
                "has been erased" if gone else "is not defined before it, in a region that it sees"
            )
            raise _fault(op, f"uses a value that {why} (operand {number})")
    if op.regions:
        isolated = op.has_trait(IsolatedFromAbove, value_if_unregistered=False)
        if op.has_trait(SymbolTable, value_if_unregistered=False):
            symbols = _symbols_in(op)
        for region in op.regions:
            _verify_region(op, region, set() if isolated else visible, symbols)
    try:
        _verify_structure(op)
        if op.name in _REFERENCES:
            _verify_reference(op, symbols)
        else:
            check(op)
    except CompileError:
        raise
    except Exception as error:
        # xDSL's verifiers assume much about an op, and fail in all kinds of way when that is false.
        raise _fault(op, explain(error)) from None


def _verify_region(
    parent: Operation, region: Region, visible: set[SSAValue], symbols: _Symbols
) -> None:
    blocks = list(region.blocks)
    if len(blocks) > limits.BLOCKS:
        raise _fault(parent, f"has a region with more blocks than the limit of {limits.BLOCKS}")
    bypassing = {block: _reached(blocks[0], block) for block in blocks}
    for block in blocks:
        defined = list[SSAValue](block.args)
        for other in blocks:
            if other is not block and block not in bypassing[other]:
                defined += [*other.args, *(value for op in other.ops for value in op.results)]
        visible.update(defined)
        for op in block.ops:
            _verify_op(op, visible, symbols)
            visible.update(op.results)
            defined += op.results
        visible.difference_update(defined)
        if len(blocks) > 1 or not parent.has_trait(NoTerminator):
            _verify_terminator(parent, block)


def _reached(entry: Block, avoided: Block) -> set[Block]:
    """The blocks that `avoided` does not dominate. Unlike xDSL, MLIR counts no branch from an
    unreachable block, and Triton leaves such branches after a `return`."""
    found, waiting = set[Block](), [entry]
    while waiting:
        if (block := waiting.pop()) is not avoided and block not in found:
            found.add(block)
            waiting += block.last_op.successors if block.last_op else ()
    return found


def _verify_terminator(parent: Operation, block: Block) -> None:
    if (last := block.last_op) is None:
        raise _fault(parent, "has an empty block, which needs a terminator")
    if not last.has_trait(IsTerminator):
        raise _fault(last, f"ends a block of '{vendor_name(parent)}', but is no terminator")


def _verify_structure(op: Operation) -> None:
    if both := op.properties.keys() & op.attributes.keys():
        raise VerifyException(f"has '{min(both)}' both as a property and as an attribute")
    if op.successors and op.next_op is not None:
        raise VerifyException("has successors, so it must end its block")
    if any(successor.parent is not op.parent_region() for successor in op.successors):
        raise VerifyException("branches to a block of another region")


def _symbols_in(table: Operation) -> _Symbols:
    symbols: _Symbols = {}
    for op in (op for region in table.regions for block in region.blocks for op in block.ops):
        name = op.get_attr_or_prop("sym_name")
        if isinstance(name, StringAttr) and symbols.setdefault(name.data, op) is not op:
            raise _fault(op, f"defines @{name.data} a second time{SPLIT_HINT}")
    return symbols


def _symbols_around(op: Operation) -> _Symbols:
    table = op.parent_op()
    while table is not None and not table.has_trait(SymbolTable, value_if_unregistered=False):
        table = table.parent_op()
    return {} if table is None else _symbols_in(table)


def _verify_reference(op: Operation, symbols: _Symbols) -> None:
    """xDSL's own verifier searches the whole module for each call, and skips globals."""
    key, kind = _REFERENCES[op.name]
    name = op.properties.get(key)
    if not isinstance(name, SymbolRefAttr) or name.nested_references or op.regions:
        raise VerifyException(f"needs a plain symbol as its '{key}', and no region")
    target = symbols.get(name.root_reference.data)
    if target is None or target.name != kind:
        raise VerifyException(f"names {name}, which is no {kind} of this module")
    type = target.properties.get("function_type", target.properties.get("type"))
    if isinstance(type, FunctionType):
        inputs, outputs = type.inputs.data, type.outputs.data
    else:
        inputs, outputs = (), (type,) if type else ()
    shapes.expect_types(f"the operand types for {name}", op.operand_types, inputs)
    shapes.expect_types(f"the result types of {name}", op.result_types, outputs)
