"""Write a study's tables."""

from polysweep.job import running
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.render.tables import save_tables
    from polysweep.results.files import OutcomeFiles, load_results

    results = load_results(
        Study.from_dict(snakemake.params.study),
        OutcomeFiles.under(job.input["model"].parent),
        *map(job.input.get, ("bias_variance", "spread", "book_comparison")),
    )
    save_tables(results, job.output_folder())
