"""Making tensors, and moving their elements about."""

from math import prod

from xdsl.dialects.builtin import IndexType, TensorType
from xdsl.dialects.tensor import ConcatOp, PadOp, YieldOp
from xdsl.ir import Block, Region

from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast, coerce, convert
from .shapes import broadcast, broadcast_to, reshape
from .tracing import checked, emit, fail, shared, value_of
from .values import (
    Operand,
    as_axis,
    as_block,
    as_int,
    as_ints,
    as_list,
    as_operand,
    as_shape,
    as_tensor,
    method,
    tensor,
)


def arange(start: int, end: int) -> tensor:
    """The int32 values from `start` up to, but without, `end`. There may be any number of them."""
    start, end = as_int(start, "the start of tl.arange"), as_int(end, "the end of tl.arange")
    if not -(2**31) <= start < end < 2**31:
        fail(f"tl.arange needs start < end, both within int32, but has {start} and {end}")
    return tensor(shared(tt.MakeRangeOp, start, end), dtypes.int32)


def _scalar(value: object, dtype: dtypes.dtype) -> tensor:
    operand, dtype = as_operand(value), dtypes.as_dtype(dtype).scalar
    wraps = dtype.is_int() and isinstance(operand, int)
    scalar = coerce(operand, dtype) if wraps else convert(operand, dtype)
    if scalar.numel != 1:
        fail(f"the value to fill with must be a scalar, not a {scalar}")
    return reshape(scalar)


def full(shape: object, value: Operand, dtype: dtypes.dtype) -> tensor:
    """A tensor that holds `value`, which may be a runtime scalar, everywhere."""
    return broadcast_to(_scalar(value, dtype), shape)


def zeros(shape: object, dtype: dtypes.dtype) -> tensor:
    """A tensor of zeros."""
    return full(shape, 0, dtype)


def zeros_like(input: Operand) -> tensor:
    """Zeros of the shape and type of `input`."""
    x = as_tensor(input)
    return zeros(x.shape, x.dtype)


@method()
def flip(x: Operand, dim: int | None = None) -> tensor:
    """`x` reversed along `dim`, by default the last."""
    x = as_block(x, "flip")
    axis = as_axis(-1 if dim is None else dim, len(x.shape))
    return tensor(value_of(tt.FlipOp(x.handle, axis)), x.dtype)


@method()
def gather(src: Operand, index: Operand, axis: int) -> tensor:
    """NumPy's `take_along_axis`, but that an index outside `src` gives an undefined element."""
    src, index = as_block(src, "tl.gather"), as_block(index, "tl.gather")
    if not index.dtype.is_int():
        fail(f"tl.gather needs integer indices, not {index.dtype}")
    if index.dtype.is_int_unsigned() and index.dtype.primitive_bitwidth < 32:
        index = cast(index, dtypes.int32)
    op = checked(tt.GatherOp(src.handle, index.handle, as_axis(axis, len(src.shape))))
    return tensor(op.results[0], src.dtype)


def _require_same_type(name: str, a: tensor, b: tensor) -> None:
    if a.dtype != b.dtype:
        fail(f"{name} needs one element type, but has {a.dtype} and {b.dtype}")


def interleave(a: Operand, b: Operand) -> tensor:
    """Elements of `a` and `b` in turn along the last dim."""
    pairs = join(a, b)
    return reshape(pairs, *pairs.shape[:-2], prod(pairs.shape[-2:]))


def join(a: Operand, b: Operand) -> tensor:
    """`a` and `b` side by side in a new last dim of size 2."""
    a, b = broadcast(a, b)
    _require_same_type("interleaving", a, b)
    halves = [reshape(x, x.shape or (1,)).handle for x in (a, b)]
    return reshape(tensor(value_of(tt.JoinOp(*halves)), a.dtype), *a.shape, 2)


@method()
def split(a: Operand) -> tuple[tensor, tensor]:
    """The inverse of `join`: the two halves of a last dim of size 2."""
    a = as_block(a, "tl.split")
    *outer, last = a.shape
    if last != 2:
        fail(f"tl.split needs a last dim of 2, but this is a {a}: reshape it first")
    even, odd = emit(tt.SplitOp(reshape(a, *(outer or [1]), 2).handle)).results
    return reshape(tensor(even, a.dtype), outer), reshape(tensor(odd, a.dtype), outer)


def cat(input: Operand, other: Operand, can_reorder: bool = False, dim: int = 0) -> tensor:
    """`input` followed by `other` along `dim`. The order is always kept."""
    a, b = as_block(input, "tl.cat"), as_block(other, "tl.cat")
    _require_same_type("tl.cat", a, b)
    dim = as_axis(dim, len(a.shape))
    before, after = a.shape[:dim], a.shape[dim + 1 :]
    if len(b.shape) != len(a.shape) or (b.shape[:dim], b.shape[dim + 1 :]) != (before, after):
        fail(f"tl.cat needs shapes that differ only in dim {dim}, but has {a} and {b}")
    if a.shape == b.shape and len(a.shape) == 1:
        return tensor(value_of(tt.CatOp(a.handle, b.handle)), a.dtype)
    result_type = TensorType(a.dtype.ir, (*before, a.shape[dim] + b.shape[dim], *after))
    return tensor(value_of(ConcatOp([a.handle, b.handle], dim, result_type)), a.dtype)


def pad(input: Operand, pad_width: object, value: Operand = 0) -> tensor:
    """`input` with `value` around it.

    As in NumPy, `pad_width` is a `(before, after)` pair for each dim, one pair, or one number.
    """
    x = as_block(input, "tl.pad")
    widths = [pad_width] if isinstance(pad_width, int) else as_list(pad_width, "pad_width")
    if all(isinstance(width, int) for width in widths):
        widths = [widths * 2 if len(widths) == 1 else widths] * len(x.shape)
    pairs = [as_ints([width], "pad_width") for width in widths]
    if len(pairs) != len(x.shape) or any(len(pair) != 2 or min(pair) < 0 for pair in pairs):
        fail(f"tl.pad of a {x} needs {len(x.shape)} pairs of widths >= 0, not {pad_width}")
    low, high = zip(*pairs)
    shape = as_shape([size + sum(pair) for size, pair in zip(x.shape, pairs)])
    body = Block([YieldOp(_scalar(value, x.dtype).handle)], arg_types=[IndexType()] * len(shape))
    op = PadOp(x.handle, [], [], Region(body), low, high, TensorType(x.dtype.ir, shape))
    return tensor(value_of(op), x.dtype)
