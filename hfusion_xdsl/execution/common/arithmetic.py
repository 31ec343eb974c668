"""Closures for arith and math ops, on scalars and on whole tensors."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType, TensorType, UnrealizedConversionCastOp, VectorType
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.algebra.ops import COMPARISONS, predicate_of
from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import (
    BOOL,
    DType,
    bits,
    constant_array,
    dtype_of,
    signed,
    wrap,
)
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor, check_shape

ARITHMETIC = Table()

_Shortcut = Callable[[int, int], int]
_ANY_SIGN: dict[type[Operation], _Shortcut] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
    arith.AndIOp: lambda a, b: a & b,
    arith.OrIOp: lambda a, b: a | b,
    arith.XOrIOp: lambda a, b: a ^ b,
    arith.MinSIOp: min,
    arith.MaxSIOp: max,
}
"""Python's own operators, which agree with the table wherever their result fits the type."""
_NOT_NEGATIVE: dict[type[Operation], _Shortcut] = {
    **dict.fromkeys((arith.DivSIOp, arith.DivUIOp, arith.FloorDivSIOp), lambda a, b: a // b),
    **dict.fromkeys((arith.RemSIOp, arith.RemUIOp), operator.mod),
    **dict.fromkeys((arith.CeilDivSIOp, arith.CeilDivUIOp), lambda a, b: -(-a // b)),
    **dict.fromkeys((arith.ShRSIOp, arith.ShRUIOp), lambda a, b: a >> b),
    arith.ShLIOp: lambda a, b: a << min(b, 64),
    arith.MinUIOp: min,
    arith.MaxUIOp: max,
}
"""Those that agree if, besides, the first operand is not negative and the second is positive."""
_BASIC_FLOAT = (arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.DivfOp)
"""Their kernels take NumPy scalars as they are."""
_RESIZES = (arith.IndexCastOp, upstream.IndexCastUIOp, arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp)


@ARITHMETIC.register(arith.ConstantOp)
def _constant(op: arith.ConstantOp, builder: Builder) -> None:
    value = Tensor(constant_array(op.value))
    if isinstance(op.result.type, MemRefType):
        builder.constant(op.result, MemRef.holding(value.data, "a constant", builder.engine.meter))
    else:
        builder.constant(op.result, value if _is_shaped(op.result) else value.scalar())


@ARITHMETIC.register(UnrealizedConversionCastOp)
def _sign_cast(op: UnrealizedConversionCastOp, builder: Builder) -> Step:
    if not upstream.is_sign_cast(op):
        raise Fault(f"'{op.name}' can be run only if it changes the signedness of an integer")
    place = builder.slot(op.inputs[0])
    old, new = map(dtype_of, (*op.operand_types, *op.result_types))

    def cast(slots: Slots) -> Any:
        return scalar_ops.apply("arith.bitcast", [Tensor.of(slots[place], old)], new).scalar()

    return builder.assign(op.outputs[0], cast)


@ARITHMETIC.register("ub.poison")
def _poison(op: Operation, builder: Builder) -> None:
    result = op.results[0]
    if isa(shaped := result.type, TensorType):
        builder.constant(result, Tensor.empty(shaped.get_shape(), dtype_of(shaped)))


@ARITHMETIC.register(*scalar_ops.NAMES)
def _elementwise(op: Operation, builder: Builder) -> Step:
    name, predicate, result = scalar_ops.NAMES[type(op)], predicate_of(op), op.results[0]
    places, out = builder.slots(op.operands), builder.slot(result)
    if isinstance(op, arith.SelectOp) and not _is_shaped(op.operands[0]):
        return _select(places, out)
    dtypes, dtype = [dtype_of(operand.type) for operand in op.operands], dtype_of(result.type)
    shaped, meter = _is_shaped(result), builder.engine.meter

    def general(slots: Slots) -> None:
        operands = [Tensor.of(slots[place], of) for place, of in zip(places, dtypes)]
        if not shaped:
            slots[out] = scalar_ops.apply(name, operands, dtype, predicate).scalar()
            return
        first = operands[0].data
        for position, operand in enumerate(operands):
            if operand.data.shape != first.shape:
                check_shape(operand.shape, first.shape, f"operand {position}")
        meter.make_room(first.size * dtype.itemsize)
        slots[out] = scalar_ops.apply(name, operands, dtype, predicate).charged_to(meter)

    if shaped:
        return general
    return _shortcut(op, places, out, dtypes[0], dtype, general) or general


def _is_shaped(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType | VectorType)


def _select(places: list[int], out: int) -> Step:
    condition, first, second = places

    def step(slots: Slots) -> None:
        choice, value = slots[condition], slots[first]
        if choice is None:
            is_whole = isinstance(value, Tensor)
            slots[out] = Tensor.empty(value.shape, value.data.dtype) if is_whole else None
        else:
            slots[out] = value if choice else slots[second]

    return step


def _shortcut(
    op: Operation, places: list[int], out: int, source: DType, dtype: DType, general: Step
) -> Step | None:
    """A closure that stays in plain Python for the usual operands, and else calls `general`."""
    left, right = places[0], places[-1]
    if isinstance(op, _BASIC_FLOAT):
        ufunc = scalar_ops.kernel_of(op.name)

        def float_step(slots: Slots) -> None:
            a, b = slots[left], slots[right]
            slots[out] = None if a is None or b is None else ufunc(a, b)

        return float_step
    is_logical = source == BOOL and isinstance(op, arith.AndIOp | arith.OrIOp | arith.XOrIOp)
    if (source.kind != "i" and not is_logical) or dtype.kind not in "ib":
        return None
    low, high = (0, 1) if dtype == BOOL else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    function: Any = _ANY_SIGN.get(type(op)) or _NOT_NEGATIVE.get(type(op))
    takes_any_sign = type(op) in _ANY_SIGN
    if isinstance(op, arith.CmpiOp):
        relation, is_unsigned = COMPARISONS[predicate_of(op)]
        function, takes_any_sign = getattr(operator, relation), not is_unsigned

    def any_sign(slots: Slots) -> None:
        a, b = slots[left], slots[right]
        if a is not None and b is not None and low <= (result := function(a, b)) <= high:
            slots[out] = result
        else:
            general(slots)

    def not_negative(slots: Slots) -> None:
        a, b = slots[left], slots[right]
        if a is not None and b and a >= 0 and b > 0 and (result := function(a, b)) <= high:
            slots[out] = result
        else:
            general(slots)

    def resize(slots: Slots) -> None:
        a = slots[left]
        if a is not None and 0 <= a <= high:
            slots[out] = a
        else:
            general(slots)

    if isinstance(op, _RESIZES):
        return resize
    return any_sign if takes_any_sign else not_negative if function else None


def multiply_extended(a: Tensor, b: Tensor, *, is_signed: bool) -> tuple[Tensor, Tensor]:
    """The low and the high half of a product."""
    dtype, read = a.data.dtype, signed if is_signed else bits
    if dtype == BOOL:
        raise Fault("an extended product of i1 can be read but not run")
    product = np.asarray(read(a.data).astype(object) * read(b.data).astype(object), object)
    low, high = (
        np.asarray(half % 2**64, object).astype(np.uint64)
        for half in (product, product >> (8 * dtype.itemsize))
    )
    marks = a.undefined, b.undefined
    return (
        scalar_ops.with_marks(wrap(low, dtype), *marks),
        scalar_ops.with_marks(wrap(high, dtype), *marks),
    )


@ARITHMETIC.register(arith.MulSIExtendedOp, arith.MulUIExtendedOp, arith.AddUIExtendedOp)
@ARITHMETIC.register("hfusion.mulext")
def _extended(op: Operation, builder: Builder) -> Step:
    places, outs = builder.slots(op.operands), builder.slots(op.results)
    dtype, shaped = dtype_of(op.operands[0].type), _is_shaped(op.results[0])

    def step(slots: Slots) -> None:
        a, b = (Tensor.of(slots[place], dtype) for place in places)
        check_shape(b.shape, a.shape, "operand 1")
        if isinstance(op, arith.AddUIExtendedOp):
            total = scalar_ops.apply("arith.addi", (a, b), dtype)
            results = total, scalar_ops.apply("arith.cmpi", (total, a), BOOL, "ult")
        else:
            results = multiply_extended(a, b, is_signed=not isinstance(op, arith.MulUIExtendedOp))
        for out, result in zip(outs, results):
            slots[out] = result if shaped else result.scalar()

    return step
