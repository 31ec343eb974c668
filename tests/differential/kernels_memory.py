"""The addresses, masks, loads, stores and atomics of a random Triton kernel.

Each program has a slab of its own in an array that is written, so there is no race. Within that,
accesses may overlap in any way, but the lanes of one store are all different.
"""

import re
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from differential.arrays import data
from differential.kernels_oracle import TYPES
from differential.kernels_source import FLOATS, Source, placed

_ELEMENTS = {"int8": "i8", "int16": "i16", "uint8": "i8", "uint32": "i32"}
"""The types whose arrays hold any bits. A sum of others could overflow in a mask."""


@dataclass(eq=False)
class Array:
    name: str
    dtype: str
    is_written: bool
    slab: int = 1
    """The elements that one program may reach."""
    is_shared: bool = False
    """Then all programs reach the same."""
    contents: object = None


@dataclass(eq=False)
class Tile:
    """The lanes at the sum of `terms`: each an index, its shape and its stride. Or a variable's."""

    array: Array
    shape: str
    terms: list
    reach: int
    """The greatest offset in the slab."""
    is_distinct: bool = True
    variable: str = ""
    block_strides: tuple = ()
    """Of a block pointer."""

    def grow(self, more):
        self.reach += more
        self.array.slab = max(self.array.slab, self.reach + 1)
        return self


class Accesses(Source):
    def __init__(self, draw, without):
        super().__init__(draw, without)
        self.arrays, self.tiles = [], []
        self.is_dense = self.chance(0.3)
        """Then new tiles are plain and have no gaps, and masks are rare, as fast paths want."""
        self.has_tails = self.chance(0.25)
        """Then most accesses have the usual mask, which cuts off the ends of rows."""
        self.special_floats = self.pick(((), (), (-0.0,), (np.nan,), (-0.0, np.nan)))

    def new_array(self, dtype, is_written, **fields):
        self.arrays.append(Array(self.name("p"), dtype, is_written, **fields))
        return self.arrays[-1]

    def index(self, dim, must_differ):
        """An index along a dim, its greatest value, and whether its lanes all differ."""
        if self.is_dense:
            return dim, self.sizes[dim] - 1, True
        size, ways = self.sizes[dim], ["plain"] * 9 + ["reversed", "rotated", "split", "permuted"]
        ways += ["unlimited"] * 8 * self.has_extremes
        match self.one_of(ways + ["repeated", "wrapped", "clamped", "indexed"] * (not must_differ)):
            case "reversed":
                return f"({self.number(size - 1)} - {dim})", size - 1, True
            case "rotated":
                return f"(({dim} + {self.varying()[0]}) % {self.number(size)})", size - 1, True
            case "unlimited":
                name, sign = self.pick((("minimum", 1), ("maximum", -1)))
                limit = self.number(self.extreme(bits := self.pick((64, 64, 32)), sign), 0.7)
                return f"tl.{name}({dim}.to(tl.int{bits}), {limit})", size - 1, True
            case "split":
                width = self.pick((2, 3, 4, 8, 16))
                pitch, w = width + self.pick((0, 1, 8)), self.number(width)
                text = f"({dim} // {w} * {self.number(pitch)} + {dim} % {w})"
                return text, (size - 1) // width * pitch + width - 1, True
            case "permuted":
                order = np.random.default_rng(size).permutation(size).astype(np.int32)
                array = self.new_array("int32", False, slab=size, is_shared=True, contents=order)
                return f"tl.load({array.name} + {dim})", size - 1, True
            case "repeated":
                return f"({dim} // {self.number(self.between(2, 4))})", size // 2, False
            case "wrapped":
                width, start = self.pick((2, 3, 8, 16, 24)), self.varying()[0]
                return f"(({dim} + {start}) % {self.number(width)})", width - 1, False
            case "clamped":
                return f"tl.minimum({dim}, {self.number(self.between(0, size))})", size - 1, False
            case "indexed":
                most = self.pick((7, 1, 63))
                return f"({self.operand('int32', dim)} & {most})", most, False
        return dim, size - 1, True

    def new_tile(self, array, shape, must_differ):
        terms, reach, is_distinct = [], 0, True
        stride = 1 if self.is_dense else self.pick((1,) * 8 + (2, 3))
        for dim in shape if len(shape) == 2 and self.chance(0.15) else shape[::-1]:
            text, most, differs = self.index(dim, must_differ)
            terms.append((text, dim, stride))
            reach, is_distinct = reach + most * stride, is_distinct and differs
            stride = reach + 1 + (0 if self.is_dense else self.pick((0, 0, 0, 1, 8)))
        for counter in reversed(self.counters):
            if step := self.pick((*[reach + 1] * 4, 0, 1, reach // 2)):
                terms.append((counter.name, "", step))
                reach += counter.most * step
        if self.chance(0.1) and "indexed" not in self.without:
            terms.append((f"({self.operand('int32', '')} & 3)", "", stride))
            reach += 3 * stride
        return self.shifted(Tile(array, shape, terms, reach, is_distinct), 0.2)

    def shifted(self, tile, probability):
        if tile.variable or not self.chance(probability):
            return tile.grow(0)
        by = self.pick((1, 2, 8, *(stride for _, _, stride in tile.terms)))
        return replace(tile, terms=[*tile.terms, ("", "", by)]).grow(by)

    def reordered(self, tile):
        """The same addresses, in another order along one dim."""
        if tile.variable or not tile.shape:
            return tile
        size = self.sizes[dim := self.pick(tile.shape[::-1] + tile.shape[-1])]
        by = self.pick((*[size // 2] * 4, 1 % size, self.between(0, size - 1)))
        forms = [f"({dim} + {self.number(by, 0.2)}) % {size}"] * 2 + [f"{size - 1} - {dim}"]
        forms += [f"tl.where({dim} < {by}, {dim} + {size - by}, {dim} - {by})"]
        order = self.pick(forms + [f"{dim} ^ {by}"] * (size.bit_count() == 1))
        terms = [(re.sub(rf"\b{dim}\b", f"({order})", text), *rest) for text, *rest in tile.terms]
        return replace(tile, terms=terms)

    def tile(self, dtype, shape, is_stored):
        """New lanes, or ones that have been used, or others of an array that has been used."""
        arrays = [a for a in self.arrays if a.dtype == dtype and not a.is_shared]
        arrays = [array for array in arrays if array.is_written or not is_stored]
        tiles = [tile for tile in self.tiles if tile.array in arrays and tile.shape == shape]
        tiles = [tile for tile in tiles if tile.is_distinct or not is_stored]
        if tiles and self.chance(0.5):
            return self.shifted(self.recent(tiles), 0.3)
        if arrays and self.chance(0.2):
            array = self.recent(arrays)
        else:
            array = self.new_array(dtype, is_stored or self.chance(0.5))
        self.tiles.append(tile := self.new_tile(array, shape, is_stored))
        return tile

    def base(self, array):
        is_one = array.is_shared or self.grid == (1,)
        return [array.name] if is_one else [array.name, f"pid * {array.name}_slab"]

    def address(self, tile):
        """One of its many spellings."""
        if tile.variable:
            return tile.variable
        name, *terms = self.base(tile.array)
        for index, shape, stride in tile.terms:
            factors = [placed(index, shape, tile.shape), self.number(stride)]
            terms.append(" * ".join(each for each in factors if each not in ("", "1")) or "1")
        match self.between(0, 8) if terms else 0:
            case 3:
                terms = self.shuffled(terms)
            case 4 | 5:
                terms = [f"({' + '.join(terms)})"]
            case 6:
                terms = [f"(pid + {' + '.join(terms)} - pid).to(tl.int64)"]
            case 7:
                extra = self.varying()[0]
                return f"{name} + ({extra} + {' + '.join(terms)}) - {extra}"
            case 8:
                dim = self.pick([*tile.shape, ""])
                back = f"({placed(dim, dim, tile.shape) or 'pid'} % 3)"
                dtype = self.pick(("uint8", "uint32", "int8", "int64", None))
                back = f"{back}.to(tl.{dtype})" if dtype else f"({back} > 0)"
                return " + ".join([name, *terms, f"{back}.to(tl.int32) - {back}"])
        return " + ".join([name, *terms])

    def tail(self, dim, shape):
        end = self.sizes[dim] - self.between(0, self.sizes[dim])
        return f"({placed(dim, dim, shape)} < {self.number(end, 0.7)})"

    def test(self, shape):
        """Booleans that broadcast to `shape`."""
        if not shape:
            if self.chance(0.35):
                return f"({self.operand(self.pick(self.dtypes), '')} > {self.between(0, 4)})"
            left, how = self.varying()[0], self.pick(("<", ">=", "==", "% 2 =="))
            if left.isdigit() or self.numbers.get(left) == 1:  # A constant, and `~False` is -1.
                left = "pid"
            return f"({left} {how} {self.number(self.between(0, 2))})"
        dim = self.pick(shape)
        size, lanes = self.sizes[dim], placed(dim, dim, shape)
        ways = ["tail", "tail", "grid tail", "grid tail", "head", "triangle", "comb", "data"]
        match self.one_of([*ways, "uniform", "total", *["extreme"] * 12 * self.has_extremes]):
            case "tail":
                return self.tail(dim, shape)
            case "grid tail":
                step, most = self.varying()
                end = self.number(self.between(0, size * (most + 1)), 0.7)
                return f"({step} * {size} + {lanes} < {end})"
            case "total":
                terms = f"({self.operand(self.pick(self.dtypes), dim)} > 0).to(tl.int32)"
                return f"({lanes} < tl.sum({terms}))"
            case "extreme":
                return self.extreme_test(lanes, size)
            case "head":
                return f"({lanes} >= {self.number(self.between(0, size), 0.7)})"
            case "triangle":
                other = "r[:, None]" if len(shape) == 2 else "pid"
                how = self.pick(("<=", ">", "==", "!="))
                return (
                    f"({placed(shape[-1], shape[-1], shape)} {how} {other} + {self.varying()[0]})"
                )
            case "comb":
                return f"({lanes} % {self.number(self.between(2, 5))} < {self.between(1, 2)})"
            case "data":
                own = self.pick((dim, shape))
                return f"({placed(self.operand(self.pick(self.dtypes), own), own, shape)} > 0)"
        return self.test("")

    def extreme_test(self, lanes, size):
        """A comparison with a number far from 0 on either side or on both. Nothing overflows."""
        bits, way = self.pick((64, 64, 32)), self.pick(("plain", "base", "base", "limit", "choice"))
        far = self.extreme(bits, self.pick((1, -1)), size * (way == "base"))
        left, limit = f"{lanes}.to(tl.int{bits})", self.between(0, size)
        if way == "plain":
            limit = far
        elif way == "base":
            left, limit = f"{left} + {self.number(far, 0.7)}", limit + far * (not self.chance(0.3))
        elif way == "limit":
            left = f"tl.{self.pick(('minimum', 'maximum'))}({left}, {self.number(far, 0.7)})"
        else:
            left = f"tl.where({lanes} < {self.between(0, size)}, {left}, {self.number(far, 0.7)})"
            limit *= self.pick((1, -1))
        return f"({left} {self.pick(('<', '<', '<=', '>', '>='))} {self.number(limit, 0.6)})"

    def mask(self, shape):
        mask = self.test(shape)
        if self.chance(0.35):
            mask = f"({mask} {self.pick(('&', '&', '&', '|', '& ~'))} {self.test(shape)})"
        return mask

    def guard(self, tile):
        """The keyword that masks an access, if any."""
        if tile.block_strides:
            return f", boundary_check={tuple(range(len(tile.shape)))}"
        if self.has_tails and tile.shape and self.chance(0.8):
            return f", mask={self.tail(tile.shape[-1], tile.shape)}"
        is_masked = self.chance(0.15 if self.is_dense else 0.5)
        return f", mask={self.mask(tile.shape)}" if is_masked else ""

    def load(self, dtype, shape, tile=None):
        tile = tile or self.tile(dtype, shape, False)
        access = f"{self.address(tile)}{(guard := self.guard(tile))}"
        if tile.block_strides:
            access += ', padding_option="zero"'
        elif guard and self.chance(0.15):
            mask = guard.removeprefix(", mask=")
            return self.assign(f"tl.where({mask}, tl.load({access}), 3)", dtype, shape)
        if guard and not tile.block_strides:
            other = self.operand(dtype, shape) if self.chance(0.1) else self.pick((0, 1, 7))
            access += f", other={other}"
        return self.assign(f"tl.load({access})", dtype, shape)

    def store(self, value, tile=None):
        tile, value.is_used = tile or self.tile(value.dtype, value.shape, True), True
        self.line(f"tl.store({self.address(tile)}, {value.name}{self.guard(tile)})")
        return tile

    def atomic(self):
        """All programs update one array in one way, or one program uses the old values of its own."""
        dtype, shape = self.pick(("int32", "float32", "int32", "int64")), self.pick(self.shapes)
        kinds = ["add", "add", "max", "min"] + ["or", "and", "xor"] * (dtype not in FLOATS)
        value = self.operand(dtype, shape)
        if not self.chance(0.4):
            tile = self.new_tile(self.new_array(dtype, True, is_shared=True), shape, False)
            kind = self.pick(kinds)
            return self.line(f"tl.atomic_{kind}({self.address(tile)}, {value}{self.guard(tile)})")
        if (tile := self.tile(dtype, shape, True)).block_strides:
            return None
        # A `cas` of floats would compare the signs of zeros.
        if (kind := self.pick([*kinds, "xchg"] + ["cas"] * (dtype not in FLOATS))) == "cas":
            value = f"{self.operand(dtype, shape)}, {value}"
        return self.assign(f"tl.atomic_{kind}({self.address(tile)}, {value})", dtype, shape)

    def pointer(self):
        """A variable that holds pointers, or a block pointer."""
        dtype, shape, name = self.pick(self.dtypes), self.pick(self.shapes), self.name("q")
        if shape and self.chance(0.4) and "block pointer" not in self.without:
            array = self.new_array(dtype, self.chance(0.6))
            whole = [self.between(0, 3 * size) for size in self.extents(shape)]
            strides = (max(whole[-1], 1) + self.pick((0, 0, 3)), 1)[-len(shape) :]
            starts = [
                self.pick(("0", "pid", f"pid * {size}", "-1")) for size in self.extents(shape)
            ]
            lists = (map(self.number, whole), map(self.number, strides), starts)
            text = ", ".join(f"[{', '.join(each)}]" for each in lists)
            order = tuple(range(len(shape)))[::-1]
            base = " + ".join(self.base(array))
            text = f"tl.make_block_ptr({base}, {text}, {self.extents(shape)}, {order})"
            tile = Tile(array, shape, [], whole[0] * strides[0], block_strides=strides).grow(0)
        else:
            tile = self.tile(dtype, shape, self.chance(0.5))
            if tile.variable:  # A copy's reach would not follow the later moves of the original.
                return tile
            text = self.address(tile)
        self.line(f"{name} = {text}")
        self.tiles.append(replace(tile, variable=name, terms=[]))
        return self.tiles[-1]

    def advance(self, tile):
        name, extents = tile.variable, self.extents(tile.shape)
        if tile.block_strides:
            steps = ", ".join(self.number(self.pick((size, 0, 1))) for size in extents)
            return self.line(f"{name} = tl.advance({name}, [{steps}])")
        step = self.pick((prod(extents), prod(extents), 1, *extents))
        tile.grow(step * prod(counter.trips for counter in self.counters))
        return self.line(f"{name} += {self.number(step)}")

    def contents(self, array, seed):
        if array.contents is not None:
            return array.contents
        size = array.slab * (1 if array.is_shared else prod(self.grid))
        values = "wild" if array.dtype in _ELEMENTS else "tame"
        found = data(_ELEMENTS.get(array.dtype, "i32"), size, values, seed)
        found = found.astype(TYPES[array.dtype])
        if array.dtype in FLOATS:
            random = np.random.default_rng([seed, 1])
            for special in self.special_floats:
                found[random.random(size) < random.choice((0.02, 0.3, 1), p=(0.4, 0.5, 0.1))] = (
                    special
                )
        return found
