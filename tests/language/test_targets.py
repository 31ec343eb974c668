"""A kernel is compiled and run for the machine that `target=` gives."""

from dataclasses import replace

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import compile_kernel, jit, tl
from hfusion_xdsl.target import A5, target_of

X = np.arange(4096, dtype=np.float32)
SLOW = replace(A5, dma_bytes_per_cycle=1.0)


@jit
def double(x):
    return x * 2


def cycles(report):
    return report.statistics.cycles.total


def test_compile_records_the_target_at_every_level():
    compiled = double.compile(X, target=SLOW)
    assert [target_of(each) for each in (compiled.tensor, compiled.loops, compiled.a5)] == [
        SLOW
    ] * 3
    assert cycles(compiled.run()) > 2 * X.nbytes > 5 * cycles(compiled.run(target=A5))
    assert cycles(compiled.run()) == cycles(double.compile(X, target=None).run(target=SLOW))


def test_a_call_and_results_take_one():
    assert (double(X, target=SLOW) == 2 * X).all()
    tiny = replace(A5, ub_bytes=64)
    for call in (lambda: double(X, target=tiny), lambda: double.compile(X).results(target=tiny)):
        with pytest.raises(hx.CompileError, match="UB"):
            call()


def test_the_text_of_a_kernel_records_it():
    assert target_of(hx.parse(compile_kernel(double, {"x": "fp32[64]"}, {}, target=SLOW))) == SLOW


def test_a_parameter_may_be_called_target():
    loss = jit(lambda x, target: tl.abs(x - target))
    assert (loss(X, target=X + 1) == 1).all()
    assert target_of(loss.compile(X, X, target=SLOW).tensor) == SLOW


def test_anything_else_is_refused():
    with pytest.raises(hx.CompileError, match=r"test_targets.py:.*takes a Target.*not a str"):
        double(X, target="a5")
