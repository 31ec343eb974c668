"""The benchmark's code works, and its targets hold wherever they do not depend on a clock."""

import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from support.vendor import needs_vendor

# xDSL installs a package of the same name.
sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import fusion, measure, real, run, side_by_side, source, tables, tiled, tool, tuning
from benchmarks.serving import launches
from hfusion_passes.to_a5.tuning import Tuning
from hfusion_passes.to_loops.tuning import Tuning as FusionTuning
from hfusion_xdsl.language.shim.packages import replace_package


@pytest.mark.parametrize("name", side_by_side.BUDGETS)
def test_a_kernel_keeps_its_budget(name):
    statistics = measure.checked_run(side_by_side.KERNELS[name]).statistics
    assert statistics.vector_instructions <= side_by_side.BUDGETS[name]
    assert statistics.cycles.scalar == 0


@needs_vendor
def test_fewer_instructions_and_no_more_cycles_than_the_vendor():
    contests = {
        name: measure.contest(text)
        for name, text in side_by_side.KERNELS.items()
        if not name.startswith(("flip_", "gather_", "pad_"))  # The vendor calls its library.
    }
    ratio, count = side_by_side.instruction_ratio(
        [contest for name, contest in contests.items() if name in side_by_side.BUDGETS]
    )
    assert ratio >= 1.8 and count == 13
    cycles = side_by_side.cycle_ratios(contests)
    assert len(cycles) == 13 and cycles["transpose_f16"] <= 0.25
    assert {name: ratio for name, ratio in cycles.items() if ratio > 1} == {}


@needs_vendor
def test_a_library_routine_is_named():
    theirs = measure.contest(side_by_side.KERNELS["flip_f32"]).theirs
    assert theirs.report is not None and theirs.caveat == "library vflip"


@needs_vendor
def test_the_vendors_code_for_a_serving_kernel_runs(request):
    request.addfinalizer(lambda: replace_package("triton", {}))

    def rms_norm():
        return launches.rms_norm(rows=2)

    section = real.serving([rms_norm])
    ((_, floor, *ratios, note),) = section.rows
    assert floor == 5 * 4096 * 2 / 15.4 / 2 and note == "scalar"
    assert all(float(ratio) > 1 for ratio in ratios) and section.targets[2].measured == "1 of 1"


@needs_vendor
def test_a_wrong_result_of_the_vendors_gets_no_figure():
    assert real.compare(real.small_case("unpack_int4_f16"))[1:] == (None, "wrong")


@pytest.mark.parametrize("name", ["complex_conj_strided_f32", "swap_pairs_loop_f32"])
def test_source_is_as_fast_as_its_dump(name, request):
    request.addfinalizer(lambda: replace_package("triton", {}))
    from_source, from_dump = source.cycles(name)
    assert from_source <= from_dump


def test_tiled_programs_stay_near_the_time_of_dma():
    """The first and last tiles overlap with nothing, so smaller tensors are the harder case."""
    (target,) = tiled.large(2 * tiled.MIB).targets
    assert target.is_met, target


@pytest.mark.parametrize("index", [0, 4])
def test_output_does_not_grow_with_the_tensors(index):
    small, big = (tiled.suite(size * tiled.MIB)[index].function() for size in (1, 1024))
    assert len(measure.compile_text(big)) < 1.5 * len(measure.compile_text(small))


def test_each_tuned_number_is_varied():
    assert {each.name for each in fields(Tuning)} == set(tuning.ALTERNATIVES)
    case = next(case for case in tuning.suite() if case.title == "8 columns of 512x12xf32")
    by_dma = tuning.total_cycles(case, Tuning(copy_preference=9))
    assert tuning.total_cycles(case, Tuning()) < by_dma / 2


def test_each_tuned_number_of_fusion_has_a_trial():
    trials = {name: program for name, _, program in fusion.trials()}
    assert {each.name for each in fields(FusionTuning)} == set(trials)
    text = trials["few_rows"].function()
    staged = fusion.total_cycles(text, FusionTuning(few_rows=1024))
    apart = fusion.total_cycles(text, FusionTuning(few_rows=1024, staged_share=0))
    assert fusion.total_cycles(text, FusionTuning()) < staged < apart / 2


def test_the_timed_sections_run():
    assert [row[1] for row in tool.scaling((4, 5), repeats=1).rows] == [4, 5] * 4 + [1, 1]
    assert [row[0] for row in tool.simulator(8192).rows] == [2048, 8192, 32768]


def test_the_command_rewrites_only_its_own_part_of_the_page(tmp_path, monkeypatch, capsys):
    section = tables.Section(("Kernel", "Cycles"), [("flip", 1234.4)])
    section.expect("Fast", "slow", False)
    page = tmp_path / "performance.md"
    page.write_text(run.PAGE.read_text("utf-8"), "utf-8")
    before = page.read_text("utf-8")
    monkeypatch.setattr(run, "PAGE", page)
    monkeypatch.setattr(run, "machine", lambda: "An abacus.")
    monkeypatch.setattr(measure, "HAS_VENDOR", True)
    monkeypatch.setitem(run.SECTIONS, "cores", lambda: section)
    assert run.main(["cores", "--write"]) == 1
    assert "cores: Fast" in capsys.readouterr().out
    after = page.read_text("utf-8")
    assert "| flip   |  1,234 |" in after and "An abacus." in after
    for name in ("cores", "machine"):
        before, after = (tables.replaced(text, name, "") for text in (before, after))
    assert before == after
    unlisted = {name for name in run.SECTIONS if f"<!-- {name} -->" not in after}
    assert unlisted == {"gathers", "tuning", "fusion"}  # They have no targets.


def test_commands_import_no_more_than_they_need(tmp_path):
    """Importing `ml_dtypes` takes longer than all the rest of a short command."""
    script = """import sys
from hfusion_xdsl.cli.main import main
assert main(["compile", sys.argv[1]]) == 0 and "numpy" not in sys.modules
assert main(["run", sys.argv[1]]) == 0
import hfusion_xdsl.language
assert "ml_dtypes" not in sys.modules"""
    kernel = tmp_path / "flip.mlir"
    kernel.write_text(side_by_side.KERNELS["flip_f32"])
    subprocess.run([sys.executable, "-c", script, kernel], check=True)
