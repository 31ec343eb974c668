"""Results of inexact functions, as far from the reference's as a machine's may be."""

from collections.abc import Mapping, Sequence

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import dtype_of, finfo
from hfusion_xdsl.execution.engine.values import Tensor


class Nudging(Engine):
    """An engine in which some ops, each with one float result, are off by their whole bound."""

    errors: Mapping[Operation, float]
    """Relative to the result."""
    signs: Sequence[int]
    """Each element picks one."""
    random: np.random.Generator

    def nudged(self, op: Operation, result: Tensor) -> Tensor:
        data = result.data
        picks = self.random.integers(len(self.signs), size=data.shape) if self.signs[1:] else 0
        wide, error = data.astype(F64), self.errors[op] * np.array(self.signs)[picks]
        step = np.maximum(abs(wide), float(finfo(data.dtype).smallest_normal)) * error
        moved = to_float(np.asarray(wide + step), data.dtype)
        return Tensor(np.where(np.isfinite(wide) & (wide != 0), moved, data), result.undefined)

    def build(self, op: Operation, builder: Builder) -> Step | None:
        exact = super().build(op, builder)
        if exact is None or op not in self.errors:
            return exact
        out, dtype = builder.slot(op.results[0]), dtype_of(op.results[0].type)

        def step(slots: Slots) -> None:
            exact(slots)
            moved = self.nudged(op, Tensor.of(slots[out], dtype))
            slots[out] = moved if isinstance(slots[out], Tensor) else moved.scalar()

        return step
