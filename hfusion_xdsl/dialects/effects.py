"""What an op does besides computing its results: the one place where memory effects are asked.

xDSL's effect traits say whether an op reads or writes, but not which operand, and many ops have
none. The lists here supply both. An op that nothing describes may touch any memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from xdsl.dialects import (
    affine,
    arith,
    bufferization,
    cf,
    func,
    memref,
    printf,
    scf,
    tensor,
    vector,
)
from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.dialects.linalg import abstract_ops
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue
from xdsl.traits import (
    IsTerminator,
    MemoryEffect,
    MemoryEffectKind,
    MemoryReadEffect,
    MemoryWriteEffect,
    RecursiveMemoryEffect,
    SymbolTable,
)

from hfusion_xdsl.dialects import annotation, ave, buffer, hfusion, hivm, structured, tt, upstream
from hfusion_xdsl.dialects.atomics import is_atomic, swaps_input
from hfusion_xdsl.dialects.hfusion import device
from hfusion_xdsl.dialects.hfusion._access import GlobalAccess
from hfusion_xdsl.dialects.hfusion.computation import GroupMatmulOp
from hfusion_xdsl.dialects.upstream import shaped
from hfusion_xdsl.dialects.upstream.linalg import Contraction


class Effects(NamedTuple):
    """Memrefs or Triton's pointers, as the ops name them: several may share a buffer."""

    reads: tuple[SSAValue, ...] = ()
    writes: tuple[SSAValue, ...] = ()
    is_observable: bool = False
    """Whether it must stay even if it touches no memory: it prints, checks, marks or waits."""
    is_unknown: bool = False
    """Whether it may also read and write any memory that `reads` and `writes` do not name."""


_NONE = Effects()

Print = device.PrintOp | printf.PrintFormatOp

_WITHOUT_EFFECTS = (
    *(arith.ExtSIOp, arith.RemUIOp, affine.MinOp, linalg.IndexOp, device.SymbolicDimOp),
    *(linalg.YieldOp, tensor.YieldOp, memref.AllocaScopeReturnOp, func.ReturnOp, tt.ReturnOp),
    *(affine.ForOp, affine.ParallelOp, scf.ExecuteRegionOp, shaped.GenerateOp),
    *(upstream.InParallelOp, upstream.ParallelInsertSliceOp, bufferization.AllocTensorOp),
    vector.BitcastOp,
)
"""These have no trait, and no effect but those of the ops in their regions."""

_READING = (affine.LoadOp, bufferization.ToTensorOp, bufferization.CloneOp)
"""These have no trait, and only read."""

_OBSERVABLE = (
    *(device.PrintOp, device.AssertOp, device.BarrierOp, printf.PrintFormatOp, cf.AssertOp),
    *(annotation.MarkOp, upstream.AssumeOp, shaped.AssumeAlignmentOp, ave.MembarOp),
    *(tt.PrintOp, tt.AssertOp, tt.AnnotationOp),
    *(hivm.SetFlagOp, hivm.WaitFlagOp, hivm.PipeBarrierOp),
    *(hivm.DebugOp, hivm.InitDebugOp, hivm.FinishDebugOp),
    *(hivm.SetCtrlOp, hivm.SetMaskNormOp, hivm.SetFftsBaseAddrOp),
)

_THROUGH_POINTERS = (
    *(tt.LoadOp, tt.StoreOp, tt.AtomicOperation, tt.DescriptorLoadOp, tt.DescriptorStoreOp),
    *(tt.DescriptorReduceOp, tt.DescriptorGatherOp, tt.DescriptorScatterOp, tt.IndexedOperation),
)
"""Their first operand says where, and their traits say whether they read or write there."""

_EXTERNAL = (tt.ExternElementwiseOp, tt.ElementwiseInlineAsmOp)

_INTO_SECOND = (
    *(memref.StoreOp, affine.StoreOp, memref.CopyOp, buffer.CopyOp, buffer.ToBufferOp),
    *(hivm.LoadOp, hivm.StoreOp, hivm.CopyOp, linalg.BroadcastOp, linalg.ReduceOp),
    *(upstream.MaterializeInDestinationOp, bufferization.MaterializeInDestinationOp),
)
"""Their destination is their second operand."""

_INTO_LAST = (
    *(upstream.MapOp, hfusion.GatherOp, hfusion.ArangeOp),
    *(hfusion.AtomicCasOp, hfusion.AtomicXchgOp),
)

_WITH_OUTS = (
    structured.StructuredOperation,
    abstract_ops.LinalgStructuredOperation,
    upstream.ReduceOp,
)
"""Their destinations follow their `inputs`."""

_ACCUMULATING = (
    *(linalg.GenericOp, linalg.ReduceOp, upstream.ReduceOp, hfusion.ReduceWithIndexOp),
    *(linalg.MatmulOp, linalg.QuantizedMatmulOp, Contraction, GroupMatmulOp),
    *(abstract_ops.PoolingOperation, abstract_ops.ConvOperation, hfusion.GatherOp),
    *(hfusion.GatherTOp, hfusion.EmbeddingGatherOp),
)
"""What these give depends on what their destination held."""


def outputs_of(op: Operation) -> Sequence[SSAValue]:
    """The operands, tensors or memrefs, that are an op's destinations."""
    return op.operands[_output_range(op)]


def inputs_of(op: Operation) -> Sequence[SSAValue]:
    """The operands whose contents an op uses: all but the destinations that it only overwrites."""
    if is_atomic(op) or isinstance(op, _ACCUMULATING):
        return op.operands
    inputs = list(op.operands)
    del inputs[_output_range(op)]
    return inputs


def _output_range(op: Operation) -> slice:
    if isinstance(op, _INTO_SECOND):
        return slice(1, 2)
    if isinstance(op, GlobalAccess):
        at = list(op.operands).index(op.destination)
        return slice(at, at + 1)
    if isinstance(op, hfusion.IndirectAtomicOp):
        return slice(0, 1)
    if swaps_input(op):
        return slice(0, 2)
    if isinstance(op, _INTO_LAST):
        return slice(-1, None)
    if isinstance(op, _WITH_OUTS):
        return slice(len(op.inputs), None)
    if isinstance(op, annotation.MarkOp):  # It binds a tensor to these buffers.
        return slice(1, None)
    return slice(0)


def effects_of(op: Operation) -> Effects:
    """The effects of an op, of the ops in its regions, and of the functions that they call."""
    return _merge(map(own_effects, op.walk()))


def own_effects(op: Operation) -> Effects:
    """The effects of an op without those of the ops in its regions."""
    return _own(op, ())


def is_pure(op: Operation) -> bool:
    """Whether an op may be dropped once its results are unused. It may allocate, and may trap."""
    return not op.has_trait(IsTerminator) and all(own_effects(o) == _NONE for o in op.walk())


_is_among = cache(issubclass)
"""Every pass asks about effects, and `isinstance` is slow with many abstract classes."""


def _own(op: Operation, callers: tuple[Operation, ...]) -> Effects:
    kind = type(op)
    if _is_among(kind, _WITHOUT_EFFECTS) or (isinstance(op, _EXTERNAL) and op.pure.value.data):
        return _NONE
    if isinstance(op, func.CallOp):
        return _of_call(op, callers)
    if isinstance(op, tt.CallOp):
        return _of_triton_call(op, callers)
    if _is_among(kind, _THROUGH_POINTERS):
        reads, writes = (op.has_trait(trait) for trait in (MemoryReadEffect, MemoryWriteEffect))
        return Effects(tuple(op.operands[:reads]), tuple(op.operands[:writes]))
    if _is_among(kind, _READING):
        return Effects(_memrefs(op.operands))
    accesses = (GlobalAccess, hfusion.IndirectAtomicOp)
    if _is_among(kind, (*_OBSERVABLE, *_INTO_SECOND, *_INTO_LAST, *accesses, *_WITH_OUTS)):
        reads, writes = _memrefs(inputs_of(op)), _memrefs(outputs_of(op))
        # An atomic whose destination is a tensor still stands for an update of memory.
        return Effects(reads, writes, isinstance(op, _OBSERVABLE) or (is_atomic(op) and not writes))
    return _by_traits(op)


def _by_traits(op: Operation) -> Effects:
    """An effect that names no value is taken to be on each memref that the op is given."""
    traits = op.get_traits_of_type(MemoryEffect)
    if not traits:
        return _unknown(op)
    found: list[Effects] = []
    for trait in traits:
        if isinstance(trait, RecursiveMemoryEffect):
            continue
        if (effects := trait.get_effects(op)) is None:
            return _unknown(op)
        for effect in effects:
            if effect.kind is MemoryEffectKind.ALLOC:
                continue
            # An effect on a symbol matches no operand, and so counts as unknown.
            touched = _memrefs(v for v in op.operands if effect.value in (None, v))
            if not touched:
                return _unknown(op)
            is_read = effect.kind is MemoryEffectKind.READ
            found.append(Effects(reads=touched) if is_read else Effects(writes=touched))
    return _merge(found) if found else _NONE


def _of_call(op: func.CallOp, callers: tuple[Operation, ...]) -> Effects:
    """What the callee does to its arguments, or to views of them, is done to the operands."""
    callee = SymbolTable.lookup_symbol(op, op.callee)
    if not isinstance(callee, func.FuncOp) or callee.is_declaration or callee in callers:
        return _unknown(op)
    inner = _merge(_own(each, (*callers, callee)) for each in callee.body.walk())
    given: dict[SSAValue, SSAValue] = dict(zip(callee.args, op.arguments))
    reads, writes = ([viewed(value) for value in side] for side in (inner.reads, inner.writes))
    is_local = (isinstance(v.owner, memref.AllocOp) for v in (*reads, *writes) if v not in given)
    if inner.is_unknown or not all(is_local):
        return _unknown(op)
    return Effects(
        tuple(given[value] for value in reads if value in given),
        tuple(given[value] for value in writes if value in given),
        inner.is_observable,
    )


def _of_triton_call(op: tt.CallOp, callers: tuple[Operation, ...]) -> Effects:
    """A pointer may come from anywhere, so a callee that touches memory may touch any."""
    callee = SymbolTable.lookup_symbol(op, op.callee)
    if not isinstance(callee, tt.FuncOp) or not callee.body.blocks or callee in callers:
        return _unknown(op)
    inner = _merge(_own(each, (*callers, callee)) for each in callee.body.walk())
    return _unknown(op) if inner.reads or inner.writes else inner


def viewed(value: SSAValue) -> SSAValue:
    """The memref that `value` is a view of, through all views."""
    while isinstance(op := value.owner, Operation) and not op.regions:
        sources = _memrefs(op.operands)
        if len(sources) != 1 or isinstance(op, func.CallOp) or not is_pure(op):
            break
        value = sources[0]
    return value


def _unknown(op: Operation) -> Effects:
    memrefs = _memrefs(op.operands)
    return Effects(memrefs, memrefs, is_observable=True, is_unknown=True)


def _memrefs(values: Iterable[SSAValue]) -> tuple[SSAValue, ...]:
    return tuple(v for v in values if isinstance(v.type, MemRefType | UnrankedMemRefType))


def _merge(parts: Iterable[Effects]) -> Effects:
    parts = list(parts)
    return Effects(
        tuple(dict.fromkeys(value for part in parts for value in part.reads)),
        tuple(dict.fromkeys(value for part in parts for value in part.writes)),
        any(part.is_observable for part in parts),
        any(part.is_unknown for part in parts),
    )
