"""Reductions, scans, sorting, histograms and matrix products."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects import builtin
from xdsl.dialects.builtin import I64, BoolAttr, IntegerAttr, TensorType, UnitAttr, i1, i32, i64
from xdsl.dialects.utils import AbstractYieldOperation
from xdsl.ir import Attribute, Block, Region
from xdsl.irdl import (
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsTerminator, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._syntax import (
    Int32,
    TritonOperation,
    expect_kind,
    expect_type,
    keyword_of,
    like,
    parse_case,
    type_of,
)
from hfusion_xdsl.dialects.tt.enums import InputPrecision, ScaleDotElemType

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
        if self.mask is not None:
            expect_type("the mask", self.mask.type, with_element(self.src.type, i1))


def _expect_product(a: Sequence[int], b: Sequence[int], c: Sequence[int]) -> None:
    if len(c) not in (2, 3) or not len(a) == len(b) == len(c):
        raise VerifyException("needs three tensors of rank 2, or three of rank 3")
    if (*a[:-1], b[-1]) != tuple(c) or (*a[:-2], a[-1]) != tuple(b[:-1]):
        first, second, third = map(shapes.show, (a, b, c))
        raise VerifyException(f"cannot add the product of {first} and {second} to {third}")


@irdl_op_definition
class DotOp(TritonOperation):
    """`c + a @ b`, with an optional batch dim in front. Integers are signed.

    Syntax: `%d = tt.dot %a, %b, %c : tensor<4x8xf16> * tensor<8x2xf16> -> tensor<4x2xf32>`
    """

    name = "tt.dot"
    ENUMS: ClassVar = ("inputPrecision",)

    a = operand_def(TensorType)
    b = operand_def(TensorType)
    c = operand_def(_SAME)
    result = result_def(_SAME)
    input_precision = prop_def(Int32, InputPrecision.attr("ieee"), prop_name="inputPrecision")
    max_num_imprecise_acc = prop_def(Int32, IntegerAttr(0, i32), prop_name="maxNumImpreciseAcc")

    traits = traits_def(Pure())
    assembly_format = (
        "$a `,` $b `,` $c (`,` `inputPrecision` `=` custom<Keyword>($inputPrecision)^)?"
        " attr-dict `:` type($a) `*` type($b) `->` type($result)"
    )

    def __init__(
        self,
        a: Value,
        b: Value,
        c: Value,
        input_precision: InputPrecision | str = "ieee",
        max_num_imprecise_acc: int = 0,
    ):
        super().__init__(
            operands=[a, b, c],
            result_types=[type_of(c)],
            properties={
                "inputPrecision": InputPrecision.attr(input_precision),
                "maxNumImpreciseAcc": IntegerAttr(max_num_imprecise_acc, i32),
            },
        )

    def check(self) -> None:
        for type in self.operand_types:
            expect_kind("an operand", type, "floats", "integers")
        shapes.expect_same_width(self.a.type, self.b.type)
        _expect_product(*map(shape_of, self.operand_types))


@irdl_op_definition
class DotScaledOp(TritonOperation):
    """`c + a @ b`, where each group of a factor along K is first multiplied by its scale: a byte
    `s` stands for `2 ** (s - 127)` or, as on Ascend, for the signed `2 ** s` if `a` has 16 bits.
    A factor of bytes holds the format that is named. Two `e2m1` share a byte, low half first.

    Syntax: `%d = tt.dot_scaled %a, %b, %c, %s lhs = bf16 rhs = bf16 : tensor<4x32xbf16>,
    tensor<32x2xbf16>, tensor<4x2xf32>, tensor<4x1xi8> -> tensor<4x2xf32>`
    """

    name = "tt.dot_scaled"
    ENUMS: ClassVar = ("lhs_type", "rhs_type")
    FORMATS: ClassVar[dict[ScaleDotElemType, Attribute]] = {
        ScaleDotElemType.E4M3: builtin.Float8E4M3FNType(),
        ScaleDotElemType.E5M2: builtin.Float8E5M2Type(),
        ScaleDotElemType.BF16: builtin.BFloat16Type(),
        ScaleDotElemType.FP16: builtin.Float16Type(),
    }
    """The type of each format that fills whole bytes."""

    a = operand_def(TensorType)
    b = operand_def(TensorType)
    c = operand_def(_SAME)
    scales = var_operand_def(TensorType)
    result = result_def(_SAME)
    lhs_type = prop_def(Int32)
    rhs_type = prop_def(Int32)
    lhs_unscaled = opt_prop_def(UnitAttr)
    """Says that a single scale is that of `b`, which release 3.2.0 cannot say."""
    lhs_k_pack = opt_prop_def(BoolAttr)
    rhs_k_pack = opt_prop_def(BoolAttr)
    """False if the two `e2m1` of a byte are neighbours in the other dim than K."""

    traits = traits_def(Pure())

    def __init__(
        self,
        a: Value,
        b: Value,
        c: Value,
        a_scale: Value | None,
        b_scale: Value | None,
        lhs_type: ScaleDotElemType | str,
        rhs_type: ScaleDotElemType | str,
        *,
        lhs_k_pack: bool = True,
        rhs_k_pack: bool = True,
    ):
        super().__init__(
            operands=[a, b, c, [scale for scale in (a_scale, b_scale) if scale is not None]],
            result_types=[type_of(c)],
            properties={
                "lhs_type": ScaleDotElemType.attr(lhs_type),
                "rhs_type": ScaleDotElemType.attr(rhs_type),
                "lhs_unscaled": UnitAttr() if a_scale is None else None,
                "lhs_k_pack": structured.flag(None if lhs_k_pack else False),
                "rhs_k_pack": structured.flag(None if rhs_k_pack else False),
            },
        )

    @property
    def has_signed_scales(self) -> bool:
        return ScaleDotElemType.of(self.lhs_type) in (ScaleDotElemType.BF16, ScaleDotElemType.FP16)

    @property
    def scale_pair(self) -> Sequence[Value | None]:
        """The scale of `a` and that of `b`."""
        return [*[None] * (self.lhs_unscaled is not None), *self.scales, None, None][:2]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        """Newer releases write `%a scale %s, %b, %c`, with the types `A, S * B`."""
        names: list[UnresolvedOperand] = []
        scales: dict[int, UnresolvedOperand] = {}
        while not names or parser.parse_optional_punctuation(","):
            names.append(parser.parse_unresolved_operand())
            if len(names) < 3 and parser.parse_optional_keyword("scale"):
                scales[len(names) - 1] = parser.parse_unresolved_operand()
        shapes.expect_count("operands", len(names), *([3] if scales else [3, 4, 5]))
        entries: dict[str, Attribute] = {}
        for side in ("lhs", "rhs"):
            structured.parse_setting(parser, side)
            entries[f"{side}_type"] = parse_case(parser, f"{side}_type")
        entries |= parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        groups = [parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)]
        if parser.parse_optional_punctuation("*"):
            groups += [parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)]
        parser.parse_punctuation("->")
        result, types = parser.parse_type(), groups[0]
        if len(groups) == 2:
            types = [groups[0][0], groups[1][0], result, *groups[0][1:], *groups[1][1:]]
            entries |= {} if 0 in scales else {"lhs_unscaled": UnitAttr()}
        values = parser.resolve_operands([*names, *scales.values()], types, parser.pos)
        return structured.assemble(cls, [*values[:3], values[3:]], [result], entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_ssa_value)
        for side in ("lhs", "rhs"):
            printer.print_string(f" {side} = {keyword_of(self, f'{side}_type')}")
        structured.print_attributes(printer, self, *self.ENUMS)
        printer.print_string(" : ")
        printer.print_list(self.operand_types, printer.print_attribute)
        structured.print_results(printer, self)

    def packed_dim(self, factor: int) -> int | None:
        """The dim, from the end, in which factor 0 or 1 holds two numbers in each byte."""
        format = (self.lhs_type, self.rhs_type)[factor]
        along_k = (self.lhs_k_pack, self.rhs_k_pack)[factor] != structured.flag(False)
        if ScaleDotElemType.of(format) is not ScaleDotElemType.E2M1:
            return None
        return -1 if along_k == (factor == 0) else -2

    def check(self) -> None:
        shapes.expect_count("scales", len(self.scales), *range(2 if self.lhs_unscaled else 3))
        expect_kind("the result", self.result.type, "floats")
        a, b = factors = [list(shape_of(type)) for type in self.operand_types[:2]]
        for factor, shape in enumerate(factors):
            if (dim := self.packed_dim(factor)) and len(shape) > 1:
                shape[dim] *= 2
        _expect_product(a, b, shape_of(self.c.type))
        for scale, rows in zip(self.scale_pair, (a[:-1], (*b[:-2], b[-1]))):
            if scale is not None:
                groups = (shape_of(type_of(scale)) or (0,))[-1]
                shapes.expect_shape("a scale", type_of(scale), (*rows, groups), "rows by groups")
                if not groups or a[-1] % groups:
                    raise VerifyException(f"cannot share {a[-1]} terms among {groups} scales")
