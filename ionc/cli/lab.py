"""The commands that lead to the lab, and back from it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ionc
from ionc.cli import options
from ionc.cli.commands import app
from ionc.cli.terminal import progress_bars, show, wrote
from ionc.report.lab_tables import analysis_table, export_table


@app.command()
def export(
    schedule: Annotated[Path, Argument(metavar="SCHEDULE", help="A file from ionc compile.")],
    to: Annotated[str, Option(metavar="FORMAT", help="rf-json, npz, artiq, jaqalpaw or oqd.")],
    output: options.Output,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write a schedule for a lab's control system."""
    result = ionc.export(schedule, to, output, overwrite=overwrite)
    show(result.to_dict(), as_json, export_table(result), *wrote(*result.files))


@app.command()
def analyze(
    experiment: options.ExperimentFile,
    counts: Annotated[
        Path, Argument(metavar="COUNTS", help="A CSV file with schedule, shots and accepted.")
    ],
    confidence: Annotated[float, Option(metavar="C", help="Of the intervals.")] = 0.95,
    no_simulation: Annotated[
        bool, Option("--no-simulation", help="Leave out the simulated predictions.")
    ] = False,
    precision: options.Precision = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Turn measured counts into predictions."""
    with progress_bars() as progress:
        result = ionc.analyze(
            experiment,
            counts,
            confidence=confidence,
            simulate=not no_simulation,
            precision=precision,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    show(result.to_dict(), as_json, analysis_table(result))
