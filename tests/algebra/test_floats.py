"""Float constants are folded to the bits that NumPy gives, or not at all."""

import itertools

import ml_dtypes
import numpy as np
import pytest

from hfusion_xdsl.algebra.elements import BF16, F16, F32, apply, from_bytes, known

DTYPES = {F16: np.float16, BF16: ml_dtypes.bfloat16, F32: np.float32}
BINARY = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "divf": np.divide}


def edges(kind):
    info = ml_dtypes.finfo(DTYPES[kind])
    sizes = [0, info.smallest_subnormal, info.eps / 2, 1, 1 + info.eps, 3, info.max, np.inf, np.nan]
    sizes += [1 + 2**-8, 1 + 3 * 2**-11, 2**-25, 3 * 2**-25]  # Ties of narrower types.
    return np.array([sign * float(size) for size in sizes for sign in (1, -1)], DTYPES[kind])


def folds(name, function, kind, to, *operands):
    bits = known(apply(name, *(from_bytes(x.tobytes(), kind) for x in operands), to=to))
    with np.errstate(all="ignore"):
        wanted = function(*operands).astype(DTYPES[to])
    assert bits in (None, wanted.view(f"i{to.bytes}")), (name, operands)
    return bits is not None


@pytest.mark.parametrize("kind", DTYPES, ids=str)
def test_arithmetic(kind):
    for name, function in BINARY.items():
        pairs = itertools.product(edges(kind), repeat=2)
        assert np.mean([folds(f"arith.{name}", function, kind, kind, *x) for x in pairs]) > 0.6
    for name, function in {"arith.negf": np.negative, "math.absf": abs, "math.exp": np.exp}.items():
        assert sum(folds(name, function, kind, kind, x) for x in edges(kind)) >= 3


@pytest.mark.parametrize("kind", [F16, BF16], ids=str)
def test_casts(kind):
    assert sum(folds("arith.extf", np.array, kind, F32, x) for x in edges(kind)) == 24
    assert sum(folds("arith.truncf", np.array, F32, kind, x) for x in edges(F32)) == 22
