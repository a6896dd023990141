"""Generated data: the two editions' streams, and what a lecturer can change."""

import json
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from commands import polysweep
from polysweep.data.generators import book_data, draw_replicates, generate, legacy_normals
from polysweep.errors import InputError
from polysweep.study.config import resolve


@pytest.mark.parametrize("seed", [0, 7, 2**32 - 1])
def test_the_legacy_stream_is_randomstates(seed):
    ours = list(islice(legacy_normals(seed), 501))
    assert ours == pytest.approx(np.random.RandomState(seed).randn(501), rel=1e-15)


@pytest.mark.parametrize(
    ("edition", "noise", "z"), [(2006, 0.3, 1.16495351), (2024, 0.15, 1.76405235)]
)
def test_book_data(edition, noise, z):
    x, t = book_data(edition=edition)
    assert x.tolist() == np.linspace(0, 1, 10).tolist()
    assert t[0] == pytest.approx(noise * z)
    more_x, more_t = book_data(np.int64(15), edition)
    same_noise = (more_t - np.sin(2 * np.pi * more_x))[:10]
    assert same_noise == pytest.approx(t - np.sin(2 * np.pi * x))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "n must be"),
        ((2.5,), "n must be"),
        ((10**7,), "n must be"),
        ((10, 2007), "2006 or 2024"),
    ],
)
def test_book_data_refuses(arguments, message):
    with pytest.raises(InputError, match=message):
        book_data(*arguments)


def test_uniform_x():
    settings = {"generator": {"x": "uniform", "sizes": [10, 2000]}, "replicates": {"count": 2}}
    study = resolve({"studies": {"a": settings}})["a"]
    sets = generate(study.generator)
    small, large, test = sets["n10"], sets["n2000"], sets["test"]
    assert np.sort(large.x) == pytest.approx(np.linspace(0, 1, 2000), abs=0.04)
    assert np.std(large.t - np.sin(2 * np.pi * large.x)) == pytest.approx(0.3, rel=0.05)
    assert (small.x.tolist(), small.t.tolist()) == (large.x[:10].tolist(), large.t[:10].tolist())
    assert not set(test.x) & set(large.x)
    assert not set(generate(replace(study.generator, seed=2))["n10"].x) & set(small.x)
    replicates = draw_replicates(study.generator, study.replicates)
    assert replicates.by_size[10].x.tolist() == small.x.tolist()
    assert replicates.truth.x.tolist() == test.x.tolist()


def test_a_lecturers_own_data(tmp_path):
    options = ["--edition", 2024, "--seed", 3, "--n", 15, "--noise", 0.1, "--validation", 5]
    assert "All 47" not in polysweep("book", *options, "--out", tmp_path)
    x, t = pd.read_parquet(tmp_path / "data/n15.parquet").to_numpy().T
    assert t == pytest.approx(np.sin(2 * np.pi * x) + 0.1 * np.random.RandomState(3).randn(15))
    findings = json.loads((tmp_path / "analysis/findings.json").read_bytes())
    assert (findings["dataset"], findings["selection"]["method"]) == ("n15", "folds")
    assert "digit for digit" not in (tmp_path / "report.html").read_text("utf-8")
