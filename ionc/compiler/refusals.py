"""When a gate cannot meet the tolerance, finds one at which the whole circuit compiles."""

from bisect import bisect_left
from collections.abc import Callable

from pulses.errors import LimitError

OFFERED = (*(float(f"{digit}e{power}") for power in range(-8, -1) for digit in (1, 2, 3, 5)), 0.1)
"""Round tolerances, in rising order. Beyond the last, the rules' estimates of errors are poor."""

Attempt = Callable[[float], object]
"""Compiles at a tolerance, or raises LimitError."""


class GateRefusalError(LimitError):
    """One gate has no pulses. `retry` lowers that gate alone at another tolerance."""

    def __init__(self, message: str, retry: Attempt) -> None:
        super().__init__(message)
        self.retry = retry

    def passes_at(self, tolerance: float) -> bool:
        try:
            self.retry(tolerance)
        except LimitError:
            return False
        return True


def advice(refusal: GateRefusalError, refused: float, whole: Attempt) -> str:
    """Names only a tolerance at which `whole` has succeeded. Single gates narrow the search."""
    looser = [tolerance for tolerance in OFFERED if tolerance > refused]
    while looser := looser[bisect_left(looser, True, key=refusal.passes_at) :]:
        tolerance = looser.pop(0)
        try:
            whole(tolerance)
        except GateRefusalError as another:
            refusal = another
        except LimitError:
            continue
        else:
            return f"Raise the tolerance to {tolerance:g}, at which this circuit compiles."
    return f"No tolerance up to {max(refused, OFFERED[-1]):g} helps."
