"""A `while` that counts gives what it would as written, even where its counter wraps."""

from functools import cache

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl

TEXT = """
func.func @f(%start: T, %end: T, %by: T, %seen: memref<16xT>) -> (index, T) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n, %last = scf.while (%k = %zero, %i = %start) : (index, T) -> (index, T) {
    %goes_on = arith.cmpi slt, %i, %end : T
    scf.condition(%goes_on) %k, %i : index, T
  } do {
  ^body(%k: index, %i: T):
    memref.store %i, %seen[%k] : memref<16xT>
    %step = {step} : T
    %next = arith.addi %i, %step : T
    %count = arith.addi %k, %one : index
    scf.yield %count, %next : index, T
  }
  return %n, %last : index, T
}
"""


@cache
def lowered(bits, step):
    text = TEXT.replace("T", f"i{bits}").replace("{step}", step)
    return hx.apply(hx.parse(text), "loops-to-a5")


def check(bits, text, start, end, by, step):
    i, seen, half = start, [], 2 ** (bits - 1)
    while i < end:
        seen.append(i)
        i = (i + step + half) % (2 * half) - half
    outputs = hx.run(lowered(bits, text), [start, end, by, np.zeros(16, f"i{bits // 8}")]).outputs
    count, last, stored = outputs.values()
    assert (count, last, stored[: len(seen)].tolist()) == (len(seen), i, seen)


@pytest.mark.parametrize("bits", [8, 32, 64])
def test_a_step_of_any_sign_and_a_counter_that_wraps(bits):
    unit = 2 ** (bits - 4)
    for start, end, step in [(3, 3, 1), (5, -9, 2), (-5, 9, 3), (0, 9, 3), (7, 7, 0)]:
        check(bits, "arith.ori %by, %by", start, end, step, step)
    for start, end, step in [(0, 7, 3), (0, 7, 5), (0, 7, -3), (-8, 7, 7)]:
        check(bits, "arith.ori %by, %by", start * unit, end * unit, step * unit, step * unit)


@pytest.mark.parametrize(("step", "whiles"), [(1, 0), (3 * 2**28, 1)])
def test_the_while_goes_only_if_its_counter_cannot_wrap(step, whiles):
    text = f"arith.constant {step}"
    assert hx.to_mlir(lowered(32, text)).count("scf.while") == whiles
    end = 2**31 - 1 if step == 1 else 7 * 2**28
    for start in (end - 2 * step - 1, end, end - 1 if step == 1 else 0):
        check(32, text, start, end, 0, step)


def test_a_step_is_not_divided_out_for_a_loop_that_does_not_run():
    check(32, "arith.divsi %end, %by", 9, 9, 0, None)
    check(32, "arith.divsi %end, %by", 0, 9, 3, 3)


@jit
def far_apart(x, y, n):
    i, at, row = tl.arange(0, 64), tl.program_id(0), 0
    while at < n:
        tl.store(y + row * 64 + i, tl.load(x + row * 64 + i) + (at >> 28))
        at += 3 * 2**28 * tl.num_programs(0)
        row += 1


def test_rows_stay_in_order_when_the_counter_wraps():
    x, y = np.arange(16 * 64, dtype=np.int32).reshape(16, 64), np.zeros((16, 64), np.int32)
    far_apart[(1,)](x, y, 7 * 2**28)
    at = (np.arange(13) * 3 + 8) % 16 - 8
    np.testing.assert_array_equal(y, np.vstack([x[:13] + at[:, None], np.zeros((3, 64))]))
