"""Loads and stores at offsets into one root, whose elements may be of another type."""

from typing import NamedTuple

from xdsl.dialects import arith, memref, tensor
from xdsl.dialects.builtin import IndexType, IntegerType, TensorType, i1, i8, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion, tt
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element

from .build import Builder, bits_of
from .movement import ramp


class Place(NamedTuple):
    root: SSAValue
    unit: int
    """The bytes that the offsets count in. No element of the root or of the access is smaller."""
    offsets: SSAValue
    mask: SSAValue | None

    @property
    def element(self) -> Attribute:
        return element_of(self.root.type)

    @property
    def units(self) -> int:
        """How many there are in an element of the root."""
        return bits_of(self.element) // (8 * self.unit)

    def indices(self, new: Builder) -> SSAValue:
        """The element of the root in which each lane starts."""
        if self.units == 1:
            return self.offsets
        return new.apply(
            arith.FloorDivSIOp, self.offsets, new.constant(self.units, self.offsets.type)
        )


def load(new: Builder, place: Place, other: SSAValue) -> SSAValue:
    """Values of the type of `other`, which the masked-off lanes hold."""
    element = element_of(other.type)
    if element == i1:
        byte = load(new, place, new.resize(other, i8, signed=False))
        return new.compare("ne", byte, new.constant(0, byte.type))
    if bits_of(element) == bits_of(place.element):
        kept = new.bitcast(other, place.element)
        return new.bitcast(_read(new, place.root, place.indices(new), place.mask, kept), element)
    is_wider = bits_of(element) > bits_of(place.element)
    bits = (_read_wider if is_wider else _read_narrower)(new, place, IntegerType(bits_of(element)))
    value = new.bitcast(bits, element)
    return value if place.mask is None else new.select(place.mask, value, other)


def store(new: Builder, place: Place, value: SSAValue) -> None:
    if element_of(value.type) == i1:
        value = new.resize(value, i8, signed=False)
    have, want = bits_of(value.type), bits_of(place.element)
    if have < want:
        raise CompileError(
            f"cannot lower a store of {element_of(value.type)} into an array of {place.element}: "
            "it would write part of an element. Pass the array with the narrower type",
            new.old,
        )
    indices, mask = place.indices(new), place.mask
    if have > want:
        indices, mask = _pieces(new, place, have // want)
        whole = _repeat(new, new.bitcast(value, IntegerType(have)), have // want)
        shifts = new.times(_piece_numbers(new, whole.type), want)
        value = new.resize(new.apply(arith.ShRUIOp, whole, shifts), IntegerType(want))
    value, lane = new.bitcast(value, place.element), TensorType(i64, [1])
    mask = mask and new.spread(mask, lane)
    new.add(
        hfusion.IndirectStoreOp(
            place.root, new.spread(indices, lane), new.spread(value, lane), mask
        )
    )


def _read(
    new: Builder, root: SSAValue, indices: SSAValue, mask: SSAValue | None, other: SSAValue
) -> SSAValue:
    if isa(indices.type, TensorType):
        init = new.empty(element_of(root.type), shape_of(other.type))
        mask = mask or new.constant(1, with_element(other.type, i1))
        return new.value(hfusion.IndirectLoadOp(root, indices, init, mask, other))

    def one(at: Builder) -> list[SSAValue]:
        index = at.apply(arith.IndexCastOp, indices, to=IndexType())
        return [at.value(memref.LoadOp.get(root, [index]))]

    return one(new)[0] if mask is None else new.branch(mask, one, lambda _: [other])[0]


def _read_bits(new: Builder, place: Place, indices: SSAValue, mask: SSAValue | None) -> SSAValue:
    zeros = new.constant(0, with_element(indices.type, place.element))
    elements = _read(new, place.root, indices, mask, zeros)
    return new.bitcast(elements, IntegerType(bits_of(place.element)))


def _read_narrower(new: Builder, place: Place, type: IntegerType) -> SSAValue:
    """Memory is little-endian."""
    whole = _read_bits(new, place, place.indices(new), place.mask)
    low = new.resize(place.offsets, element_of(whole.type))
    inside = new.apply(arith.AndIOp, low, new.constant(place.units - 1, whole.type))
    return new.resize(new.apply(arith.ShRUIOp, whole, new.times(inside, 8 * place.unit)), type)


def _read_wider(new: Builder, place: Place, type: IntegerType) -> SSAValue:
    width, shape = bits_of(place.element), shape_of(place.offsets.type)
    count = type.bitwidth // width
    pieces = _read_bits(new, place, *_pieces(new, place, count))
    total: SSAValue | None = None
    for number in range(count):
        if shape:
            window = [*[0] * len(shape), number], [*shape, 1], [1] * (len(shape) + 1)
            lanes = TensorType(element_of(pieces.type), shape)
            piece = new.value(tensor.ExtractSliceOp(pieces, *window, lanes))
        else:
            piece = new.value(
                tensor.ExtractOp(pieces, [new.index(number)], element_of(pieces.type))
            )
        piece = new.resize(piece, type, signed=False)
        if total is not None:
            shifted = new.apply(arith.ShLIOp, piece, new.constant(number * width, piece.type))
            piece = new.apply(arith.OrIOp, total, shifted)
        total = piece
    assert total is not None
    return total


def _pieces(new: Builder, place: Place, count: int) -> tuple[SSAValue, SSAValue | None]:
    """The indices and the mask of `count` elements for each lane, along a new last dim."""
    first = _repeat(new, place.indices(new), count)
    mask = place.mask and _repeat(new, place.mask, count)
    return new.plus(first, _piece_numbers(new, first.type)), mask


def _repeat(new: Builder, value: SSAValue, count: int) -> SSAValue:
    if not isa(value.type, TensorType):
        return new.value(tt.SplatOp(value, [count]))
    shape = shape_of(value.type)
    return new.value(tt.BroadcastOp(new.value(tt.ExpandDimsOp(value, len(shape))), (*shape, count)))


def _piece_numbers(new: Builder, type: Attribute) -> SSAValue:
    return ramp(new, shape_of(type), len(shape_of(type)) - 1, element=element_of(type))
