"""The checks inside vector functions. Each test breaks a correct function in one way."""

import numpy as np
import pytest

from support.a5 import assert_fault, check, edit, program, run, sample

X = sample(np.int32, 256) % 256
UNALIGNED = "{ave.unaligned_ub_access = #ave.unaligned_ub_access}"
DMA = "hivm.hir.store"


def load(name, place, mark=""):
    return f"{name} = ave.hir.vload <NORM> %{place} {mark} : !{place.split('[')[0]} into !i32\n"


def store(name, place, mask="%m64", mark=""):
    type = place.split("[")[0]
    return (
        f"ave.hir.masked_store <NORM_B32> %{place}, {mask}, {name} {mark} : !{type}, !m64, !i32\n"
    )


def membar(kind):
    return f"%kind = arith.constant {kind} : i32\nave.hir.membar %kind\n"


def fails(body, message, at, count=64):
    assert_fault(program(body, [X], [X[:count]]), [X, X[:count]], message, at)


LOOKUP = f"""{load("%a", "in0[%c0]")}
%half = ave.hir.pge <H> : !m64
%index = ave.hir.vand %a, %a, %m64 : !i32, !m64
%all = ave.hir.vcmp <EQ> %a, %a, %m64 : !i32, !m64 -> !m64
%r = ave.hir.vgather %in0[%c0] [%index], %m64 : !in0, !i32, !m64 into !i32
{store("%r", "out0[%c0]")}"""


def test_the_function_is_correct():
    assert not check(LOOKUP, [X], [X[X[:64]]]).remarks


@pytest.mark.parametrize(
    ("changes", "message", "at"),
    [
        (("<NORM> %in0[%c0]", "<NORM> %in0[%c1]"), "misaligned access: it starts at byte 4", "vload"),
        (("%out0[%c0]", "%out0[%c1]"), "misaligned access: it starts at byte 4100", "masked_store"),
        (("%out0[%c0]", "%out0[%c8]"), "write out of bounds: .* bytes 4128 to 4383", "masked_store"),
        (("%a = ", "%far = arith.constant 63480 : index\n%a = ", "<NORM> %in0[%c0]", "<NORM> %in0[%far]"), "read out of bounds", "vload"),
        (("vand %a, %a", "vmul %a, %a", "%index = ", "%square = ", "%all = ", "%index = ave.hir.vmul %square, %a, %m64 : !i32, !m64\n%all = "), "read out of bounds", "vgather"),
        (("vand %a, %a", "vadd %a, %a"), "reaches arg1.*reads outside its buffer", DMA),
        (("<NORM> %in0[%c0]", "<NORM> %in0[%c256]"), "index of active lane 0 .*outside its memref", "vgather"),
        (("vand %a, %a, %m64", "vand %a, %a, %half"), "index of active lane 32 .*the mask of 'ave.hir.vand'", "vgather"),
        (("%m64, %r", "%half, %r"), r"reaches arg1\[32\] .*never written", DMA),
        (("NORM_B32", "NORM_B16"), "does not fit elements of 32 bits", "masked_store"),
        (("NORM_B32", "INTLV_B32"), "does not lower", "masked_store"),
        (("<NORM> %in0[%c0] ", f"<BLK> %in0[%c0] {UNALIGNED}"), "miscompiles <BLK>", "vload"),
        (("%m64, %r ", f"%all, %r {UNALIGNED}"), "has a length but no mask", "masked_store"),
        (("%half = ave.hir.pge <H> : !m64", "%half, %0 = ave.hir.plt %c100 : !m64, index", "%m64, %r ", f"%half, %r {UNALIGNED}"), "1 to 64 elements, but its mask says 100", "masked_store"),
        (("<H>", "<ALLF>", "%m64, %r ", f"%half, %r {UNALIGNED}"), "its mask says 0", "masked_store"),
        (("%half = ave.hir.pge <H> : !m64", "%n = arith.subi %c0, %c1 : index\n%half, %0 = ave.hir.plt %n : !m64, index"), "but it is -1", "plt"),
        (("ave.hir.pge <H>", "ave.hir.pltm %c8, %c100"), "offset is 8", "pltm"),
        (("!i32", "vector<32xi32>"), "does not fill a register", "vload"),
        (("ave.hir.vand %a, %a, %m64 : !i32, !m64", "arith.constant dense<0> : !i32"), "no such instruction", "dense<0>"),
        (("%half = ", "hivm.hir.pipe_barrier[<PIPE_V>]\n%half = "), "must stay outside", "pipe_barrier"),
    ],
)  # fmt: skip
def test_broken_function(changes, message, at):
    fails(edit(LOOKUP, *changes), message, at)


def test_a_gather_base_off_a_block_is_a_warning():
    body = edit(LOOKUP, "vgather %in0[%c0]", "vgather %in0[%c1]")
    x = X % 255
    (warning,) = check(body, [x], [x[x[:64] + 1]]).remarks
    assert "warning: the base of a gather, byte 4" in str(warning)


def test_a_cast_warns_if_the_kernel_leaves_saturation_to_the_default():
    body = "%f = vector.bitcast %a : !i32 to !f32\n%r = ave.hir.vfptosi %f, <rint>, %m64 {sat = true} : !f32, !m64, !i32\n"
    text = program(load("%a", "in0[%c0]") + body + store("%r", "out0[%c0]"), [X], [X[:64]])
    assert not run(text, [X, X[:64]]).remarks
    (warning,) = run(edit(text, "set_ctrl false", "set_ctrl true"), [X, X[:64]]).remarks
    assert "ignores its `sat`" in str(warning)


HALF_DEFINED = f"""{load("%a", "in0[%c0]")}
%half = ave.hir.pge <H> : !m64
%u = ave.hir.vor %a, %a, %half : !i32, !m64
%p = ave.hir.vcmp <EQ> %u, %a, %m64 : !i32, !m64 -> !m64
"""


def test_undefined_lanes_that_are_not_used_do_no_harm():
    body = "%q = ave.hir.preg.and <b32> %p, %half, %m64 : !m64\n%r = ave.hir.vsel %q, %u, %a : !m64, !i32\n"
    check(HALF_DEFINED + body + store("%r", "out0[%c0]"), [X], [X[:64]])


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("%r = ave.hir.vsel %p, %a, %a : !m64, !i32", 32),
        ("%r = ave.hir.vadd %a, %a, %p : !i32, !m64", 32),
        ("%0, %r = ave.hir.vintlv %a, %u : !i32, !i32", 1),
        ("%r, %0 = ave.hir.vdintlv %u, %a : !i32, !i32", 16),
        ("%r = ave.hir.vpack %u, 0 : !i32 -> !i32", 16),
        ("%r = ave.hir.reduction <add>, %u, %m64 : !i32, !m64 -> !i32", 0),
        ("%s = vector.bitcast %u : !i32 to !i16\n%r = ave.hir.vextsi %s, %m128 {part = #ave.vcvt_part_type<part_odd>} : !i16, !i32, !m128", 32),
    ],
)  # fmt: skip
def test_undefined_lanes_travel(line, first):
    body = f"{HALF_DEFINED}{line}\n{store('%r', 'out0[%c0]')}"
    fails(body, rf"reaches arg1\[{first}\] .*the mask of 'ave.hir.vor' at test.mlir", DMA)


def test_a_store_needs_a_defined_mask():
    fails(HALF_DEFINED + store("%a", "out0[%c0]", "%p"), "lane 32 of the mask", "masked_store")


A_AND_B = load("%a", "in0[%c0]") + load("%b", "in0[%c64]")


@pytest.mark.parametrize(
    ("before", "kind", "after", "want", "at"),
    [
        (store("%a", "in0[%c128]"), 1, load("%r", "in0[%c128]") + store("%r", "out0[%c0]"), X[:64], DMA),
        (store("%b", "out0[%c0]"), 2, store("%a", "in0[%c64]"), X[64:128], DMA),
        (store("%a", "out0[%c0]"), 3, store("%b", "out0[%c0]"), X[64:128], ", %b "),
    ],
    ids=["store then load", "load then store", "store then store"],
)  # fmt: skip
def test_membar(before, kind, after, want, at):
    for right in (kind, 0):
        check(A_AND_B + before + membar(right) + after, [X], [want])
    for wrong in ("", membar(kind % 3 + 1)):
        fails(A_AND_B + before + wrong + after, "missing membar", at)


def test_a_store_is_ordered_after_the_load_that_it_depends_on():
    def twice(offset):
        """Doubles `%in0[offset:]` into `%in0`, and copies the start of that to the output."""
        return f"""scf.for %i = %c0 to %c128 step %c64 {{
        %j = arith.addi %i, {offset} : index
        {load("%a", "in0[%j]")} %b = ave.hir.vadd %a, %a, %m64 : !i32, !m64
        {store("%b", "in0[%i]")} }}
        {membar(1)}{load("%r", "in0[%c0]")}{store("%r", "out0[%c0]")}"""

    report = check(twice("%c0"), [X], [2 * X[:64]])
    assert report.statistics.instructions["ave.hir.vadd"] == 2
    fails(twice("%c64"), "missing membar", DMA)


def test_a_load_may_run_into_a_buffer_that_another_pipe_writes():
    x = np.arange(1024, dtype=np.int32)
    body = "%end = arith.constant 992 : index\n%half = ave.hir.pge <H> : !m64\n"
    body += load("%a", "in0[%end]") + store("%a", "out0[%c0]", "%half")
    late = "  hivm.hir.load ins(%gm_in1 : !gm_in1) outs(%in1 : !in1)\n"
    text = edit(program(body, [x, x], [x[:32]]), late, "", "  func.call", f"{late}  func.call")
    np.testing.assert_array_equal(run(text, [x, x, x[:32]]).outputs["arg2"], x[992:])


def live_vectors(count):
    loads = "".join(load(f"%v{k}", "in0[%c0]") for k in range(count))
    return loads + "".join(f"%w{k} = ave.hir.vneg %v{k}, %m64 : !i32, !m64\n" for k in range(count))


def live_masks(count):
    """Each is used once, but in a loop. The full mask is live too."""
    masks = "".join(f"%p{k} = ave.hir.pge <H> : !m64\n" for k in range(count - 2))
    uses = "".join(
        f"%q{k} = ave.hir.preg.not <b32> %p{k}, %p{k} : !m64\n" for k in range(count - 2)
    )
    last = "%last = ave.hir.pge <H> : !m64\n%0 = ave.hir.preg.not <b32> %last, %last : !m64\n"
    return f"{masks}scf.for %i = %c0 to %c2 step %c1 {{\n{uses}{last}}}\n"


def nested_loops(count):
    return (
        "".join(f"scf.for %i{k} = %c0 to %c1 step %c1 {{\n" for k in range(count)) + "}\n" * count
    )


def unaligned_loads(count):
    loads = "".join(load(f"%v{k}", "in0[%c1]", UNALIGNED) for k in range(count))
    return f"scf.for %i = %c0 to %c1 step %c1 {{\n{loads}}}\n"


def long_loop(count):
    return f"%n = arith.constant {count} : index\nscf.for %i = %c0 to %n step %c1 {{\n}}\n"


@pytest.mark.parametrize(
    ("code", "most", "message", "at"),
    [
        (live_vectors, 32, "33 vectors are live", "%v32 = "),
        (live_masks, 7, "8 masks are live", "%last = "),
        (nested_loops, 4, "nested 5 deep", "%i4"),
        (unaligned_loads, 4, "5 unaligned loads", "%v4 = "),
        (long_loop, 65535, "runs 65536 times", "scf.for"),
    ],
)
def test_limits(code, most, message, at):
    copy = load("%a", "in0[%c0]") + store("%a", "out0[%c0]")
    check(code(most) + copy, [X], [X[:64]])
    fails(code(most + 1) + copy, message, at)


def test_the_pipeline_fills_again_after_a_barrier():
    def cycles(between):
        first = load("%a", "in0[%c0]") + "%b = ave.hir.vadd %a, %a, %m64 : !i32, !m64\n"
        second = load("%r", "in0[%c64]") + store("%r", "out0[%c0]")
        body = first + store("%b", "in0[%c128]") + between + second
        return check(body, [X], [X[64:128]]).statistics.cycles.vector

    # The barrier's own 7 cycles, then a second chain of a load and a store.
    assert cycles(membar(1)) - cycles("") == pytest.approx(7 + 9 + 9, abs=1)
    for trips, same in ((0, ""), (1, membar(1))):
        guarded = f"scf.for %guard = %c0 to %c{trips} step %c1 {{\n{membar(1)}}}\n"
        assert cycles(guarded) == pytest.approx(cycles(same), abs=1)
