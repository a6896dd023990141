"""One self-contained HTML page for a study."""

import base64
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import jinja2
import numpy as np
import yaml

from polysweep.data.store import StrPath
from polysweep.fitting.model.status import Status
from polysweep.render import sentences, words
from polysweep.render.cautions import cautions
from polysweep.render.report import layout
from polysweep.render.report.explorer import explorer
from polysweep.render.table_formats import Table
from polysweep.render.tables import TABLES, weights_of
from polysweep.results.findings import NO_PENALTY
from polysweep.results.outcome import Results
from polysweep.study.catalogue import Exhibit, figures_of, tables_of
from polysweep.study.settings import Study

MOST_ROWS = 60  # of a table of the rows or levels of a file


@dataclass(frozen=True)
class Provenance:
    hashes: Mapping[str, str]  # the SHA-256 of the user's files, by data set
    versions: Mapping[str, str]  # by library


@dataclass(frozen=True)
class ShownFigure:
    stem: str
    number: str  # in the book, or empty
    address: str  # holds the image itself
    phone_address: str | None  # the same with its panels stacked


@dataclass(frozen=True)
class ShownTable:
    stem: str
    number: str
    layouts: layout.Layouts
    rows_left_off: int


@dataclass(frozen=True)
class ShownSource:
    title: str
    file: str
    how_read: str
    sha256: str


def environment() -> jinja2.Environment:
    """For any page that is built from parts.html. Each section adds itself to `contents`."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(heading=layout.heading, with_options=layout.with_options)
    pages.globals.update(contents=[], words=words)
    return pages


def save_report(results: Results, figures: StrPath, provenance: Provenance, path: StrPath) -> None:
    """`figures` is the folder that `save_figures` filled."""
    study, outcome, pages = results.study, results.outcome, environment()
    names = words.x_name(outcome.model), words.t_name(outcome.model)
    pages.filters["isolated"] = partial(layout.isolate, names=names)
    pages.globals.update(
        results=results,
        study=study,
        outcome=outcome,
        findings=outcome.findings,
        model=outcome.model,
        figures={
            each.name: shown_figure(figures, each.stem(study), _number(each, study))
            for each in figures_of(study)
        },
        tables={each.name: _table(each, results) for each in tables_of(study)},
        sources=_sources(results, provenance),
        versions=provenance.versions,
        objective=outcome.model.objective,
        command=sentences.repeat_command(study, outcome),
        config=config_of(study),
        symbols=layout.symbols(outcome.model),
        sentences=sentences,
        cautions=cautions(study, outcome),
        NO_PENALTY=NO_PENALTY,
    )
    if study.generator:
        html = pages.get_template("generated.html").render(sliders=asdict(explorer(results)))
    else:
        html = pages.get_template("measured.html").render()
    Path(path).write_bytes(html.encode(errors="replace"))


def _number(exhibit: Exhibit, study: Study) -> str:
    """From a stem of the book's, such as table_1_2_equation_1_4."""
    if exhibit.stem(study) == exhibit.name:
        return ""
    kind, chapter, number, *variant = exhibit.stem(study).split("_")
    name = f"{kind.capitalize()} {chapter}.{number}"
    return f"{name}, by {variant[0]} {'.'.join(variant[1:])}" if variant else name


def shown_figure(folder: StrPath, stem: str, number: str = "") -> ShownFigure:
    usual, phone = Path(folder, f"{stem}.svg"), Path(folder, f"{stem}.phone.svg")
    stacked = _address(phone) if phone.exists() else None
    return ShownFigure(stem, number, _address(usual), stacked)


def _address(svg: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode()


def shown_table(table: Table, stem: str, number: str = "", rows_left_off: int = 0) -> ShownTable:
    return ShownTable(stem, number, layout.layouts(table), rows_left_off)


def _table(exhibit: Exhibit, results: Results) -> ShownTable:
    study = results.study
    if exhibit.name == "weights":  # in the equation's symbols
        table = weights_of(layout.symbols(results.outcome.model).model)
    else:
        table = TABLES[exhibit.name](results)
    left_off = max(np.size(table.columns[0].values) - MOST_ROWS, 0) if study.file else 0
    if left_off:
        table = table.take(_most_telling(table))
    return shown_table(table, exhibit.stem(study), _number(exhibit, study), left_off)


def _most_telling(table: Table) -> np.ndarray:
    """The rows with the largest standardised residuals, if it has any, or else the first."""
    columns = {column.name: np.asarray(column.values) for column in table.columns}
    if "standardised" not in columns:
        return np.arange(MOST_ROWS)
    sizes = np.where(
        columns["status"] == words.STATUS[Status.OUT_OF_RANGE], 0, np.abs(columns["standardised"])
    )
    return np.sort(np.argsort(-sizes, kind="stable")[:MOST_ROWS])


def _sources(results: Results, provenance: Provenance) -> list[ShownSource]:
    return [
        ShownSource(
            title="Test data" if source.dataset == "test" else "Data",
            file=results.study.sources[source.dataset].name,
            how_read=source.how_read,
            sha256=provenance.hashes[source.dataset],
        )
        for source in results.outcome.findings.sources
    ]


def config_of(study: Study) -> str:
    """The settings that bear on the result, less the folders that the files happen to be in."""
    settings = study.to_dict()
    if file := study.file:
        test = Path(file.test.name) if file.test else None
        anywhere = replace(study, file=replace(file, path=Path(file.path.name), test=test))
        sections = {key: anywhere.to_dict()[key] for key in ("file", "prepare", "grid", "choose")}
        given = {
            name: {key: value for key, value in section.items() if value not in (None, [])}
            for name, section in sections.items()
        }
        settings = {name: section for name, section in given.items() if section}
    return yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, width=80)
