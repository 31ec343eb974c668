"""`may_overlap`, `dependence`, `refine` and the intervals, against brute force on small boxes.

Each expression is built twice: as an `Index`, and as a Python function of the counters and of one
run-time value `n`. What a proof claims must hold for every value of `n` that is tried.
"""

import itertools
import operator
import random
from collections import Counter

import pytest
from xdsl.dialects import builtin, func

from hfusion_passes.nests.dependences import Parallel, dependence
from hfusion_passes.nests.nest import Fold, Nest, Store
from hfusion_passes.nests.overlap import may_overlap, separation
from hfusion_passes.nests.refine import refine
from hfusion_passes.nests.simplify import tidy
from hfusion_passes.nests.views import View
from hfusion_xdsl.algebra import elements as el
from hfusion_xdsl.algebra import index as ix

BUFFER = builtin.MemRefType(builtin.i64, [10**6])
FUNCTION = func.FuncOp("f", ([BUFFER, BUFFER, builtin.IndexType()], []))
SOURCE, TARGET, _N = FUNCTION.args
N = el.index_of(el.Scalar(el.INDEX, _N))
VALUES_OF_N = (-3, -1, 0, 1, 2, 3, 5, 8)
TRIALS = 100


def value(node, at, n, memory=None):
    """What a node is at one point: an interpreter that shares nothing with the proofs."""

    def go(node):
        match node:
            case ix.Index():
                terms = ((c, [go(atom) for atom in atoms]) for atoms, c in node.terms)
                return sum(_product(factors, c) for c, factors in terms)
            case ix.Axis():
                return at[node.number]
            case ix.Quotient():
                return go(node.numerator) // go(node.divisor)
            case ix.Extreme():
                return (max if node.greater else min)(go(node.a), go(node.b))
            case ix.Wrapped() | el.Position():
                return signed(go(node.index))
            case el.Symbol():
                return go(node.element)
            case el.Scalar():
                return n
            case el.Constant():
                return node.bits
            case el.Where():
                return go(node.then if all(go(m) >= 0 for m in node.margins) else node.otherwise)
            case el.Read():
                return memory(place(node, at, n))
            case el.Apply():
                return signed(OPS[node.name](*map(go, node.operands)))

    return go(node)


def _product(factors, start):
    for factor in factors:
        start *= factor
    return start


def signed(number):
    return (number + 2**63) % 2**64 - 2**63


OPS = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.minsi": min,
    "arith.maxsi": max,
    "arith.floordivsi": operator.floordiv,
    "arith.divui": lambda a, b: a % 2**64 // b,
    "arith.remui": lambda a, b: a % 2**64 % b,
    "arith.divsi": lambda a, b: abs(a) // b * (1 if a > 0 else -1),
    "arith.ceildivsi": lambda a, b: -(-a // b),
    "arith.shli": operator.lshift,
    "arith.shrsi": operator.rshift,
    "arith.shrui": lambda a, b: a % 2**64 >> b,
    "arith.andi": operator.and_,
    "arith.minui": lambda a, b: min(a % 2**64, b % 2**64),
}


def place(access, at, n):
    view = access.source
    steps = (value(i, at, n) * value(s, at, n) for i, s in zip(access.index, view.strides))
    return view.root, value(view.offset, at, n) + sum(steps)


def points(nest, n):
    """Guards are tested in order, and an extent only if the loops around it run."""
    if not all(value(guard, (), n) >= 0 for guard in nest.guards):
        return []
    ranges = []
    for extent in nest.extents:
        ranges.append(range(value(extent, (), n)))
        if not ranges[-1]:
            return []
    return list(itertools.product(*ranges))


def in_bounds(access, at, n):
    pairs = zip(access.index, access.source.sizes)
    return all(0 <= value(i, at, n) < value(size, at, n) for i, size in pairs)


def flat(root):
    return View(root, ix.as_index(500), (ix.as_index(10**5),), (ix.ONE,))


def some_extents(rng):
    choices = [*map(ix.as_index, (1, 2, 3, 4, 6)), N, N + 1, 2 * N]
    return tuple(rng.choice(choices) for _ in range(rng.randint(1, 2)))


def some_linear(rng, rank):
    factors = [0, 0, 1, 1, -1, 2, 3, 4, -4, 6, 8, N, -N, 2 * N, N + 1, 8 - N]
    start = rng.choice([0, 0, 1, 2, 3, 7, 16, N])
    return ix.total(counter * rng.choice(factors) for counter in ix.axes(rank)) + start


def some_view(rng):
    sizes = rng.choice([(4, 4), (6, 3), (N, 4), (6, N), (N, N)])
    strides = rng.choice([(4, 1), (3, 1), (1, 6), (N, 1), (1, N), (N, 2), (0, 1), (2 * N, N)])
    return View(TARGET, ix.ZERO, *(tuple(map(ix.as_index, part)) for part in (sizes, strides)))


def some_access(rng, rank, view):
    if rng.random() < 0.5:
        return flat(TARGET).read([some_linear(rng, rank)])
    counters = [*ix.axes(rank), 2 * ix.axis(0), ix.ZERO]
    return view.read([rng.choice(counters) + rng.choice([0, 0, 1]) for _ in range(2)])


def valid_values(nests, accesses):
    """The `n` for which all is in bounds, and what a nest trusts is true."""
    for n in VALUES_OF_N:
        views = [a.source for a in accesses if nests[0].trusts_views]
        if all(value(margin, (), n) >= 0 for view in views for margin in separation(view)) and all(
            len(a.index) == 1 or in_bounds(a, at, n)
            for a, nest in zip(accesses, itertools.cycle(nests))
            for at in points(nest, n)
        ):
            yield n


def test_accesses_that_are_said_not_to_overlap_do_not():
    rng, proofs = random.Random(0), 0
    for _ in range(4 * TRIALS):
        view, trusts = some_view(rng), rng.random() < 0.5
        nests = [Nest(some_extents(rng), (), trusts_views=trusts) for _ in range(2)]
        a, b = (some_access(rng, len(nest.extents), view) for nest in nests)
        if not may_overlap(a, nests[0], b, nests[1]):
            proofs += 1
            for n in valid_values(nests, [a, b]):
                first, second = (
                    {place(x, at, n) for at in points(nest, n)} for x, nest in zip((a, b), nests)
                )
                assert not first & second, (a, b, n)
    assert proofs > TRIALS / 4


def test_a_view_whose_margins_hold_has_distinct_dims():
    rng = random.Random(1)
    for view in (some_view(rng) for _ in range(TRIALS)):
        for n in VALUES_OF_N:
            if all(value(margin, (), n) >= 0 for margin in separation(view)):
                box = points(Nest(view.sizes, ()), n)
                assert len({place(view.read(ix.axes(2)), at, n) for at in box}) == len(box)


def run(nests, n, order=list):
    memory = {}

    def load(where):
        return memory.get(where, at_start(where))

    for nest in order(nests):
        for at in order(points(nest, n)):
            memory |= [(place(s.target, at, n), value(s.value, at, n, load)) for s in nest.stores]
    return {where: now for where, now in memory.items() if now != at_start(where)}


def at_start(where):
    return hash((where[0] is SOURCE, where[1])) % 10**9


def shuffled(items):
    return random.Random(len(items)).sample(list(items), len(items))


def test_a_nest_with_no_dependence_runs_in_any_order():
    rng, proofs = random.Random(2), 0
    for _ in range(8 * TRIALS):
        extents, view = some_extents(rng), some_view(rng)
        pool = [some_access(rng, len(extents), view) for _ in range(rng.randint(1, 3))]
        # The same elements, through another view.
        pool += [flat(TARGET).read([view.address(a.index) - 500]) for a in pool if a.source is view]
        data = flat(SOURCE).read([ix.axis(0) * 100 + ix.axis(len(extents) - 1)])
        stores = []
        for target in rng.choices(pool, k=rng.randint(1, 2)):
            other = rng.choice(pool)
            stores.append(Store(target, rng.choice([data, target + data, other * 3 + data])))
        nest = Nest(extents, tuple(stores), trusts_views=rng.random() < 0.5)
        if isinstance(dependence(nest), Parallel | Fold):
            proofs += 1
            for n in valid_values([nest], pool):
                assert run([nest], n) == run([nest], n, shuffled), (nest, n)
                assert run([nest], n) == run([nest], n, lambda items: items[::-1]), (nest, n)
    assert proofs > TRIALS / 2


def some_formula(rng, rank, depth):
    """Reads at quotients and remainders, chosen by position: what fused data movement gives."""
    counter = rng.choice(ix.axes(rank)) * rng.choice([1, 1, 1, -1, 2]) + rng.choice([0, 0, 1, 5, N])
    if depth and rng.random() < 0.7:
        limit = rng.choice([1, 2, 3, 5, N, N + 1])
        test = rng.choice(
            [counter < limit, counter % rng.choice([2, 3]) < 1, counter.equals(limit)]
        )
        return el.where(test, *(some_formula(rng, rank, depth - 1) for _ in range(2)))
    divisor = rng.choice([2, 3, 4, N])
    index = rng.choice([counter, counter // divisor, counter % divisor])
    return flat(SOURCE).read([index * rng.choice([1, 7]) + ix.axis(0) * rng.choice([0, 50])])


@pytest.mark.parametrize("accumulates", [False, True])
def test_the_pieces_of_a_nest_do_what_it_does_in_any_order(accumulates):
    rng, counts = random.Random(3), Counter()
    for _ in range(TRIALS // 2):
        extents = some_extents(rng)
        address = ix.axis(len(extents) - 1)
        if not accumulates and len(extents) == 2:
            address += ix.axis(0) * 100
        target, formula = flat(TARGET).read([address]), some_formula(rng, len(extents), 2)
        nest = Nest(extents, (Store(target, target + formula if accumulates else formula),))
        if (pieces := refine(nest, 32)) is None:
            continue
        counts[len(pieces) > 1] += 1
        for n in VALUES_OF_N:
            try:
                expected = run([nest], n)
            except ZeroDivisionError:
                continue
            assert run(pieces, n, shuffled) == expected, (nest, n)
    assert counts[True] > TRIALS / 10


def test_index_arithmetic_wraps_at_64_bits():
    rng = random.Random(4)
    numbers = [1, 3, 7, 1000, -5, 2**31, 2**61, 2**62 + 1, 6364136223846793005, 2**63 - 1, -(2**63)]

    def build(depth):
        if not depth:
            k = rng.choice(numbers)
            leaves = [(el.position(ix.axis(0)), lambda i, n: i), (el.position(N), lambda i, n: n)]
            return rng.choice([*leaves, leaves[0], (el.constant(k, el.INDEX), lambda i, n: k)])
        name, (a, f) = rng.choice([*OPS, *list(OPS)[:3] * 3]), build(depth - 1)
        if name in list(OPS)[:5]:
            b, g = build(rng.randrange(depth))
        else:
            k = rng.choice([1, 3, 7, 15, 61] + ([] if "sh" in name else [1000, 2**62]))
            b, g = el.constant(k, el.INDEX), lambda i, n: k
        return el.apply(name, a, b), lambda i, n: signed(OPS[name](f(i, n), g(i, n)))

    for _ in range(2 * TRIALS):
        element, meaning = build(rng.randint(2, 4))
        target = flat(TARGET).read([ix.axis(0)])
        nest = tidy(Nest((ix.as_index(6),), (Store(target, element),)))
        low, high = ix.interval_of(element, nest.extents)
        for i, n in itertools.product((0, 2, 5), (-1, 9, 2**62, 2**63 - 1, -(2**63))):
            assert as_emitted(nest.stores[0].value, i, n) == meaning(i, n)
            assert low <= meaning(i, n) <= high


def as_emitted(element, i, n):
    """The value of an element, all of whose divisions and comparisons must fit in 64 bits."""
    for node in ix.walk([element]):
        if isinstance(node, ix.Quotient | ix.Extreme):
            assert all(signed(value(part, [i], n)) == value(part, [i], n) for part in node.children)
    return value(element, [i], n)
