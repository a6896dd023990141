"""Write a study's tables."""

from polysweep.pipeline.step import step

with step(globals()["snakemake"]) as this:
    from polysweep.render.results import Results
    from polysweep.render.tables import make_table

    results = Results(this.settings, this.folder)
    for key, stem in this.job["tables"].items():
        make_table(key, results).save(this.staging / "tables", stem)
