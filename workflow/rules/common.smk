# The studies to build, and what the rules ask about them.

import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import update_config

# A checkout runs its own code, whichever polysweep is installed.
SOURCE = Path(str(workflow.current_basedir)).resolve().parent
if Path(SOURCE, "polysweep").is_dir():
    sys.path.insert(0, str(SOURCE))
    search = filter(None, [str(SOURCE), os.getenv("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(dict.fromkeys(search)))

# `script:` gives the interpreter's path to the shell unquoted.
if shlex.quote(sys.executable) != sys.executable:
    programs, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([programs, *os.get_exec_path()]))

# These modules import nothing heavy.
from polysweep.errors import ERROR, InputError
from polysweep.startup import spare_the_collector
from polysweep.study import catalogue, digests, layout, ledger
from polysweep.study.config import read_yaml, resolve
from polysweep.study.formats import parts
from polysweep.study.paths import BOOK_VALUES, DEFAULT_CONFIG

spare_the_collector()  # Snakemake is about to import pandas, to compare the rules' params.

# False within another workflow, which owns the command line and may make the data files.
STANDALONE = Path(workflow.main_snakefile).resolve().parent == SOURCE.parent


def load_studies():
    """--configfile replaces the default config, and --config amends either."""
    if not STANDALONE:
        given = {key: value for key, value in config.items() if key != "pathvars"}
        return resolve(given or read_yaml(DEFAULT_CONFIG), files_exist=False)
    if config.get("from_command"):
        return resolve({"studies": config["studies"]})
    # Reading the files again catches what Snakemake lets through, such as a key given twice.
    files = workflow.config_settings.configfiles or [DEFAULT_CONFIG]
    settings = {}
    for file in files:
        update_config(settings, read_yaml(Path(file)) or {})
    update_config(settings, workflow.config_settings.config or {})
    settings.pop("pathvars", None)
    studies = resolve(settings, beside=Path(files[-1]).parent)
    for study in studies.values():
        ledger.check_sources(study, Path(workflow.pathvars.apply("<results>"), study.name))
    return studies


try:
    STUDIES = load_studies()
    for study in STUDIES.values():
        digests.of_sources(study)  # now, so that a file that cannot be read is reported plainly
except InputError as error:
    raise WorkflowError(f"{ERROR}{error}") from None

# Snakemake takes a file of which it has no record, as in a fresh clone, to be current. This input
# of every rule is newer than any result, so a job is spared only if its checksum is on record.
RECORDED = local(".snakemake/polysweep")
if workflow.is_main_process:
    Path(RECORDED).parent.mkdir(exist_ok=True)
    Path(RECORDED).write_text("Every rule of polysweep takes this file as an input.\n")


def one_of(names):
    """A wildcard constraint. With no names, it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def studies_that_are(kind):
    return one_of(name for name, study in STUDIES.items() if kind(study))


wildcard_constraints:
    study=studies_that_are(catalogue.always),


def in_folder(study, files):
    return [str(Path("<results>", study.name, file)) for file in files]


def wanted_files(study):
    """Whether a file's rows are copied is not known until another workflow has made the file."""
    unknown = [] if STANDALONE else layout.copied_rows(study)
    return [file for file in layout.all_files(study) if file not in unknown]


def all_but_the_report(wildcards):
    study = STUDIES[wildcards.study]
    return in_folder(study, [file for file in wanted_files(study) if file != layout.REPORT])


def only_if(kind, pattern):
    """An input that only some studies have."""
    return lambda wildcards: pattern if kind(STUDIES[wildcards.study]) else []


def users_files(wildcards):
    """Their digests decide what is rebuilt. They are inputs so that another rule can make them."""
    paths = map(str, STUDIES[wildcards.study].sources.values())
    # Snakemake would take braces for a wildcard, and angle brackets for a path variable.
    plain = [local(path) for path in paths if not re.search("[{}<>]", path)]
    return list(map(ancient, plain)) if STANDALONE else plain


# Snakemake notices a changed param only if it is plain data, from a function of `wildcards` alone.


def settings_without(*ignored):
    """A study's settings. Those that a rule ignores are blank, so they cannot make it stale."""

    def settings(wildcards):
        study = STUDIES[wildcards.study]
        if "title" in ignored:
            study = replace(study, title=None)
        if "show.figures" in ignored:
            study = replace(study, show=replace(study.show, figures=None))
        return study.to_dict()

    return settings


def section(name):
    return lambda wildcards: STUDIES[wildcards.study].to_dict()[name]


def file_digests(wildcards):
    return digests.of_sources(STUDIES[wildcards.study])


def environment(wildcards):
    """Named only if it is used, as Snakemake takes braces in its absolute path for wildcards."""
    wanted = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return "../envs/polysweep.yaml" if wanted else None


def threads_for_rows(wildcards):
    return 8 if catalogue.measured(STUDIES[wildcards.study]) else 1


def minutes_for_rows(wildcards):
    """A generous limit for a cluster: half an hour, and a minute for each 100 MB of data."""
    sources = STUDIES[wildcards.study].sources.values()
    files = [part for source in sources for part in parts(source) if part.exists()]
    return 30 + sum(file.stat().st_size for file in files) // 100_000_000


# Starting Python costs more than a table or a figure does, so one job makes a folder of them.
# A copy then puts each in its place, so that any file can be a target.
COPY_FROM_FOLDER = """
for file in {output:q}; do
    cp {input.folder:q}/"${{file##*/}}" "$file.part" && mv "$file.part" "$file" || exit
done 2> {log:q}
"""
LINK_FROM_FOLDER = f"""
ln {{input.folder:q}}/{{wildcards.file}} {{output:q}} 2> {{log:q}} ||{COPY_FROM_FOLDER}"""
