"""Write one self-contained page, and record what was built."""

from pathlib import Path

from polysweep.job import running
from polysweep.study import digests, ledger
from polysweep.study.settings import Study

study = Study.from_dict(snakemake.params.study, snakemake.wildcards.study)
folder = Path(snakemake.output.page).parent

with running(snakemake, afterwards=lambda: ledger.close(study, folder)) as job:
    from polysweep.render.report import Provenance, save_report
    from polysweep.results.files import load_named_results

    results = load_named_results(study, job.input)
    provenance = Provenance(hashes=snakemake.params.digests, versions=digests.versions())
    save_report(results, job.input["figures"], provenance, job.output["page"])
