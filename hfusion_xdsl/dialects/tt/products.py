"""Matrix products."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects import builtin
from xdsl.dialects.builtin import BoolAttr, IntegerAttr, TensorType, UnitAttr, i32
from xdsl.ir import Attribute
from xdsl.irdl import (
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._syntax import (
    Int32,
    TritonOperation,
    expect_kind,
    keyword_of,
    parse_case,
    type_of,
)
from hfusion_xdsl.dialects.tt.enums import InputPrecision, ScaleDotElemType

_SAME = VarConstraint("T", base(TensorType))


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
