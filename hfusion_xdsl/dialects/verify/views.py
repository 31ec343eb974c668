"""Slices, views and casts."""

from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, ShapedType, StridedLayoutAttr
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.shapes import Shape, product, shape_of, show
from hfusion_xdsl.dialects.verify.registry import known, rule, static_list


def _slice(op: Any, whole: Attribute, part: Attribute) -> list[int]:
    """Check a window of `whole`, and return the dims that `part` may have kept."""
    shape = shape_of(whole)
    offsets, sizes, strides = (
        static_list(op, n, len(shape)) for n in ("offsets", "sizes", "strides")
    )
    shapes.expect_element("the slice", part, "the whole", whole)
    for dim, (length, offset, size, stride) in enumerate(zip(shape, offsets, sizes, strides)):
        if any(known(value) and value < 0 for value in (offset, size)):
            raise VerifyException(f"has a negative offset or size in dim {dim}")
        index = _furthest(length, offset, size, stride)
        if known(length) and index is not None and not 0 <= index < length:
            raise VerifyException(
                f"reaches index {index} of dim {dim}, which has size {length} "
                f"(offset {_one(offset)}, size {_one(size)}, stride {_one(stride)})"
            )
    kept: list[int] = []
    wanted = shape_of(part)
    for dim, size in enumerate(sizes):
        if wanted[len(kept) : len(kept) + 1] == (size,):
            kept.append(dim)
    if len(kept) < len(wanted) or any(s != 1 for d, s in enumerate(sizes) if d not in kept):
        raise VerifyException(
            f"the slice must have shape {show(sizes)} (its sizes, less any of 1), "
            f"but has {show(wanted)}"
        )
    return kept


def _furthest(length: int, offset: int, size: int, stride: int) -> int | None:
    """The index of a window that is most at risk, whatever its run-time values are."""
    if size == 0:
        return None
    if not known(size):  # It may be empty, and then it may start at the very end.
        return offset if offset > length else None
    reach = (size - 1) * stride if known(stride) else 0
    if not known(offset):
        return abs(reach)
    return offset if offset >= length else offset + reach


def _one(value: int) -> str:
    return show([value])[1:-1]


@rule("tensor.extract_slice", replaces=True)
def _extract_slice(op: Any) -> None:
    _slice(op, op.source.type, op.result.type)


@rule("tensor.insert_slice", replaces=True)
@rule("upstream.parallel_insert_slice")
def _insert_slice(op: Any) -> None:
    _slice(op, op.dest.type, op.source.type)


def _layout(type: Any) -> tuple[int, list[int]] | None:
    """The offset and strides of a memref, unless its layout is an affine map."""
    if isinstance(type.layout, StridedLayoutAttr):
        offset, *strides = (
            DYNAMIC_INDEX if value is None else value
            for value in (type.layout.get_offset(), *type.layout.get_strides())
        )
        return offset, strides
    if type.layout.name == "none":
        shape = shape_of(type)
        return 0, [product(shape[dim + 1 :]) for dim in range(len(shape))]
    return None


def _expect_same_space(op: Any) -> None:
    source, result = op.operand_types[0], op.result_types[0]
    shapes.expect_element("the result", result, "the source", source)
    if source.memory_space != result.memory_space:
        raise VerifyException(f"cannot change the memory space, as from {source} to {result}")


def _expect_layout(type: Attribute, offset: int, strides: Shape) -> None:
    """Check that a view's type claims nothing but what follows from its operands."""
    if (claimed := _layout(type)) is None or 0 in shape_of(type):
        return
    pairs = [(offset, claimed[0])]
    pairs += [pair for *pair, size in zip(strides, claimed[1], shape_of(type)) if size != 1]
    if any(known(actual, claim) and actual != claim for actual, claim in pairs):
        raise VerifyException(
            f"the result must have strides {show(strides)} and offset {_one(offset)}, but is {type}"
        )


def _explain_as_buffer_view(op: Any) -> None:
    """For a view that a kernel's author made, the buffer rules say more about bad bounds."""
    from hfusion_xdsl.dialects.buffer import is_user_view, view_of

    rank = len(shape_of(op.source.type))
    for name in ("offsets", "sizes", "strides"):
        static_list(op, name, rank)
    if is_user_view(op) and (broken := view_of(op).violation()) and broken.rule in (1, 2, 3):
        raise VerifyException(str(broken))


@rule("memref.subview", replaces=True)
def _subview(op: Any) -> None:
    try:
        kept = _slice(op, op.source.type, op.result.type)
    except VerifyException:
        _explain_as_buffer_view(op)
        raise
    _expect_same_space(op)
    if (layout := _layout(op.source.type)) is None:
        return
    start, strides = layout
    offsets, steps = op.static_offsets.get_values(), op.static_strides.get_values()
    terms = [start, *(product(pair) for pair in zip(offsets, strides) if pair[0] != 0)]
    offset = sum(terms) if known(*terms) else DYNAMIC_INDEX
    _expect_layout(op.result.type, offset, [product((strides[d], steps[d])) for d in kept])


@rule("memref.reinterpret_cast", replaces=True)
def _reinterpret_cast(op: Any) -> None:
    rank = len(shape_of(op.result.type))
    _expect_same_space(op)
    shapes.expect_shape("the result", op.result.type, static_list(op, "sizes", rank), "its sizes")
    _expect_layout(
        op.result.type, static_list(op, "offsets", 1)[0], static_list(op, "strides", rank)
    )


@rule("upstream.transpose")
def _transpose(op: Any) -> None:
    _expect_same_space(op)
    if layout := _layout(op.source.type):
        offset, strides = layout
        order: tuple[int, ...] = op.order
        _expect_layout(op.result.type, offset, [strides[dim] for dim in order])


@rule("memref.cast", "tensor.cast", replaces=True)
def _cast(op: Any) -> None:
    source, result = op.operand_types[0], op.result_types[0]
    shapes.expect_element("the result", result, "the source", source)
    if isinstance(source, ShapedType) and isinstance(result, ShapedType):
        shapes.expect_shape("the result", op.result_types[0], source.get_shape(), "the source's")
        if op.name == "memref.cast":
            _expect_same_space(op)
            if layout := _layout(source):
                _expect_layout(op.result_types[0], *layout)


@rule("memref.copy", replaces=True)
def _copy(op: Any) -> None:
    shapes.expect_alike("the destination", op.destination.type, "the source", op.source.type)
