"""The reports, in a real browser."""

import csv
import re
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from commands import EXAMPLE, call, polysweep, write_rows
from in_process import rendered, study_of
from playwright.sync_api import sync_playwright

PHONE = {"width": 390, "height": 800}
NAMES = {
    "long": "Temperature of the second thermocouple from the left in the upper furnace (degC)",
    "arabic": "درجة الحرارة (مئوية)",
    "chinese": "温度传感器的读数（摄氏度）" * 3,
}
KINDS = ["book", "book_2024", "sine", *NAMES, "dated"]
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


@pytest.fixture(scope="module")
def folders(results, tmp_path_factory):
    """A report of each kind. The files' have long weights, replicates and an outlier."""
    found = {study: results / study for study in ("book", "book_2024", "sine")}
    steps = np.repeat(np.arange(25), 3)
    t = 1e-7 * (steps**3 + 30 * np.random.default_rng(0).normal(size=steps.size))
    t[40] *= 100
    times = pd.to_datetime(1.7e18 + steps * 25_217_123e6).strftime("%Y-%m-%dT%H:%M:%S.%f+02:00")
    for kind, name in (NAMES | {"dated": "when"}).items():
        folder = tmp_path_factory.mktemp(kind)
        path = write_rows(
            folder / "a.csv", f"{name},volts", times if kind == "dated" else 2000 + steps / 7, t
        )
        found[kind] = rendered(study_of(path, folder, choose__degree=7), folder)
    return found


def test_the_sliders_show_the_fitted_grid_rounded_once(visit, results):
    grid = pd.read_parquet(results / "book/grid.parquet").query(
        "dataset == 'n10' and loss == 'mean'"
    )
    with visit(results / "book", color_scheme="dark") as page:
        assert "All 47 entries" in page.inner_text(".finding")
        for degree, stop in ((9, 0), (3, 0), (9, 48), (6, 101), (9, 101)):
            page.fill("#degree", str(degree))
            page.fill("#lambda", str(stop))
            cell = grid[grid.degree == degree].iloc[stop]
            assert page.locator("#weights td").all_inner_texts() == [
                f"{w:.2f}" if abs(w) >= 0.1 else f"{w:.3g}" for w in cell.weights
            ]
            errors = page.inner_text("#train-rms"), page.inner_text("#test-rms")
            assert errors == (f"{cell.train_rms:.4g}", f"{cell.test_rms:.4g}")
            end = float(page.get_attribute("#curve", "d").rpartition(",")[2])
            assert 1.6 - end / 100 == pytest.approx(cell.weights.sum(), abs=0.001)
        style = "(element, name) => getComputedStyle(element)[name]"
        assert page.locator("#ticks text").first.evaluate(style, "fill") == "rgb(28, 30, 33)"
        assert page.locator("body").evaluate(style, "backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize(("study", "figures"), [("book", 11), ("sine", 15)])
def test_without_javascript_the_report_is_whole(visit, results, study, figures):
    with visit(results / study, java_script_enabled=False) as page:
        assert page.locator("figure img").count() == figures
        assert page.locator("table:visible").count() >= 2 and page.is_hidden("#explorer")


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_phone_nothing_overflows_and_figures_can_be_read(visit, folders, kind):
    with visit(folders[kind], viewport=PHONE) as page:
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        edges = page.locator("table:visible, .equation span").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect()).flatMap(box => [box.left, box.right])"
        )
        assert edges and min(edges) >= 0 and max(edges) <= PHONE["width"]
        # A line may break only between these pieces.
        pieces = page.locator(".equation span").all_inner_texts()
        assert not any(piece[-1] in "0123456789.e" for piece in pieces[:-1])
        shrunk = page.locator("img").evaluate_all("all => all.map(i => i.width / i.naturalWidth)")
        assert min(shrunk) * 11 * 96 / 72 >= 10.5  # px, of text at 11 pt


@pytest.mark.parametrize("kind", ["book", "sine", "long", "dated"])
def test_on_paper_every_cell_is_on_the_page(visit, folders, tool, tmp_path, kind):
    with visit(folders[kind]) as page:
        cells = page.locator(".parts:not(.narrow) td").all_text_contents()
        page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = call(tool("pdftotext"), "-layout", tmp_path / "report.pdf", "-")
    assert len(cells) > 400 and not Counter(" ".join(cells).split()) - Counter(printed.split())


@pytest.mark.parametrize("kind", NAMES)
def test_names_in_any_script_are_shown_as_typed(visit, folders, kind):
    with visit(folders[kind], viewport=PHONE) as page:
        assert page.inner_text(".equation").endswith(f"t is volts and x is {NAMES[kind]}")
        assert (NAMES[kind] in page.locator(".equation bdi").all_inner_texts()) == (
            kind == "arabic"
        )
        for figure in ("fit", "residuals"):
            page.set_content((folders[kind] / f"{figure}.svg").read_text("utf-8"))
            assert page.locator("text").evaluate_all(
                """all => all.every(text => {
                    const [a, b] = [text, text.ownerSVGElement].map(e => e.getBoundingClientRect());
                    return a.left > b.left - 1 && a.right < b.right + 1
                        && a.top > b.top - 1 && a.bottom < b.bottom + 1;
                })"""
            )
            label = "".join("".join(page.locator("text").all_text_contents()).split())
            assert "".join(NAMES[kind].split()) in label


def test_times_with_zones_are_said_to_be_utc(visit, folders):
    with visit(folders["dated"]) as page:
        assert "UTC" in page.inner_text(".equation")
    assert "when (UTC)" in (folders["dated"] / "fit.svg").read_text("utf-8")


@pytest.mark.parametrize("study", ["book", "book_2024"])
def test_the_causes_of_other_numbers_follow_the_books_tables(visit, results, study):
    with visit(results / study) as page:
        titles = page.locator("nav a").all_inner_texts()
        assert titles[:2] == ["The book’s tables", "Why your numbers may differ"]
        links = page.locator("nav a").evaluate_all("all => all.map(link => link.hash)")
        assert [page.inner_text(link) for link in links] == titles
        assert page.locator("#causes").bounding_box()["y"] < 2000
        assert "N λ" in page.inner_text("#causes")
        # Only the figures of 2006 were compared with the book's.
        assert ("The book draws" in page.inner_text("main")) == (study == "book")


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
