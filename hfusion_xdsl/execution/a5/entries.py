"""What the target's instruction table says about an op: whether it is listed, and its timing."""

from xdsl.dialects.builtin import IntegerType, VectorType, i64
from xdsl.ir import Operation

from hfusion_xdsl.algebra.elements import Kind, kind_of
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.dialects.ave import LoadDist, StoreDist
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.target import Target
from hfusion_xdsl.target.cost import load_timing, store_timing
from hfusion_xdsl.target.instructions import Instruction, Timing

CONTIGUOUS = frozenset(
    [LoadDist.NORM, StoreDist.NORM_B8, StoreDist.NORM_B16, StoreDist.NORM_B32, StoreDist.NORM_B64]
)
_NEVER_UNALIGNED = frozenset(
    [
        *(LoadDist.BRC_B8, LoadDist.BRC_B16, LoadDist.BRC_B32, LoadDist.BRC_B64),
        *(StoreDist.ONEPT_B8, StoreDist.ONEPT_B16, StoreDist.ONEPT_B32, LoadDist.DINTLV_B32),
    ]
)
_ROUTINES = hivm.RoutineOperation | hivm.CopyOp | ave.VModOp | ave.VModUIOp | ave.VDivFHPOp


def is_instruction(op: Operation, target: Target) -> bool:
    """Whether the vector unit runs an op. A `membar` has no entry, since it holds no port."""
    return type(op) in target.instruction_set.by_op or isinstance(op, ave.MembarOp)


def is_unaligned(op: Operation) -> bool:
    """Whether an op goes through an unaligned register. Some patterns ignore the mark."""
    if isinstance(op, ave.VLoadOp | ave.MaskedStoreOp):
        return op.unaligned and op.pattern.data not in _NEVER_UNALIGNED
    return False


def takes_pairs(op: Operation) -> bool:
    """Whether an op has a vector of i64, which the vendor holds in a pair of registers."""
    vectors = (v for v in (*op.results, *op.operands) if isinstance(v.type, VectorType))
    return any(element_of(value.type) == i64 for value in vectors)


def routine_of(op: Operation) -> str | None:
    """A short name, if the vendor lowers an op to a call of its library that is not DMA."""
    if takes_pairs(op):
        return "i64 ops"
    divides = isinstance(op, ave.VDivOp) and isinstance(element_of(op.res.type), IntegerType)
    return op.name.rpartition(".")[2] if divides or isinstance(op, _ROUTINES) else None


def lane_kind(op: Operation) -> Kind | None:
    """The kind of an op's first vector result, or else of its first vector operand."""
    vectors = (v for v in (*op.results, *op.operands) if isinstance(v.type, VectorType))
    return next((kind_of(value.type) for value in vectors), None)


def entry_of(op: Operation, target: Target) -> Instruction | None:
    """An op may have an entry for each kind. Of those that fit, the last wins, as in selection."""
    if (last := target.instruction_set.by_op.get(type(op))) is None:
        return None
    kind, entries = lane_kind(op), reversed(target.instructions)
    return next((entry for entry in entries if entry.op is last.op and kind in entry.kinds), last)


def timing_of(op: Operation, target: Target) -> Timing | None:
    """`None` for an op with no entry: scalar ops, views and bitcasts are free."""
    if (entry := entry_of(op, target)) is None or (kind := lane_kind(op)) is None:
        return None
    if isinstance(op, ave.VLoadOp):
        return load_timing(target, op.pattern.data, is_unaligned(op))
    if isinstance(op, ave.MaskedStoreOp):
        return store_timing(target, is_unaligned(op))
    return target.instruction_set.timing(entry, kind)
