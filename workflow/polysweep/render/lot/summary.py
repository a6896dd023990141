"""A lot in tables and sentences, for the command and the report alike."""

import numpy as np

from polysweep.arrays import Mask
from polysweep.fitting.groups.flags import verdict
from polysweep.render.table_formats import Column, Table
from polysweep.render.words import counted
from polysweep.results.lot import LotOutcome

MOST_REASONS = 10
MOST_DEGREES = 4


def groups_table(outcome: LotOutcome) -> Table:
    degrees = [d if np.isnan(d) else int(d) for d in outcome.table["degree"].tolist()]
    columns = outcome.table | {"degree": np.array(degrees, object)}
    return Table([Column(name, np.asarray(values, object)) for name, values in columns.items()])


def degree_counts(outcome: LotOutcome) -> list[tuple[int, int]]:
    """Each degree with its number of groups, the most usual first."""
    degrees = outcome.table["degree"]
    counts = np.bincount(degrees[~np.isnan(degrees)].astype(int))
    return [(int(d), int(counts[d])) for d in np.argsort(-counts, kind="stable") if counts[d]]


def comparable(outcome: LotOutcome) -> tuple[int, Mask]:
    """The usual degree, and its groups: a weight means something else in another degree.

    Flagged groups are left out, unless there are no others.
    """
    degree = degree_counts(outcome)[0][0]
    alike = outcome.table["degree"] == degree
    return degree, alike & ~outcome.flagged if (alike & ~outcome.flagged).any() else alike


def spread_table(outcome: LotOutcome) -> Table:
    degree, groups = comparable(outcome)
    names = [*(f"w{power}" for power in range(degree + 1)), "residual_sd"]
    values = np.array([outcome.table[name][groups] for name in names])
    with np.errstate(all="ignore"):
        deviations = values - values.mean(axis=1, keepdims=True)
        sd = np.sqrt(np.square(deviations).sum(axis=1) / (groups.sum() - 1))
    figures = {"median": np.median(values, axis=1), "sd": sd}
    figures |= {"least": values.min(axis=1), "greatest": values.max(axis=1)}
    return Table([Column("figure", names), *(Column(*each) for each in figures.items())])


def degrees(outcome: LotOutcome) -> str:
    (usual, count), *others = degree_counts(outcome)
    if not others:
        return f"Every curve has degree {usual}."
    parts = [f"{usual} in {counted(count, 'group')}"]
    parts += [f"{degree} in {count:,}" for degree, count in others[: MOST_DEGREES - 1]]
    if rest := sum(count for _, count in others[MOST_DEGREES - 1 :]):
        parts.append(f"another in {rest:,}")
    return f"The degree is {', '.join(parts)}. Use --degree to give them all one."


def meaning(outcome: LotOutcome) -> str:
    found = outcome.findings
    days = ", in days from each group's own first date, its x_origin" if found.x_origin else ""
    return f"The curves give {found.t_variable} in powers of {found.x_variable}{days}."


def reasons(outcome: LotOutcome, most: int) -> list[tuple[str, str]]:
    """The first flagged groups' names, each with why."""
    table = outcome.table
    return [(table["group"][g], table["reason"][g]) for g in np.flatnonzero(outcome.flagged)[:most]]


def summary(outcome: LotOutcome) -> list[str]:
    """The lines that a command prints."""
    lines = [
        outcome.findings.how_read,
        meaning(outcome),
        degrees(outcome),
        "",
        verdict(outcome.table),
    ]
    lines += [f"  {name}  {reason}" for name, reason in reasons(outcome, MOST_REASONS)]
    if (more := outcome.flagged.sum() - MOST_REASONS) > 0:
        lines.append(f"  and {more:,} more in the table")
    return lines
