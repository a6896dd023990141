"""What the summary and the report say is true of the run."""

import numpy as np
import pytest
from commands import write_rows
from in_process import rendered, said, study_of

NOISE = np.random.default_rng(0).normal(size=200)
X = np.linspace(0, 1, 200)
LEVELS = np.repeat(X[::10], 10)
PLAIN = "For a spreadsheet's plain fit, use --noise even --outliers keep."
SPIKED = X + NOISE / 50 + 5 * (X[20] == X)

CASES = {
    "even": (X, X + NOISE / 50, {}, ["looks even and independent", PLAIN], ["Note", "eighted"]),
    "asked to be even": (X, X + X * NOISE / 50, {"choose__noise": "even"}, [], ["The noise"]),
    "uneven": (
        X,
        X + (0.02 + X) * NOISE / 50,
        {},
        ["The noise is uneven", "quiet rows count for more", PLAIN, "weighted R²"],
        ["Note"],
    ),
    "drifting": (X, X + np.convolve(NOISE, np.ones(4), "same") / 50, {}, ["drifts (ρ"], ["Note"]),
    "shared": (
        LEVELS,
        LEVELS + np.repeat(NOISE[:20], 10) / 50 + NOISE / 200,
        {},
        ["shared by"],
        [],
    ),
    "prescribed": (1 + X, X + NOISE / 50, {"prepare__weight": "1/x2"}, ["by 1/x²"], [PLAIN]),
    "outlier": (X, SPIKED, {}, ["1 gross outlier: line 22.", "N = 199"], ["Note"]),
    "outlier kept": (
        X,
        SPIKED,
        {"choose__outliers": "keep", "choose__noise": "even"},
        ["1 row far from the curve that the others follow (line 22)"],
        ["Set aside", "decides"],
    ),
    "far x": (
        np.append(X[1:], 50),
        np.append(X[1:], 50) + NOISE / 50,
        {},
        ["decides the fit: line 201"],
        [],
    ),
    "step": (X, (X > 0.5) + NOISE / 100, {}, ["No polynomial fits these data well"], ["drift"]),
    "logarithm": (1 + 999 * X, np.log(1 + 999 * X) + NOISE / 500, {}, ["--x-transform log"], []),
    "small grid": (
        X,
        X**3 + NOISE / 50,
        {"grid__max_degree": 2},
        ["of 0 to 2", "Raise --max-degree"],
        [],
    ),
    "degree 9 is no edge": (
        X,
        np.polynomial.Chebyshev.basis(9)(2 * X - 1) + NOISE / 50,
        {},
        ["Degree 9"],
        ["Note"],
    ),
    "few rows": (X[:6], np.exp(150 * X[:6]), {}, ["limit of degree 3"], ["--max-degree"]),
    "falling, through the origin": (
        100 + 20 * X,
        50 - 2 * X + NOISE / 10,
        {"grid__through_origin": True, "choose__degree": 1},
        ["uncentred R² 0.99", "a constant would fit t better"],
        ["drifts"],
    ),
    "rising, through the origin": (X, X + NOISE / 50, {"grid__through_origin": True}, [], ["Note"]),
    "pinned too low": (
        X,
        X**2 + NOISE / 500,
        {"choose__degree": 1},
        ["clearly favour degree 2", "what the curve misses"],
        ["drifts"],
    ),
    "pinned too low for the levels": (
        LEVELS,
        LEVELS**2 + NOISE / 500,
        {"choose__degree": 1},
        ["clearly favour degree 2"],
        ["shared by"],
    ),
    "pinned high": (X, X + NOISE / 50, {"choose__degree": 6}, [], ["Note"]),
    "even in the logarithm": (
        X,
        np.exp(5 * X + NOISE / 50),
        {"prepare__t_transform": "log"},
        ["The noise of ln(t) looks even"],
        [],
    ),
    "within the bound, less an outlier": (
        X,
        SPIKED,
        {"choose__max_error": 0.1},
        ["no residual over 0.1, but for the outliers"],
        [],
    ),
    "within the bound": (
        X,
        X**3 + NOISE / 1000,
        {"choose__max_error": 0.01},
        ["Degree 3 is the lowest with no residual over 0.01"],
        ["Note"],
    ),
    "beyond the bound": (
        X,
        X + NOISE / 50,
        {"choose__max_error": 0.001},
        ["No degree is within --max-error 0.001", "comes to 0.0"],
        [],
    ),
    "pinned beyond the bound": (
        X,
        X**3 + NOISE / 1000,
        {"choose__max_error": 0.01, "choose__degree": 1},
        ["You asked for degree 1", "This fit is not within --max-error 0.01"],
        [],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_summary(tmp_path, case):
    x, t, settings, says, omits = CASES[case]
    summary = said(study_of(write_rows(tmp_path / "a.csv", "x,t", x, t), tmp_path, **settings))
    assert all(words in summary for words in [*says, "Largest residual"]), summary
    assert not any(words in summary for words in omits), summary


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"choose__degree": 2, "grid__max_degree": 2}, "no penalty"),
        ({"choose__degree": 25}, "You asked for degree 25."),
        (
            {"choose__degree": 9, "choose__ln_lambda": -3},
            "ridge penalty (ln λ = -3, --penalty scaled)",
        ),
    ],
)
def test_a_pinned_degree_is_not_explained_as_a_choice(tmp_path, settings, says):
    path = write_rows(tmp_path / "a.csv", "x,t", X, X**3 + NOISE / 50)
    results = study_of(path, tmp_path, **settings)
    report = (rendered(results, tmp_path) / "report.html").read_text("utf-8")
    assert says in said(results) and "You asked for degree" in report
    for words in ("max-degree", "simplest", " wins", "was chosen", "support best"):
        assert words not in said(results) + report


@pytest.mark.parametrize("noise", ["auto", "even"])
def test_no_polynomial_fits_the_motorcycle(reference, tmp_path, noise):
    columns = {"file__x": "times", "file__t": "accel"}
    results = study_of(reference / "real/mcycle.csv", tmp_path, choose__noise=noise, **columns)
    assert "The fit is poor" in said(results)
    assert "looks even" not in said(results)  # It is nearly still for its first 14 ms.


def test_bands_too_thin_to_see_are_given_in_words(tmp_path):
    path = write_rows(tmp_path / "a.csv", "x,t", X, X + NOISE / 1e4)
    results = study_of(path, tmp_path, choose__noise="even")
    report = (rendered(results, tmp_path) / "report.html").read_text("utf-8")
    assert "too thin to see here" in report and "The light one, ±0.00019" in report
    assert "95% prediction" in (tmp_path / "residuals.svg").read_text("utf-8")
