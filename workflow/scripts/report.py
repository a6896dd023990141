"""Write one self-contained page, and record what was built."""

from pathlib import Path

from polysweep.job import running
from polysweep.study import digests, ledger
from polysweep.study.settings import Study

study = Study.from_dict(snakemake.params.study, snakemake.wildcards.study)
folder = Path(snakemake.output.page).parent

with running(snakemake, afterwards=lambda: ledger.close(study, folder)) as job:
    from polysweep.render.report import Provenance, save_report
    from polysweep.results.files import OutcomeFiles, load_results

    results = load_results(
        study,
        OutcomeFiles.under(job.input["model"].parent),
        *map(job.input.get, ("bias_variance", "spread", "book_comparison")),
    )
    provenance = Provenance(hashes=snakemake.params.digests, versions=digests.versions())
    save_report(results, job.input["figures"], provenance, job.output["page"])
