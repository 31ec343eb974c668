"""Each tuned number of the compiler, set lower and higher, on programs that depend on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import geometric_mean

import numpy as np
from xdsl.passes import ModulePass

import hfusion_xdsl
from benchmarks import measure, programs
from benchmarks.programs import Program, Shape
from benchmarks.tables import Section
from hfusion_passes.pipelines import LoopsToA5
from hfusion_passes.to_a5.tuning import Tuning

ALTERNATIVES: dict[str, Sequence[float]] = {
    "resident_share": (1 / 2, 1),
    "assumed_extent": (2**7, 2**13),
    "assumed_total": (2**14, 2**26),
    "tile_overhead_cycles": (0, 128),
    "growth_tolerance": (1, 1.02),
    "inner_preference": (1, 1.01),
    "simpler_preference": (1, 1.1),
    "prefetch_preference": (1, 2),
    "whole_preference": (1, 2),
    "split_preference": (1, 1.2),
    "row_padding": (1, 4 / 3),
    "row_padding_of_one_tile": (1, 2),
    "max_backward_step": (0, 16),
    "copy_preference": (1, 2),
    "cycle_weight": (0, 1),
    "latency_weight": (0, 2),
    "loop_weight": (0, 2),
    "assumed_trips": (2, 128),
    "max_unrolled_fold": (1, 32),
    "min_unrolled_trips": (1, 16),
    "max_shuffled_stride": (2, 16),
    "max_shuffled_slots": (2, 64),
}


@dataclass(frozen=True)
class Case:
    title: str
    text: str
    shape: Shape | None = None
    """Of its one f32 input, if the text does not say."""


def _dynamic_flip(shape: Shape) -> Case:
    program = programs.flip(shape, "f32")
    unknown = "?x" * len(shape) + "f32"
    text = program.function().replace(program.inputs[0].sizes, unknown)
    return Case(f"dynamic {program.title}", text, shape)


def _window(shape: Shape, columns: int) -> Program:
    p = Program(f"{columns} columns of")
    return p.returning(p.columns(p.input(shape, "f32"), 1, columns))


def _staged(length: int) -> Case:
    """Two nests, with a temporary between them."""
    t = f"memref<{length}xf32>"
    text = f"""func.func @main(%x: {t}, %y: {t}) {{
      %between = memref.alloc() : {t}
      memref.copy %x, %between : {t} to {t}
      affine.for %i = 0 to {length} {{
        %v = affine.load %between[{length - 1} - %i] : {t}
        affine.store %v, %y[%i] : {t}
      }}
      return
    }}"""
    return Case(f"temporary of {length}xf32", text)


def _row_sums(rows: int, length: int) -> Case:
    x, y = f"tensor<{rows}x{length}xi32>", f"tensor<{rows}xi32>"
    text = f"""func.func @main(%x: {x}, %start: {y}) -> {y} {{
      %y = linalg.reduce {{ arith.addi }} ins(%x : {x}) outs(%start : {y}) dimensions = [1]
      return %y : {y}
    }}"""
    return Case(f"row sums of {rows}x{length}xi32", text)


def suite() -> list[Case]:
    static = [
        programs.interleave((256, 1024), "f32"),
        programs.flip((256, 2048), "f32"),
        programs.flip((4000, 33), "f32"),
        programs.flip((300, 301), "f32"),
        programs.flip((700, 301), "i8"),
        programs.flip((500, 250), "f16"),
        programs.flip((64, 100), "f32"),
        programs.flip((64, 33), "f32"),
        programs.broadcast((8, 32), "f32", 0),
        programs.transpose((512, 512), "f32"),
        programs.transpose((257, 263), "f32"),
        programs.transpose((513, 400), "f16"),
        programs.transpose((40000, 3), "f32"),
        programs.transpose((4096, 4), "f32"),
        programs.transpose((2048, 8), "f16"),
        programs.transpose((8, 2048), "f32"),
        programs.gather((200, 300), "f32", 170),
        programs.gather((2000, 100), "f32", 500, axis=0),
        programs.broadcast((64, 125), "f32", 1),
        programs.broadcast((2000, 250), "i8", 1),
        programs.rope_halves((1000, 96), "f16"),
        _window((4096, 12), 8),
        _window((4096, 40), 20),
        _window((8, 12), 8),
        _window((512, 12), 8),
    ]
    others = [*map(_staged, [24000, 48000]), _row_sums(2, 8000), _row_sums(8, 700)]
    dynamic = map(_dynamic_flip, [(300, 700), (64, 4096), (2000, 40), (300000,), (20000,)])
    return [*(Case(program.title, program.function()) for program in static), *dynamic, *others]


def _with_tuning(step: ModulePass, tuning: Tuning) -> ModulePass:
    return type(step.name, (type(step),), {"tuning": tuning})(**vars(step))


@cache
def _loops(case: Case) -> str:
    return hfusion_xdsl.to_mlir(hfusion_xdsl.compile(case.text, to="loops"))


@cache
def _checked_cycles(case: Case, code: str) -> float:
    inputs = case.shape and [np.random.default_rng(0).random(case.shape, np.float32)]
    expected = hfusion_xdsl.run(case.text, inputs, "tensor")
    report = hfusion_xdsl.run(code, expected.inputs)
    for key, array in expected.outputs.items():
        np.testing.assert_array_equal(report.outputs[key], array)
    return measure.statistics_of(report).cycles.total


def total_cycles(case: Case, tuning: Tuning) -> float:
    steps = [_with_tuning(step, tuning) for step in LoopsToA5().passes()]
    return _checked_cycles(case, hfusion_xdsl.to_mlir(hfusion_xdsl.apply(_loops(case), steps)))


def tuning() -> Section:
    """total modelled cycles with each tuned number changed, over those with its default"""
    section = Section(("Number", "Default", "Tried", "Changed", "Mean", "Best", "Worst"))
    default = Tuning()
    totals = {case: total_cycles(case, default) for case in suite()}
    for name, values in ALTERNATIVES.items():
        for value in values:
            other = replace(default, **{name: value})
            ratios = {case.title: total_cycles(case, other) / totals[case] for case in totals}
            if set(ratios.values()) == {1}:
                continue
            best, worst = min(ratios, key=ratios.__getitem__), max(ratios, key=ratios.__getitem__)
            section.add(
                f"`{name}`",
                *(f"{round(each, 3):,}" for each in (getattr(default, name), value)),
                sum(ratio != 1 for ratio in ratios.values()),
                f"{geometric_mean(ratios.values()):.3f}",
                f"{best}: {ratios[best]:.3f}" if ratios[best] < 1 else None,
                f"{worst}: {ratios[worst]:.3f}" if ratios[worst] > 1 else None,
            )
    return section
