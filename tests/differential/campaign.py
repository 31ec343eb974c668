"""A long run of the differential tests. From the `tests` directory:

    python -m differential.campaign --count 1000 --processes 2 --out failures

A program depends only on its kind, the seed and its number. One that fails or is refused is written
to OUT/FAULT/KIND-SEED-NUMBER.py, a script that exits with 0 once the fault is mended.
"""

import argparse
import gc
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from random import Random

from differential.case import EXTRAS
from differential.kinds import KINDS, TURNS
from differential.trial import drawn, failure_of, shrunk


def attempt(given, number):
    """Check one program. Gives its kind, its outcome, the name of its fault, and its time."""
    kind, started = given.kinds[number % len(given.kinds)], time.process_time()
    seed, strategy = f"{kind}-{given.seed}-{number}", KINDS[kind](frozenset(given.without))
    random = Random(f"extras of {seed}")
    extras = [name for name, rate in EXTRAS.items() if random.randrange(rate) == 0]
    extras = [name for name in extras if name not in given.without]
    judge = partial(failure_of, extras=extras, seconds=given.seconds * (5 if extras else 1))
    try:
        case, _ = drawn(strategy, seed)
    except Exception:
        print(f"{seed}: the strategy is at fault\n{traceback.format_exc(-3)}", flush=True)
        return kind, "failed", "failed-strategy", 0
    failure = judge(case)
    spent = time.process_time() - started
    if failure is None:
        return kind, "passed", None, spent
    if failure.stage == "source" and given.skip_unread:
        return kind, "unread", None, spent
    folder = given.out / failure.name
    folder.mkdir(parents=True, exist_ok=True)
    path, before = folder / f"{seed}.py", case.size[0]
    if given.shrink and len(list(folder.iterdir())) < given.shrink_first:
        case, failure = shrunk(strategy, seed, failure, judge, given.shrink)
    path.write_text(case.script(failure, extras), encoding="utf-8")
    print(f"{path}: {case.size[0]} lines, from {before}", flush=True)
    return kind, failure.outcome, failure.name, spent


def summary(results):
    outcomes = ("passed", "refused", "failed", "unread")
    counts = Counter(result[:2] for result in results)
    yield f"{'':12}{''.join(f'{outcome:>9}' for outcome in outcomes)}  seconds each"
    for kind in dict.fromkeys(kind for kind, *_ in results):
        times = [spent for other, *_, spent in results if other == kind]
        row = "".join(f"{counts[kind, outcome]:9}" for outcome in outcomes)
        yield f"{kind:12}{row}  {sum(times) / len(times):.2f}"
    for name, count in Counter(name for _, _, name, _ in results if name).most_common():
        yield f"{count:6} {name}"


def options():
    parser = argparse.ArgumentParser(description=__doc__.partition(".")[0])
    add = parser.add_argument
    add("--out", type=Path, required=True, help="where failing programs go")
    add("--count", type=int, default=1000, help="programs in all; the kinds take turns")
    add("--seed", type=int, default=0)
    add("--first", type=int, default=0, help="the number of the first program")
    add("--kinds", nargs="+", choices=KINDS, default=TURNS)
    add("--processes", type=int, default=1)
    add("--minutes", type=float, help="stop after this long, whatever the count")
    add("--seconds", type=float, default=180, help="processor time for one program")
    add("--shrink", type=float, default=30, metavar="SECONDS", help="for one failure; 0: none")
    add("--shrink-first", type=int, default=3, metavar="N", help="failures of each name")
    add("--without", nargs="+", default=[], help=f"features, or the checks {', '.join(EXTRAS)}")
    add("--skip-unread", action="store_true", help="for an older release, which reads less")
    return parser


def main(arguments=None):
    given, results, started = options().parse_args(arguments), [], time.monotonic()
    numbers = range(given.first, given.first + given.count)
    with Pool(given.processes, gc.set_threshold, [100_000]) as pool, suppress(KeyboardInterrupt):
        for result in pool.imap_unordered(partial(attempt, given), numbers):
            results.append(result)
            if len(results) % 500 == 0:
                print(len(results), "programs so far", flush=True)
            if given.minutes and time.monotonic() - started > 60 * given.minutes:
                break
    print(*summary(results), sep="\n")
    return any(outcome == "failed" for _, outcome, *_ in results)


if __name__ == "__main__":
    sys.exit(main())
