"""The three questions about a run of the user's own circuit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import hypot
from typing import Self

from ionc.analysis.ranking import Figure, largest
from ionc.api.circuit_budget import LEAST_CHANCE, Loss
from ionc.api.circuit_compilation import CircuitCompilation
from ionc.api.circuit_simulation import CircuitSimulation
from ionc.api.observed import Observed
from ionc.api.verification import Verification
from ionc.report import verdict
from ionc.report.causes import Cause, capitalised
from ionc.report.numbers import percent, rounded_with_error, with_error
from ionc.report.verdict import Deviations, Verdict

ROUNDING = 1e-6
"""A smaller miss of the pulses is the solvers' own."""
FINER = "Ask for a smaller --precision"


@dataclass(frozen=True)
class Comparison:
    """A simulation beside the ideal circuit or, failing that, beside its pulses without noise."""

    reference: str
    fidelity: Observed | None
    """None if no wire is left to read."""
    acceptance: Observed
    wanted: Observed
    """The reference's chance of acceptance."""

    @classmethod
    def of(cls, found: CircuitSimulation, clean: CircuitSimulation) -> Self:
        accepted = found.acceptance()
        if found.ideal is None:
            reference, wanted, to = "the same pulses without noise", clean.acceptance(), clean
        else:
            reference, to = "the ideal circuit", None
            wanted = Observed(accepted.ideal, accepted.ideal_error, None, None, 0.0)
        has_state = found.is_meant_to_leave_a_state and clean.is_ever_accepted
        return cls(reference, found.fidelity(to=to) if has_state else None, accepted, wanted)

    @property
    def deviations(self) -> Deviations:
        scale = max(self.wanted.value, LEAST_CHANCE)
        change = abs(self.acceptance.value - self.wanted.value)
        misses = [Figure(change / scale, hypot(self.acceptance.error, self.wanted.error) / scale)]
        if self.fidelity is not None:
            misses.append(Figure(max(1 - self.fidelity.value, 0.0), self.fidelity.error))
        worst = largest(misses)
        return Deviations(total=worst.size, noise=worst.size, bias=0.0, error=worst.error)


def judge_circuit(
    compilation: CircuitCompilation,
    verification: Verification | None,
    noisy: Comparison | None,
    clean: Comparison | None,
    budget: Sequence[Loss],
    failures: Sequence[str],
) -> Verdict:
    """`failures` says why a stage is None."""
    deviations = noisy.deviations if noisy else None
    reasons = (
        *(_evidence(compilation, noisy) if noisy else ()),
        *verdict.gate_evidence(compilation, verification),
        *failures,
    )
    timing = verdict.time_taken(compilation, _shot_noise(compilation, noisy))
    fix = verdict.to_fix(_causes(clean, budget), verification, bool(budget), FINER)
    return verdict.graded(verification, deviations, reasons, timing, fix)


def _evidence(compilation: CircuitCompilation, noisy: Comparison) -> Iterator[str]:
    if (fidelity := noisy.fidelity) is not None:
        yield (
            f"With noise, the last state has the fidelity "
            f"{with_error(fidelity.value, fidelity.error)} to that of {noisy.reference}."
        )
    if compilation.schedule.accept:
        yield (
            f"A shot is accepted with the chance "
            f"{with_error(noisy.acceptance.value, noisy.acceptance.error)}, against "
            f"{noisy.wanted.value:.4g} for {noisy.reference}."
        )


def _shot_noise(compilation: CircuitCompilation, noisy: Comparison | None) -> str:
    accepted = compilation.shots * (noisy.acceptance.value if noisy else 1.0)
    if accepted < 1:
        return "Hardly one of them is accepted. Ask for more with --shots."
    some = f"About {accepted:,.0f} are accepted. " * (accepted < compilation.shots - 0.5)
    return f"{some}That measures a population to ± {0.5 / accepted**0.5:.2g} or better."


def _causes(clean: Comparison | None, budget: Sequence[Loss]) -> list[Cause]:
    causes = [
        Cause(loss.name, loss.figure, f"{capitalised(loss.name)} alone {_cost(loss)}.")
        for loss in budget
    ]
    if clean and (miss := clean.deviations.figure).high > ROUNDING:
        advice = (
            f"Even without noise, the pulses miss {clean.reference} by {percent(miss.size)}. "
            "Try a smaller --tolerance."
        )
        causes.append(Cause("the pulses' own error", miss, advice))
    return causes


def _cost(loss: Loss) -> str:
    """The part that is more surely large."""
    lost, changed = loss.parts
    if (lost.low, lost.size) >= (changed.low, changed.size):
        return f"costs {rounded_with_error(loss.infidelity, loss.infidelity_error)} of the fidelity"
    change = rounded_with_error(100 * loss.probability_change, 100 * loss.probability_change_error)
    return f"changes the chance of acceptance by {change} %"
