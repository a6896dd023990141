"""Fit a study's grid, choose its model, and work out all that its tables and figures show."""

from polysweep.pipeline.step import step

with step(globals()["snakemake"]) as this:
    from polysweep.analysis import generated, measured

    if "file" in this.settings:
        analysis = measured.analyse(this.settings, this.folder / "data", this.say)
    else:
        analysis = generated.analyse(this.settings, this.folder / "data", this.job["printed"])
    analysis.save(this.staging)
