"""A small `tl` in NumPy, which runs a kernel's source as plain Python. It imports no product code.

Floats hold integers, -0 or NaN. Where a result is unspecified, or would depend on the order of a sum
or on whether a product is fused, `Inexact` is raised, so all other results can be compared exactly.
"""

import itertools
import operator
from dataclasses import dataclass, replace
from functools import partial, partialmethod
from types import SimpleNamespace

import ml_dtypes
import numpy as np

_NAMES = ("int8", "int16", "int32", "int64", "uint8", "uint32", "float16", "float32")
TYPES = {name: np.dtype(name) for name in _NAMES} | {"bfloat16": np.dtype(ml_dtypes.bfloat16)}
_ARITHMETIC = ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift")


class Inexact(Exception):
    """A result has more than one right value."""


def _is_float(dtype):
    return dtype.kind not in "biu"


def _require(holds):
    if not np.all(holds):
        raise Inexact


def _require_exact(values):
    _require(~(np.abs(values.astype(float)) >= 2**24))


def _require_numbers(values):
    _require(~np.isnan(values.astype(float)))
    return values


def _scalar(number):
    return Block((np.int32 if -(2**31) <= number < 2**31 else np.int64)(number))


def _data(value):
    return value.data if isinstance(value, Block) else value


def _alike(*values):
    """Arrays of one type. A Python number takes that of the tensors."""
    dtypes = [each.data.dtype for each in values if isinstance(each, Block)] or [TYPES["int32"]]
    return [np.asarray(_data(each)).astype(np.result_type(*dtypes)) for each in values]


def _quotient(a, b):
    return (a - np.fmod(a, b)) // b


def _binary(function, a, b):
    a, b = _alike(a, b)
    result = np.asarray(function(a, b))
    if _is_float(result.dtype):
        _require_exact(result)
        if function is operator.mul:
            _require(np.array_equal(result.astype(float), a.astype(float) * b.astype(float), True))
    return Block(result)


class Block:
    """A tensor or a scalar."""

    def __init__(self, data):
        self.data = np.asarray(data)

    def __bool__(self):
        return bool(self.data)

    def __index__(self):
        return int(self.data)

    def __getitem__(self, index):
        return Block(self.data[index])

    def __invert__(self):
        return Block(~self.data)

    def to(self, dtype):
        data = self.data.astype(float) if _is_float(self.data.dtype) else self.data
        if _is_float(dtype):
            _require(~np.isinf(data.astype(dtype).astype(float)))
        else:
            _require_numbers(data)
        return Block((data if _is_float(dtype) else data.astype(np.int64)).astype(dtype))

    def _apply(self, function, is_reflected, other):
        if isinstance(other, Pointer):
            return NotImplemented
        return _binary(function, *((other, self) if is_reflected else (self, other)))


for _name in (*_ARITHMETIC, "lt", "le", "gt", "ge", "eq", "ne"):
    _function = {"floordiv": _quotient, "mod": np.fmod}.get(_name)
    _function = _function or getattr(operator, f"__{_name}__")
    setattr(Block, f"__{_name}__", partialmethod(Block._apply, _function, False))
    setattr(Block, f"__r{_name}__", partialmethod(Block._apply, _function, True))


class Memory:
    """An array, and how much of it has been reached."""

    def __init__(self, array):
        self.array, self.reached = array.copy(), 0


@dataclass(frozen=True)
class Pointer:
    memory: Memory
    offsets: object = 0

    def __add__(self, more):
        return Pointer(self.memory, self.offsets + np.asarray(_data(more), np.int64))

    def __sub__(self, less):
        return self + -np.asarray(_data(less), np.int64)

    def lanes(self, mask, *values):
        """The mask, then the offsets and the values of the lanes that it leaves."""
        given = (True if mask is None else mask, self.offsets, *values)
        mask, *rest = np.broadcast_arrays(*map(_data, given))
        offsets, *values = (each[mask] for each in rest)
        assert (offsets >= 0).all()
        self.memory.reached = max(self.memory.reached, offsets.max(initial=-1) + 1)
        return mask, offsets, *(each.astype(self.memory.array.dtype) for each in values)


@dataclass(frozen=True)
class BlockPointer:
    base: Pointer
    shape: tuple
    strides: tuple
    offsets: tuple
    block_shape: tuple
    order: tuple

    def advance(self, steps):
        return replace(self, offsets=[int(a) + int(b) for a, b in zip(self.offsets, steps)])

    def pointers(self, checked):
        at = [grid + int(start) for grid, start in zip(np.indices(self.block_shape), self.offsets)]
        inside = [(at[dim] >= 0) & (at[dim] < int(self.shape[dim])) for dim in checked]
        offsets = sum(each * int(stride) for each, stride in zip(at, self.strides))
        return self.base + offsets, np.all(inside, axis=0)


def _load(pointer, mask=None, other=0, boundary_check=(), padding_option=None):
    if isinstance(pointer, BlockPointer):
        pointer, mask = pointer.pointers(boundary_check)
    mask, offsets = pointer.lanes(mask)
    result = np.broadcast_to(_data(other), mask.shape).astype(pointer.memory.array.dtype)
    result[mask] = pointer.memory.array[offsets]
    return Block(result)


def _store(pointer, value, mask=None, boundary_check=()):
    if isinstance(pointer, BlockPointer):
        pointer, mask = pointer.pointers(boundary_check)
    _, offsets, values = pointer.lanes(mask, value)
    assert len(set(offsets.tolist())) == len(offsets)
    pointer.memory.array[offsets] = values


def _atomic(function, pointer, *values, mask=None):
    mask, offsets, *values = pointer.lanes(mask, *values)
    array, olds = pointer.memory.array, []
    for offset, *operands in zip(offsets, *values):
        olds.append(array[offset])
        array[offset] = function(array[offset], *operands)
    if _is_float(array.dtype):
        _require(np.abs(np.array([*olds, *array[offsets]], float)) < 2**23)
    result = np.zeros(mask.shape, array.dtype)
    result[mask] = olds
    return Block(result)


def _summed(function, x, axis=None, reverse=False):
    if _is_float(x.data.dtype):
        _require_exact(np.nansum(np.abs(x.data.astype(float)), axis))
    dtype = x.data.dtype if x.data.itemsize >= 4 else f"{x.data.dtype.kind}4"
    flip = partial(np.flip, axis=axis) if reverse else np.asarray
    return Block(flip(function(flip(x.data), axis, dtype)))


def _total(data, axis, dtype):
    """`np.sum` starts from +0, which would hide a sum of -0."""
    return np.cumsum(data, axis, dtype).take(-1, axis)


def _extreme(function, x, axis=None):
    return Block(_require_numbers(function.reduce(x.data, axis)))


def _scan(x, axis, combine, reverse=False):
    terms = [Block(each) for each in np.moveaxis(x.data, axis, 0)][:: -1 if reverse else 1]
    totals = [each.data for each in itertools.accumulate(terms, combine)]
    return Block(np.stack(totals[:: -1 if reverse else 1], axis))


def _position(function, x, axis, tie_break_left=True):
    data = x.data.astype(float) if _is_float(x.data.dtype) else x.data
    _require_numbers(data)
    last = data.shape[axis] - 1 - function(np.flip(data, axis), axis)
    return Block(np.int32(function(data, axis) if tie_break_left else last))


def _sort(x, descending=False):
    order = np.argsort(x.data.astype(float) if _is_float(x.data.dtype) else x.data)
    return Block(np.take_along_axis(x.data, order[..., :: -1 if descending else 1], -1))


_ATOMICS = {
    **{"add": np.add, "max": max, "min": min, "xchg": lambda old, new: new},
    **{"and": operator.and_, "or": operator.or_, "xor": operator.xor},
    "cas": lambda old, expected, new: new if old == expected else old,
}
_TL = {
    **TYPES,
    **{f"atomic_{name}": partial(_atomic, function) for name, function in _ATOMICS.items()},
    "constexpr": None,
    "arange": lambda start, end: Block(np.arange(start, end, dtype=np.int32)),
    "full": lambda shape, value, dtype: Block(np.full(shape, value, dtype)),
    "static_range": range,
    "load": _load,
    "store": _store,
    "make_block_ptr": BlockPointer,
    "advance": BlockPointer.advance,
    "where": lambda test, a, b: Block(np.where(_data(test), *_alike(a, b))),
    "maximum": partial(_binary, np.fmax),
    "minimum": partial(_binary, np.fmin),
    "abs": lambda x: Block(np.abs(x.data)),
    "broadcast_to": lambda x, shape: Block(np.broadcast_to(x.data, shape)),
    "reshape": lambda x, shape: Block(x.data.reshape(shape)),
    "trans": lambda x: Block(x.data.T),
    "flip": lambda x, dim: Block(np.flip(x.data, dim)),
    "gather": lambda x, index, axis: Block(np.take_along_axis(x.data, index.data, axis)),
    "sum": partial(_summed, _total),
    "cumsum": partial(_summed, np.cumsum),
    "max": partial(_extreme, np.fmax),
    "min": partial(_extreme, np.fmin),
    "xor_sum": lambda x, axis=None: Block(np.bitwise_xor.reduce(x.data, axis)),
    "argmax": partial(_position, np.argmax),
    "argmin": partial(_position, np.argmin),
    "associative_scan": _scan,
    "sort": _sort,
}


def run(source, inputs, grid):
    """Launch the function `kernel`. Gives, for each input, its `Memory` or else the number."""
    tl = SimpleNamespace(**_TL)
    names = {"tl": tl, "jit": lambda f: f, "range": lambda *bounds: map(_scalar, range(*bounds))}
    exec(source, names)
    given = [Memory(each) if isinstance(each, np.ndarray) else each for each in inputs]
    arguments = [Pointer(each) if isinstance(each, Memory) else _scalar(each) for each in given]
    tl.num_programs = lambda axis: _scalar(grid[axis])
    with np.errstate(all="ignore"):
        for point in itertools.product(*map(range, reversed(grid))):
            tl.program_id = lambda axis, point=point: _scalar(point[-1 - axis])
            names["kernel"](*arguments)
    return given
