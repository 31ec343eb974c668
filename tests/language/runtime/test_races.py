"""The races that a launch reports, each beside a correct kernel that looks like it."""

import numpy as np
import pytest

from hfusion_xdsl import CompileError
from hfusion_xdsl.language import jit, tl
from support.findings import check_warns, ints, source_of, warnings_of

pytestmark = pytest.mark.filterwarnings("ignore::hfusion_xdsl.language.KernelWarning")


@pytest.fixture(autouse=True)
def level(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")


@jit
def neighbour(x, out, step, uses):
    me = tl.program_id(0)
    seen = tl.load(x + (me + step) % 4, mask=(me + step < 4) & (me + step >= 0), other=0)
    tl.store(x + me, -1)
    tl.store(out + me, tl.where(uses > 0, seen, 0))


@pytest.mark.parametrize(("step", "writer", "reader"), [(2, 2, 0), (-1, 0, 1)])
def test_a_read_races_with_an_earlier_or_a_later_write(step, writer, reader):
    words = f"element {writer} of x", f"program ({writer}, 0, 0) writes", f"in program ({reader},"
    check_warns(neighbour[(4,)](ints(4), ints(4), step, 2), words, "seen =", "x + me, -1")


def test_a_read_of_what_is_its_own_or_unused_or_unchanged_is_no_race():
    assert not warnings_of(neighbour[(4,)](ints(4), ints(4), 0, 2))
    assert not warnings_of(neighbour[(4,)](ints(4), ints(4), 2, 0))
    assert not warnings_of(neighbour[(4,)](np.full(4, -1, np.int32), ints(4), 2, 2))


def test_two_stores_that_race_show_both_lines():
    @jit
    def both(out):
        if tl.program_id(0) == 0:
            tl.store(out, 5)
        else:
            tl.store(out, 6)

    with pytest.raises(CompileError, match="race: element 0 of out") as caught:
        both[(2,)](ints(1))
    error = caught.value.diagnostic
    assert [source_of(each) for each in (error, *error.notes)] == [
        "tl.store(out, 6)",
        "tl.store(out, 5)",
    ]


def test_a_sum_with_no_atomic_shows_the_read_and_the_writes():
    @jit
    def total(out):
        old = tl.load(out)
        tl.store(out, old + 1)

    with pytest.raises(CompileError, match="race: element 0 of out") as caught:
        total[(2,)](ints(1))
    lines = [source_of(each) for each in caught.value.diagnostic.notes]
    assert lines == ["old = tl.load(out)", "tl.store(out, old + 1)"]


@pytest.mark.parametrize("clears", [0, 2])
@pytest.mark.parametrize("takes_ticket", [False, True])
def test_clearing_a_sum_races_with_the_atomics_that_add_to_it(clears, takes_ticket):
    @jit
    def total(out, tickets, clears, takes_ticket: tl.constexpr):
        if tl.program_id(0) == clears:
            tl.store(out, 0)
        ticket = tl.atomic_add(out, 1)
        if takes_ticket:
            tl.store(tickets + tl.program_id(0), ticket)

    launch = total[(3,)](ints(1), ints(3), clears, takes_ticket)
    check_warns(launch, ["race", f"({clears}, 0, 0) writes"], "atomic_add", "tl.store")


@jit
def locked(flag, x):
    while tl.atomic_cas(flag, 0, 1) == 1:
        pass
    tl.store(x, tl.load(x) + 1)
    tl.atomic_xchg(flag, 0)


@jit
def last_one_sums(flag, x):
    tl.store(x + tl.program_id(0), 7)
    if tl.atomic_add(flag, 1) == 3:
        tl.store(x + 4, tl.sum(tl.load(x + tl.arange(0, 4)), 0))
        tl.store(flag, 0)


@jit
def cleared_first(flag, x):
    if tl.program_id(0) == 0:
        tl.store(x + 4, 0)
        tl.atomic_xchg(flag, 1)
    while tl.atomic_add(flag, 0) == 0:
        pass
    tl.store(x + tl.atomic_add(x + 4, 1), 1)


@jit
def swapping(flag, x):
    old = tl.load(x)
    while tl.atomic_cas(x, old, old * 2) != old:
        old = tl.load(x)


@jit
def same_for_all(flag, x):
    tl.store(flag, 5)
    tl.store(x + tl.program_id(0), tl.load(flag))


@jit
def bytes_of_a_word(flag, x):
    mine = x.to(tl.pointer_type(tl.int8)) + tl.program_id(0)
    tl.store(mine, tl.load(mine) + 1)


@jit
def unlocked_by_a_store(flag, x):
    while tl.atomic_cas(flag, 0, 1) == 1:
        pass
    tl.store(x, tl.load(x) + 1)
    tl.store(flag, 0)


@jit
def chained(flag, x):
    me = tl.program_id(0)
    while me > 0 and tl.load(flag + tl.maximum(me - 1, 0), volatile=True) == 0:
        pass
    tl.store(x + me + 1, tl.load(x + me) * 2 + tl.load(x + min(me, 1)) + 1)
    tl.store(flag + me, 1)


@jit
def a_lock_for_each_half(flag, x):
    locked(flag + tl.program_id(0) % 2, x + tl.program_id(0) % 2)


@pytest.mark.parametrize(
    "kernel",
    [
        *(locked, unlocked_by_a_store, a_lock_for_each_half, last_one_sums, chained, swapping),
        *(cleared_first, same_for_all, bytes_of_a_word),
    ],
)
def test_programs_that_are_ordered_or_apart_do_not_race(kernel):
    assert not warnings_of(kernel[(4,)](np.zeros(4, np.int32), ints(5)))


@jit
def unlocked_too_soon(flag, x):
    while tl.atomic_cas(flag, 0, 1) == 1:
        pass
    old = tl.load(x)
    tl.atomic_xchg(flag, 0)
    tl.store(x, old + 1)


@jit
def two_locks_for_one_sum(flag, x):
    locked(flag + tl.program_id(0) % 2, x)


@jit
def counted_too_soon(flag, x):
    ticket = tl.atomic_add(flag, 1)
    tl.store(x + tl.program_id(0), 7)
    if ticket == 3:
        tl.store(x + 4, tl.sum(tl.load(x + tl.arange(0, 4)), 0))


@jit
def total_read_too_soon(flag, x):
    tl.store(x + tl.atomic_add(flag, 1), tl.load(flag))


@pytest.mark.parametrize(
    "kernel", [unlocked_too_soon, two_locks_for_one_sum, counted_too_soon, total_read_too_soon]
)
def test_atomics_in_the_wrong_place_order_nothing(kernel):
    check_warns(kernel[(4,)](np.zeros(4, np.int32), ints(5)), ["race"], "tl.load")
