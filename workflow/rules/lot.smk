# A lot is a study of many curves. Its groups are a column of its files, never jobs.


rule lot_fit:
    """Fit each group as if it were alone, and flag those that differ from the rest."""
    input:
        RECORDED,
        data=DATA,
        files=users_files,
    output:
        models="<results>/{study}/models.jsonl",
        groups="<results>/{study}/analysis/groups.parquet",
        lot="<results>/{study}/analysis/lot.json",
        outlines="<results>/{study}/analysis/outlines.parquet",
        flagged="<results>/{study}/analysis/flagged.parquet",
    log:
        "<results>/{study}/.polysweep/logs/lot_fit.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.many_curves),
    conda:
        environment
    threads: threads_for_rows
    resources:
        mem_mb=1500,
        runtime=minutes_for_rows,
    params:
        study=settings_without("title", "show.figures"),
        digests=file_digests,
        code=digests.of_code("lot_fit"),
    script:
        "../scripts/lot_fit.py"


rule lot_tabulate:
    """Write the table of groups."""
    input:
        RECORDED,
        **rules.lot_fit.output,
    output:
        folder=directory("<results>/{study}/.polysweep/tables"),
    log:
        "<results>/{study}/.polysweep/logs/lot_tabulate.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.many_curves),
    conda:
        environment
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=digests.of_code("lot_tabulate"),
    script:
        "../scripts/lot_tabulate.py"


rule lot_draw:
    """Draw a lot's figures."""
    input:
        RECORDED,
        **rules.lot_fit.output,
    output:
        folder=directory("<results>/{study}/.polysweep/figures"),
    log:
        "<results>/{study}/.polysweep/logs/lot_draw.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.many_curves),
    conda:
        environment
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=settings_without("title"),
        code=digests.of_code("lot_draw"),
    script:
        "../scripts/lot_draw.py"


rule lot_report:
    """Write one self-contained page, and record what was built."""
    input:
        RECORDED,
        **rules.lot_fit.output,
        figures=rules.lot_draw.output.folder,
        files=users_files,
        built=all_but_the_report,
    output:
        page=report("<results>/{study}/report.html", category="{study}", subcategory="report"),
    log:
        "<results>/{study}/.polysweep/logs/lot_report.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.many_curves),
    conda:
        environment
    resources:
        mem_mb=500,
        runtime=minutes_for_rows,
    params:
        study=settings_without(),
        digests=file_digests,
        code=digests.of_code("lot_report"),
    message:
        "Writing the report of {wildcards.study}"
    script:
        "../scripts/lot_report.py"
