"""Pointer arithmetic, loads, stores and atomics."""

from abc import ABC
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import (
    BoolAttr,
    TensorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AnyAttr,
    AttrSizedOperandSegments,
    SameVariadicOperandSize,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._access import (
    DEFAULTS,
    expect_per_dim,
    hints,
    parse_list,
    print_array,
)
from hfusion_xdsl.dialects.tt._syntax import (
    Dims,
    Int32,
    TritonOperation,
    dims,
    expect_kind,
    expect_type,
    keyword_of,
    parse_bare,
    parse_case,
    type_of,
)
from hfusion_xdsl.dialects.tt.enums import (
    CacheModifier,
    EvictionPolicy,
    MemSemantic,
    MemSyncScope,
    PaddingOption,
    RMWOp,
)
from hfusion_xdsl.dialects.tt.types import (
    PointerType,
    is_block_pointer,
    pointee_of,
)

_POINTERS = VarConstraint("P", AnyAttr())
_POINTER = VarConstraint("P", base(PointerType))
_HINTS = {"cacheModifier": "cache", "evictionPolicy": "evict"}


@irdl_op_definition
class AddPtrOp(TritonOperation):
    """Moves each pointer by a signed number of elements.

    Syntax: `%r = tt.addptr %p, %i : tensor<4x!tt.ptr<f32>>, tensor<4xi32>`
    """

    name = "tt.addptr"

    ptr = operand_def(_POINTERS)
    offset = operand_def()
    result = result_def(_POINTERS)

    traits = traits_def(Pure())
    assembly_format = "$ptr `,` $offset attr-dict `:` type($result) `,` type($offset)"

    def __init__(self, ptr: Value, offset: Value):
        super().__init__(operands=[ptr, offset], result_types=[type_of(ptr)])

    def check(self) -> None:
        expect_kind("the first operand", self.ptr.type, "pointers")
        expect_kind("the offset", self.offset.type, "integers")
        wanted = with_element(self.ptr.type, element_of(self.offset.type))
        expect_type("the offset", self.offset.type, wanted)


def _block_of(type: Attribute) -> Attribute:
    if not is_block_pointer(type):
        raise VerifyException(f"needs a pointer to a tensor, but has {type}")
    return pointee_of(type)


@irdl_op_definition
class MakeTensorPtrOp(TritonOperation):
    """A block pointer: a window at `offsets` into an array with a shape and strides.

    Syntax: `%r = tt.make_tensor_ptr %p, [%n], [%stride], [%offset] {order = array<i32: 0>}
    : <tensor<8xf32>>`
    """

    name = "tt.make_tensor_ptr"

    base = operand_def(PointerType)
    shape = var_operand_def(i64)
    strides = var_operand_def(i64)
    offsets = var_operand_def(i32)
    result = result_def(PointerType)
    order = prop_def(Dims)

    traits = traits_def(Pure())
    irdl_options = (SameVariadicOperandSize(),)

    def __init__(
        self,
        base: Value,
        shape: Sequence[Value],
        strides: Sequence[Value],
        offsets: Sequence[Value],
        block_shape: Sequence[int],
        order: Sequence[int],
    ):
        super().__init__(
            operands=[base, shape, strides, offsets],
            result_types=[PointerType(TensorType(pointee_of(type_of(base)), block_shape))],
            properties={"order": dims(order)},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        lists = [parse_list(parser, type) for type in (i64, i64, i32)]
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type: Any = parse_bare(parser, PointerType)
        block = _block_of(type)
        expect_per_dim(block, shape=lists[0], stride=lists[1], offset=lists[2])
        start = parser.resolve_operand(name, PointerType(element_of(block), type.space))
        return structured.assemble(cls, [start, *lists], [type], entries)

    def print(self, printer: Printer) -> None:
        print_array(printer, self, self.shape, self.strides, self.offsets)
        self.result.type.print_parameters(printer)

    def check(self) -> None:
        block = _block_of(self.result.type)
        expect_type("the base's pointee", pointee_of(self.base.type), element_of(block))
        expect_per_dim(block, shape=self.shape, order=self.order.get_values())
        shapes.expect_axes("ordered dim", self.order.get_values(), len(self.shape))


@irdl_op_definition
class AdvanceOp(TritonOperation):
    """Adds to a block pointer's offsets.

    Syntax: `%r = tt.advance %block, [%step] : <tensor<8xf32>>`
    """

    name = "tt.advance"

    ptr = operand_def(_POINTER)
    offsets = var_operand_def(i32)
    result = result_def(_POINTER)

    traits = traits_def(Pure())
    assembly_format = "$ptr `,` ` ` `[` $offsets `]` attr-dict `:` custom<Bare>(type($result))"

    def __init__(self, ptr: Value, offsets: Sequence[Value]):
        super().__init__(operands=[ptr, offsets], result_types=[type_of(ptr)])

    def check(self) -> None:
        expect_per_dim(_block_of(self.ptr.type), offset=self.offsets)


def _parse_hints(parser: Parser) -> dict[str, Attribute]:
    """Read `cacheModifier = cg evictionPolicy = evict_last {attributes} :`."""
    entries: dict[str, Attribute] = {}
    while word := parser.parse_optional_keyword_in(_HINTS):
        parser.parse_punctuation("=")
        entries[_HINTS[word]] = parse_case(parser, _HINTS[word])
    entries |= parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return entries


def _print_hints(printer: Printer, op: TritonOperation) -> None:
    usual = [name for name, default in DEFAULTS.items() if op.properties.get(name) == default]
    for word, name in _HINTS.items():
        if name in op.properties and name not in usual:
            printer.print_string(f" {word} = {keyword_of(op, name)}")
    structured.print_attributes(printer, op, *usual, *_HINTS.values())
    printer.print_string(" : ")


def _expect_mask(mask: SSAValue | None, values: Attribute) -> None:
    if mask is not None:
        expect_type("the mask", mask.type, with_element(values, i1))


class _Access(TritonOperation, ABC):
    ENUMS: ClassVar = ("cache", "evict", "padding")

    boundary_check = prop_def(Dims, DEFAULTS["boundaryCheck"], prop_name="boundaryCheck")
    cache = prop_def(Int32, DEFAULTS["cache"])
    evict = prop_def(Int32, DEFAULTS["evict"])

    @classmethod
    def _parse(cls, parser: Parser, mask_at: int) -> tuple[list[Any], dict[str, Attribute]]:
        """The three operands, with `None` for those that are left out, and the attributes."""
        names: list[UnresolvedOperand] = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, parser.parse_unresolved_operand
        )
        shapes.expect_count("operands", len(names), *range(mask_at, 4))
        entries, pointers = _parse_hints(parser), parser.parse_type()
        types = [pointers, pointee_of(pointers)]
        types.insert(mask_at, with_element(types[1], i1))
        operands = [parser.resolve_operand(name, type) for name, type in zip(names, types)]
        return [*operands, None, None][:3], entries

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_ssa_value)
        _print_hints(printer, self)
        printer.print_attribute(self.operands[0].type)

    def _expect(self, values: Attribute, mask: SSAValue | None) -> None:
        pointers, checked = self.operands[0].type, self.boundary_check.get_values()
        expect_type("the values", values, pointee_of(pointers))
        expect_kind("the values", values)
        _expect_mask(mask, values)
        if not is_block_pointer(pointers):
            if checked:
                raise VerifyException("has a boundaryCheck, which only a block pointer may have")
        elif mask is not None:
            raise VerifyException("has a mask, which a block pointer may not have")
        shapes.expect_axes("checked dim", checked, len(shape_of(values)))


@irdl_op_definition
class LoadOp(_Access):
    """Reads through a pointer, a tensor of them or a block pointer. A lane that is masked off
    reads nothing, and gives `other` or 0. So does one past a dim of `boundaryCheck`, which gives 0,
    or NaN with `padding = 2`.

    Syntax: `%r = tt.load %p, %mask, %other cacheModifier = cg : tensor<4x!tt.ptr<f32>>`
    """

    name = "tt.load"

    ptr = operand_def()
    mask = opt_operand_def()
    other = opt_operand_def()
    result = result_def()
    padding = opt_prop_def(Int32)
    is_volatile = prop_def(BoolAttr, DEFAULTS["isVolatile"], prop_name="isVolatile")

    traits = traits_def(MemoryReadEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def __init__(
        self,
        ptr: Value,
        mask: Value | None = None,
        other: Value | None = None,
        *,
        boundary_check: Sequence[int] = (),
        padding: PaddingOption | str | None = None,
        cache: CacheModifier | str = "none",
        evict: EvictionPolicy | str = "evict_normal",
        is_volatile: bool = False,
    ):
        super().__init__(
            operands=[ptr, mask, other],
            result_types=[pointee_of(type_of(ptr))],
            properties={
                "boundaryCheck": dims(boundary_check),
                **hints(cache, evict),
                "isVolatile": BoolAttr.from_bool(is_volatile),
                "padding": None if padding is None else PaddingOption.attr(padding),
            },
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, entries = cls._parse(parser, mask_at=1)
        return structured.assemble(cls, operands, [pointee_of(operands[0].type)], entries)

    def check(self) -> None:
        self._expect(self.result.type, self.mask)
        if self.other is not None:
            if self.mask is None:
                raise VerifyException("has an `other` but no mask")
            expect_type("`other`", self.other.type, self.result.type)
        if self.padding == PaddingOption.attr("nan"):
            expect_kind("a block that is padded with NaN", self.result.type, "floats")


@irdl_op_definition
class StoreOp(_Access):
    """Writes the lanes that are not masked off, nor past a dim of `boundaryCheck`.

    Syntax: `tt.store %p, %x, %mask : tensor<4x!tt.ptr<f32>>`
    """

    name = "tt.store"

    ptr = operand_def()
    value = operand_def()
    mask = opt_operand_def()

    traits = traits_def(MemoryWriteEffect())

    def __init__(
        self,
        ptr: Value,
        value: Value,
        mask: Value | None = None,
        *,
        boundary_check: Sequence[int] = (),
        cache: CacheModifier | str = "none",
        evict: EvictionPolicy | str = "evict_normal",
    ):
        super().__init__(
            operands=[ptr, value, mask],
            properties={"boundaryCheck": dims(boundary_check), **hints(cache, evict)},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, entries = cls._parse(parser, mask_at=2)
        return structured.assemble(cls, operands, [], entries)

    def check(self) -> None:
        self._expect(self.value.type, self.mask)


class AtomicOperation(TritonOperation, ABC):
    ENUMS: ClassVar = ("atomic_rmw_op", "sem", "scope")

    result = result_def()
    scope = prop_def(Int32)
    sem = prop_def(Int32)

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def _expect(self, *values: SSAValue) -> None:
        expect_kind("the first operand", self.operands[0].type, "pointers")
        expect_kind("the result", self.result.type, "floats", "integers")
        for value in (*values, self.result):
            expect_type("the values", value.type, pointee_of(self.operands[0].type))


_ORDERING = "custom<Keyword>($sem) `,` custom<Keyword>($scope) `,` $ptr `,` "
_FUNCTION = " attr-dict `:` functional-type(operands, $result)"


@irdl_op_definition
class AtomicRMWOp(AtomicOperation):
    """Combines each value into memory in one step, and gives what was there. `max` and `min` take
    floats too.

    Syntax: `%old = tt.atomic_rmw fadd, acq_rel, gpu, %p, %x, %mask : (tensor<4x!tt.ptr<f32>>,
    tensor<4xf32>, tensor<4xi1>) -> tensor<4xf32>`
    """

    name = "tt.atomic_rmw"

    ptr = operand_def()
    val = operand_def()
    mask = opt_operand_def()
    atomic_rmw_op = prop_def(Int32)

    assembly_format = (
        "custom<Keyword>($atomic_rmw_op) `,` " + _ORDERING + "$val (`,` $mask^)?" + _FUNCTION
    )

    def __init__(
        self,
        kind: RMWOp | str,
        ptr: Value,
        val: Value,
        mask: Value | None = None,
        sem: MemSemantic | str = "acq_rel",
        scope: MemSyncScope | str = "gpu",
    ):
        super().__init__(
            operands=[ptr, val, mask],
            result_types=[type_of(val)],
            properties={
                "atomic_rmw_op": RMWOp.attr(kind),
                "scope": MemSyncScope.attr(scope),
                "sem": MemSemantic.attr(sem),
            },
        )

    @property
    def kind(self) -> RMWOp:
        return RMWOp.of(self.atomic_rmw_op)

    def check(self) -> None:
        self._expect(self.val)
        _expect_mask(self.mask, self.val.type)
        if self.kind not in (RMWOp.MAX, RMWOp.MIN, RMWOp.EXCH):
            wanted = "floats" if self.kind is RMWOp.FADD else "integers"
            expect_kind(f"the operand of `{self.kind.keyword}`", self.val.type, wanted)


@irdl_op_definition
class AtomicCASOp(AtomicOperation):
    """Writes each value where memory equals `cmp`, in one step, and gives what was there.

    Syntax: `%old = tt.atomic_cas acq_rel, gpu, %p, %cmp, %x : (!tt.ptr<i32>, i32, i32) -> i32`
    """

    name = "tt.atomic_cas"

    ptr = operand_def()
    cmp = operand_def()
    val = operand_def()

    assembly_format = _ORDERING + "$cmp `,` $val" + _FUNCTION

    def __init__(
        self,
        ptr: Value,
        cmp: Value,
        val: Value,
        sem: MemSemantic | str = "acq_rel",
        scope: MemSyncScope | str = "gpu",
    ):
        super().__init__(
            operands=[ptr, cmp, val],
            result_types=[type_of(val)],
            properties={"scope": MemSyncScope.attr(scope), "sem": MemSemantic.attr(sem)},
        )

    def check(self) -> None:
        self._expect(self.cmp, self.val)
