"""The chapter's equations in exact fractions, sharing no code with the product."""

from fractions import Fraction
from math import comb


def normal_equations(x, t, degree, lam=0, sigma=None, origin=False, penalty="raw", loss="sum"):
    """K, T and the powers that they are for."""
    x, t = [Fraction(float(v)) for v in x], [Fraction(float(v)) for v in t]
    p = [Fraction(1)] * len(x) if sigma is None else [1 / Fraction(float(s)) ** 2 for s in sigma]
    powers = range(int(origin), degree + 1)
    sums = [sum(w * v**k for w, v in zip(p, x, strict=True)) for k in range(2 * degree + 1)]
    right = [sum(w * y * v**i for w, v, y in zip(p, x, t, strict=True)) for i in powers]
    lam = Fraction(float(lam)) * (len(x) if loss == "mean" else 1)
    rows = [[int(i == j) for j in powers] for i in powers]
    if penalty == "scaled":
        lam *= sum(p) / len(x)
        centre, half = (max(x) + min(x)) / 2, (max(x) - min(x)) / 2 or abs(x[0]) or 1
        if origin:
            centre, half = 0, max(map(abs, x)) or 1
        rows = [
            [comb(j, i) * centre ** (j - i) * half**i if j >= i else 0 for j in powers]
            for i in range(1, degree + 1)
        ]
    matrix = [
        [sums[i + j] + lam * sum(r[a] * r[b] for r in rows) for b, j in enumerate(powers)]
        for a, i in enumerate(powers)
    ]
    return matrix, right


def solve(matrix, right):
    """None if the matrix is singular."""
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for i, pivot in enumerate(rows):
        if not pivot[i]:
            return None
        for row in rows:
            if row is not pivot and (ratio := row[i] / pivot[i]):
                row[:] = [a - ratio * b for a, b in zip(row, pivot, strict=True)]
    return [row[-1] / row[i] for i, row in enumerate(rows)]


def weights(x, t, degree, lam=0, sigma=None, origin=False, **objective):
    found = solve(*normal_equations(x, t, degree, lam, sigma, origin, **objective))
    return found if found is None or not origin else [Fraction(0), *found]


def value(w, x):
    return sum(c * Fraction(float(x)) ** i for i, c in enumerate(w))


def error_in_tolerances(found, exact, x, t):
    """The worst error of a weight, where 1 is the promised 9 digits."""
    top_x, top_t = (Fraction(float(max(map(abs, v)))) or 1 for v in (x, t))
    return max(
        abs(Fraction(float(w)) - e) * 10**9 / max(abs(e), top_t / top_x**i / 10**7)
        for i, (w, e) in enumerate(zip(found, exact, strict=False))
    )
