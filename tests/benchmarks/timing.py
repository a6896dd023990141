"""Time things, and print the results as Markdown tables."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
FEWEST_RUNS = 3

# A child of its own, as the peak that the system keeps is that of all children so far.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
assert status in (0, 3)  # The second is that of a lot with a flagged group.
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
table = []  # the lines that the running part has printed


def best_time(work, before=lambda: None):
    """The least time of a few runs, and of as many as fit in a second."""
    time.sleep(0.3)  # A BLAS's threads spin for a while after the peer's turn.
    times = []
    while len(times) < FEWEST_RUNS or sum(times) < 1:
        before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*words, cwd=None):
    def run():
        done = subprocess.run(words, cwd=cwd, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"A timed command failed:\n{done.stderr}")
        return done

    return run


def measured(*words):
    """The seconds that a command takes, and the MiB of its largest process."""
    seconds, peak = map(float, command(sys.executable, "-c", _MEASURE, *words)().stdout.split())
    return seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def run_to_a_report(work, path, *options):
    out = path.with_suffix(".out")
    seconds, memory = measured(BIN / "polysweep", "run", path, *options, "--out", out)
    size = (out / "report.html").stat().st_size
    shutil.rmtree(out)
    heading("`polysweep run`, Parquet", "Time", "Largest process", "Report")
    row(work, duration(seconds), f"{memory:.0f} MiB", f"{size / 1e6:.2f} MB")


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def ratio(larger, smaller):
    times = larger / smaller
    return f"{times:,.0f}x" if times >= 100 else f"{times:#.3g}x"


def heading(*columns):
    """Start the part's table, unless it has been started."""
    if not table:
        row(*columns)
        row(*("---" if name in (columns[0], "Peer") else "--:" for name in columns))


def row(*cells):
    table.append(f"| {' | '.join(cells)} |")
    print(table[-1], flush=True)


def race(work, peer, ours, theirs):
    """Each runs once first, which compiles, imports and fills caches."""
    ours(), theirs()
    mine, other = best_time(ours), best_time(theirs)
    heading("Work", "polysweep", "Peer", "Its time", "Ratio")
    row(work, duration(mine), peer, duration(other), ratio(other, mine))
