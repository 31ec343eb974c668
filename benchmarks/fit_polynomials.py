"""Derives the polynomials of the float functions, and writes `legal/coefficients.py`.

    python -m benchmarks.fit_polynomials

Each is a weighted minimax fit by Lawson's iteration. Coefficients are rounded to f32 one at a time,
lowest first, and the rest are fitted again, so that they make up for the rounding.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
OUTPUT = Path(__file__).parent.parent / "passes/hfusion_passes/legal/coefficients.py"


class Fit(NamedTuple):
    meaning: str
    low: float
    high: float
    degree: int
    function: Callable[[Array], Array]
    first: float | None = 1.0
    """The constant term, if it is fixed."""
    weight: Callable[[Array], Array] | None = None
    """The relative error of the result for each unit of error in P; by default `1 / P`."""


def _odd(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda s: function(np.sqrt(s)) / np.sqrt(s)


def _each(function: Callable[[float], float], x: Array) -> Array:
    return np.array([function(each) for each in x])


def _erf_complement(s: Array) -> Array:
    """1 - erf(x)^2, with no cancellation."""
    return _each(math.erfc, np.sqrt(s)) * (1 + _each(math.erf, np.sqrt(s)))


def _erf_exponent(s: Array) -> Array:
    return np.log(s * _erf_complement(s) / _each(math.erf, np.sqrt(s)) ** 2)


def _log_tail(s: Array) -> Array:
    return np.sum([(s / 4) ** k / (8 * k + 12) for k in range(20)], axis=0)


FITS = {
    "TANH": Fit("tanh(x) = x P(x^2)", 0, 0.3, 4, _odd(np.tanh)),
    "SINH": Fit("sinh(x) = x P(x^2)", 0, 1, 3, _odd(np.sinh)),
    "EXPM1": Fit("expm1(x) = x P(x)", -0.5, 0.5, 6, lambda x: np.expm1(x) / x),
    "ERF": Fit(
        "erf(x) = x / sqrt(x^2 + exp(P(x^2)))",
        *(0, 16, 8, _erf_exponent, None),
        weight=lambda s: _erf_complement(s) / 2,
    ),
    "SIN": Fit("sin(x) = x P(x^2)", 0, 1, 3, _odd(np.sin)),
    "COS": Fit("cos(x) = P(x^2)", 0, 1, 4, lambda s: np.cos(np.sqrt(s))),
    "COT": Fit("cot(x) = P(x^2) / x", 0, 1, 5, lambda s: 1 / _odd(np.tan)(s)),
    "ATAN": Fit("atan(x) = x P(x^2)", 0, 1, 8, _odd(np.arctan)),
    "ASIN": Fit("asin(x) = x P(x^2)", 0, 0.33, 5, _odd(np.arcsin)),
    "LOG": Fit("log((2 + x) / (2 - x)) = x + x^3 P(x^2)", 0, 0.118, 2, _log_tail, None, np.abs),
}


def _minimax(basis: Array, wanted: Array) -> Array:
    """Least squares, with each point's weight multiplied by its error until those are level."""
    emphasis, found = np.ones(len(wanted)), np.zeros(basis.shape[1])
    for _ in range(300):
        root = np.sqrt(emphasis)
        solution: Any = np.linalg.lstsq(basis * root[:, None], wanted * root)
        found = solution[0]
        emphasis *= abs(basis @ found - wanted)
        emphasis /= emphasis.sum()
    return found


def derive(fit: Fit, points: int = 600) -> tuple[list[float], float]:
    """The coefficients, lowest first, and the greatest relative error that they leave."""
    nodes = np.cos((np.arange(points) + 0.5) * np.pi / points)
    x = fit.low + (nodes + 1) / 2 * (fit.high - fit.low)
    wanted = fit.function(x)
    weight = fit.weight(x) if fit.weight else 1 / wanted
    basis = np.vander(x, fit.degree + 1, increasing=True) * weight[:, None]
    fixed = [] if fit.first is None else [fit.first]
    while len(fixed) <= fit.degree:
        left = wanted * weight - basis[:, : len(fixed)] @ fixed
        fixed.append(float(np.float32(_minimax(basis[:, len(fixed) :], left)[0])))
    return fixed, float(abs(basis @ fixed - wanted * weight).max())


def main() -> None:
    lines = ['"""Polynomials, lowest term first. Written by benchmarks/fit_polynomials.py."""', ""]
    for name, fit in FITS.items():
        coefficients, error = derive(fit)
        lines += [f"{name} = (", *(f"    {np.float32(each)!s}," for each in coefficients), ")"]
        where = f"for P on [{fit.low}, {fit.high}]"
        lines += [f'"""{fit.meaning}, {where}. Relative error {error:.1e}."""', ""]
    OUTPUT.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
