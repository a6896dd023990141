"""What every script does around its one call: stage its files, then publish them or say why not."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from polysweep.errors import InputError, explain
from polysweep.pipeline import ledger
from polysweep.startup import travel_light
from polysweep.study.paths import STATE

ERROR = "polysweep error: "


@dataclass(frozen=True)
class Step:
    """Read earlier stages' files from `folder`, and write this stage's under `staging`."""

    job: dict[str, Any]
    folder: Path
    staging: Path
    log: Path

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.job["settings"])

    def say(self, progress: str) -> None:
        with self.log.open("a", encoding="utf-8", errors="replace") as log:
            print(progress, file=log)


@contextmanager
def step(snakemake: Any) -> Iterator[Step]:
    """Import what the step needs inside this block, where start-up is lighter."""
    travel_light()
    os.environ["POLYSWEEP_THREADS"] = str(snakemake.threads)
    job = json.loads(snakemake.params.job)
    folder, stage = Path(job["folder"]), job["stage"]
    current = Step(job, folder, folder / STATE / f"{stage}.partial", Path(snakemake.log[0]))
    try:
        for stamp in (folder / STATE).glob(f"{stage}.*.done"):
            stamp.unlink()
        shutil.rmtree(current.staging, ignore_errors=True)
        for name in ("files", *job["files"]):
            (current.staging / name).parent.mkdir(parents=True, exist_ok=True)
        current.say(f"Making the {stage}")
        yield current
        ledger.publish(folder, current.staging, stage, job["files"])
        (folder / job["stamp"]).touch()
    except (InputError, OSError, MemoryError) as error:
        study = "" if folder.name == ".." else f"Study {folder.name!r}: "  # if there are several
        message = ERROR + study + explain(error).replace("\n", " ")
        with suppress(OSError):
            current.say(message)
        sys.exit(message)
    finally:
        shutil.rmtree(current.staging, ignore_errors=True)
