"""Measures the compiler against the vendor's and against its targets (docs/performance.md)."""

import argparse
import os
import platform
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from benchmarks import fusion, measure, real, side_by_side, source, tiled, tool, tuning  # noqa: E402
from benchmarks.interpreter import interpreter  # noqa: E402
from benchmarks.tables import Section, replaced  # noqa: E402

PAGE = ROOT / "docs" / "performance.md"
SECTIONS: dict[str, Callable[[], Section]] = {
    section.__name__: section
    for section in (
        real.serving,
        real.small,
        source.source,
        side_by_side.kernels,
        side_by_side.shapes,
        side_by_side.gathers,
        tiled.large,
        tiled.awkward,
        tiled.cores,
        tuning.tuning,
        fusion.fusion,
        tool.flat,
        tool.scaling,
        tool.startup,
        tool.simulator,
        interpreter,
    )
}
# The page has every section's targets, and the rows of these.
ROWS_ON_PAGE = ("serving", "small", "cores")


def machine() -> str:
    processor, info = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    packages = ["xdsl", "numpy", *["ascendnpu-ir"] * measure.HAS_VENDOR]
    return (
        f"{processor}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}; "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{package} {version(package)}" for package in packages)
        + "."
    )


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {k:10} {s.__doc__}" for k, s in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--write", action="store_true", help=f"put the results in docs/{PAGE.name}")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section '{unknown[0]}'; choose from {', '.join(SECTIONS)}")
    if not measure.HAS_VENDOR:
        if options.write:
            parser.error("--write needs the vendor's tools: pip install '.[vendor]'")
        print("The vendor's columns stay empty without its tools: pip install '.[vendor]'")

    def write(name: str, content: str) -> None:
        if options.write and content:
            PAGE.write_text(replaced(PAGE.read_text("utf-8"), name, content), "utf-8")

    print("Cycles are modelled. Times are CPU time, of a process and its children.")
    print(machine(), end="\n\n")
    write("machine", machine())
    missed: list[str] = []
    for name in options.sections or SECTIONS:
        print(f"## {name}: {SECTIONS[name].__doc__}\n", flush=True)
        section = SECTIONS[name]()
        print(section.markdown(), end="\n\n", flush=True)
        write(name, section.markdown(with_rows=name in ROWS_ON_PAGE))
        missed += [f"{name}: {target.goal}" for target in section.targets if not target.is_met]
    print("\n  ".join(["Targets missed:", *missed]) if missed else "No target was missed.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
