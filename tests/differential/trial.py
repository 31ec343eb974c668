"""Draws one program from a strategy, checks it, and shrinks it if it fails.

Hypothesis is fed seeded bytes, by `fuzz_one_input`. So a program depends only on its seed, and each
choice has the probability that its strategy gives it. Hypothesis's own search would spend a slow
check on many tiny programs and near copies.
"""

import pickle
import signal
import time
from contextlib import contextmanager, suppress
from random import Random

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.database import InMemoryExampleDatabase

from differential.case import Failure

_BYTES = 8192


class _OutOfTime(BaseException):
    """No `Exception`, which a verifier would take for a fault of its op."""


def _give_up(*_):
    raise _OutOfTime


@contextmanager
def _within(seconds):
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def failure_of(case, extras=(), seconds=0):
    """The `Failure` of a case, or None. With `seconds`, to need more processor time is one."""
    try:
        with _within(seconds):
            case.check(extras)
    except _OutOfTime:
        return Failure("slow", f"over {seconds:g} s")
    except Failure as failure:
        return failure
    return None


def _test(strategy, body, database=None):
    @settings(
        database=database,
        deadline=None,
        derandomize=False,
        phases=[Phase.reuse, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def test(case):
        body(case)

    return test


def drawn(strategy, seed):
    """The case for a seed, and the bytes that give it."""
    random, cases = Random(seed), []
    draw = _test(strategy, cases.append).hypothesis.fuzz_one_input
    while not cases:  # A strategy may reject what it drew.
        draw(choices := random.randbytes(_BYTES))
    return cases[0], choices


class _StillFails(Exception):
    pass


def shrunk(strategy, seed, failure, judge, seconds):
    """The smallest case, with its failure, that `judge` fails in the same way in so much time."""
    case, choices = drawn(strategy, seed)
    best, deadline = (case, failure), time.process_time() + seconds
    verdicts = {hash(pickle.dumps(case)): True}

    def body(case):
        nonlocal best
        if (key := hash(pickle.dumps(case))) not in verdicts:
            if time.process_time() > deadline:
                raise _OutOfTime
            # Checks are slow, and fewer draws do not always make a shorter program.
            found = judge(case) if case.size[0] <= best[0].size[0] else None
            verdicts[key] = found is not None and found.name == failure.name
            if verdicts[key] and case.size <= best[0].size:
                best = case, found
        if verdicts[key]:
            raise _StillFails

    test = _test(strategy, body, InMemoryExampleDatabase())
    with suppress(_StillFails):
        test.hypothesis.fuzz_one_input(choices)  # This puts the case in the database.
    with suppress(Exception, _OutOfTime):  # Whatever ends the search, the best so far stands.
        test()
    return best
