"""Writes the other indexed and strided accesses as `hfusion.indirect_load` and `indirect_store`."""

from collections.abc import Sequence

from xdsl.dialects import builtin, tensor
from xdsl.dialects.linalg import attrs
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import (
    I1,
    I32,
    I64,
    Element,
    Scalar,
    apply,
    compare,
    constant,
    index_of,
    kind_of,
    known,
    position,
    resize,
    select,
    shape,
    without_sign,
)
from hfusion_xdsl.algebra.from_ir import offset, scalar
from hfusion_xdsl.algebra.index import ZERO, Axis, axis, product
from hfusion_xdsl.dialects import hfusion, upstream
from hfusion_xdsl.dialects.indexed import IndexedAccess, Window, access_of
from hfusion_xdsl.dialects.shapes import element_of, shape_of

from ...nests.emit import Emitter
from ...nests.views import is_memref, is_tensor
from .control import before, length_of


class AsIndirect(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if (access := access_of(op)) is not None:
            rewriter.replace(op, (), as_indirect(access, op))


def as_indirect(access: IndexedAccess, op: Operation) -> Sequence[SSAValue]:
    """Build the access before `op`, and give its results. A tensor as memory is copied first."""
    emitter, memory, tile = before(op), access.memory, access.tile
    if is_tensor(memory):
        copy = emitter.insert(upstream.ToMemrefOp(memory))
        copy.read_only, memory = None if access.is_store else builtin.UnitAttr(), copy.memref
    offsets, mask = offsets_and_mask(access, op)
    if access.is_store:
        emitter.insert(hfusion.IndirectStoreOp(memory, offsets, tile, mask))
        return [emitter.insert(upstream.ToTensorOp(memory)).tensor for _ in op.results]
    init = empty_like(tile, element_of(tile.type), emitter) if tile.owner is op else tile
    mask = mask or emitter.value(constant(1, I1))
    other = access.other or emitter.value(constant(0, element_of(tile.type)))
    return emitter.insert(hfusion.IndirectLoadOp(memory, offsets, init, mask, other)).results


def offsets_and_mask(access: IndexedAccess, op: Operation) -> tuple[SSAValue, SSAValue | None]:
    """Those of a window come from one `linalg.generic`, which fusion reads as formulas."""
    if (window := access.window) is None:
        assert access.indices is not None
        return access.indices, access.mask
    emitter, rank = before(op), len(window.dims)
    inputs = [] if access.indices is None else [access.indices]
    inputs = [emitter.insert(upstream.ToTensorOp(v)).tensor if is_memref(v) else v for v in inputs]
    outputs = [empty_like(access.tile, kind.type, emitter) for kind in (I64, I1)]
    body = Block(arg_types=[element_of(value.type) for value in (*inputs, *outputs)])
    inner = Emitter(InsertPoint.at_end(body), op)
    for dim in range(rank):
        inner.bind(Axis(dim), inner.insert(linalg.IndexOp(dim)).result)
    index = Scalar(kind_of(body.args[0].type), body.args[0]) if inputs else None
    inner.insert(linalg.YieldOp(*map(inner.value, _lane(window, index))))
    dims = [*[window.index_dims] * len(inputs), range(rank), range(rank)]
    maps = [builtin.AffineMapAttr(AffineMap(rank, 0, tuple(map(AffineDimExpr, d)))) for d in dims]
    loops, types = [attrs.IteratorTypeAttr.parallel()] * rank, [each.type for each in outputs]
    generic = emitter.insert(linalg.GenericOp(inputs, outputs, Region(body), maps, loops, types))
    return generic.results[0], generic.results[1]


def _lane(window: Window, index: Element | None) -> tuple[Element, Element]:
    """The offset of the element at `axes(rank)`, and whether it takes part."""
    address, mask = offset(window.offset) if window.offset else ZERO, constant(1, I1)
    is_inside = mask
    for number, dim in enumerate(window.dims):
        coordinate = axis(number) + (offset(dim.start) if dim.start else ZERO)
        if dim.end is not None:
            mask &= compare("slt", position(coordinate), position(offset(dim.end)))
        if number == window.picked:
            assert index is not None and window.bound is not None
            index, is_inside = _picked(index, scalar(window.bound))
            coordinate = index_of(index)
        if dim.stride is not None:
            address += coordinate * product(map(offset, dim.stride))
    # The index is tested last, since it may be undefined past the ends.
    return resize(position(address), I64), mask & is_inside


def _picked(index: Element, bound: Element) -> tuple[Element, Element]:
    """The coordinate for an index, and whether it is below the bound. It is clamped to a constant
    bound, which shows later passes how much of the memory can be reached."""
    limit = known(bound)
    is_narrow = bound.kind.bits <= 32 or (limit is not None and 0 <= limit < 2**31)
    kind = I32 if is_narrow and index.kind.bits <= 32 else I64
    index, bound = (resize(without_sign(each), kind) for each in (index, bound))
    index = select(compare("slt", index, 0), index + bound, index)
    is_inside = compare("ult", index, apply("arith.maxsi", bound, 0))
    return apply("arith.minui", index, limit - 1) if limit and limit > 0 else index, is_inside


def empty_like(like: SSAValue, element: Attribute, emitter: Emitter) -> SSAValue:
    """A tensor with the shape of a tensor or a memref."""
    unknown = (dim for dim, length in enumerate(shape(like)) if length.constant is None)
    sizes = [length_of(like, dim, emitter) for dim in unknown]
    type = builtin.TensorType(element, shape_of(like.type))
    return emitter.insert(tensor.EmptyOp(sizes, type)).tensor
