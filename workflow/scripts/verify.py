"""Compare the results as they stand with a rebuild from nothing."""

import sys
from pathlib import Path

from polysweep.cli.verify import verify
from polysweep.errors import ERROR, InputError
from polysweep.study.config import resolve

with Path(snakemake.log[0]).open("w", encoding="utf-8") as log:

    def say(line: str) -> None:
        for stream in (log, sys.stdout):
            print(line, file=stream, flush=True)

    try:
        studies = resolve({"studies": snakemake.params.studies}).values()
        folders = [Path(report).parent for report in snakemake.params.reports]
        sys.exit(not verify(dict(zip(studies, folders, strict=True)), say))
    except InputError as error:
        sys.exit(f"{ERROR}{error}")
