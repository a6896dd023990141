"""Fit each group as if it were alone, and flag those that differ from the rest."""

from polysweep.job import running
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.analysis.lot import analyse_lot
    from polysweep.data.lot import opened_lot
    from polysweep.results.lot import LotFiles, lines_to, save_lot_outcome

    study, models = Study.from_dict(snakemake.params.study), job.output["models"]
    with (
        opened_lot(study, job.input["data"], models.parent, job.say) as rows,
        lines_to(models, rows.by) as keep,
    ):
        outcome = analyse_lot(study, rows, keep, job.say)
    save_lot_outcome(outcome, LotFiles.named(job.output))
