"""A seeded, quick sample of the random programs. For a long run, see campaign.py."""

from random import Random

import pytest
from hypothesis import Phase, assume, given, note, settings
from hypothesis import strategies as st

import hfusion_xdsl as hx
from differential.old_campaign import FAMILIES
from differential.oracle import Case, Failure, check, compare
from support.vendor import needs_vendor

families = pytest.mark.parametrize("family", FAMILIES)


def sample(family, count, seeds, **options):
    # A smaller seed is not a smaller program, so there is nothing to shrink.
    @settings(max_examples=count, derandomize=True, deadline=None, phases=[Phase.generate])
    @given(st.sampled_from(seeds))
    def run(seed):
        case = FAMILIES[family](Random(seed))
        assume(len(case.text) < 2500)  # The few long programs would take most of the time.
        note(case.text)
        check(case, **options)

    run()


@families
def test_levels_agree(family):
    sample(family, 5, range(100, 300))


@pytest.mark.parametrize("family", ["computation", "loops", "triton"])
def test_text_round_trips_after_every_pass(family):
    sample(family, 1, range(50, 100), round_trip=True)


@pytest.mark.parametrize("family", ["movement", "computation"])
def test_unfused_code_agrees(family):
    sample(family, 2, range(350, 400), unfused=True)


@needs_vendor
@families
def test_the_vendor_takes_the_output(family):
    sample(family, 2, range(50), with_vendor=True)


def test_a_wrong_result_is_noticed():
    text = """
    func.func @main(%x: tensor<4x4xf16>) -> tensor<4x4xf16> {
      %r = hfusion.flip %x : tensor<4x4xf16> flip_axis = AXIS -> tensor<4x4xf16>
      return %r : tensor<4x4xf16>
    }"""
    case = Case(text.replace("AXIS", "0"), (("f16", (4, 4), "wild"),))
    expected = hx.run(case.text, case.arrays(), "tensor")
    with pytest.raises(Failure, match="mismatch"):
        compare(expected, hx.compile(text.replace("AXIS", "1")), case)
