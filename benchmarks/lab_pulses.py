"""Lab pulses against best-tuned `sesolve` on the full Hamiltonian.

Four raw pulses from `tests/data/lab`, each on one ion, in CPU seconds on one thread. ionc's time is
that of `ionc.simulate` on the compiled circuit, at the default precision, with its search for
cutoffs and its second run that measures the error. Its caches are emptied, and numba's code is
loaded. QuTiP's is one run, with the set-up. It has the fewest levels and Fock states, and then the
quickest picture, method, tolerance and data format, that are as accurate as ionc says it is: the
populations of the ion, and those of the mode, lie within ionc's stated errors of the converged
ones, in total variation. Finding those settings is not counted.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import zip_longest
from math import inf
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import ionc
from benchmarks.full_reference import Reference, solve
from benchmarks.measuring import table
from ionc.device.noise import without_noise
from ionc.simulator.full import kicks, marching, motion
from pulses.schedule import Schedule

FOLDER = Path(__file__).parents[1] / "tests" / "data" / "lab"
CASES = {
    "rabi-model": ("yb-one-fast", "q.x"),
    "dirac": ("ca-one-low-field", "z0"),
    "phase-steps": ("yb-one", "q.x"),
    "trisqueezing": ("ca-one-high-field", "z0"),
}


def measure() -> str:
    header = ("Pulse", "⟨n⟩, ionc", "⟨n⟩, QuTiP", "ionc, s", "`sesolve`, s", "Ratio")
    with threadpool_limits(1):
        rows = [_row(name, *case) for name, case in CASES.items()]
    return table((*header, "ionc with noise, s", "QuTiP's best settings"), rows)


def _row(name: str, trap: str, mode: str) -> tuple[object, ...]:
    job = ionc.compile(FOLDER / f"{name}.json", device=FOLDER / f"{trap}.toml")
    result, own_s = min((_ionc(job, noise=False) for _ in range(3)), key=lambda pair: pair[1])
    noisy_s, fine = _ionc(job, noise=True)[1], ionc.simulate(job, noise=False, precision=1e-3)
    wanted = {site: fine.populations(site).value for site in ("q", mode)}
    accuracy = result.truncation_error + result.model_error
    cold = job.schedule.model_copy(update={"device": without_noise(job.device)})
    reference, peer_s, settings = _best_tuned(
        cold, mode, result.method.cutoffs[mode], wanted, accuracy
    )
    phonons = (f"{n:.4f}" for n in (result.expect(f"n({mode})").value, reference.phonons(mode)))
    row = (f"`{name}`", *phonons, f"{own_s:.3f}", f"{peer_s:.2f}", f"{peer_s / own_s:.1f}")
    print(*row, noisy_s, settings, file=sys.stderr, flush=True)
    return (*row, f"{noisy_s:.1f}", settings)


def _ionc(job: Any, noise: bool) -> tuple[Any, float]:
    for cached in (kicks.kicks, marching.march_of, marching._moves, motion.recoil):
        cached.cache_clear()
    return _cpu_timed(lambda: ionc.simulate(job, noise=noise, workers=1))


def _cpu_timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = process_time()
    return call(), process_time() - start


def _best_tuned(
    schedule: Schedule, mode: str, cutoff: int, wanted: dict[str, np.ndarray], accuracy: float
) -> tuple[Reference, float, str]:
    """Tries one change after another, and keeps each that is quicker and still accurate."""
    device = schedule.device
    factors = zip(device.mode, device.beams[0].lamb_dicke[0], strict=True)
    others = [name for name, eta in factors if abs(eta) > 1e-6 and name != mode]

    def attempt(settings: dict[str, Any], most_s: float = inf) -> tuple[Reference, float, bool]:
        cutoffs = {mode: settings["cutoff"]} | {m: settings[m] for m in others if settings[m] > 1}
        options = {
            "method": settings["method"],
            "rtol": settings["rtol"],
            "atol": settings["rtol"] / 100,
        }
        levels = settings["levels"] or list(range(len(device.levels)))
        reference, seconds = _cpu_timed(
            lambda: solve(
                schedule,
                cutoffs,
                options,
                levels,
                settings["tidy"],
                settings["data"],
                settings["rotating"],
                most_s,
            )
        )
        qubit = [levels.index(level) for level in (device.qubit.lower, device.qubit.upper)]
        found = {"q": reference.populations["q"][qubit], mode: reference.populations[mode]}
        pairs = (zip_longest(found[site], wanted[site], fillvalue=0.0) for site in wanted)
        return reference, seconds, all(sum(abs(a - b) for a, b in p) / 2 < accuracy for p in pairs)

    def changes() -> Iterator[dict[str, Any]]:
        yield {"rtol": 1e-6}
        yield from ({name: size} for size in (2, 1) for name in others if best[name] > size)
        yield from ({"cutoff": round(cutoff * share)} for share in (0.9, 0.8, 0.7, 0.6))
        yield from ({"tidy": least} for least in (1e-4, 1e-3))
        yield from ({"method": method} for method in ("vern7", "vern9", "dop853"))
        yield from ({"data": "dense"}, {"rotating": False})
        yield from ({"rtol": tolerance} for tolerance in (1e-5, 1e-4, 1e-3))

    best = {
        "cutoff": cutoff,
        "tidy": 1e-6,
        "method": "adams",
        "data": "csr",
        "rtol": 1e-7,
        "rotating": True,
    }
    best |= dict.fromkeys(others, 3) | {"levels": [device.qubit.lower, device.qubit.upper]}
    reference, seconds, is_accurate = attempt(best)
    if not is_accurate:
        reference, seconds, is_accurate = attempt(best := best | {"levels": None})
    assert is_accurate, "QuTiP does not confirm the converged values."
    for change in changes():
        with suppress(TimeoutError):
            found, its_seconds, is_accurate = attempt(best | change, seconds)
            if is_accurate and its_seconds < seconds:
                best, reference, seconds = best | change, found, its_seconds
    sizes = " × ".join(str(len(each)) for each in reference.populations.values())
    return (
        reference,
        seconds,
        f"{sizes} states, `{best['method']}`, {best['data']}, {best['rtol']:g}"
        + ", rotating" * best["rotating"],
    )
