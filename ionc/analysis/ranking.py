"""Compares figures that have errors, so that no verdict rests on a difference within them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

SIGMAS = 2
"""A difference counts once it exceeds this many standard errors, which chance gives 1 in 20."""


@dataclass(frozen=True)
class Figure:
    """A size, which is not negative, with one standard error."""

    size: float
    error: float = 0.0

    @property
    def low(self) -> float:
        return max(self.size - SIGMAS * self.error, 0.0)

    @property
    def high(self) -> float:
        """The upper bound."""
        return self.size + SIGMAS * self.error

    @property
    def is_resolved(self) -> bool:
        """Whether it is told from zero. An exact figure is, even if it is zero."""
        return bool(self.low > 0 or self.error == 0)

    def exceeds(self, other: "Figure") -> bool:
        return self.size - other.size > SIGMAS * hypot(self.error, other.error)


def ranks(figures: Sequence[Figure]) -> list[int | None]:
    """Each figure's place from 1, the largest first. One that is not told from zero has none.

    A figure takes a lower place than the one before it only if every figure of that place exceeds
    it and all that follow it. So figures that overlap always share a place.

    >>> ranks([Figure(0.09, 0.11), Figure(0.05, 0.01), Figure(0.04, 0.01), Figure(0.001)])
    [None, 1, 1, 3]
    """
    order = sorted((i for i, f in enumerate(figures) if f.low > 0), key=lambda i: -figures[i].size)
    places: dict[int, int] = {}
    for position, index in enumerate(order):
        above, below = order[:position], order[position:]
        is_apart = all(figures[a].exceeds(figures[b]) for a in above for b in below)
        places[index] = position + 1 if is_apart else places[above[-1]]
    return [places.get(index) for index in range(len(figures))]


def listing_key(figure: Figure) -> tuple[bool, float]:
    """Sorts ranked figures first, by size, and then the others, by their upper bounds."""
    return (False, -figure.size) if figure.low > 0 else (True, -figure.high)


def largest(figures: Sequence[Figure]) -> Figure:
    """The largest of some figures, with an error that covers the bounds of the true largest.

    A small figure's wide error counts only as far as it reaches above the largest.
    """
    size = max(figure.size for figure in figures)
    reach = max(max(f.high for f in figures) - size, size - max(f.low for f in figures))
    return Figure(size, reach / SIGMAS)
