"""Fit many data sets with fresh noise, for bias and variance."""

from polysweep.job import running
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.analysis.replication import replicate
    from polysweep.data.generators import draw_replicates
    from polysweep.results.files import save_replication

    study = Study.from_dict(snakemake.params.study)
    assert study.generator
    replication = replicate(study, draw_replicates(study.generator, study.replicates))
    save_replication(replication, job.output["bias_variance"], job.output["spread"])
