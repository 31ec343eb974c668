"""`-f bishengir` and `-t bishengir` for stock `xdsl-opt`."""

from dataclasses import dataclass
from typing import IO

from xdsl.builder import Builder
from xdsl.context import Context
from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, ModuleOp, TensorType
from xdsl.dialects.linalg.abstract_ops import ElementwiseOperation
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Block, Operation, Region
from xdsl.ir.affine import AffineMap
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.upstream import MapOp
from hfusion_xdsl.dialects.verify import is_shaped_scalar_op, scalar_twin
from hfusion_xdsl.text.elementwise import parallel_generic
from hfusion_xdsl.text.reader import read
from hfusion_xdsl.text.source import decode
from hfusion_xdsl.text.verifier import verify
from hfusion_xdsl.text.writer import to_mlir


def _stock_accepts(op: Operation) -> bool:
    try:
        op.verify_()
    except VerifyException:
        return False
    return True


def _spell_as_map(op: Operation) -> None:
    result = op.result_types[0]
    if len(op.results) > 1 or result.name != TensorType.name:
        return
    inputs = [value for value in op.operands if value.type.name == TensorType.name]
    builder = Builder(InsertPoint.before(op))
    sizes = [
        builder.insert(tensor.DimOp(inputs[0], builder.insert(_index(dim))))
        for dim, size in enumerate(shape_of(result))
        if size == DYNAMIC_INDEX
    ]
    init = builder.insert(tensor.EmptyOp([size.result for size in sizes], result))
    body = Block(arg_types=[element_of(value.type) for value in inputs])
    elements = dict(zip(inputs, body.args))
    scalar = scalar_twin(op, [elements.get(value, value) for value in op.operands])
    body.add_ops([scalar, YieldOp(*scalar.results)])
    mapped = MapOp(inputs, init, Region(body))
    for new in (init, *mapped.walk()):
        new.location = op.location
    Rewriter.replace_op(op, mapped)


def _spell_as_generic(op: ElementwiseOperation) -> None:
    rank = len(shape_of(op.operand_types[-1]))
    maps = [
        AffineMap.identity(rank) if shape_of(type) else AffineMap(rank, 0, ())
        for type in op.operand_types
    ]
    generic = parallel_generic(op, maps, op.detach_region(0))
    generic.location = op.location
    Rewriter.replace_op(op, generic)


def _index(value: int) -> Operation:
    return arith.ConstantOp.from_int_and_width(value, IndexType())


@dataclass(frozen=True)
class VendorFrontend(Frontend):
    """Reads the text that the vendor's tools write.

    `xdsl-opt` verifies the module again, and takes some `arith` ops on scalars only. Where those
    work on tensors, they become a `linalg.map` of the scalar op. A named `linalg` op with a scalar
    input becomes a `linalg.generic`.
    """

    name = "bishengir"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        module = read(ctx, decode(input.read(), input_name), input_name)
        verify(module)
        for op in list(module.walk()):
            if is_shaped_scalar_op(op) and not _stock_accepts(op):
                _spell_as_map(op)
            elif isinstance(op, ElementwiseOperation) and not all(map(shape_of, op.inputs.types)):
                _spell_as_generic(op)
        return module


@dataclass(frozen=True)
class VendorTarget(Target):
    """Writes text that the vendor's tools read."""

    name = "bishengir"

    generic: bool = False

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        output.write(to_mlir(module, generic=self.generic))
