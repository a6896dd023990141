rule fit:
    """Fit every (M, λ), choose one, and work out all that is shown of them."""
    input:
        RECORDED,
        data=DATA,
        files=users_files,  # Parquet is read where it lies.
    output:
        model="<results>/{study}/model.json",
        grid="<results>/{study}/grid.parquet",
        findings="<results>/{study}/analysis/findings.json",
        curves="<results>/{study}/analysis/curves.parquet",
        points="<results>/{study}/analysis/points.parquet",
        density="<results>/{study}/analysis/density.parquet",
        levels="<results>/{study}/analysis/levels.parquet",
    log:
        "<results>/{study}/.polysweep/logs/fit.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.one_curve),
    conda:
        environment
    threads: threads_for_rows
    resources:
        mem_mb=1500,
        runtime=minutes_for_rows,
    params:
        study=settings_without("title", "show.figures"),
        digests=file_digests,
        code=digests.of_code("fit"),
    script:
        "../scripts/fit.py"


rule replicate:
    """Fit many data sets with fresh noise, for bias and variance."""
    input:
        RECORDED,
    output:
        bias_variance="<results>/{study}/analysis/bias_variance.parquet",
        spread="<results>/{study}/analysis/spread.parquet",
    log:
        "<results>/{study}/.polysweep/logs/replicate.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.replicated),
    conda:
        environment
    resources:
        mem_mb=1500,
        runtime=30,
    params:
        study=settings_without("title", "show.figures"),
        code=digests.of_code("replicate"),
    script:
        "../scripts/replicate.py"


rule compare_with_book:
    """Fail unless the weights round to every entry that the book prints."""
    input:
        RECORDED,
        data=DATA,
        findings=rules.fit.output.findings,
    output:
        comparison="<results>/{study}/analysis/book_comparison.parquet",
    log:
        "<results>/{study}/.polysweep/logs/compare_with_book.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.as_printed),
    conda:
        environment
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=settings_without("title", "show.figures"),
        printed=digests.sha256(BOOK_VALUES),
        code=digests.of_code("compare_with_book"),
    script:
        "../scripts/compare_with_book.py"
