"""Compares the warning of a UB overflow with the vendor's compiler, over block sizes.

`python -m benchmarks.ub` prints the table of docs/vendor.md, and `--write` puts it there.
"""

import argparse
import warnings
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.tables import Section, replaced
from benchmarks.ub_kernels import KERNELS
from hfusion_xdsl.language import Kernel, Launch
from hfusion_xdsl.language.runtime.capacity import need
from hfusion_xdsl.language.shim.session import simulate_npu
from hfusion_xdsl.vendor.build import Build, build

PAGE = Path(__file__).parents[1] / "docs" / "vendor.md"
TYPES = {"f32": np.float32, "f16": np.float16}
BLOCKS = [2**power for power in range(8, 19)]


@cache
def ours(kernel: Kernel, type: str, block: int) -> Launch:
    with warnings.catch_warnings(action="ignore"):
        return kernel.warmup(*(np.zeros(1, TYPES[type]) for _ in range(4)), 1000, block)


@cache
def theirs(kernel: Kernel, type: str, block: int) -> Build:
    built = build(ours(kernel, type, block).asm["ttir"])
    assert built.failure is None or "ub overflow" in built.failure, built.failure
    return built


def compare(kernel: Kernel, type: str) -> tuple[int, int, str]:
    """The largest block that we pass and that they build, and our figure over theirs for the next.

    A need grows with the block, so their compiler is asked only about those near the limit.
    """
    passed = built = max(block for block in BLOCKS if ours(kernel, type, block).fits)
    while theirs(kernel, type, built * 2).code:
        built *= 2
    while not theirs(kernel, type, built).code:
        built //= 2
    estimate = need(ours(kernel, type, built * 2).executable.module)
    return passed, built, f"{estimate / theirs(kernel, type, built * 2).ub_bytes:.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    simulate_npu("tensor")
    columns = (f"{type}: {what}" for type in TYPES for what in ("ours", "theirs", "bytes"))
    section, limits = Section(("Kernel", *columns)), []
    for kernel in KERNELS:
        limits += (row := [compare(kernel, type) for type in TYPES])
        section.add(f"`{kernel.__name__}`", *(cell for each in row for cell in each))
    false_alarms = sum(passed < built for passed, built, _ in limits)
    section.expect("No warning of a block that they build", f"{false_alarms}", not false_alarms)
    same = sum(passed == built for passed, built, _ in limits)
    section.expect("The same limit for 80%", f"{same} of {len(limits)}", same >= 0.8 * len(limits))
    print(section.markdown())
    if arguments.write:
        PAGE.write_text(replaced(PAGE.read_text(), "sweep", section.markdown()))


if __name__ == "__main__":
    main()
