"""Random tensor ops that compute each element on its own."""

import operator
from functools import partial

import numpy as np

from differential import meanings
from differential.builder import (
    ANY_NAN,
    BYTE_FLOATS,
    COMMON,
    ELEMENTS,
    EXACT,
    FLOATS,
    INDEX,
    INTEGERS,
    Value,
    declared,
    is_float,
    listed,
    typed,
)
from differential.meanings import OPS
from differential.moves import Moves
from differential.operands import dims_of, with_dims

MODES = ("rint", "round", "floor", "ceil", "trunc", "odd", "truncwithoverflow")
SIGNS = {"si2si": "ii", "si2ui": "iu", "ui2si": "ui", "ui2ui": "uu"}


def _table(dialect, arity, **functions):
    return {
        f"{dialect}.elemwise_{arity} {{fun = #{dialect}.{arity}_fn<{name}>}}": OPS.get(each, each)
        for name, each in functions.items()
    }


def _invert(x):
    return ~x if x.dtype == bool else (~meanings.unsigned(x)).view(x.dtype)


ON_BITS = _table("hfusion", "binary", vand="arith.andi", vor="arith.ori", vxor="arith.xori")
ON_BITS |= _table("hfusion", "unary", vnot=_invert)
ON_NUMBERS = _table("linalg", "binary", add=operator.add, sub=operator.sub, mul=operator.mul)
ON_INTEGERS = ON_NUMBERS | {
    **_table("linalg", "binary", max_signed="arith.maxsi", min_signed="arith.minsi"),
    **_table("linalg", "binary", max_unsigned="arith.maxui", min_unsigned="arith.minui"),
    **_table("hfusion", "binary", shli="arith.shli", shrsi="arith.shrsi", shrui="arith.shrui"),
    **_table("hfusion", "unary", absi=np.abs, relu=lambda x: np.maximum(x, 0)),
}
ON_FLOATS = ON_NUMBERS | {
    **_table("linalg", "binary", max_signed="arith.maximumf", min_signed="arith.minimumf"),
    **_table("hfusion", "binary", maxf="arith.maximumf", minf="arith.minimumf"),
    **_table("hfusion", "binary", maxnumf="arith.maxnumf", minnumf="arith.minnumf"),
    **_table("linalg", "unary", abs=np.abs, negf=operator.neg, square=lambda x: x * x),
    **_table("linalg", "unary", ceil="math.ceil", floor="math.floor"),
    **_table("hfusion", "unary", relu=lambda x: OPS["arith.maximumf"](x, np.zeros_like(x))),
}


def generic_head(maps, kinds):
    """`maps` lists the loops that index each operand. `kinds` is true for a reduction's loops."""
    loops = listed(f"d{dim}" for dim in range(len(kinds)))
    maps = listed(f"affine_map<({loops}) -> ({listed(f'd{d}' for d in dims)})>" for dims in maps)
    kinds = listed('"reduction"' if kind else '"parallel"' for kind in kinds)
    return f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"


class Maps(Moves):
    MAPS = (
        *("arithmetic", "arithmetic", "named", "named", "named_cast", "named_cast", "convert"),
        *("select", "inexact", "mixed", "fill"),
    )
    REGIONS = ("generic", "mapped", "lookup", "lookup")

    def operand(self, like, slack=ANY_NAN):
        return self.scalar(like.element) if self.chance(0.25) else self.partner(like, slack)

    def named(self, x):
        table = ON_INTEGERS if x.element in INTEGERS else ON_FLOATS if x.element in FLOATS else {}
        if x.element in BYTE_FLOATS:
            return None
        name, meaning = self.pick((table | ON_BITS if x.slack <= EXACT else table).items())
        slack = EXACT if name in ON_BITS else ANY_NAN
        inputs = [x] if "unary" in name else self.shuffled([x, self.operand(x, slack)])
        return self.structured(name, x, meaning, *inputs, slack=slack)

    def inexact(self, x):
        return self.rounded(x) if x.element in FLOATS and not self.has_float_sum else None

    def named_cast(self, x):
        like, mode, signs = x.but(element=self.pick(ELEMENTS)), self.pick(MODES), "ii"
        attributes = [f"round_mode = #hfusion.round_mode<{mode}>"]
        if self.chance(0.2):
            attributes.append("cast = #hfusion.type_fn<cast_unsigned>")
            signs = "uu"
        elif self.chance(0.2):
            name, signs = self.pick(SIGNS.items())
            attributes.append(f"unsigned_mode = #hfusion.unsigned_mode<{name}>")
        if saturates := self.chance(0.25):
            attributes.append("enable_saturate = true")
        meaning = partial(
            meanings.cast, dtype=like.dtype, mode=mode, signs=signs, saturates=saturates
        )
        slack = ANY_NAN if is_float(x.element) else EXACT
        return self.structured(
            f"hfusion.cast {{{listed(attributes)}}}", like, meaning, x, slack=slack
        )

    def convert(self, x):
        return self.converted(x, self.pick(ELEMENTS))

    def select(self, x):
        like = x.but(element="i1")
        if x.element in FLOATS and self.chance(0.2):
            name = self.pick(("isnan", "isinf", "isfinite"))
            test = self.emit(f"hfusion.{name} {x} : {x.type} -> $", like, getattr(np, name), x)
        elif self.chance(0.6):
            tests = ("lt", "le", "gt", "ge", "eq", "ne")
            name = self.pick(tests + ("ult", "ule", "ugt", "uge") * (x.element in INTEGERS))
            prefix = ("u" if name == "ne" else "o") if is_float(x.element) else ""
            meaning = partial(meanings.compared, prefix + name)
            name = f"hfusion.compare {{compare_fn = #hfusion.compare_fn<v{name}>}}"
            test = self.structured(name, like, meaning, x, self.operand(x))
        else:
            test = self.comparison(x)
        if not self.chance(0.8):
            return test
        like = x.but(element=self.pick(ELEMENTS)) if self.chance(0.4) else x
        inputs = [test, self.operand(like), self.operand(like)]
        return self.structured("hfusion.select", like, np.where, *inputs)

    def mixed(self, x):
        """linalg converts inputs of another type than the output."""
        like, sign = x.but(element=self.pick(COMMON)), self.pick("iu")
        if x.element in BYTE_FLOATS or {x.element, like.element} == {"f16", "bf16"}:
            return None
        table = ON_FLOATS if is_float(like.element) else ON_INTEGERS
        name = self.pick(name for name in table if "linalg.elemwise_binary" in name)
        cast = f"{{cast = #linalg.type_fn<cast_{'un' * (sign == 'u')}signed>, "

        def meaning(a, b):
            return table[name](meanings.converted(a, like.dtype, sign), b)

        text = name.replace("{", cast)
        return self.structured(text, like, meaning, x, self.operand(like), slack=ANY_NAN)

    def fill(self, x):
        """So does `linalg.fill`."""
        item = self.argument(Value(self.pick(("i32", "index", "index", "i64", "i8", "f32"))))
        if x.element not in COMMON:
            return None
        meaning = partial(meanings.converted, dtype=x.dtype)
        filled = self.structured("linalg.fill", x, meaning, item, slack=ANY_NAN)
        self.pool.append(filled)
        return self.arithmetic(filled)

    def pointwise(self, like, inputs, maps, body, slack=ANY_NAN):
        """A `linalg.generic`. `body` takes an element of each input, and runs on all at once."""
        rank, result, items = len(like.shape), self.fresh(like, slack), self.items([*inputs, like])
        operands = f"ins({typed(*inputs)}) " if inputs else ""
        operands += f"outs({typed(self.empty(like))})"
        head = generic_head([*maps, range(rank)], [False] * rank)
        with self.region(f"{result} = {head} {operands}", f"}} -> {like.type}") as block:
            self.line(f"^bb0({declared(items)}):")
            self.pool = items[:-1]
            value = body(*items[:-1])
            self.line(f"linalg.yield {typed(value)}")

        def meaning(*arrays):
            at = np.indices(like.shape)
            self.bind(items, [array[tuple(at[list(dims)])] for array, dims in zip(arrays, maps)])
            block()
            return np.broadcast_to(self.get(value), like.shape)

        return self.define(result, meaning, *inputs)

    def counter(self, like, dim):
        return self.emit(f"linalg.index {dim} : index", INDEX, lambda: np.indices(like.shape)[dim])

    def generic(self, x):
        """The second input is transposed or broadcast."""
        rank = len(x.shape)
        order = self.shuffled(range(rank))[: rank - self.between(0, rank - 1)]
        other = self.partner(with_dims(x, [dims_of(x)[dim] for dim in order]))
        like = x.but(element=self.pick((x.element, x.element, *COMMON[::3])))

        def body(first, _):
            if self.chance(0.5):
                self.pool.append(self.position(self.counter(x, self.axis(x)), x.element))
            return self.converted(self.arithmetic(first), like.element)

        return self.pointwise(like, [x, other], [range(rank), order], body)

    def mapped(self, x):
        inputs = [x, self.partner(x)]
        result, items = self.fresh(x, ANY_NAN), self.items(inputs)
        operands = f"ins({typed(*inputs)}) outs({typed(self.empty(x))})"
        with self.region(f"{result} = linalg.map {operands} ({declared(items)})") as block:
            self.pool = list(items)
            value = self.arithmetic(self.arithmetic(items[0]))
            self.line(f"linalg.yield {typed(value)}")

        def meaning(*arrays):
            self.bind(items, arrays)
            block()
            return np.broadcast_to(self.get(value), x.shape)

        return self.define(result, meaning, *inputs)

    def lookup(self, x):
        """Reads `x` at places that other tensors give, or that are computed from the position."""
        if 0 in x.shape or not self.chance(0.4):
            sizes = [self.size(x, dim) for dim in range(len(x.shape))]

            def computed():
                return self.extract(x, [self.place(x, *each) for each in enumerate(sizes)])

            return self.pointwise(x, [], [], computed, x.slack)
        like = Value("i32", self.new_shape())
        places = [self.source(like, (0, size - 1)) for size in x.shape[:2]]

        def given(*items):
            rest = [self.index(self.between(0, size - 1)) for size in x.shape[2:]]
            return self.extract(x, [*map(self.index_cast, items), *rest])

        maps = [range(len(like.shape))] * len(places)
        return self.pointwise(like.but(element=x.element), places, maps, given, x.slack)

    def place(self, x, dim, size):
        at, by = self.counter(x, dim), self.pick((1, 2, 3, 8))
        kind = self.pick(("same", "rolled", "rolled", "strided", "clamped", "divided"))
        if kind == "divided":
            return self.op("arith.divui", at, self.index(by))
        if kind != "same":
            at = self.op("arith.muli" if kind == "strided" else "arith.addi", at, self.index(by))
        if kind == "clamped":
            return self.op("arith.minsi", at, self.op("arith.subi", size, self.index(1)))
        return (
            at if kind == "same" else self.op(self.pick(("arith.remui", "arith.remsi")), at, size)
        )
