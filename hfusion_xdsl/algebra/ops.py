"""The scalar ops of `arith` and `math`, and what the compiler may assume about each.

An op's value is not here. The reference has that, so that it checks the compiler independently.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan
from typing import Literal, NamedTuple

from xdsl.dialects import arith, math
from xdsl.ir import Operation

from hfusion_xdsl.dialects import upstream

Operands = Literal["integers", "floats", "any"]


@dataclass(frozen=True, eq=False)
class ScalarOp:
    op_class: type[Operation]
    arity: int
    takes: Operands
    """The kind of its first operand."""
    identity: Callable[[int], float] | None = None
    """By the width in bits. An op that has one commutes, and a fold by it may be reordered."""
    right_unit: int | None = None
    """The second operand with which an integer op gives its first."""
    on_constants: Callable[[int, int], int] | None = None
    """How two integer constants are folded."""
    may_trap: bool = False
    """Whether a second operand of zero is undefined behaviour."""
    is_slow: bool = False
    """Whether to store a result is cheaper than to compute it a few times."""
    ulps: int = 0
    """How far a machine's f32 result may be from the exact one. 0 if it must round alike."""
    order_matters: bool = False
    """Whether a fold by it rounds at each step, and so gives another result when reordered."""
    keeps_nan: bool = False
    """Whether a NaN keeps its payload. IEEE 754 leaves open which NaN other float ops give."""

    @cached_property
    def name(self) -> str:
        return upstream.VENDOR_NAMES.get(self.op_class, self.op_class.name)

    @property
    def is_associative(self) -> bool:
        return self.identity is not None


def _always(value: float) -> Callable[[int], float]:
    return lambda bits: value


def _integer_fold(op: type[Operation], unit: int, fold: Callable[[int, int], int]) -> ScalarOp:
    return ScalarOp(op, 2, "integers", _always(unit), unit, fold)


def _function(op: type[Operation], arity: int = 1, ulps: int = 4) -> ScalarOp:
    return ScalarOp(op, arity, "floats", is_slow=True, ulps=ulps)


F64_ULPS = 16
"""The bound of every function of f64."""


_TABLE = (
    _integer_fold(arith.AddiOp, 0, operator.add),
    _integer_fold(arith.MuliOp, 1, operator.mul),
    _integer_fold(arith.AndIOp, -1, int.__and__),
    _integer_fold(arith.OrIOp, 0, int.__or__),
    _integer_fold(arith.XOrIOp, 0, int.__xor__),
    ScalarOp(arith.SubiOp, 2, "integers", right_unit=0, on_constants=operator.sub),
    ScalarOp(arith.MaxSIOp, 2, "integers", lambda bits: -(2 ** (bits - 1))),
    ScalarOp(arith.MinSIOp, 2, "integers", lambda bits: 2 ** (bits - 1) - 1),
    ScalarOp(arith.MaxUIOp, 2, "integers", _always(0)),
    ScalarOp(arith.MinUIOp, 2, "integers", _always(-1)),
    *(
        ScalarOp(op, 2, "integers", right_unit=0)
        for op in (arith.ShLIOp, arith.ShRSIOp, arith.ShRUIOp)
    ),
    *(
        ScalarOp(op, 2, "integers", may_trap=True, is_slow=True)
        for op in (
            *(arith.DivSIOp, arith.DivUIOp, arith.RemSIOp, arith.RemUIOp),
            *(arith.FloorDivSIOp, arith.CeilDivSIOp, arith.CeilDivUIOp),
        )
    ),
    ScalarOp(math.AbsIOp, 1, "integers"),
    ScalarOp(math.IPowIOp, 2, "integers", is_slow=True),
    *(
        ScalarOp(op, 1, "integers", is_slow=True)
        for op in (math.CountLeadingZerosOp, math.CountTrailingZerosOp, math.CtPopOp)
    ),
    ScalarOp(arith.AddfOp, 2, "floats", _always(-0.0), order_matters=True),
    ScalarOp(arith.MulfOp, 2, "floats", _always(1), order_matters=True),
    ScalarOp(arith.MaximumfOp, 2, "floats", _always(-inf)),
    ScalarOp(arith.MinimumfOp, 2, "floats", _always(inf)),
    ScalarOp(arith.MaxnumfOp, 2, "floats", _always(nan)),
    ScalarOp(arith.MinnumfOp, 2, "floats", _always(nan)),
    ScalarOp(arith.SubfOp, 2, "floats"),
    ScalarOp(arith.NegfOp, 1, "floats", keeps_nan=True),
    ScalarOp(math.AbsFOp, 1, "floats", keeps_nan=True),
    ScalarOp(math.CopySignOp, 2, "floats", keeps_nan=True),
    ScalarOp(math.FmaOp, 3, "floats"),
    ScalarOp(upstream.RemFOp, 2, "floats", is_slow=True),
    *(
        ScalarOp(op, 1, "floats", is_slow=True)
        for op in (math.FloorOp, math.CeilOp, math.TruncOp, math.RoundOp, math.RoundEvenOp)
    ),
    # These four are instructions, whose bound is published. docs/maths.md measures the rest.
    _function(arith.DivfOp, 2, ulps=1),
    *(_function(op, ulps=1) for op in (math.SqrtOp, math.ExpOp, math.LogOp)),
    *(_function(op, 2, ulps=16) for op in (math.PowFOp, math.FPowIOp)),
    _function(math.Atan2Op, 2),
    *map(_function, (math.RsqrtOp, math.CbrtOp, math.ErfOp, math.Exp2Op, math.ExpM1Op)),
    *map(_function, (math.Log2Op, math.Log10Op, math.Log1pOp)),
    *map(_function, (math.SinOp, math.CosOp, math.TanOp, math.AsinOp, math.AcosOp, math.AtanOp)),
    *map(
        _function, (math.SinhOp, math.CoshOp, math.TanhOp, math.AsinhOp, math.AcoshOp, math.AtanhOp)
    ),
    ScalarOp(arith.CmpiOp, 2, "integers"),
    ScalarOp(arith.CmpfOp, 2, "floats"),
    ScalarOp(arith.SelectOp, 3, "integers"),
    ScalarOp(arith.BitcastOp, 1, "any"),
    *(
        ScalarOp(op, 1, "integers")
        for op in (
            *(arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp, arith.IndexCastOp),
            *(arith.SIToFPOp, arith.UIToFPOp),
        )
    ),
    *(
        ScalarOp(op, 1, "floats")
        for op in (arith.ExtFOp, arith.TruncFOp, arith.FPToSIOp, arith.FPToUIOp)
    ),
)

SCALAR_OPS: dict[str, ScalarOp] = {op.name: op for op in _TABLE}
"""By the name that the op has in MLIR, such as `arith.addf`."""
BY_CLASS = {op.op_class: op for op in _TABLE}


def scalar_op(op: Operation) -> ScalarOp | None:
    return BY_CLASS.get(type(op))


Relation = Literal["eq", "ne", "lt", "le", "gt", "ge"]
RELATIONS: tuple[Relation, ...] = ("eq", "ne", "lt", "le", "gt", "ge")


class Comparison(NamedTuple):
    """What a predicate of `arith.cmpi` tests."""

    relation: Relation
    is_unsigned: bool = False

    @property
    def predicate(self) -> str:
        sign = "" if self.relation in ("eq", "ne") else "u" if self.is_unsigned else "s"
        return sign + self.relation


_COMPARISONS = [Comparison(relation, sign) for sign in (True, False) for relation in RELATIONS]
COMPARISONS = {each.predicate: each for each in _COMPARISONS}
"""By predicate."""

PREDICATES = {
    "arith.cmpi": arith.CMPI_COMPARISON_OPERATIONS,
    "arith.cmpf": arith.CMPF_COMPARISON_OPERATIONS,
}
"""The predicates of each comparison, in the order of their numbers."""


def float_predicate(relation: Relation) -> str:
    """The predicate of `arith.cmpf` that IEEE 754 means: only `ne` holds for a NaN."""
    return "une" if relation == "ne" else f"o{relation}"


def predicate_of(op: Operation) -> str:
    """The predicate of a comparison, and "" for any other op."""
    if isinstance(op, arith.CmpiOp | arith.CmpfOp):
        return PREDICATES[op.name][op.predicate.value.data]
    return ""
