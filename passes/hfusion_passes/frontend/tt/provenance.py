"""Which arguments each pointer of a kernel may point into."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import element_of

from .build import bits_of, known, uniform
from .slots import slots_of

_SPREADING = (tt.SplatOp, tt.BroadcastOp, tt.ExpandDimsOp)


class Provenance(NamedTuple):
    roots: frozenset[int] = frozenset()
    """The positions of the arguments. Poison has none."""
    unit: int = 8
    """The bytes that offsets count in: the size of the smallest type that it has pointed to."""
    by_lane: bool = False
    """Whether the lanes of one tensor may have different roots."""
    paddings: frozenset[Attribute | None] = frozenset()
    """Those of the descriptors that it may be."""


def is_address(type: Attribute) -> bool:
    """Whether this is a pointer of any sort, a tensor of them or a descriptor."""
    return tt.is_pointer(type) or isinstance(type, tt.TensorDescType)


def block_of(type: Attribute) -> TensorType | None:
    """What a block pointer or a descriptor moves."""
    if isinstance(type, tt.TensorDescType):
        return type.block
    pointee = type.pointee if isinstance(type, tt.PointerType) else None
    return pointee if isa(pointee, TensorType) else None


def bytes_of(element: Attribute) -> int:
    return 8 if tt.is_pointer(element) else -(-bits_of(element) // 8)


def pointee_bytes(type: Attribute) -> int:
    return bytes_of(element_of(block_of(type) or tt.pointee_of(type)))


def _join(parts: Iterable[Provenance], type: Attribute, mixes: bool = False) -> Provenance:
    parts = [Provenance(unit=pointee_bytes(type)), *parts]
    roots = frozenset(root for part in parts for root in part.roots)
    by_lane = mixes or any(part.by_lane for part in parts)
    return Provenance(
        roots,
        min(part.unit for part in parts),
        by_lane and len(roots) > 1 and isa(type, TensorType),
        frozenset(padding for part in parts for padding in part.paddings),
    )


def _of_result(op: Operation, type: Attribute, operands: Sequence[Provenance]) -> Provenance:
    if isinstance(op, tt.MakeTensorDescOp):
        operands = [*operands, Provenance(paddings=frozenset([op.padding]))]
    return _join(operands, type, mixes=len(operands) > 1)


def provenances(body: Block) -> dict[SSAValue, Provenance]:
    """For each pointer, by a forward data-flow analysis."""
    found: dict[SSAValue, Provenance] = {
        argument: _join([Provenance(frozenset([argument.index]))], argument.type)
        for argument in body.args
        if is_address(argument.type)
    }
    ops = [op for op in body.walk() if op.regions or any(map(is_address, op.result_types))]
    before = None
    while found != before:
        before = dict(found)
        for op in ops:
            for slot in (slot for slot in slots_of(op) if is_address(slot.type)):
                sent = (found[s.value] for s in slot.senders if s.value in found)
                found.update(dict.fromkeys(slot.receivers, _join(sent, slot.type)))
            if not op.regions:
                operands = [found[value] for value in op.operands if value in found]
                for result in (result for result in op.results if is_address(result.type)):
                    found[result] = _of_result(op, result.type, operands)
    return found


def is_relative(op: tt.PtrToIntOp, found: dict[SSAValue, Provenance]) -> bool:
    """Whether no use of this address depends on where its argument lies.

    That holds for a test for null, and for a comparison or a difference within one argument.
    """
    roots = found[op.operands[0]].roots

    def is_neighbour(value: SSAValue) -> bool:
        while isinstance(maker := value.owner, _SPREADING):
            value = maker.operands[0]
        return isinstance(maker, tt.PtrToIntOp) and found[maker.operands[0]].roots == roots

    def is_null(value: SSAValue) -> bool:
        return known(uniform(value) or value) == 0

    def cancels(user: Operation) -> bool:
        if isinstance(user, _SPREADING):
            return is_hidden(user.results[0])
        if isinstance(user, arith.CmpiOp) and any(map(is_null, user.operands)):
            return arith.CMPI_COMPARISON_OPERATIONS[user.predicate.value.data] in ("eq", "ne")
        is_pair = isinstance(user, arith.CmpiOp | arith.SubiOp)
        return is_pair and len(roots) == 1 and all(map(is_neighbour, user.operands))

    def is_hidden(address: SSAValue) -> bool:
        return all(cancels(use.operation) for use in address.uses)

    return is_hidden(op.results[0])
