"""Gives xDSL's interpreter one implementation for many ops: run the op in the reference."""

import sys
from collections.abc import Iterator
from inspect import isabstract
from typing import Self, cast

import numpy as np
from xdsl.dialects import affine, arith, builtin, func, math, memref, printf, scf, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.interpreter import Interpreter, InterpreterFunctions, PythonValues, impl, register_impls
from xdsl.ir import Operation
from xdsl.traits import IsTerminator

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.engine.closures import Builder
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.reference import REFERENCE, Reference
from hfusion_xdsl.interpreter.values import INDEX_BITS, Exchange
from hfusion_xdsl.rules import has_rule

_LEFT_TO_XDSL = (
    *(func.CallOp, scf.IfOp, scf.ForOp, scf.WhileOp, scf.IndexSwitchOp, affine.ForOp),
    *(memref.GetGlobalOp, printf.PrintFormatOp, builtin.UnrealizedConversionCastOp),
)
"""xDSL keeps control flow, so that its listeners and the user's implementations see inner ops."""

_ALSO_IN_XDSL = (
    *(arith.ConstantOp, arith.SelectOp, arith.IndexCastOp, arith.CmpiOp, arith.CmpfOp),
    *(arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.DivSIOp, arith.RemSIOp, arith.FloorDivSIOp),
    *(arith.AndIOp, arith.OrIOp, arith.XOrIOp, arith.ShLIOp, arith.ShRSIOp),
    *(arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.MinimumfOp, arith.MaximumfOp),
    *(math.ExpOp, math.LogOp, math.SqrtOp, affine.ApplyOp, affine.LoadOp, affine.StoreOp),
    *(memref.AllocOp, memref.DeallocOp, memref.LoadOp, memref.StoreOp),
    *(tensor.EmptyOp, tensor.ReshapeOp, tensor.InsertOp, tensor.ExtractOp, tensor.DimOp),
    *(linalg.GenericOp, linalg.FillOp, linalg.TransposeOp, linalg.AddOp, linalg.MulOp),
    *(linalg.ExpOp, linalg.LogOp, linalg.SqrtOp, linalg.MatmulOp),
)


class HFusionFunctions(InterpreterFunctions):
    """Runs each op that the reference runs, among those that are defined when it is made.

    By default it leaves out the ops that xDSL implements, so it can be registered before or after
    them. With `override=True` it has those too, and must be registered with `override=True`.
    """

    def __new__(cls, *, override: bool = False) -> Self:
        # xDSL looks implementations up by class, and users add ops at any time.
        left_out = _LEFT_TO_XDSL if override else (*_LEFT_TO_XDSL, *_ALSO_IN_XDSL)
        ops = {op for op in _subclasses(Operation) if op not in left_out and _can_run(op)}
        members = {f"run_{number}": impl(op)(cls.run) for number, op in enumerate(ops)}
        return object.__new__(register_impls(cast(type[Self], type(cls.__name__, (cls,), members))))

    def __init__(self, *, override: bool = False):
        super().__init__()

    def run(self, interpreter: Interpreter, op: Operation, args: PythonValues) -> PythonValues:
        """Run one op whole, regions and all."""
        try:
            with np.errstate(all="ignore"):
                return _run(interpreter, op, args)
        except Fault as fault:
            raise CompileError(str(fault), op) from None


def _subclasses(base: type[Operation]) -> Iterator[type[Operation]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _can_run(op: type[Operation]) -> bool:
    if isabstract(op) or not hasattr(op, "name") or not hasattr(op, "traits"):
        return False
    return not op.has_trait(IsTerminator) and (has_rule(op) or REFERENCE.lookup(op) is not None)


def _run(interpreter: Interpreter, op: Operation, args: PythonValues) -> PythonValues:
    if interpreter.index_bitwidth != INDEX_BITS:
        raise Fault(f"an index has {INDEX_BITS} bits here, not {interpreter.index_bitwidth}")
    engine = Reference(interpreter.module)
    engine.echo = interpreter.file or sys.stdout
    builder, exchange = Builder(engine), Exchange()
    step = engine.build(op, builder)
    used = (value for inner in op.walk() if inner is not op for value in inner.operands)
    captured = [value for value in used if not op.is_ancestor(value.owner)]
    given = dict(zip((*captured, *op.operands), (*interpreter.get_values(captured), *args)))
    for value, held in given.items():
        builder.constant(value, exchange.to_slot(held, value.type))
    outs, slots = builder.slots(op.results), builder.template
    if step is not None:
        step(slots)
    return tuple(exchange.from_slot(slots[out], type) for out, type in zip(outs, op.result_types))
