"""Random data-movement ops on tensors. Each takes a value and gives one, or None if it cannot."""

from math import prod

from differential.builder import (
    ANY_NAN,
    EDGES,
    INTEGERS,
    LONG,
    ROUNDED,
    SMALL,
    Builder,
    Value,
    is_float,
    listed,
    literal,
    typed,
    width,
)

MAX_RANK = 5


def resized(x, dim, size, dynamic=None):
    unknown = x.dynamic if dynamic is None else x.dynamic - {dim} | ({dim} if dynamic else set())
    return x.but(shape=(*x.shape[:dim], size, *x.shape[dim + 1 :]), dynamic=frozenset(unknown))


def with_dims(x, dims):
    """`x` with other dims, each a size and whether it is dynamic."""
    dynamic = frozenset(dim for dim, (_, unknown) in enumerate(dims) if unknown)
    return x.but(shape=tuple(size for size, _ in dims), dynamic=dynamic)


def dims_of(x):
    return [(size, dim in x.dynamic) for dim, size in enumerate(x.shape)]


class Moves(Builder):
    MOVES = (
        *("flip", "interleave", "deinterleave", "gather", "transpose", "extract_slice") * 2,
        *("insert_slice", "insert_slice", "concat", "pad", "broadcast", "collapse", "expand"),
        *("reshape", "copy", "element"),
    )

    def __init__(self, random):
        super().__init__(random)
        self.volume = self.pick((60, 600, 600, 2500, 6000))
        self.dynamism = self.pick((0, 0, 0, 0.4))

    def new_shape(self):
        rank = self.pick((1, 1, 2, 2, 2, 3, 3, 4, 5))
        shape = [1] * rank
        order = self.random.sample(range(rank), rank)
        for dim in [rank - 1, *order] if self.chance(0.4) else order:
            sizes = self.pick((SMALL, EDGES, EDGES, EDGES + LONG))
            room = self.volume // prod(shape) * shape[dim]
            shape[dim] = max(
                shape[dim], self.pick([n for n in sizes if n <= room] or [min(2, room)])
            )
        if self.chance(0.02):
            shape[order[0]] = 0
        return tuple(shape)

    def new_tensor(self, element):
        shape = self.new_shape()
        dynamic = frozenset(dim for dim in range(len(shape)) if self.chance(self.dynamism))
        return self.source(Value("", element, shape, dynamic))

    def source(self, like, values=None):
        return self.argument(like, values)

    def size(self, x, dim):
        return self.emit(f"tensor.dim {x}, {self.index(dim)} : {x.type}", "index")

    def empty(self, like):
        sizes = []
        for dim in sorted(like.dynamic):
            found = [(x, d) for x in self.pool for d in x.dynamic if x.shape[d] == like.shape[dim]]
            sizes.append(self.size(*self.pick(found)) if found else self.runtime(like.shape[dim]))
        return self.emit(f"tensor.empty({listed(sizes)}) : $", like)

    def structured(self, name, inputs, like, slack=0):
        init = self.partner(like, ROUNDED) if self.chance(0.05) else self.empty(like)
        text = f"{name} ins({typed(*inputs)}) outs({init} : $) -> $"
        return self.emit(text, like, *inputs, slack=slack)

    def splat(self, like, number):
        if like.shape is None:
            return super().splat(like, number)
        if not like.dynamic and self.chance(0.4):
            return self.emit(f"arith.constant dense<{number}> : $", like)
        return self.structured("linalg.fill", [super().splat(like.element, number)], like)

    def constant(self, like):
        if like.dynamic or not 0 < prod(like.shape) <= 80:
            return self.structured("linalg.fill", [self.scalar(like.element)], like)
        if prod(like.shape) <= 6 and self.chance(0.4):
            items = [self.scalar(like.element) for _ in range(prod(like.shape))]
            return self.emit(f"tensor.from_elements {listed(items)} : $", like)
        if self.chance(0.2):
            return self.emit(f"tensor.splat {self.scalar(like.element)} : $", like)

        def nested(array):
            return f"[{listed(map(nested, array))}]" if array.ndim else literal(array)

        numbers = nested(self.some(like.element, like.shape))
        return self.emit(f"arith.constant dense<{numbers}> : $", like)

    def arange(self, like, strides=(0, 1, 1, 2, -1, 3, 100)):
        def number(choices):
            return (self.runtime if self.chance(0.15) else self.index)(self.pick(choices))

        offset = f"offset[{number((0, 1, -3, 5, 120))}] " if self.chance(0.5) else ""
        steps = listed([number(strides) for _ in like.shape])
        text = f"hfusion.arange {offset}strides[{steps}] outs({self.empty(like)} : $) -> $"
        return self.emit(text, like)

    def partner(self, like, slack=ANY_NAN):
        if like.shape is None:
            found = [x for x in self.pool if x.type == like.type and x.slack <= slack]
            return self.pick(found) if found and self.chance(0.7) else self.scalar(like.element)
        alike = [x for x in self.pool if (x.type, x.shape) == (like.type, like.shape)]
        if (found := [x for x in alike if x.slack <= slack]) and self.chance(0.6):
            return self.pick(found)
        if self.chance(0.2):
            return self.constant(like)
        if like.element in INTEGERS and like.shape and self.chance(0.15):
            return self.arange(like)
        self.pool.append(value := self.source(like))
        if like.shape and self.chance(0.15):
            return self.flip(value)
        return value

    def axis(self, x):
        return len(x.shape) - 1 if self.chance(0.3) else self.between(0, len(x.shape) - 1)

    def other_size(self, x, dim):
        room = self.volume // max(1, prod(x.shape[:dim] + x.shape[dim + 1 :]))
        return self.pick([n for n in self.pick((SMALL, EDGES, EDGES + LONG)) if n <= room] or [1])

    def flip(self, x):
        axis = self.axis(x) - len(x.shape) * self.chance(0.1)
        return self.emit(f"hfusion.flip {x} : $ flip_axis = {axis} -> $", x, x)

    def interleave(self, x):
        pair = self.random.sample([x, self.partner(x, ROUNDED)], 2)
        like = resized(x, len(x.shape) - 1, 2 * x.shape[-1])
        return self.emit(f"hfusion.interleave {typed(*pair)} -> $", like, *pair)

    def deinterleave(self, x):
        if x.shape[-1] % 2:
            return None
        like = resized(x, len(x.shape) - 1, x.shape[-1] // 2)
        if self.chance(0.6):
            text = f"hfusion.deinterleave {x} channel<{self.between(0, 1)}> : {x.type} -> $"
            return self.emit(text, like, x)
        both = [like.but(name=self.name()) for _ in range(2)]
        types = f"{x.type} -> {like.type}, {like.type}"
        self.line(f"{listed(both)} = hfusion.deinterleave {x} channel<all> : {types}")
        self.random.shuffle(both)
        self.pool.append(both[0])
        return both[1]

    def gather(self, x):
        axis, element = self.axis(x), self.pick(("i32", "i32", *INTEGERS))
        like = x if self.chance(0.3) else resized(x, axis, self.other_size(x, axis), False)
        size, most = x.shape[axis], 2 ** (width(element) - 1) - 1
        hits = size > 0 and self.chance(0.4)
        if hits:
            index = self.source(like.but(element=element), (0, min(size - 1, most)))
        elif self.chance(0.6):
            index = self.source(like.but(element=element), (-2, min(size + 2, most)))
        else:
            index = self.partner(like.but(element=element))
        if self.chance(0.15):
            index = self.flip(index)
        elif len(x.shape) > 1 and not like.dynamic and self.chance(0.3):
            index = self.repeated(index)
        init = self.empty(like) if hits else self.partner(like, ROUNDED)
        text = f"hfusion.gather ins({typed(x, index)}) outs({init} : $) axis = {axis} -> $"
        return self.emit(text, like, x, init)

    def repeated(self, x):
        """The first slice of `x` along some dim, in place of all the others."""
        dim, rank = self.axis(x), len(x.shape)
        if not x.shape[dim] or 1 in x.shape:
            return x
        window = f"{[0] * rank} {list(resized(x, dim, 1).shape)} {[1] * rank}"
        like = x.but(shape=x.shape[:dim] + x.shape[dim + 1 :])
        part = self.emit(f"tensor.extract_slice {x}{window} : {x.type} to $", like, x)
        operands = f"ins({typed(part)}) outs({self.empty(x)} : $)"
        return self.emit(f"linalg.broadcast {operands} dimensions = [{dim}]", x, x)

    def transpose(self, x):
        if len(x.shape) < 2:
            return None
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        order = order[::-1] if order == sorted(order) else order
        like = with_dims(x, [dims_of(x)[dim] for dim in order])
        operands = f"ins({typed(x)}) outs({self.empty(like)} : $)"
        return self.emit(f"linalg.transpose {operands} permutation = {order}", like, x)

    def window(self, x):
        """The text of a slice of `x`, and a value of its type."""
        offsets, sizes, strides, dims = [], [], [], []
        for dim, whole in enumerate(x.shape):
            offset, size, stride = 0, whole, 1
            if whole and self.chance(0.65):
                stride = self.pick((1, 1, 1, 1, 2, 2, 3, 4, 9))
                offset = self.pick((0, min(1, whole - 1), whole // 2, self.between(0, whole - 1)))
                most = -(-(whole - offset) // stride)
                size = self.pick((most, most, self.between(1, most), self.between(0, most), 1))
            unknown = self.chance(self.dynamism / 2)
            if dim in x.dynamic and size == whole:
                sizes.append(self.size(x, dim))
            else:
                sizes.append(self.runtime(size) if unknown else size)
            offsets.append(self.runtime(offset) if size < whole and self.chance(0.2) else offset)
            unknown = self.chance(self.dynamism / 4)
            strides.append(self.runtime(stride) if unknown else stride)
            dims.append((size, isinstance(sizes[-1], Value)))
        if self.chance(0.3):
            dims = [dim for dim in dims if dim != (1, False)] or dims
        return f"[{listed(offsets)}] [{listed(sizes)}] [{listed(strides)}]", with_dims(x, dims)

    def extract_slice(self, x):
        window, like = self.window(x)
        return self.emit(f"tensor.extract_slice {x}{window} : {x.type} to $", like, x)

    def insert_slice(self, x):
        window, like = self.window(x)
        part = self.partner(like, ROUNDED)
        if self.chance(0.3):
            part = self.emit(f"tensor.extract_slice {x}{window} : {x.type} to $", like, x)
            part = self.flip(part)
        text = f"tensor.insert_slice {part} into {x}{window} : {part.type} into $"
        return self.emit(text, x, x, part)

    def concat(self, x):
        axis, parts = self.axis(x), [x]
        for _ in range(self.pick((1, 1, 2, 3))):
            like = x if self.chance(0.4) else resized(x, axis, self.other_size(x, axis))
            parts.insert(self.between(0, len(parts)), self.partner(like, ROUNDED))
        like = resized(x, axis, sum(part.shape[axis] for part in parts))
        types = listed(part.type for part in parts)
        return self.emit(
            f"tensor.concat dim({axis}) {listed(parts)} : ({types}) -> $", like, *parts
        )

    def pad(self, x):
        like, sides = x, ([], [])
        for dim, size in enumerate(x.shape):
            amounts = (0, 0, 0, 1, 2, 3, 8, 33) if prod(like.shape) < 300 * size else (0, 0, 1)
            for side in sides:
                amount, unknown = self.pick(amounts), self.chance(self.dynamism / 4)
                side.append(self.runtime(amount) if unknown else amount)
                like = resized(like, dim, like.shape[dim] + amount, unknown or None)
        filler, result = self.scalar(x.element), like.but(name=self.name())
        opening = f"{result} = tensor.pad {x} low[{listed(sides[0])}] high[{listed(sides[1])}]"
        with self.region(opening, f"}} : {x.type} to {like.type}"):
            place = [Value(self.name(), "index") for _ in x.shape]
            self.line(f"^bb0({listed(f'{each}: index' for each in place)}):")
            if x.element in INTEGERS and self.chance(0.15):
                filler = self.converted(self.pick(place), x.element)
            self.line(f"tensor.yield {typed(filler)}")
        return result

    def broadcast(self, x):
        if len(x.shape) == MAX_RANK:
            return None
        dims, axis = dims_of(x), self.between(0, len(x.shape))
        dims.insert(axis, (1, False))
        like = with_dims(x, dims)
        like = resized(like, axis, max(2, self.other_size(like, axis)))
        operands = f"ins({typed(x)}) outs({self.empty(like)} : $)"
        return self.emit(f"linalg.broadcast {operands} dimensions = [{axis}]", like, x)

    def collapse(self, x):
        if len(x.shape) < 2:
            return None
        dims, at = dims_of(x), self.between(0, len(x.shape) - 2)
        dims[at : at + 2] = [(x.shape[at] * x.shape[at + 1], bool({at, at + 1} & x.dynamic))]
        text = f"tensor.collapse_shape {x} {_groups(len(dims), at)} : {x.type} into $"
        return self.emit(text, with_dims(x, dims), x)

    def factors(self, size):
        inner = self.pick([n for n in range(1, min(size, 130) + 1) if size % n == 0] or [2])
        return size // inner, inner

    def expand(self, x):
        if len(x.shape) == MAX_RANK:
            return None
        dims, at = dims_of(x), self.axis(x)
        outer, inner = self.factors(x.shape[at])
        dims[at : at + 1] = [(outer, at in x.dynamic), (inner, False)]
        sizes = [self.size(x, d) if d in x.dynamic else n for d, n in enumerate(x.shape)]
        if at in x.dynamic:
            outer = self.op("arith.divui", sizes[at], self.index(inner))
        sizes[at : at + 1] = [outer, inner]
        groups = _groups(len(x.shape), at)
        text = f"tensor.expand_shape {x} {groups} output_shape [{listed(sizes)}] : {x.type} into $"
        return self.emit(text, with_dims(x, dims), x)

    def reshape(self, x):
        if x.dynamic:
            return self.emit(f"tensor.cast {x} : {x.type} to $", x.but(dynamic=frozenset()), x)
        shape = [prod(x.shape)]
        for _ in range(self.between(0, 2)):
            shape[:1] = self.factors(shape[0])
        sizes = self.emit(f"arith.constant dense<{shape}> : $", Value("", "i64", (len(shape),)))
        text = f"tensor.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> $"
        return self.emit(text, x.but(shape=tuple(shape)), x)

    def copy(self, x):
        if self.dynamism and not x.dynamic:
            like = x.but(dynamic=frozenset({self.axis(x)}))
            return self.emit(f"tensor.cast {x} : {x.type} to $", like, x)
        if x.element == "i1" or (is_float(x.element) and x.slack) or self.chance(0.5):
            return self.structured(self.pick(("linalg.copy", "hfusion.load")), [x], x)
        others = {8: ("i8", "f8E5M2"), 16: ("i16", "f16", "bf16"), 32: ("i32", "f32"), 64: ("i64",)}
        like = x.but(element=self.pick(others[width(x.element)]))
        return self.structured("hfusion.bitcast", [x], like)

    def element(self, x):
        """Read one element, and put it in another place or in all."""
        if 0 in x.shape:
            return None

        def place():
            number = self.runtime if self.chance(0.3) else self.index
            return listed([number(self.between(0, size - 1)) for size in x.shape])

        item = self.emit(f"tensor.extract {x}[{place()}] : {x.type}", x.element, x)
        if self.chance(0.5):
            return self.structured("linalg.fill", [item], x)
        return self.emit(f"tensor.insert {item} into {x}[{place()}] : $", x, x)


def _groups(rank, pair):
    return [[dim, dim + 1] if dim == pair else [dim + (dim > pair)] for dim in range(rank)]
