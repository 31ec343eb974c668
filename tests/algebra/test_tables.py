"""What the tables say of each scalar op and named function, against NumPy."""

import math

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.algebra.functions import COMPARE_FUNCTIONS, FUNCTIONS, LIBRARY, arity_of
from hfusion_xdsl.algebra.ops import PREDICATES, SCALAR_OPS
from hfusion_xdsl.dialects import hfusion, upstream
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.engine.dtypes import bits

INTEGERS = np.int8([0, 1, -1, 2, 7, -7, 100, 127, -128])
FLOATS = np.float32([0.0, -0.0, 0.1, 0.2, 0.3, -2.5, 1e30, np.inf, -np.inf, np.nan])


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def grid(op, count):
    values = FLOATS if op.takes == "floats" else INTEGERS
    return [each.ravel() for each in np.meshgrid(*[values] * count)]


def same(a, b):
    return ((bits(a) == bits(b)) | ((a != a) & (b != b))).all()


def having(column, absent=None):
    ops = [op for op in SCALAR_OPS.values() if getattr(op, column) is not absent]
    return pytest.mark.parametrize("op", ops, ids=[op.name for op in ops])


def test_each_op_has_a_meaning():
    for name, op in SCALAR_OPS.items():
        for predicate in () if name in scalar_ops.CASTS else PREDICATES.get(name, [""]):
            operands = grid(op, op.arity)
            assert scalar_ops.kernel_of(name, predicate)(*operands).shape == operands[0].shape


@having("identity")
def test_an_op_with_an_identity_may_be_reordered(op):
    apply, (a, b, c) = scalar_ops.kernel_of(op.name), grid(op, 3)
    identity = np.full_like(a, op.identity(8 * a.itemsize))
    assert same(apply(a, identity), a) and same(apply(a, b), apply(b, a))
    assert same(apply(apply(a, b), c), apply(a, apply(b, c))) != op.order_matters


@having("right_unit")
def test_right_units(op):
    assert same(
        scalar_ops.kernel_of(op.name)(INTEGERS, np.full_like(INTEGERS, op.right_unit)), INTEGERS
    )


@having("on_constants")
def test_constants_fold_as_they_run(op):
    a, b = grid(op, 2)
    folded = np.array(list(map(op.on_constants, a.tolist(), b.tolist()))).astype(np.int8)
    assert same(scalar_ops.kernel_of(op.name)(a, b), folded)


def test_the_ops_that_may_trap_are_those_that_divide_by_zero():
    def divides(op):
        try:
            with np.errstate(all="ignore", divide="raise", invalid="raise"):
                scalar_ops.kernel_of(op.name)(INTEGERS, np.zeros_like(INTEGERS))
        except FloatingPointError:
            return True
        return False

    binary = [op for op in SCALAR_OPS.values() if (op.arity, op.takes) == (2, "integers")]
    binary = [op for op in binary if op.name not in PREDICATES]
    assert [op for op in binary if divides(op)] == [op for op in SCALAR_OPS.values() if op.may_trap]


@having("keeps_nan", False)
def test_nan_payloads_are_kept(op):
    signalling = np.uint32([0x7F800123]).view(np.float32)
    result = scalar_ops.kernel_of(op.name)(*[signalling] * op.arity)
    assert bits(result) & 0x7FFFFFFF == 0x7F800123


def unsigned(function):
    return lambda *xs: function(*(x.view(np.uint32) for x in xs)).view(np.int32)


def on_bits(function):
    return lambda *xs: function(*(x.view(np.int32) for x in xs)).view(np.float32)


def truncated(a, b):
    return np.trunc(a / b)


SAME_IN_NUMPY = "ceil floor sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan atan tanh"
BOTH = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "mod": np.fmod,
    "max_signed": np.maximum,
    "min_signed": np.minimum,
    "abs": np.abs,
    "negf": np.negative,
    "square": np.square,
    "relu": lambda x: np.maximum(x, 0),
    "fma": lambda a, b, c: a * b + c,
}
BITWISE = {"vand": np.bitwise_and, "vor": np.bitwise_or, "vxor": np.bitwise_xor, "vnot": np.invert}
ON_FLOATS = {
    **BOTH,
    **{name: getattr(np, name) for name in SAME_IN_NUMPY.split()},
    **{name: on_bits(function) for name, function in BITWISE.items()},
    **dict.fromkeys(("div", "divfhp"), np.divide),
    **dict.fromkeys(("rec", "reciprocal"), np.reciprocal),
    **dict.fromkeys(("maxf", "max_unsigned"), np.maximum),
    **dict.fromkeys(("minf", "min_unsigned"), np.minimum),
    "modui": np.fmod,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    "powf": np.power,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "rsqrt": lambda x: x**-0.5,
    "erf": np.vectorize(math.erf),
    "ilogb": lambda x: np.floor(np.log2(abs(x))),
    "ldexp": lambda a, b: a * 2**b,
}
ON_INTEGERS = {
    **BOTH,
    **BITWISE,
    "div": truncated,
    "rec": lambda x: truncated(1, x),
    "div_unsigned": unsigned(np.floor_divide),
    "floordivsi": np.floor_divide,
    "ceildivsi": lambda a, b: np.ceil(a / b),
    "ceildivui": unsigned(lambda a, b: a // b + (a % b > 0)),
    "modui": unsigned(np.mod),
    "max_unsigned": unsigned(np.maximum),
    "min_unsigned": unsigned(np.minimum),
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "shrui": unsigned(np.right_shift),
    "absi": np.abs,
    "powi": np.power,
}
HOLDERS = {
    "hfusion.elemwise_unary {fun = #hfusion.unary_fn": (hfusion.UnaryFn, 1),
    "hfusion.elemwise_binary {fun = #hfusion.binary_fn": (hfusion.BinaryFn, 2),
    "hfusion.elemwise_ternary {fun = #hfusion.ternary_fn": (hfusion.TernaryFn, 3),
    "linalg.elemwise_unary {fun = #linalg.unary_fn": (upstream.UnaryFn, 1),
    "linalg.elemwise_binary {fun = #linalg.binary_fn": (upstream.BinaryFn, 2),
}
X = {
    "f32": np.float32([[0.3, -2.5, 2.5, 7, np.nan, 1], [2, 3, -1.5, 0.5, 1, np.nan], [1] * 6]),
    "i32": np.int32([[7, -7, 1, -1, 100, -100], [2, 2, 5, 3, 3, 4], [1, 2, 3, 4, 5, 6]]),
}


def check(type, lines, expected, declarations="", result=None):
    """Each line defines a tensor from %x0, %x1 and %x2. The reference and the loops must agree."""
    results = ", ".join(["!r"] * len(lines))
    report = hx.run(
        f"""!t = tensor<6x{type}>
        !r = tensor<6x{result or type}>
        {declarations}
        func.func @f(%x0: !t, %x1: !t, %x2: !t) -> ({results}) {{
          %e = tensor.empty() : !r
          {chr(10).join(f"%{n} = {line}" for n, line in enumerate(lines))}
          return {", ".join(f"%{n}" for n in range(len(lines)))} : {results}
        }}""",
        list(X[type]),
        "loops",
    )
    assert report.matches and report.reference == "tensor", report
    for n, (line, want) in enumerate(zip(lines, expected, strict=True)):
        np.testing.assert_allclose(
            report.outputs[f"result{n}"], want, 1e-6 * (type == "f32"), err_msg=line
        )


def ins(count):
    return f"ins({', '.join(f'%x{n}' for n in range(count))} : {', '.join(['!t'] * count)}) outs(%e : !r)"


def test_the_table_has_every_function_and_so_has_this_file():
    names = {str(name) for enum, _ in HOLDERS.values() for name in enum} - {"select"}
    assert set(FUNCTIONS) == names == {*ON_FLOATS, *ON_INTEGERS}
    assert set(COMPARE_FUNCTIONS) == set(hfusion.CompareFn)


@pytest.mark.parametrize(("type", "meanings"), [("f32", ON_FLOATS), ("i32", ON_INTEGERS)])
def test_named_functions(type, meanings):
    uses = [
        (f"{op}<{name}>}} {ins(count)} -> !r", meanings[name](*X[type][:count]))
        for op, (enum, count) in HOLDERS.items()
        for name in enum
        if name in meanings
    ]
    check(type, *zip(*uses))


@pytest.mark.parametrize("type", X)
def test_comparisons(type):
    a, b, _ = X[type]
    orders = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
    u, v = (a, b) if type == "f32" else (a.view(np.uint32), b.view(np.uint32))
    expected = {"veq": a == b, "vne": a != b}
    for name, order in orders.items():
        expected |= {f"v{name}": order(a, b), f"vu{name}": order(u, v)}
    lines = [
        f"hfusion.compare {{compare_fn = #hfusion.compare_fn<{name}>}} {ins(2)} -> !r"
        for name in expected
    ]
    check(type, lines, expected.values(), result="i1")


IN_A_MAP = "linalg.map {{ func.call {{callee = @{name}}} }} {ins}"
AMONG_OTHER_OPS = """linalg.map {ins} ({arguments}) {{
  %r = func.call @{name}({values}) : ({types}) -> {result}
  %true = arith.constant true
  %same = arith.select %true, %r, %r : {result}
  linalg.yield %same : {result}
}}"""


def check_library(form, meanings, type, result):
    declarations, lines, expected = "", [], []
    for name, meaning in meanings.items():
        count = arity_of(LIBRARY[name])
        values, types = [f"%v{n}" for n in range(count)], ", ".join([type] * count)
        declarations += f"func.func private @{name}({types}) -> {result}\n"
        arguments, values = ", ".join(f"{v}: {type}" for v in values), ", ".join(values)
        lines.append(
            form.format(
                name=name,
                ins=ins(count),
                arguments=arguments,
                values=values,
                types=types,
                result=result,
            )
        )
        expected.append(meaning(*X[type][:count]))
    check(type, lines, expected, declarations, result)


@pytest.mark.parametrize("form", [IN_A_MAP, AMONG_OTHER_OPS], ids=["alone", "among others"])
def test_each_library_function_runs_and_is_lowered(form):
    known = ON_FLOATS | {"recip": np.reciprocal, "pow": np.power}
    known["nearbyint"] = np.rint
    stems = [name[6:-2] for name in LIBRARY if name.endswith("Dh")]
    floats = {f"__hmf_{stem}f": known.get(stem) or getattr(np, stem) for stem in stems}
    tests = {f"__hmf_{name}": getattr(np, name) for name in ("isnan", "isinf", "isfinite")}
    assert len(LIBRARY) == 6 * len(floats) + len(tests) + 2
    check_library(form, floats, "f32", "f32")
    check_library(form, tests, "f32", "i1")
    check_library(form, {"__hmf_powi": np.power}, "i32", "i32")


def test_ldexp_does_not_overflow_in_its_power_of_two():
    text = """func.func private @__hmf_ldexpDh(f16, i32) -> f16
    func.func @f(%x: f16, %n: i32) -> f16 {
      %r = func.call @__hmf_ldexpDh(%x, %n) : (f16, i32) -> f16
      return %r : f16
    }"""
    for lowered in (text, hx.apply(text, "convert-triton-to-hfusion")):
        assert hx.run(lowered, [2**-10, 20], "tensor").outputs["result0"] == 1024


def test_a_library_call_with_too_few_arguments_is_an_error():
    text = """func.func private @__hmf_powf(f32) -> f32
    func.func @f(%x: f32) -> f32 {
      %r = func.call @__hmf_powf(%x) : (f32) -> f32
      return %r : f32
    }"""
    for action in (hx.run, hx.compile):
        with pytest.raises(hx.CompileError, match=":3:7: error"):
            action(text)
