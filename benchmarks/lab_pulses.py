"""Lab pulses against best-tuned `sesolve` on the full Hamiltonian.

Four raw pulses from `tests/data/lab`, each on one ion, in CPU seconds on one thread. ionc's time is
that of `ionc.simulate` on the compiled circuit, at the default precision, with its search for
cutoffs and its second run that measures the error. Its caches are emptied first, and numba's code is
loaded. QuTiP's is one run, with the set-up. It has the fewest levels and Fock states, and then the
quickest method, tolerance and data format, that keep P(1) and ⟨n⟩/(1 + ⟨n⟩) within 1e-3 of the
converged values. Finding those is not counted.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time
from typing import Any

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
ACCURACY = 1e-3


def measure() -> str:
    header = ("Pulse", "⟨n⟩, ionc", "⟨n⟩, QuTiP", "ionc, s", "`sesolve`, s", "Ratio")
    with threadpool_limits(1):
        rows = [_row(name, *case) for name, case in CASES.items()]
    return table((*header, "ionc with noise, s", "QuTiP's best settings"), rows)


def _row(name: str, trap: str, mode: str) -> tuple[object, ...]:
    job = ionc.compile(FOLDER / f"{name}.json", device=FOLDER / f"{trap}.toml")
    result, own_s = min((_ionc(job, noise=False) for _ in range(3)), key=lambda pair: pair[1])
    noisy_s, fine = _ionc(job, noise=True)[1], ionc.simulate(job, noise=False, precision=1e-3)
    wanted = fine.expect("P(q, 1)").value, fine.expect(f"n({mode})").value
    cold = job.schedule.model_copy(update={"device": without_noise(job.device)})
    reference, peer_s, settings = _best_tuned(cold, mode, result.method.cutoffs[mode], *wanted)
    phonons = (f"{n:.4f}" for n in (result.expect(f"n({mode})").value, reference.phonons(mode)))
    row = (f"`{name}`", *phonons, f"{own_s:.3f}", f"{peer_s:.2f}", f"{peer_s / own_s:.0f}")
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
    schedule: Schedule, mode: str, cutoff: int, excited: float, phonons: float
) -> tuple[Reference, float, str]:
    """Tries one change after another, and keeps each that is quicker and still accurate."""
    device = schedule.device
    factors = zip(device.mode, device.beams[0].lamb_dicke[0], strict=True)
    others = [name for name, eta in factors if abs(eta) > 1e-6 and name != mode]

    def attempt(settings: dict[str, Any]) -> tuple[Reference, float, bool]:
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
            )
        )
        found = (
            reference.populations["q"][levels.index(device.qubit.upper)],
            reference.phonons(mode),
        )
        misses = found[0] - excited, 1 / (1 + found[1]) - 1 / (1 + phonons)
        return reference, seconds, max(map(abs, misses)) < ACCURACY

    def changes() -> Iterator[dict[str, Any]]:
        yield from ({name: size} for size in (2, 1) for name in others if best[name] > size)
        yield from ({"cutoff": round(cutoff * share)} for share in (0.85, 0.7, 0.55, 0.45))
        yield from ({"tidy": least} for least in (1e-4, 1e-3))
        yield from ({"method": method} for method in ("vern7", "vern9", "adams"))
        yield from ({"data": "dense"}, {"rotating": False})
        yield from ({"rtol": tolerance} for tolerance in (1e-6, 1e-5, 1e-4, 1e-3))

    best = {
        "cutoff": cutoff,
        "tidy": 1e-6,
        "method": "dop853",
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
        found, its_seconds, is_accurate = attempt(best | change)
        if is_accurate and its_seconds < seconds:
            best, reference, seconds = best | change, found, its_seconds
    sizes = " × ".join(str(len(each)) for each in reference.populations.values())
    return (
        reference,
        seconds,
        f"{sizes} states, `{best['method']}`, {best['data']}, {best['rtol']:g}"
        + ", rotating" * best["rotating"],
    )
