"""Write a study's report, and the record from which `polysweep verify` rebuilds it."""

from polysweep.pipeline.step import step
from polysweep.study.paths import STATE

with step(globals()["snakemake"]) as this:
    from polysweep.data.store import write_json
    from polysweep.pipeline.verify import record
    from polysweep.render.report import page
    from polysweep.render.results import Results

    html = page(Results(this.settings, this.folder), this.job)
    (this.staging / "report.html").write_bytes(html.encode(errors="replace"))
    write_json(
        this.staging / STATE / "study.json", record(this.job["name"], this.settings, this.folder)
    )
