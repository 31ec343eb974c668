"""`linalg.elementwise`, which MLIR 19 lacks, is read as the `linalg.generic` that it stands for."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import AffineMapAttr, AnyFloat, ArrayAttr, FloatAttr, StringAttr, i1
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.dialects.linalg.ops import GenericOp, YieldOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.irdl import irdl_op_definition, opt_prop_def, prop_def
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of

_UNARY: dict[str, type[Operation]] = {
    "abs": math.AbsFOp,
    "ceil": math.CeilOp,
    "erf": math.ErfOp,
    "exp": math.ExpOp,
    "floor": math.FloorOp,
    "log": math.LogOp,
    "negf": arith.NegfOp,
    "reciprocal": arith.DivfOp,
    "round": math.RoundOp,
    "rsqrt": math.RsqrtOp,
    "sqrt": math.SqrtOp,
    "square": arith.MulfOp,
    "tanh": math.TanhOp,
}
_BINARY: dict[str, tuple[type[Operation] | None, ...]] = {
    "add": (arith.AddfOp, arith.AddiOp, arith.OrIOp),
    "sub": (arith.SubfOp, arith.SubiOp, None),
    "mul": (arith.MulfOp, arith.MuliOp, arith.AndIOp),
    "div": (arith.DivfOp, arith.DivSIOp, None),
    "div_unsigned": (None, arith.DivUIOp, None),
    "max_signed": (arith.MaximumfOp, arith.MaxSIOp, arith.MaxSIOp),
    "min_signed": (arith.MinimumfOp, arith.MinSIOp, arith.MinSIOp),
    "max_unsigned": (arith.MaximumfOp, arith.MaxUIOp, arith.MaxUIOp),
    "min_unsigned": (arith.MinimumfOp, arith.MinUIOp, arith.MinUIOp),
    "powf": (math.PowFOp, None, None),
}
"""The op for floats, for integers and for `i1`."""


@irdl_op_definition
class ElementwiseOp(structured.StructuredOperation):
    """The op as it is written. It lives only until `expand` replaces it."""

    name = "linalg.elementwise"

    kind = prop_def(StringAttr)
    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        structured.parse_setting(parser, "kind")
        kind, maps = parser.parse_attribute(), structured.parse_indexing_maps(parser)
        op = super().parse(parser)
        op.properties |= {"kind": kind, **maps}
        return op


def parallel_generic(op: Any, maps: Sequence[AffineMap], body: Region) -> Operation:
    """A `linalg.generic` with the operands, results and attributes of `op`."""
    generic = GenericOp(
        op.inputs,
        op.outputs,
        body,
        [AffineMapAttr(map) for map in maps],
        [IteratorTypeAttr.parallel()] * maps[-1].num_dims,
        op.result_types,
    )
    generic.attributes |= op.attributes
    return generic


def expand(op: Any) -> Operation:
    op.get_irdl_definition().verify(op)
    shapes.expect_count("output", len(op.outputs), 1)
    block = Block(arg_types=map(element_of, op.operand_types))
    ops = _scalar_ops(op.kind.data, block.args[:-1], block.arg_types[-1])
    block.add_ops([*ops, YieldOp(*ops[-1].results)])
    maps = [AffineMap.identity(len(shape_of(op.operand_types[-1])))] * len(op.operands)
    if op.indexing_maps is not None:
        maps = [map.data for map in op.indexing_maps]
    shapes.expect_count("indexing maps", len(maps), len(op.operands))
    return parallel_generic(op, maps, Region(block))


def _scalar_ops(kind: str, inputs: Sequence[SSAValue], type: Attribute) -> list[Operation]:
    ops: list[Operation] = []
    floats = isinstance(type, AnyFloat)
    if kind == "select":
        arity, cls = 3, arith.SelectOp
    elif kind in _BINARY:
        arity, cls = 2, _BINARY[kind][0 if floats else 2 if type == i1 else 1]
    elif kind in _UNARY:
        arity, cls = 1, _UNARY[kind] if floats else None
    else:
        raise VerifyException(f"has the unknown kind '{kind}'")
    shapes.expect_count("inputs", len(inputs), arity)
    if cls is None:
        raise VerifyException(f"cannot apply '{kind}' to {type}")
    if kind == "square":
        inputs = [inputs[0]] * 2
    elif kind == "reciprocal" and isinstance(type, AnyFloat):
        ops.append(arith.ConstantOp(FloatAttr(1.0, type)))
        inputs = [*ops[0].results, *inputs]
    return [*ops, cls.create(operands=inputs, result_types=[type])]
