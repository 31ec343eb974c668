"""A seeded, quick sample of the random programs. For a long run, see campaign.py."""

import runpy
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import strategies as st

from differential import campaign
from differential.case import Case, Failure, Refusal
from differential.kinds import KINDS
from differential.trial import drawn, failure_of, shrunk
from support.vendor import needs_vendor

FLIP = """func.func @main(%x: tensor<4xf16>) -> tensor<4xf16> {
  %r = hfusion.flip %x : tensor<4xf16> flip_axis = 0 -> tensor<4xf16>
  return %r : tensor<4xf16>
}
"""
X = np.array([0, 1, 2, np.nan], np.float16)


def sample(kind, number, *extras):
    strategy = KINDS[kind](frozenset({"stale", "sort", *["targets"] * ("vendor" in extras)}))
    cases = (drawn(strategy, f"{kind}-{extras}-{seed}")[0] for seed in count())
    # The few long programs would take most of the time.
    for case in islice((case for case in cases if len(case.program) < 2500), number):
        try:
            case.check(extras)
        except Failure as failure:
            failure.add_note(case.program)
            raise


@pytest.mark.parametrize("kind", KINDS)
def test_each_level_agrees_with_numpy(kind):
    sample(kind, {"loops": 3, "movement": 2, "computation": 2}.get(kind, 1))


@pytest.mark.parametrize(
    ("kind", "extra"),
    [
        ("loops", "round_trip"),
        ("computation", "unfused"),
        ("loops", "report"),
        pytest.param("computation", "vendor", marks=needs_vendor),
    ],
)
def test_the_slower_checks(kind, extra):
    sample(kind, 1, extra)


@pytest.mark.parametrize("wrong", [[np.nan, 2, 1, -0.0], [3, 2, 1, 0], [np.nan, 2, 1.001, 0]])
def test_a_wrong_result_is_noticed(wrong):
    with pytest.raises(Failure, match="mismatch"):
        Case(FLIP, [X], {"result0": np.array(wrong, np.float16)}).check()


def test_only_a_located_error_of_the_compiler_is_a_refusal():
    assert isinstance(failure_of(Case(FLIP, [X], {}, cores=1000)), Refusal)
    assert type(failure_of(Case(FLIP, [X[:3]], {}))) is Failure


def test_a_program_shrinks_to_its_cause():
    def judge(case):
        return Failure("a5", "mismatch") if "tensor.concat" in case.program else None

    strategy = KINDS["movement"](frozenset())
    cases = ((seed, drawn(strategy, seed)[0]) for seed in count())
    seed, case = next((seed, case) for seed, case in cases if judge(case) and case.size[0] > 10)
    small, _ = shrunk(strategy, seed, judge(case), judge, np.inf)
    lines, _, elements = small.size
    assert lines <= 6 and elements <= 8  # A function has three lines of its own.


def test_a_campaign_writes_a_script_that_shows_the_failure(tmp_path, monkeypatch):
    wrong = Case(FLIP, [X], {"result0": X}, target={"register_bytes": 64})
    monkeypatch.setitem(KINDS, "wrong", lambda _: st.just(wrong))
    given = campaign.options().parse_args(["--kinds", "wrong", "--out", str(tmp_path)])
    assert campaign.attempt(given, 0)[:3] == ("wrong", "failed", "failed-tensor-mismatch")
    [script] = tmp_path.glob("*/*.py")
    with pytest.raises(AssertionError, match="mismatch"):
        runpy.run_path(script, run_name="__main__")
