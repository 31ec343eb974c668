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
            _check_turn(turn, machine.block_index)
            machine.schedule.hold(machine.release_times.get(key, 0) - _start_time(machine))
            machine.occupy(Pipe.S, op, machine.target.scalar_access_cycles)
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
            machine.release_times[key] = _start_time(machine) + machine.schedule.end

    return step


def _start_time(machine: Machine) -> float:
    """Of the running program: when its core had finished the earlier ones."""
    earlier = machine.statistics.cores.get(machine.block_index % machine.target.vector_cores)
    return earlier.total if earlier else 0


def _check_turn(turn: int, block: int) -> None:
    if turn > block:
        raise Fault("deadlock: a program has one turn at a lock, and this one has had it")
    if turn < block:
        raise Fault(f"deadlock: block {turn} has ended without taking its turn at this lock")
