"""Slices of tensors: subscripts, and the extension's explicit forms."""

from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.dialects.tensor import ExtractOp, ExtractSliceOp, InsertSliceOp
from xdsl.dialects.utils import split_dynamic_index_list
from xdsl.ir import SSAValue

from .casts import to_index
from .movement import flip
from .shapes import expand_dims, index_constant, reshape
from .tracing import fail, value_of
from .values import Operand, Shape, as_block, as_ints, as_list, as_offset, method, tensor


def _window(
    whole: tensor, offsets: object, sizes: object, strides: object
) -> tuple[list[SSAValue | int], Shape, Shape]:
    starts = [as_offset(each, "each offset") for each in as_list(offsets, "offsets")]
    lengths, steps = as_ints([sizes], "sizes"), as_ints([strides], "strides")
    if not len(starts) == len(lengths) == len(steps) == len(whole.shape):
        fail(f"offsets, sizes and strides need one entry for each dim of {whole}")
    for dim, (start, length, step, size) in enumerate(zip(starts, lengths, steps, whole.shape)):
        if length < 0 or step < 1:
            fail(f"dim {dim} of the slice has size {length} and stride {step}")
        first = start if isinstance(start, int) else 0
        last = first + (length - 1) * step
        if first < 0 or (length and last >= size):
            fail(f"the slice takes elements {first} to {last} of dim {dim}, whose size is {size}")
    return [n if isinstance(n, int) else to_index(n) for n in starts], lengths, steps


@method()
def extract_slice(ful: Operand, offsets: object, sizes: object, strides: object) -> tensor:
    """`result[i] = ful[offsets + i * strides]`. Offsets may be runtime values."""
    whole = as_block(ful, "al.extract_slice")
    starts, lengths, steps = _window(whole, offsets, sizes, strides)
    op = ExtractSliceOp(whole.handle, starts, lengths, steps, TensorType(whole.dtype.ir, lengths))
    return tensor(value_of(op), whole.dtype)


@method()
def insert_slice(
    ful: Operand, sub: Operand, offsets: object, sizes: object, strides: object
) -> tensor:
    """A copy of `ful` with `sub[i]` at `offsets + i * strides`. Offsets may be runtime values."""
    whole, part = as_block(ful, "al.insert_slice"), as_block(sub, "al.insert_slice")
    starts, lengths, steps = _window(whole, offsets, sizes, strides)
    if (part.dtype, part.shape) != (whole.dtype, lengths):
        fail(f"the slice is a {whole.dtype}{list(lengths)}, but what goes in it is a {part}")
    static, dynamic = split_dynamic_index_list(starts, DYNAMIC_INDEX)
    op = InsertSliceOp.get(
        part.handle, whole.handle, lengths, static, steps, dynamic, result_type=whole.handle.type
    )
    return tensor(value_of(op), whole.dtype)


@method()
def get_element(src: Operand, indice: object) -> tensor:
    """The scalar at one position, whose entries may be runtime values."""
    whole, position = as_block(src, "al.get_element"), as_list(indice, "the position")
    if len(position) != len(whole.shape):
        fail(f"the position needs one entry for each dim of {whole}")
    return subscript(whole, tuple(as_offset(each, "an index") for each in position))


def _entries(x: tensor, entries: tuple[object, ...]) -> list[object]:
    """The entries of a subscript, with `...` and omitted trailing dims written out as `:`."""
    gaps = [at for at, entry in enumerate(entries) if entry is ...]
    spare = len(x.shape) - sum(entry is not None and entry is not ... for entry in entries)
    if spare < 0 or len(gaps) > 1:
        fail(f"too many indices for a {x}")
    at = gaps[0] if gaps else len(entries)
    return [*entries[:at], *[slice(None)] * spare, *entries[at + 1 :]]


def _position(entry: object, dim: int, size: int) -> int | tensor:
    if isinstance(entry, tensor) and entry.shape:
        fail(f"cannot index with a {entry}: use tl.gather or tl.where")
    position = as_offset(entry, "an index")
    if isinstance(position, tensor):
        return position
    if not -size <= position < size:
        fail(f"index {position} is out of range for dim {dim}, whose size is {size}")
    return position % size


def _is_whole(entry: "slice[Any, Any, Any]") -> bool:
    return entry.start is entry.stop is entry.step is None


@method("__getitem__")
def subscript(x: tensor, key: object) -> tensor:
    """NumPy's basic indexing. An index may be a runtime scalar, which must not be negative."""
    entries = cast(tuple[object, ...], key) if isinstance(key, tuple) else (key,)
    if all(
        entry is None or (isinstance(entry, slice) and _is_whole(cast(Any, entry)))
        for entry in entries
    ):
        # As in Triton, a spare `:` is ignored, which lets a scalar be indexed like a vector.
        for dim, entry in enumerate(entries):
            x = expand_dims(x, min(dim, len(x.shape))) if entry is None else x
        return x
    offsets: list[int | tensor] = []
    picks: list[range] = []
    shape: list[int] = []
    for entry in _entries(x, entries):
        if entry is None:
            shape.append(1)
        elif isinstance(entry, slice):
            entry = cast("slice[Any, Any, Any]", entry)
            if any(isinstance(bound, tensor) for bound in (entry.start, entry.stop, entry.step)):
                fail("a slice needs constant bounds: for a runtime offset use al.extract_slice")
            picked = range(*entry.indices(x.shape[len(picks)]))
            picks.append(picked if len(picked) > 1 else range(len(picked)))
            offsets.append(min(picked[0], picked[-1]) if picked else 0)
            shape.append(len(picked))
        else:
            offsets.append(_position(entry, len(picks), x.shape[len(picks)]))
            picks.append(range(1))
    if x.shape and not shape:
        indices = [index_constant(n) if isinstance(n, int) else to_index(n) for n in offsets]
        return tensor(value_of(ExtractOp(x.handle, indices, x.dtype.ir)), x.dtype)
    if (sizes := tuple(map(len, picks))) != x.shape:
        x = extract_slice(x, offsets, sizes, [abs(picked.step) for picked in picks])
    for dim, picked in enumerate(picks):
        if picked.step < 0:
            x = flip(x, dim)
    return reshape(x, shape)
