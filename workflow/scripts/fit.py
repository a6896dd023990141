"""Fit every (M, λ), choose one, and work out all that is shown of them."""

from polysweep.job import running
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.analysis import analyse
    from polysweep.data.datasets import load_datasets
    from polysweep.results.files import OutcomeFiles, save_outcome

    study = Study.from_dict(snakemake.params.study)
    outcome = analyse(study, load_datasets(study, job.input["data"], job.say))
    save_outcome(outcome, OutcomeFiles(**job.output))
