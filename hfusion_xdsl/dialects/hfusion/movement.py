"""The ops that move data without changing it, and `arange`."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
    IndexType,
    IntegerAttr,
    MemRefType,
    TensorType,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.pattern_rewriter import RewritePattern
from xdsl.printer import Printer
from xdsl.traits import HasCanonicalizationPatternsTrait, Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import ImpliedBody, TouchesItsMemRefs, Value

ALL_CHANNELS = -1
"""The channel of a `deinterleave` that gives both."""


class _Canonicalizes(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        from hfusion_xdsl.dialects.hfusion.canonicalization import PATTERNS

        return PATTERNS


def _pairs(type: Attribute, *, split: bool) -> tuple[int, ...]:
    """The shape of `type` with its last dim halved or doubled."""
    if not shape_of(type):
        raise VerifyException(f"works along the last dim, but {type} has none")
    *outer, last = shape_of(type)
    if last == DYNAMIC_INDEX:
        return (*outer, last)
    return (*outer, last // 2 if split else last * 2)


def _expect_even(what: str, type: Attribute) -> None:
    if (last := shape_of(type)[-1]) != DYNAMIC_INDEX and last % 2:
        raise VerifyException(f"the last dim of {what} must be even, but is {last}")


@irdl_op_definition
class InterleaveOp(IRDLOperation):
    """Alternates two tensors along the last dim: `out[..., 2j] = a[..., j]` and
    `out[..., 2j+1] = b[..., j]`. The order of the operands matters.

    Syntax: `%r = hfusion.interleave %a, %b : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x8xf32>`
    """

    name = "hfusion.interleave"

    inputs = var_operand_def(TensorType)
    result = result_def(TensorType)

    traits = traits_def(Pure(), _Canonicalizes())
    assembly_format = "$inputs attr-dict `:` type($inputs) `->` type($result)"

    def __init__(self, first: Value, second: Value):
        type = SSAValue.get(first).type
        result = TensorType(element_of(type), _pairs(type, split=False))
        super().__init__(operands=[[first, second]], result_types=[result])

    def verify_(self) -> None:
        shapes.expect_count("inputs", len(self.inputs), 2)
        first, second = self.inputs.types
        shapes.expect_alike("the second input", second, "the first", first)
        for type in (first, second):
            why = "an input's, with the last dim doubled"
            shapes.expect_shape("the result", self.result.type, _pairs(type, split=False), why)
        _expect_even("the result", self.result.type)
        shapes.expect_element("the result", self.result.type, "the inputs", first)


@irdl_op_definition
class DeinterleaveOp(IRDLOperation):
    """Takes every other element of the last dim. Channel 0 is `x[..., 0::2]`, channel 1 is
    `x[..., 1::2]`, and `all` gives both. `channel_index = 0`, `1` or `-1` is read too.

    Syntax: `%r = hfusion.deinterleave %x channel<1> : tensor<2x8xf32> -> tensor<2x4xf32>`
    """

    name = "hfusion.deinterleave"

    input = operand_def(TensorType)
    res = var_result_def(TensorType)
    channel_index = prop_def(IntegerAttr[I64], prop_name="channelIndex")

    traits = traits_def(Pure(), _Canonicalizes())

    def __init__(self, input: Value, channel: int = ALL_CHANNELS):
        type = SSAValue.get(input).type
        half = TensorType(element_of(type), _pairs(type, split=True))
        super().__init__(
            operands=[input],
            result_types=[[half] * (2 if channel == ALL_CHANNELS else 1)],
            properties={"channelIndex": IntegerAttr(channel, i64)},
        )

    @property
    def channels(self) -> tuple[int, ...]:
        """The channel of each result."""
        channel = self.channel_index.value.data
        return (0, 1) if channel == ALL_CHANNELS else (channel,)

    def single_channel(self, number: int) -> "DeinterleaveOp":
        """A new op that gives only result `number` of this one."""
        return DeinterleaveOp.create(
            operands=[self.input],
            result_types=[self.res[number].type],
            properties={"channelIndex": IntegerAttr(self.channels[number], i64)},
            attributes=dict(self.attributes),
            location=self.location,
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        entries = parser.parse_optional_attr_dict()
        if parser.parse_optional_keyword("channel"):
            with parser.in_angle_brackets():
                both = parser.parse_optional_keyword("all")
                channel = ALL_CHANNELS if both else parser.parse_integer(allow_boolean=False)
        elif parser.parse_optional_keyword("channel_index"):
            parser.parse_punctuation("=")
            channel = parser.parse_integer(allow_boolean=False)
        else:
            parser.raise_error("expected channel<0>, channel<1> or channel<all>")
        entries |= parser.parse_optional_attr_dict() | {"channelIndex": IntegerAttr(channel, i64)}
        parser.parse_punctuation(":")
        input = parser.resolve_operand(name, parser.parse_type())
        return structured.assemble(cls, [input], [structured.parse_results(parser)], entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.input)
        printer.print_string(f" channel<{'all' if len(self.channels) == 2 else self.channels[0]}>")
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_attribute(self.input.type)
        printer.print_string(" -> ")
        printer.print_list(self.result_types, printer.print_attribute)

    def verify_(self) -> None:
        if not set(self.channels) <= {0, 1}:
            raise VerifyException(f"the channel must be 0, 1 or all, but is {self.channels[0]}")
        shapes.expect_count("results, one for each channel", len(self.res), len(self.channels))
        half = _pairs(self.input.type, split=True)
        _expect_even("the input", self.input.type)
        for type in self.result_types:
            shapes.expect_shape("the result", type, half, "the input's, with the last dim halved")
            shapes.expect_element("the result", type, "the input", self.input.type)
            shapes.expect_alike("the second result", type, "the first", self.res[0].type)


@irdl_op_definition
class FlipOp(IRDLOperation):
    """Reverses one dim. A negative axis counts from the end. `flip_axis` may also come before
    the colon.

    Syntax: `%r = hfusion.flip %x : tensor<2x4xf32> flip_axis = 1 -> tensor<2x4xf32>`
    """

    name = "hfusion.flip"

    input = operand_def(TensorType)
    result = result_def(TensorType)
    flip_axis = prop_def(IntegerAttr[I64])

    traits = traits_def(Pure(), _Canonicalizes())

    def __init__(self, input: Value, axis: int):
        super().__init__(
            operands=[input],
            result_types=[SSAValue.get(input).type],
            properties={"flip_axis": IntegerAttr(axis, i64)},
        )

    @property
    def axis(self) -> int:
        """The dim, counted from the front."""
        return self.flip_axis.value.data % len(shape_of(self.input.type))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def parse_axis() -> None:
            if parser.parse_optional_keyword("flip_axis"):
                parser.parse_punctuation("=")
                entries["flip_axis"] = IntegerAttr(parser.parse_integer(allow_boolean=False), i64)

        name = parser.parse_unresolved_operand()
        entries = parser.parse_optional_attr_dict()
        parse_axis()
        entries |= parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        input = parser.resolve_operand(name, parser.parse_type())
        if "flip_axis" not in entries:
            parse_axis()
        if "flip_axis" not in entries:
            parser.raise_error("expected 'flip_axis = N'")
        parser.parse_punctuation("->")
        return structured.assemble(cls, [input], [parser.parse_type()], entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.input)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_attribute(self.input.type)
        printer.print_string(f" flip_axis = {self.flip_axis.value.data}")
        structured.print_results(printer, self)

    def verify_(self) -> None:
        rank = len(shape_of(self.input.type))
        shapes.expect_axis("flip_axis", self.flip_axis.value.data, rank, from_end=True)
        shapes.expect_alike("the result", self.result.type, "the input", self.input.type)


@irdl_op_definition
class GatherOp(ImpliedBody):
    """At each position, takes the source element whose coordinate along `axis` is the index
    there. An index outside the source keeps the element of `init`: it neither wraps nor clamps.
    `init` may also be written as a third input.

    Syntax: `%r = hfusion.gather ins(%x, %i : tensor<2x4xf32>, tensor<2x3xi32>)
    outs(%init : tensor<2x3xf32>) axis = 1 -> tensor<2x3xf32>`
    """

    name = "hfusion.gather"

    source = operand_def(TensorType | MemRefType)
    index = operand_def(TensorType | MemRefType)
    init = operand_def(TensorType | MemRefType)
    res = var_result_def(TensorType)
    gather_axis = opt_prop_def(IntegerAttr[I64], prop_name="axis")

    traits = traits_def(TouchesItsMemRefs(), _Canonicalizes())

    def __init__(self, source: Value, index: Value, init: Value, axis: int):
        super().__init__(
            operands=[source, index, init],
            result_types=[structured.tensors_among([init])],
            properties={"axis": IntegerAttr(axis, i64)},
        )

    @property
    def axis(self) -> int:
        return 0 if self.gather_axis is None else self.gather_axis.value.data

    @property
    def inputs(self) -> tuple[SSAValue, ...]:
        return self.source, self.index

    @property
    def outputs(self) -> tuple[SSAValue, ...]:
        return (self.init,)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = parser.pos
        entries = parser.parse_optional_attr_dict()
        operands = [*structured.parse_group(parser, "ins"), *structured.parse_group(parser, "outs")]
        if len(operands) != 3:
            message = f"expected 3 operands (source, index and init), but found {len(operands)}"
            parser.raise_error(message, start)
        structured.parse_setting(parser, "axis")
        entries["axis"] = IntegerAttr(parser.parse_integer(allow_boolean=False), i64)
        entries |= parser.parse_optional_attr_dict()
        return structured.assemble(cls, operands, [structured.parse_results(parser)], entries)

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        structured.print_group(printer, "ins", self.inputs)
        structured.print_group(printer, "outs", self.outputs)
        printer.print_string(f" axis = {self.axis}")
        structured.print_results(printer, self)

    def verify_(self) -> None:
        source, index, init = self.operand_types
        structured.verify_destinations(self, self.outputs)
        shapes.expect_axis("axis", self.axis, len(shape_of(source)))
        if not shapes.is_signless(element := element_of(index)) and element != IndexType():
            raise VerifyException(f"indices must be signless integers or index, but are {element}")
        off_axis = list(shape_of(source))
        off_axis[self.axis] = DYNAMIC_INDEX
        for what, type in (("the index", index), ("init", init)):
            shapes.expect_shape(what, type, off_axis, f"the source's, but for dim {self.axis}")
        shapes.expect_shape("init", init, shape_of(index), "that of the index")
        shapes.expect_element("init", init, "the source", source)


@irdl_op_definition
class ArangeOp(ImpliedBody):
    """`out[i, j, ...] = offset + strides[0]*i + strides[1]*j + ...`, worked out in `index` and
    cut to the element type. The offset is 0 if left out. `init` gives only the type.

    Syntax: `%r = hfusion.arange offset[%o] strides[%s, %t] outs(%init : tensor<2x3xi32>)
    -> tensor<2x3xi32>`
    """

    name = "hfusion.arange"

    offset = opt_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    init = operand_def(TensorType | MemRefType)
    res = var_result_def(TensorType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(TouchesItsMemRefs())

    def __init__(self, init: Value, strides: Sequence[Value], offset: Value | None = None):
        super().__init__(
            operands=[offset, strides, init], result_types=[structured.tensors_among([init])]
        )

    @property
    def inputs(self) -> tuple[SSAValue, ...]:
        return tuple(self.operands)[:-1]

    @property
    def outputs(self) -> tuple[SSAValue, ...]:
        return (self.init,)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def parse_index() -> SSAValue:
            return parser.parse_operand(IndexType())

        offset = None
        if parser.parse_optional_keyword("offset"):
            with parser.in_square_brackets():
                offset = parse_index()
        parser.parse_keyword("strides")
        strides = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_index)
        entries = parser.parse_optional_attr_dict()
        start = parser.pos
        if len(outputs := structured.parse_group(parser, "outs")) != 1:
            parser.raise_error("expected 'outs' with one operand", start)
        operands = [offset, strides, outputs[0]]
        return structured.assemble(cls, operands, [structured.parse_results(parser)], entries)

    def print(self, printer: Printer) -> None:
        if self.offset is not None:
            with printer.delimited(" offset[", "]"):
                printer.print_ssa_value(self.offset)
        with printer.delimited(" strides[", "]"):
            printer.print_list(self.strides, printer.print_ssa_value)
        printer.print_op_attributes(self.attributes)
        structured.print_group(printer, "outs", self.outputs)
        structured.print_results(printer, self)

    def verify_(self) -> None:
        structured.verify_destinations(self, self.outputs)
        if not (rank := len(shape_of(self.init.type))):
            raise VerifyException(f"needs at least one dim, but {self.init.type} has none")
        shapes.expect_count("strides, one for each dim", len(self.strides), rank)
        if not shapes.is_signless(element := element_of(self.init.type)):
            raise VerifyException(f"makes signless integers, but init has {element}")
