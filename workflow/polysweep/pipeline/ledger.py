"""The record of which files in a folder polysweep wrote, so that it touches no others."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from polysweep.study.paths import STATE


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def written(folder: Path, stage: str = "*") -> dict[str, str]:
    """The digest of each file that a stage wrote, by its path within the folder."""
    records = (json.loads(path.read_bytes()) for path in (folder / STATE).glob(f"{stage}.files"))
    entries = (entry for record in records for entry in record.items())
    return {name: digest for name, digest in entries if ".." not in name and name[0] != "/"}


def is_ours(path: Path, digest: str | None) -> bool:
    return (
        path.is_file() and not path.is_symlink() and digest is not None and sha256(path) == digest
    )


def publish(folder: Path, staging: Path, stage: str, files: list[str]) -> None:
    """Move a stage's finished files into place, and remove those that it no longer makes."""
    for name, digest in written(folder, stage).items():
        if is_ours(folder / name, digest):
            (folder / name).unlink()
    record = staging / "files"
    record.write_bytes(json.dumps({name: sha256(staging / name) for name in files}).encode())
    record.replace(folder / STATE / f"{stage}.files")
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(folder / name)


@contextmanager
def keeping_results(folder: Path) -> Iterator[None]:
    """Snakemake deletes a job's outputs before it starts. If it then fails, put them back."""
    kept = folder / STATE / "previous"

    def put_back() -> None:
        for name, digest in written(folder).items():
            if not os.path.lexists(folder / name) and is_ours(kept / name, digest):
                os.renames(kept / name, folder / name)
        shutil.rmtree(kept, ignore_errors=True)

    put_back()  # after a run that was killed
    for name in written(folder):
        with suppress(OSError):  # The file is gone, or this file system has no hard links.
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            (kept / name).hardlink_to(folder / name)
    try:
        yield
    finally:
        put_back()
