"""Medians, their spread, and the lines that show them."""

import math
from collections.abc import Callable, Sequence
from statistics import median, quantiles

Unit = Callable[[float], str]


def seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.2f} s"


def size(value: float) -> str:
    return f"{value / 1e3:.0f} KB" if value < 1e6 else f"{value / 1e6:.1f} MB"


def percent(value: float) -> str:
    return f"{value * 100:.2f}%"


def spread(values: Sequence[float], unit: Unit) -> str:
    """The median, and half the distance between the quartiles."""
    middle = median(values)
    if len(values) < 2 or not middle:
        return unit(middle)
    low, _, high = quantiles(values, method="inclusive")
    return f"{unit(middle)} ±{(high - low) / 2 / middle:.0%}"


def interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% confidence interval of the median, by ranks: it assumes no distribution."""
    ranked, count = sorted(values), len(values)
    rank = 0
    while sum(math.comb(count, below) for below in range(rank + 2)) * 40 <= 2**count:
        rank += 1
    return ranked[rank], ranked[-1 - rank]


def with_interval(shares: Sequence[float]) -> str:
    low, high = interval(shares)
    return f"{median(shares) * 100:+.1f} [{low * 100:+.1f}, {high * 100:+.1f}]"


def ratio(theirs: Sequence[float], ours: Sequence[float]) -> float:
    return median(theirs) / median(ours)


def times(value: float) -> str:
    return f"{value:.1f}x"


def verdict(holds: bool) -> str:
    return "holds" if holds else "MISSES"


def line(label: str, *cells: str) -> None:
    print(f"  {label:<24}" + " ".join(f"{cell:>18}" for cell in cells), flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}")
    line("", *columns)
