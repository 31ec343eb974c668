"""Random Triton kernels, as Python source. They have no bugs, so a warning is a failure too."""

import linecache
import os
import warnings
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

import hfusion_xdsl as hx
from differential import kernels_oracle
from differential.case import Case, Failure, stage
from differential.kernels_memory import Accesses
from differential.kernels_source import FLOATS, Counter, converted, placed
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.language import al, bl, jit, tl

_COMBINERS = {
    "larger": "tl.maximum(a, b)",
    "added": "a + b",
    "last_positive": "tl.where(b > 0, b, a)",
}
_TARGETS = (
    *({}, {"register_bytes": 128}, {"register_bytes": 512}, {"ub_bytes": 32768}),
    *({"vector_registers": 24}, {"vector_registers": 16}),
)
_SIMPLE = ("load", "elementwise", "elementwise", "elementwise", "store", "update", "reload")
_SPECIAL = ("reduction", "reduction", "argmax", "scan", "sort", "move", "atomic", "in_place")
_CONTROL = ("for_loop", "for_loop", "for_loop", "while_loop", "branch", "branch", "early_return")


def kernel_of(source, file="<kernel>"):
    """The function `kernel` that `source` defines. The tracer reads its text from `linecache`."""
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), names := {"jit": jit, "tl": tl, "al": al, "bl": bl})
    return names["kernel"]


@dataclass(frozen=True, eq=False, repr=False)
class KernelCase(Case):
    """`program` is Python. An input is an array or an integer."""

    def check(self, extras=()):
        options = {"target": replace(hx.A5, **self.target)}
        with collect_remarks(), warnings.catch_warnings(action="ignore"):
            with stage("source"):
                kernel = kernel_of(self.program)
            launch = self._launch(kernel, "tensor", options)
            with stage("compile", may_refuse=True):
                launch.executable.at("a5")
            for level in ("loops", "a5") if "unfused" in extras else ("a5",):
                self._launch(kernel, level, options)
        if "vendor" in extras and not self.target:
            from support import vendor  # Older releases lack what this imports.

            if fault := vendor.lowering_fault(launch.asm["a5"]):
                raise Failure("vendor", fault)

    def _launch(self, kernel, level, options):
        given = [each.copy() if isinstance(each, np.ndarray) else each for each in self.inputs]
        with stage(level), mock.patch.dict(os.environ, HFUSION_LEVEL=level):
            launch = kernel[self.grid](*given, **options)
        for remark in launch.report.remarks:
            is_overflow = remark.message.startswith("UB overflow")
            if (remark.severity == "warning" and not is_overflow) or "not run" in remark.message:
                raise Failure("warning", str(remark).partition(": ")[2])
        self.compare(level, {f"arg{at}": each for at, each in enumerate(given)})
        return launch


class Kernel(Accesses):
    """Each method that is named in a list above adds a statement."""

    def __init__(self, draw, without):
        super().__init__(draw, without)
        # Swarm testing: each kernel has much of a few statements, so that those meet each other.
        self.special = _SPECIAL + (self.pick((*_SPECIAL, "in_place", "in_place", "scan")),) * 12
        self.control = _CONTROL + (self.pick(_CONTROL),) * 4

    def operand(self, dtype, shape):
        """The text of a value of just this type and shape."""
        found = [value for value in self.values if value.shape == shape]
        value = self.recent(found) if found and not self.chance(0.2) else None
        value = value or super().load(dtype, shape)
        value.is_used = True
        return converted(value.name, value.dtype, dtype)

    def value(self, shapes=None):
        found = [value for value in self.values if shapes is None or value.shape in shapes]
        value = self.recent(found) if found else self.load(shape=self.pick(shapes or self.shapes))
        value.is_used = True
        return value

    def block(self):
        return self.value([shape for shape in self.shapes if shape])

    def load(self, dtype=None, shape=None, tile=None):
        shape = self.pick(self.shapes) if shape is None else shape
        return super().load(dtype or self.pick(self.dtypes), shape, tile)

    def store(self, value=None, tile=None):
        return super().store(value or self.value(), tile)

    def other(self, dtype, within):
        """What may be combined with a value of that type and shape."""
        shape = self.pick([within, *(each for each in self.shapes if each in within)])
        match self.between(0, 5):
            case 0:
                return str(self.pick((1, 2, 3, 7)))
            case 1:
                position = f"({self.pick([*within, 'pid'])} + {self.varying()[0]})"
                own = position[1] if position[1] in within else ""
                return placed(converted(position, "int32", dtype), own, within)
        return placed(self.operand(dtype, shape), shape, within)

    def combined(self, x):
        a, b, dtype = x.name, self.other(x.dtype, x.shape), x.dtype
        forms = ["{a} + {b}", "{a} + {b}", "{b} - {a}", "{a} * 2 + {b}", "tl.where({t}, {a}, {b})"]
        forms += ["tl.maximum({a}, {b}).to(tl.{d})", "tl.minimum({a}, {b}).to(tl.{d})"]
        forms += ["tl.where({a} > {b}, {a} - {b}, tl.abs({a}))"]
        if dtype == "float32":
            forms += ["{a} * {b} + {a}"]
        elif dtype not in FLOATS:
            forms += ["{a} * ({b} | 1)", "{a} ^ {b}", "({a} >> 1) + {b}", "({a} << 2) ^ {b}"]
            forms += ["{a} // (({b} & 7) + 1)", "{a} % (({b} & 7) + 2) + {a}"]
        form = self.pick(forms)
        text = form.format(a=a, b=b, d=dtype, t=self.mask(x.shape) if "{t}" in form else "")
        return f"({text}).to(tl.{dtype})" if dtype == "bfloat16" else text

    def elementwise(self):
        x = self.value()
        if self.chance(0.2):
            shape = self.pick(each for each in self.shapes if x.shape in each)
            text = converted(x.name, x.dtype, dtype := self.pick(self.dtypes))
            if shape != x.shape:
                text = f"tl.broadcast_to({placed(text, x.shape, shape)}, {self.extents(shape)})"
            x = self.assign(text, dtype, shape)
            x.is_used = True
        return self.assign(self.combined(x), x.dtype, x.shape)

    def update(self, x=None):
        x = x or self.value()
        text = self.operand(x.dtype, x.shape) if self.chance(0.2) else self.combined(x)
        self.line(f"{x.name} = {text}")
        x.is_used = False

    def reload(self):
        tile = self.shifted(self.store(), 0.4)
        self.load(tile.array.dtype, tile.shape, tile)

    def in_place(self):
        tile = self.tile(dtype := self.pick(self.dtypes), shape := self.pick(self.shapes), True)
        (x := self.load(dtype, shape, tile)).is_used = True
        x = self.assign(self.combined(x), dtype, shape) if self.chance(0.5) else x
        self.store(x, self.reordered(tile) if self.chance(0.6) else self.shifted(tile, 0.4))

    def _along(self, is_summed=False):
        """A tensor's text, type and shape, and one of its axes."""
        x = self.block()
        dtype = "float32" if is_summed and x.dtype in FLOATS else x.dtype
        return converted(x.name, x.dtype, dtype), dtype, x.shape, self.between(0, len(x.shape) - 1)

    def reduction(self):
        kind = self.pick(("sum", "sum", "max", "min", "xor_sum"))
        text, dtype, shape, axis = self._along("sum" in kind)
        kind = "sum" if kind == "xor_sum" and dtype in FLOATS else kind
        axis, left = (None, "") if self.chance(0.2) else (axis, shape.replace(shape[axis], ""))
        self.assign(f"tl.{kind}({text}, {axis}).to(tl.{dtype})", dtype, left)

    def argmax(self):
        text, _, shape, axis = self._along()
        tie = ", tie_break_left=False" * self.chance(0.25)
        text = f"tl.{self.pick(('argmax', 'argmin'))}({text}, {axis}{tie})"
        self.assign(text, "int32", shape.replace(shape[axis], ""))

    def scan(self):
        text, dtype, shape, axis = self._along(True)
        call = f"cumsum({text}, {axis}"
        if self.chance(0.4):
            call = f"associative_scan({text}, {axis}, {self.pick(_COMBINERS)}"
        call += ", reverse=True" * self.chance(0.25)
        self.assign(f"tl.{call}).to(tl.{dtype})", dtype, shape)

    def sort(self):
        x = self.block()
        if np.prod(self.extents(x.shape)) <= 256:
            self.assign(f"tl.sort({x.name}, descending={self.chance(0.5)})", x.dtype, x.shape)

    def move(self):
        text, dtype, shape, axis = self._along()
        extents = self.extents(shape)
        match self.pick(("flip", "gather", "transpose")[: len(shape) + 1]):
            case "flip":
                text = f"tl.flip({text}, {axis})"
            case "gather":
                index = f"({self.operand('int32', shape)} & 1023) % {extents[axis]}"
                text = f"tl.gather({text}, {index}, {axis})"
            case _:
                text = f"tl.reshape(tl.trans({text}), {extents})"
        self.assign(text, dtype, shape)

    def trips(self):
        """A count, and its greatest value."""
        if self.chance(0.25):
            source = (
                self.operand("int32", "") if self.chance(0.4) else f"(pid + {self.varying()[0]})"
            )
            return f"({source} & 3)", 3
        count = self.pick((2, 0, 1, 2, 3, 3, 4, 5)[: 5 if self.counters else None])
        return self.number(count, 0.65), count

    def for_loop(self):
        carried, (count, most), name = self.carried(), self.trips(), self.name("i")
        forms = [("range({})", 1), ("range({})", 1), ("range({} - 1, -1, -1)", 1)]
        forms += [("range(1, 2 * {}, 2)", 2)] + [("tl.static_range({})", 1)] * (count in "0123")
        form, step = self.pick(forms)
        with self.scope(f"for {name} in {form.format(count)}:", self.tiles):
            if "static" in form:  # On a Python `int`, `~` would not be a logical negation.
                self.line(f"{name} = tl.full((), {name}, tl.int32)")
            self.counters.append(Counter(name, max(most * step - 1, 0), max(most, 1)))
            self.body(carried)

    def far_count(self):
        """A start, an end and a step that span a type or lie at its top, and the trips they make."""
        limit = 2 ** ((bits := self.pick((32, 64))) - 1)
        unit, base = self.pick(((limit // 8, 0), (1, limit - 8)))
        start, end = sorted(base + unit * self.between(-8, 7) for _ in range(2))
        at, step = start, unit * self.between(1, 7)
        for trips in range(17):
            if at >= end:
                return bits, start, end, step, trips
            at = (at + step + limit) % (2 * limit) - limit
        return bits, end - 1, end, 1, 1

    def far_while_loop(self):
        """Its counter may wrap, as Triton's integers do."""
        carried, (bits, start, end, step, trips) = self.carried(), self.far_count()
        self.line(f"{(name := self.name('i'))} = tl.full((), 0, tl.int32)")
        self.line(f"{name}_at = {name}.to(tl.int{bits}) + {self.number(start)}")
        with self.scope(f"while {name}_at < {self.number(end, 0.7)}:", self.tiles):
            self.counters.append(Counter(name, max(trips - 1, 0), max(trips, 1)))
            self.body(carried)
            self.line(f"{name} += 1")
            self.line(f"{name}_at += {self.number(step)}")

    def while_loop(self):
        carried, (count, most), name = self.carried(), self.trips(), self.name("i")
        self.line(f"{name}_end = {count}")
        test = f"({name} < {name}_end)" + (f" & {self.test('')}" if self.chance(0.25) else "")
        self.line(f"{name} = tl.full((), 0, tl.int32)")
        with self.scope(f"while {test}:", self.tiles):
            self.counters.append(Counter(name, max(most - 1, 0), max(most, 1)))
            self.body(carried)
            self.line(f"{name} += 1")

    def branch(self):
        carried = self.carried()
        for opening in [f"if {self.test('')}:"] + ["else:"] * self.chance(0.5):
            with self.scope(opening, self.tiles):
                self.body(carried)

    def early_return(self):
        if not self.counters:
            with self.scope(f"if {self.test('')}:", self.tiles):
                self.body(([], []), least=0)
                self.line("return")

    def carried(self):
        """The values and the pointers that a region is to change."""
        values, pointers = [], []

        def add():
            if (way := self.between(0, 2)) == 0:
                values.append(self.value())
            elif way == 1:
                dtype, shape = self.pick(self.dtypes), self.pick(self.shapes)
                text = f"tl.full({self.extents(shape)}, {self.pick((0, 1))}, tl.{dtype})"
                values.append(self.assign(text, dtype, shape))
            else:
                pointers.append(self.pointer())

        self.repeat(add, 0, 3, 0.55)
        return values, pointers

    def statement(self):
        has_room = self.depth < 3 and len(self.lines) < 14
        control = self.control + ("far_while_loop",) * 4 * (self.has_extremes and self.depth == 1)
        name = self.one_of(_SIMPLE + self.special + control * has_room)
        # A value that is used both in a region and after it.
        outer = self.load() if name in control and self.chance(0.6) else None
        getattr(self, name)()
        if outer:
            self.store(outer)

    def body(self, carried, least=1):
        (values, pointers), first = carried, len(self.values)
        for tile in pointers:
            if tile.array.is_written and tile.is_distinct and self.chance(0.4):
                text = self.operand(tile.array.dtype, tile.shape)
                self.store(self.assign(text, tile.array.dtype, tile.shape), tile)
            else:
                self.load(tile.array.dtype, tile.shape, tile)
        is_top = self.depth == 1
        self.repeat(self.statement, least * (not values), 4 if is_top else 2, 0.3 + 0.3 * is_top)
        for value in values:
            self.update(value)
        for value in self.values[first:]:
            if not value.is_used:
                self.store(value)
        for tile in pointers:
            self.advance(tile)

    def case(self):
        self.body(([], []))
        seed, slabs = self.between(0, 15), {}
        start = ["pid = tl.program_id(0)"] + [
            f"{d} = tl.arange(0, {n})" for d, n in self.sizes.items()
        ]
        start[0] += " + tl.program_id(1) * tl.num_programs(0)" * (len(self.grid) == 2)
        body = "".join(f"{line}\n" for line in [f"    {each}" for each in start] + self.lines)
        slabs_vary = self.chance(0.4)
        for array in self.arrays:
            if (name := f"{array.name}_slab") in body and slabs_vary:
                slabs[name] = array.slab
            else:
                body = body.replace(name, str(array.slab))
        numbers = self.numbers | slabs
        source = "".join(
            f"@jit\ndef {name}(a, b):\n    return {text}\n\n"
            for name, text in _COMBINERS.items()
            if name in body
        )
        source += (
            f"@jit\ndef kernel({', '.join([*(a.name for a in self.arrays), *numbers])}):\n{body}"
        )
        inputs = [self.contents(array, 100 * seed + at) for at, array in enumerate(self.arrays)]
        target = self.pick(_TARGETS) if self.chance(0.25) and "targets" not in self.without else {}
        return _case(source, inputs, list(numbers.values()), self.grid, target)


def _case(source, arrays, numbers, grid, target):
    """Each array ends with the last element that is reached, so a masked lane may lie beyond it."""
    try:
        memories = kernels_oracle.run(source, [*arrays, *numbers], grid)[: len(arrays)]
    except kernels_oracle.Inexact:
        reject()
    ends = [max(memory.reached, 1) for memory in memories]
    inputs = [array[:end].copy() for array, end in zip(arrays, ends)]
    expected = {f"arg{at}": memories[at].array[:end] for at, end in enumerate(ends)}
    has_ties = any(word in source for word in ("max", "min", "sort"))  # Between 0 and -0.
    floats = [key for key, array in expected.items() if array.dtype.kind not in "iu"]
    either_zero = dict.fromkeys(floats if has_ties else (), (0, 0))
    return KernelCase(source, inputs + numbers, expected, either_zero, grid, target=target)


@st.composite
def kernels(draw, without=frozenset()):
    return Kernel(draw, without).case()
