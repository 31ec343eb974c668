"""A Triton kernel's source as it is being drawn: its scopes, its arguments and its values."""

from contextlib import contextmanager
from dataclasses import dataclass

from differential.choices import Choices

INTEGERS = ("int32", "int32", "int8", "int16", "int64", "uint8", "uint32")
FLOATS = ("float32", "float32", "float32", "float16", "bfloat16")
_LENGTHS = (4, 1, 2, 3, 8, 8, 16, 16, 17, 32, 32, 64, 64, 100, 128, 256, 512, 1024)


@dataclass(eq=False)
class Value:
    """A variable. Its shape names its dims: "" is a scalar, and "rc" has rows and columns."""

    name: str
    dtype: str
    shape: str
    is_used: bool = False


@dataclass(frozen=True)
class Counter:
    name: str
    most: int
    trips: int
    """At most."""


def placed(text, shape, within):
    """`text`, of `shape`, such that it broadcasts to the shape `within`."""
    if len(shape) != 1 or len(within) != 2:
        return text
    text = text if text.isidentifier() else f"({text})"
    return text + ("[:, None]" if shape == "r" else "[None, :]")


def converted(text, source, dtype):
    """Small integers become floats, so that sums of them are exact."""
    if source == dtype:
        return text
    if source in INTEGERS and dtype in FLOATS:
        text = f"({text} & 31)"
    elif source in FLOATS and dtype.startswith("u"):
        text = f"{text}.to(tl.int32)"
    return f"{text}.to(tl.{dtype})"


class Source(Choices):
    def __init__(self, draw, without):
        super().__init__(draw)
        self.without, self.lines, self.depth, self.count = without, [], 1, 0
        self.numbers, self.values, self.counters = {}, [], []
        self.sizes = {"c": self.pick(_LENGTHS)}
        if self.chance(0.2):  # Many rows, of which a register holds several.
            self.sizes = {"c": self.pick((4, 8, 8, 16)), "r": self.pick((64, 128, 128, 256))}
        elif self.chance(0.5):
            self.sizes["r"] = self.pick(n for n in _LENGTHS if n * self.sizes["c"] <= 2048)
        self.shapes = ("c", "c", "c", "") if len(self.sizes) == 1 else ("c", "r", "", *["rc"] * 4)
        self.grid = self.pick(((1,), (2,), (2,), (3,), (2, 2)))
        self.dtypes = [self.pick(INTEGERS + FLOATS) for _ in range(2)]
        self.has_extremes = self.chance(0.25) and "extremes" not in without

    def one_of(self, features):
        """The name of one that is not left out."""
        return self.pick(name for name in features if name not in self.without)

    def name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def extents(self, shape):
        return tuple(self.sizes[dim] for dim in shape)

    def number(self, value, run_time=0.35):
        """A constant, or an argument. Two arguments may have one value."""
        if not self.chance(run_time):
            return str(value)
        known = [name for name, other in self.numbers.items() if other == value]
        if known and not self.chance(0.3):
            return known[0]
        self.numbers[name := self.name("n")] = value
        return name

    def extreme(self, bits, sign, room=0):
        """A number far from 0, to which `room` can be added without overflow."""
        limit = 2 ** (bits - 1)
        value = sign * self.pick((limit, limit, limit - 3, limit // 2, limit // 4, limit >> 15))
        return min(value, limit - 1 - room)

    def varying(self):
        """A small scalar that is not negative, and its greatest value."""
        if (way := self.between(0, 1 + 2 * bool(self.counters))) == 0:
            return self.number(value := self.between(0, 5), 0.6), value
        return ("pid", 3) if way == 1 else ((each := self.pick(self.counters)).name, each.most)

    def assign(self, text, dtype, shape):
        self.values.append(value := Value(self.name("v"), dtype, shape))
        self.line(f"{value.name} = {text}")
        return value

    def recent(self, values):
        """Most often the last."""
        return self.pick(values[::-1]) if self.chance(0.5) else values[-1]

    @contextmanager
    def scope(self, opening, *lists):
        """What is added to the lists in here is dropped at the end."""
        self.line(opening)
        lists = (self.values, self.counters, *lists)
        lengths, start = [len(each) for each in lists], len(self.lines)
        self.depth += 1
        yield
        if len(self.lines) == start:
            self.line("pass")
        self.depth -= 1
        for each, length in zip(lists, lengths):
            del each[length:]
