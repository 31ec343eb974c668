"""The NumPy reference. It runs the tensor level one op at a time, and the loops level as written.

It shares no index arithmetic with the lowering.
"""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from hfusion_xdsl.dialects.atomics import MAY_BE_ATOMIC, is_atomic
from hfusion_xdsl.execution.common.table import CORE
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Step, Table
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.reference.atomics import build_atomic
from hfusion_xdsl.execution.reference.base import TENSORS, builder_for
from hfusion_xdsl.execution.reference.batching import BATCHING
from hfusion_xdsl.execution.reference.by_rule import scalar_sources
from hfusion_xdsl.rules.registry import has_rule, reference_for

# Importing these fills the table.
from . import buffers as buffers
from . import calls as calls
from . import elementwise as elementwise
from . import indexed as indexed
from . import movement as movement
from . import products as products
from . import regions as regions
from . import sorting as sorting
from . import tt as tt
from . import user_ops

REFERENCE = Table(TENSORS, BATCHING, CORE)


def is_user_op(op: Operation) -> bool:
    """Whether an op runs by its rule or its NumPy reference, as no built-in op does."""
    if reference_for(type(op)) is not None:
        return True
    return has_rule(op) and REFERENCE.lookup(type(op)) is None


class Reference(Engine):
    def __init__(self, module: ModuleOp, meter: Meter | None = None):
        super().__init__(module, REFERENCE, meter)

    def build(self, op: Operation, builder: Builder) -> Step | None:
        if isinstance(op, MAY_BE_ATOMIC) and is_atomic(op):
            return build_atomic(op, builder)
        if is_user_op(op):
            return builder_for(user_ops.evaluate, scalar_sources(op))(op, builder)
        return super().build(op, builder)
