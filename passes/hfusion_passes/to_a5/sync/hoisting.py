"""Issue a load before the stores and scalar loads that it need not follow.

Fusion moves a load down to its use. But the transfer that is issued first takes the path to GM, and
nothing is issued during a scalar load. Either delays the vector code that waits for the load. In a
loop, `prefetch.py` does this job.
"""

from functools import partial

from xdsl.dialects import func, memref, scf
from xdsl.ir import Operation

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe

from ...support.slices import move_up
from ...support.slots import loops_around
from .accesses import Accesses, Step

_IN_THE_WAY = (hivm.StoreOp, memref.LoadOp, memref.StoreOp)


def hoist_loads(kernel: func.FuncOp, accesses: Accesses) -> None:
    """The loads keep their order."""
    for load in [op for op in kernel.walk() if isinstance(op, hivm.LoadOp)]:
        if load not in accesses.own or any(loops_around(load)):
            continue
        step = Step(load, Pipe.MTE2, set(accesses.own[load]))
        move_up(load, partial(_may_pass, step, accesses), lambda op: isinstance(op, _IN_THE_WAY))


def _may_pass(load: Step, accesses: Accesses, op: Operation) -> bool:
    """An assertion may be what keeps the load in bounds, and a loop may hold a slow path."""
    for inner in op.walk():
        if inner in accesses.opaque or inner in accesses.observable:
            return False
        if isinstance(inner, hivm.LoadOp) or (inner.regions and not isinstance(inner, scf.IfOp)):
            return False
    return not any(map(load.conflicts, accesses.steps(op)))
