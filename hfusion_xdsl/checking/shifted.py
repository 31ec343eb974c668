"""Reruns of the reference that show how far another order of its sums and products can go."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
from xdsl.dialects.builtin import AnyFloat, IndexType, ModuleOp
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.folds import has_own_combiner
from hfusion_xdsl.algebra.functions import float_op_of
from hfusion_xdsl.algebra.ops import SCALAR_OPS
from hfusion_xdsl.checking.dataflow import Dataflow, is_memory, written_by
from hfusion_xdsl.checking.rule_arithmetic import arithmetic_of
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion, triton, tt
from hfusion_xdsl.dialects.atomics import adds_floats
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.upstream.linalg import Product
from hfusion_xdsl.execution.a5 import Simulator
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Step
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference import Reference
from hfusion_xdsl.execution.reference.base import Operands, builder_for
from hfusion_xdsl.execution.reference.folds import Fold, Shift, Shifter, Shifting
from hfusion_xdsl.execution.reference.tt.combining import only_op
from hfusion_xdsl.levels import level_of

_BY_ROUNDING = (Shift((1,)), Shift((-1,)), *[Shift((1, -1))] * 6)
_BY_LIMITS = (Shift(high=True), Shift(low=True), Shift(high=True, low=True))


def _inputs(op: Operation) -> tuple[SSAValue, ...]:
    return tuple(getattr(op, "inputs", op.operands))


def _is_product(op: Operation) -> bool:
    return float_op_of(op) is SCALAR_OPS["arith.mulf"]


def _is_float_step(op: Operation) -> bool:
    """Whether an op adds or multiplies two floats, and converts neither."""
    if not ((entry := float_op_of(op)) and entry.order_matters) or len(_inputs(op)) != 2:
        return False
    first, *others = {element_of(value.type) for value in (*op.operands, *op.results)}
    return isinstance(first, AnyFloat) and not others


def _address(op: Operation) -> tuple[SSAValue, ...]:
    """The operands that say where a load, an extract or a slice takes its result from."""
    return tuple(v for v in op.operands if is_memory(v) or isinstance(v.type, IndexType))


def has_open_order(op: Operation) -> bool:
    """Whether an op may take its elements in any order, and that could show."""
    if adds_floats(op):
        return True
    if isinstance(op, tt.DotOp | tt.DotScaledOp | Product):
        return isinstance(element_of((op.results or op.operands)[-1].type), AnyFloat)
    if (triton.called_scan(op) or type(op)) in (hfusion.CumsumOp, hfusion.CumprodOp):
        return isinstance(element_of(op.results[0].type), AnyFloat)
    return isinstance(op, tt.CombiningOperation) or has_own_combiner(op)


def find_folds(module: ModuleOp, flow: Dataflow) -> dict[Operation, Fold]:
    """Each float addition and multiplication that is on a cycle of the dataflow.

    This is the one place where the reference and the comparison decide what is a reduction.
    """
    reached = {op: flow.downstream(written_by(op)) for op in module.walk() if _is_float_step(op)}
    reached = {op: values for op, values in reached.items() if not values.isdisjoint(_inputs(op))}
    folds: dict[Operation, Fold] = {}
    for op, values in reached.items():
        is_product = _is_product(op)
        others = [
            other
            for other in reached
            if other is not op
            and _is_product(other) == is_product
            and not values.isdisjoint(_inputs(other))
            and not reached[other].isdisjoint(_inputs(op))
        ]
        cells: list[tuple[SSAValue, ...]] = []
        for value in filter(values.__contains__, _inputs(op)):
            if is_memory(value):
                cells.append((value,))
            elif isinstance(maker := value.owner, Operation) and maker.parent is op.parent:
                cells += folds[maker].cells if maker in folds else [_address(maker)]
        folds[op] = Fold(
            is_product, _inputs(op), [op, *others], [*dict.fromkeys(filter(None, cells))]
        )
    # A fold inside one op, as in a user's rule, has no operands. The op's meaning asks the shifter.
    whole = (op for op in module.walk() if has_open_order(op) or arithmetic_of(op).may_reorder)
    return folds | {op: Fold(False, (), (), ()) for op in whole}


class _Shifted(Shifting):
    def build(self, op: Operation, builder: Builder) -> Step | None:
        if (fold := self.shifter.folds.get(op)) is None or not fold.inputs:
            return super().build(op, builder)
        read_also = [value for cell in fold.cells for value in cell]

        def meaning(op: Any, given: Operands) -> Tensor:
            result = self.shifter.step(op, [given[value] for value in fold.inputs], given.raw)
            return result.repeated(given.shape(op.operands[-1])) if op.operands[2:] else result

        return builder_for(meaning, read_also)(op, builder)


class _ShiftedReference(_Shifted, Reference):
    pass


class _ShiftedSimulator(_Shifted, Simulator):
    """For a kernel that has its DMA, and whose loops are yet to be vectorized."""


def shifted_runs(
    module: ModuleOp,
    folds: dict[Operation, Fold],
    meter: Callable[[], Meter],
    launch: Callable[[Engine], dict[str, Array]],
) -> Iterator[tuple[Shift, dict[str, Array]]]:
    """The outputs with all folds moved up, then down, then each its own way, then to the limits.

    Before them, a user's combiner is applied by pairs, with a scan halved to each depth.
    Last come those of Triton's folds taken one element at a time, as scalar loops take them. That
    may lose more than a vector unit does, or show that a combiner is not quite associative.
    """
    for limit in _halving_limits(folds, Reference(module, meter())):
        engine = Reference(module, meter())
        engine.halves_above = limit
        with suppress(CompileError):
            yield Shift(), launch(engine)
    yield from _moved_runs(module, folds, meter, launch)
    if any(map(has_open_order, folds)):
        engine = Reference(module, meter())
        engine.in_order = True
        with suppress(CompileError):
            yield Shift(), launch(engine)


def _halving_limits(folds: Iterable[Operation], engine: Engine) -> list[int]:
    """Powers of two, from the size of the largest scan down. A reduction needs any one."""
    ops = [
        op
        for op in folds
        if has_own_combiner(op)
        or (isinstance(op, tt.CombiningOperation) and only_op(op.body.block, engine) is None)
    ]
    scans = (op for op in ops if isinstance(op, tt.ScanOp))
    largest = max((prod(shape_of(op.operand_types[0])) for op in scans), default=1)
    return [2**k for k in range((largest - 1).bit_length(), -1, -1)] if ops else []


def _moved_runs(
    module: ModuleOp,
    folds: dict[Operation, Fold],
    meter: Callable[[], Meter],
    launch: Callable[[Engine], dict[str, Array]],
) -> Iterator[tuple[Shift, dict[str, Array]]]:
    random, met_limit = np.random.default_rng(0), False
    shifted = _ShiftedSimulator if level_of(module) == "a5" else _ShiftedReference
    for shift in (*_BY_ROUNDING, *_BY_LIMITS):
        if shift in _BY_LIMITS and not met_limit:
            return
        engine = shifted(module, meter())
        engine.shifter = Shifter(folds, shift, random)
        try:
            yield shift, launch(engine)
        except CompileError:  # A shifted value may lead the program astray, as an index.
            continue
        if not engine.shifter.met_chain:
            return
        met_limit |= engine.shifter.met_limit
