"""Division, wide products, i64 and f8 in vector code, against Python's integers and NumPy."""

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl as hx
from support.vendor import lowering_fault, needs_vendor

F8 = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
DTYPES = {f"i{n}": np.dtype(f"i{n // 8}") for n in (8, 16, 32, 64)} | F8
DTYPES |= {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32}
NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def truncated(a, b):
    return abs(a) // abs(b) * np.where((a < 0) != (b < 0), -1, 1)


DIVISIONS = {
    "divsi": truncated,
    "remsi": lambda a, b: a - truncated(a, b) * b,
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "divui": lambda a, b: a // b,
    "remui": lambda a, b: a % b,
    "ceildivui": lambda a, b: -(-a // b),
}


def wrapped(values, type):
    return np.array(np.asarray(values, object) % 2**64, np.uint64).astype(DTYPES[type])


def exact(array, signed=True):
    return (array if signed else array.view(f"u{array.itemsize}")).astype(object)


def edges(type):
    bits = int(type[1:])
    powers = {0, 3, bits // 2, bits * 3 // 4, bits - 2, bits - 1}
    near = [sign * (2**p + d) for p in powers for d in (-1, 0, 1) for sign in (1, -1)]
    return np.unique(wrapped([*near, 3, 1000003, 0x5555555555555555], type))


def pairs(a, b):
    return np.repeat(a, len(b)), np.tile(b, len(a))


def run(lines, arrays, results, **options):
    """Line `k` defines `%rk`. `!f32` and the like are tensors, and `!t` is the first argument's."""
    n, first = len(arrays[0]), NAMES[arrays[0].dtype]
    aliases = "".join(f"!{name} = tensor<{n}x{name}>\n" for name in DTYPES)
    types = [("!" if array.ndim else "") + NAMES[array.dtype] for array in arrays]
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abc", types))
    returned = ", ".join(f"!{type}" for type in results)
    values, body = ", ".join(f"%r{k}" for k in range(len(results))), "\n".join(lines)
    text = f"""{aliases}!t = tensor<{n}x{first}>
    func.func @f({arguments}) -> ({returned}) {{\n{body}\nreturn {values} : {returned}\n}}"""
    report = hx.run(text, list(arrays), **options)
    assert report.matches, report.mismatch
    assert not report.remarks, report.remarks
    return [report.outputs[f"result{k}"] for k in range(len(results))], report


def check_divisions(a, b, setup="", divisor="%b", names=tuple(DIVISIONS)):
    type = NAMES[a.dtype]
    lines = [setup, *(f"%r{k} = arith.{name} %a, {divisor} : !t" for k, name in enumerate(names))]
    results, report = run(lines, [a, b], [type] * len(names))
    for name, result in zip(names, results):
        x, y = (exact(each, name.endswith("si")) for each in (a, np.broadcast_to(b, a.shape)))
        np.testing.assert_array_equal(result, wrapped(DIVISIONS[name](x, y), type), name)
    return report


def around_multiples(divisor, type):
    """The edges, and the values on each side of the multiples that are next to them."""
    ends = [*exact(edges(type)), *exact(edges(type), signed=False)]
    sizes = {abs(divisor), divisor % 2 ** int(type[1:])}
    near = [end // size * size + d for end in ends for size in sizes for d in (-1, 0, 1)]
    return np.unique(wrapped(ends + near, type))


@pytest.mark.parametrize(
    ("type", "names"),
    [("i16", ["divsi", "divui"]), ("i32", list(DIVISIONS)), ("i64", ["divsi"]), ("i64", ["divui"])],
)
def test_division_by_each_lane(type, names):
    values = edges(type)
    check_divisions(*pairs(values, values[values != 0]), names=names)


@pytest.mark.parametrize("type", ["i32", "i64"])
def test_remainders_next_to_a_multiple_of_each_lane(type):
    divisors = [d for d in exact(edges(type)) if d]
    a = [around_multiples(divisor, type)[::5] for divisor in divisors]
    b = np.repeat(wrapped(divisors, type), list(map(len, a)))
    check_divisions(np.concatenate(a), b, names=["remsi", "remui"])


@pytest.mark.parametrize(
    ("type", "divisor"),
    [("i8", -128), ("i16", 7), ("i32", 7), ("i32", -10), ("i64", 1000003)],
)
def test_division_by_a_constant(type, divisor):
    setup = f"%d = arith.constant dense<{divisor}> : !t"
    names = ["floordivsi" if divisor == 7 else "divsi", "divui"]
    check_divisions(around_multiples(divisor, type), wrapped(divisor, type), setup, "%d", names)


@pytest.mark.parametrize(
    ("type", "divisor"), [("i32", -1), ("i32", 7), ("i32", -(2**31)), ("i64", -7)]
)
def test_division_by_a_scalar(type, divisor):
    a, b = around_multiples(divisor, type), wrapped(divisor, type)
    check_divisions(a, b, "%d = tensor.splat %b : !t", "%d", ["divsi", "divui", "remui"])


@pytest.mark.parametrize("divisor", [1, 2, 3, 2**32 + 1, 2**63 - 1, -(2**63)])
def test_long_division_by_a_scalar(divisor):
    """The factor is rounded up for some of these and down for others. The first and last have none."""
    a, b = around_multiples(divisor, "i64"), wrapped(divisor, "i64")
    check_divisions(a, b, "%d = tensor.splat %b : !t", "%d", ["divsi", "remsi", "divui", "remui"])


@pytest.mark.parametrize(("extension", "name"), [("extsi", "divsi"), ("extui", "remui")])
def test_extended_operands_are_divided_in_32_bits(extension, name):
    a, b = pairs(edges("i32"), np.int32([-1, 1, 7, -(2**31)]))
    lines = [f"%{x}{x} = arith.{extension} %{x} : !t to !i64" for x in "ab"]
    (result,), report = run([*lines, f"%r0 = arith.{name} %aa, %bb : !i64"], [a, b], ["i64"])
    x, y = (exact(each, extension == "extsi") for each in (a, b))
    np.testing.assert_array_equal(result, wrapped(DIVISIONS[name](x, y), "i64"))
    assert "ave.hir.mull" not in hx.to_mlir(report.module)


@pytest.mark.parametrize("b", [np.int32([0, 5, 0]), np.array(0, np.int32)])
def test_a_zero_divisor_that_is_not_selected_is_harmless(b):
    lines = [
        "%d = arith.ori %b, %b : !t" if b.ndim else "%d = tensor.splat %b : !t",
        "%z = arith.constant dense<0> : !t\n%m = arith.cmpi eq, %d, %z : !t",
        "%q = arith.divsi %a, %d : !t\n%r0 = arith.select %m, %a, %q : tensor<3xi1>, !t",
    ]
    (result,), _ = run(lines, [np.int32([0, 11, -4]), b], ["i32"])
    assert result.tolist() == [0, 2 if b.ndim else 11, -4]


@pytest.mark.parametrize("start", [-50, 2**40])
def test_a_quotient_of_a_position(start):
    body = f"""%e = tensor.empty() : !t
    %r0 = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}
      outs(%e : !t) {{
    ^bb0(%o: i64):
      %i = linalg.index 0 : index
      %q = affine.apply affine_map<(i) -> ((i * 3 + {start}) floordiv 1001)>(%i)
      %v = arith.index_cast %q : index to i64
      linalg.yield %v : i64
    }} -> !t"""
    (result,), _ = run([body], [np.zeros(900, np.int64)], ["i64"])
    np.testing.assert_array_equal(result, (np.arange(900) * 3 + start) // 1001)


@pytest.mark.parametrize("type", ["i32", "i64"])
def test_high_products(type):
    a, b = pairs(edges(type), edges(type))
    lines = ["%r0, %r1 = hfusion.mulext %a, %b : !t", "%l, %r2 = arith.mului_extended %a, %b : !t"]
    results, _ = run(lines, [a, b], [type] * 3)
    product, bits = exact(a) * exact(b), int(type[1:])
    expected = product, product >> bits, exact(a, False) * exact(b, False) >> bits
    np.testing.assert_array_equal(results, wrapped(expected, type))


@pytest.mark.parametrize(("type", "exponent"), [("i8", "%b"), ("i64", "%five")])
def test_integer_powers(type, exponent):
    a, b = pairs(edges(type), wrapped([5] if type == "i64" else [0, 1, 6, 127], type))
    lines = ["%five = arith.constant dense<5> : !t", f"%r0 = math.ipowi %a, {exponent} : !t"]
    (result,), _ = run(lines, [a, b], [type])
    np.testing.assert_array_equal(result, wrapped(exact(a) ** exact(b), type))


def test_long_shifts():
    a, b = pairs(edges("i64"), np.int64([0, 1, 31, 32, 33, 63]))
    lines = [f"%r{k} = arith.{op} %a, %b : !t" for k, op in enumerate(["shli", "shrsi", "shrui"])]
    results, _ = run(lines, [a, b], ["i64"] * 3)
    expected = exact(a) << exact(b), exact(a) >> exact(b), exact(a, False) >> exact(b)
    np.testing.assert_array_equal(results, wrapped(expected, "i64"))


@pytest.mark.parametrize(("mask", "comparisons"), [(31, 0), (63, 1)])
def test_a_masked_shift_amount_is_not_tested_again(mask, comparisons):
    a, b = pairs(edges("i64"), edges("i64"))
    lines = [f"%m = arith.constant dense<{mask}> : !t\n%n = arith.andi %b, %m : !t"]
    lines += ["%r0 = arith.shli %a, %n : !t", "%r1 = arith.shrsi %a, %n : !t"]
    results, report = run(lines, [a, b], ["i64"] * 2)
    expected = exact(a) << exact(b & mask), exact(a) >> exact(b & mask)
    np.testing.assert_array_equal(results, wrapped(expected, "i64"))
    assert sum(op.name == "ave.hir.vcmp" for op in report.module.walk()) == comparisons


def test_carries_to_and_from_extended_operands():
    a, b = pairs(edges("i64"), edges("i8"))
    lines = ["%s = arith.extsi %b : !i8 to !t", "%u = arith.extui %b : !i8 to !t"]
    ops = ["addi %a, %s", "addi %u, %a", "subi %a, %s", "subi %a, %u", "subi %u, %a"]
    lines += [f"%r{k} = arith.{op} : !t" for k, op in enumerate(ops)]
    results, _ = run(lines, [a, b], ["i64"] * len(ops))
    x, s, u = exact(a), exact(b), exact(b, False)
    np.testing.assert_array_equal(results, wrapped([x + s, u + x, x - s, x - u, u - x], "i64"))


@pytest.mark.parametrize("type", ["i8", "i64"])
def test_bit_counts(type):
    a, bits = edges(type), int(type[1:])
    lines = [f"%r{k} = math.{op} %a : !t" for k, op in enumerate(["ctlz", "cttz", "ctpop"])]
    results, _ = run(lines, [a], [type] * 3)
    texts = [f"{n:0{bits}b}" for n in exact(a, False)]
    expected = [(bits - len(t.lstrip("0")), bits - len(t.rstrip("0")), t.count("1")) for t in texts]
    np.testing.assert_array_equal(np.transpose(results), expected)


@pytest.mark.parametrize(
    ("name", "function", "dim"),
    [("addi", np.add, 1), ("minsi", np.minimum, 0)],
)
def test_long_reductions(name, function, dim):
    x = np.random.default_rng(0).integers(-(2**63), 2**63, (5, 70)) | 1
    start, out = np.take(x, 0, dim) >> 1, f"tensor<{x.shape[1 - dim]}xi64>"
    text = f"""func.func @f(%x: tensor<5x70xi64>, %s: {out}) -> {out} {{
      %r = linalg.reduce {{ arith.{name} }} ins(%x : tensor<5x70xi64>) outs(%s : {out})
        dimensions = [{dim}]
      return %r : {out}
    }}"""
    report = hx.run(text, [x, start])
    assert not report.remarks
    expected = function(start, function.reduce(x, dim))
    np.testing.assert_array_equal(report.outputs["result0"], expected)


def rounded(n, digits):
    unit = 1 << max(abs(n).bit_length() - digits, 0)
    whole, rest = divmod(n, unit)
    return float((whole + (2 * rest + whole % 2 > unit)) * unit)


@pytest.mark.parametrize("name", ["sitofp", "uitofp"])
def test_long_integers_round_once(name):
    ties = [(2**d + odd << p - d) for d in (8, 24) for odd in (1, 3) for p in range(25, 64)]
    a = wrapped([s * (tie + d) for tie in ties for d in (-1, 0, 1) for s in (1, -1)], "i64")
    a = np.concatenate([a, edges("i64")])
    lines = [f"%r0 = arith.{name} %a : !t to !f32", f"%r1 = arith.{name} %a : !t to !bf16"]
    results, _ = run(lines, [a], ["f32", "bf16"])
    for result, digits in zip(results, (24, 8)):
        expected = [rounded(n, digits) for n in exact(a, name == "sitofp")]
        np.testing.assert_array_equal(result.astype(np.float64), expected)


def test_floats_saturate_as_long_integers():
    powers = np.float32([s * 2.0**p for p in range(-2, 67) for s in (1, -1)])
    a = np.concatenate([powers, np.nextafter(powers, 0), powers * np.float32(1.2345678)])
    lines = ["%r0 = arith.fptosi %a : !t to !i64", "%r1 = arith.fptoui %a : !t to !i64"]
    results, _ = run(lines, [np.append(a, np.float32([np.inf, -np.inf, np.nan]))], ["i64"] * 2)
    for result, low in zip(results, (-(2**63), 0)):
        expected = [min(max(n, low), low + 2**64 - 1) for n in (*map(int, a), 2**70, -(2**70), 0)]
        np.testing.assert_array_equal(result, wrapped(expected, "i64"))


def every(type):
    return np.arange(256, dtype=np.uint8).view(F8[type])


def assert_same_floats(result, expected):
    result, expected = result.astype(np.float32), expected.astype(np.float32)
    np.testing.assert_array_equal(result, expected)
    assert (np.signbit(result) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("type", F8)
def test_f8_casts(type):
    values = every(type).astype(np.float32)
    (wide,), _ = run(["%r0 = arith.extf %a : !t to !f32"], [every(type)], ["f32"])
    assert_same_floats(wide, values)
    numbers = np.unique(values[np.isfinite(values)])
    ties = np.append((numbers[1:] + numbers[:-1]) / 2, np.float32([464, -61440, 1e-40, 3e38]))
    a = np.concatenate([values, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * abs(ties[0]))])
    (narrow,), _ = run([f"%r0 = arith.truncf %a : !t to !{type}"], [a], [type])
    assert_same_floats(narrow, a.astype(F8[type]))


@pytest.mark.parametrize("type", F8)
def test_f8_arithmetic(type):
    a, b = pairs(every(type), every(type)[1::50])
    lines = ["%r0 = arith.addf %a, %b : !t", "%r1 = arith.mulf %a, %b : !t"]
    results, _ = run([*lines, "%r2 = arith.negf %a : !t"], [a, b], [type] * 3)
    with np.errstate(all="ignore"):
        for result, expected in zip(results, (a + b, a * b, -a)):
            assert_same_floats(result, expected)


@pytest.mark.parametrize("bits", [8, 64])
def test_arithmetic_on_a_type_with_a_sign(bits):
    """The op says how to read the bits, but a cast heeds the type."""
    text = f"""!u = tensor<70xui{bits}>  !f = tensor<70xf32>  !i = tensor<70xi{bits}>
    func.func @f(%a: !u, %s: ui{bits}, %f: !f) -> (!u, !u, !f, !u, !i) {{
      %b = linalg.fill ins(%s : ui{bits}) outs(%a : !u) -> !u
      %sum = linalg.add ins(%a, %b : !u, !u) outs(%a : !u) -> !u
      %q = linalg.div_unsigned ins(%a, %b : !u, !u) outs(%a : !u) -> !u
      %g = hfusion.cast ins(%a : !u) outs(%f : !f) -> !f
      %u = hfusion.cast ins(%f : !f) outs(%a : !u) -> !u
      %i = tensor.bitcast %sum : !u to !i
      return %sum, %q, %g, %u, %i : !u, !u, !f, !u, !i
    }}"""
    a, f = -np.arange(70).astype(f"uint{bits}"), np.arange(70, dtype=np.float32) * 3
    s = a.dtype.type(200)
    report = hx.run(text, [a, s, f])
    wanted = a + s, a // s, a.astype(f.dtype), f.astype(a.dtype), (a + s).view(f"int{bits}")
    for got, want in zip(report.outputs.values(), wanted):
        np.testing.assert_array_equal(got, want, strict=True)
    assert not report.remarks


@needs_vendor
def test_the_vendor_lowers_them():
    lines = [
        "%d = tensor.splat %b : !t\n%q = arith.remsi %a, %d : !t\n%p = arith.divui %q, %a : !t",
        "%r0 = arith.sitofp %p : !t to !f8E4M3FN",
    ]
    _, report = run(lines, [np.int32([3, 4]), np.array(7, np.int32)], ["f8E4M3FN"])
    assert lowering_fault(hx.to_mlir(report.module)) is None


def test_many_comparisons_of_i64_stay_vector_code():
    """Each mask is needed twice, and is too long a computation to be made again."""
    a, count = np.arange(-3, 9) * 2**31, 6
    lines = ["%s0 = arith.addi %a, %a : !t"]
    for k in range(count):
        lines += [f"%c{k} = arith.constant dense<{k * 2**31}> : !t"]
        lines += [f"%m{k} = arith.cmpi slt, %a, %c{k} : !t"]
    expected = 2 * a
    for step, k in enumerate([*range(count)] * 2):
        lines += [f"%t{step} = arith.addi %s{step}, %a : !t"]
        lines += [f"%s{step + 1} = arith.select %m{k}, %t{step}, %s{step} : tensor<12xi1>, !t"]
        expected += a * (a < k * 2**31)
    (got,), _ = run([*lines, f"%r0 = arith.subi %s{2 * count}, %a : !t"], [a], ["i64"])
    np.testing.assert_array_equal(got, expected - a)
