"""The benchmark programs at any shape and type, as tensor functions or as Triton kernels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Shape = tuple[int, ...]

_ELEMENT_BYTES = {"i8": 1, "i16": 2, "f16": 2, "bf16": 2, "i32": 4, "f32": 4, "i64": 8}
_TRITON_ATTRIBUTES = (
    'SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", '
    'mix_mode = "aiv", parallel_mode = "simd"'
)


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    element: str

    @property
    def sizes(self) -> str:
        return "x".join([*map(str, self.shape), self.element])

    @property
    def type(self) -> str:
        return f"tensor<{self.sizes}>"

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * _ELEMENT_BYTES[self.element]

    def resized(self, axis: int, size: int) -> Shape:
        shape = list(self.shape)
        shape[axis] = size
        return tuple(shape)

    def __str__(self) -> str:
        return self.name


def _typed(*values: Value) -> str:
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


def _strides(shape: Shape) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


class Program:
    """Builds the text of a function, one op for each call."""

    def __init__(self, name: str):
        self.name = name
        self.inputs: list[Value] = []
        self.results: Sequence[Value] = ()
        self._lines: list[str] = []

    @property
    def title(self) -> str:
        return f"{self.name} {(self.inputs or self.results)[0].sizes}"

    @property
    def bytes(self) -> int:
        """The size of all inputs and results."""
        return sum(value.bytes for value in (*self.inputs, *self.results))

    def input(self, shape: Shape, element: str) -> Value:
        self.inputs.append(Value(f"%t{len(self.inputs)}", shape, element))
        return self.inputs[-1]

    def returning(self, *results: Value) -> "Program":
        self.results = results
        return self

    def constant(self, value: float, element: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = arith.constant {value} : {element}")
        return name

    def op(self, text: str, shape: Shape, element: str) -> Value:
        """Add an op. `$` in its text stands for the type of its result."""
        result = Value(f"%v{len(self._lines)}", shape, element)
        self._lines.append(f"{result} = {text.replace('$', result.type)}")
        return result

    def outs(self, shape: Shape, element: str) -> str:
        return f"outs({_typed(self.op('tensor.empty() : $', shape, element))})"

    def binary(self, function: str, a: Value, b: Value) -> Value:
        head = f"linalg.elemwise_binary {{fun = #linalg.binary_fn<{function}>}}"
        text = f"{head} ins({_typed(a, b)}) {self.outs(a.shape, a.element)} -> $"
        return self.op(text, a.shape, a.element)

    def interleave(self, a: Value, b: Value) -> Value:
        shape = a.resized(-1, 2 * a.shape[-1])
        return self.op(f"hfusion.interleave {_typed(a, b)} -> $", shape, a.element)

    def channel(self, x: Value, channel: int) -> Value:
        text = f"hfusion.deinterleave {x} channel<{channel}> : {x.type} -> $"
        return self.op(text, x.resized(-1, x.shape[-1] // 2), x.element)

    def flip(self, x: Value, axis: int) -> Value:
        text = f"hfusion.flip {_typed(x)} flip_axis = {axis % len(x.shape)} -> $"
        return self.op(text, x.shape, x.element)

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        shape = tuple(x.shape[axis] for axis in order)
        operands = f"ins({_typed(x)}) {self.outs(shape, x.element)}"
        return self.op(f"linalg.transpose {operands} permutation = {list(order)}", shape, x.element)

    def columns(self, x: Value, start: int, count: int) -> Value:
        shape, rank = x.resized(-1, count), len(x.shape)
        window = f"{[0] * (rank - 1) + [start]} {list(shape)} {[1] * rank}"
        return self.op(f"tensor.extract_slice {x}{window} : {x.type} to $", shape, x.element)

    def concat(self, parts: Sequence[Value], axis: int) -> Value:
        first = parts[0]
        names, types = _typed(*parts).split(" : ")
        text = f"tensor.concat dim({axis % len(first.shape)}) {names} : ({types}) -> $"
        return self.op(text, first.resized(axis, sum(x.shape[axis] for x in parts)), first.element)

    def rotate(self, x: Value, y: Value, cos: Value, sin: Value) -> tuple[Value, Value]:
        return (
            self.binary("sub", self.binary("mul", x, cos), self.binary("mul", y, sin)),
            self.binary("add", self.binary("mul", y, cos), self.binary("mul", x, sin)),
        )

    def function(self) -> str:
        """A function on whole tensors, which the compiler must tile."""
        arguments = ", ".join(f"{x}: {x.type}" for x in self.inputs)
        types = ", ".join(x.type for x in self.results)
        body = [*self._lines, f"return {_typed(*self.results)}"]
        return _function(f"@main({arguments}) -> ({types})", body)

    def kernel(self) -> str:
        """The same in Triton-Ascend's calling convention, which both compilers take."""
        arguments = ["%lock: memref<?xi8>", "%workspace: memref<?xi8>"]
        body: list[str] = []

        def view(x: Value) -> str:
            strides = _strides(x.shape)
            pointer, window = f"memref<?x{x.element}>", f"memref<{x.sizes}, strided<{strides}>>"
            arguments.append(f"{x}_pointer: {pointer}")
            body.append(
                f"{x}_view = memref.reinterpret_cast {x}_pointer to offset: [0], "
                f"sizes: {list(x.shape)}, strides: {strides} : {pointer} to {window}"
            )
            return window

        for x in self.inputs:
            window, local = view(x), f"memref<{x.sizes}>"
            body += [
                f"{x}_local = memref.alloc() : {local}",
                f"memref.copy {x}_view, {x}_local : {window} to {local}",
                f"{x} = bufferization.to_tensor {x}_local restrict writable : {local}",
            ]
        body += self._lines
        for x in self.results:
            window = view(x)
            body.append(
                f"bufferization.materialize_in_destination {x} in writable {x}_view "
                f": ({x.type}, {window}) -> ()"
            )
        arguments += [f"%grid{i}: i32" for i in range(6)]
        head = f"@kernel({', '.join(arguments)}) attributes {{{_TRITON_ATTRIBUTES}}}"
        return _function(head, [*body, "return"])


def _function(head: str, body: Sequence[str]) -> str:
    return "\n  ".join([f"func.func {head} {{", *body]) + "\n}\n"


def interleave(shape: Shape, element: str) -> Program:
    p = Program("interleave")
    return p.returning(p.interleave(p.input(shape, element), p.input(shape, element)))


def deinterleave(shape: Shape, element: str) -> Program:
    p = Program("deinterleave")
    x = p.input(shape, element)
    return p.returning(p.channel(x, 0), p.channel(x, 1))


def flip(shape: Shape, element: str, axis: int = -1) -> Program:
    p = Program("flip" if axis == -1 else f"flip axis {axis}")
    return p.returning(p.flip(p.input(shape, element), axis))


def gather(shape: Shape, element: str, count: int, axis: int = -1, index: str = "i32") -> Program:
    p = Program(f"gather {count}" + ("" if axis == -1 else f" on axis {axis}") + " of")
    x = p.input(shape, element)
    at = p.input(x.resized(axis, count), index)
    operands = f"ins({_typed(x, at)}) {p.outs(at.shape, element)}"
    text = f"hfusion.gather {operands} axis = {axis % len(shape)} -> $"
    return p.returning(p.op(text, at.shape, element))


def transpose(shape: Shape, element: str, order: Sequence[int] = (1, 0)) -> Program:
    p = Program("transpose" if len(shape) == 2 else f"transpose {list(order)}")
    return p.returning(p.transpose(p.input(shape, element), order))


def broadcast(shape: Shape, element: str, axis: int) -> Program:
    p = Program(f"broadcast to {shape[axis]} on axis {axis} of")
    x = p.input(shape[:axis] + shape[axis + 1 :], element)
    text = f"linalg.broadcast ins({_typed(x)}) {p.outs(shape, element)} dimensions = [{axis}]"
    return p.returning(p.op(text, shape, element))


def arange(shape: Shape, element: str) -> Program:
    p = Program("arange")
    offset = p.constant(5, "index")
    strides = ", ".join(p.constant(stride, "index") for stride in _strides(shape))
    text = f"hfusion.arange offset[{offset}] strides[{strides}] {p.outs(shape, element)} -> $"
    return p.returning(p.op(text, shape, element))


def concat(rows: Shape, element: str, widths: Sequence[int]) -> Program:
    p = Program(f"concat {'+'.join(map(str, widths))} from")
    return p.returning(p.concat([p.input((*rows, width), element) for width in widths], -1))


def pad(shape: Shape, element: str, low: Shape, high: Shape) -> Program:
    p = Program(f"pad {list(low)} {list(high)}")
    x, zero = p.input(shape, element), p.constant(0.0 if "f" in element else 0, element)
    indices = ", ".join(f"%i{axis}: index" for axis in range(len(shape)))
    region = f"{{ ^bb0({indices}): tensor.yield {zero} : {element} }}"
    text = f"tensor.pad {x} low{list(low)} high{list(high)} {region} : {x.type} to $"
    return p.returning(p.op(text, tuple(map(sum, zip(low, shape, high))), element))


def rope_interleaved(shape: Shape, element: str) -> Program:
    p = Program("RoPE, interleaved")
    x = p.input(shape, element)
    even, odd = p.channel(x, 0), p.channel(x, 1)
    cos, sin = p.input(even.shape, element), p.input(even.shape, element)
    return p.returning(p.interleave(*p.rotate(even, odd, cos, sin)))


def rope_halves(shape: Shape, element: str) -> Program:
    p = Program("RoPE, halves")
    x, half = p.input(shape, element), shape[-1] // 2
    low, high = p.columns(x, 0, half), p.columns(x, half, half)
    cos, sin = p.input(low.shape, element), p.input(low.shape, element)
    return p.returning(p.concat(p.rotate(low, high, cos, sin), -1))


def _repeated(name: str, count: int, step: Callable[[Program, Value, int], Value]) -> Program:
    p = Program(name)
    x = p.input((64, 64), "i32")
    for i in range(count):
        x = step(p, x, i)
    return p.returning(x)


def arithmetic_chain(ops: int) -> Program:
    def step(p: Program, x: Value, i: int) -> Value:
        return p.binary(("add", "mul", "sub")[i % 3], x, p.inputs[0])

    return _repeated("chain of arithmetic", ops, step)


def mixed_chain(ops: int) -> Program:
    def step(p: Program, x: Value, i: int) -> Value:
        if i % 2:
            return p.binary("add", x, p.inputs[0])
        return p.transpose(x, (1, 0)) if i % 4 else p.flip(x, -1)

    return _repeated("chain of flips, transposes and adds", ops, step)


def arithmetic_diamonds(ops: int) -> Program:
    """Each value is read twice, so fusion that shares nothing doubles the code at each step."""

    def step(p: Program, x: Value, _: int) -> Value:
        first = p.inputs[0]
        return p.binary("sub", p.binary("mul", x, first), p.binary("add", x, first))

    return _repeated("diamonds of arithmetic", ops // 3, step)


def moving_diamonds(ops: int) -> Program:
    """Each value is read at two places, so that sharing equal reads does not help either."""

    def step(p: Program, x: Value, i: int) -> Value:
        return p.binary("add", x, p.transpose(x, (1, 0)) if i % 2 else p.flip(x, -1))

    return _repeated("diamonds of flips and transposes", ops // 2, step)


def butterflies(ops: int) -> Program:
    """The stages of a Walsh-Hadamard transform: a result depends on a whole row."""

    def step(p: Program, x: Value, _: int) -> Value:
        low, high = p.columns(x, 0, 32), p.columns(x, 32, 32)
        return p.interleave(p.binary("add", low, high), p.binary("sub", low, high))

    return _repeated("butterflies", ops // 5, step)
