"""A tensor keeps its value, whatever writes the memory that it was made from."""

import numpy as np
import pytest

import hfusion_xdsl as hx

PROGRAM = """
memref.global "private" @table : memref<4xi32> = dense<[1, 2, 3, 4]>
func.func private @clear() {
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%table : memref<4xi32>)
  return
}
func.func @main(%other: memref<4xi32>, %which: i1) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<4xi32>
  %before = bufferization.to_tensor %table : memref<4xi32>
  WRITE
  return %before : tensor<4xi32>
}"""
WRITES = {
    "a call that is not given the buffer": "func.call @clear() : () -> ()",
    "a store to one of two buffers": """
      %either = scf.if %which -> memref<4xi32> {
        scf.yield %table : memref<4xi32>
      } else {
        scf.yield %other : memref<4xi32>
      }
      memref.store %zero, %either[%c0] : memref<4xi32>""",
}


@pytest.mark.parametrize("write", WRITES)
def test_a_write_that_may_be_anywhere(write):
    module = hx.apply(PROGRAM.replace("WRITE", WRITES[write]), "hfusion-lower-tensors")
    report = hx.run(module, [np.zeros(4, np.int32), np.True_], "loops", function="main")
    assert list(report.outputs["result0"]) == [1, 2, 3, 4]


def test_a_read_only_memref_is_a_copy_if_the_next_iteration_writes_its_source():
    text = """
    func.func @main(%x: memref<4xi32>, %out: memref<4xi32>) {
      %before = bufferization.to_tensor %x : memref<4xi32>
      %view = bufferization.to_memref %before read_only : memref<4xi32>
      affine.for %i = 0 to 4 {
        %v = affine.load %view[3 - %i] : memref<4xi32>
        affine.store %v, %x[%i] : memref<4xi32>
      }
      return
    }"""
    x = np.arange(4, dtype=np.int32)
    assert list(hx.run(text, [x, x]).outputs["arg0"]) == [3, 2, 1, 0]


def test_a_returned_buffer_that_is_written_later_is_not_the_result_itself():
    text = """
    func.func @main(%x: memref<4xi32>) -> tensor<4xi32> {
      %zero = arith.constant 0 : i32
      %buffer = memref.alloc() : memref<4xi32>
      memref.copy %x, %buffer : memref<4xi32> to memref<4xi32>
      %before = bufferization.to_tensor %buffer restrict writable : memref<4xi32>
      linalg.fill ins(%zero : i32) outs(%buffer : memref<4xi32>)
      memref.copy %buffer, %x : memref<4xi32> to memref<4xi32>
      return %before : tensor<4xi32>
    }"""
    found = hx.run(text, [np.arange(4, dtype=np.int32)]).outputs
    assert (list(found["result0"]), list(found["arg0"])) == ([0, 1, 2, 3], [0] * 4)


def test_a_size_is_read_after_the_reduction_that_gives_it():
    text = """
    func.func @main(%x: tensor<12xi32>, %parts: tensor<2xi32>) -> index {
      %zero = arith.constant dense<0> : tensor<i32>
      %sum = linalg.reduce { arith.addi } ins(%parts : tensor<2xi32>) outs(%zero : tensor<i32>) dimensions = [0]
      %rows = tensor.extract %sum[] : tensor<i32>
      %columns = arith.constant 4 : i32
      %shape = tensor.from_elements %rows, %columns : tensor<2xi32>
      %y = tensor.reshape %x(%shape) : (tensor<12xi32>, tensor<2xi32>) -> tensor<?x?xi32>
      %c0 = arith.constant 0 : index
      %size = tensor.dim %y, %c0 : tensor<?x?xi32>
      return %size : index
    }"""
    report = hx.run(text, [np.zeros(12, np.int32), np.array([1, 2], np.int32)], "loops")
    assert report.outputs["result0"] == 3
