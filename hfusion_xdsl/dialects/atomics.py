"""One description for all the ways in which the tensor level spells an atomic on a memref."""

from typing import NamedTuple, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import AnyFloat, IntegerType, MemRefType, Signedness
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import hfusion, hivm, triton, tt
from hfusion_xdsl.dialects.hfusion import AtomicKind
from hfusion_xdsl.dialects.shapes import element_of, shape_of

TRITON_KINDS = {kind.value: kind for kind in AtomicKind if kind is not AtomicKind.NONE} | {
    "fadd": AtomicKind.ADD,
    "exch": AtomicKind.XCHG,
}
"""By the word that TTIR and dumps use."""

RMW_OPS = {
    **{"addf": "arith.addf", "addi": "arith.addi", "assign": None, "maximumf": "arith.maximumf"},
    **{"maxs": "arith.maxsi", "maxu": "arith.maxui", "minimumf": "arith.minimumf"},
    **{"mins": "arith.minsi", "minu": "arith.minui", "mulf": "arith.mulf", "muli": "arith.muli"},
    **{"ori": "arith.ori", "andi": "arith.andi"},
    **{"maxnumf": "arith.maxnumf", "minnumf": "arith.minnumf"},
}
"""The op of each kind of `memref.atomic_rmw`, in the order of MLIR 19's numbers."""
_RMW_ON_FLOATS = ("addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf")

_ON_FLOATS = (AtomicKind.ADD, AtomicKind.MAX, AtomicKind.MIN, AtomicKind.XCHG, AtomicKind.CAS)
ALWAYS_ATOMIC = (hfusion.IndirectAtomicOp, hfusion.AtomicCasOp, hfusion.AtomicXchgOp)
MAY_BE_ATOMIC = (hfusion.StoreOp, hivm.StoreOp, linalg.GenericOp)
"""These are atomic if they have an `atomic_kind`, or Triton's mark."""


class Atomic(NamedTuple):
    """An update of `memory`. The op's result, if it has one, is what the memory held before."""

    kind: AtomicKind
    memory: SSAValue
    inputs: tuple[SSAValue, ...]
    """The values. For `cas` the expected ones come first."""

    @property
    def is_float(self) -> bool:
        return isinstance(element_of(self.inputs[-1].type), AnyFloat)


def is_atomic(op: Operation) -> bool:
    """Whether an op of any level is an atomic. At `loops`, that is a store with a mark."""
    if isinstance(op, hfusion.StoreOp | hivm.StoreOp):
        return op.atomic_kind is not None and op.atomic_kind.data != "none"
    is_marked = triton.ATOMIC in op.attributes or convention.ATOMIC in op.attributes
    others = (tt.AtomicOperation, tt.DescriptorReduceOp, memref.AtomicRMWOp)
    return is_marked or isinstance(op, (*ALWAYS_ATOMIC, *others))


def combiner_of(op: memref.AtomicRMWOp) -> str | None:
    """The name of the op that makes the new element from the old one and the value, if any."""
    kind = dict(enumerate(RMW_OPS)).get(op.kind.value.data)
    is_float = isinstance(op.value.type, AnyFloat)
    if kind is None or (kind != "assign" and is_float != (kind in _RMW_ON_FLOATS)):
        raise VerifyException(f"has no kind {kind or op.kind.value.data} for {op.value.type}")
    return RMW_OPS[kind]


REDUCE_KINDS = "a descriptor reduces by add, min or max, and integers also by and, or and xor"


def kind_of_reduce(op: tt.DescriptorReduceOp) -> AtomicKind | None:
    """`None` if it has no meaning here, for which `REDUCE_KINDS` is the message."""
    element = element_of(cast(tt.TensorDescType, op.desc.type).block)
    word = tt.DescriptorReduceKind.of(op.kind).keyword
    is_unsigned = isa(element, IntegerType) and element.signedness.data is Signedness.UNSIGNED
    kind = TRITON_KINDS.get("u" + word if is_unsigned and word in ("min", "max") else word)
    return None if isinstance(element, AnyFloat) and kind not in _ON_FLOATS else kind


def swaps_input(op: Operation) -> bool:
    """Whether an op leaves the old values in its first operand."""
    return isinstance(op, hfusion.AtomicXchgOp) and isinstance(op.operands[0].type, MemRefType)


def uses_old_values(op: Operation) -> bool:
    return swaps_input(op) or any(result.first_use for result in op.results)


def atomic_of(op: Operation) -> Atomic | None:
    """`None` for any other op, and for a malformed atomic, for which `FORM` is the message."""
    if (found := _spelled(op)) is None or not isinstance(found.memory.type, MemRefType):
        return None
    kind, memory, inputs = found
    if len(inputs) != 1 + (kind is AtomicKind.CAS) or (found.is_float and kind not in _ON_FLOATS):
        return None
    forms = {(element_of(v.type), len(shape_of(v.type))) for v in (memory, *inputs)}
    return found if len(forms) == 1 or isinstance(op, hfusion.IndirectAtomicOp) else None


FORM = "an atomic needs a memref, and values of its rank and type, which must suit its kind"


def _spelled(op: Operation) -> Atomic | None:
    if isinstance(op, hfusion.IndirectAtomicOp):
        return Atomic(op.atomic_kind.data, op.memory, tuple(op.inputs))
    if isinstance(op, hfusion.AtomicCasOp | hfusion.AtomicXchgOp):
        kind = AtomicKind.CAS if isinstance(op, hfusion.AtomicCasOp) else AtomicKind.XCHG
        return Atomic(kind, op.memory, tuple(op.inputs))
    if isinstance(op, hfusion.StoreOp | hivm.StoreOp) and op.atomic_kind and is_atomic(op):
        return Atomic(AtomicKind(op.atomic_kind.data.value), op.operands[1], (op.operands[0],))
    if isinstance(op, linalg.GenericOp) and (mark := op.attributes.get(triton.ATOMIC)):
        # The vendor's compiler goes by the mark too, and not by the region.
        kind = TRITON_KINDS.get(str(getattr(mark, "data", "")))
        is_pointwise = all(each.data.is_minor_identity() for each in op.indexing_maps)
        if kind and is_pointwise and tuple(op.inputs[:1]) == tuple(op.outputs):
            return Atomic(kind, op.inputs[0], tuple(op.inputs[1:]))
    return None


def adds_floats(op: Operation) -> bool:
    """Whether an op is an atomic whose result depends, by rounding, on who comes first."""
    if isinstance(op, tt.AtomicRMWOp):
        return op.kind is tt.RMWOp.FADD
    if isinstance(op, tt.DescriptorReduceOp):
        is_float = isinstance(element_of(op.src.type), AnyFloat)
        return is_float and kind_of_reduce(op) is AtomicKind.ADD
    return (found := atomic_of(op)) is not None and found.kind is AtomicKind.ADD and found.is_float
