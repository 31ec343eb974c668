"""Each tuned number of fusion, set lower and higher, on a program that depends on it."""

from collections.abc import Sequence
from dataclasses import replace

import hfusion_xdsl
from benchmarks import measure, programs
from benchmarks.programs import Program, Value
from benchmarks.tables import Section
from hfusion_passes.pipelines import HFusionToLoops, LoopsToA5
from hfusion_passes.to_loops.tuning import Tuning

_IN_TRITON = ("max_pieces_in_triton", "large_share")


def _taps(count: int) -> Program:
    """A sum of shifted windows."""
    p = Program(f"{count} taps on")
    x = p.input((256, 256 + count), "f32")
    total = p.columns(x, 0, 256)
    for start in range(1, count):
        total = p.binary("add", total, p.columns(x, start, 256))
    return p.returning(total)


def _rolls(count: int, shape: programs.Shape) -> Program:
    """Each value is added to itself, rolled, so that the pieces multiply."""
    p = Program(f"{count} sums of rolls of")
    x, width = p.input(shape, "f32"), shape[-1]
    for cut in (64 * 2**step for step in range(count)):
        rolled = p.concat([p.columns(x, cut, width - cut), p.columns(x, 0, cut)], -1)
        x = p.binary("add", x, rolled)
    return p.returning(x)


def _patchwork(cuts: int, size: int) -> Program:
    """A sum of concats, each of which cuts the rows or the columns at another place."""
    p = Program(f"{2 * cuts} summed concats of")
    x, y = (p.input((size, size), "f32") for _ in range(2))

    def part(whole: Value, axis: int, start: int, end: int) -> Value:
        shape, offsets = whole.resized(axis, end - start), [start * (axis == d) for d in (0, 1)]
        window = f"{whole}{offsets} {list(shape)} [1, 1]"
        return p.op(f"tensor.extract_slice {window} : {whole.type} to $", shape, "f32")

    total = x
    for cut in range(32, 32 * cuts + 1, 32):
        for axis in (0, 1):
            joined = p.concat([part(x, axis, 0, cut), part(y, axis, cut, size)], axis)
            total = p.binary("add", total, joined)
    return p.returning(total)


def _many_parts(count: int) -> Program:
    p = Program(f"concat of {count} parts of")
    return p.returning(p.concat([p.input((256,), "f32") for _ in range(count)], 0))


def _slow_broadcast(rows: int) -> Program:
    p = Program(f"{rows} copies of 12 roots of")
    x = p.input((4096,), "f32")
    for _ in range(12):
        x = p.op(f"math.sqrt {x} : $", x.shape, "f32")
    shape = (rows, *x.shape)
    text = f"linalg.broadcast ins({x} : {x.type}) {p.outs(shape, 'f32')} dimensions = [0]"
    return p.returning(p.binary("add", p.op(text, shape, "f32"), p.input(shape, "f32")))


def _running_sum(shape: programs.Shape) -> Program:
    p = Program("running sum of")
    x, along = p.input(shape, "f32"), f"cum_dims = [{len(shape) - 1}] reverse = false"
    return p.returning(p.op(f"hfusion.cumsum {x} : $ {along} -> $", shape, "f32"))


def _with_its_sums(function: str, shape: programs.Shape) -> Program:
    p = Program(f"{function} and its row sums of")
    x = p.op(f"math.{function} {p.input(shape, 'f32')} : $", shape, "f32")
    start = p.input(shape[:1], "f32")
    operands = f"ins({x} : {x.type}) outs({start} : {start.type})"
    sums = p.op(f"linalg.reduce {{ arith.addf }} {operands} dimensions = [1]", start.shape, "f32")
    return p.returning(sums, p.binary("mul", x, x))


def _powers(count: int, between: int = 0) -> Program:
    """Results that read one input, with unrelated results between them."""
    p = Program(f"{count} powers, {between} others between, of")
    x = power = p.input((64, 512), "i32")
    results: list[Value] = []
    for _ in range(count):
        results.append(power := p.binary("mul", power, x))
        results += (p.flip(p.input((8, 64), "i32"), 0) for _ in range(between))
    return p.returning(*results)


def trials() -> list[tuple[str, Sequence[float], Program]]:
    """Each number, the values to try in its place, and the program."""
    return [
        ("max_ops", (16, 256), programs.arithmetic_chain(200)),
        ("max_reads", (4, 64), _taps(40)),
        ("max_pieces", (4, 256), _rolls(4, (64, 1024))),
        ("max_pieces_in_triton", (32, 1024), _patchwork(6, 256)),
        ("large_share", (1 / 16, 2), _patchwork(6, 256)),
        ("max_interleaved_stores", (1, 16), programs.butterflies(20)),
        ("max_pieces_of_one_op", (16, 4096), _many_parts(40)),
        ("min_reuse", (1, 64), _slow_broadcast(16)),
        ("shared_share", (0, 1 / 2), _with_its_sums("exp", (16, 512))),
        ("max_repeated_ops", (0, 64), _with_its_sums("absf", (16, 512))),
        ("max_doubled_scan", (256, 8192), _running_sum((4096,))),
        ("max_joined_stores", (1, 32), _powers(12)),
        ("max_joined_nodes", (4, 1024), _powers(12)),
        ("look_back", (1, 64), _powers(4, between=2)),
        ("max_row_parts", (1, 32), programs.concat((4096,), "f32", (3, 5, 2, 6))),
        ("min_waste", (1, 4), programs.concat((4096,), "f32", (12, 20))),
        ("small_share", (0, 8), programs.concat((4096,), "f32", (12, 20))),
        ("few_rows", (0, 1024), programs.concat((256,), "f32", (3, 5))),
        ("min_waste_if_small", (1, 16), programs.concat((256,), "f32", (3, 5))),
        ("staged_share", (0, 1 / 2), programs.concat((64,), "f16", (33, 77, 18))),
        ("min_staging_gain", (0, 4), programs.concat((64,), "f16", (33, 77, 18))),
    ]


def total_cycles(text: str, tuning: Tuning) -> float | None:
    """Of a run that matches the reference. None if the program's buffers do not fit in UB."""
    steps = [
        type(step.name, (type(step),), {"tuning": tuning})(**vars(step))
        for step in HFusionToLoops().passes()
    ]
    try:
        report = hfusion_xdsl.check_rewrite(text, [*steps, LoopsToA5()], trials=1)
    except hfusion_xdsl.CompileError:
        if tuning == Tuning():
            raise
        return None
    assert report.matches, report
    return measure.statistics_of(report).cycles.total


def fusion() -> Section:
    """total modelled cycles with each tuned number of fusion lower, as it is, and higher"""
    section = Section(("Number and program", "Values", "Lower", "Default", "Higher"))
    for name, (low, high), program in trials():
        text = program.kernel() if name in _IN_TRITON else program.function()
        values = low, getattr(Tuning(), name), high
        totals = [total_cycles(text, replace(Tuning(), **{name: value})) for value in values]
        shown = ", ".join(f"{round(value, 2):g}" for value in values)
        section.add(f"`{name}`: {program.title}", shown, *totals)
    return section
