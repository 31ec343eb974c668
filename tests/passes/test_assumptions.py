"""What a pass cannot prove, it must test at run time or do without. Results are from NumPy."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx


def program(name):
    return (Path(__file__).with_name("traps") / f"{name}.mlir").read_text()


def ints(*shape, dtype=np.int32):
    return np.random.default_rng(shape).integers(-100, 100, shape).astype(dtype)


def outputs(text, *inputs):
    report = hx.run(text, inputs)
    assert report.reference is not None and report.matches, report
    return list(report.outputs.values())


def test_a_total_read_through_another_view_is_a_scan():
    x = ints(100)
    *_, out = outputs(program("aliased_accumulator"), x, np.zeros(1, np.int32), ints(100))
    assert (out == np.cumsum(x[::-1])[::-1] - x).all()


def test_both_sides_of_a_branch_store():
    x = ints(100)
    assert (outputs(program("branch_stores"), x, x + 1)[1] == np.maximum(x, 0)).all()


@pytest.mark.parametrize("axis", [0, 1])
def test_a_product_of_bytes_wraps(axis):
    x, text = ints(3, 200, dtype=np.int8) | 1, program("product_of_bytes")
    if axis:
        text = text.replace("tensor<200xi8>", "tensor<3xi8>").replace("[0]", "[1]")
    assert (outputs(text, x)[0] == x.prod(axis, dtype=np.int8)).all()


@pytest.mark.parametrize("n", [5, 2**31, -(2**40) - 12345])
def test_an_index_converts_whole(n):
    assert (outputs(program("index_to_float"), n)[0] == np.float32(n)).all()


def test_a_hash_of_the_counter_wraps():
    expected = [i * 6364136223846793005 % 2**64 % 1000 for i in range(100)]
    assert outputs(program("index_wraps"), ints(100))[0].tolist() == expected


def test_a_reduction_may_ignore_its_init():
    x = ints(4, 100)
    assert (outputs(program("reduce_ignores_init"), x, x * 0)[0] == x[:, -1]).all()


def test_a_sum_over_pieces_counts_each_element():
    a, b, c, d = ints(4, 4, 16)
    rows = np.concatenate([np.stack([a, b], -1).reshape(4, 32), np.hstack([c, d])])
    assert (outputs(program("sum_of_pieces"), a, b, c, d)[0] == rows.sum(0)).all()


def test_a_stride_may_be_a_difference():
    x = ints(400)
    assert (outputs(program("stride_is_a_difference"), x, 28)[0] == x.reshape(4, -1).sum(1)).all()


@pytest.mark.parametrize("length", [0, 1, 100])
def test_a_roll_of_any_length(length):
    x = ints(length, dtype=np.float32)
    np.testing.assert_array_equal(outputs(program("roll_of_nothing"), x)[0], np.roll(x, -1))


@pytest.mark.parametrize("length", [0, 1, 50])
def test_a_workspace_is_sized_under_its_guard(length):
    x = ints(length)
    y = outputs(program("size_under_guard"), x, x * 0)[1]
    assert y.tolist() == [*x[:-1], 0][:length]


def test_a_size_that_the_kernel_stores_is_refused():
    with pytest.raises(hx.CompileError, match="from the arguments alone"):
        hx.compile(program("size_from_stored_value"))


def loop(body, arguments=""):
    return f"""
    func.func @f(%x: memref<64xi32>, %y: memref<64xi32>{arguments}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      scf.for %i = %c0 to %c64 step %c1 {{
        %v = memref.load %x[%i] : memref<64xi32>
        {body}
      }}
      return
    }}"""


EDGES = [-(2**63), -5, 0, 20, 2**63 - 10, 2**63 - 1]


@pytest.mark.parametrize("shifted", [False, True])
def test_a_condition_on_an_index_holds_at_the_ends_of_64_bits(shifted):
    left = "%j" if shifted else "%i"
    body = f"""%j = arith.addi %i, %n : index
        %in = arith.cmpi slt, {left}, %m : index
        scf.if %in {{ memref.store %v, %y[%i] : memref<64xi32> }}"""
    module, x = hx.compile(loop(body, ", %n: index, %m: index")), ints(64)
    for n, m in zip(EDGES * 2, EDGES[::-1] + EDGES):
        y = hx.run(module, [x, x * 0, n, m]).outputs["arg1"]
        assert (y == np.where(np.arange(64) + np.int64(n * shifted) < m, x, 0)).all()


def test_a_division_stays_under_its_condition():
    body = """%some = arith.cmpi ugt, %n, %i : index
        scf.if %some {
          %j = arith.remui %i, %n : index
          %w = memref.load %x[%j] : memref<64xi32>
          memref.store %w, %y[%i] : memref<64xi32>
        }"""
    x = ints(64)
    for n in (0, 9):
        y = outputs(loop(body, ", %n: index"), x, x * 0, n)[1]
        assert (y == np.where(np.arange(64) < n, x, 0)).all()


STRIDED = """
func.func @f(%x: memref<512xi32>, %y: memref<512xi32>, %a: index, %b: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %from = memref.reinterpret_cast %x to offset: [256], sizes: [4, 12], strides: [%a, %b]
    : memref<512xi32> to memref<4x12xi32, strided<[?, ?], offset: 256>>
  %to = memref.reinterpret_cast %y to offset: [256], sizes: [4, 12], strides: [%a, %b]
    : memref<512xi32> to memref<4x12xi32, strided<[?, ?], offset: 256>>
  scf.for %i = %c0 to %c4 step %c1 {
    scf.for %j = %c0 to %c12 step %c1 {
      %v = memref.load %from[%i, %j] : memref<4x12xi32, strided<[?, ?], offset: 256>>
      %old = memref.load %to[%i, %j] : memref<4x12xi32, strided<[?, ?], offset: 256>>
      %new = arith.subi %v, %old : i32
      memref.store %new, %to[%i, %j] : memref<4x12xi32, strided<[?, ?], offset: 256>>
    }
  }
  return
}"""


def test_run_time_strides_may_be_negative_or_overlap():
    module, x = hx.compile(STRIDED), ints(512)
    assert "memref.store" not in hx.to_mlir(module)
    calls = {}
    for a, b in [(16, 1), (1, 4), (-16, 1), (12, -1), (5, 1), (0, 1), (3, 0)]:
        expected = x[::-1].copy()
        for at in (256 + i * a + j * b for i in range(4) for j in range(12)):
            expected[at] = x[at] - expected[at]
        report = hx.run(module, [x, x[::-1].copy(), a, b])
        assert (report.outputs["arg1"] == expected).all(), (a, b)
        calls[a, b] = report.statistics.vector_instructions
    assert max(calls[16, 1], calls[1, 4]) < calls[5, 1] / 2


@pytest.mark.parametrize("width", [1, 8])
def test_a_collapsed_dim_may_be_one_at_run_time(width):
    x = ints(100, 8)
    out = outputs(program("collapse_unit_column"), x, width, ints(100))[1]
    assert (out == x[:, :width].ravel()[:100]).all()


def test_a_clamp_within_a_sum_may_allow_more_than_the_table_holds():
    table, at = ints(50), ints(100) % 49
    assert (outputs(program("lookup_in_a_sum"), table, at, at * 0)[2] == table[at + 1]).all()


@pytest.mark.parametrize("offset, flag", [(50, 1), (140, 0)])
def test_a_view_may_be_valid_only_under_its_condition(offset, flag):
    x, flags = ints(150), ints(100) * flag
    out = outputs(program("view_under_condition"), x, flags, offset, ints(100))[2]
    assert (out == np.where(flags > 0, x[50:], 0)).all()


@pytest.mark.parametrize("lengths", [(100, 128), (128, 100)])
def test_a_view_may_be_longer_than_its_buffer(lengths):
    x, flags, before = ints(lengths[0]), ints(128) * (np.arange(128) < 100), -ints(lengths[1])
    out = outputs(program("view_longer_than_buffer"), x, flags.astype(np.int32), before)[2]
    assert (out[:100] == np.where(flags[:100] > 0, x[:100], before[:100])).all()


def test_a_buffer_in_ub_may_have_sizes_that_are_only_bounded():
    text = """!b = memref<?xf32, #hivm.address_space<ub>>
    func.func @f(%x: memref<17xf32>, %n: index) {
      %most = arith.constant 16 : index
      %k = arith.minsi %n, %most : index
      %b = memref.alloc(%k) : !b
      %from = memref.subview %x[0] [%k] [1] : memref<17xf32> to memref<?xf32, strided<[1]>>
      %to = memref.subview %x[1] [%k] [1] : memref<17xf32> to memref<?xf32, strided<[1], offset: 1>>
      memref.copy %from, %b : memref<?xf32, strided<[1]>> to !b
      memref.copy %b, %to : !b to memref<?xf32, strided<[1], offset: 1>>
      return
    }"""
    report = hx.run(text, [np.arange(17, dtype=np.float32), 5])
    assert report.outputs["arg0"].tolist() == [0, *range(5), *range(6, 17)]
    with pytest.raises(hx.CompileError, match="needs a static shape, or sizes with bounds"):
        hx.compile(text.replace("minsi", "maxsi"))


def test_a_kept_slice_of_a_triton_kernel_is_as_large_as_its_source_at_most():
    text = """!v = memref<?xf32, strided<[1]>>
    func.func @f(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) attributes {global_kernel = "local"} {
      %zero = arith.constant 0.0 : f32
      %tile = memref.reinterpret_cast %x to offset: [0], sizes: [16], strides: [1] : memref<?xf32> to memref<16xf32>
      %from = memref.subview %tile[0] [%n] [1] : memref<16xf32> to !v
      %to = memref.subview %y[0] [%n] [1] : memref<?xf32> to !v
      %old = bufferization.to_tensor %from : !v
      linalg.fill ins(%zero : f32) outs(%tile : memref<16xf32>)
      bufferization.materialize_in_destination %old in writable %to : (tensor<?xf32>, !v) -> ()
      return
    }"""
    report = hx.run(text, [np.arange(16, dtype=np.float32), np.ones(6, np.float32), 5])
    assert report.outputs["arg1"].tolist() == [0, 1, 2, 3, 4, 1]
