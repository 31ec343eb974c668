"""The handler of `tt.scan`, and of `hfusion.cumsum` and its siblings."""

from collections.abc import Sequence

from xdsl.dialects import builtin
from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import Kind, apply, kind_of, read
from hfusion_xdsl.algebra.folds import Scan, step_of
from hfusion_xdsl.algebra.from_ir import inline
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.dialects import hfusion, tt
from hfusion_xdsl.rules.registry import Definition

from .fusion import Tensors, as_view
from .trees import Row, Terms, Tree

_KEPT_SHARE = 1 / 3
"""Of UB. The rounds of a halved scan take up to one and a half times their operand beside it."""


def scan(op: Scan, tensors: Tensors) -> None:
    def combine(earlier: Row, later: Row) -> Row:
        if isinstance(op, tt.ScanOp):
            return list(map(tensors.expand, inline(op.body.block, [*earlier, *later])))
        return [apply(step_of(op).name, *earlier, *later)]

    box = tensors[op.operands[0]].shape
    dim = op.axis.value.data if isinstance(op, tt.ScanOp) else op.cum_dims.get_values()[0]
    tree = Tree(tensors, box, dim, combine, bool(op.reverse.value.data))
    if tree.is_halved(box[dim]):
        tensors.store_each(dict.fromkeys(v for v in op.operands if _is_worth_keeping(v, tensors)))

    def term(k: Index) -> Row:
        row = [tensors.expand(read(value, tree.index(k, box[dim]))) for value in op.operands]
        return _converted(row, _working_kinds(op))

    found = tree.elements(tree.prefixes(Terms(box[dim], term)))
    for result, element in zip(op.results, _converted(found, list(map(kind_of, op.result_types)))):
        tensors.produce(result, Definition(box, element))


def _is_worth_keeping(value: SSAValue, tensors: Tensors) -> bool:
    """Whether to store an operand that is read twice, so that it is loaded and computed once."""
    view = as_view(tensors[value])
    return not (view and tensors.owns(view.root)) and not tensors.is_large(
        tensors[value], _KEPT_SHARE
    )


def _working_kinds(op: Scan) -> list[Kind]:
    """A sum or a product of narrow floats is kept in f32, as the vendor keeps it."""
    kinds = list(map(kind_of, op.operand_types))
    rounds = isinstance(op, hfusion.Cumulative) and step_of(op).order_matters
    return [kind_of(builtin.f32)] if rounds and kinds[0].bits < 32 else kinds


def _converted(row: Row, kinds: Sequence[Kind]) -> Row:
    return [each if each.kind is kind else convert(each, kind) for each, kind in zip(row, kinds)]
