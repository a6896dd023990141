from snakemake.utils import min_version

min_version("9.20")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"


rule all:
    """Build every study of the config."""
    input:
        [in_folder(study, wanted_files(study)) for study in STUDIES.values()],
    message:
        "Every study is built"


include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/render.smk"
include: "workflow/rules/lot.smk"
include: "workflow/rules/verify.smk"
include: "workflow/rules/shortcuts.smk"
