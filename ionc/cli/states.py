"""The command `ionc states`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ionc
from ionc.cli import options
from ionc.cli.commands import app
from ionc.cli.terminal import progress_bars, show, wrote


@app.command()
def states(
    source: options.ShotFile,
    at: Annotated[
        list[str],
        Option(
            metavar="TIME", help="A time since cooling, such as 1.5ms, or end. May be repeated."
        ),
    ],
    mode: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A mode, such as a.x. May be repeated. Default: all driven."),
    ] = None,
    circuit: Annotated[
        str | None,
        Option(metavar="NAME", help="A circuit, such as query2-plus. Default: the first."),
    ] = None,
    output: Annotated[Path | None, options.output("DIR", "For the JSON and the plots.")] = None,
    device: options.Device = None,
    recipe: options.Recipe = None,
    tolerance: options.Tolerance = None,
    no_noise: options.NoNoise = False,
    precision: Annotated[
        float | None,
        Option(metavar="E", help="The standard error of each population to reach. Default: 0.01."),
    ] = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Show modes' Fock populations and Wigner functions.

    States are in the bare frame, and are not conditioned on acceptance.
    """
    from ionc.report.states_tables import states_table

    with ionc.cluster(scheduler), progress_bars() as progress:
        result = ionc.states(
            source,
            at,
            output,
            modes=mode or (),
            circuit=circuit,
            noise=not no_noise,
            precision=precision,
            seed=seed,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
            **options.compiling(device, recipe, tolerance),
        )
    written = wrote(*result.files) or ["For the plots, add -o DIR."]
    show(result.to_dict(), as_json, states_table(result), *written)
