"""Issue a load before the stores and scalar loads that it need not follow.

Fusion moves a load down to its use. But the transfer that is issued first takes the path to GM, and
nothing is issued during a scalar load. Either delays the vector code that waits for the load. In a
loop, `prefetch.py` does this job.
"""

from xdsl.dialects import func, memref, scf
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe

from ...support.cleanup import is_basic
from ...support.slots import loops_around
from .accesses import Accesses, Step


def hoist_loads(kernel: func.FuncOp, accesses: Accesses) -> None:
    """The loads keep their order. Each takes along the arithmetic and views that it needs."""
    for load in [op for op in kernel.walk() if isinstance(op, hivm.LoadOp)]:
        if load not in accesses.own or any(loops_around(load)):
            continue
        step = Step(load, Pipe.MTE2, set(accesses.own[load]))
        needed: list[Operation] = [load]
        operands, op, passed, count = set(load.operands), load, None, 0
        while op := op.prev_op:
            if not operands.isdisjoint(op.results):
                if not is_basic(op):
                    break
                needed.append(op)
                operands.update(op.operands)
            elif not is_basic(op) and not _may_pass(step, op, accesses):
                break
            elif isinstance(op, hivm.StoreOp | memref.LoadOp | memref.StoreOp):
                passed, count = op, len(needed)
        for each in reversed(needed[:count]):
            assert passed is not None
            each.detach()
            Rewriter.insert_op(each, InsertPoint.before(passed))


def _may_pass(load: Step, op: Operation, accesses: Accesses) -> bool:
    """An assertion may be what keeps the load in bounds, and a loop may hold a slow path."""
    for inner in op.walk():
        if inner in accesses.opaque or inner in accesses.observable:
            return False
        if isinstance(inner, hivm.LoadOp) or (inner.regions and not isinstance(inner, scf.IfOp)):
            return False
    return not any(map(load.conflicts, accesses.steps(op)))
