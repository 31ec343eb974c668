"""Runs a repeated call of a vector function in batches, without repeating its checks.

A call's addresses, store masks and trip counts follow from its *steering* arguments. So do its
faults, hazards and cycles. The first call with given values of those runs in order, with every
check. Later ones only move and compute data, with the independent runs of each op as one batch.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects import func

from hfusion_xdsl.execution.a5.cost import Bill
from hfusion_xdsl.execution.a5.hazards import Footprint
from hfusion_xdsl.execution.a5.machine import Machine
from hfusion_xdsl.execution.a5.planning import Plan, Planner
from hfusion_xdsl.execution.a5.steering import steering_arguments
from hfusion_xdsl.execution.a5.ub import BufferView
from hfusion_xdsl.execution.engine.memory import MemRef

MAX_CALLS = 32
"""How many calls are remembered for one call site."""
MAX_STEPS = 400_000
"""The steps of those calls together. These two bound the memory that plans take."""


class Outcome(NamedTuple):
    """What a call reads, writes and costs."""

    read: Footprint
    written: Footprint
    bill: Bill


@dataclass
class _Call:
    outcome: Outcome
    steps: int
    plan: Plan | None = None


def _key(value: Any) -> Hashable:
    if isinstance(value, MemRef):
        buffer = value.buffer if isinstance(value, BufferView) else None
        return value.allocation, value.base, value.offset, value.shape, value.strides, buffer
    return value.tobytes() if isinstance(value, np.generic) else value


class Repeats:
    """The calls that one call site has made."""

    def __init__(self, machine: Machine, function: func.FuncOp):
        self._machine, self._function = machine, function
        self._steers = steering_arguments(function, machine.target)
        self._calls: dict[Hashable, _Call] = {}

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._machine, self._function)

    def run(self, arguments: Sequence[Any], in_order: Callable[[], Outcome]) -> Outcome:
        """Leave UB and the meter as `in_order` would."""
        machine, meter = self._machine, self._machine.meter
        if (steers := self._steers) is None or not machine.replays or machine.takes_snapshots:
            return in_order()
        key = machine.casts_heed_sat, *(_key(v) for v, each in zip(arguments, steers) if each)
        call, steps = self._calls.get(key), meter.steps
        if call is None or steps + call.steps > meter.max_steps:
            outcome = in_order()
            if not machine.log.unordered and meter.steps - steps <= MAX_STEPS:
                self._remember(key, outcome, meter.steps - steps)
            return outcome
        if call.plan is None:
            read, written, _ = call.outcome
            revisits = written.may_overlap(read) or written.may_overlap_itself()
            call.plan = self._planner.plan(arguments, steers, revisits)
        call.plan(arguments)
        meter.steps = steps + call.steps
        return call.outcome

    def _remember(self, key: Hashable, outcome: Outcome, steps: int) -> None:
        calls, room = self._calls.values(), MAX_STEPS - steps
        while len(calls) == MAX_CALLS or sum(call.steps for call in calls) > room:
            self._calls.popitem()  # The newest, so that a longer cycle of calls still finds some.
        self._calls[key] = _Call(outcome, steps)
