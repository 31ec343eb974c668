"""The float arithmetic in the rule of a user's op, for which a comparison must allow."""

from typing import NamedTuple

from xdsl.ir import Operation

from hfusion_xdsl.algebra.elements import Apply
from hfusion_xdsl.algebra.ops import ScalarOp
from hfusion_xdsl.algebra.recurrences import Recurrence, as_accumulation, walk_into_folds
from hfusion_xdsl.execution.reference import is_user_op
from hfusion_xdsl.execution.reference.by_rule import definitions_of
from hfusion_xdsl.rules.registry import destinations, has_rule, reference_for

_NUMPY_ULPS = 16
"""A NumPy reference may round at other points than the rule does, or compute in float64."""


class RuleArithmetic(NamedTuple):
    ulps: int = 0
    leaves_nan_open: bool = False
    may_reorder: bool = False
    """Whether it has a float sum or product whose order the compiler may change."""


def arithmetic_of(op: Operation) -> RuleArithmetic:
    if not (has_rule(op) and is_user_op(op) and destinations(op)):
        return RuleArithmetic()
    nodes = walk_into_folds(definition.element for definition in definitions_of(op))
    ops: set[ScalarOp] = {node.op for node in nodes if isinstance(node, Apply)}
    rounding = [each for each in ops if each.takes == "floats" and not each.keeps_nan]
    least = _NUMPY_ULPS if rounding and reference_for(type(op)) else 0
    folds = (as_accumulation(n.step, n.total) for n in nodes if isinstance(n, Recurrence))
    return RuleArithmetic(
        max([least, *(each.ulps for each in ops)]),
        bool(rounding),
        any(found and found[0].order_matters for found in folds),
    )
