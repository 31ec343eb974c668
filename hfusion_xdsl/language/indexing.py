"""Triton-Ascend's gathers and scatters in global memory, as masked loads and stores."""

from collections.abc import Sequence
from functools import reduce

from . import dtypes
from .casts import cast
from .memory import as_pointer, load, store
from .movement import arange
from .operators import and_, where
from .shapes import broadcast_to, expand_dims, ravel
from .tracing import fail
from .values import Operand, Shape, as_block, as_int, as_ints, as_list, as_offset, as_tensor, tensor

_Offsets = Sequence[int | tensor]


def _along(vector: tensor, dim: int, rank: int) -> tensor:
    return expand_dims(vector, [other for other in range(rank) if other != dim])


def _per_dim(rank: int, **lists: object) -> list[_Offsets]:
    found = [[as_offset(each, name) for each in as_list(it, name)] for name, it in lists.items()]
    if any(len(each) != rank for each in found):
        fail(f"{', '.join(lists)} need one entry for each of {rank} dims")
    return list(found)


def _indices(index: object, dim: object, dims: int) -> tuple[tensor, int]:
    if not (indices := as_block(index, "the index")).dtype.is_int():
        fail(f"the index must hold integers, not {indices.dtype}")
    if not 0 <= (axis := as_int(dim, "dim")) < dims:
        fail(f"dim must be at least 0 and less than {dims}, not {axis}")
    return indices, axis


def _positions(shape: Shape, starts: _Offsets) -> list[tensor]:
    sizes = enumerate(zip(shape, starts))
    return [_along(arange(0, size), dim, len(shape)) + start for dim, (size, start) in sizes]


def _pointers(base: tensor, positions: Sequence[tensor], strides: _Offsets) -> tensor:
    if as_pointer(base, "indexing global memory")[0].shape:
        fail(f"indexing global memory starts from one pointer, not from a {base}")
    terms = [cast(each, dtypes.int64) * stride for each, stride in zip(positions, strides)]
    return base + sum(terms[1:], terms[0])


def _bounded(index: tensor, bound: Operand) -> tuple[tensor, tensor]:
    """An index that is counted from `bound` if negative, and whether it is then in range."""
    index = where(index < 0, index + bound, index)
    return index, (index >= 0) & (index < bound)


def _tile(
    base: tensor,
    shape: Shape,
    index: tensor,
    boundary: Operand,
    dim: int,
    adds_start: bool,
    **lists: object,
) -> tuple[tensor, tensor]:
    """Pointers and a mask for a tile whose position along `dim` comes from `index`."""
    strides, ends, starts = _per_dim(len(shape), **lists)
    positions = _positions(shape, starts)
    inside = [each < end for each, end in zip(positions, ends)]
    index, is_inside = _bounded(index, boundary)
    positions[dim] = index + starts[dim] if adds_start else index
    mask = reduce(and_, inside, is_inside)
    return _pointers(base, positions, strides), mask


def gather_out_to_ub(
    src: tensor,
    index: tensor,
    index_boundary: int,
    dim: int,
    src_stride: object,
    end_offset: object,
    start_offset: object,
    other: Operand | None = None,
) -> tensor:
    """`take_along_axis` from `start_offset`, with `other` outside the ends and the boundary."""
    index, dim = _indices(index, dim, len(as_tensor(index).shape))
    lists = {"src_stride": src_stride, "end_offset": end_offset, "start_offset": start_offset}
    return load(*_tile(src, index.shape, index, index_boundary, dim, True, **lists), other)


def scatter_ub_to_out(
    ptr: tensor,
    value: Operand,
    index: tensor,
    index_boundary: int,
    dim: int,
    dst_stride: object,
    end_offset: object,
    start_offset: object,
) -> None:
    """The store that matches `gather_out_to_ub`."""
    index, dim = _indices(index, dim, len(as_tensor(index).shape))
    lists = {"dst_stride": dst_stride, "end_offset": end_offset, "start_offset": start_offset}
    pointers, mask = _tile(ptr, index.shape, index, index_boundary, dim, True, **lists)
    store(pointers, value, mask)


def index_put(
    ptr: tensor,
    index: tensor,
    value: tensor,
    dim: int,
    index_boundary: int,
    end_offset: object,
    start_offset: object,
    dst_stride: object,
) -> None:
    """Store slice `i` of `value` along `dim`, which is not the last, at position `index[i]`."""
    shape = as_block(value, "al.index_put").shape
    index, dim = _indices(index, dim, len(shape) - 1)
    if index.numel != shape[dim]:
        fail(f"there are {index.numel} indices for dim {dim} of a {value}")
    lists = {"dst_stride": dst_stride, "end_offset": end_offset, "start_offset": start_offset}
    index = _along(ravel(index), dim, len(shape))
    pointers, mask = _tile(ptr, shape, index, index_boundary, dim, False, **lists)
    store(pointers, value, mask)


def index_select(
    src: tensor, idx: tensor, bound: int, lstdim_blksiz: int, offsets: object, numels: object
) -> tensor:
    """For each index, a part of that row of a table. Outside `numels` and `bound` it holds 0."""
    index, _ = _indices(idx, 0, 1)
    shape = (*index.shape, as_int(lstdim_blksiz, "lstdim_blksiz"))
    starts, ends = _per_dim(len(shape), offsets=offsets, numels=numels)
    positions = _positions(shape, starts)
    row, is_inside = _bounded(expand_dims(index, -1), bound)
    mask = reduce(and_, [each < end for each, end in zip(positions, ends)], is_inside)
    return load(_pointers(src, [row, positions[-1]], [ends[-1], 1]), mask, 0)


def index_select_simd(
    src: tensor, dim: int, index: tensor, src_shape: object, src_offset: object, read_shape: object
) -> tensor:
    """A tile of a dense array for each index along `dim`. Beyond the array's shape it holds 0."""
    shape = list(as_ints([read_shape], "read_shape"))
    sizes, starts = _per_dim(len(shape), src_shape=src_shape, src_offset=src_offset)
    index, dim = _indices(index, dim, len(shape) - 1)
    if len(index.shape) != 1:
        fail(f"al.index_select_simd needs indices in one dim, not a {index}")
    shape[dim] = index.numel
    positions = _positions(tuple(shape), starts)
    positions[dim] = _along(index, dim, len(shape))
    inside = [positions[other] < sizes[other] for other in range(len(shape)) if other != dim]
    strides: list[int | tensor] = [1]
    for size in sizes[:0:-1]:
        strides.insert(0, cast(size, dtypes.int64) * strides[0])
    return load(broadcast_to(_pointers(src, positions, strides), shape), reduce(and_, inside), 0)
