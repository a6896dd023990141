rule verify:
    """Rebuild from nothing elsewhere and compare. It has no input, so results stay as they are."""
    log:
        ".snakemake/verify.log",
    localrule: True
    conda:
        environment
    threads: 8
    params:
        studies=lambda wildcards: {name: study.to_dict() for name, study in STUDIES.items()},
        reports=lambda wildcards: expand(rules.report.output.page, study=STUDIES),
    script:
        "../scripts/verify.py"
