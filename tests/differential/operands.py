"""Random shapes, and the tensors that ops take as operands."""

from functools import partial
from math import prod

import numpy as np

from differential.builder import (
    ANY_NAN,
    INDEX,
    INTEGERS,
    ROUNDED,
    WHOLE,
    Value,
    listed,
    literal,
    typed,
)
from differential.scalars import Scalars

MAX_RANK = 5


def dims_of(x):
    return [(size, dim in x.dynamic) for dim, size in enumerate(x.shape)]


def with_dims(x, dims):
    dynamic = frozenset(dim for dim, (_, unknown) in enumerate(dims) if unknown)
    return x.but(shape=tuple(size for size, _ in dims), dynamic=dynamic)


def resized(x, dim, size, unknown=None):
    dims = dims_of(x)
    dims[dim] = (size, dim in x.dynamic if unknown is None else unknown)
    return with_dims(x, dims)


def replaced(array, place, part):
    array = np.array(array)
    array[place] = np.reshape(part, array[place].shape)
    return array


class Operands(Scalars):
    """A subclass gives `flip` and `pieces`."""

    def __init__(self, draw, without):
        super().__init__(draw, without)
        self.volume = self.pick((60, 600, 600, 2500, 6000))
        self.dynamism = self.pick((0, 0, 0, 0.4))

    def new_shape(self):
        shape = []

        def grow():
            size = self.size_within(self.volume // prod(shape))
            shape.insert(self.between(0, len(shape)), size)

        self.repeat(grow, 1, MAX_RANK, 0.58)
        if self.chance(0.03 + self.dynamism / 3):
            shape[self.between(0, len(shape) - 1)] = 0
        return tuple(shape)

    def new_tensor(self, element):
        shape = self.together(self.new_shape)
        dims = range(len(shape) if self.dynamism else 0)
        dynamic = frozenset(dim for dim in dims if self.chance(0.9 if shape[dim] == 0 else 0.5))
        return self.source(Value(element, shape, dynamic))

    def source(self, like, values=None):
        return self.argument(like, values)

    def axis(self, x):
        return len(x.shape) - 1 - self.between(0, len(x.shape) - 1)

    def other_size(self, x, dim):
        return self.size_within(self.volume // max(1, prod(x.shape[:dim] + x.shape[dim + 1 :])))

    def size(self, x, dim):
        text = f"tensor.dim {x}, {self.index(dim)} : {x.type}"
        return self.emit(text, INDEX, lambda: np.int64(x.shape[dim]))

    def total(self, number):
        """An i32 that a reduction gives. The size of a result that depends on it may be refused."""
        count = self.pick((2, 3, 70))
        parts = self.argument(Value("i32", (count,)), "tame")
        self.inputs[parts.name][0] += number - self.inputs[parts.name].sum()
        like = Value("i32", ())
        zero = self.emit("arith.constant dense<0> : $", like, lambda: np.int32(0))
        text = f"linalg.reduce {{ arith.addi }} ins({typed(parts)}) outs({typed(zero)})"
        found = self.emit(f"{text} dimensions = [0]", like, lambda a: a.sum(dtype=np.int32), parts)
        return self.emit(f"tensor.extract {found}[] : {found.type}", Value("i32"), np.int32, found)

    def runtime(self, number):
        if self.chance(0.08) and "stale" not in self.without:
            with self.at_top():
                return self.index_cast(self.total(number))
        return super().runtime(number)

    def empty(self, like):
        sizes = []
        for dim in sorted(like.dynamic):
            found = [(x, d) for x in self.pool for d in x.dynamic if x.shape[d] == like.shape[dim]]
            sizes.append(self.size(*self.pick(found)) if found else self.runtime(like.shape[dim]))
        meaning = partial(np.zeros, like.shape, like.dtype)
        return self.move(f"tensor.empty({listed(sizes)}) : $", like, meaning)

    def structured(self, name, like, meaning, *inputs, slack=WHOLE):
        """An op of `ins` and `outs`. A scalar input stands for each element."""
        init = self.partner(like, ROUNDED) if self.chance(0.05) else self.empty(like)
        text = f"{name} ins({typed(*inputs)}) outs({init} : $) -> $"

        def spread(*arrays):
            return meaning(*(np.broadcast_to(array, like.shape) for array in arrays))

        return self.emit(text, like, spread, *inputs, slack=slack)

    def filled(self, like, item):
        return self.structured("linalg.fill", like, np.array, item)

    def splat(self, like, number):
        if like.shape is None:
            return super().splat(like, number)
        if like.dynamic or self.chance(0.5):
            return self.filled(like, super().splat(like, number))
        meaning = partial(np.full, like.shape, number, like.dtype)
        return self.emit(f"arith.constant dense<{number}> : $", like, meaning)

    def constant(self, like):
        count = prod(like.shape)
        if like.dynamic or not 0 < count <= 80:
            return self.filled(like, self.scalar(like.element))
        if count <= 6 and self.chance(0.4):
            items = [self.scalar(like.element) for _ in range(count)]
            text = f"tensor.from_elements {listed(items)} : $"
            return self.move(text, like, lambda *xs: np.stack(xs).reshape(like.shape), *items)
        if self.chance(0.2):
            item = self.scalar(like.element)
            return self.move(f"tensor.splat {item} : $", like, partial(np.full, like.shape), item)

        def nested(array):
            return f"[{listed(map(nested, array))}]" if array.ndim else literal(array)

        array = self.some(like.element, like.shape)
        return self.emit(f"arith.constant dense<{nested(array)}> : $", like, lambda: array)

    def arange(self, like):
        start = self.maybe_runtime(self.pick((0, 1, -3, 5, 120)), 0.15)
        steps = [self.maybe_runtime(self.pick((1, 1, 0, 2, -1, 3, 100)), 0.15) for _ in like.shape]
        offset = f"offset[{start}] " * (start is not self.indices.get(0))

        def meaning(first, *strides):
            terms = (stride * at for stride, at in zip(strides, np.indices(like.shape)))
            return (first + sum(terms)).astype(like.dtype)

        text = f"hfusion.arange {offset}strides[{listed(steps)}] outs({self.empty(like)} : $) -> $"
        return self.emit(text, like, meaning, start, *steps)

    def partner(self, like, slack=ANY_NAN):
        return self.together(lambda: self._partner(like, slack))

    def _partner(self, like, slack):
        alike = [x for x in self.pool[::-1] if (x.type, x.shape) == (like.type, like.shape)]
        if (found := [x for x in alike if x.slack <= slack]) and self.chance(0.55):
            return self.pick(found)
        if like.shape is None:
            return self.scalar(like.element)
        kind = self.pick(("source",) * 8 + ("constant", "constant", "arange", "flip", "pieces"))
        if kind == "constant":
            return self.constant(like)
        if kind == "arange" and like.element in INTEGERS and like.shape:
            return self.arange(like)
        if kind == "pieces" and like.shape:
            return self.pieces(like)
        self.pool.append(value := self.source(like))
        return self.flip(value) if kind == "flip" and like.shape else value
