"""Contraction: a product and the sum that takes it become one `vmula`, where no bit changes.

Selection by largest match cannot do this. Whether it pays depends on the product's other users, on
the loops around it, and on the registers that its scalar operands would take.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from hfusion_xdsl.algebra.elements import F16, F32, I16, I32, Element, constant
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target.description import Target

from .graph import PlanFailed, Selected, VectorOp, is_op, named
from .program import Program


def contracted(program: Program) -> Program:
    """The scheduled program with `vmula`, if that lowers its price and costs no cycles."""
    if ave.VMulaOp not in program.target.instruction_set.by_op:
        return program
    program = _contract(program, lambda total, product: total.axes == product.axes)
    # A hoisted product may also sink into an outer loop, which shortens the chain to the inner one.
    return _contract(program, lambda total, _: program.depth(total) < len(program.order))


def _contract(program: Program, may_join: Callable[[VectorOp, VectorOp], bool]) -> Program:
    target = program.target
    uses = Counter(used for node in program.instructions for used in node.inputs)
    uses.update(node for each in program.accumulators for node in (each.initial, each.next))
    new: dict[Node, VectorOp] = {}
    for node in program.instructions:
        operands = _operands_of_vmula(node, lambda x, p: uses[p] == 1 and may_join(x, p), target)
        if operands is not None:
            new[node] = Selected(
                node.kind,
                tuple(new.get(each, each) for each in operands),
                target.instruction_set.by_op[ave.VMulaOp],
            )
        elif any(each in new for each in node.operands):
            new[node] = node.with_operands(tuple(new.get(each, each) for each in node.operands))
    if new:
        with suppress(PlanFailed):
            other = program.rewritten(new)
            if other.price < program.price and other.cycles() <= program.cycles():
                return other
    return program


def _operands_of_vmula(
    node: VectorOp, may_join: Callable[[VectorOp, VectorOp], bool], target: Target
) -> list[Node] | None:
    """The addend, the two factors and the mask, if a node adds a product that it may take in."""
    subtracts = is_op(node, ave.VSubOp)
    if not subtracts and not is_op(node, ave.VAddOp, ave.VAddsOp):
        return None
    left, right, mask = node.operands
    sides = [(left, right)] if subtracts else [(left, right), (right, left)]
    products = [(x, p) for x, p in sides if is_op(p, ave.VMulOp, ave.VMulsOp)]
    # Of two products, the one that is ready last is taken, so that it waits for nothing more.
    for addend, product in sorted(products, key=lambda side: -side[1].height):
        if not (may_join(node, product) and _is_exact(product)):
            continue
        a, b, _ = product.operands
        if subtracts:
            if not isinstance(b, Element):
                continue
            b = constant(0, b.kind) - b
        return [*(_register(each, target) for each in (addend, a, b)), mask]
    return None


def _is_exact(product: VectorOp) -> bool:
    """`vmula` does not round its product. Integers wrap alike, and f32 holds any product of f16."""
    if product.kind is not F32:
        return product.kind in (I16, I32)
    factors = product.operands[:2]
    return all(is_op(each, ave.VExtFOp) and each.inputs[0].kind is F16 for each in factors)


def _register(operand: Node, target: Target) -> Node:
    if isinstance(operand, VectorOp):
        return operand
    kind = cast(Element, operand).kind
    return named(ave.ScalarBroadcastOp, kind, operand, register_bytes=target.register_bytes)
