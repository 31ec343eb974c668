"""Random kernels in the form of Triton-Ascend's dumps: tiles, masks and pointers."""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from math import prod

import numpy as np
from hypothesis import strategies as st

from differential import meanings
from differential.builder import ANY_NAN, ELEMENTS, INDEX, ROUNDED, WHOLE, Value, listed, typed
from differential.operands import resized
from differential.tensors import Graph

ATTRIBUTES = (
    "attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64,"
    ' global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"}'
)
GRID_ARGUMENTS = ("%nx", "%ny", "%nz", "%pid", "%pid_y", "%pid_z")
PROGRAM = Value("i32", name="%pid")


@dataclass(frozen=True)
class Tile:
    """A memref. Its sizes are numbers or values."""

    name: str
    element: str
    sizes: tuple
    layout: str = ""
    pointer: str = ""

    def __str__(self):
        return self.name

    @property
    def type(self):
        dims = "".join("?x" if isinstance(size, Value) else f"{size}x" for size in self.sizes)
        return f"memref<{dims}{self.element}{self.layout}>"


class Kernel(Graph):
    FIRST_ARGUMENT = 2

    def __init__(self, draw, without):
        super().__init__(draw, without | {"forall"})
        self.dynamism, self.volume = 0, self.pick((64, 600, 600, 2100))
        self.grid, self.trips = self.pick((1, 2, 3)), 1
        self.slot = self.index_cast(PROGRAM)
        self.tiles, self.declarations = [], []

    def new_shape(self):
        if self.chance(0.3):
            return tuple(max(1, size) for size in super().new_shape()[:3])
        shape = [self.pick(n for n in (2, 8, 16, 32, 64, 128, 256, 1024) if n <= self.volume)]
        for _ in range(self.pick((0, 1, 1, 2))):
            sizes = [n for n in (1, 2, 4, 8, 16, 32) if n * prod(shape) <= self.volume]
            shape.insert(self.between(0, len(shape)), self.pick(sizes))
        return tuple(shape)

    def memory(self, element, shape, values=None):
        pointer, _ = super().memory(element, shape, values)
        self.arguments[pointer.name] = type = f"memref<?x{element}>"
        return pointer, type

    def _loaded(self, number):
        """Programs must not write what others read."""
        return self.argument(Value("i32"), (number, number))

    def tile(self, like, values=None, is_stored=False):
        """A view of a new pointer. No two programs or trips share an element."""
        order, strides = range(len(like.shape)), [0] * len(like.shape)
        span = self.pick((1,) * 9 + (2, 3))
        for dim in self.shuffled(order) if self.chance(0.12) else order[::-1]:
            strides[dim] = span
            span = span * like.shape[dim] + self.pick((0, 0, 0, 1, 8))
        back, apart = 0, True
        if self.chance(0.1):
            dim = self.pick(order)
            back, strides[dim] = strides[dim] * (like.shape[dim] - 1), -strides[dim]
        elif not is_stored and self.chance(0.1):
            strides[self.pick(order)], apart = self.pick((0, 1)), False
        start = self.pick((0, 0, 1, 5, 32))
        pointer, type = self.memory(like.element, (start + span * self.grid * self.trips,), values)
        offset = self.op("arith.muli", self.slot, self.index(span))
        offset = self.op("arith.addi", offset, self.index(start + back))
        # A stride in a type must not be 0, and one known only at run time must not be negative.
        given = [
            self.runtime(n) if n == 0 or (n > 0 and self.chance(0.05 if n == 1 else 0.25)) else n
            for n in strides
        ]
        shown = listed("?" if isinstance(stride, Value) else stride for stride in given)
        layout = f", strided<[{shown}], offset: ?>"
        tile = Tile(self.name(), like.element, like.shape, layout, pointer.name)
        self.line(
            f"{tile} = memref.reinterpret_cast {pointer} to offset: [{offset}], "
            f"sizes: {list(like.shape)}, strides: [{listed(given)}] : {type} to {tile.type}"
        )

        def meaning(array, at):
            steps = [stride * array.itemsize for stride in strides]
            return np.ndarray(like.shape, array.dtype, array.view("u1"), at * array.itemsize, steps)

        if values is None and apart:
            self.tiles.append(tile)
        return self.define(tile, meaning, pointer, offset)

    def mask(self, shape):
        """Offsets and sizes. What is left of a dim shrinks from one program to the next."""
        offsets, sizes = [0] * len(shape), list(shape)
        for dim, whole in enumerate(shape):
            if self.chance(0.5):
                total = self.runtime(self.between(0, whole * self.grid * self.trips))
                done = self.op("arith.muli", self.slot, self.index(whole))
                left = self.op("arith.maxsi", self.op("arith.subi", total, done), self.index(0))
                sizes[dim] = self.op("arith.minsi", left, self.index(whole))
                if self.chance(0.15):
                    offsets[dim] = self.op("arith.subi", self.index(whole), sizes[dim])
            elif self.chance(0.3):
                sizes[dim] = self.between(1, whole)
        return offsets, sizes

    def cut(self, offsets, sizes, array):
        pairs = zip(self.numbers(offsets), self.numbers(sizes))
        return array[tuple(slice(at, at + size) for at, size in pairs)]

    def masked(self, tile, offsets, sizes, layout=None):
        part = replace(tile, name=self.name(), sizes=sizes, layout=layout or tile.layout)
        window = _window(offsets, sizes)
        self.line(f"{part} = memref.subview {tile}{window} : {tile.type} to {part.type}")
        return self.define(part, partial(self.cut, offsets, sizes), tile)

    def fill_short(self, local, sizes):
        """As Triton does: only if a size that is known at run time falls short."""
        other = self.scalar(local.element)

        def fill():
            self.line(f"linalg.fill ins({typed(other)}) outs({typed(local)})")
            self.do(lambda: np.copyto(self.get(local), self.get(other)))

        short = [(size, whole) for size, whole in zip(sizes, local.sizes) if size != whole]
        if not short or not all(isinstance(size, Value) for size, _ in short):
            return fill()
        tests = [self.compare("slt", size, self.index(whole)) for size, whole in short]
        test = reduce(partial(self.op, "arith.ori"), tests)
        self.conditional(test, [fill], closing="} {hivm.unlikely_condition}")

    def load(self, tile, may_mask=True):
        like, local = Value(tile.element, tile.sizes), Tile(self.name(), tile.element, tile.sizes)
        self.line(f"{local} = memref.alloc() : {local.type}")
        source, target = tile, self.define(local, partial(np.zeros, like.shape, like.dtype))
        if may_mask and self.chance(0.55):
            offsets, sizes = self.mask(like.shape)
            self.fill_short(local, sizes)
            strides = [prod(like.shape[dim + 1 :]) for dim in range(len(sizes))]
            layout = f", strided<{strides}{', offset: ?' * any(offsets)}>"
            source = self.masked(tile, offsets, sizes)
            target = self.masked(local, offsets, sizes, layout)
        self.line(f"memref.copy {source}, {target} : {source.type} to {target.type}")
        self.do(lambda: np.copyto(self.get(target), self.get(source)))
        text = f"bufferization.to_tensor {local} restrict writable : {local.type}"
        return self.emit(text, like, lambda: self.get(local))

    def source(self, like, values=None):
        if like.element == "i1":
            return self.comparison(self.source(like.but(element="i8")))
        if not like.shape or 0 in like.shape:
            return self.constant(like) if values is None else self.splat(like, 0)
        value = self.load(self.tile(like, values), may_mask=values is None)
        return value.but(slack=WHOLE) if self.values == "tame" else value

    def store(self, x):
        if 0 in x.shape:
            return
        x = self.converted(x, "i8") if x.element == "i1" else x
        found = [tile for tile in self.tiles if (tile.element, tile.sizes) == (x.element, x.shape)]
        is_in_place = found and x.slack < ROUNDED and self.chance(0.4)
        tile = target = self.pick(found) if is_in_place else self.tile(x, None, True)
        part = x
        if self.chance(0.5):
            offsets, sizes = self.mask(x.shape)
            dynamic = frozenset(dim for dim, size in enumerate(sizes) if isinstance(size, Value))
            text = f"tensor.extract_slice {x}{_window(offsets, sizes)} : {x.type} to $"
            like = x.but(shape=tuple(sizes), dynamic=dynamic)
            part = self.move(text, like, partial(self.cut, offsets, sizes), x)
            target = self.masked(tile, offsets, sizes)
        self.materialize(part, target, target.type)
        if x.slack == ROUNDED:
            self.tiles.remove(tile)
            self.tolerances[tile.pointer] = self.tolerance(x)
        elif self.chance(0.2):
            self.pool.append(self.load(tile).but(slack=ANY_NAN))

    def called(self, name, like, meaning, *operands):
        name, types = f"@triton_{name}_{self.count}", listed(each.type for each in operands)
        self.declarations.append(f"func.func private {name}({types}) -> {like.type}\n")
        return self.move(
            f"func.call {name}({listed(operands)}) : ({types}) -> $", like, meaning, *operands
        )

    def cast(self, name, x, element, sign="i"):
        if not name.startswith("fpto") or element not in ("i8", "i16"):
            return super().cast(name, x, element, sign)
        like = x.but(element=element)

        def low_bits(array):  # Triton's rule: by way of i32, which wraps.
            return meanings.to_integer(array, np.dtype(np.int32)).astype(like.dtype)

        return self.emit(f"arith.{name} {x} : {x.type} to $", like, low_bits, x, slack=ANY_NAN)

    def flip(self, x):
        if not self.chance(0.5):
            return super().flip(x)
        return self.called("flip", x, np.flip, x, self.number("i64", self.axis(x)))

    def gather(self, x):
        if 0 in x.shape or not self.chance(0.4):
            return super().gather(x)
        axis = self.axis(x)
        like = resized(x, axis, self.other_size(x, axis))
        index = self.source(like.but(element="i32"), (0, x.shape[axis] - 1))
        return self.called("gather", like, np.take_along_axis, x, index, self.number("i32", axis))

    def statements(self, kinds):
        def statement():
            self.grow(kinds, 0, 3, 0.6)
            self.store([x for x in self.pool if x.shape][-1])

        self.pool.append(self.new_tensor(self.pick(ELEMENTS)))
        self.repeat(statement, 1, 2, 0.25)

    def looped(self, kinds):
        """The statements in a loop over tiles, which may carry a running result."""
        self.trips, counter = self.between(1, 4), self.fresh(INDEX)
        bounds = [self.index(0), self.maybe_runtime(self.trips, 0.6), self.index(1)]
        first, inits = self.op("arith.muli", self.slot, self.index(self.trips)), []
        if self.chance(0.5):
            like = Value(self.pick(("i32", "f32", "f16")), self.new_shape())
            name = self.combiner(like.element, self.trips)
            inits = [self.term(name, self.constant(like))]

        def body(total=None):
            self.slot = self.op("arith.addi", first, counter)
            if not total or self.chance(0.3):
                self.statements(kinds)
            if total:
                return [
                    self.combined(name, total, self.term(name, self.same_type(self.source(like))))
                ]

        opening = "scf.for {} = {} to {} step {}".format(counter, *bounds)
        results = self.counted(opening, counter, bounds, body, inits)
        self.slot = first
        for result in results:
            self.store(result)

    @contextmanager
    def region(self, opening, closing="}"):
        tiles = list(self.tiles)
        with super().region(opening, closing) as block:
            yield block
        self.tiles = tiles

    def run(self):
        for program in np.arange(self.grid, dtype=np.int32):
            self.bind([PROGRAM], [program])
            super().run()

    def text(self, results):
        own = [f"{name}: {type}" for name, type in self.arguments.items()]
        grid = [f"{name}: i32" for name in GRID_ARGUMENTS]
        arguments = listed(["%lock: memref<?xi8>", "%workspace: memref<?xi8>", *own, *grid])
        function = f"func.func @main({arguments}) {ATTRIBUTES} {{\n{self.body(results)}\n}}\n"
        return function + "".join(self.declarations)


def _window(offsets, sizes):
    return f"[{listed(offsets)}] [{listed(sizes)}] [{listed(1 for _ in sizes)}]"


@st.composite
def dumps(draw, without):
    kernel = Kernel(draw, without)
    kinds = kernel.MOVES + kernel.COMPUTATIONS * kernel.pick((0, 2, 4))
    (kernel.looped if kernel.chance(0.35) else kernel.statements)(kinds)
    return kernel.case(**kernel.machine() | {"grid": kernel.grid, "cores": 1})
