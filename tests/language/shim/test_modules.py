"""What `import triton` gives."""

import math
import re
import sys
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import numpy as np
import pytest

from hfusion_xdsl import A5, parse
from hfusion_xdsl.language import install_as_triton, jit, tl
from hfusion_xdsl.language.runtime.options import SETTINGS
from hfusion_xdsl.language.shim.packages import replace_package
from hfusion_xdsl.language.shim.torch_npu import Event
from hfusion_xdsl.notebook import explore


@pytest.fixture
def triton(monkeypatch):
    monkeypatch.delenv("HFUSION_LEVEL", raising=False)
    sys.modules["triton"] = sys.modules["triton.other"] = ModuleType("a real one")
    install_as_triton()
    yield sys.modules["triton"]
    replace_package("triton", {})


@jit
def fill(out, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), 7)


def test_it_replaces_a_real_one_once(triton):
    install_as_triton()
    assert import_module("triton") is triton and triton.jit is jit and find_spec("triton")
    with pytest.raises(ModuleNotFoundError):
        import_module("triton.other")


@pytest.mark.parametrize(
    "line",
    [
        "from triton.language.math import rsqrt, tanh",
        "from triton.language.core import constexpr, tensor",
        "from triton.language.standard import sum",
        "from triton.language.extra.cann.libdevice import pow",
        "from triton.language.extra import libdevice; libdevice.tanh",
        "import triton.language.extra.ascend.libdevice as libdevice; libdevice.atan",
        "import triton.language as tl; tl.extra.cann.extension.insert_slice",
        "import triton.extension.buffer.language as bl; bl.subview",
        "import triton.runtime.driver as driver; driver.active.utils",
        "from triton.runtime import driver, JITFunction, Autotuner; driver.active",
        "from triton.runtime.driver import driver; driver.active",
        "from triton.runtime.libentry import libentry",
        "import triton.backends.ascend.runtime; triton.compiler.errors.CompilationError",
        "from triton._C.libtriton.ascend import ir; ir.load_dialects",
    ],
)
def test_spellings(triton, line):
    names = {}
    exec(line, names)
    assert len(names) > 1


def test_arithmetic(triton):
    assert [triton.next_power_of_2(n) for n in (0, 1, 2, 3, 1025)] == [0, 1, 2, 4, 2048]
    assert [triton.cdiv(n, tl.constexpr(4)) for n in (0, 4, 5)] == [0, 1, 2]


def test_the_driver_answers_from_the_target(triton, monkeypatch):
    monkeypatch.setattr(SETTINGS, "target", replace(A5, vector_cores=8, chip="mine"))
    active = triton.runtime.driver.active
    properties = active.utils.get_device_properties(active.get_current_device())
    assert (properties["num_vectorcore"], properties["num_aicore"]) == (8, 4)
    assert active.get_current_target() == triton.backends.compiler.GPUTarget("npu", "mine", 0)


def test_ir_from_types(triton):
    source = triton.compiler.ASTSource(fill, {"out": "*i32"}, {"BLOCK": 8})
    text = str(triton.compiler.code_generator.ast_to_ttir(fill, source, None, None, {}, {}))
    assert text.startswith("module {\n  tt.func public @fill(") and parse(text)
    triton.compile(source)[(1,)](out := np.zeros(8, np.int32))
    assert (out == 7).all()


def test_do_bench_gives_modelled_time(triton):
    out, wrapped = np.zeros(8, np.int32), triton.runtime.libentry.libentry()(fill)
    time = 2 * fill[(1,)](out, 8).cycles / A5.clock_hz * 1e3
    times = triton.testing.do_bench(
        lambda: [wrapped[(1,)](out, 8) for _ in range(2)], quantiles=[0.5, 0.2]
    )
    assert times == pytest.approx([time, time])
    assert math.isnan(triton.testing.do_bench(lambda: None))


def test_events_tell_modelled_time(triton):
    start, end = Event(), Event()
    start.record()
    launch = fill[(1,)](np.zeros(8, np.int32), 8)
    end.record()
    assert start.elapsed_time(end) == pytest.approx(launch.cycles / A5.clock_hz * 1e3)


def test_a_launch_can_be_explored(triton):
    figure = explore(fill[(1,)](np.zeros(8, np.int32), 8))
    assert "tl.store(out" in re.sub("<.*?>", "", figure.html())


def test_perf_report(triton, tmp_path, capsys):
    benchmark = triton.testing.Benchmark(["n"], [2, 3], "k", [1, 10], ["a", "b"], "t", {"c": 0.5})
    mark = triton.testing.perf_report(benchmark)(lambda n, k, c: (n * k + c, 0, 0))
    mark.run(print_data=True, save_path=tmp_path, save_precision=1)
    assert (tmp_path / "t.csv").read_text().split() == ["n,a,b", "2,2.5,20.5", "3,3.5,30.5"]
    assert "3  3.5  30.5" in capsys.readouterr().out


def test_assert_close(triton):
    triton.testing.assert_close(np.ones(2), np.ones(2) + 0.005)
    with pytest.raises(AssertionError):
        triton.testing.assert_close(np.ones(2), np.ones(2) + 0.005, atol=1e-3)
