"""The entries of both commands. They import the compiler late: `--help` is then quick, and an
early Ctrl-C is quiet."""

import argparse
import sys
from collections.abc import Sequence

from hfusion_xdsl.cli.exits import status_of

_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


def _natural(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a whole number, not '{text}'")
    return int(text)


def _amount(text: str) -> int:
    """A number, with K, M, G or T for a power of 1024."""
    unit = _UNITS.get(text[-1:].upper())
    digits = text[:-1] if unit else text
    if not digits.isdigit():
        raise argparse.ArgumentTypeError(f"expected a number such as 4096 or 8G, not '{text}'")
    return _natural(digits) * (unit or 1)


def _variable(text: str) -> tuple[str, list[int]]:
    name, _, program = text.partition("@")
    return name, [_natural(at) for at in (program or "0").split(",")]


def _grid(text: str) -> list[int]:
    return [_natural(part.strip()) for part in text.split(",")]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hfusion", description="Compile and simulate programs for the Ascend A5 vector core."
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        own.add_argument("file", metavar="FILE", help="MLIR at any level; - for standard input")
        own.add_argument(
            "--cores", type=_natural, default=1, metavar="N", help="spread tiles over N cores"
        )
        own.add_argument("--target", metavar="T.toml", help="a machine other than the A5")
        return own

    add = command("compile", "lower a module and print it").add_argument
    add("--to", choices=("loops", "a5"), default="a5", help="the level to stop at (default: a5)")
    add("--listing", action="store_true", help="print a listing for people to read, not IR")
    add("-o", "--output", default="-", metavar="OUT", help="write here, not to standard output")

    add = command("run", "lower a module, run it, and compare with its own level").add_argument
    add("--level", choices=("tensor", "loops", "a5"), default="a5", help="(default: a5)")
    add("--inputs", metavar="IN.npz", help="arrays arg0, arg1, ... (default: seeded ones)")
    add("--outputs", metavar="OUT.npz", help="save the results and the memref arguments")
    add("--report", metavar="OUT.html", help="write a page with views of the run")
    add("--trace", metavar="OUT.json", help="write the run's timeline, for Perfetto")
    add("--grid", type=_grid, default=[1], metavar="X,Y,Z", help="programs of a Triton kernel")
    add("--function", metavar="NAME", help="the function to run, if there are several")
    add("--seed", type=_natural, default=0, metavar="N", help="for seeded inputs (default: 0)")
    add("--size", type=_natural, metavar="N", help="each ? of a seeded input (default: 16)")
    add("--max-steps", type=_amount, metavar="N", help="limit on executed ops (default: 1G)")
    add("--max-memory", type=_amount, metavar="BYTES", help="limit on live data (default: 2G)")

    summary = "run Python, with this package as Triton and CPU torch as the NPU"
    add = commands.add_parser(
        "python",
        help=summary,
        description=f"R{summary[1:]}.",
        usage="%(prog)s [OPTIONS] SCRIPT | -m MODULE | -c CODE [ARGS]",
    ).add_argument
    add("--level", choices=("tensor", "loops", "a5"), help="(default: $HFUSION_LEVEL, or a5)")
    add("--target", metavar="T.toml", help="a machine other than the A5")
    add("--report", metavar="OUT", help="a folder for a page on each kernel, or one .html file")
    add("--show", type=_variable, action="append", metavar="NAME[@X,Y,Z]", help="print a variable")
    add(
        "--vendor", action="store_true", help="also say what the vendor's tools make of each kernel"
    )
    add("-W", dest="filters", action="append", metavar="FILTER", help="as Python's: error, ignore")
    add("--max-steps", type=_amount, metavar="N", help="limit on a launch's ops (default: 1G)")
    add("--max-memory", type=_amount, metavar="BYTES", help="limit on its data (default: 2G)")

    add = commands.add_parser("gui", help="try passes on a module in xdsl-gui").add_argument
    add("file", nargs="?", metavar="FILE", help="MLIR at any level (default: a small example)")
    add("-p", "--passes", default="", metavar="PIPELINE", help="passes to start with")
    return parser


def _dispatch(argv: Sequence[str] | None) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    if options.version:
        from importlib.metadata import version

        print("hfusion", version("hfusion-xdsl"))
        return 0
    if options.command is None:
        parser.error("give a command: compile, run, python or gui")
    from hfusion_xdsl.cli import commands, gui
    from hfusion_xdsl.diagnostics import CompileError

    try:
        if options.command == "gui":
            return gui.run(options.file, options.passes)
        return commands.compile(options) if options.command == "compile" else commands.run(options)
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1


def _python(argv: Sequence[str]) -> int:
    """Our options end at the script, `-m` or `-c`. argparse would read those after it too."""
    end = 1
    while end < len(argv) and argv[end].startswith(("--", "-h", "-W")):
        takes_next = argv[end] == "-W" or (argv[end].startswith("--") and "=" not in argv[end])
        end += 2 if takes_next and not "--vendor".startswith(argv[end]) else 1
    parser, program = _parser(), list(argv[end:])
    options = parser.parse_args(argv[:end])
    if program and program[0][:2] in ("-m", "-c") and program[0][2:]:
        program[:1] = program[0][:2], program[0][2:]
    if program in ([], ["-m"], ["-c"]):
        parser.error("python needs a script, -m MODULE or -c CODE")
    if program[0].startswith("-") and program[0] not in ("-", "-m", "-c"):
        parser.error(f"python does not take {program[0]}")
    from hfusion_xdsl.cli import python

    return python.run(options, program)


def main(argv: Sequence[str] | None = None) -> int:
    """`hfusion`."""
    argv = sys.argv[1:] if argv is None else argv
    if argv and argv[0] == "python":  # It ends as the script does, traceback and all.
        return _python(argv)
    return status_of(lambda: _dispatch(argv))


def opt_main(argv: Sequence[str] | None = None) -> int:
    """`hfusion-opt`."""

    def command() -> int:
        from hfusion_xdsl.cli import opt

        return opt.run(argv)

    return status_of(command)
