"""The sentences that say how a file was read."""

from polysweep.data.reading.curves import Curves
from polysweep.data.reading.records import Lines, Reading

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}


def account(curves: Curves, reading: Reading, dropped: list[Lines], notes: list[Lines]) -> str:
    stream, table, place = curves.stream, curves.stream.table, curves.stream.table.place
    source = f"{SEPARATORS[table.separator]}-separated text" if table.separator else table.format
    source += f", sheet {table.sheet!r}" if table.sheet else ""
    source += " with decimal commas" if stream.cells.mark == "," else ""

    x_name = (table.names[stream.columns[0]] or "x") if reading.timed else reading.x_name
    x = _column("x", stream.columns[:1], x_name)
    if stream.time is not None:
        x += f" joined with the time of day in column {stream.time + 1}"
    if reading.origin or reading.timed:
        x += f" in {'seconds' if reading.timed else 'days'} from {reading.origin or '0:00'}"
    if reading.timed and stream.cells.lacks_seconds(stream.columns[0]):
        x += " (read as hours:minutes; for minutes:seconds, put mm:ss in its name)"
    columns = [x + " UTC" * reading.utc, _column("t", curves.t, reading.t_name)]
    columns += [_column("sigma", [at], reading.sigma_name) for at in curves.sigma]
    columns += [_column("the group", [at], table.names[at]) for at in curves.by]

    counts = [f"{reading.rows_used:,} row{'s' * (reading.rows_used != 1)} used"]
    counts[0] += f" (up to {len(curves.t):,} from each {place})" * (len(curves.t) > 1)
    counts += [lines.describe(place) for lines in dropped if lines.count] or ["none dropped"]
    if (outside := reading.lines_outside) > any(table.names):  # A header goes without saying.
        counts.append(
            f"{outside:,} {place}{'s' * (outside > 1)} outside the table, which is on {place}s "
            f"{reading.first_line} to {reading.last_line}"
        )
    said = [f" Among the rows used, {lines.describe(place)}." for lines in notes if lines.count]
    return f"Read as {source}: {', '.join(columns)}. {', '.join(counts)}.{''.join(said)}"


def _column(role: str, positions: list[int], name: str | None) -> str:
    shown = [str(at + 1) for at in positions]
    shown = shown if len(shown) <= 5 else [*shown[:3], "...", shown[-1]]
    named = f" ({name})" if name and name != role else ""
    return f"{role} is column{'s' * (len(shown) > 1)} {', '.join(shown)}{named}"
