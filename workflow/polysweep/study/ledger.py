"""What a folder remembers: its study, and which files polysweep wrote, so it touches no others."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from polysweep.errors import InputError
from polysweep.study import layout
from polysweep.study.digests import sha256
from polysweep.study.paths import STATE
from polysweep.study.settings import Study

RECORD = f"{STATE}/study.json"
_FINISHED = "results"  # the list of a finished build; any other is from one under way, or older


def _write_json(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    partial.write_bytes(json.dumps(content, indent=1).encode())
    partial.replace(path)


def written(folder: Path) -> dict[str, set[str]]:
    """The digests with which each file was written, by its path within the folder."""
    digests = defaultdict(set)
    for path in (folder / STATE).glob("*.files"):
        try:
            for name, digest in json.loads(path.read_bytes()).items():
                if ".." not in name and not name.startswith(("/", STATE)):
                    digests[name].add(digest)
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{path} is damaged. Delete the results, and run again.") from None
    return dict(digests)


def is_intact(path: Path, digests: Collection[str]) -> bool:
    return path.is_file() and not path.is_symlink() and sha256(path) in digests


def is_from_first_release(folder: Path) -> bool:
    """That kept a list for each stage, and its files have other formats."""
    return (folder / STATE / "report.files").exists()


def announce(folder: Path, digests: Mapping[str, str]) -> None:
    """Claim files that are about to arrive. Those that they replace stay claimed too."""
    count = len(list((folder / STATE).glob("*.files")))
    _write_json(folder / STATE / f"arriving-{count}.files", digests)


def close(study: Study, folder: Path) -> None:
    """Record a finished build, and delete the unedited files that the study no longer makes."""
    current = [name for name in layout.all_files(study) if (folder / name).is_file()]
    for name, digests in written(folder).items():
        if name not in current and is_intact(folder / name, digests):
            (folder / name).unlink()
    finished = folder / STATE / f"{_FINISHED}.files"
    _write_json(finished, {name: sha256(folder / name) for name in current})
    for other in set(finished.parent.glob("*.files")) - {finished}:
        other.unlink()

    # Inputs are also noted relative to the folder, so that the two can move together.
    settings, relative = study.to_dict(), {}
    for key in ("path", "test"):
        if given := settings.get("file", {}).get(key):
            settings["file"][key] = str(Path(given).absolute())
            relative[key] = os.path.relpath(given, folder.resolve())
    _write_json(folder / RECORD, {"name": study.name, "settings": settings, "relative": relative})


def recorded_study(folder: Path) -> Study:
    from polysweep.study.config import resolve  # A job that only writes is spared jsonschema.

    try:
        record = json.loads((folder / RECORD).read_bytes())
        for key, relative in record["relative"].items():
            if (folder / relative).exists():
                record["settings"]["file"][key] = str(folder / relative)
        config = {"studies": {record["name"]: record["settings"]}}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{folder / RECORD} is damaged. Delete it, and run the study again."
        ) from None
    (study,) = resolve(config).values()
    return study


def check_sources(study: Study, folder: Path) -> None:
    """A build replaces its own files, so none of them may be its input."""
    folder = folder.resolve()
    own = {folder / name for name in (*layout.all_files(study), *written(folder))}
    for source in map(Path.resolve, study.sources.values()):
        holds_output = any(file.is_relative_to(source) for file in own)
        if holds_output or source.is_relative_to(folder / STATE):
            raise InputError(f"{source} is both an input and an output. Choose another --out.")
