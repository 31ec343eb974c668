"""The ops that every level shares: scalars, control flow and memrefs."""

from xdsl.ir import Operation

from hfusion_xdsl.execution.arithmetic import ARITHMETIC
from hfusion_xdsl.execution.control import CONTROL
from hfusion_xdsl.execution.engine import Builder, Step, Table
from hfusion_xdsl.execution.memrefs import MEMREFS

CORE = Table(ARITHMETIC, CONTROL, MEMREFS)


@CORE.register("annotation.mark")
def _hint(op: Operation, builder: Builder) -> None:
    """A hint to the compiler does nothing."""


@CORE.register("hivm.hir.get_block_idx")
def _block_index(op: Operation, builder: Builder) -> Step:
    engine = builder.engine
    return builder.assign(op.results[0], lambda _: engine.block_index)


@CORE.register("hivm.hir.get_block_num")
def _block_count(op: Operation, builder: Builder) -> Step:
    engine = builder.engine
    return builder.assign(op.results[0], lambda _: engine.block_count)
