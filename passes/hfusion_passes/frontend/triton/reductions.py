"""Gives an explicit initial value to Triton's reductions that have none."""

from collections.abc import Callable

from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AnyFloat,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    TensorType,
)
from xdsl.dialects.linalg import attrs
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.utils.hints import isa

from hfusion_passes.nests.views import is_memref
from hfusion_passes.support.first_element import fold_into_first
from hfusion_passes.support.replacement import Replacement
from hfusion_xdsl.algebra.elements import kind_of
from hfusion_xdsl.algebra.ops import BY_CLASS
from hfusion_xdsl.algebra.recurrences import identity_of
from hfusion_xdsl.dialects import triton, upstream
from hfusion_xdsl.dialects.shapes import element_of

_Combiner = Callable[[SSAValue, SSAValue], Operation]


class SplitArgReduction(RewritePattern):
    """An argmax is a maximum, and then the least or greatest position that holds it.

    Both may take their elements in any order, so both become vector code.
    """

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if (found := triton.arg_reduction_of(op)) is None:
            return
        new = Replacement(op, rewriter)
        values, *given, best_init, position_init = (
            new.value(upstream.ToTensorOp(v)) if is_memref(v) else v for v in op.operands
        )
        found = found._replace(values=values, positions=given[0] if given else None)
        combine, worst = _extreme(element_of(best_init.type), found.largest, found.unsigned, new)
        block = Block(arg_types=[worst.type] * 2)
        block.add_ops([step := combine(*block.args), linalg.YieldOp(step)])
        start = _filled(best_init, worst, new)
        best = new.value(upstream.ReduceOp([found.values], [start], found.dims, Region(block)))
        results: list[SSAValue] = []
        position = _position(found, best, worst, position_init, new)
        for result, output in zip((best, position), op.operands[-2:]):
            if is_memref(output):
                new.add(upstream.MaterializeInDestinationOp(result, output))
            else:
                results.append(result)
        new.finish(results)


def _extreme(
    type: Attribute, largest: bool, unsigned: bool, new: Replacement
) -> tuple[_Combiner, SSAValue]:
    """The maximum or minimum op for this type, and the worst number that it can be given."""
    if isa(type, IntegerType):
        least, greatest = (
            (arith.MinUIOp, arith.MaxUIOp) if unsigned else (arith.MinSIOp, arith.MaxSIOp)
        )
        combine = greatest if largest else least
        worst = int(identity_of(BY_CLASS[combine], kind_of(type)))
        return combine, new.value(arith.ConstantOp(IntegerAttr(worst, type)))
    assert isinstance(type, AnyFloat)
    end = identity_of(BY_CLASS[arith.MaximumfOp if largest else arith.MinimumfOp], kind_of(type))
    combine = arith.MaxnumfOp if largest else arith.MinnumfOp
    return combine, new.value(arith.ConstantOp(FloatAttr(end, type)))


def _filled(init: SSAValue, value: SSAValue, new: Replacement) -> SSAValue:
    assert isa(init.type, TensorType)
    return new.value(linalg.FillOp([value], [init], [init.type]))


def _position(
    found: triton.ArgReduction,
    best: SSAValue,
    worst: SSAValue,
    init: SSAValue,
    new: Replacement,
) -> SSAValue:
    """The least or greatest position whose value is `best`. A NaN counts as `worst`."""
    type = element_of(init.type)
    choose, nowhere = _extreme(type, not found.tie_break_left, False, new)
    given = [] if found.positions is None else [found.positions]
    inputs = [best, found.values, *given]
    block = Block(arg_types=[element_of(value.type) for value in (*inputs, init)])

    def add(op: Operation) -> SSAValue:
        block.add_op(op)
        return op.results[0]

    wanted, value, *_, running = block.args
    if isinstance(value.type, IntegerType):
        hit = add(arith.CmpiOp(value, wanted, "eq"))
    else:
        is_all = add(arith.CmpfOp(wanted, worst, "oeq"))
        hit = add(arith.OrIOp(add(arith.CmpfOp(value, wanted, "oeq")), is_all))
    here = block.args[2] if given else add(arith.IndexCastOp(_row_major(found, add, new), type))
    block.add_op(linalg.YieldOp(add(choose(add(arith.SelectOp(hit, here, nowhere)), running))))
    assert isa(found.values.type, TensorType)
    dims = range(found.values.type.get_num_dims())
    kept = tuple(AffineDimExpr(dim) for dim in dims if dim not in found.dims)
    whole, reduced = AffineMap.identity(len(dims)), AffineMap(len(dims), 0, kept)
    maps = [AffineMapAttr(each) for each in (reduced, *[whole] * (1 + len(given)), reduced)]
    kind = attrs.IteratorTypeAttr
    kinds = [kind.reduction() if dim in found.dims else kind.parallel() for dim in dims]
    start = _filled(init, nowhere, new)
    return new.value(linalg.GenericOp(inputs, [start], Region(block), maps, kinds, [init.type]))


def _row_major(
    found: triton.ArgReduction, add: Callable[[Operation], SSAValue], new: Replacement
) -> SSAValue:
    """The position in the reduced dims, for the body of a `linalg.generic`."""

    def index(number: int) -> SSAValue:
        return new.value(arith.ConstantOp(IntegerAttr(number, IndexType())))

    position = add(linalg.IndexOp(found.dims[0])) if found.dims else index(0)
    for dim in found.dims[1:]:
        length = new.value(tensor.DimOp(found.values, index(dim)))
        position = add(arith.AddiOp(add(arith.MuliOp(position, length)), add(linalg.IndexOp(dim))))
    return position


class StartFromFirstElement(RewritePattern):
    """A `tl.reduce` folds the rest of each input into its first element."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: upstream.ReduceOp | linalg.ReduceOp, rewriter: PatternRewriter
    ) -> None:
        if not triton.starts_from_first(op):
            return
        new, (axis,) = Replacement(op, rewriter), op.dimensions.get_values()
        new.leftovers.extend(op.operands[len(op.results) :])
        new.finish(fold_into_first(new, op.operands[: len(op.results)], axis))
