"""Reshaping, broadcasting and transposing."""

from collections.abc import Iterable
from math import prod

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr
from xdsl.dialects.tensor import ExtractOp
from xdsl.ir import SSAValue

from hfusion_xdsl.dialects import tt

from .tracing import fail, shared, value_of
from .values import Operand, Shape, as_axis, as_ints, as_shape, as_tensor, method, tensor


def _splat(scalar: tensor, shape: Shape) -> tensor:
    return tensor(shared(tt.SplatOp, scalar.handle, shape), scalar.dtype)


def _with_dims(x: tensor, axes: Iterable[int]) -> tensor:
    """`x` with a dim of size 1 put in at each of these places in turn."""
    for axis in axes:
        x = tensor(shared(tt.ExpandDimsOp, x.handle, axis), x.dtype) if x.shape else _splat(x, (1,))
    return x


def index_constant(number: int) -> SSAValue:
    return value_of(arith.ConstantOp(IntegerAttr(number, IndexType())))


@method("reshape", "view")
def reshape(input: Operand, *shape: object, can_reorder: bool = False) -> tensor:
    """The same elements, in row-major order, in another shape. One size may be -1."""
    x, sizes = as_tensor(input), as_ints(shape, "the shape")
    if sizes.count(-1) == 1 and (rest := -prod(sizes)) > 0 and x.numel % rest == 0:
        sizes = tuple(x.numel // rest if size == -1 else size for size in sizes)
    if prod(sizes) != x.numel or any(size < 0 for size in sizes):
        fail(f"cannot reshape {x}, of {x.numel} elements, to {list(sizes)}")
    if isinstance(earlier := x.handle.owner, tt.ReshapeOp):
        x = tensor(earlier.operands[0], x.dtype)
    if sizes == x.shape:
        return x
    if not x.shape:
        return _splat(x, sizes)
    if not sizes:
        origin = [index_constant(0)] * len(x.shape)
        return tensor(value_of(ExtractOp(x.handle, origin, x.dtype.ir)), x.dtype)
    return tensor(value_of(tt.ReshapeOp(x.handle, sizes)), x.dtype)


@method()
def item(input: Operand) -> tensor:
    """The only element, as a scalar."""
    return reshape(input)


@method()
def ravel(x: Operand, can_reorder: bool = False) -> tensor:
    """`x` with one dim."""
    return reshape(x, as_tensor(x).numel)


@method()
def expand_dims(input: Operand, axis: object) -> tensor:
    """`input` with a dim of size 1 at each `axis` of the result."""
    x, listed = as_tensor(input), as_ints([axis], "the axes")
    rank = len(x.shape) + len(listed)
    axes = {as_axis(each, rank) for each in listed}
    if len(axes) != len(listed):
        fail(f"the axes {list(listed)} name one dim twice")
    return _with_dims(x, sorted(axes))


@method()
def broadcast_to(input: Operand, *shape: object) -> tensor:
    """`input` repeated along its dims of size 1, and along new leading ones."""
    x, sizes = as_tensor(input), as_shape(*shape)
    padded = (1,) * (len(sizes) - len(x.shape)) + x.shape
    if len(padded) != len(sizes) or any(n not in (1, m) for n, m in zip(padded, sizes)):
        fail(f"cannot broadcast {x} to {list(sizes)}")
    if x.shape == sizes:
        return x
    if not x.shape:
        return _splat(x, sizes)
    x = _with_dims(x, [0] * (len(sizes) - len(x.shape)))
    return x if padded == sizes else tensor(shared(tt.BroadcastOp, x.handle, sizes), x.dtype)


def broadcast_all(*operands: tensor) -> list[tensor]:
    if all(x.shape == operands[0].shape for x in operands):
        return list(operands)
    rank = max(len(x.shape) for x in operands)
    shape: list[int] = []
    for sizes in zip(*((1,) * (rank - len(x.shape)) + x.shape for x in operands)):
        if len(lengths := set(sizes) - {1}) > 1:
            fail(
                f"the shapes {' and '.join(str(list(x.shape)) for x in operands)} do not broadcast"
            )
        shape.append(max(lengths, default=1))
    return [broadcast_to(x, shape) for x in operands]


def broadcast(input: Operand, other: Operand) -> tuple[tensor, tensor]:
    """Both, in their common shape."""
    first, second = broadcast_all(as_tensor(input), as_tensor(other))
    return first, second


@method()
def permute(input: Operand, *dims: object) -> tensor:
    """Dim `i` of the result is dim `dims[i]` of `input`."""
    x, listed = as_tensor(input), as_ints(dims, "the dims")
    order = [as_axis(dim, len(x.shape)) for dim in listed]
    if sorted(order) != list(range(len(x.shape))):
        fail(f"{list(listed)} is not a permutation of the dims of {x}")
    if order == sorted(order):
        return x
    return tensor(value_of(tt.TransOp(x.handle, order)), x.dtype)


@method()
def trans(input: Operand, *dims: object) -> tensor:
    """`permute`, which with no `dims` swaps the last two."""
    x = as_tensor(input)
    if dims:
        return permute(x, *dims)
    if (rank := len(x.shape)) < 2:
        fail(f"transposing needs at least two dims, but this is a {x}")
    return permute(x, *range(rank - 2), rank - 1, rank - 2)
