"""Draw a lot's figures."""

from polysweep.job import running
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.render.lot.figures import save_lot_figures
    from polysweep.results.lot import LotFiles, load_lot_outcome

    outcome = load_lot_outcome(LotFiles.named(job.input))
    save_lot_figures(Study.from_dict(snakemake.params.study), outcome, job.output_folder())
