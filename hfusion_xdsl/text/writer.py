"""Writes text that the vendor's tools read."""

from collections import Counter
from collections.abc import Sequence
from io import StringIO
from typing import IO, Any, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    ShapedType,
    StringAttr,
    UnregisteredOp,
)
from xdsl.ir import Attribute, BlockArgument, Data, Operation, SSAValue
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove

from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import ImpliedBody
from hfusion_xdsl.text import constants
from hfusion_xdsl.text.attribute_reader import DLTI_MAPS
from hfusion_xdsl.text.syntax import SYNTAX, is_stock, print_location

_PRINT_THEIR_ATTRIBUTES = ("builtin.module", "arith.constant", "tensor.expand_shape")
_MISPLACE_THEIR_ATTRIBUTES = ("tensor.reshape", "memref.dim")


def to_mlir(module: Operation, *, generic: bool = False) -> str:
    """The text of a module or an op, with the locations that were written in its source."""
    stream = StringIO()
    _Writer(stream, generic).print_op(module)
    return stream.getvalue() + "\n"


def vendor_name(item: Operation | Attribute) -> str:
    """What MLIR calls an op or an attribute."""
    if isinstance(item, UnregisteredOp):
        return item.op_name.data
    if item.name.startswith("upstream."):
        from hfusion_xdsl.dialects.upstream import VENDOR_NAMES

        return VENDOR_NAMES[type(item)]
    return item.name


class _Writer(Printer):
    def __init__(self, stream: IO[str], generic: bool):
        super().__init__(stream, print_generic_format=generic)
        self._taken: set[str] = set()
        self._hints = Counter[str]()
        self._types: dict[int, tuple[Attribute, str]] = {}

    def print_op(self, op: Operation) -> None:
        if op.name == "hfusion.deinterleave" and _has_two_static_results(op):
            return self._print_channels(op)
        self._print_results(op)
        outer = self._taken, self._hints
        if isolated := op.has_trait(IsolatedFromAbove, value_if_unregistered=False):
            self.enter_scope()
            self._taken, self._hints = set(self._taken), self._hints.copy()
        self._print_without_results(op)
        if isolated:
            self.exit_scope()
            self._taken, self._hints = outer

    def _print_channels(self, op: Any) -> None:
        """The vendor refuses `channel<all>` on a static last dim, so each channel gets an op."""
        for result in op.results:
            if result.index:
                self._print_new_line()
            self.print_ssa_value(result)
            self.print_string(" = ")
            self._print_without_results(single := op.single_channel(result.index))
            single.drop_all_references()

    def _print_without_results(self, op: Operation) -> None:
        if self._takes_custom_form(op):
            self.print_string(vendor_name(op))
            if (syntax := SYNTAX.get(op.name)) and syntax.print:
                syntax.print(self, op)
            else:
                op.print(self)
        else:
            self.print_string_literal(vendor_name(op))
            self._print_generic(op)
        print_location(self, op.location)

    def _print_generic(self, op: Operation) -> None:
        properties, attributes = dict(op.properties), dict(op.attributes)
        if isinstance(op, UnregisteredOp):
            del attributes["op_name__"]
        elif op.name == "affine.if":  # It has no properties in MLIR 19.
            properties, attributes = {}, properties | attributes
        elif op.name == "memref.global" and properties["sym_visibility"] == StringAttr("public"):
            del properties["sym_visibility"]  # Only xDSL needs it.
        self.print_operands(op.operands)
        self.print_successors(op.successors)
        self._print_op_properties(properties)
        self.print_regions(op.regions)
        self.print_op_attributes(attributes)
        self.print_string(" : ")
        self.print_operation_type(op)

    def _takes_custom_form(self, op: Operation) -> bool:
        if self.print_generic_format:
            return isinstance(op, ImpliedBody) or _converts_implicitly(op)
        if (syntax := SYNTAX.get(op.name)) and syntax.print:
            return True
        if type(op).print is Operation.print:
            return False
        if not (op.attributes and is_stock(op)) or op.name in _PRINT_THEIR_ATTRIBUTES:
            return True
        # Most of xDSL's hand-written printers drop attributes.
        by_hand = getattr(op, "assembly_format", None) is None
        return not by_hand and op.name not in _MISPLACE_THEIR_ATTRIBUTES

    def print_ssa_value(self, value: SSAValue) -> str:
        if (hint := value.name_hint) and value not in self._ssa_values:
            name = hint
            while name in self._taken:
                self._hints[hint] += 1
                name = f"{hint}_{self._hints[hint]}"
            self._taken.add(name)
            self._ssa_values[value] = name
        return super().print_ssa_value(value)

    def print_block_argument(self, arg: BlockArgument, print_type: bool = True) -> None:
        super().print_block_argument(arg, print_type)
        # Of the loops, only `affine.for` has a place for the location of its counter.
        if print_type or (
            (op := arg.block.parent_op()) and op.name == "affine.for" and not arg.index
        ):
            print_location(self, arg.location)

    def print_string_literal(self, string: str) -> None:
        self.print_bytes_literal(string.encode("utf-8", "surrogateescape"))

    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, ShapedType):
            self._print_shaped_type(attribute)
        elif isinstance(attribute, FloatAttr | DenseIntOrFPElementsAttr):
            self._print_constant(cast(Any, attribute))
        elif attribute.name in DLTI_MAPS:
            self._print_dlti_map(attribute.name, cast(Any, attribute).entries.data)
        elif attribute.name.startswith("upstream.") and isinstance(attribute, Data):
            self.print_string(f"#{vendor_name(cast(Attribute, attribute))}")
            attribute.print_parameter(self)
        else:
            super().print_attribute(attribute)

    def _print_shaped_type(self, type: Attribute) -> None:
        # Most of a module's text is the same few types. Holding each one keeps its id unique.
        if id(type) not in self._types:
            stream, self.stream = self.stream, StringIO()
            super().print_attribute(type)
            self._types[id(type)] = type, self.stream.getvalue()
            self.stream = stream
        self.print_string(self._types[id(type)][1])

    def _print_constant(self, attr: FloatAttr[AnyFloat] | DenseIntOrFPElementsAttr) -> None:
        if isinstance(attr, FloatAttr):
            constants.print_float(self, attr)
        else:
            constants.print_dense(self, attr)
        self.print_string(" : ")
        self.print_attribute(attr.type)

    def _print_dlti_map(self, name: str, entries: Sequence[Any]) -> None:
        def print_device(entry: Any) -> None:
            self.print_list((entry.key, entry.value), self.print_attribute, " : ")

        keyed = name == "dlti.target_system_spec"
        with self.delimited(f"#{name}<", ">"):
            self.print_list(entries, print_device if keyed else self.print_attribute)


def _converts_implicitly(op: Operation) -> bool:
    """MLIR's region for such an op has a conversion, which xDSL's lacks."""
    return (
        op.name in ("linalg.fill", "linalg.copy")
        and len(set(map(element_of, op.operand_types))) > 1
    )


def _has_two_static_results(op: Operation) -> bool:
    return len(op.results) == 2 and shape_of(op.operands[0].type)[-1:] != (DYNAMIC_INDEX,)
