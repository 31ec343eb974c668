"""Damages valid modules at random, to see that the reader survives.

A long run: `python tests/support/mutation.py COUNT [SEED] [FILE...]`.
"""

import random
import re
import sys
from pathlib import Path

from hfusion_xdsl import text
from hfusion_xdsl.diagnostics import CompileError

MODULES = Path(__file__).parents[1] / "text" / "modules"

_PIECE = re.compile(r'\s+|"[^"\n]*"|[%#@^!]?[A-Za-z_][\w.]*?(?=x\d|\b)|%?\d+|.', re.DOTALL)
_NUMBERS = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "7",
    "64",
    "?",
    "0x7F",
    "1.5",
    "1.0e400",
    str(2**63),
    "9" * 30,
]
_ODD = [*'{}()[]<>,:="%#^@!?*-\\\0é', "->", "loc(", "dense<", "index", "i1", "i0", "f8E5M2", "none"]


def seeds(paths=None):
    """Valid modules, each in custom and in generic form."""
    found = []
    for path in paths or sorted(MODULES.glob("*.mlir")):
        for chunk in text.split(text.read_source(path)):
            try:
                found += [chunk.lstrip(), text.to_mlir(text.parse(chunk), generic=True)]
            except CompileError:
                assert paths
    return found


def _kind(piece):
    return "0" if piece[0].isdigit() else "a" if piece[0].isalpha() else piece[0]


def mutate(source, rng):
    pieces = _PIECE.findall(source)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        solid = [i for i, piece in enumerate(pieces) if piece.strip()] or [0]
        at = rng.choice(solid)
        way = rng.randrange(10)
        if way < 3:  # Keeps the syntax, and so reaches the verifiers.
            at = rng.choice([i for i in solid if _kind(pieces[i]) in "0a%"] or [at])
            pieces[at] = rng.choice([p for p in pieces if _kind(p) == _kind(pieces[at])])
        elif way < 5:
            at = rng.choice([i for i in solid if _kind(pieces[i]) == "0"] or [at])
            pieces[at] = rng.choice(_NUMBERS)
        elif way == 5:
            pieces[at : at + rng.choice([1, 2, 3, 8])] = [" "]
        elif way == 6:
            pieces[at:at] = pieces[at : at + rng.choice([1, 2, 3, 8])]
        elif way == 7:
            pieces[at : at + rng.randrange(2)] = [rng.choice(_ODD)]
        elif way == 8:
            lines = "".join(pieces).splitlines(keepends=True)
            line = lines.pop(rng.randrange(len(lines)))
            for _ in range(rng.randrange(3)):
                lines.insert(rng.randrange(len(lines) + 1), line)
            pieces = _PIECE.findall("".join(lines)) or [" "]
        else:
            pieces = pieces[: at + 1]
    return "".join(pieces)


def check(source):
    """Return whether the text is a module. It must print and read again, or get a located error."""
    try:
        module = text.parse(source, "m.mlir")
    except CompileError as error:
        assert re.match(r".*:\d+:\d+: error: \S", str(error)), str(error)
        return False
    for generic in (False, True):
        printed = text.to_mlir(module, generic=generic)
        assert text.to_mlir(text.parse(printed), generic=generic) == printed
    return True


def main(count, seed="0", *paths):
    rng, sources, accepted, faults = random.Random(seed), seeds(paths), 0, 0
    for _ in range(int(count)):
        source = mutate(rng.choice(sources), rng)
        try:
            accepted += check(source)
        except Exception as error:
            faults += 1
            print(f"// {type(error).__name__}: {str(error)[:300]!r}\n{source}\n// -----")
    print(f"// {count} mutations: {accepted} were modules, {faults} faults")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
