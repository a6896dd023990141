"""Write a lot's page, and record what was built."""

from pathlib import Path

from polysweep.job import running
from polysweep.study import digests, ledger
from polysweep.study.settings import Study

study = Study.from_dict(snakemake.params.study, snakemake.wildcards.study)
folder = Path(snakemake.output.page).parent

with running(snakemake, afterwards=lambda: ledger.close(study, folder)) as job:
    from polysweep.render.lot.page import save_lot_report
    from polysweep.render.report import Provenance
    from polysweep.results.lot import LotFiles, load_lot_outcome

    outcome = load_lot_outcome(LotFiles.named(job.input))
    provenance = Provenance(hashes=snakemake.params.digests, versions=digests.versions())
    save_lot_report(study, outcome, job.input["figures"], provenance, job.output["page"])
