"""Simulated measurements of known curves, and how well the default fit recovers them.

`make noise-table` prints the figures of docs/method.md; test_default_fit.py checks a quick part.
"""

import sys
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polysweep
from numpy.polynomial import chebyshev


@dataclass(frozen=True)
class Design:
    x: np.ndarray
    truth: Callable
    sd: float | Callable  # of one reading, all sources together
    drift: float = 0.0  # the correlation of successive readings
    shared: float = 0.0  # the share of the variance that replicates have in common
    tails: float | None = None  # Student's degrees of freedom, for noise that is not normal
    sigma_given: bool = False
    options: dict = field(default_factory=dict)
    widest: float = 1.6

    def sd_at(self, x):
        return self.sd(x) if callable(self.sd) else np.full(x.shape, self.sd)

    def unit_noise(self, random, size):
        if self.tails:
            return random.standard_t(self.tails, size) * np.sqrt(1 - 2 / self.tails)
        return random.standard_normal(size)

    def readings(self, random):
        own = self.unit_noise(random, self.x.size)
        for row in range(1, own.size if self.drift else 0):
            own[row] = self.drift * own[row - 1] + np.sqrt(1 - self.drift**2) * own[row]
        level = np.unique(self.x, return_inverse=True)[1]
        common = random.standard_normal(level.max() + 1)[level]
        noise = np.sqrt(1 - self.shared) * own + np.sqrt(self.shared) * common
        return self.truth(self.x) + self.sd_at(self.x) * noise

    def choose(self, t):
        sigma = self.sd_at(self.x) if self.sigma_given else None
        return polysweep.choose(self.x, t, sigma=sigma, **self.options)

    @property
    def probes(self):
        """Each distinct x and each point halfway between two; a thousand of them at most."""
        x = np.unique(self.x)
        probes = np.sort([*x, *(x[1:] + x[:-1]) / 2])
        return np.union1d(probes[:: probes.size // 1000 + 1], x[-1])


def evenly(count, replicates=1):
    return np.linspace(0, 1, count).repeat(replicates)


def scattered(count, power=1):
    return np.sort(np.random.default_rng(count).random(count) ** power)


def line(x):
    return 1 + 2 * x


def bent(amount):
    return lambda x: line(x) + amount * x * x


def wave(x):
    return np.sin(2 * np.pi * x)


def relative(share, truth=line, floor=0.0):
    return lambda x: np.hypot(floor, share * truth(x))


def counts(x):
    return 10 + 990 * x


def decay(x):
    return 100 * np.exp(-3 * x)


def hump(x):
    return 1 + 40 * x * (1 - x)


def droop(x):
    return 3 * x - 5e-4 * x * x


STANDARDS = np.repeat([1.0, 3, 10, 30, 100, 300, 1000], 3)
ONE_TWO_FIVE = np.array([1.0, 2, 5, 10, 20, 50, 100, 200, 500, 1000])
TWO_CLUSTERS = np.concatenate([0.2 * evenly(20), 0.8 + 0.2 * evenly(20)])
UNBALANCED = evenly(8).repeat([6, 1, 2, 2, 5, 1, 3, 4])

DESIGNS = {
    "line6": Design(evenly(6), line, 0.1),
    "line10": Design(evenly(10), line, 0.1),
    "line100": Design(evenly(100), line, 0.1),
    "faint_curve10": Design(evenly(10), bent(0.7), 0.1),
    "faint_curve30": Design(evenly(30), bent(0.45), 0.1),
    "cubic50": Design(evenly(50), lambda x: np.polyval([8, -9, 1, 1], x), 0.05),
    "sine10": Design(evenly(10), wave, 0.3),
    "sine300": Design(evenly(300), wave, 0.3),
    "exp100": Design(evenly(100), lambda x: np.exp(3 * x), 0.01),
    "log200": Design(1 + 29 * evenly(200), np.log, 0.002),
    "peak200": Design(2 * evenly(200) - 1, lambda x: 1 / (1 + 9 * x * x), 0.01),
    "proportional21": Design(STANDARDS, line, relative(0.03)),
    "floor21": Design(STANDARDS, line, relative(0.03, floor=0.5)),
    "fan200": Design(evenly(200), bent(-1), lambda x: 0.01 + 0.2 * x),
    "counts60": Design(evenly(60), counts, lambda x: np.sqrt(counts(x))),
    "drift40": Design(evenly(40), line, 0.1, drift=0.5, widest=2.7),
    "drift60": Design(evenly(60), line, 0.1, drift=0.7, widest=2.7),
    "drift300": Design(evenly(300), line, 0.1, drift=0.8),
    "drift_sine300": Design(evenly(300), wave, 0.2, drift=0.6),
    "triplicate18": Design(evenly(6, 3), bent(-0.5), 0.02),
    "prepared80": Design(evenly(8, 10), line, 0.02, shared=0.8),
}
# Some of these are harder than the figures allow for, so the table marks them and does not fail.
FURTHER_DESIGNS = {
    "line5": Design(evenly(5), line, 0.1),
    "scattered40": Design(scattered(40), wave, 0.1),
    "skewed_x80": Design(scattered(80, power=3), bent(-1.5), 0.05),
    "clusters40": Design(TWO_CLUSTERS, bent(1), 0.03),
    "heavy_tails30": Design(evenly(30), line, 0.1, tails=4),
    "heavy_tails500": Design(evenly(500), wave, 0.1, tails=3),
    "known_sigma8": Design(evenly(8), bent(2), 0.05, sigma_given=True),
    "known_fan60": Design(evenly(60), wave, lambda x: 0.02 + 0.2 * x, sigma_given=True),
    "origin12": Design(evenly(13)[1:], lambda x: 3 * x, 0.05, options={"through_origin": True}),
    "origin21": Design(STANDARDS, droop, relative(0.01, droop), options={"through_origin": True}),
    "single_standards10": Design(ONE_TWO_FIVE, line, relative(0.03)),
    "single_standards7": Design(ONE_TWO_FIVE[:7], line, relative(0.03)),
    "single_floor10": Design(ONE_TWO_FIVE, line, relative(0.02, floor=1)),
    "single_counts10": Design(ONE_TWO_FIVE, line, lambda x: 0.2 * np.sqrt(line(x))),
    "single_droop10": Design(ONE_TWO_FIVE, droop, relative(0.02, droop)),
    "even_standards8": Design(ONE_TWO_FIVE[:8], line, 1.0),
    "log_spaced30": Design(np.geomspace(1, 1000, 30), line, relative(0.02)),
    "root100": Design(1 + 99 * evenly(100), np.sqrt, 0.005),
    "droop20": Design(ONE_TWO_FIVE.repeat(2), droop, relative(0.02, droop)),
    "decay80": Design(evenly(80), decay, relative(0.03, decay)),
    "hump150": Design(evenly(150), hump, relative(0.05, hump)),
    "noisy_ends300": Design(evenly(300), line, lambda x: 0.03 + (x - 0.5) ** 2),
    "prepared15": Design(evenly(5, 3), line, 0.05, shared=0.6),
    "unbalanced24": Design(UNBALANCED, line, 0.05, shared=0.7),
    "prepared_relative21": Design(STANDARDS, line, relative(0.03), shared=0.6),
    "drifting_fan200": Design(evenly(200), line, lambda x: 0.02 + 0.2 * x, drift=0.6),
    "drift5000": Design(evenly(5000), bent(-1), 0.1, drift=0.9),
    "fan20000": Design(scattered(20_000), wave, lambda x: 0.02 + 0.3 * x),
    "pinned_drift200": Design(evenly(200), line, 0.1, drift=0.7, options={"degree": 1}),
}
# No polynomial in x is right between the top standards. The curve must stay sane and admit doubt.
DILUTIONS = {
    "twofold24": Design(
        (1000 / 2 ** np.arange(7, -1, -1)).repeat(3), lambda x: 2 / (1 + 100 / x), 0.01
    ),
    "decades33": Design(np.logspace(-2, 3, 11).repeat(3), lambda x: 2 / (1 + 1 / x), 0.01),
}


class Figures(NamedTuple):
    """Coverages are of 95% bands: the mean over x, and at the worst x."""

    curve: float
    curve_worst: float
    new: float
    new_worst: float
    error: float  # over that of the best single degree, fitted with the true σ
    width: float  # the median half-width, over 1.96 times the fit's own RMS error
    furthest: float  # from the truth, over the range of t
    lost: float  # the share of draws in which a row was set aside

    def misses(self, design):
        wanted = {
            "curve": self.curve >= 0.92 and self.curve_worst >= 0.85,
            "new": self.new >= 0.93 and self.new_worst >= 0.90,
            "error": self.error <= 2,
            "width": self.width <= design.widest,
        }
        return [name for name, is_met in wanted.items() if not is_met]


def best_error(design, draws):
    """The least mean squared error, in units of σ, that one degree gives over all the `draws`."""
    x, probes, sd = design.x, design.probes, design.sd_at(design.x)

    def columns(at, degree):
        plain = chebyshev.chebvander(2 * (at - x[0]) / np.ptp(x) - 1, degree)
        return plain * at[:, None] if design.options.get("through_origin") else plain

    def error(degree):
        fits = np.linalg.lstsq(columns(x, degree) / sd[:, None], (draws / sd).T)[0]
        misses = (columns(probes, degree) @ fits).T - design.truth(probes)
        return np.mean(np.square(misses / design.sd_at(probes)))

    return min(map(error, range(min(26, np.unique(x).size))))


def measure(name, design, count):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    probes = design.probes
    truth, sd = design.truth(probes), design.sd_at(probes)
    draws = np.array([design.readings(random) for _ in range(count)])
    models = [design.choose(t) for t in draws]
    found = [model.intervals(probes) for model in models]
    misses = np.array([bands.t for bands in found]) - truth
    curve_half = np.array([np.diff(bands.confidence)[:, 0] / 2 for bands in found])
    new_half = np.array([np.diff(bands.prediction)[:, 0] / 2 for bands in found])
    holds_curve = (np.abs(misses) <= curve_half).mean(axis=0)
    new_readings = (sd * design.unit_noise(random, misses.shape) for _ in range(20))
    holds_new = np.mean([np.abs(misses - new) <= new_half for new in new_readings], axis=(0, 1))
    rms = np.sqrt(np.mean(np.square(misses), axis=0))
    return Figures(
        holds_curve.mean(),
        holds_curve.min(),
        holds_new.mean(),
        holds_new.min(),
        np.mean(np.square(misses / sd)) / best_error(design, draws),
        np.median(curve_half / (1.96 * rms)),
        np.abs(misses).max() / np.ptp(truth),
        np.mean([model.set_aside.size > 0 for model in models]),
    )


def row(name, count):
    design = (DESIGNS | FURTHER_DESIGNS | DILUTIONS)[name]
    f = measure(name, design, count)
    if name in DILUTIONS:
        cells = f"furthest {f.furthest:.2f} of the range | {f.new:.3f} | | "
        misses = ["sanity"] if f.furthest > 1 or f.new < 0.95 else []
    else:
        cells = f"{f.curve:.3f} ({f.curve_worst:.2f}) | {f.new:.3f} ({f.new_worst:.2f}) | "
        cells, misses = cells + f"{f.error:.2f} | {f.width:.2f}", f.misses(design)
    return f"| {name} | {cells} | {f.lost:.1%} | {', '.join(misses)} |", bool(misses)


def main(count="400", *prefixes):
    names = [
        name for name in DESIGNS | DILUTIONS | FURTHER_DESIGNS if name.startswith(prefixes or "")
    ]
    print(
        "| Case | curve (worst x) | new (worst x) | error | width | lost a row | falls short in |"
    )
    print("|---|---|---|--:|--:|--:|---|")
    any_short = False
    with ProcessPoolExecutor() as pool:
        rows = pool.map(row, names, [int(count)] * len(names))
        for name, (text, is_short) in zip(names, rows, strict=True):
            print(text, flush=True)
            any_short |= is_short and name not in FURTHER_DESIGNS
    return int(any_short)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
