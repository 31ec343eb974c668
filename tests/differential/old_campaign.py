"""A long run of the differential tests. From the `tests` directory:

    python -m differential.campaign --count 1000 --out failures

Each failing program is written to OUT/FAULT/SIZE-FAMILY-SEED.py, a script that shows the fault and
exits with 0 once it is mended. A program depends only on its family and its seed.
"""

import argparse
import gc
import re
import signal
import sys
import traceback
from collections import Counter
from dataclasses import fields
from itertools import product
from pathlib import Path
from random import Random

from differential import dumps, nests, tensors
from differential.oracle import Failure, check
from hfusion_xdsl import CompileError

FAMILIES = {
    "movement": tensors.movement,
    "computation": tensors.computation,
    "elementwise": tensors.elementwise,
    "large": tensors.large,
    "loops": nests.loops,
    "triton": dumps.triton,
}


def kind_of(failure):
    """A name that the failures of one cause are likely to share."""
    cause, message = failure.__cause__, failure.message.partition("\n")[0]
    if cause is not None and not isinstance(cause, CompileError):
        frame = traceback.extract_tb(cause.__traceback__)[-1]
        message = f"{type(cause).__name__} {Path(frame.filename).stem} {frame.name}"
    elif message.startswith("mismatch"):
        message = "mismatch"
    words = re.findall(r"\b[A-Za-z_]{2,}\b", f"{failure.stage} {message.split('error:')[-1]}")
    return "-".join(words[:9]).lower()


def script(case, failure, options):
    settings = "".join(f"    {f.name}={getattr(case, f.name)!r},\n" for f in fields(case)[1:])
    return (
        f"# {str(failure).splitlines()[0]}\nimport sys\n\n"
        f"sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
        "from differential.oracle import Case, check\n\n"
        f'case = Case(\n    """\n{case.text}""",\n{settings})\n'
        f'if __name__ == "__main__":\n    check(case, **{options})\n'
    )


class _OutOfTime(BaseException):
    """No `Exception`, which a verifier would take for a fault of its op."""


def _give_up(*_):
    raise _OutOfTime


def check_within(seconds, case, options):
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        check(case, **options)
    except _OutOfTime:
        raise Failure("slow", f"over {seconds:g} s") from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition(".")[0])
    parser.add_argument("--count", type=int, default=1000, help="programs of each family")
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--round-trip", type=int, default=23, metavar="N", help="one in N; 0: none")
    parser.add_argument("--vendor", type=int, default=1, metavar="N", help="one in N; 0: none")
    parser.add_argument("--unfused", type=int, default=5, metavar="N", help="one in N; 0: none")
    parser.add_argument("--out", type=Path, required=True, help="where failing programs go")
    parser.add_argument("--seconds", type=float, default=8, help="processor time for a program")
    given = parser.parse_args()
    gc.set_threshold(100_000)
    tried, faults = Counter(), Counter()
    try:
        for seed, family in product(range(given.first, given.first + given.count), given.families):
            case = FAMILIES[family](Random(seed))
            rates = {"round_trip": given.round_trip, "with_vendor": given.vendor}
            rates["unfused"] = given.unfused
            options = {name: True for name, rate in rates.items() if rate and seed % rate == 0}
            try:
                seconds = given.seconds * (5 if {"round_trip", "unfused"} & options.keys() else 1)
                check_within(seconds, case, options)
                tried.update(list(options))
            except Failure as failure:
                faults[kind := kind_of(failure)] += 1
                path = given.out / kind / f"{len(case.text):05}-{family}-{seed}.py"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(script(case, failure, options), encoding="utf-8")
                print(path, flush=True)
            tried[family] += 1
    except KeyboardInterrupt:
        pass
    print(dict(tried), *(f"{count:5} {kind}" for kind, count in faults.most_common()), sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
