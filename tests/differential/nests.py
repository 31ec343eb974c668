"""Random loop nests on memrefs, as people write them by hand."""

from functools import partial

import numpy as np
from hypothesis import strategies as st

from differential.builder import (
    ANY_NAN,
    BYTE_FLOATS,
    COMMON,
    INDEX,
    INTEGERS,
    SMALL,
    WHOLE,
    Value,
    declared,
    is_float,
    listed,
    typed,
)
from differential.control import Loops
from differential.maps import generic_head
from differential.memrefs import Buffer, Index


class Nests(Loops):
    needs_all_of_ub = False

    def assign(self):
        element = self.pick(COMMON) if self.chance(0.15) else self.element
        self.store(self.expression(element), *self.choose(element, 0.3))

    def update(self):
        buffer, at = place = self.choose(self.element, 0.4)
        value = self.arithmetic(self.load(*self.again(place, 0.25)))
        if at and type(buffer) is Buffer and self.chance(0.3):
            dim = self.between(0, len(at) - 1)
            at = [*at[:dim], self.altered(at[dim]), *at[dim + 1 :]]
        self.store(value, buffer, at)

    def pair(self):
        """Stores to neighbouring elements, as in an interleave."""
        buffer, at = self.choose(self.element, 0.1)
        if not at or type(buffer) is not Buffer:
            return self.assign()
        last = self.scaled(at[-1], count := self.pick((2, 2, 2, 3, 4)))
        for offset in self.shuffled(range(count))[: count - self.chance(0.3)]:
            place = [*at[:-1], self.added(last, self.fixed(offset))]
            self.store(self.expression(self.element), buffer, place)

    def branch(self):
        test, kind = self.guard(), self.pick(("then", "both", "same", "same", "value"))
        if kind == "value":
            sides = [partial(self.expression, self.element) for _ in range(2)]
            value = self.conditional(test, sides, Value(self.element))
            self.store(value, *self.choose(self.element, 0.3))
        elif kind == "same":
            place = self.choose(self.element, 0.2)
            self.conditional(test, [partial(self.assign_to, place) for _ in range(2)])
        else:
            self.conditional(test, [self.statement, self.assign][: 1 + (kind == "both")])

    def assign_to(self, place):
        self.store(self.expression(self.element), *self.again(place))

    def switch(self):
        at = self.op("arith.remui", self.pick(self.counters).value, self.index(3))
        self.line(f"scf.index_switch {at}")
        blocks = []
        for label in ("case 0", "default"):
            with self.region(label) as block:
                self.together(self.assign)
                self.line("scf.yield")
            blocks.append(block)
        self.do(lambda: blocks[int(self.get(at) != 0)]())

    def boundary(self):
        """Accesses that only a guard keeps within their buffers."""
        dim = self.between(0, len(self.counters) - 1)
        old = self.counters[dim]
        edge = self.pick((min(1, old.most), old.most // 2, self.between(0, old.most)))
        bound = self.maybe_runtime(edge, 0.3)
        if self.chance(0.5):
            test, new = "sge", Index(self.op("arith.subi", old.value, bound), old.most - edge)
        else:
            test, new = "sle", Index(old.value, edge, old.form)
        test, value = self.compare(test, old.value, bound), partial(self.expression, self.element)

        def guarded(action):
            self.counters[dim] = new
            found = action()
            self.counters[dim] = old
            return found

        if self.chance(0.6):
            found = self.conditional(test, [partial(guarded, value), value], Value(self.element))
            self.store(found, *self.choose(self.element, 0.1))
        else:
            self.conditional(test, [partial(guarded, self.statement)])

    def new_term(self, name, element):
        if name == "arith.addf" and not self.chance(0.3):
            rank = len(self.counters)
            value = self.load(self.buffer(element, rank, "tame"), self.subscripts(rank))
            return self.term(name, value.but(slack=WHOLE))
        return self.term(name, self.expression(element))

    def total(self):
        """An accumulation in memory, over the counters that its place leaves out."""
        element = "f32" if self.element in BYTE_FLOATS else self.element
        name = self.combiner(element, self.trips)
        term, counters = self.new_term(name, element), self.counters
        self.counters = [at for at in counters if self.chance(0.4)]
        if name == "arith.addf":  # Nothing else may write it, or it would not stay exact.
            rank = max(1, len(self.counters))
            place = self.buffer(element, rank, "tame"), self.subscripts(rank)
        else:
            place = self.choose(element, 0.15)
        self.counters = counters

        def watch():
            if self.chance(0.2):
                self.store(self.load(*self.again(place, 0.8)), *self.choose(element, 0))

        watch()
        name = "arith.subi" if element in INTEGERS and self.chance(0.15) else name
        value = self.combined(name, self.load(*self.again(place, 0.15)), term)
        self.store(value.but(origins=frozenset()), *place)
        watch()
        if self.chance(0.15):
            self.pool.append(value)

    def accumulate(self):
        element = "f32" if self.element in BYTE_FLOATS else self.element
        name = self.combiner(element, self.volume)

        def body(total):
            if len(self.counters) < 3 and self.chance(0.15):
                return self.loop(body, [total])
            if not is_float(element) and self.chance(0.15):
                return [self.arithmetic(total)]
            total = self.combined(name, total, self.new_term(name, element))
            if self.chance(0.15):
                self.store(total, *self.choose(element, 0))
            return [total]

        [total] = self.loop(body, [self.term(name, self.partner(Value(element)))])
        self.store(total, *self.choose(element, 0.2))

    def inexact_total(self):
        """A float sum or product whose order shows. Its terms are near 1, or cancel in a sum."""
        name, trips = self.pick((("arith.addf", 1000), ("arith.addf", 4000), ("arith.mulf", 100)))
        cancels = name == "arith.addf" and self.chance(0.7)
        terms = self.buffer("f32", 1, "spread" if cancels else "positive")
        out = self.buffer("f32", 1)

        def body(total):
            return [self.combined(name, total, self.load(terms, self.counters[-1:]))]

        [total] = self.loop(body, [self.number("f32", 1)], trips)
        self.store(total, out, [self.fixed(0)])
        self.tolerances[out.name] = (trips * 2.0**-23, cancels * 8 * trips * 2.0**-20)

    def staged(self, buffer, size):
        """A temporary that holds the start of an argument of rank 1, and the view of that start."""
        self.made.append(local := Buffer(self.name(), buffer.element, 1))
        for each in (buffer, local):
            each.reach([size - 1])
        source = self.window(buffer, [self.fixed(0)], [1], [size])
        self.line(f"{local} = memref.alloc() : {local.token}")
        self.line(f"memref.copy {source}, {local} : {source.token} to {local.token}")
        return self.define(local, np.copy, source), source

    def lookup(self):
        """A gather between temporaries, which are not tiled. 16 bits may not count its indices."""
        count, size = self.pick((300, 2**15 + self.between(1, 2000))), self.size_within(600)
        element = self.pick(("f16", "i8", "i16", "bf16"))
        indices, _ = self.staged(
            self.buffer(self.pick(("i32", "i32", "i16")), 1, (0, size - 1)), count
        )
        table, (out, home) = self.buffer(element, 1), self.staged(self.buffer(element, 1), count)

        def body():
            at = self.reversed(counter) if self.chance(0.5) else counter
            found = Index(self.index_cast(self.load(indices, [at])), size - 1)
            self.store(self.load(table, [found]), out, [counter])

        counter = Index(self.fresh(INDEX), count - 1)
        bounds = [self.index(0), self.index(count), self.index(1)]
        self.counted(
            "scf.for {} = {} to {} step {}".format(counter.value, *bounds),
            counter.value,
            bounds,
            body,
        )
        self.line(f"memref.copy {out}, {home} : {out.token} to {home.token}")
        self.do(lambda: np.copyto(self.get(home), self.get(out)))
        self.needs_all_of_ub |= count > 300

    def part(self, shape, avoided=()):
        """A window of that shape, of none of the `avoided` buffers."""
        found = [b for b in self.buffers if (b.element, len(b.shape)) == (self.element, len(shape))]
        found = [each for each in found if each.root not in avoided]
        if not (found and self.chance(0.5)):
            self.buffers.append(buffer := self.buffer(self.element, len(shape)))
            found = [buffer]
        at = [self.fixed(self.pick((0, 0, 1, 3, 8))) for _ in shape]
        if self.counters:
            at[0] = self.scaled(self.counters[-1], self.pick((1, shape[0], shape[0])))
        return self.window(self.pick(found), at, [self.pick((1, 1, 1, 2, 3)) for _ in at], shape)

    def fill(self, target):
        value = self.scalar(self.element)
        self.line(f"linalg.fill ins({typed(value)}) outs({target} : {target.token})")
        self.do(lambda: np.copyto(self.get(target), self.get(value)))

    def copy(self):
        """A copy, a fill or a `linalg.generic` of windows, which must not overlap."""
        room = self.volume // self.trips
        shape = [self.size_within(min(room, 257))]
        if room >= 4 * shape[0] and self.chance(0.5):
            shape.insert(self.between(0, 1), self.pick(SMALL))
        kind, target = self.pick(("copy", "copy", "copy", "fill", "generic")), self.part(shape)
        if kind == "fill":
            return self.fill(target)
        source = self.part(shape, [target.root])
        if kind == "copy":
            self.line(f"memref.copy {source}, {target} : {source.token} to {target.token}")
            return self.do(lambda: np.copyto(self.get(target), self.get(source)))
        outs = [target, self.part(shape, [target.root, source.root])][: self.between(1, 2)]
        self.generic(source, outs)

    def generic(self, source, outs):
        rank, operands = len(source.shape), [source, *outs]
        items = [self.fresh(Value(self.element), ANY_NAN) for _ in operands]
        head = generic_head([range(rank)] * len(operands), [False] * rank)
        types = listed(each.token for each in outs)
        with self.region(
            f"{head} ins({source} : {source.token}) outs({listed(outs)} : {types})"
        ) as block:
            self.line(f"^bb0({declared(items)}):")
            name = "arith.maxnumf" if is_float(self.element) else "arith.xori"
            values = [self.op(name, items[0], items[-1]), items[1]][: len(outs)]
            self.line(f"linalg.yield {typed(*values)}")

        def step():
            self.bind(items, [self.get(each).copy() for each in operands])
            block()
            for out, value in zip(outs, values):
                np.copyto(self.get(out), self.get(value))

        self.do(step)

    def allocated(self, rank, size=None):
        buffer = Buffer(self.name(), self.element, rank, [0] if size else [])
        name, sizes = "alloc" if size else self.pick(("alloc", "alloca")), [size] if size else []
        self.line(f"{buffer} = memref.{name}({listed(sizes)}) : {buffer.token}")
        self.define(
            buffer, lambda *n: np.zeros(n or buffer.shape, Value(self.element).dtype), *sizes
        )
        self.made.append(buffer)
        self.fill(buffer)
        return buffer

    def scoped(self):
        """Two nests with a temporary or a view between them."""
        rank = self.pick((1, 1, 2))
        buffer = self.part([1] * rank) if self.chance(0.4) else self.allocated(rank)

        def write():
            self.assign_to((buffer, self.subscripts(rank)))

        def read():
            value = self.load(*self.again((buffer, self.subscripts(rank)), 0.3))
            self.store(value, *self.choose(self.element, 0.1))

        for body in (write, read):
            self.loop(body if rank == 1 else partial(self.loop, body))

    def sized(self):
        """A temporary whose size is known at run time, and is valid only under a guard."""
        number, name = self.pick((0, 1, 9, 100)), self.pick(("arith.subi", "arith.divui"))
        given = self.runtime(number)

        def use():
            pair = (given, self.index(1)) if name == "arith.subi" else (self.index(100), given)
            buffer = self.allocated(1, size := self.op(name, *pair))
            for is_read in (False, True):
                counter, bounds = self.fresh(INDEX), [self.index(0), size, self.index(1)]
                opening = "scf.for {} = {} to {} step {}".format(counter, *bounds)
                self.counted(opening, counter, bounds, partial(access, buffer, counter, is_read))

        def access(buffer, counter, is_read):
            with self.inside(at := Index(counter, 99), 100):
                if is_read:
                    self.store(self.load(buffer, [at]), *self.choose(self.element, 0.1))
                else:
                    self.store(self.expression(self.element), buffer, [at])

        self.conditional(self.compare("sgt", given, self.index(0)), [use])

    def statement(self):
        kinds, depth = ["assign"] * 4 + ["update", "total"] * 3 + ["pair"], self.block.depth
        if depth < 4:
            kinds += ["branch", "branch", "branch", "accumulate"]
        if depth < 5 and self.counters:
            kinds += ["boundary", "boundary"] + ["switch"] * self.chance(0.3)
        if depth < 3 and self.trips < 20:
            kinds += ["copy", "scoped"]
        if depth == 1:
            kinds += ["copy", "copy", "scoped", "accumulate", "sized", "sized"]
            kinds += ["inexact_total", "lookup"] * 3
        self.production(kinds)()

    def nest(self):
        """Loops with statements in the innermost, and seldom between them."""
        if not self.chance((0.85, 0.5, 0.25, 0)[len(self.counters)]):
            return self.repeat(self.statement, 1, 3, 0.2 + self.aliasing / 3)
        self.repeat(self.statement, 0, 1, 0.08)
        self.loop(self.nest)
        self.repeat(self.statement, 0, 1, 0.05)


@st.composite
def loops(draw, without):
    nests = Nests(draw, without)
    nests.repeat(nests.nest, 1, 2, 0.2)
    return nests.case(**({} if nests.needs_all_of_ub else nests.machine()))
