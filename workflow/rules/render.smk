# What figures are made from. Tables and the report also take the comparison with the book.
FITS = dict(
    rules.fit.output.items(),
    bias_variance=only_if(catalogue.replicated, rules.replicate.output.bias_variance),
    spread=only_if(catalogue.replicated, rules.replicate.output.spread),
)
RESULTS = dict(
    FITS,
    book_comparison=only_if(catalogue.as_printed, rules.compare_with_book.output.comparison),
)


rule tabulate:
    """Write a study's tables."""
    input:
        RECORDED,
        **RESULTS,
    output:
        folder=directory("<results>/{study}/.polysweep/tables"),
    log:
        "<results>/{study}/.polysweep/logs/tabulate.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.one_curve),
    conda:
        environment
    resources:
        mem_mb=500,
        runtime=10,
    params:
        study=settings_without("title", "show.figures"),
        code=digests.of_code("tabulate"),
    script:
        "../scripts/tabulate.py"


rule table:
    """Put one table in its place."""
    input:
        RECORDED,
        folder=rules.tabulate.output.folder,
    output:
        csv=report("<results>/{study}/tables/{table}.csv", category="{study}", subcategory="tables"),
        md="<results>/{study}/tables/{table}.md",
        tex="<results>/{study}/tables/{table}.tex",
    log:
        "<results>/{study}/.polysweep/logs/table/{table}.log",
    wildcard_constraints:
        table=one_of(catalogue.every_stem(catalogue.TABLES)),
    localrule: True
    conda:
        environment
    message:
        "Placing {output.csv}, .md and .tex"
    shell:
        COPY_FROM_FOLDER


rule draw:
    """Draw a study's figures."""
    input:
        RECORDED,
        **FITS,
    output:
        folder=directory("<results>/{study}/.polysweep/figures"),
    log:
        "<results>/{study}/.polysweep/logs/draw.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.one_curve),
    priority: 1  # the longest job; short ones can fill the gaps
    conda:
        environment
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=settings_without("title"),
        code=digests.of_code("draw"),
    script:
        "../scripts/draw.py"


rule figure:
    """Put one figure in its place."""
    input:
        RECORDED,
        folder=rules.draw.output.folder,
    output:
        png=report(
            "<results>/{study}/figures/{figure}.png", category="{study}", subcategory="figures"
        ),
        svg="<results>/{study}/figures/{figure}.svg",
        pdf="<results>/{study}/figures/{figure}.pdf",
    log:
        "<results>/{study}/.polysweep/logs/figure/{figure}.log",
    wildcard_constraints:
        figure=one_of(catalogue.every_stem(catalogue.FIGURES)),
    localrule: True
    conda:
        environment
    message:
        "Placing {output.png}, .svg and .pdf"
    shell:
        COPY_FROM_FOLDER


rule report:
    """Write one self-contained page. As a study's last job, it also records what was built."""
    input:
        RECORDED,
        **RESULTS,
        figures=rules.draw.output.folder,
        files=users_files,
        built=all_but_the_report,
    output:
        page=report("<results>/{study}/report.html", category="{study}", subcategory="report"),
    log:
        "<results>/{study}/.polysweep/logs/report.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.one_curve),
    conda:
        environment
    resources:
        mem_mb=500,
        runtime=minutes_for_rows,
    params:
        study=settings_without(),
        digests=file_digests,
        code=digests.of_code("report"),
    message:
        "Writing the report of {wildcards.study}"  # in place of its many inputs
    script:
        "../scripts/report.py"
