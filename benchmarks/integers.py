"""The instruction counts of integer ops, casts and f8, whose results it checks in the simulator.

    python -m benchmarks.integers [--write]

A result that differs from the reference stops it. `--write` updates the table of docs/integers.md.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hfusion_xdsl
from hfusion_xdsl.dialects import ave

from .tables import Section, replaced

PAGE = Path(__file__).parents[1] / "docs" / "integers.md"
WIDTHS = (8, 16, 32, 64)
POINTS = 2**16

_DIVISORS = {"by each lane": "%b", "by a scalar": "%splat", "by 10": "%ten"}
ROWS = {
    **{
        f"`{name}` {how}": f"%r = arith.{name} %a, {divisor} : !t"
        for name in ("divsi", "divui", "remsi", "floordivsi")
        for how, divisor in _DIVISORS.items()
    },
    **{f"`{name}`": f"%r = arith.{name} %a, %b : !t" for name in ("muli", "shrsi")},
    **{
        f"High half of `{name}`": f"%low, %r = arith.{name} %a, %b : !t"
        for name in ("mulsi_extended", "mului_extended")
    },
    **{f"`{name}`": f"%r = math.{name} %a : !t" for name in ("ctlz", "cttz", "ctpop")},
    **{
        f"`{name}` to {type}": f"%r = arith.{name} %a : !t to tensor<{POINTS}x{type}>"
        for name, type in [("sitofp", "f32"), ("uitofp", "f32"), ("sitofp", "f8E4M3FN")]
    },
}


def operands(bits: int) -> list[NDArray[Any]]:
    """Every pair of 8 bits, every first operand of 16, or else values of all sizes, of which half
    are next to a multiple of the second. The second is never 0."""
    random, dtype, every = np.random.default_rng(0), f"i{bits // 8}", np.arange(POINTS)
    shifts = random.integers(64 - bits, 64, (2, POINTS))
    a, b = random.integers(-(2**63), 2**63, (2, POINTS)) >> shifts
    b = (every >> 8 if bits == 8 else b).astype(dtype)
    b[b == 0] = 1
    a[::2] += (random.integers(-1, 2, POINTS) - a % b)[::2]
    return [(every if bits <= 16 else a).astype(dtype), b, np.array(-7, dtype)]


def instructions(line: str, bits: int) -> int:
    """In the loop for one register, apart from loads, stores and their masks."""
    result = line.partition(" to ")[2] or "!t"
    text = f"""!t = tensor<{POINTS}xi{bits}>
    func.func @f(%a: !t, %b: !t, %scalar: i{bits}) -> {result} {{
      %splat = tensor.splat %scalar : !t
      %ten = arith.constant dense<10> : !t
      {line}
      return %r : {result}
    }}"""
    report = hfusion_xdsl.run(text, operands(bits))
    if report.remarks or not report.exact:
        raise AssertionError(f"{line} on i{bits}: {report.remarks or report.mismatch}")
    store = next(op for op in report.module.walk() if isinstance(op, ave.MaskedStoreOp))
    body = [op for op in (store.parent.ops if store.parent else ()) if op.dialect_name() == "ave"]
    moves = (ave.VLoadOp, ave.MaskedStoreOp, ave.PltOp, ave.VIntlvOp)
    return sum(not isinstance(op, moves) for op in body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    arguments, section = parser.parse_args(), Section(("Op", *(f"i{bits}" for bits in WIDTHS)))
    for name, line in ROWS.items():
        section.add(name, *(instructions(line, bits) for bits in WIDTHS))
    print(section.markdown())
    if arguments.write:
        PAGE.write_text(replaced(PAGE.read_text(), "instructions", section.markdown()))


if __name__ == "__main__":
    main()
