"""What the end-to-end tests ask of a lowering."""

import hfusion_xdsl as hx
from hfusion_xdsl import driver
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.levels import LEVELS, level_of


def run_at_each_level(text, inputs, grid=1):
    """A report for each level, of which those below the program's own level have matched it."""
    module = hx.parse(text)
    reports = {level: hx.run(module, inputs, level, grid=grid) for level in LEVELS}
    own = LEVELS.index(level_of(module))
    assert [reports[level].compared for level in LEVELS] == [n > own for n in range(len(LEVELS))]
    for level in LEVELS[own + 1 :]:
        assert reports[level].matches, reports[level]
    return reports


def lower_through_text(text):
    """The a5 text. Each pass's output must read back alike in both forms, and feeds the next."""
    module = hx.parse(text)
    pipelines = driver.passes_of("hfusion-to-loops,loops-to-a5")
    for step in (step for pipeline in pipelines for step in pipeline.passes()):
        with collect_remarks():
            module = hx.apply(module, step)
        text = hx.to_mlir(module)
        module, generic = hx.parse(text), hx.parse(hx.to_mlir(module, generic=True))
        same = hx.to_mlir(module, generic=True) == hx.to_mlir(generic, generic=True)
        assert same, f"the two forms differ after {step.name}"
    return text
