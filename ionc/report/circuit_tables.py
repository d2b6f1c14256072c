"""A circuit's results as tables of text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ionc.report.numbers import rounded_with_error
from ionc.report.ranked import RANK_NOTE, rank_cells, rounded_value_or_bound
from ionc.report.tables import (
    ACCEPTANCE_HEADINGS,
    Table,
    acceptance_cells,
    method_note,
    simulated_heading,
)

if TYPE_CHECKING:
    from ionc.api.circuit_budget import Loss
    from ionc.api.circuit_compilation import CircuitCompilation
    from ionc.api.circuit_simulation import CircuitSimulation
    from ionc.api.observed import Observed

MOST_OUTCOMES = 32


def circuit_tables(result: CircuitSimulation) -> list[Table]:
    tables = (observable_table(result), outcome_table(result), acceptance_table(result))
    return [table for table in tables if table.rows]


def observable_table(result: CircuitSimulation) -> Table:
    fidelity, listed = result.whole_fidelity, result.listed
    if not isinstance(fidelity, str):
        listed = {"Fidelity to the ideal state": fidelity} | listed
    note = (
        f"Wires: {', '.join(f'{kind} {wire}' for wire, kind in result.wire_kinds.items())}. "
        + "At the end of the shot, in the logical frame"
        + ", over the accepted shots" * bool(result.compilation.schedule.accept)
        + ". ± is one standard error of the simulation."
        + f" {fidelity}" * (isinstance(fidelity, str) and not result.no_ideal)
    )
    rows = [(name, *_cells(own)) for name, own in listed.items()]
    return Table(
        "Observables", ("Observable", simulated_heading(result.method.noise), "Ideal"), rows, note
    )


def outcome_table(result: CircuitSimulation) -> Table:
    likeliest = sorted(result.outcomes, key=lambda own: -own.chance.value)[:MOST_OUTCOMES]
    rows = [
        (own.readings, *_cells(own.chance), f"{own.counts:,}")
        for own in sorted(likeliest, key=lambda own: own.readings)
    ]
    note = (
        "One detection, with its errors. 0 reads like level 0, and 1 does not."
        + f" These are the {MOST_OUTCOMES} likeliest." * (len(result.outcomes) > MOST_OUTCOMES)
    )
    headings = (
        " ".join(result.qudits),
        simulated_heading(result.method.noise),
        "Ideal",
        "Sampled counts",
    )
    return Table("Outcomes", headings, rows, note)


def acceptance_table(result: CircuitSimulation) -> Table:
    row = (result.compilation.name, _cells(result.acceptance())[1], *acceptance_cells(result.tally))
    headings = ("Circuit", "Ideal P", *ACCEPTANCE_HEADINGS)
    return Table("Acceptance probability", headings, [row], method_note(result.method))


def placement_table(compilation: CircuitCompilation) -> Table:
    first, last = compilation.compiled.placement, compilation.compiled.final_placement
    rows = [(wire, kind, first[wire], last[wire]) for wire, kind in compilation.wire_kinds.items()]
    return Table("Wires", ("Wire", "Kind", "Starts on", "Ends on"), rows, words=4)


def loss_table(budget: Sequence[Loss]) -> Table:
    rows = []
    for loss, rank in zip(budget, rank_cells([loss.figure for loss in budget]), strict=True):
        lost = rounded_value_or_bound(loss.infidelity, loss.infidelity_error)
        change = 100 * loss.probability_change, 100 * loss.probability_change_error
        rows.append((loss.name, rank, lost, f"{rounded_value_or_bound(*change)} %"))
    note = (
        f"Each source alone, against the same pulses without noise. {RANK_NOTE} "
        "A smaller --precision resolves more."
    )
    return Table("Error budget", ("Source", "Rank", "Loss of fidelity", "Change of P"), rows, note)


def _cells(own: Observed) -> tuple[str, str]:
    ideal = "none" if own.ideal is None else _cell(own.ideal, own.ideal_error)
    return _cell(own.value, own.error), ideal


def _cell(value: Any, error: float) -> str:
    if isinstance(value, complex):
        return f"({_cell(value.real, error)}) + ({_cell(value.imag, error)})i"
    return rounded_with_error(value, error)
