"""Options and output that the subcommands share."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

from typer import Option

from polysweep.errors import InputError
from polysweep.escaping import printable

NOT_MET = 3  # The exit status of a run that finished, but whose result misses what was asked.


def _reading(help: str, metavar: str | None, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the file")


X = Annotated[str | None, _reading("The column of x: a name, or a position from 1.", "COL", "--x")]
T = Annotated[str | None, _reading("The column to predict.", "COL", "--t", "--y")]
Sigma = Annotated[str | None, _reading("The column of known errors of t.", "COL", "--sigma")]
Sheet = Annotated[
    str | None, _reading("The sheet of an xlsx, xls or ods workbook.", "NAME", "--sheet")
]
Rows = Annotated[
    str | None, _reading("The lines of the file that hold the table.", "FIRST:LAST", "--rows")
]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    _reading("How to read numbers such as 7,870.", None, "--decimal"),
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    _reading("How to read dates such as 01/02/03.", None, "--date-order"),
]
Missing = Annotated[
    list[str] | None,
    _reading(
        "Drop rows with this value (repeatable); none keeps every value.", "VALUE", "--missing"
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Level = Annotated[float, Option(help="The coverage of the intervals.")]


def say(*lines: str, to: TextIO | None = None) -> None:
    for line in lines:
        print(printable(line), file=to)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def print_json(content: Any) -> None:
    import json

    from polysweep.results.model_file import strict_json

    print(json.dumps(strict_json(content)))


@contextmanager
def saved_if_piped(file: Path) -> Iterator[Path]:
    """A copy of standard input for `-`, as the reader passes over a file more than once."""
    if str(file) != "-":
        yield file
        return
    if sys.stdin.isatty():
        raise InputError("- stands for standard input, but nothing is piped in. Give a file.")
    with tempfile.TemporaryDirectory(prefix="polysweep-") as scratch:
        path = Path(scratch, "standard input")
        with path.open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        yield path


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
