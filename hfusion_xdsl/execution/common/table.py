"""The ops that every level shares: scalars, control flow, memrefs and prints."""

from xdsl.ir import Operation

from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.dialects.upstream import shaped
from hfusion_xdsl.execution.common.arithmetic import ARITHMETIC
from hfusion_xdsl.execution.common.control import CONTROL
from hfusion_xdsl.execution.common.memrefs import MEMREFS
from hfusion_xdsl.execution.common.printing import PRINTING
from hfusion_xdsl.execution.engine.closures import Builder, Step, Table

CORE = Table(ARITHMETIC, CONTROL, MEMREFS, PRINTING)


@CORE.register("gpu.barrier", "hfusion.barrier")
@CORE.register("annotation.mark", upstream.AssumeOp, shaped.AssumeAlignmentOp)
def _hint(op: Operation, builder: Builder) -> None:
    """A hint to the compiler does nothing. Nor does a barrier: a program has one thread."""


@CORE.register("hivm.hir.get_block_idx")
def _block_index(op: Operation, builder: Builder) -> Step:
    engine = builder.engine
    return builder.assign(op.results[0], lambda _: engine.block_index)


@CORE.register("hivm.hir.get_block_num")
def _block_count(op: Operation, builder: Builder) -> Step:
    engine = builder.engine
    return builder.assign(op.results[0], lambda _: engine.block_count)
