"""The cost model, the statistics and the trace. The cycles are worked out by hand."""

from pathlib import Path

import numpy as np
import pytest

from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.schedule import Schedule
from hfusion_xdsl.target import A5
from support.a5 import edit, program, run, sample

KERNEL = Path(__file__).with_name("double_buffered.mlir").read_text()
X = sample(np.float32, 1000)
ARRAYS = X, np.zeros_like(X)


def test_statistics():
    statistics = run(KERNEL, ARRAYS).statistics
    assert statistics.instructions["ave.hir.plt"] == 16
    assert statistics.instructions["hivm.hir.set_flag"] == 20
    assert statistics.vector_instructions == 48
    assert (statistics.dma_loads, statistics.bytes_loaded) == (4, 4000)
    assert (statistics.dma_stores, statistics.bytes_stored) == (4, 4000)
    assert statistics.peak_ub == 4096
    # A call: 35 cycles of its own, 9 + 7 + 9 of latency, and 4 iterations of a cycle each.
    assert statistics.cycles.vector == 4 * (35 + 25 + 4)
    assert statistics.cycles.dma == pytest.approx(8 * 1024 / 15.4)
    assert statistics.lines()[-1] == ("modelled cycles", "596 (vector 256, DMA 532); DMA-bound")


def test_pipes_overlap_only_as_far_as_they_may():
    overlapped = run(KERNEL, ARRAYS).statistics.cycles
    # All but the last of the four calls are hidden behind transfers.
    assert overlapped.total == pytest.approx(overlapped.dma + overlapped.vector / 4)
    barrier = "hivm.hir.pipe_barrier[<PIPE_ALL>]\n    %number"
    serial = run(edit(KERNEL, "%number =", f"{barrier} ="), ARRAYS).statistics.cycles
    assert serial.total == pytest.approx(serial.dma + serial.vector)


def test_a_load_uses_gm_while_an_earlier_store_waits():
    schedule = Schedule()
    schedule.run(Pipe.V, 100)
    schedule.set(Pipe.V, "done")
    schedule.wait(Pipe.MTE3, "done")
    assert schedule.run(Pipe.MTE3, 50) == (100, 150)
    assert schedule.run(Pipe.MTE2, 120) == (0, 170)


def test_the_total_is_the_slowest_cores():
    """Core 0 takes the first 3 tiles, and core 1 the last."""
    bounds = """%core = hivm.hir.get_block_idx -> i64
    %k = arith.index_cast %core : i64 to index
    %share = arith.constant 768 : index
    %first = arith.muli %k, %share : index
    %next = arith.addi %first, %share : index
    %last = arith.minsi %next, %total : index
    scf.for %at = %first to %last"""
    text = edit(
        KERNEL, "scf.for %at = %c0 to %total", bounds, "hacc.entry", "hacc.entry, hfusion.cores = 2"
    )
    report = run(text, ARRAYS)
    np.testing.assert_array_equal(report.outputs["arg1"], 2 * X)
    assert report.statistics.bytes_stored == 4000
    assert [core.vector for core in report.statistics.cores.values()] == [3 * 64, 64]
    assert report.statistics.cycles == report.statistics.cores[0]


def test_transfers():
    assert A5.transfer_cycles(1, 4) == 39
    assert A5.transfer_cycles(100, 4) == A5.transfer_cycles(100, 128) == pytest.approx(12800 / 15.4)


def test_a_gm_inner_stride_costs_a_burst_for_each_element():
    text = edit(
        KERNEL,
        *("!gm = memref<1000xf32,", "!gm = memref<1000xf32, strided<[2]>,"),
        *("strided<[1], offset: ?>", "strided<[2], offset: ?>"),
    )
    assert run(text, ARRAYS).statistics.cycles.dma == pytest.approx(2000 * 128 / 15.4)


@pytest.mark.parametrize(("pitch", "cycles"), [(0, 10), (4, 10), (288, 10), (128, 32), (256, 64)])
def test_gather_conflicts(pitch, cycles):
    assert A5.gather_cycles(np.arange(64) * pitch) == cycles


LOAD = "ave.hir.vload <NORM> %in0[%c0] : !in0 into !i32"


@pytest.mark.parametrize(
    ("lines", "cycles"),
    [
        ([f"%0 = {LOAD}", f"%1 = {LOAD}", f"%2 = {LOAD}"], 1.5),
        (["%0, %1 = ave.hir.vintlv %a, %a : !i32, !i32"], 2),
        (["%0 = ave.hir.vand %a, %a, %m64 : !i32, !m64"], 0.5),
        (["%0 = ave.hir.vmul %a, %a, %m64 : !i32, !m64"], 1),
        (["%0 = ave.hir.vgather %in0[%c0] [%a], %m64 : !in0, !i32, !m64 into !i32"], 16),
        (["%next = ave.hir.vadd %carried, %a, %m64 : !i32, !m64"], 7),
    ],
)
def test_cycles_of_an_iteration(lines, cycles):
    x = np.arange(1024, dtype=np.int32) % 16 * 64

    def vector_cycles(trips):
        result = "%next" if "%next" in lines[0] else "%carried"
        body = f"""%a = {LOAD}
        %r = scf.for %i = %c0 to %c{trips} step %c1 iter_args(%carried = %a) -> (!i32) {{
        {" ".join(lines)} scf.yield {result} : !i32 }}"""
        return run(program(body, [x], []), [x]).statistics.cycles.vector

    assert vector_cycles(16) - vector_cycles(8) == 8 * cycles


def test_the_ports_add_up_over_a_nest_and_nests_follow_each_other():
    x = np.arange(1024, dtype=np.int32)
    loads = f"%0 = {LOAD} %1 = {LOAD} "  # A cycle of the load ports.
    logic = "%2 = ave.hir.vand %a, %a, %m64 : !i32, !m64"  # Half a cycle of the compute ports.

    def vector_cycles(body):
        return run(program(f"%a = {LOAD} {body}", [x], []), [x]).statistics.cycles.vector

    def loop(counter, trips, body):
        return f"scf.for %{counter} = %c0 to %c{trips} step %c1 {{ {body} }}"

    alone = vector_cycles(loop("i", 8, loop("j", 16, logic)))
    assert vector_cycles(loop("i", 8, loads + loop("j", 16, logic))) == alone
    assert vector_cycles(loop("k", 8, loads) + loop("i", 8, loop("j", 16, logic))) == alone + 8


def test_trace():
    assert run(KERNEL, ARRAYS).trace is None
    trace = run(KERNEL, ARRAYS, trace=True).trace
    load, call, store = trace.timeline[:3]
    assert [activity.pipe for activity in trace.timeline] == [Pipe.MTE2, Pipe.V, Pipe.MTE3] * 4
    assert load.writes == call.reads == (range(1024),)
    assert call.writes == store.reads == (range(2048, 3072),)
    assert (load.start, load.end, call.end) == (0, call.start, store.start)
    last_add = [each for each in trace.registers if each.op.name == "ave.hir.vadd"][-1]
    np.testing.assert_array_equal(last_add.operands[2].data, np.arange(64) < 40)
    np.testing.assert_array_equal(last_add.results[0].undefined, np.arange(64) >= 40)
    np.testing.assert_array_equal(last_add.results[0].data[:40], 2 * X[960:])
