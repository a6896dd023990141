"""What a study found, in sentences: for the report and for the command's summary alike."""

import math
import shlex
from pathlib import Path

from polysweep.arrays import date_text
from polysweep.digits import quantile
from polysweep.render.results import NO_PENALTY, Results, ln_text

POOR_FIT = 0.75  # The R² below which a pattern in the residuals means that the shape is wrong.


def cell_text(cell: dict[str, float]) -> str:
    penalty = "no penalty" if cell["ln_lambda"] == NO_PENALTY else ln_text(cell["ln_lambda"])
    return f"degree {cell['degree']} with {penalty}"


def reason(results: Results) -> str:
    """Why this model was chosen."""
    summary, pins = results.summary, results.settings["choose"]
    chosen, best, name = summary["chosen"], summary["best"], cell_text(summary["chosen"])
    if pins["degree"] is not None and pins["ln_lambda"] is not None:
        return f"You asked for {name}."
    if pins["degree"] is not None and math.isnan(chosen["score"]):
        return (
            f"You asked for this degree. These rows cannot validate it, so it is fitted as {name}."
        )
    pinned = [
        text for key, text in (("degree", "degree"), ("ln_lambda", "λ")) if pins[key] is not None
    ]
    among = (
        f"Of the fits with the {pinned[0]} that you asked for"
        if pinned
        else "Of the fits in the grid"
    )
    if summary["exact"]:
        return f"{among}, {name} is the simplest that matches the data to rounding."
    error = f"{math.sqrt(chosen['score']):.4g}"
    if (chosen["degree"], chosen["ln_lambda"]) == (best["degree"], best["ln_lambda"]):
        return (
            f"{among}, {name} predicts best by {results.method} (RMS error {error}), and no "
            "simpler one comes within a standard error of it."
        )
    return (
        f"{among}, {name} is the simplest that predicts as well as the best, within a standard "
        f"error: its RMS error by {results.method} is {error}, against "
        f"{math.sqrt(best['score']):.4g} for {cell_text(best)}."
    )


def quality(results: Results) -> str:
    """How well it fits."""
    found, test = results.model.uncertainty, results.summary["chosen"]["test_rms"]
    figures = {
        "Residual standard deviation": format(found.residual_sd, ".4g"),
        "R²": format(found.r_squared, ".4f" if found.r_squared < 0.9999 else ".10g"),
        "χ²/dof": format(found.chi2_per_dof, ".4g"),
        "test RMS error": format(test, ".4g"),
    }
    known = [f"{name} {value}" for name, value in figures.items() if value != "nan"]
    return ", ".join([*known, f"N = {results.model.rows_used:,}"]) + "."


def cautions(results: Results) -> list[str]:
    """What a reader should know before relying on the model, the gravest first."""
    return [*_on_the_fit(results), *_on_one_row(results), *_on_the_grid(results)]


def _on_the_fit(results: Results) -> list[str]:
    model, (x, t), notes = results.model, results.names, []
    found, chose = model.uncertainty, results.settings["choose"]["degree"] is None
    poor = f"The fit is poor: it explains {max(found.r_squared, 0):.0%} of the variance of {t}"
    if found.correlation and not found.r_squared > POOR_FIT:
        notes.append(
            f"{'No polynomial fits these data well. ' * chose}{poor}, and the residuals follow a "
            "pattern. Fit a narrower range, or use another kind of curve."
        )
    elif chose and not model.degree and not results.summary["exact"]:
        notes.append(f"No polynomial in {x} predicts {t} clearly better than a constant does.")
    elif found.r_squared < 0.5:
        notes.append(f"{poor}.")
    if found.correlation:
        notes.append(
            f"Neighbouring residuals are correlated (ρ = {found.correlation:.2f}): the noise "
            "drifts, or the curve misses some structure. The standard errors and bands are widened."
        )
    # χ²/dof has a standard deviation of sqrt(2/dof).
    dof = max(model.rows_used - model.degree - 1, 1)
    if found.chi2_per_dof > max(1.5, 1 + quantile(0.999, math.inf) * math.sqrt(2 / dof)):
        notes.append(
            f"χ²/dof is {found.chi2_per_dof:.3g}: the points scatter more than their stated errors "
            "allow. Either those are too small, and so are the bands, or the curve does not fit."
        )
    if found.dof < 1e-9:
        notes.append(
            "The curve passes through every point, which leaves nothing to estimate errors from."
        )
    return notes


def _on_one_row(results: Results) -> list[str]:
    if not (row := results.summary.get("decisive_row")):
        return []
    (x, t), origin, place = results.names, results.model.labels.x_origin, f"{row['x']:.15g}"
    if origin:
        place = date_text(origin, row["x"])
    cause = {
        "leverage": "No other row checks the curve near it",
        "outlier": "It lies far from the curve that the other rows follow",
    }[row["cause"]]
    return [
        f"One point decides the fit: {x} = {place}, {t} = {row['t']:.15g}. {cause}. Check that row."
    ]


def _on_the_grid(results: Results) -> list[str]:
    summary, pins, notes = results.summary, results.settings["choose"], []
    top, highest = results.settings["grid"]["max_degree"], summary["highest_degree"]
    chosen, best = summary["chosen"], summary["best"]
    if summary["exact"]:
        return []
    causes = results.fits(ln_lambda=NO_PENALTY)["cause"][: highest + 1]
    if pins["degree"] is None and any(causes):
        degree = next(degree for degree, cause in enumerate(causes) if cause)
        notes.append(f"Degree {degree} was not considered: {causes[degree]}.")
    if pins["degree"] is None and best["degree"] == min(top, highest):
        which = "The choice" if chosen["degree"] == best["degree"] else "The best score"
        notes.append(
            f"{which} lies at the edge of the grid, degree {top}. Raise --max-degree to try more."
            if top < highest
            else f"{which} lies at the limit of degree {highest}, the most that these rows can "
            "justify. More rows at other x would allow more; --degree overrides the limit."
        )
    ridge = [
        cell
        for cell in (chosen, best)
        if cell["degree"] or results.model.objective.penalty == "raw"
    ]
    largest = results.grid["ln_lambda"].max()
    if pins["ln_lambda"] is None and any(cell["ln_lambda"] == largest for cell in ridge):
        notes.append(
            f"The best penalty lies at the edge of the grid, {ln_text(largest)}. Try more with "
            "--ln-lambda, or raise grid.ln_lambda.to in a config."
        )
    return notes


def repeat_command(results: Results) -> str:
    """The `polysweep fit` command that gives the chosen weights."""
    model, file = results.model, results.settings.get("file", {})
    name = Path(file["path"]).name if file else f"data/{results.dataset}.parquet"
    words = ["polysweep", "fit", "./" + name if name.startswith("-") else name]
    for key in ("x", "t", "sigma", "sheet", "date_order"):
        words += [f"--{key.replace('_', '-')}", file[key]] if file.get(key) else []
    words += [word for value in file.get("missing", []) for word in ("--missing", value)]
    words += [
        "--degree",
        str(model.degree),
        "--ln-lambda",
        repr(results.summary["chosen"]["ln_lambda"]),
    ]
    words += ["--penalty", model.objective.penalty, "--loss", model.objective.loss]
    return shlex.join(words + ["--through-origin"] * model.objective.through_origin)
