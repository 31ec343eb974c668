"""What a variable of a kernel held in one program, found by running the launch again."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from hfusion_xdsl import convention
from hfusion_xdsl.diagnostics import CompileError, collect_remarks
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import Array, bits, dtype_of
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.engine.signature import find_entry
from hfusion_xdsl.execution.engine.values import Tensor, show_shape
from hfusion_xdsl.execution.launch import Grid, launch
from hfusion_xdsl.execution.sanitizer.accesses import Sanitizer
from hfusion_xdsl.execution.sanitizer.plan import Plan
from hfusion_xdsl.locations import position_of


class Assignment(NamedTuple):
    """One value that a variable was given."""

    line: int
    value: Array
    """A masked array if some lanes are undefined. Pointers count elements of their argument."""

    def __repr__(self) -> str:
        value = self.value
        return f"line {self.line}, {show_shape(value.shape)} {value.dtype}:\n{value}"


class _Recording(Sanitizer):
    """It is a thorough sanitizer so that it goes on wherever the launch did."""

    chosen: int
    found: list[Assignment]

    def build(self, op: Operation, builder: Builder) -> Step | None:
        if not isinstance(op, tt.PrintOp):
            return super().build(op, builder)
        if convention.WATCHED not in op.attributes:
            return None
        place, type, at = builder.slot(op.args[0]), op.args[0].type, position_of(op.location)

        def step(slots: Slots) -> None:
            if self.block_index != self.chosen:
                return
            data, undefined = Tensor.of(slots[place], dtype_of(type))
            if isinstance(pointer := element_of(type), tt.PointerType):
                offsets = [self.nearest(address)[1] for address in data.ravel().tolist()]
                data = np.reshape(offsets, data.shape) // dtype_of(pointer.pointee).itemsize
            elif data.dtype.kind == "i" and not op.is_signed.get_values()[0]:
                data = bits(data)
            self.meter.reserve(data.nbytes)
            data = np.array(data) if undefined is None else np.ma.array(data, mask=undefined)
            self.found.append(Assignment(at.line if at else 0, data))

        return step


def assignments(
    module: ModuleOp,
    inputs: Mapping[str, Array],
    grid: Grid,
    program: int | Sequence[int],
    new_meter: Callable[[], Meter],
) -> list[Assignment] | None:
    """Of the variable that `module` was traced to watch, if it has it. Earlier programs run too."""
    if not any(convention.WATCHED in op.attributes for op in module.walk()):
        return None
    point = [*np.atleast_1d(program).tolist(), 0, 0][: max(3, np.size(program))]
    is_valid = (isinstance(at, int) and 0 <= at < size for at, size in zip(point, grid))
    if len(point) != 3 or not all(is_valid):
        raise CompileError(f"the grid {grid} has no program {program}")
    signature = find_entry(module, None)
    engine = _Recording(module, new_meter, signature, Plan(signature.function), thorough=True)
    engine.chosen = sum(at * math.prod(grid[:axis]) for axis, at in enumerate(point))
    engine.found = []
    with collect_remarks():
        launch(engine, signature, inputs, grid, range(engine.chosen + 1))
    return engine.found
