"""Rebuild studies from nothing in a scratch folder, and compare with the results as they stand."""

import csv
import filecmp
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from polysweep.cli.runner import Request, build
from polysweep.errors import InputError
from polysweep.study import layout, ledger
from polysweep.study.settings import Study

_MOST_SHOWN = 20  # cells of one file
_EARLIER = "Its weights are compared with the rebuild, and its files with how they were written."


def recorded(folder: Path) -> dict[Study, Path]:
    """The study that was built in a folder, or those in its subfolders."""
    if (folder / ledger.RECORD).exists():
        homes = [folder]
    else:
        homes = [record.parents[1] for record in sorted(folder.glob(f"*/{ledger.RECORD}"))]
    if not homes:
        raise InputError(f"{folder} holds no finished study. Give the --out folder of a run.")
    folders = {ledger.recorded_study(home): home for home in homes}
    if len({study.name for study in folders}) < len(homes):
        raise InputError(f"{folder} holds separate runs. Verify each of their folders on its own.")
    return folders


def verify(
    folders: Mapping[Study, Path],
    say: Callable[[str], None],
    progress: Callable[[str], None] = lambda _: None,
) -> bool:
    """Name each file that differs. True if some were compared and none differs."""
    compared = differing = unbuilt = 0
    with tempfile.TemporaryDirectory(prefix="polysweep-verify-") as scratch:
        rebuilt = {study: Path(scratch, study.name) for study in folders}
        build(rebuilt, Path(scratch), Request(progress=progress))
        for study, folder in folders.items():
            if ledger.is_from_first_release(folder):
                say(f"{folder} is from an earlier polysweep. {_EARLIER}")
                differences = _compare_earlier(folder, rebuilt[study])
            else:
                differences = _compare_folder(study, folder, rebuilt[study])
                unbuilt += len(layout.all_files(study)) - len(differences)
            compared += len(differences)
            for name, found in differences.items():
                if found:
                    differing += 1
                    say(f"DIFFERS {folder / name}")
                for difference in found:
                    say(f"  {difference}")
    skipped = f" {unbuilt} more have not been built here." if unbuilt else ""
    say(f"Compared {compared} files with a rebuild from nothing: {differing} differ.{skipped}")
    if not compared:
        say("There is nothing to verify. Build the results first.")
    return compared > 0 and not differing


def _compare_folder(study: Study, folder: Path, rebuilt: Path) -> dict[str, list[str]]:
    """The differences in each file that is there, or should be."""
    promised, tables = set(ledger.written(folder)), layout.table_files(study)
    # Committed tables come with no ledger, but they come together.
    if any((folder / name).exists() for name in tables):
        promised |= {layout.fit_files(study)[0], *tables}
    return {
        name: _compare(folder / name, rebuilt / name)
        for name in layout.all_files(study)
        if name in promised or (folder / name).is_file()
    }


def _compare_earlier(folder: Path, rebuilt: Path) -> dict[str, list[str]]:
    differences = {
        name: [] if ledger.is_intact(folder / name, digests) else ["it is missing or was changed"]
        for name, digests in ledger.written(folder).items()
    }
    if differences.get(layout.MODEL) == []:
        was, now = (json.loads((home / layout.MODEL).read_bytes()) for home in (folder, rebuilt))
        if was["weights"] != now["weights"]:
            differences[layout.MODEL] = [
                f"weights: {was['weights']} here, {now['weights']} rebuilt"
            ]
    return differences


def _compare(old: Path, new: Path) -> list[str]:
    """The first few differences, in words; none if the bytes are the same."""
    if not old.is_file():
        return ["it is missing"]
    if filecmp.cmp(old, new, shallow=False):
        return []
    found = list(islice(_differences(old, new), _MOST_SHOWN + 1))
    if len(found) > _MOST_SHOWN:
        found[-1] = "and more"
    return found or ["the bytes differ"]


def _flatten(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten(f"{place}, {key}" if place else key, item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flatten(f"{place}[{index}]", item)
    else:
        yield place, value


def _cells(path: Path) -> Iterator[tuple[str, Any]]:
    """Each value of a file, with words for where it stands."""
    if path.suffix == ".json":
        yield from _flatten("", json.loads(path.read_bytes()))
    elif path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        with pa.OSFile(bytes(path)) as file:
            rows = (
                row for batch in pq.ParquetFile(file).iter_batches() for row in batch.to_pylist()
            )
            for number, row in enumerate(rows, 1):
                yield from _flatten(f"row {number}", row)
    elif path.suffix not in (".png", ".pdf"):
        lines = path.read_text(encoding="utf-8").splitlines()
        if path.suffix == ".csv":
            for number, row in enumerate(csv.DictReader(lines), 2):
                yield from ((f"line {number}, column {key!r}", cell) for key, cell in row.items())
        else:
            yield from ((f"line {number}", line) for number, line in enumerate(lines, 1))


def _differences(old: Path, new: Path) -> Iterator[str]:
    try:
        for (place, was), (same_place, now) in zip(_cells(old), _cells(new), strict=True):
            if place != same_place:
                yield f"it has {place} where the rebuild has {same_place}"
                return
            if was != now and repr(was) != repr(now):
                moved = ""
                with suppress(TypeError, ValueError):
                    moved = f" (moved by {float(now) - float(was):+.3g})"
                yield f"{place}: {was!s:.120} here, {now!s:.120} rebuilt{moved}"
    except (ValueError, OSError, csv.Error):
        yield "it is cut short, has more in it, or cannot be read"
