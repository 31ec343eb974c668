import warnings

import numpy as np
import pytest
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, StringAttr

from hfusion_xdsl.diagnostics import Diagnostic
from hfusion_xdsl.language import KernelWarning, jit, tl
from hfusion_xdsl.language.runtime.launch import remarking


@jit
def fill(x):
    tl.store(x, 1)


def said(message, line, *notes, severity="warning"):
    location = FileLineColLoc(StringAttr("k.py"), IntAttr(line), IntAttr(1))
    return Diagnostic(severity, message, location=location, notes=notes)


def launch(x, *diagnostics):
    with remarking(diagnostics):
        return fill[(1,)](x)


def test_each_kind_is_given_once_for_each_line_and_is_in_each_report():
    x, race = np.zeros(1, np.int32), said("race: element 0", 3, said("here", 9, severity="note"))
    later = [said("race: element 1", 3), said("race: element 1", 4), said("a NaN", 3)]
    with warnings.catch_warnings(record=True, action="always") as caught:
        launch(x, race)
        assert launch(x, *later).report.remarks == later
    assert [(each.filename, each.lineno, str(each.message)) for each in caught] == [
        ("k.py", 3, "race: element 0\n    k.py:9: here"),
        ("k.py", 4, "race: element 1"),
        ("k.py", 3, "a NaN"),
    ]
    assert str(race) == "k.py:3:1: warning: race: element 0\nk.py:9:1: note: here"


def test_as_an_error_it_is_raised_each_time_and_nothing_is_written():
    x = np.zeros(1, np.int32)
    with warnings.catch_warnings(action="ignore"):
        launch(x.copy(), said("odd", 5))
        warnings.simplefilter("error", KernelWarning)
        for _ in range(2):
            with pytest.raises(KernelWarning, match="odd"):
                launch(x, said("odd", 5))
    assert x == 0
