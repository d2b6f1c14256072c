from math import tau
from pathlib import Path

import pytest

from pulses import load_schedule, save_schedule

STORED = load_schedule(Path(__file__).parent / "data" / "schedule-v1.json")


def changed(record, **values):
    return record.model_copy(update=values)


def with_tones(key, change):
    def retuned(pulse):
        tones = (changed(tone, **{key: change(getattr(tone, key))}) for tone in pulse.tones)
        return changed(pulse, tones=tuple(tones))

    return STORED.with_pulses(retuned)


def with_first_weight(factor):
    slot, *slots = STORED.slots
    first, *others = slot.alternatives
    alternatives = (changed(first, weight=factor * first.weight), *others)
    return changed(STORED, slots=(changed(slot, alternatives=alternatives), *slots))


def test_a_checksum_is_the_same_in_every_release():
    assert STORED.checksum == "p017adada94"


@pytest.mark.parametrize(
    "schedule",
    [
        changed(STORED, name="other", shots=7, pulses=STORED.pulses[::-1]),
        changed(STORED, device=changed(STORED.device, t2_s=0.001)),
        STORED.with_pulses(lambda pulse: changed(pulse, label="other")),
        with_tones("phase_rad", lambda phase: phase + tau - 1e-10),
        with_tones("frequency_hz", lambda hertz: hertz - 1e-7),
        with_tones("amplitude", lambda amplitude: amplitude * (1 - 1e-12)),
    ],
)
def test_what_the_ions_do_not_see_leaves_the_checksum(schedule):
    assert schedule.checksum == STORED.checksum


@pytest.mark.parametrize(
    "schedule",
    [
        changed(STORED, accept={}),
        changed(STORED, duration_ns=STORED.duration_ns + 1000),
        changed(STORED, slots=()),
        STORED.with_pulses(lambda pulse: changed(pulse, start_ns=pulse.start_ns + 1)),
        with_tones("phase_rad", lambda phase: phase + 1e-3),
        with_tones("frequency_hz", lambda hertz: hertz + 0.2),
        with_tones("amplitude", lambda amplitude: amplitude * 0.999),
        with_tones("chirp", lambda _: None),
        with_first_weight(1.01),
    ],
)
def test_what_the_ions_see_changes_the_checksum(schedule):
    assert schedule.checksum != STORED.checksum


def test_an_origin_is_saved_and_holds_until_the_pulses_change(tmp_path):
    checksum = "c0123456789-p0123456789"
    save_schedule(STORED.standing_for(checksum), tmp_path / "shot.json")
    loaded = load_schedule(tmp_path / "shot.json")
    assert loaded.checksum == checksum
    assert changed(loaded, slots=()).checksum == changed(STORED, slots=()).checksum
