"""The one recogniser of reductions and scans in IR."""

from collections.abc import Sequence

from xdsl.dialects import arith, builtin
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import hfusion, triton, tt, upstream
from hfusion_xdsl.dialects.shapes import element_of

from .ops import BY_CLASS, ScalarOp, scalar_op

Scan = hfusion.Cumulative | tt.ScanOp

_FALSE = builtin.BoolAttr.from_bool(False)
_UNSIGNED = builtin.SignednessAttr(builtin.Signedness.UNSIGNED)
_STEPS: dict[type[Operation], tuple[type[Operation], ...]] = {
    hfusion.CumsumOp: (arith.AddiOp, arith.AddiOp, arith.AddfOp, arith.AddfOp),
    hfusion.CumprodOp: (arith.MuliOp, arith.MuliOp, arith.MulfOp, arith.MulfOp),
    hfusion.CummaxOp: (arith.MaxSIOp, arith.MaxUIOp, arith.MaximumfOp, arith.MaxnumfOp),
    hfusion.CumminOp: (arith.MinSIOp, arith.MinUIOp, arith.MinimumfOp, arith.MinnumfOp),
}


def step_of(op: hfusion.Cumulative) -> ScalarOp:
    """The op by which a scan combines two elements."""
    return cumulative_step(type(op), op.input, op.properties.get("propagate_nan") != _FALSE)


def cumulative_step(scan: type[Operation], source: SSAValue, propagate_nan: bool) -> ScalarOp:
    signed, unsigned, with_nan, without_nan = _STEPS[scan]
    if isinstance(element := element_of(source.type), builtin.AnyFloat):
        return BY_CLASS[with_nan if propagate_nan else without_nan]
    is_unsigned = getattr(element, "signedness", None) == _UNSIGNED or element == builtin.i1
    return BY_CLASS[unsigned if is_unsigned else signed]


def is_reduction(op: Operation) -> bool:
    """Whether a structured op has a loop that is not parallel."""
    return isinstance(op, upstream.ReduceOp | linalg.ReduceOp) or (
        isinstance(op, linalg.GenericOp)
        and any(str(t.data) != "parallel" for t in op.iterator_types)
    )


def only_accumulates(totals: Sequence[SSAValue], yielded: Sequence[SSAValue]) -> bool:
    """Whether each total becomes its yielded value by one op that may be reordered, and nothing
    else sees either. The iterations of the region may then run in any order."""
    for total, new in zip(totals, yielded, strict=True):
        op = new.owner
        if not isinstance(op, Operation) or total.get_user_of_unique_use() is not op:
            return False
        if not (new.has_one_use() and (entry := scalar_op(op)) and entry.is_associative):
            return False
    return True


def has_own_combiner(op: Operation) -> bool:
    """Whether `op` is a `linalg.reduce` of one dim that does more than accumulate, by a region that
    is known to be associative. That region may combine any two neighbours."""
    if not isinstance(op, upstream.ReduceOp | linalg.ReduceOp) or triton.arg_reduction_of(op):
        return False
    block, count = op.regions[0].block, len(op.results)
    return (
        (triton.ASSOCIATIVE in op.attributes or triton.starts_from_first(op))
        and len(op.dimensions.get_values()) == 1
        and block.arg_types[:count] == block.arg_types[count:]
        and not any(isinstance(inner, linalg.IndexOp) for inner in op.walk())
        and block.last_op is not None
        and not only_accumulates(block.args[count:], block.last_op.operands)
    )
