"""`report.values`: what a kernel's variables held."""

import linecache

import numpy as np
import pytest

from hfusion_xdsl import CompileError
from hfusion_xdsl.language import jit, tl


@jit
def halves(v):
    even, odd = tl.split(v.reshape(2, 2))
    return even + odd


@jit
def sums(x, out, n):
    row = tl.program_id(0) + 2 * tl.program_id(1)
    total = tl.zeros((2,), tl.uint8)
    for turn in range(n):
        at = x + (row * n + turn) * 4 + tl.arange(0, 4)
        total += halves(tl.load(at))
        tl.device_print("turn", turn)
    same = total
    if row == 0:
        ratio = 6 // tl.arange(0, 2)  # noqa: F841
    tl.store(out + row * 2 + tl.arange(0, 2), same)
    tl.store(x + row * n * 4, 0)


@pytest.fixture
def report(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")
    return sums[(2, 2)](np.arange(32, dtype=np.uint8) + 20, np.zeros(8, np.uint8), 2).report


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("n", [2]),
        ("row", [3]),
        ("turn", [0, 1]),
        ("at", [[24, 25, 26, 27], [28, 29, 30, 31]]),
        ("even", [[44, 46], [48, 50]]),
        ("total", [[0, 0], [89, 93], [186, 194]]),
        ("same", [[186, 194]]),
        ("ratio", []),
    ],
)
def test_each_assignment_in_the_chosen_program(report, capsys, name, expected):
    capsys.readouterr()
    found = report.values(name, (1, 1))
    assert [each.value.tolist() for each in found] == expected
    assert name == "n" or all(name in linecache.getline(__file__, each.line) for each in found)
    assert not capsys.readouterr().out


def test_an_undefined_lane_is_masked(report):
    assert report.values("ratio")[0].value.tolist() == [None, 6]


def test_a_name_or_a_program_that_is_not_there(report):
    with pytest.raises(CompileError, match="no tensor or scalar the name 'totl'"):
        report.values("totl")
    for program in (2, -1, (0, 0, 1), (0, 0, 0, 0), (), 0.5):
        with pytest.raises(CompileError, match="has no program"):
            report.values("row", program)
