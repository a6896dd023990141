"""How numbers, dates and missing cells are written. The patterns suit both `re` and pyarrow."""

import re

MISSING = ["", "NA", "N/A", "na", "n/a", "NaN", "nan", "NAN", "-nan", "?", "***", "#N/A"]
MISSING += ["<NA>", "NaT", "null", "NULL", "None"]

GROUPING = " '’\u00a0\u202f"


def _number(mark: str, grouping: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)"
    return rf"^[-+−]?(?:{whole}(?:[{mark}]\d+)?|[{mark}]\d+|\d+\.)(?:[eEdD][-+−]?\d+)?$"


NUMBER = {".": _number(".", "," + GROUPING), ",": _number(",", "." + GROUPING)}
NOT_FINITE = r"(?i)^[-+]?(?:inf|infinity|nan)$"

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(MONTHS)})[a-z]*"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
DATES = [
    f"(?i)^{date}{_TIME}"
    for date in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?|{_MONTH})(?:[-/.](?P<day>\d\d?))?",
        r"(?P<first>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4})",
        r"(?P<first>\d\d?)/(?P<other>\d\d?)/(?P<year>\d\d)",
        rf"(?P<day>\d\d?)[-/. ]+(?P<month>{_MONTH})[-/., ]+(?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>{_MONTH})[-/. ]+(?:(?P<day>\d\d?)[-/, ]+)?(?P<year>\d{{4}})",
    )
]


def is_number(cell: str) -> bool:
    return any(re.match(pattern, cell, re.ASCII) for pattern in NUMBER.values())


def is_date(cell: str) -> bool:
    return not is_number(cell) and any(re.match(pattern, cell, re.ASCII) for pattern in DATES)


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def resembles_value(cell: str) -> bool:
    """True also of a value with a slip or a unit in it, such as 1.2.3, <0.5 or 5 mm."""
    return bool(re.match(r"(?i)[-+−(<>$€£ ]*(\.?\d|inf$)", cell))
