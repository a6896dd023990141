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
from timing import BIN, best_time, duration, heading, measured, race, row

ROWS, DEGREE = 50, 3
FIT_GROUPS = """
import sys, pandas, polysweep
rows = pandas.read_parquet(sys.argv[1])
polysweep.fit_groups(rows.x, rows.t, rows.id, *map(int, sys.argv[2:])).to_frame()
"""


def sample(groups, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, groups.size)
    t = 1 + groups % 100 / 1000 + x * (10 - x * (30 - 20 * x)) + rng.normal(0, 0.1, x.size)
    return pd.DataFrame({"id": groups, "x": x, "t": t})


def equal(count):
    return sample(np.arange(count).repeat(ROWS))


def ours(rows, degree=DEGREE):
    return lambda: polysweep.fit_groups(rows.x, rows.t, rows.id, degree).weights


def by_pandas(rows):
    return lambda: rows.groupby("id")[["x", "t"]].apply(lambda g: np.polyfit(g.x, g.t, DEGREE))


def against_peers():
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


def growth(scratch):
    heading("`fit_groups`", "Time", "A whole script", "Its memory")
    for count in (10_000, 100_000):
        rows, path = equal(count), scratch / f"{count}.parquet"
        rows.to_parquet(path)
        for degree, words in ((DEGREE, "degree 3"), (None, "chosen")):
            alone = best_time(ours(rows, degree))
            pin = [str(degree)] if degree else []
            seconds, memory = measured(sys.executable, "-c", FIT_GROUPS, path, *pin)
            row(
                f"{count:,} groups, {words}",
                duration(alone),
                duration(seconds),
                f"{memory:.0f} MiB",
            )


def runs(scratch):
    mixed = np.random.default_rng(3).permutation(10**6) % 1000
    with pq.ParquetWriter(scratch / "large.parquet", pa.table(sample(mixed)).schema) as writer:
        for seed in range(50):
            writer.write_table(pa.table(sample(mixed, seed)))
    heading("`polysweep run --by`, Parquet", "Time", "Largest process", "Report")
    for name, words in (
        ("10000", "10,000 groups of 50"),
        ("100000", "100,000 groups of 50"),
        ("large", "50 million rows in 1,000 groups, shuffled"),
    ):
        path, out = scratch / f"{name}.parquet", scratch / name
        seconds, memory = measured(BIN / "polysweep", "run", path, "--by", "id", "--out", out)
        size = (out / "report.html").stat().st_size
        row(words, duration(seconds), f"{memory:.0f} MiB", f"{size / 1e6:.2f} MB")


def main():
    against_peers()
    with tempfile.TemporaryDirectory() as scratch:
        growth(Path(scratch))
        runs(Path(scratch))
