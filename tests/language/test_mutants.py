"""A damaged kernel gives a result or a located error. For a long run, see kernel_mutation.py."""

from differential.case import Refusal
from support.kernel_mutation import outcomes


def test_a_damaged_kernel_gives_a_result_or_a_located_error():
    found = list(outcomes(40, seed=0))
    for mutant, failure in found:
        assert failure is None or isinstance(failure, Refusal), mutant.script(failure)
    assert len({(mutant.is_python, failure is None) for mutant, failure in found}) == 4
