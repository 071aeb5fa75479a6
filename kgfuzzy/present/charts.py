"""The geometry of the report's line charts. The template draws them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Point = tuple[float, float]
LEFT, RIGHT, TOP, BOTTOM = 52, 408, 10, 210  # the plotting area within a 420 by 250 picture


@dataclass(frozen=True)
class Chart:
    lines: dict[str, list[Point]]  # in the picture's coordinates
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def chart(series: Mapping[str, Sequence[Point]], unit: bool = False) -> Chart | None:
    """Lines on axes that start at zero, and with `unit` end at one. None if there is nothing to draw."""
    finite = {name: [point for point in line if all(map(math.isfinite, point))] for name, line in series.items()}
    if not (points := [point for line in finite.values() for point in line]):
        return None
    xs, ys = (ticks(1 if unit else max(values)) for values in zip(*points))

    def across(x: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * x / xs[-1], 1)

    def up(y: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * max(y, 0) / ys[-1], 1)

    return Chart(
        {name: [(across(x), up(y)) for x, y in _thinned(line)] for name, line in finite.items()},
        [(across(x), _label(x)) for x in xs],
        [(up(y), _label(y)) for y in ys],
    )


def ticks(most: float) -> list[float]:
    """At most six round numbers, from zero to `most` or just past it."""
    most = most if most > 0 else 1
    power = 10.0 ** math.floor(math.log10(most / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if 5 * power * factor >= most * (1 - 1e-9))
    return [step * i for i in range(math.ceil(most / step - 1e-9) + 1)]


def _thinned(line: list[Point]) -> list[Point]:
    return line[: -1 : len(line) // 200 + 1] + line[-1:]


def _label(value: float) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e4 else f"{value:g}"
