"""Saving and loading what the analysis of a study gives."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from polysweep.data.store import StrPath, read_record, read_table, write_record, write_table
from polysweep.results import model_file
from polysweep.results.findings import Findings
from polysweep.results.outcome import Outcome, Replication, Results
from polysweep.results.tables import (
    BiasVariance,
    BookComparison,
    Curves,
    Density,
    GridTable,
    Levels,
    Points,
)
from polysweep.study.settings import Study


@dataclass(frozen=True)
class OutcomeFiles:
    model: StrPath
    grid: StrPath
    findings: StrPath
    curves: StrPath
    points: StrPath
    density: StrPath
    levels: StrPath

    @classmethod
    def under(cls, folder: StrPath) -> Self:
        """Where they are in a study's folder."""
        return cls(
            model=Path(folder, "model.json"),
            grid=Path(folder, "grid.parquet"),
            findings=Path(folder, "analysis/findings.json"),
            curves=Path(folder, "analysis/curves.parquet"),
            points=Path(folder, "analysis/points.parquet"),
            density=Path(folder, "analysis/density.parquet"),
            levels=Path(folder, "analysis/levels.parquet"),
        )


def save_outcome(outcome: Outcome, files: OutcomeFiles) -> None:
    model_file.save(outcome.model, Path(files.model))
    write_table(files.grid, outcome.grid)
    write_record(files.findings, outcome.findings)
    write_table(files.curves, outcome.curves)
    write_table(files.points, outcome.points)
    write_table(files.density, outcome.density)
    write_table(files.levels, outcome.levels)


def load_findings(path: StrPath) -> Findings:
    return read_record(path, Findings)


def load_outcome(files: OutcomeFiles) -> Outcome:
    return Outcome(
        model=model_file.load(Path(files.model)),
        grid=read_table(files.grid, GridTable),
        findings=load_findings(files.findings),
        curves=read_table(files.curves, Curves),
        points=read_table(files.points, Points),
        density=read_table(files.density, Density),
        levels=read_table(files.levels, Levels),
    )


def save_replication(replication: Replication, bias_variance: StrPath, spread: StrPath) -> None:
    write_table(bias_variance, replication.bias_variance)
    write_table(spread, replication.spread)


def load_results(
    study: Study,
    files: OutcomeFiles,
    bias_variance: StrPath | None = None,
    spread: StrPath | None = None,
    book_comparison: StrPath | None = None,
) -> Results:
    """The last three are the files that only some studies have."""
    replication = None
    if bias_variance and spread:
        replication = Replication(
            read_table(bias_variance, BiasVariance), read_table(spread, Curves)
        )
    comparison = read_table(book_comparison, BookComparison) if book_comparison else None
    return Results(study, load_outcome(files), replication, comparison)


def load_named_results(study: Study, named: Mapping[str, StrPath]) -> Results:
    """From a rule's inputs, which bear the names of `load_results`' files and may hold others."""
    files = OutcomeFiles(*(named[field.name] for field in fields(OutcomeFiles)))
    optional = map(named.get, ("bias_variance", "spread", "book_comparison"))
    return load_results(study, files, *optional)
