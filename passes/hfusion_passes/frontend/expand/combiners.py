"""Writes a scan or a reduction as loops when its region is more than scalar arithmetic."""

from xdsl.dialects import arith, memref
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.algebra.elements import UnsupportedError, shape
from hfusion_xdsl.algebra.from_ir import inline, scalar
from hfusion_xdsl.algebra.index import as_index, axes
from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import tt, upstream

from .control import Values, before, length_of, loops, splice

Combining = tt.ScanOp | upstream.ReduceOp | linalg.ReduceOp


def combines_in_loops(op: Combining) -> bool:
    body, lengths = op.regions[0].block, shape(op.operands[0])
    if not op.results or any(isinstance(inner, linalg.IndexOp) for inner in body.walk()):
        return False
    try:
        inline(body, list(map(scalar, body.args)), axes(len(lengths)))
    except UnsupportedError:
        return True
    return False


def _sizes(op: Operation) -> list[SSAValue]:
    source, emitter = op.operands[0], before(op)
    return [length_of(source, dim, emitter) for dim in range(len(shape(source)))]


def _loaded(buffers: Values, index: Values, point: Operation) -> list[SSAValue]:
    return [before(point).insert(memref.LoadOp.get(buffer, index)).res for buffer in buffers]


def _store(values: Values, buffers: Values, index: Values, point: Operation) -> None:
    for value, buffer in zip(values, buffers, strict=True):
        before(point).insert(memref.StoreOp.get(value, buffer, index))


def _copies(op: Operation, tensors: Values) -> list[SSAValue]:
    return [before(op).insert(upstream.ToMemrefOp(value)).memref for value in tensors]


def _replace(op: Operation, buffers: Values, rewriter: PatternRewriter) -> None:
    remark("this takes the scalar unit: its combiner is more than scalar arithmetic", op)
    rewriter.replace(op, (), [before(op).insert(upstream.ToTensorOp(b)).tensor for b in buffers])


class ScanAsLoops(RewritePattern):
    """The scan runs in place, in a copy of each operand."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ScanOp, rewriter: PatternRewriter) -> None:
        dim, sizes, buffers = op.axis.value.data, _sizes(op), _copies(op, op.srcs)
        one = before(op).value(as_index(1))

        def body(point: Operation, counters: Values, carried: Values) -> Values:
            def minus(a: SSAValue, b: SSAValue) -> SSAValue:
                return before(point).insert(arith.SubiOp(a, b)).result

            earlier, own = minus(counters[dim], one), counters[dim]
            if op.reverse.value.data:
                earlier = minus(sizes[dim], own)
                own = minus(earlier, one)
            source, target = ([*counters[:dim], k, *counters[dim + 1 :]] for k in (earlier, own))
            arguments = [*_loaded(buffers, source, point), *_loaded(buffers, target, point)]
            _store(splice(op.body.block, point, arguments), buffers, target, point)
            return carried

        loops(op, [(int(k == dim), size, 1) for k, size in enumerate(sizes)], (), body)
        _replace(op, buffers, rewriter)


class ReduceAsLoops(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: upstream.ReduceOp | linalg.ReduceOp, rewriter: PatternRewriter
    ) -> None:
        count, dims = len(op.results), op.dimensions.get_values()
        inputs, totals = _copies(op, op.operands[:count]), _copies(op, op.operands[count:])

        def body(point: Operation, counters: Values, carried: Values) -> Values:
            kept = [counter for dim, counter in enumerate(counters) if dim not in dims]
            arguments = [*_loaded(inputs, counters, point), *_loaded(totals, kept, point)]
            _store(splice(op.regions[0].block, point, arguments), totals, kept, point)
            return carried

        loops(op, [(0, size, 1) for size in _sizes(op)], (), body)
        _replace(op, totals, rewriter)
