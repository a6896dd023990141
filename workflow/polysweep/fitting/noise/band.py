"""A band that allows for the choice: each kind and degree adds its own variance, and its squared
distance from the reported curve, as far as it is likely."""

from dataclasses import dataclass

import numpy as np

from polysweep import elementary
from polysweep.arrays import Array, Mask
from polysweep.fitting.noise.compiled import exp, kernel, product
from polysweep.fitting.noise.kinds import FEWEST_TO_DRIFT, Kinds
from polysweep.fitting.noise.levels import Frame, Levels, columns_at
from polysweep.fitting.noise.trials import (
    Trials,
    chances_of_kinds,
    deviance,
    rescaled,
    term_price,
    to_chances,
    triangles_of,
)
from polysweep.fitting.noise.whitening import factorise, orthonormal

RIVAL_PRICE = 2.0  # The deviance that one more term must save, to be as likely in the band.
PLAIN_TERMS = 8  # A curve that needs more is no polynomial, so its next terms are never zero,
LATER_DISCOUNT = 1.6  # and each costs this much less.
DRIFT_SURCHARGE = 0.7  # A drift already covers slow departures, so under one a term costs more.
CAUTION = 3.0  # Few levels can hide a shared error, so the band takes its odds as this much higher.
NEGLIGIBLE = 1e-8  # a chance
COST_OF_CHOOSING = 0.5  # degrees of freedom: a choice favours fits whose residuals are small


@dataclass(frozen=True)
class Band:
    """In heights. The rows of a factor are polynomials whose squares sum to a variance."""

    curve: Array  # the factor of the true curve's variance about the reported one
    weights: Array  # the same with the degree taken as right
    variance: Array  # at each level, of a new reading that weighs 1
    dof: float
    correlation: float
    shared: float


def band_about(
    reported: Array,
    frame: Frame,
    levels: Levels,
    trials: Trials,
    chances: Array,
    terms: int,
    allowed: Mask,
    stated: float,
) -> Band:
    size, rows = levels.x.size, levels.rows
    if rows > size:  # Few levels have no term to spare.
        chances = chances_of_kinds(trials, rows, terms, stated)
    is_tied = trials.kinds.common > 0
    likely_tied = chances[is_tied].sum() > 0.5
    if size < FEWEST_TO_DRIFT:
        chances = chances * (
            np.where(is_tied, CAUTION, 1.0) if rows > size else _tilt(trials.kinds)
        )
        chances /= chances.sum()
    used = np.flatnonzero(chances > NEGLIGIBLE)
    kinds = Kinds(*(column[used] for column in trials.kinds))
    trials, chances = Trials(kinds, *(column[used] for column in trials[1:])), chances[used]
    most = trials.between.shape[1]
    triangles = triangles_of(levels, columns_at(frame, levels.x, most, levels.mean), kinds)[0]
    polynomials = np.array([orthonormal(triangle) for triangle in triangles])
    fits = np.cumsum(triangles[:, :most, most, None] * polynomials, axis=1)
    # A profile is fitted too, which costs another degree of freedom.
    spent = terms + COST_OF_CHOOSING + (kinds.variance[:, :1] != kinds.variance[:, -1:])
    scale, reading, inverse_dof = _scales(levels, trials, spent, stated)

    of_terms = _chances_of_terms(levels, trials, terms, allowed, stated)
    lengths = (np.square(polynomials[:, :terms]).sum(axis=(1, 2))) * scale[:, terms - 1]
    tempered = chances * np.where(kinds.rho > 0, _tempering(chances, np.sqrt(lengths)), 1.0)
    joint, chosen = chances[:, None] * of_terms, np.arange(1, most + 1) == terms

    # Each kind's polynomials, and then its fits' distances from the reported curve.
    parts = np.zeros((2, used.size, most, max(most, reported.size)))
    parts[..., :most] = polynomials, fits
    parts[1, ..., : reported.size] -= reported

    def factor(weights: Array) -> Array:
        # Polynomial k belongs to every fit with more than k terms.
        shares = np.cumsum((weights * scale)[:, ::-1], axis=1)[:, ::-1]
        scaled = np.sqrt([shares, weights])[..., None] * parts
        return _compressed(scaled.reshape(-1, parts.shape[-1]))

    with np.errstate(divide="ignore"):
        dof = 1 / (joint * inverse_dof).sum()
    return Band(
        curve=factor(tempered[:, None] * of_terms),
        weights=factor(tempered[:, None] * chosen)[:, :terms],
        variance=product((joint * reading).sum(axis=1)[None], kinds.variance)[0],
        dof=round(float(dof), 1),
        correlation=float((chances * kinds.common * kinds.rho).sum()) * likely_tied,
        shared=float((chances * kinds.common).sum()) * (likely_tied and rows > size),
    )


def _tilt(kinds: Kinds) -> Array:
    """On a few single readings, a spare term can pass through the noisiest and hide a steep
    profile. So the band favours each by the fourth root of its greatest σ over its least."""
    variance = kinds.variance
    return np.asarray(np.sqrt(np.sqrt(np.sqrt(variance.max(axis=1) / variance.min(axis=1)))))


def _tempering(chances: Array, sd: Array) -> Array:
    """An unlikely drift with a vast variance would widen a 95% band more than it moves its edge.
    This makes such kinds count by their standard deviation, not by its square."""
    return np.asarray(np.minimum((chances * sd).sum() / sd, 1.0))


def _compressed(polynomials: Array) -> Array:
    """Polynomials of degree 0, 1, 2 and so on, with the same sum of squares."""
    ones, zero = np.ones(len(polynomials)), np.zeros(1)
    highest_first = polynomials.T[::-1].copy()
    return np.asarray(
        factorise(highest_first, ones, ones, ones[None], zero, zero)[0][0, ::-1, ::-1]
    )


@kernel
def _chances_of_terms(
    levels: Levels, trials: Trials, terms: int, allowed: Mask, stated: float
) -> Array:
    """[kind, p - 1], within each kind."""
    chances = np.full(trials.between.shape, np.inf)
    discount = LATER_DISCOUNT if terms > PLAIN_TERMS else 0.0
    for kind in range(len(chances)):
        price = RIVAL_PRICE + (DRIFT_SURCHARGE if trials.kinds.rho[kind] > 0 else 0.0)
        for p in range(1, trials.between.shape[1] + 1):
            if allowed[p - 1]:
                misfit = deviance(trials, kind, p, levels.rows, stated)
                misfit -= discount * max(p - PLAIN_TERMS, 0)
                chances[kind, p - 1] = misfit + term_price(levels.rows, p, price)
        to_chances(chances[kind])
    return chances


def _scales(levels: Levels, trials: Trials, spent: Array, stated: float) -> tuple[Array, ...]:
    """[kind, p - 1]: the variance that scales the curve's, that of a reading, and 1 / dof."""
    size, rows, p = levels.x.size, levels.rows, np.arange(1, trials.between.shape[1] + 1)
    within, common = trials.within[:, None], trials.kinds.common[:, None]
    # What replicates share shows only in the levels' means, however many rows there are.
    by_means = (common > 0) & (rows > size) & (p < size)
    squares = np.where(by_means, trials.between, trials.between + within)
    observations = np.where(by_means, size, rows)
    dof = np.maximum(observations - p, 1)
    scale = squares / dof
    reading = np.where(
        by_means, common * scale + (1 - common) * within / max(rows - size, 1), scale
    )
    inverse_dof = 1 / np.maximum(observations - spent, 1)
    if not stated:
        return scale, reading, inverse_dof
    doubt = _disbelief(squares, elementary.ln(squares), dof * 1.0, stated)
    believed = (1 - doubt) * stated
    return believed + doubt * scale, believed + doubt * reading, doubt * inverse_dof


@kernel
def _disbelief(squares: Array, ln_squares: Array, dof: Array, stated: float) -> Array:
    """The chance that the stated variance is too small."""
    chances = np.zeros(squares.shape)
    for kind in range(len(squares)):
        for k in range(squares.shape[1]):
            chi2 = squares[kind, k] / stated
            if chi2 > dof[kind, k]:
                gain = chi2 - rescaled(ln_squares[kind, k], dof[kind, k], stated)
                chances[kind, k] = 1 / (1 + exp(-gain / 2))
    return chances
