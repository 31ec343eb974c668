"""What `canonicalize` does to the data-movement ops."""

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerType
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.transforms.canonicalization_patterns.utils import const_evaluate_operand

from hfusion_xdsl.dialects.hfusion.movement import (
    ArangeOp,
    DeinterleaveOp,
    FlipOp,
    GatherOp,
    InterleaveOp,
)
from hfusion_xdsl.dialects.shapes import element_of, shape_of


def _forward(op: Operation, values: list[SSAValue], rewriter: PatternRewriter) -> None:
    """Use `values` for the results of `op`, unless that would make a size more or less static."""
    if [value.type for value in values] == list(op.result_types):
        rewriter.replace(op, [], values)


class FlipOfFlip(RewritePattern):
    """Two flips of one axis cancel."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: FlipOp, rewriter: PatternRewriter) -> None:
        if isinstance(inner := op.input.owner, FlipOp) and inner.axis == op.axis:
            _forward(op, [inner.input], rewriter)


class DeinterleaveOfInterleave(RewritePattern):
    """Each channel of an interleave is one of its inputs."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: DeinterleaveOp, rewriter: PatternRewriter) -> None:
        if isinstance(inner := op.input.owner, InterleaveOp):
            _forward(op, [inner.inputs[channel] for channel in op.channels], rewriter)


class InterleaveOfDeinterleave(RewritePattern):
    """The two channels of one tensor, in their order, interleave to that tensor."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: InterleaveOp, rewriter: PatternRewriter) -> None:
        def source(value: SSAValue, channel: int) -> SSAValue | None:
            if isinstance(value, OpResult) and isinstance(inner := value.op, DeinterleaveOp):
                return inner.input if inner.channels[value.index] == channel else None
            return None

        whole = source(op.inputs[0], 0)
        if whole is not None and whole is source(op.inputs[1], 1):
            _forward(op, [whole], rewriter)


class UnusedChannel(RewritePattern):
    """A deinterleave of both channels, of which one is used, takes only that one."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: DeinterleaveOp, rewriter: PatternRewriter) -> None:
        used = [result for result in op.results if result.uses]
        if len(op.results) == 2 and len(used) == 1:
            single = op.single_channel(used[0].index)
            results = [single.res[0] if result in used else None for result in op.results]
            rewriter.replace(op, single, results)


class GatherByArange(RewritePattern):
    """Indices that count along the whole axis give the source; counting down, its flip."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GatherOp, rewriter: PatternRewriter) -> None:
        arange = op.index.owner
        if not isinstance(arange, ArangeOp) or op.source.type != op.init.type:
            return
        length, element = shape_of(op.source.type)[op.axis], element_of(op.index.type)
        assert isinstance(element, IntegerType)
        if length == DYNAMIC_INDEX or length > 1 << (element.bitwidth - 1):
            return  # Some indices may miss, or wrap.
        offset = 0 if arange.offset is None else const_evaluate_operand(arange.offset)
        strides = [const_evaluate_operand(stride) for stride in arange.strides]
        along = strides.pop(op.axis)
        sizes = [size for dim, size in enumerate(shape_of(op.index.type)) if dim != op.axis]
        if any(stride != 0 and size != 1 for stride, size in zip(strides, sizes)):
            return
        if (offset, along) == (0, 1):
            _forward(op, [op.source], rewriter)
        elif (offset, along) == (length - 1, -1):
            flip = FlipOp(op.source, op.axis)
            flip.location = op.location
            rewriter.replace(op, flip)


PATTERNS = (
    FlipOfFlip(),
    DeinterleaveOfInterleave(),
    InterleaveOfDeinterleave(),
    UnusedChannel(),
    GatherByArange(),
)
