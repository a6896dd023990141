"""Time polysweep beside its peers, and print a Markdown table for each part.

Name parts to run only those. With `write`, each table replaces its own in docs/performance.md.
"""

# ruff: noqa: E402
import os
import re
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

# The peers get their BLAS's best kernel and every core.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import numpy as np
import peers
import polysweep
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from groups import groups, growth, lots
from timing import (
    BIN,
    FEWEST_RUNS,
    best_time,
    command,
    duration,
    heading,
    measured,
    race,
    ratio,
    row,
    run_to_a_report,
    table,
)

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "performance.md"
LAMBDAS = np.exp(np.linspace(-35, 0, 100))
FIRST_CALL = """
import numpy, polysweep
x, noise = numpy.random.default_rng(0).random((2, 4000))
t, groups = x * x + noise, numpy.arange(x.size) // 20
polysweep."""


def sample(rows, seed=0, clustered=False):
    random = np.random.default_rng(seed)
    x = random.random(rows)
    if clustered:
        x = random.integers(0, 5, rows) / 4.1 + x / 50
    return x, np.sin(2 * np.pi * x) + 0.3 * random.standard_normal(rows)


def sweep_race(rows, degree=9, clustered=False, weighted=False):
    x, t = sample(rows, clustered=clustered)
    sigma = 0.2 + x / 5 if weighted else None
    variant = f", M to {degree}" * (degree != 9) + ", clustered x" * clustered + ", σ" * weighted

    def ours():
        grid = polysweep.sweep(x, t, range(degree + 1), LAMBDAS, sigma=sigma)
        assert np.isfinite(grid.train_rms).all()

    work = f"`sweep`, {rows:,} rows{variant}"
    race(work, "QR route", ours, lambda: peers.qr_route(x, t, degree, LAMBDAS, sigma))
    if rows == 10**7 and not variant:
        race(work, "normal equations", ours, lambda: peers.normal_equations(x, t, 9, LAMBDAS))


def sweeps():
    for rows in (10**7, 10**5, 1000, 10):
        sweep_race(rows)
    for rows in (3_000_000, 700):
        for variant in ({"degree": 20}, {"clustered": True}, {"weighted": True}):
            sweep_race(rows, **variant)


def choice_races(rows):
    x, t = sample(rows)
    races = {
        "`choose` with standard errors": lambda: polysweep.choose(x, t).standard_errors,
        '`sweep` and `select(validation="loo")`': lambda: polysweep.sweep(
            x, t, range(10), LAMBDAS
        ).select(validation="loo"),
    }
    for work, ours in races.items():
        peer = "RidgeCV for each M"
        race(f"{work}, {rows:,} rows", peer, ours, lambda: peers.ridge_cv(x, t, 9, LAMBDAS))


def choosing():
    choice_races(1000)
    choice_races(10**5)


def fit_race(rows):
    x, t = sample(rows)
    race(
        f"`fit`, M = 9, {rows:,} rows",
        "`Polynomial.fit().convert()`",
        lambda: polysweep.fit(x, t, 9).weights,
        lambda: np.polynomial.Polynomial.fit(x, t, 9).convert(),
    )


def standard_errors_race(degree):
    x, t = sample(100)
    race(
        f"`fit` with standard errors, M = {degree}, 100 rows",
        "`np.polyfit(cov=True)`",
        lambda: polysweep.fit(x, t, degree).standard_errors,
        lambda: np.polyfit(x, t, degree, cov=True),
    )


def models():
    fit_race(100)
    fit_race(10**7)
    standard_errors_race(2)
    standard_errors_race(9)
    x, t = sample(100)
    model, many = polysweep.fit(x, t, 9), sample(10**7)[0]
    race(
        "`predict`, 10,000,000 points",
        "`np.polyval`",
        lambda: model.predict(many),
        lambda: np.polyval(model.weights[::-1], many),
    )
    x, dense = np.linspace(0, 1, 25), np.linspace(0, 1, 1000)
    sets = np.sin(2 * np.pi * x) + 0.3 * np.random.default_rng(0).standard_normal((1000, 25))
    truth = dense, np.sin(2 * np.pi * dense)
    race(
        "1,000 replicates of 25 rows",
        "QR route, batched",
        lambda: polysweep.bias_variance(x, sets, range(10), LAMBDAS, truth),
        lambda: peers.bias_variance(x, sets, 9, LAMBDAS, truth),
    )


def calibration():
    x = np.linspace(0, 10, 40)
    noise = 0.02 * np.random.default_rng(0).standard_normal(x.size)
    return polysweep.fit(x, 0.5 + x - 0.03 * x**2 + 0.001 * x**3 + noise, 3)


def inversion():
    model = calibration()
    t = model(np.random.default_rng(0).uniform(0.1, 9.9, 10**5))
    for name in ("back_calculate", "invert"):
        race(
            f"`{name}` with intervals, 100,000 values",
            "a loop of `brentq`",
            partial(getattr(model, name), t),
            lambda: peers.invert(model.weights, t, *model.x_range),
        )


def csv_race(rows, scratch):
    path = scratch / "rows.csv"
    pyarrow.csv.write_csv(pa.table(dict(zip("xt", sample(rows), strict=True))), path)
    race(
        f"`polysweep fit --degree 9`, CSV of {rows:,} rows",
        "`read_csv`, `np.polyfit`",
        command(BIN / "polysweep", "fit", path, "--degree", "9"),
        command(sys.executable, "-c", peers.POLYFIT_SCRIPT, path),
    )


def commands():
    with tempfile.TemporaryDirectory() as scratch:
        csv_race(10**7, Path(scratch))
        csv_race(100, Path(scratch))


def prediction():
    with tempfile.TemporaryDirectory() as scratch:
        model, source, out = (Path(scratch, name) for name in ("model.json", "x.csv", "t.csv"))
        polysweep.save(calibration(), model)
        pyarrow.csv.write_csv(pa.table({"id": range(10**6), "x": 10 * sample(10**6)[0]}), source)
        ours = BIN / "polysweep", "predict", model, "--file", source, "--out", out
        theirs = sys.executable, "-c", peers.PREDICT_SCRIPT, model, source, out
        programs = {
            "`polysweep predict --file`, with intervals": ours,
            "`read_csv`, `np.polyval`, `to_csv`": theirs,
        }
        heading("A CSV of 1,000,000 rows", "Time", "Largest process")
        for name, words in programs.items():
            runs = []
            for _ in range(FEWEST_RUNS):
                runs.append(measured(*words))
                out.unlink()
            seconds, memory = min(runs)
            row(name, duration(seconds), f"{memory:.0f} MiB")


def builds():
    """EARLIER may name a checkout of another version, with its own .venv, to time beside this."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, one_job = Path(scratch, "build"), Path(scratch, "Snakefile")
        one_job.write_text('rule one:\n    output: "results/o"\n    script: "one.py"\n')
        Path(scratch, "one.py").write_text("open(snakemake.output[0], 'w').close()\n")

        def clean():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()

        def times(snakefile, *targets, programs=BIN):
            """From nothing, and with nothing to do."""
            words = programs / "snakemake", *targets, "-s", snakefile, "--cores", "all"
            build = command(*words, cwd=folder)
            clean(), build()
            return best_time(build, clean), best_time(build)

        def report(work, mine, peer, theirs):
            heading("Build", "polysweep", "Peer", "Its time", "Times as long")
            for state, a, b in zip(("from nothing", "up to date"), mine, theirs, strict=True):
                row(f"{work}, {state}", duration(a), peer, duration(b), ratio(a, b))

        report("The default studies", times(ROOT / "Snakefile"), "one empty job", times(one_job))
        if earlier := os.environ.get("EARLIER"):
            earlier, both = Path(earlier).resolve(), ("report_book", "report_sine")
            theirs = times(earlier / "Snakefile", *both, programs=earlier / ".venv" / "bin")
            report("`book` and `sine`", times(ROOT / "Snakefile", *both), "`EARLIER`", theirs)


def compiling():
    calls = {
        "`fit`": "fit(x, t, 3)",
        "`choose`": "choose(x, t)",
        "`fit_groups` at one degree": "fit_groups(x, t, groups, 3)",
        "`fit_groups`, choosing": "fit_groups(x, t, groups)",
    }
    heading("A script that calls", "First time", "Afterwards")
    for work, call in calls.items():
        with tempfile.TemporaryDirectory() as cache:
            words = "env", f"NUMBA_CACHE_DIR={cache}", sys.executable, "-c", FIRST_CALL + call
            row(work, duration(measured(*words)[0]), duration(best_time(command(*words))))


def large():
    for rows in (10**3, 10**7, 10**8):
        with tempfile.TemporaryDirectory() as scratch:
            path, step = Path(scratch, "rows.parquet"), min(rows, 10**6)
            with pq.ParquetWriter(path, pa.schema({"x": "f8", "t": "f8"})) as writer:
                for seed in range(rows // step):
                    writer.write_table(pa.table(dict(zip("xt", sample(step, seed), strict=True))))
            if rows == step:  # The first run may have to compile.
                command(BIN / "polysweep", "run", path, "--out", Path(scratch, "first"))()
            run_to_a_report(f"{rows:,} rows", path)


def carry_into_page(name):
    """Replace the first table after the part's command."""
    place = re.compile(rf"(ONLY={name}`.*?\n)(?:\|[^\n]*\n)+", re.DOTALL)
    text, found = place.subn(lambda old: old[1] + "\n".join([*table, ""]), PAGE.read_text(), 1)
    if not found:
        sys.exit(f"{PAGE.name} has no table after `make benchmark ONLY={name}`.")
    PAGE.write_text(text)


PARTS = (
    *(sweeps, choosing, models, inversion, commands, prediction, builds, large),
    *(groups, growth, lots, compiling),
)

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    names = [name for name in sys.argv[1:] if name != "write"]
    if unknown := [name for name in names if name not in parts]:
        sys.exit(f"There is no part {unknown[0]!r}. Choose from: {', '.join(parts)}.")
    for name in names or parts:
        print(f"\n## {name}\n", flush=True)
        table.clear()
        start = time.perf_counter()
        parts[name]()
        print(f"\nThis part took {time.perf_counter() - start:.0f} s.")
        if "write" in sys.argv:
            carry_into_page(name)
