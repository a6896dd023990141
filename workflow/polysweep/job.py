"""What every script does around its one call: outputs appear whole, or it says why not."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from polysweep.errors import ERROR, InputError, explain
from polysweep.startup import travel_light


@dataclass(frozen=True)
class Job:
    """A rule's single files, by their names in the rule."""

    input: dict[str, Path]
    output: dict[str, Path]  # Stand-ins, which take the real ones' places when all are written.
    log: Path

    def output_folder(self) -> Path:
        self.output["folder"].mkdir()
        return self.output["folder"]

    def say(self, progress: str) -> None:
        with self.log.open("a", encoding="utf-8", errors="replace") as log:
            print(progress, file=log)


@contextmanager
def running(snakemake: Any, afterwards: Callable[[], None] = lambda: None) -> Iterator[Job]:
    """Import what the job needs inside this block, where start-up is lighter."""
    travel_light()
    os.environ["POLYSWEEP_THREADS"] = str(snakemake.threads)
    log = Path(snakemake.log[0])
    staging = log.with_suffix(".partial")
    job = Job(
        input={name: Path(path) for name, path in snakemake.input.items() if isinstance(path, str)},
        output={name: staging / Path(path).name for name, path in snakemake.output.items()},
        log=log,
    )
    try:
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        job.say(f"Running {snakemake.rule}")
        yield job
        for name, path in snakemake.output.items():
            shutil.move(job.output[name], path)
        afterwards()
    except (InputError, OSError, MemoryError) as error:
        cause = explain(error).replace("\n", " ")
        message = f"{ERROR}Study {snakemake.wildcards.study!r}: {cause}"
        with suppress(OSError):
            job.say(message)
        sys.exit(message)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
