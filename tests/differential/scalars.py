"""Random `arith` and `math`, on scalars and tensors alike."""

from functools import partial

import ml_dtypes
import numpy as np

from differential import meanings
from differential.arrays import DTYPES
from differential.builder import (
    ANY_NAN,
    BYTE_FLOATS,
    EXACT,
    ROUNDED,
    WHOLE,
    Builder,
    Value,
    is_float,
    width,
)

DIVISIONS = ("divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui")
EXTREMES = ("maximumf", "minimumf", "maxnumf", "minnumf")
FACTORS = (3, 1000, 2**31 - 1, 2654435761, 2**40 + 1, 6364136223846793005, -7046029254386353131)


class Scalars(Builder):
    def partner(self, like, slack=ANY_NAN):
        """A value of the same type, with no more slack than that."""
        raise NotImplementedError

    def splat(self, like, number):
        return self.number(like.element, number)

    def arithmetic(self, x):
        """A random op on `x` that keeps its type."""
        if self.chance(0.12):
            return self.selected(x)
        if x.element == "i1":
            return self.op(f"arith.{self.pick(('xori', 'andi', 'ori'))}", x, self.partner(x))
        return self._of_floats(x) if is_float(x.element) else self._of_integers(x)

    def selected(self, x):
        test, other = self.partner(x.but(element="i1")), self.partner(x)
        types = f"{test.type}, $" if x.shape is not None else "$"
        text = f"arith.select {test}, {x}, {other} : {types}"
        if x.shape is None and self.chance(0.3):
            sides = [f"{{ scf.yield {value} : $ }}" for value in (x, other)]
            text = f"scf.if {test} -> ($) {' else '.join(sides)}"
        return self.move(text, x, np.where, test, x, other)

    def _of_floats(self, x):
        kind = self.pick(("binary",) * 14 + ("unary",) * 4 + ("copysign", "fma", "remf"))
        if kind == "binary" or x.element in BYTE_FLOATS:
            name = f"arith.{self.pick(('addf', 'subf', 'mulf') * 2 + EXTREMES)}"
            return self.op(name, *self.shuffled([x, self.partner(x)]), slack=ANY_NAN)
        if kind == "copysign" and x.slack <= EXACT:
            return self.op("math.copysign", self.partner(x), x)
        if kind == "fma":
            return self.op("math.fma", x, self.partner(x), self.partner(x), slack=ANY_NAN)
        if kind == "remf":
            return self.op("arith.remf", x, self.partner(x), slack=ANY_NAN)
        names = ("absf", "ceil", "floor", "round", "roundeven", "trunc")
        return self.op(self.pick(("arith.negf", *(f"math.{n}" for n in names))), x, slack=ANY_NAN)

    def _of_integers(self, x):
        kind = self.pick(("binary",) * 8 + ("shift", "shift", "division", "division", "unary"))
        if kind == "unary" and x.element != "index":
            return self.op(f"math.{self.pick(('absi', 'absi', 'ctlz', 'cttz', 'ctpop'))}", x)
        if kind == "division":
            if self.chance(0.4):
                by = self.op("arith.ori", self.partner(x), self.splat(x, 1))
            else:
                by = self.splat(x, self.pick((2, 1, 3, 4, 7, 16, 100, -2)))
            return self.op(f"arith.{self.pick(DIVISIONS)}", x, by)
        if kind == "shift":
            is_data = self.chance(0.4)
            by = self.partner(x) if is_data else self.splat(x, self.between(0, width(x.element)))
            return self.op(f"arith.{self.pick(('shli', 'shrsi', 'shrui'))}", x, by)
        names = ("addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui")
        return self.op(f"arith.{self.pick(names)}", *self.shuffled([x, self.partner(x)]))

    def hashed(self, x):
        """Arithmetic on an index that is data, and so may wrap."""
        x = self.op("arith.muli", x, self.index(self.pick(FACTORS)))
        if self.chance(0.3):
            x = self.op(self.pick(("arith.addi", "arith.subi")), x, self.index(self.pick(FACTORS)))
        name = self.pick((*DIVISIONS, "shrui", "shrsi", "minsi", "maxui"))
        return self.op(f"arith.{name}", x, self.index(self.pick((7, 16, 33))))

    def position(self, counter, element):
        return self.converted(self.hashed(counter) if self.chance(0.4) else counter, element)

    def rounded(self, x):
        """A random op on the float `x` whose result has a tolerance."""
        if self.chance(0.4):
            return self.op("arith.divf", x, self.partner(x), slack=ROUNDED)
        names = ("exp", "log", "sqrt", "rsqrt", "tanh", "exp2", "log2", "sin", "erf", "log1p")
        names += ("expm1", "log10", "cos", "atan")
        return self.op(f"math.{self.pick(names)}", x, slack=ROUNDED)

    def compare(self, test, x, y):
        text = f"arith.cmp{'if'[is_float(x.element)]} {test}, {x}, {y} : {x.type}"
        return self.emit(text, x.but(element="i1"), partial(meanings.compared, test), x, y)

    def comparison(self, x):
        if is_float(x.element):
            tests = [o + p for o in "ou" for p in ("lt", "le", "gt", "ge", "eq", "ne")]
            tests += ["ord", "uno"]
        else:
            tests = [*(s + p for s in "su" for p in ("lt", "le", "gt", "ge")), "eq", "ne"]
        return self.compare(self.pick(tests), x, self.partner(x))

    def cast(self, name, x, element, sign="i"):
        dtype, slack = DTYPES[element], ANY_NAN if is_float(x.element) else EXACT
        text, like = f"arith.{name} {x} : {x.type} to $", x.but(element=element)
        if name == "bitcast":
            return self.emit(text, like, lambda a: a.view(dtype), x)
        return self.emit(text, like, lambda a: meanings.converted(a, dtype, sign), x, slack=slack)

    def converted(self, x, element):
        if x.element == element:
            return x
        sign, wider = self.pick("iiu"), width(element) > width(x.element)
        same_width, letter = width(element) == width(x.element), sign.replace("i", "s")
        if "index" in (x.element, element):
            if is_float(x.element) or is_float(element):
                return self.converted(self.converted(x, self.pick(("i32", "i64"))), element)
            return self.index_cast(x, element)
        if same_width and x.slack <= EXACT and self.chance(0.4):
            return self.cast("bitcast", x, element)
        if is_float(x.element) and is_float(element):
            if same_width:
                return self.converted(self.converted(x, "f32"), element)
            return self.cast("extf" if wider else "truncf", x, element)
        if is_float(x.element):
            if element == "i1":
                return self.comparison(x)
            return self.cast(f"fpto{letter}i", x, element, sign)
        name = f"{letter}itofp" if is_float(element) else f"ext{letter}i" if wider else "trunci"
        return self.cast(name, x, element, sign)

    def combiner(self, element, count):
        """An op that folds `count` terms to the same result in any order, if they come from `term`."""
        if not is_float(element):
            names = ("addi",) * 4 + ("muli",) * 3 + ("maxsi", "minsi", "maxui", "minui")
            return "arith." + self.pick(names * (element != "i1") + ("xori", "andi", "ori"))
        is_exact = 9 * (count + 1) <= 2 << ml_dtypes.finfo(DTYPES[element]).nmant
        return "arith." + self.pick(("addf",) * 4 * is_exact + EXTREMES)

    def term(self, combiner, x):
        """`x`, changed so that a product does not end at 0, and a sum of floats is exact."""
        if combiner == "arith.muli":
            return self.op("arith.ori", x, self.splat(x, 1))
        if combiner == "arith.addf":
            self.has_float_sum = True
            if x.slack != WHOLE:
                whole = self.cast("fptosi", x, "i32")
                whole = self.op("arith.andi", whole, self.splat(whole, 7))
                return self.cast("sitofp", whole, x.element).but(slack=WHOLE)
        return x

    def combined(self, combiner, total, term):
        return self.op(combiner, *self.shuffled([total, term]), slack=ANY_NAN)

    def items(self, values):
        """The arguments of a region that takes an element of each value."""
        return [self.fresh(Value(value.element), value.slack) for value in values]
