"""Patterns that write the rarer ways to reach memory with `tt.addptr`, `tt.load` and `tt.store`."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import i8, i64
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_passes.frontend.expand.indexed import offsets_and_mask
from hfusion_xdsl.dialects import indexed, tt
from hfusion_xdsl.dialects.shapes import element_of, shape_of

from .build import Builder
from .movement import ramp

_MAX_TERMS = 16


def _at(new: Builder, pointer: SSAValue, offsets: SSAValue) -> SSAValue:
    return new.value(tt.AddPtrOp(new.spread(pointer, offsets.type), offsets))


class IndirectLoadAsLoad(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.IndirectLoadOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        pointers = _at(new, op.ptr, op.index)
        new.finish([new.value(tt.LoadOp(pointers, op.mask, op.mask and op.other))])


class IndirectStoreAsStore(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.IndirectStoreOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.add(tt.StoreOp(_at(new, op.ptr, op.index), op.value, op.mask))
        new.finish([])


class IndexSelectAsLoad(RewritePattern):
    """The array is row-major. In each dim but the indexed one, lanes past its end are masked."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.IndexSelectSimdOp, rewriter: PatternRewriter) -> None:
        new, shape = Builder(op, rewriter), shape_of(op.result.type)
        offsets, mask = new.constant(0, i64), None
        for dim, numbers in enumerate(zip(op.src_offset, op.src_shape)):
            start, size = (new.apply(arith.IndexCastOp, each, to=i64) for each in numbers)
            if dim == op.dim.value.data:
                column = [length if each == dim else 1 for each, length in enumerate(shape)]
                picks = new.value(tt.ReshapeOp(new.resize(op.index, i64), column))
                at = new.value(tt.BroadcastOp(picks, shape))
            else:
                at = new.plus(start, ramp(new, shape, dim, element=i64))
                mask = new.both(mask, new.compare("slt", at, new.spread(size, at.type)))
            offsets = new.plus(new.times(offsets, size), at)
        new.finish([new.value(tt.LoadOp(_at(new, op.ptr, offsets), mask))])


class WindowAsPointers(RewritePattern):
    """The gathers and scatters of the SIMT unit."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not isinstance(op, tt.IndexedOperation) or (access := indexed.access_of(op)) is None:
            return
        new, (offsets, mask) = Builder(op, rewriter), offsets_and_mask(access, op)
        pointers, type = _at(new, access.memory, offsets), access.tile.type
        if access.is_store:
            new.add(tt.StoreOp(pointers, access.tile, mask))
            return new.finish([])
        other = new.spread(access.other, type) if access.other else new.constant(0, type)
        new.finish([new.value(tt.LoadOp(pointers, mask, other))])


class AddressAsOffset(RewritePattern):
    """An address that is a pointer's, plus some bytes, still points into that pointer's array."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.IntToPtrOp, rewriter: PatternRewriter) -> None:
        terms, origins, waiting = list[SSAValue](), list[SSAValue](), [op.src]
        while waiting and len(terms) + len(origins) < _MAX_TERMS:
            maker = (value := waiting.pop()).owner
            if isinstance(maker, arith.AddiOp | tt.SplatOp):
                waiting += maker.operands
            elif isinstance(maker, tt.PtrToIntOp):
                origins.append(maker.src)
            else:
                terms.append(value)
        if waiting or len(origins) != 1:
            return
        new = Builder(op, rewriter)
        pointer = new.spread(new.value(tt.BitcastOp(origins[0], tt.PointerType(i8))), op.src.type)
        for term in terms:
            pointer = _at(new, pointer, new.spread(term, op.src.type))
        new.finish([new.value(tt.BitcastOp(pointer, element_of(op.result.type)))])


PATTERNS = (
    IndirectLoadAsLoad(),
    IndirectStoreAsStore(),
    IndexSelectAsLoad(),
    WindowAsPointers(),
    AddressAsOffset(),
)
