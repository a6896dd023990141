"""The files of a study, relative to its folder."""

from polysweep.study import catalogue
from polysweep.study.formats import is_parquet
from polysweep.study.settings import Study

MODEL = "model.json"
MODELS = "models.jsonl"  # in its place, for many curves
REPORT = "report.html"
LOT_ANALYSIS = tuple(
    f"analysis/{name}"
    for name in ("groups.parquet", "lot.json", "outlines.parquet", "flagged.parquet")
)


def copied_rows(study: Study) -> list[str]:
    """A user's rows are kept as Parquet, unless they are that already."""
    return [f"data/{name}.parquet" for name, path in study.sources.items() if not is_parquet(path)]


def data_files(study: Study) -> list[str]:
    if catalogue.generated(study):
        return [f"data/{name}.parquet" for name in study.datasets]
    return [f"data/{name}.json" for name in study.datasets] + copied_rows(study)


def fit_files(study: Study) -> list[str]:
    """The model's, or the models', comes first."""
    if catalogue.many_curves(study):
        return [MODELS, *LOT_ANALYSIS]
    tables = ["curves", "points", "density", "levels"]
    if catalogue.replicated(study):
        tables += ["bias_variance", "spread"]
    if catalogue.as_printed(study):
        tables.append("book_comparison")
    analysis = [f"analysis/{name}.parquet" for name in tables]
    return [MODEL, "grid.parquet", "analysis/findings.json", *analysis]


def table_files(study: Study) -> list[str]:
    return [
        f"tables/{table.stem(study)}.{suffix}"
        for table in catalogue.tables_of(study)
        for suffix in catalogue.TABLE_FORMATS
    ]


def figure_files(study: Study) -> list[str]:
    return [
        f"figures/{figure.stem(study)}.{suffix}"
        for figure in catalogue.figures_of(study)
        for suffix in catalogue.FIGURE_FORMATS
    ]


def all_files(study: Study) -> list[str]:
    return (
        data_files(study) + fit_files(study) + table_files(study) + figure_files(study) + [REPORT]
    )
