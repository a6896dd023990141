"""Tables, equations and names, set so that they survive a narrow screen and any script."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from markupsafe import Markup, escape

from polysweep.fitting.model.model import Labels, Model
from polysweep.render.sentences import written_out
from polysweep.render.table_formats import Column, Table
from polysweep.render.words import t_name, x_name
from polysweep.scales import IDENTITY

# In widths of a digit, at the sizes in style.css and in the widest of the usual fonts.
PAGE_WIDTH, PHONE_WIDTH, COLUMN_GAP = 88, 41, 1.5
HEADING_LETTER = 1.1
SHORT_HEADING = 7  # letters
LONGEST_SYMBOL = 12  # A longer name would push the weights out of view.
_OPTION = re.compile(r"(?<= )--[a-z][a-z-]+( (even|keep|log|raw|scaled)\b)?")


@dataclass(frozen=True)
class Layouts:
    """A table in parts that fit. `narrow` is empty if those for a page also fit a phone."""

    wide: list[Table]
    narrow: list[Table]


def heading(name: str) -> str:
    """It may wrap at its ordinary spaces."""
    words = re.sub(r"(?<=\d)_(?=\d)", ".", name).replace("_", " ")
    if len(words) <= SHORT_HEADING:
        return words.replace(" ", "\N{NO-BREAK SPACE}")
    return words.replace(" λ =", "\N{NO-BREAK SPACE}λ\N{NO-BREAK SPACE}=")


def layouts(table: Table) -> Layouts:
    wide, narrow = table.split(PAGE_WIDTH, _width), table.split(PHONE_WIDTH, _width)
    return Layouts(wide, narrow if len(narrow) > 1 else [])


def _width(column: Column) -> float:
    """A heading can wrap, and a number cannot."""
    longest_word = max(map(len, heading(column.name).split(" ")))
    longest_cell = max(map(len, column.cells(str, exact=False)), default=0)
    return COLUMN_GAP + max(HEADING_LETTER * longest_word, longest_cell)


@dataclass(frozen=True)
class Symbols:
    """A model in names fit for algebra: the user's own, or else x and t with their meanings."""

    model: Model
    meanings: list[tuple[str, str]]

    @property
    def equation_pieces(self) -> list[str]:
        """A line may break between these, and so never inside a number."""
        return re.split(r"(?<= )(?=[-+=] |[a-z]{2,}\b(?!\())|(?<=\*)", written_out(self.model))


def symbols(model: Model) -> Symbols:
    def is_symbol(name: str) -> bool:
        return name.isascii() and name.isidentifier() and len(name) <= LONGEST_SYMBOL

    t, x = model.t_scale.describe(t_name(model)), model.x_scale.describe(x_name(model))
    if is_symbol(t) and is_symbol(x) and t != x:
        return Symbols(model, [])
    plain = replace(model, labels=Labels(), x_scale=IDENTITY, t_scale=IDENTITY)
    meanings = [(symbol, name) for symbol, name in (("t", t), ("x", x)) if name != symbol]
    return Symbols(plain, meanings)


def with_options(text: str) -> Markup:
    """Set the options that a sentence names as code, which does not break at its hyphens."""
    return Markup(_OPTION.sub(r'<code class="option">\g<0></code>', str(escape(text))))


def isolate(text: str, names: Iterable[str]) -> Markup:
    """Keep a name that reads from right to left from reordering the words and numbers around it."""

    def reads_leftwards(name: str) -> bool:
        return any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)

    leftward = sorted(filter(reads_leftwards, names), key=len, reverse=True)
    if not leftward:
        return escape(text)
    pieces = re.split(f"({'|'.join(map(re.escape, leftward))})", text)
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(piece) if piece in leftward else piece for piece in pieces
    )
