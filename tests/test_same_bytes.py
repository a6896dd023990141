"""The same results on another processor, and `verify`, which checks for them."""

import platform
import shutil
import sys
from pathlib import Path

import pytest
from commands import EXAMPLE, call, contents, copy_project, polysweep, snakemake
from numpy._core import _multiarray_umath as numpy_core

MATPLOTLIBRC = """
font.family: serif
lines.linewidth: 7
axes.grid: True
savefig.bbox: tight
text.usetex: True
timezone: Asia/Tokyo
"""


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """The environment of an older processor, in another country, with a user's own settings."""
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "matplotlibrc").write_text(MATPLOTLIBRC)
    features = [name for name in numpy_core.__cpu_dispatch__ if numpy_core.__cpu_features__[name]]
    older = {"OPENBLAS_CORETYPE": "Nehalem"} if platform.machine() == "x86_64" else {}
    return older | {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_DIR": str(folder),
        "NPY_DISABLE_CPU_FEATURES": " ".join(features),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX512F",
        "MATPLOTLIBRC": str(folder),
        "LC_ALL": "POSIX",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONUTF8": "0",
        "TZ": "Pacific/Chatham",
        "PYTHONHASHSEED": "12345",
    }


def differing(first, second):
    first, second = contents(first), contents(second)
    assert len(first) > 20
    return [name for name in first | second if first.get(name) != second.get(name)]


def test_the_default_build(results, tmp_path, elsewhere):
    snakemake(cwd=tmp_path, cores=1, env=elsewhere)
    assert differing(results, tmp_path / "results") == []


def test_every_kind_of_fit(elsewhere):
    program = sys.executable, Path(__file__).with_name("same_bytes_program.py")
    here = call(*program).splitlines()
    assert len(here) > 20 and here == call(*program, env=elsewhere).splitlines()


def test_a_users_study_and_verify(tmp_path, elsewhere):
    (tmp_path / "here").mkdir()
    shutil.copy(EXAMPLE, tmp_path / "here/rows.csv")
    polysweep("run", "rows.csv", "--out", "fit", cwd=tmp_path / "here")
    moved = (tmp_path / "here").rename(tmp_path / "there") / "fit"
    assert ": 0 differ." in polysweep("verify", moved, env=elsewhere)

    model = moved / "model.json"
    model.write_bytes(model.read_bytes().replace(b'"rows_used": 42', b'"rows_used": 45'))
    (moved / "figures/fit.png").unlink()
    (moved / "grid.parquet").write_bytes(b"PAR1")
    said = polysweep("verify", moved, fails=True)
    assert "rows_used: 45 here, 42 rebuilt (moved by -3)" in said and ": 3 differ." in said
    assert "fit.png\n  it is missing" in said and "grid.parquet\n  it is cut short" in said


def test_a_fresh_clone_is_checked_as_it_stands_and_stays_clean(tmp_path, tool):
    git = [tool("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    clone = copy_project(tmp_path / "a {clone}'s folder")
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        call(*git, *words, cwd=clone)
    table = clone / "results/book/tables/table_1_1.csv"
    edited = table.read_bytes().replace(b"125201.43", b"125201.93")
    table.write_bytes(edited)

    said = snakemake("verify", cwd=clone, fails=True)
    assert "DIFFERS results/book/tables/table_1_1.csv\n  line 11, column 'M = 9'" in said
    assert "(moved by -0.5)" in said and "Compared 63 files" in said and ": 1 differ." in said
    assert table.read_bytes() == edited

    snakemake(cwd=clone)
    assert call(*git, "status", "--porcelain", cwd=clone) == ""


def test_verify_fails_with_nothing_to_compare(tmp_path):
    (tmp_path / "small.yaml").write_text("studies: {a: {generator: , show: {figures: []}}}")
    said = snakemake("verify", "--configfile", "small.yaml", cwd=tmp_path, fails=True)
    assert "Compared 0 files" in said and not (tmp_path / "results").exists()
