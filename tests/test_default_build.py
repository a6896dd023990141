"""`snakemake --cores all` on the default config, against the book."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import yaml
from commands import ROOT, contents, copy_project, snakemake
from polysweep.study import layout, ledger

PRINTED = yaml.safe_load((ROOT / "config/book.yaml").read_bytes())


def table(results, name, study="book"):
    return pd.read_csv(results / study / f"tables/{name}.csv", index_col=0)


@pytest.mark.parametrize(
    ("study", "edition", "ln_lambda", "w9"),
    [("book", 2006, "-18.3838", 125201.43), ("book_2024", 2024, "-18", -46080.94)],
)
def test_all_47_entries(results, study, edition, ln_lambda, w9):
    first, second = table(results, "table_1_1", study), table(results, "table_1_2", study)
    assert [*first, *second] == [
        *("M = 0", "M = 1", "M = 3", "M = 9"),
        *("ln λ = -inf", f"ln λ = {ln_lambda}", "ln λ = 0"),
    ]
    ours = [frame[name].dropna().round(2).tolist() for frame in (first, second) for name in frame]
    assert ours == [column["weights"] for column in PRINTED[edition]["columns"]]
    assert sum(map(len, ours)) == 47 and ours[3][9] == w9


def test_each_edition_numbers_its_own_figures(results):
    def axis_labels(study, stem):
        return (results / study / f"figures/{stem}.svg").read_text("utf-8")

    assert "M = 9" in axis_labels("book", "figure_1_4")
    assert "M = 9" not in axis_labels("book_2024", "figure_1_4")
    assert "M = 3" in axis_labels("book_2024", "figure_1_6")
    assert "N = 15" in axis_labels("book_2024", "figure_1_8")
    assert "ln λ" in axis_labels("book_2024", "figure_1_10")


def test_the_causes_of_a_mismatch(results):
    written = table(results, "table_1_2_equation_1_4")
    assert (round(written["ln λ = -18"][9], 2), round(written["ln λ = 0"][0], 2)) == (162.20, 0.46)
    causes = table(results, "book_comparison")
    assert round(causes.six_decimals.abs().max(), 1) == 5.7
    assert 100 < causes.float64_normal_equations.abs().max() < 5000
    last = causes[(causes.power == 9) & (causes.printed == 72.68)].iloc[0]
    assert last.ours + last.rounded_lambda == pytest.approx(63.3, abs=0.1)


def test_true_values(results):
    errors = table(results, "rms_by_degree")
    train = [0.6143, 0.4622, 0.4587, 0.1870, 0.1868, 0.1850, 0.1817, 0.1797, 0.1682, 0]
    test = [0.8098, 0.6128, 0.6116, 0.3895, 0.3884, 0.3825, 0.3784, 0.3810, 0.3906, 1.2956]
    assert (errors.train_rms.round(4).tolist(), errors.test_rms.round(4).tolist()) == (train, test)
    assert errors.train_rms[9] == 0
    assert np.round(evidence(results), 3).tolist() == [
        *(-23.119, -17.892, -20.317, -13.933, -13.712),
        *(-14.358, -14.981, -15.481, -15.905, -16.290),
    ]
    curves = pd.read_parquet(results / "book/analysis/curves.parquet").query("x in (0, 0.5, 1)")
    heights = curves.t.round(6).groupby(curves.curve).agg(list)
    assert heights["predictive_mean"] == [0.432583, 0.184999, 0.253536]
    assert heights["predictive_sd"] == [0.401382, 0.344364, 0.422565]
    assert json.loads((results / "book/model.json").read_bytes())["degree"] == 3


def evidence(results):
    findings = json.loads((results / "book/analysis/findings.json").read_bytes())
    return findings["lesson"]["bayes"]["log_evidence"]


def test_the_data_is_the_published_file(results, reference):
    ours = pd.read_parquet(results / "book/data/n10.parquet").round(6)
    assert ours.to_numpy().tolist() == np.loadtxt(reference / "book/curvefitting.txt").tolist()


@pytest.fixture
def drawn(results):
    """The lines of one panel of a figure, by their labels, as matplotlib holds them."""
    from polysweep.render.figures import FIGURES
    from polysweep.results.files import OutcomeFiles, load_results

    book = results / "book"
    loaded = load_results(ledger.recorded_study(book), OutcomeFiles.under(book))

    def lines(key, panel=0):
        axes = FIGURES[key](loaded).axes[panel]
        found = {line.get_label(): line.get_xydata() for line in axes.lines}
        return found | {"first": axes.lines[0].get_xydata(), "axes": axes}

    return lines


def gap(line, x, y):
    line = line[np.isfinite(line[:, 0])]
    assert len(x) > 5
    return np.abs(np.interp(x, *line.T) - y).max()


@pytest.mark.parametrize(
    ("file", "key", "panel", "most"),
    [
        ("fig1_6a", "fits_by_size", 0, 0.017),
        ("fig1_6b", "fits_by_size", 1, 0.017),
        ("fig1_7a", "fits_by_lambda", 0, 0.008),
        ("fig1_7b", "fits_by_lambda", 1, 0.008),
    ],
)
def test_printed_fits(drawn, reference, file, key, panel, most):
    printed, lines = (
        pd.read_csv(reference / f"book/{file}.csv").groupby("series"),
        drawn(key, panel),
    )
    assert gap(lines["fit"], printed.get_group("fit").x, printed.get_group("fit").t) < most
    assert np.abs(lines["data"] - printed.get_group("data")[["x", "t"]]).max(axis=None) < 0.003


def test_printed_predictive_distribution(drawn, reference):
    printed, lines = (
        pd.read_csv(reference / "book/fig1_17.csv").groupby("series"),
        drawn("predictive"),
    )
    outline = lines["axes"].collections[0].get_paths()[0].vertices
    band = pd.DataFrame(outline).groupby(0)[1].agg(["min", "max"]).reset_index()
    ours = {"mean": lines["predictive mean"], "lower": band[[0, "min"]], "upper": band[[0, "max"]]}
    for name, line in ours.items():
        assert gap(np.asarray(line), printed.get_group(name).x, printed.get_group(name).t) < 0.006


@pytest.mark.parametrize(("series", "label"), [("train", "training"), ("test", "test")])
def test_printed_errors_are_ours_over_root_two(drawn, reference, series, label):
    by_degree = pd.read_csv(reference / "book/fig1_5.csv").query(f"series == '{series}'")
    line = drawn("rms_by_degree")[label] / [1, math.sqrt(2)]
    assert gap(line, by_degree.M, by_degree.e_rms) < 0.0008
    by_lambda = pd.read_csv(reference / "book/fig1_8.csv").query(f"series == '{series}'")
    line = drawn("rms_by_lambda")[label] / [1, math.sqrt(2)]
    assert gap(line, 2 * (by_lambda.ln_lambda + 20), by_lambda.e_rms) < 0.004


def test_printed_evidence_lacks_a_term(drawn, reference):
    printed = pd.read_csv(reference / "book/fig3_14.csv")
    shift = (printed.M + 1) / 2 * math.log(2 * math.pi)
    assert gap(drawn("evidence")["first"], printed.M, printed.ln_evidence + shift) < 0.006


def test_sine_is_what_a_tutorial_computes(results):
    x = np.arange(10) / 10
    t = np.sin(2 * np.pi * x) + np.random.default_rng(1).normal(0, 0.3, 10)
    phi = np.vander(x, 10, True)
    ridge = np.linalg.solve(phi.T @ phi + np.eye(10), phi.T @ t)
    assert table(results, "weights_by_lambda", "sine")["ln λ = 0"].to_numpy() == pytest.approx(
        ridge
    )
    assert list(table(results, "weights_by_size", "sine")) == ["N = 10", "N = 20", "N = 100"]
    curves = pd.read_parquet(results / "sine/analysis/curves.parquet")
    cubic = curves.query("curve == 'fit' and dataset == 'n10' and degree == 3")
    assert len(cubic) > 100
    assert cubic.t.to_numpy() == pytest.approx(np.polyval(np.polyfit(x, t, 3), cubic.x))


@pytest.mark.parametrize(
    ("size", "degree", "ln_lambda"), [(10, 1, -math.inf), (10, 9, -5), (100, 4, 0)]
)
def test_replicates_agree_with_the_closed_forms(results, size, degree, ln_lambda):
    x, new = np.arange(size) / size, np.arange(1000) / 1000
    phi = np.vander(x, degree + 1, True)
    penalised = phi.T @ phi + math.exp(ln_lambda) * np.eye(degree + 1)
    smoother = np.vander(new, degree + 1, True) @ np.linalg.solve(penalised, phi.T)
    bias2 = ((smoother @ np.sin(2 * np.pi * x) - np.sin(2 * np.pi * new)) ** 2).mean()
    variance = 0.09 * (smoother**2).sum(axis=1).mean()
    cells = pd.read_parquet(results / "sine/analysis/bias_variance.parquet")
    cell = cells.set_index(["dataset", "degree", "ln_lambda"]).loc[f"n{size}", degree, ln_lambda]
    assert cell.bias2 == pytest.approx(bias2, rel=0.05)
    assert cell.variance == pytest.approx(variance, rel=0.1)
    assert cell.expected_test_mse == pytest.approx(bias2 + variance + 0.09, rel=0.03)


def test_the_committed_results_are_current(results):
    kept = {
        k: v for k, v in contents(results).items() if "/tables/" in k or k.endswith("model.json")
    }
    assert len(kept) > 40
    assert [
        name for name, built in kept.items() if (ROOT / "results" / name).read_bytes() != built
    ] == []


def test_the_layout_names_every_file_and_json_is_strict(results):
    for folder in results.iterdir():
        built = contents(folder)
        assert set(built) == set(layout.all_files(ledger.recorded_study(folder)))
        for name in built:
            if name.endswith(".json"):
                json.loads(built[name], parse_constant=pytest.fail)


def test_a_lost_match_fails_the_build_but_other_settings_do_not(tmp_path):
    copy_project(tmp_path)
    printed = tmp_path / "config/book.yaml"
    printed.write_text(printed.read_text().replace("17.37", "17.38"))
    assert "1 of the book's 47" in snakemake("fit_book", cwd=tmp_path, fails=True)

    change = "generator: {noise: 0.1}, grid: {max_degree: 11}, show: {figures: [figure_1_4]}"
    snakemake("report_book", "--config", f"studies={{book: {{{change}}}}}", cwd=tmp_path)
    assert table(tmp_path / "results", "table_1_1")["M = 11"].isna().all()
    assert "not the book’s settings" in (tmp_path / "results/book/report.html").read_text("utf-8")


def test_snakemakes_own_report(results, tmp_path):
    snakemake("--report", tmp_path / "all.html", "--nolock", cwd=results.parent)
    assert "figure_1_4.png" in (tmp_path / "all.html").read_text("utf-8")
