"""The field of a pulse, straight from its tones."""

import numpy as np

from ionc.tensor.factors import Array, Reals
from pulses.waveform import Pulse


def tone_phasors(pulse: Pulse, times_s: Reals, reference_hz: float = 0.0) -> Array:
    """amplitude·envelope·exp(i(2πft + phase + chirp phase)), indexed [tone, time].

    f counts from the reference, and t from the start of the shot. Outside the pulse, it is zero.
    """
    since_ns = times_s * 1e9 - pulse.start_ns
    inside_ns = since_ns.clip(0, pulse.duration_ns)
    envelope = pulse.envelope.sample(inside_ns, pulse.duration_ns) * (since_ns == inside_ns)
    phasors = np.empty((len(pulse.tones), len(times_s)), complex)
    for index, tone in enumerate(pulse.tones):
        phase = 2 * np.pi * (tone.frequency_hz - reference_hz) * times_s + tone.phase_rad
        chirped = tone.chirp.phase_rad(inside_ns) if tone.chirp else 0.0
        phasors[index] = tone.amplitude * envelope * np.exp(1j * (phase + chirped))
    return phasors


def phasor(pulse: Pulse, times_s: Reals, reference_hz: float = 0.0) -> Array:
    """The sum of the tones' phasors."""
    return tone_phasors(pulse, times_s, reference_hz).sum(axis=0)


def tone_frequencies_hz(pulse: Pulse, times_s: Reals) -> Reals:
    """With their chirps, indexed [tone, time], or [tone, 1] if no tone has one."""
    if not any(tone.chirp for tone in pulse.tones):
        return np.array([[tone.frequency_hz] for tone in pulse.tones])
    since_ns = times_s * 1e9 - pulse.start_ns
    offsets = (t.chirp.offset_hz(since_ns) if t.chirp else 0 * since_ns for t in pulse.tones)
    return np.array([t.frequency_hz + hz for t, hz in zip(pulse.tones, offsets, strict=True)])
