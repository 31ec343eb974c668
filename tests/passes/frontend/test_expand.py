"""The rarer loops, branches and views, at both ends of the compiler, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl
from hfusion_xdsl import CompileError

CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 8, 16, 64))


def function(arguments, body, results=""):
    return f"func.func @f({arguments}) -> ({results}) {{\n{CONSTANTS}\n{body}\n}}"


def run(text, *inputs):
    report = hfusion_xdsl.run(text, inputs)
    assert report.matches, report
    return report


def outputs(text, *inputs):
    return list(run(text, *inputs).outputs.values())


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


def test_parallel_with_two_reductions():
    body = """%zero = arith.constant 0 : i32
    %r:2 = scf.parallel (%i, %j) = (%c1, %c0) to (%n, %c16) step (%c2, %c3) init (%zero, %zero) -> (i32, i32) {
      %v = memref.load %x[%i, %j] : memref<8x16xi32>
      scf.reduce(%v, %v : i32, i32) {
      ^bb0(%a: i32, %b: i32):
        %s = arith.addi %a, %b : i32
        scf.reduce.return %s : i32
      }, {
      ^bb0(%a: i32, %b: i32):
        %s = arith.maxsi %a, %b : i32
        scf.reduce.return %s : i32
      }
    }
    return %r#0, %r#1 : i32, i32"""
    text, x = function("%x: memref<8x16xi32>, %n: index", body, "i32, i32"), ramp(8, 16)
    for n in (0, 6):
        found, part = run(text, x, n).outputs, x[1:n:2, ::3]
        assert (found["result0"], found["result1"]) == (part.sum(), part.max(initial=0))


def test_forall_with_two_outputs_and_a_run_time_bound():
    body = """%r:2 = scf.forall (%i, %j) in (%n, 2) shared_outs(%a = %x, %b = %x) -> (!t, !t) {
      %at = arith.muli %j, %c8 : index
      %old = tensor.extract_slice %b[%i, %at] [1, 8] [1, 1] : !t to !row
      %new = arith.muli %old, %old : !row
      %back = hfusion.flip %old : !row flip_axis = 0 -> !row
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %back into %b[%i, %at] [1, 8] [1, 1] : !row into !t
        tensor.parallel_insert_slice %new into %a[%i, %at] [1, 8] [1, 1] : !row into !t
      }
    }
    return %r#0, %r#1 : !t, !t"""
    types = "!t = tensor<4x16xi32>\n!row = tensor<8xi32>\n"
    text, x = types + function("%x: !t, %n: index", body, "!t, !t"), ramp(4, 16)
    for n in (0, 3):
        squares, flips = x.copy(), x.copy()
        squares[:n] **= 2
        flips[:n] = x.reshape(4, 2, 8)[:n, :, ::-1].reshape(n, 16)
        np.testing.assert_array_equal(outputs(text, x, n), [squares, flips])


def test_a_sum_in_a_forall_may_be_reordered():
    body = """%r = scf.forall (%t) in (4) shared_outs(%out = %y) -> (tensor<4xf32>) {
      %row = tensor.extract_slice %x[%t, 0] [1, 999] [1, 1] : tensor<4x999xf32> to tensor<999xf32>
      %old = tensor.extract_slice %out[%t] [1] [1] : tensor<4xf32> to tensor<f32>
      %s = linalg.reduce { arith.addf } ins(%row : tensor<999xf32>) outs(%old : tensor<f32>) dimensions = [0]
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %s into %out[%t] [1] [1] : tensor<f32> into tensor<4xf32>
      }
    }
    return %r : tensor<4xf32>"""
    text = function("%x: tensor<4x999xf32>, %y: tensor<4xf32>", body, "tensor<4xf32>")
    x = np.random.default_rng(0).random((4, 999), np.float32)
    np.testing.assert_allclose(outputs(text, x, np.zeros(4, np.float32))[0], x.sum(1), rtol=1e-5)


def test_forall_on_memrefs_is_vector_code():
    body = """scf.forall (%i) in (64) {
      %v = memref.load %x[%i] : memref<64xi32>
      gpu.barrier
      %w = arith.addi %v, %v : i32
      memref.store %w, %x[%i] : memref<64xi32>
    }
    return"""
    report = run(function("%x: memref<64xi32>", body), ramp(64))
    np.testing.assert_array_equal(report.outputs["arg0"], 2 * ramp(64))
    assert not report.remarks


def test_a_long_switch():
    cases = "\n".join(
        f"case {3 * n - 5} {{ %v = arith.constant {n} : i32\n scf.yield %v : i32 }}"
        for n in range(70)
    )
    body = f"""%r = scf.index_switch %k -> i32 {cases}
    default {{ %v = arith.constant -1 : i32\n scf.yield %v : i32 }}
    return %r : i32"""
    lowered = hfusion_xdsl.compile(function("%k: index", body, "i32"))
    lowered = hfusion_xdsl.parse(hfusion_xdsl.to_mlir(lowered))
    found = [hfusion_xdsl.run(lowered, [k]).outputs["result0"] for k in (-5, -4, 100, 202, 205)]
    assert found == [0, -1, 35, 69, -1]


def test_affine_if_yields_a_tensor():
    body = """%r = affine.if affine_set<(i)[n] : (i - n == 0, i - 1 >= 0)>(%c2)[%n] -> !t {
      %back = hfusion.flip %x : !t flip_axis = 0 -> !t
      affine.yield %back : !t
    } else {
      affine.yield %x : !t
    }
    return %r : !t"""
    text, x = "!t = tensor<8xi32>\n" + function("%x: !t, %n: index", body, "!t"), ramp(8)
    np.testing.assert_array_equal([outputs(text, x, n)[0] for n in (1, 2, 3)], [x, x[::-1], x])


def test_a_transposed_window_of_run_time_size():
    body = """%w = memref.subview %x[1, 2] [%n, 4] [1, 2] : memref<8x16xi32> to memref<?x4xi32, strided<[16, 2], offset: 18>>
    %t = memref.transpose %w (i, j) -> (j, i) : memref<?x4xi32, strided<[16, 2], offset: 18>> to !t
    %b, %o, %s:2, %d:2 = memref.extract_strided_metadata %t : !t -> memref<i32>, index, index, index, index, index
    memref.copy %t, %y : !t to memref<4x?xi32>
    return %o, %s#1, %d#0 : index, index, index"""
    arguments = "%x: memref<8x16xi32>, %y: memref<4x?xi32>, %n: index"
    text = "!t = memref<4x?xi32, strided<[2, 16], offset: 18>>\n"
    text += function(arguments, body, "index, index, index")
    found = run(text, x := ramp(8, 16), ramp(4, 5), 5).outputs
    np.testing.assert_array_equal(found["arg1"], x[1:6, 2:10:2].T)
    assert [found[f"result{n}"] for n in range(3)] == [18, 5, 2]


VIEWS = function(
    "%x: memref<16xi32>, %y: memref<2x8xi32>, %z: memref<8xf16>",
    """%pool = memref.alloc() : memref<128xi8>
    %a = memref.view %pool[%c0][] : memref<128xi8> to memref<16xi32>
    %b = memref.view %pool[%c0][] : memref<128xi8> to memref<2x8xi32>
    %c = memref.view %pool[SHIFT][%c8] : memref<128xi8> to memref<?xf16>
    memref.copy %x, %a : memref<16xi32> to memref<16xi32>
    memref.copy %z, %c : memref<8xf16> to memref<?xf16>
    memref.copy %b, %y : memref<2x8xi32> to memref<2x8xi32>
    return""",
)


def test_views_that_carve_up_a_buffer():
    inputs = ramp(16) + 7, ramp(2, 8), np.ones(8, np.float16)
    found = run(VIEWS.replace("SHIFT", "%c64"), *inputs).outputs
    np.testing.assert_array_equal(found["arg1"], ramp(2, 8) + 7)


def test_views_that_overlap_as_two_types_are_refused():
    with pytest.raises(CompileError, match=r":11:\d+: error: cannot lower 'memref.view': views"):
        hfusion_xdsl.compile(VIEWS.replace("SHIFT", "%c16"))


def generic(maps, operands, body, kinds="pp"):
    maps = ", ".join(f"affine_map<(i, j) -> ({each})>" for each in maps)
    kinds = ", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)
    return f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {operands} {{
    {body}
    }}"""


def test_generic_into_several_memrefs_one_of_which_it_reads():
    body = generic(
        ["j, i", "i, j", "i, j"],
        "ins(%x : !m) outs(%x, %y : !m, !m)",
        "^bb0(%a: i32, %b: i32, %c: i32):\n%s = arith.addi %b, %c : i32\nlinalg.yield %a, %s : i32, i32",
    )
    text, x = "!m = memref<?x?xi32>\n" + function("%x: !m, %y: !m", body + "\nreturn"), ramp(9, 9)
    np.testing.assert_array_equal(outputs(text, x, 100 * x), [x.T, 101 * x])


def test_a_generic_in_a_generic_keeps_its_own_index():
    loop = '{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}'
    body = f"""%e = tensor.empty() : tensor<8xi32>
    %r = linalg.generic {loop} outs(%x : tensor<4xi32>) {{
    ^bb0(%outer: i32):
      %t = linalg.generic {loop} outs(%e : tensor<8xi32>) {{
      ^bb0(%unused: i32):
        %k = linalg.index 0 : index
        %n = arith.index_cast %k : index to i32
        %p = arith.muli %n, %outer : i32
        linalg.yield %p : i32
      }} -> tensor<8xi32>
      %v = tensor.extract %t[%c3] : tensor<8xi32>
      linalg.yield %v : i32
    }} -> tensor<4xi32>
    return %r : tensor<4xi32>"""
    code = hfusion_xdsl.compile(function("%x: tensor<4xi32>", body, "tensor<4xi32>"))
    assert np.array_equal(hfusion_xdsl.run(code, [ramp(4)]).outputs["result0"], 3 * ramp(4))


def test_generic_whose_outputs_have_their_own_maps():
    body = generic(
        ["i, j", "j, i", "2 * i + 1, j, j"],
        "ins(%x : tensor<3x5xi32>) outs(%y, %z : tensor<5x3xi32>, tensor<6x5x5xi32>)",
        """^bb0(%a: i32, %b: i32, %c: i32):
        %j = linalg.index 1 : index
        %n = arith.index_cast %j : index to i32
        %s = arith.addi %n, %c : i32
        linalg.yield %a, %s : i32, i32""",
    )
    types = "tensor<5x3xi32>, tensor<6x5x5xi32>"
    arguments = "%x: tensor<3x5xi32>, %y: tensor<5x3xi32>, %z: tensor<6x5x5xi32>"
    text = function(arguments, f"%r:2 = {body} -> ({types})\nreturn %r#0, %r#1 : {types}", types)
    turned, diagonal = outputs(text, ramp(3, 5), ramp(5, 3), z := ramp(6, 5, 5))
    z[1::2] += np.diag(ramp(5))
    np.testing.assert_array_equal(turned, ramp(3, 5).T)
    np.testing.assert_array_equal(diagonal, z)


@pytest.mark.parametrize("kinds", ["pp", "pr"])
@pytest.mark.parametrize(
    ("guarded", "meaning"),
    [
        ("arith.muli %a, %a : i32", lambda a: a * a),
        ("arith.divsi %sixty, %a : i32", lambda a: 60 // a),
        ("tensor.extract %x[%c1, %at] : !t", lambda a: ramp(4, 8)[1, a - 1] % 9),
    ],
)
def test_generic_with_a_branch(guarded, meaning, kinds):
    out, index = ("!t", "i, j") if kinds == "pp" else ("tensor<4xi32>", "i")
    body = generic(
        ["i, j", index],
        f"ins(%x : !t) outs(%y : {out})",
        f"""^bb0(%a: i32, %b: i32):
        %zero = arith.constant 0 : i32
        %sixty = arith.constant 60 : i32
        %next = arith.index_cast %a : i32 to index
        %at = arith.subi %next, %c1 : index
        %ok = arith.cmpi sgt, %a, %zero : i32
        %v = scf.if %ok -> (i32) {{
          %w = {guarded}
          scf.yield %w : i32
        }} else {{
          scf.yield %sixty : i32
        }}
        %s = arith.addi %v, %b : i32
        linalg.yield %s : i32""",
        kinds,
    )
    text = function(f"%x: !t, %y: {out}", f"%r = {body} -> {out}\nreturn %r : {out}", out)
    x, y = ramp(4, 8) % 9, ramp(4, 8) if kinds == "pp" else ramp(4)
    terms = np.where(x > 0, meaning(np.maximum(x, 1)), 60)
    (found,) = outputs("!t = tensor<4x8xi32>\n" + text, x, y)
    np.testing.assert_array_equal(found, y + (terms if kinds == "pp" else terms.sum(1)))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("f32", np.float32),
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("f8E5M2", ml_dtypes.float8_e5m2),
    ],
)
def test_classes_of_floats(name, dtype):
    tiny = float(ml_dtypes.finfo(dtype).smallest_normal)
    x = np.array([0, tiny / 2, -tiny, 3, np.inf, -np.inf, np.nan], dtype)
    classes = {"isnan": [6], "isinf": [4, 5], "isfinite": [0, 1, 2, 3], "isnormal": [2, 3]}
    types = ", ".join(["tensor<7xi1>"] * 4)
    body = "\n".join(f"%{op} = math.{op} %x : tensor<7x{name}>" for op in classes)
    body += f"\nreturn {', '.join(f'%{op}' for op in classes)} : {types}"
    found = outputs(function(f"%x: tensor<7x{name}>", body, types), x)
    assert [np.flatnonzero(each).tolist() for each in found] == list(classes.values())


def test_newer_math_on_scalars_becomes_older_ops():
    body = """%r = math.clampf %x to [%low, %high] : f32
    %nan = math.isnan %r : f32
    return %r, %nan : f32, i1"""
    text = function("%x: f32, %low: f32, %high: f32", body, "f32, i1")
    assert outputs(text, 5.0, -1.0, 2.0) == [2, False]
    assert outputs(text, np.nan, -1.0, 2.0)[1]
    assert "math." not in hfusion_xdsl.to_mlir(hfusion_xdsl.compile(text))
