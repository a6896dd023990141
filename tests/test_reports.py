"""The reports, in a real browser."""

import csv
import re
from contextlib import contextmanager

import pandas as pd
import pytest
from commands import EXAMPLE, polysweep
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def visit(tool):
    """Open a report offline. It must ask for nothing, raise nothing, and show every image."""
    chromium = tool("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)

        @contextmanager
        def opened(folder, **options):
            page, faults, url = (
                browser.new_page(offline=True, **options),
                [],
                (folder / "report.html").as_uri(),
            )
            page.on("pageerror", faults.append)
            page.on(
                "request",
                lambda request: (
                    request.url.startswith(("data:", "file:")) or faults.append(request)
                ),
            )
            page.goto(url)
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
            yield page
            assert faults == []

        yield opened


def test_the_sliders_show_the_fitted_grid(visit, results):
    grid = pd.read_parquet(results / "book/grid.parquet").query(
        "dataset == 'n10' and loss == 'mean'"
    )
    with visit(results / "book") as page:
        assert "All 47 entries" in page.inner_text(".finding")
        for degree, stop in ((9, 0), (3, 0), (9, 48), (6, 101)):
            page.fill("#degree", str(degree))
            page.fill("#lambda", str(stop))
            cell = grid[grid.degree == degree].iloc[stop]
            assert page.locator("#weights td").all_inner_texts() == [
                f"{w:.2f}" for w in cell.weights
            ]
            errors = page.inner_text("#train-rms"), page.inner_text("#test-rms")
            assert errors == (f"{cell.train_rms:.4f}", f"{cell.test_rms:.4f}")
            end = float(page.get_attribute("#curve", "d").rpartition(",")[2])
            assert 1.6 - end / 100 == pytest.approx(cell.weights.sum(), abs=0.001)


@pytest.mark.parametrize(("study", "figures"), [("book", 10), ("sine", 14)])
def test_without_javascript_on_a_phone_the_report_is_whole(visit, results, study, figures):
    with visit(
        results / study, java_script_enabled=False, viewport={"width": 380, "height": 700}
    ) as page:
        assert page.locator("figure img").count() == figures
        assert page.locator("table:visible").count() >= 2 and page.is_hidden("#explorer")


def test_a_users_report_and_names_that_stay_text(visit, tmp_path):
    x, t = "=HYPERLINK(1)|$\\frac{$_%&", "</td><script>boom()</script>{{7*7}}温度"
    name = "$(touch hacked) {x} '\"<img src=x>.csv"
    folder = tmp_path / "a {b} 'c' \"d\" $e Ж"
    folder.mkdir()
    (folder / name).write_text(EXAMPLE.read_text().replace("\nload,volts", f"\n{x},{t}"), "utf-8")
    polysweep("run", name, "--x", x, "--out", "out {1}", cwd=folder)
    out = folder / "out {1}"

    with visit(out) as page:
        assert page.inner_text("h1") == name and page.locator("script").count() == 0
        assert re.match(
            r"t = 0\.1\d+ \+ 0\.049\d+\*x - \d\.\d+e-05\*x\^2, where", page.inner_text(".finding")
        )
        assert f"t is {t} and x is {x}" in page.inner_text(".equation")
        assert page.locator("figure img").count() == 4 and "SHA-256" in page.inner_text("dl")
    assert "$\\frac{$_%&amp;" in (out / "figures/fit.svg").read_text("utf-8")
    assert list(csv.reader((out / "tables/weights.csv").read_text().splitlines()))[2][1] == "'" + x
    assert r"\|\$\\frac{\$\_%\&" in (out / "tables/weights.md").read_text()
    assert r"\textbar{}\$\textbackslash{}frac\{\$\_\%\&" in (out / "tables/weights.tex").read_text()
    assert not list(tmp_path.rglob("hacked"))

    study = "&lt;it's $(touch hacked) & *ours*; Ж"
    (folder / "s.yaml").write_text(
        f'studies: {{"{study}": {{generator: , show: {{figures: [data]}}}}}}', "utf-8"
    )
    polysweep("run", "s.yaml", "--out", ".", cwd=folder)
    with visit(folder / study) as page:
        assert page.inner_text("h1") == study
    assert not list(tmp_path.rglob("hacked"))
