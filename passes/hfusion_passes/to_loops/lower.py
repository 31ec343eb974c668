"""The pass that turns tensor programs into fused loops over memrefs."""

from dataclasses import dataclass, replace
from math import prod
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import arith, builtin, cf, func, memref, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import UnsupportedError, kind_of, shape
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.diagnostics import collect_remarks, show
from hfusion_xdsl.dialects import annotation, hfusion, hivm, upstream
from hfusion_xdsl.dialects.atomics import ALWAYS_ATOMIC
from hfusion_xdsl.dialects.effects import Print
from hfusion_xdsl.levels import modules_in
from hfusion_xdsl.target import target_of

from ..nests.views import is_tensor
from ..support.cleanup import clean, is_basic
from ..support.func import (
    append_argument,
    argument_attributes,
    bodies,
    lowering,
    set_signature,
)
from ..support.liveness import Lifetimes
from ..support.sizes import publish_sizes
from . import carry
from .eager import keep_invariants, load_early
from .fusion import Tensors
from .handlers import handler_in, has_tensors
from .tuning import Tuning

WITHOUT_RULES = (
    arith.ConstantOp,
    tensor.ExtractOp,
    tensor.DimOp,
    tensor.YieldOp,
    linalg.YieldOp,
    linalg.IndexOp,
    linalg.ReduceOp,
    upstream.ReduceOp,
    upstream.ToTensorOp,
    upstream.ToMemrefOp,
    upstream.MaterializeInDestinationOp,
    upstream.AffineMaxOp,
    annotation.MarkOp,
    hfusion.Cumulative,
    hfusion.SortOp,
    hfusion.IndirectLoadOp,
    hfusion.IndirectStoreOp,
    *ALWAYS_ATOMIC,
    hivm.CopyOp,
    hivm.GetBlockIdxOp,
    cf.AssertOp,
    hfusion.AssertOp,
)
_LOOPS_DIALECTS = ("affine", "arith", "func", "math", "memref", "scf")
_MAX_BUFFER_SHARE = 7 / 8
"""Of UB. The rest is left for tiles, and for the gaps between buffers."""


@dataclass(frozen=True)
class LowerTensors(ModulePass):
    """Turn tensor ops into loop nests over memrefs, each fused with the ops that feed it.

    With `fuse=false`, each op gets a nest and a buffer of its own.
    """

    name = "hfusion-lower-tensors"
    tuning: ClassVar[Tuning] = Tuning()

    fuse: bool = True

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for function in bodies(op):
            if self.fuse and is_triton_kernel(function) and not function.function_type.outputs:
                _lower_to_fit(function, self.tuning)
            else:
                _lower(function, self.tuning, self.fuse)
        for module in modules_in(op):
            _drop_unused_globals(module)


def _drop_unused_globals(module: builtin.ModuleOp) -> None:
    used = {o.name_.string_value() for o in module.walk() if isinstance(o, memref.GetGlobalOp)}
    for op in list(module.ops):
        unused = isinstance(op, memref.GlobalOp) and op.sym_name.data not in used
        if unused and op.properties.get("sym_visibility") == builtin.StringAttr("private"):
            Rewriter.erase_op(op)


def _visit(outer: Operation, tensors: Tensors) -> list[Operation]:
    """Lower the ops in the regions of an op, in order, and give those that are now obsolete.

    These must stay until the end, since later ops still name their results.
    """
    obsolete: list[Operation] = []
    for op in [op for region in outer.regions for block in region.blocks for op in block.ops]:
        tensors.current = op
        is_scalar = is_basic(op) and not any(map(tensors.holds, (*op.operands, *op.results)))
        if isinstance(op, func.ReturnOp) or is_scalar:
            continue
        with lowering(op):
            tensors.protect(tensors.order.overwritten_after(op))
            if handler := handler_in(op, tensors):
                keep_invariants(op, tensors)
                handler(op, tensors)
                if not isinstance(op, carry.Carrier | carry.Yield):
                    load_early(op, tensors)
                    obsolete.append(op)
                    continue
            elif has_tensors(op) or not _is_loops_op(op):
                raise UnsupportedError("no lowering to loops is implemented for it")
            # The op stays, and may use what the waiting nests write.
            tensors.queue.flush(op)
        obsolete += _visit(op, tensors)
    return obsolete


def _is_loops_op(op: Operation) -> bool:
    return op.dialect_name() in _LOOPS_DIALECTS or isinstance(op, (*WITHOUT_RULES, Print))


def _as_memref(value: SSAValue) -> builtin.MemRefType:
    lengths = (n.offset if n.constant is not None else builtin.DYNAMIC_INDEX for n in shape(value))
    return builtin.MemRefType(kind_of(value.type).type, lengths)


def _lower_to_fit(kernel: func.FuncOp, tuning: Tuning) -> None:
    """A Triton kernel has no workspace. So if its buffers crowd UB, lower it again with fewer large
    loads kept, then with no tensor kept for several users, and take whichever needs less."""
    original = kernel.clone()
    with collect_remarks() as remarks:
        _lower(kernel, tuning, fuse=True, may_crowd=True)
    needed = Lifetimes(kernel).peak_bytes()
    room = _MAX_BUFFER_SHARE * target_of(kernel).ub_bytes
    # A large load that is kept saves less than a gather loses if its source finds no room.
    tries = (tuning, room - _largest_table(original)), (replace(tuning, shared_share=0), room)
    for sparing, limit in tries:
        if needed <= limit:
            break
        Rewriter.insert_op(spare := original.clone(), InsertPoint.after(kernel))
        with collect_remarks() as others:
            _lower(spare, sparing, fuse=True)
        if (peak := Lifetimes(spare).peak_bytes()) < needed:
            kernel.body.erase_block(kernel.body.block, safe_erase=False)
            spare.body.move_blocks(kernel.body)
            needed, remarks = peak, others
        Rewriter.erase_op(spare)
    for remark in remarks:
        show(remark)


def _largest_table(kernel: func.FuncOp) -> int:
    """The bytes of the largest source of a gather, which the tiler will want whole in UB."""
    tables = (op.source for op in kernel.walk() if isinstance(op, hfusion.GatherOp))
    sizes = (prod(n.constant or 0 for n in shape(t)) * kind_of(t.type).bytes for t in tables)
    return max(sizes, default=0)


def _lower(function: func.FuncOp, tuning: Tuning, fuse: bool, may_crowd: bool = False) -> None:
    clean(function)
    block, end = function.body.block, function.body.block.last_op
    assert end is not None
    with lowering(function):
        for argument in filter(is_tensor, block.args):
            _take_as_memref(function, argument)
        results = [(n, value) for n, value in enumerate(end.operands) if is_tensor(value)]
        homes = [
            append_argument(function, _as_memref(v), convention.RESULT, builtin.IntegerAttr(n, 64))
            for n, v in results
        ]
    tensors = Tensors(function, tuning, fuse, may_crowd)
    for (_, value), home in zip(results, homes):
        home.name_hint = "result"
        tensors.homes.setdefault(value, home)
        _compute_in_home(value, home, tensors)
    obsolete = _visit(function, tensors)
    with lowering(end):
        sizes: list[SSAValue] = []
        for (_, value), home in zip(results, homes):
            definition = tensors[value]
            origin = value.owner if isinstance(value.owner, Operation) else end
            tensors.write(definition, tensors.shaped(home, definition.shape), origin)
            unknown = (n for n, have in zip(definition.shape, shape(home)) if have.constant is None)
            sizes += map(tensors.emitter().value, unknown)
        tensors.queue.flush(end)
        publish_sizes(function, sizes)
    if results:
        end.operands = [value for value in end.operands if not is_tensor(value)]
        function.res_attrs = None
    for op in reversed(obsolete):
        Rewriter.erase_op(op, safe_erase=False)
    for op in list(function.walk(reverse=True)):
        if isinstance(op, carry.Carrier) and carry.carries(op, tensors):
            carry.drop_carried(op, tensors)
    set_signature(function, argument_attributes(function))
    clean(function)


def _compute_in_home(value: SSAValue, home: SSAValue, tensors: Tensors) -> None:
    """If `to_tensor restrict writable` of a buffer is returned, use the result argument for it."""
    view = value.owner
    if not (isinstance(view, upstream.ToTensorOp) and view.restrict and view.writable):
        return
    buffer = view.memref.owner
    is_static = isinstance(buffer, memref.AllocOp) and not buffer.operands
    is_alike = is_static and view.memref.type == home.type
    if is_alike and not tensors.order.is_written_from(view, view.memref):
        view.memref.replace_all_uses_with(home)


def _take_as_memref(function: func.FuncOp, argument: SSAValue) -> None:
    block = function.body.block
    buffer = block.insert_arg(_as_memref(argument), block.args.index(argument))
    buffer.name_hint = argument.name_hint
    view = upstream.ToTensorOp(buffer)
    view.location = function.location
    assert block.first_op is not None
    block.insert_op_before(view, block.first_op)
    argument.replace_all_uses_with(view.tensor)
    block.erase_arg(block.args[block.args.index(argument)])
