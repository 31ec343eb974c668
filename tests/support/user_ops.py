"""Throwaway ops for tests of rules."""

from xdsl import irdl
from xdsl.dialects import builtin, func
from xdsl.ir import Block, Region

from hfusion_xdsl import parse


def new_op():
    """An op class of its own, with any operands and results, and with no traits."""

    @irdl.irdl_op_definition
    class UserOp(irdl.IRDLOperation):
        name = "user.op"
        inputs = irdl.var_operand_def()
        outs = irdl.var_result_def()

    return UserOp


def program_of(op_class, operands, results):
    """A function that applies the op to its arguments. Types are text such as `4x?xf32`."""

    def types(names):
        listed = ", ".join(f"tensor<{name}>" if "x" in name else name for name in names)
        return next(iter(parse(f"func.func private @f({listed})").ops)).function_type.inputs.data

    body = Block(arg_types=types(operands))
    op = op_class.build(operands=[body.args], result_types=[types(results)])
    body.add_ops([op, func.ReturnOp(*op.results)])
    return builtin.ModuleOp([func.FuncOp("main", (body.arg_types, op.result_types), Region(body))])
