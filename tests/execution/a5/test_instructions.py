"""What each vector instruction computes, against NumPy."""

import numpy as np
import pytest

from support.a5 import BF16, TYPES, assert_fault, check, program, sample

I8, I16, I32, F16, F32 = map(np.dtype, ("i1", "i2", "i4", "f2", "f4"))
UNALIGNED = "{ave.unaligned_ub_access = #ave.unaligned_ub_access}"
every_width = pytest.mark.parametrize("dtype", [I8, F16, F32], ids=str)


def lanes(dtype):
    return 256 // dtype.itemsize


def types(dtype):
    """The register type, the full mask, and the mask's type."""
    return f"!{TYPES[dtype]}", f"%m{lanes(dtype)}", f"!m{lanes(dtype)}"


def load(name, k, dtype):
    return f"{name} = ave.hir.vload <NORM> %in{k}[%c0] : !in{k} into {types(dtype)[0]}\n"


def store(name, k, dtype, mask=None, mode=None):
    vector, full, mask_type = types(dtype)
    mode = mode or f"NORM_B{8 * dtype.itemsize}"
    mask, mask_type = mask or (full, mask_type)
    return f"ave.hir.masked_store <{mode}> %out{k}[%c0], {mask}, {name} : !out{k}, {mask_type}, {vector}\n"


def check_op(lines, inputs, expected, **store_options):
    """`lines` turn the registers `%a` and `%b` into `%r`."""
    loads = "".join(load(f"%{'ab'[k]}", k, x.dtype) for k, x in enumerate(inputs))
    check(
        loads + lines + "\n" + store("%r", 0, expected.dtype, **store_options), inputs, [expected]
    )


def unsigned(x):
    return x.view(f"u{x.itemsize}")


def spaced(x, step):
    result = np.zeros(len(x) * step, x.dtype)
    result[::step] = x
    return result


@pytest.mark.parametrize(
    ("mode", "dtype", "meaning"),
    [
        ("NORM", BF16, lambda x: x[:128]),
        ("BRC_B8", I8, lambda x: x[:1].repeat(256)),
        ("BRC_B32", F32, lambda x: x[:1].repeat(64)),
        ("US_B16", F16, lambda x: x[:64].repeat(2)),
        ("DS_B8", I8, lambda x: x[:512:2]),
        ("UNPK_B16", I16, lambda x: spaced(x[:64], 2)),
        ("UNPK4_B8", I8, lambda x: spaced(x[:64], 4)),
        ("BLK", F32, lambda x: np.tile(x[:8], 8)),
        ("E2B_B16", F16, lambda x: x[:8].repeat(16)),
    ],
)
def test_load(mode, dtype, meaning):
    x = sample(dtype, 600)
    body = f"%r = ave.hir.vload <{mode}> %in0[%c32] : !in0 into {types(dtype)[0]}\n"
    check(body + store("%r", 0, dtype), [x], [meaning(x[32:])])


def test_deinterleaving_load():
    x = sample(F32, 128)
    body = "%a, %b = ave.hir.vload <DINTLV_B32> %in0[%c0] : !in0 into !f32, !f32\n"
    check(body + store("%a", 0, F32) + store("%b", 1, F32), [x], [x[::2].copy(), x[1::2].copy()])


def test_unaligned_load_and_store():
    x = sample(F16, 200)
    body = f"""
    %a = ave.hir.vload <NORM> %in0[%c3] {UNALIGNED} : !in0 into !f16
    %five, %0 = ave.hir.plt %c5 : !m128, index
    %three = ave.hir.pge <VL3> : !m128
    ave.hir.masked_store <NORM_B16> %out0[%c3], %five, %a {UNALIGNED} : !out0, !m128, !f16
    ave.hir.masked_store <NORM_B16> %out0[%c0], %three, %a {UNALIGNED} : !out0, !m128, !f16
    %none = ave.hir.pge <ALLF> : !m128
    ave.hir.masked_store <ONEPT_B16> %out0[%c8], %none, %a : !out0, !m128, !f16
    ave.hir.masked_store <NORM_B16> %out0[%c256], %none, %a : !out0, !m128, !f16"""
    check(body, [x], [x[[3, 4, 5, 3, 4, 5, 6, 7, 3]]])


@pytest.mark.parametrize(
    ("mode", "dtype", "step", "count"),
    [("PK_B16", I8, 2, 128), ("PK_B32", F16, 2, 64), ("PK4_B32", I8, 4, 64)],
)
def test_packing_store(mode, dtype, step, count):
    x = sample(dtype, lanes(dtype))
    body = load("%a", 0, dtype) + store("%a", 0, dtype, (f"%m{count}", f"!m{count}"), mode)
    check(body, [x], [x[::step].copy()])


def test_store_with_stride():
    x, y = sample(F32, 64), sample(F32, 64, 1)
    body = load("%a", 0, F32) + load("%b", 1, F32)
    body += "ave.hir.store_with_stride %out0[%c0, %c0], %c16, %m64, %a : !out0, !m64, !f32\n"
    body += "ave.hir.store_with_stride %out0[%c0, %c8], %c16, %m64, %b : !out0, !m64, !f32\n"
    check(body, [x, y], [np.hstack([x.reshape(8, 8), y.reshape(8, 8)])])


def test_a_wide_mask_enables_even_lanes_of_narrow_data():
    x, y = sample(F16, 128), sample(F16, 128, 1)
    body = (
        load("%a", 0, F16)
        + load("%b", 1, F16)
        + "%odd = ave.hir.preg.not <b16> %even, %m128 : !m128\n"
    )
    body = "%even = ave.hir.pge <ALL> {functionType = #ave.func_dist_type<pb32>} : !m128\n" + body
    body += store("%a", 0, F16, ("%m64", "!m64")) + store("%b", 0, F16, ("%odd", "!m128"))
    check(body, [x, y], [np.where(np.arange(128) % 2, y, x)])


@every_width
def test_gather(dtype):
    x, index_type = sample(dtype, 500), I32 if dtype == F32 else I16
    at = np.random.default_rng(0).integers(0, 468, lanes(index_type)).astype(index_type)
    at[-1] = 30000
    indices, _, mask = types(index_type)
    body = f"""{load("%i", 1, index_type)} %most = ave.hir.pge <H> : {mask}
    %r = ave.hir.vgather %in0[%c32] [%i], %most : !in0, {indices}, {mask} into {types(dtype)[0]}\n"""
    want = np.zeros(len(at), dtype)
    want[: len(at) // 2] = x[32 + at[: len(at) // 2]]
    check(body + store("%r", 0, dtype), [x, at], [spaced(want, 2) if dtype == I8 else want])


@every_width
@pytest.mark.parametrize("op", ["vintlv", "vdintlv"])
def test_shuffle(op, dtype):
    x, y, vector = sample(dtype, lanes(dtype)), sample(dtype, lanes(dtype), 1), types(dtype)[0]
    body = load("%a", 0, dtype) + load("%b", 1, dtype)
    body += f"%r, %s = ave.hir.{op} %a, %b : {vector}, {vector}\n"
    both = np.concatenate([x, y])
    want = np.split(np.stack([x, y], 1).ravel(), 2) if op == "vintlv" else [both[::2], both[1::2]]
    check(body + store("%r", 0, dtype) + store("%s", 1, dtype), [x, y], [w.copy() for w in want])


def test_pack_and_unpack():
    x, y = sample(I32, 64), sample(I16, 128)
    lines = "%p = ave.hir.vpack %a, 0 : !i32 -> !i32\n %r = vector.bitcast %p : !i32 to !i16"
    check_op(lines + "\n%h = ave.hir.pge <H> : !m128", [x], x.astype(I16), mask=("%h", "!m128"))
    lines = "%u = ave.hir.vunpack %a, 1 : !i16 -> !i16\n %r = vector.bitcast %u : !i16 to !i32"
    check_op(lines, [y], unsigned(y[64:]).astype(I32))


def test_ramps_and_broadcasts():
    x, half = sample(F32, 64), np.arange(64) < 32
    start = "%k = arith.constant 100 : i8\n %x = arith.constant 1.5 : f32\n %h = ave.hir.pge <H> : !m64\n"
    for line, want in {
        "vci %k, <INCREASE> : i8, !i8": (np.arange(256) + 100).astype(I8),
        "vci %x, <INCREASE> : f32, !f32": np.arange(64, dtype=F32) + 1.5,
        "scalar_broadcast %x : f32 -> !f32": np.full(64, 1.5, F32),
        "broadcast %x, %h : f32, !m64 -> !f32": np.where(half, 1.5, 0).astype(F32),
        "vector_broadcast %a, %h, true : !f32, !m64 -> !f32": np.where(half, x[0], 0),
        "vector_broadcast %a, %m64, false : !f32, !m64 -> !f32": np.full(64, x[-1]),
    }.items():
        check_op(f"{start} %r = ave.hir.{line}", [x], want)


LANE = np.arange(64)


@pytest.mark.parametrize(
    ("lines", "want"),
    [
        ("%p = ave.hir.pge <VL8> : !m64", LANE < 8),
        ("%p = ave.hir.pge <Q> : !m64", LANE < 16),
        ("%p = ave.hir.pge <M3> : !m64", LANE % 3 == 0),
        ("%0, %n = ave.hir.plt %c100 : !m64, index\n%p, %1 = ave.hir.plt %n : !m64, index", LANE < 36),
        ("%p = ave.hir.pltm %c64, %c100 : !m64", LANE < 36),
        ("%p = ave.hir.preg.and <b32> %h, %t, %m64 : !m64", (LANE < 32) & (LANE % 3 == 0)),
        ("%p = ave.hir.preg.or <b32> %h, %t, %m64 : !m64", (LANE < 32) | (LANE % 3 == 0)),
        ("%p = ave.hir.preg.xor <b32> %h, %t, %t : !m64", (LANE >= 32) & (LANE % 3 == 0)),
        ("%p = ave.hir.preg.not <b32> %t, %h : !m64", (LANE < 32) & (LANE % 3 != 0)),
        ("%q = ave.hir.pge <VL8> : !m128\n%p = ave.hir.preg.cast %q <UNPK_B16> : !m128 -> !m64", LANE < 8),
        ("%p = ave.hir.preg.cast %h <PK_B32> : !m64 -> !m64", LANE < 16),
    ],
)  # fmt: skip
def test_masks(lines, want):
    x, y = sample(F32, 64), sample(F32, 64, 1)
    start = "%h = ave.hir.pge <H> : !m64\n%t = ave.hir.pge <M3> : !m64\n"
    check_op(
        f"{start}{lines}\n%r = ave.hir.vsel %p, %a, %b : !m64, !f32", [x, y], np.where(want, x, y)
    )


@pytest.mark.parametrize(
    ("relation", "dtype", "meaning"),
    [
        ("EQ", F32, np.equal),
        ("NE", F32, np.not_equal),
        ("LE", F16, np.less_equal),
        ("GT", I8, np.greater),
        ("LT", I32, np.less),
        ("UGE", I16, lambda x, y: unsigned(x) >= unsigned(y)),
    ],
)
def test_compare(relation, dtype, meaning):
    x, y = sample(dtype, lanes(dtype)), sample(dtype, lanes(dtype), 1)
    x[1], x[0] = y[1], np.nan if dtype.kind == "f" else 0
    vector, full, mask = types(dtype)
    lines = f"""%p = ave.hir.vcmp <{relation}> %a, %b, {full} : {vector}, {mask} -> {mask}
    %n = ave.hir.vnot %a, {full} : {vector}, {mask}
    %r = ave.hir.vsel %p, %a, %n : {mask}, {vector}"""
    check_op(lines, [x, y], np.where(meaning(x, y), x, (~unsigned(x)).view(dtype)))


def on_bits(function):
    return lambda *xs: function(*map(unsigned, xs)).view(xs[0].dtype)


@pytest.mark.parametrize(
    ("op", "dtype", "meaning"),
    [
        ("vadd", BF16, np.add),
        ("vadd", I8, np.add),
        ("vsub", F16, np.subtract),
        ("vmul", I16, np.multiply),
        ("vdiv", F32, np.divide),
        ("vmin", F16, np.minimum),
        ("vmax", I32, np.maximum),
        ("vsmin", I8, np.minimum),
        ("vumin", I8, on_bits(np.minimum)),
        ("vumax", I32, on_bits(np.maximum)),
        ("vand", F32, on_bits(np.bitwise_and)),
        ("vor", I16, np.bitwise_or),
        ("vxor", BF16, on_bits(np.bitwise_xor)),
    ],
)
def test_binary(op, dtype, meaning):
    x, y = sample(dtype, lanes(dtype)), sample(dtype, lanes(dtype), 1)
    vector, full, mask = types(dtype)
    check_op(f"%r = ave.hir.{op} %a, %b, {full} : {vector}, {mask}", [x, y], meaning(x, y))


@pytest.mark.parametrize(
    ("op", "dtype", "meaning"),
    [
        ("vneg", I16, np.negative),
        ("vneg", F32, np.negative),
        ("vabs", I8, np.abs),
        ("vabs", F16, np.abs),
        ("vexp", F32, lambda x: np.exp(x.astype(float)).astype(F32)),
        ("vln", F16, lambda x: np.log(x.astype(float)).astype(F16)),
        ("vsqrt", F32, np.sqrt),
    ],
)
def test_unary(op, dtype, meaning):
    x, (vector, full, mask) = sample(dtype, lanes(dtype)), types(dtype)
    x = abs(x) if op in ("vln", "vsqrt") else x
    check_op(f"%r = ave.hir.{op} %a, {full} : {vector}, {mask}", [x], meaning(x))


@pytest.mark.parametrize(("dtype", "digits"), [(F16, 11), (BF16, 8), (F32, 24)], ids=str)
def test_vmula_rounds_once(dtype, digits):
    """(1 + e)(1 - e) - 1 is -e * e, but 0 if the product is rounded first."""
    e, (vector, full, mask) = 2.0 ** -(digits // 2 + 1), types(dtype)
    scale = 2.0 ** (np.arange(lanes(dtype)) % 8)
    total, a, b = (x.astype(dtype) for x in (-scale, scale * (1 + e), scale * 0 + 1 - e))
    assert not (a * b + total).any()
    body = load("%t", 0, dtype) + load("%a", 1, dtype) + load("%b", 2, dtype)
    body += f"%r = ave.hir.vmula %t, %a, %b, {full} : {vector}, {mask}\n"
    check(body + store("%r", 0, dtype), [total, a, b], [(-scale * e * e).astype(dtype)])


def test_scalar_operands_and_shifts():
    x, by = sample(I16, 128), np.arange(128, dtype=I16) % 20
    start = "%k = arith.constant 3 : i16\n%yes = arith.constant true\n%no = arith.constant false\n"
    for line, want in {
        "vadds %a, %k, %m128 : !i16, i16": x + 3,
        "vmuls %a, %k, %m128 : !i16, i16": x * 3,
        "vmins %a, %k, %m128 : !i16, i16": np.minimum(x, 3),
        "vmaxs %a, %k, %m128 : !i16, i16": np.maximum(x, 3),
        "vshls %a, %k, %m128, %yes : !i16, i16": x << 3,
        "vshrs %a, %k, %m128, %yes : !i16, i16": x >> 3,
        "vshrs %a, %k, %m128, %no : !i16, i16": (unsigned(x) >> 3).view(I16),
        "vshl %a, %b, %m128, %no : !i16": (x.astype(int) << by).astype(I16),
        "vshr %a, %b, %m128, %yes : !i16": (x.astype(int) >> by).astype(I16),
    }.items():
        check_op(f"{start}%r = ave.hir.{line}, !m128", [x, by], want)


@pytest.mark.parametrize(("kind", "meaning"), [("add", np.sum), ("min", np.min), ("max", np.max)])
@pytest.mark.parametrize("dtype", [I32, F32], ids=str)
def test_reduction(kind, meaning, dtype):
    x, vector = (sample(I32, 64) % 100 - 50).astype(dtype), types(dtype)[0]
    lines = f"%t = ave.hir.pge <M3> : !m64\n%r = ave.hir.reduction <{kind}>, %a, %t : {vector}, !m64 -> {vector}"
    check_op(lines, [x], np.array([meaning(x[::3])], dtype), mode="ONEPT_B32")


def test_a_masked_sum_takes_the_other_lanes_as_positive_zeros():
    lines = (
        "%t = ave.hir.pge <M3> : !m64\n%r = ave.hir.reduction <add>, %a, %t : !f32, !m64 -> !f32"
    )
    check_op(lines, [np.full(64, -0.0, F32)], np.zeros(1, F32), mode="ONEPT_B32")


EVEN, ODD = (f"part = #ave.vcvt_part_type<part_{part}>" for part in ("even", "odd"))
PP0, PP2 = (f"pp = #ave.vcvt_pp_type<pp{k}>" for k in (0, 2))


@pytest.mark.parametrize(
    ("line", "source", "mode", "meaning"),
    [
        ("vextf %a, <part_odd>, %m128 : !bf16, !f32, !m128", BF16, None, lambda x: x[1::2].astype(F32)),
        (f"vextsi %a, %m128 {{{ODD}}} : !i16, !i32, !m128", I16, None, lambda x: x[1::2].astype(I32)),
        (f"vextui %a, %m256 {{{PP2}}} : !i8, !i32, !m256", I8, None, lambda x: unsigned(x)[2::4].astype(I32)),
        ("vtruncf %a, <rint>, false, <part_even>, %m128 : !f32, !f16, !m128", F32, "PK_B32", lambda x: x.astype(F16)),
        ("vtruncf %a, <trunc>, false, <part_even>, %m128 : !f32, !bf16, !m128", F32, "PK_B32", lambda x: x.view(BF16)[1::2].copy()),
        (f"vtrunci %a, false, %m256 {{{PP0}}} : !i32, !i8, !m256", I32, "PK4_B32", lambda x: x.astype(I8)),
        (f"vtrunci %a, true, %m128 {{{EVEN}}} : !i32, !i16, !m128", I32, "PK_B32", lambda x: x.clip(-32768, 32767).astype(I16)),
        ("vfptosi %a, <floor>, %m64 {sat = true} : !f32, !m64, !i32", F32, None, lambda x: np.floor(x).astype(I32)),
        ("vsitofp %a, %m64 {rnd = #hivm.round_mode<rint>} : !i32, !m64, !f32", I32, None, lambda x: x.astype(F32)),
        ("vuitofp %a, <part_even>, %m256 : !i8, !m256, !f16", I8, None, lambda x: unsigned(x)[::2].astype(F16)),
        ("vtrc %a, <ceil>, %m64 : !f32, !m64, !f32", F32, None, np.ceil),
    ],
)  # fmt: skip
def test_cast(line, source, mode, meaning):
    x = sample(source, lanes(source))
    mask = ("%m64", "!m64") if mode else None
    check_op(f"%r = ave.hir.{line}", [x], meaning(x), mask=mask, mode=mode)


def test_float_to_integer_saturates_only_when_asked():
    x = np.resize(np.array([np.nan, 1e20, -1e20, -2.5], F32), 64)
    line = "%r = ave.hir.vfptosi %a, <trunc>, %m64 {sat = true} : !f32, !m64, !i32\n"
    want = np.resize(np.array([0, 2**31 - 1, -(2**31), -2], I32), 64)
    check_op(line, [x], want)
    body = load("%a", 0, F32) + line.replace("true", "false") + store("%r", 0, I32)
    assert_fault(program(body, [x], [want]), [x, want], "out of the range of", "hivm.hir.store")


def test_narrow_values_are_computed_on_inside_wide_lanes():
    x = sample(F32, 64)
    lines = """%h = ave.hir.vtruncf %a, <rint>, false, <part_even>, %m128 : !f32, !f16, !m128
    %n = ave.hir.vneg %h, %m128 : !f16, !m128
    %p = ave.hir.vcmp <GT> %n, %h, %m64 : !f16, !m64 -> !m64
    %s = ave.hir.vsel %p, %n, %h : !m64, !f16
    %r = ave.hir.vextf %s, <part_even>, %m128 : !f16, !f32, !m128"""
    check_op(lines, [x], abs(x.astype(F16)).astype(F32))


def test_a_loop_carries_a_register():
    x = sample(I32, 256)
    body = f"""{load("%a", 0, I32)}
    %r = scf.for %i = %c64 to %c256 step %c64 iter_args(%sum = %a) -> (!i32) {{
      %b = ave.hir.vload <NORM> %in0[%i] : !in0 into !i32
      %next = ave.hir.vadd %sum, %b, %m64 : !i32, !m64
      scf.yield %next : !i32
    }}\n"""
    check(body + store("%r", 0, I32), [x], [x.reshape(4, 64).sum(0, I32)])
