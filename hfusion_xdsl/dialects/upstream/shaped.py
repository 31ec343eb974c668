"""The `tensor`, `memref` and `vector` ops that xDSL lacks."""

from typing import Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I32,
    AffineMapAttr,
    ArrayAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    TensorType,
    VectorType,
    i1,
)
from xdsl.ir.affine import AffineDimExpr
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of

_CONVERSION = "$source attr-dict `:` type($source) `to` type($result)"


@irdl_op_definition
class BitcastOp(IRDLOperation):
    """Reads the bits of each element as another type of the same width.

    Syntax: `%r = tensor.bitcast %x : tensor<4xf32> to tensor<4xi32>`
    """

    name = "upstream.bitcast"

    source = operand_def(TensorType)
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = _CONVERSION

    def verify_(self) -> None:
        shapes.expect_shape(
            "the result", self.result.type, shape_of(self.source.type), "the source's"
        )
        shapes.expect_same_width(self.source.type, self.result.type)


@irdl_op_definition
class GenerateOp(IRDLOperation):
    """A tensor whose region gives the element at each position.

    Syntax: `%r = tensor.generate { ^bb0(%i: index): tensor.yield %i : index } : tensor<4xindex>`
    """

    name = "upstream.generate"

    sizes = var_operand_def(IndexType)
    result = result_def(TensorType)
    body = region_def("single_block")

    assembly_format = "$sizes $body attr-dict `:` type($result)"

    def verify_(self) -> None:
        shape, block = shape_of(self.result.type), self.body.block
        shapes.expect_count("sizes, one for each '?'", len(self.sizes), shape.count(DYNAMIC_INDEX))
        shapes.expect_types("the region's arguments", block.arg_types, [IndexType()] * len(shape))
        yielded = block.last_op.operand_types if block.last_op else ()
        shapes.expect_types("the yielded types", yielded, [element_of(self.result.type)])


@irdl_op_definition
class ReshapeOp(IRDLOperation):
    """A view of a contiguous memref, with the shape that another memref holds.

    Syntax: `%r = memref.reshape %m(%shape) : (memref<2x4xf32>, memref<1xindex>) -> memref<8xf32>`
    """

    name = "upstream.reshape"

    source = operand_def(MemRefType)
    shape = operand_def(MemRefType)
    result = result_def(MemRefType)

    traits = traits_def(Pure())
    assembly_format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"

    def verify_(self) -> None:
        shapes.expect_reshape(self.source.type, self.result.type, self.shape.type)


@irdl_op_definition
class TransposeOp(IRDLOperation):
    """A view of a memref with its dims in another order. No data moves.

    Syntax: `%r = memref.transpose %m (i, j) -> (j, i)
    : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>`
    """

    name = "upstream.transpose"

    source = operand_def(MemRefType)
    result = result_def(MemRefType)
    permutation = prop_def(AffineMapAttr)

    traits = traits_def(Pure())

    @property
    def order(self) -> tuple[int, ...]:
        """For each dim of the result, the dim of the source that it is, as in `numpy.transpose`."""
        results = self.permutation.data.results
        return tuple(dim.position for dim in results if isinstance(dim, AffineDimExpr))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        entries = {"permutation": AffineMapAttr(parser.parse_affine_map())}
        entries = parser.parse_optional_attr_dict() | entries
        parser.parse_punctuation(":")
        source = parser.resolve_operand(name, parser.parse_type())
        parser.parse_keyword("to")
        return structured.assemble(cls, [source], [parser.parse_type()], entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.source)
        printer.print_string(f" {self.permutation.data}")
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_list((self.source.type, self.result.type), printer.print_attribute, " to ")

    def verify_(self) -> None:
        map, shape = self.permutation.data, shape_of(self.source.type)
        counts = {map.num_dims, len(map.results), len(set(self.order)), len(shape)}
        if len(counts) > 1 or map.num_symbols:
            raise VerifyException(f"permutation {map} must name each of {len(shape)} dims once")
        permuted = [shape[dim] for dim in self.order]
        shapes.expect_shape("the result", self.result.type, permuted, "the source's, permuted")


@irdl_op_definition
class AssumeAlignmentOp(IRDLOperation):
    """Promises that a memref starts at a multiple of so many bytes.

    Syntax: `memref.assume_alignment %m, 32 : memref<4xf32>`
    """

    name = "upstream.assume_alignment"

    memref = operand_def(MemRefType)
    alignment = prop_def(IntegerAttr[I32])

    assembly_format = "$memref `,` $alignment attr-dict `:` type($memref)"


@irdl_op_definition
class ShapeCastOp(IRDLOperation):
    """The elements of a vector in another shape.

    Syntax: `%r = vector.shape_cast %v : vector<1x64xf32> to vector<64xf32>`
    """

    name = "upstream.shape_cast"

    source = operand_def(VectorType)
    result = result_def(VectorType)

    traits = traits_def(Pure())
    assembly_format = _CONVERSION

    def verify_(self) -> None:
        shapes.expect_reshape(self.source.type, self.result.type)


@irdl_op_definition
class ConstantMaskOp(IRDLOperation):
    """A mask that is true for the first so many positions of each dim.

    Syntax: `%r = vector.constant_mask [8] : vector<64xi1>`
    """

    name = "upstream.constant_mask"

    result = result_def(VectorType.constr(i1))
    mask_dim_sizes = prop_def(ArrayAttr[IntegerAttr])

    traits = traits_def(Pure())
    assembly_format = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify_(self) -> None:
        shape = shape_of(self.result.type) or (1,)
        sizes = [size.value.data for size in self.mask_dim_sizes]
        if len(sizes) != len(shape) or not all(0 <= n <= dim for n, dim in zip(sizes, shape)):
            raise VerifyException(f"sizes {sizes} do not fit the shape {list(shape)}")
