"""Registers of other widths than the A5's, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest

import hfusion_xdsl as hx
from support.a5 import TYPES, assert_fault, check, program, run, sample

I8, I16, I32, F16, F32 = map(np.dtype, ("i1", "i2", "i4", "f2", "f4"))
UNALIGNED = "{ave.unaligned_ub_access = #ave.unaligned_ub_access}"

pytestmark = pytest.mark.parametrize("width", [64, 128, 512])


def load(name, k, dtype, mode="NORM", at=0):
    return f"{name} = ave.hir.vload <{mode}> %in{k}[%c{at}] : !in{k} into !{TYPES[dtype]}\n"


def store(name, k, dtype, lanes, mask=None, mode=None, at=0, mark=""):
    mode, mask = mode or f"NORM_B{8 * dtype.itemsize}", mask or f"%m{lanes}"
    types = f"!out{k}, !m{lanes}, !{TYPES[dtype]}"
    return f"ave.hir.masked_store <{mode}> %out{k}[%c{at}], {mask}, {name} {mark} : {types}\n"


def check_each(width, start, inputs, cases):
    """Each case is lines that end by making `%r`, and all the lanes that it should have."""
    body = start
    for k, (lines, want) in enumerate(cases):
        body += lines.replace("%r", f"%r{k}") + "\n" + store(f"%r{k}", k, want.dtype, len(want))
    return check(body, inputs, [want.copy() for _, want in cases], width)


def spaced(x, step):
    return np.stack([x, *[np.zeros_like(x)] * (step - 1)], axis=1).ravel()


def test_loads(width):
    b, h, f = (sample(dtype, width * 2 // dtype.itemsize + 32) for dtype in (I8, F16, F32))
    both = "%r_even, %r = ave.hir.vload <DINTLV_B32> %in2[%c0] : !in2 into !f32, !f32"
    cases = [
        (load("%r", 1, F16, at=16), h[16:][: width // 2]),
        (load("%r", 2, F32, "BRC_B32", 3), f[3].repeat(width // 4)),
        (load("%r", 1, F16, "US_B16"), h[: width // 4].repeat(2)),
        (load("%r", 0, I8, "DS_B8"), b[: 2 * width : 2]),
        (load("%r", 1, F16, "UNPK_B16"), spaced(h[: width // 4], 2)),
        (load("%r", 0, I8, "UNPK4_B8", 32), spaced(b[32:][: width // 4], 4)),
        (load("%r", 2, F32, "BLK"), np.tile(f[:8], width // 32)),
        (load("%r", 2, F32, "E2B_B32"), f[: width // 32].repeat(8)),
        (both, f[1 : width // 2 : 2]),
    ]
    check_each(width, "", [b, h, f], cases)


def test_stores(width):
    x, lanes = sample(I8, width), width // 4
    body = load("%a", 0, I8) + f"%c{lanes}_ = arith.constant {lanes} : index\n"
    # A quarter of a 64-byte register is half a block, so the second of these starts inside one.
    body += "".join(store("%a", 0, I8, lanes, mode="PK4_B32", at=at) for at in (0, f"{lanes}_"))
    body += store("%a", 1, I8, width // 2, mode="PK_B16")
    body += store("%a", 2, I8, width, mode="ONEPT_B8")
    body += store("%a", 2, I8, width, at=1, mark=UNALIGNED)
    types = f"!out3, !m{width}, !i8"
    for at in (0, 32):
        body += f"ave.hir.store_with_stride %out3[%c0, %c{at}], %c64, %m{width}, %a : {types}\n"
    expected = [np.tile(x[::4], 2), x[::2].copy(), np.r_[x[0], x], np.tile(x.reshape(-1, 32), 2)]
    check(body, [x], expected, width)


def test_masks(width):
    n = width // 4
    x, y, lane, mask = sample(F32, n), sample(F32, n, 1), np.arange(n), f"!m{n}"
    start = load("%a", 0, F32) + load("%b", 1, F32) + f"%h = ave.hir.pge <H> : {mask}\n"
    start += f"%n = arith.constant {n} : index\n%more = arith.constant {n + 5} : index\n"
    start += f"%all, %left = ave.hir.plt %more : {mask}, index\n"
    start += f"%narrow = ave.hir.pge <VL8> : !m{2 * n}\n"
    masks = [
        (f"ave.hir.pge <Q> : {mask}", lane < n // 4),
        (f"ave.hir.pge <VL32> : {mask}", lane < 32),
        (f"ave.hir.pge <M3> : {mask}", lane % 3 == 0),
        (f"ave.hir.pltm %c0, %left : {mask}", lane < 5),
        (f"ave.hir.pltm %n, %more : {mask}", lane < 5),
        (f"ave.hir.preg.not <b32> %h, %all : {mask}", lane >= n // 2),
        (f"ave.hir.preg.cast %narrow <UNPK_B16> : !m{2 * n} -> {mask}", lane < 8),
        (f"ave.hir.preg.cast %h <PK_B32> : {mask} -> {mask}", lane < n // 4),
        (f"ave.hir.vcmp <LT> %a, %b, %h : !f32, {mask} -> {mask}", (x < y) & (lane < n // 2)),
    ]
    select = f"%r = ave.hir.vsel %r_mask, %a, %b : {mask}, !f32"
    cases = [(f"%r_mask = {line}\n{select}", np.where(want, x, y)) for line, want in masks]
    check_each(width, start, [x, y], cases)


def test_shuffles_and_gathers(width):
    n = width // 2
    x, y, at = sample(I16, n), sample(I16, n, 1), (np.arange(n) * 7 % n).astype(I16)
    start = "".join(load(name, k, I16) for k, name in enumerate(("%a", "%b", "%at")))
    start += f"%k = arith.constant 9 : i16\n%half = ave.hir.pge <H> : !m{n}\n"
    wide = "%r_wide = ave.hir.vunpack %a, 1 : !i16 -> !i16\n"
    pack = """%r_words = vector.bitcast %a : !i16 to !i32
    %r_packed = ave.hir.vpack %r_words, 0 : !i32 -> !i32
    %r_low = vector.bitcast %r_packed : !i32 to !i16\n"""
    cases = [
        ("%r_low, %r = ave.hir.vintlv %a, %b : !i16, !i16", np.stack([x, y], 1).ravel()[n:]),
        ("%r_even, %r = ave.hir.vdintlv %a, %b : !i16, !i16", np.r_[x, y][1::2]),
        (f"%r = ave.hir.vgather %in0[%c0] [%at], %m{n} : !in0, !i16, !m{n} into !i16", x[at]),
        ("%r = ave.hir.vci %k, <INCREASE> : i16, !i16", np.arange(n, dtype=I16) + 9),
        (f"%r = ave.hir.vector_broadcast %a, %m{n}, false : !i16, !m{n} -> !i16", x[-1].repeat(n)),
        (wide + "%r = vector.bitcast %r_wide : !i16 to !i32", x[n // 2 :].view("u2").astype(I32)),
        (pack + f"%r = ave.hir.vsel %half, %r_low, %b : !m{n}, !i16", np.r_[x[::2], y[n // 2 :]]),
    ]
    check_each(width, start, [x, y, at], cases)


def test_casts_and_reductions(width):
    n = width // 4
    x, wide, narrow = sample(F32, n), f"!m{n}", f"!m{2 * n}"
    body = f"""{load("%a", 0, F32)}
    %h = ave.hir.vtruncf %a, <rint>, false, <part_even>, %m{2 * n} : !f32, !f16, {narrow}
    %f = ave.hir.vextf %h, <part_even>, %m{2 * n} : !f16, !f32, {narrow}
    %i = ave.hir.vfptosi %a, <floor>, %m{n} {{sat = true}} : !f32, {wide}, !i32
    %sum = ave.hir.reduction <add>, %i, %m{n} : !i32, {wide} -> !i32
    {store("%h", 0, F16, n, mode="PK_B32")}{store("%f", 1, F32, n)}
    {store("%sum", 2, I32, n, mode="ONEPT_B32")}"""
    total = np.floor(x).astype(I32).sum(dtype=I32, keepdims=True)
    check(body, [x], [x.astype(F16), x.astype(F16).astype(F32), total], width)


def test_a_masked_off_lane_is_undefined(width):
    n = width // 4
    x = sample(F32, n)
    body = f"""{load("%a", 0, F32)} %h = ave.hir.pge <H> : !m{n}
    %r = ave.hir.vneg %a, %h : !f32, !m{n}\n{store("%r", 0, F32, n)}"""
    message = rf"arg1\[{n // 2}\].*mask of 'ave.hir.vneg'"
    assert_fault(program(body, [x], [x], width), [x, x], message, "hivm.hir.store")


def test_a_nested_module_has_its_own_target(width):
    x = sample(F32, width // 4)
    text = program(load("%a", 0, F32) + store("%a", 0, F32, len(x)), [x], [x], width)
    nested = text.replace("module attributes", "module { module attributes") + "}"
    np.testing.assert_array_equal(run(nested, [x, 0 * x]).outputs["arg1"], x)


def test_a_vector_must_fill_the_targets_register(width):
    x, short = sample(F32, 8), f"vector<{width // 8}xf32>"
    body = f"%a = ave.hir.vload <NORM> %in0[%c0] : !in0 into {short}"
    assert_fault(program(body, [x], [], width), [x], f"register of {width} bytes", "vload")


@pytest.mark.parametrize(("period", "classes"), [(256, 4), (128, 2)])
def test_each_lane_of_a_gather_may_conflict(width, period, classes):
    """Lanes that are 64 bytes apart fall in `period / 64` classes of bank."""
    n = width // 4
    at, x = np.arange(n, dtype=I32) * 16, np.zeros(n * 16, I32)
    body = load("%at", 0, I32)
    body += f"%r = ave.hir.vgather %in1[%c0] [%at], %m{n} : !in1, !i32, !m{n} into !i32"
    target = replace(hx.A5, register_bytes=width, bank_period_bytes=period, gather_min_cycles=1)
    profile = run(program(body, [at, x], [], width), [at, x], target=target).statistics.profile
    cycles = {op.name: cycles for op, cycles in profile.instruction_cycles.items()}
    assert cycles["ave.hir.vgather"] == n // classes
