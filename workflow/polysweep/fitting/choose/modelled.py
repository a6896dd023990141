"""The uncertainty that a verdict on the noise gives a model, in the units of x and t."""

import math
from dataclasses import replace

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import decimals, floats, precision
from polysweep.fitting.choose.weighing import Weighing
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.model import Model, Uncertainty
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.model.noise import Noise, Profile
from polysweep.fitting.noise.band import Band, band_about
from polysweep.fitting.noise.compiled import product
from polysweep.fitting.noise.forms import band_form, from_basis
from polysweep.fitting.noise.levels import Frame, Levels, columns_at, heights
from polysweep.fitting.noise.trials import curve_under
from polysweep.fitting.solve.basis import Basis
from polysweep.fitting.solve.kernels.columns import leja

FLAT = 1.1  # A σ that changes by less than this factor along x is taken as even.
_DIGITS = 60


def modelled_uncertainty(plain: Model, weighing: Weighing, pinned: Weighing | None) -> Uncertainty:
    """`plain` is a textbook model of the same rows. The band about it comes from `weighing`.

    The errors of its weights come from `pinned`, a verdict for its degree, and else stay its own.
    """
    frame, textbook = weighing.frame, plain.uncertainty
    reported = _coefficients(plain, frame)
    band, covariance = _band(weighing, reported), textbook.covariance
    if pinned:
        own = band if pinned is weighing else _band(pinned, reported)
        covariance = _covariance(frame, own.weights)
    x = weighing.levels.x
    centres = leja(x, len(band.curve) - 1 + frame.origin, frame.origin).tolist()
    noise, factor = _noise(weighing, band, plain), band.curve
    return replace(
        textbook,
        standard_errors=np.sqrt(covariance.diagonal()),
        covariance=covariance,
        chi2_per_dof=textbook.chi2_per_dof if noise.known else math.nan,
        noise=noise,
        lazy_band=Lazy(lambda: _nested(frame, factor, centres)),
    )


def _band(weighing: Weighing, reported: Array) -> Band:
    verdict, question = weighing.verdict, weighing.question
    allowed = question.allowed
    if verdict.misfit:
        allowed = np.arange(1, allowed.size + 1) >= verdict.terms
    return band_about(
        reported,
        weighing.frame,
        verdict.levels,
        verdict.trials,
        verdict.chances,
        verdict.terms,
        allowed,
        question.stated,
    )


def _coefficients(model: Model, frame: Frame) -> Array:
    """Of the model's curve, from its heights at points that crowd towards the ends."""
    terms = model.degree + 1 - frame.origin
    steps = np.linspace(0, 1, 4 * terms)
    x = frame.low + (frame.high - frame.low) * (steps * steps * (3 - 2 * steps))
    ones = np.ones(x.size)
    points = Levels(x, ones, ones, heights(frame, model.curve(x)), 0 * ones, x.size)
    return np.asarray(curve_under(points, columns_at(frame, x, terms, points.mean), ones, terms)[0])


def _in_units_of_t(frame: Frame, polynomials: Array) -> Array:
    """As coefficients in the solver's basis, which through the origin starts with a blank."""
    if not frame.origin:
        return polynomials * frame.size
    return np.pad(polynomials * (frame.size / max(-frame.low, frame.high)), ((1, 0), (1, 0)))


def _nested(frame: Frame, factor: Array, centres: list[float]) -> tuple[Nested, ...]:
    polynomials = _in_units_of_t(frame, factor)
    basis = Basis(frame.low, frame.high, len(polynomials), frame.origin, 1.0)
    return band_form(from_basis(basis, decimals(polynomials), _DIGITS), centres)


def _covariance(frame: Frame, factor: Array) -> Array:
    """Of the weights of x itself."""
    polynomials, terms = _in_units_of_t(frame, factor), factor.shape[1] + frame.origin
    with precision(_DIGITS):
        powers = floats(Basis(frame.low, frame.high, terms, frame.origin, 1.0).to_powers())
    in_powers = product(polynomials, powers)
    return np.asarray(product(in_powers.T.copy(), in_powers))


def _noise(weighing: Weighing, band: Band, plain: Model) -> Noise:
    frame, levels, stated = weighing.frame, weighing.verdict.levels, weighing.question.stated
    correlation, shared = _ties(weighing, band)
    found = Noise(math.nan, band.dof, correlation, shared, known=bool(stated), modelled=True)
    if stated:
        gain, profile = math.sqrt(band.variance[0] / stated), plain.noise.profile
        profile = profile and Profile(profile.x, tuple(gain * sd for sd in profile.sd))
        return replace(found, sd=gain * plain.noise.sd, profile=profile)
    sd = frame.size * np.sqrt(band.variance)
    typical = frame.size * math.sqrt(math.fsum(levels.counts * band.variance) / levels.rows)
    uneven = plain.objective.weighted or weighing.profile is not None
    profile = Profile.through(levels.x, sd) if uneven or sd.max() > FLAT * sd.min() else None
    return replace(found, sd=typical, uneven=uneven, profile=profile)


def _ties(weighing: Weighing, band: Band) -> tuple[float, float]:
    """The correlation of neighbours, and the share that replicates have in common."""
    levels, sample_x = weighing.levels, weighing.sample.x
    if not weighing.binned or np.isin(sample_x, levels.x).mean() > 0.5:
        return band.correlation, band.shared
    if band.correlation > band.shared / 2:
        return band.correlation, 0.0
    # A drift too short to reach the next bin still makes each bin's mean vary this much more.
    widening = 1 + (levels.rows / levels.x.size - 1) * band.shared
    return (widening - 1) / (widening + 1), 0.0
