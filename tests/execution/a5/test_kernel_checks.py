"""The checks on flags, races, buffers and DMA. Each test breaks a correct kernel in one way."""

from pathlib import Path

import numpy as np
import pytest

from support.a5 import assert_fault, edit, run, sample

KERNEL = Path(__file__).with_name("double_buffered.mlir").read_text()
X = sample(np.float32, 1000)
ARRAYS = X, np.zeros_like(X)


def without_flags(text, source, target):
    return "\n".join(
        line for line in text.splitlines() if f"[<PIPE_{source}>, <PIPE_{target}>" not in line
    )


def flag(source, target):
    pair = f"[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]\n"
    return f"hivm.hir.set_flag{pair}hivm.hir.wait_flag{pair}"


def test_the_kernel_is_correct():
    report = run(KERNEL, ARRAYS)
    np.testing.assert_array_equal(report.outputs["arg1"], 2 * X)
    assert not report.remarks


@pytest.mark.parametrize(
    ("source", "target", "message", "at"),
    [
        ("MTE2", "V", "byte 0 of UB: PIPE_V reads it here, PIPE_MTE2 writes", "vload"),
        ("V", "MTE2", "byte 0 of UB: PIPE_MTE2 writes it here, PIPE_V reads", "hivm.hir.load"),
        ("V", "MTE3", "byte 2048 of UB: PIPE_MTE3 reads it here, PIPE_V writes", "hivm.hir.store"),
        ("MTE3", "V", "byte 2048 of UB: PIPE_V writes it here, PIPE_MTE3 reads", "masked_store"),
    ],
)
def test_each_flag_prevents_a_race(source, target, message, at):
    assert_fault(without_flags(KERNEL, source, target), ARRAYS, f"race on {message}", at)


SET = "hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]"
WAIT = SET.replace("set_flag", "wait_flag")


@pytest.mark.parametrize(
    ("old", "new", "message", "at"),
    [
        (SET, f"{SET}\n{SET} // again", "is set twice", "again"),
        (SET, "", "waited on in vain", "wait_flag[<PIPE_V>, <PIPE_MTE2>, %slot]"),
        (WAIT, "", "is left up", "set_flag[<PIPE_V>, <PIPE_MTE2>, %slot]"),
        ("EVENT_ID1", "EVENT_ID6", "event id is 6", "EVENT_ID6"),
        ("PIPE_MTE3", "PIPE_FIX", "has no PIPE_FIX", "PIPE_FIX"),
        ("2048 : i64", "252928 : i64", "UB overflow: .* bytes 253952 to 254975", "%dst = "),
        ("2048 : i64", "2052 : i64", "misaligned buffer: address 2052", "%dst = "),
        ("1024 : i64", "0 : i64", "race on byte 0 of UB", "hivm.hir.load"),
        ("%total = arith.constant 1000", "%total = arith.constant 1001", "out of bounds", "%in_part = "),
        ("hivm.hir.pointer_cast(%src_at)", "memref.alloc()", "has no address", "memref.alloc"),
        ("@double(%src, %dst, %n)", "@double(%src, %dst, %c0)", r"reaches arg1\[0\] .*never written", "hivm.hir.store"),
        ("attributes {hivm.vector_function}", "", "must be in a function marked", "ave.hir.plt"),
    ],
)  # fmt: skip
def test_broken_kernel(old, new, message, at):
    assert_fault(edit(KERNEL, old, new), ARRAYS, message, at)


def test_a_set_that_may_overtake_the_last_wait_is_a_warning():
    twice = flag("MTE2", "S") * 2 + flag("MTE2", "MTE3") * 2
    report = run(edit(KERNEL, "  scf.for %at", f"{twice}  scf.for %at"), ARRAYS)
    (warning,) = report.remarks
    assert "warning: flag (PIPE_MTE2, PIPE_MTE3, 0) may be set twice" in str(warning)


def strided(name, source, offset, shape, strides, space):
    """A line that makes a view, and the view as an operand with its type."""
    layout = f"strided<{list(strides)}, offset: {offset}>"
    type = f"memref<{'x'.join(map(str, shape))}xf32, {layout}, #hivm.address_space<{space}>>"
    line = f"{name} = memref.reinterpret_cast {source} to offset: [{offset}], sizes: {list(shape)}, strides: {list(strides)} : !{space} to {type}\n"
    return line, f"({name} : {type})"


class Transfers:
    """A kernel on `%in`, `%out` and one buffer `%ub`, built a line at a time."""

    def __init__(self):
        self.body = ""

    def add(self, text):
        self.body += text
        return self

    def dma(self, op, gm, shape, gm_at=0, ub_at=0, gm_strides=(1,), ub_strides=(1,), extra=""):
        k = len(self.body)
        gm_line, far = strided(f"%g{k}", gm, gm_at, shape, gm_strides, "gm")
        ub_line, near = strided(f"%u{k}", "%ub", ub_at, shape, ub_strides, "ub")
        source, destination = (far, near) if op == "load" else (near, far)
        return self.add(f"{gm_line}{ub_line}hivm.hir.{op} ins{source} outs{destination} {extra}\n")

    def load(self, *shape, gm="%in", **layout):
        return self.dma("load", gm, shape, **layout)

    def store(self, *shape, **layout):
        return self.dma("store", "%out", shape, **layout)

    def flag(self, source, target):
        return self.add(flag(source, target))

    def barrier(self, pipe):
        return self.add(f"hivm.hir.pipe_barrier[<PIPE_{pipe}>]\n")

    def text(self, attributes=""):
        return f"""!gm = memref<1000xf32, #hivm.address_space<gm>>
        !ub = memref<40000xf32, #hivm.address_space<ub>>
        func.func @kernel(%in: !gm, %out: !gm) attributes {{hacc.entry{attributes}}} {{
        %c0 = arith.constant 0 : index
        %x = arith.constant 7.0 : f32
        %at = arith.constant 0 : i64
        %ub = hivm.hir.pointer_cast(%at) : !ub
        {self.body} return
        }}"""

    def output(self):
        return run(self.text(), ARRAYS).outputs["arg1"]

    def fails(self, message, at):
        assert_fault(self.text(), ARRAYS, message, at)


ROWS = {"gm_strides": (10, 1), "ub_strides": (8, 1)}


@pytest.mark.parametrize(
    ("shape", "layout", "message"),
    [
        ((8,), {"ub_at": 4}, "misaligned DMA: it starts at byte 16"),
        ((4, 5), ROWS | {"ub_strides": (5, 1)}, "rows of 20 bytes are 20 bytes apart"),
        ((4, 16), ROWS, "rows of 64 bytes are 32 bytes apart"),
        ((4,), {"ub_strides": (2,)}, "rows of 4 bytes are 8 bytes apart"),
        ((4096, 2), ROWS | {"gm_strides": (0, 1)}, "number of rows is 4096"),
        ((4, 5), ROWS | {"gm_at": 30, "gm_strides": (-10, 1)}, "negative strides"),
        ((8,), {"gm_at": 996}, "read out of bounds: element 1003 of arg0"),
        ((16,), {"ub_at": 39992}, "write out of bounds"),
    ],
)
def test_illegal_dma(shape, layout, message):
    Transfers().load(*shape, **layout).fails(message, "hivm.hir.load")


def test_strided_and_empty_transfers():
    kernel = Transfers().load(0, gm_at=5000).load(4, 5, **ROWS).flag("MTE2", "MTE3")
    got = kernel.store(4, 5, gm_strides=(1, 4), ub_strides=(8, 1)).output()
    np.testing.assert_array_equal(got[:20].reshape(5, 4), X[:40].reshape(4, 10)[:, :5].T)
    assert not got[20:].any()


def test_a_load_clobbers_the_rest_of_its_last_block():
    def kernel(**padding):
        return Transfers().load(8).barrier("MTE2").load(5, **padding).flag("MTE2", "MTE3").store(8)

    kernel().fails(r"reaches arg1\[5\] .*last block", "hivm.hir.store")
    padded = kernel(extra="pad_mode = <PadValue> pad_value = %x : f32").output()
    np.testing.assert_array_equal(padded[:8], [*X[:5], 7, 7, 7])


def test_transfers_on_one_pipe_are_not_ordered():
    Transfers().load(8).load(8).fails("race on byte 0 of UB.*no pipe_barrier", "hivm.hir.load")


def test_races_on_gm_are_exact_to_the_element():
    def kernel(column):
        start = Transfers().load(4, 5, **ROWS).flag("MTE2", "MTE3").store(4, 5, **ROWS)
        return start.store(4, 5, gm_at=column, **ROWS)

    np.testing.assert_array_equal(kernel(5).output()[10:20], np.tile(X[10:15], 2))
    kernel(4).fails("race on byte 16 of arg1", "hivm.hir.store")


def test_a_round_trip_through_gm_needs_a_flag():
    def kernel(between):
        start = Transfers().load(8).flag("MTE2", "MTE3").store(8).add(between)
        return start.load(8, gm="%out", ub_at=8).barrier("ALL").store(8, gm_at=8, ub_at=8)

    np.testing.assert_array_equal(kernel(flag("MTE3", "MTE2")).output()[8:16], X[:8])
    kernel("").fails("race on byte 0 of arg1: PIPE_MTE2 reads", "hivm.hir.load")


def test_scalar_access_is_on_a_pipe_of_its_own():
    kernel = Transfers().load(8).flag("MTE2", "S")
    kernel.add("%v = memref.load %ub[%c0] : !ub\n%w = arith.addf %v, %x : f32\n")
    kernel.add("memref.store %w, %ub[%c0] : !ub\n").flag("S", "MTE3").store(8)
    np.testing.assert_array_equal(kernel.output()[:8], [X[0] + 7, *X[1:8]])
    text = kernel.text()
    assert_fault(without_flags(text, "MTE2", "S"), ARRAYS, "PIPE_S reads", "memref.load")
    assert_fault(without_flags(text, "S", "MTE3"), ARRAYS, "PIPE_S writes", "hivm.hir.store")
    kernel.add("memref.store %x, %out[%c0] : !gm\n").fails("byte 0 of arg1", "%out[%c0]")


def test_a_copy_inside_ub_is_on_the_vector_pipe():
    (first, source), (second, destination) = (
        strided(name, "%ub", at, (5,), (1,), "ub") for name, at in (("%a", 3), ("%b", 8))
    )
    kernel = Transfers().load(8).flag("MTE2", "V")
    kernel.add(f"{first}{second}hivm.hir.copy ins{source} outs{destination}\n")
    np.testing.assert_array_equal(kernel.flag("V", "MTE3").store(5, ub_at=8).output()[:5], X[3:8])
    assert_fault(without_flags(kernel.text(), "MTE2", "V"), ARRAYS, "race", "hivm.hir.copy")


def test_cores_must_not_write_the_same_address():
    text = Transfers().load(8).flag("MTE2", "MTE3").store(8).text(", hfusion.cores = 2")
    assert_fault(text, ARRAYS, "race: element 0 of arg1", "hivm.hir.store")
