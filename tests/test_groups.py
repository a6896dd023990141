"""`fit_groups`: each group gets what its rows alone would, and only faulty groups are flagged."""

import numpy as np
import pandas as pd
import polysweep
import pytest
from polysweep.fitting.groups import choosing
from polysweep.results.model_file import to_dict


def lot(seed, groups=200, rows=24, noise=lambda x, rng: 0.05 * rng.normal(size=x.size)):
    """Sensors that differ a little in offset and gain."""
    rng = np.random.default_rng(seed)
    x, sensors = np.linspace(1, 10, rows), []
    for number in range(groups):
        t = rng.normal(1, 0.1) + rng.normal(2, 0.05) * x + 0.1 * x * x + noise(x, rng)
        sensors.append(pd.DataFrame({"id": f"{number:03}", "x": x, "t": t}))
    return pd.concat(sensors, ignore_index=True)


def mixed(seed, groups):
    """Groups of many sizes, shapes and kinds of noise, with their rows shuffled together."""
    rng, parts = np.random.default_rng(seed), []
    for number in range(groups):
        rows = int(rng.integers(6, 70))
        x = rng.uniform(1, 9, rows).round(number % 4 * 3)
        sigma = 0.1 * (x if number % 3 == 0 else np.ones(rows))
        t = 20 + [x, 9 * np.sin(x), x * x, 0 * x, x][number % 5] + sigma * rng.normal(size=rows)
        t[0] *= 10 if number % 7 == 0 else 1
        t = 2 * x if number % 23 == 0 else t
        x[1] *= 100 if number % 11 == 0 else 1
        parts.append(pd.DataFrame({"id": number, "x": x, "t": t, "sigma": sigma}))
    return pd.concat(parts).sample(frac=1, random_state=seed)


def assert_as_alone(fits, rows, alone):
    table = fits.to_frame().set_index("group")
    assert len(fits) > 0.8 * len(fits.names)
    for place, name in enumerate(fits.names):
        own = rows[rows.id == name]
        if name not in fits:
            with pytest.raises(ValueError):
                alone(own)
            continue
        model = alone(own)
        assert fits.degrees[place] == model.degree
        assert fits.weights[place, : model.degree + 1].tolist() == model.weights.tolist()
        assert not fits.weights[place, model.degree + 1 :].any()
        np.testing.assert_equal(table.residual_sd[name], model.residual_sd)
        low, high = model.kept_range or (-np.inf, np.inf)
        kept = own.drop(own.index[model.set_aside])
        kept = kept[kept.x.between(low, high)]
        assert table.rows[name] == model.rows_used
        assert table.max_error[name] == pytest.approx(
            np.abs(kept.t - model(kept.x)).max(), rel=1e-6, abs=1e-9
        )
        if place % 10 == 0:
            assert to_dict(fits[name]) == to_dict(model)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sigma": True},
        {"through_origin": True},
        {"weight": "1/x2", "x_range": (2, 8.5)},
        {"x_transform": "log", "t_transform": "reciprocal", "sigma": True},
        {"lam": 0.5, "penalty": "scaled"},
    ],
    ids=str,
)
def test_a_named_degree_gives_the_bits_of_fit(options):
    rows = mixed(1, 40).reset_index(drop=True)

    def given(frame):
        return options | ({"sigma": frame.sigma} if "sigma" in options else {})

    fits = polysweep.fit_groups(rows.x, rows.t, rows.id, 3, **given(rows))
    assert_as_alone(fits, rows, lambda own: polysweep.fit(own.x, own.t, 3, **given(own)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sigma": True},
        {"max_degree": 2},
        {"noise": "even", "max_degree": 4},
        {"outliers": "keep", "through_origin": True},
        {"degree": 4, "noise": "auto", "outliers": "auto"},
        {"weight": "1/x", "t_transform": "log", "x_range": (1.5, 9)},
    ],
    ids=str,
)
def test_the_compiled_choice_is_that_of_choose(options, monkeypatch):
    monkeypatch.setattr(choosing, "WORTH_COMPILING", 0)
    rows = mixed(2, 60).reset_index(drop=True)

    def given(frame):
        return options | ({"sigma": frame.sigma} if "sigma" in options else {})

    fits = polysweep.fit_groups(rows.x, rows.t, rows.id, **given(rows))
    assert len(fits._alone) < 30, "most groups should never leave the compiled loop"
    assert_as_alone(fits, rows, lambda own: polysweep.choose(own.x, own.t, **given(own)))


def test_groups_that_need_more_digits_or_many_blocks_get_them():
    rng = np.random.default_rng(3)
    xs = {
        "far": np.append(rng.uniform(0, 1, 30), 1e4),
        "clock": 1.7e9 + rng.uniform(0, 60, 30),
        "long": rng.uniform(0, 1, 40_000),
    }
    x = np.concatenate(list(xs.values()))
    rows = pd.DataFrame({"id": np.repeat(list(xs), [31, 30, 40_000]), "x": x, "t": np.cos(x)})
    fits = polysweep.fit_groups(rows.x, rows.t, rows.id, 7)
    for place, (_, own) in enumerate(rows.groupby("id", sort=False)):
        assert fits.weights[place].tolist() == polysweep.fit(own.x, own.t, 7).weights.tolist()


def test_dates_count_from_each_groups_own_first():
    rows = lot(4, groups=3)
    rows["x"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(len(rows)) * 7, "h")
    fits = polysweep.fit_groups(rows.x, rows.t, rows.id, 2)
    own = rows[rows.id == "002"]
    alone = polysweep.fit(own.x, own.t, 2)
    assert fits.weights[2].tolist() == alone.weights.tolist()
    assert to_dict(fits["002"]) == to_dict(alone)


@pytest.mark.parametrize(
    "form", [list, np.array, pd.Series, pd.Categorical, lambda ids: pd.array(ids, "string")]
)
def test_labels_stay_as_they_are(form):
    ids = ["7", "007"] * 3
    fits = polysweep.fit_groups([0, 0, 1, 1, 2, 2], [0, 1, 1, 3, 2, 5], form(ids), 1)
    assert fits.names == list(fits) == ["7", "007"]
    np.testing.assert_allclose(fits.weights, [[0, 1], [1, 2]])


def test_missing_and_excluded_rows_are_left_out_and_later_edits_change_nothing():
    x, t = np.arange(8.0), np.array([0, 1, np.nan, 3, 99, 5, 77, np.nan])
    fits = polysweep.fit_groups(x, t, [1, 1, 1, 1, 1, 1, None, 2], 1, exclude=[4])
    t[:] = 0
    assert fits[1].weights.tolist() == fits["1"].weights.tolist() == [0, 1]
    assert fits[1].labels.rows_dropped == 1
    assert fits.summary() == "1 pass; 1 flagged: no data (2)."
    with pytest.raises(KeyError, match="no data"):
        fits[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": [1, 2]}, "groups has 2 values but x has 4"),
        ({"groups": [None] * 4}, "Every label"),
        ({"groups": [1, 2, 3, 4]}, "None of the 4 groups"),
        ({"t": [np.nan] * 4}, "no data"),
        ({"noise": "pink"}, "noise must be"),
        ({"degree": 1.5}, "whole numbers"),
        ({"exclude": [4]}, "from 0 to 3"),
    ],
)
def test_a_callers_mistake_is_raised(arguments, message):
    usual = {"x": [1, 2, 3, 4], "t": [1, 2, 4, 8], "groups": [1] * 4, "degree": 1}
    with pytest.raises(ValueError, match=message):
        polysweep.fit_groups(**usual | arguments)


def faulty_lot(seed=5, groups=200):
    rows, rng = lot(seed, groups), np.random.default_rng(seed)
    rows.loc[rows.id == "003", "t"] = np.nan
    rows.loc[rows.id == "007", "t"] = 4.2
    rows.loc[rows.id == "011", "t"] = 4.2 + 0.05 * rng.normal(size=24)
    rows.loc[rows.id == "013", "t"] += 0.5 * rng.normal(size=24)
    rows.loc[17 * 24 + 9, "t"] *= 10
    return rows.drop(range(19 * 24 + 2, 20 * 24))


FAULTS = {
    "003": "no data",
    "007": "flat",
    "011": "flat",
    "013": "noisy",
    "017": "rows set aside",
    "019": "too few rows",
}


def flagged(fits):
    table = fits.to_frame().query("status != 'pass'")
    return dict(zip(table.group, [why.partition(":")[0] for why in table.reason], strict=True))


def test_each_fault_is_named():
    rows = faulty_lot()
    fits = polysweep.fit_groups(rows.x, rows.t, rows.id)
    assert flagged(fits) == FAULTS
    assert fits.summary().startswith("194 pass; 6 flagged: flat (007, 011), no data (003)")
    assert flagged(polysweep.fit_groups(rows.x, rows.t, rows.id, 2)) == FAULTS | {"017": "noisy"}


def test_a_bound_on_the_error_flags_exactly_the_groups_beyond_it():
    rows = lot(6, groups=30)
    fits = polysweep.fit_groups(rows.x, rows.t, rows.id, max_degree=2, max_error=0.11)
    errors = {name: np.abs(own.t - fits[name](own.x)).max() for name, own in rows.groupby("id")}
    beyond = [name for name, error in errors.items() if error > 0.11]
    assert 0 < len(beyond) < 30
    assert flagged(fits) == dict.fromkeys(beyond, "beyond --max-error")


def test_a_bad_row_stops_only_its_group():
    rows = lot(7, groups=5)
    rows.loc[30, "t"] = -1.0
    fits = polysweep.fit_groups(rows.x, rows.t, rows.id, 2, t_transform="log")
    assert flagged(fits) == {"001": "not fitted"}
    assert "needs t above" in fits.to_frame().reason[1]


HEALTHY = {
    "even": lambda x, rng: 0.05 * rng.normal(size=x.size),
    "proportional": lambda x, rng: 0.002 * x * x * rng.normal(size=x.size),
    "varied": lambda x, rng: 0.05 * rng.lognormal(0, 0.3) * rng.normal(size=x.size),
    "swamping": lambda x, rng: 20 * rng.normal(size=x.size),
    "none": lambda x, rng: 0 * x,
}


@pytest.mark.parametrize("degree", [None, 2])
@pytest.mark.parametrize("rows", [8, 40])
@pytest.mark.parametrize("noise", HEALTHY)
def test_a_healthy_lot_has_none_flagged(noise, rows, degree):
    sensors = lot(8, rows=rows, noise=HEALTHY[noise])
    fits = polysweep.fit_groups(sensors.x, sensors.t, sensors.id, degree)
    assert fits.summary() == "200 pass; none flagged."
