"""Write a study's tables."""

from polysweep.job import running
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.render.tables import save_tables
    from polysweep.results.files import load_named_results

    results = load_named_results(Study.from_dict(snakemake.params.study), job.input)
    save_tables(results, job.output_folder())
