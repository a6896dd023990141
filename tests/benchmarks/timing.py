"""Time things, and print the results as Markdown tables."""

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
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_headings = [()]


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
    return lambda: subprocess.run(words, cwd=cwd, check=True, capture_output=True)


def measured(*words):
    """The seconds that a command takes, and the MiB of its largest process."""
    seconds, peak = map(float, command(sys.executable, "-c", _MEASURE, *words)().stdout.split())
    return seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def ratio(larger, smaller):
    times = larger / smaller
    return f"{times:,.0f}x" if times >= 100 else f"{times:#.3g}x"


def heading(*columns):
    """Start a table, unless the latest has the same columns."""
    if columns != _headings[-1]:
        _headings.append(columns)
        print()
        row(*columns)
        row(*("---" if name in (columns[0], "Peer") else "--:" for name in columns))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def race(work, peer, ours, theirs):
    """Each runs once first, which compiles, imports and fills caches."""
    ours(), theirs()
    mine, other = best_time(ours), best_time(theirs)
    heading("Work", "polysweep", "Peer", "Its time", "Ratio")
    row(work, duration(mine), peer, duration(other), ratio(other, mine))
