# Snakemake applies this to the Snakefile by itself.
# Its default scheduler runs a solver that does not ship for every processor.
scheduler: greedy
