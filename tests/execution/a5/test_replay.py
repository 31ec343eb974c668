"""A repeated call runs in batches, and nothing but the time shows it."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.execution.a5 import Simulator
from hfusion_xdsl.execution.a5.planning import Planner
from hfusion_xdsl.execution.reference.batching import Nest
from hfusion_xdsl.language import jit, tl
from support.a5 import assert_fault, check, edit, program, run, sample

X = sample(np.int32, 1024) % 1000


@jit
def mixed(x, y, z, n, BLOCK: tl.constexpr):
    row, c = tl.program_id(0), tl.arange(0, BLOCK)
    v = tl.load(x + row * n + c, mask=c < n, other=0).to(tl.float32)
    even, odd = tl.split(tl.where(v > row, v / tl.max(v, 0), c + row).reshape(BLOCK // 2, 2))
    tl.store(y + row * n + c, tl.interleave(odd, even), mask=c < n)
    tl.store(z + row * BLOCK + c, tl.flip(tl.cumsum(v.to(tl.int32), 0), 0) // (row + 1))


def test_a_launch_has_the_same_results_counts_and_cycles(monkeypatch):
    monkeypatch.undo()
    plans, plan = [], Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda *given: plans.append(1) or plan(*given))
    x = sample(np.float16, 4 * 500)

    def launch():
        return mixed[(4,)](x, np.zeros_like(x), np.zeros(2048, np.int32), 500, 512).report

    fast, count = launch(), len(plans)
    monkeypatch.setattr(Simulator, "replays", False)
    slow = launch()
    assert len(plans) == count > 0
    assert all(np.array_equal(fast.outputs[key], slow.outputs[key]) for key in slow.outputs)
    assert fast.statistics == slow.statistics
    assert fast.statistics.profile == slow.statistics.profile


FETCH = """
!gm = memref<?xi32, #hivm.address_space<gm>>
!one = memref<1xi32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xi32, #hivm.address_space<ub>>
!out = memref<64xi32, #hivm.address_space<gm>>
func.func @fetch(%table: !gm, %picks: !out) attributes {hacc.entry} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %at = arith.constant 0 : i64
  %after = arith.constant 256 : i64
  %row = hivm.hir.pointer_cast(%at) : !ub
  %found = hivm.hir.pointer_cast(%after) : !ub
  hivm.hir.load ins(%picks : !out) outs(%row : !ub)
  hivm.hir.load ins(%picks : !out) outs(%found : !ub)
  hivm.hir.pipe_barrier[<PIPE_ALL>] // loaded
  scf.for %i = %c0 to %c64 step %c1 {
    %pick = memref.load %row[%i] : !ub
    %offset = arith.index_cast %pick : i32 to index
    %wanted = arith.cmpi sge, %offset, %c1 : index
    scf.if %wanted {
      %one = memref.reinterpret_cast %table to offset: [%offset], sizes: [1], strides: [1] : !gm to !one
      %value = memref.load %one[%c0] : !one
      memref.store %value, %found[%i] : !ub
    }
  }
  hivm.hir.pipe_barrier[<PIPE_ALL>] // fetched
  hivm.hir.store ins(%found : !ub) outs(%picks : !out)
  return
}"""
PICKS = X[:64] - 200


def test_a_scalar_loop_has_the_same_results_counts_and_cycles(monkeypatch):
    commits, commit = [], Nest.commit
    monkeypatch.setattr(Nest, "commit", lambda nest: commits.append(commit(nest)))
    fast = run(FETCH, [X, PICKS])
    assert np.array_equal(fast.outputs["arg1"], np.where(PICKS > 0, X[PICKS], PICKS))
    monkeypatch.setattr(Simulator, "replays", False)
    slow = run(FETCH, [X, PICKS]).statistics
    assert len(commits) == 1
    assert fast.statistics.instructions == slow.instructions
    assert fast.statistics.cycles.total == pytest.approx(slow.cycles.total, rel=1e-12)


@pytest.mark.parametrize(
    ("table", "lost", "message", "at"),
    [
        (X[:500], "// none", "read out of bounds: element", "%value = "),
        (X, "// loaded", "race on byte 0 of UB: PIPE_S reads", "%pick = "),
        (X, "// fetched", "PIPE_S writes it in 'memref.store'", "hivm.hir.store"),
    ],
)
def test_a_scalar_loop_has_the_same_faults(table, lost, message, at):
    text = FETCH.replace(f"hivm.hir.pipe_barrier[<PIPE_ALL>] {lost}", "")
    assert_fault(text, [table, PICKS], message, at)


def test_a_scalar_loop_sees_its_own_stores_as_another_type():
    halves = "memref<128xi16, #hivm.address_space<ub>>"
    text = edit(
        FETCH,
        "  scf.for", f"  %halves = hivm.hir.pointer_cast(%after) : {halves}\n  scf.for",
        "%pick = memref.load %row[%i] : !ub",
        f"%half = memref.load %halves[%i] : {halves}\n%pick = arith.extsi %half : i16 to i32",
    )  # fmt: skip
    expected = X[:64].copy()
    for i in range(64):
        if (pick := expected.view(np.int16)[i]) > 0:
            expected[i] = X[pick]
    assert np.array_equal(run(text, [X, X[:64]]).outputs["arg1"], expected)


def loop(body):
    return f"scf.for %i = %c0 to %c256 step %c64 {{\n{body}\n}}"


def load(name, buffer, at="%i"):
    return f"{name} = ave.hir.vload <NORM> %{buffer}[{at}] : !{buffer} into !i32\n"


def store(name, buffer, at="%i", mask="%m64"):
    return (
        f"ave.hir.masked_store <NORM_B32> %{buffer}[{at}], {mask}, {name} : !{buffer}, !m64, !i32\n"
    )


def test_iterations_that_depend_through_memory_keep_their_order(replayed):
    body = f"""%next = arith.addi %i, %c64 : index
    {load("%a", "in0")}{load("%b", "in0", "%next")}
    %sum = ave.hir.vadd %a, %b, %m64 : !i32, !m64
    {store("%sum", "in0", "%next")}{store("%sum", "out0")}
    %all = arith.constant 0 : i32
    ave.hir.membar %all"""
    check(loop(body), [X], [X[:320].reshape(5, 64).cumsum(0, np.int32)[1:].ravel()])
    assert replayed


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("%r = ave.hir.vgather %in0[%c0] [%a], %m64 : !in0, !i32, !m64 into !i32\n" + store("%r", "out0"), X[X[:256]]),
        ("%p = ave.hir.vcmp <EQ> %a, %a, %m64 : !i32, !m64 -> !m64\n" + store("%a", "out0", mask="%p"), X[:256]),
    ],
)  # fmt: skip
def test_a_call_that_data_steers_runs_in_order(replayed, use, expected):
    check(loop(load("%a", "in0") + use), [X], [expected])
    assert not replayed


def called_thrice(body):
    """`body` sees a register of the input as `%a`, and 1 less as `%less`."""
    function = f"""%one = arith.constant 1 : i32
    %ones = ave.hir.scalar_broadcast %one : i32 -> !i32
    {loop(load("%a", "in0") + "%less = ave.hir.vsub %a, %ones, %m64 : !i32, !m64" + body)}"""
    head = """%zero = arith.constant 0 : index
    %step = arith.constant 1 : index
    %three = arith.constant 3 : index
    scf.for %k = %zero to %three step %step {
    func.call"""
    return edit(program(function, [X], [X[:256]]), "func.call", head, "-> ()", "-> ()\n}")


COUNT_DOWN = f"""
%q = ave.hir.vmod %a, %less, %m64 : !i32, !m64
{store("%less", "in0")}{store("%q", "out0")}"""


def test_a_fault_that_data_causes_in_a_replay_is_found(monkeypatch):
    monkeypatch.undo()
    text, x = called_thrice(COUNT_DOWN), X + 5
    assert np.array_equal(run(text, [x, x[:256]]).outputs["arg1"], (x[:256] - 2) % (x[:256] - 3))
    x[70] = 3
    assert_fault(text, [x, x[:256]], r"reaches arg1\[70\] .*division by 0", "hivm.hir.store")


def test_the_limit_on_steps_is_met_at_the_same_op(monkeypatch):
    monkeypatch.undo()
    messages = []
    for replays in (True, False):
        monkeypatch.setattr(Simulator, "replays", replays)
        with pytest.raises(hx.CompileError, match="more than 170 steps") as caught:
            run(called_thrice(COUNT_DOWN), [X + 5, X[:256]], max_steps=170)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


TWO_LOADS = """
!gm = memref<1024xi32, #hivm.address_space<gm>>
!ub = memref<64xi32, #hivm.address_space<ub>>
!from = memref<?xi32, strided<[?], offset: ?>, #hivm.address_space<gm>>
!to = memref<?xi32, strided<[1], offset: ?>, #hivm.address_space<ub>>
func.func @twice(%x: !gm) attributes {{hacc.entry}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %at = arith.constant 0 : i64
  scf.for %i = %c0 to %c2 step %c1 {{
    %start = affine.apply affine_map<(i) -> (i * {start})>(%i)
    %place = affine.apply affine_map<(i) -> (i * {place})>(%i)
    %size = affine.apply affine_map<(i) -> (i * {size} + 16)>(%i)
    %stride = affine.apply affine_map<(i) -> (i * {stride} + 1)>(%i)
    %row = hivm.hir.pointer_cast(%at) : !ub
    %from = memref.reinterpret_cast %x to offset: [%start], sizes: [%size], strides: [%stride] : !gm to !from
    %to = memref.reinterpret_cast %row to offset: [%place], sizes: [%size], strides: [1] : !ub to !to
    hivm.hir.load ins(%from : !from) outs(%to : !to)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
  }}
  return
}}"""


def two_loads(**changes):
    """One op loads twice. The second time, each number is greater by its change."""
    return TWO_LOADS.format(**dict.fromkeys(("start", "place", "size", "stride"), 0) | changes)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"start": 1009}, "out of bounds: element 1024"),
        ({"place": 1}, "misaligned DMA"),
        ({"size": 49}, "out of bounds: it touches bytes 0 to 259"),
    ],
)
def test_a_repeated_transfer_is_checked_again(change, message):
    assert_fault(two_loads(**change), [X], message, "hivm.hir.load")


def test_a_repeated_transfer_is_priced_by_its_own_strides():
    assert run(two_loads(start=16), [X]).statistics.cycles.dma == 2 * 39
    assert run(two_loads(stride=1), [X]).statistics.cycles.dma == 39 + 16 * 128 / 15.4
