"""What the ops share: a base class, and the directives that xDSL's formats lack."""

from abc import ABC
from collections.abc import Sequence
from typing import Any, ClassVar

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I32,
    AnyFloat,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    TensorType,
    i32,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, ParsePropInAttrDict
from xdsl.irdl.declarative_assembly_format import (
    AttributeVariable,
    CustomDirective,
    ParsingState,
    PrintingState,
    TypeDirective,
    irdl_custom_directive,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects._formats import typed_fields
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt import enums
from hfusion_xdsl.dialects.tt.types import PointerType, TensorDescType, is_block_pointer

Int32 = IntegerAttr[I32]
Dims = DenseArrayBase[I32]

_ENUMS: dict[str, type[enums.Case]] = {
    "atomic_rmw_op": enums.RMWOp,
    "axis": enums.ProgramDim,
    "cache": enums.CacheModifier,
    "evict": enums.EvictionPolicy,
    "inputPrecision": enums.InputPrecision,
    "kind": enums.DescriptorReduceKind,
    "lhs_type": enums.ScaleDotElemType,
    "padding": enums.PaddingOption,
    "propagateNan": enums.PropagateNan,
    "rhs_type": enums.ScaleDotElemType,
    "rounding": enums.RoundingMode,
    "scope": enums.MemSyncScope,
    "sem": enums.MemSemantic,
}
"""By the name of the property that holds it."""


def parse_case(parser: Parser, name: str) -> Int32:
    """Read the keyword of the enum that the property `name` holds."""
    keywords = [case.keyword for case in _ENUMS[name]]
    if (word := parser.parse_optional_keyword_in(keywords)) is None:
        parser.raise_error(f"expected one of {', '.join(keywords)}")
    return _ENUMS[name].attr(word)


def keyword_of(op: Any, name: str) -> str:
    return _ENUMS[name].of(op.properties[name]).keyword


@irdl_custom_directive
class Keyword(CustomDirective):
    """An enum's case."""

    case: AttributeVariable

    def parse(self, parser: Parser, state: ParsingState) -> None:
        self.case.set(state, parse_case(parser, self.case.name))

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        state.print_whitespace(printer)
        printer.print_string(keyword_of(op, self.case.name))

    def is_anchorable(self) -> bool:
        return self.case.is_anchorable()

    def is_present(self, op: IRDLOperation) -> bool:
        return self.case.is_present(op)


def parse_bare(parser: Parser, kind: type[PointerType | TensorDescType]) -> Attribute:
    """Read `<f32>` or `!tt.ptr<f32>`: MLIR leaves out a name that the op implies."""
    return parser.parse_optional_type() or kind.new(kind.parse_parameters(parser))


@irdl_custom_directive
class Bare(CustomDirective):
    """A pointer type without its name."""

    type: TypeDirective

    def parse(self, parser: Parser, state: ParsingState) -> None:
        self.type.set(state, [parse_bare(parser, PointerType)])

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        pointer: Any = self.type.get(op)[0]
        state.print_whitespace(printer)
        pointer.print_parameters(printer)


class TritonOperation(IRDLOperation, ABC):
    """Its tensors have static shapes, and its enums are in range. `check` has its own rules."""

    ENUMS: ClassVar[tuple[str, ...]] = ()
    """The properties that hold a case of an enum."""

    irdl_options = (ParsePropInAttrDict(),)
    custom_directives = (Keyword, Bare)

    def verify_(self) -> None:
        for type in (*self.operand_types, *self.result_types):
            if DYNAMIC_INDEX in shape_of(type):
                raise VerifyException(f"needs static shapes, but has {type}")
        for name in self.ENUMS:
            if name in self.properties:
                keyword_of(self, name)
        self.check()

    def check(self) -> None:
        return


def type_of(value: Value) -> Attribute:
    return SSAValue.get(value).type


def like(value: Value, shape: Sequence[int]) -> TensorType:
    """A tensor of this shape, with the elements of `value`."""
    return TensorType(element_of(type_of(value)), shape)


def dims(numbers: Sequence[int]) -> Dims:
    return DenseArrayBase.from_list(i32, numbers)


_KINDS = {"floats": AnyFloat, "integers": IntegerType, "pointers": PointerType}


def expect_kind(what: str, type: Attribute, *kinds: str) -> None:
    """Check for a scalar or a tensor of one of these kinds, or of any if none is named."""
    kinds = kinds or tuple(_KINDS)
    element = element_of(type)
    is_shaped_right = element is type or isinstance(type, TensorType)
    is_kind = any(isinstance(element, _KINDS[kind]) for kind in kinds)
    if not is_shaped_right or not is_kind or is_block_pointer(element):
        raise VerifyException(f"{what} must hold {' or '.join(kinds)}, but has type {type}")


def expect_type(what: str, found: Attribute, expected: Attribute) -> None:
    if found != expected:
        raise VerifyException(f"{what} must have type {expected}, but has {found}")


def typed_operands(fields: str) -> str:
    """The format of `%ptr : <f32>`, and then of these `typed_fields`."""
    return "$ptr `:` custom<Bare>(type($ptr))" + typed_fields(fields)
