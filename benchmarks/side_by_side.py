"""Kernels that fit in UB, compiled by us and by the vendor."""

import csv
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import hfusion_xdsl
from benchmarks import measure, programs
from benchmarks.measure import Contest, statistics_of
from benchmarks.tables import Section
from hfusion_xdsl import A5, Report
from hfusion_xdsl.execution.a5 import Statistics

_HERE = Path(__file__).parent
KERNELS = {path.stem: path.read_text() for path in sorted(_HERE.glob("kernels/*.mlir"))}
BUDGETS = {
    row["kernel"]: int(row["budget"])
    for row in csv.DictReader((_HERE / "budgets.tsv").read_text().splitlines(), delimiter="\t")
    if row["budget"] != "-"
}
OTHER_SHAPES = (
    programs.interleave((33, 77), "f16"),
    programs.interleave((4, 8, 48), "bf16"),
    programs.interleave((16, 128), "i64"),
    programs.deinterleave((512, 6), "f32"),
    programs.deinterleave((16, 1024), "i8"),
    programs.flip((512, 3), "f32"),
    programs.flip((16, 512), "i8"),
    programs.gather((256, 8), "f32", 8),
    programs.transpose((33, 77), "f32"),
    programs.transpose((1024, 3), "f32"),
    programs.transpose((128, 256), "i8"),
    programs.transpose((4, 32, 64), "f32", (0, 2, 1)),
    programs.transpose((16, 16, 8), "f32", (1, 0, 2)),
    programs.broadcast((32, 200), "f32", 1),
    programs.broadcast((256, 16), "f32", 0),
    programs.concat((256,), "f32", (3, 5)),
    programs.concat((64,), "f16", (33, 77, 18)),
    programs.pad((256, 6), "f32", (0, 1), (0, 1)),
    programs.rope_interleaved((32, 80), "f32"),
    programs.rope_halves((64, 64), "f16"),
)

_COLUMNS = ("Instructions", "Vector cycles", "Total cycles")
_NOTE = "Vendor's code"


def _figures(report: Report | None) -> Sequence[float | None]:
    if report is None:
        return None, None, None
    statistics = statistics_of(report)
    return statistics.vector_instructions, statistics.cycles.vector, statistics.cycles.total


def _pair(ours: float | None, theirs: float | None) -> str:
    return " / ".join("-" if value is None else f"{value:,.0f}" for value in (ours, theirs))


def _pairs(contest: Contest) -> list[str]:
    return list(map(_pair, _figures(contest.ours), _figures(contest.theirs.report)))


def _transfers(statistics: Statistics) -> int:
    return statistics.dma_loads + statistics.dma_stores + statistics.instructions["hivm.hir.copy"]


def instruction_ratio(contests: Sequence[Contest]) -> tuple[float, int]:
    """The geometric mean of the vendor's instructions over ours, and how many kernels are in it.

    Work that we hand to DMA is not free: each transfer beyond the vendor's counts as an
    instruction, and we never count fewer than one for each register of results.
    """
    ratios: list[float] = []
    for contest in contests:
        if contest.theirs.report is None or contest.theirs.caveat not in ("", "library copy"):
            continue
        ours, theirs = statistics_of(contest.ours), statistics_of(contest.theirs.report)
        if theirs.vector_instructions:
            count = ours.vector_instructions + max(0, _transfers(ours) - _transfers(theirs))
            least = math.ceil(ours.bytes_stored / A5.register_bytes)
            ratios.append(theirs.vector_instructions / max(count, least))
    return geometric_mean(ratios), len(ratios)


def cycle_ratios(contests: dict[str, Contest], kind: str = "vector") -> dict[str, float]:
    """Our vector or total cycles over the vendor's, where its code is all `ave`."""
    return {
        name: getattr(statistics_of(c.ours).cycles, kind)
        / max(1, getattr(statistics_of(c.theirs.report).cycles, kind))
        for name, c in contests.items()
        if c.theirs.report is not None and not c.theirs.caveat
    }


def _expect_no_more_cycles(
    section: Section, contests: dict[str, Contest], kind: str = "vector"
) -> None:
    ratios = cycle_ratios(contests, kind)
    worst = max(ratios, key=ratios.__getitem__)
    section.expect(
        f"No more {kind} cycles than the vendor's all-`ave` code",
        f"{sum(r <= 1 for r in ratios.values())} of {len(ratios)}; at most {ratios[worst]:.2f} "
        f"times ({worst})",
        ratios[worst] <= 1,
    )


def kernels() -> Section:
    """instructions, modelled cycles and compile time of each kernel, ours / the vendor's"""
    section = Section(("Kernel", "Budget", *_COLUMNS, "Compile, ms", _NOTE))
    contests = {name: measure.contest(text) for name, text in KERNELS.items()}
    times: list[float] = []
    for name, text in KERNELS.items():
        ours = 1000 * measure.least_seconds(lambda text=text: measure.compile_text(text))
        theirs = 1000 * measure.vendor_seconds(text) if measure.HAS_VENDOR else None
        if theirs:
            times.append(ours / theirs)
        note = contests[name].theirs.caveat or "all `ave`"
        section.add(name, BUDGETS.get(name), *_pairs(contests[name]), _pair(ours, theirs), note)
    within = sum(statistics_of(contests[k].ours).vector_instructions <= BUDGETS[k] for k in BUDGETS)
    section.expect("Every budget", f"{within} of {len(BUDGETS)}", within == len(BUDGETS))
    if not measure.HAS_VENDOR:
        return section
    ratio, count = instruction_ratio([c for name, c in contests.items() if name in BUDGETS])
    goal = "At least 1.8 times fewer instructions (geometric mean)"
    section.expect(goal, f"{ratio:.2f} times, over {count} kernels", ratio >= 1.8)
    _expect_no_more_cycles(section, contests)
    ratio = cycle_ratios(contests)["transpose_f16"]
    goal = "transpose_f16 in at most 0.25 of the vendor's vector cycles"
    section.expect(goal, f"{ratio:.2f}", ratio <= 0.25)
    ratio = geometric_mean(times)
    goal = "Compile time at most the vendor's (geometric mean)"
    section.expect(goal, f"{ratio:.2f} times", ratio <= 1)
    return section


def shapes() -> Section:
    """the same kinds of kernel at other shapes, ranks and types"""
    section = Section(("Kernel and first input", *_COLUMNS, _NOTE))
    contests = {program.title: measure.contest(program.kernel()) for program in OTHER_SHAPES}
    for name, contest in contests.items():
        section.add(name, *_pairs(contest), contest.theirs.caveat or "all `ave`")
    if measure.HAS_VENDOR:
        _expect_no_more_cycles(section, contests)
        _expect_no_more_cycles(section, contests, "total")
    return section


def gathers() -> Section:
    """vector cycles, and the total in brackets, if a gather takes from 2 to 10 cycles"""
    costs = (2, 4, 6, 8, 10)
    section = Section(("Kernel", *(f"{cost} cycles" for cost in costs)))

    def rerun(report: Report, cost: int) -> str:
        target = replace(A5, gather_min_cycles=cost)
        cycles = statistics_of(hfusion_xdsl.run(report.module, report.inputs, target=target)).cycles
        return f"{cycles.vector:,.0f} ({cycles.total:,.0f})"

    for name, text in KERNELS.items():
        contest = measure.contest(text)
        for label, report in ((name, contest.ours), (f"{name}, vendor", contest.theirs.report)):
            if report is not None and statistics_of(report).instructions["ave.hir.vgather"]:
                section.add(label, *(rerun(report, cost) for cost in costs))
    return section
