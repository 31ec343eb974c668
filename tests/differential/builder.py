"""Writes a function as text, with random `arith` and `math` on scalars or tensors alike."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from differential.oracle import DTYPES, data
from hfusion_xdsl import target

INTEGERS = ("i8", "i16", "i32", "i64")
FLOATS = ("f16", "bf16", "f32")
BYTE_FLOATS = ("f8E4M3FN", "f8E5M2")
COMMON = ("f32", "f32", "f32", "f16", "f16", "bf16", "i32", "i32", "i16", "i8", "i8", "i64")
ELEMENTS = (*COMMON, *COMMON, "i1", "i1", *BYTE_FLOATS)
SMALL = (1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8)
EDGES = (7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 96, 127, 128, 129, 255, 256, 257)
LONG = (300, 511, 512, 514, 1000, 1025, 2050, 4100)
DIVISIONS = ("divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui")

EXACT, ANY_NAN, ROUNDED = range(3)
"""How far a value may differ between levels. IEEE 754 leaves open which NaN arithmetic gives, so
nothing may look at the bits of an ANY_NAN value, and a ROUNDED one may only be moved."""


@dataclass(frozen=True)
class Value:
    """A scalar if `shape` is None. `dynamic` holds the dims whose size the type does not tell."""

    name: str
    element: str
    shape: tuple | None = None
    dynamic: frozenset = frozenset()
    slack: int = EXACT

    def __str__(self):
        return self.name

    @property
    def type(self):
        if self.shape is None:
            return self.element
        dims = ("?" if dim in self.dynamic else size for dim, size in enumerate(self.shape))
        return f"tensor<{''.join(f'{size}x' for size in dims)}{self.element}>"

    def but(self, **changes):
        return replace(self, **changes)


def is_float(element):
    return "f" in element


def width(element):
    return 1 if element == "i1" else 8 * np.dtype(DTYPES[element]).itemsize


def listed(items):
    return ", ".join(map(str, items))


def typed(*values):
    return f"{listed(values)} : {listed(value.type for value in values)}"


def literal(number):
    if number.dtype.kind == "b":
        return str(bool(number)).lower()
    if number.dtype.kind == "i":
        return str(number)
    return f"0x{int(number.view(f'u{number.dtype.itemsize}')):0{2 * number.dtype.itemsize}X}"


class Builder:
    """Subclasses say where operands come from, in `partner`."""

    def __init__(self, random):
        self.random = random
        self.lines, self.arguments, self.inputs = [], [], []
        self.pool = []
        self.depth, self.count = 1, 0
        self.values = self.pick(("wild", "wild", "tame"))

    def pick(self, choices):
        return self.random.choice(list(choices))

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def line(self, text):
        self.lines.append("  " * self.depth + text)

    def emit(self, text, like, *operands, slack=EXACT):
        """Add an op whose result has the type of `like`, which `$` stands for in the text."""
        like = Value("", like) if isinstance(like, str) else like
        value = like.but(name=self.name(), slack=max([slack, *(x.slack for x in operands)]))
        self.line(f"{value} = {text.replace('$', value.type)}")
        return value

    @contextmanager
    def region(self, opening, closing="}"):
        self.line(opening + " {")
        pool, self.pool, self.depth = self.pool, list(self.pool), self.depth + 1
        yield
        self.pool, self.depth = pool, self.depth - 1
        if closing:
            self.line(closing)

    def argument(self, like, values=None):
        value = like.but(name=f"%arg{len(self.arguments)}", slack=EXACT)
        self.arguments.append(f"{value}: {value.type}")
        self.inputs.append((value.element, value.shape or (), values or self.values))
        return value

    def some(self, element, shape=()):
        return data(element, shape, self.values, self.between(0, 999))

    def index(self, number):
        return self.emit(f"arith.constant {number} : index", "index")

    def runtime(self, number):
        """An index that the compiler cannot know."""
        if self.chance(0.5):
            return self.argument(Value("", "index"), (number, number))
        narrow = self.argument(Value("", "i32"), (number, number))
        return self.emit(f"arith.index_cast {narrow} : i32 to index", "index")

    def scalar(self, element):
        if self.chance(0.3):
            return self.argument(Value("", element))
        suffix = "" if element == "i1" else " : $"
        return self.emit(f"arith.constant {literal(self.some(element))}{suffix}", element)

    def splat(self, like, number):
        return self.emit(f"arith.constant {number} : $", like)

    def partner(self, like, slack=ANY_NAN):
        """A value of the same type, with no more slack than that."""
        raise NotImplementedError

    def op(self, name, *operands, slack=EXACT):
        return self.emit(f"{name} {listed(operands)} : $", operands[0], *operands, slack=slack)

    def divisor(self, like):
        return self.op("arith.ori", self.partner(like), self.splat(like, 1))

    def arithmetic(self, x):
        """A random op on `x` that keeps its type."""
        if self.chance(0.12) or x.element in BYTE_FLOATS:
            test, other = self.partner(x.but(element="i1")), self.partner(x)
            types = f"{test.type}, $" if x.shape is not None else "$"
            return self.emit(f"arith.select {test}, {x}, {other} : {types}", x, x, other)
        if x.element == "i1":
            return self.op(f"arith.{self.pick(('andi', 'ori', 'xori'))}", x, self.partner(x))
        if is_float(x.element):
            if self.chance(0.2):
                names = ("absf", "ceil", "floor", "round", "roundeven", "trunc")
                name = self.pick(("arith.negf", *(f"math.{name}" for name in names)))
                return self.op(name, x, slack=ANY_NAN)
            if self.chance(0.04) and x.slack == EXACT:
                return self.op("math.copysign", self.partner(x), x)
            if self.chance(0.04):
                return self.op("math.fma", x, self.partner(x), self.partner(x), slack=ANY_NAN)
            if self.chance(0.02):
                return self.op("arith.remf", x, self.partner(x), slack=ANY_NAN)
            names = ("addf", "subf", "mulf") * 2 + ("maximumf", "minimumf", "maxnumf", "minnumf")
            name, operands = f"arith.{self.pick(names)}", [x, self.partner(x)]
            return self.op(name, *self.random.sample(operands, 2), slack=ANY_NAN)
        if self.chance(0.08):
            return self.op(f"math.{self.pick(('absi', 'absi', 'ctlz', 'cttz', 'ctpop'))}", x)
        if self.chance(0.12):
            name = self.pick(DIVISIONS)
            by = self.splat(x, self.pick((1, 2, 3, 4, 7, 16, -2))) if self.chance(0.6) else None
            return self.op(f"arith.{name}", x, by or self.divisor(x))
        if self.chance(0.2):
            by = self.splat(x, self.between(0, width(x.element))) if self.chance(0.6) else None
            name = self.pick(("shli", "shrsi", "shrui"))
            return self.op(f"arith.{name}", x, by or self.partner(x))
        names = ("addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui")
        return self.op(f"arith.{self.pick(names)}", *self.random.sample([x, self.partner(x)], 2))

    def rounded(self, x):
        """A random op on the float `x` whose result has a tolerance."""
        if self.chance(0.4):
            return self.op("arith.divf", x, self.partner(x), slack=ROUNDED)
        names = ("exp", "log", "sqrt", "rsqrt", "tanh", "exp2", "log2", "sin", "erf", "log1p")
        names += ("expm1", "log10", "cos", "atan")
        return self.op(f"math.{self.pick(names)}", x, slack=ROUNDED)

    def comparison(self, x):
        if is_float(x.element):
            tests = [o + p for o in "ou" for p in ("eq", "ne", "lt", "le", "gt", "ge")]
            name = f"arith.cmpf {self.pick([*tests, 'ord', 'uno'])}"
        else:
            tests = [s + p for s in "su" for p in ("lt", "le", "gt", "ge")]
            name = f"arith.cmpi {self.pick([*tests, 'eq', 'ne'])}"
        return self.emit(f"{name}, {x}, {self.partner(x)} : {x.type}", x.but(element="i1"))

    def converted(self, x, element):
        if x.element == element:
            return x
        sign, wider = self.pick("ssu"), width(element) > width(x.element)
        same_width = width(element) == width(x.element)
        if "index" in (x.element, element):
            if is_float(x.element) or is_float(element):
                return self.converted(self.converted(x, "i32"), element)
            name = "index_cast"
        elif same_width and x.slack == EXACT and self.chance(0.4):
            name = "bitcast"
        elif is_float(x.element) and is_float(element):
            if same_width:
                return self.converted(self.converted(x, "f32"), element)
            name = "extf" if wider else "truncf"
        elif is_float(x.element):
            if element == "i1":
                return self.comparison(x)
            name = f"fpto{sign}i"
        else:
            name = f"{sign}itofp" if is_float(element) else f"ext{sign}i" if wider else "trunci"
        slack = ANY_NAN if name in ("extf", "truncf") else EXACT
        text = f"arith.{name} {x} : {x.type} to $"
        return self.emit(text, x.but(element=element), slack=slack)

    def combiner(self, element):
        """An op that reduces to the same result in any order."""
        if is_float(element):
            return "arith." + self.pick(("maximumf", "minimumf", "maxnumf", "minnumf"))
        names = ("addi", "addi", "muli", "maxsi", "minsi", "maxui", "minui")
        return "arith." + self.pick(("andi", "ori", "xori") + names * (element != "i1"))

    def function(self, results=(), attributes=""):
        self.line(f"return {typed(*results)}" if results else "return")
        types = f" -> ({listed(value.type for value in results)})" if results else ""
        body = "\n".join(self.lines)
        return f"func.func @main({listed(self.arguments)}){types}{attributes} {{\n{body}\n}}\n"

    def machine(self):
        """Options of `Case`: a small UB makes small programs tile."""
        ub_bytes = self.pick((4096, 4096, 8192, 16384, target.A5.ub_bytes))
        return {"cores": self.pick((1, 1, 1, 2, 3, 8)), "ub_bytes": ub_bytes}
