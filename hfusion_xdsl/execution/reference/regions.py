"""`linalg.generic`, `map` and `reduce`: ops whose region says what to do with the elements."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, cast

import numpy as np
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Operation
from xdsl.ir.affine import AffineDimExpr, AffineMap

from hfusion_xdsl.algebra.folds import has_own_combiner
from hfusion_xdsl.algebra.ops import BY_CLASS, scalar_op
from hfusion_xdsl.dialects import triton, upstream
from hfusion_xdsl.dialects.hfusion.computation import ReduceWithIndexOp
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.control import formulas
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, dtype_of, is_float
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor, check_shape
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.folds import shifter_for
from hfusion_xdsl.execution.reference.groupings import joined, rows, tree
from hfusion_xdsl.execution.reference.payload import Payload
from hfusion_xdsl.execution.reference.region_evaluator import coordinates


@meaning_of(upstream.MapOp)
def _map(op: upstream.MapOp, given: Operands) -> Tensor:
    inputs, shape = [given[value] for value in op.inputs], given.shape(op.init)
    for number, value in enumerate(inputs):
        check_shape(value.shape, shape, f"input {number}")
    if 0 in shape:
        return given[op.init]
    with Payload(given, coordinates(shape)) as lanes:
        return lanes.block(op.body.block, inputs)[0].repeated(shape)


@meaning_of(upstream.ReduceOp, linalg.ReduceOp)
def _reduce(op: Any, given: Operands) -> list[Tensor]:
    """Folds in row-major order."""
    if triton.arg_reduction_of(op) is not None:
        return _arg_reduce(op, given)
    operands, block = [given[value] for value in op.operands], op.regions[0].block
    inputs, totals = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    dims: tuple[int, ...] = op.dimensions.get_values()
    full = inputs[0].shape
    kept = tuple(size for dim, size in enumerate(full) if dim not in dims)
    for number, (value, total) in enumerate(zip(inputs, totals)):
        check_shape(value.shape, full, f"input {number}")
        check_shape(total.shape, kept, f"output {number}")
    if 0 in full:
        return totals

    stacks, first = [_stacked(value, dims) for value in inputs], 0
    if triton.starts_from_first(op):
        totals, first = [stack.at(0) for stack in stacks], 1
    if (combiner := _combiner(block)) is not None:
        (terms,) = joined(rows(totals, None), rows(stacks, slice(first, None)))
        return [_fold(combiner, terms, given)]
    if given.engine.halves_above is not None and has_own_combiner(op):
        every = joined(rows(totals, None), rows(stacks, slice(first, None)))
        return tree(lambda sides: _combined(block, sides, given), every)
    given.engine.meter.spend(len(stacks[0].data) * len(block.ops))
    across = iter(coordinates(kept))
    counters = [None if dim in dims else next(across) for dim in range(len(full))]
    with Payload(given) as lanes:
        for row, point in islice(enumerate(np.ndindex(*(full[dim] for dim in dims))), first, None):
            along = iter(point)
            lanes.counters = [c or Tensor(np.array(next(along), INDEX)) for c in counters]
            totals = lanes.block(block, [*(stack.at(row) for stack in stacks), *totals])
    return [total.repeated(kept) for total in totals]


def _combined(block: Block, sides: Sequence[Tensor], given: Operands) -> list[Tensor]:
    """The earlier side comes first, but the region takes it last."""
    half, shape = len(sides) // 2, sides[0].shape
    with Payload(given, coordinates(shape)) as lanes:
        return [each.repeated(shape) for each in lanes.block(block, [*sides[half:], *sides[:half]])]


def _stacked(value: Tensor, dims: Sequence[int]) -> Tensor:
    """The reduced dims as one, in front."""
    kept = [size for dim, size in enumerate(value.shape) if dim not in dims]
    count = math.prod(value.shape[dim] for dim in dims)
    return value.rearranged(lambda x: np.moveaxis(x, dims, range(len(dims))).reshape(count, *kept))


@meaning_of(ReduceWithIndexOp)
def _arg_reduce(op: Operation, given: Operands) -> list[Tensor]:
    found = triton.arg_reduction_of(op)
    assert found is not None
    source, dtype = given[found.values], dtype_of(op.operands[-1].type)
    values = _stacked(source, found.dims)
    if found.positions is None:
        positions = coordinates(values.shape)[0].repeated(values.shape)
    else:
        check_shape(given.shape(found.positions), source.shape, "input 1")
        positions = _stacked(given[found.positions], found.dims)
    if not len(data := values.data):
        return [Tensor.empty(data.shape[1:], of) for of in (data.dtype, dtype)]
    if is_float(data.dtype):
        worst = np.array(-np.inf if found.largest else np.inf).astype(data.dtype)
        data, names = np.where(np.isnan(data), worst, data), ("arith.minimumf", "arith.maximumf")
    else:
        names = ("arith.minui", "arith.maxui") if found.unsigned else ("arith.minsi", "arith.maxsi")
    best = _fold_tree(names[found.largest], Tensor(data, values.undefined))
    limits = np.iinfo(dtype)
    pick, nowhere = (np.min, limits.max) if found.tie_break_left else (np.max, limits.min)
    at = pick(np.where(data == best.data, positions.data.astype(dtype), nowhere), axis=0)
    unknown = np.asarray(positions.mask().any(axis=0))
    return [best, scalar_ops.with_marks(np.asarray(at), best.mask(), unknown)]


def _combiner(block: Block) -> Operation | None:
    """The associative op that a reduction's region applies to its two arguments, if that is all."""
    first, *rest = block.ops
    simple = len(rest) == 1 and len(block.args) == 2 and set(first.operands) == set(block.args)
    entry = scalar_op(first) if simple and rest[0].operands[0] in first.results else None
    return first if entry and entry.is_associative else None


def _fold_tree(name: str, terms: Tensor) -> Tensor:
    return tree(lambda sides: [scalar_ops.apply(name, sides, terms.data.dtype)], [terms])[0]


def _fold(combiner: Operation, terms: Tensor, given: Operands) -> Tensor:
    """Fold along the first axis: in order where that matters, and else as a tree, which is fast."""
    entry = BY_CLASS[type(combiner)]
    if not entry.order_matters:
        return _fold_tree(entry.name, terms)
    if (shifter := shifter_for(given.engine, combiner)) is not None:
        total = shifter.total(combiner, terms.data)
    else:
        ufunc = cast(np.ufunc, scalar_ops.kernel_of(entry.name))
        total = np.array(ufunc.accumulate(terms.data, axis=0, dtype=terms.data.dtype)[-1])
    marks = None if terms.undefined is None else np.asarray(terms.undefined.any(axis=0))
    return scalar_ops.with_marks(total, marks)


def _extents(maps: list[AffineMap], operands: list[Tensor]) -> list[int]:
    extents: dict[int, int] = {}
    for number, (of, value) in enumerate(zip(maps, operands)):
        for dim, (result, size) in enumerate(zip(of.results, value.shape)):
            if not isinstance(result, AffineDimExpr):
                continue
            if (known := extents.setdefault(result.position, size)) != size:
                raise Fault(f"dim {dim} of operand {number} has size {size}, but {known} is needed")
    if len(extents) != maps[0].num_dims:
        raise Fault("no operand gives the size of one of the loops")
    return [extents[dim] for dim in range(len(extents))]


def _key(of: AffineMap, counters: list[Tensor], shape: tuple[int, ...]) -> tuple[Array, ...]:
    key = tuple(np.asarray(f([each.data for each in counters])) for f in formulas(of))
    for dim, (index, size) in enumerate(zip(key, shape)):
        if not 0 <= index.min() <= index.max() < size:
            raise Fault(f"an indexing map reaches outside dim {dim}, whose size is {size}")
    return key


@meaning_of(linalg.GenericOp)
def _generic(op: linalg.GenericOp, given: Operands) -> list[Tensor]:
    """Loops that index every output run as lanes; the others run in order."""
    operands, maps = [given[value] for value in op.operands], [m.data for m in op.indexing_maps]
    extents, count = _extents(maps, operands), len(op.inputs)
    if 0 in extents:
        return operands[count:]
    serial = [
        dim
        for dim in range(len(extents))
        if not all(AffineDimExpr(dim) in of.results for of in maps[count:])
    ]
    shape = [1 if dim in serial else size for dim, size in enumerate(extents)]
    given.make_room(shape, INDEX)
    given.engine.meter.spend(math.prod(extents[dim] for dim in serial) * len(op.body.block.ops))
    outputs = [(value.data.copy(), value.mask().copy()) for value in operands[count:]]
    operands[count:] = [Tensor(data, marks) for data, marks in outputs]
    counters = coordinates(shape)
    with Payload(given, counters) as lanes:
        for point in np.ndindex(*(extents[dim] for dim in serial)):
            for dim, index in zip(serial, point):
                counters[dim] = Tensor(np.array(index, INDEX))
            keys = [_key(of, counters, value.shape) for of, value in zip(maps, operands)]
            lanes.places = [(n, *(i.tobytes() for i in key)) for n, key in enumerate(keys[count:])]
            results = lanes.block(op.body.block, [v.at(key) for v, key in zip(operands, keys)])
            for (data, marks), key, result in zip(outputs, keys[count:], results):
                wanted = np.broadcast_shapes(*(index.shape for index in key))
                for array, new in ((data, result.data), (marks, result.mask())):
                    array[key] = new.reshape(()) if new.size == 1 else np.broadcast_to(new, wanted)
    return [scalar_ops.with_marks(data, marks) for data, marks in outputs]
