"""Models of every awkward kind, for the tests of what a model can do."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polysweep
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.model import Labels

DATA = Path(__file__).parent / "data"
VERSION_1 = DATA / "model-version-1.json"
NASTY = Labels('x"""*/ \\\n#include <no>\nraise SystemExit \\', "\\input{no} $%&_ 温度")

OHMS = np.geomspace(340, 336_000, 34)
KELVIN = 1 / (1.129e-3 + 2.341e-4 * np.log(OHMS) + 8.775e-8 * np.log(OHMS) ** 3)
K = np.arange(40)
CASES = {
    "years": (np.arange(2015, 2021), [3.1, 3.9, 5.2, 7.1, 9.4, 12.3], 2, {}),
    "firmware": (np.linspace(3000, 3200, 40), 20 + np.sin(K / 9), 5, {}),
    "timestamps": (1.7e9 + 3600.5 * K, np.sin(K / 9), 4, {}),
    "origin": (K + 100, np.sqrt(K + 100), 3, {"through_origin": True, "sigma": 0.1}),
    "outlier": (np.append(K[1:] / 7, 1e7), np.sin(K / 9), 5, {}),
    "degree 25": (np.cos(K / 12.5), np.cos(K), 25, {"lam": 1e-20}),
    "constant": (K, np.cos(K), 0, {}),
    "interpolation": ([1, 2, 4], [1, 5, 2], 2, {}),
    "thermistor": (
        OHMS,
        KELVIN + 0.005 * np.cos(K[:34] ** 2),
        3,
        {"x_transform": "log", "t_transform": "reciprocal"},
    ),
    "power law": (
        K + 1,
        3 * (K + 1) ** 1.5 + np.cos(K),
        2,
        {"x_transform": "log10", "t_transform": "log10"},
    ),
    "arrhenius": (
        K + 280,
        np.exp(9 - 4000 / (K + 280) + np.cos(K) / 99),
        1,
        {"x_transform": "reciprocal", "t_transform": "log"},
    ),
}


def fitted(name):
    x, t, degree, options = CASES[name]
    return polysweep.fit(x, t, degree, **options)


def with_noise(model, **changes):
    uncertainty = replace(model.uncertainty, noise=replace(model.noise, **changes))
    return replace(model, lazy_uncertainty=Lazy.of(uncertainty))
