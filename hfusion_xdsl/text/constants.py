"""Constants with their exact bits: infinities, NaN payloads, -0.0 and packed i1."""

import math
import struct
from collections.abc import Sequence

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    FloatData,
    IndexType,
    IntegerType,
    Signedness,
)
from xdsl.printer import Printer

Element = AnyFloat | IntegerType | IndexType

_LISTED_ELEMENTS = 100
_DOUBLE_MANTISSA = 52
_MANTISSA = {"f64": 52, "f32": 23, "f16": 10, "bf16": 7, "f8E5M2": 2, "f8E4M3FN": 3}


def float_attr(bits: int, type: AnyFloat) -> FloatAttr:
    """The float with these bits. A NaN keeps its sign and payload, in those of a Python float."""
    (value,) = type.unpack(bits.to_bytes(type.compile_time_size, "little"), 1)
    if math.isnan(value) and (width := _MANTISSA.get(type.name)):
        sign, payload = bits >> (type.bitwidth - 1), bits % (1 << width)
        double = sign << 63 | 0x7FF << _DOUBLE_MANTISSA | payload << (_DOUBLE_MANTISSA - width)
        (value,) = struct.unpack("<d", double.to_bytes(8, "little"))
    return FloatAttr[AnyFloat].new((FloatData(value), type))


def float_bits(attr: FloatAttr) -> int:
    """The bits of a float, exact even for a signalling NaN."""
    value, type = attr.value.data, attr.type
    if math.isnan(value) and (width := _MANTISSA.get(type.name)):
        double = int.from_bytes(struct.pack("<d", value), "little")
        payload = double % (1 << _DOUBLE_MANTISSA) >> (_DOUBLE_MANTISSA - width)
        sign = 1 << (type.bitwidth - 1)
        bits = (double >> 63) * sign | sign - (1 << width) | payload
        if math.isnan(float_attr(bits, type).value.data):
            return bits
    return int.from_bytes(type.pack((value,)), "little")


def is_bit(type: object) -> bool:
    return isinstance(type, IntegerType) and type.bitwidth == 1


def element_bytes(value: float, literal: str, type: Element) -> bytes:
    """One element of a dense list. Raises `ValueError` if it does not suit the type."""
    if isinstance(type, AnyFloat):
        if isinstance(value, bool):
            raise ValueError(f"expected a float for {type}, but found {literal}")
        if "0x" not in literal:
            return type.pack((type.round(float(value)),))
        if value < 0 or int(value) >> type.bitwidth:
            raise ValueError(f"{literal} is no bit pattern of {type}")
        return int(value).to_bytes(type.compile_time_size, "little")
    if not isinstance(value, int) or (isinstance(value, bool) and not is_bit(type)):
        raise ValueError(f"expected an integer for {type}, but found {literal}")
    integer = IntegerType(64) if isinstance(type, IndexType) else type
    least, beyond = integer.value_range()
    if not least <= value < beyond:
        raise ValueError(f"{literal} is out of range for {type}")
    return integer.pack((integer.get_normalized_value(value),))


def blob_bytes(blob: bytes, count: int, type: Element) -> bytes:
    """The elements of `dense<"0x...">`. MLIR packs i1 eight to a byte, and xDSL one to a byte."""
    size = type.compile_time_size
    if is_bit(type):
        values = element_bytes(False, "", type), element_bytes(True, "", type)
        if len(blob) == (count + 7) // 8:
            return b"".join(values[blob[i // 8] >> i % 8 & 1] for i in range(count))
        if len(blob) == count:
            return b"".join(values[byte != 0] for byte in blob)
        if blob in (b"\x00", b"\xff"):
            return values[blob != b"\x00"] * count
    elif len(blob) == size:
        return blob * count
    elif len(blob) == size * count:
        return blob
    raise ValueError(f"{len(blob)} bytes of hex data do not make {count} elements of {type}")


def print_float(printer: Printer, attr: FloatAttr) -> None:
    if math.isfinite(attr.value.data):
        printer.print_float(attr.value.data, attr.type)
    else:
        printer.print_string(f"0x{float_bits(attr):0{2 * attr.type.compile_time_size}X}")


def _decimal(data: bytes, type: Element) -> str | None:
    """An element as a literal that both MLIR and xDSL read exactly, if there is one."""
    if is_bit(type):
        return "true" if any(data) else "false"
    if isinstance(type, AnyFloat):
        (value,) = type.unpack(data, 1)
        if not math.isfinite(value):
            return None
        literals = (f"{value:.5e}".replace("e", "0e"), f"{value:.8e}", f"{value:.16e}")
        return next(text for text in literals if type.round(float(text)) == value)
    unsigned = isinstance(type, IntegerType) and type.signedness.data == Signedness.UNSIGNED
    return str(int.from_bytes(data, "little", signed=not unsigned))


def _nest(literals: Sequence[str], shape: Sequence[int]) -> str:
    for size in reversed(shape):
        literals = [f"[{', '.join(literals[i : i + size])}]" for i in range(0, len(literals), size)]
    return literals[0]


def print_dense(printer: Printer, attr: DenseIntOrFPElementsAttr) -> None:
    """Print `dense<...>`, as hex data where a list would be long or inexact."""
    type, data = attr.get_element_type(), attr.data.data
    if isinstance(type, ComplexType) and not all(
        map(math.isfinite, type.element_type.iter_unpack(data))
    ):
        return printer.print_string(f'dense<"0x{data.hex().upper()}">')
    if isinstance(type, ComplexType) or not data:
        return attr.print_without_type(printer)
    size, shape = type.compile_time_size, attr.get_shape()
    if data == data[:size] * len(attr):
        data, shape = data[:size], ()
    text = f'"0x{data.hex().upper()}"'
    if is_bit(type) or len(data) <= _LISTED_ELEMENTS * size:
        literals = [_decimal(data[i : i + size], type) for i in range(0, len(data), size)]
        if all(literals):
            text = _nest([literal for literal in literals if literal], shape)
    printer.print_string(f"dense<{text}>")
