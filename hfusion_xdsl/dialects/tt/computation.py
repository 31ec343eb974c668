"""Reductions, scans, maps, sorting and histograms."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import I64, BoolAttr, IntegerAttr, TensorType, i1, i32, i64
from xdsl.dialects.utils import AbstractYieldOperation
from xdsl.ir import Attribute, Block, Region
from xdsl.irdl import (
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsTerminator, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._access import expect_mask
from hfusion_xdsl.dialects.tt._syntax import Int32, TritonOperation, expect_kind, like, type_of

_SAME = VarConstraint("T", base(TensorType))


def _combiner(srcs: Sequence[Value], body: Region | Block | None) -> Region:
    if body is None:
        body = Block(arg_types=[element_of(type_of(src)) for src in srcs] * 2)
    return Region(body) if isinstance(body, Block) else body


def _expect_one_shape(types: Sequence[Attribute]) -> tuple[int, ...]:
    if not types:
        raise VerifyException("needs at least one operand")
    for type in types:
        shapes.expect_shape("each tensor", type, shape_of(types[0]), "that of the first")
    return shape_of(types[0])


class CombiningOperation(TritonOperation, ABC):
    """Its region takes what is combined so far for each operand, then the next element of each.

    A constructor that is given no region makes an empty one with those arguments.
    """

    RETURN: ClassVar[str]

    srcs = var_operand_def(TensorType)
    result = var_result_def()
    body = region_def("single_block")
    axis = prop_def(Int32)

    traits = traits_def(RecursiveMemoryEffect())

    def _expect(self, results: Sequence[Attribute]) -> None:
        shapes.expect_axis("axis", self.axis.value.data, len(_expect_one_shape(self.operand_types)))
        shapes.expect_types("the result types", self.result_types, results)
        elements = [element_of(type) for type in self.operand_types]
        shapes.expect_types("the region's arguments", self.body.block.arg_types, elements * 2)
        if (last := self.body.block.last_op) is None or last.name != self.RETURN:
            raise VerifyException(f"needs a region that ends in {self.RETURN}")
        shapes.expect_types("the returned types", last.operand_types, elements)


def _reduced(src: Value, axis: int) -> Attribute:
    shape = shape_of(type_of(src))
    rest = (*shape[:axis], *shape[axis + 1 :])
    return like(src, rest) if rest else element_of(type_of(src))


@irdl_op_definition
class ReduceOp(CombiningOperation):
    """Combines the elements along an axis, in any grouping. One dim reduces to a scalar.

    Syntax: `%r = "tt.reduce"(%x) <{axis = 0 : i32}> ({ ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32 tt.reduce.return %s : f32 }) : (tensor<8xf32>) -> f32`
    """

    name = "tt.reduce"
    RETURN: ClassVar = "tt.reduce.return"

    def __init__(self, srcs: Sequence[Value], axis: int, body: Region | Block | None = None):
        super().__init__(
            operands=[srcs],
            result_types=[[_reduced(src, axis) for src in srcs]],
            properties={"axis": IntegerAttr(axis, i32)},
            regions=[_combiner(srcs, body)],
        )

    def check(self) -> None:
        self._expect([_reduced(src, self.axis.value.data) for src in self.srcs])


@irdl_op_definition
class ReduceReturnOp(AbstractYieldOperation[Attribute]):
    """Ends the region of a `tt.reduce`."""

    name = "tt.reduce.return"

    traits = traits_def(HasParent(ReduceOp), IsTerminator(), Pure())
    assembly_format = "$arguments attr-dict `:` type($arguments)"


@irdl_op_definition
class ScanOp(CombiningOperation):
    """Combines each element with all before it on an axis or, with `reverse`, all after it.

    Syntax: `%r = "tt.scan"(%x) <{axis = 0 : i32, reverse = false}> ({ ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32 tt.scan.return %s : f32 }) : (tensor<8xf32>) -> tensor<8xf32>`
    """

    name = "tt.scan"
    RETURN: ClassVar = "tt.scan.return"

    reverse = prop_def(BoolAttr)

    def __init__(
        self,
        srcs: Sequence[Value],
        axis: int,
        reverse: bool = False,
        body: Region | Block | None = None,
    ):
        super().__init__(
            operands=[srcs],
            result_types=[[type_of(src) for src in srcs]],
            properties={"axis": IntegerAttr(axis, i32), "reverse": BoolAttr.from_bool(reverse)},
            regions=[_combiner(srcs, body)],
        )

    def check(self) -> None:
        self._expect(self.operand_types)


@irdl_op_definition
class ScanReturnOp(AbstractYieldOperation[Attribute]):
    """Ends the region of a `tt.scan`."""

    name = "tt.scan.return"

    traits = traits_def(HasParent(ScanOp), IsTerminator(), Pure())
    assembly_format = "$arguments attr-dict `:` type($arguments)"


@irdl_op_definition
class MapElementwiseOp(TritonOperation):
    """Runs scalar code on each group of `pack` elements. Release 3.2.0 lacks this op.

    Syntax: `%r = "tt.map_elementwise"(%x) <{pack = 1 : i32}> ({ ^bb0(%a: f32):
    tt.map_elementwise.return %a : f32 }) : (tensor<8xf32>) -> tensor<8xf32>`
    """

    name = "tt.map_elementwise"

    srcs = var_operand_def(TensorType)
    result = var_result_def(TensorType)
    body = region_def()
    pack = prop_def(Int32)

    traits = traits_def(RecursiveMemoryEffect())

    def __init__(
        self, srcs: Sequence[Value], elements: Sequence[Attribute], body: Region, pack: int = 1
    ):
        super().__init__(
            operands=[srcs],
            result_types=[[with_element(type_of(srcs[0]), element) for element in elements]],
            properties={"pack": IntegerAttr(pack, i32)},
            regions=[body],
        )

    def packed(self, types: Sequence[Attribute]) -> list[Attribute]:
        return [element_of(type) for type in types for _ in range(self.pack.value.data)]

    def check(self) -> None:
        _expect_one_shape(self.operand_types)
        size = shapes.product(_expect_one_shape([*self.operand_types, *self.result_types]))
        if not 0 < (pack := self.pack.value.data) <= size or size % pack:
            raise VerifyException(f"cannot take {size} elements in groups of {pack}")
        found = self.body.blocks[0].arg_types if self.body.blocks else ()
        shapes.expect_types("the region's arguments", found, self.packed(self.operand_types))


@irdl_op_definition
class MapElementwiseReturnOp(AbstractYieldOperation[Attribute]):
    """Ends the region of a `tt.map_elementwise`."""

    name = "tt.map_elementwise.return"

    traits = traits_def(HasParent(MapElementwiseOp), IsTerminator(), Pure())

    def verify_(self) -> None:
        map = self.parent_op()
        assert isinstance(map, MapElementwiseOp)
        shapes.expect_types("the returned types", self.operand_types, map.packed(map.result_types))


@irdl_op_definition
class SortOp(TritonOperation):
    """Sorts along a dim, in descending order if the flag is true. Integers are signed.

    Syntax: `%r = tt.sort %x, 0, true : tensor<8xf32> -> tensor<8xf32>`
    """

    name = "tt.sort"

    src = operand_def(_SAME)
    result = result_def(_SAME)
    dim = prop_def(IntegerAttr[I64])
    descending = prop_def(BoolAttr)

    traits = traits_def(Pure())
    assembly_format = "$src `,` $dim `,` $descending attr-dict `:` type($src) `->` type($result)"

    def __init__(self, src: Value, dim: int, descending: bool = False):
        super().__init__(
            operands=[src],
            result_types=[type_of(src)],
            properties={"descending": BoolAttr.from_bool(descending), "dim": IntegerAttr(dim, i64)},
        )

    def check(self) -> None:
        expect_kind("the source", self.src.type, "floats", "integers")
        shapes.expect_axis("dim", self.dim.value.data, len(shape_of(self.src.type)), from_end=True)


@irdl_op_definition
class HistogramOp(TritonOperation):
    """How often each of 0, 1, ... occurs. Other values are not counted. Release 3.2.0 has no mask.

    Syntax: `%r = tt.histogram %x : tensor<64xi32> -> tensor<8xi32>`
    """

    name = "tt.histogram"

    src = operand_def(TensorType)
    mask = opt_operand_def(TensorType)
    result = result_def(TensorType)

    traits = traits_def(Pure())

    def __init__(self, src: Value, bins: int, mask: Value | None = None):
        super().__init__(operands=[src, mask], result_types=[TensorType(i32, [bins])])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        masked = parser.parse_optional_punctuation(",") and parser.parse_unresolved_operand()
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        src = parser.resolve_operand(name, parser.parse_type())
        mask = parser.resolve_operand(masked, with_element(src.type, i1)) if masked else None
        parser.parse_punctuation("->")
        return structured.assemble(cls, [src, mask], [parser.parse_type()], entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_ssa_value)
        structured.print_attributes(printer, self)
        printer.print_string(" : ")
        printer.print_attribute(self.src.type)
        structured.print_results(printer, self)

    def check(self) -> None:
        expect_kind("the source", self.src.type, "integers")
        expect_kind("the result", self.result.type, "integers")
        shapes.expect_count("dim in its result", len(shape_of(self.result.type)), 1)
        expect_mask(self.mask, self.src.type)
