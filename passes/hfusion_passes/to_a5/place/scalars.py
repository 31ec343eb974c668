"""A scalar load between two nests would keep them from sharing a call, so it goes before both."""

from functools import partial

from xdsl.dialects import func, memref, scf
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects.effects import effects_of, viewed

from ...nests.views import on_chip, root_of
from ...support.aliasing import is_buffer, may_alias
from ...support.slices import move_up


def hoist_scalar_loads(kernel: func.FuncOp) -> None:
    for load in [op for op in kernel.walk() if isinstance(op, memref.LoadOp)]:
        if is_buffer(source := root_of(load.memref)) and not on_chip(source):
            move_up(load, partial(_may_pass, source), _is_vector_code)


def _may_pass(source: SSAValue, op: Operation) -> bool:
    """An assertion may be what keeps the load in bounds. Scalar loads keep their order."""
    if op.results or (effects := effects_of(op)).is_observable:
        return False
    return not any(may_alias(source, viewed(written)) for written in effects.writes)


def _is_vector_code(op: Operation) -> bool:
    if not isinstance(op, scf.ForOp | scf.IfOp):
        return False
    effects = effects_of(op)
    return all(map(on_chip, (*effects.reads, *effects.writes)))
