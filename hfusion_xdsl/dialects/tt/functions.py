"""Functions, calls and returns."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    StringAttr,
    SymbolNameConstraint,
    SymbolRefAttr,
)
from xdsl.dialects.utils import AbstractYieldOperation, parse_func_op_like, print_func_op_like
from xdsl.ir import Attribute, Block, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsolatedFromAbove, IsTerminator, SymbolOpInterface
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects.structured import Value


@irdl_op_definition
class FuncOp(IRDLOperation):
    """A Triton kernel or, if private, a function that one calls.

    Syntax: `tt.func public @kernel() attributes {noinline = false} { tt.return }`
    """

    name = "tt.func"

    body = region_def()
    sym_name = prop_def(SymbolNameConstraint())
    function_type = prop_def(FunctionType)
    sym_visibility = opt_prop_def(StringAttr)
    arg_attrs = opt_prop_def(ArrayAttr[DictionaryAttr])
    res_attrs = opt_prop_def(ArrayAttr[DictionaryAttr])

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())

    def __init__(
        self,
        name: str,
        function_type: FunctionType | tuple[Sequence[Attribute], Sequence[Attribute]],
        region: Region | None = None,
        visibility: StringAttr | str | None = None,
        *,
        arg_attrs: ArrayAttr[DictionaryAttr] | None = None,
        res_attrs: ArrayAttr[DictionaryAttr] | None = None,
    ):
        if isinstance(function_type, tuple):
            function_type = FunctionType.from_lists(*function_type)
        if isinstance(visibility, str):
            visibility = StringAttr(visibility)
        super().__init__(
            properties={
                "sym_name": StringAttr(name),
                "function_type": function_type,
                "sym_visibility": visibility,
                "arg_attrs": arg_attrs,
                "res_attrs": res_attrs,
            },
            regions=[Region(Block(arg_types=function_type.inputs)) if region is None else region],
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        visibility = parser.parse_optional_visibility_keyword()
        name, inputs, outputs, body, attributes, arg_attrs, res_attrs = parse_func_op_like(
            parser, reserved_attr_names=("sym_name", "function_type", "sym_visibility")
        )
        op = cls(
            name, (inputs, outputs), body, visibility, arg_attrs=arg_attrs, res_attrs=res_attrs
        )
        op.attributes |= attributes.data if attributes else {}
        return op

    def print(self, printer: Printer) -> None:
        if self.sym_visibility:
            printer.print_string(f" {self.sym_visibility.data}")
        print_func_op_like(
            printer,
            self.sym_name,
            self.function_type,
            self.body,
            self.attributes,
            arg_attrs=self.arg_attrs,
            res_attrs=self.res_attrs,
            reserved_attr_names=(),
        )

    def verify_(self) -> None:
        entry = self.body.first_block
        if entry is not None and tuple(entry.arg_types) != self.function_type.inputs.data:
            raise VerifyException(f"has arguments that differ from its type, {self.function_type}")


@irdl_op_definition
class ReturnOp(AbstractYieldOperation[Attribute]):
    """Ends a `tt.func`.

    Syntax: `tt.return`
    """

    name = "tt.return"

    traits = traits_def(HasParent(FuncOp), IsTerminator())

    def verify_(self) -> None:
        function = self.parent_op()
        assert isinstance(function, FuncOp)
        if tuple(self.operand_types) != function.function_type.outputs.data:
            found = ", ".join(map(str, self.operand_types))
            raise VerifyException(f"returns ({found}) from a function {function.function_type}")


@irdl_op_definition
class CallOp(IRDLOperation):
    """Calls a `tt.func` of the module.

    Syntax: `%r = tt.call @helper(%x) : (f32) -> f32`
    """

    name = "tt.call"

    arguments = var_operand_def()
    res = var_result_def()
    callee = prop_def(SymbolRefAttr)

    assembly_format = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $res)"

    def __init__(self, callee: str, arguments: Sequence[Value], result_types: Sequence[Attribute]):
        super().__init__(
            operands=[arguments],
            result_types=[result_types],
            properties={"callee": SymbolRefAttr(callee)},
        )
