"""Closures for loops, branches, calls and affine maps."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from xdsl.dialects import affine, func, scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)
from xdsl.transforms.canonicalization_patterns.utils import const_evaluate_operand

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.common.endless import Progress, check_length, has_limits, is_due
from hfusion_xdsl.execution.engine.closures import Body, Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.limits import MAX_OPEN_REGIONS, Fault
from hfusion_xdsl.execution.engine.values import defined

CONTROL = Table()

Formula: TypeAlias = Callable[[Sequence[Any]], Any]
Batch: TypeAlias = Callable[[Slots, range], range]
"""Runs the first iterations of a loop in some faster way, and returns those that are left."""


def _divisor(value: Any) -> Any:
    if not isinstance(value, int) or value <= 0:
        raise Fault(f"an affine map divides by {value}, which is not positive")
    return value


_AFFINE: dict[AffineBinaryOpKind, Callable[[Any, Any], Any]] = {
    AffineBinaryOpKind.Add: operator.add,
    AffineBinaryOpKind.Mul: operator.mul,
    AffineBinaryOpKind.Mod: lambda a, b: a % _divisor(b),
    AffineBinaryOpKind.FloorDiv: lambda a, b: a // _divisor(b),
    AffineBinaryOpKind.CeilDiv: lambda a, b: -(-a // _divisor(b)),
}


def formula(expression: AffineExpr, dims: int) -> Formula:
    """An affine expression as a function of its dims and then its symbols: ints or arrays."""
    if isinstance(expression, AffineConstantExpr):
        return lambda _: expression.value
    if isinstance(expression, AffineDimExpr):
        return operator.itemgetter(expression.position)
    if isinstance(expression, AffineSymExpr):
        return operator.itemgetter(dims + expression.position)
    assert isinstance(expression, AffineBinaryOpExpr)
    left, right = formula(expression.lhs, dims), formula(expression.rhs, dims)
    function = _AFFINE[expression.kind]
    return lambda values: function(left(values), right(values))


def formulas(of: AffineMap) -> list[Formula]:
    return [formula(result, of.num_dims) for result in of.results]


def mapped(
    of: AffineMap, operands: Sequence[SSAValue], builder: Builder
) -> Callable[[Slots], list[int]]:
    """A reader of a map's results, whose operands must be defined."""
    read, results = builder.integers(operands), formulas(of)

    def evaluate(slots: Slots) -> list[int]:
        values = read(slots)
        return [result(values) for result in results]

    return evaluate


@CONTROL.register(affine.ApplyOp, affine.MinOp, "upstream.affine_max")
def _affine_value(op: Any, builder: Builder) -> Step:
    results, places = formulas(op.map.data), builder.slots(op.operands)
    pick, out = min if isinstance(op, affine.MinOp) else max, builder.slot(op.results[0])

    def step(slots: Slots) -> None:
        values = [slots[place] for place in places]
        slots[out] = None if None in values else pick([result(values) for result in results])

    return step


def trip_count(iterations: range) -> int:
    """`len`, without its limit."""
    return max(0, -((iterations.start - iterations.stop) // iterations.step))


def _least_steps(block: Block) -> int:
    """What one run of a block is sure to take, counting inner loops with constant bounds."""
    total = len(block.ops)
    for op in block.ops:
        if isinstance(op, scf.ForOp):
            start, stop, step = map(const_evaluate_operand, (op.lb, op.ub, op.step))
            if start is not None and stop is not None and step is not None and step > 0:
                total += trip_count(range(start, stop, step)) * _least_steps(op.body.block)
    return total


def iterations_of(op: scf.ForOp | affine.ForOp, builder: Builder) -> Callable[[Slots], range]:
    """A reader of a loop's counter values."""
    if isinstance(op, affine.ForOp):
        lower = mapped(op.lowerBoundMap.data, op.lowerBoundOperands, builder)
        upper = mapped(op.upperBoundMap.data, op.upperBoundOperands, builder)
        stride = op.step.value.data
        return lambda slots: _range(max(lower(slots)), min(upper(slots)), stride)
    start, stop, step = builder.slots((op.lb, op.ub, op.step))
    return lambda slots: _range(slots[start], slots[stop], slots[step])


def _range(start: int | None, stop: int | None, step: int | None) -> range:
    if start is None or stop is None or step is None:
        raise Fault("an undefined value is used as a loop bound")
    if step <= 0:
        raise Fault(f"a loop's step is {step}, but must be positive")
    return range(start, stop, step)


@CONTROL.register(scf.ForOp, affine.ForOp)
def build_loop(op: scf.ForOp | affine.ForOp, builder: Builder, batch: Batch | None = None) -> Step:
    iterations_in, body = iterations_of(op, builder), builder.body(op.body.block)
    inits = builder.slots(op.iter_args if isinstance(op, scf.ForOp) else op.inits)
    outs, meter = builder.slots(op.results), builder.engine.meter
    run, counter, least = body.run, body.arguments[0], _least_steps(op.body.block)

    def step(slots: Slots) -> None:
        iterations = iterations_in(slots)
        meter.expect(trip_count(iterations) * least)
        if batch is not None:
            iterations = batch(slots, iterations)
        meter.spend(trip_count(iterations) * body.cost)
        if not outs:
            for slots[counter] in iterations:
                run(slots)
            return
        carried = [slots[init] for init in inits]
        for index in iterations:
            carried = body(slots, (index, *carried))
        _assign(slots, outs, carried)

    return step


def _assign(slots: Slots, outs: list[int], values: list[Any]) -> None:
    for out, value in zip(outs, values):
        slots[out] = value


def _only_block(region: Region) -> Block:
    if len(region.blocks) > 1:
        raise Fault("a region with several blocks can be read but not run")
    return region.blocks[0] if region.blocks else Block()


def _branch(op: Operation, builder: Builder, choose: Callable[[Slots], int]) -> Step:
    """Run the region whose number `choose` gives."""
    bodies: list[Body] = [builder.body(_only_block(region)) for region in op.regions]
    outs, meter = builder.slots(op.results), builder.engine.meter

    def step(slots: Slots) -> None:
        body = bodies[choose(slots)]
        meter.steps += body.cost
        _assign(slots, outs, body(slots))

    return step


@CONTROL.register(scf.IfOp)
def _if(op: scf.IfOp, builder: Builder) -> Step:
    condition = builder.slot(op.cond)
    return _branch(op, builder, lambda slots: not defined(slots[condition], "a condition"))


@CONTROL.register(affine.IfOp)
def _affine_if(op: affine.IfOp, builder: Builder) -> Step:
    region, read = op.condition.data, builder.integers(op.args)
    relations = {
        AffineConstraintKind.ge: operator.ge,
        AffineConstraintKind.le: operator.le,
        AffineConstraintKind.eq: operator.eq,
    }
    tests = [
        (relations[c.kind], formula(c.lhs - c.rhs, region.num_dims)) for c in region.constraints
    ]
    return _branch(op, builder, lambda s: not all(holds(f(read(s)), 0) for holds, f in tests))


@CONTROL.register(scf.IndexSwitchOp)
def _switch(op: scf.IndexSwitchOp, builder: Builder) -> Step:
    cases = {case: number for number, case in enumerate(op.cases.get_values(), 1)}
    place = builder.slot(op.arg)
    return _branch(op, builder, lambda slots: cases.get(defined(slots[place], "a condition"), 0))


@CONTROL.register(scf.ExecuteRegionOp, "memref.alloca_scope")
def _scope(op: Operation, builder: Builder) -> Step:
    return _branch(op, builder, lambda _: 0)


@CONTROL.register(scf.WhileOp)
def _while(op: scf.WhileOp, builder: Builder) -> Step:
    before, after = (builder.body(_only_block(region)) for region in op.regions)
    inits, outs, meter = builder.slots(op.operands), builder.slots(op.results), builder.engine.meter
    progress, is_limited = Progress(op, builder), has_limits(op)

    def step(slots: Slots) -> None:
        carried, start = [slots[init] for init in inits], meter.steps
        for turn in itertools.count(1):
            meter.spend(before.cost + after.cost)
            earlier = progress.state(slots, carried) if is_due(turn) else None
            condition, *carried = before(slots, carried)
            if not defined(condition, "a condition"):
                return _assign(slots, outs, carried)
            if is_limited:
                check_length(turn, meter.steps - start, meter)
            carried = after(slots, carried)
            if earlier is not None:
                progress.expect_change(earlier, progress.state(slots, carried))

    return step


def points_of(
    bounds: Sequence[Callable[[Slots], list[int]]], body: Body, builder: Builder
) -> Callable[[Slots], Iterable[tuple[int, ...]]]:
    """A reader of the points in a box of starts, ends and steps. It charges `body` for each."""
    meter = builder.engine.meter

    def points(slots: Slots) -> Iterable[tuple[int, ...]]:
        ranges = [_range(*each) for each in zip(*(read(slots) for read in bounds))]
        meter.spend(total := body.cost * math.prod(map(trip_count, ranges)))
        return itertools.product(*ranges) if total else ()

    return points


@CONTROL.register(scf.ParallelOp)
def _parallel(op: scf.ParallelOp, builder: Builder) -> Step:
    bounds = [builder.integers(values) for values in (op.lowerBound, op.upperBound, op.step)]
    body, end = builder.body(op.body.block), op.body.block.last_op
    folds = [builder.body(region.block) for region in end.regions] if end else []
    points = points_of(bounds, body, builder)
    inits, outs = builder.slots(op.initVals), builder.slots(op.results)

    def step(slots: Slots) -> None:
        totals = [slots[init] for init in inits]
        for point in points(slots):
            terms = body(slots, point)
            totals = [fold(slots, pair)[0] for fold, *pair in zip(folds, totals, terms)]
        _assign(slots, outs, totals)

    return step


@CONTROL.register(func.CallOp)
def build_call(op: func.CallOp | tt.CallOp, builder: Builder) -> Step:
    engine, name = builder.engine, op.callee.string_value()
    if (callee := engine.symbols.get(name)) is None:
        raise Fault(f"there is no function @{name}")
    places, outs = builder.slots(op.operands), builder.slots(op.results)
    regions = builder.depth

    def step(slots: Slots) -> None:
        arguments = [slots[place] for place in places]
        engine.regions += regions
        try:
            if engine.regions > MAX_OPEN_REGIONS:
                raise Fault(f"calls and their regions are nested more than {MAX_OPEN_REGIONS} deep")
            _assign(slots, outs, engine.function(callee)(arguments))
        finally:
            engine.regions -= regions

    return step


@CONTROL.register("cf.assert")
def _assert(op: Any, builder: Builder) -> Step:
    condition = builder.slot(op.operands[0])

    def step(slots: Slots) -> None:
        if not defined(slots[condition], "a condition"):
            raise Fault(f"assertion failed: {op.msg.data}")

    return step
