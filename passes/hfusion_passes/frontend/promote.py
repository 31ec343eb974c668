"""Turn buffers that only stage a load into tensors, so that their layout becomes the compiler's."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import builtin, memref, scf, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.dialects import upstream

from ..nests.emit import Emitter
from ..nests.views import memref_type, root_of
from ..support.allocas import AllocaAsAlloc
from ..support.func import bodies
from .copies import ForwardCopy
from .scan_loops import PromoteScanLoop


class PromoteAlloc(RewritePattern):
    """Triton loads by `alloc`, perhaps a `fill` under `scf.if`, a `copy`, and `to_tensor`.

    Here the fill becomes a tensor, and the copy an `insert_slice` of its source.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.AllocOp, rewriter: PatternRewriter) -> None:
        buffer, type = op.memref, memref_type(op.memref)
        steps = [_step(use.operation, buffer) for use in buffer.uses]
        ordered = [step for step in steps if step is not None and step.parent is op.parent]
        if len(ordered) < len(steps) or not isinstance(type.memory_space, builtin.NoneAttr):
            return
        ordered = _in_order(op, ordered)
        # A conditional fill is made unconditional. That is sound only as the first write, when
        # all that it can overwrite is undefined.
        if any(isinstance(step, scf.IfOp) for step in ordered[1:]):
            return
        if not any(isinstance(step, upstream.ToTensorOp) for step in ordered):
            return
        whole = builtin.TensorType(type.element_type, type.get_shape())
        value: SSAValue = _before(op, tensor.EmptyOp(op.dynamic_sizes, whole))
        for step in ordered:
            if isinstance(step, upstream.ToTensorOp):
                rewriter.replace(step, (), [value])
            elif isinstance(step, memref.CopyOp):
                value = self._copy(step, value, rewriter)
            else:
                fill = next(inner for inner in step.walk() if isinstance(inner, linalg.FillOp))
                value = _before(step, linalg.FillOp([fill.inputs[0]], [value], [whole]))
                rewriter.erase(step)
        rewriter.erase(op)

    @staticmethod
    def _copy(op: memref.CopyOp, old: SSAValue, rewriter: PatternRewriter) -> SSAValue:
        value, window = _before(op, upstream.ToTensorOp(op.source)), op.destination.owner
        if isinstance(window, memref.SubviewOp):
            insert = tensor.InsertSliceOp.build(
                operands=[value, old, window.offsets, window.sizes, window.strides],
                properties={
                    "static_offsets": window.static_offsets,
                    "static_sizes": window.static_sizes,
                    "static_strides": window.static_strides,
                },
                result_types=[old.type],
            )
            value = _before(op, insert)
        rewriter.erase(op)
        if isinstance(window, memref.SubviewOp):
            rewriter.erase(window)
        return value


def _before(old: Operation, new: Operation) -> SSAValue:
    return Emitter(InsertPoint.before(old), old).insert(new).results[0]


def _in_order(first: Operation, ops: Sequence[Operation]) -> list[Operation]:
    left, found = set(ops), list[Operation]()
    op: Operation | None = first
    while left and op is not None:
        if op in left:
            left.remove(op)
            found.append(op)
        op = op.next_op
    return found


def _step(user: Operation, buffer: SSAValue) -> Operation | None:
    """The op that reads or writes the buffer through `user`, if it is of a kind that we know."""
    if isinstance(user, upstream.ToTensorOp):
        return user
    if isinstance(user, linalg.FillOp):
        branch = user.parent_op()
        if isinstance(branch, scf.IfOp) and branch.parent is not None and not branch.results:
            inside = [
                op for region in branch.regions for block in region.blocks for op in block.ops
            ]
            alone = all(op is user or isinstance(op, scf.YieldOp) for op in inside)
            if alone and not branch.is_ancestor(buffer.owner):
                return branch
        return user
    window = user.result if isinstance(user, memref.SubviewOp) else buffer
    copy = window.get_user_of_unique_use() if window is not buffer else user
    if not isinstance(copy, memref.CopyOp) or copy.destination is not window:
        return None
    steps = user.static_strides.get_values() if isinstance(user, memref.SubviewOp) else ()
    same = memref_type(copy.source).get_shape() == memref_type(window).get_shape()
    return (
        copy if same and all(s > 0 for s in steps) and root_of(copy.source) is not buffer else None
    )


@dataclass(frozen=True)
class PromoteAllocs(ModulePass):
    """Replace buffers that only stage a load, or a Triton kernel's scan, by tensors."""

    name = "hfusion-promote-allocs"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for function in bodies(op):
            idioms = [PromoteScanLoop(), ForwardCopy()] if is_triton_kernel(function) else []
            for pattern in (AllocaAsAlloc(), *idioms, PromoteAlloc()):
                PatternRewriteWalker(pattern, apply_recursively=False).rewrite_region(function.body)
