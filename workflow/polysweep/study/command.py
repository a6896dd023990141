"""The `polysweep fit` command that gives a study's model."""

import shlex
from dataclasses import asdict
from typing import Any

from polysweep.study.settings import Study

# These choose a degree again from the options alone. Validation would also need the grid of λ.
_WITHOUT_A_GRID = ("likelihood", "max_error")
_DEFAULTS_OF_A_CHOICE = {
    "validation": "auto",
    "noise": "auto",
    "outliers": "auto",
    "penalty": "scaled",
    "loss": "sum",
}


def repeat_command(
    study: Study, degree: int | None = None, ln_lambda: float | None = None, method: str = ""
) -> str:
    """Given the fit that `method` chose. A choice is made again, as its bands allow for it."""
    grid = study.grid
    options: dict[str, Any] = {}
    if study.file:
        name = study.file.path.name
        options = asdict(study.file.options) | asdict(study.prepare) | asdict(study.choose)
        options["max_degree"] = grid.max_degree
    else:
        name = f"data/{study.datasets[0]}.parquet"
    options |= {"penalty": grid.penalty, "loss": grid.loss[0]}
    options["through_origin"] = grid.through_origin

    if degree is not None and (method not in _WITHOUT_A_GRID or options.get("degree") is not None):
        options |= {"degree": degree, "ln_lambda": ln_lambda}
    if options.get("degree") is None:
        implied = _DEFAULTS_OF_A_CHOICE
    else:
        implied = {"validation": "auto"}
        options["max_degree"] = None
        if options.get("noise") == "even" and options.get("outliers") == "keep":
            options["validation"] = None  # The textbook fit has no use for it.

    words = ["polysweep", "fit", f"./{name}" if name.startswith("-") else name]
    for key, value in options.items():
        if value is not None and value != implied.get(key):
            words += _words(key, value)
    return shlex.join(words)


def _words(key: str, value: Any) -> list[str]:
    option = "--" + key.replace("_", "-")
    if isinstance(value, bool):
        return [option] if value else []
    if key == "x_range":
        return [option, *map(str, value)]
    values = value if isinstance(value, tuple) else (value,)
    return [word for one in values for word in (option, str(one))]
