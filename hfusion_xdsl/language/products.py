"""Matrix products."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr
from xdsl.ir import Block, SSAValue
from xdsl.rewriter import Rewriter

from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast
from .movement import zeros
from .tracing import checked, fail
from .values import Operand, as_block, as_tensor, tensor

_PRECISIONS = ("ieee", "hf32", "tf32", "tf32x3")
_FORMATS = {
    "bf16": dtypes.bfloat16,
    "fp16": dtypes.float16,
    "e4m3": dtypes.float8e4nv,
    "e5m2": dtypes.float8e5,
}


def _accumulator(a: tensor, b: tensor, acc: Operand | None, dtype: dtypes.dtype) -> tensor:
    if len(a.shape) not in (2, 3) or len(b.shape) != len(a.shape):
        fail(f"a matrix product needs two tensors of rank 2 or two of rank 3, not {a} and {b}")
    if (*a.shape[:-2], a.shape[-1]) != b.shape[:-1]:
        fail(f"cannot multiply a {a} by a {b}")
    shape = (*a.shape[:-1], b.shape[-1])
    total = zeros(shape, dtype) if acc is None else as_tensor(acc)
    if (total.dtype, total.shape) != (dtype, shape):
        fail(f"the product is a {dtype}{list(shape)}, but `acc` is a {total}")
    return total


def _product_type(a: dtypes.dtype, b: dtypes.dtype, out_dtype: dtypes.dtype) -> dtypes.dtype:
    if a != b and not (a.is_fp8() and b.is_fp8()):
        fail(f"tl.dot needs one element type, but has {a} and {b}")
    if a == dtypes.int8:
        return dtypes.int32
    if not a.is_floating():
        fail(f"tl.dot needs floats or int8, not {a}")
    if out_dtype == dtypes.bfloat16:
        fail("tl.dot cannot give bfloat16: take float32, and use .to(tl.bfloat16)")
    if a.is_fp16() or a.is_fp8():
        return dtypes.float16 if out_dtype == dtypes.float16 else dtypes.float32
    return dtypes.promote(a, dtypes.float32)


def dot(
    input: Operand,
    other: Operand,
    acc: Operand | None = None,
    input_precision: str | None = None,
    allow_tf32: bool | None = None,
    max_num_imprecise_acc: int | None = None,
    out_dtype: dtypes.dtype = dtypes.float32,
) -> tensor:
    """`acc + input @ other`. A lower precision is a permission, and changes no result here."""
    a, b = as_block(input, "tl.dot"), as_block(other, "tl.dot")
    if input_precision is not None and allow_tf32 is not None:
        fail("tl.dot takes input_precision or allow_tf32, not both")
    precision = str(input_precision or ("tf32" if allow_tf32 else "ieee")).lower()
    if precision not in _PRECISIONS:
        fail(f"input_precision is one of {', '.join(_PRECISIONS)}, not {input_precision!r}")
    total = _accumulator(a, b, acc, _product_type(a.dtype, b.dtype, dtypes.as_dtype(out_dtype)))
    is_reduced = precision in ("hf32", "tf32") and a.dtype.is_fp32()
    op = tt.DotOp(a.handle, b.handle, total.handle, "hf32" if is_reduced else "ieee")
    return tensor(checked(op).results[0], total.dtype)


def combine_sums(block: Block) -> None:
    """Write `acc + dot(a, b)` as `dot(a, b, acc)`, as Triton does. That saves a tensor."""
    for op in [op for op in block.walk() if isinstance(op, arith.AddfOp | arith.AddiOp)]:
        for acc, term in (op.operands, op.operands[::-1]):
            product = term.owner
            if not isinstance(product, tt.DotOp) or product.parent is not op.parent:
                continue
            if term.has_one_use() and _is_zero(product.c):
                product.operands[2] = acc
                product.detach()
                Rewriter.replace_op(op, product)
                break


def _is_zero(value: SSAValue) -> bool:
    maker = value.owner
    if isinstance(maker, tt.SplatOp):
        return _is_zero(maker.operands[0])
    if not isinstance(maker, arith.ConstantOp):
        return False
    if isinstance(number := maker.value, DenseIntOrFPElementsAttr):
        return not any(number.data.data)
    return isinstance(number, FloatAttr | IntegerAttr) and number.value.data == 0


def _factor(value: Operand, format: str) -> tensor:
    if format not in _FORMATS:
        fail(f"the formats of tl.dot_scaled are {', '.join(_FORMATS)}, not {format!r}")
    x, dtype = as_block(value, "tl.dot_scaled"), _FORMATS[format]
    if x.dtype not in (dtype, bits := dtypes.get_int_dtype(dtype.primitive_bitwidth, False)):
        fail(f"the format {format} is held as {dtype} or {bits}, not as {x.dtype}")
    return cast(x, dtype, bitcast=True)


def dot_scaled(
    lhs: Operand,
    lhs_scale: tensor | None,
    lhs_format: str,
    rhs: Operand,
    rhs_scale: tensor | None,
    rhs_format: str,
    acc: Operand | None = None,
    fast_math: bool = False,
    lhs_k_pack: bool = True,
    rhs_k_pack: bool = True,
    out_dtype: dtypes.dtype = dtypes.float32,
) -> tensor:
    """`acc + lhs @ rhs`, with each group along K first scaled by a power of two."""
    a, b = _factor(lhs, lhs_format), _factor(rhs, rhs_format)
    if out_dtype != dtypes.float32:
        fail(f"tl.dot_scaled gives float32, not {out_dtype}")
    if not (lhs_k_pack and rhs_k_pack):
        fail("lhs_k_pack and rhs_k_pack are for the format e2m1, which Triton-Ascend lacks")
    scales = [None if each is None else as_tensor(each) for each in (lhs_scale, rhs_scale)]
    if any(each is not None and each.dtype not in (dtypes.int8, dtypes.uint8) for each in scales):
        fail(f"the scales of tl.dot_scaled are int8 or uint8, not {scales}")
    first, second = (None if each is None else each.handle for each in scales)
    total = _accumulator(a, b, acc, dtypes.float32)
    op = tt.DotScaledOp(a.handle, b.handle, total.handle, first, second, lhs_format, rhs_format)
    return tensor(checked(op).results[0], total.dtype)
