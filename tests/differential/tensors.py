"""Random graphs of tensor ops, with control flow and accesses to memory."""

from math import prod

import numpy as np
from hypothesis import strategies as st

from differential.builder import (
    ANY_NAN,
    BOOLEAN,
    COMMON,
    EDGES,
    ELEMENTS,
    INDEX,
    ROUNDED,
    SMALL,
    Value,
    listed,
    typed,
)
from differential.folds import Folds
from differential.operands import replaced, resized


class Graph(Folds):
    ACCESSES = ("spill", "spill", "indirect", "strided")
    COMPUTATIONS = (
        *Folds.MAPS,
        *Folds.REGIONS,
        *Folds.FOLDS[::2],
        "loop",
        "loop",
        "branch",
        "forall",
    )

    def step(self, x, kinds):
        """Add an op on `x`, and return its result."""
        kinds = self.MOVES if x.slack == ROUNDED else kinds
        kinds = ["extract_slice"] if prod(x.shape) > 2 * self.volume else kinds
        for _ in range(4):
            if (result := self.together(lambda: self.production(kinds)(x))) is not None:
                self.pool.append(result)
                return result
        return x

    def grow(self, kinds, least, most, more=0.55):
        def add():
            tensors = [x for x in self.pool[::-1] if x.shape]
            self.step(self.pick(tensors) if self.chance(0.25) else tensors[0], kinds)

        self.repeat(add, least, most, more)

    def same_type(self, x):
        """Random ops from `x` to a value of its type that may be computed with."""
        kinds = (
            "flip",
            "insert_slice",
            "gather",
            "arithmetic",
            "named",
            "element",
            "reduce",
            "scan",
        )

        def add():
            nonlocal x
            result = self.step(x, kinds + ("loop", "branch") * (self.block.depth < 3))
            if (result.type, result.shape) == (x.type, x.shape) and result.slack < ROUNDED:
                x = result

        self.repeat(add, 0, 2, 0.6)
        return x

    def row_of(self, x, counter, size=1):
        """So many rows from a counter: the text of their window, and the rows."""
        like = resized(x, 0, size)
        offsets = listed([counter, *[0] * (len(x.shape) - 1)])
        window = f"[{offsets}] [{listed(like.shape)}] [{listed(1 for _ in x.shape)}]"
        text = f"tensor.extract_slice {x}{window} : {x.type} to $"
        return window, self.move(text, like, lambda a, at: a[at : at + size], x, counter)

    def loop(self, x):
        if x.dynamic:
            return None
        inits, counter = [x, self.partner(x)] if self.chance(0.4) else [x], self.fresh(INDEX)
        stop = self.maybe_runtime(self.pick((2, 0, 1, 3, 4)), 0.4)
        bounds = [self.index(0), stop, self.index(self.pick((1, 1, 2)))]

        def body(*carried):
            self.pool += carried
            yielded = [self.same_type(value) for value in carried]
            if x.shape[0] >= 4 and self.chance(0.5):
                window, row = self.row_of(self.pick([x, *carried]), counter)
                row = self.same_type(row)
                text = f"tensor.insert_slice {row} into {yielded[0]}{window} : {row.type} into $"
                yielded[0] = self.move(text, x, replaced, yielded[0], counter, row)
            return self.shuffled(yielded)

        opening = "scf.for {} = {} to {} step {}".format(counter, *bounds)
        first, *others = self.counted(opening, counter, bounds, body, inits)
        self.pool += others
        return first

    def forall(self, x):
        """Each iteration updates some rows of its own."""
        if x.dynamic or not x.shape[0]:
            return None
        size = self.pick(n for n in range(1, x.shape[0] + 1) if x.shape[0] in (n, 2 * n, 3 * n))
        counter, shared, result = self.fresh(INDEX), *(self.fresh(x, ANY_NAN) for _ in range(2))
        opening = f"scf.forall ({counter}) = (0) to ({x.shape[0]}) step ({size})"
        with self.region(
            f"{result} = {opening} shared_outs({shared} = {x}) -> ({x.type})"
        ) as block:
            window, rows = self.row_of(shared, counter, size)
            rows = self.same_type(rows)
            with self.region("scf.forall.in_parallel"):
                types = f"{rows.type} into {x.type}"
                self.line(f"tensor.parallel_insert_slice {rows} into {shared}{window} : {types}")

        def meaning(array):
            parts = []
            for at in np.arange(0, len(array), size):
                self.bind([counter, shared], [at, array])
                block()
                parts.append(self.get(rows))
            return np.concatenate(parts)

        return self.define(result, meaning, x)

    def branch(self, x):
        if x.dynamic:
            return None
        sides = [lambda: self.same_type(x), lambda: self.same_type(self.partner(x))]
        return self.conditional(self.argument(BOOLEAN), sides, x)

    def materialize(self, x, target, type):
        text = f"bufferization.materialize_in_destination {x} in writable {target}"
        self.line(f"{text} : ({x.type}, {type}) -> ()")
        self.do(lambda: np.copyto(self.get(target), self.get(x)))

    def spill(self, x):
        """Write `x` to an argument, and go on with it or with what the argument held."""
        if x.dynamic:
            return None
        target, type = self.memory(x.element, x.shape)
        result = x
        if self.chance(0.3):
            local = self.emit(f"memref.alloc() : {type}", x, np.copy, target)
            self.line(f"memref.copy {target}, {local} : {type} to {type}")
            text = f"bufferization.to_tensor {local} restrict writable : {type}"
            result = self.move(text, x, np.copy, local)
        self.materialize(x, target, type)
        return result

    def indirect(self, x):
        """Loads and stores at offsets, in one memory. Of two stores to an address, the last wins."""
        if x.dynamic or x.element not in COMMON or prod(x.shape) > 700:
            return None
        size, result = self.size_within(2 * self.volume), x
        memory, type = self.memory(x.element, (size,))

        def access():
            nonlocal result
            like = x.but(element=self.pick(("i32", "i64")))
            at = self.arange(like) if self.chance(0.6) else self.source(like, (-2, size + 2))
            mask = self.compare("ult", at, self.splat(at, size))
            if self.chance(0.3):
                mask = self.op("arith.andi", mask, self.partner(mask))
            if self.chance(0.5):
                self.line(
                    f"hfusion.indirect_store ins({_each(result, at, mask)}) outs({memory} : {type})"
                )
                operands = (memory, result, at, mask)
                self.do(lambda: _scatter(*map(self.get, operands)))
                return
            other = self.partner(x)
            inputs = f"{memory} : {type}, {_each(at, mask, other)}"
            text = f"hfusion.indirect_load ins({inputs}) outs({self.empty(x)} : $) -> $"
            result = self.emit(text, x, _gather, memory, at, mask, other, slack=ANY_NAN)

        self.repeat(access, 1, 3)
        return result

    def strided(self, x):
        """A strided window of a new memory, which is loaded or stored up to a count."""
        if x.dynamic or x.element not in COMMON or len(x.shape) > 3 or 0 in x.shape:
            return None
        strides, span, start = [], self.pick((1, 1, 2)), self.pick((0, 1, 8))
        for size in x.shape[::-1]:
            strides.insert(0, span)
            span = span * size + self.pick((0, 0, 3))
        counts = [size - self.pick((0, self.between(0, size))) for size in x.shape]
        memory, type = self.memory(x.element, (start + span,))
        places = np.moveaxis(np.indices(x.shape), 0, -1)
        at, mask = start + places @ strides, (places < counts).all(-1)

        def given(numbers):
            return typed(*(self.index_cast(self.maybe_runtime(n, 0.3), "i32") for n in numbers))

        offset, rest = given([start]), f"strides([{given(strides)}]) numels([{given(counts)}])"
        if self.chance(0.5):
            self.line(
                f"hfusion.stride_store ins({typed(x)}) outs({memory} : {type}) offset({offset}) {rest}"
            )
            self.do(lambda: _scatter(self.get(memory), self.get(x), at, mask))
            return x
        other = self.scalar(x.element)
        text = f"hfusion.stride_load ins({memory} : {type}) outs({self.empty(x)} : $)"
        text += f" offset({offset}) other({typed(other)}) {rest} -> $"
        return self.emit(text, x, lambda a, b: _gather(a, at, mask, b), memory, other)

    def results(self):
        found = [self.pool[-1]]
        self.repeat(lambda: found.append(self.pick(self.pool[::-1])), 0, 2, 0.35)
        return found


def _each(*values):
    return listed(map(typed, values))


def _gather(memory, at, mask, other):
    return np.where(mask, memory[np.where(mask, at, 0)], other)


def _scatter(memory, values, at, mask):
    for place, value in zip(at[mask], values[mask]):
        memory[place] = value


def _started(draw, without):
    graph = Graph(draw, without)
    graph.pool.append(graph.new_tensor(graph.pick(ELEMENTS)))
    return graph


@st.composite
def movement(draw, without):
    graph = _started(draw, without)
    graph.grow(graph.MOVES, 1, 7)
    return graph.case(graph.results(), only_moves=True, **graph.machine())


@st.composite
def computation(draw, without):
    graph = _started(draw, without)
    graph.grow(graph.COMPUTATIONS * 2 + graph.MOVES + graph.ACCESSES * 2, 1, 7)
    return graph.case(graph.results(), **graph.machine())


@st.composite
def folds(draw, without):
    """A fold of what a few ops give. Narrow types have the most to go wrong."""
    graph = Graph(draw, without)
    graph.pool.append(graph.new_tensor(graph.pick((*COMMON, "i8", "i8", "i8", "i16", "i1"))))
    graph.grow(("spill", "spill", "spill", "arithmetic", "concat", "pad", "flip"), 0, 2, 0.4)
    graph.grow(graph.FOLDS, 1, 2, 0.15)
    return graph.case(graph.results(), **graph.machine())


@st.composite
def pieces(draw, without):
    """Parts that are each cut in their own way are joined, and mostly reduced across the seam."""
    graph = Graph(draw, without)
    shape = [graph.pick((2, 4, 6, 8, 16, 32, 66, 128)) for _ in range(graph.pick((2, 2, 2, 1)))]
    shape[:0] = [3] * (prod(shape) < 600 and graph.chance(0.2))
    element = graph.pick((*COMMON, "i64", "i64", "i64"))  # It needs the most registers.
    like, seam = Value(element, tuple(shape)), graph.pick((0, 0, len(shape) - 1))
    graph.pool.append(x := graph.pieces(like, seam=seam))
    if graph.chance(0.25):
        graph.grow(graph.FOLDS + graph.MOVES, 1, 1)
    else:
        graph.pool.append(graph.reduce(x, [seam]))
    return graph.case(graph.pool[-1:], **graph.machine())


@st.composite
def dynamic(draw, without):
    """Sizes that only the caller knows, and that are often 0 or 1."""
    graph = Graph(draw, without)
    graph.dynamism, shape = 0.8, list(graph.new_shape()[:3])
    if graph.chance(0.3):
        shape[graph.between(0, len(shape) - 1)] = graph.pick((1, 0))
    unknown = frozenset(dim for dim in range(len(shape)) if graph.chance(0.8))
    graph.pool.append(graph.source(Value(graph.pick(COMMON), tuple(shape), unknown)))
    kinds = ("lookup", "expand", "reduce") * 5 + ("arithmetic", "fill", "scan", "generic")
    graph.grow(kinds + graph.MOVES[6:], 1, 3)
    return graph.case(graph.results(), **graph.machine())


@st.composite
def elementwise(draw, without):
    """One or two ops on many odd values, to try each instruction sequence on each type."""
    graph = Graph(draw, without)
    graph.values, element = "wild", graph.pick(dict.fromkeys(ELEMENTS))
    graph.pool.append(graph.source(Value(element, (graph.pick((257, 700)),))))
    graph.grow(graph.MAPS, 1, 2, 0.3)
    return graph.case(graph.pool[-1:], **graph.machine())


@st.composite
def large(draw, without):
    """A few moves on more data than the whole of UB holds."""
    graph = Graph(draw, without)
    graph.volume = graph.pick((40_000, 140_000))
    shape = [graph.pick(SMALL + SMALL + EDGES) for _ in range(graph.pick((0, 1, 1, 2)))]
    long = graph.volume // prod(shape) + graph.between(0, 3)
    shape.insert(graph.pick((0, 0, len(shape))), max(2, long))
    dynamic = frozenset(dim for dim in range(len(shape)) if graph.chance(graph.dynamism))
    graph.pool.append(graph.source(Value(graph.pick(ELEMENTS), tuple(shape), dynamic)))
    graph.grow((*graph.MOVES, "concat", "pad"), 1, 2, 0.3)
    return graph.case(graph.pool[-1:], cores=graph.machine()["cores"], only_moves=True)
