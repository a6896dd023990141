"""The tables of a file's rows and levels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from commands import call, write_rows
from in_process import said, study_of
from polysweep.analysis.levels import chance_of_f
from polysweep.analysis.points import MOST_NOTABLE
from polysweep.render.table_formats import Column, Table
from polysweep.render.tables import save_tables
from scipy import stats

TEXTBOOK = {"choose__noise": "even", "choose__outliers": "keep"}


def tables(results, folder):
    save_tables(results, folder)
    paths = folder / "points.csv", folder / "levels.csv"
    return (pd.read_csv(path, float_precision="round_trip") for path in paths)


def test_each_row_and_level_of_a_line_as_worked_out_directly(tmp_path):
    x = np.tile([0.0, 2, 5, 10, 20], 3)
    t = 1 + 3 * x + np.random.default_rng(0).normal(size=x.size)
    results = study_of(
        write_rows(tmp_path / "a.csv", "x,t", x, t), tmp_path, choose__degree=1, **TEXTBOOK
    )
    points, levels = tables(results, tmp_path)
    line = sm.OLS(t, sm.add_constant(x)).fit()
    back = (t - line.params[0]) / line.params[1]

    assert " ".join(points) == "line x t fit residual standardised x_back recovery status"
    assert points.line.tolist() == list(range(2, 17)) and set(points.status) == {"used"}
    assert points.t.tolist() == t.tolist()
    assert points.residual.to_numpy() == pytest.approx(line.resid)
    assert points.standardised.to_numpy() == pytest.approx(line.resid / line.scale**0.5)
    assert points.x_back.to_numpy() == pytest.approx(back)  # even beyond the end standards
    assert points.recovery[x > 0].to_numpy() == pytest.approx(100 * back[x > 0] / x[x > 0])
    assert points.recovery[x == 0].isna().all()

    by_x = points.groupby("x")
    assert levels.n.tolist() == [3] * 5
    assert levels["mean"].to_numpy() == pytest.approx(by_x.t.mean())
    assert levels.cv.to_numpy() == pytest.approx(100 * by_x.t.std() / by_x.t.mean().abs())
    assert levels.recovery[1:].to_numpy() == pytest.approx(by_x.recovery.mean().iloc[1:])
    worst = np.abs(line.resid).argmax()
    assert f"Largest residual {line.resid[worst]:.4g}, at line {worst + 2} " in said(results)


def test_lack_of_fit_as_published(reference, tmp_path):
    path = reference / "calibration/massart97ex3.csv"
    results = study_of(path, tmp_path, choose__degree=1, **TEXTBOOK)
    test = results.outcome.findings.lack_of_fit
    assert (test.dof, test.pure_dof) == (4, 24)
    assert test.f == pytest.approx(14.20166, rel=1e-6)
    assert test.p == pytest.approx(4.4458e-6, rel=1e-4)
    assert "F(4, 24) = 14.2, p = 4.45e-06. The levels' means lie further" in said(results)


@pytest.mark.parametrize("weight", ["1/x2", "1/t"])
@pytest.mark.parametrize("replicates", [3, 6000])
def test_weighted_lack_of_fit_is_the_analysis_of_variance(tmp_path, weight, replicates):
    x = np.tile([1.0, 2, 5, 10, 20], replicates)
    t = 3 * x * (1 + np.random.default_rng(1).normal(size=x.size) / 100)
    path = write_rows(tmp_path / "a.csv", "x,t", x, t)
    results = study_of(path, tmp_path, choose__degree=1, prepare__weight=weight, **TEXTBOOK)
    weights = 1 / x**2 if weight == "1/x2" else 1 / t
    line = sm.WLS(t, sm.add_constant(x), weights).fit()
    f, p, _ = sm.WLS(t, pd.get_dummies(x, dtype=float), weights).fit().compare_f_test(line)
    test = results.outcome.findings.lack_of_fit
    assert (test.f, test.p) == pytest.approx((f, p), rel=1e-6)


@pytest.mark.parametrize("dof", [1, 2, 7, 500, 19_999])
@pytest.mark.parametrize("pure_dof", [1, 24, 10**8])
def test_the_f_distribution_at_any_size(dof, pure_dof):
    for f in (0, 1e-3, 0.9, 1, 1.02, 3, 50):
        expected = stats.f.sf(f, dof, pure_dof)
        assert chance_of_f(f, dof, pure_dof) == pytest.approx(expected, rel=1e-6, abs=1e-300)


def test_every_row_has_its_line_and_status_in_the_users_units(tmp_path):
    x = np.arange(40.0)
    t = np.round(5 * x**1.5 * (1 + np.random.default_rng(2).normal(size=40) / 100), 2)
    t[20] *= 10
    cells = [*t[:4], "", *t[5:]]
    results = study_of(
        write_rows(tmp_path / "a.csv", "# a remark\nx,t", x, cells),
        tmp_path,
        prepare__x_transform="log",
        prepare__t_transform="log10",
        prepare__exclude=[3, 13],
        prepare__x_range=[0, 36],
    )
    points, levels = tables(results, tmp_path)
    assert points.x.tolist() == np.delete(x, 4).tolist() and levels.empty
    assert points.t.tolist() == np.delete(t, 4).tolist()
    assert points.groupby("status").line.agg(list).drop("used").to_dict() == {
        "excluded": [3, 13],
        "set aside": [23],
        "out of range": [40, 41, 42],
    }
    used = points[points.status == "used"]
    assert used.fit.to_numpy() == pytest.approx(5 * used.x**1.5, rel=0.02)
    assert used.recovery.to_numpy() == pytest.approx(100, abs=3)
    assert used.standardised.std() == pytest.approx(1, abs=0.2)
    summary = said(results)
    assert "2 rows excluded (lines 3, 13), and 3 rows with x outside 0 to 36" in summary
    assert "1 gross outlier: line 23." in summary and "log10(t) from ln(x)" in summary


def test_a_large_file_lists_the_rows_that_matter_and_stays_small(tmp_path):
    random = np.random.default_rng(3)
    x = random.random(300_000)
    t = x + random.normal(size=x.size) / 10
    t[123_456] = 1e4
    pd.DataFrame({"x": x, "t": t}).to_parquet(tmp_path / "a.parquet")
    results = study_of(tmp_path / "a.parquet", tmp_path, prepare__x_range=[0, 0.9])
    points, _ = tables(results, tmp_path)
    assert points[points.status != "used"].t.tolist() == [1e4] * int(x[123_456] <= 0.9)
    sizes = np.where((x <= 0.9) & (t < 1e4), np.abs(t - results.outcome.model(x)), 0)
    assert set(np.argsort(sizes)[-MOST_NOTABLE:] + 1) <= set(points.line)
    assert results.outcome.findings.largest_residual.line == sizes.argmax() + 1
    assert results.outcome.density.t.sum() == np.count_nonzero(sizes)
    assert sum(path.stat().st_size for path in tmp_path.glob("points.*")) < 300_000


def test_only_the_csv_of_a_long_table_is_whole(tmp_path):
    Table([Column("line", range(3000)), Column("t", np.ones(3000))]).save(tmp_path, "long")
    assert len(pd.read_csv(tmp_path / "long.csv")) == 3000
    for suffix in ("md", "tex"):
        text = (tmp_path / f"long.{suffix}").read_text()
        assert "2499" in text and "2500" not in text and "The first 2,500 of 3,000 rows" in text


def test_latex_tables_compile_and_fit_the_page(results, tool, tmp_path):
    x = np.repeat(np.arange(50.0), 2)
    t = 1e-9 * (x**2 + np.random.default_rng(4).normal(size=x.size))
    path = write_rows(tmp_path / "a.csv", "R (Ω) Δp (μbar) 温度 & 100% of the far gauge,t", x, t)
    save_tables(study_of(path, tmp_path, choose__degree=9, choose__validation="loo"), tmp_path)
    files = [*tmp_path.glob("*.tex"), *results.glob("*/tables/*.tex")]
    body = "\n\n".join(file.read_text("utf-8") for file in files)
    document = f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    (tmp_path / "all.tex").write_text(document, "utf-8")
    call(tool("pdflatex"), "-halt-on-error", "-interaction=batchmode", "all", cwd=tmp_path)
    log = (tmp_path / "all.log").read_text("latin-1")
    assert len(files) > 20 and "Output written" in log and "Overfull" not in log
