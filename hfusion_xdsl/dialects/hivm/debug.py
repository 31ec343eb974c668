"""Prints and assertions on the device."""

from xdsl.dialects.builtin import BoolAttr, StringAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
)
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.hivm.attributes import AddressSpaceAttr, CoreTypeAttr


@irdl_op_definition
class DebugOp(IRDLOperation):
    """By `debugtype`: `print` a scalar or a buffer after `prefix`, or `assert` that none is 0."""

    name = "hivm.hir.debug"

    value = operand_def()
    debugtype = prop_def(StringAttr)
    prefix = prop_def(StringAttr)
    hex = prop_def(BoolAttr)
    tcoretype = opt_prop_def(CoreTypeAttr)
    memscope = opt_prop_def(AddressSpaceAttr)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "attr-dict $value `:` type($value)"

    def __init__(self, debugtype: str, prefix: str, value: SSAValue, hex: bool = False):
        texts = {"debugtype": StringAttr(debugtype), "prefix": StringAttr(prefix)}
        super().__init__(operands=[value], properties={**texts, "hex": BoolAttr.from_bool(hex)})

    @property
    def prints(self) -> bool:
        return self.debugtype.data == "print"

    def verify_(self) -> None:
        if self.debugtype.data == "assert":
            shapes.expect_integers("conditions", self.value.type)
        elif not self.prints:
            raise VerifyException(f'is a "print" or an "assert", not {self.debugtype}')


@irdl_op_definition
class InitDebugOp(IRDLOperation):
    """Open the buffer through which prints and assertions reach the host."""

    name = "hivm.hir.init_debug"

    assembly_format = "attr-dict"

    def __init__(self):
        super().__init__()


@irdl_op_definition
class FinishDebugOp(IRDLOperation):
    """Flush that buffer."""

    name = "hivm.hir.finish_debug"

    assembly_format = "attr-dict"

    def __init__(self):
        super().__init__()
