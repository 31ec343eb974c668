"""The ops that compute nothing: printing, checking, waiting and naming."""

from xdsl.dialects.builtin import BoolAttr, IndexType, StringAttr, SymbolRefAttr
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
)

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.structured import Value


@irdl_op_definition
class PrintOp(IRDLOperation):
    """Prints a value from the device.

    Syntax: `hfusion.print "x = " {hex = false} %x : tensor<4xf32>`
    """

    name = "hfusion.print"

    value = operand_def()
    prefix = prop_def(StringAttr)
    hex = prop_def(BoolAttr)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$prefix attr-dict $value `:` type($value)"

    def __init__(self, value: Value, prefix: str = "", hex: bool = False):
        properties = {"prefix": StringAttr(prefix), "hex": BoolAttr.from_bool(hex)}
        super().__init__(operands=[value], properties=properties)


@irdl_op_definition
class AssertOp(IRDLOperation):
    """Stops the device with a message unless every element is true.

    Syntax: `hfusion.assert "out of range" %ok : tensor<4xi1>`
    """

    name = "hfusion.assert"

    condition = operand_def()
    msg = prop_def(StringAttr)

    assembly_format = "$msg attr-dict $condition `:` type($condition)"

    def __init__(self, condition: Value, message: str = ""):
        super().__init__(operands=[condition], properties={"msg": StringAttr(message)})

    def verify_(self) -> None:
        shapes.expect_integers("conditions", self.condition.type)


@irdl_op_definition
class BarrierOp(IRDLOperation):
    """Waits for all pipelines of the core.

    Syntax: `hfusion.barrier`
    """

    name = "hfusion.barrier"

    assembly_format = "attr-dict"

    def __init__(self):
        super().__init__()


@irdl_op_definition
class SymbolicDimOp(IRDLOperation):
    """A size that is known only by its name.

    Syntax: `%n = hfusion.symbolic_dim @rows : index`
    """

    name = "hfusion.symbolic_dim"

    result = result_def(IndexType)
    symbol = prop_def(SymbolRefAttr, prop_name="symbolName")

    assembly_format = "$symbolName attr-dict `:` type($result)"

    def __init__(self, symbol: str):
        super().__init__(
            result_types=[IndexType()], properties={"symbolName": SymbolRefAttr(symbol)}
        )
