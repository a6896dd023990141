"""What a reader should know before relying on a model."""

import shlex

from polysweep.escaping import printable
from polysweep.limits import MAX_DEGREE
from polysweep.render.words import counted, listed, ln_text, row_text, t_name, x_name
from polysweep.results.outcome import Outcome
from polysweep.study.settings import Study

GOOD_R2 = 0.9


def cautions(study: Study, outcome: Outcome) -> list[str]:
    """The gravest first."""
    notes = _on_the_fit(study, outcome) + _on_rows(outcome) + _on_the_grid(study, outcome)
    if column := printable(outcome.findings.splitting_column or ""):
        notes.insert(
            0,
            f"The column {column} splits these rows into different curves, which are pooled "
            f"here. For a curve each, add --by {shlex.quote(column)}.",
        )
    return notes


def _on_the_fit(study: Study, outcome: Outcome) -> list[str]:
    model, findings, notes = outcome.model, outcome.findings, []
    concerns, selection = findings.concerns, findings.selection
    found, x, t = model.uncertainty, x_name(model), t_name(model)
    if not selection.within_max_error and findings.largest_residual:
        bound, size = f"--max-error {study.choose.max_error:g}", findings.largest_residual.residual
        failed = "No degree is" if study.choose.degree is None else "This fit is not"
        notes.append(
            f"{failed} within {bound}: degree {model.degree} comes to {abs(size):.4g}. Allow "
            "more, or try a transform or a narrower --x-range."
        )
    explained = max(found.r_squared_about_mean, 0)
    poor = f"The fit is poor: it explains {explained:.0%} of the variance of {t}"
    if concerns.worse_than_constant:
        notes.append(
            f"The fit is poor: a constant would fit {t} better than this curve through the origin "
            "does, whatever the uncentred R² says. Leave out --through-origin."
        )
    elif (selection.misfit or concerns.contorted) and selection.log_x_degree is None:
        why = poor if explained < GOOD_R2 else "What the curve leaves is shape, and not only noise"
        notes.append(
            f"No polynomial fits these data well. {why}. Fit a narrower range, or use another kind "
            "of curve."
        )
    elif concerns.wrong_shape:
        notes.append(f"{poor}, and the residuals follow a pattern.")
    elif concerns.no_trend:
        notes.append(f"No polynomial in {x} predicts {t} clearly better than a constant does.")
    elif concerns.explains_little:
        notes.append(f"{poor}.")
    if selection.underfits and not concerns.worse_than_constant:
        notes.append(
            f"Degree {model.degree} misses some of the shape: the data clearly favour degree "
            f"{selection.best.degree}."
        )
    if selection.log_x_degree is not None:
        notes.append(
            f"No polynomial in {x} fits well, but one of degree {selection.log_x_degree} in "
            f"log {x} would. Try --x-transform log."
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


def _on_rows(outcome: Outcome) -> list[str]:
    findings, points, notes = outcome.findings, outcome.points, []
    if row := findings.decisive_row:
        notes.append(
            f"One point decides the fit: {row_text(outcome, row)}. No other row checks the curve "
            "near it."
        )
    if count := findings.far_rows:
        lines = listed(points.line[points.far].tolist(), findings.place, count)
        notes.append(
            f"The fit includes {counted(count, 'row')} far from the curve that the others follow "
            f"({lines}). --exclude leaves a row out."
        )
    return notes


def _on_the_grid(study: Study, outcome: Outcome) -> list[str]:
    selection, concerns, notes = outcome.findings.selection, outcome.findings.concerns, []
    if unsolved := concerns.unsolved:
        notes.append(f"Degree {unsolved.degree} was not considered: {unsolved.cause}.")
    if concerns.degree_at_edge:
        test = outcome.findings.lack_of_fit
        replicates_agree = test is not None and not test.significant
        degree = selection.best.degree
        which = "The choice" if selection.chosen.degree == degree else "The best score"
        if degree == MAX_DEGREE:
            notes.append(f"{which} lies at degree {degree}, the highest. Try a narrower --x-range.")
        elif degree == study.grid.max_degree:
            notes.append(
                f"{which} lies at the edge of the grid, degree {degree}. "
                "Raise --max-degree to try more."
            )
        elif not replicates_agree:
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
