"""`scf.forall`, and the ops by which its iterations write their results."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    IndexType,
    IntegerType,
    TensorType,
    i64,
)
from xdsl.dialects.utils import (
    DynamicIndexList,
    get_dynamic_index_list,
    parse_dynamic_index_list_without_types,
    print_dynamic_index_list,
)
from xdsl.ir import Attribute, Block, BlockArgument, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, NoTerminator, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured

_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


def _mixed(
    static: DenseArrayBase[IntegerType], dynamic: Sequence[SSAValue]
) -> tuple[int | SSAValue, ...]:
    return tuple(get_dynamic_index_list(static.get_values(), dynamic, DYNAMIC_INDEX))


@irdl_op_definition
class ParallelInsertSliceOp(IRDLOperation):
    """Writes `source` into a window of a shared output of the `scf.forall` around it. Its fields
    are those of `tensor.insert_slice`, but it has no result."""

    name = "upstream.parallel_insert_slice"

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    custom_directives = (DynamicIndexList,)
    assembly_format = (
        "$source `into` $dest `` custom<DynamicIndexList>($offsets, $static_offsets)"
        "custom<DynamicIndexList>($sizes, $static_sizes)"
        "custom<DynamicIndexList>($strides, $static_strides)"
        "attr-dict `:` type($source) `into` type($dest)"
    )

    def verify_(self) -> None:
        if not isinstance(self.parent_op(), InParallelOp):
            raise VerifyException("must be in an scf.forall.in_parallel")


@irdl_op_definition
class InParallelOp(IRDLOperation):
    """Ends the body of an `scf.forall`, and holds the writes of one iteration."""

    name = "upstream.forall.in_parallel"

    body = region_def("single_block")

    traits = traits_def(IsTerminator(), NoTerminator())

    def __init__(self, writes: Sequence[ParallelInsertSliceOp] = ()):
        super().__init__(regions=[Region(Block(writes))])

    @property
    def writes(self) -> tuple[ParallelInsertSliceOp, ...]:
        return tuple(op for op in self.body.ops if isinstance(op, ParallelInsertSliceOp))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        body = parser.parse_region([])
        return structured.assemble(cls, [], [], parser.parse_optional_attr_dict(), [body])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_region(self.body, print_empty_block=False)
        printer.print_op_attributes(self.attributes)

    def verify_(self) -> None:
        if not isinstance(loop := self.parent_op(), ForallOp) or self.next_op is not None:
            raise VerifyException("must end the body of an scf.forall")
        if self.body.block.args or len(self.writes) != len(self.body.ops):
            raise VerifyException("may hold nothing but tensor.parallel_insert_slice ops")
        if any(write.dest not in loop.shared_outs for write in self.writes):
            raise VerifyException("may write only to the shared_outs of its scf.forall")


@irdl_op_definition
class ForallOp(IRDLOperation):
    """A box of iterations that may run in any order. Each result is its output, with the slices
    that the iterations insert.

    Syntax: `scf.forall (%i, %j) = (0, 0) to (8, %n) step (2, 1) { }`
    """

    name = "upstream.forall"

    dynamic_lower = var_operand_def(IndexType)
    dynamic_upper = var_operand_def(IndexType)
    dynamic_step = var_operand_def(IndexType)
    outputs = var_operand_def(TensorType)
    res = var_result_def(TensorType)
    static_lower = prop_def(DenseArrayBase.constr(i64), prop_name="staticLowerBound")
    static_upper = prop_def(DenseArrayBase.constr(i64), prop_name="staticUpperBound")
    static_step = prop_def(DenseArrayBase.constr(i64), prop_name="staticStep")
    mapping = opt_prop_def(ArrayAttr[Attribute])
    body = region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(RecursiveMemoryEffect())

    @property
    def lower_bounds(self) -> tuple[int | SSAValue, ...]:
        return _mixed(self.static_lower, self.dynamic_lower)

    @property
    def upper_bounds(self) -> tuple[int | SSAValue, ...]:
        return _mixed(self.static_upper, self.dynamic_upper)

    @property
    def steps(self) -> tuple[int | SSAValue, ...]:
        return _mixed(self.static_step, self.dynamic_step)

    @property
    def induction_vars(self) -> tuple[BlockArgument, ...]:
        return self.body.block.args[: len(self.static_upper)]

    @property
    def shared_outs(self) -> tuple[BlockArgument, ...]:
        """What the body calls each of `outputs`."""
        return self.body.block.args[len(self.static_upper) :]

    @property
    def terminator(self) -> InParallelOp:
        if not isinstance(last := self.body.block.last_op, InParallelOp):
            raise VerifyException("needs a body that ends in scf.forall.in_parallel")
        return last

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def parse_name() -> Parser.UnresolvedArgument:
            return parser.parse_argument(expect_type=False)

        def parse_bounds(word: str = "") -> tuple[Sequence[UnresolvedOperand], Sequence[int]]:
            if word:
                parser.parse_characters(word)
            return parse_dynamic_index_list_without_types(parser, DYNAMIC_INDEX, delimiter=parens)

        def parse_output() -> UnresolvedOperand:
            names.append(parse_name())
            parser.parse_punctuation("=")
            return parser.parse_unresolved_operand()

        parens = parser.Delimiter.PAREN
        names = parser.parse_comma_separated_list(parens, parse_name)
        rank = len(names)
        if parser.parse_optional_keyword("in"):
            bounds = [((), [0] * rank), parse_bounds(), ((), [1] * rank)]
        else:
            bounds = [parse_bounds(word) for word in ("=", "to", "step")]
        start, outputs = parser.pos, list[UnresolvedOperand]()
        if parser.parse_optional_keyword("shared_outs"):
            outputs = parser.parse_comma_separated_list(parens, parse_output)
        results = structured.parse_results(parser)
        operands = [
            *([parser.resolve_operand(v, IndexType()) for v in values] for values, _ in bounds),
            parser.resolve_operands(outputs, results, start),
        ]
        types = [IndexType()] * rank + [*results]
        body = parser.parse_region([name.resolve(type) for name, type in zip(names, types)])
        if not isinstance(body.blocks[-1].last_op, InParallelOp):
            body.blocks[-1].add_op(InParallelOp())
        entries = parser.parse_optional_attr_dict()
        for key, (_, static) in zip(_BOUNDS, bounds):
            entries[key] = DenseArrayBase.from_list(i64, static)
        return structured.assemble(cls, operands, [results], entries, [body])

    def print(self, printer: Printer) -> None:
        def print_output(pair: tuple[SSAValue, SSAValue]) -> None:
            printer.print_list(pair, printer.print_ssa_value, " = ")

        printer.print_string(" ")
        printer.print_operands(self.induction_vars)
        lists = [
            (" = ", self.dynamic_lower, self.static_lower),
            (" to ", self.dynamic_upper, self.static_upper),
            (" step ", self.dynamic_step, self.static_step),
        ]
        if set(self.lower_bounds) <= {0} and set(self.steps) <= {1}:
            lists = [(" in ", self.dynamic_upper, self.static_upper)]
        for word, dynamic, static in lists:
            printer.print_string(word)
            print_dynamic_index_list(
                printer,
                DYNAMIC_INDEX,
                dynamic,
                static.get_values(),
                delimiter=Parser.Delimiter.PAREN,
            )
        if self.outputs:
            with printer.delimited(" shared_outs(", ")"):
                printer.print_list(zip(self.shared_outs, self.outputs), print_output)
            with printer.delimited(" -> (", ")"):
                printer.print_list(self.result_types, printer.print_attribute)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)
        structured.print_attributes(printer, self, *_BOUNDS)

    def verify_(self) -> None:
        rank = len(self.static_upper)
        for what, dynamic, static in (
            ("lower bounds", self.dynamic_lower, self.static_lower),
            ("upper bounds", self.dynamic_upper, self.static_upper),
            ("steps", self.dynamic_step, self.static_step),
        ):
            shapes.expect_count(what, len(static), rank)
            unknown = static.get_values().count(DYNAMIC_INDEX)
            shapes.expect_count(f"operands for its {what}", len(dynamic), unknown)
        if any(isinstance(step, int) and step <= 0 for step in self.steps):
            raise VerifyException("needs positive steps")
        shapes.expect_types("the result types", self.result_types, self.outputs.types)
        arguments = [IndexType()] * rank + [*self.outputs.types]
        shapes.expect_types("the region's arguments", self.body.block.arg_types, arguments)
        self.terminator.verify_()
