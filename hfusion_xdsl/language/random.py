"""Counter-based random numbers by Philox 4x32 and 4x64, with the same bits as Triton's."""

from math import tau

from . import dtypes
from .casts import cast
from .elementwise import cos, log, maximum, sin, sqrt, umulhi
from .operators import where
from .tracing import fail
from .values import Operand, as_int, as_tensor, tensor

_CONSTANTS = {
    # The multipliers of the two halves of a counter, and the increments of the two keys.
    dtypes.uint32: ((0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)),
    dtypes.uint64: (
        (0xD2E7470EE14C6C93, 0xCA5A826395121157),
        (0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
    ),
}
_SCALES = {32: 4.6566127342e-10, 64: 1.0842020432385337e-19}
"""Just under `2 ** (1 - bits)`, so that the greatest signed integer still maps below 1."""

Four = tuple[tensor, ...]


def philox_impl(
    c0: tensor, c1: tensor, c2: tensor, c3: tensor, k0: Operand, k1: Operand, n_rounds: int = 10
) -> Four:
    """The rounds of Philox on an unsigned counter and key."""
    if c0.dtype not in _CONSTANTS:
        fail(f"Philox works on uint32 or uint64, not {c0.dtype}")
    (first, second), increments = _CONSTANTS[c0.dtype]
    keys = [cast(k0, c0.dtype), cast(k1, c0.dtype)]
    for _ in range(as_int(n_rounds, "n_rounds")):
        high0, high2 = umulhi(c0, first), umulhi(c2, second)
        c0, c1, c2, c3 = high2 ^ c1 ^ keys[0], c2 * second, high0 ^ c3 ^ keys[1], c0 * first
        keys = [key + increment for key, increment in zip(keys, increments)]
    return c0, c1, c2, c3


def philox(
    seed: Operand, c0: Operand, c1: Operand, c2: Operand, c3: Operand, n_rounds: int = 10
) -> Four:
    """Four random words for a counter of four words, each of 32 or 64 bits."""
    if not (key := as_tensor(seed)).dtype.is_int():
        fail(f"the seed must be an integer, not a {key}")
    key, word = cast(key, dtypes.uint64), as_tensor(c0).dtype.primitive_bitwidth
    a, b, c, d = (
        cast(x, dtypes.get_int_dtype(word, False), bitcast=True) for x in (c0, c1, c2, c3)
    )
    return philox_impl(a, b, c, d, key, key >> 32 if word == 32 else 0, n_rounds)


def randint4x(seed: Operand, offset: Operand, n_rounds: int = 10) -> Four:
    """Four random uint32 for each offset."""
    offset = as_tensor(offset)
    high = cast(offset >> 32, dtypes.uint32) if offset.dtype.primitive_bitwidth > 32 else None
    zero = (low := cast(offset, dtypes.uint32)) * 0
    return philox(seed, low, zero if high is None else high, zero, zero, n_rounds)


def randint(seed: Operand, offset: Operand, n_rounds: int = 10) -> tensor:
    """A random uint32 for each offset."""
    return randint4x(seed, offset, n_rounds)[0]


def uint_to_uniform_float(x: tensor) -> tensor:
    """Random bits as a float32 in [0, 1)."""
    if not x.dtype.is_int() or (bits := x.dtype.int_bitwidth) not in _SCALES:
        fail(f"tl.uint_to_uniform_float needs integers of 32 or 64 bits, not {x.dtype}")
    signed = cast(x, dtypes.get_int_dtype(bits, True), bitcast=True)
    return where(signed < 0, ~signed, signed) * _SCALES[bits]


def rand(seed: Operand, offset: Operand, n_rounds: int = 10) -> tensor:
    """A random float32 in [0, 1) for each offset."""
    return uint_to_uniform_float(randint(seed, offset, n_rounds))


def rand4x(seed: Operand, offsets: Operand, n_rounds: int = 10) -> Four:
    """Four random float32 in [0, 1) for each offset."""
    return tuple(map(uint_to_uniform_float, randint4x(seed, offsets, n_rounds)))


def pair_uniform_to_normal(u1: tensor, u2: tensor) -> tuple[tensor, tensor]:
    """The Box-Muller transform."""
    radius, angle = sqrt(log(maximum(u1, 1e-7)) * -2.0), u2 * tau
    return radius * cos(angle), radius * sin(angle)


def randn(seed: Operand, offset: Operand, n_rounds: int = 10) -> tensor:
    """A float32 from the standard normal distribution for each offset."""
    words = randint4x(seed, offset, n_rounds)[:2]
    return pair_uniform_to_normal(*map(uint_to_uniform_float, words))[0]


def randn4x(seed: Operand, offset: Operand, n_rounds: int = 10) -> Four:
    """Four float32 from the standard normal distribution for each offset."""
    uniform = rand4x(seed, offset, n_rounds)
    return (*pair_uniform_to_normal(*uniform[:2]), *pair_uniform_to_normal(*uniform[2:]))
