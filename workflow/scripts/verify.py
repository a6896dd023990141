"""Compare the results as they stand with a rebuild from nothing."""

import sys
from pathlib import Path

from polysweep.errors import InputError
from polysweep.pipeline.plan import Plan
from polysweep.pipeline.step import ERROR
from polysweep.pipeline.verify import verify

snakemake = globals()["snakemake"]
planned = [
    Plan(name, settings, Path(folder)) for name, settings, folder in snakemake.params.studies
]
with Path(snakemake.log[0]).open("w", encoding="utf-8") as log:

    def say(line: str) -> None:
        for stream in (log, sys.stdout):
            print(line, file=stream, flush=True)

    try:
        sys.exit(not verify(planned, say))
    except InputError as error:
        sys.exit(f"{ERROR}{error}")
