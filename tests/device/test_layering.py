from itertools import count

import pytest

from ionc.device import load_device

TARGET, CHAIN, RAMAN = "ca40-array-target", "ca40-chain", "yb171-chain"
POSITIONS = "\n".join(f"sites.q{k}.position = '{5 * k} um'" for k in range(4))


@pytest.fixture
def stack(tmp_path):
    """A shipped device under some layers, each the base of the next. Its name is left out."""
    numbers = count()

    def load(base, *layers):
        for layer in layers:
            path = tmp_path / f"{next(numbers)}.toml"
            path.write_text(f"format_version = 1\nbase = '{base}'\n{layer}", encoding="utf-8")
            base = path.name
        return load_device(base, tmp_path).model_copy(update={"name": ""})

    return load


def test_the_heating_of_all_axial_modes_reaches_the_bus(stack):
    modes = stack(CHAIN, "motion.axial.heating = '1000 /s'").mode
    assert [modes[f"z{k}"].heating_per_s for k in range(4)] == [1000] * 4
    assert modes["x0"].heating_per_s == load_device(CHAIN).mode["x0"].heating_per_s


def test_the_trap_s_frequency_reaches_every_site_of_the_array(stack):
    device = stack(TARGET, "modes.'a.x'.frequency = '5.44 MHz'", "trap.x_frequency = '5 MHz'")
    assert device.mode["x0"].frequency_hz == pytest.approx(5e6)
    assert {device.channel[f"Q:{ion}"].site_frequency_hz for ion in device.ions} == {5e6}


@pytest.mark.parametrize(
    ("base", "specific", "general"),
    [
        (CHAIN, "modes.z1.coherence = '1 ms'", "motion.axial.coherence = 'none'"),
        (CHAIN, "modes.y1.drift = '9 Hz'", "motion.transverse.drift = '2 Hz'"),
        (TARGET, "modes.'a.x'.initial_phonons = 1", "motion.transverse.initial_phonons = 0"),
        (CHAIN, "sites.q1.y_frequency = '3 MHz'", "trap.y_frequency = '2.9 MHz'"),
        (CHAIN, "modes.x1.frequency = '3.3 MHz'", "trap.x_frequency = '3.5 MHz'"),
        (CHAIN, "modes.z0.frequency = '0.78 MHz'", "trap.axial_frequency = '0.7 MHz'"),
        (CHAIN, POSITIONS, "trap.axial_frequency = '0.7 MHz'"),
        (TARGET, "sites.a.y_frequency = '2.6 MHz'", "trap.sum_of_squares = '37.1 MHz^2'"),
        (TARGET, "trap.y_frequency = '3 MHz'", "trap.sum_of_squares = '37.1 MHz^2'"),
        (TARGET, "modes.'a.x'.frequency = '5.44 MHz'", "sites.a.x_frequency = '5.5 MHz'"),
        (CHAIN, "modes.z0.lamb_dicke.'A:q0' = 0.03", "modes.z0.vector = [0.6, 0.4, 0.4, 0.6]"),
        (RAMAN, "lines.'F0:F1'.frequency = '9 kHz'", "magnetic_field = '5 G'"),
        (CHAIN, "sites.q0.rabi_frequency.A = '90 kHz'", "beams.A.rabi_frequency = '150 kHz'"),
        (RAMAN, "modes.x0.lamb_dicke.'R:q0' = 0.03", "beams.R.raman_angle = '90 deg'"),
        (CHAIN, "wiring.'A:q0'.latency = '1 us'", "wiring.A.latency = '2 us'"),
    ],
)
def test_a_general_key_beats_a_specific_one_in_any_base(stack, base, specific, general):
    alone = stack(base, general)
    assert stack(base, specific, "", general) == alone
    assert stack(base, general, specific) == stack(base, f"{general}\n{specific}") != alone


def test_the_base_s_other_measurements_stay(stack):
    measured = (
        "sites.a.rabi_frequency = { X = '400 kHz', Y = '410 kHz' }\n"
        "modes.'b.x'.frequency = '4.49 MHz'\n"
        "modes.'a.x' = { frequency = '5.44 MHz', heating = '7 /s' }"
    )
    changes = "sites.a.x_frequency = '5.5 MHz'\nbeams.X.rabi_frequency = '300 kHz'"
    device = stack(TARGET, measured, changes)
    assert (device.channel["X:a"].rabi_hz, device.channel["Y:a"].rabi_hz) == (300e3, 410e3)
    assert (device.mode["a.x"].heating_per_s, device.mode["b.x"].frequency_hz) == (7, 4.49e6)
