"""The pass that turns tensor programs into fused loops over memrefs."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, arith, builtin, func, memref, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import UnsupportedError, kind_of, shape
from hfusion_xdsl.algebra.folds import is_reduction
from hfusion_xdsl.dialects import annotation, hivm, upstream
from hfusion_xdsl.levels import modules_in
from hfusion_xdsl.rules.registry import destinations, has_rule

from ..nests.views import is_memref, is_tensor, root_of
from ..support.cleanup import clean, is_pure
from ..support.func import append_argument, argument_attributes, bodies, lowering, set_signature
from ..support.sizes import publish_sizes
from . import handlers
from .carry import Carry, carries_tensors, drop_carried
from .fusion import Tensors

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
    hivm.CopyOp,
    hivm.GetBlockIdxOp,
)
_LOOPS_DIALECTS = ("affine", "arith", "func", "math", "memref", "scf")


@dataclass(frozen=True)
class LowerTensors(ModulePass):
    """Pull each element of each stored tensor through the ops that make it, in one loop nest."""

    name = "hfusion-lower-tensors"

    fuse: bool = True

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for function in bodies(op):
            _lower(function)
        for module in modules_in(op):
            _drop_unused_globals(module)


def _drop_unused_globals(module: builtin.ModuleOp) -> None:
    used = {o.name_.string_value() for o in module.walk() if isinstance(o, memref.GetGlobalOp)}
    for op in list(module.ops):
        unused = isinstance(op, memref.GlobalOp) and op.sym_name.data not in used
        if unused and op.properties.get("sym_visibility") == builtin.StringAttr("private"):
            Rewriter.erase_op(op)


class _InOrder(RewritePattern):
    """Runs the patterns, and keeps the waiting nests in order with the ops around them."""

    def __init__(self, tensors: Tensors):
        self.tensors = tensors
        self.done: dict[Operation, None] = {}
        self.patterns = [
            handlers.InsertByStride(tensors, self.done),
            handlers.ApplyRule(tensors, self.done, _reduced(tensors.function)),
            handlers.DefineConstant(tensors, self.done),
            handlers.ReadScalar(tensors, self.done),
            handlers.ToTensor(tensors, self.done),
            handlers.ToMemref(tensors, self.done),
            handlers.Materialize(tensors, self.done),
            handlers.BindBuffer(tensors, self.done),
            handlers.Reduce(tensors, self.done),
            Carry(tensors, self.done),
        ]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if self._is_inside_done(op):
            return
        tensors, shaped = self.tensors, any(map(is_tensor, (*op.operands, *op.results)))
        tensors.current = op
        if isinstance(op, func.ReturnOp) or (is_pure(op) and not shaped):
            return
        with lowering(op):
            tensors.protect(_written_roots(op))
            if isinstance(op, tensor.ExtractOp) or not (shaped or has_rule(op)):
                tensors.queue.flush(op)
            for pattern in self.patterns:
                pattern.match_and_rewrite(op, rewriter)
                if rewriter.has_done_action:
                    return
            if shaped or not (
                op.dialect_name() in _LOOPS_DIALECTS or isinstance(op, WITHOUT_RULES)
            ):
                raise UnsupportedError("no lowering to loops is implemented for it")

    def _is_inside_done(self, op: Operation) -> bool:
        parent = op.parent_op()
        return parent is not None and (parent in self.done or self._is_inside_done(parent))


def _written_roots(outer: Operation) -> list[SSAValue]:
    written: list[SSAValue] = []
    for op in outer.walk():
        if isinstance(op, memref.CopyOp | hivm.CopyOp):
            written.append(op.operands[1])
        elif has_rule(op):
            written += destinations(op)
        elif isinstance(op, annotation.MarkOp):
            written += op.values
        elif not (
            is_pure(op) or isinstance(op, memref.LoadOp | affine.LoadOp | upstream.ToTensorOp)
        ):
            written += op.operands
    return list(dict.fromkeys(root_of(value) for value in written if is_memref(value)))


def _reduced(function: func.FuncOp) -> set[SSAValue]:
    found: set[SSAValue] = set()
    for op in function.walk(reverse=True):
        if is_reduction(op) or not found.isdisjoint(op.results):
            found.update(filter(is_tensor, op.operands))
    return found


def _as_memref(value: SSAValue) -> builtin.MemRefType:
    lengths = (n.offset if n.constant is not None else builtin.DYNAMIC_INDEX for n in shape(value))
    return builtin.MemRefType(kind_of(value.type).type, lengths)


def _lower(function: func.FuncOp) -> None:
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
    tensors = Tensors(function)
    for (_, value), home in zip(results, homes):
        home.name_hint = "result"
        tensors.homes.setdefault(value, home)
    driver = _InOrder(tensors)
    PatternRewriteWalker(driver, apply_recursively=False).rewrite_region(function.body)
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
    for op in reversed(driver.done):
        Rewriter.erase_op(op, safe_erase=False)
    for op in list(function.walk(reverse=True)):
        if carries_tensors(op):
            drop_carried(op)
    set_signature(function, argument_attributes(function))
    clean(function)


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
