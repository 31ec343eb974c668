"""Evaluates the region of a `linalg` op."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, Self

import numpy as np
from xdsl.dialects.builtin import ShapedType

from hfusion_xdsl.algebra.functions import library_symbol
from hfusion_xdsl.dialects import triton
from hfusion_xdsl.dialects.effects import Print
from hfusion_xdsl.execution.common.printing import text_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands
from hfusion_xdsl.execution.reference.folds import FoldingLanes
from hfusion_xdsl.execution.reference.library import library_call
from hfusion_xdsl.execution.reference.overflow import cast_as_triton


class Payload(FoldingLanes):
    """The region of a `linalg` op, which may call the maths library, and may print."""

    def __init__(self, given: Operands, counters: Sequence[Tensor] = ()):
        super().__init__(given.engine, given.raw, counters)
        self._prints: list[tuple[list[int], str]] = []
        """What was printed at each point of the op's loops. The points run in any order."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Let the prints out in the order of the op's loops."""
        for _point, text in sorted(self._prints, key=itemgetter(0)):
            self.engine.print(text)

    def _print(self, op: Print) -> None:
        if any(isinstance(type, ShapedType) for type in op.operand_types):
            raise Fault("a region of scalar ops can print only scalars")
        shape = np.broadcast_shapes(*(each.shape for each in self.counters))
        counters = [each.repeated(shape).data for each in self.counters]
        values = [self.get(value).repeated(shape) for value in op.operands]
        self.engine.meter.spend(math.prod(shape))
        for lane in map(tuple, np.argwhere(np.broadcast_to(self.active, shape))):
            text = text_of(op, [value.at(lane) for value in values])
            self._prints.append(([int(each[lane]) for each in counters], text))

    def evaluate(self, op: Any) -> Sequence[Tensor]:
        if isinstance(op, Print):
            self._print(op)
            return ()
        if library_symbol(op):
            return [library_call(op, [self.get(v) for v in op.operands])]
        if triton.sets_overflow(op):
            return [cast_as_triton(op, self.get(op.operands[0]))]
        return super().evaluate(op)
