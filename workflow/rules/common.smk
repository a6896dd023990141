# The studies to build. Their files differ, so each stage has one rule for each study.

import os
import re
import shlex
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import update_config

# A checkout runs its own code, whichever polysweep is installed.
SOURCE = Path(workflow.basedir, "workflow")
if Path(SOURCE, "polysweep").is_dir():
    sys.path.insert(0, str(SOURCE))
    search = filter(None, [str(SOURCE), os.getenv("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(dict.fromkeys(search)))

# `script:` gives the interpreter's path to the shell unquoted.
if shlex.quote(sys.executable) != sys.executable:
    programs, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([programs, *os.get_exec_path()]))

# These modules import nothing heavy.
from polysweep.study.formats import parts
from polysweep.errors import InputError
from polysweep.study.config import read_yaml, resolve
from polysweep.study.paths import DEFAULT_CONFIG
from polysweep.pipeline.plan import STAGES, plans
from polysweep.pipeline.step import ERROR
from polysweep.startup import spare_the_collector

spare_the_collector()  # Snakemake is about to import pandas, to compare the rules' params.


def planned_studies():
    """--configfile replaces the default config, and --config amends either."""
    file = Path([DEFAULT_CONFIG, *workflow.config_settings.configfiles][-1])
    # The polysweep command sets `layout`, and works from a hidden folder within --out.
    layout = config.get("layout")
    # Reading the file again catches what Snakemake lets through, such as a key given twice.
    settings = {} if layout else read_yaml(file) or {}
    if isinstance(settings, dict):
        update_config(settings, {key: config[key] for key in config if key != "layout"})
    studies = resolve(settings, file.parent)
    planned = plans(studies, Path(".." if layout else "results"), layout == "single")
    for plan in planned:
        plan.job("data")  # Reads the inputs now, so that a fault in one is reported plainly.
    return planned


try:
    PLANS = planned_studies()
except InputError as error:
    raise WorkflowError(f"{ERROR}{error}") from None


def environment(wildcards):
    """Named only if it is used, as Snakemake takes braces in its absolute path for wildcards."""
    wanted = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return "../envs/polysweep.yaml" if wanted else None


def rule_name(stage, plan):
    simple = re.fullmatch(r"[A-Za-z]\w*", plan.name, re.ASCII)
    return f"{stage}_{plan.name if simple else PLANS.index(plan)}"


def job(stage, plan):
    """As a function, so that Snakemake takes no braces in it for wildcards."""
    return lambda wildcards: plan.job(stage)


def for_report(stage, plan, suffix):
    """A stage's outputs, with those of one format marked for `snakemake --report`."""
    place = {"category": rule_name("study", plan), "subcategory": stage}
    return [report(f, **place) if f.endswith(suffix) else f for f in plan.outputs(stage)]


def minutes(plan):
    """A generous limit for a cluster, which grows with the size of the user's files."""
    files = [part for source in plan.sources.values() for part in parts(source)]
    return 30 + sum(file.stat().st_size for file in files) // 10**8
