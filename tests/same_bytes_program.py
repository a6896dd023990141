"""Print a digest of each of many results, for comparing between processors."""

import hashlib
import json

import numpy as np
import polysweep
from polysweep.results.model_file import to_dict


def show(name, model, *arrays):
    at = np.linspace(*model.x_range, 7)
    arrays = (*arrays, model.intervals(at).prediction, model.back_calculate(model(at)).low)
    content = json.dumps([to_dict(model), *(np.asarray(array).tolist() for array in arrays)])
    print(name, hashlib.sha256(content.encode()).hexdigest())


for rows in (40, 5000):
    # Only arithmetic, as NumPy's sin and its normal numbers can differ between processors.
    x, *uniform = 1 + 9 * np.random.default_rng(rows).random((5, rows))
    noise = (sum(uniform) - 22) / 50
    t = 2 + x * x / (3 + x) + noise
    show("plain", polysweep.fit(x, t, 5))
    show("far x", polysweep.fit(np.append(x, 1e9), np.append(t, 1), 5))
    show("sigma", polysweep.fit(x, t, 3, 0.1, sigma=x / 10, t_transform="log"))
    show("law", polysweep.fit(x, t, 2, weight="1/t", x_transform="log10", t_transform="reciprocal"))
    bayes = polysweep.posterior(x, t, 4)
    show("evidence", bayes.model, bayes.log_evidence)
    grid = polysweep.sweep(np.round(4 * x), t, range(7), [0, 1e-3])
    for validation in ("loo", "blocks", "forward", 5):
        choice = grid.choose(validation=validation)
        show(validation, choice.model, choice.scores, choice.errors, grid.aic, grid.loo)
    show("uneven", polysweep.choose(x, t + noise * x * x))
    show("drift", polysweep.choose(np.sort(x), np.sort(x) + np.cumsum(noise)))
    show("outlier", polysweep.choose(x, np.where(np.arange(rows) == 7, 10 * t, t)))
