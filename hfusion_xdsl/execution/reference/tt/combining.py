"""`tt.reduce`, `tt.scan` and `tt.map_elementwise`: ops with a region of scalar code.

Triton leaves the grouping open. A plain sum or product is worked out in f64 and rounded once, and
any other combiner is applied as a tree. A comparison also asks for them one element at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Block, Operation, Region, SSAValue

from hfusion_xdsl.algebra.ops import BY_CLASS
from hfusion_xdsl.dialects import triton, tt
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, DType, dtype_of, is_float
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor, move
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, builder_for
from hfusion_xdsl.execution.reference.folds import FoldingLanes, shifter_for
from hfusion_xdsl.execution.reference.groupings import Function, Row, doubling, halving, rows, tree
from hfusion_xdsl.execution.reference.overflow import cast_as_triton
from hfusion_xdsl.execution.reference.tt.elementwise import ELEMENTWISE

_MAX_INLINED = 8
_MAX_OPS = 10_000
"""Of a region that runs on all elements at once, with its calls inlined."""
_UFUNCS: dict[type[Operation], np.ufunc] = {
    arith.AddiOp: np.add,
    arith.MuliOp: np.multiply,
    arith.AndIOp: np.bitwise_and,
    arith.OrIOp: np.bitwise_or,
    arith.XOrIOp: np.bitwise_xor,
    arith.MaxSIOp: np.maximum,
    arith.MinSIOp: np.minimum,
    arith.AddfOp: np.add,
    arith.MulfOp: np.multiply,
}
_EXTREMES: dict[type[Operation], np.ufunc] = {
    arith.MaximumfOp: np.maximum,
    arith.MinimumfOp: np.minimum,
    arith.MaxnumfOp: np.fmax,
    arith.MinnumfOp: np.fmin,
}
"""These agree with the ops, but for the sign of a zero."""


def _called(op: Operation, engine: Engine) -> Block | None:
    """The entry of the function that `op` calls."""
    callee = isinstance(op, tt.CallOp) and engine.symbols.get(op.callee.string_value())
    return callee.regions[0].first_block if callee else None


class _Lanes(FoldingLanes):
    def evaluate(self, op: Any) -> Sequence[Tensor]:
        if (block := _called(op, self.engine)) is not None:
            return self.block(block, [self.get(value) for value in op.operands])
        if type(op) in ELEMENTWISE:
            return [ELEMENTWISE[type(op)](op, *(self.get(value) for value in op.operands))]
        if triton.sets_overflow(op):
            return [cast_as_triton(op, self.get(op.operands[0]))]
        return super().evaluate(op)


def _ops_run(block: Block, engine: Engine, depth: int = 0) -> Iterator[Operation]:
    """The ops of a block, with those of the callee in place of a call."""
    for op in block.walk():
        if depth < _MAX_INLINED and (called := _called(op, engine)) is not None:
            yield from _ops_run(called, engine, depth + 1)
        else:
            yield op


def _suits_lanes(op: Operation) -> bool:
    if op.successors or any(isinstance(type, ShapedType) for type in op.result_types):
        return False
    is_listed = type(op) in scalar_ops.NAMES or type(op) in ELEMENTWISE
    return is_listed or isinstance(op, arith.ConstantOp | scf.IfOp) or op.next_op is None


def _function(
    region: Region, results: Sequence[DType], builder: Builder
) -> Callable[[Operands], Function]:
    """A region runs on all elements at once, unless it loops, branches by `cf` or has effects."""
    engine, entry = builder.engine, region.blocks[0]
    ops = list(islice(_ops_run(entry, engine), _MAX_OPS))

    def at_once(given: Operands) -> Function:
        def apply(arguments: Sequence[Tensor]) -> Row:
            engine.meter.spend(len(ops) * (1 + arguments[0].data.size // ELEMENTS_PER_STEP))
            found = _Lanes(engine, given.raw).block(entry, arguments)
            return [each.repeated(arguments[0].shape) for each in found]

        return apply

    if len(ops) < _MAX_OPS and all(map(_suits_lanes, ops)):
        return at_once
    run = builder.region(region)

    def one_by_one(given: Operands) -> Function:
        def apply(arguments: Sequence[Tensor]) -> Row:
            shape = arguments[0].shape
            found = [(np.zeros(shape, of), np.ones(shape, BOOL)) for of in results]
            for at in np.ndindex(shape):
                scalars = run(given.slots, [each.at(at).scalar() for each in arguments])
                for (data, marks), scalar in zip(found, scalars):
                    if scalar is not None:
                        data[at], marks[at] = scalar, False
            return [scalar_ops.with_marks(*each) for each in found]

        return apply

    return one_by_one


def only_op(block: Block, engine: Engine) -> Operation | None:
    """The associative op that a block applies to its two arguments, if that is all it does."""
    for _ in range(_MAX_INLINED):
        first, *rest = block.ops
        if len(block.args) != 2 or len(rest) != 1 or list(rest[0].operands) != list(first.results):
            return None
        if len(first.operands) != 2 or set(first.operands) != set[SSAValue](block.args):
            return None
        if (called := _called(first, engine)) is None:
            entry = BY_CLASS.get(type(first))
            return first if entry and entry.is_associative else None
        block = called
    return None


def _directly(op: Operation, terms: Array, is_scan: bool, engine: Engine) -> Array | None:
    """A fold along the first axis as one call of NumPy, where there is one."""
    is_rounded = BY_CLASS[type(op)].order_matters
    if is_rounded and (shifter := shifter_for(engine, op)) is not None:
        is_product = isinstance(op, arith.MulfOp)
        return shifter.prefixes(terms, is_product) if is_scan else shifter.total(op, terms)
    ufunc = _UFUNCS.get(type(op)) or _EXTREMES.get(type(op))
    is_logical = isinstance(op, arith.AndIOp | arith.OrIOp | arith.XOrIOp)
    if ufunc is None or (terms.dtype == BOOL and not is_logical):
        return None
    in_order = is_rounded and engine.in_order
    wide = terms if terms.dtype.kind in "ib" or in_order else terms.astype(F64)
    if is_scan or in_order:
        found = np.asarray(ufunc.accumulate(wide, dtype=wide.dtype)[... if is_scan else -1])
    else:
        found = np.asarray(ufunc.reduce(wide, dtype=wide.dtype, initial=None))
    if type(op) in _EXTREMES and not found.all():
        return None
    return found if wide is terms else np.asarray(to_float(found, terms.dtype))


def _ranks_floats(op: Operation, inside: Sequence[Operation]) -> bool:
    compares = any(isinstance(inner, arith.CmpfOp) for inner in inside)
    return compares and is_float(dtype_of(op.operands[0].type))


def _with_nans_losing(combine: Function, terms: Row, as_worst: bool) -> Row:
    """The combiner of `tl.argmax` keeps the same side whichever is a NaN, so the order decides
    whether a NaN wins. This gives an order in which none does, as on Ascend.

    Ascend takes a NaN as -inf, which shows if there is nothing better; `as_worst` does that. The
    terms of any other combiner stay as they are.
    """
    (data, marks), *others = terms
    rest = [Tensor(np.zeros(4, each.data.dtype)) for each in others]
    probes = [1, 2, np.nan, 1], [2, 1, 1, np.nan]
    first, second = (Tensor(np.array(x).astype(data.dtype)) for x in probes)
    winner, swapped, *with_nan = combine([first, *rest, second, *rest])[0].data
    keeps_first, keeps_second = np.isnan(with_nan)
    if winner != swapped or keeps_first == keeps_second:
        return terms
    if as_worst:
        worst = np.array(-np.inf if winner == 2 else np.inf).astype(data.dtype)
        return [Tensor(np.where(np.isnan(data), worst, data), marks), *others]
    order = np.argsort(np.isnan(data) == keeps_first, axis=0, kind="stable")
    return [each.rearranged(lambda x: np.take_along_axis(x, order, 0)) for each in terms]


def _in_order(combine: Function, terms: Row, is_scan: bool) -> Row:
    prefixes = [rows(terms, 0)]
    for index in range(1, len(terms[0].data)):
        prefixes.append(combine([*prefixes[-1], *rows(terms, index)]))
    if not is_scan:
        return prefixes[-1]
    return [move(lambda *rows: np.stack(rows), *column) for column in zip(*prefixes)]


@TENSORS.register(tt.CombiningOperation)
def _combining(op: tt.CombiningOperation, builder: Builder) -> Step | None:
    engine, axis = builder.engine, op.axis.value.data
    is_scan = isinstance(op, tt.ScanOp)
    dims = range(len(shape_of(op.operand_types[0])))
    order = dims[axis], *(dim for dim in dims if dim != dims[axis])
    direction = slice(None, None, -1 if is_scan and op.reverse.value.data else 1)
    function = _function(op.body, [dtype_of(type) for type in op.result_types], builder)
    only = only_op(op.body.block, engine)
    inside = list(islice(_ops_run(op.body.block, engine), _MAX_OPS))
    ranks = not is_scan and len(op.srcs) > 1 and _ranks_floats(op, inside)
    has_fold = any(shifter_for(engine, inner) for inner in inside)

    def fold(terms: Row, given: Operands) -> Row:
        (data, marks), *_ = terms
        engine.meter.spend(data.size // ELEMENTS_PER_STEP)
        if only is not None and (found := _directly(only, data, is_scan, engine)) is not None:
            if marks is not None:
                marks = np.logical_or.accumulate(marks) if is_scan else np.asarray(marks.any(0))
            return [scalar_ops.with_marks(found, marks)]
        if only is None and (engine.in_order or has_fold):
            return _in_order(function(given), terms, is_scan)
        if (limit := engine.halves_above) is not None:
            combine = function(given)
            return halving(combine, terms, limit) if is_scan else tree(combine, terms)
        if ranks and np.isnan(data).any():
            terms = _with_nans_losing(function(given), terms, shifter_for(engine, op) is not None)
        return (doubling if is_scan else tree)(function(given), terms)

    def meaning(op: Any, given: Operands) -> Row:
        terms = [given[v].rearranged(lambda x: x.transpose(order)[direction]) for v in op.operands]
        if not len(terms[0].data):
            raise Fault(f"there is nothing to combine, as dim {axis} is empty")
        found = fold(terms, given)
        if not is_scan:
            return found
        return [each.rearranged(lambda x: np.moveaxis(x[direction], 0, axis)) for each in found]

    return builder_for(meaning)(op, builder)


@TENSORS.register(tt.MapElementwiseOp)
def _map(op: tt.MapElementwiseOp, builder: Builder) -> Step | None:
    pack = op.pack.value.data
    function = _function(op.body, [dtype_of(type) for type in op.packed(op.result_types)], builder)

    def meaning(op: Any, given: Operands) -> Row:
        groups = [given[value].reshaped((-1, pack)) for value in op.srcs]
        found = function(given)([each.at((..., lane)) for each in groups for lane in range(pack)])
        packs = (found[first : first + pack] for first in range(0, len(found), pack))
        shape = given.shape(op.srcs[0])
        return [move(lambda *lanes: np.stack(lanes, -1), *each).reshaped(shape) for each in packs]

    return builder_for(meaning)(op, builder)
