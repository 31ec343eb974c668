"""Casts, and the functions of one element that `arith` and `math` lack."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import BoolAttr, IntegerAttr, StringAttr, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import (
    AnyAttr,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._syntax import (
    Int32,
    TritonOperation,
    expect_kind,
    expect_type,
    type_of,
)
from hfusion_xdsl.dialects.tt.enums import PropagateNan, RoundingMode
from hfusion_xdsl.dialects.tt.types import is_pointer

_SAME = VarConstraint("T", AnyAttr())


class CastOperation(TritonOperation, ABC):
    """A constructor takes the result's type, or only its element type."""

    src = operand_def()
    result = result_def()

    traits = traits_def(Pure())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"

    def __init__(self, src: Value, type: Attribute):
        super().__init__(
            operands=[src], result_types=[with_element(type_of(src), element_of(type))]
        )

    def _expect(self, source: Sequence[str], result: Sequence[str]) -> None:
        expect_kind("the source", self.src.type, *source)
        expect_kind("the result", self.result.type, *result)
        same_shape = with_element(self.src.type, element_of(self.result.type))
        expect_type("the result", self.result.type, same_shape)


@irdl_op_definition
class IntToPtrOp(CastOperation):
    """The pointer to an address.

    Syntax: `%r = tt.int_to_ptr %address : i64 -> !tt.ptr<f32>`
    """

    name = "tt.int_to_ptr"

    def check(self) -> None:
        self._expect(["integers"], ["pointers"])
        shapes.expect_element("the source", self.src.type, "an address", i64)


@irdl_op_definition
class PtrToIntOp(CastOperation):
    """A pointer's address, in bytes.

    Syntax: `%r = tt.ptr_to_int %p : !tt.ptr<f32> -> i64`
    """

    name = "tt.ptr_to_int"

    def __init__(self, src: Value, type: Attribute = i64):
        super().__init__(src, type)

    def check(self) -> None:
        self._expect(["pointers"], ["integers"])
        shapes.expect_element("the result", self.result.type, "an address", i64)


@irdl_op_definition
class BitcastOp(CastOperation):
    """The same bits as another type of that width, or the same address as another pointer.

    Syntax: `%r = tt.bitcast %p : !tt.ptr<i8> -> !tt.ptr<f32>`
    """

    name = "tt.bitcast"

    def check(self) -> None:
        if is_pointer(self.src.type):
            return self._expect(["pointers"], ["pointers"])
        self._expect(["floats", "integers"], ["floats", "integers"])
        shapes.expect_same_width(self.src.type, self.result.type)


@irdl_op_definition
class FpToFpOp(CastOperation):
    """Converts between floats. One that narrows says how it rounds.

    Syntax: `%r = tt.fp_to_fp %x, rounding = rtz : tensor<4xf32> -> tensor<4xf16>`
    """

    name = "tt.fp_to_fp"
    ENUMS: ClassVar = ("rounding",)

    rounding = opt_prop_def(Int32)

    assembly_format = (
        "$src attr-dict (`,` `rounding` `=` custom<Keyword>($rounding)^)?"
        " `:` type($src) `->` type($result)"
    )

    def __init__(self, src: Value, type: Attribute, rounding: RoundingMode | str | None = None):
        super().__init__(src, type)
        if rounding is not None:
            self.rounding = RoundingMode.attr(rounding)

    def check(self) -> None:
        self._expect(["floats"], ["floats"])
        before, after = (getattr(element_of(v.type), "bitwidth") for v in (self.src, self.result))  # noqa: B009
        if after < before and self.rounding is None:
            raise VerifyException("narrows, so it needs a rounding mode")


class _Uniform(TritonOperation, ABC):
    """Its operands and its result have one type."""

    KIND: ClassVar[str] = "floats"

    result = result_def(_SAME)

    traits = traits_def(Pure())

    def __init__(self, *operands: Value):
        super().__init__(operands=operands, result_types=[type_of(operands[0])])

    def check(self) -> None:
        expect_kind("the result", self.result.type, self.KIND)


@irdl_op_definition
class PreciseSqrtOp(_Uniform):
    """The square root, correctly rounded.

    Syntax: `%r = tt.precise_sqrt %x : tensor<4xf32>`
    """

    name = "tt.precise_sqrt"

    x = operand_def(_SAME)

    assembly_format = "$x attr-dict `:` type($x)"


@irdl_op_definition
class PreciseDivFOp(_Uniform):
    """The quotient, correctly rounded.

    Syntax: `%r = tt.precise_divf %x, %y : tensor<4xf32>`
    """

    name = "tt.precise_divf"

    x = operand_def(_SAME)
    y = operand_def(_SAME)

    assembly_format = "$x `,` $y attr-dict `:` type($x)"


@irdl_op_definition
class MulhiUIOp(_Uniform):
    """The high half of the unsigned product.

    Syntax: `%r = tt.mulhiui %x, %y : tensor<4xi32>`
    """

    name = "tt.mulhiui"
    KIND: ClassVar = "integers"

    x = operand_def(_SAME)
    y = operand_def(_SAME)

    assembly_format = "$x `,` $y attr-dict `:` type($x)"


@irdl_op_definition
class ClampFOp(_Uniform):
    """`max(min(x, high), low)`. A NaN in `x` stays only with `propagateNan = all`.

    Syntax: `%r = tt.clampf %x, %low, %high, propagateNan = none : tensor<4xf32>`
    """

    name = "tt.clampf"
    ENUMS: ClassVar = ("propagateNan",)

    x = operand_def(_SAME)
    min = operand_def(_SAME)
    max = operand_def(_SAME)
    propagate_nan = prop_def(Int32, prop_name="propagateNan")

    assembly_format = (
        "$x `,` $min `,` $max `,` `propagateNan` `=` custom<Keyword>($propagateNan)"
        " attr-dict `:` type($result)"
    )

    def __init__(self, x: Value, min: Value, max: Value, propagate_nan: bool = False):
        super().__init__(x, min, max)
        self.propagate_nan = PropagateNan.attr("all" if propagate_nan else "none")


@irdl_op_definition
class ModOp(TritonOperation):
    """The remainder, with the sign of the dividend.

    Syntax: `%r = tt.mod %a, %b : tensor<4xf32> tensor<4xf32> -> tensor<4xf32>`
    """

    name = "tt.mod"

    lhs = operand_def(_SAME)
    rhs = operand_def(_SAME)
    result = result_def(_SAME)

    traits = traits_def(Pure())
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs) type($rhs) `->` type($result)"

    def __init__(self, lhs: Value, rhs: Value):
        super().__init__(operands=[lhs, rhs], result_types=[type_of(lhs)])

    def check(self) -> None:
        expect_kind("the result", self.result.type, "floats", "integers")


@irdl_op_definition
class ExternElementwiseOp(TritonOperation):
    """Applies a function of the back end's library to each element.

    Syntax: `%r = tt.extern_elementwise %x {libname = "", libpath = "", pure = true,
    symbol = "__hmf_tanhf"} : (tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "tt.extern_elementwise"

    srcs = var_operand_def()
    result = result_def()
    libname = prop_def(StringAttr)
    libpath = prop_def(StringAttr)
    pure = prop_def(BoolAttr)
    symbol = prop_def(StringAttr)

    assembly_format = "$srcs attr-dict `:` functional-type($srcs, $result)"

    def __init__(
        self,
        srcs: Sequence[Value],
        symbol: str,
        type: Attribute,
        *,
        libname: str = "",
        libpath: str = "",
        pure: bool = True,
    ):
        """`type` is the result's, or only its element type."""
        super().__init__(
            operands=[srcs],
            result_types=[with_element(type_of(srcs[0]), element_of(type)) if srcs else type],
            properties={
                "libname": StringAttr(libname),
                "libpath": StringAttr(libpath),
                "pure": BoolAttr.from_bool(pure),
                "symbol": StringAttr(symbol),
            },
        )

    def check(self) -> None:
        expect_kind("the result", self.result.type)
        for type in self.operand_types:
            expect_kind("an operand", type)
            shapes.expect_shape("an operand", type, shape_of(self.result.type), "the result's")


@irdl_op_definition
class ElementwiseInlineAsmOp(TritonOperation):
    """Applies assembly code to each group of `packed_element` elements.

    Syntax: `%r = tt.elementwise_inline_asm "mov $0, $1" {constraints = "=r,r",
    packed_element = 1 : i32, pure = true} %x : tensor<4xi32> -> tensor<4xi32>`
    """

    name = "tt.elementwise_inline_asm"

    args = var_operand_def()
    result = var_result_def()
    asm_string = prop_def(StringAttr)
    constraints = prop_def(StringAttr)
    packed_element = prop_def(Int32)
    pure = prop_def(BoolAttr)

    assembly_format = "$asm_string attr-dict ($args^ `:` type($args))? `->` type($result)"

    def __init__(
        self,
        asm: str,
        constraints: str,
        args: Sequence[Value],
        result_types: Sequence[Attribute],
        pure: bool = True,
        pack: int = 1,
    ):
        super().__init__(
            operands=[args],
            result_types=[result_types],
            properties={
                "asm_string": StringAttr(asm),
                "constraints": StringAttr(constraints),
                "packed_element": IntegerAttr(pack, i32),
                "pure": BoolAttr.from_bool(pure),
            },
        )
