"""What a kernel's IR says about where its bugs can be, so that a run watches only there."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from xdsl.dialects import arith, scf, tensor
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import buffer, tt
from hfusion_xdsl.dialects.atomics import uses_old_values
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.common.scalar_ops import NAMES
from hfusion_xdsl.execution.engine.dtypes import dtype_of
from hfusion_xdsl.execution.reference.tt.elementwise import ELEMENTWISE

CONTROL = (scf.ForOp, scf.IfOp, scf.WhileOp)
Access = tt.LoadOp | tt.StoreOp | tt.AtomicRMWOp | tt.AtomicCASOp
MOVES: dict[type[Operation], int] = {
    **dict.fromkeys((tt.SplatOp, tt.BroadcastOp, tt.ExpandDimsOp, tt.ReshapeOp, tt.UnsplatOp), 1),
    **dict.fromkeys((tt.TransOp, tt.FlipOp, tt.SplitOp, tt.GatherOp), 1),
    **dict.fromkeys((tensor.ExtractOp, tensor.ExtractSliceOp), 1),
    **dict.fromkeys((tt.JoinOp, tt.CatOp, tensor.InsertOp, tensor.InsertSliceOp), 2),
}
"""The ops that only move elements, and how many of their first operands those come from."""
BUFFER_OPS = (buffer.ToBufferOp, buffer.CopyOp, buffer.ToTensorOp)
"""Each copies its first operand, to its result or else to its second operand."""
_OFFSET_ARITHMETIC = (
    *(arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.ShLIOp, arith.DivSIOp, arith.ExtSIOp),
    *(arith.MinSIOp, arith.MaxSIOp, arith.SelectOp),
    *(tt.AddPtrOp, tt.AdvanceOp, tt.MakeTensorPtrOp),
)


def keeps_offsets(op: Operation) -> bool:
    """Whether a wrong offset is still one after this op. Bits that are mixed, cut or reduced to a
    range, as a hash's are, are not."""
    if isinstance(op, tt.BitcastOp):
        return tt.is_pointer(op.result.type)
    if isinstance(op, arith.SubiOp) and _is_rounded(op.rhs, op.lhs):  # It is a remainder.
        return False
    return type(op) in MOVES or isinstance(op, _OFFSET_ARITHMETIC + CONTROL + BUFFER_OPS)


def _is_rounded(value: SSAValue, whole: SSAValue) -> bool:
    """Whether a value is `whole // n * n`, or `whole >> n << n`."""
    if isinstance(op := value.owner, arith.MuliOp):
        undone, orders = (arith.DivSIOp, arith.DivUIOp), ((op.lhs, op.rhs), (op.rhs, op.lhs))
    elif isinstance(op, arith.ShLIOp):
        undone, orders = (arith.ShRSIOp, arith.ShRUIOp), ((op.lhs, op.rhs),)
    else:
        return False
    return any(
        isinstance(part.owner, undone) and all(map(_is_same, part.owner.operands, (whole, n)))
        for part, n in orders
    )


def lacks_other(op: Operation) -> bool:
    if not isinstance(op, tt.LoadOp) or op.mask is None:
        return False
    return op.other is None or convention.NO_OTHER in op.attributes


def acquires(op: Operation) -> bool:
    if isinstance(op, tt.LoadOp):
        return bool(op.is_volatile.value.data)
    return isinstance(op, tt.AtomicOperation) and uses_old_values(op)


def takes_ticket(op: Operation) -> bool:
    """Whether it is an atomic whose result is used, but in no loop that waits for another."""
    parent = op.parent_op()
    while parent is not None and not isinstance(parent, scf.WhileOp):
        parent = parent.parent_op()
    return parent is None and isinstance(op, tt.AtomicRMWOp) and acquires(op)


def _is_same(a: SSAValue | None, b: SSAValue | None, depth: int = 6) -> bool:
    """Whether two values are one, or are computed alike from the same values."""
    if a is b or not depth or a is None or b is None:
        return a is b
    x, y = a.owner, b.owner
    if not isinstance(x, Operation) or not isinstance(y, type(x)) or len(x.results) != 1:
        return False
    if type(x) not in NAMES and type(x) not in MOVES and not isinstance(x, arith.ConstantOp):
        return False
    pairs = zip(x.operands, y.operands)
    is_alike = (a.type, x.properties) == (b.type, y.properties)
    return is_alike and all(_is_same(*pair, depth - 1) for pair in pairs)


def _users(value: SSAValue, mask: SSAValue | None) -> Iterator[Operation]:
    """Those that may look at the lanes of `value` where `mask` is false."""
    for op in (use.operation for use in value.uses):
        if isinstance(op, tt.StoreOp):
            drops = op.mask is not value and _is_same(op.mask, mask)
        else:
            is_chosen = isinstance(op, arith.SelectOp) and value not in (op.cond, op.rhs)
            drops = is_chosen and _is_same(op.operands[0], mask)
        if not drops:
            yield op


def _stays_masked(load: tt.LoadOp) -> bool:
    """Whether its masked-off lanes keep their places, until the same mask drops them."""
    values = reachable(
        load.results, lambda value: (r for op in _users(value, load.mask) for r in op.results)
    )
    users = (op for value in values for op in _users(value, load.mask))
    return all(type(op) in NAMES or type(op) in ELEMENTWISE for op in users)


def carried_by(op: Operation) -> Sequence[SSAValue]:
    """The operands that a loop, a branch or one of their terminators hands on as they are."""
    if isinstance(op, scf.ForOp):
        return op.iter_args
    return op.operands[1:] if isinstance(op, scf.IfOp | scf.ConditionOp) else op.operands


def _ops_in(op: Operation) -> Iterator[Operation]:
    """Those in its loops and branches too, but not those in a combiner."""
    for inner in (each for region in op.regions for block in region.blocks for each in block.ops):
        yield inner
        if isinstance(inner, CONTROL):
            yield from _ops_in(inner)


def _edges(op: Operation) -> Iterator[tuple[SSAValue, SSAValue]]:
    if not isinstance(op, CONTROL):
        yield from ((operand, result) for operand in op.operands for result in op.results)
        return
    blocks = [block for region in op.regions for block in region.blocks]
    for giver in (op, *filter(None, (block.last_op for block in blocks))):
        for takers in (op.results, *(block.args for block in blocks)):
            yield from zip(reversed(carried_by(giver)), reversed(takers))
    if isinstance(op, scf.ForOp):
        yield op.lb, op.body.block.args[0]


def reachable(
    start: Iterable[SSAValue], step: Callable[[SSAValue], Iterable[SSAValue]]
) -> set[SSAValue]:
    """The values in `start`, and all that any number of steps lead to."""
    found = set(pending := list(start))
    while pending:
        fresh = set(step(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def element_size(op: Access) -> int:
    return dtype_of((op.value if isinstance(op, tt.StoreOp) else op.result).type).itemsize


class Plan:
    """Each set is an over-estimate."""

    def __init__(self, function: Operation):
        self.ops = set(_ops_in(function))
        self._arguments = function.regions[0].blocks[0].args
        self._sources: defaultdict[SSAValue, list[tuple[SSAValue, Operation]]] = defaultdict(list)
        feeds: defaultdict[SSAValue, list[SSAValue]] = defaultdict(list)
        copies = [op for op in self.ops if isinstance(op, BUFFER_OPS)]
        edges = [(*edge, op) for op in self.ops for edge in _edges(op)]
        # Any buffer may be a view of any other.
        edges += [
            (a.operands[0], result, b) for a in copies for b in copies for result in b.results
        ]
        for source, target, op in edges:
            feeds[source].append(target)
            self._sources[target].append((source, op))
        accesses = [op for op in self.ops if isinstance(op, Access)]
        self.offsets = self._behind((op.ptr for op in accesses), lambda _, op: keeps_offsets(op))
        """The values that addresses are made of."""
        self.indices = self._behind(self.offsets, lambda _, op: not isinstance(op, Access))
        """Those, and all that they are computed from."""
        loads = {op for op in accesses if isinstance(op, tt.LoadOp) and lacks_other(op)}
        loads = {op for op in loads if not _stays_masked(op)}
        padded = reachable((op.results[0] for op in loads), feeds.__getitem__)
        if any(op.operands[0] in padded for op in copies):
            padded |= {op.operands[0] for op in copies}  # One that is clean overwrites taints.
        self.padded = loads | {
            op
            for op in self.ops
            if any(value in padded for inner in op.walk() for value in inner.operands)
        }
        """The masked loads with no `other` whose lanes may be used, and the ops that they reach."""
        self.accesses: defaultdict[SSAValue, list[Access]] = defaultdict(list)
        """By argument."""
        for op in accesses:
            for argument in self._arguments_behind(op.ptr):
                self.accesses[argument].append(op)
        polled = (ops for ops in self.accesses.values() if any(map(acquires, ops)))
        self.signals = {
            op for ops in polled for op in ops if acquires(op) or not isinstance(op, tt.LoadOp)
        }
        """The accesses that may order programs."""

    def _behind(
        self, values: Iterable[SSAValue], follows: Callable[[SSAValue, Operation], bool]
    ) -> set[SSAValue]:
        return reachable(values, lambda v: (s for s, op in self._sources[v] if follows(s, op)))

    def _arguments_behind(self, pointer: SSAValue) -> Iterable[SSAValue]:
        found = self._behind([pointer], lambda v, _: isinstance(element_of(v.type), tt.PointerType))
        if any(isinstance(value.owner, tt.IntToPtrOp | tt.LoadOp) for value in found):
            return self._arguments
        return found.intersection(self._arguments)
