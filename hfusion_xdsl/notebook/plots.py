"""A line plot as inline SVG. Its text takes the page's colour, so it suits either theme."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from hfusion_xdsl.html.markup import GREY, RED, Colour, Html, join, legend, swatch, tag, tint

_WIDTH, _HEIGHT = 640, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 600, 12, 208
_CHARACTER_PIXELS = 7
_RULE = f"stroke:{tint(GREY, 0.35)}"


@dataclass(frozen=True)
class Curve:
    label: str
    colour: Colour | None
    """`None` for the main curve, which is solid and has the colour of the text."""
    heights: Sequence[float | None]
    """One for each value along the axis. `None` leaves a gap."""

    @property
    def paint(self) -> str:
        return "currentColor" if self.colour is None else tint(self.colour, 1)


def plot(axis: str, values: Sequence[float], curves: Sequence[Curve]) -> Html:
    """Curves over increasing values. A cross marks a value at which none has a height."""
    shares, is_logarithmic = _spread(values)
    xs = [_LEFT + 16 + share * (_RIGHT - _LEFT - 32) for share in shares]
    peak = max([1, *(height or 0 for curve in curves for height in curve.heights)])
    step = tick_step(peak, most=5)
    top = math.ceil(peak / step) * step

    def y_of(height: float) -> float:
        return _BOTTOM - height / top * (_BOTTOM - _TOP)

    marks: list[Html] = []
    for height in range(0, top + 1, step):
        marks.append(tag("path", d=f"M{_LEFT} {y_of(height):.1f}H{_RIGHT}", style=_RULE))
        marks.append(_text(f"{height:,}", _LEFT - 6, y_of(height) + 4, "end"))
    marks += _value_labels(values, xs)
    title = f"{axis} (logarithmic)" if is_logarithmic else axis
    marks.append(_text(title, (_LEFT + _RIGHT) / 2, _HEIGHT - 6))
    for curve in curves:
        ys = [None if height is None else y_of(height) for height in curve.heights]
        marks += _draw(curve, values, xs, ys)
    for x, *heights in zip(xs, *(curve.heights for curve in curves)):
        if all(height is None for height in heights):
            cross = f"M{x - 4:.1f} {_BOTTOM - 4}l8 8m0 -8l-8 8"
            marks.append(tag("path", d=cross, style=f"stroke:{tint(RED, 1)};stroke-width:2"))
    picture = tag(
        "svg",
        marks,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        style=f"display:block;width:100%;max-width:{_WIDTH}px;font-size:11px",
    )
    keys = ((swatch(f"background-color:{curve.paint}"), curve.label) for curve in curves)
    return join(picture, legend(keys))


def tick_step(span: float, most: int) -> int:
    """The least of 1, 2, 5, 10, 20 and so on that cuts `span` into at most `most` steps."""
    power = 10 ** math.floor(math.log10(max(span / most, 1)))
    return next(factor * power for factor in (1, 2, 5, 10) if span / (factor * power) <= most)


def _spread(values: Sequence[float]) -> tuple[list[float], bool]:
    """Where each value lies, from 0 to 1: on a logarithmic axis if that crowds them less."""

    def shares(places: Sequence[float]) -> list[float]:
        span = places[-1] - places[0]
        return [(place - places[0]) / span if span else 0.5 for place in places]

    def least_gap(places: list[float]) -> float:
        return min((b - a for a, b in pairwise(places) if b > a), default=1)

    linear = shares(values)
    logarithmic = shares(list(map(math.log, values))) if values[0] > 0 else linear
    return (logarithmic, True) if least_gap(logarithmic) > least_gap(linear) else (linear, False)


def _text(text: str, x: float, y: float, anchor: str = "middle") -> Html:
    style = f"fill:currentColor;text-anchor:{anchor}"
    return tag("text", text, x=f"{x:.1f}", y=f"{y:.1f}", style=style)


def _label(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


def _value_labels(values: Sequence[float], xs: Sequence[float]) -> Iterator[Html]:
    """A label for each value, but for those that would overlap the one before."""
    taken = -math.inf
    for value, x in zip(values, xs):
        label = _label(value)
        if x - (half := (len(label) + 1) * _CHARACTER_PIXELS / 2) >= taken:
            taken = x + half
            yield _text(label, x, _BOTTOM + 18)


def _draw(
    curve: Curve, values: Sequence[float], xs: Sequence[float], ys: Sequence[float | None]
) -> Iterator[Html]:
    """The main curve is wide and the others dashed, so that one on top of it shows both."""
    is_main = curve.colour is None
    stroke = "stroke-width:3" if is_main else "stroke-width:1.5;stroke-dasharray:5 4"
    for has_height, stretch in groupby(zip(xs, ys), key=lambda point: point[1] is not None):
        if has_height:
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in stretch)
            yield tag("polyline", points=points, style=f"fill:none;stroke:{curve.paint};{stroke}")
    for value, height, x, y in zip(values, curve.heights, xs, ys):
        if y is not None:
            tip = tag("title", f"{curve.label} at {_label(value)}: {height:,.0f}")
            radius, style = "4.5" if is_main else "2.5", f"fill:{curve.paint}"
            yield tag("circle", tip, cx=f"{x:.1f}", cy=f"{y:.1f}", r=radius, style=style)
