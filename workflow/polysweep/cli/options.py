"""The options that describe a study of a file. Each is a key of the config, declared once here."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Option

from polysweep.cli import common
from polysweep.errors import InputError
from polysweep.study.settings import Study

Given = dict[str, Any]  # The values of the options that were given, by their keys in the config.


def objective(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="What is minimised")


def preparing(help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Which rows, and on what scale")


def many(help: str, metavar: str | None, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Many curves")


def choosing(help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Choosing the model")


Validation = Annotated[
    str | None, choosing("Choose by loo, blocks, forward, or this number of folds.", "METHOD")
]

# An option is named after the last part of its key. A new one needs a line here, the key in the
# schema and in config/README.md, and a field in study/settings.py or in ReadOptions.
STUDY_OPTIONS = {
    "file.x": common.X,
    "file.t": Annotated[
        list[str] | None,
        Option(
            "--t",
            "--y",
            help="The column to predict. Repeat it, or use *, for a curve for each.",
            metavar="COL",
            rich_help_panel="Reading the file",
        ),
    ],
    "file.sigma": common.Sigma,
    "file.sheet": common.Sheet,
    "file.rows": common.Rows,
    "file.decimal": common.Decimal,
    "file.date_order": common.DateOrder,
    "file.missing": common.Missing,
    "prepare.x_range": Annotated[
        tuple[str, str] | None, preparing("Fit only these x: numbers or dates.", "LOW HIGH")
    ],
    "prepare.exclude": Annotated[
        list[int] | None, preparing("Leave out this line of the file (repeatable).", "LINE")
    ],
    "prepare.x_transform": Annotated[
        str | None, preparing("Fit against log, log10 or reciprocal of x.", "NAME")
    ],
    "prepare.t_transform": Annotated[
        str | None, preparing("Likewise for t. Answers stay in your units.", "NAME")
    ],
    "prepare.weight": Annotated[
        str | None, preparing("Relative weights: 1/x, 1/x2, 1/t or 1/t2.", "LAW")
    ],
    "file.by": Annotated[str | None, many("A curve for each value of this column.", "COL")],
    "file.pool": Annotated[
        bool | None, many("Take the columns of t as replicates of one curve.", None, "--pool")
    ],
    "grid.through_origin": Annotated[
        bool | None, objective("Fix the constant w0 at 0.", "--through-origin")
    ],
    "grid.penalty": Annotated[
        Literal["raw", "scaled"] | None,
        objective(
            "raw is the book's, and the default of fit --degree. scaled does not depend on units, "
            "and is the default elsewhere."
        ),
    ],
    "grid.loss": Annotated[
        Literal["sum", "mean"] | None, objective("mean multiplies λ by N. The default is sum.")
    ],
    "grid.max_degree": Annotated[int | None, choosing("The highest degree to try; else 30.", "M")],
    "choose.max_error": Annotated[
        float | None, choosing("Take the lowest degree with every residual within E.", "E")
    ],
    "file.test": Annotated[str | None, choosing("A second file, for test errors.", "FILE")],
    "choose.validation": Validation,
    "choose.noise": Annotated[
        Literal["auto", "even"] | None,
        choosing("auto allows for uneven, shared or drifting noise; even is the plain fit."),
    ],
    "choose.outliers": Annotated[
        Literal["auto", "keep"] | None,
        choosing("auto sets gross outliers aside and names them; keep fits every row."),
    ],
    "show.level": Annotated[float | None, choosing("The coverage of the bands; else 0.95.", "P")],
}


def _parameter_name(key: str) -> str:
    return key.rpartition(".")[2]


def option_name(key: str) -> str:
    return "--" + _parameter_name(key).replace("_", "-")


def with_study_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer every study option in place of the command's parameter `given`."""

    @functools.wraps(command)
    def gathering(**values: Any) -> None:
        options = {key: values.pop(_parameter_name(key)) for key in STUDY_OPTIONS}
        given = {key: value for key, value in options.items() if value not in (None, [])}
        command(given=given, **values)

    own = [item for item in inspect.signature(command).parameters.values() if item.name != "given"]
    shared = [
        inspect.Parameter(
            _parameter_name(key), inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
        )
        for key, kind in STUDY_OPTIONS.items()
    ]
    gathering.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    gathering.__annotations__ = {item.name: item.annotation for item in (*own, *shared)}
    return gathering


def study_of(given: Given, like: Study | None = None) -> Study:
    """The study that options such as {"file.x": "load"} describe, or amend."""
    from polysweep.study.config import resolve
    from polysweep.study.schema import SettingError

    settings = like.to_dict() if like else {}
    for key, value in given.items():
        section, _, name = key.rpartition(".")
        place = settings.setdefault(section, {}) if section else settings
        place[name] = value
    try:
        (study,) = resolve({"studies": {like.name if like else "study": settings}}).values()
    except SettingError as error:
        if error.key:
            raise InputError(f"{option_name(error.key)}: {error.problem}.") from None
        raise InputError(f"{error.problem[0].upper()}{error.problem[1:]}.") from None
    return study
