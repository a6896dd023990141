"""What a study found, in sentences: for the report and for the command's summary alike."""

import math

import numpy as np

from polysweep.fitting.model.model import Model
from polysweep.render.cautions import cautions
from polysweep.render.exports import equation
from polysweep.render.words import (
    METHODS,
    briefly,
    counted,
    listed,
    ln_text,
    roughly,
    row_text,
    t_name,
    value_text,
    x_name,
)
from polysweep.results.findings import NO_PENALTY, Fit
from polysweep.results.outcome import Outcome
from polysweep.study import command
from polysweep.study.printed import printed_columns
from polysweep.study.settings import Study

ROUNDS_TO_ONE = 0.9999  # An R² from here up needs more than four decimals.
LONGEST_EQUATION = 1000  # characters
NOTICEABLE = 0.05  # a correlation of the noise
_PROFILE_POINTS = 101


def summary(study: Study, outcome: Outcome) -> list[str]:
    """The lines that a command prints."""
    lines = [source.how_read for source in outcome.findings.sources]
    if entries := sum(len(column.weights) for column in printed_columns(study)):
        return [*lines, f"All {entries} entries of Tables 1.1 and 1.2 equal the printed ones."]
    lines += ["", f"  {written_out(outcome.model)}", "", *account(study, outcome)]
    return lines + [f"Note: {caution}" for caution in cautions(study, outcome)]


def written_out(model: Model) -> str:
    if len(text := equation(model)) <= LONGEST_EQUATION:
        return text
    return f"A polynomial of degree {model.degree}, too long to show; polysweep export writes it."


def account(study: Study, outcome: Outcome) -> list[str]:
    """How the model came about, and how well it fits."""
    model, findings = outcome.model, outcome.findings
    selection = findings.selection
    misfit = selection.misfit or selection.underfits or findings.concerns.worse_than_constant
    lines = [
        left_out(model, findings.outside_range, findings.place),
        transforms(model),
        reason(study, outcome),
        noise(model, misfit) if study.file else "",
        _set_aside(outcome),
        quality(model, selection.chosen.test_rms),
        _largest_residual(outcome),
        _lack_of_fit(outcome),
    ]
    return [line for line in lines if line]


def left_out(model: Model, outside_range: int, place: str) -> str:
    parts = []
    if lines := model.excluded_lines:
        parts.append(f"{counted(len(lines), 'row')} excluded ({listed(lines, place)})")
    if model.kept_range:
        low, high = map(model.x_scale.text, model.kept_range)
        where = {"-inf": f"above {high}", "inf": f"below {low}"}
        outside = where.get(low) or where.get(high) or f"outside {low} to {high}"
        parts.append(f"{counted(outside_range, 'row')} with {x_name(model)} {outside}")
    return f"Left out as you asked: {', and '.join(parts)}." if parts else ""


def transforms(model: Model) -> str:
    if not (model.x_scale.is_transform or model.t_scale.is_transform):
        return ""
    t, x = model.t_scale.describe(t_name(model)), model.x_scale.describe(x_name(model))
    return f"The polynomial gives {t} from {x}. Results are in the file's own units."


def _penalty_text(fit: Fit, model: Model) -> str:
    if fit.ln_lambda == NO_PENALTY:
        return "no penalty"
    return f"a ridge penalty ({ln_text(fit.ln_lambda)}, --penalty {model.objective.penalty})"


def _fit_text(fit: Fit, model: Model) -> str:
    return f"degree {fit.degree} with {_penalty_text(fit, model)}"


def reason(study: Study, outcome: Outcome) -> str:
    """Why this model was chosen."""
    pins, selection, model = study.choose, outcome.findings.selection, outcome.model
    chosen, degree = selection.chosen, f"degree {selection.chosen.degree}"
    name = _fit_text(chosen, model)
    if pins.degree is not None and pins.ln_lambda is not None:
        return f"You asked for {name}."
    if pins.degree is not None and chosen.ln_lambda == NO_PENALTY:
        return f"You asked for {degree}. It is fitted with no penalty."
    if pins.degree is not None:
        how = METHODS.get(selection.method, METHODS["loo"])
        return (
            f"You asked for {degree}. By {how}, it does best with {_penalty_text(chosen, model)}."
        )
    if not selection.within_max_error:
        return f"Of all that these rows can bear, {degree} comes nearest to the bound."
    if selection.method == "max_error":
        bound_text = f"{pins.max_error:g}{', but for the outliers' * bool(model.set_aside.size)}"
        return f"Degree {chosen.degree} is the lowest with no residual over {bound_text}."
    if selection.exact:
        return f"Degree {chosen.degree} is the lowest that matches the data to rounding."
    if selection.method == "likelihood":
        bound = math.inf if study.grid.max_degree is None else study.grid.max_degree
        among = f"{int(model.objective.through_origin)} to {min(selection.highest_degree, bound)}"
        return f"Degree {chosen.degree} is the one that the data support best, of {among}."
    return _by_validation(study, outcome)


def _by_validation(study: Study, outcome: Outcome) -> str:
    selection, model = outcome.findings.selection, outcome.model
    chosen, best, method = selection.chosen, selection.best, METHODS[selection.method]
    among = "in the grid" if study.choose.ln_lambda is None else "with the λ that you asked for"
    opening = f"Of the fits {among}, {_fit_text(chosen, model)}"
    error, least = (f"{math.sqrt(fit.score):.4g}" for fit in (chosen, best))
    if chosen.is_at(best):
        return (
            f"{opening} predicts best by {method} (RMS error {error}), and no simpler one comes "
            "within a standard error of it."
        )
    against = "no worse to four digits than" if error == least else f"against {least} for"
    return (
        f"{opening} is the simplest that predicts as well as the best, within a standard error: "
        f"its RMS error by {method} is {error}, {against} {_fit_text(best, model)}."
    )


def noise(model: Model, misfit: bool = False) -> str:
    """What noise was given or found, what was done about it, and how to do without."""
    found, sentences, kinds, remedies = model.noise, [], [], []
    if found.law:
        sentences.append(f"Rows are weighted by {found.law.name.replace('2', '²')}, as you asked.")
    elif found.known:
        sentences.append("Rows are weighted by 1/σ², from their stated errors.")
    if found.looks_uneven:
        kinds.append(f"is uneven ({_extremes(model)})")
        remedies.append(
            "quiet rows count for more" if model.objective.weighted else "the bands follow it"
        )
    if found.shared >= NOTICEABLE:
        kinds.append(
            f"is partly shared by replicates ({min(found.shared, 0.99):.0%} of its variance)"
        )
    if found.correlation >= NOTICEABLE:
        kinds.append(f"drifts (ρ = {found.correlation:.2f} between neighbours)")
    if len(kinds) > len(remedies):
        remedies.append("the bands are widened")
    if kinds and misfit:
        weighted = found.uneven and model.objective.weighted
        also = ", and rows count for less where it misses more" if weighted else ""
        sentences.append(f"The bands are widened to allow for what the curve misses{also}.")
    elif kinds:
        sentences.append(f"The noise {' and '.join(kinds)}, so {' and '.join(remedies)}.")
    if found.modelled:
        even = f"The noise{_of_fitted(model)} looks even and independent, so all rows count alike."
        plain = "the plain weighted fit" if found.known else "a spreadsheet's plain fit"
        sentences = [*(sentences or [even]), f"For {plain}, use --noise even --outliers keep."]
    return " ".join(sentences)


def _of_fitted(model: Model) -> str:
    """For what holds of the transformed t, and not of t itself."""
    return f" of {model.t_scale.describe(t_name(model))}" if model.t_scale.is_transform else ""


def _extremes(model: Model) -> str:
    profile = model.noise.profile
    u = np.array(profile.x) if profile else np.linspace(*model.fitted_range, _PROFILE_POINTS)
    sd = model.noise_sd(u) / _gain(model, u)
    name, x = briefly(x_name(model), "x"), model.x_scale.number(u)
    least, most = (
        f"{roughly(sd[at], 3)} at {name} = {value_text(x[at], model.x_scale, model.x_range, 6)}"
        for at in (sd.argmin(), sd.argmax())
    )
    return f"its standard deviation runs from {least} to {most}"


def _gain(model: Model, u: np.ndarray) -> np.ndarray:
    """From a small step in t to one in the fitted variable."""
    return np.abs(model.t_scale.gain(model.t_scale.number(model.curve(u))))


def _set_aside(outcome: Outcome) -> str:
    lines = outcome.model.set_aside_lines.tolist()
    if not lines:
        return ""
    where = listed(lines, outcome.findings.place)
    if len(lines) == 1:
        return f"Set aside 1 gross outlier: {where}. --outliers keep keeps it."
    return f"Set aside {len(lines):,} gross outliers: {where}. --outliers keep keeps them."


def quality(model: Model, test_rms: float = math.nan) -> str:
    """How well it fits. Each figure's name says what was done to it."""
    found, of_fitted = model.uncertainty, _of_fitted(model)
    weighted = "weighted " if model.objective.weighted else ""
    centred = "uncentred " if model.objective.through_origin else ""
    sd = np.sort(found.residual_sd / _gain(model, np.array(model.fitted_range)))
    r_style = ".4f" if found.r_squared < ROUNDS_TO_ONE else ".10g"
    figures = {
        f"{weighted}residual standard deviation": dict.fromkeys(f"{end:.4g}" for end in sd),
        f"{weighted}{centred}R²{of_fitted}": [format(found.r_squared, r_style)],
        "χ²/dof": [f"{found.chi2_per_dof:.4g}"],
        f"test RMS error{of_fitted}": [f"{test_rms:.4g}"],
    }
    known = [f"{name} {' to '.join(text)}" for name, text in figures.items() if "nan" not in text]
    line = ", ".join([*known, f"N = {model.rows_used:,}"])
    return f"{line[0].upper() if line[0].isascii() else line[0]}{line[1:]}."


def _largest_residual(outcome: Outcome) -> str:
    row = outcome.findings.largest_residual
    if row is None or not row.residual:
        return "Largest residual 0." if row else ""
    return f"Largest residual {row.residual:.4g}, at {row_text(outcome, row)}."


def _lack_of_fit(outcome: Outcome) -> str:
    if not (test := outcome.findings.lack_of_fit):
        return ""
    weighted = ", weighted" if outcome.model.objective.weighted else ""
    how = "further from the curve than" if test.significant else "as near to the curve as"
    chance = f"= {test.p:.3g}" if test.p else "< 1e-300"
    return (
        f"Lack of fit{weighted}: F({test.dof}, {test.pure_dof}) = {test.f:.4g}, p {chance}. "
        f"The levels' means lie {how} their replicates' scatter explains."
    )


def repeat_command(study: Study, outcome: Outcome) -> str:
    selection = outcome.findings.selection
    chosen = selection.chosen
    return command.repeat_command(study, chosen.degree, chosen.ln_lambda, selection.method)
