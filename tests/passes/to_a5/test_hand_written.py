"""Loops that say themselves what is parallel, and other forms that no tensor program gives."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.diagnostics import collect_remarks

ON_TWO_CORES = """
func.func @f(%x: memref<2x600xi32>, %y: memref<2x600xi32>) attributes {hfusion.cores = 2} {
  %core = hivm.hir.get_block_idx -> i64
  %b = arith.index_cast %core : i64 to index
  BODY
  return
}"""

IN_A_PARALLEL_LOOP = """
func.func @f(%x: memref<2x600xi32>, %y: memref<2x600xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %b = %c0 to %c2 step %c1 {
    BODY
  } {hivm.parallel_loop}
  return
}"""

# Each `b` takes every other element of a row, and then clears those.
EVERY_OTHER = """
  %zero = arith.constant 0 : i32
  %row = arith.constant 0 : index
  affine.for %i = 0 to 300 {
    %even = arith.addi %i, %i : index
    %j = arith.addi %even, %b : index
    %v = memref.load %x[%row, %j] : memref<2x600xi32>
    memref.store %v, %y[%b, %i] : memref<2x600xi32>
  }
  affine.for %i = 0 to 300 {
    %even = arith.addi %i, %i : index
    %j = arith.addi %even, %b : index
    memref.store %zero, %x[%row, %j] : memref<2x600xi32>
  }"""

# Each `b` gathers from the rows that `y` names, and then clears row `b`.
GATHER = """
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 600 {
    %k = memref.load %y[%b, %i] : memref<2x600xi32>
    %row = arith.index_cast %k : i32 to index
    %v = memref.load %x[%row, %i] : memref<2x600xi32>
    memref.store %v, %y[%b, %i] : memref<2x600xi32>
  }
  affine.for %i = 0 to 600 {
    memref.store %zero, %x[%b, %i] : memref<2x600xi32>
  }"""

REVERSE_BY_A_BUFFER = """
  %t = memref.alloc() : memref<600xi32>
  affine.for %i = 0 to 600 {
    %v = memref.load %x[%b, %i] : memref<2x600xi32>
    affine.store %v, %t[%i] : memref<600xi32>
  }
  affine.for %i = 0 to 600 {
    %v = affine.load %t[599 - %i] : memref<600xi32>
    memref.store %v, %y[%b, %i] : memref<2x600xi32>
  }"""

X = np.arange(1, 1201, dtype=np.int32).reshape(2, 600)


def run(text, *inputs, options="cores=1"):
    code = hx.apply(text, f"loops-to-a5{{{options}}}")
    return hx.run(code, [array.copy() for array in inputs]).outputs


@pytest.mark.parametrize("frame", [ON_TWO_CORES, IN_A_PARALLEL_LOOP], ids=["cores", "loop"])
def test_a_gap_in_a_load_races_with_no_store(frame):
    outputs = run(frame.replace("BODY", EVERY_OTHER), X, X)
    np.testing.assert_array_equal(outputs["arg0"], X * [[0], [1]])
    np.testing.assert_array_equal(outputs["arg1"], np.hstack([X[0].reshape(-1, 2).T, X[:, 300:]]))


def test_a_table_races_with_no_store_of_another_iteration():
    rows = np.indices(X.shape, np.int32)[0]
    outputs = run(IN_A_PARALLEL_LOOP.replace("BODY", GATHER), X, rows)
    np.testing.assert_array_equal(outputs["arg0"], 0 * X)
    np.testing.assert_array_equal(outputs["arg1"], X)


# A buffer of a run-time size, whose second half is read through a chain of views.
BY_VIEWS = """
  %row = memref.subview %x[%b, 0][1, 600][1, 1] : memref<2x600xi32> to !row
  %out = memref.subview %y[%b, 0][1, 300][1, 1] : memref<2x600xi32> to !out
  %t = memref.alloc(%n) : memref<?xi32>
  %all = memref.cast %t : memref<?xi32> to memref<600xi32>
  %half = memref.subview %all[300][300][1] : memref<600xi32> to !half
  memref.copy %row, %all : !row to memref<600xi32>
  memref.copy %half, %out : !half to !out"""


@pytest.mark.parametrize("ub_bytes", [3000, 65536])
def test_cores_share_no_workspace(ub_bytes):
    text = ON_TWO_CORES.replace("BODY", REVERSE_BY_A_BUFFER)
    outputs = run(text, X, X, options=f"ub_bytes={ub_bytes}")
    np.testing.assert_array_equal(outputs["arg1"], X[:, ::-1])


def test_each_core_has_its_own_workspace_of_a_run_time_size():
    types = """!row = memref<600xi32, strided<[1], offset: ?>>
    !out = memref<300xi32, strided<[1], offset: ?>>
    !half = memref<300xi32, strided<[1], offset: 300>>"""
    text = ON_TWO_CORES.replace("BODY", BY_VIEWS).replace(") attributes", ", %n: index) attributes")
    outputs = run(types + text, X, X, np.int64(600))
    np.testing.assert_array_equal(outputs["arg1"], np.tile(X[:, 300:], 2))


@pytest.mark.parametrize("count", [1, 2])
def test_a_function_that_asks_for_its_core_is_not_spread_again(count):
    text = ON_TWO_CORES.replace("BODY", REVERSE_BY_A_BUFFER).replace("= 2}", f"= {count}}}")
    with collect_remarks() as remarks:
        outputs = run(text, X, X, options="cores=3")
    np.testing.assert_array_equal(outputs["arg1"], np.vstack([X[:count, ::-1], X[count:]]))
    assert "cores=3 is ignored" in remarks[0].message


def test_a_marked_function_that_does_not_ask_for_its_core_is_spread():
    text = ON_TWO_CORES.replace(
        "BODY", "memref.copy %x, %y : memref<2x600xi32> to memref<2x600xi32>"
    )
    np.testing.assert_array_equal(run(text, X, 0 * X, options="cores=3")["arg1"], X)


def test_an_overlapping_copy_of_a_varying_length_says_what_it_needs():
    text = """!from = memref<?xi32, strided<[1]>>
    !to = memref<?xi32, strided<[1], offset: 1>>
    func.func @f(%x: memref<600xi32>) {
      affine.for %n = 1 to 5 {
        %from = memref.subview %x[0][%n][1] : memref<600xi32> to !from
        %to = memref.subview %x[1][%n][1] : memref<600xi32> to !to
        memref.copy %from, %to : !from to !to
      }
      return
    }"""
    with pytest.raises(hx.CompileError, match=r":7:\d+: error: this needs a temporary buffer"):
        hx.compile(text)


def test_a_copy_within_a_global_may_name_it_twice():
    text = """
    "memref.global"() <{sym_name = "g", type = memref<600xi32>, sym_visibility = "private",
      initial_value = dense<0> : tensor<600xi32>}> : () -> ()
    func.func @f(%x: memref<600xi32>) {
      %g = memref.get_global @g : memref<600xi32>
      %h = memref.get_global @g : memref<600xi32>
      %from = memref.subview %g[0][597][1] : memref<600xi32> to memref<597xi32, strided<[1]>>
      %to = memref.subview %h[3][597][1]
        : memref<600xi32> to memref<597xi32, strided<[1], offset: 3>>
      memref.copy %x, %g : memref<600xi32> to memref<600xi32>
      memref.copy %from, %to
        : memref<597xi32, strided<[1]>> to memref<597xi32, strided<[1], offset: 3>>
      memref.copy %g, %x : memref<600xi32> to memref<600xi32>
      return
    }"""
    np.testing.assert_array_equal(run(text, X[0])["arg0"], np.r_[X[0, :3], X[0, :597]])


@pytest.mark.parametrize(
    ("around", "options"), [("FILL", "cores=2"), ("affine.for %i = 0 to 3 { FILL }", "cores=1")]
)
def test_a_fill_that_converts_is_refused_wherever_it_stands(around, options):
    fill = around.replace("FILL", "linalg.fill ins(%v : f32) outs(%x : memref<100xf16>)")
    text = f"func.func @f(%x: memref<100xf16>, %v: f32) {{\n{fill}\nreturn\n}}"
    with pytest.raises(hx.CompileError, match=r":2:\d+: .* puts f32 in a buffer of f16"):
        hx.apply(text, f"loops-to-a5{{{options}}}")


# Each `b` copies, and then clears, the elements of row 0 of `x` that its row of `y` marks.
MARKED_ELEMENTS = """
  %zero = arith.constant 0 : i32
  %row = arith.constant 0 : index
  affine.for %i = 0 to 600 {
    %mark = memref.load %y[%b, %i] : memref<2x600xi32>
    %mine = arith.cmpi ne, %mark, %zero : i32
    %v = scf.if %mine -> (i32) {
      %w = memref.load %x[%row, %i] : memref<2x600xi32>
      scf.yield %w : i32
    } else {
      scf.yield %zero : i32
    }
    memref.store %v, %y[%b, %i] : memref<2x600xi32>
  }
  affine.for %i = 0 to 300 {
    %even = arith.addi %i, %i : index
    %j = arith.addi %even, %b : index
    memref.store %zero, %x[%row, %j] : memref<2x600xi32>
  }"""


@pytest.mark.parametrize("frame", [ON_TWO_CORES, IN_A_PARALLEL_LOOP], ids=["cores", "loop"])
def test_a_load_under_a_condition_races_with_no_store_of_another(frame):
    marks = (np.arange(600) % 2 == np.arange(2)[:, None]).astype(np.int32)
    outputs = run(frame.replace("BODY", MARKED_ELEMENTS), X, marks)
    np.testing.assert_array_equal(outputs["arg1"], X[0] * marks)


# Each half of a buffer is a table, by a view that is made in the loop.
HALVES_AS_TABLES = """
  %t = memref.alloc() : memref<600xi32>
  %half = arith.constant 300 : index
  affine.for %i = 0 to 600 {
    %v = memref.load %x[%b, %i] : memref<2x600xi32>
    memref.store %v, %t[%i] : memref<600xi32>
  }
  affine.for %h = 0 to 2 {
    %start = arith.muli %h, %half : index
    %table = memref.subview %t[%start][300][1] : memref<600xi32> to !table
    affine.for %i = 0 to 300 {
      %j = arith.addi %start, %i : index
      %k = memref.load %y[%b, %j] : memref<2x600xi32>
      %at = arith.index_cast %k : i32 to index
      %v = memref.load %table[%at] : !table
      memref.store %v, %y[%b, %j] : memref<2x600xi32>
    }
  }""".replace("!table", "memref<300xi32, strided<[1], offset: ?>>")


def test_a_gather_loads_no_workspace_of_another_core():
    at = X * 7 % 300
    outputs = run(ON_TWO_CORES.replace("BODY", HALVES_AS_TABLES), X, at, options="ub_bytes=3000")
    expected = np.take_along_axis(X, at + np.arange(600) // 300 * 300, 1)
    np.testing.assert_array_equal(outputs["arg1"], expected)
