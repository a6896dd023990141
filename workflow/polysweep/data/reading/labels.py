"""Words that set a row apart from the data although its numbers fit: comments and summaries."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa

from polysweep.arrays import Mask
from polysweep.data.reading.records import Batch, Table
from polysweep.data.reading.shape import Cells, Shape
from polysweep.data.reading.spelling import COMMENT, VALUES, Kind, kind

TOTAL = r"(?:grand |sub-?|overall )?(?:totals?|mean|average)|avg|sum|summe|gesamt|mittelwert"
TOTAL += "|moyenne|promedio|合計|平均"
# These may be names too, so they sum up only at the foot of the table, or after a total.
STATISTIC = r"%? ?(?:s\.?d|st(?:d|andard)?[. ]*(?:dev|err)\w*|std|rsd|cv|sem)|median|variance"
STATISTIC += r"|min(?:imum)?|max(?:imum)?|slope|intercept|r\^?[2²]"
FURTHER = "n|se|count|range|var"  # And these only after another.
LONGEST_SUMMARY = 12  # rows


def _label(*words: str) -> str:
    return rf"(?i:{'|'.join(words)})(?: ?\(.*\)| values?)?[ .:=%]*$"


def _form(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def is_total(text: str) -> bool:
    return bool(re.match(_label(TOTAL), text))


class Labels:
    """Looks at the first column and the first few of text, other than those in `chosen`."""

    def __init__(self, table: Table, shape: Shape, chosen: list[int], ids: list[int]) -> None:
        wordy = [at for at, found in enumerate(table.kinds) if at == 0 or found not in VALUES]
        self.columns = [at for at in wordy[:3] if at not in chosen and at < shape.width]
        self.naming = sorted({*self.columns, chosen[0]} - {*ids})
        self.counted = 0 in shape.kinds  # A plain word in a first column of numbers is a label.
        self.id_forms = Counter(_form(str(row[0])) for row in table.sample)
        # A summary neither comes first nor follows itself.
        pairs = pairwise([table.sample[0], *table.sample])
        self.names = {str(a[at]) for a, b in pairs for at in self.columns if a[at] == b[at]}

    def marked(self, batch: Batch) -> Mask:
        """The rows that may have a label, found in bulk."""
        found = np.zeros(len(batch.lines), bool)
        for at in self.columns:
            import pyarrow.compute as pc

            text = batch.columns[at]
            text = text.field("text") if pa.types.is_struct(text.type) else text
            pattern = rf"^\s*(?:{COMMENT}|{_label(TOTAL, STATISTIC, FURTHER)})"
            pattern = rf"^\s*(?:{COMMENT}|[^-+.\d\s]\D*$)" if at == 0 and self.counted else pattern
            found |= np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))
        return found

    def is_comment(self, cells: Cells) -> bool:
        """#4 is an id, but #S4 among S3 and S5 has been commented out, and so has a number."""
        text = str(cells[0])
        if not re.match(COMMENT, text) or kind(text) == Kind.MISSING:
            return False
        if not re.fullmatch(r"#\S*\d\S*|#\d+ [^\W\d].*", text):
            return True
        hashed = self.id_forms[_form(text.split()[0])]
        return self.id_forms[_form(text[1:])] > hashed or (self.counted and hashed < 2)

    def summary(self, cells: Cells, earlier: list[str]) -> str:
        """The word by which a row may sum up others. `earlier` are those just above it."""
        pattern = _label(TOTAL, STATISTIC, *[FURTHER][: len(earlier)])
        for at in self.naming if len(earlier) < LONGEST_SUMMARY else ():
            if at < len(cells) and kind(text := str(cells[at])) == Kind.WORD:
                if text in earlier and at in self.columns:
                    self.names.add(text)
                stray = (
                    at == 0 and self.counted and at in self.columns and not re.search(r"\d", text)
                )
                if (stray or re.match(pattern, text)) and text not in self.names:
                    return text
        return ""
