"""Fail unless the weights round to every entry that the book prints."""

from polysweep.job import running
from polysweep.study.printed import printed_columns
from polysweep.study.settings import Study

with running(snakemake) as job:
    from polysweep.analysis.book import compare_with_book
    from polysweep.data.store import Sample, read_table, write_table
    from polysweep.results.files import load_findings

    study = Study.from_dict(snakemake.params.study)
    sample = read_table(job.input["data"] / f"{study.datasets[0]}.parquet", Sample)
    findings = load_findings(job.input["findings"])
    comparison = compare_with_book(printed_columns(study), sample, findings)
    write_table(job.output["comparison"], comparison)
