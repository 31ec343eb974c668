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
from differential.tapes import PLAYER, Player, reduce

_BYTES = 8192


class _OutOfTime(BaseException):
    """No `Exception`, which a verifier would take for a fault of its op."""


def _give_up(*_):
    raise _OutOfTime


@contextmanager
def _within(seconds):
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)  # Again, if a finalizer swallows it.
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


class _Search:
    """Keeps the smallest case that fails as the first did."""

    def __init__(self, case, failure, judge, seconds):
        self.case, self.failure, self.judge = case, failure, judge
        self.deadline = time.process_time() + seconds
        self.verdicts = {hash(pickle.dumps(case)): True}

    def fails(self, case):
        if time.process_time() > self.deadline:
            raise _OutOfTime
        if (key := hash(pickle.dumps(case))) not in self.verdicts:
            # Checks are slow, and fewer draws do not always make a shorter program.
            found = self.judge(case) if case.size[0] <= self.case.size[0] else None
            self.verdicts[key] = found is not None and found.name == self.failure.name
            if self.verdicts[key] and case.size <= self.case.size:
                self.case, self.failure = case, found
        return self.verdicts[key]


def _reduce_tape(strategy, choices, search):
    cases = []
    draw = _test(strategy, cases.append).hypothesis.fuzz_one_input

    def play(source):
        token = PLAYER.set(player := Player(source))
        cases.clear()
        with suppress(Exception):  # The strategy never draws such a tape, and need not take it.
            draw(choices)
        PLAYER.reset(token)
        return player.made

    def is_better():
        play(tape)
        return bool(cases) and cases[0].size < search.case.size and search.fails(cases[0])

    tape = play(None)
    reduce(tape, is_better)


def _shrink_draws(strategy, choices, search):
    def body(case):
        if search.fails(case):
            raise _StillFails

    test = _test(strategy, body, InMemoryExampleDatabase())
    with suppress(_StillFails):
        test.hypothesis.fuzz_one_input(choices)  # This puts the case in the database.
    with suppress(Exception):  # Whatever ends the search, the best so far stands.
        test()


def shrunk(strategy, seed, failure, judge, seconds):
    """The smallest case, with its failure, that `judge` fails in the same way in so much time."""
    case, choices = drawn(strategy, seed)
    search = _Search(case, failure, judge, seconds)
    with suppress(_OutOfTime):
        _reduce_tape(strategy, choices, search)
        if search.case is case:  # The strategy may not draw through `Choices`.
            _shrink_draws(strategy, choices, search)
    return search.case, search.failure
