rule verify:
    """Rebuild from nothing elsewhere and compare. It has no input, so results stay as they are."""
    log:
        ".snakemake/verify.log",
    localrule: True
    conda:
        environment
    threads: 8
    params:
        studies=lambda wildcards: [(plan.name, plan.settings, str(plan.folder)) for plan in PLANS],
    script:
        "../scripts/verify.py"
