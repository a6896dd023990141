"""How a model and a grid show themselves, at a prompt and in a notebook."""

import re
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from polysweep.fitting.model.model import Model
from polysweep.render import sentences
from polysweep.render.exports import equation
from polysweep.render.words import x_name

if TYPE_CHECKING:
    from polysweep.fitting.grid import Grid

_INDICES_SHOWN = 10
_FIGURES = "{:.6g}".format


class Text(str):
    """As a cell's last value it is shown as lines, not in quotes."""

    def __repr__(self) -> str:
        return str(self)


def _weights(model: Model) -> pd.DataFrame:
    u = model.x_scale.describe("x") if model.x_scale.is_transform else "x"
    return pd.DataFrame(
        {
            "of": [
                f"({u})^{power}" if "/" in u else f"{u}^{power}"
                for power in range(model.degree + 1)
            ],
            "weight": list(map(repr, model.weights.tolist())),  # Fewer digits may cancel.
            "standard error": model.standard_errors,
        },
        index=[f"w{power}" for power in range(model.degree + 1)],
    )


def _as_keywords(advice: str) -> str:
    """--noise even becomes noise="even"."""
    return re.sub(r"--(\w+) (\w+)", r'\1="\2"', advice).replace('" outliers', '", outliers')


def _account(model: Model) -> list[str]:
    low, high = map(model.x_scale.text, model.x_range)
    lines = [
        f"Degree {model.degree}, λ = {model.lam:.6g}, for {x_name(model)} from {low} to {high}.",
        sentences.quality(model),
        _as_keywords(sentences.noise(model)),
    ]
    if count := model.set_aside.size:
        from_file = model.set_aside_lines.size
        shown = (model.set_aside_lines if from_file else model.set_aside)[:_INDICES_SHOWN]
        places = ", ".join(map(str, shown)) + (", ..." if count > shown.size else "")
        lines.append(
            f"Set aside as outliers: {count:,}, at {'line' if from_file else 'index'} {places}."
        )
    return [line for line in lines if line]


def model_text(model: Model) -> Text:
    weights = _weights(model).to_string(float_format=_FIGURES, na_rep="unknown")
    return Text("\n".join([equation(model), "", weights, "", *_account(model)]))


def model_html(model: Model) -> str:
    return _html([equation(model), *_account(model)], _weights(model))


def grid_text(grid: "Grid") -> str:
    def axis(one: str, many: str, values: np.ndarray) -> str:
        if values.size == 1:
            return f"{one} {values[0]:.6g}"
        return f"{values.size:,} {many} from {values.min():.6g} to {values.max():.6g}"

    axes = f"{axis('degree', 'degrees', grid.degrees)}, {axis('λ =', 'λ', grid.lambdas)}"
    unsolved = "" if grid.solved.all() else f", {np.count_nonzero(~grid.solved):,} unsolved"
    return f"Grid({axes}, {grid.problem.rows.count:,} rows{unsolved})"


def grid_html(grid: "Grid") -> str:
    least = grid.lambdas.argmin()
    errors = {"training": grid.train_rms[:, least], "test": grid.test_rms[:, least]}
    table = pd.DataFrame(errors, pd.Index(grid.degrees, name="degree")).dropna(axis=1, how="all")
    return _html([grid_text(grid), f"RMS errors at λ = {grid.lambdas[least]:.6g}:"], table)


def _html(lines: list[str], table: pd.DataFrame) -> str:
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
    cells = table.to_html(float_format=_FIGURES, na_rep="unknown", border=0)
    # The classes keep a $ in a name from being typeset.
    return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{cells}</div>'
