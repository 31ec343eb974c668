"""Writes a function as text, and beside each op the step that computes it in NumPy."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np

from differential.arrays import DTYPES, data
from differential.case import Case
from differential.choices import Choices
from differential.meanings import OPS, converted

INTEGERS = ("i32", "i8", "i16", "i64")
FLOATS = ("f32", "f16", "bf16")
BYTE_FLOATS = ("f8E4M3FN", "f8E5M2")
COMMON = ("i32", "i32", "i32", "f32", "f32", "f32", "f16", "f16", "bf16", "i16", "i8", "i8", "i64")
ELEMENTS = (*COMMON, *COMMON, "i1", "i1", *BYTE_FLOATS)
SMALL = (1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8)
EDGES = (7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 96, 127, 128, 129, 255, 256, 257)
LONG = (300, 511, 512, 514, 1000, 1025, 2050, 4100)
SIZES = sorted(SMALL * 2 + EDGES * 2 + LONG)

WHOLE, EXACT, ANY_NAN, ROUNDED = range(4)
"""How little is known of a float. A WHOLE one is an integer from -9 to 9, so its sums are exact.
IEEE 754 leaves open which NaN arithmetic gives, so nothing may look at the bits of an ANY_NAN one.
A ROUNDED one has a tolerance, and may only be moved."""


@dataclass(frozen=True)
class Value:
    """A scalar if `shape` is None. `dynamic` holds the dims whose size the type does not tell."""

    element: str
    shape: tuple | None = None
    dynamic: frozenset = frozenset()
    name: str = ""
    slack: int = WHOLE
    origins: frozenset = frozenset()
    """The buffers that it was computed from."""

    def __str__(self):
        return self.name

    @property
    def type(self):
        if self.shape is None:
            return self.element
        dims = ("?" if dim in self.dynamic else size for dim, size in enumerate(self.shape))
        return f"tensor<{''.join(f'{size}x' for size in dims)}{self.element}>"

    @property
    def dtype(self):
        return DTYPES[self.element]

    def but(self, **changes):
        return replace(self, **changes)


INDEX, BOOLEAN = Value("index"), Value("i1")


def is_float(element):
    return "f" in element


def width(element):
    return 1 if element == "i1" else 8 * DTYPES[element].itemsize


def listed(items):
    return ", ".join(map(str, items))


def typed(*values):
    return f"{listed(values)} : {listed(value.type for value in values)}"


def declared(values):
    return listed(f"{value}: {value.type}" for value in values)


def literal(number):
    if number.dtype.kind == "b":
        return str(bool(number)).lower()
    if number.dtype.kind == "i":
        return str(number)
    return f"0x{int(number.view(f'u{number.dtype.itemsize}')):0{2 * number.dtype.itemsize}X}"


class Block:
    """Calling it runs its steps."""

    def __init__(self, depth):
        self.depth, self.lines, self.steps = depth, [], []

    def __call__(self):
        for step in self.steps:
            step()


class Builder(Choices):
    """Steps run once the program is whole. They keep each value in `state`, under its name."""

    FIRST_ARGUMENT = 0

    def __init__(self, draw, without):
        super().__init__(draw)
        self.without, self.seed = without, self.between(0, 255)
        self.values = self.pick(("tame", "spread", "wild", "wild"))
        self.top, self.block = Block(1), Block(1)
        self.arguments, self.inputs, self.state = {}, {}, {}
        self.written, self.tolerances = [], {}
        """The memref arguments, and by name the tolerances of those that have one."""
        self.pool, self.indices, self.count = [], {}, 0
        self.has_float_sum = False
        """Then a zero may have either sign."""

    def production(self, names):
        return getattr(self, self.pick(name for name in names if name not in self.without))

    def size_within(self, room):
        return self.pick([size for size in SIZES if size <= room] or [1])

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def fresh(self, like, slack=EXACT, origins=frozenset()):
        slack = slack if is_float(like.element) else WHOLE
        return like.but(name=self.name(), slack=slack, origins=origins)

    def line(self, text):
        self.block.lines.append("  " * self.block.depth + text)

    def do(self, step):
        self.block.steps.append(step)

    def get(self, x):
        """While steps run: what a value holds. A number stands for itself."""
        return x if isinstance(x, int) else self.state[x.name]

    def numbers(self, items):
        return [int(self.get(item)) for item in items]

    def bind(self, values, arrays):
        self.state.update(zip([value.name for value in values], list(arrays)))

    def define(self, value, meaning, *operands):
        state, name, names = self.state, value.name, [each.name for each in operands]

        def step():
            state[name] = meaning(*[state[each] for each in names])

        self.do(step)
        return value

    def emit(self, text, like, meaning, *operands, slack=EXACT):
        """Add an op whose result has the type of `like`, which `$` stands for in the text."""
        origins = frozenset().union(*(x.origins for x in operands))
        value = self.fresh(like, max([slack, *(x.slack for x in operands)]), origins)
        self.line(f"{value} = {text.replace('$', value.type)}")
        return self.define(value, meaning, *operands)

    def move(self, text, like, meaning, *operands):
        return self.emit(text, like, meaning, *operands, slack=WHOLE)

    def op(self, name, *operands, slack=EXACT):
        text = f"{name} {listed(operands)} : $"
        return self.emit(text, operands[0], OPS[name], *operands, slack=slack)

    @contextmanager
    def region(self, opening, closing="}"):
        """Gives the block. The caller adds a step that runs it."""
        self.line(opening + " {")
        outer, pool = self.block, self.pool
        self.block, self.pool = Block(outer.depth + 1), list(pool)
        yield self.block
        outer.lines += self.block.lines
        self.block, self.pool = outer, pool
        if closing:
            self.line(closing)

    @contextmanager
    def at_top(self):
        block, self.block = self.block, self.top
        yield
        self.block = block

    def conditional(self, test, sides, like=None, closing="}"):
        """An `scf.if`. Each side is a function, which gives a value if there is a `like`."""
        result = like and self.fresh(like, ANY_NAN)
        opening = f"{result} = scf.if {test} -> ({like.type})" if like else f"scf.if {test}"
        blocks, values = [], []
        for side in sides:
            with self.region(opening, closing if side is sides[-1] else None) as block:
                values.append(self.together(side))
                if like:
                    self.line(f"scf.yield {typed(values[-1])}")
                    self.define(result, lambda x: x, values[-1])
            opening = "} else"
            blocks.append(block)
        blocks.append(Block(0))
        self.do(lambda: blocks[not self.get(test)]())
        return like and result.but(origins=values[0].origins | values[1].origins)

    def counted(self, opening, counter, bounds, body, inits=(), suffix=""):
        """A loop. `body` takes the carried values, and gives the next ones."""
        results, carried = ([self.fresh(init, ANY_NAN) for init in inits] for _ in range(2))
        dialect = opening.partition(".")[0]
        if inits:
            pairs = listed(f"{inner} = {init}" for inner, init in zip(carried, inits))
            types = listed(init.type for init in inits)
            opening = f"{listed(results)} = {opening} iter_args({pairs}) -> ({types})"
        with self.region(opening + suffix) as block:
            yielded = self.together(lambda: body(*carried)) or []
            if inits:
                self.line(f"{dialect}.yield {typed(*yielded)}")

        def step():
            now = [self.get(init) for init in inits]
            for count in np.arange(*self.numbers(bounds), dtype=counter.dtype):
                self.bind([counter, *carried], [count, *now])
                block()
                now = [self.get(value) for value in yielded]
            self.bind(results, now)

        self.do(step)
        origins = frozenset().union(*(value.origins for value in (*inits, *yielded)))
        return [result.but(origins=origins) for result in results]

    def some(self, element, shape=(), values=None):
        return data(element, shape, values or self.values, [self.seed, self.count])

    def argument(self, like, values=None):
        is_whole = (values or self.values) == "tame"
        name = f"%arg{self.FIRST_ARGUMENT + len(self.inputs)}"
        value = self.fresh(like, WHOLE if is_whole else EXACT).but(name=name)
        self.arguments[value.name] = value.type
        self.inputs[value.name] = self.some(value.element, value.shape or (), values)
        return value

    def memory(self, element, shape, values=None):
        """A memref argument, as a value with the text of its type."""
        value = self.argument(Value(element, shape), values)
        self.arguments[value.name] = type = value.type.replace("tensor", "memref")
        self.written.append(value.name)
        return value, type

    def number(self, element, number, slack=EXACT):
        with np.errstate(all="ignore"):
            number = np.asarray(number).astype(DTYPES[element])[()]
        text = f"arith.constant {literal(number)}{' : $' * (element != 'i1')}"
        with self.at_top():
            return self.emit(text, Value(element), lambda: number, slack=slack)

    def index(self, number):
        if number not in self.indices:
            self.indices[number] = self.number("index", number)
        return self.indices[number]

    def index_cast(self, x, element="index", sign="i"):
        text = f"arith.index_cast{'ui' * (sign == 'u')} {x} : {x.type} to $"
        return self.emit(text, Value(element), lambda a: converted(a, DTYPES[element], sign), x)

    def runtime(self, number):
        """An index that the compiler cannot know."""
        kind = self.pick(("index",) * 4 + ("i32",) * 3 + ("less", "less", "more", "loaded"))
        with self.at_top():
            if kind == "i32":
                return self.index_cast(self.argument(Value("i32"), (number, number)))
            if kind == "less":
                return self.op("arith.subi", self.index(number + 3), self.argument(INDEX, (3, 3)))
            if kind == "more":
                given = self.argument(INDEX, (number + 2, number + 2))
                return self.op("arith.subi", given, self.index(2))
            if kind == "loaded":
                return self.index_cast(self._loaded(number))
            return self.argument(INDEX, (number, number))

    def _loaded(self, number):
        """It may first be updated, and then a size that depends on it has to be refused."""
        is_stale = self.chance(0.4) and "stale" not in self.without
        cell, type = self.memory("i32", (1,), (number + is_stale,) * 2)
        place = f"{cell}[{self.index(0)}] : {type}"
        if is_stale:
            self.line(f"memref.store {self.number('i32', number)}, {place}")
            self.do(lambda: self.get(cell).fill(number))
        return self.emit(f"memref.load {place}", Value("i32"), lambda array: array[0], cell)

    def maybe_runtime(self, number, probability):
        return (self.runtime if self.chance(probability) else self.index)(number)

    def scalar(self, element):
        if self.chance(0.3):
            return self.argument(Value(element))
        return self.number(element, self.some(element), WHOLE if self.values == "tame" else EXACT)

    def machine(self):
        """Options of `Case`. A small UB makes small programs tile."""
        options = {"cores": self.pick((1, 1, 1, 2, 3, 8))}
        options["ub_bytes"] = self.pick((None, 16384, 8192, 4096, 4096))
        if self.chance(0.25) and "targets" not in self.without:
            options["target"] = {"register_bytes": self.pick((128, 64, 512))}
            if options["ub_bytes"] and options["target"]["register_bytes"] == 512:
                options["ub_bytes"] *= 2
            if self.chance(0.3):
                limits = {"max_loop_depth": 2, "max_trip_count": 15, "dma_max_rows": 7}
                options["target"].update([self.pick(limits.items())])
        elif self.chance(0.2) and "targets" not in self.without:
            options["target"] = {"vector_registers": self.pick((24, 20, 16))}
        return options

    def tolerance(self, value):
        """That of an output which holds `value`. See docs/maths.md."""
        info = ml_dtypes.finfo(value.dtype)
        ulps = 5 if value.element == "f32" else 2
        return ulps * float(info.eps), ulps * float(info.smallest_subnormal)

    def text(self, results):
        arguments = listed(f"{name}: {type}" for name, type in self.arguments.items())
        types = f" -> ({listed(value.type for value in results)})" if results else ""
        return f"func.func @main({arguments}){types} {{\n{self.body(results)}\n}}\n"

    def body(self, results):
        ending = f"  return {typed(*results)}" if results else "  return"
        return "\n".join([*self.top.lines, *self.block.lines, ending])

    def run(self):
        self.top()
        self.block()

    def case(self, results=(), **options):
        for name, array in self.inputs.items():
            self.state[name] = array.copy() if name in self.written else array[()]
        with np.errstate(all="ignore"):
            self.run()
        names = {name[1:]: name for name in self.written}
        for number, value in enumerate(results):
            names[f"result{number}"] = value.name
            if value.slack == ROUNDED:
                self.tolerances[value.name] = self.tolerance(value)
        expected = {key: np.array(self.state[name]) for key, name in names.items()}
        tolerances = dict.fromkeys(names, (0, 0)) if self.has_float_sum else {}
        tolerances |= {key: self.tolerances[n] for key, n in names.items() if n in self.tolerances}
        inputs = {name[1:]: array for name, array in self.inputs.items()}
        return Case(self.text(results), inputs, expected, tolerances, **options)
