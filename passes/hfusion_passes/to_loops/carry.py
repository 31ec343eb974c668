"""Tensors that loops and branches carry. Each lives in a buffer, which each yield overwrites."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import Rewriter

from hfusion_xdsl.algebra.elements import Undefined, UnsupportedError, kind_of, shape
from hfusion_xdsl.rules.registry import Definition

from ..nests.views import View, is_tensor
from .fusion import in_memory
from .handlers import TensorPattern


def carries_tensors(op: Operation) -> bool:
    branching = isinstance(op, scf.ForOp | scf.IfOp | scf.WhileOp)
    return branching and any(map(is_tensor, (*op.operands, *op.results)))


@dataclass
class Carry(TensorPattern):
    buffers: dict[SSAValue, View] = field(default_factory=lambda: {})

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if carries_tensors(op):
            self._enter(op)
        elif isinstance(op, scf.YieldOp | scf.ConditionOp) and any(map(is_tensor, op.operands)):
            self._leave(op)
        else:
            return
        self.tensors.queue.flush(op)
        rewriter.has_done_action = True

    def _enter(self, op: Operation) -> None:
        if isinstance(op, scf.ForOp):
            for start, *names in zip(op.iter_args, op.results, op.body.block.args[1:]):
                self._hold(names, start)
        elif isinstance(op, scf.WhileOp):
            for start, name in zip(op.operands, op.before_region.block.args):
                self._hold([name], start)
            for names in zip(op.results, op.after_region.block.args):
                self._hold(names)
        else:
            for result in op.results:
                self._hold([result])

    def _hold(self, names: Sequence[SSAValue], start: SSAValue | None = None) -> None:
        """Give one buffer to the values that name one carried tensor."""
        if not is_tensor(names[0]):
            return
        if start is not None:
            first = self.tensors[start]
        elif any(length.constant is None for length in shape(names[0])):
            raise UnsupportedError("the tensors that it yields must have static shapes")
        else:
            first = Definition(shape(names[0]), Undefined(kind_of(names[0].type)))
        view = self.buffers[names[0]] = self.tensors.allocate(first)
        self.tensors.write(first, view)
        for name in names:
            self.tensors.define(name, Definition(first.shape, in_memory(view).element))

    def _leave(self, op: scf.YieldOp | scf.ConditionOp) -> None:
        parent, tensors = op.parent_op(), self.tensors
        assert parent is not None
        repeats = isinstance(parent, scf.WhileOp) and isinstance(op, scf.YieldOp)
        names = parent.regions[0].block.args if repeats else parent.results
        values = [value for value in op.operands if is_tensor(value)]
        for number, name in enumerate(filter(is_tensor, names)):
            view = self.buffers[name]
            if tensors[values[number]].shape != tensors[name].shape:
                raise UnsupportedError("a carried tensor must be known to keep its shape")
            tensors.store_each(v for v in values[number + 1 :] if tensors.reads(v, view.root))
            tensors.write(tensors[values[number]], view, parent)
        op.operands = [value for value in op.operands if not is_tensor(value)]


def drop_carried(op: Operation) -> None:
    """Rebuild a loop or a branch without its tensors, once nothing uses them."""
    kept = [result for result in op.results if not is_tensor(result)]
    regions = [op.detach_region(region) for region in op.regions]
    for block in (block for region in regions for block in region.blocks):
        for argument in filter(is_tensor, block.args):
            block.erase_arg(argument, safe_erase=False)
    new = type(op).create(
        operands=[value for value in op.operands if not is_tensor(value)],
        result_types=[result.type for result in kept],
        attributes=op.attributes,
        regions=regions,
    )
    new.location, results = op.location, iter(new.results)
    Rewriter.replace_op(op, new, [next(results) if r in kept else None for r in op.results], False)
