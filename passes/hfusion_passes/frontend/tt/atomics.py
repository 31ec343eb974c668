"""Triton's atomics, at offsets into one root."""

from xdsl.dialects.builtin import TensorType, i1, i8, i64
from xdsl.ir import SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion, tt
from hfusion_xdsl.dialects.atomics import (
    REDUCE_KINDS,
    TRITON_KINDS,
    kind_of_reduce,
    uses_old_values,
)
from hfusion_xdsl.dialects.hfusion import AtomicKind
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element

from .accesses import Place
from .build import Builder, bits_of

_ON_BOOLEANS = {
    AtomicKind.ADD: AtomicKind.XOR,
    AtomicKind.MAX: AtomicKind.AND,
    AtomicKind.MIN: AtomicKind.OR,
}
"""For i1, in which true is -1, the kind that does the same to bytes 0 and 1."""


Update = tt.AtomicRMWOp | tt.AtomicCASOp | tt.DescriptorReduceOp


def _described(new: Builder, op: Update, like: SSAValue) -> tuple[AtomicKind, list[SSAValue]]:
    if isinstance(op, tt.AtomicCASOp):
        return AtomicKind.CAS, [op.cmp, op.val]
    if isinstance(op, tt.AtomicRMWOp):
        return TRITON_KINDS[op.kind.keyword], [op.val]
    if (kind := kind_of_reduce(op)) is None:
        raise CompileError(REDUCE_KINDS, op)
    return kind, [new.reshape(op.src, shape_of(like.type))]


def atomic(new: Builder, place: Place, op: Update, other: SSAValue) -> SSAValue:
    """Gives what memory held, and `other` in the masked-off lanes."""
    kind, inputs = _described(new, op, other)
    if is_boolean := element_of(other.type) == i1:
        kind, inputs = _ON_BOOLEANS.get(kind, kind), [new.resize(x, i8, False) for x in inputs]
    if bits_of(inputs[0].type) != bits_of(place.element):
        raise CompileError(
            f"cannot lower an atomic of {element_of(other.type)} on an array of {place.element}: "
            "pass the array with a type of that width",
            op,
        )
    lane = TensorType(i64, [1])
    mask = place.mask or new.constant(1, with_element(other.type, i1))
    indices, mask, *inputs = (new.spread(x, lane) for x in (place.indices(new), mask, *inputs))
    found = new.value(hfusion.IndirectAtomicOp(kind, place.root, indices, mask, inputs))
    if not uses_old_values(op):
        return other
    if not isa(other.type, TensorType):
        found = new.only_element(found)
    if is_boolean:
        found = new.compare("ne", found, new.constant(0, found.type))
    return found if place.mask is None else new.select(place.mask, found, other)
