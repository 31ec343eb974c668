"""Short names for the values of a function."""

import keyword
from collections import defaultdict
from collections.abc import Generator
from contextlib import contextmanager
from itertools import chain, count

from xdsl.dialects.builtin import MemRefType, VectorType, i1
from xdsl.ir import SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects.shapes import element_of

_RESERVED = frozenset(["_", "at", "by", "true", "false", "inf", "nan", *keyword.kwlist])


class Names:
    """Registers are v0, v1, ... and masks m0, m1, .... Any other value keeps the name that it has
    in the IR, or else is p0, p1, ... if it is a memref and s0, s1, ... if not."""

    def __init__(self, given: dict[SSAValue, str]):
        self.given = given
        self._taken = set(_RESERVED)
        self._numbers = defaultdict[str, "count[int]"](count)

    def of(self, value: SSAValue) -> str:
        if value not in self.given:
            hint = value.name_hint
            if hint and hint.isidentifier() and not isinstance(value.type, VectorType):
                names = chain([hint], (f"{hint}_{n}" for n in count(1)))
            else:
                letter = _letter(value)
                names = (f"{letter}{n}" for n in self._numbers[letter])
            self.given[value] = next(name for name in names if name not in self._taken)
            self._taken.add(self.given[value])
        return self.given[value]

    @contextmanager
    def scope(self) -> Generator[None]:
        """After a region its names are free again, so that each loop can count with `i`."""
        outer = set(self._taken)
        yield
        self._taken = outer


def _letter(value: SSAValue) -> str:
    if isa(value.type, VectorType):
        return "m" if element_of(value.type) == i1 else "v"
    return "p" if isinstance(value.type, MemRefType) else "s"
