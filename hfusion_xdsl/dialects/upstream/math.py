"""The `math` ops that came after MLIR 19. Each takes scalars, tensors or vectors."""

from abc import ABC
from typing import ClassVar, Self

from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.dialects.builtin import AnyFloat, i1
from xdsl.ir import SSAValue
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.structured import Value


class _OnFloats(IRDLOperation, ABC):
    fastmath = prop_def(FastMathFlagsAttr, default_value=FastMathFlagsAttr("none"))

    traits = traits_def(Pure())

    def verify_(self) -> None:
        type = self.operand_types[0]
        if type.name == "memref" or not isinstance(shapes.element_of(type), AnyFloat):
            raise VerifyException(f"works on floats, but has {type}")


class ClassifyOperation(_OnFloats, ABC):
    """Tells, as an `i1`, whether a float is of some class."""

    operand = operand_def()
    result = result_def()

    def __init__(self, operand: Value):
        type = shapes.with_element(SSAValue.get(operand).type, i1)
        super().__init__(operands=[operand], result_types=[type])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name, flags = parser.parse_unresolved_operand(), FastMathFlagsAttr("none")
        if parser.parse_optional_keyword("fastmath"):
            flags = FastMathFlagsAttr(FastMathFlagsAttr.parse_parameter(parser))
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        op = cls(parser.resolve_operand(name, parser.parse_type()))
        op.fastmath, op.attributes = flags, attributes
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.operand)
        if self.fastmath.data:
            printer.print_string(" fastmath")
            self.fastmath.print_parameter(printer)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_attribute(self.operand.type)

    def verify_(self) -> None:
        super().verify_()
        expected = [shapes.with_element(self.operand.type, i1)]
        shapes.expect_types("the result type", self.result_types, expected)


@irdl_op_definition
class IsNaNOp(ClassifyOperation):
    """Whether a float is a NaN."""

    name = "upstream.isnan"


@irdl_op_definition
class IsInfOp(ClassifyOperation):
    """Whether a float is an infinity of either sign."""

    name = "upstream.isinf"


@irdl_op_definition
class IsFiniteOp(ClassifyOperation):
    """Whether a float is neither an infinity nor a NaN."""

    name = "upstream.isfinite"


@irdl_op_definition
class IsNormalOp(ClassifyOperation):
    """Whether a float is finite, and neither zero nor subnormal."""

    name = "upstream.isnormal"


@irdl_op_definition
class ClampFOp(_OnFloats):
    """`maximumf(minimumf(value, max), min)`, written `math.clampf %x to [%min, %max] : f32`."""

    name = "upstream.clampf"

    T: ClassVar = VarConstraint("T", AnyAttr())

    value = operand_def(T)
    min = operand_def(T)
    max = operand_def(T)
    result = result_def(T)

    assembly_format = (
        "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict"
        "`:` type($result)"
    )

    def __init__(self, value: Value, min: Value, max: Value):
        super().__init__(operands=[value, min, max], result_types=[SSAValue.get(value).type])


OPERATIONS = [IsNaNOp, IsInfOp, IsFiniteOp, IsNormalOp, ClampFOp]
