"""Find the table in a user's files, and keep its rows."""

from polysweep.job import running
from polysweep.study.settings import FileSettings

with running(snakemake) as job:
    from polysweep.data.files import read_files

    read_files(FileSettings.from_dict(snakemake.params.file), job.output_folder(), job.say)
