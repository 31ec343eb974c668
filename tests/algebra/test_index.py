"""The algebra of indices, and the proofs about them, against Python's own integers."""

import itertools
import operator
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hfusion_passes.nests.bounds import Domain
from hfusion_passes.nests.nest import substitution
from hfusion_passes.nests.simplify import simplify
from hfusion_xdsl.algebra.elements import F32
from hfusion_xdsl.algebra.index import Atom, as_index, axis
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.rules import constant, maximum, minimum, where

EXTENTS = (5, 7)
BINARY = [
    (operator.add,) * 2,
    (operator.sub,) * 2,
    (operator.mul,) * 2,
    (minimum, min),
    (maximum, max),
]

leaves = st.one_of(
    st.integers(0, 1).map(lambda k: (axis(k), lambda at: at[k])),
    st.integers(-9, 9).map(lambda n: (as_index(n), lambda at: n)),
)


def combine(ops, a, b):
    return ops[0](a[0], b[0]), lambda at: ops[1](a[1](at), b[1](at))


def divide(op, a, by):
    return op(a[0], by), lambda at: op(a[1](at), by)


expressions = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(combine, st.sampled_from(BINARY), inner, inner),
        st.builds(
            divide, st.sampled_from([operator.floordiv, operator.mod]), inner, st.integers(1, 6)
        ),
    ),
    max_leaves=6,
)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(expressions)
def test_values_and_bounds_hold_at_every_point(expression):
    index, meaning = expression
    domain = Domain([as_index(n) for n in EXTENTS])
    simpler = simplify(index, domain)
    for at in itertools.product(*map(range, EXTENTS)):
        put = substitution([as_index(n) for n in at])
        assert put(index).constant == put(simpler).constant == meaning(at)
        assert domain.lower(index) <= meaning(at) <= domain.upper(index)


def test_a_remainder_cancels_against_its_quotient():
    assert axis(0) // 17 * 17 + axis(0) % 17 is axis(0)


def test_python_equality_is_not_mistaken_for_a_test():
    with pytest.raises(TypeError, match="equals"):
        where(axis(0) % 2 == 0, constant(1, F32), 0)


def test_the_order_of_terms_does_not_depend_on_which_atom_was_made_first():
    def divisors_in_order(first, second):
        made = [axis(0) // first, axis(0) // second]
        return [atom.divisor.constant for atom in (made[0] + made[1]).children]

    assert divisors_in_order(1009, 1013) == [1009, 1013]
    assert divisors_in_order(1021, 1019) == [1019, 1021]


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.lists(expressions, min_size=2, max_size=4))
def test_atoms_are_totally_ordered_with_children_first(made):
    atoms = sorted(node for node in walk(index for index, _ in made) if isinstance(node, Atom))
    for a, b in itertools.combinations(atoms, 2):
        assert a < b and not b < a and b not in walk([a])


def test_deep_atoms_are_ordered_without_recursion():
    a, b = axis(0) // 3, axis(0) // 5
    for _ in range(1000):
        a, b = (minimum(x, axis(1)) for x in (a, b))
    assert (b + a).children == (a.atom, b.atom)


def test_what_is_remembered_of_nodes_does_not_keep_them_alive():
    kept, dropped = axis(0) // 1009, axis(0) // 1013
    assert kept.atom.rank == dropped.atom.rank
    assert kept + dropped is dropped + kept
    watched = weakref.ref(dropped.atom)
    del dropped
    assert watched() is None
    assert axis(0) // 1009 is kept
