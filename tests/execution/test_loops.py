"""The loops level: memory, limits, and that running iterations together changes nothing."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.execution.reference import batching

N = 100
START = np.arange(N, dtype=np.int32) ** 2 % 97


def loop(body, count=N - 1, before="", **options):
    """Run a loop over %i on buffers %a and %b, and return them."""
    text = f"""!m = memref<{N}xi32>
    func.func @f(%a: !m, %b: !m) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %n = arith.constant {count} : index
      {before}
      scf.for %i = %c0 to %n step %c1 {{
        %next = arith.addi %i, %c1 : index
        {body}
      }}
      return
    }}"""
    outputs = hx.run(text, [START, np.zeros(N, np.int32)], "loops", **options).outputs
    return outputs["arg0"], outputs["arg1"]


BODIES = {
    "a running sum": """%x = memref.load %a[%i] : !m
        %y = memref.load %a[%next] : !m
        %s = arith.addi %x, %y : i32
        memref.store %s, %a[%next] : !m""",
    "in place": """%x = memref.load %a[%i] : !m
        %s = arith.addi %x, %x : i32
        memref.store %s, %a[%i] : !m""",
    "a histogram": """%x = memref.load %a[%i] : !m
        %k = arith.index_cast %x : i32 to index
        %y = memref.load %b[%k] : !m
        %s = arith.addi %x, %y : i32
        memref.store %s, %b[%k] : !m""",
    "a load after a store": """%v = arith.index_cast %i : index to i32
        memref.store %v, %a[%i] : !m
        %x = memref.load %a[%i] : !m
        memref.store %x, %b[%i] : !m""",
    "overlapping stores": """%x = memref.load %a[%i] : !m
        memref.store %x, %b[%i] : !m
        memref.store %x, %b[%next] : !m""",
    "a guarded load": """%k = arith.subi %i, %c3 : index
        %inside = arith.cmpi sge, %k, %c0 : index
        %x = scf.if %inside -> (i32) {
          %y = memref.load %a[%k] : !m
          scf.yield %y : i32
        } else {
          %y = arith.constant -1 : i32
          scf.yield %y : i32
        }
        memref.store %x, %b[%i] : !m""",
    "an inner sum": """%zero = arith.constant 0 : i32
        %s = scf.for %j = %c0 to %c3 step %c1 iter_args(%t = %zero) -> (i32) {
          %k = affine.apply affine_map<(i, j) -> ((i + j * 7) mod 100)>(%i, %j)
          %x = memref.load %a[%k] : !m
          %u = arith.addi %t, %x : i32
          scf.yield %u : i32
        }
        memref.store %s, %b[%i] : !m""",
    "a size": """%size = memref.dim %a, %c0 : !m
        %k = arith.subi %size, %next : index
        %x = memref.load %a[%k] : !m
        memref.store %x, %b[%i] : !m""",
    "a triangle": """scf.for %j = %c0 to %i step %c3 {
          %x = memref.load %a[%j] : !m
          memref.store %x, %b[%i] : !m
        }""",
}


@pytest.mark.parametrize("name", BODIES)
def test_batches_agree_with_single_iterations(name, monkeypatch):
    together = loop(BODIES[name])
    monkeypatch.setattr(batching, "_MAX_FAILURES", 0)
    np.testing.assert_array_equal(together, loop(BODIES[name]))


def test_a_dependence_is_honoured():
    np.testing.assert_array_equal(loop(BODIES["a running sum"])[0], np.cumsum(START))


def test_a_batch_does_not_hide_an_access_out_of_bounds():
    with pytest.raises(hx.CompileError, match=r":11:9: error: read out of bounds: index \[100\]"):
        loop(BODIES["a running sum"].replace("%s, %a", "%s, %b"), count=N)


def test_an_undefined_value_may_be_overwritten_but_not_left():
    before, body = "%t = memref.alloc() : !m", "%x = memref.load %t[%i] : !m\n"
    body += "memref.store %x, %b[%i] : !m"
    with pytest.raises(
        hx.CompileError, match=r":11:1: error: .* undefined value reaches arg1\[0\]"
    ):
        loop(body, before=before)
    mended = f"{body}\n%y = memref.load %a[%i] : !m\nmemref.store %y, %b[%i] : !m"
    np.testing.assert_array_equal(loop(mended, N, before)[1], START)


@pytest.mark.parametrize(
    ("use", "role"),
    [
        ("%y = memref.load %a[%k] : !m", "an address"),
        ("%c = arith.cmpi eq, %k, %i : index\nscf.if %c {}", "a condition"),
        ("scf.for %j = %c0 to %k step %c1 {}", "a loop bound"),
    ],
)
def test_an_undefined_value_may_not_steer(use, role):
    body = f"%x = memref.load %t[%i] : !m\n%k = arith.index_cast %x : i32 to index\n{use}"
    with pytest.raises(hx.CompileError, match=f"an undefined value is used as {role}"):
        loop(body, before="%t = memref.alloc() : !m")


def test_views_globals_and_affine_loops():
    text = """memref.global "private" constant @weights : memref<2xi32> = dense<[1, 100]>
    func.func @f(%a: memref<12xi32>, %b: memref<3x2xi32>) {
      %w = memref.get_global @weights : memref<2xi32>
      %m = memref.expand_shape %a [[0, 1]] output_shape [3, 4] : memref<12xi32> into memref<3x4xi32>
      %v = memref.subview %m[0, 1] [3, 2] [1, 2] : memref<3x4xi32> to memref<3x2xi32, strided<[4, 2], offset: 1>>
      affine.for %i = 0 to 3 {
        affine.for %j = 0 to 2 {
          %x = affine.load %v[2 - %i, %j] : memref<3x2xi32, strided<[4, 2], offset: 1>>
          %y = affine.load %w[%j] : memref<2xi32>
          %p = arith.muli %x, %y : i32
          affine.store %p, %b[%i, %j] : memref<3x2xi32>
        }
      }
      return
    }"""
    got = hx.run(text, [START[:12], np.zeros((3, 2), np.int32)], "loops").outputs["arg1"]
    np.testing.assert_array_equal(got, START[:12].reshape(3, 4)[::-1, 1::2] * [1, 100])


def test_an_argument_keeps_its_layout():
    text = """!m = memref<2x2xi32, strided<[1, 5], offset: 3>>
    func.func @f(%a: !m) -> i32 {
      %v = memref.reinterpret_cast %a to offset: [8], sizes: [], strides: [] : !m to memref<i32, strided<[], offset: 8>>
      %x = memref.load %v[] : memref<i32, strided<[], offset: 8>>
      return %x : i32
    }"""
    outputs = hx.run(text, [[[1, 2], [3, 4]]], "loops").outputs
    assert outputs["result0"] == 2 and outputs["arg0"].tolist() == [[1, 2], [3, 4]]


def test_a_nest_past_the_step_limit_is_refused_before_it_starts():
    with pytest.raises(hx.CompileError, match=r":8:7: error: .* steps; raise .* --max-steps"):
        loop("scf.for %j = %c0 to %n step %c1 {}", count=10**6)


@pytest.mark.parametrize(
    ("step", "message"), [("%c1", "more than 5000 steps"), ("%c0", "never ends")]
)
def test_an_endless_loop_is_stopped(step, message):
    body = """%r = scf.while (%k = %i) : (index) -> index {
      %yes = arith.cmpi sge, %k, %c0 : index  scf.condition(%yes) %k : index }
    do { ^bb0(%k: index): %l = arith.addi %k, STEP : index  scf.yield %l : index }"""
    with pytest.raises(hx.CompileError, match=message):
        loop(body.replace("STEP", step), max_steps=5000)


def test_a_loop_that_changes_only_a_shape_is_not_endless():
    text = """func.func @f(%z: f32) -> index {
      %c1 = arith.constant 1 : index
      %n = arith.constant 100 : index
      %first = tensor.splat %z[%c1] : tensor<0x?xf32>
      %r = scf.while (%t = %first) : (tensor<0x?xf32>) -> index {
        %size = tensor.dim %t, %c1 : tensor<0x?xf32>
        %more = arith.cmpi slt, %size, %n : index
        scf.condition(%more) %size : index
      } do { ^bb0(%size: index):
        %next = arith.addi %size, %c1 : index
        %wider = tensor.splat %z[%next] : tensor<0x?xf32>
        scf.yield %wider : tensor<0x?xf32>
      }
      return %r : index
    }"""
    assert hx.run(text, level="tensor").outputs["result0"] == 100


def test_the_memory_limit_counts_what_is_live():
    loop("%t = memref.alloc() : memref<1000xi32>", max_memory=10_000)
    with pytest.raises(hx.CompileError, match=r":10:9: error: .* bytes of memory.* --max-memory"):
        loop("%t = memref.alloc() : memref<1000000000000xi32>")


def test_a_chain_of_tensors_does_not_pile_up():
    steps = (f"%x{i + 1} = arith.addi %x{i}, %x0 : !t" for i in range(50))
    text = f"!t = tensor<10000xi32>\nfunc.func @f(%x0: !t) -> !t {{\n{' '.join(steps)}\nreturn %x50 : !t }}"
    report = hx.run(text, [np.ones(10000, np.int32)], "tensor", max_memory=200_000)
    assert (report.outputs["result0"] == 51).all()


def test_endless_recursion_is_refused():
    text = "func.func @f() {\n  call @f() : () -> ()\n  return\n}"
    with pytest.raises(hx.CompileError, match="2:3: error: calls are nested"):
        hx.run(text, level="loops")


CORES = """func.func @f(%out: memref<4xi64> {hfusion.result = 0 : i64}) attributes {hfusion.cores = 4 : i64} {
  %core = hivm.hir.get_block_idx -> i64
  %i = arith.index_cast %core : i64 to index
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i64
  memref.store %core, %out[%i] : memref<4xi64>
  EXTRA
  return
}"""


def test_each_core_runs():
    assert hx.run(CORES.replace("EXTRA", ""), [], "loops").outputs["result0"].tolist() == [
        0,
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(
    ("extra", "verb"),
    [
        ("memref.store %one, %out[%c0] : memref<4xi64>", "is written here and by"),
        ("%x = memref.load %out[%c0] : memref<4xi64>", "is read here and written by"),
    ],
)
def test_cores_may_not_share_an_address(extra, verb):
    message = f"7:3: error: race: element 0 of result0 {verb} core 0, in core 1"
    with pytest.raises(hx.CompileError, match=message):
        hx.run(CORES.replace("EXTRA", extra), [], "loops")


def test_a_result_must_be_written_whole():
    with pytest.raises(hx.CompileError, match=r"result0\[3\] is never written"):
        hx.run(CORES.replace("EXTRA", "").replace("= 4 :", "= 3 :"), [], "loops")
