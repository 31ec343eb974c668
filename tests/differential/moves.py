"""Random tensor ops that only move elements."""

from functools import partial
from math import prod

import numpy as np

from differential.builder import (
    ANY_NAN,
    EXACT,
    INDEX,
    INTEGERS,
    ROUNDED,
    Value,
    declared,
    listed,
    typed,
    width,
)
from differential.operands import MAX_RANK, Operands, dims_of, replaced, resized, with_dims


class Moves(Operands):
    """Each method that `MOVES` names gives a tensor that it makes from one, or None if it cannot."""

    MOVES = (
        *("flip", "interleave", "deinterleave", "gather", "transpose", "extract_slice") * 2,
        *("insert_slice", "insert_slice", "concat", "pad", "broadcast", "collapse", "expand"),
        *("reshape", "copy", "element"),
    )

    def flip(self, x):
        axis = self.axis(x) - len(x.shape) * self.chance(0.1)
        text = f"hfusion.flip {x} : $ flip_axis = {axis} -> $"
        return self.move(text, x, partial(np.flip, axis=axis), x)

    def interleave(self, x):
        pair = self.shuffled([x, self.partner(x, ROUNDED)])
        return self.interleaved(*pair)

    def interleaved(self, *pair):
        like = resized(pair[0], len(pair[0].shape) - 1, 2 * pair[0].shape[-1])
        text = f"hfusion.interleave {typed(*pair)} -> $"
        return self.move(text, like, lambda *xs: np.stack(xs, -1).reshape(like.shape), *pair)

    def deinterleave(self, x):
        if x.shape[-1] % 2:
            return None
        like, channel = resized(x, len(x.shape) - 1, x.shape[-1] // 2), self.between(0, 1)
        if not self.chance(0.4):
            text = f"hfusion.deinterleave {x} channel<{channel}> : {x.type} -> $"
            return self.move(text, like, lambda a: a[..., channel::2], x)
        both = [self.fresh(like, x.slack) for _ in range(2)]
        types = f"{x.type} -> {like.type}, {like.type}"
        self.line(f"{listed(both)} = hfusion.deinterleave {x} channel<all> : {types}")
        self.do(lambda: self.bind(both, [self.get(x)[..., at::2] for at in range(2)]))
        self.pool.append(both[1 - channel])
        return both[channel]

    def gather(self, x):
        axis, element = self.axis(x), self.pick(("i32", "i32", *INTEGERS))
        like = x if self.chance(0.3) else resized(x, axis, self.other_size(x, axis), False)
        size, most = x.shape[axis], 2 ** (width(element) - 1) - 1
        hits = size > 0 and self.chance(0.4)
        if hits:
            index = self.source(like.but(element=element), (0, min(size - 1, most)))
        elif self.chance(0.4):
            index = self.partner(like.but(element=element))
        else:
            index = self.source(like.but(element=element), (-2, min(size + 2, most)))
        if self.chance(0.15):
            index = self.flip(index)
        elif len(x.shape) > 1 and not like.dynamic and self.chance(0.3):
            index = self.repeated(index)
        init = self.empty(like) if hits else self.partner(like, ROUNDED)

        def meaning(source, at, old):
            inside = (at >= 0) & (at < size)
            if not inside.any():
                return old
            found = np.take_along_axis(source, np.where(inside, at, 0).astype(int), axis)
            return np.where(inside, found, old)

        text = f"hfusion.gather ins({typed(x, index)}) outs({init} : $) axis = {axis} -> $"
        return self.move(text, like, meaning, x, index, init)

    def repeated(self, x):
        """The first slice of `x` along some dim, in place of all the others."""
        dim, rank = self.axis(x), len(x.shape)
        if min(x.shape) < 2:
            return x
        window = f"{[0] * rank} {list(resized(x, dim, 1).shape)} {[1] * rank}"
        like = x.but(shape=x.shape[:dim] + x.shape[dim + 1 :])
        text = f"tensor.extract_slice {x}{window} : {x.type} to $"
        return self.spread(self.move(text, like, lambda a: a.take(0, dim), x), x, [dim])

    def spread(self, x, like, dims):
        text = f"linalg.broadcast ins({typed(x)}) outs({self.empty(like)} : $) dimensions = {dims}"
        return self.move(
            text, like, lambda a: np.broadcast_to(np.expand_dims(a, dims), like.shape), x
        )

    def broadcast(self, x):
        if len(x.shape) == MAX_RANK:
            return None
        dims, axis = dims_of(x), self.between(0, len(x.shape))
        like = with_dims(x, [*dims[:axis], (1, False), *dims[axis:]])
        return self.spread(x, resized(like, axis, max(2, self.other_size(like, axis))), [axis])

    def transpose(self, x):
        if len(x.shape) < 2:
            return None
        order = self.shuffled(range(len(x.shape)))
        order = order[::-1] if order == sorted(order) else order
        like = with_dims(x, [dims_of(x)[dim] for dim in order])
        text = (
            f"linalg.transpose ins({typed(x)}) outs({self.empty(like)} : $) permutation = {order}"
        )
        return self.move(text, like, lambda a: a.transpose(order), x)

    def window(self, x):
        """A part of `x`: its text, its slices, and a value of its type."""
        offsets, sizes, strides, dims, slices = [], [], [], [], []
        for dim, whole in enumerate(x.shape):
            offset, size, stride = 0, whole, 1
            if whole and self.chance(0.65):
                stride = self.pick((1, 1, 1, 1, 2, 2, 3, 4, 9))
                offset = self.pick((0, min(1, whole - 1), whole // 2, self.between(0, whole - 1)))
                most = -(-(whole - offset) // stride)
                size = self.pick((most, most, 1, self.between(1, most), self.between(0, most)))
            if dim in x.dynamic and size == whole:
                sizes.append(self.size(x, dim))
            else:
                sizes.append(self.runtime(size) if self.chance(self.dynamism / 2) else size)
            offsets.append(self.runtime(offset) if size < whole and self.chance(0.2) else offset)
            strides.append(self.runtime(stride) if self.chance(self.dynamism / 4) else stride)
            dims.append((size, isinstance(sizes[-1], Value)))
            slices.append(slice(offset, offset + size * stride, stride))
        if self.chance(0.3):
            dims = [dim for dim in dims if dim != (1, False)] or dims
        text = f"[{listed(offsets)}] [{listed(sizes)}] [{listed(strides)}]"
        return text, tuple(slices), with_dims(x, dims)

    def extract_slice(self, x, window=None):
        text, slices, like = window or self.window(x)
        text = f"tensor.extract_slice {x}{text} : {x.type} to $"
        return self.move(text, like, lambda a: a[slices].reshape(like.shape), x)

    def insert_slice(self, x):
        text, slices, like = window = self.window(x)
        if self.chance(0.3):
            part = self.flip(self.extract_slice(x, window))
        else:
            part = self.partner(like, max(x.slack, ANY_NAN))
        text = f"tensor.insert_slice {part} into {x}{text} : {part.type} into $"
        return self.move(text, x, lambda a, b: replaced(a, slices, b), x, part)

    def concat(self, x):
        axis, parts = self.axis(x), [x]

        def add():
            like = resized(x, axis, self.other_size(x, axis)) if self.chance(0.6) else x
            parts.insert(self.between(0, len(parts)), self.partner(like, ROUNDED))

        self.repeat(add, 1, 3, 0.4)
        return self.joined(parts, axis)

    def joined(self, parts, axis):
        like = resized(parts[0], axis, sum(part.shape[axis] for part in parts))
        text = f"tensor.concat dim({axis}) {listed(parts)} : ({listed(x.type for x in parts)}) -> $"
        return self.move(text, like, lambda *arrays: np.concatenate(arrays, axis), *parts)

    def pieces(self, like, depth=2, seam=None):
        """A tensor that is joined from parts, each of which may be cut in a way of its own.

        The parts meet along `seam`, if one is given.
        """

        def part(axis, size):
            shaped = resized(like, axis, size)
            if depth and self.chance(0.8 if seam is not None else 0.15 * depth):
                return self.together(lambda: self.pieces(shaped, depth - 1))
            return self.source(shaped)

        kind = self.pick(("halves", "alternate") * 3 + ("cut", "insert", "pad"))
        last = len(like.shape) - 1
        axis = last if kind == "alternate" or not self.chance(0.4) else self.axis(like)
        axis = axis if seam is None else seam
        whole = like.shape[axis]
        if kind == "alternate" and axis == last and whole % 2 == 0:
            return self.interleaved(part(axis, whole // 2), part(axis, whole // 2))
        kind = kind if seam is None or self.chance(0.3) else "halves"
        if kind == "insert" or whole < 2:
            return self.insert_slice(self.source(like))
        size = self.between(1, whole - 1) if kind == "cut" or self.chance(0.2) else whole // 2
        if kind != "pad":
            return self.joined([part(axis, size), part(axis, whole - size)], axis)
        amounts, low = [(0, 0)] * len(like.shape), self.between(0, whole - size)
        amounts[axis] = (low, whole - size - low)
        return self.padded(part(axis, size), amounts, 0)

    def pad(self, x):
        choices = (
            (0, 0, 0, 1, 2, 3, 8, 33) if len(x.shape) < 3 and prod(x.shape) < 600 else (0, 0, 1)
        )
        amounts = [(self.pick(choices), self.pick(choices)) for _ in x.shape]
        return self.padded(x, amounts, self.dynamism / 4)

    def padded(self, x, amounts, dynamism):
        like, sides = x, ([], [])
        for dim, pair in enumerate(amounts):
            for side, amount in zip(sides, pair):
                side.append(self.runtime(amount) if (unknown := self.chance(dynamism)) else amount)
                like = resized(like, dim, like.shape[dim] + amount, unknown or None)
        filler = self.scalar(x.element)
        result, place = (
            self.fresh(like, max(x.slack, filler.slack)),
            self.items([INDEX] * len(amounts)),
        )
        opening = f"{result} = tensor.pad {x} low[{listed(sides[0])}] high[{listed(sides[1])}]"
        with self.region(opening, f"}} : {x.type} to {like.type}") as block:
            self.line(f"^bb0({declared(place)}):")
            if x.element in INTEGERS and self.chance(0.15):
                filler = self.converted(self.pick(place), x.element)
            self.line(f"tensor.yield {typed(filler)}")

        def meaning(array):
            self.bind(place, np.indices(like.shape))
            block()
            inside = tuple(slice(low, low + size) for (low, _), size in zip(amounts, x.shape))
            return replaced(np.broadcast_to(self.get(filler), like.shape), inside, array)

        return self.define(result, meaning, x)

    def reshaped(self, text, x, like):
        return self.move(text, like, lambda array: array.reshape(like.shape), x)

    def collapse(self, x):
        if len(x.shape) < 2:
            return None
        dims, at = dims_of(x), self.between(0, len(x.shape) - 2)
        dims[at : at + 2] = [(x.shape[at] * x.shape[at + 1], bool({at, at + 1} & x.dynamic))]
        text = f"tensor.collapse_shape {x} {_groups(len(dims), at)} : {x.type} into $"
        return self.reshaped(text, x, with_dims(x, dims))

    def factors(self, size):
        inner = self.pick([n for n in range(1, min(size, 130) + 1) if size % n == 0] or [2])
        return size // inner, inner

    def expand(self, x):
        if len(x.shape) == MAX_RANK:
            return None
        dims, at = dims_of(x), self.axis(x)
        pair, side = list(self.factors(x.shape[at])), self.between(0, 1)
        pair = pair[::-1] if side else pair
        dims[at : at + 1] = [(size, at in x.dynamic and side == n) for n, size in enumerate(pair)]
        sizes = [self.size(x, d) if d in x.dynamic else n for d, n in enumerate(x.shape)]
        if at in x.dynamic and self.chance(0.5):
            pair[side] = self.op("arith.divui", sizes[at], self.index(pair[1 - side]))
        elif at in x.dynamic:
            pair[side] = self.runtime(pair[side])
        sizes[at : at + 1] = pair
        groups = _groups(len(x.shape), at)
        text = f"tensor.expand_shape {x} {groups} output_shape [{listed(sizes)}] : {x.type} into $"
        return self.reshaped(text, x, with_dims(x, dims))

    def reshape(self, x):
        if x.dynamic:
            return self.reshaped(f"tensor.cast {x} : {x.type} to $", x, x.but(dynamic=frozenset()))
        shape = [prod(x.shape)]
        for _ in range(self.between(0, 2)):
            shape[:1] = self.factors(shape[0])
        if self.chance(0.3):
            return self.reshaped_at_run_time(x, shape)
        like = Value("i64", (len(shape),))
        sizes = self.emit(f"arith.constant dense<{shape}> : $", like, lambda: np.array(shape))
        text = f"tensor.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> $"
        return self.reshaped(text, x, x.but(shape=tuple(shape)))

    def reshaped_at_run_time(self, x, shape):
        def size(number):
            if self.chance(0.3) and "stale" not in self.without:
                return self.total(number)
            return self.index_cast(self.maybe_runtime(number, 0.5), "i32")

        items, like = [size(number) for number in shape], Value("i32", (len(shape),))
        sizes = self.emit(f"tensor.from_elements {listed(items)} : $", like, lambda: shape)
        text = f"tensor.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> $"
        x = self.reshaped(text, x, with_dims(x, [(number, True) for number in shape]))
        return self.reshape(x) if self.chance(0.7) else x  # A cast, so that it can be returned.

    def copy(self, x):
        if self.dynamism and not x.dynamic:
            like = x.but(dynamic=frozenset({self.axis(x)}))
            return self.reshaped(f"tensor.cast {x} : {x.type} to $", x, like)
        if x.element == "i1" or x.slack > EXACT or not self.chance(0.5):
            return self.structured(self.pick(("linalg.copy", "hfusion.load")), x, np.array, x)
        others = {8: ("i8", "f8E5M2"), 16: ("i16", "f16", "bf16"), 32: ("i32", "f32"), 64: ("i64",)}
        like = x.but(element=self.pick(others[width(x.element)]))
        return self.structured(
            "hfusion.bitcast", like, lambda a: a.view(like.dtype), x, slack=EXACT
        )

    def extract(self, x, place):
        text = f"tensor.extract {x}[{listed(place)}] : {x.type}"
        return self.move(text, Value(x.element), lambda array, *at: array[at], x, *place)

    def element(self, x):
        """Read one element, and put it in another place or in all."""
        if 0 in x.shape:
            return None

        def place():
            return [self.maybe_runtime(self.between(0, size - 1), 0.3) for size in x.shape]

        item = self.extract(x, place())
        if not self.chance(0.5):
            return self.filled(x, item)
        text = f"tensor.insert {item} into {x}[{listed(at := place())}] : $"
        return self.move(text, x, lambda array, new, *at: replaced(array, at, new), x, item, *at)


def _groups(rank, pair):
    return [[dim, dim + 1] if dim == pair else [dim + (dim > pair)] for dim in range(rank)]
