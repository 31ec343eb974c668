"""The tensor level against NumPy."""

import math

import numpy as np
import pytest
from xdsl.dialects import arith, tensor

import hfusion_xdsl as hx
from hfusion_xdsl.dialects import ave, hfusion, upstream
from hfusion_xdsl.execution import can_run

NAMES = {"float32": "f32", "float16": "f16", "bool": "i1"}
X = np.arange(12, dtype=np.float32).reshape(3, 4) - 4.5


def type_of(array):
    element = NAMES.get(array.dtype.name, f"i{8 * array.itemsize}")
    return f"tensor<{''.join(f'{n}x' for n in array.shape)}{element}>"


def evaluate(body, result, *arrays, types=None, extra=""):
    """Run a body that reads %a, %b, ... of types !a, !b, ... and defines %r of type !r."""
    types = types or [type_of(array) for array in arrays]
    aliases = "".join(f"!{n} = {t}\n" for n, t in [*zip("abc", types), ("r", result)])
    arguments = ", ".join(f"%{n}: !{n}" for n in "abc"[: len(arrays)])
    text = f"{aliases}{extra}\nfunc.func @main({arguments}) -> !r {{\n{body}\nreturn %r : !r\n}}"
    return hx.run(text, arrays, "tensor").outputs["result0"]


def check(body, want, *arrays, **options):
    np.testing.assert_array_equal(
        evaluate(body, type_of(want), *arrays, **options), want, strict=True
    )


def structured(op, count):
    names = "abc"[:count]
    operands = f"{', '.join(f'%{n}' for n in names)} : {', '.join(f'!{n}' for n in names)}"
    return f"%e = tensor.empty() : !r\n%r = {op} ins({operands}) outs(%e : !r) -> !r"


def test_moves():
    check("%r = hfusion.flip %a : !a flip_axis = -2 -> !r", X[::-1], X)
    check("%r = hfusion.deinterleave %a channel<1> : !a -> !r", X[:, 1::2], X)
    check("%r = hfusion.interleave %a, %b : !a, !b -> !r", X, X[:, ::2], X[:, 1::2])
    check("%r = tensor.concat dim(1) %a, %b : (!a, !b) -> !r", X, X[:, :1], X[:, 1:])
    check("%r = tensor.extract_slice %a[1, 1] [1, 2] [1, 2] : !a to !r", X[1, 1::2], X)


def test_a_gather_miss_keeps_init():
    index = np.array([[3, -1], [2**32 + 3, 0], [4, 1]])
    init = np.full((3, 2), 99, np.float32)
    want = np.array([[X[0, 3], 99], [99, X[1, 0]], [99, X[2, 1]]], np.float32)
    body = "%r = hfusion.gather ins(%a, %b : !a, !b) outs(%c : !c) axis = 1 -> !r"
    check(body, want, X, index, init)


def test_memref_forms_write_their_output():
    text = """func.func @f(%x: memref<4xi8>, %at: memref<3xi32>, %out: memref<3xi8>) {
      %three = arith.constant 3 : index
      %back = arith.constant -1 : index
      hfusion.arange offset[%three] strides[%back] outs(%at : memref<3xi32>)
      hfusion.gather ins(%x, %at : memref<4xi8>, memref<3xi32>) outs(%out : memref<3xi8>) axis = 0
      return
    }"""
    outputs = hx.run(text, [[5, 6, 7, 8], [0] * 3, [0] * 3], "tensor").outputs
    assert outputs["arg2"].tolist() == [8, 7, 6]


def test_pad_with_a_value_that_depends_on_the_position():
    body = """%r = tensor.pad %a low[2] high[1] {
      ^bb0(%i: index):
        %v = arith.index_cast %i : index to i32
        tensor.yield %v : i32
    } : !a to !r"""
    check(body, np.int32([0, 1, 70, 80, 4]), np.int32([70, 80]))


POSITIVE = np.float32([0.3, 1, 2.5, 8])
UNARY = {
    **{f: getattr(np, f) for f in ("sqrt", "tanh", "sin", "cos", "tan", "atan", "log2", "log10")},
    **{f: getattr(np, f) for f in ("log1p", "exp2", "expm1", "exp", "log", "abs", "ceil", "floor")},
    **dict.fromkeys(("rec", "reciprocal"), np.reciprocal),
    "relu": lambda x: np.maximum(x, 0),
    "rsqrt": lambda x: x**-0.5,
    "erf": np.vectorize(math.erf),
    "ilogb": lambda x: np.floor(np.log2(x)),
    "negf": np.negative,
    "round": lambda x: np.floor(x + 0.5),
    "square": np.square,
    "vnot": np.invert,
    "absi": np.abs,
}
BINARY = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "powf": np.power, "mod": np.fmod},
    **dict.fromkeys(("div", "divfhp"), np.divide),
    **dict.fromkeys(("maxf", "maxnumf", "max_signed"), np.maximum),
    **dict.fromkeys(("minf", "minnumf", "min_signed"), np.minimum),
    "ldexp": lambda x, y: x * 2**y,
}
ON_INTEGERS = {
    **{"vor": np.bitwise_or, "vand": np.bitwise_and, "vxor": np.bitwise_xor, "powi": np.power},
    **{"shli": np.left_shift, "shrsi": np.right_shift, "floordivsi": np.floor_divide},
    "ceildivsi": lambda a, b: -(-a // b),
    "shrui": lambda a, b: a.view("u4") >> b.view("u4"),
    "modui": lambda a, b: a.view("u4") % b.view("u4"),
    "div_unsigned": lambda a, b: a.view("u4") // b.view("u4"),
    "ceildivui": lambda a, b: -(-a.view("u4").astype(int) // b),
    "max_unsigned": lambda a, b: np.maximum(a.view("u4"), b.view("u4")),
    "min_unsigned": lambda a, b: np.minimum(a.view("u4"), b.view("u4")),
}
INTEGERS = np.int32([-7, 9, 100, -1]), np.int32([2, 3, 1, 5])


@pytest.mark.parametrize(
    ("dialect", "function"),
    [*(("hfusion", f) for f in hfusion.UnaryFn), *(("linalg", f) for f in upstream.UnaryFn)],
)
def test_every_unary_function(dialect, function):
    x = INTEGERS[0] if function in ("vnot", "absi") else POSITIVE
    op = f"{dialect}.elemwise_unary {{fun = #{dialect}.unary_fn<{function}>}}"
    np.testing.assert_allclose(evaluate(structured(op, 1), type_of(x), x), UNARY[function](x), 1e-6)


@pytest.mark.parametrize(
    ("dialect", "function"),
    [*(("hfusion", f) for f in hfusion.BinaryFn), *(("linalg", f) for f in upstream.BinaryFn)],
)
def test_every_binary_function(dialect, function):
    a, b = INTEGERS if function in ON_INTEGERS else (POSITIVE, POSITIVE[::-1])
    op = f"{dialect}.elemwise_binary {{fun = #{dialect}.binary_fn<{function}>}}"
    want = (BINARY | ON_INTEGERS)[function](a, b).astype(a.dtype)
    got = evaluate(structured(op, 2), type_of(a), a, b)
    np.testing.assert_allclose(got, want, 0 if function in ON_INTEGERS else 1e-6)


def test_compare_with_a_scalar_and_nan():
    x, types = np.float32([1, 2, np.nan]), ["tensor<3xf32>", "f32"]
    for function, want in (("vne", [True, False, True]), ("vge", [False, True, False])):
        op = f"hfusion.compare {{compare_fn = #hfusion.compare_fn<{function}>}}"
        check(structured(op, 2), np.array(want), x, 2.0, types=types)


@pytest.mark.parametrize(
    ("attributes", "source", "want"),
    [
        ("round_mode = #hfusion.round_mode<floor>", np.float32([-0.5, 1e9]), np.int8([-1, 127])),
        ("round_mode = #hfusion.round_mode<truncwithoverflow>", np.float32([300.7]), np.int8([44])),
        ("", np.int32([300, -300]), np.int8([44, -44])),
        ("enable_saturate = true", np.int32([300, -300]), np.int8([127, -128])),
        ("cast = #hfusion.type_fn<cast_unsigned>", np.int8([-1]), np.float16([255])),
        ("", np.array([True, False]), np.int32([1, 0])),
        ("", np.float32([0.25, -0.0, np.nan]), np.array([True, False, True])),
        ("", np.float32([2.5, 3.5]), np.float32([2, 4])),
    ],
)
def test_casts(attributes, source, want):
    check(structured(f"hfusion.cast {{{attributes}}}", 1), want, source)


@pytest.mark.parametrize(
    ("op", "function"), [("addf", np.add), ("maximumf", np.maximum), ("mulf", np.multiply)]
)
def test_reduce(op, function):
    init = np.float32([1, 2, 3, 4])
    body = f"%r = linalg.reduce {{ arith.{op} }} ins(%a : !a) outs(%b : !b) dimensions = [0]"
    check(body, function(init, function.reduce(X, 0)), X, init)


def test_reduce_with_any_region_folds_in_order():
    body = """%r = linalg.reduce ins(%a : !a) outs(%b : !b) dimensions = [1] (%x: f32, %sum: f32) {
      %twice = arith.addf %sum, %sum : f32
      %next = arith.addf %twice, %x : f32
      linalg.yield %next : f32
    }"""
    check(body, X @ np.float32([8, 4, 2, 1]), X, np.zeros(3, np.float32))


def test_generic_with_a_reduction_and_indices():
    body = """%r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : !a) outs(%b : !b) {
      ^bb0(%x: i64, %sum: i64):
        %j = linalg.index 1 : index
        %weight = arith.index_cast %j : index to i64
        %term = arith.muli %x, %weight : i64
        %next = arith.addi %sum, %term : i64
        linalg.yield %next : i64
    } -> !r"""
    a = np.arange(12).reshape(3, 4)
    check(body, np.arange(3) @ a + 1, a, np.ones(4, np.int64))


def test_tritons_calls():
    extra = "func.func private @triton_flip_0(!a, i64) -> !a\nfunc.func private @__hmf_recipf(f32) -> f32"
    body = """%axis = arith.constant 1 : i64
    %f = call @triton_flip_0(%a, %axis) : (!a, i64) -> !a
    %r = linalg.map ins(%f : !a) outs(%f : !a) (%x: f32) {
      %y = func.call @__hmf_recipf(%x) : (f32) -> f32
      linalg.yield %y : f32
    }"""
    check(body, 1 / X[:, ::-1], X, extra=extra)


def test_to_tensor_takes_a_snapshot():
    body = """%m = bufferization.to_memref %a : memref<3x4xf32>
    %r = bufferization.to_tensor %m restrict : memref<3x4xf32>
    %zero = arith.constant 0.0 : f32
    linalg.fill ins(%zero : f32) outs(%m : memref<3x4xf32>)"""
    check(body, X, X)


def test_undefined_elements_travel_with_values():
    body = """%e = tensor.empty() : tensor<4xf32>
    %half = tensor.insert_slice %a into %e[0] [2] [1] : !a into tensor<4xf32>
    %sum = arith.addf %half, %half : tensor<4xf32>
    %f = hfusion.flip %sum : tensor<4xf32> flip_axis = 0 -> tensor<4xf32>
    %r = tensor.extract_slice %f[START] [2] [1] : tensor<4xf32> to !r"""
    check(body.replace("START", "2"), np.float32([4, 2]), np.float32([1, 2]))
    with pytest.raises(hx.CompileError, match=r"undefined value reaches result0\[0\]"):
        check(body.replace("START", "1"), np.float32([4, 2]), np.float32([1, 2]))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%r = hfusion.deinterleave %a channel<0> : !a -> !r", "even last dim, but it is 3"),
        ("%r = hfusion.interleave %a, %b : !a, !b -> !r", "has shape 4, but 3 is needed"),
        ("%r = arith.addf %a, %b : !a", "has shape 4, but 3 is needed"),
        ("%r = tensor.extract_slice %b[1] [%c] [1] : !b to !r", "indices 1 to 4 of dim 0"),
    ],
)
def test_shape_faults_at_run_time_are_located(body, message):
    types = ["tensor<?xf32>", "tensor<?xf32>", "index"]
    with pytest.raises(hx.CompileError, match=rf"<input>:7:1: error: .*{message}"):
        evaluate(body, types[0], X[:, 0], X[0], 4, types=types)


def test_an_op_that_cannot_run_says_so():
    body = "%r = hfusion.group_matmul ins(%a, %b, %c : !a, !b, !c) outs(%b : !b) -> !r"
    square = np.zeros((2, 2), np.float32)
    with pytest.raises(
        hx.CompileError, match=r"7:1: error: 'hfusion\.group_matmul' can be read but"
    ):
        evaluate(body, "tensor<2x2xf32>", square[None], square, np.int32([2]))
    assert not can_run(hfusion.GroupMatmulOp)
    assert all(map(can_run, (hfusion.FlipOp, arith.AddfOp, tensor.PadOp, ave.VLoadOp)))
