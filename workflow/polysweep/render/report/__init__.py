"""One self-contained HTML page for a study."""

import base64
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import jinja2
import yaml

from polysweep.data.store import StrPath
from polysweep.render import sentences, words
from polysweep.render.report import layout
from polysweep.render.report.explorer import explorer
from polysweep.render.tables import TABLES, weights_of
from polysweep.results.findings import NO_PENALTY
from polysweep.results.outcome import Results
from polysweep.study.catalogue import Exhibit, figures_of, tables_of
from polysweep.study.settings import Study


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


@dataclass(frozen=True)
class ShownSource:
    title: str
    file: str
    how_read: str
    sha256: str


def save_report(results: Results, figures: StrPath, provenance: Provenance, path: StrPath) -> None:
    """`figures` is the folder that `save_figures` filled."""
    study, outcome = results.study, results.outcome
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        heading=layout.heading, isolated=partial(layout.isolate, model=outcome.model)
    )
    environment.globals.update(
        results=results,
        study=study,
        outcome=outcome,
        findings=outcome.findings,
        model=outcome.model,
        figures={each.name: _figure(each, study, figures) for each in figures_of(study)},
        tables={each.name: _table(each, results) for each in tables_of(study)},
        sources=_sources(results, provenance),
        versions=provenance.versions,
        config=_config(study),
        symbols=layout.symbols(outcome.model),
        contents=[],  # Each section adds itself.
        sentences=sentences,
        words=words,
        NO_PENALTY=NO_PENALTY,
    )
    if study.generator:
        html = environment.get_template("generated.html").render(sliders=asdict(explorer(results)))
    else:
        html = environment.get_template("measured.html").render()
    Path(path).write_bytes(html.encode(errors="replace"))


def _number(exhibit: Exhibit, study: Study) -> str:
    """From a stem of the book's, such as table_1_2_equation_1_4."""
    if exhibit.stem(study) != exhibit.in_book:
        return ""
    kind, chapter, number, *variant = exhibit.stem(study).split("_")
    name = f"{kind.capitalize()} {chapter}.{number}"
    return f"{name}, by {variant[0]} {'.'.join(variant[1:])}" if variant else name


def _figure(exhibit: Exhibit, study: Study, folder: StrPath) -> ShownFigure:
    stem = exhibit.stem(study)
    usual, phone = Path(folder, f"{stem}.svg"), Path(folder, f"{stem}.phone.svg")
    stacked = _address(phone) if phone.exists() else None
    return ShownFigure(stem, _number(exhibit, study), _address(usual), stacked)


def _address(svg: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode()


def _table(exhibit: Exhibit, results: Results) -> ShownTable:
    study = results.study
    if exhibit.name == "weights":  # in the equation's symbols
        table = weights_of(layout.symbols(results.outcome.model).model)
    else:
        table = TABLES[exhibit.name](results)
    return ShownTable(exhibit.stem(study), _number(exhibit, study), layout.layouts(table))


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


def _config(study: Study) -> str:
    """The settings that bear on the result, less the folders that the files happen to be in."""
    settings = study.to_dict()
    if file := study.file:
        test = Path(file.test.name) if file.test else None
        anywhere = replace(study, file=replace(file, path=Path(file.path.name), test=test))
        settings = {key: anywhere.to_dict()[key] for key in ("file", "grid", "choose")}
    return yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, width=80)
