"""From a study's data sets to every number that it shows. Nothing here touches a file."""

from polysweep.analysis.generated import analyse_generated
from polysweep.analysis.measured import analyse_measured
from polysweep.data.datasets import Datasets
from polysweep.results.outcome import Outcome
from polysweep.study.settings import Study


def analyse(study: Study, datasets: Datasets) -> Outcome:
    """Fit every (M, λ), choose one, and work out what the tables and figures need."""
    if study.generator and datasets.truth:
        return analyse_generated(study, study.generator, datasets, datasets.truth)
    return analyse_measured(study, datasets)
