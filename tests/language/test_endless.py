"""A kernel that would never end, or never end in time, meets a limit at its own line."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.execution.common import endless
from hfusion_xdsl.language import jit, tl, tracing


@jit
def forgets_to_count(p, n):
    i, total = 0, tl.zeros([8], tl.int32)
    while i < n:  # Here.
        total += 1
        tl.store(p + tl.arange(0, 8), total)


@jit
def counts_its_spins(p, n):
    spins = 0
    while tl.atomic_cas(p, 0, 1) == 1:  # Here.
        spins += 1
    tl.store(p + 1 + tl.program_id(0), spins)


@jit
def steps_over_the_end(p, n):
    i = 0
    while i != n:  # Here.
        i += 2
    tl.store(p, i)


@jit
def loops_on_constants(p, n):
    while True:  # Here.
        pass


@jit
def stores_for_ever(p, n):
    while True:
        tl.store(p, n)  # Here.


@jit
def unrolls_too_far(p, n):
    for i in tl.static_range(10**30):  # Here.
        tl.store(p, i)


@jit
def unrolls_a_nest(p, n):
    for _ in tl.static_range(400):
        for _ in tl.static_range(400):  # Here.
            pass


@jit
def recurses(p, n):
    if n > 0:
        recurses(p, n - 1)  # Here.


@jit
def nests_too_deep(p, n):
    for _ in range(n):
        for _ in range(n):
            nests_too_deep(p, n + 1)  # Here.


@jit
def doubles(p, n, DEPTH: tl.constexpr = 40):
    if DEPTH:
        doubles(p, n, DEPTH - 1), doubles(p, n, DEPTH - 1)  # Here.


@jit
def has_a_huge_block(p, n):
    tl.store(p, tl.sum(tl.arange(0, 10_000_000)))  # Here.


AT_RUN_TIME = [
    (forgets_to_count, "never ends"),
    (counts_its_spins, r"never ends.*in program \(1, 0, 0\)"),
    (steps_over_the_end, "has not ended after .* iterations.*--max-steps"),
]
WHILE_TRACING = [
    (loops_on_constants, "limit of 500 iterations and calls"),
    (stores_for_ever, "limit of 200 ops"),
    (unrolls_too_far, "cannot unroll more than 131072 iterations"),
    (unrolls_a_nest, "limit of 500 iterations and calls"),
    (recurses, "nested more than 64 deep"),
    (nests_too_deep, "loops are nested more than 100 deep"),
    (doubles, "limit of 500 iterations and calls"),
    (has_a_huge_block, "Triton's limit of 1048576 elements"),
]


@pytest.fixture(autouse=True)
def lower_limits(monkeypatch):
    """The real ones take seconds to reach."""
    monkeypatch.setattr(endless, "MAX_ITERATIONS", 500)
    monkeypatch.setattr(endless, "MAX_LOOP_STEPS", 5000)
    monkeypatch.setattr(tracing, "MAX_OPS", 200)
    monkeypatch.setattr(tracing, "MAX_UNROLLED", 500)


@pytest.mark.parametrize("level", ["tensor", "a5"])
@pytest.mark.parametrize(("kernel", "message"), AT_RUN_TIME + WHILE_TRACING)
def test_a_launch_is_stopped(kernel, message, level, monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", level)
    with pytest.raises(hx.CompileError, match=message) as caught:
        kernel[(2,)](np.zeros(8, np.int32), 3)
    assert str(caught.value).splitlines()[1].endswith("# Here.")


@pytest.mark.parametrize(("kernel", "message"), AT_RUN_TIME)
def test_its_a5_code_is_stopped_too(kernel, message):
    inputs = [np.zeros(8, np.int32), np.int32(3)]
    code = kernel.warmup(*inputs, grid=(2,)).asm["a5"]
    with pytest.raises(hx.CompileError, match=message):
        hx.run(code, inputs, grid=2)


@jit
def ends_through_memory(p, n):
    """Its condition sees no change until the last iteration."""
    i = 0
    while tl.load(p) == 0:
        i += 1
        tl.store(p, i, mask=i == n)


@jit
def ends_through_another_variable(p, n):
    i, seen, done = 0, 0, 0
    while done == 0:
        done = seen
        if i == n - 2:
            seen = 1
        i += 1
    tl.store(p, i)


@pytest.mark.parametrize("kernel", [ends_through_memory, ends_through_another_variable])
def test_a_loop_that_only_seems_stuck_runs_to_its_end(kernel):
    kernel[(1,)](out := np.zeros(1, np.int32), 150)
    assert out[0] == 150


def test_a_higher_limit_on_steps_lets_a_long_loop_end():
    inputs = [np.zeros(1, np.int32), np.int32(4000)]
    code = steps_over_the_end.warmup(*inputs, grid=(1,)).asm["ttir"]
    with pytest.raises(hx.CompileError, match="has not ended"):
        hx.run(code, inputs, "tensor")
    assert hx.run(code, inputs, "tensor", max_steps=2**33).outputs["arg0"] == 4000


@pytest.mark.parametrize("level", ["tensor", "a5"])
@pytest.mark.parametrize("grid", [(10**7,), (2000, 2000), (2**31 - 1,) * 3])
def test_a_huge_grid_is_refused_before_it_starts(grid, level, monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", level)
    with pytest.raises(hx.CompileError, match=r"py:\d+:\d+: .*more than the limit of 1048576"):
        steps_over_the_end[grid](np.zeros(1, np.int32), 2)


def test_a_long_loop_outside_ttir_has_only_the_limit_on_steps():
    text = """func.func @main(%n: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %count = scf.while (%i = %zero) : (i32) -> i32 {
        %more = arith.cmpi ne, %i, %n : i32
        scf.condition(%more) %i : i32
      } do {
      ^body(%i: i32):
        %next = arith.addi %i, %one : i32
        scf.yield %next : i32
      }
      return %count : i32
    }"""
    assert hx.run(text, [np.int32(4000)], "loops").outputs["result0"] == 4000


def test_a_kernel_on_whole_tensors_unrolls_as_far_as_it_likes():
    @jit
    def counts(x):
        for _ in tl.static_range(600):
            x += 1
        return x

    assert counts.compile(np.zeros(4, np.int32)).results("tensor").tolist() == [600] * 4
