"""Write the table of groups."""

from polysweep.job import running

with running(snakemake) as job:
    from polysweep.render.lot.summary import groups_table
    from polysweep.results.lot import LotFiles, load_lot_outcome

    groups_table(load_lot_outcome(LotFiles.named(job.input))).save(job.output_folder(), "groups")
