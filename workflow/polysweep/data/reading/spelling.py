"""What kind of thing a cell is. The patterns suit both `re` and pyarrow."""

import datetime
import re
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache

Cell = object  # Text, or a number, date or time from a source that has types. "" if it is empty.
Kind = IntEnum("Kind", "EMPTY MISSING WORD NUMBER QUANTITY DATE TIME")  # A quantity has a unit.
VALUES = {Kind.NUMBER, Kind.QUANTITY, Kind.DATE, Kind.TIME}
ABSENT = {Kind.EMPTY, Kind.MISSING}

MISSING = ["", "NA", "N/A", "na", "n/a", "NaN", "nan", "NAN", "-nan", "?", "***", "#N/A"]
MISSING += ["<NA>", "NaT", "null", "NULL", "None"]
ERROR_CELL = r"^(?:#[¡¿]?[A-ZÄÖÜ/0_]+ ?[!?]|#N/?[VDB]|#{3,}|Err:\d{3})$"  # #DIV/0!, #WERT!
UNSAVED = "=…"  # Stands for a formula whose value was not saved.
COMMENT = r"(?:#|%(?:[\s%]|$)|//)"
GROUPING = " '’\u00a0\u202f"


def _number(mark: str, grouping: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)"
    return rf"[-+−]?(?:{whole}(?:[{mark}]\d+)?|[{mark}]\d+|\d+\.)(?:[eEdD][-+−]?\d+)?"


NUMBER = {".": _number(".", "," + GROUPING), ",": _number(",", "." + GROUPING)}
ANY_NUMBER = f"(?:{'|'.join(NUMBER.values())})"
QUANTITY = re.compile(  # 5 kg, 12%, $3 or temp=21.5
    rf"([$€£¥]|[^\W\d][\w ]*[:=])?\s*{ANY_NUMBER}"
    r"\s*((?:[^\W\d_]|[%‰°℃$€£])[\w/%°^*·⁻-]{0,11}(?: [CFK]| RH)?)?"
)

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(MONTHS)})[a-z]*"
_ZONE = r" ?(?P<utc>Z|UTC|GMT)? ?(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
_CLOCK = (
    r"(?:(?:[T_-]|,? +)(?P<hour>\d\d?)[:.](?P<minute>\d\d?)"
    rf"(?:[:.](?P<second>\d\d?(?:[.,]\d+)?))? ?(?P<half>[ap]m)?{_ZONE})?$"
)
UNORDERED_DATE = r"(?P<first>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<last>\d{4}|\d\d)"
NAMED_MONTH = rf"(?P<day>\d\d?)[-/. ]*(?P<month>{_MONTH})[-/., ]*(?P<year>\d{{4}}|\d\d)"
DATES = [
    f"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{date}{_CLOCK}"
    for date in (
        rf"(?P<year>\d{{4}})[-/.年](?P<month>\d\d?|{_MONTH})(?:[-/.月](?P<day>\d\d?)日?)?",
        UNORDERED_DATE,
        NAMED_MONTH,
        rf"(?P<month>{_MONTH})[-/. ]+(?:(?P<day>\d\d?)[-/, ]+)?(?P<year>\d{{4}})",
        r"(?P<month>[01]\d)[-/](?P<year>\d{4})",  # but not a dilution such as 1/2000
    )
]
DATES.append(  # as C's ctime writes it
    rf"(?i)^[a-z]{{3}} (?P<month>{_MONTH}) +(?P<day>\d\d?) "
    rf"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d){_ZONE} (?P<year>\d{{4}})$"
)
COMPACT_MONTH = r"^(?P<year>(?:1[789]|2[01])\d\d)(?P<month>0[1-9]|1[0-2])$"
COMPACT_DATE = (  # Only a whole column of them shows that these are no numbers.
    r"^(?P<year>(?:1[789]|2[01])\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>0[1-9]|[12]\d|3[01])"
    rf"(?:[T_ -]?(?P<hour>[012]\d):?(?P<minute>[0-5]\d)?:?(?P<second>[0-5]\d)?{_ZONE})?$"
)
TIME = (
    r"(?i)^(?P<sign>-?)(?:(?P<days>\d+)(?: ?d|\.| days?,?) ?)?(?P<hour>\d+):(?P<minute>\d\d?)"
    r"(?::(?P<second>\d\d?))?(?P<fraction>[.,]\d+)? ?(?P<half>[ap]m)?$"
)

_SPELLINGS = {
    Kind.MISSING: [ERROR_CELL],
    Kind.NUMBER: [ANY_NUMBER, UNSAVED],
    Kind.DATE: [*DATES, r"\d{8}[T_ -][\d:]{4,8}Z?"],
    Kind.TIME: [TIME],
}
_TYPES = {
    Kind.WORD: bool,
    Kind.NUMBER: int | float | Decimal,
    Kind.DATE: datetime.date,
    Kind.TIME: datetime.time | datetime.timedelta,
}
_ONES = bytes.maketrans(b"23456789", b"11111111")  # so that few spellings are left to look up


def kind(cell: Cell) -> Kind:
    if isinstance(cell, str):
        return _kind_of_text(cell[:80].encode(errors="replace").translate(_ONES))
    return next((found for found, types in _TYPES.items() if isinstance(cell, types)), Kind.WORD)


@lru_cache(2**14)
def _kind_of_text(spelling: bytes) -> Kind:
    if (text := spelling.decode()) in MISSING:
        return Kind.MISSING if text else Kind.EMPTY
    for found, patterns in _SPELLINGS.items():
        if any(re.fullmatch(pattern, text, re.ASCII) for pattern in patterns):
            return found
    return Kind.QUANTITY if QUANTITY.fullmatch(text) else Kind.WORD


def is_value(cell: Cell) -> bool:
    return kind(cell) in VALUES


def resembles_number(cell: Cell) -> bool:
    """True also of a number with a slip in it, such as 1.2.3 or <0.5."""
    slip = re.match(r"(?i)[-+−(<>≤≥~$€£ ]*(\.?\d|inf$|=…)", str(cell))
    return bool(slip) and kind(cell) not in (Kind.DATE, Kind.TIME)


def is_comment(cell: Cell) -> bool:
    """#4 may be an id, which only the rest of its column can tell."""
    text = str(cell)
    return bool(re.match(COMMENT, text)) and kind(text) != Kind.MISSING and not text[1:].isdigit()


def affixes(cell: Cell) -> tuple[str, str]:
    """What stands before and after the number in a quantity."""
    found = QUANTITY.fullmatch(str(cell))
    return (found[1] or "", found[2] or "") if found else ("", "")
