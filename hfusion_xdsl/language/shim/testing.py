"""`triton.testing`, with modelled time in the place of a clock's."""

import csv
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..runtime.launch import recording
from ..runtime.options import SETTINGS


@cache
def _say_once(message: str) -> None:
    print(f"hfusion: {message}", file=sys.stderr)


def as_milliseconds(cycles: float) -> float:
    """NaN if there are none: only Triton kernels at the level `a5` are modelled."""
    if not cycles:
        _say_once("a time is NaN where no Triton kernel ran at the level a5")
        return math.nan
    clock = SETTINGS.target.clock_hz
    _say_once(f"times are not measured: they are modelled cycles of kernels at {clock / 1e9:g} GHz")
    return cycles / clock * 1e3


def do_bench(
    fn: Callable[[], object],
    warmup: object = None,
    rep: object = None,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **timing: object,
) -> float | list[float]:
    """The modelled milliseconds of the kernels that one call of `fn` launches."""
    for tensor in grad_to_none or ():
        tensor.grad = None
    with recording() as launches:
        fn()
    time = as_milliseconds(sum(launch.cycles or 0 for launch in launches))
    if quantiles is not None:
        return time if len(quantiles) == 1 else [time] * len(quantiles)
    return [time] if return_mode == "all" else time


def do_bench_npu(funcs: Any, *args: object, **timing: object) -> Any:
    """`do_bench` of a function, or of each of a list."""
    times = [do_bench(each) for each in ([funcs] if callable(funcs) else funcs)]
    return times[0] if len(times) == 1 else times


def _as_array(value: Any) -> Any:
    if hasattr(value, "detach"):
        value = (value.double() if value.is_floating_point() else value).detach().numpy()
    return np.asarray(value, np.float64)


def assert_close(x: Any, y: Any, atol: Any = None, rtol: Any = None, err_msg: str = "") -> None:
    """A tolerance is a number, or a function of `x`'s type. By default `atol` is 0.01."""
    atol, rtol = (each(x.dtype) if callable(each) else each for each in (atol, rtol))
    tolerances: Any = {"atol": 1e-2 if atol is None else atol, "rtol": rtol or 0.0}
    np.testing.assert_allclose(_as_array(x), _as_array(y), err_msg=err_msg, **tolerances)


@dataclass
class Benchmark:
    """A table with a row for each of `x_vals`, and a column for each of `line_vals`."""

    x_names: Sequence[str]
    x_vals: Sequence[Any]
    line_arg: str
    line_vals: Sequence[Any]
    line_names: Sequence[str]
    plot_name: str
    args: Mapping[str, Any]
    xlabel: str = ""
    ylabel: str = ""
    x_log: bool = False
    y_log: bool = False
    styles: object = None


class Mark:
    """A function under `perf_report`. Its tables are printed or saved; no plot is drawn."""

    def __init__(self, fn: Callable[..., Any], benchmarks: Benchmark | Sequence[Benchmark]):
        self.fn, self.benchmarks = fn, benchmarks

    def run(
        self,
        show_plots: bool = False,
        print_data: bool = False,
        save_path: str = "",
        return_df: bool = False,
        diff_col: bool = False,
        save_precision: int = 6,
        **kwargs: Any,
    ) -> None:
        if return_df:
            raise ValueError("return_df is not supported: give save_path, and read the CSV file")
        marks = self.benchmarks
        for benchmark in [marks] if isinstance(marks, Benchmark) else marks:
            rows = [[*benchmark.x_names, *benchmark.line_names]]
            rows += [self._row(benchmark, x, save_precision, kwargs) for x in benchmark.x_vals]
            if print_data or show_plots:
                widths = [max(map(len, column)) for column in zip(*rows)]
                print(f"{benchmark.plot_name} (modelled):")
                for row in rows:
                    print("  ".join(map(str.rjust, row, widths)))
            if save_path:
                Path(save_path).mkdir(parents=True, exist_ok=True)
                with Path(save_path, f"{benchmark.plot_name}.csv").open("w", newline="") as file:
                    csv.writer(file).writerows(rows)

    def _row(self, benchmark: Benchmark, x: Any, digits: int, more: Mapping[str, Any]) -> list[str]:
        xs = cast(Any, x) if isinstance(x, list | tuple) else [x] * len(benchmark.x_names)
        named = {**dict(zip(benchmark.x_names, xs, strict=True)), **benchmark.args, **more}
        results = [self.fn(**named, **{benchmark.line_arg: each}) for each in benchmark.line_vals]
        # A result is a number, or that and its two quantiles.
        return [*map(str, xs), *(f"{np.ravel(each)[0]:.{digits}f}" for each in results)]


def perf_report(benchmarks: Benchmark | Sequence[Benchmark]) -> Callable[[Any], Mark]:
    return partial(Mark, benchmarks=benchmarks)
