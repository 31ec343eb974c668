"""The check of a random Triton kernel notices what it should."""

from dataclasses import replace

import numpy as np
import pytest

from differential.case import Failure
from differential.kernels import KernelCase

COPY = """\
@jit
def kernel(p, q):
    i = tl.arange(0, 4)
    tl.store(q + i, tl.load(p + i, mask=i < 3, other=0))
"""


def test_a_wrong_result_and_a_warning_are_failures():
    x = np.int32([1, 2, 3, 4])
    case = KernelCase(COPY, [x, -x], {"arg1": x}, grid=(1,))
    with pytest.raises(Failure, match=r"mismatch: arg1\[3\] is 0, not 4"):
        case.check()
    with pytest.raises(Failure, match="warning"):
        replace(case, program=COPY.replace(", other=0", "")).check()
