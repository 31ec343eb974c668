"""The commands that measure a table of the manual write it there as Markdown."""

import sys
from pathlib import Path

import pytest

# xDSL installs a package of the same name.
sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import integers, maths, tables, ub

QUICK = {
    integers: {"instructions": lambda line, bits: 7},
    maths: {"table": lambda names, points: (tables.Section(("Function",), [("exp",)]), True)},
    ub: {"compare": lambda kernel, type: (8, 8, "90%"), "simulate_npu": lambda level: None},
}


@pytest.mark.parametrize("command", QUICK, ids=lambda module: module.__name__)
def test_the_page_gets_the_table_that_is_printed(command, tmp_path, monkeypatch, capsys):
    page = tmp_path / "page.md"
    page.write_bytes(command.PAGE.read_bytes())
    for name, value in {**QUICK[command], "PAGE": page}.items():
        monkeypatch.setattr(command, name, value)
    monkeypatch.setattr(sys, "argv", ["measure", "--write"])
    assert not command.main()
    printed = capsys.readouterr().out
    assert all(line.startswith("| ") for line in printed.splitlines() if line)
    assert f" -->\n\n{printed}\n<!-- end -->" in page.read_text("utf-8")
