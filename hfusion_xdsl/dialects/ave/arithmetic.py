"""Arithmetic, lane by lane. Lanes that `mask` leaves out are undefined in the result."""

from typing import ClassVar

from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from hfusion_xdsl.dialects.ave.lanewise import (
    BinaryOperation,
    ScalarShiftOperation,
    T,
    TernaryOperation,
    UnaryOperation,
    VectorScalarOperation,
    VectorShiftOperation,
    syntax,
)
from hfusion_xdsl.dialects.ave.types import (
    MASK,
    FitsRegisters,
)
from hfusion_xdsl.dialects.hivm import Cast, CastAttr


@irdl_op_definition
class VAbsOp(UnaryOperation):
    """`res[i] = |src[i]|`"""

    name = "ave.hir.vabs"


@irdl_op_definition
class VNegOp(UnaryOperation):
    """`res[i] = -src[i]`"""

    name = "ave.hir.vneg"


@irdl_op_definition
class VNotOp(UnaryOperation):
    """`res[i] = ~src[i]`"""

    name = "ave.hir.vnot"


@irdl_op_definition
class VExpOp(UnaryOperation):
    """`res[i] = exp(src[i])`"""

    name = "ave.hir.vexp"
    KIND: ClassVar = "floats"


@irdl_op_definition
class VLnOp(UnaryOperation):
    """`res[i] = ln(src[i])`"""

    name = "ave.hir.vln"
    KIND: ClassVar = "floats"


@irdl_op_definition
class VSqrtOp(UnaryOperation):
    """`res[i] = sqrt(src[i])`"""

    name = "ave.hir.vsqrt"
    KIND: ClassVar = "floats"


@irdl_op_definition
class VRsqrtOp(UnaryOperation):
    """`res[i] = 1 / sqrt(src[i])`"""

    name = "ave.hir.vrsqrt"
    KIND: ClassVar = "floats"


@irdl_op_definition
class VReluOp(UnaryOperation):
    """`res[i] = max(src[i], 0)`"""

    name = "ave.hir.vrelu"


@irdl_op_definition
class VAddOp(BinaryOperation):
    """`res[i] = lhs[i] + rhs[i]`"""

    name = "ave.hir.vadd"


@irdl_op_definition
class VSubOp(BinaryOperation):
    """`res[i] = lhs[i] - rhs[i]`"""

    name = "ave.hir.vsub"


@irdl_op_definition
class VMulOp(BinaryOperation):
    """`res[i] = lhs[i] * rhs[i]`"""

    name = "ave.hir.vmul"


@irdl_op_definition
class VDivOp(BinaryOperation):
    """`res[i] = lhs[i] / rhs[i]`"""

    name = "ave.hir.vdiv"

    cast = prop_def(CastAttr, default_value=CastAttr(Cast.SIGNED))


@irdl_op_definition
class VDivFOp(BinaryOperation):
    """`res[i] = lhs[i] / rhs[i]`, which the vendor does not lower."""

    name = "ave.hir.vdivf"


@irdl_op_definition
class VDivFHPOp(BinaryOperation):
    """`res[i] = lhs[i] / rhs[i]`, by a library routine of high precision."""

    name = "ave.hir.vdivfhp"
    KIND: ClassVar = "floats"


@irdl_op_definition
class VModOp(BinaryOperation):
    """`res[i] = lhs[i] % rhs[i]`, signed."""

    name = "ave.hir.vmod"


@irdl_op_definition
class VModUIOp(BinaryOperation):
    """`res[i] = lhs[i] % rhs[i]`, unsigned."""

    name = "ave.hir.vmodui"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VMinOp(BinaryOperation):
    """`res[i] = min(lhs[i], rhs[i])`, signed; NaN wins."""

    name = "ave.hir.vmin"


@irdl_op_definition
class VMaxOp(BinaryOperation):
    """`res[i] = max(lhs[i], rhs[i])`, signed; NaN wins."""

    name = "ave.hir.vmax"


@irdl_op_definition
class VSMinOp(BinaryOperation):
    """`res[i] = min(lhs[i], rhs[i])`, signed."""

    name = "ave.hir.vsmin"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VSMaxOp(BinaryOperation):
    """`res[i] = max(lhs[i], rhs[i])`, signed."""

    name = "ave.hir.vsmax"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VUMinOp(BinaryOperation):
    """`res[i] = min(lhs[i], rhs[i])`, unsigned."""

    name = "ave.hir.vumin"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VUMaxOp(BinaryOperation):
    """`res[i] = max(lhs[i], rhs[i])`, unsigned."""

    name = "ave.hir.vumax"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VAndOp(BinaryOperation):
    """`res[i] = lhs[i] & rhs[i]`"""

    name = "ave.hir.vand"


@irdl_op_definition
class VOrOp(BinaryOperation):
    """`res[i] = lhs[i] | rhs[i]`"""

    name = "ave.hir.vor"


@irdl_op_definition
class VXorOp(BinaryOperation):
    """`res[i] = lhs[i] ^ rhs[i]`"""

    name = "ave.hir.vxor"


@irdl_op_definition
class VSAddOp(BinaryOperation):
    """`res[i] = saturate(lhs[i] + rhs[i])`"""

    name = "ave.hir.vsadd"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VSSubOp(BinaryOperation):
    """`res[i] = saturate(lhs[i] - rhs[i])`"""

    name = "ave.hir.vssub"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VAbsDiffOp(BinaryOperation):
    """`res[i] = |lhs[i] - rhs[i]|`"""

    name = "ave.hir.vabs_diff"


@irdl_op_definition
class VExpDifOp(BinaryOperation):
    """`res[i] = exp(lhs[i] - rhs[i])`"""

    name = "ave.hir.vexpdif"
    KIND: ClassVar = "floats"


@irdl_op_definition
class VPReluOp(BinaryOperation):
    """`res[i] = lhs[i] > 0 ? lhs[i] : lhs[i] * rhs[i]`"""

    name = "ave.hir.vprelu"


@irdl_op_definition
class VRndOp(BinaryOperation):
    """A rounding of `lhs` by `rhs`, whose meaning the vendor does not publish."""

    name = "ave.hir.vrnd"


@irdl_op_definition
class VAddsOp(VectorScalarOperation):
    """`res[i] = src[i] + scalar`"""

    name = "ave.hir.vadds"


@irdl_op_definition
class VMulsOp(VectorScalarOperation):
    """`res[i] = src[i] * scalar`"""

    name = "ave.hir.vmuls"


@irdl_op_definition
class VMinsOp(VectorScalarOperation):
    """`res[i] = min(src[i], scalar)`, signed; NaN wins."""

    name = "ave.hir.vmins"


@irdl_op_definition
class VMaxsOp(VectorScalarOperation):
    """`res[i] = max(src[i], scalar)`, signed; NaN wins."""

    name = "ave.hir.vmaxs"


@irdl_op_definition
class VSMinsOp(VectorScalarOperation):
    """`res[i] = min(src[i], scalar)`, signed."""

    name = "ave.hir.vsmins"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VSMaxsOp(VectorScalarOperation):
    """`res[i] = max(src[i], scalar)`, signed."""

    name = "ave.hir.vsmaxs"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VUMinsOp(VectorScalarOperation):
    """`res[i] = min(src[i], scalar)`, unsigned."""

    name = "ave.hir.vumins"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VUMaxsOp(VectorScalarOperation):
    """`res[i] = max(src[i], scalar)`, unsigned."""

    name = "ave.hir.vumaxs"
    KIND: ClassVar = "integers"


@irdl_op_definition
class VLRelusOp(VectorScalarOperation):
    """`res[i] = src[i] > 0 ? src[i] : src[i] * scalar`"""

    name = "ave.hir.vlrelus"


@irdl_op_definition
class VShlOp(VectorShiftOperation):
    """`res[i] = src[i] << amount[i]`"""

    name = "ave.hir.vshl"


@irdl_op_definition
class VShrOp(VectorShiftOperation):
    """`res[i] = src[i] >> amount[i]`, logical unless `signed`."""

    name = "ave.hir.vshr"


@irdl_op_definition
class VShlsOp(ScalarShiftOperation):
    """`res[i] = src[i] << amount`"""

    name = "ave.hir.vshls"


@irdl_op_definition
class VShrsOp(ScalarShiftOperation):
    """`res[i] = src[i] >> amount`, logical unless `signed`."""

    name = "ave.hir.vshrs"


@irdl_op_definition
class VMulaOp(TernaryOperation):
    """`res[i] = acc[i] + lhs[i] * rhs[i]`"""

    name = "ave.hir.vmula"


@irdl_op_definition
class MullOp(IRDLOperation):
    """`low[i]`, `high[i]` = the low and high halves of `lhs[i] * rhs[i]`"""

    name = "ave.hir.mull"

    lhs = operand_def(T)
    rhs = operand_def(T)
    mask = operand_def(MASK)
    pass_thru = opt_operand_def(T)
    low = result_def(T)
    high = result_def(T)

    traits = traits_def(Pure(), FitsRegisters())
    assembly_format = syntax("lhs rhs mask", "lhs mask")
