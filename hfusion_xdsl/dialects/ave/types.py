"""The types of registers and masks, and the constraints that ops put on them."""

from dataclasses import dataclass
from typing import Literal

from xdsl.dialects.builtin import (
    DictionaryAttr,
    FixedBitwidthType,
    IndexType,
    IntegerAttr,
    IntegerType,
    ModuleOp,
    VectorType,
    i1,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import AttrConstraint, VerificationContext
from xdsl.traits import OpTrait
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl import convention

REGISTER_BYTES = 256
"""On the A5."""
REGISTER_WIDTHS = (64, 128, 256, 512)
"""The bytes that a register of another target may have."""

Value = SSAValue | Operation
"""An operand for a constructor: a value, or an op with one result."""


def bits(type: Attribute) -> int:
    """The width of a scalar type, or of the elements of a vector type."""
    element = type.element_type if isa(type, VectorType) else type
    if isinstance(element, IndexType):
        return 64
    if not isinstance(element, FixedBitwidthType):
        raise VerifyException(f"needs integers or floats, but has {type}")
    return element.bitwidth


def register_type(element: Attribute, register_bytes: int = REGISTER_BYTES) -> VectorType:
    """The vector of `element` that fills a register."""
    return VectorType(element, [register_bytes * 8 // bits(element)])


def mask_type(lanes: int) -> VectorType:
    """The mask of a register that has so many lanes."""
    return VectorType(i1, [lanes])


def element_type(value: Value) -> Attribute:
    """The type of a vector value's elements."""
    return SSAValue.get(value, type=VectorType).type.element_type


@dataclass(frozen=True)
class RegisterConstraint(AttrConstraint[VectorType]):
    """A vector of one dimension. Its length depends on the target: see `FitsRegisters`."""

    def verify(self, attr: Attribute, constraint_context: VerificationContext) -> None:
        if not isa(attr, VectorType) or attr.get_num_dims() > 1:
            raise VerifyException(f"expected a vector of one dimension, but got {attr}")

    def mapping_type_vars(self, type_var_mapping: object) -> AttrConstraint[VectorType]:
        return self


@dataclass(frozen=True)
class MaskConstraint(RegisterConstraint):
    """A vector of `i1`."""

    def verify(self, attr: Attribute, constraint_context: VerificationContext) -> None:
        if not isa(attr, VectorType) or attr.element_type != i1:
            raise VerifyException(f"expected a mask, a vector of i1, but got {attr}")
        super().verify(attr, constraint_context)


REGISTER = RegisterConstraint()
MASK = MaskConstraint()


class FitsRegisters(OpTrait):
    """Each vector of an op fits in a register of its module's target. The vendor holds 64-bit data
    in a pair of them."""

    def verify(self, op: Operation) -> None:
        width = _register_bytes(op)
        for type in (*op.operand_types, *op.result_types):
            if isa(type, VectorType):
                lanes = width * 8 // min(max(bits(type), 8), 32)
                if type.element_count() > lanes:
                    raise VerifyException(
                        f"{type} does not fit in a register, which has {lanes} lanes"
                    )


def _register_bytes(op: Operation) -> int:
    if not isinstance(op.get_toplevel_object(), ModuleOp):
        return max(REGISTER_WIDTHS)  # It may yet go into any module.
    recorded = convention.recorded_target(op)
    width = recorded.data.get("register_bytes") if isinstance(recorded, DictionaryAttr) else None
    return width.value.data if isinstance(width, IntegerAttr) else REGISTER_BYTES


Kind = Literal["integers", "floats"]


def check_kind(value: SSAValue, kind: Kind | None) -> None:
    """Refuse a vector that holds floats where integers are needed, or the reverse."""
    if kind and isinstance(element_type(value), IntegerType) != (kind == "integers"):
        raise VerifyException(f"needs a vector of {kind}, but has {value.type}")


def check_scalar(scalar: SSAValue, vector: SSAValue) -> None:
    """Refuse a scalar that is not of the vector's element type."""
    if scalar.type != element_type(vector):
        raise VerifyException(
            f"needs a scalar of the element type of {vector.type}, but has {scalar.type}"
        )
