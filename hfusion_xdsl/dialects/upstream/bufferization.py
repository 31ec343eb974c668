"""The `bufferization` ops as MLIR 19 has them, which take memrefs of any layout."""

from typing import Self

from xdsl.dialects.builtin import MemRefType, TensorType, UnitAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    opt_result_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import Value


def _tensor_like(type: Attribute) -> TensorType:
    return TensorType(element_of(type), shape_of(type))


def _flag(value: bool) -> UnitAttr | None:
    return UnitAttr() if value else None


def _parse_flags(parser: Parser, *flags: str) -> dict[str, Attribute]:
    """Read the keywords, the attributes and the colon."""
    found: dict[str, Attribute] = {f: UnitAttr() for f in flags if parser.parse_optional_keyword(f)}
    found |= parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return found


def _print_conversion(printer: Printer, op: IRDLOperation, memref: SSAValue, *flags: str) -> None:
    printer.print_string(" ")
    printer.print_ssa_value(op.operands[0])
    printer.print_string("".join(f" {flag}" for flag in flags if flag in op.properties))
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_attribute(memref.type)


@irdl_op_definition
class ToTensorOp(IRDLOperation):
    """The contents of a memref at this point, as a tensor. A newer `to tensor<...>` is read too.

    Syntax: `%t = bufferization.to_tensor %m restrict writable : memref<4xf32>`
    """

    name = "upstream.to_tensor"

    memref = operand_def(MemRefType)
    tensor = result_def(TensorType)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)

    traits = traits_def(MemoryReadEffect())

    def __init__(self, memref: Value, restrict: bool = False, writable: bool = False):
        super().__init__(
            operands=[memref],
            result_types=[_tensor_like(SSAValue.get(memref).type)],
            properties={"restrict": _flag(restrict), "writable": _flag(writable)},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        entries = _parse_flags(parser, "restrict", "writable")
        type = parser.parse_type()
        result = parser.parse_type() if parser.parse_optional_keyword("to") else _tensor_like(type)
        return structured.assemble(cls, [parser.resolve_operand(name, type)], [result], entries)

    def print(self, printer: Printer) -> None:
        _print_conversion(printer, self, self.memref, "restrict", "writable")

    def verify_(self) -> None:
        _verify_counterparts(self.tensor, self.memref)


@irdl_op_definition
class ToMemrefOp(IRDLOperation):
    """A new memref that holds a tensor. The newer `to_buffer %t : T to M` is read too.

    Syntax: `%m = bufferization.to_memref %t : memref<4xf32>`
    """

    name = "upstream.to_memref"

    tensor = operand_def(TensorType)
    memref = result_def(MemRefType)
    read_only = opt_prop_def(UnitAttr)

    traits = traits_def(MemoryAllocEffect())

    def __init__(self, tensor: Value, type: Attribute | None = None):
        source = SSAValue.get(tensor).type
        result = type or MemRefType(element_of(source), shape_of(source))
        super().__init__(operands=[tensor], result_types=[result])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        entries = _parse_flags(parser, "read_only")
        type = parser.parse_type()
        if parser.parse_optional_keyword("to"):
            source, type = type, parser.parse_type()
        else:
            source = _tensor_like(type)
        return structured.assemble(cls, [parser.resolve_operand(name, source)], [type], entries)

    def print(self, printer: Printer) -> None:
        _print_conversion(printer, self, self.memref, "read_only")

    def verify_(self) -> None:
        _verify_counterparts(self.tensor, self.memref)


def _verify_counterparts(tensor: SSAValue, memref: SSAValue) -> None:
    if tensor.type != (expected := _tensor_like(memref.type)):
        raise VerifyException(f"the tensor of {memref.type} is {expected}, not {tensor.type}")


@irdl_op_definition
class MaterializeInDestinationOp(IRDLOperation):
    """Writes a tensor into a memref. With a tensor as the destination, it returns the source.

    Syntax: `bufferization.materialize_in_destination %t in writable %m
    : (tensor<4xf32>, memref<4xf32>) -> ()`
    """

    name = "upstream.materialize_in_destination"

    source = operand_def(TensorType)
    dest = operand_def(TensorType | MemRefType)
    result = opt_result_def(TensorType)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)

    assembly_format = (
        "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict"
        "`:` functional-type(operands, results)"
    )

    def __init__(self, source: Value, dest: Value):
        results = structured.tensors_among([dest])
        super().__init__(
            operands=[source, dest],
            result_types=[results],
            properties={"writable": _flag(not results)},
        )

    def verify_(self) -> None:
        shapes.expect_alike("the destination", self.dest.type, "the source", self.source.type)
        results = structured.tensors_among([self.dest])
        if list(self.result_types) != results:
            expected = results[0] if results else "nothing"
            raise VerifyException(f"must return {expected}, as it writes to {self.dest.type}")
        if bool(results) == (self.writable is not None):
            raise VerifyException("must say 'writable' of a memref destination, and of no other")


OPERATIONS = [ToTensorOp, ToMemrefOp, MaterializeInDestinationOp]
