"""The ops that work on each element alone."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import AnyFloat, BoolAttr, TensorType, i1
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.hfusion.attributes import (
    AtomicKind,
    AtomicKindAttr,
    BinaryFn,
    BinaryFnAttr,
    CompareFn,
    CompareFnAttr,
    RoundMode,
    RoundModeAttr,
    TernaryFn,
    TernaryFnAttr,
    TypeFn,
    TypeFnAttr,
    UnaryFn,
    UnaryFnAttr,
    UnsignedMode,
    UnsignedModeAttr,
)
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import ElementwiseOperation, Value, flag

_ON_INTEGERS = {"absi", "shli", "shrsi", "shrui", "ceildivsi", "ceildivui", "floordivsi", "powi"}
_ON_EITHER = {"relu", "rec", "vnot", "vor", "vand", "vxor", "mod", "modui"}


class _Converting(ElementwiseOperation, ABC):
    """An op that converts its inputs to the element type of its output."""

    cast = opt_prop_def(TypeFnAttr)

    @property
    def type_fn(self) -> TypeFn:
        return self.cast.data if self.cast else TypeFn.CAST_SIGNED

    def verify_function(self, function: str) -> None:
        if function not in _ON_EITHER:
            self.expect_kind(function, floats=function not in _ON_INTEGERS)


@irdl_op_definition
class ElemwiseUnaryOp(_Converting):
    """Applies `fun` (by default `sqrt`) to each element. `relu` keeps NaN, `rec` is `1/x`, and
    `vnot` is bitwise.

    Syntax: `%r = hfusion.elemwise_unary {fun = #hfusion.unary_fn<relu>}
    ins(%x : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.elemwise_unary"
    ARITY: ClassVar = 1

    fun = opt_prop_def(UnaryFnAttr)

    def __init__(self, function: UnaryFn | str, inputs: Sequence[Value], init: Value):
        super().__init__(inputs, init, fun=UnaryFnAttr(UnaryFn(function)))

    @property
    def function(self) -> UnaryFn:
        return self.fun.data if self.fun else UnaryFn.SQRT

    def verify_elements(self) -> None:
        self.verify_function(self.function)


@irdl_op_definition
class ElemwiseBinaryOp(_Converting):
    """Applies `fun` (by default `vand`) to each pair of elements. NaN wins in `minf` and `maxf`
    and loses in `minnumf` and `maxnumf`; `mod` has the sign of the dividend.

    Syntax: `%r = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxf>}
    ins(%a, %b : tensor<4xf32>, f32) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.elemwise_binary"
    ARITY: ClassVar = 2

    fun = opt_prop_def(BinaryFnAttr)

    def __init__(self, function: BinaryFn | str, inputs: Sequence[Value], init: Value):
        super().__init__(inputs, init, fun=BinaryFnAttr(BinaryFn(function)))

    @property
    def function(self) -> BinaryFn:
        return self.fun.data if self.fun else BinaryFn.VAND

    def verify_elements(self) -> None:
        self.verify_function(self.function)


@irdl_op_definition
class ElemwiseTernaryOp(_Converting):
    """Applies `fun` to each three elements: `select` (the default), or `fma`, which is `a*b + c`.

    Syntax: `%r = hfusion.elemwise_ternary {fun = #hfusion.ternary_fn<fma>}
    ins(%a, %b, %c : tensor<4xf32>, f32, f32) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.elemwise_ternary"
    ARITY: ClassVar = 3

    fun = opt_prop_def(TernaryFnAttr)

    def __init__(self, function: TernaryFn | str, inputs: Sequence[Value], init: Value):
        super().__init__(inputs, init, fun=TernaryFnAttr(TernaryFn(function)))

    @property
    def function(self) -> TernaryFn:
        return self.fun.data if self.fun else TernaryFn.SELECT


@irdl_op_definition
class CompareOp(ElementwiseOperation):
    """Compares each pair of elements by `compare_fn` (by default `veq`). The `vu...` functions
    are unsigned. With a NaN only `vne` is true.

    Syntax: `%r = hfusion.compare {compare_fn = #hfusion.compare_fn<vlt>}
    ins(%a, %b : tensor<4xf32>, f32) outs(%init : tensor<4xi1>) -> tensor<4xi1>`
    """

    name = "hfusion.compare"
    ARITY: ClassVar = 2

    compare_fn = opt_prop_def(CompareFnAttr)

    def __init__(self, function: CompareFn | str, inputs: Sequence[Value], init: Value):
        super().__init__(inputs, init, compare_fn=CompareFnAttr(CompareFn(function)))

    @property
    def function(self) -> CompareFn:
        return self.compare_fn.data if self.compare_fn else CompareFn.VEQ

    def verify_elements(self) -> None:
        first, second = self.inputs.types
        shapes.expect_element("the second input", second, "the first", first)
        shapes.expect_element("the output", self.outputs[0].type, "a condition", i1)


@irdl_op_definition
class SelectOp(ElementwiseOperation):
    """Takes the second input where the first is true, and the third elsewhere.

    Syntax: `%r = hfusion.select ins(%c, %a, %b : tensor<4xi1>, tensor<4xf32>, f32)
    outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.select"
    ARITY: ClassVar = 3

    def __init__(self, condition: Value, if_true: Value, if_false: Value, init: Value):
        super().__init__([condition, if_true, if_false], init)

    def verify_elements(self) -> None:
        condition, *choices = self.inputs.types
        shapes.expect_element("input 0", condition, "a condition", i1)
        for number, type in enumerate(choices, 1):
            shapes.expect_element(f"input {number}", type, "the output", self.outputs[0].type)


@irdl_op_definition
class CastOp(_Converting):
    """Converts each element, rounding by `round_mode` (by default `rint`, ties to even). `cast`
    and `unsigned_mode` say which side is unsigned. Integers wrap unless `enable_saturate` is set.

    Syntax: `%r = hfusion.cast {round_mode = #hfusion.round_mode<floor>}
    ins(%x : tensor<4xf32>) outs(%init : tensor<4xi32>) -> tensor<4xi32>`
    """

    name = "hfusion.cast"
    ARITY: ClassVar = 1

    round_mode = opt_prop_def(RoundModeAttr)
    unsigned_mode = opt_prop_def(UnsignedModeAttr)
    enable_overflow = opt_prop_def(BoolAttr)
    enable_saturate = opt_prop_def(BoolAttr)

    def __init__(
        self,
        input: Value,
        init: Value,
        mode: RoundMode | str = RoundMode.RINT,
        type_fn: TypeFn | str | None = None,
        signs: UnsignedMode | str | None = None,
        saturate: bool | None = None,
    ):
        super().__init__(
            [input],
            init,
            round_mode=RoundModeAttr(RoundMode(mode)),
            cast=None if type_fn is None else TypeFnAttr(TypeFn(type_fn)),
            unsigned_mode=None if signs is None else UnsignedModeAttr(UnsignedMode(signs)),
            enable_saturate=flag(saturate),
        )

    @property
    def mode(self) -> RoundMode:
        return self.round_mode.data if self.round_mode else RoundMode.RINT

    @property
    def signs(self) -> UnsignedMode:
        return self.unsigned_mode.data if self.unsigned_mode else UnsignedMode.SI2SI

    @property
    def saturate(self) -> bool:
        return bool(self.enable_saturate)

    @property
    def source_unsigned(self) -> bool:
        from_unsigned = (UnsignedMode.UI2SI, UnsignedMode.UI2UI)
        return self.type_fn == TypeFn.CAST_UNSIGNED or self.signs in from_unsigned

    @property
    def result_unsigned(self) -> bool:
        to_unsigned = (UnsignedMode.SI2UI, UnsignedMode.UI2UI)
        return self.type_fn == TypeFn.CAST_UNSIGNED or self.signs in to_unsigned


@irdl_op_definition
class BitcastOp(ElementwiseOperation):
    """Reads the bits of each element as another type of the same width.

    Syntax: `%r = hfusion.bitcast ins(%x : tensor<4xf32>) outs(%init : tensor<4xi32>)
    -> tensor<4xi32>`
    """

    name = "hfusion.bitcast"
    ARITY: ClassVar = 1

    def __init__(self, input: Value, init: Value):
        super().__init__([input], init)

    def verify_elements(self) -> None:
        shapes.expect_same_width(*self.operand_types)


class _Copying(ElementwiseOperation, ABC):
    ARITY: ClassVar = 1

    def verify_elements(self) -> None:
        shapes.expect_element("the output", self.outputs[0].type, "the input", self.inputs[0].type)


@irdl_op_definition
class LoadOp(_Copying):
    """Copies each element in from global memory.

    Syntax: `%r = hfusion.load ins(%x : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.load"

    def __init__(self, input: Value, init: Value):
        super().__init__([input], init)


@irdl_op_definition
class StoreOp(_Copying):
    """Copies each element out to global memory, or combines it with the one there by `atomic_kind`.

    Syntax: `hfusion.store ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)`
    """

    name = "hfusion.store"

    atomic_kind = opt_prop_def(AtomicKindAttr)

    def __init__(self, input: Value, init: Value, atomic: AtomicKind | str | None = None):
        kind = None if atomic is None else AtomicKindAttr(AtomicKind(atomic))
        super().__init__([input], init, atomic_kind=kind)


class FloatTest(IRDLOperation, ABC):
    """Says of each float whether it is of some class."""

    input = operand_def(TensorType)
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `->` type($result)"

    def __init__(self, input: Value):
        result = TensorType(i1, shape_of(SSAValue.get(input).type))
        super().__init__(operands=[input], result_types=[result])

    def verify_(self) -> None:
        if not isinstance(element := element_of(self.input.type), AnyFloat):
            raise VerifyException(f"works on floats, but the input has {element}")
        shapes.expect_shape(
            "the result", self.result.type, shape_of(self.input.type), "the input's"
        )
        shapes.expect_element("the result", self.result.type, "a condition", i1)


@irdl_op_definition
class IsInfOp(FloatTest):
    """True for each infinity of either sign.

    Syntax: `%r = hfusion.isinf %x : tensor<4xf32> -> tensor<4xi1>`
    """

    name = "hfusion.isinf"


@irdl_op_definition
class IsNanOp(FloatTest):
    """True for each NaN.

    Syntax: `%r = hfusion.isnan %x : tensor<4xf32> -> tensor<4xi1>`
    """

    name = "hfusion.isnan"


@irdl_op_definition
class IsFiniteOp(FloatTest):
    """True for each element that is neither infinite nor NaN.

    Syntax: `%r = hfusion.isfinite %x : tensor<4xf32> -> tensor<4xi1>`
    """

    name = "hfusion.isfinite"
