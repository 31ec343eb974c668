"""Rules whose `shape=` reads data, against NumPy."""

import numpy as np
import pytest
from xdsl import irdl
from xdsl.ir import Dialect

import hfusion_xdsl as hx
from hfusion_xdsl.rules import element_rule, fold, lookup, read


class Prefix(irdl.IRDLOperation):
    values = irdl.operand_def()
    counts = irdl.operand_def()
    result = irdl.result_def()


@irdl.irdl_op_definition
class ByFirst(Prefix):
    name = "prefix.by_first"


@irdl.irdl_op_definition
class BySum(Prefix):
    name = "prefix.by_sum"


@element_rule(ByFirst, shape=lambda op: [lookup(read(op.counts, [0]), 9)])
@element_rule(BySum, shape=lambda op: [lookup(fold(2, 0, adding(op.counts)), 9)])
def prefix(op, i):
    return read(op.values, i)


def adding(counts):
    return lambda total, k: total + read(counts, [k])


X = np.arange(1, 9, dtype=np.int32)
FILL = "linalg.fill ins(%one : i32) outs(%counts : memref<2xi32>)"
STORE = "memref.store %one, %counts[%c0] : memref<2xi32>"


def run(op, before="", after="%t = tensor.cast %s : tensor<?xi32> to tensor<?xi32>"):
    hx.register_dialect(Dialect("prefix", [ByFirst, BySum]))
    text = f"""
    func.func @f(%x: tensor<8xi32>, %counts: memref<2xi32>) -> tensor<8xi32> {{
      %c0 = arith.constant 0 : index
      %one = arith.constant 1 : i32
      %zeros = arith.constant dense<0> : tensor<8xi32>
      {before}
      %n = bufferization.to_tensor %counts : memref<2xi32>
      %s = "prefix.{op}"(%x, %n) : (tensor<8xi32>, tensor<2xi32>) -> tensor<?xi32>
      {after}
      %d = tensor.dim %t, %c0 : tensor<?xi32>
      %r = tensor.insert_slice %t into %zeros[0] [%d] [1] : tensor<?xi32> into tensor<8xi32>
      return %r : tensor<8xi32>
    }}"""
    return hx.run(text, [X, np.int32([5, 2])]).outputs["result0"]


@pytest.mark.parametrize(("op", "length"), [("by_first", 5), ("by_sum", 7)])
def test_a_size_does_not_see_a_later_write(op, length):
    after = f"{STORE}\n%t = arith.addi %s, %s : tensor<?xi32>"
    np.testing.assert_array_equal(run(op, after=after), np.where(length >= X, 2 * X, 0))


@pytest.mark.parametrize(("op", "length"), [("by_first", 1), ("by_sum", 2)])
def test_a_size_sees_an_earlier_write(op, length):
    np.testing.assert_array_equal(run(op, before=FILL), np.where(length >= X, X, 0))


def test_a_loop_carries_a_tensor_whose_size_is_read_again():
    loop = """
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %t = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %s) -> tensor<?xi32> {
        %b = arith.addi %a, %a : tensor<?xi32>
        %c = "prefix.by_first"(%b, %n) : (tensor<?xi32>, tensor<2xi32>) -> tensor<?xi32>
        scf.yield %c : tensor<?xi32>
      }"""
    np.testing.assert_array_equal(run("by_first", after=loop), np.where(X <= 5, 4 * X, 0))
