"""Each edit rebuilds what depends on it, and nothing else. Edits keep the file's size and time."""

import os
import shutil
import time

import pytest
from commands import EXAMPLE, contents, copy_project, edit, jobs_in, snakemake

CONFIG = """
studies:
  made: {title: One, generator: {seed: 1}, replicates: {count: 5},
    show: {figures: [data, evidence]}}
  read: {file: rows.csv, grid: {max_degree: 9}, show: {figures: [fit]}}
"""
SHOWING = ["tabulate", "draw", "report"]


def jobs(rules, *studies):
    return {(rule, study) for rule in rules for study in studies or ("made", "read")}


FROM_THE_FIT = jobs(["fit", *SHOWING]) | {("replicate", "made")}
EVERYTHING = FROM_THE_FIT | {("generate", "made"), ("read", "read")}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = copy_project(tmp_path_factory.mktemp("project"))
    (folder / "config/config.yaml").write_text(CONFIG)
    shutil.copy(EXAMPLE, folder / "rows.csv")
    shutil.rmtree(folder / "results")
    snakemake(cwd=folder)
    return folder, shutil.copytree(folder, tmp_path_factory.mktemp("saved") / "project")


@pytest.fixture
def project(built):
    folder, saved = built
    shutil.rmtree(folder)
    return shutil.copytree(saved, folder)


def jobs_run(project, *options):
    return jobs_in(snakemake(*options, cwd=project))


def test_nothing_is_rebuilt_for_no_reason(project):
    tomorrow = time.time() + 86_400  # as from a logger whose clock is wrong
    os.utime(project / "rows.csv", (tomorrow, tomorrow))
    assert "Nothing to be done" in snakemake(cwd=project)


def test_results_of_which_there_is_no_record_are_not_trusted(project):
    """As in a fresh clone, even if they are newer than all else."""
    shutil.rmtree(project / ".snakemake/metadata")
    for path in project.glob("results/*/model.json"):
        path.touch()
    assert jobs_run(project, "--dry-run") == EVERYTHING
    assert ("fit", "made") in jobs_run(project, "results/made/model.json", "--dry-run")


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("workflow/polysweep/data/store.py", "import ", "import\t", EVERYTHING),
        ("workflow/polysweep/fitting/grid.py", "import ", "import\t", FROM_THE_FIT),
        ("workflow/scripts/tabulate.py", "Write", "WRITE", jobs(["tabulate", "report"])),
        ("workflow/polysweep/render/report/style.css", "px", "pt", jobs(["report"])),
        ("config/config.yaml", "One", "Two", {("report", "made")}),
        ("config/config.yaml", "degree: 9", "degree: 8", jobs(["fit", *SHOWING], "read")),
    ],
)
def test_what_an_edit_rebuilds(project, file, old, new, expected):
    edit(project / file, old, new)
    assert jobs_run(project, "--dry-run") == expected


def test_drawing_code_fits_nothing_again_and_any_figure_is_a_target(project):
    edit(project / "workflow/polysweep/render/figures/style.py", "#1f3fd0", "#123456")
    assert jobs_run(project, "results/made/figures/data.svg") == {("draw", "made")}
    assert "#123456" in (project / "results/made/figures/data.svg").read_text("utf-8")
    # The study's other figure is not left behind.
    said = snakemake("results/made/figures/evidence.svg", "--dry-run", cwd=project)
    assert "Placing results/made/figures/evidence" in said and jobs_in(said) == set()


def test_a_compiled_function_that_another_file_imports(project):
    """numba's own cache would keep the old machine code."""
    before = contents(project / "results")["read/model.json"]
    edit(
        project / "workflow/polysweep/fitting/solve/kernels/double_double.py",
        "-a[0], -a[1]",
        "-a[1], -a[1]",
    )
    snakemake("fit_read", cwd=project)
    assert contents(project / "results")["read/model.json"] != before


def test_a_file_and_a_setting_there_and_back(project):
    before = contents(project / "results")
    edits = [("rows.csv", "\n100,4.", "\n100,5."), ("config/config.yaml", "seed: 1", "seed: 2")]
    targets = ["made/model.json", "made/data/n10.parquet", "read/tables/weights.csv"]
    for file, old, new in edits:
        edit(project / file, old, new)
    snakemake(*(f"results/{target}" for target in targets), cwd=project)
    after = contents(project / "results")
    assert [target for target in targets if after[target] == before[target]] == []
    for file, old, new in edits:
        edit(project / file, new, old)
    snakemake(cwd=project)
    assert contents(project / "results") == before


def test_what_is_removed_leaves_nothing_but_what_the_user_edited(project):
    report = project / "results/made/report.html"
    assert "figure-evidence" in report.read_text("utf-8")
    edit(project / "config/config.yaml", ", evidence", " " * 10)
    edit(project / "config/config.yaml", "  read", "# read")
    (project / "results/made/figures/evidence.svg").write_text("retouched")
    assert jobs_run(project) == jobs(["draw", "report"], "made")
    assert "figure-evidence" not in report.read_text("utf-8")
    left = project.glob("results/made/figures/evidence*")
    assert [path.name for path in left] == ["evidence.svg"]


def test_random_numbers_do_not_depend_on_other_studies(project):
    before = contents(project / "results/made")
    (project / "other.yaml").write_text(CONFIG.replace("studies:", "studies:\n  a: {generator: }"))
    shutil.rmtree(project / "results")
    snakemake("fit_made", "--configfile", "other.yaml", cwd=project, cores=1)
    after = contents(project / "results/made")
    assert "analysis/bias_variance.parquet" in after and after.items() <= before.items()
