"""Closures for the instructions that a user has added to the target, from their table entries.

The A5's own instructions are never run this way, so that their simulation checks their entries.
"""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import VectorType, i1
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from hfusion_xdsl.algebra.elements import Apply, Constant, kind_of
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.execution.a5.arithmetic import masked_codes
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.a5.registers import Register, either, lane_dtype, rearrange, register
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import UNSIGNED, Array, dtype_of, wrap
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.target.instructions import Instruction, Operand


def build_added(op: Operation, entry: Instruction, builder: Builder) -> Step:
    if entry.permutation is None and entry.meaning is None:
        raise Fault(f"the target gives '{op.name}' a timing but no meaning, so it cannot be run")
    _check_types(op, entry)
    return (_lanewise if entry.permutation is None else _permute)(op, entry, builder)


def _check_types(op: Operation, entry: Instruction) -> None:
    """A user's op need not verify what its entry takes for granted."""
    count, types = 1 if entry.permutation else entry.arity, op.operand_types
    masks = [isa(of, VectorType) and of.element_type == i1 for of in types[count:]]
    if (
        len(op.results) != 1
        or list(types[:count]) != [op.results[0].type] * count
        or masks != [True] * entry.is_masked
    ):
        registers = f"{count} registers" if count > 1 else "a register"
        mask = ", then a mask" if entry.is_masked else ""
        raise Fault(f"'{op.name}' must take {registers} of its one result's type{mask}")


def _permute(op: Operation, entry: Instruction, builder: Builder) -> Step:
    assert entry.permutation is not None
    width, source = lane_dtype(op.results[0], builder).itemsize, builder.slot(op.operands[0])
    lanes = machine_of(builder).target.register_bytes // width
    order = np.array([entry.permutation(lane, lanes) for lane in range(lanes)])

    def permute(content: Array) -> Array:
        return content.view(UNSIGNED[width])[order].view(np.uint8)

    return builder.assign(op.results[0], lambda slots: rearrange(permute, slots[source]))


def _lanewise(op: Operation, entry: Instruction, builder: Builder) -> Step:
    (result,), ub = op.results, machine_of(builder).ub
    dtype, kind = lane_dtype(result, builder), kind_of(result.type)
    if kind not in entry.kinds:
        raise Fault(f"the target has '{op.name}', but not for {kind}")
    if (pattern := entry.pattern(kind)).kind is not kind:
        raise Fault(f"the meaning of '{op.name}' gives {pattern.kind}, but its result is {kind}")
    nodes, places, width = walk([pattern]), builder.slots(op.operands), dtype.itemsize

    def compute(slots: Slots) -> Register:
        operands: list[Register] = [slots[place] for place in places[: entry.arity]]
        causes = [each.lane_codes(width) for each in operands]
        lanes = [
            Tensor(each.data.view(dtype), None if codes is None else codes != 0)
            for each, codes in zip(operands, causes)
        ]
        data, undefined = _evaluate(nodes, lanes)
        codes = None
        if undefined is not None:
            own = np.full(len(data), ub.code(op, "a division by 0 in {}"), np.uint8)
            cause = either(*causes)
            codes = (own if cause is None else np.where(cause, cause, own)) * undefined
        if entry.is_masked:
            codes = masked_codes(slots[places[-1]].lanes(width), codes, op, ub)
        return register(data, codes)

    return builder.assign(result, compute)


def _evaluate(nodes: Sequence[Node], operands: Sequence[Tensor]) -> Tensor:
    """The last of a pattern's nodes, each of which comes after its own operands."""
    values: dict[Node, Tensor] = {}
    for node in nodes:
        match node:
            case Operand():
                values[node] = operands[node.number]
            case Constant():
                dtype = dtype_of(node.kind.type)
                bits = wrap(np.full(operands[0].shape, node.bits), UNSIGNED[dtype.itemsize])
                values[node] = Tensor(bits != 0 if node.kind.bits == 1 else bits.view(dtype))
            case Apply():
                inputs, dtype = [values[each] for each in node.operands], dtype_of(node.kind.type)
                values[node] = scalar_ops.apply(node.name, inputs, dtype, node.predicate)
            case _:
                raise Fault("an instruction's meaning may use only its operands and constants")
    return values[nodes[-1]]
