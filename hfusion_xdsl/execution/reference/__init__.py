"""The NumPy reference. It runs the tensor level one op at a time, and the loops level as written.

It shares no index arithmetic with the lowering.
"""

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from hfusion_xdsl.execution.common.table import CORE
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Step, Table
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.reference.base import TENSORS, builder_for
from hfusion_xdsl.execution.reference.batching import BATCHING
from hfusion_xdsl.execution.reference.by_rule import evaluate, scalar_sources
from hfusion_xdsl.rules import has_rule

# Importing these fills the table.
from . import buffers as buffers
from . import calls as calls
from . import elementwise as elementwise
from . import movement as movement
from . import regions as regions

REFERENCE = Table(TENSORS, BATCHING, CORE)


class Reference(Engine):
    def __init__(self, module: ModuleOp, meter: Meter | None = None):
        super().__init__(module, REFERENCE, meter)
        self.bias: Callable[[tuple[int, ...]], Array] | None = None
        """If set, each float sum moves by this share of the error that another order could make."""

    def build(self, op: Operation, builder: Builder) -> Step | None:
        if self.table.lookup(type(op)) is None and has_rule(op):
            return builder_for(evaluate, scalar_sources(op))(op, builder)
        return super().build(op, builder)
