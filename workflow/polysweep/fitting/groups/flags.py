"""Which groups to flag, and why. Each test allows for how many groups there are to fail it.

The lot's typical figure is its median, so faulty groups hide nothing until they are half of it.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.errors import InputError
from polysweep.fitting.choose.wishes import FEWEST_ROWS
from polysweep.fitting.groups.measures import Measures
from polysweep.fitting.groups.solving import NOT_FITTED

PASS, FLAGGED = "pass", "flagged"

BY_CHANCE = 6.0  # standard deviations that no healthy group's scatter reaches, even among millions
GROSS = 7.0  # standard deviations of a row, by the lot's scatter
NOISY = 3.0  # times the lot's scatter, at the least
QUARTILE_STEPS = 7  # from the median, in ln scatter: 4.7 standard deviations
FEWEST_TO_COMPARE = 3  # groups
LUCKIEST = 10.0  # A group's scatter may be so many times below the lot's by luck.
FLAT = 0.25  # of the lot's swing
FAINT, CLEAR = 20.0, 40.0  # swings, in standard errors of a group's mean
ROUNDING = 1e-12  # of t. Less scatter than this is none.
_QUARTILE = 0.6745  # standard deviations
_NAMES_SHOWN = 5

Table = dict[str, Any]  # columns, by name
Finding = tuple[int, str]  # a group, and "kind of fault: its details"


def table_of(
    names: Sequence[str], weights: Array, lot: Measures, max_error: float | None, degree: int | None
) -> Table:
    """The columns of tables/groups. `degree` is the one that the user named, if any."""
    faults, remarks = _Inspection(lot, degree).findings(max_error)
    status, reason = np.full(len(names), PASS, object), np.full(len(names), "", object)
    for group, text in [*faults, *remarks]:
        reason[group] += f"; {text}" if reason[group] else text
    status[[group for group, _ in faults]] = FLAGGED
    return {
        "group": names,
        "rows": lot.rows,
        "degree": np.where(lot.degree == NOT_FITTED, np.nan, lot.degree),
        **{f"w{power}": column for power, column in enumerate(weights.T)},
        "residual_sd": lot.residual_sd,
        "max_error": lot.max_error,
        "status": status,
        "reason": reason,
    }


def kind_of(reason: str) -> str:
    return reason.partition(":")[0]


def require_a_fit(names: Sequence[Any], degrees: Indices, refusals: dict[int, str]) -> None:
    if degrees.max() == NOT_FITTED:
        group, cause = min(refusals.items(), default=(0, "It has no data."))
        raise InputError(
            f"None of the {len(names):,} groups can be fitted. Check that the right column names "
            f"them. Of {names[group]!r}: {cause}"
        )


def verdict(table: Table) -> str:
    """Such as: 198 pass; 2 flagged: flat (A7), no data (B1)."""
    names, reasons = table["group"], table["reason"]
    flagged = [(names[g], kind_of(reasons[g])) for g in _where(table["status"] == FLAGGED)]
    kinds = []
    for kind, count in Counter(kind for _, kind in flagged).most_common():
        shown = [str(name) for name, its_kind in flagged if its_kind == kind][:_NAMES_SHOWN]
        more = f" and {count - len(shown):,} more" if count > len(shown) else ""
        kinds.append(f"{kind} ({', '.join(shown)}{more})")
    found = f"{len(flagged):,} flagged: {', '.join(kinds)}" if flagged else "none flagged"
    return f"{len(names) - len(flagged):,} pass; {found}."


def _where(mask: Mask) -> list[int]:
    return [int(group) for group in np.flatnonzero(mask)]


class _Inspection:
    def __init__(self, lot: Measures, degree: int | None):
        self.lot, self.fitted = lot, lot.degree != NOT_FITTED
        self.chosen = degree is None
        if degree is None:
            degree = int(np.bincount(lot.degree[self.fitted], minlength=1).argmax())
        self.degree, self.terms = degree, degree + 1 - lot.origin
        self.constant = (lot.t_range[:, 0] == lot.t_range[:, 1]) & (lot.rows > 1)
        self.peers = (lot.dof > 0) & self.fitted & ~self.constant
        self.scatter = np.maximum(lot.scatter, ROUNDING * np.abs(lot.t_range).max(axis=1))
        # Wilson and Hilferty: the cube root of χ²/dof is nearly normal, with this variance.
        self.variance = 2 / (9 * np.maximum(lot.dof, 1))
        self.usual_scatter = self.usual(self.scatter / self._scatter_at(0.0))
        self.noise = np.fmax(self.scatter, np.minimum(self.usual_scatter, LUCKIEST * self.scatter))

    def usual(self, figure: Array, quantile: float = 0.5) -> float:
        peers = figure[self.peers]
        return float(np.quantile(peers, quantile)) if peers.size >= FEWEST_TO_COMPARE else np.nan

    def _scatter_at(self, deviations: float) -> Array:
        """A quantile of each group's scatter, if its noise has a standard deviation of 1."""
        root = 1 - self.variance + deviations * np.sqrt(self.variance)
        return np.asarray(root * np.sqrt(root))

    def findings(self, max_error: float | None) -> tuple[list[Finding], list[Finding]]:
        """Faults, and remarks that flag nothing."""
        lot = self.lot
        with np.errstate(all="ignore"):
            faults = [*self._too_little(), *self._flat()]
            # Now and then a healthy group loses a row, as its other rows happen to agree well.
            gross = ~(lot.farthest * self.scatter / self.noise < GROSS) & (lot.set_aside > 0)
            faults += [(g, f"rows set aside: {self._aside(g)}") for g in _where(gross)]
            faults += [
                (g, f"beyond --max-error: off by {lot.max_error[g]:.4g}, against {max_error:g}")
                for g in ([] if max_error is None else _where(lot.max_error > max_error))
            ]
            faults += self._noisy()
        return faults, [
            (g, f"left out {self._aside(g)}, though within the lot's scatter")
            for g in _where((lot.set_aside > 0) & ~gross)
        ]

    def _aside(self, group: int) -> str:
        count, lines = int(self.lot.set_aside[group]), self.lot.lines.get(group, [])
        text = f"{count:,} outlier{'s' * (count > 1)}"
        listed = ", ".join(map(str, lines)) + ", ..." * (count > len(lines))
        return f"{text} (line{'s' * (count > 1)} {listed})" if lines else text

    def _too_little(self) -> Iterator[Finding]:
        lot, terms = self.lot, self.terms
        # A lot of two-point calibrations is sound, though no group has a row to spare.
        needed = max(terms + bool(np.median(lot.rows) > terms), 2 - lot.origin)
        why = " to be checked" * (needed > terms)
        few_x = self.fitted & (lot.levels < terms)
        for g in _where(~self.fitted | (lot.rows < needed) | few_x):
            if not lot.rows[g] and g not in lot.refusals:
                yield g, "no data"
            elif 0 < lot.rows[g] < needed:
                yield (
                    g,
                    f"too few rows: {lot.rows[g]}, where degree {self.degree} needs {needed}{why}",
                )
            elif self.chosen and 0 < lot.rows[g] < FEWEST_ROWS:
                yield g, f"too few rows: {lot.rows[g]}, where choosing a degree needs {FEWEST_ROWS}"
            elif few_x[g]:
                found = f"{lot.levels[g]} distinct x"
                yield g, f"too few rows: {found}, where degree {self.degree} needs {terms}"
            else:
                yield g, f"not fitted: {lot.refusals[g].rstrip('.')}"

    def _flat(self) -> Iterator[Finding]:
        lot, usual = self.lot, self.usual(self.lot.swing)
        error = self.noise / np.sqrt(lot.rows)
        dead = (lot.swing < FLAT * usual) & (lot.swing < FAINT * error) & (usual > CLEAR * error)
        for g in _where(self.constant):
            yield g, "flat: every reading is the same"
        for g in _where(dead & self.peers):
            yield g, f"flat: the curve spans {lot.swing[g]:.3g}, against {usual:.3g} in the lot"

    def _noisy(self) -> Iterator[Finding]:
        """Beyond what chance gives, and beyond what the groups' own variety makes ordinary."""
        low, middle, high = (self.usual(self.scatter, share) for share in (0.25, 0.5, 0.75))
        step = min(high / middle, middle / low)  # the side that faulty groups have not stretched
        chance = self.usual(self._scatter_at(_QUARTILE) / self._scatter_at(0.0))
        beyond_chance = np.sqrt(np.fmax((step - chance) * (step + chance - 2), 0))
        variety = math.prod([1 + beyond_chance] * QUARTILE_STEPS)
        allowed = np.maximum(self._scatter_at(BY_CHANCE), max(NOISY, variety))
        ratio = self.scatter / self.usual_scatter
        for g in _where(self.peers & (ratio > allowed)):
            yield (
                g,
                f"noisy: far noisier than the rest, at {ratio[g]:.3g} times their scatter",
            )
