"""Bring hand-written forms into the shape of nests."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import builtin, memref, scf
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import Read, kind_of
from hfusion_xdsl.algebra.folds import only_accumulates
from hfusion_xdsl.algebra.index import ONE, ZERO
from hfusion_xdsl.dialects import hivm

from ..nests.emit import Emitter
from ..nests.overlap import may_overlap
from ..nests.raising import raise_nest
from ..nests.views import root_of
from ..support.allocas import AllocaAsAlloc
from ..support.cleanup import clean, is_basic
from ..support.counted import WhileAsFor
from ..support.func import bodies, lowering


class StageOverlappingCopy(RewritePattern):
    """A copy reads all before it writes any, so one within a buffer goes by way of another."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.CopyOp | hivm.CopyOp, rewriter: PatternRewriter) -> None:
        source, destination = op.operands[:2]
        if root_of(source) is not root_of(destination):
            return
        with lowering(op):
            nest = raise_nest(op)
        (store,) = nest.stores
        if isinstance(store.value, Read) and may_overlap(store.value, nest, store.target, nest):
            emitter = Emitter(InsertPoint.before(op), op)
            between = emitter.alloc(store.value.kind, nest.extents)
            emitter.insert(memref.CopyOp(source, between))
            emitter.insert(memref.CopyOp(between, destination))
            rewriter.erase(op)


class AccumulateInMemory(RewritePattern):
    """A loop that only folds loaded values into its `iter_args` keeps them in buffers instead."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.ForOp, rewriter: PatternRewriter) -> None:
        body = op.body.block
        *ops, end = body.ops
        loads = [inner for inner in ops if isinstance(inner, memref.LoadOp)]
        if not op.results or not loads or not all(is_basic(o) or o in loads for o in ops):
            return
        in_lanes = all(kind_of(result.type).bits in (8, 16, 32) for result in op.results)
        if not only_accumulates(body.args[1:], end.operands) or not in_lanes:
            return
        before, after = Emitter(InsertPoint.before(op), op), Emitter(InsertPoint.after(op), op)
        top, bottom = Emitter(InsertPoint.at_start(body), op), Emitter(InsertPoint.before(end), op)
        zero, results = [before.value(ZERO)], list[Operation]()
        for start, carried, value in zip(op.iter_args, body.args[1:], end.operands):
            cell = before.alloc(kind_of(start.type), [ONE])
            before.insert(memref.StoreOp.get(start, cell, zero))
            carried.replace_all_uses_with(top.insert(memref.LoadOp.get(cell, zero)).res)
            body.erase_arg(carried)
            bottom.insert(memref.StoreOp.get(value, cell, zero))
            results.append(after.insert(memref.LoadOp.get(cell, zero)))
        end.operands = ()
        before.insert(scf.ForOp(op.lb, op.ub, op.step, (), op.detach_region(op.body)))
        rewriter.replace(op, (), [load.results[0] for load in results])


@dataclass(frozen=True)
class PrepareLoops(ModulePass):
    """Stage copies that overlap, turn reductions by `iter_args` into accumulating stores, and a
    `while` that counts into a `for`."""

    name = "a5-prepare-loops"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        applier = GreedyRewritePatternApplier(
            [AllocaAsAlloc(), StageOverlappingCopy(), AccumulateInMemory(), WhileAsFor()],
            dce_enabled=False,
        )
        for function in bodies(op):
            if any(isinstance(inner, memref.GetGlobalOp) for inner in function.walk()):
                clean(function)  # Leaves one value for each global, so that its views share a root.
            PatternRewriteWalker(applier, apply_recursively=False).rewrite_region(function.body)
