"""Which values each value feeds: through ops, regions, calls and memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from xdsl.dialects import affine, bufferization, cf, func, memref, scf, tensor
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import tt, upstream
from hfusion_xdsl.dialects.effects import inputs_of, own_effects
from hfusion_xdsl.execution.engine.signature import functions_of, returns_of
from hfusion_xdsl.execution.sanitizer.plan import reachable

_SHAPE_ONLY = (tensor.DimOp, memref.DimOp, tensor.EmptyOp, memref.AllocOp)
_CONTROL_FLOW = (
    *(scf.ForOp, scf.IfOp, scf.WhileOp, scf.ParallelOp, scf.IndexSwitchOp, scf.ExecuteRegionOp),
    *(scf.ReduceOp, affine.ForOp, affine.IfOp, affine.ParallelOp),
)
"""These compute nothing: they hand values to their regions, and take what those yield."""
_Edges = Iterator[tuple[SSAValue, SSAValue]]


def is_memory(value: SSAValue) -> bool:
    """Whether a value names a buffer: a memref, or any of Triton's kinds of pointer."""
    return isinstance(value.type, MemRefType | tt.TensorDescType) or tt.is_pointer(value.type)


class Dataflow:
    """An over-estimate: a buffer, its views and the pointers into it count as one value."""

    def __init__(self, module: ModuleOp):
        self._functions = functions_of(module)
        self._pointers = [
            argument
            for function in self._functions.values()
            for argument in function.regions[0].blocks[0].args
            if tt.is_pointer(argument.type)
        ]
        self.feeds: defaultdict[SSAValue, list[SSAValue]] = defaultdict(list)
        for op in module.walk():
            for source, target in self._passed(op):
                self.feeds[source].append(target)
                if is_memory(source) and is_memory(target):
                    self.feeds[target].append(source)
            for source, target in _computed(op):
                self.feeds[source].append(target)

    def downstream(self, sources: Iterable[SSAValue]) -> set[SSAValue]:
        """The sources, and all that depends on them."""
        return reachable(sources, lambda value: self.feeds.get(value, ()))

    def _passed(self, op: Operation) -> _Edges:
        """The values that are handed on as they are, or as a view."""
        if isinstance(op, func.CallOp | tt.CallOp) and (
            callee := self._functions.get(op.callee.string_value())
        ):
            yield from zip(op.operands, callee.regions[0].blocks[0].args)
            for end in returns_of(callee):
                yield from zip(end.operands, op.results)
        elif isinstance(op, cf.BranchOp):
            yield from zip(op.arguments, op.successor.args)
        elif isinstance(op, cf.ConditionalBranchOp):
            yield from zip(op.then_arguments, op.then_block.args)
            yield from zip(op.else_arguments, op.else_block.args)
        elif isinstance(op, tt.CombiningOperation):
            block, count = op.body.block, len(op.srcs)
            for giver in (op.srcs, _yielded(block.last_op)):
                for taker in (block.args[:count], block.args[count:], op.results):
                    yield from zip(giver, taker)
        elif isinstance(op, tt.IntToPtrOp | tt.LoadOp):
            # An address that was a number may be in any argument.
            yield from ((v, op.result) for v in self._pointers if is_memory(op.result))
        elif isinstance(op, scf.WhileOp):
            before, after = (region.blocks[0] for region in op.regions)
            for giver in (op.operands, _yielded(after.last_op)):
                yield from zip(giver, before.args)
            for taker in (op.results, after.args):
                yield from zip(_yielded(before.last_op)[1:], taker)
        elif isinstance(op, upstream.ForallOp):
            for write in op.terminator.writes:
                result = op.results[op.shared_outs.index(write.dest)]
                yield from ((value, result) for value in write.operands)
        elif isinstance(op, scf.ReduceOp) and (loop := op.parent_op()):
            for term, region, result in zip(op.operands, op.regions, loop.results):
                for giver in (term, *_yielded(region.block.last_op)):
                    yield from ((giver, taker) for taker in (*region.block.args, result))
        elif isinstance(op, linalg.GenericOp | linalg.ReduceOp | upstream.ReduceOp):
            block = op.regions[0].block
            yield from zip(reversed(_yielded(block.last_op)), reversed(block.args))
        elif isinstance(op, _CONTROL_FLOW):
            blocks = [block for region in op.regions for block in region.blocks]
            givers = [op.operands, *(_yielded(block.last_op) for block in blocks)]
            for giver in givers if op.results else ():
                for taker in (op.results, *(block.args for block in blocks)):
                    yield from zip(reversed(giver), reversed(taker))
        elif not isinstance(op, (bufferization.CloneOp, *_SHAPE_ONLY)):
            for result in filter(is_memory, op.results):
                yield from ((value, result) for value in op.operands if is_memory(value))


def _yielded(terminator: Operation | None) -> tuple[SSAValue, ...]:
    return tuple(terminator.operands) if terminator else ()


def written_by(op: Operation) -> list[SSAValue]:
    """An op's results, and the buffers that it writes."""
    return [*op.results, *own_effects(op).writes]


def _computed(op: Operation) -> _Edges:
    if isinstance(op, _SHAPE_ONLY):
        return
    blocks = [block for region in op.regions for block in region.blocks]
    if isinstance(op, scf.IfOp):
        inside = (value for inner in op.walk() for value in written_by(inner))
        yield from ((op.operands[0], value) for value in inside)
    elif isinstance(op, cf.ConditionalBranchOp) and (region := op.parent_region()):
        later = (inner for block in list(region.blocks)[1:] for inner in block.walk())
        yield from ((op.cond, value) for inner in later for value in written_by(inner))
    elif not isinstance(op, (*_CONTROL_FLOW, tt.CombiningOperation)):
        read = inputs_of(op)
        made = [value for block in blocks for value in _yielded(block.last_op)]
        targets = written_by(op)
        yield from ((source, target) for source in (*read, *made) for target in targets)
        yield from ((source, arg) for source in read for block in blocks for arg in block.args)
