"""Evaluates a block of scalar ops at many points at once, with an array for each value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import affine, arith, memref, scf, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.algebra.ops import predicate_of
from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.control import formulas
from hfusion_xdsl.execution.common.scalar_ops import with_marks
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, constant_array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.text.writer import vendor_name


def counter(values: Array, axis: int, rank: int) -> Tensor:
    """Values that vary along one axis of the lanes."""
    return Tensor(values.reshape([-1 if dim == axis else 1 for dim in range(rank)]))


def coordinates(shape: Sequence[int]) -> list[Tensor]:
    """Each lane's index along each axis."""
    return [counter(np.arange(n, dtype=INDEX), dim, len(shape)) for dim, n in enumerate(shape)]


class Lanes:
    """Each value is a `Tensor` that broadcasts to the shape of the lanes."""

    def __init__(self, outer: Callable[[SSAValue], Any], counters: Sequence[Tensor] = ()):
        self.outer = outer
        """Gives what a slot holds for a value from outside the block."""
        self.counters = counters
        """What `linalg.index` gives."""
        self.values: dict[SSAValue, Tensor] = {}
        self.active: Array = np.array(True)
        """The lanes that the enclosing branches let through."""

    def get(self, value: SSAValue) -> Tensor:
        if (found := self.values.get(value)) is None:
            found = self.values[value] = Tensor.of(self.outer(value), dtype_of(value.type))
        return found

    def known(self, value: Tensor, role: str = "an address or size") -> Array:
        if value.undefined is not None and (value.undefined & self.active).any():
            raise Fault(f"an undefined value is used as {role}")
        return value.data

    def block(self, block: Block, arguments: Sequence[Tensor] = ()) -> list[Tensor]:
        self.values.update(zip(block.args, arguments))
        *ops, terminator = block.ops
        for op in ops:
            self.values.update(zip(op.results, self.evaluate(op)))
        return [self.get(value) for value in terminator.operands]

    def evaluate(self, op: Operation) -> Sequence[Tensor]:
        if name := scalar_ops.NAMES.get(type(op)):
            operands = [self.get(operand) for operand in op.operands]
            dtype = dtype_of(op.results[0].type)
            return [scalar_ops.apply(name, operands, dtype, predicate_of(op))]
        if isinstance(op, arith.ConstantOp):
            return [Tensor(constant_array(op.value))]
        if isinstance(op, linalg.IndexOp):
            return [self.counters[int(op.dim.value.data)]]
        if isinstance(op, affine.ApplyOp | affine.MinOp | upstream.AffineMaxOp):
            pick = "arith.minsi" if isinstance(op, affine.MinOp) else "arith.maxsi"
            best, *others = self.mapped(op.map.data, op.operands)
            for other in others:
                best = scalar_ops.apply(pick, (best, other), INDEX)
            return [best]
        if isinstance(op, scf.IfOp):
            return self._branch(op)
        if isinstance(op, memref.LoadOp | affine.LoadOp):
            return [self.load(op, self.outer(op.memref))]
        if isinstance(op, memref.DimOp | tensor.DimOp):
            sizes = Tensor(np.array(self.outer(op.source).shape, INDEX))
            return [self._take(sizes, self._checked([self.get(op.index)], sizes.shape))]
        if isinstance(op, tensor.ExtractOp):
            source: Tensor = self.values.get(op.tensor) or self.outer(op.tensor)
            return [self._take(source, self.indices(op, source.shape))]
        raise Fault(f"'{vendor_name(op)}' can be read but not run in a region of scalar ops")

    def mapped(self, of: Any, operands: Sequence[SSAValue]) -> list[Tensor]:
        given = [self.get(operand) for operand in operands]
        numbers = [value.data if value.data.ndim else int(value.data) for value in given]
        marks = [value.undefined for value in given]
        results: list[Tensor] = []
        for result in formulas(of):
            data, *_ = np.broadcast_arrays(result(numbers), *(m for m in marks if m is not None))
            results.append(with_marks(data, *marks))
        return results

    def indices(self, op: Any, shape: Sequence[int]) -> list[Array]:
        """The indices of an access, checked in the active lanes, and 0 in the others."""
        if isinstance(op, affine.LoadOp | affine.StoreOp):
            return self._checked(self.mapped(op.map.data, op.indices), shape)
        return self._checked([self.get(index) for index in op.indices], shape)

    def _checked(self, given: Sequence[Tensor], shape: Sequence[int]) -> list[Array]:
        indices: list[Array] = []
        for dim, (value, size) in enumerate(zip(given, shape)):
            index = self._only_active(self.known(value))
            if index.size and self.active.any() and not 0 <= index.min() <= index.max() < size:
                wrong = index.min() if index.min() < 0 else index.max()
                raise Fault(f"access out of bounds: index {wrong} of dim {dim}, of size {size}")
            indices.append(index)
        return indices

    def addresses(self, op: Operation, view: MemRef) -> Array:
        """The places in the allocation that an access touches; 0 in lanes that are not active."""
        terms = (
            index * stride for index, stride in zip(self.indices(op, view.shape), view.strides)
        )
        at = self._only_active(np.asarray(sum(terms, view.offset), INDEX))
        if at.size and not 0 <= at.min() <= at.max() < len(view.data):
            raise Fault(f"access out of bounds of {view.allocation.name}")
        return at

    def load(self, op: Operation, view: MemRef) -> Tensor:
        return view.gather(self.addresses(op, view))

    def _only_active(self, index: Array) -> Array:
        return np.where(self.active, index, 0) if self.active.ndim else index

    def _take(self, source: Tensor, indices: list[Array]) -> Tensor:
        if not source.data.size:
            return Tensor.empty((), source.data.dtype)
        return source.at(tuple(indices))

    def _branch(self, op: scf.IfOp) -> Sequence[Tensor]:
        condition, before = self.known(self.get(op.cond), "a condition"), self.active
        sides: list[list[Tensor]] = []
        for region, taken in zip(op.regions, (condition, ~condition)):
            self.active = np.asarray(before & taken)
            if region.blocks and self.active.any():
                sides.append(self.block(region.block))
        self.active = before
        if len(sides) < 2:
            return sides[0] if sides else [Tensor.empty((), dtype_of(t)) for t in op.result_types]
        return [
            scalar_ops.apply("arith.select", (Tensor(condition), a, b), a.data.dtype)
            for a, b in zip(*sides)
        ]
