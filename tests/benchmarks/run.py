"""Time polysweep beside its peers, and print Markdown tables. Name groups to run only those."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The peers get their BLAS's best kernel and every core.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import numpy as np  # noqa: E402
import peers  # noqa: E402
import polysweep  # noqa: E402
import pyarrow as pa  # noqa: E402
import pyarrow.csv  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
LAMBDAS = np.exp(np.linspace(-35, 0, 100))


def best_time(work, before=lambda: None):
    """The least time of at least three runs, and of as many as fit in a second."""
    time.sleep(0.3)  # A BLAS's threads spin for a while after the peer's turn.
    times = []
    while len(times) < 3 or sum(times) < 1:
        before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def row(*cells):
    print("|", " | ".join(cells), "|")


def race(work, peer, target, ours, theirs):
    ours(), theirs()
    mine, other = best_time(ours), best_time(theirs)
    goal = f"{target}x" + ("" if other / mine >= target else ", missed")
    row(work, duration(mine), peer, duration(other), f"{other / mine:#.3g}x", goal)


def sample(rows, seed=0, clustered=False):
    random = np.random.default_rng(seed)
    x = random.random(rows)
    if clustered:
        x = random.integers(0, 5, rows) / 4.1 + x / 50
    return x, np.sin(2 * np.pi * x) + 0.3 * random.standard_normal(rows)


def sweep_race(rows, target, degree=9, clustered=False, weighted=False):
    x, t = sample(rows, clustered=clustered)
    sigma = 0.2 + x / 5 if weighted else None
    variant = f", M to {degree}" * (degree != 9) + ", clustered x" * clustered + ", σ" * weighted

    def ours():
        grid = polysweep.sweep(x, t, range(degree + 1), LAMBDAS, sigma=sigma)
        assert np.isfinite(grid.train_rms).all()

    work = f"`sweep`, {rows:,} rows{variant}"
    race(work, "QR route", target, ours, lambda: peers.qr_route(x, t, degree, LAMBDAS, sigma))
    if rows == 10**7 and not variant:
        race(work, "normal equations", 8, ours, lambda: peers.normal_equations(x, t, 9, LAMBDAS))


def sweeps():
    for rows, target in ((10**7, 25), (10**5, 10), (1000, 2), (10, 2)):
        sweep_race(rows, target)


def variants():
    for rows in (3_000_000, 700):
        for variant in ({"degree": 20}, {"clustered": True}, {"weighted": True}):
            sweep_race(rows, 2, **variant)


def select_race(rows):
    x, t = sample(rows)
    race(
        f"`sweep` and `select`, {rows:,} rows",
        "RidgeCV for each M",
        30,
        lambda: polysweep.sweep(x, t, range(10), LAMBDAS).select(),
        lambda: peers.ridge_cv(x, t, 9, LAMBDAS),
    )


def selection():
    select_race(1000)
    select_race(10**5)


def fit_race(rows, target):
    x, t = sample(rows)
    race(
        f"`fit`, M = 9, {rows:,} rows",
        "`Polynomial.fit().convert()`",
        target,
        lambda: polysweep.fit(x, t, 9).weights,
        lambda: np.polynomial.Polynomial.fit(x, t, 9).convert(),
    )


def models():
    fit_race(100, 2)
    fit_race(10**7, 20)
    x, t = sample(100)
    race(
        "`fit` with standard errors, 100 rows",
        "`np.polyfit(cov=True)`",
        2,
        lambda: polysweep.fit(x, t, 9).standard_errors,
        lambda: np.polyfit(x, t, 9, cov=True),
    )
    model, many = polysweep.fit(x, t, 9), sample(10**7)[0]
    race(
        "`predict`, 10,000,000 points",
        "`np.polyval`",
        2,
        lambda: model.predict(many),
        lambda: np.polyval(model.weights[::-1], many),
    )
    x, dense = np.linspace(0, 1, 25), np.linspace(0, 1, 1000)
    sets = np.sin(2 * np.pi * x) + 0.3 * np.random.default_rng(0).standard_normal((1000, 25))
    truth = dense, np.sin(2 * np.pi * dense)
    race(
        "1,000 replicates of 25 rows",
        "QR route, batched",
        2,
        lambda: polysweep.bias_variance(x, sets, range(10), LAMBDAS, truth),
        lambda: peers.bias_variance(x, sets, 9, LAMBDAS, truth),
    )


def command(*words, cwd=None):
    return lambda: subprocess.run(words, cwd=cwd, check=True, capture_output=True)


def csv_race(rows, scratch):
    path = scratch / "rows.csv"
    pyarrow.csv.write_csv(pa.table(dict(zip("xt", sample(rows), strict=True))), path)
    race(
        f"`polysweep fit`, CSV of {rows:,} rows",
        "`read_csv`, `np.polyfit`",
        2,
        command(BIN / "polysweep", "fit", path, "--degree", "9"),
        command(sys.executable, "-c", peers.POLYFIT_SCRIPT, path),
    )


def commands():
    with tempfile.TemporaryDirectory() as scratch:
        csv_race(10**7, Path(scratch))
        csv_race(100, Path(scratch))


def builds():
    print("\n| Default build | Time | One-job workflow | Ratio | Target |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        ours, one = Path(scratch, "ours"), Path(scratch, "one")
        ours.mkdir(), one.mkdir()
        (one / "Snakefile").write_text('rule one:\n    output: "results/o"\n    script: "one.py"\n')
        (one / "one.py").write_text("open(snakemake.output[0], 'w').close()\n")
        build = command(BIN / "snakemake", "-s", ROOT / "Snakefile", "--cores", "all", cwd=ours)
        other = command(BIN / "snakemake", "--cores", "all", cwd=one)
        build()

        def clean():
            for folder in (*ours.iterdir(), one / "results", one / ".snakemake"):
                shutil.rmtree(folder, ignore_errors=True)

        def report(work, most, mine, theirs):
            goal = f"at most {most}x" + ("" if mine <= most * theirs else ", missed")
            row(work, duration(mine), duration(theirs), f"{mine / theirs:.2f}x", goal)

        report("from nothing", 6, best_time(build, clean), best_time(other, clean))
        build()
        report("nothing to do", 1.5, best_time(build), best_time(other))


_PEAK = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def large():
    print("\n| `polysweep run`, Parquet | Time | Largest process | Report |\n|---|--:|--:|--:|")
    for rows in (10**7, 10**8):
        with tempfile.TemporaryDirectory() as scratch:
            path, out = Path(scratch, "rows.parquet"), Path(scratch, "out")
            with pq.ParquetWriter(path, pa.schema({"x": "f8", "t": "f8"})) as writer:
                for seed in range(rows // 10**6):
                    writer.write_table(pa.table(dict(zip("xt", sample(10**6, seed), strict=True))))
            run = command(sys.executable, "-c", _PEAK, BIN / "polysweep", "run", path, "--out", out)
            seconds, kib = map(float, run().stdout.split())
            memory, size = kib / 1024, (out / "report.html").stat().st_size
            row(f"{rows:,} rows", duration(seconds), f"{memory:.0f} MiB", f"{size / 1e6:.2f} MB")


if __name__ == "__main__":
    groups = (sweeps, variants, selection, models, commands, builds, large)
    sys.stdout.reconfigure(line_buffering=True)
    print("| Work | polysweep | Peer | Its time | Ratio | Target |\n|---|--:|---|--:|--:|---|")
    for group in groups:
        if group.__name__ in sys.argv[1:] or not sys.argv[1:]:
            group()
