"""The output depends on the program alone, and not on what the process did before."""

import gc

import hfusion_xdsl as hx
from hfusion_xdsl.algebra.index import axis
from hfusion_xdsl.rules import convert, element_rule, position
from support.user_ops import new_op, program_of


def test_nodes_that_are_left_from_earlier_work_change_nothing():
    op_class = new_op()

    @element_rule(op_class)
    def sum_of_quotients(op, i):
        square = i[0] * i[0]
        return convert(position(square // 1031 + square // 1033), op.results[0].type.element_type)

    module, texts = program_of(op_class, [], ["100xi32"]), set()
    for divisor in (1031, 1033):
        gc.collect()
        left_over = axis(0) * axis(0) // divisor
        texts.add(hx.to_mlir(hx.compile(module)))
        del left_over
    assert len(texts) == 1
