"""Random loop nests on memrefs, as people write them by hand.

Accesses come first: each makes its buffer large enough, and the types are filled in at the end.
"""

from dataclasses import dataclass
from math import prod

from differential.builder import (
    ANY_NAN,
    BYTE_FLOATS,
    COMMON,
    EDGES,
    ELEMENTS,
    INTEGERS,
    LONG,
    SMALL,
    Builder,
    Value,
    is_float,
    listed,
    width,
)
from differential.oracle import Case


@dataclass(frozen=True)
class Index:
    """A value from 0 to `most`. `form` is its affine expression in the counters, if it has one."""

    value: Value
    most: int
    form: str | None = None


class Buffer:
    """An argument or an allocation; with a `parent`, a window of it."""

    def __init__(self, name, element, rank, parent=None, offsets=(), steps=()):
        self.name, self.element, self.shape = name, element, [1] * rank
        self.parent, self.offsets, self.steps = parent, offsets, steps
        self.dynamic = set()
        self.token = f"<<{name}>>"

    def __str__(self):
        return self.name

    def reach(self, places):
        self.shape = [max(size, place + 1) for size, place in zip(self.shape, places)]
        if self.parent:
            self.parent.reach([o.most + s * p for o, s, p in zip(self.offsets, self.steps, places)])

    def strides(self):
        """0 where not known."""
        if self.parent:
            return [stride * step for stride, step in zip(self.parent.strides(), self.steps)]
        return [prod(self.sizes()[dim + 1 :]) for dim in range(len(self.shape))]

    def sizes(self):
        return [0 if dim in self.dynamic else size for dim, size in enumerate(self.shape)]

    def type(self):
        sizes, strides = ([n or "?" for n in each] for each in (self.sizes(), self.strides()))
        layout = f", strided<[{listed(strides)}], offset: ?>" if self.parent else ""
        return f"memref<{''.join(f'{size}x' for size in sizes)}{self.element}{layout}>"


class Nests(Builder):
    def __init__(self, random):
        super().__init__(random)
        self.is_affine = self.chance(0.3)
        self.element, self.dynamism = self.pick(ELEMENTS), self.pick((0, 0, 0.2, 0.7))
        self.counters, self.buffers, self.made, self.held = [], [], [], {}
        self.aliasing = self.pick((0, 0.9))
        self.trips, self.volume = 1, self.pick((100, 600, 600, 2500))

    def buffer(self, element, rank, values=None):
        name = self.argument(Value("", element), values).name
        buffer = Buffer(name, element, rank)
        buffer.dynamic = {dim for dim in range(rank) if self.chance(self.dynamism)}
        self.held[len(self.arguments) - 1] = buffer
        self.made.append(buffer)
        return buffer

    def fixed(self, number):
        return Index(self.index(number), number, str(number))

    def scaled(self, at, factor):
        value = self.op("arith.muli", at.value, self.index(factor))
        return Index(value, at.most * factor, at.form and f"({at.form}) * {factor}")

    def added(self, a, b):
        form = a.form and b.form and f"{a.form} + {b.form}"
        return Index(self.op("arith.addi", a.value, b.value), a.most + b.most, form)

    def altered(self, at):
        kind, by = self.between(0, 6 if self.aliasing else 13), self.pick((2, 2, 2, 3, 4, 8, 16))
        if kind < 3:
            return self.added(at, self.fixed(self.pick((1, 1, 2, 3, 8, 64))))
        if kind < 5:
            return self.scaled(at, by if at.most < 300 else 2)
        if kind < 7:
            value = self.op("arith.subi", self.index(at.most), at.value)
            return Index(value, at.most, at.form and f"{at.most} - ({at.form})")
        if kind == 7:
            value = self.op(self.pick(("arith.divui", "arith.divsi")), at.value, self.index(by))
            return Index(value, at.most // by, at.form and f"({at.form}) floordiv {by}")
        if kind == 8:
            by = self.pick((by, at.most + 1))
            at = self.added(at, self.fixed(self.pick((0, 1, 5))))
            value = self.op(self.pick(("arith.remui", "arith.remsi")), at.value, self.index(by))
            return Index(value, min(at.most, by - 1), at.form and f"({at.form}) mod {by}")
        if kind == 9:
            return self.added(at, Index(self.runtime(by), by))
        if kind == 10:
            name = self.pick(("minsi", "maxsi", "xori", "andi"))
            return Index(self.op(f"arith.{name}", at.value, self.index(by - 1)), at.most + by)
        if kind == 11:
            return self.through_negative(at, by)
        if kind == 12:
            element = self.pick(("i8", "i16", "i32", "i32"))
            narrow = self.converted(at.value, element)
            narrow = self.op("arith.addi", narrow, self.splat(narrow, by))
            value = self.emit(f"arith.index_castui {narrow} : {element} to index", "index")
            return Index(value, min(at.most + by, 2 ** width(element) - 1))
        table = self.buffer(self.pick(("i32", "i32", "i16", "i64")), 1, (0, at.most))
        return Index(self.converted(self.load(table, [at]), "index"), at.most)

    def through_negative(self, at, by):
        """A quotient or remainder of a number that may be negative, moved back into range."""
        name = self.pick(("divsi", "remsi", "floordivsi", "ceildivsi"))
        value = self.op("arith.subi", at.value, self.index(shift := self.between(1, 9)))
        value = self.op(f"arith.{name}", value, self.index(by))
        most = shift + (by if name == "remsi" else at.most // by + 1)
        return Index(self.op("arith.addi", value, self.index(shift)), most)

    def subscripts(self, rank):
        found = list(self.counters)
        if self.chance(0.2):
            self.random.shuffle(found)
        while len(found) > rank:
            if not rank or self.chance(0.25):
                found.pop(self.between(0, len(found) - 1))
            else:
                found[-2:] = [self.added(self.scaled(found[-2], found[-1].most + 1), found[-1])]
        while len(found) < rank:
            again = self.pick(found) if found and self.chance(0.15) else None
            found.insert(self.between(0, len(found)), again or self.fixed(self.between(0, 2)))
        for dim in range(rank):
            while self.chance((0.25 if self.aliasing else 0.4) / rank):
                found[dim] = self.altered(found[dim])
        return found

    def choose(self, element, reuse):
        """A buffer and a place in it."""
        found = [each for each in self.buffers if each.element == element]
        if found and self.chance(max(reuse, self.aliasing * (len(found) > 1))):
            at = self.subscripts(len((buffer := self.pick(found)).shape))
            if prod(max(n, i.most + 1) for n, i in zip(buffer.shape, at)) < 40 * self.volume:
                return buffer, at
        rank = max(self.chance(0.7), len(self.counters) + self.pick((0, 0, 0, 0, -1, -2, 1)))
        self.buffers.append(buffer := self.buffer(element, rank))
        return buffer, self.subscripts(rank)

    def access(self, buffer, at):
        buffer.reach([each.most for each in at])
        if self.is_affine and all(each.form for each in at):
            return "affine", f"{buffer}[{listed(each.form for each in at)}] : {buffer.token}"
        return "memref", f"{buffer}[{listed(each.value for each in at)}] : {buffer.token}"

    def load(self, buffer, at):
        dialect, place = self.access(buffer, at)
        slack = ANY_NAN * is_float(buffer.element)
        return self.emit(f"{dialect}.load {place}", buffer.element, slack=slack)

    def store(self, value, buffer, at):
        dialect, place = self.access(buffer, at)
        self.line(f"{dialect}.store {value}, {place}")

    def partner(self, like, slack=ANY_NAN):
        found = [x for x in self.pool if x.element == like.element]
        if found and self.chance(0.3):
            return self.pick(found)
        if like.element == "i1" and self.counters and self.chance(0.7):
            return self.guard()
        if self.chance(0.2):
            return self.scalar(like.element)
        if self.counters and self.chance(0.1):
            return self.converted(self.pick(self.counters).value, like.element)
        self.pool.append(value := self.load(*self.choose(like.element, 0.5)))
        return value

    def expression(self, element):
        value = self.partner(Value("", element if self.chance(0.85) else self.pick(COMMON)))
        for _ in range(self.pick((0, 0, 1, 1, 2))):
            value = self.arithmetic(value)
        return self.converted(value, element)

    def guard(self):
        if not self.counters or self.chance(0.25):
            return self.comparison(self.load(*self.choose(self.pick(COMMON), 0.5)))
        at = self.pick(self.counters)
        at = self.altered(at) if self.chance(0.3) else at
        if self.chance(0.25):
            bound = self.pick(self.counters).value
        else:
            bound = (self.runtime if self.chance(0.3) else self.index)(self.between(0, at.most))
        test = self.pick(("slt", "slt", "ult", "sle", "sge", "sgt", "uge", "eq", "ne"))
        value = self.emit(f"arith.cmpi {test}, {at.value}, {bound} : index", "i1")
        if self.chance(0.2):
            return self.op(self.pick(("arith.andi", "arith.ori")), value, self.guard())
        return value

    def assign(self):
        element = self.element if self.chance(0.85) else self.pick(COMMON)
        value = self.expression(element)
        self.store(value, *self.choose(element, 0.3))

    def update(self):
        buffer, at = self.choose(self.element, 0.4)
        value = self.load(buffer, at)
        if at and self.chance(0.3):
            dim = self.between(0, len(at) - 1)
            at = [*at[:dim], self.altered(at[dim]), *at[dim + 1 :]]
        self.store(self.arithmetic(value), buffer, at)

    def pair(self):
        """Stores to neighbouring elements, as in an interleave."""
        buffer, at = self.choose(self.element, 0.1)
        if not at:
            return
        *outer, last = at
        last = self.scaled(last, count := self.pick((2, 2, 2, 3, 4)))
        for offset in self.random.sample(range(count), self.pick((count, count, count - 1))):
            at = [*outer, self.added(last, self.fixed(offset))]
            self.store(self.expression(self.element), buffer, at)

    def branch(self):
        test = self.guard()
        if self.chance(0.3):
            result = Value(self.name(), self.element, slack=ANY_NAN * is_float(self.element))
            for opening, closing in ((f"{result} = scf.if {test} -> ({result.type})", None), ELSE):
                with self.region(opening, closing):
                    self.line(f"scf.yield {self.expression(self.element)} : {self.element}")
            self.store(result, *self.choose(self.element, 0.3))
            return
        has_else = self.chance(0.4)
        with self.region(f"scf.if {test}", None if has_else else "}"):
            self.statement()
        if has_else:
            with self.region(*ELSE):
                self.assign()

    def boundary(self):
        """Accesses that only a guard keeps within their buffers."""
        dim = self.between(0, len(self.counters) - 1)
        old = self.counters[dim]
        edge = self.pick((min(1, old.most), old.most // 2, self.between(0, old.most)))
        bound = (self.runtime if self.chance(0.3) else self.index)(edge)
        if self.chance(0.5):
            test, new = "sle", Index(old.value, edge, old.form)
        else:
            test, new = "sge", Index(self.op("arith.subi", old.value, bound), old.most - edge)
        test = self.emit(f"arith.cmpi {test}, {old.value}, {bound} : index", "i1")
        self.counters[dim] = new
        if self.chance(0.4):
            with self.region(f"scf.if {test}"):
                self.statement()
            self.counters[dim] = old
            return
        result = Value(self.name(), self.element, slack=ANY_NAN * is_float(self.element))
        for opening, closing in ((f"{result} = scf.if {test} -> ({result.type})", None), ELSE):
            with self.region(opening, closing):
                self.line(f"scf.yield {self.expression(self.element)} : {self.element}")
            self.counters[dim] = old
        self.store(result, *self.choose(self.element, 0.1))

    def total(self):
        """An accumulation in memory, over the counters that its place leaves out."""
        element = "f32" if self.element in BYTE_FLOATS else self.element
        value, counters = self.expression(element), self.counters
        self.counters = [at for at in counters if self.chance(0.5)]
        place, self.counters = self.choose(element, 0.15), counters
        name = "arith.subi" if element in INTEGERS and self.chance(0.2) else self.combiner(element)
        value = self.op(name, *self.random.sample([self.load(*place), value], 2))
        self.store(value, *place)
        if self.chance(0.15):
            self.pool.append(value)

    def loop(self, body, init=None):
        """A loop around `body`, which takes and gives the carried value if there is an `init`."""
        room = max(1, self.volume // self.trips)
        sizes = self.pick((SMALL, EDGES, EDGES, EDGES + LONG))
        trips = self.pick([n for n in sizes if n <= room] or [min(2, room)])
        start, step = self.pick((0,) * 7 + (1, 2, 5)), self.pick((1,) * 8 + (2, 2, 3, 4))
        stop = start + trips * step - self.between(0, step - 1)
        counter = Value(self.name(), "index")
        at = Index(counter, start + (trips - 1) * step, (self.is_affine and counter.name) or None)
        if self.is_affine:
            opening, dialect = f"affine.for {counter} = {start} to {stop} step {step}", "affine"
        else:
            first, last = self.index(start), self.index(stop)
            if self.chance(0.2):
                last = self.runtime(stop if self.chance(0.9) else 0)
            elif self.counters and self.chance(0.1):
                last = self.op("arith.minsi", last, self.pick(self.counters).value)
            elif self.counters and step == 1 and self.chance(0.05):
                first = self.pick(self.counters).value
            bounds = [first, last, (self.runtime if self.chance(0.05) else self.index)(step)]
            if self.chance(0.15):
                counter = Value(self.name(), "i32")
                bounds = [self.converted(bound, "i32") for bound in bounds]
            opening, dialect = "scf.for {} = {} to {} step {}".format(counter, *bounds), "scf"
        result = None
        if init:
            result, carried = (init.but(name=self.name(), slack=ANY_NAN) for _ in range(2))
            opening = f"{result} = {opening} iter_args({carried} = {init}) -> ({init.type})"
        self.counters.append(at)
        self.trips *= trips
        with self.region(opening + " : i32" * (counter.element == "i32")):
            if counter.element == "i32":
                self.line(f"{at.value} = arith.index_cast {counter} : i32 to index")
            if init:
                self.line(f"{dialect}.yield {body(carried)} : {init.type}")
            else:
                body()
        self.trips //= trips
        self.counters.pop()
        return result

    def accumulate(self):
        element = "f32" if self.element in BYTE_FLOATS else self.element
        name = self.combiner(element)

        def body(total):
            if len(self.counters) < 3 and self.chance(0.15):
                return self.loop(body, total)
            if self.chance(0.15):
                return self.arithmetic(total)
            total = self.op(name, total, self.expression(element))
            if self.chance(0.15):
                self.store(total, *self.choose(element, 0))
            return total

        self.store(self.loop(body, self.partner(Value("", element))), *self.choose(element, 0.2))

    def view(self, parent, at, shape=None):
        steps = [self.pick((1, 1, 1, 2, 3)) for _ in at]
        view = Buffer(self.name(), parent.element, len(at), parent, at, steps)
        view.reach([size - 1 for size in shape or view.shape])
        window = f"[{listed(each.value for each in at)}] <<{view} shape>> {steps}"
        self.line(f"{view} = memref.subview {parent}{window} : {parent.token} to {view.token}")
        self.made.append(view)
        return view

    def window(self, shape):
        found = [b for b in self.buffers if (b.element, len(b.shape)) == (self.element, len(shape))]
        if not (found and self.chance(0.5)):
            self.buffers.append(buffer := self.buffer(self.element, len(shape)))
            found = [buffer]
        at = [self.fixed(self.pick((0, 0, 1, 3, 8))) for _ in shape]
        if self.counters:
            at[0] = self.scaled(self.counters[-1], self.pick((1, shape[0], shape[0])))
        return self.view(self.pick(found), at, shape)

    def copy(self):
        room = max(1, self.volume // self.trips)
        shape = [self.pick([n for n in SMALL + EDGES if n <= room])]
        if room >= 4 * shape[0] and self.chance(0.5):
            shape.insert(self.between(0, 1), self.pick(SMALL))
        target = self.window(shape)
        if self.chance(0.3):
            value = self.scalar(self.element)
            self.line(f"linalg.fill ins({value} : {value.type}) outs({target} : {target.token})")
            return
        # The two sides of a copy must not overlap.
        buffers = self.buffers
        self.buffers = [each for each in buffers if _root(each) is not _root(target)]
        source, self.buffers = self.window(shape), buffers
        self.line(f"memref.copy {source}, {target} : {source.token} to {target.token}")

    def scoped(self):
        """Two nests with a temporary or a view between them."""
        rank = self.pick((1, 1, 2))
        if self.chance(0.4):
            buffer = self.window([1] * rank)
        else:
            self.made.append(buffer := Buffer(self.name(), self.element, rank))
            self.line(f"{buffer} = memref.{self.pick(('alloc', 'alloca'))}() : {buffer.token}")
            value = self.scalar(self.element)
            self.line(f"linalg.fill ins({value} : {value.type}) outs({buffer} : {buffer.token})")

        def write():
            self.store(self.expression(self.element), buffer, self.subscripts(rank))

        def read():
            value = self.load(buffer, self.subscripts(rank))
            self.store(value, *self.choose(self.element, 0.1))

        for body in (write, read):
            self.loop(body if rank == 1 else lambda body=body: self.loop(body))

    def statement(self):
        kinds = [self.assign] * 5 + [self.update, self.total] * 2 + [self.pair]
        if self.depth < 5 and self.counters:
            kinds += [self.boundary] * 2
        if self.depth < 4:
            kinds += [self.branch, self.branch, self.accumulate]
        if self.depth < 3 and self.trips < 20:
            kinds += [self.copy, self.scoped]
        self.pick(kinds)()

    def nest(self, depth):
        if not depth:
            for _ in range(self.pick((1, 2, 2, 3) if self.aliasing else (1, 1, 1, 2))):
                self.statement()
            return
        if self.chance(0.1):
            self.statement()
        self.loop(lambda: self.nest(depth - 1))
        if self.chance(0.07):
            self.statement()

    def finished(self):
        for number, buffer in self.held.items():
            if buffer.shape and self.chance(0.2):
                buffer.shape[-1] += self.pick((1, 3, -buffer.shape[-1] % 32))
            self.arguments[number] = f"{buffer}: {buffer.token}"
            self.inputs[number] = (buffer.element, tuple(buffer.shape), self.inputs[number][2])
        text = self.function()
        for buffer in self.made:
            text = text.replace(buffer.token, buffer.type())
            text = text.replace(f"<<{buffer} shape>>", str(buffer.shape))
        return text


ELSE = ("} else", "}")


def _root(buffer):
    return _root(buffer.parent) if buffer.parent else buffer


def loops(random):
    while True:
        nests = Nests(random)
        for _ in range(nests.pick((1, 1, 1, 2))):
            nests.nest(nests.pick((0, 1, 1, 1, 2, 2, 2, 3)))
        text = nests.finished()
        if all(prod(buffer.shape) < 500_000 for buffer in nests.made):
            return Case(text, tuple(nests.inputs), **nests.machine())
