"""The options that describe a study, and the command that repeats one. All in one process."""

import json
import shlex

import numpy as np
import pytest
from commands import write_rows
from polysweep.analysis import analyse
from polysweep.cli.app import app
from polysweep.cli.options import STUDY_OPTIONS, option_name
from polysweep.data.datasets import load_datasets
from polysweep.data.files import read_files
from polysweep.results.model_file import strict_json, to_dict
from polysweep.study.command import repeat_command
from polysweep.study.config import resolve
from typer.testing import CliRunner

X = np.repeat([1, 2, 5, 10, 20, 30, 50, 70, 100], 4).astype(float)
T = (2 * X + X * X / 100) * (1 + np.random.default_rng(0).normal(size=X.size) / 100)
T[13] *= 10  # on line 15


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    write_rows(tmp_path / "my rows.csv", "dose,area,-other,sd", X, T, T + X, X / 50)
    monkeypatch.chdir(tmp_path)


def fit(*words, status=0):
    done = CliRunner().invoke(app, ["fit", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def model(*options):
    return json.loads(fit("my rows.csv", "--x", "dose", "--y", "area", "--json", *options).stdout)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"choose": {"noise": "even"}},
        {"choose": {"outliers": "keep"}, "grid": {"max_degree": 1, "through_origin": True}},
        {"choose": {"degree": 3}},
        {"choose": {"degree": 3, "ln_lambda": -2}, "grid": {"loss": "mean", "penalty": "raw"}},
        {"choose": {"degree": 8}},
        {"choose": {"degree": 1, "noise": "even", "outliers": "keep", "validation": "loo"}},
        {"choose": {"ln_lambda": -3}},
        {"choose": {"validation": 3}, "grid": {"ln_lambda": {"from": -9, "to": 1, "count": 4}}},
        {"choose": {"validation": "blocks", "noise": "even", "outliers": "keep"}},
        {"choose": {"max_error": 9}},
        {"prepare": {"weight": "1/Y^2", "exclude": [15, 20], "x_range": [-5, "inf"]}},
        {"prepare": {"x_transform": "log10", "t_transform": "log", "x_range": [2, 70]}},
        {"file": {"sigma": "sd", "rows": "1:30", "missing": [-99, "n/a"]}},
        {"file": {"t": ["area", "-other"], "pool": True}},
    ],
    ids=str,
)
def test_the_reports_command_repeats_the_model(settings, tmp_path):
    file = {"path": "my rows.csv", "x": "dose", "t": "area"} | settings.get("file", {})
    study = resolve({"studies": {"a": settings | {"file": file}}})["a"]
    read_files(study.file, tmp_path, print)
    outcome = analyse(study, load_datasets(study, tmp_path, print))
    chosen, method = outcome.findings.selection.chosen, outcome.findings.selection.method
    command = shlex.split(repeat_command(study, chosen.degree, chosen.ln_lambda, method))
    repeated = json.loads(fit(*command[2:], "--json").stdout)
    expected = json.loads(json.dumps(strict_json(to_dict(outcome.model))))
    assert {key: repeated[key] for key in expected} == expected


def test_fit_degree_is_the_textbook_fit_unless_asked():
    assert model("--degree", 2)["weights"] == pytest.approx(np.polyfit(X, T, 2)[::-1])
    good = np.arange(X.size) != 13
    without = pytest.approx(np.polyfit(X[good], T[good], 2)[::-1])
    assert model("--degree", 2, "--exclude", 15)["weights"] == without
    assert model("--degree", 2, "--outliers", "auto")["weights"] == without
    weighted = np.polyfit(X, T, 2, w=1 / X)[::-1]
    assert model("--degree", 2, "--weight", "1/x^2")["weights"] == pytest.approx(weighted)


@pytest.mark.parametrize("options", [[], ["--degree", 1], ["--json"]])
def test_an_error_that_no_degree_meets(options):
    words = ["my rows.csv", "--x", 1, "--t", 2, "--exclude", 15, "--max-error"]
    assert "0.001" in fit(*words, 0.001, *options, status=3).output
    fit(*words, 100, *options)


def test_help_lists_every_option():
    shown = fit("--help").stdout
    assert [key for key in STUDY_OPTIONS if option_name(key) not in shown] == []
