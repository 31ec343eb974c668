"""Buffers and views whose sizes grow to hold each access. Their types are written at the end."""

from dataclasses import dataclass
from math import prod

from differential.builder import Value, listed


@dataclass(frozen=True)
class Index:
    """A value from 0 to `most`. `form` is its affine expression in the counters, if it has one."""

    value: Value
    most: int
    form: str | None = None


class Buffer:
    """An argument or an allocation. `token` stands for its type until that is known."""

    is_dense = True

    def __init__(self, name, element, rank, dynamic=()):
        self.name, self.element, self.shape = name, element, [1] * rank
        self.dynamic, self.root, self.token = set(dynamic), self, f"<<{name}>>"
        self.is_used = False

    def __str__(self):
        return self.name

    def reach(self, places):
        self.shape = [max(size, place + 1) for size, place in zip(self.shape, places)]

    def sizes(self):
        """None where the type does not tell."""
        return [None if dim in self.dynamic else size for dim, size in enumerate(self.shape)]

    def strides(self):
        return [_product(self.sizes()[dim + 1 :]) for dim in range(len(self.shape))]

    def type(self):
        sizes, strides = ([n or "?" for n in each] for each in (self.sizes(), self.strides()))
        layout = "" if self.is_dense else f", strided<[{listed(strides)}], offset: ?>"
        return f"memref<{''.join(f'{size}x' for size in sizes)}{self.element}{layout}>"


class View(Buffer):
    def __init__(self, name, parent, rank, dynamic=()):
        super().__init__(name, parent.element, rank, dynamic)
        self.parent, self.root = parent, parent.root
        self.root.is_used = True


class Flat(View):
    """All of a dense buffer, as one row."""

    def sizes(self):
        return [_product(self.parent.sizes())]


class Window(View):
    is_dense = False

    def __init__(self, name, parent, offsets, steps):
        super().__init__(name, parent, len(offsets))
        self.offsets, self.steps = offsets, steps

    def reach(self, places):
        super().reach(places)
        self.parent.reach([o.most + s * p for o, s, p in zip(self.offsets, self.steps, places)])

    def strides(self):
        return [_product(pair) for pair in zip(self.parent.strides(), self.steps)]


class Strided(View):
    """Any strides over a dense buffer. `given` holds numbers, and values for those of run time."""

    is_dense = False

    def __init__(self, name, parent, given):
        super().__init__(name, parent, len(given))
        self.given = given

    def strides(self):
        return [None if isinstance(stride, Value) else stride for stride in self.given]


def _product(numbers):
    return None if None in numbers else prod(numbers)
