"""What the region of a `tt.reduce` or a `tt.scan` computes, however it is spelt."""

import operator
from collections.abc import Callable
from itertools import product
from math import isnan, nan
from typing import Any, NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, i1
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.algebra.ops import (
    COMPARISONS,
    RELATIONS,
    Comparison,
    ScalarOp,
    predicate_of,
    scalar_op,
)
from hfusion_xdsl.dialects import effects

from .build import known


def _returned(body: Block) -> tuple[SSAValue, ...]:
    assert body.last_op is not None
    return tuple(body.last_op.operands)


def _is_pure(body: Block) -> bool:
    return all(effects.is_pure(op) for op in body.ops if op is not body.last_op)


def plain_folds(body: Block) -> list[ScalarOp] | None:
    """For each operand, the one associative op that combines it, apart from the others."""
    found: list[ScalarOp] = []
    for number, value in enumerate(returned := _returned(body)):
        step = value.owner
        entry = scalar_op(step) if isinstance(step, Operation) else None
        if not (isinstance(step, Operation) and entry and entry.is_associative):
            return None
        if set(step.operands) != set(body.args[number :: len(returned)]):
            return None
        found.append(entry)
    return found if _is_pure(body) else None


class Choice(NamedTuple):
    """A combiner that keeps the better of two pairs of a value and its position."""

    largest: bool
    unsigned: bool
    ties: str
    """On a tie it keeps the `least` or `greatest` position, or the `first` or `last` pair."""


_ORDERS = (-1, 0, 1)
"""How the first of two numbers may compare with the second."""
_TIES: dict[str, Callable[[int], bool]] = {
    "least": lambda order: order < 0,
    "greatest": lambda order: order > 0,
    "first": lambda order: True,
    "last": lambda order: False,
}
"""Whether the first pair is kept, by the order of the positions."""
_LOGIC: dict[type[Operation], Callable[[bool, bool], bool]] = {
    arith.AndIOp: bool.__and__,
    arith.OrIOp: bool.__or__,
    arith.XOrIOp: bool.__xor__,
}
_FLOAT_COMPARISONS = {sign + each: Comparison(each) for sign in "ou" for each in RELATIONS}
"""Without a NaN, the ordered and the unordered predicates agree."""
_UNORDERED = {"u" + each for each in RELATIONS}
"""Those that hold if either side is a NaN."""


class _Ranked(NamedTuple):
    """Stands for a value (`operand` 0) or a position, of which only the order is known."""

    operand: int
    rank: float


def choice_of(body: Block) -> Choice | None:
    """Recognise an argmax or an argmin, by running it on each order of values and positions."""
    if len(body.args) != 4 or not _is_pure(body):
        return None
    if isinstance(body.args[0].type, AnyFloat) and _provides_for_nan(body):
        return None
    signs: set[bool] = set()
    cases = list(product(_ORDERS, _ORDERS))
    kept = [_run(body, _pairs(*case), signs) for case in cases]
    for largest, (name, keeps_first) in product((True, False), _TIES.items()):
        wanted = [
            _pairs(values, positions)[:2]
            if ((values > 0) == largest if values else keeps_first(positions))
            else _pairs(values, positions)[2:]
            for values, positions in cases
        ]
        if kept == wanted and len(signs) == 1:
            return Choice(largest, True in signs, name)
    return None


def _provides_for_nan(body: Block) -> bool:
    """Triton's own argmax does not: it keeps the same side whichever is a NaN. The result then
    depends on the order, and so is unspecified. Any other combiner must run as it is written."""
    values = (nan, 0), (0, nan), (nan, nan)
    cases = [_pairs(a, positions, b) for (a, b), positions in product(values, _ORDERS)]
    kept = [_run(body, case, set()) for case in cases]
    return kept not in ([case[:2] for case in cases], [case[2:] for case in cases])


def _pairs(value: float, position: int, other_value: float = 0) -> list[_Ranked]:
    return [_Ranked(0, value), _Ranked(1, position), _Ranked(0, other_value), _Ranked(1, 0)]


def _run(body: Block, arguments: list[_Ranked], signs: set[bool]) -> list[Any]:
    """What the region returns, with `None` for what does not follow from the order alone.

    `signs` gets, for each test of which value is greater, whether it is unsigned.
    """
    values: dict[SSAValue, Any] = dict(zip(body.args, arguments))

    def get(value: SSAValue) -> Any:
        number = known(value) if value.type == i1 else None
        return values.get(value) if number is None else bool(number)

    for op in body.ops:
        match op, *map(get, op.operands):
            case arith.SelectOp(), bool(condition), then, otherwise:
                values[op.results[0]] = then if condition else otherwise
            case _, bool(a), bool(b) if type(op) in _LOGIC:
                values[op.results[0]] = _LOGIC[type(op)](a, b)
            case arith.CmpiOp() | arith.CmpfOp(), _Ranked() as a, _Ranked() as b:
                table = COMPARISONS if isinstance(op, arith.CmpiOp) else _FLOAT_COMPARISONS
                test = table.get(predicate_of(op))
                if test and (isnan(a.rank) or isnan(b.rank)):
                    values[op.results[0]] = predicate_of(op) in _UNORDERED
                elif test and a.operand == b.operand and not (a.operand and test.is_unsigned):
                    values[op.results[0]] = getattr(operator, test.relation)(a.rank, b.rank)
                    if not a.operand and test.relation not in ("eq", "ne"):
                        signs.add(test.is_unsigned)
            case _:
                pass
    return list(map(get, _returned(body)))
