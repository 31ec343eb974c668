"""Makes up inputs for a function, with indices and offsets in range."""

import math
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from xdsl.dialects import affine, arith, func, memref, scf, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp, ShapedType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import known
from hfusion_xdsl.algebra.from_ir import Scalars, scalar
from hfusion_xdsl.algebra.index import interval_of
from hfusion_xdsl.checking.dataflow import Dataflow
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import buffer, hfusion, indexed, triton, tt, upstream
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, is_float
from hfusion_xdsl.execution.engine.limits import Fault, Meter
from hfusion_xdsl.execution.engine.signature import Parameter, Signature

DEFAULT_SIZE = 16
_MAX_BOUNDED = 2**20
"""A greater bound on a view is taken to come from the width of a type, and not from a loop."""
_RESIZES = (arith.IndexCastOp, upstream.IndexCastUIOp, arith.ExtSIOp, arith.ExtUIOp)
_ACCESSES = (tensor.ExtractOp, tensor.InsertOp, memref.LoadOp, memref.StoreOp)
_INSERTS = tensor.InsertSliceOp | upstream.ParallelInsertSliceOp
_SUBVIEWS = memref.SubviewOp | buffer.SubviewOp
_SLICES = tensor.ExtractSliceOp | _INSERTS | _SUBVIEWS | memref.ReinterpretCastOp
_POINTER_ARITHMETIC = (tt.AddPtrOp, tt.AdvanceOp, tt.MakeTensorPtrOp, tt.MakeTensorDescOp)
_SIZE_OPERANDS = ("sizes", "strides", "dynamic_sizes", "dynamicSizes", "low", "high")


class Seeder:
    """`size` stands for each `?`. If it is `None`, that is `DEFAULT_SIZE`, but for pointers."""

    def __init__(self, module: ModuleOp, signature: Signature, size: int | None, meter: Meter):
        self._signature = signature
        self._flow = Dataflow(module)
        self._chosen = size
        self._size = DEFAULT_SIZE if size is None else size
        self._meter = meter

    def inputs(self, seed: int) -> dict[str, Array]:
        random = np.random.default_rng(seed)
        try:
            with np.errstate(all="ignore"):
                return {p.key: self._array(p, random) for p in self._signature.inputs}
        except Fault as fault:
            raise CompileError(str(fault), self._signature.function) from None

    def _array(self, parameter: Parameter, random: np.random.Generator) -> Array:
        shape, dtype = [self._size if n < 0 else n for n in parameter.shape], parameter.dtype
        if parameter.is_pointer and self._chosen is None:
            shape = [self._extent(parameter)]
        self._meter.reserve(math.prod(shape) * dtype.itemsize)
        if is_float(dtype):
            return np.asarray(random.standard_normal(shape, np.float32)).astype(dtype, copy=False)
        if dtype == BOOL:
            return np.asarray(random.integers(2, size=shape, dtype=BOOL))
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        if limits := list(self._limits(parameter)):
            low, high = 0, max(0, min(high, min(limits) - 1))
            return np.asarray(random.integers(low, high, shape, dtype, endpoint=True))
        values = np.asarray(random.integers(low, high, shape, dtype, endpoint=True))
        values[values == 0] = 1  # It may be a divisor.
        return values

    def _shape(self, value: SSAValue) -> list[int]:
        shape = value.type.get_shape() if isinstance(value.type, ShapedType) else ()
        return [self._size if size < 0 else size for size in shape]

    def _ask(self, parameter: Parameter, why: str) -> NoReturn:
        raise Fault(f"cannot make up {parameter.name}, {why}; give arrays with --inputs")

    def _extent(self, pointer: Parameter) -> int:
        """How many elements the views on a `memref<?xT>` reach."""
        views = [use.operation for use in pointer.value.uses]
        views = [op for op in views if isinstance(op, memref.ReinterpretCastOp)]
        if not views and not (self._signature.has_grid and pointer.value.uses):
            return self._size
        ends = [_end_of(view) for view in views]
        if not views or None in ends:
            if any(isinstance(op, memref.DimOp) for op in self._signature.function.walk()):
                return self._size  # The function asks for sizes, and cuts its views to them.
            self._ask(pointer, "since its size depends on the launch")
        return max(end or 0 for end in ends)

    def _limits(self, parameter: Parameter) -> Iterator[int]:
        """What the values of an integer input must stay below."""
        is_scalar = not isinstance(parameter.held_type, ShapedType)
        for value in self._flow.downstream([parameter.value]):
            for use in value.uses:
                op = use.operation
                if _sets_size(op, value):
                    self._ask(parameter, "which sets a size or a loop's bounds")
                if _picks_lanes(op, value) and is_scalar:
                    self._ask(parameter, "which sets an offset or a mask")
                if isinstance(op, tt.AddPtrOp) and value is op.offset:
                    yield 1
                elif access := indexed.access_of(op):
                    yield from self._indexed_limits(access, value, parameter)
                elif (limit := self._gather_limit(op, use.index)) is not None:
                    yield limit
                elif (limit := self._index_limit(op, value)) is not None:
                    # The limit holds for the index. If that is computed from the input, seed 0.
                    direct = _origin(value) is parameter.value or not is_scalar
                    yield limit if direct else 1

    def _indexed_limits(
        self, access: indexed.IndexedAccess, value: SSAValue, parameter: Parameter
    ) -> Iterator[int]:
        if value is access.indices and access.window is None:
            yield math.prod(self._shape(access.memory))
        elif value is access.indices:
            bound = access.window and access.window.bound
            yield (bound and known(scalar(bound))) or 1
        elif access.window and value not in (access.tile, access.other, access.memory):
            self._ask(parameter, "which sets an offset or a mask")

    def _gather_limit(self, op: Operation, position: int) -> int | None:
        if position != 1:
            return None
        if isinstance(op, hfusion.GatherOp):
            return self._shape(op.source)[int(op.axis)]
        if isinstance(
            op, hfusion.IndirectLoadOp | hfusion.IndirectStoreOp | hfusion.IndirectAtomicOp
        ):
            return min(self._shape(op.memory), default=1)
        if isinstance(op, tt.GatherOp):
            return self._shape(op.src)[op.axis.value.data]
        if isinstance(op, func.CallOp) and triton.declared_callee(op) == triton.GATHER:
            return min(self._shape(op.operands[0]), default=1)
        return None

    def _index_limit(self, op: Operation, value: SSAValue) -> int | None:
        if isinstance(op, _ACCESSES) and value in op.indices:
            whole = op.operands[len(op.operands) - len(op.indices) - 1]
            return min(n for n, index in zip(self._shape(whole), op.indices) if index is value)
        if isinstance(op, affine.LoadOp | affine.StoreOp) and value in op.indices:
            return 1
        if not isinstance(op, _SLICES) or value not in op.offsets:
            return None
        if isinstance(op, memref.ReinterpretCastOp):
            return 1
        whole = op.dest if isinstance(op, _INSERTS) else op.source
        lists = (op.static_offsets, op.static_sizes, op.static_strides)
        slices = zip(self._shape(whole), *(each.get_values() for each in lists))
        dynamic = [each for each in slices if each[1] == DYNAMIC_INDEX]
        aligned = isinstance(op, _SUBVIEWS)
        return min(
            1 if aligned or DYNAMIC_INDEX in (size, stride) else extent - (size - 1) * stride
            for (extent, _, size, stride), offset in zip(dynamic, op.offsets)
            if offset is value
        )


def _sets_size(op: Operation, value: SSAValue) -> bool:
    if isinstance(op, scf.ForOp):
        return value in (op.lb, op.ub, op.step)
    if isinstance(op, hfusion.ArangeOp):
        return False
    names = (*_SIZE_OPERANDS, "dynamic_output_shape", "output_shape", "upperBoundOperands")
    groups: list[Any] = [getattr(op, name, None) for name in names]
    return any(isinstance(group, tuple) and value in group for group in groups)


def _picks_lanes(op: Operation, value: SSAValue) -> bool:
    if isinstance(op, tt.LoadOp | tt.StoreOp | tt.AtomicRMWOp):
        return value is op.mask
    return isinstance(op, _POINTER_ARITHMETIC) and value in op.operands[1:]


def _origin(value: SSAValue) -> SSAValue:
    while isinstance(op := value.owner, _RESIZES):
        value = op.operands[0]
    return value


def _end_of(view: memref.ReinterpretCastOp) -> int | None:
    """A bound on how far a view reaches, if it moves only with loops of constant bounds."""
    parts = (view.static_offsets, view.offsets), (view.static_sizes, view.sizes)
    (start,), sizes, strides = (
        [interval_of(index).high for index in Scalars().mixed(*part)]
        for part in (*parts, (view.static_strides, view.strides))
    )
    end = start + 1 + sum(max(n - 1, 0) * max(stride, 0) for n, stride in zip(sizes, strides))
    return end if len(view.operands) == 1 or end <= _MAX_BOUNDED else None
