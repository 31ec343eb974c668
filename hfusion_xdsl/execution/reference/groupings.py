"""Ways to group the terms of a fold along the first axis. Each combines only neighbours."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.values import Tensor, move

Row: TypeAlias = list[Tensor]
"""One tensor for each operand."""
Function: TypeAlias = Callable[[Sequence[Tensor]], Row]
"""A region, applied to each element of tensors of one shape."""


def rows(terms: Row, key: Any) -> Row:
    return [each.at(key) for each in terms]


def joined(first: Row, second: Row) -> Row:
    return [move(lambda *parts: np.concatenate(parts), *pair) for pair in zip(first, second)]


def _pairs(combine: Function, terms: Row) -> Row:
    return combine([*rows(terms, slice(0, -1, 2)), *rows(terms, slice(1, None, 2))])


def tree(combine: Function, terms: Row) -> Row:
    """All the terms combined, by pairs."""
    while (count := len(terms[0].data)) > 1:
        halved = _pairs(combine, terms)
        terms = joined(halved, rows(terms, slice(-1, None))) if count % 2 else halved
    return rows(terms, 0)


def doubling(combine: Function, terms: Row) -> Row:
    """Hillis and Steele's scan."""
    reach = 1
    while reach < len(terms[0].data):
        later = combine([*rows(terms, slice(-reach)), *rows(terms, slice(reach, None))])
        terms, reach = joined(rows(terms, slice(reach)), later), 2 * reach
    return terms


def halving(combine: Function, terms: Row, limit: int) -> Row:
    """Brent and Kung's scan, until at most `limit` elements are left."""
    if (count := len(terms[0].data)) <= 2 or terms[0].data.size <= limit:
        return doubling(combine, terms)
    odd = halving(combine, _pairs(combine, terms), limit)
    later = combine([*rows(odd, slice((count - 1) // 2)), *rows(terms, slice(2, None, 2))])

    def woven(even: Array, odd: Array) -> Array:
        both = np.empty((count, *even.shape[1:]), even.dtype)
        both[::2], both[1::2] = even, odd
        return both

    return [move(woven, *pair) for pair in zip(joined(rows(terms, slice(1)), later), odd)]
