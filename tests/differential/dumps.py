"""Random kernels in the form that Triton-Ascend gives them: tiles, masks and pointers."""

from contextlib import contextmanager
from dataclasses import dataclass
from math import prod

from differential.builder import ELEMENTS, ROUNDED, Value, is_float, listed, typed
from differential.moves import resized
from differential.oracle import Case
from differential.tensors import Graph

ATTRIBUTES = (
    " attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64,"
    ' global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"}'
)
GRID_ARGUMENTS = ("%nx", "%ny", "%nz", "%pid", "%pid_y", "%pid_z")


@dataclass(frozen=True)
class Tile:
    """A view of a pointer, and the layout in its type."""

    name: str
    like: Value
    layout: str

    def type(self, sizes=None):
        return _memref(sizes or self.like.shape, self.like.element, self.layout)


def _memref(sizes, element, layout=""):
    dims = "".join("?x" if isinstance(size, Value) else f"{size}x" for size in sizes)
    return f"memref<{dims}{element}{layout}>"


def _strides(shape):
    return [prod(shape[dim + 1 :]) for dim in range(len(shape))]


class Kernel(Graph):
    def __init__(self, random):
        super().__init__(random)
        self.dynamism, self.volume = 0, self.pick((64, 600, 600, 2100))
        self.grid, self.trips = self.pick((1, 2, 3)), 1
        self.slot = self.emit("arith.index_cast %pid : i32 to index", "index")
        self.tiles, self.declarations = [], []

    def new_shape(self):
        if self.chance(0.3):
            return tuple(max(1, size) for size in super().new_shape()[:3])
        shape = [self.pick([n for n in (2, 8, 16, 32, 64, 128, 256, 1024) if n <= self.volume])]
        for _ in range(self.pick((0, 1, 1, 2))):
            sizes = [n for n in (1, 2, 4, 8, 16, 32) if n * prod(shape) <= self.volume]
            shape.insert(self.between(0, len(shape)), self.pick(sizes))
        return tuple(shape)

    def tile(self, like, values=None, is_stored=False):
        """A view of a new pointer. No two programs or trips share an element."""
        order, strides = list(range(len(like.shape))), [0] * len(like.shape)
        if self.chance(0.12):
            self.random.shuffle(order)
        span = self.pick((1,) * 9 + (2, 3))
        for dim in reversed(order):
            strides[dim] = span
            span = span * like.shape[dim] + self.pick((0, 0, 0, 1, 8))
        back, apart = 0, True
        if self.chance(0.1):
            dim = self.pick(order)
            back, strides[dim] = strides[dim] * (like.shape[dim] - 1), -strides[dim]
        elif not is_stored and self.chance(0.1):
            strides[self.pick(order)], apart = self.pick((0, 1)), False
        start, pointer = self.pick((0, 0, 1, 5, 32)), self.argument(Value("", like.element), values)
        self.arguments[-1] = f"{pointer}: memref<?x{like.element}>"
        size = start + span * self.grid * self.trips
        self.inputs[-1] = (like.element, (size,), self.inputs[-1][2])
        offset = self.op("arith.muli", self.slot, self.index(span))
        offset = self.op("arith.addi", offset, self.index(start + back))
        # A stride in a type must not be 0, and one known only at run time must not be negative.
        given = [
            self.runtime(n) if n == 0 or (n > 0 and self.chance(0.05 if n == 1 else 0.25)) else n
            for n in strides
        ]
        shown = listed("?" if isinstance(stride, Value) else stride for stride in given)
        tile = Tile(self.name(), like, f", strided<[{shown}], offset: ?>")
        self.line(
            f"{tile.name} = memref.reinterpret_cast {pointer} to offset: [{offset}], "
            f"sizes: {list(like.shape)}, strides: [{listed(given)}] : "
            f"memref<?x{like.element}> to {tile.type()}"
        )
        if values is None and apart:
            self.tiles.append(tile)
        return tile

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

    def masked(self, tile, offsets, sizes, layout=None):
        name, part = self.name(), Tile("", tile.like, layout or tile.layout)
        window = _window(offsets, sizes)
        types = f"{tile.type()} to {part.type(sizes)}"
        self.line(f"{name} = memref.subview {tile.name}{window} : {types}")
        return name, part.type(sizes)

    def load(self, tile, may_mask=True):
        like = tile.like
        local = Tile(self.name(), like, "")
        self.line(f"{local.name} = memref.alloc() : {local.type()}")
        sides = [(tile.name, tile.type()), (local.name, local.type())]
        if may_mask and self.chance(0.55):
            offsets, sizes = self.mask(like.shape)
            other = typed(self.scalar(like.element))
            fill = f"linalg.fill ins({other}) outs({local.name} : {local.type()})"
            short = [
                self.emit(f"arith.cmpi slt, {size}, {self.index(whole)} : index", "i1")
                for size, whole in zip(sizes, like.shape)
                if isinstance(size, Value)
            ]
            if short and all(isinstance(a, Value) or a == b for a, b in zip(sizes, like.shape)):
                while len(short) > 1:
                    short[-2:] = [self.op("arith.ori", *short[-2:])]
                with self.region(f"scf.if {short[0]}", "} {hivm.unlikely_condition}"):
                    self.line(fill)
            else:
                self.line(fill)
            layout = f", strided<{_strides(like.shape)}{', offset: ?' * any(offsets)}>"
            sides = [self.masked(tile, offsets, sizes), self.masked(local, offsets, sizes, layout)]
        (source, source_type), (target, target_type) = sides
        self.line(f"memref.copy {source}, {target} : {source_type} to {target_type}")
        text = f"bufferization.to_tensor {local.name} restrict writable : {local.type()}"
        return self.emit(text, like, slack=like.slack)

    def source(self, like, values=None):
        if like.element == "i1":
            return self.comparison(self.source(like.but(element="i8")))
        if not like.shape or 0 in like.shape:
            return self.constant(like) if values is None else self.splat(like, 0)
        return self.load(self.tile(like.but(slack=0), values), may_mask=values is None)

    def store(self, x):
        if 0 in x.shape:
            return None
        if x.element == "i1":
            x = self.converted(x, "i8")
        found = [tile for tile in self.tiles if tile.like.type == x.type and x.slack < ROUNDED]
        tile = self.pick(found) if found and self.chance(0.4) else self.tile(x, None, True)
        name, type, part = tile.name, tile.type(), x
        if self.chance(0.5):
            offsets, sizes = self.mask(x.shape)
            dynamic = frozenset(dim for dim, size in enumerate(sizes) if isinstance(size, Value))
            like = x.but(shape=tuple(sizes), dynamic=dynamic)
            text = f"tensor.extract_slice {x}{_window(offsets, sizes)} : {x.type} to $"
            part, (name, type) = self.emit(text, like), self.masked(tile, offsets, sizes)
        self.line(
            f"bufferization.materialize_in_destination {part} in writable {name} : "
            f"({part.type}, {type}) -> ()"
        )
        if x.slack == ROUNDED:
            self.tiles.remove(tile)
        return self.load(tile).but(slack=x.slack) if self.chance(0.2) else None

    def flip(self, x):
        if self.chance(0.5):
            return super().flip(x)
        name, axis = f"@triton_flip_{self.count}", self.splat(Value("", "i64"), self.axis(x))
        self.declarations.append(f"func.func private {name}({x.type}, i64) -> {x.type}\n")
        return self.emit(f"func.call {name}({x}, {axis}) : ($, i64) -> $", x, x)

    def gather(self, x):
        if 0 in x.shape or self.chance(0.6):
            return super().gather(x)
        axis, name = self.axis(x), f"@triton_gather_{self.count}"
        like = resized(x, axis, self.other_size(x, axis))
        index = self.source(like.but(element="i32"), (0, x.shape[axis] - 1))
        types = f"({x.type}, {index.type}, i32) -> {like.type}"
        self.declarations.append(f"func.func private {name}{types}\n")
        axis = self.splat(Value("", "i32"), axis)
        return self.emit(f"func.call {name}({x}, {index}, {axis}) : {types}", like, x)

    def body(self, kinds):
        self.pool.append(self.new_tensor(self.pick(ELEMENTS)))
        for _ in range(self.pick((1, 1, 1, 2))):
            self.grow(self.pick((0, 1, 1, 1, 2, 3)), kinds)
            if again := self.store([x for x in self.pool if x.shape][-1]):
                self.pool.append(again)

    def looped(self, kinds):
        """The body in a loop over tiles, which may carry a running result."""
        self.trips, counter = self.between(1, 4), Value(self.name(), "index")
        stop = (self.runtime if self.chance(0.6) else self.index)(self.trips)
        opening = f"scf.for {counter} = {self.index(0)} to {stop} step {self.index(1)}"
        first = self.op("arith.muli", self.slot, self.index(self.trips))
        total = Value(self.name(), self.pick(("f32", "f16", "i32")), self.new_shape())
        carries, carried = self.chance(0.5), total.but(name=self.name())
        if carries:
            init = self.constant(total)
            opening = f"{total} = {opening} iter_args({carried} = {init}) -> ({total.type})"
        with self.region(opening):
            self.slot = self.op("arith.addi", first, counter)
            if not carries or self.chance(0.3):
                self.body(kinds)
            if carries:
                item = self.same_type(self.source(total))
                result = self.op(self.combiner(total.element), carried, item)
                self.line(f"scf.yield {typed(result)}")
        self.slot = first
        if carries:
            self.store(total.but(slack=int(is_float(total.element))))

    @contextmanager
    def region(self, opening, closing="}"):
        tiles = list(self.tiles)
        with super().region(opening, closing):
            yield
        self.tiles = tiles


def _window(offsets, sizes):
    return f"[{listed(offsets)}] [{listed(sizes)}] [{listed(1 for _ in sizes)}]"


def triton(random):
    kernel = Kernel(random)
    kinds = kernel.MOVES + kernel.COMPUTATIONS * kernel.pick((0, 2, 4))
    (kernel.looped if kernel.chance(0.35) else kernel.body)(kinds)
    runtime = ["%lock: memref<?xi8>", "%workspace: memref<?xi8>"]
    kernel.arguments = [*runtime, *kernel.arguments, *(f"{name}: i32" for name in GRID_ARGUMENTS)]
    text = kernel.function(attributes=ATTRIBUTES) + "".join(kernel.declarations)
    ub_bytes = kernel.machine()["ub_bytes"]
    return Case(text, tuple(kernel.inputs), grid=kernel.grid, ub_bytes=ub_bytes)
