"""Random places in memory: subscripts, views, and other spellings of a place that is in use."""

from contextlib import contextmanager, nullcontext
from math import prod

import numpy as np
from hypothesis import assume

from differential.arrays import data
from differential.builder import ANY_NAN, ELEMENTS, INDEX, Value, is_float, listed, width
from differential.memrefs import Buffer, Flat, Index, Strided, View, Window
from differential.scalars import Scalars

_ROUNDS = ("arith.addf", "arith.subf", "arith.mulf", "math.fma")


class Places(Scalars):
    """A place is a buffer and its subscripts."""

    def __init__(self, draw, without):
        super().__init__(draw, without)
        self.is_affine = self.chance(0.3)
        self.element, self.dynamism = self.pick(ELEMENTS), self.pick((0, 0, 0.2, 0.7))
        self.aliasing = self.pick((0, 0.5, 0.9))
        self.trips, self.volume = 1, self.pick((100, 600, 600, 2500))
        self.is_reached = True
        self.counters, self.buffers, self.places = [], [], []
        self.made, self.contents = [], {}

    @contextmanager
    def region(self, opening, closing="}"):
        places, buffers = list(self.places), list(self.buffers)
        with super().region(opening, closing) as block:
            yield block
        self.places = places
        self.buffers = [each for each in self.buffers if each in buffers or each in self.contents]

    def buffer(self, element, rank, values=None):
        dynamic = [dim for dim in range(rank) if self.chance(self.dynamism)]
        buffer = Buffer(self.memory(element, ())[0].name, element, rank, dynamic)
        self.contents[buffer] = values or self.values
        self.made.append(buffer)
        return buffer

    def fixed(self, number):
        return Index(self.index(number), number, str(number))

    def scaled(self, at, factor):
        if factor == 1:
            return at
        value = self.op("arith.muli", at.value, self.index(factor))
        return Index(value, at.most * factor, at.form and f"({at.form}) * {factor}")

    def added(self, a, b):
        form = a.form and b.form and f"{a.form} + {b.form}"
        return Index(self.op("arith.addi", a.value, b.value), a.most + b.most, form)

    def reversed(self, at):
        value = self.op("arith.subi", self.index(at.most), at.value)
        return Index(value, at.most, at.form and f"{at.most} - ({at.form})")

    def altered(self, at):
        kind, by = self.between(0, 13), self.pick((2, 2, 2, 3, 4, 8, 16))
        if kind < 3:
            return self.added(at, self.fixed(self.pick((1, 1, 2, 3, 8, 64))))
        if kind < 5:
            return self.scaled(at, by if at.most < 300 else 2)
        if kind < 7:
            return self.reversed(at)
        if kind == 7:
            value = self.op(self.pick(("arith.divui", "arith.divsi")), at.value, self.index(by))
            return Index(value, at.most // by, at.form and f"({at.form}) floordiv {by}")
        if kind == 8:
            by = self.pick((by, at.most + 1))
            at = self.added(at, self.fixed(self.pick((0, 1, 5))))
            divisor = self.maybe_runtime(by, 0.3)
            value = self.op(self.pick(("arith.remui", "arith.remsi")), at.value, divisor)
            is_affine = at.form and divisor is self.indices.get(by)
            return Index(
                value, min(at.most, by - 1), f"({at.form}) mod {by}" if is_affine else None
            )
        if kind == 9:
            name, by = self.pick((("arith.addi", by), ("arith.muli", by // 3)))
            most = at.most + by if name == "arith.addi" else at.most * by
            return Index(self.op(name, at.value, self.runtime(by)), most)
        if kind == 10:
            name = self.pick(("minsi", "maxsi", "xori", "andi"))
            return Index(self.op(f"arith.{name}", at.value, self.index(by - 1)), at.most + by)
        if kind == 11:
            return self.through_negative(at, by)
        if kind == 12:
            narrow = self.index_cast(at.value, self.pick(("i32", "i32", "i16", "i8")))
            narrow = self.op("arith.addi", narrow, self.splat(narrow, by))
            most = min(at.most + by, 2 ** width(narrow.element) - 1)
            return Index(self.index_cast(narrow, sign="u"), most)
        most = min(at.most, 30_000)
        table = self.buffer(self.pick(("i32", "i32", "i16", "i64")), 1, (0, most))
        return Index(self.index_cast(self.load(table, [at])), most)

    def through_negative(self, at, by):
        """A quotient or remainder of a number that may be negative, moved back into range."""
        name = self.pick(("divsi", "remsi", "floordivsi", "ceildivsi"))
        value = self.op("arith.subi", at.value, self.index(shift := self.between(1, 9)))
        value = self.op(f"arith.{name}", value, self.index(by))
        most = shift + (by if name == "remsi" else at.most // by + 1)
        return Index(self.op("arith.addi", value, self.index(shift)), most)

    def same_index(self, at):
        """The same number, written otherwise."""
        kind, x = self.between(0, 7), at.value
        if kind < 3:
            name, bound = (("minsi", at.most), ("maxsi", 0), ("remui", at.most + 1))[kind]
            x = self.op(f"arith.{name}", x, self.maybe_runtime(bound, 0.2))
        elif kind == 3:
            x = self.op("arith.addi", x, self.runtime(0))
        elif kind == 4:
            x = self.index_cast(self.index_cast(x, "i32"))
        elif kind == 5:
            return self.reversed(self.reversed(at))
        elif kind == 6:
            x = self.op("arith.divui", self.scaled(at, 2).value, self.index(2))
        else:
            by = self.index(self.pick((2, 3, 8)))
            whole = self.op("arith.muli", self.op("arith.divui", x, by), by)
            x = self.op("arith.addi", whole, self.op("arith.remui", x, by))
        return Index(x, at.most)

    def subscripts(self, rank):
        found = self.shuffled(self.counters) if self.chance(0.2) else list(self.counters)
        while len(found) > rank:
            if not rank or self.chance(0.25):
                found.pop(self.between(0, len(found) - 1))
            else:
                found[-2:] = [self.added(self.scaled(found[-2], found[-1].most + 1), found[-1])]
        while len(found) < rank:
            again = self.pick(found) if found and self.chance(0.15) else None
            found.insert(self.between(0, len(found)), again or self.fixed(self.between(0, 2)))

        def alter():
            dim = self.between(0, rank - 1)
            found[dim] = self.altered(found[dim])

        self.repeat(alter, 0, 3 * bool(rank), 0.33)
        return found

    def viewed(self, view, text, meaning, may_hoist=True):
        """Add the op that makes a view. That of an argument mostly goes before all loops."""
        is_hoisted = may_hoist and view.parent in self.contents and not self.chance(0.25)
        with self.at_top() if is_hoisted else nullcontext():
            self.line(f"{view} = {text} {view.token}")
            self.define(view, meaning, view.parent)
        self.made.append(view)
        return view

    def window(self, parent, offsets, steps, shape):
        view = Window(self.name(), parent, offsets, steps)
        view.reach([size - 1 for size in shape])
        values = [offset.value for offset in offsets]

        def meaning(array):
            starts = zip(self.numbers(values), view.shape, steps)
            return array[tuple(slice(at, at + size * step, step) for at, size, step in starts)]

        text = f"memref.subview {parent}[{listed(values)}] <<{view} shape>> {steps} : {parent.token} to"
        return self.viewed(view, text, meaning, all(x in self.indices.values() for x in values))

    def strided(self, parent, at, strides, start=0):
        """A view of a buffer of rank 1. Its strides may be 0, negative, or known only at run time."""
        start += sum(-stride * each.most for stride, each in zip(strides, at) if stride < 0)
        parent.reach([start + sum(max(0, stride) * each.most for stride, each in zip(strides, at))])
        given = [self.runtime(n) if n == 0 or self.chance(0.4) else n for n in strides]
        view = Strided(self.name(), parent, given)
        view.reach([each.most for each in at])
        text = f"memref.reinterpret_cast {parent} to offset: [{self.maybe_runtime(start, 0.2)}], "
        text += f"sizes: <<{view} shape>>, strides: [{listed(given)}] : {parent.token} to"

        def meaning(array):
            steps = [stride * array.itemsize for stride in strides]
            return np.ndarray(
                view.shape, array.dtype, array.view("u1"), start * array.itemsize, steps
            )

        return self.viewed(view, text, meaning)

    def respelled(self, buffer, at):
        """The same element, by another view or other arithmetic."""
        kind = self.pick(("index", "index", "index", "cast", "window", "point", "flat"))
        rank = len(at)
        buffer.reach([each.most for each in at])
        if not at or isinstance(buffer, Flat):  # The range of a flat address is not known yet.
            return buffer, at
        if kind == "cast" and type(buffer) is Buffer:
            view = View(self.name(), buffer, rank, range(rank))
            return self.viewed(view, f"memref.cast {buffer} : {buffer.token} to", lambda a: a), at
        if kind == "window":
            shape = [each.most + 1 for each in at]
            return self.window(buffer, [self.fixed(0)] * rank, [1] * rank, shape), at
        if kind == "point":
            return self.window(buffer, at, [1] * rank, [1] * rank), [self.fixed(0)] * rank
        if kind == "flat" and type(buffer) is Buffer:
            return self.flattened(buffer, at) if rank > 1 else (self.strided(buffer, at, [1]), at)
        dim = self.between(0, rank - 1)
        return buffer, [*at[:dim], self.same_index(at[dim]), *at[dim + 1 :]]

    def flattened(self, buffer, at):
        address = at[0].value
        for dim, each in enumerate(at[1:], 1):
            text = f"memref.dim {buffer}, {self.index(dim)} : {buffer.token}"
            size = self.emit(text, INDEX, lambda dim=dim: np.int64(buffer.shape[dim]))
            address = self.op("arith.addi", self.op("arith.muli", address, size), each.value)
        text = f"memref.collapse_shape {buffer} [{list(range(len(at)))}] : {buffer.token} into"
        return self.viewed(Flat(self.name(), buffer, 1), text, np.ravel), [Index(address, 0)]

    def again(self, place, probability=0.5):
        return self.together(lambda: self.respelled(*place) if self.chance(probability) else place)

    def choose(self, element, reuse):
        """A place: in a new buffer, in an old one, or one that is in use."""
        return self.together(lambda: self._choose(element, max(reuse, self.aliasing) * bool(reuse)))

    def _choose(self, element, reuse):
        is_old = self.chance(reuse)
        places = [each for each in self.places[::-1] if each[0].element == element]
        if is_old and places and self.chance(0.4):
            return self.again(self.pick(places), 0.6)
        found = [each for each in self.buffers[::-1] if each.element == element] * is_old
        buffer = self.pick(found) if found else None
        rank = max(not self.chance(0.3), len(self.counters) + self.pick((0, 0, 0, 0, -1, -2, 1)))
        is_strided = rank and self.chance(0.12) and "strides" not in self.without
        at = self.subscripts(len(buffer.shape) if buffer and not is_strided else rank)
        if is_strided:
            if type(buffer) is not Buffer or len(buffer.shape) != 1:
                self.buffers.append(buffer := self.buffer(element, 1))
            place = self.strided(buffer, at, self.strides_for(at), self.pick((0, 0, 1, 8))), at
        else:
            sizes = buffer and [max(size, each.most + 1) for size, each in zip(buffer.shape, at)]
            if not buffer or prod(sizes) > 40 * self.volume:
                self.buffers.append(buffer := self.buffer(element, len(at)))
            place = buffer, at
        self.places.append(place)
        return place

    def strides_for(self, at):
        strides, span = [0] * len(at), self.pick((1, 1, 1, 2, 3))
        dims = range(len(at))[::-1]
        for dim in self.shuffled(dims) if self.chance(0.25) else dims:
            strides[dim] = self.pick((span,) * 6 + (-span, 1, 0))
            span = span * (at[dim].most + 1) + self.pick((0, 0, 1, 8))
        return strides

    def access(self, buffer, at):
        buffer.reach([each.most for each in at])
        buffer.root.is_used |= self.is_reached
        if self.is_affine and all(each.form for each in at):
            return "affine", f"{buffer}[{listed(each.form for each in at)}] : {buffer.token}"
        return "memref", f"{buffer}[{listed(each.value for each in at)}] : {buffer.token}"

    def op(self, name, *operands, **options):
        value = super().op(name, *operands, **options)
        return value.but(origins=value.origins | {"rounding"}) if name in _ROUNDS else value

    def load(self, buffer, at):
        dialect, place = self.access(buffer, at)
        value = self.fresh(Value(buffer.element), ANY_NAN, frozenset([buffer.root]))
        self.line(f"{value} = {dialect}.load {place}")
        return self.define(value, lambda array, *at: array[at], buffer, *(x.value for x in at))

    def store(self, value, buffer, at):
        dialect, place = self.access(buffer, at)
        self.line(f"{dialect}.store {value}, {place}")
        may_be_sum = is_float(value.element) and value.origins >= {"rounding", buffer.root}
        seen = set()

        def step():
            array, place = self.get(buffer), tuple([self.get(each.value) for each in at])
            array[place] = self.get(value)
            if may_be_sum:  # If it comes back to an element, the compiler may reorder its terms.
                address = array.ctypes.data + sum(a * b for a, b in zip(place, array.strides))
                assume(address not in seen)
                seen.add(address)

        self.do(step)

    def text(self, results):
        text = super().text(results)
        for buffer in self.made:
            text = text.replace(buffer.token, buffer.type())
            text = text.replace(f"<<{buffer} shape>>", str(buffer.shape))
        return text

    def case(self, results=(), **options):
        assume(all(prod(buffer.shape) < 500_000 for buffer in self.made))
        for number, (buffer, values) in enumerate(self.contents.items()):
            if buffer.dynamic and not buffer.is_used:
                buffer.shape[min(buffer.dynamic)] = 0
            elif buffer.shape and self.chance(0.2):
                buffer.shape[-1] += self.pick((1, 3, -buffer.shape[-1] % 32))
            self.arguments[buffer.name] = buffer.token
            self.inputs[buffer.name] = data(
                buffer.element, buffer.shape, values, [self.seed, number]
            )
        return super().case(results, **options)
