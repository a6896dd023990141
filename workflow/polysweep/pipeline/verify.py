"""Rebuild studies from nothing in a scratch folder, and compare with the results as they stand."""

import csv
import filecmp
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from polysweep.errors import InputError
from polysweep.pipeline import ledger
from polysweep.pipeline.plan import Plan
from polysweep.pipeline.runner import build
from polysweep.study.config import Settings, resolve
from polysweep.study.paths import STATE

_SHOWN = 20  # cells of one file


def record(name: str, settings: Settings, folder: Path) -> dict[str, Any]:
    """What `recorded` needs. Inputs are also noted relative to the folder, to move with it."""
    file, folder = settings.get("file", {}), folder.resolve()
    near = {key: os.path.relpath(file[key], folder) for key in ("path", "test") if file.get(key)}
    return {"name": name, "settings": settings, "relative": near}


def recorded(folder: Path) -> list[Plan]:
    """The study that was built in a folder, or those in its subfolders."""
    found = []
    own = folder / STATE / "study.json"
    for path in [own] if own.exists() else sorted(folder.glob(f"*/{STATE}/study.json")):
        home = path.parents[1]
        try:
            study = json.loads(path.read_bytes())
            for key, relative in study["relative"].items():
                if (home / relative).exists():
                    study["settings"]["file"][key] = str(home / relative)
            config = {"studies": {study["name"]: study["settings"]}}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path} is damaged. Delete it, and run the study again.") from None
        found += [Plan(name, settings, home) for name, settings in resolve(config).items()]
    if not found:
        raise InputError(f"{folder} holds no finished study. Give the --out folder of a run.")
    if len({plan.name for plan in found}) < len(found):
        raise InputError(f"{folder} holds separate runs. Verify each of their folders on its own.")
    return found


def verify(
    planned: list[Plan],
    say: Callable[[str], None],
    progress: Callable[[str], None] = lambda _: None,
) -> bool:
    """Name each file that differs. True if some were compared and none differs."""
    compared = differing = absent = 0
    with tempfile.TemporaryDirectory(prefix="polysweep-verify-") as scratch:
        studies = {plan.name: plan.settings for plan in planned}
        rebuilt = build(studies, Path(scratch), single=False, progress=progress)
        for plan, fresh in zip(planned, rebuilt, strict=True):
            built_here = ledger.written(plan.folder)
            expected = [name for name in plan.all_files() if not name.startswith(STATE)]
            # Committed tables come with no ledger, but they come together.
            has_tables = any((plan.folder / name).exists() for name in plan.files("tables"))
            for name in expected:
                old, new = plan.folder / name, fresh.folder / name
                if old.is_file():
                    found = _compare(old, new)
                elif name in built_here or (
                    has_tables and name in (*plan.files("tables"), "model.json")
                ):
                    found = ["it is missing"]
                else:
                    absent += 1
                    continue
                compared, differing = compared + 1, differing + bool(found)
                if found:
                    say("\n  ".join([f"DIFFERS {old}", *found]))
    skipped = f" {absent} more have not been built here." if absent else ""
    say(f"Compared {compared} files with a rebuild from nothing: {differing} differ.{skipped}")
    if not compared:
        say("There is nothing to verify. Build the results first.")
    return compared > 0 and not differing


def _compare(old: Path, new: Path) -> list[str]:
    """The first few differences, in words; none if the bytes are the same."""
    if filecmp.cmp(old, new, shallow=False):
        return []
    found = list(islice(_differences(old, new), _SHOWN + 1)) or ["the bytes differ"]
    return found[:_SHOWN] + ["and more"] * (len(found) > _SHOWN)


def _cells(path: Path) -> Iterator[tuple[str, Any]]:
    """Each value of a file, with words for where it stands."""

    def flatten(place: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                inner = f"{place}[{key}]" if isinstance(key, int) else f"{place}, {key}"
                yield from flatten(inner.removeprefix(", "), item)
        else:
            yield place, value

    if path.suffix == ".json":
        yield from flatten("", json.loads(path.read_bytes()))
    elif path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        with pa.OSFile(bytes(path)) as file:
            rows = (
                row for batch in pq.ParquetFile(file).iter_batches() for row in batch.to_pylist()
            )
            for number, row in enumerate(rows, 1):
                yield from flatten(f"row {number}", row)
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
