"""What a study writes, stage by stage, and the digest that says when each stage is out of date.

A stage's digest covers its settings, its code, the user's files and the stages before it. It is
part of the name of a stamp, which the stage writes last. So a result is current exactly when its
stamp exists, whatever the files' times say and whatever Snakemake remembers.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from polysweep.errors import InputError
from polysweep.limits import NOISELESS
from polysweep.pipeline import ledger
from polysweep.study import digests
from polysweep.study.formats import is_parquet, sources
from polysweep.study.paths import BOOK_VALUES, STATE

STAGES = ("data", "fit", "tables", "figures", "report")
TABLE_FORMATS = ("csv", "md", "tex")
FIGURE_FORMATS = ("png", "svg", "pdf")
_AFTER = {"fit": ["data"], "tables": ["fit"], "figures": ["fit"], "report": ["tables", "figures"]}
_BOOK_TABLES = {
    "weights_by_degree": "table_1_1",
    "weights_by_lambda": "table_1_2",
    "weights_by_lambda_sum": "table_1_2_equation_1_4",
}
_BOOK_FIGURES = {
    "data": "figure_1_2",
    "error_bars": "figure_1_3",
    "fits_by_degree": "figure_1_4",
    "rms_by_degree": "figure_1_5",
    "fits_by_size": "figure_1_6",
    "fits_by_lambda": "figure_1_7",
    "rms_by_lambda": "figure_1_8",
    "predictive": "figure_1_17",
    "evidence": "figure_3_14",
}


@dataclass(frozen=True)
class Plan:
    name: str
    settings: dict[str, Any]
    folder: Path

    @cached_property
    def sources(self) -> dict[str, Path]:
        return sources(self.settings.get("file", {}))

    @cached_property
    def printed(self) -> list[dict[str, Any]]:
        """The book's printed columns, if this study has the settings that should give them."""
        if not self.settings["book"]:
            return []
        book, study = yaml.safe_load(BOOK_VALUES.read_bytes()), self.settings
        same = all(study[key] | values == study[key] for key, values in book["settings"].items())
        main = study["generator"]["sizes"][0], study["grid"]["loss"][0]
        return book["columns"] if same and main == (book["rows"], book["loss"]) else []

    def _stems(self, keys: list[str], in_book: dict[str, str]) -> dict[str, str]:
        names = in_book if self.settings["book"] else {}
        return {key: names.get(key, key) for key in keys}

    @cached_property
    def tables(self) -> dict[str, str]:
        """The stem of each table's files, by the table's key."""
        if self.sources:
            return self._stems(["weights", "scores"], _BOOK_TABLES)
        keys = ["weights_by_degree", "weights_by_lambda"]
        keys += [f"weights_by_lambda_{loss}" for loss in self.settings["grid"]["loss"][1:]]
        keys += ["book_comparison"] * bool(self.printed)
        keys += ["weights_by_size"] * (len(self.settings["generator"]["sizes"]) > 1)
        keys += ["rms_by_degree", "rms_by_lambda"]
        keys += ["bias_variance"] * bool(self.settings["replicates"]["count"])
        return self._stems(keys, _BOOK_TABLES)

    @cached_property
    def figures(self) -> dict[str, str]:
        keys = ["fit", "residuals", "validation", "heat_map"]
        if not self.sources:
            keys = ["data", "error_bars", "fits_by_degree", "rms_by_degree"]
            keys += ["fits_by_size"] * (len(self.settings["generator"]["sizes"]) > 1)
            keys += ["fits_by_lambda", "rms_by_lambda", "heat_map"]
            keys += ["predictive", "evidence"] * (self.settings["generator"]["noise"] > NOISELESS)
            if self.settings["replicates"]["count"]:
                keys += [
                    "spread",
                    "bias_variance_by_degree",
                    "bias_variance_by_lambda",
                    "error_by_size",
                ]
        stems, wanted = self._stems(keys, _BOOK_FIGURES), self.settings["show"]["figures"]
        if wanted is None:
            return stems
        if unknown := [name for name in wanted if name not in (*stems, *stems.values())]:
            raise InputError(
                f"Study {self.name!r} has no figure {unknown[0]!r}. "
                f"Use {', '.join(stems.values())}."
            )
        return {key: stem for key, stem in stems.items() if key in wanted or stem in wanted}

    def files(self, stage: str) -> list[str]:
        """What a stage writes, relative to the study's folder."""
        if stage == "data" and self.sources:
            copied = [name for name, path in self.sources.items() if not is_parquet(path)]
            return [f"data/{n}.json" for n in self.sources] + [f"data/{n}.parquet" for n in copied]
        if stage == "data":
            names = [f"n{size}" for size in self.settings["generator"]["sizes"]]
            return [f"data/{name}.parquet" for name in (*names, "test")]
        if stage == "fit":
            tables = ["curves"] + ["points"] * bool(self.sources)
            tables += ["book_comparison"] * bool(self.printed)
            tables += ["bias_variance"] * bool(self.settings["replicates"]["count"])
            main = ["grid.parquet", "model.json", "analysis/summary.json"]
            return main + [f"analysis/{name}.parquet" for name in tables]
        if stage == "report":
            return ["report.html", f"{STATE}/study.json"]
        stems, formats = (
            (self.tables, TABLE_FORMATS) if stage == "tables" else (self.figures, FIGURE_FORMATS)
        )
        return [f"{stage}/{stem}.{suffix}" for stem in stems.values() for suffix in formats]

    def all_files(self) -> list[str]:
        return [file for stage in STAGES for file in self.files(stage)]

    def check_sources(self) -> None:
        """A build replaces its own files, so none of them may be its input."""
        folder = self.folder.resolve()
        own = {folder / file for file in (*self.all_files(), *ledger.written(folder))}
        for source in map(Path.resolve, self.sources.values()):
            if (
                source in own
                or folder.is_relative_to(source)
                or any(f.parent == source for f in own)
            ):
                raise InputError(f"{source} is both an input and an output. Choose another --out.")

    @cached_property
    def _jobs(self) -> dict[str, dict[str, Any]]:
        """All that each stage is told. Whatever it is not told cannot make it stale."""
        study, versions = self.settings, digests.versions()
        data = {key: study[key] for key in ("generator", "file") if key in study}
        show = {key: value for key, value in study["show"].items() if key != "figures"}
        fit = data | {key: study[key] for key in ("grid", "choose", "replicates", "bayes")}
        fit["show"] = show
        hashes = {name: digests.of_input(path) for name, path in self.sources.items()}
        drawing = {"figures": self.figures, "matplotlib": versions["matplotlib"]}
        jobs: dict[str, dict[str, Any]] = {
            "data": {
                "settings": data,
                "hashes": hashes,
                "with": [versions[n] for n in digests.LIBRARIES[:5]],
            },
            "fit": {"settings": fit, "printed": self.printed},
            "tables": {"settings": fit | {"book": study["book"]}, "tables": self.tables},
            "figures": {"settings": fit, **drawing},
            "report": {
                "settings": study,
                "name": self.name,
                "hashes": hashes,
                "versions": versions,
            },
        }
        jobs["report"] |= {"tables": self.tables, "figures": self.figures}
        for stage, job in jobs.items():
            before = [jobs[earlier]["stamp"] for earlier in _AFTER.get(stage, [])]
            content = json.dumps([job, before, digests.of_code(stage)], sort_keys=True).encode()
            stamp = f"{STATE}/{stage}.{hashlib.sha256(content).hexdigest()[:16]}.done"
            job |= {"stage": stage, "stamp": stamp, "files": self.files(stage)}
        return jobs

    def job(self, stage: str) -> str:
        return json.dumps(self._jobs[stage] | {"folder": str(self.folder)}, sort_keys=True)

    def outputs(self, stage: str) -> list[str]:
        return [
            str(self.folder / file) for file in (*self.files(stage), self._jobs[stage]["stamp"])
        ]

    def log(self, stage: str) -> str:
        return str(self.folder / STATE / f"{stage}.log")


def plans(studies: dict[str, dict[str, Any]], results: Path, single: bool) -> list[Plan]:
    """A `single` study is written straight into `results`, and others into a folder each."""
    planned = [
        Plan(name, study, results if single else results / name) for name, study in studies.items()
    ]
    for plan in planned:
        plan.check_sources()
    return planned
