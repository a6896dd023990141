"""Draw a study's training sets and its test set."""

from polysweep.job import running
from polysweep.study.settings import GeneratorSettings

with running(snakemake) as job:
    from polysweep.data.generators import generate
    from polysweep.data.store import save_samples

    samples = generate(GeneratorSettings.from_dict(snakemake.params.generator))
    save_samples(samples, job.output_folder())
