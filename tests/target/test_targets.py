"""Other machines: as values, in files, and recorded in the code that is compiled for them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.cli.main import main, opt_main
from hfusion_xdsl.target import A5, Timing, read_target, target_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "flip_interleave.mlir"
FILE = """register_bytes = 512  # Größer.
dma_bytes_per_cycle = 30.8
without = ["ave.hir.vexp"]

[timings]
interleave = { latency = 5, compute = 1 }
"ave.hir.vgather" = { latency = 9 }
"""
WIDE = replace(
    A5.without("ave.hir.vexp"),
    register_bytes=512,
    dma_bytes_per_cycle=30.8,
    timings={"interleave": Timing(5, compute=1), "ave.hir.vgather": Timing(9)},
)


def test_two_targets_in_one_process():
    module = hx.parse(EXAMPLE.read_text())
    first, wide, again = (hx.run(module, target=target) for target in (None, WIDE, A5))
    assert wide.compared and wide.exact and target_of(module) is A5
    assert first.statistics == again.statistics
    assert wide.statistics.vector_instructions < first.statistics.vector_instructions
    assert wide.statistics.cycles.dma == pytest.approx(first.statistics.cycles.dma / 2)


def test_code_for_the_a5_records_nothing():
    assert "hfusion.target" not in hx.to_mlir(hx.compile(EXAMPLE.read_text(), target=replace(A5)))


@pytest.mark.parametrize("level", ["loops", "a5"])
def test_stored_text_runs_on_its_own_target(level):
    direct = hx.run(EXAMPLE.read_text(), target=WIDE)
    stored = hx.parse(hx.to_mlir(hx.compile(EXAMPLE.read_text(), level, target=WIDE)))
    assert target_of(stored) == WIDE
    report = hx.run(stored, direct.inputs)
    assert np.array_equal(report.outputs["result0"], direct.outputs["result0"])
    assert report.statistics == direct.statistics


def test_vector_code_can_be_timed_again_but_keeps_its_width():
    code = hx.compile(EXAMPLE.read_text())
    slow = hx.run(code, target=replace(A5, gather_min_cycles=100))
    assert slow.statistics.cycles.vector > hx.run(code).statistics.cycles.vector
    with pytest.raises(hx.CompileError, match="for registers of 256 bytes"):
        hx.run(code, target=WIDE)


def test_wide_code_without_its_record_is_not_valid():
    code = hx.compile(EXAMPLE.read_text(), target=WIDE)
    del code.attributes["hfusion.target"]
    with pytest.raises(hx.CompileError, match="does not fit in a register"):
        hx.parse(hx.to_mlir(code))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    (path := tmp_path / "wide.toml").write_text(FILE, encoding, newline="\r\n")
    assert read_target(path) == WIDE


def test_the_commands_take_a_file(tmp_path, capsys):
    (path := tmp_path / "wide.toml").write_text(FILE, "utf-8")
    assert main(["compile", str(EXAMPLE), "--target", str(path)]) == 0
    compiled = capsys.readouterr().out
    assert target_of(hx.parse(compiled)) == WIDE
    passes = f'hfusion-set-target{{file="{path}"}},hfusion-to-loops,loops-to-a5'
    assert opt_main([str(EXAMPLE), "-p", passes]) == 0
    assert capsys.readouterr().out.strip() == compiled.strip()
    assert main(["run", str(EXAMPLE), "--target", str(path)]) == 0
    assert main(["compile", str(EXAMPLE), "--target", str(path), "-o", str(path)]) == 1
    assert "it is the target being read" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("register_byte = 512", "did you mean 'register_bytes'"),
        ("register_bytes = 384", r"one of \(64, 128, 256, 512\)"),
        ("register_bytes: 512", "is not TOML.*line 1"),
        ('ub_bytes = "248K"', "a whole number"),
        ("ub_bytes = 1000", "a multiple of 32"),
        ("ub_ports = true", "a whole number"),
        ("dma_bytes_per_cycle = 0", "a positive number"),
        ("dma_bytes_per_cycle = nan", "a positive number"),
        ("timings = 3", "is a table"),
        ("timings.gather = 3", "a table of latency"),
        ("timings.gather = { latency = -1 }", "whole numbers"),
        ("timings.vgather = { latency = 1 }", "not for 'vgather'"),
        ('instructions = "my.vrev"', "is a list"),
        ('instructions = ["absent.vrev"]', "not defined here"),
        ('without = ["vexp"]', "has no instruction 'vexp'"),
        ('without = ["ave.hir.vload"]', "must include 'ave.hir.vload'"),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, line, message):
    (path := tmp_path / "t.toml").write_text(line)
    with pytest.raises(hx.CompileError, match=f"t.toml.*{message}"):
        read_target(path)


def test_a_faulty_record_is_refused_at_its_module():
    text = "module attributes {hfusion.target = {lanes = 3}} {\n" + EXAMPLE.read_text() + "}"
    with pytest.raises(hx.CompileError, match=r":1:1: error: in hfusion\.target: .* no 'lanes'"):
        hx.compile(text)
