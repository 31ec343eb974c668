"""Runs a module at any level: one engine, which the NumPy reference and the simulator extend."""

from xdsl.ir import Operation
from xdsl.traits import IsTerminator

_STRUCTURE = ("builtin.module", "func.func", "tt.func", "memref.global", "linalg.index")


def can_run(op_class: type[Operation]) -> bool:
    """Whether the reference or the simulator runs ops of this class."""
    from hfusion_xdsl.execution.a5 import SIMULATOR
    from hfusion_xdsl.execution.reference import REFERENCE

    if op_class.name in _STRUCTURE or op_class.has_trait(IsTerminator):
        return op_class.name != "cf.switch"
    return any(table.lookup(op_class) for table in (REFERENCE, SIMULATOR))
