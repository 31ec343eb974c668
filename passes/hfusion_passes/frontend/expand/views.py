"""Patterns that write other views as `memref.reinterpret_cast`, and layouts as indices."""

from dataclasses import replace
from itertools import pairwise
from typing import cast

from xdsl.dialects import arith, builtin, memref
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.algebra.elements import Kind, UnsupportedError, kind_of, shape
from hfusion_xdsl.algebra.from_ir import offset
from hfusion_xdsl.algebra.index import ZERO, Index, as_index, product
from hfusion_xdsl.dialects import upstream

from ...nests.views import View, dense_strides, memref_type, view_of
from ...support.func import fresh_symbol
from .control import before


def _in_place_of(op: Operation, view: View) -> SSAValue:
    """A memref with the layout of `view`, and the type of the op's first result."""
    emitter, type = before(op), memref_type(op.results[0])
    value = emitter.memref(view)
    return value if value.type == type else emitter.insert(memref.CastOp.get(value, type)).dest


class ConstantAsGlobal(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.ConstantOp, rewriter: PatternRewriter) -> None:
        if not isinstance(op.value, builtin.DenseIntOrFPElementsAttr):
            raise UnsupportedError("its elements are not in the text")
        type, function = memref_type(op.result), op
        while not isinstance(module := function.parent_op(), builtin.ModuleOp):
            function = cast(Operation, module)
        whole = builtin.TensorType(cast(builtin.AnyDenseElement, type.element_type), type.shape)
        dense = builtin.DenseIntOrFPElementsAttr(whole, op.value.data)
        name = builtin.StringAttr(fresh_symbol(module, "constant"))
        before(function).insert(memref.GlobalOp.get(name, type, dense, constant=builtin.UnitAttr()))
        rewriter.replace(op, (), before(op).insert(memref.GetGlobalOp(name.data, type)).results)


class RankAsConstant(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.RankOp, rewriter: PatternRewriter) -> None:
        rewriter.replace(op, (), [before(op).value(as_index(len(shape(op.source))))])


class MetadataAsIndices(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: memref.ExtractStridedMetaDataOp, rewriter: PatternRewriter
    ) -> None:
        view = view_of(op.source)
        base = _in_place_of(op, View(op.source, ZERO, (), ()))
        layout = map(before(op).value, (view.offset, *view.sizes, *view.strides))
        rewriter.replace(op, (), [base, *layout])


class TransposeAsStrides(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: upstream.TransposeOp, rewriter: PatternRewriter) -> None:
        old = view_of(op.source)
        sizes, strides = (tuple(each[d] for d in op.order) for each in (old.sizes, old.strides))
        new = replace(old, root=op.source, sizes=sizes, strides=strides, value=None)
        rewriter.replace(op, (), [_in_place_of(op, new)])


class ViewsAsBuffers(RewritePattern):
    """Gives each `memref.view` of a byte buffer its own allocation, since later passes assume that
    a buffer has one element type. Views with the same type and start share an allocation."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.ViewOp, rewriter: PatternRewriter) -> None:
        pool, users = op.source.owner, [use.operation for use in op.source.uses]
        if not isinstance(pool, memref.AllocOp | memref.AllocaOp) or not all(
            isinstance(user, memref.ViewOp | memref.DeallocOp) for user in users
        ):
            raise UnsupportedError("its source must be a local buffer that is only used by views")
        views = {user: _part(user) for user in users if isinstance(user, memref.ViewOp)}
        lengths: dict[tuple[int, Kind], int] = {}
        for view, part in views.items():
            lengths[part] = max(lengths.get(part, 0), _length(view, *part))
        spans = sorted((at, at + length * kind.bytes) for (at, kind), length in lengths.items())
        if any(start < end for (_, end), (start, _) in pairwise(spans)):
            raise UnsupportedError("views that may overlap must have one type and one start")
        space = pool.memref.type.memory_space
        buffers = {p: before(pool).alloc(p[1], [as_index(n)], space) for p, n in lengths.items()}
        for view, part in views.items():
            sizes = _sizes(view)
            dense = View(buffers[part], ZERO, sizes, dense_strides(sizes))
            rewriter.replace(view, (), [_in_place_of(view, dense)])
        for dead in (*(user for user in users if user not in views), pool):
            rewriter.erase(dead)


def _part(view: memref.ViewOp) -> tuple[int, Kind]:
    if (start := offset(view.byte_shift).constant) is None:
        raise UnsupportedError("each view of its buffer must start at a constant byte")
    return start, kind_of(view.result.type)


def _sizes(view: memref.ViewOp) -> tuple[Index, ...]:
    given = map(offset, view.sizes)
    return tuple(next(given) if n.constant is None else n for n in shape(view.result))


def _length(view: memref.ViewOp, start: int, kind: Kind) -> int:
    """The most elements that a view may have."""
    if (length := product(_sizes(view)).constant) is not None:
        return length
    if (end := product(shape(view.source)).constant) is None:
        raise UnsupportedError("either it or its buffer must have a static size")
    return max(end - start, 0) // kind.bytes
