"""Reads what a launch has found wrong with its kernel."""

import linecache

import numpy as np

from hfusion_xdsl.locations import position_of


def source_of(diagnostic):
    at = position_of(diagnostic.location)
    return linecache.getline(at.file, at.line).strip()


def warnings_of(launch):
    return [each for each in launch.report.remarks if each.severity == "warning"]


def check_warns(launch, words, *lines):
    """Of one warning: parts of its message, and of its source line and those of its notes."""
    (warning,) = warnings_of(launch)
    assert "ran clean" not in launch.report.headline()
    assert all(word in warning.message for word in words), warning.message
    assert all(part in source_of(at) for part, at in zip(lines, (warning, *warning.notes)))


def ints(count, dtype=np.int32):
    return np.arange(1, count + 1).astype(dtype)
