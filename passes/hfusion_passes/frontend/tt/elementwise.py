"""Patterns for the `tt` ops that work on each element alone."""

from xdsl.dialects import arith, func, math, ub
from xdsl.dialects.builtin import AffineMapAttr, ModuleOp, TensorType, f32
from xdsl.dialects.linalg import attrs
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Region
from xdsl.ir.affine import AffineMap
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.hints import isa

from hfusion_passes.support.func import fresh_symbol
from hfusion_xdsl.algebra.functions import COMPOSED, LIBRARY
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion, tt, upstream
from hfusion_xdsl.dialects.shapes import element_of, shape_of

from .build import Builder, bits_of, is_integer


class ConvertBitcast(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.BitcastOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([new.bitcast(op.src, element_of(op.result.type))])


class ConvertFpToFp(RewritePattern):
    """Between two types that are narrower than f32, the way is through f32, which holds both."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.FpToFpOp, rewriter: PatternRewriter) -> None:
        new, value, element = Builder(op, rewriter), op.src, element_of(op.result.type)
        if value.type != op.result.type and max(bits_of(value.type), bits_of(element)) < 32:
            value = new.apply(arith.ExtFOp, value, to=f32)
        if bits_of(value.type) < bits_of(element):
            value = new.apply(arith.ExtFOp, value, to=element)
        elif value.type != op.result.type and op.rounding == tt.RoundingMode.attr("rtz"):
            is_scalar = not isa(value.type, TensorType)
            value = new.fill(value, [1]) if is_scalar else value
            init = new.empty(element, shape_of(value.type))
            value = new.value(hfusion.CastOp(value, init, "trunc"))
            value = new.only_element(value) if is_scalar else value
        elif value.type != op.result.type:
            value = new.apply(arith.TruncFOp, value, to=element)
        new.finish([value])


class ConvertPrecise(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: tt.PreciseSqrtOp | tt.PreciseDivFOp, rewriter: PatternRewriter
    ) -> None:
        new = Builder(op, rewriter)
        plain = math.SqrtOp if isinstance(op, tt.PreciseSqrtOp) else arith.DivfOp
        new.finish([new.apply(plain, *op.operands)])


class ClampAsMaxOfMin(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ClampFOp, rewriter: PatternRewriter) -> None:
        new, keeps_nan = Builder(op, rewriter), op.propagate_nan == tt.PropagateNan.attr("all")
        capped = new.apply(arith.MinimumfOp if keeps_nan else arith.MinnumfOp, op.x, op.max)
        new.finish([new.apply(arith.MaximumfOp if keeps_nan else arith.MaxnumfOp, capped, op.min)])


class ModAsRemainder(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ModOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        remainder = arith.RemSIOp if is_integer(op.lhs.type) else upstream.RemFOp
        new.finish([new.apply(remainder, op.lhs, op.rhs)])


class MulhiAsExtendedProduct(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.MulhiUIOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.add(product := arith.MulUIExtendedOp(op.x, op.y))
        new.finish([product.high])


class ExternAsLibraryCall(RewritePattern):
    """Writes the call as a `.ttadapter` file has it, which the rest of the pass recognises."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ExternElementwiseOp, rewriter: PatternRewriter) -> None:
        if op.symbol.data not in LIBRARY and op.symbol.data not in COMPOSED:
            return
        new, module = Builder(op, rewriter), op.parent_op()
        while not isinstance(module, ModuleOp):
            assert module is not None
            module = module.parent_op()
        inputs, output = list(map(element_of, op.operand_types)), element_of(op.result.type)
        name = fresh_symbol(module, op.symbol.data)
        declaration = func.FuncOp.external(name, inputs, [output])
        Rewriter.insert_op(declaration, InsertPoint.at_start(module.regions[0].block))
        if not isa(op.result.type, TensorType):
            return new.finish([new.value(func.CallOp(name, op.srcs, [output]))])
        body = Block(arg_types=inputs)
        body.add_ops([call := func.CallOp(name, body.args, [output]), linalg.YieldOp(call)])
        call.location = op.location
        init = new.empty(output, shape_of(op.result.type))
        new.finish([new.value(upstream.MapOp(op.srcs, init, Region(body)))])


class MapAsGeneric(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.MapElementwiseOp, rewriter: PatternRewriter) -> None:
        if op.pack.value.data != 1:
            raise CompileError("cannot lower tl.map_elementwise with a `pack` above 1", op)
        new, shape = Builder(op, rewriter), shape_of(op.srcs[0].type)
        inits = [new.empty(element_of(type), shape) for type in op.result_types]
        body = op.detach_region(0)
        for init in inits:
            body.block.insert_arg(element_of(init.type), len(body.block.args))
        end_with_yield(body.block)
        maps = [AffineMapAttr(AffineMap.identity(len(shape)))] * len(body.block.args)
        kinds = [attrs.IteratorTypeAttr.parallel()] * len(shape)
        new.add(generic := linalg.GenericOp(op.srcs, inits, body, maps, kinds, op.result_types))
        new.finish(generic.results)


def end_with_yield(block: Block) -> None:
    """Replace a block's terminator by `linalg.yield`."""
    end = block.last_op
    assert end is not None
    Builder.before(end).add(linalg.YieldOp(*end.operands))
    Rewriter.erase_op(end)


class PoisonAsZero(RewritePattern):
    """Poison may be any value."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ub.PoisonOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([new.constant(0, op.result.type)])


PATTERNS = (
    ConvertBitcast(),
    ConvertFpToFp(),
    ConvertPrecise(),
    ClampAsMaxOfMin(),
    ModAsRemainder(),
    MulhiAsExtendedProduct(),
    ExternAsLibraryCall(),
    MapAsGeneric(),
    PoisonAsZero(),
)
