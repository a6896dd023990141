"""Each edit rebuilds what depends on it, and nothing else.

Edits keep the file's size and time, and Snakemake's own records are deleted, as in a fresh clone.
"""

import os
import re
import shutil

import pytest
from commands import EXAMPLE, contents, copy_project, snakemake

CONFIG = """
studies:
  made: {generator: {seed: 1}, replicates: {count: 5}, show: {figures: [data, evidence]}}
  read: {file: rows.csv, show: {figures: [fit]}}
"""
STAGES = ["data", "fit", "tables", "figures", "report"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = copy_project(tmp_path_factory.mktemp("project"))
    (folder / "config/config.yaml").write_text(CONFIG)
    shutil.copy(EXAMPLE, folder / "rows.csv")
    shutil.rmtree(folder / "results")
    snakemake(cwd=folder)
    shutil.rmtree(folder / ".snakemake")
    return folder, shutil.copytree(folder, tmp_path_factory.mktemp("saved") / "project")


@pytest.fixture
def project(built):
    folder, saved = built
    shutil.rmtree(folder)
    return shutil.copytree(saved, folder)


def edit(path, old, new):
    before, text = path.stat(), path.read_text("utf-8")
    assert old in text and len(old) == len(new)
    path.write_text(text.replace(old, new), "utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def rules_run(project, *options):
    return set(re.findall(r"rule (\w+_(?:made|read)):", snakemake(*options, cwd=project)))


def rules(stages, *studies):
    return {f"{stage}_{study}" for stage in stages for study in studies}


def test_nothing_is_rebuilt_for_no_reason(project):
    assert rules_run(project) == set()


@pytest.mark.parametrize(
    ("file", "old", "new", "stages"),
    [
        ("scripts/data.py", "Generate", "GENERATE", STAGES),
        ("polysweep/fitting/choose/selection.py", "noise.", "NOISE.", STAGES[1:]),
        ("scripts/tables.py", "Write", "WRITE", ["tables", "report"]),
        ("polysweep/render/report/style.css", "17px", "18px", ["report"]),
    ],
)
def test_code(project, file, old, new, stages):
    edit(project / "workflow" / file, old, new)
    assert rules_run(project, "--dry-run") == rules(stages, "made", "read")


def test_drawing_code_fits_nothing_again(project):
    edit(project / "workflow/polysweep/render/figures/style.py", "#1f3fd0", "#123456")
    assert rules_run(project) == rules(["figures", "report"], "made", "read")
    assert "#123456" in (project / "results/made/figures/data.svg").read_text("utf-8")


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


@pytest.mark.parametrize(
    ("file", "old", "new", "study"),
    [
        ("rows.csv", "\n100,4.", "\n100,5.", "read"),
        ("config/config.yaml", "seed: 1", "seed: 2", "made"),
    ],
)
def test_an_input_or_a_setting_there_and_back(project, file, old, new, study):
    before = contents(project / "results")
    edit(project / file, old, new)
    assert rules_run(project) == rules(STAGES, study)
    assert contents(project / "results")[f"{study}/model.json"] != before[f"{study}/model.json"]
    edit(project / file, new, old)
    shutil.rmtree(project / ".snakemake")
    snakemake(cwd=project)
    assert contents(project / "results") == before


def test_what_is_removed_leaves_nothing(project):
    report = project / "results/made/report.html"
    assert "figure-evidence" in report.read_text("utf-8")
    edit(project / "config/config.yaml", ", evidence", " " * 10)
    edit(project / "config/config.yaml", "  read", "# read")
    assert rules_run(project) == rules(["figures", "report"], "made")
    assert "figure-evidence" not in report.read_text("utf-8")
    assert not list(project.glob("results/made/figures/evidence*"))
    snakemake("--report", "all.html", cwd=project)
    assert "study_read" not in (project / "all.html").read_text("utf-8")


def test_random_numbers_do_not_depend_on_other_studies(project):
    before = contents(project / "results/made")
    (project / "other.yaml").write_text(CONFIG.replace("studies:", "studies:\n  a: {generator: }"))
    shutil.rmtree(project / "results")
    snakemake("report_made", "--configfile", "other.yaml", cwd=project, cores=1)
    assert contents(project / "results/made") == before
