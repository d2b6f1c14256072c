"""Which of some causes of error is the largest, as far as their errors tell."""

from collections.abc import Sequence
from dataclasses import dataclass

from ionc.analysis.ranking import Figure, listing_key, ranks
from ionc.report.ranked import bound

LEAST_EXPLAINED = 2
"""The causes whose sizes are given, unless more share the first place."""


@dataclass(frozen=True)
class Cause:
    name: str
    figure: Figure
    reason: str
    """A sentence with its size, which is shown only if that is told from zero."""


@dataclass(frozen=True)
class Fix:
    headline: str
    reasons: tuple[str, ...]
    is_resolved: bool


def first_fix(causes: Sequence[Cause], remedy: str) -> Fix:
    """`remedy` starts a sentence on how to narrow the errors, if the user can."""
    causes = sorted(causes, key=lambda cause: listing_key(cause.figure))
    places = ranks([cause.figure for cause in causes])
    ranked = [cause for cause, place in zip(causes, places, strict=True) if place]
    leaders = ranked[: places.count(1)]
    # A cause that is not told from zero has no rank, but it may still be the largest.
    floor = max((leader.figure.low for leader in leaders), default=0.0)
    rivals = [cause for cause in causes[len(ranked) :] if cause.figure.high > floor]
    reasons = [cause.reason for cause in ranked[: max(len(leaders), LEAST_EXPLAINED)]]
    if len(leaders) > 1:
        reasons.append(f"{_listed(leaders)} are a tie within their errors.")
    if rivals:
        bounds = ", ".join(f"{rival.name} {bound(rival.figure.high)}" for rival in rivals)
        reasons.append(f"Not told from zero, but possibly the largest: {bounds}.")
    if remedy and (rivals or len(leaders) > 1):
        reasons.append(f"{remedy} to resolve the ranking.")
    headline = "Unresolved" if rivals else "Not known"
    if leaders:
        headline = _listed(leaders) + ", in a tie" * (len(leaders) > 1)
        headline += ", of those resolved" * bool(rivals)
    return Fix(headline, tuple(reasons), len(leaders) == 1 and not rivals)


def capitalised(name: str) -> str:
    return name[0].upper() + name[1:]


def _listed(causes: Sequence[Cause]) -> str:
    *others, last = (cause.name for cause in causes)
    return capitalised(f"{', '.join(others)} and {last}" if others else last)
