"""What a study found, in sentences: for the report and for the command's summary alike."""

import math
import shlex
from dataclasses import asdict

from polysweep.fitting.model.model import Model
from polysweep.render.exports import equation
from polysweep.render.words import METHODS, ln_text, t_name, x_name
from polysweep.results.findings import NO_PENALTY, DecisiveRow, Fit, Selection
from polysweep.results.outcome import Outcome
from polysweep.study.printed import printed_columns
from polysweep.study.read_options import ReadOptions
from polysweep.study.settings import ChooseSettings, Study

ROUNDS_TO_ONE = 0.9999  # An R² from here up needs more than four decimals.
ROW_CAUSES = {
    "leverage": "No other row checks the curve near it",
    "outlier": "It lies far from the curve that the other rows follow",
}


def summary(study: Study, outcome: Outcome) -> list[str]:
    """The lines that a command prints."""
    lines = [source.how_read for source in outcome.findings.sources]
    if entries := sum(len(column.weights) for column in printed_columns(study)):
        return [*lines, f"All {entries} entries of Tables 1.1 and 1.2 equal the printed ones."]
    lines += ["", f"  {equation(outcome.model)}", ""]
    lines += [reason(study.choose, outcome.findings.selection), quality(outcome)]
    return lines + [f"Note: {caution}" for caution in cautions(study, outcome)]


def _fit_text(fit: Fit) -> str:
    penalty = "no penalty" if fit.ln_lambda == NO_PENALTY else ln_text(fit.ln_lambda)
    return f"degree {fit.degree} with {penalty}"


def reason(pins: ChooseSettings, selection: Selection) -> str:
    """Why this model was chosen."""
    chosen, best = selection.chosen, selection.best
    name, method = _fit_text(chosen), METHODS[selection.method]
    if pins.degree is not None and pins.ln_lambda is not None:
        return f"You asked for {name}."
    if pins.degree is not None and math.isnan(chosen.score):
        return (
            f"You asked for this degree. These rows cannot validate it, so it is fitted as {name}."
        )
    if pins.degree is not None:
        among = "Of the fits with the degree that you asked for"
    elif pins.ln_lambda is not None:
        among = "Of the fits with the λ that you asked for"
    else:
        among = "Of the fits in the grid"
    if selection.exact:
        return f"{among}, {name} is the simplest that matches the data to rounding."
    error = f"{math.sqrt(chosen.score):.4g}"
    if chosen.is_at(best):
        return (
            f"{among}, {name} predicts best by {method} (RMS error {error}), and no "
            "simpler one comes within a standard error of it."
        )
    return (
        f"{among}, {name} is the simplest that predicts as well as the best, within a standard "
        f"error: its RMS error by {method} is {error}, against "
        f"{math.sqrt(best.score):.4g} for {_fit_text(best)}."
    )


def quality(outcome: Outcome) -> str:
    """How well it fits."""
    found = outcome.model.uncertainty
    figures = [
        ("Residual standard deviation", found.residual_sd, ".4g"),
        ("R²", found.r_squared, ".4f" if found.r_squared < ROUNDS_TO_ONE else ".10g"),
        ("χ²/dof", found.chi2_per_dof, ".4g"),
        ("test RMS error", outcome.findings.selection.chosen.test_rms, ".4g"),
    ]
    known = [f"{name} {value:{style}}" for name, value, style in figures if not math.isnan(value)]
    return ", ".join([*known, f"N = {outcome.model.rows_used:,}"]) + "."


def cautions(study: Study, outcome: Outcome) -> list[str]:
    """What a reader should know before relying on the model, the gravest first."""
    notes = _on_the_fit(study, outcome)
    if row := outcome.findings.decisive_row:
        notes.append(_on_one_row(outcome.model, row))
    return notes + _on_the_grid(study, outcome)


def _on_the_fit(study: Study, outcome: Outcome) -> list[str]:
    model, concerns, notes = outcome.model, outcome.findings.concerns, []
    found, x, t = model.uncertainty, x_name(model), t_name(model)
    poor = f"The fit is poor: it explains {max(found.r_squared, 0):.0%} of the variance of {t}"
    if concerns.wrong_shape:
        verdict = "No polynomial fits these data well. " if study.choose.degree is None else ""
        notes.append(
            f"{verdict}{poor}, and the residuals follow a pattern. Fit a narrower range, or use "
            "another kind of curve."
        )
    elif concerns.no_trend:
        notes.append(f"No polynomial in {x} predicts {t} clearly better than a constant does.")
    elif concerns.explains_little:
        notes.append(f"{poor}.")
    if found.correlation:
        notes.append(
            f"Neighbouring residuals are correlated (ρ = {found.correlation:.2f}): the noise "
            "drifts, or the curve misses some structure. The standard errors and bands are widened."
        )
    if concerns.scatter_exceeds_sigma:
        notes.append(
            f"χ²/dof is {found.chi2_per_dof:.3g}: the points scatter more than their stated errors "
            "allow. Either those are too small, and so are the bands, or the curve does not fit."
        )
    if concerns.interpolates:
        notes.append(
            "The curve passes through every point, which leaves nothing to estimate errors from."
        )
    return notes


def _on_one_row(model: Model, row: DecisiveRow) -> str:
    x, t = model.x_scale.text(row.x), model.t_scale.text(row.t)
    return (
        f"One point decides the fit: {x_name(model)} = {x}, {t_name(model)} = {t}. "
        f"{ROW_CAUSES[row.cause]}. Check that row."
    )


def _on_the_grid(study: Study, outcome: Outcome) -> list[str]:
    selection, concerns, notes = outcome.findings.selection, outcome.findings.concerns, []
    if unsolved := concerns.unsolved:
        notes.append(f"Degree {unsolved.degree} was not considered: {unsolved.cause}.")
    if concerns.degree_at_edge:
        degree = selection.best.degree
        which = "The choice" if selection.chosen.degree == degree else "The best score"
        if study.top_degree < selection.highest_degree:
            notes.append(
                f"{which} lies at the edge of the grid, degree {degree}. "
                "Raise --max-degree to try more."
            )
        else:
            notes.append(
                f"{which} lies at the limit of degree {degree}, the most that these rows can "
                "justify. More rows at other x would allow more; --degree overrides the limit."
            )
    if concerns.penalty_at_edge:
        notes.append(
            f"The best penalty lies at the edge of the grid, "
            f"{ln_text(outcome.grid.ln_lambda.max())}. Try more with --ln-lambda, or raise "
            "grid.ln_lambda.to in a config."
        )
    return notes


def repeat_command(study: Study, outcome: Outcome) -> str:
    """The `polysweep fit` command that gives the chosen weights."""
    chosen, objective = outcome.findings.selection.chosen, outcome.model.objective
    name = study.file.path.name if study.file else f"data/{outcome.findings.dataset}.parquet"
    words = ["polysweep", "fit", f"./{name}" if name.startswith("-") else name]
    if study.file:
        words += _reading_words(study.file.options)
    words += ["--degree", str(chosen.degree), "--ln-lambda", repr(chosen.ln_lambda)]
    words += ["--penalty", objective.penalty, "--loss", objective.loss]
    if objective.through_origin:
        words.append("--through-origin")
    return shlex.join(words)


def _reading_words(options: ReadOptions) -> list[str]:
    """Each field is the option of the same name, and a tuple repeats it."""
    words = []
    for name, given in asdict(options).items():
        for value in given if isinstance(given, tuple) else [given]:
            if value is not None:
                words += [f"--{name.replace('_', '-')}", str(value)]
    return words
