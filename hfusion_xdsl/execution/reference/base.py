"""How the reference defines an op: as a function from its operands to whole tensors."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.execution.engine.closures import (
    Build,
    Builder,
    Engine,
    Slots,
    Static,
    Step,
    Table,
    merged,
)
from hfusion_xdsl.execution.engine.dtypes import DType, dtype_of
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor, check_shape, check_sizes, defined

TENSORS = Table()


class Operands:
    """The values that one run of an op can see."""

    def __init__(self, engine: Engine, places: dict[SSAValue, int], slots: Slots):
        self.engine = engine
        self._places = places
        self.slots = slots

    def raw(self, value: SSAValue) -> Any:
        return self.slots[self._places[value]]

    def __getitem__(self, value: SSAValue) -> Tensor:
        """A tensor, a snapshot of a memref, or a scalar as a tensor of rank 0."""
        if isinstance(found := self.raw(value), Tensor):
            return found
        return found.read() if isinstance(found, MemRef) else Tensor.of(found, dtype_of(value.type))

    def shape(self, value: SSAValue) -> tuple[int, ...]:
        return self.raw(value).shape

    def integers(self, values: Iterable[SSAValue], static: Static = None) -> list[int]:
        """Defined integers. `values` fill the `?` places of `static`."""
        return merged([defined(self.raw(value)) for value in values], static)

    def make_room(self, shape: Sequence[int], dtype: DType) -> None:
        """Check a shape before a tensor of it is made."""
        check_sizes(list(shape))
        self.engine.meter.make_room(math.prod(shape) * dtype.itemsize)


Meaning: TypeAlias = Callable[[Any, Operands], Tensor | list[Tensor]]
MeaningT = TypeVar("MeaningT", bound=Meaning)


def builder_for(meaning: Meaning, also: Iterable[SSAValue] = ()) -> Build:
    """The closure builder for an op whose results, or memref outputs, `meaning` gives.

    `meaning` sees the op's operands, and `also`.
    """

    def build(op: Operation, builder: Builder) -> Step:
        engine, outs = builder.engine, builder.slots(op.results)
        places = {value: builder.slot(value) for inner in op.walk() for value in inner.operands}
        places |= {value: builder.slot(value) for value in also}
        targets = [] if outs else builder.slots(getattr(op, "outputs", op.operands[-1:]))
        shapes = [t.get_shape() if isinstance(t, ShapedType) else None for t in op.result_types]

        def step(slots: Slots) -> None:
            found = meaning(op, Operands(engine, places, slots))
            values = [found] if isinstance(found, Tensor) else found
            for out, shape, value in zip(outs, shapes, values):
                if shape is None:
                    slots[out] = value.scalar()
                else:
                    check_shape(value.shape, shape, "the result")
                    slots[out] = value.charged_to(engine.meter)
            for target, value in zip(targets, values):
                check_shape(value.shape, slots[target].shape, "the source")
                slots[target].write(value.charged_to(engine.meter), op)

        return step

    return build


def meaning_of(*keys: type[Operation] | str) -> Callable[[MeaningT], MeaningT]:
    def register(meaning: MeaningT) -> MeaningT:
        TENSORS.register(*keys)(builder_for(meaning))
        return meaning

    return register
