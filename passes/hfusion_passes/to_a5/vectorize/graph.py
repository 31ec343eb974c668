"""Vector code as a graph. Equal ops are one node, and each knows the loops that it depends on."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import ClassVar, TypeGuard, cast

from xdsl.dialects import builtin, memref, vector
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import Kind
from hfusion_xdsl.algebra.index import ZERO, Index
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target.cost import load_timing, store_timing
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.instructions import Instruction, Timing

from ...nests.views import memref_type
from ...support.liveness import byte_size

_SINGLE = (
    *(ave.LoadDist.BRC_B8, ave.LoadDist.BRC_B16, ave.LoadDist.BRC_B32),
    *(ave.StoreDist.ONEPT_B8, ave.StoreDist.ONEPT_B16, ave.StoreDist.ONEPT_B32),
)


class PlanFailed(Exception):
    """One way to vectorize a nest does not work, though another may. The message says why."""


@dataclass(frozen=True)
class Buffer:
    """A whole allocation in UB, as elements of one type."""

    root: SSAValue
    kind: Kind


@dataclass(eq=False)
class VectorOp(Node):
    """A value in a register, or an effect. A mask has the kind i1."""

    kind: Kind
    operands: tuple[Node, ...]
    """Other vector ops, and scalars."""

    registers: ClassVar[int] = 1
    """How many registers it fills."""

    def parts(self) -> tuple[Node, ...]:
        """The longest chain first, which keeps few registers live."""
        return tuple(
            sorted(self.operands, key=lambda n: -n.height if isinstance(n, VectorOp) else 0)
        )

    @cached_property
    def height(self) -> int:
        return 1 + max((operand.height for operand in self.inputs), default=0)

    @property
    def inputs(self) -> list[VectorOp]:
        return [operand for operand in self.operands if isinstance(operand, VectorOp)]

    def with_operands(self, operands: tuple[Node, ...]) -> VectorOp:
        values = (operands if f.name == "operands" else getattr(self, f.name) for f in fields(self))
        return cast(Callable[..., VectorOp], type(self))(*values)

    def timing(self, target: Target) -> Timing | None:
        """None for what costs no instruction."""
        return None

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        """The op, given the values of the operands. An access is first given its buffer."""
        raise NotImplementedError


@dataclass(eq=False)
class Selected(VectorOp):
    """An instruction that was chosen by what it computes."""

    instruction: Instruction

    @property
    def registers(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return 1 + self.instruction.gives_second

    def timing(self, target: Target) -> Timing:
        return target.instruction_set.timing(self.instruction, self.kind)

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return self.instruction.make(values, target.register_bytes)


@dataclass(eq=False)
class Named(VectorOp):
    """An instruction that works across lanes, so that no element describes it."""

    op: type[Operation]
    attributes: tuple[tuple[str, Hashable], ...]
    """Keyword arguments for the op's constructor."""

    def timing(self, target: Target) -> Timing:
        return _timing_of(self.op, self.kind, target)

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return self.op(*values, **dict(self.attributes))  # pyright: ignore


def _timing_of(op: type[Operation], kind: Kind, target: Target) -> Timing:
    if (instruction := target.instruction_set.by_op.get(op)) is None:
        raise PlanFailed(f"the target has no '{op.name}'")
    return target.instruction_set.timing(instruction, kind)


def named(op: type[Operation], kind: Kind, *operands: Node, **attributes: Hashable) -> Named:
    return Named(kind, operands, op, tuple(attributes.items()))


@dataclass(eq=False)
class Shuffle(Named):
    """The first result of `vintlv` or `vdintlv`."""

    registers: ClassVar[int] = 2


@dataclass(eq=False)
class Reduction(Named):
    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return ave.ReductionOp(ave.CombiningKind(dict(self.attributes)["kind"]), *values)


class Membar(IntEnum):
    """Which earlier accesses a `membar` keeps ahead of which later ones."""

    ALL = 0
    STORE_LOAD = 1
    LOAD_STORE = 2
    STORE_STORE = 3


@dataclass(eq=False)
class Barrier(VectorOp):
    """Keeps the stores after it behind the loads of its inputs. Its first operand is its kind."""

    def timing(self, target: Target) -> Timing:
        return target.timings["simple"]

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return ave.MembarOp(values[0])


@dataclass(eq=False)
class Prefix(VectorOp):
    """A mask of as many of `lanes` lanes as its operand says."""

    lanes: int

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return ave.PltOp(self.lanes, values[0])


@dataclass(eq=False)
class ConstantMask(VectorOp):
    lanes: int
    pattern: ave.PgePattern

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return ave.PgeOp(self.lanes, self.pattern)


@dataclass(eq=False)
class Anchor(VectorOp):
    """As a last operand, it sets a copy of an instruction apart, and ties it to some loops."""

    number: int
    registers: ClassVar[int] = 0


class Alias(VectorOp):
    """Another name for the register of its input."""


@dataclass(eq=False)
class Bitcast(Alias):
    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return vector.BitcastOp(values[0], ave.register_type(self.kind.type, target.register_bytes))


@dataclass(eq=False)
class Second(Alias):
    """The second result of its input."""


@dataclass(eq=False)
class Carried(VectorOp):
    """An accumulator, within its loops or after them. Its operand ties it to those loops."""

    number: int
    is_total: bool


@dataclass(eq=False)
class Access(VectorOp):
    """Its first operand is an index into `buffer`."""

    buffer: Buffer


@dataclass(eq=False)
class Load(Access):
    pattern: ave.LoadDist
    is_unaligned: bool

    @property
    def registers(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return 2 if self.pattern is ave.LoadDist.DINTLV_B32 else 1

    def timing(self, target: Target) -> Timing:
        return load_timing(target, self.pattern, self.is_unaligned)

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        return ave.VLoadOp(
            values[0],
            values[1:],
            self.pattern,
            unaligned=self.is_unaligned,
            register_bytes=target.register_bytes,
        )


@dataclass(eq=False)
class Gather(Access):
    """Its operands are a base, the index of each lane from there, and a mask."""

    cycles: int

    def timing(self, target: Target) -> Timing:
        return _timing_of(ave.VGatherOp, self.kind, target)

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        buffer, base, index, mask = values
        return ave.VGatherOp(buffer, [base], index, mask, register_bytes=target.register_bytes)


@dataclass(eq=False)
class MaskedStore(Access):
    """Its operands are a start, a mask, a value, and perhaps `trips`."""

    pattern: ave.StoreDist
    is_unaligned: bool

    @property
    def trips(self) -> Index | None:
        """For a store that must be skipped when it has nothing to write: 0 then, else 1."""
        return last if isinstance(last := self.operands[-1], Index) else None

    def timing(self, target: Target) -> Timing:
        return store_timing(target, self.is_unaligned)

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        buffer, start, mask, value = values[:4]
        return ave.MaskedStoreOp(
            buffer, [start], mask, value, self.pattern, unaligned=self.is_unaligned
        )


@dataclass(eq=False)
class AsMatrix(Access):
    """The buffer as a matrix of one row. It touches no memory."""

    registers: ClassVar[int] = 0

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        flat = memref_type(values[0])
        (length,) = flat.get_shape()
        type = builtin.MemRefType(flat.element_type, [1, length], memory_space=flat.memory_space)
        return memref.ReinterpretCastOp.from_dynamic(values[0], [0], [1, length], [length, 1], type)


@dataclass(eq=False)
class StridedStore(MaskedStore):
    """Stores each block of a register a stride after the last. The vendor lowers it only for a
    matrix, so its operands are a column, a mask, a value, the stride, a row and that matrix."""

    def timing(self, target: Target) -> Timing:
        return _timing_of(ave.StoreWithStrideOp, self.kind, target)

    def build(self, values: Sequence[SSAValue], target: Target) -> Operation:
        _, column, mask, value, stride, row, matrix = values
        return ave.StoreWithStrideOp(matrix, [row, column], stride, mask, value)


def strided_store(
    buffer: Buffer, start: Index, stride: Index, mask: VectorOp, value: VectorOp
) -> StridedStore:
    operands = start, mask, value, stride, ZERO, AsMatrix(buffer.kind, (), buffer)
    pattern = ave.StoreDist(f"NORM_B{buffer.kind.bits}")
    return StridedStore(buffer.kind, operands, buffer, pattern, False)


def is_op(node: Node, *ops: type[Operation]) -> TypeGuard[Selected]:
    return isinstance(node, Selected) and node.instruction.op in ops


def touches_memory(node: VectorOp) -> TypeGuard[Access]:
    return isinstance(node, Access) and not isinstance(node, AsMatrix)


def is_unaligned(node: VectorOp) -> bool:
    return isinstance(node, Load | MaskedStore) and node.is_unaligned


def is_single(node: VectorOp) -> bool:
    """Whether it loads one element into all lanes, or stores that of lane 0."""
    return isinstance(node, Load | MaskedStore) and node.pattern in _SINGLE


def single_element(node: VectorOp) -> int | None:
    """The index of that element, if it is a constant that is in the buffer."""
    if not isinstance(node, Access) or not is_single(node):
        return None
    index, size = cast(Index, node.operands[0]).constant, byte_size(node.buffer.root) or 0
    return index if index is not None and 0 <= index * node.kind.bytes < size else None


def view(register: VectorOp, kind: Kind) -> VectorOp:
    """The same register as another type."""
    if isinstance(register, Bitcast):
        register = register.inputs[0]
    return register if register.kind is kind else Bitcast(kind, (register,))


def interleave(a: VectorOp, b: VectorOp) -> tuple[VectorOp, VectorOp]:
    first = Shuffle(a.kind, (a, b), ave.VIntlvOp, ())
    return first, Second(a.kind, (first,))


def deinterleave(a: VectorOp, b: VectorOp) -> tuple[VectorOp, VectorOp]:
    first = Shuffle(a.kind, (a, b), ave.VDintlvOp, ())
    return first, Second(a.kind, (first,))
