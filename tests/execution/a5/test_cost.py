"""The cost model, the statistics and the trace. The cycles are worked out by hand."""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5 import Trace
from hfusion_xdsl.execution.a5.schedule import Schedule
from hfusion_xdsl.target import A5, Timing
from support.a5 import assert_fault, edit, program, run, sample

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


def on_two_cores():
    """Core 0 takes the first 3 tiles, and core 1 the last."""
    bounds = """%core = hivm.hir.get_block_idx -> i64
    %k = arith.index_cast %core : i64 to index
    %share = arith.constant 768 : index
    %first = arith.muli %k, %share : index
    %next = arith.addi %first, %share : index
    %last = arith.minsi %next, %total : index
    scf.for %at = %first to %last"""
    return edit(
        KERNEL, "scf.for %at = %c0 to %total", bounds, "hacc.entry", "hacc.entry, hfusion.cores = 2"
    )


def test_the_total_is_the_slowest_cores():
    report = run(on_two_cores(), ARRAYS)
    np.testing.assert_array_equal(report.outputs["arg1"], 2 * X)
    assert report.statistics.bytes_stored == 4000
    assert [core.vector for core in report.statistics.cores.values()] == [3 * 64, 64]
    assert report.statistics.cycles == report.statistics.cores[0]


def test_two_targets_in_one_process():
    timings = {"ave.hir.vadd": Timing(17, compute=8), "load": Timing(1, load=1)}
    other = replace(A5, timings=timings, call_cycles=5, dma_bytes_per_cycle=8, ub_bytes=4096)
    first, second, third = (run(KERNEL, ARRAYS, target=t).statistics for t in (A5, other, A5))
    assert first == third
    # The critical path now starts at the `plt`, which also shares the compute ports with `vadd`.
    assert second.cycles.vector == 4 * (5 + (6 + 17 + 9) + 4 * (1 + 8) / 2)
    assert second.cycles.dma == 8 * 1024 / 8
    assert ("peak UB", "4096 of 4096 bytes") in second.lines()
    assert_fault(
        KERNEL, ARRAYS, "UB has 4064 bytes", "pointer_cast", target=replace(A5, ub_bytes=4064)
    )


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


@pytest.mark.parametrize(
    ("lines", "shares"),
    [
        # The compute ports set the pace: each of these holds one of the two for 2 cycles, or 1.
        ("%next = ave.hir.vmul %b, %b, %m64 : !i32, !m64", {"vmul": 1, "vand": 0.5}),
        # The recurrence does: only the addition is on it.
        ("%next = ave.hir.vadd %carried, %b, %m64 : !i32, !m64", {"vadd": 7}),
    ],
)
def test_each_instructions_share_of_the_cycles(lines, shares):
    x = np.arange(64, dtype=np.int32)
    body = f"""%a = {LOAD}
    %r = scf.for %i = %c0 to %c8 step %c1 iter_args(%carried = %a) -> (!i32) {{
    %b = ave.hir.vand %a, %a, %m64 : !i32, !m64
    {lines} scf.yield %next : !i32 }}"""
    profile = run(program(body, [x], []), [x]).statistics.profile
    found = {op.name: cycles for op, cycles in profile.instruction_cycles.items() if cycles}
    assert found == {"ave.hir.vload": 0.5} | {f"ave.hir.{op}": 8 * n for op, n in shares.items()}


def tracks(trace):
    """The slices of a Perfetto trace, by the names of their process and thread."""
    events = json.loads(trace.to_perfetto())["traceEvents"]
    names = {(e["pid"], e.get("tid")): e["args"]["name"] for e in events if e["ph"] == "M"}
    found = {}
    for event in (event for event in events if event["ph"] == "X"):
        track = names[event["pid"], None], names[event["pid"], event["tid"]]
        found.setdefault(track, []).append(event)
    return found


def test_a_perfetto_trace_has_a_track_for_each_pipe_of_each_core():
    text = on_two_cores()
    report = run(text, ARRAYS, trace=True)
    found = tracks(report.trace)
    assert {track: len(slices) for track, slices in found.items()} == {
        (f"core {core}", f"PIPE_{pipe}"): tiles
        for core, tiles in enumerate((3, 1))
        for pipe in ("MTE2", "V", "MTE3")
    }
    for slices in found.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(slices))
        for each in slices:
            file, line, _ = each["args"]["location"].split(":")
            assert file == "test.mlir" and each["args"]["op"] in text.splitlines()[int(line) - 1]
    assert [each["dur"] for each in found["core 0", "PIPE_V"]] == [64] * 3
    last = found["core 0", "PIPE_MTE3"][-1]
    assert last["ts"] + last["dur"] == round(report.statistics.cycles.total)


def test_programs_follow_each_other_on_a_cores_timeline():
    folder = Path(__file__).parents[2] / "data" / "kernels" / "complex_mul_f32"
    text, arrays = (
        (folder / "kernel.ttadapter.mlir").read_text(),
        dict(np.load(folder / "data.npz")),
    )
    options = {"grid": arrays["grid"], "target": replace(A5, vector_cores=1)}
    report = hx.run(text, arrays, trace=True, **options)
    first, (whole,) = report.trace.timeline, report.trace.cores.values()
    assert whole[: len(first)] == first and whole[len(first)].start >= first[-1].end
    assert whole[-1].end == pytest.approx(report.statistics.cycles.total)
    cut = hx.run(text, arrays, trace=Trace(max_activities=len(first) + 1), **options).trace
    assert not cut.timeline_is_cut and len(cut.cores[0]) == len(first) + 1
    assert {core for core, _ in tracks(cut)} == {f"core 0 (cut after {len(first) + 1} slices)"}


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
