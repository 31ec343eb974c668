"""The warning of a UB overflow. The figures are those of `bishengir-compile-a5`."""

import sys
from pathlib import Path

import numpy as np
import pytest

# xDSL installs a package of the same name.
sys.path.insert(0, str(Path(__file__).parents[3]))

from benchmarks import ub_kernels as kernels
from hfusion_xdsl.language import KernelWarning, jit, tl
from hfusion_xdsl.language.runtime.autotune import Config, autotune
from hfusion_xdsl.language.runtime.capacity import need
from hfusion_xdsl.target import Target

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def level(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")


def arrays(dtype=np.float32):
    return [np.ones(8, dtype) for _ in range(4)]


@pytest.mark.parametrize(
    ("name", "dtype", "bytes_per_lane"),
    [
        *[("copy", "f4", 4), ("fill", "f2", 2), ("multiply_add", "f4", 12), ("swiglu", "f2", 4)],
        *[("two_outputs", "f4", 8), ("softmax", "f4", 8), ("layer_norm", "f4", 12)],
        *[("sum_in_a_loop", "f2", 6), ("transpose", "f4", 8), ("interleave", "f2", 8)],
        *[("lookup", "f4", 8), ("moments", "f2", 6), ("rope", "f4", 20)],
    ],
)
def test_the_estimate(name, dtype, bytes_per_lane):
    launch = getattr(kernels, name).warmup(*arrays(dtype), 8, 1024)
    assert need(launch.executable.module) == 1024 * bytes_per_lane


def test_a_long_chain_does_not_hold_all_its_loads():
    assert kernels.unrolled_sum.warmup(*arrays("f2"), 8, 8192).fits


def test_what_a_loop_reads_from_outside_stays_live_and_a_dead_load_takes_nothing():
    @jit
    def kernel(x, n):
        i = tl.arange(0, 256)
        weight = tl.load(x + i)
        for row in range(n):
            tl.load(x + i + 7)
            tl.store(x + row, tl.sum(weight))
            tl.store(x + i, tl.load(x + row * 256 + i))

    assert need(kernel.warmup(np.ones(8, "f4"), 2).executable.module) == 2 * 1024


def test_it_names_the_tensors_and_a_size_that_fits(capsys):
    @jit
    def add(x, y, n, MODE: tl.constexpr, BLOCK: tl.constexpr):
        tl.static_print("traced")
        i = tl.arange(0, BLOCK)
        left = tl.load(x + i, i < n)
        right = tl.load(y + i, i < n)
        tl.store(x + i, left + right + MODE, i < n)

    x, y, *_ = arrays()
    with pytest.warns(KernelWarning, match="need 256 KiB, and UB has 248 KiB.* with BLOCK=8192\n"):
        (warning,) = add[(1,)](x, y, 8, 100_000, 32768).report.remarks
    assert (x == 100_002).all() and capsys.readouterr().out == "traced\n"
    assert [note.message for note in warning.notes] == [
        f"{name}, 32768xf32, takes 128 KiB" for name in ("left", "right")
    ]
    assert "left = tl.load" in str(warning.notes[0])
    assert not add[(1,)](x, y, 8, 0, 31744).report.remarks


def test_a_size_that_is_no_constexpr_needs_a_loop():
    @jit
    def clear(x):
        i = tl.arange(0, 65536)
        tl.store(x + i, 0.0, i < 8)

    with pytest.raises(KernelWarning, match="Loop over smaller tiles"):
        clear[(1,)](np.ones(8, "f4"))


@pytest.mark.parametrize("level_name", ["tensor", "a5"])
def test_autotune_prefers_a_config_that_fits(monkeypatch, level_name):
    monkeypatch.setenv("HFUSION_LEVEL", level_name)
    tuned = autotune([Config({"BLOCK": 2048}), Config({"BLOCK": 64})], [])(kernels.sum_in_a_loop)
    x, *others = np.ones(2048, "f4"), *arrays()[1:]
    tuned[(1,)](x, *others, 2048, target=Target(ub_bytes=8192))
    assert tuned.best_config.kwargs == {"BLOCK": 64} and others[-1][0] == 2048
