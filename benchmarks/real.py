"""Whole Triton kernels, against the time of DMA and against the vendor's code for the same dump."""

import runpy
from collections.abc import Callable, Collection
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np

import hfusion_xdsl as hx
from benchmarks import measure
from benchmarks.serving import launches
from benchmarks.tables import Section
from hfusion_xdsl import A5, CompileError, Report
from hfusion_xdsl.language import install_as_triton
from support import vendor

SERVING = Path(__file__).with_name("serving")
SMALL = Path(__file__).parents[1] / "tests" / "data" / "kernels"

_NO_CODE = "no code"
_NOTE = "Vendor's code"


class Case(NamedTuple):
    dump: str
    arguments: list[Any]
    """The kernel's own, in order."""
    grid: tuple[int, ...]
    is_right: Callable[[list[np.ndarray]], bool]
    """Takes what each pointer holds after the launch."""


class Outcome(NamedTuple):
    ours: float
    """Total cycles."""
    theirs: float | None
    """`None` unless the vendor's code ran with right results."""
    note: str


def _total(report: Report) -> float:
    return measure.statistics_of(report).cycles.total


def compare(case: Case) -> Outcome:
    """Both compilers' code must give the arrays that NumPy did."""
    ours = hx.run(case.dump, case.arguments, grid=case.grid)
    assert ours.matches and case.is_right(list(ours.outputs.values())), ours
    if not (text := measure.HAS_VENDOR and vendor.compile_to_ave(case.dump)):
        return Outcome(_total(ours), None, _NO_CODE)
    try:
        theirs = hx.run(text, case.arguments, grid=case.grid)
    except CompileError:
        return Outcome(_total(ours), None, "fault")
    if not case.is_right(list(theirs.outputs.values())):
        return Outcome(_total(ours), None, "wrong")
    return Outcome(_total(ours), _total(theirs), measure.caveat_of(theirs) or "all `ave`")


def _ratios(outcomes: dict[str, Outcome]) -> dict[str, float]:
    """The vendor's total over ours, where it has one."""
    return {name: each.theirs / each.ours for name, each in outcomes.items() if each.theirs}


def _expect_a_lead(section: Section, outcomes: dict[str, Outcome], lead: float) -> None:
    if not (ratios := _ratios(outcomes)):
        return
    compiled = sum(each.note != _NO_CODE for each in outcomes.values())
    goal = "80% of the vendor's outputs run, with right results"
    section.expect(goal, f"{len(ratios)} of {compiled}", len(ratios) >= 0.8 * compiled)
    mean, middle = geometric_mean(ratios.values()), median(ratios.values())
    goal = f"Its total at least {lead} times ours (geometric mean)"
    measured = f"{mean:.2f} times; the median is {middle:.2f}"
    # The vendor's flip is a scalar loop, so one such kernel moves the mean more than any other.
    others = [ratio for name, ratio in ratios.items() if "vflip" not in outcomes[name].note]
    if 0 < len(others) < len(ratios):
        measured += f"; {geometric_mean(others):.2f} without its flips"
    section.expect(goal, measured, mean >= lead)
    worst = min(ratios, key=ratios.__getitem__)
    within = sum(ratio >= 1 / 1.25 for ratio in ratios.values())
    measured = f"{within} of {len(ratios)}; at most {1 / ratios[worst]:.2f} times ({worst})"
    section.expect("Ours nowhere over 1.25 times its total", measured, within == len(ratios))


def _pointers(launch: launches.Launch) -> dict[str, np.ndarray]:
    return {name: x for name, x in launch.arguments.items() if isinstance(x, np.ndarray)}


def serving_case(name: str, launch: launches.Launch) -> Case:
    def is_right(arrays: list[np.ndarray]) -> bool:
        after = dict(zip(_pointers(launch), arrays, strict=True))
        return all(
            np.allclose(
                after[key].astype(float).reshape(want.shape),
                want,
                rtol=launch.tolerance,
                atol=launch.tolerance * np.abs(want).mean(),
            )
            for key, want in launch.expected.items()
        )

    # Triton folds the constexprs, and the integers that equal 1, into its dump.
    arguments = [
        x
        for key, x in launch.arguments.items()
        if isinstance(x, np.ndarray) or not (key.isupper() or x == 1)
    ]
    dump = (SERVING / "dumps" / f"{name}.ttadapter").read_text()
    return Case(dump, arguments, (launches.PROGRAMS,), is_right)


def _from_source(name: str, launch: launches.Launch, case: Case) -> float:
    install_as_triton()
    kernel = runpy.run_path(str(SERVING / "kernels.py"))[name]
    copies = {key: array.copy() for key, array in _pointers(launch).items()}
    report = kernel[case.grid](**launch.arguments | copies).report
    assert case.is_right(list(copies.values())), name
    return _total(report)


def serving(makers: Collection[Callable[[], launches.Launch]] = launches.ALL) -> Section:
    """serving kernels at production sizes: total cycles over the time of DMA"""
    section = Section(("Kernel", "DMA once", "From source", "From the dump", "Vendor", _NOTE))
    outcomes: dict[str, Outcome] = {}
    routes: dict[str, dict[str, float]] = {"source": {}, "dumps": {}}
    for make in makers:
        name, launch = make.__name__, make()
        case = serving_case(name, launch)
        size = sum(array.nbytes for array in _pointers(launch).values())
        floor = size / A5.dma_bytes_per_cycle / launches.PROGRAMS
        outcome = outcomes[name] = compare(case)
        totals = _from_source(name, launch, case), outcome.ours, outcome.theirs
        routes["source"][name], routes["dumps"][name] = totals[0] / floor, totals[1] / floor
        cells = (total and f"{total / floor:.2f}" for total in totals)
        section.add(name, floor, *cells, outcome.note)
    for route, ratios in routes.items():
        mean, worst = geometric_mean(ratios.values()), max(ratios, key=ratios.__getitem__)
        section.expect(
            f"From {route}: within 1.25 times DMA (geometric mean), and 1.75 at worst",
            f"{mean:.2f}; at most {ratios[worst]:.2f} ({worst})",
            mean <= 1.25 and ratios[worst] <= 1.75,
        )
    _expect_a_lead(section, outcomes, 1.5)
    return section


def small_case(name: str) -> Case:
    data = dict(np.load(SMALL / name / "data.npz"))
    keys = sorted((key for key in data if key.startswith("arg")), key=lambda key: int(key[3:]))

    def agrees(got: np.ndarray, want: np.ndarray) -> bool:
        if "tolerance" not in data:
            return got.tobytes() == want.tobytes()
        return np.allclose(got.astype(float), want.astype(float), *data["tolerance"], True)

    def is_right(arrays: list[np.ndarray]) -> bool:
        after = zip((key for key in keys if data[key].ndim), arrays, strict=True)
        return all(
            agrees(got, data[f"expected_{key}"].view(got.dtype))
            for key, got in after
            if f"expected_{key}" in data
        )

    dump = (SMALL / name / "kernel.ttadapter.mlir").read_text()
    return Case(dump, [data[key] for key in keys], tuple(data["grid"].tolist()), is_right)


def small() -> Section:
    """the tests' Triton kernels: where we lose most to the vendor, and where its code is wrong"""
    section = Section(("Kernel", "Our total", "Vendor's total", _NOTE))
    names = sorted(path.parent.name for path in SMALL.glob("*/kernel.ttadapter.mlir"))
    outcomes = {name: compare(small_case(name)) for name in names}
    ratios = _ratios(outcomes)
    failed = [name for name in outcomes if name not in ratios and outcomes[name].note != _NO_CODE]
    for name in (*sorted(ratios, key=ratios.__getitem__)[:8], *failed):
        section.add(name, *outcomes[name])
    _expect_a_lead(section, outcomes, 1.2)
    return section
