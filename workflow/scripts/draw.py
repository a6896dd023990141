"""Draw a study's figures."""

from polysweep.job import running
from polysweep.startup import embed_fonts_quickly
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.render.figures import save_figures
    from polysweep.results.files import load_named_results

    embed_fonts_quickly()
    results = load_named_results(Study.from_dict(snakemake.params.study), job.input)
    save_figures(results, job.output_folder())
