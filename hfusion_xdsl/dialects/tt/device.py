"""A program's place in the grid, printing, assertions and marks."""

from abc import ABC
from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, BoolAttr, StringAttr, TensorType, i1, i32
from xdsl.ir import Attribute
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._syntax import Dims, Int32, TritonOperation, dims, expect_kind
from hfusion_xdsl.dialects.tt.enums import ProgramDim


class GridOperation(TritonOperation, ABC):
    ENUMS: ClassVar = ("axis",)

    result = result_def(i32)
    axis = prop_def(Int32)

    traits = traits_def(Pure())
    assembly_format = "custom<Keyword>($axis) attr-dict `:` type($result)"

    def __init__(self, axis: int | str):
        super().__init__(result_types=[i32], properties={"axis": ProgramDim.attr(axis)})


@irdl_op_definition
class GetProgramIdOp(GridOperation):
    """This program's position on an axis of the grid.

    Syntax: `%r = tt.get_program_id x : i32`
    """

    name = "tt.get_program_id"


@irdl_op_definition
class GetNumProgramsOp(GridOperation):
    """The grid's length on an axis.

    Syntax: `%r = tt.get_num_programs y : i32`
    """

    name = "tt.get_num_programs"


@irdl_op_definition
class PrintOp(TritonOperation):
    """Prints a line for each element of each operand, or only the prefix if there is none.

    Syntax: `tt.print " x: " {hex = false, isSigned = array<i32: 1>} : %x : tensor<4xi32>`
    """

    name = "tt.print"

    args = var_operand_def()
    prefix = prop_def(StringAttr)
    hex = prop_def(BoolAttr)
    is_signed = prop_def(Dims, prop_name="isSigned")

    assembly_format = "$prefix attr-dict (`:` $args^ `:` type($args))?"

    def __init__(
        self,
        prefix: str,
        args: Sequence[Value] = (),
        hex: bool = False,
        is_signed: Sequence[bool] | None = None,
    ):
        signs = [True] * len(args) if is_signed is None else is_signed
        super().__init__(
            operands=[args],
            properties={
                "prefix": StringAttr(prefix),
                "hex": BoolAttr.from_bool(hex),
                "isSigned": dims([int(sign) for sign in signs]),
            },
        )

    def check(self) -> None:
        if self.args:
            shapes.expect_count("entries in isSigned", len(self.is_signed), len(self.args))
        for type in self.operand_types:
            expect_kind("an operand", type)


@irdl_op_definition
class AssertOp(TritonOperation):
    """Stops the kernel unless every element of the condition is true.

    Syntax: `tt.assert %ok, "out of range" : tensor<4xi1>`
    """

    name = "tt.assert"

    condition = operand_def()
    message = prop_def(StringAttr)

    assembly_format = "$condition `,` $message attr-dict `:` type($condition)"

    def __init__(self, condition: Value, message: str):
        super().__init__(operands=[condition], properties={"message": StringAttr(message)})

    def check(self) -> None:
        expect_kind("the condition", self.condition.type, "integers")
        shapes.expect_element("the condition", self.condition.type, "a mask", i1)


@irdl_op_definition
class AnnotationOp(TritonOperation):
    """Attaches attributes to a tensor, as `annotation.mark` does.

    Syntax: `tt.annotation %x {hivm.multi_buffer = 2 : i32} : tensor<4xf32>`
    """

    name = "tt.annotation"

    src = operand_def(TensorType)

    assembly_format = "$src attr-dict `:` type($src)"

    def __init__(self, src: Value, attributes: Mapping[str, Attribute]):
        super().__init__(operands=[src], attributes=attributes)


@irdl_op_definition
class CustomOp(TritonOperation):
    """A named request to the vendor's back end, by which cube and vector cores wait for each other.

    Syntax: `tt.custom "sync_block_all" {str_args = ["all", 1 : i32]}`
    """

    name = "tt.custom"

    args = var_operand_def()
    op_name = prop_def(StringAttr)
    str_args = prop_def(ArrayAttr)

    assembly_format = "$op_name attr-dict ($args^ `:` type($args))?"

    def __init__(self, op_name: str, str_args: Sequence[Attribute], args: Sequence[Value] = ()):
        properties = {"op_name": StringAttr(op_name), "str_args": ArrayAttr(str_args)}
        super().__init__(operands=[args], properties=properties)
