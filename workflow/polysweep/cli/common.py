"""Options and output that the subcommands share."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from typer import Option

from polysweep.escaping import printable


def _reading(name: str, help: str, metavar: str | None = None) -> Any:
    return Option(name, help=help, metavar=metavar, rich_help_panel="Reading the file")


def _objective(name: str, help: str) -> Any:
    return Option(name, help=help, rich_help_panel="What is minimised")


X = Annotated[str | None, _reading("--x", "The column of x: a name, or a position from 1.", "COL")]
T = Annotated[str | None, _reading("--t", "The column to predict.", "COL")]
Sigma = Annotated[str | None, _reading("--sigma", "The column of known errors of t.", "COL")]
Sheet = Annotated[str | None, _reading("--sheet", "The sheet of a workbook.", "NAME")]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, _reading("--date-order", "How to read dates such as 01/02/2024.")
]
Missing = Annotated[
    list[str] | None,
    _reading(
        "--missing", "Drop rows with this value (repeatable); none keeps every value.", "VALUE"
    ),
]
ThroughOrigin = Annotated[bool, _objective("--through-origin", "Fix the constant w0 at 0.")]
Penalty = Annotated[
    Literal["raw", "scaled"] | None,
    _objective(
        "--penalty",
        "raw is the book's, and the default of fit. scaled does not depend on units, and is the "
        "default of run.",
    ),
]
Loss = Annotated[
    Literal["sum", "mean"] | None,
    _objective("--loss", "mean multiplies λ by N. The default is sum."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Level = Annotated[float, Option(help="The coverage of the intervals.")]


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def print_json(content: Any) -> None:
    import json

    from polysweep.results.model_file import strict_json

    print(json.dumps(strict_json(content)))


@contextmanager
def progress(first: str) -> Iterator[Callable[[str], None]]:
    """A spinner with the latest message, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(first) as status:
        yield lambda message: status.update(Text(printable(message)))
