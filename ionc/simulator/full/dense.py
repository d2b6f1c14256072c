"""Plays laser pulses on one tensor, with the ions and modes that the caller has chosen."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from ionc.simulator.full.exposure import Occupancy, level_occupancy
from ionc.simulator.full.light import Light
from ionc.simulator.full.motion import MotionalBasis
from ionc.simulator.full.stepping import ClassicalMotion, Stepper
from ionc.tensor.dense import DenseState
from ionc.tensor.factors import Space
from ionc.tensor.hamiltonian import frame_phases
from pulses.device import Device
from pulses.waveform import Pulse


def lights_of(
    device: Device, pulses: Sequence[Pulse], start: Occupancy, accuracy: float
) -> list[Light]:
    """One for each group of overlapping pulses. Only the ions in `start` make transitions."""
    groups: list[list[Pulse]] = []
    for pulse in sorted(pulses, key=lambda pulse: pulse.start_ns):
        if not groups or pulse.start_ns >= max(other.end_ns for other in groups[-1]):
            groups.append([])
        groups[-1].append(pulse)
    occupancy = level_occupancy(device, groups, start)
    return [Light.of(device, group, occupancy, accuracy) for group in groups]


def play(
    lights: Sequence[Light],
    state: DenseState,
    levels: Space,
    spectators: Sequence[str] = (),
    *,
    free: Collection[str] = (),
    motion: ClassicalMotion | None = None,
    spectator_basis: MotionalBasis | None = None,
) -> None:
    """Evolve ions with these `levels`, modes and SPECTATORS, in the bare frame.

    The cutoffs of the `free` sites grow as needed.
    """
    for bare in lights:
        light = _following(bare, tuple(state.sites), tuple(spectators))
        if light.ions:
            stepper = Stepper(
                light, levels, {}, motion or ClassicalMotion(), free, 1.0, spectator_basis
            )
            state.apply(stepper.between(0, stepper.last))
        idle = {ion: levels[ion] for ion in light.atoms if ion in levels and ion not in light.ions}
        for ion, phases in frame_phases(light.idle_phases(), idle).items() if idle else ():
            state.apply_local(ion, np.exp(-1j * phases))


@lru_cache(maxsize=1024)
def _following(light: Light, sites: tuple[str, ...], spectators: tuple[str, ...]) -> Light:
    """Repeated runs share it, and with it their kicks."""
    coupled = np.abs(light.lamb_dicke).max(axis=(0, 1)) > 1e-9 if light.ions else ()
    felt = {mode for mode, is_felt in zip(light.device.mode, coupled, strict=False) if is_felt}
    return light.following(felt.intersection(sites), spectators)
