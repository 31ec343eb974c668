"""The loop in which a dump loads lane by lane, as the load at offsets that it came from.

The adapter writes such a loop for any offsets that are not linear, such as `i % width`. As one op,
it can be cut into boxes for DMA.
"""

from xdsl.dialects import arith, builtin, memref, scf, tensor
from xdsl.dialects.linalg import attrs
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.rewriter import InsertPoint

from hfusion_passes.frontend.triton.movement import static_shape
from hfusion_passes.nests.emit import Emitter
from hfusion_passes.nests.views import is_tensor, memref_type
from hfusion_passes.support.replacement import Replacement, Rule
from hfusion_xdsl.algebra.elements import constant
from hfusion_xdsl.algebra.from_ir import is_arithmetic, offset
from hfusion_xdsl.algebra.index import ONE, ZERO
from hfusion_xdsl.dialects import hfusion, triton


def _load_by_lanes(op: scf.ForOp, new: Replacement) -> list[SSAValue] | None:
    """Only where the offsets are arithmetic on the counters, and so may turn out to be boxes."""
    if triton.ELEMENT_LOOP not in op.attributes or (found := _nest(op)) is None:
        return None
    loops, rest = found
    if len(rest) < 3:
        return None
    *scalars, view, load, insert = rest
    shape, counters = static_shape(op.results[0]), [loop.body.block.args[0] for loop in loops]
    if not (
        isinstance(view, memref.ReinterpretCastOp)
        and isinstance(view.source.owner, Block)
        and isinstance(memref_type(view.source).layout, builtin.NoneAttr)
        and len(view.offsets) == 1
        and isinstance(load, memref.LoadOp)
        and load.memref is view.result
        and all(offset(index) is ZERO for index in load.indices)
        and isinstance(insert, tensor.InsertOp)
        and (insert.scalar, insert.dest) == (load.res, loops[-1].body.block.args[1])
        and list(insert.indices) == counters
        and not any(is_tensor(value) for each in scalars for value in each.results)
        and shape == tuple(offset(loop.ub).constant for loop in loops)
        and all(is_arithmetic(each) or isinstance(each, arith.ConstantOp) for each in scalars)
    ):
        return None
    assert shape is not None
    body, rank = Block(arg_types=[builtin.i64]), len(shape)
    body.add_ops(indices := [linalg.IndexOp(dim) for dim in range(rank)])
    values: dict[SSAValue, SSAValue] = {c: index.result for c, index in zip(counters, indices)}
    body.add_ops([each.clone(values) for each in scalars])
    address = arith.IndexCastOp(values.get(view.offsets[0], view.offsets[0]), builtin.i64)
    body.add_ops([address, linalg.YieldOp(address)])
    empty = new.value(tensor.EmptyOp((), builtin.TensorType(builtin.i64, shape)))
    maps = [builtin.AffineMapAttr(AffineMap.identity(rank))]
    kinds = [attrs.IteratorTypeAttr.parallel()] * rank
    offsets = new.value(linalg.GenericOp([], [empty], Region(body), maps, kinds, [empty.type]))
    emitter = Emitter(InsertPoint.before(op), op)
    mask, other = (emitter.value(constant(n, t)) for n, t in ((1, builtin.i1), (0, load.res.type)))
    return [new.value(hfusion.IndirectLoadOp(view.source, offsets, op.iter_args[0], mask, other))]


def _nest(loop: scf.ForOp) -> tuple[list[scf.ForOp], list[Operation]] | None:
    """Loops from 0 by 1 that hand one tensor inwards and back, and the other ops in them."""
    body = loop.body.block
    *ops, end = body.ops
    is_plain = offset(loop.lb) is ZERO and offset(loop.step) is ONE and len(loop.results) == 1
    if not is_plain or not ops or tuple(end.operands) != tuple(ops[-1].results):
        return None
    if not isinstance(inner := ops[-1], scf.ForOp):
        return [loop], ops
    if tuple(inner.iter_args) != body.args[1:] or (found := _nest(inner)) is None:
        return None
    return [loop, *found[0]], [*ops[:-1], *found[1]]


RULES: dict[str, Rule] = {scf.ForOp.name: _load_by_lanes}
