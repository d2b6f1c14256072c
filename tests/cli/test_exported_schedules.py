import json
import math
import tomllib
from pathlib import Path

import pytest

import ionc

QUICK = {"noise": False, "precision": 0.05, "workers": 1}


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, write_experiment):
    return write_experiment(tmp_path_factory.mktemp("smallest"))


@pytest.fixture(scope="module")
def exported(experiment, command_json):
    (entry,) = command_json("compile", experiment, "-o", experiment.parent / "out")["schedules"]
    return entry


@pytest.fixture(scope="module")
def unedited(exported, command_json):
    options = ("--no-noise", "--precision", 0.05, "--workers", 1)
    return command_json("simulate", exported["path"], *options)


def test_compile_describes_the_file_that_it_wrote(exported):
    schedule = ionc.load_schedule(exported["path"])
    for key in ("duration_ns", "pulse_count", "shots"):
        assert exported[key] == getattr(schedule, key)
    assert set(exported["ions"]) >= schedule.accept.keys()
    assert sum(exported["time_ns"].values()) == schedule.duration_ns


def test_an_exported_schedule_gives_the_exact_probability(experiment, unedited):
    (exact,) = ionc.predict(experiment).queries[0].probabilities
    allowed = 3 * unedited["probability_error"] + 0.05 * exact
    assert unedited["probability"] == pytest.approx(exact, abs=allowed)
    assert unedited["engine"] == "state vector"
    assert unedited["trajectories"] == 0
    assert max(unedited["truncation_error"], unedited["model_error"]) < 0.05


def test_a_json_experiment_simulates_as_its_schedule_does(experiment, unedited):
    path = experiment.with_suffix(".json")
    path.write_text(json.dumps(tomllib.loads(experiment.read_text())))
    (query,) = ionc.simulate(path, **QUICK).to_dict()["queries"]
    (ideal,) = ionc.predict(path).to_dict()["queries"]
    assert query["probability"] == pytest.approx(unedited["probability"])
    assert query["ideal_probability"] == ideal["probability"]
    assert query["ideal_prediction"] == ideal["prediction"]
    relative = query["probability_error"] / query["probability"]
    assert query["prediction_error"] / query["prediction"] == pytest.approx(relative / 2, rel=0.02)


def test_the_signed_readout_recovers_a_negative_prediction(tmp_path, write_experiment):
    path = write_experiment(tmp_path, readout="signed", query="x\n-0.3\n1.6\n")
    first, second = ionc.simulate(path, **QUICK).queries
    assert first.prediction > 0 > second.prediction
    for query in (first, second):
        allowed = 3 * query.prediction_error + 0.005
        assert query.prediction == pytest.approx(query.ideal.prediction, abs=allowed)


@pytest.mark.parametrize(
    ("key", "edit"),
    [
        ("phase_rad", lambda phase: phase + math.pi),
        ("frequency_hz", lambda frequency: frequency + 200e3),
        ("amplitude", lambda amplitude: amplitude / 4),
    ],
)
def test_editing_one_tone_changes_the_probability(tmp_path, exported, unedited, key, edit):
    table = json.loads(Path(exported["path"]).read_text())
    tone = table["pulses"][0]["tones"][0]
    tone[key] = edit(tone[key])
    (tmp_path / "edited.json").write_text(json.dumps(table))
    edited = ionc.simulate(tmp_path / "edited.json", **QUICK)
    error = math.hypot(edited.probability_error, unedited["probability_error"])
    assert abs(edited.probability - unedited["probability"]) > 4 * error + 0.01


def test_a_tone_beyond_full_scale_is_refused(tmp_path, exported, command):
    table = json.loads(Path(exported["path"]).read_text())
    table["pulses"][0]["tones"][0]["amplitude"] = 1.5
    (tmp_path / "edited.json").write_text(json.dumps(table))
    message = command("simulate", tmp_path / "edited.json", status=2).stderr
    assert "edited.json" in message
    assert "1.5" in message


def test_a_schedule_is_not_taken_for_an_experiment(exported):
    with pytest.raises(ionc.InputError, match="this is a schedule"):
        ionc.predict(exported["path"])
