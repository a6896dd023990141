"""Many curves: `fit_groups` against its peers, and how it and the command grow with the rows."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import polysweep
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.polynomial.polynomial import polyvander
from timing import BIN, command, duration, heading, measured, race, row, run_to_a_report

ROWS, DEGREE = 50, 3
TEXTBOOK = "--degree", "3", "--ln-lambda=-inf", "--noise", "even", "--outliers", "keep"
FIT_GROUPS = """
import sys, pandas, polysweep
rows = pandas.read_parquet(sys.argv[1])
polysweep.fit_groups(rows.x, rows.t, rows.id, *map(int, sys.argv[2:])).to_frame()
"""


def sample(ids, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, ids.size)
    t = 1 + ids % 100 / 1000 + x * (10 - x * (30 - 20 * x)) + rng.normal(0, 0.1, x.size)
    return pd.DataFrame({"id": ids, "x": x, "t": t})


def equal(count):
    return sample(np.arange(count).repeat(ROWS))


def ours(rows, degree=DEGREE):
    return lambda: polysweep.fit_groups(rows.x, rows.t, rows.id, degree).weights


def by_pandas(rows):
    return lambda: rows.groupby("id")[["x", "t"]].apply(lambda g: np.polyfit(g.x, g.t, DEGREE))


def groups():
    rows = equal(10_000)
    x, t = (rows[name].to_numpy().reshape(-1, ROWS) for name in "xt")
    frame, powers = pl.from_pandas(rows), [pl.col("x").pow(k).alias(f"x{k}") for k in (1, 2, 3)]

    def batched_qr():
        q, r = np.linalg.qr(polyvander(x, DEGREE))
        return np.linalg.solve(r, q.mT @ t[..., None])

    def by_polars():
        return frame.group_by("id").agg(polars_ds.lin_reg(*powers, target="t", add_bias=True))

    peers = {
        "NumPy's batched QR": batched_qr,
        "polars-ds": by_polars,
        "A loop over `np.polyfit`": lambda: [
            np.polyfit(*g, DEGREE) for g in zip(x, t, strict=True)
        ],
        "pandas `groupby`": by_pandas(rows),
    }
    for name, peer in peers.items():
        race("10,000 groups of 50, degree 3", name, ours(rows), peer)
    sizes = np.random.default_rng(1).integers(10, 2 * ROWS - 9, 10_000)
    ragged = sample(np.random.default_rng(2).permutation(np.arange(10_000).repeat(sizes)))
    race("Of 10 to 90 rows, shuffled", "pandas `groupby`", ours(ragged), by_pandas(ragged))
    race("Degree and noise chosen", "pandas, at degree 3", ours(rows, None), by_pandas(rows))


def growth():
    heading("A script: `read_parquet`, `fit_groups`, `to_frame`", "Time", "Memory")
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as scratch:
            few, path = equal(200), Path(scratch, "rows.parquet")
            equal(count).to_parquet(path)
            for degree, words in ((DEGREE, "degree 3"), (None, "chosen")):
                polysweep.fit_groups(few.x, few.t, few.id, degree).to_frame()  # compiles
                pin = [str(degree)] if degree else []
                seconds, memory = measured(sys.executable, "-c", FIT_GROUPS, path, *pin)
                row(f"{count:,} groups, {words}", duration(seconds), f"{memory:.0f} MiB")


def lots():
    with tempfile.TemporaryDirectory() as scratch:
        path, by = Path(scratch, "rows.parquet"), ("--by", "id")
        equal(200).to_parquet(path)
        command(BIN / "polysweep", "run", path, *by, "--out", Path(scratch, "first"))()  # compiles
        for count, options in ((200, ()), (10_000, ()), (10_000, TEXTBOOK), (100_000, TEXTBOOK)):
            equal(count).to_parquet(path)
            work = f"{count:,} groups of {ROWS}, {'degree 3' if options else 'chosen'}"
            run_to_a_report(work, path, *by, *options)
        mixed = np.random.default_rng(3).permutation(10**6) % 1000
        with pq.ParquetWriter(path, pa.table(sample(mixed)).schema) as writer:
            for seed in range(50):
                writer.write_table(pa.table(sample(mixed, seed)))
        run_to_a_report("50,000,000 rows in 1,000 groups, shuffled, chosen", path, *by)
