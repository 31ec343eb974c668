"""Patterns that write other loops and branches as `scf.for` and `scf.if`."""

from collections.abc import Callable, Sequence
from functools import reduce

from xdsl.dialects import affine, arith, builtin, memref, scf, tensor
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineConstraintKind, AffineExpr, AffineMap
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import I1, UnsupportedError, constant, size
from hfusion_xdsl.algebra.index import as_index
from hfusion_xdsl.dialects import upstream

from ...nests.emit import Emitter
from ...nests.views import is_memref

Values = Sequence[SSAValue]
Bound = SSAValue | int
Body = Callable[[Operation, Values, Values], Values]
"""Given the op to build before, the counters and the carried values, gives the values to yield."""


def before(op: Operation) -> Emitter:
    return Emitter(InsertPoint.before(op), op)


def length_of(shaped: SSAValue, dim: int, emitter: Emitter) -> SSAValue:
    """The length of one dim of a tensor or a memref."""
    if (length := size(shaped, dim)).constant is not None:
        return emitter.value(length)
    ask = memref.DimOp if is_memref(shaped) else tensor.DimOp
    return emitter.insert(ask(shaped, emitter.value(as_index(dim)))).result


def splice(block: Block, point: Operation, arguments: Values = ()) -> Values:
    """Move a block's ops before `point`, and give what its terminator yields."""
    *ops, end = block.ops
    for argument, value in zip(block.args, arguments):
        argument.replace_all_uses_with(value)
    for op in ops:
        op.detach()
    Rewriter.insert_op(ops, InsertPoint.before(point))
    return list(end.operands)


def loops(op: Operation, bounds: Sequence[Sequence[Bound]], inits: Values, body: Body) -> Values:
    """Build before `op` an `scf.for` for each start, end and step, and give the nest's results."""
    emitter, point, counters = before(op), op, list[SSAValue]()
    ends: list[Operation] = []
    results: list[Values] = []
    for start, end, step in [[_value(bound, emitter) for bound in each] for each in bounds]:
        block = Block(arg_types=[builtin.IndexType(), *(value.type for value in inits)])
        results.append(before(point).insert(scf.ForOp(start, end, step, inits, block)).results)
        ends.append(point := Emitter(InsertPoint.at_end(block), op).insert(scf.YieldOp()))
        counter, *inits = block.args
        counters.append(counter)
    results.append(body(point, counters, inits))
    for yielding, values in zip(ends, results[1:]):
        yielding.operands = values
    return results[0]


def _value(bound: Bound, emitter: Emitter) -> SSAValue:
    return emitter.value(as_index(bound)) if isinstance(bound, int) else bound


def applied(result: AffineExpr, dims: int, operands: Values, emitter: Emitter) -> SSAValue:
    """An affine expression of these dims and then symbols."""
    map = builtin.AffineMapAttr(AffineMap(dims, len(operands) - dims, (result,)))
    return emitter.insert(affine.ApplyOp(operands, map)).result


class ParallelAsLoops(RewritePattern):
    """The iterations run in row-major order, and carry each reduction's running value."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.ParallelOp, rewriter: PatternRewriter) -> None:
        def body(point: Operation, counters: Values, totals: Values) -> Values:
            terms, end = splice(op.body.block, point, counters), op.body.block.last_op
            assert end is not None
            folds = zip(end.regions, totals, terms)
            return [splice(fold.block, point, (total, term))[0] for fold, total, term in folds]

        bounds = list(zip(op.lowerBound, op.upperBound, op.step))
        rewriter.replace(op, (), loops(op, bounds, op.initVals, body))


class ForallAsLoops(RewritePattern):
    """No iteration sees the writes of another: it reads a shared output as it was at the start."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: upstream.ForallOp, rewriter: PatternRewriter) -> None:
        def body(point: Operation, counters: Values, carried: Values) -> Values:
            outputs = list(carried)
            writes = [(op.shared_outs.index(each.dest), each) for each in op.terminator.writes]
            splice(op.body.block, point, [*counters, *op.outputs])
            for number, write in writes:
                whole = outputs[number]
                insert = tensor.InsertSliceOp.build(
                    operands=[write.source, whole, write.offsets, write.sizes, write.strides],
                    properties=write.properties,
                    result_types=[whole.type],
                )
                outputs[number] = Emitter(InsertPoint.before(point), write).insert(insert).result
            return outputs

        bounds = list(zip(op.lower_bounds, op.upper_bounds, op.steps))
        rewriter.replace(op, (), loops(op, bounds, op.outputs, body))


def _branch(point: Operation, condition: SSAValue, like: Operation) -> tuple[Operation, ...]:
    """An `scf.if` before `point` with the result types of `like`, and its two empty yields."""
    blocks = Block(), Block()
    ends = [Emitter(InsertPoint.at_end(block), like).insert(scf.YieldOp()) for block in blocks]
    branch = scf.IfOp(condition, like.result_types, Region(blocks[0]), Region(blocks[1]))
    return before(point).insert(branch), *ends


class SwitchAsIfs(RewritePattern):
    """A balanced tree of branches, so that a long switch does not nest deeply."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.IndexSwitchOp, rewriter: PatternRewriter) -> None:
        emitter = before(op)
        hits = [
            emitter.insert(arith.CmpiOp(op.arg, _value(case, emitter), "eq")).result
            for case in op.cases.get_values()
        ]
        regions = [*op.case_regions, op.default_region]

        def among(first: int, end: int, point: Operation) -> Values:
            if end - first == 1:
                return splice(regions[first].block, point)
            middle, insert = (first + end) // 2, before(point).insert
            early = reduce(lambda a, b: insert(arith.OrIOp(a, b)).result, hits[first:middle])
            branch, then, otherwise = _branch(point, early, op)
            then.operands = among(first, middle, then)
            otherwise.operands = among(middle, end, otherwise)
            return branch.results

        rewriter.replace(op, (), among(0, len(regions), op))


_PREDICATES = {
    AffineConstraintKind.ge: "sge",
    AffineConstraintKind.le: "sle",
    AffineConstraintKind.eq: "eq",
}


class AffineIfAsIf(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: affine.IfOp, rewriter: PatternRewriter) -> None:
        emitter, points = before(op), op.condition.data
        condition: SSAValue | None = None
        for each in points.constraints:
            margin = applied(each.lhs - each.rhs, points.num_dims, op.args, emitter)
            test = emitter.insert(arith.CmpiOp(margin, _value(0, emitter), _PREDICATES[each.kind]))
            condition = (
                emitter.insert(arith.AndIOp(condition, test)) if condition else test
            ).result
        branch, *ends = _branch(op, condition or emitter.value(constant(1, I1)), op)
        for region, end in zip(op.regions, ends):
            if region.blocks:
                end.operands = splice(_only_block(region), end)
        rewriter.replace(op, (), branch.results)


class InlineScope(RewritePattern):
    """The scope is not needed to free buffers: each is placed by its own live range."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        block = _only_block(op.regions[0])
        rewriter.replace(op, (), splice(block, op) if block.ops else ())


def _only_block(region: Region) -> Block:
    if len(region.blocks) > 1:
        raise UnsupportedError("its region has several blocks: use `scf`")
    return region.blocks[0] if region.blocks else Block()
