"""Generate a study's data sets, or read its files."""

from polysweep.pipeline.step import step

with step(globals()["snakemake"]) as this:
    from polysweep.data.datasets import write_generated, write_read

    if "file" in this.settings:
        write_read(this.settings["file"], this.staging / "data", this.say)
    else:
        write_generated(this.settings["generator"], this.staging / "data")
