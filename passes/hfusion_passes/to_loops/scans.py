"""The handler of `tt.scan`, and of `hfusion.cumsum` and its siblings."""

from collections.abc import Sequence

from xdsl.dialects import builtin
from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import Kind, Where, apply, kind_of, read
from hfusion_xdsl.algebra.folds import Scan, step_of
from hfusion_xdsl.algebra.from_ir import inline
from hfusion_xdsl.algebra.index import Axis, Index, axis
from hfusion_xdsl.algebra.nodes import Rewrite
from hfusion_xdsl.dialects import hfusion, tt
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import Domain
from .cases import by_cases, in_box
from .formulas import as_view
from .fusion import Tensors
from .totals import is_identity
from .trees import Row, Terms, Tree, either

_KEPT_SHARE = 1 / 3
"""Of UB. The rounds of a halved scan take up to one and a half times their operand beside it."""


def scan(op: Scan, tensors: Tensors) -> None:
    def combine(earlier: Row, later: Row) -> Row:
        if isinstance(op, tt.ScanOp):
            return list(map(tensors.expand, inline(op.body.block, [*earlier, *later])))
        return [apply(step_of(op).name, *earlier, *later)]

    box = tensors[op.operands[0]].shape
    dim = op.axis.value.data if isinstance(op, tt.ScanOp) else op.cum_dims.get_values()[0]
    reverse, k = bool(op.reverse.value.data), axis(dim)
    count = None if reverse else _count(op, tensors, dim)
    length = box[dim] if count is None else count
    tree = Tree(
        tensors, (*box[:dim], length, *box[dim + 1 :]), dim, combine, reverse, count is not None
    )
    if tree.is_halved(length):
        for value in dict.fromkeys(v for v in op.operands if _is_worth_keeping(v, tensors)):
            if count is None:
                tensors.store_each([value])
            else:
                tensors.share(value)

    def term(k: Index) -> Row:
        row = [tensors.expand(read(value, tree.index(k, length))) for value in op.operands]
        return _converted(row, _working_kinds(op))

    def active(at: Index) -> Row:
        inside = (in_box(each, tree.box) for each in term(k))
        return list(map(Rewrite(given={Axis(dim): at}), inside))

    prefixes = tree.prefixes(Terms(length, term if count is None else active))
    found = tree.elements(prefixes)
    if count is not None:  # The masked-off terms leave the last total as it is.
        found = either(k < count, found, either(count >= 1, prefixes.at(count - 1), term(k)))
    for result, element in zip(op.results, _converted(found, list(map(kind_of, op.result_types)))):
        tensors.produce(result, Definition(box, element))


def _count(op: Scan, tensors: Tensors, dim: int) -> Index | None:
    """How many terms come before those that a mask has made the identity, if it has."""
    if not isinstance(op, hfusion.Cumulative):
        return None
    box, element = tensors[op.input].shape, tensors[op.input].element
    tree = by_cases(in_box(element, box))
    if box[dim].constant is None or not isinstance(tree, Where):
        return None
    if not is_identity(step_of(op), tree.otherwise):
        return None
    counts = (
        m.fixed + 1 for m in tree.margins if m.axes == axis(dim).axes and m.stride(dim).offset == -1
    )
    return next((count for count in counts if Domain().within(count, box[dim] + 1)), None)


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
