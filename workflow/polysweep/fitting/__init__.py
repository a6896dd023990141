"""The mathematics. It knows no files, pandas, matplotlib or Snakemake."""
