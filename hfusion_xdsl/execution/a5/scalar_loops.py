"""Runs a loop nest of the scalar unit as a batch of the reference, with the checks of the A5."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np
from xdsl.dialects import affine, func, memref, scf
from xdsl.ir import Block

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.ub import buffer_of, is_in_ub
from hfusion_xdsl.execution.common.control import build_loop
from hfusion_xdsl.execution.engine.closures import Builder, Step
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.batching import Nest, build_nest

_HIVM_OPS = frozenset(hivm.Hivm.operations)


class _ScalarNest(Nest):
    lists_every_load = True

    @cached_property
    def _runs(self) -> Counter[Block]:
        return Counter()

    def block(self, block: Block, arguments: Sequence[Tensor] = ()) -> list[Tensor]:
        if block.first_op is not block.last_op:
            self._runs[block] += int(np.count_nonzero(np.broadcast_to(self.active, self.shape)))
        return super().block(block, arguments)

    def check(self) -> None:
        """The nest has no flag, so whether an access races does not depend on the others."""
        super().check()
        machine = cast(Machine, self.engine)
        accesses = [each for each in self.accesses if each.at.size]
        for _, view, at, value, _ in accesses:
            if value is not None and (value.undefined is not None or not is_in_ub(view)):
                raise Fault("a store is to GM, or of an undefined value")
            if is_in_ub(view):
                size, buffer = view.dtype.itemsize, buffer_of(view)
                if at.min() * size < buffer.start or (at.max() + 1) * size > buffer.stop:
                    raise Fault("an access is outside its buffer")
        for each in accesses:
            memory, write = each.view.allocation, each.value is not None
            machine.access(hivm.Pipe.S, each.op, memory, each.cells(1), write=write)

    def commit(self) -> None:
        super().commit()
        machine = cast(Machine, self.engine)
        for op, _, at, _, _ in self.accesses:
            if at.size:
                machine.occupy(hivm.Pipe.S, op, at.size * machine.target.scalar_access_cycles)
        for block, runs in self._runs.items():
            machine.tally(block).runs += runs


def build_kernel_loop(op: scf.ForOp | affine.ForOp, builder: Builder) -> Step:
    machine, inside = machine_of(builder), list(op.body.walk())
    if (
        machine.replays
        and machine.trace is None
        and not machine.is_partly_lowered
        and any(isinstance(each, memref.LoadOp | affine.LoadOp) for each in inside)
        and not any(type(each) in _HIVM_OPS or isinstance(each, func.CallOp) for each in inside)
    ):
        return build_nest(op, builder, _ScalarNest)
    return build_loop(op, builder)
