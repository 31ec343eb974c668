"""The vendor's lock. It gives each program of a launch one turn, in the order of their blocks.

So it cannot be taken in a loop or under a condition. One lock is held from the first to the last
op of the kernel's own block that needs it.
"""

from collections.abc import Mapping

from xdsl.dialects import arith, builtin, func, memref
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint
from xdsl.traits import SymbolTable

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.index import ZERO
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.dialects import hacc, hivm
from hfusion_xdsl.dialects.effects import effects_of

from ...nests.emit import Emitter
from ...nests.views import root_of

_WORDS = 8
"""The i64 that the launcher allocates: a cache line, which the lock's routines write back whole."""


def lock_around(function: func.FuncOp, buffers: Mapping[SSAValue, Operation]) -> None:
    """Hold the lock for all accesses to these buffers. Each comes with the atomic that needs it."""
    added, cause = convention.launch_arguments(function), next(reversed([*buffers.values()]))
    if added is None or convention.LOCK not in added.runtime:
        remark("this atomic takes no lock, as the function has none: run it once at a time", cause)
        return
    users = [op for op in function.body.ops if not _touched(op).isdisjoint(buffers)]
    start = Emitter(InsertPoint.before(users[0]), cause)
    pool = function.args[added.runtime[convention.LOCK]]
    type = builtin.MemRefType(builtin.i64, [1], memory_space=hivm.GM)
    lock = start.insert(memref.ViewOp(pool, start.value(ZERO), [], type)).result
    lock.name_hint = "lock"
    start.insert(hivm.SyncBlockLockOp(lock))
    Emitter(InsertPoint.after(users[-1]), cause).insert(hivm.SyncBlockUnlockOp(lock))
    for name, number in zip(convention.lock_functions(function), (_WORDS, 0)):
        _tell_launcher(function, *name, number)
    remark("DMA cannot do this atomic alone, so programs take turns at it, under a lock", cause)


def _touched(op: Operation) -> set[SSAValue]:
    effects = effects_of(op)
    return set(map(root_of, (*effects.reads, *effects.writes)))


def _tell_launcher(kernel: func.FuncOp, name: str, purpose: str, number: int) -> None:
    if SymbolTable.lookup_symbol(kernel, name) is not None:
        raise CompileError(f"the launcher needs the name @{name} for this kernel's lock", kernel)
    host = func.FuncOp(name, ((), (builtin.i64,)))
    host.attributes |= {
        "hacc.function_kind": hacc.FunctionKindAttr(hacc.FunctionKind.HOST),
        hacc.HostFuncTypeAttr.name: hacc.HostFuncTypeAttr(hacc.HostFuncType(purpose)),
    }
    Emitter(InsertPoint.before(kernel), kernel).insert(host)
    insert = Emitter(InsertPoint.at_end(host.body.block), kernel).insert
    insert(func.ReturnOp(insert(arith.ConstantOp(builtin.IntegerAttr(number, builtin.i64)))))
