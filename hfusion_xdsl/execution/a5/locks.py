"""The vendor's lock between the programs of a launch.

It is a turn, not a mutex: program `i` waits until the variable holds `i`, and leaves `i + 1` in it.
So every program must pass each lock exactly once. Programs run in order here, so one that would
have to wait would wait for ever.
"""

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.ub import is_in_ub
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import defined

LOCKS = Table()


@LOCKS.register(hivm.LockOperation)
def _lock_op(op: hivm.LockOperation, builder: Builder) -> Step:
    machine, place = machine_of(builder), builder.slot(op.lock_var)

    def step(slots: Slots) -> None:
        lock: MemRef = slots[place]
        if is_in_ub(lock):
            raise Fault("a lock must be in GM, where other cores see it")
        turn, key = defined(lock.load([0]), "a lock"), (lock.allocation, lock.offset)
        if isinstance(op, hivm.FreeLockVarOp) and turn > machine.block_index:
            return
        if not isinstance(op, hivm.SyncBlockUnlockOp):
            _wait_for_turn(machine, op, turn)
            machine.held_locks[key] = op
            machine.ordering.acquire()
        if not isinstance(op, hivm.SyncBlockLockOp):
            if machine.held_locks.pop(key, None) is None:
                raise Fault("this lock is released, but is not held")
            machine.pipes.barrier(Pipe.ALL)
            machine.schedule.drain()
            machine.ordering.release()
            lock.store([0], machine.block_index + 1, op)
            machine.occupy(Pipe.S, op, machine.target.scalar_access_cycles)

    return step


def _wait_for_turn(machine: Machine, op: hivm.LockOperation, turn: int) -> None:
    if turn > machine.block_index:
        raise Fault("deadlock: a program has one turn at a lock, and this one has had it")
    if turn < machine.block_index:
        raise Fault(f"deadlock: block {turn} has ended without taking its turn at this lock")
    machine.occupy(Pipe.S, op, machine.target.scalar_access_cycles)
