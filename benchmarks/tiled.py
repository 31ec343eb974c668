"""Tensors far larger than UB, which the compiler tiles, on one core and on several."""

from benchmarks import measure, programs
from benchmarks.programs import Program
from benchmarks.tables import Section
from hfusion_xdsl import A5

MIB = 2**20
DMA_RATIO = 1.15


def suite(size: int) -> list[Program]:
    """Programs whose largest tensor has `size` bytes, a power of two."""
    rows = size // (4 * 2048)
    return [
        programs.interleave((rows, 1024), "f32"),
        programs.deinterleave((rows, 2048), "f32"),
        programs.flip((rows, 2048), "f32"),
        programs.gather((rows, 2048), "f32", 2048),
        programs.transpose((rows, 2048), "f32"),
        programs.transpose((rows, 4096), "f16"),
        programs.rope_interleaved((16 * rows, 128), "f32"),
        programs.rope_halves((16 * rows, 128), "f32"),
    ]


def dma_cycles(program: Program) -> float:
    """The time that DMA needs to move each input and result once."""
    return program.bytes / A5.dma_bytes_per_cycle


def large(size: int = 16 * MIB) -> Section:
    """16 MiB tensors against the time that DMA needs to move their bytes once"""
    return _against_dma(suite(size))


def awkward() -> Section:
    """the same for narrow, odd and very long rows, rank 3, and other types"""
    return _against_dma(
        [
            programs.interleave((4099, 1023), "f16"),
            programs.deinterleave((1024, 2048), "i64"),
            programs.flip((524288, 8), "f32"),
            programs.flip((127100, 33), "f32"),
            programs.flip((4096, 4096), "i8"),
            programs.gather((41943, 100), "f32", 50),
            programs.gather((128, 32768), "f32", 32768),
            programs.transpose((1398101, 3), "f32"),
            programs.transpose((4096, 4096), "i8"),
            programs.transpose((4099, 4099), "i8"),
            programs.transpose((128, 128, 256), "f32", (2, 1, 0)),
            programs.rope_interleaved((64, 1024, 128), "bf16"),
            programs.concat((16384,), "f32", (100, 156)),
            programs.pad((16384, 250), "f32", (0, 3), (0, 3)),
        ]
    )


def _against_dma(chosen: list[Program]) -> Section:
    section = Section(
        ("Program and first input", "Vector cycles", "Total cycles", "DMA once", "Ratio")
    )
    ratios: list[float] = []
    for program in chosen:
        cycles = measure.statistics_of(measure.checked_run(program.function())).cycles
        ratios.append(cycles.total / dma_cycles(program))
        if ratios[-1] > 1.01:
            ratio = f"{ratios[-1]:.3f}"
            section.add(program.title, cycles.vector, cycles.total, dma_cycles(program), ratio)
    within = sum(ratio <= DMA_RATIO for ratio in ratios)
    goal = f"Total within {DMA_RATIO} times the DMA time"
    section.expect(
        goal, f"{within} of {len(ratios)}; at most {max(ratios):.3f}", max(ratios) <= DMA_RATIO
    )
    return section


def cores(size: int = 16 * MIB) -> Section:
    """the modelled total of the slowest core, and the speed-up, with several cores"""
    counts = (1, 8, 48, 64)
    section = Section(("Program", *(f"--cores {count}" for count in counts)))
    interleave, _, flip, _, transpose, *_ = suite(size)
    for program in (interleave, flip, transpose):
        reports = (measure.checked_run(program.function(), count) for count in counts)
        totals = [measure.statistics_of(report).cycles.total for report in reports]
        section.add(program.title, *(f"{t:,.0f} ({totals[0] / t:.1f}x)" for t in totals))
    return section
