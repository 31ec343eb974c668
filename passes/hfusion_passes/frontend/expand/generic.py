"""Writes a `linalg.generic` as loops when its element rule cannot describe it."""

from collections.abc import Iterator

from xdsl.dialects import builtin, memref, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.algebra.elements import UnsupportedError
from hfusion_xdsl.algebra.folds import is_reduction
from hfusion_xdsl.algebra.from_ir import inline, scalar
from hfusion_xdsl.algebra.index import axes
from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.dialects.effects import own_effects
from hfusion_xdsl.rules.elementwise import inverse_of_outputs

from ...nests.views import is_memref, is_tensor
from .control import Values, applied, before, length_of, loops, splice

_WITH_COUNTERS = (linalg.GenericOp, linalg.ReduceOp, upstream.ReduceOp, upstream.MapOp)


def needs_loops(op: linalg.GenericOp) -> bool:
    body = op.body.block
    if is_atomic(op) or any(e.writes or e.is_unknown for e in map(own_effects, body.walk())):
        return False
    several_memrefs = len(op.outputs) > 1 and not op.results
    if not is_reduction(op) and (several_memrefs or inverse_of_outputs(op) is None):
        return True
    try:
        inline(body, list(map(scalar, body.args)), axes(len(op.iterator_types)))
    except UnsupportedError:
        return True
    return False


class GenericAsLoops(RewritePattern):
    """Inputs are read as they were at the start. A tensor output is a copy of its `outs`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: linalg.GenericOp, rewriter: PatternRewriter) -> None:
        insert, block = before(op).insert, op.body.block
        bounds = [(0, _extent(op, dim), 1) for dim in range(len(op.iterator_types))]
        inputs = [insert(upstream.ToTensorOp(v)).tensor if is_memref(v) else v for v in op.inputs]
        outputs = [insert(upstream.ToMemrefOp(v)).memref if is_tensor(v) else v for v in op.outputs]

        def body(point: Operation, counters: Values, carried: Values) -> Values:
            emitter = before(point)
            indices = [
                [applied(result, len(counters), counters, emitter) for result in map.data.results]
                for map in op.indexing_maps
            ]
            elements = [
                emitter.insert(read).results[0] if (read := _read(value, index, a)) else value
                for value, index, a in zip((*inputs, *outputs), indices, block.args)
            ]
            for inner in list(_own_indices(block)):
                rewriter.replace(inner, (), [counters[inner.dim.value.data]])
            values = splice(block, point, elements)
            for value, output, index in zip(values, outputs, indices[len(inputs) :]):
                emitter.insert(memref.StoreOp.get(value, output, index))
            return carried

        loops(op, bounds, (), body)
        made = [new for new, old in zip(outputs, op.outputs) if is_tensor(old)]
        rewriter.replace(op, (), [insert(upstream.ToTensorOp(new)).tensor for new in made])


def _own_indices(block: Block) -> Iterator[linalg.IndexOp]:
    """Those in a body, but for the ones in another `linalg` op, which give that op's counters."""
    for op in block.ops:
        if isinstance(op, linalg.IndexOp):
            yield op
        elif not isinstance(op, _WITH_COUNTERS):
            for inner in (inner for region in op.regions for inner in region.blocks):
                yield from _own_indices(inner)


def _read(operand: SSAValue, index: Values, element: SSAValue) -> Operation | None:
    if is_memref(operand):
        return memref.LoadOp.get(operand, index)
    return tensor.ExtractOp(operand, index, element.type) if is_tensor(operand) else None


def _extent(op: linalg.GenericOp, loop: int) -> SSAValue:
    for operand, map in zip(op.operands, op.indexing_maps):
        if AffineDimExpr(loop) in map.data.results and isinstance(operand.type, builtin.ShapedType):
            return length_of(operand, map.data.results.index(AffineDimExpr(loop)), before(op))
    raise UnsupportedError("no operand gives the extent of one of its loops")
