"""A study of a file as `run` builds it, but without Snakemake, which takes most of the time."""

from polysweep.analysis import analyse
from polysweep.cli import options
from polysweep.data.datasets import load_datasets
from polysweep.data.files import read_files
from polysweep.render.figures import save_figures
from polysweep.render.report import Provenance, save_report
from polysweep.render.sentences import summary
from polysweep.render.tables import save_tables
from polysweep.results.files import OutcomeFiles, load_results, save_outcome


def quiet(progress):
    pass


def study_of(path, folder, **settings):
    """The results, by way of their files. A setting such as choose.degree is `choose__degree`."""
    given = {key.replace("__", "."): value for key, value in settings.items()}
    study = options.study_of(given | {"file.path": str(path), "title": path.name})
    for name in ("data", "analysis"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    read_files(study.file, folder / "data", quiet)
    files = OutcomeFiles.under(folder)
    save_outcome(analyse(study, load_datasets(study, folder / "data", quiet)), files)
    return load_results(study, files)


def said(results):
    return "\n".join(summary(results.study, results.outcome))


def rendered(results, folder):
    save_tables(results, folder)
    save_figures(results, folder)
    provenance = Provenance(dict.fromkeys(results.study.sources, "0" * 64), {})
    save_report(results, folder, provenance, folder / "report.html")
    return folder
