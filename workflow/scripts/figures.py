"""Draw a study's figures."""

from polysweep.pipeline.step import step

with step(globals()["snakemake"]) as this:
    from polysweep.render.figures import draw
    from polysweep.render.results import Results

    results = Results(this.settings, this.folder)
    for key, stem in this.job["figures"].items():
        draw(key, results, this.staging / "figures", stem)
