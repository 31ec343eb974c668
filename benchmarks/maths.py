"""Each float function's error and instruction count, from compiled code run in the simulator.

    python -m benchmarks.maths [--write] [NAME ...]

It exits with 1 if a function breaks its bound. `--write` updates the table of docs/maths.md.
"""

import argparse
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

import hfusion_xdsl
from hfusion_xdsl.algebra.ops import SCALAR_OPS
from hfusion_xdsl.dialects import ave

from .tables import Section, replaced

Array = NDArray[Any]
PAGE = Path(__file__).parents[1] / "docs" / "maths.md"
DTYPES: dict[str, Any] = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}


def _round_away(x: Array) -> Array:
    return np.copysign(np.floor(abs(x) + 0.5), x)


def _reciprocal_root(x: Array) -> Array:
    return 1 / np.sqrt(x)


_IN_NUMPY = """exp exp2 expm1 log log2 log10 log1p sqrt cbrt sin cos tan asin acos atan atan2
    sinh cosh tanh asinh acosh atanh floor ceil trunc"""
EXACT: dict[str, Callable[..., Array]] = {
    **{f"math.{name}": getattr(np, name) for name in _IN_NUMPY.split()},
    "math.round": _round_away,
    "math.roundeven": np.rint,
    "math.rsqrt": _reciprocal_root,
    "math.erf": np.vectorize(math.erf, [float]),
    "math.powf": np.float_power,
    "math.fpowi": np.float_power,
    "arith.remf": np.fmod,
}
"""On float64."""

_EDGES = (0, math.inf, math.nan, 1, 2, 3, 0.5, 1.5, 2**-149, 1e-39, 3.4e38, 89.4, 2**24 - 1, 2**31)
_NEAREST_TO_A_QUARTER_TURN = 16367173 * 2.0**72


def points(name: str, type: str, count: int) -> list[Array]:
    """Operands: special values, bit patterns from the whole range, and where errors are largest."""
    random, dtype = np.random.default_rng(0), DTYPES[type]
    edges = np.array([*_EDGES, _NEAREST_TO_A_QUARTER_TURN])
    edges, part, size = np.concatenate([edges, -edges]), count // 4, np.dtype(dtype).itemsize

    def sample() -> Array:
        patterns = random.integers(0, 256**size, part, dtype=f"u{size}").view(dtype)
        spread = random.normal(size=part) * random.choice([2, 30], part)
        zeros = random.integers(0, 10**5, part // 2) * math.pi / 2
        ones = 1 + random.normal(size=part // 2) * 2.0 ** -random.integers(1, 24, part // 2)
        return np.concatenate([patterns, random.uniform(-1.2, 1.2, part), spread, zeros, ones])

    if SCALAR_OPS[name].arity == 1:
        if size == 2 and count >= 2**16:
            return [np.arange(2**16, dtype=np.uint16).view(dtype)]
        return [np.concatenate([edges, sample()]).astype(dtype)]
    x, y = sample().astype(dtype).astype(np.float64), random.permutation(sample())
    if name in ("math.powf", "math.fpowi"):  # Results from all over the range.
        reach = math.log(float(ml_dtypes.finfo(dtype).max))
        y[::2] = (random.uniform(-1.2 * reach, reach, len(x)) / np.log(abs(x)))[::2]
    x = np.concatenate([np.repeat(edges, len(edges)), x]).astype(dtype)
    y = np.concatenate([np.tile(edges, len(edges)), y])
    if name == "math.fpowi":
        return [x, np.clip(np.nan_to_num(y), -(2**31), 2**31 - 1).astype(np.int32)]
    return [x, y.astype(dtype)]


def errors(got: Array, exact: Array) -> Array:
    """In units of the last place. A wrong sign, zero, infinity or NaN is infinitely wrong."""
    info: Any = ml_dtypes.finfo(got.dtype)
    wide, rounded = got.astype(np.float64), exact.astype(got.dtype).astype(np.float64)
    unit = 2.0 ** (np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant)
    is_special = (exact == 0) | ~np.isfinite(rounded)
    found = np.where(is_special, np.where(wide == rounded, 0, np.inf), abs(wide - exact) / unit)
    found = np.where(np.isnan(found) | (np.signbit(wide) != np.signbit(exact)), np.inf, found)
    return np.where(np.isnan(exact), np.where(np.isnan(wide), 0, np.inf), found)


def program(name: str, type: str, length: int) -> str:
    tensor, integers = f"tensor<{length}x{type}>", f"tensor<{length}xi32>"
    types = [tensor, integers] if name == "math.fpowi" else [tensor] * SCALAR_OPS[name].arity
    names = ["%x", "%y"][: len(types)]
    return f"""func.func @f({", ".join(f"{n}: {t}" for n, t in zip(names, types))}) -> {tensor} {{
      %r = {name} {", ".join(names)} : {", ".join(dict.fromkeys(types))}
      return %r : {tensor}
    }}"""


class Measured(NamedTuple):
    ulps: float
    instructions: int
    """For each register, apart from loads, stores, masks and what is hoisted."""


def measure(name: str, type: str, count: int) -> Measured:
    with np.errstate(all="ignore"):
        operands = points(name, type, count)
        report = hfusion_xdsl.run(program(name, type, len(operands[0])), operands)
        exact = EXACT[name](*(each.astype(np.float64) * 1 for each in operands))  # Quiet NaNs.
        worst = float(errors(report.outputs["result0"], exact).max())
    if report.remarks or not report.matches:
        raise AssertionError(f"{name} on {type}: {report.remarks or report.mismatch}")
    store = next(op for op in report.module.walk() if isinstance(op, ave.MaskedStoreOp))
    body = [op for op in (store.parent.ops if store.parent else ()) if op.dialect_name() == "ave"]
    moves = (ave.VLoadOp, ave.MaskedStoreOp, ave.PltOp)
    return Measured(worst, sum(not isinstance(op, moves) for op in body))


def bound(name: str, type: str) -> int:
    return SCALAR_OPS[name].ulps if type == "f32" else min(SCALAR_OPS[name].ulps, 1)


def table(names: Sequence[str], count: int) -> tuple[Section, bool]:
    """The table, and whether every bound holds."""
    heads = (f"{what}, {type}" for what in ("Error", "Instructions") for type in DTYPES)
    section, holds = Section(("Op", "Bound, f32", *heads)), True
    for name in names:
        found = {type: measure(name, type, count) for type in DTYPES}
        holds &= all(each.ulps <= bound(name, type) for type, each in found.items())
        section.add(
            f"`{name}`",
            bound(name, "f32"),
            *(f"{each.ulps:.2f}" for each in found.values()),
            *(each.instructions for each in found.values()),
        )
    return section, holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=sorted(EXACT), metavar="NAME")
    parser.add_argument("--points", type=int, default=2**16)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    section, holds = table(arguments.names, arguments.points)
    print(section.markdown())
    if arguments.write:
        PAGE.write_text(replaced(PAGE.read_text(), "functions", section.markdown()))
    return int(not holds)


if __name__ == "__main__":
    raise SystemExit(main())
