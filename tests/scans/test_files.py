import csv
import json
import shutil
from pathlib import Path

import pytest

import ionc
from ionc import InputError, LimitError

SAMPLE = Path(__file__).parent / "data"


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "sample")


def test_each_row_of_the_template_is_a_schedule_that_a_lab_can_play(lab):
    rows = list(csv.DictReader((lab.directory / "counts.csv").read_text().splitlines()))
    assert [row["schedule"] for row in rows] == list(lab.played.counts)
    for row in rows[::20]:
        schedule = ionc.load_schedule(lab.directory / f"{row['schedule']}.json")
        assert schedule.accept == {row["ion"]: row["accepted if"]} == {"a": "dark"}
        assert (schedule.shots, row["accepted"]) == (int(row["shots"]), "")


def test_a_stored_plan_of_format_1_fits_counts_that_a_spreadsheet_saved(command, sample):
    """The counts were simulated with the line 1.2 kHz higher, and a Rabi rate of 480 kHz."""
    text = (sample / "measured.csv").read_text().replace(",", ";")
    (sample / "saved.csv").write_text(f"\ufeffMonday\r\n{text}", encoding="utf-8")
    done = command(
        "calibrate", "fit", sample, sample / "saved.csv", "-o", sample / "n.toml", "--json"
    )
    values = {value["key"]: value for value in json.loads(done.stdout)["values"]}
    line, rabi = values['lines."S-1/2:D-1/2".frequency'], values["sites.a.rabi_frequency.X"]
    assert line["value"] - line["old"] == pytest.approx(1200, abs=3 * line["error"])
    assert rabi["value"] == pytest.approx(480e3, abs=3 * rabi["error"])
    device = ionc.load_device(sample / "n.toml")
    assert device.channel["X:a"].rabi_hz == pytest.approx(rabi["value"], abs=1)
    assert device.channel["X:b"].rabi_hz == 500e3
    assert "rabi X:a" in (sample / "n.html").read_text(encoding="utf-8")


def test_if_every_fit_fails_only_the_plots_are_written(command, sample):
    header, *rows = (sample / "measured.csv").read_text().splitlines()
    (sample / "dead.csv").write_text(
        "\n".join([header, *(r.rsplit(",", 1)[0] + ",0" for r in rows)])
    )
    done = command(
        "calibrate", "fit", sample, sample / "dead.csv", "-o", sample / "n.toml", status=1
    )
    assert "The fit 'Carrier' failed, and changes nothing. No signal" in done.stderr
    assert "FAILED" in (sample / "n.html").read_text(encoding="utf-8")
    assert not (sample / "n.toml").exists()
    assert ionc.fit_scans(sample, sample / "measured.csv", sample / "n.toml").passes
    assert "FAILED" in (sample / "earlier-1" / "n.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["n.toml", "n.html"])
def test_a_fit_never_replaces_a_user_s_file(sample, name):
    (sample / name).write_text("mine")
    with pytest.raises(InputError, match="never replaces"):
        ionc.fit_scans(sample, sample / "measured.csv", sample / "n.toml")
    assert (sample / name).read_text() == "mine"


def test_counts_of_other_scans_are_refused(lab, sample):
    with pytest.raises(InputError, match=r"row 2: .* is from other scans"):
        ionc.fit_scans(sample, lab.played.path, sample / "n.toml")


def test_new_scans_never_replace_a_filled_template(lab, tmp_path):
    ionc.write_scans(lab.old, tmp_path, modes=["z0"])
    (tmp_path / "counts.csv").write_text("a night's data")
    with pytest.raises(InputError, match="changed since ionc wrote it"):
        ionc.write_scans(lab.old, tmp_path, modes=["z0"])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"modes": ["ax"]}, InputError, "Did you mean 'a.x'"),
        ({"ions": ["nobody"]}, InputError, "there is no ion"),
        ({"shots": 3}, InputError, "The shots must be"),
        ({"window": float("nan")}, InputError, "The window must be"),
        ({"window": 5}, LimitError, "the limit is 5,000"),
    ],
)
def test_bad_choices_are_refused(tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        ionc.write_scans("ca40-array-target", tmp_path / "scans", **options)
    assert not (tmp_path / "scans").exists()


def test_a_rabi_rate_for_an_unknown_beam_is_refused(chain):
    with pytest.raises(InputError, match=r"sites\.a\.rabi_frequency: there is no beam 'W'"):
        chain("a", "sites.a.rabi_frequency.W = '1 kHz'")


def test_counts_of_edited_pulses_are_refused(lab, tmp_path):
    """The template and the simulated counts give the checksum of each schedule's file."""
    for path in (lab.directory / "counts.csv", lab.played.path):
        row = list(csv.DictReader(path.read_text().splitlines()))[-1]
        schedule = ionc.load_schedule(lab.directory / f"{row['schedule']}.json")
        assert row["checksum"] == schedule.checksum
    edited = schedule.model_copy(update={"pulses": schedule.pulses[1:]})
    text = lab.played.path.read_text().replace(schedule.checksum, edited.checksum)
    (tmp_path / "counts.csv").write_text(text)
    with pytest.raises(InputError, match=f"from other pulses than {schedule.name}"):
        ionc.fit_scans(lab.directory, tmp_path / "counts.csv", tmp_path / "new.toml")
