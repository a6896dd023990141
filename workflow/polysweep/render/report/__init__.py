"""One self-contained HTML page for a study."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import yaml

from polysweep.render import findings
from polysweep.render.exports import equation
from polysweep.render.results import NO_PENALTY, Results, ln_text
from polysweep.render.tables import make_table
from polysweep.study.formats import sources

_SLIDER_STOPS = 150
_SLIDER_POINTS = 300


def _explorer(results: Results) -> dict[str, Any]:
    """The fitted grid, for the sliders. The page only evaluates it."""

    def short(values: Any) -> list[float | None]:
        return [float(f"{v:.10g}") if np.isfinite(v) else None for v in np.ravel(values).tolist()]

    fits, shown = results.fits(), results.summary["shown"][results.loss]
    stops = np.unique(fits["ln_lambda"])
    stops = np.union1d(stops[:: stops.size // _SLIDER_STOPS + 1], shown)
    cells = [
        {
            "w": short(fits["weights"][i]),
            "a": short(fits["chebyshev"][i]),
            "rms": short([fits["train_rms"][i], fits["test_rms"][i]]),
        }
        for i in np.flatnonzero(np.isin(fits["ln_lambda"], stops))
    ]
    x, t = (column[:: column.size // _SLIDER_POINTS + 1] for column in results.points().values())
    return {
        "cells": cells,
        "stops": short(stops),
        "basis": results.summary["basis"],
        "throughOrigin": results.model.objective.through_origin,
        "limits": results.t_limits,
        "points": [short(x), short(t)],
        "truth": short(results.curves["truth"]),
    }


def _settings_text(results: Results) -> str:
    """The study's settings, less the folders that its files happen to be in."""
    settings = dict(results.settings)
    if file := settings.get("file"):
        settings["file"] = file | {
            key: Path(file[key]).name for key in ("path", "test") if file[key]
        }
        settings = {key: settings[key] for key in ("file", "grid", "choose")}
    return yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, width=80)


def page(results: Results, job: dict[str, Any]) -> str:
    def image(key: str) -> str:
        svg = (results.folder / f"figures/{job['figures'][key]}.svg").read_bytes()
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        job=job,
        results=results,
        summary=results.summary,
        settings=results.settings,
        model=results.model,
        findings=findings,
        equation=equation(results.model),
        image=image,
        table_rows=lambda key: make_table(key, results).rows(),
        explorer=lambda: _explorer(results),
        settings_text=_settings_text(results),
        files=sources(results.settings.get("file", {})),
        ln_text=ln_text,
        NO_PENALTY=NO_PENALTY,
    )
    return environment.get_template(
        "generated.html" if results.generated else "measured.html"
    ).render()
