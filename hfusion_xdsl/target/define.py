"""How a user defines an instruction: an op, its meaning and its timing (docs/targets.md)."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute
from xdsl.irdl import IRDLOperation

from hfusion_xdsl.algebra.elements import Apply, Element, Kind, UnsupportedError
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.locations import definition_of

from .a5_instructions import FLOATS, INTEGERS
from .instructions import Instruction, Operand, Timing, required_operands

_LANE_KINDS = {kind.type: kind for kind in (*INTEGERS, *FLOATS)}

_defined: dict[type, dict[str, Instruction]] = {}
"""By op, then by the name of the meaning. Text names an instruction by its op."""


def definitions_of(op: type) -> list[Instruction]:
    return list(_defined.get(op, {}).values())


def instruction(
    op: type[IRDLOperation], *, types: Iterable[Attribute], timing: Timing | str
) -> Callable[[Callable[..., Element]], Instruction]:
    """Make a function of one element for each operand the meaning of `op` in each lane.

    The op takes registers of one of `types`, and may take a mask after them.
    """

    def define(meaning: Callable[..., Element]) -> Instruction:
        where, arity = definition_of(meaning), len(inspect.signature(meaning).parameters)
        count = _operand_count(op, where)
        if count not in (arity, arity + 1):
            message = f"'{op.name}' has {count} operands, and its meaning takes {arity}"
            raise CompileError(message, location=where)
        given = list(types)
        if not given or not all(each in _LANE_KINDS for each in given):
            message = f"the types of '{op.name}' are some of {', '.join(map(str, _LANE_KINDS))}"
            raise CompileError(message, location=where)
        kinds = tuple(_LANE_KINDS[each] for each in given)
        entry = Instruction(op, timing, meaning, kinds, is_masked=count > arity)
        for kind in entry.kinds:
            _check_pattern(entry, kind, where)
        return _keep(entry, meaning)

    return define


def permutation(
    op: type[IRDLOperation], *, timing: Timing | str
) -> Callable[[Callable[[int, int], int]], Instruction]:
    """Make `source(lane, lanes)` the meaning of `op`: which lane of its operand each lane gets."""

    def define(source: Callable[[int, int], int]) -> Instruction:
        where = definition_of(source)
        if _operand_count(op, where) != 1:
            raise CompileError(f"'{op.name}' must have one operand, a register", location=where)
        for lanes in {width // size for width in ave.REGISTER_WIDTHS for size in (1, 2, 4)}:
            if sorted(source(lane, lanes) for lane in range(lanes)) != list(range(lanes)):
                message = f"the meaning of '{op.name}' must use each of {lanes} lanes once"
                raise CompileError(message, location=where)
        return _keep(Instruction(op, timing, is_masked=False, permutation=source), source)

    return define


def _keep(entry: Instruction, meaning: Callable[..., Any]) -> Instruction:
    _defined.setdefault(entry.op, {})[meaning.__name__] = entry
    return entry


def _operand_count(op: type[IRDLOperation], where: LocationAttr) -> int:
    if not hasattr(op, "get_irdl_definition") or op.get_irdl_definition() is None:  # pyright: ignore[reportUnnecessaryComparison]
        raise CompileError(f"{op!r} is no class with @irdl_op_definition", location=where)
    if len(op.get_irdl_definition().results) != 1:
        raise CompileError(f"'{op.name}' must have one result", location=where)
    return required_operands(op)


def _check_pattern(entry: Instruction, kind: Kind, where: LocationAttr) -> None:
    def refuse(what: str) -> CompileError:
        return CompileError(f"the meaning of '{entry.op.name}' {what}", location=where)

    try:
        pattern = entry.pattern(kind)
    except (UnsupportedError, TypeError) as error:
        raise refuse(f"fails on {kind}: {error}") from None
    if not isinstance(pattern, Apply):
        raise refuse("must compute an element from its operands")
    if pattern.kind is not kind:
        raise refuse(f"must give {kind.type}, as its operands are, but gives {pattern.kind.type}")
    if sum(isinstance(node, Operand) for node in walk([pattern])) != entry.arity:
        raise refuse("must use each of its operands")
