"""What a skilled NumPy or scikit-learn user would write."""

import numpy as np
from numpy.polynomial.polynomial import polyvander


def design(x, t, degree, sigma=None):
    """[Φ t] in the column order that LAPACK wants, with no temporary copies."""
    matrix = np.empty((*t.shape[:-1], degree + 2, x.size))
    matrix[..., 0, :] = 1 if sigma is None else 1 / sigma
    np.multiply(matrix[..., 0, :], t, out=matrix[..., -1, :])
    for k in range(1, degree + 1):
        np.multiply(matrix[..., k - 1, :], x, out=matrix[..., k, :])
    return matrix.swapaxes(-1, -2)


def qr_route(x, t, degree, lambdas, sigma=None):
    """One QR of [Φ t], then an SVD for each M that serves every λ. t may be a stack."""
    r = np.linalg.qr(design(x, t, degree, sigma), mode="r")
    weights = np.zeros((*t.shape[:-1], degree + 1, lambdas.size, degree + 1))
    rms = np.empty(weights.shape[:-1])
    for m in range(1, degree + 2):
        u, s, vt = np.linalg.svd(r[..., :m, :m], full_matrices=False)
        c, s = r[..., None, :m, -1] @ u, s[..., None, :]
        shrunk = c / (s * s + lambdas[:, None])
        weights[..., m - 1, :, :m] = (s * shrunk) @ vt
        rest = (r[..., m:, -1] ** 2).sum(axis=-1)[..., None]
        rms[..., m - 1, :] = np.sqrt((((lambdas[:, None] * shrunk) ** 2).sum(-1) + rest) / x.size)
    return weights, rms


def normal_equations(x, t, degree, lambdas):
    phi = polyvander(x, degree)
    a, b, tt, fits = phi.T @ phi, phi.T @ t, t @ t, []
    for m in range(1, degree + 2):
        w = np.linalg.solve(a[:m, :m] + lambdas[:, None, None] * np.eye(m), b[:m])
        fits.append(
            (w, np.sqrt(np.abs(tt - 2 * w @ b[:m] + ((w @ a[:m, :m]) * w).sum(1)) / x.size))
        )
    return fits


def ridge_cv(x, t, degree, lambdas):
    from sklearn.linear_model import RidgeCV

    phi = polyvander(x, degree)
    fits = [RidgeCV(lambdas, fit_intercept=False).fit(phi[:, :m], t) for m in range(1, degree + 2)]
    return max(fits, key=lambda fit: fit.best_score_)


def bias_variance(x, replicates, degree, lambdas, truth):
    weights, _ = qr_route(x, replicates, degree, lambdas)
    phi = polyvander(truth[0], degree)
    mean = weights.mean(axis=0)
    weights -= mean
    flat = weights.reshape(-1, degree + 1)
    spread = np.einsum("ij,ij->i", flat @ (phi.T @ phi / len(phi)), flat)
    return ((mean @ phi.T - truth[1]) ** 2).mean(-1), spread.reshape(weights.shape[:-1]).mean(0)


def invert(weights, t, low, high):
    from scipy.optimize import brentq

    highest_first = weights.tolist()[::-1]

    def gap(x, target):  # Plain floats are several times quicker here than np.polyval.
        value = 0.0
        for weight in highest_first:
            value = value * x + weight
        return value - target

    return [brentq(gap, low, high, (target,)) for target in t.tolist()]


PREDICT_SCRIPT = """
import json, sys, numpy, pandas
model, source, out = sys.argv[1:]
rows = pandas.read_csv(source)
rows["t"] = numpy.polyval(json.load(open(model))["weights"][::-1], rows["x"])
rows.to_csv(out, index=False)
"""

POLYFIT_SCRIPT = """
import sys, numpy, pandas
rows = pandas.read_csv(sys.argv[1])
print(numpy.polyfit(rows["x"], rows["t"], 9))
"""
