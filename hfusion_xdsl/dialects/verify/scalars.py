"""Scalar arithmetic, functions and control flow."""

from typing import Any

from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.atomics import combiner_of
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.dialects.verify.registry import rule


@rule("arith.cmpi", "arith.cmpf")
def _comparison(op: Any) -> None:
    shapes.expect_types("the operand types", op.operand_types, [op.lhs.type] * 2)
    if not 0 <= op.predicate.value.data < (10 if op.name == "arith.cmpi" else 16):
        raise VerifyException(f"has no predicate number {op.predicate.value.data}")


@rule("arith.extf", "arith.truncf")
def _float_resize(op: Any) -> None:
    source, result = op.operand_types[0], op.result_types[0]
    change = "wider" if op.name == "arith.extf" else "narrower"
    if (result.bitwidth - source.bitwidth) * (1 if change == "wider" else -1) <= 0:
        raise VerifyException(f"needs a result {change} than {source}, but has {result}")


@rule("func.func", "tt.func")
def _function(op: Any) -> None:
    if op.sym_visibility and op.sym_visibility.data not in ("public", "private", "nested"):
        raise VerifyException(f"has the unknown visibility {op.sym_visibility}")
    type = op.function_type
    for dictionaries, types in ((op.arg_attrs, type.inputs), (op.res_attrs, type.outputs)):
        if dictionaries is not None:
            shapes.expect_count("attribute dictionaries", len(dictionaries), len(types))


@rule("scf.if")
def _if(op: Any) -> None:
    for region in op.regions:
        if region.blocks:
            shapes.expect_types(
                "the yielded types", region.block.last_op.operand_types, op.result_types
            )
        elif op.results:
            raise VerifyException("has results, so it needs an else region")


@rule("affine.load", "affine.store")
def _affine_access(op: Any) -> None:
    map = op.map.data
    shapes.expect_count("subscripts", len(map.results), len(shape_of(op.memref.type)))
    shapes.expect_count("operands for its map", len(op.indices), map.num_dims + map.num_symbols)


@rule("affine.for")
def _affine_for(op: Any) -> None:
    if not 0 < (step := op.step.value.data) < 2**63:
        raise VerifyException(f"needs a positive step below 2^63, but has {step}")


@rule("affine.if")
def _affine_if(op: Any) -> None:
    condition = op.condition.data
    shapes.expect_count("operands", len(op.args), condition.num_dims + condition.num_symbols)
    _if(op)


@rule("scf.for")
def _for(op: Any) -> None:
    shapes.expect_types("the result types", op.result_types, op.iter_args.types)


@rule("memref.atomic_rmw")
def _atomic(op: Any) -> None:
    shapes.expect_count("indices", len(op.indices), len(shape_of(op.memref.type)))
    combiner_of(op)
