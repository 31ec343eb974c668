"""Random expressions over memory, and the loops around them."""

from contextlib import contextmanager

import numpy as np

from differential.builder import (
    ANY_NAN,
    COMMON,
    INDEX,
    Value,
    declared,
    typed,
)
from differential.memrefs import Index
from differential.places import Places


class Loops(Places):
    def partner(self, like, slack=ANY_NAN):
        return self.together(lambda: self._partner(like.element))

    def _partner(self, element):
        kind = self.pick(
            ("load",) * 8 + ("old",) * 3 + ("scalar", "scalar", "position", "position")
        )
        if kind == "old" and (found := [x for x in self.pool[::-1] if x.element == element]):
            return self.pick(found)
        if kind == "scalar":
            return self.scalar(element)
        if element == "i1" and self.counters and self.chance(0.7):
            return self.guard()
        if kind == "position" and self.counters:
            return self.position(self.pick(self.counters).value, element)
        self.pool.append(value := self.load(*self.choose(element, 0.4)))
        return value

    def expression(self, element):
        value = self.partner(Value(self.pick(COMMON) if self.chance(0.15) else element))

        def extend():
            nonlocal value
            value = self.arithmetic(value)

        self.repeat(extend, 0, 2, 0.45)
        return self.converted(value, element)

    def guard(self):
        if not self.counters or self.chance(0.35):
            return self.comparison(self.load(*self.choose(self.pick(COMMON), 0.5)))
        at = self.pick(self.counters)
        at = self.altered(at) if self.chance(0.3) else at
        if self.chance(0.25):
            bound = self.pick(self.counters).value
        else:
            bound = self.maybe_runtime(self.between(0, at.most), 0.3)
        test = self.pick(("slt", "slt", "ult", "sle", "sge", "sgt", "uge", "eq", "ne"))
        value = self.compare(test, at.value, bound)
        if self.chance(0.2):
            return self.op(self.pick(("arith.andi", "arith.ori")), value, self.guard())
        return value

    @contextmanager
    def inside(self, at, trips):
        outer = self.counters, self.trips, self.is_reached
        self.counters, self.trips = [*self.counters, at], self.trips * max(1, trips)
        self.is_reached &= trips > 0
        yield
        self.counters, self.trips, self.is_reached = outer

    def loop(self, body, inits=(), trips=None):
        """A loop around `body`, which takes and gives the carried values."""
        trips = trips or self.size_within(self.volume // self.trips)
        start, step = self.pick((0,) * 7 + (1, 2, 5)), self.pick((1,) * 8 + (2, 2, 3, 4))
        most, counter = start + (trips - 1) * step, self.fresh(INDEX)
        stop = most + step - self.between(0, step - 1)
        if self.chance(0.05):
            stop, trips = self.pick((start, 0)), 0
        if self.is_affine:
            bounds = [start, stop, step]
            opening = f"affine.for {counter} = {start} to {stop} step {step}"
        else:
            bounds = self.bounds(start, stop, step)
            if self.chance(0.15):
                counter, bounds = (
                    counter.but(element="i32"),
                    [self.index_cast(x, "i32") for x in bounds],
                )
            opening = "scf.for {} = {} to {} step {}".format(counter, *bounds)

        def iteration(*carried):
            value = counter if counter.element == "index" else self.index_cast(counter)
            at = Index(value, most, counter.name if self.is_affine else None)
            with self.inside(self.reversed(at) if self.chance(0.2) else at, trips):
                return body(*carried)

        if not self.is_affine and not inits and self.chance(0.05) and "while" not in self.without:
            return self.while_loop(counter, bounds, iteration)
        suffix = " : i32" * (counter.element == "i32")
        return self.counted(opening, counter, bounds, iteration, inits, suffix)

    def bounds(self, start, stop, step):
        first, last = self.index(start), self.maybe_runtime(stop, 0.2 if stop > start else 0.8)
        if self.counters and self.chance(0.1):
            last = self.op("arith.minsi", last, self.pick(self.counters).value)
        elif self.counters and step == 1 and self.chance(0.05):
            first = self.pick(self.counters).value
        return [first, last, self.maybe_runtime(step, 0.05)]

    def while_loop(self, counter, bounds, body):
        tested, type = self.fresh(counter), counter.type
        opening = f"{self.name()} = scf.while ({tested} = {bounds[0]}) : ({type}) -> {type}"
        with self.region(opening, None):
            self.line(f"scf.condition({self.compare('slt', tested, bounds[1])}) {typed(tested)}")
        with self.region("} do") as block:
            self.line(f"^bb0({declared([counter])}):")
            body()
            self.line(f"scf.yield {typed(self.op('arith.addi', counter, bounds[2]))}")

        def step():
            for count in np.arange(*self.numbers(bounds), dtype=counter.dtype):
                self.bind([counter], [count])
                block()

        self.do(step)
