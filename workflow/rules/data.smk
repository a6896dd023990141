rule generate:
    """Draw a study's training sets and its test set."""
    input:
        RECORDED,
    output:
        folder=directory("<results>/{study}/.polysweep/data"),
    log:
        "<results>/{study}/.polysweep/logs/generate.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.generated),
    conda:
        environment
    resources:
        mem_mb=1500,
        runtime=30,
    params:
        generator=section("generator"),
        code=digests.of_code("generate"),
    script:
        "../scripts/generate.py"


rule read:
    """Find the table in a user's files, and keep its rows."""
    input:
        RECORDED,
        files=users_files,
    output:
        folder=directory("<results>/{study}/.polysweep/data"),
    log:
        "<results>/{study}/.polysweep/logs/read.log",
    wildcard_constraints:
        study=studies_that_are(catalogue.measured),
    conda:
        environment
    threads: threads_for_rows
    resources:
        mem_mb=1500,
        runtime=minutes_for_rows,
    params:
        file=section("file"),
        digests=file_digests,
        code=digests.of_code("read"),
    script:
        "../scripts/read.py"


DATA = "<results>/{study}/.polysweep/data"  # from whichever of the two applies


rule dataset:
    """Put one data set in its place. It may be large, so it is linked where it can be."""
    input:
        RECORDED,
        folder=DATA,
    output:
        "<results>/{study}/data/{file}",
    log:
        "<results>/{study}/.polysweep/logs/dataset/{file}.log",
    wildcard_constraints:
        file=r"(?:n\d+|train|test)\.(?:parquet|json)",
    localrule: True
    conda:
        environment
    message:
        "Placing {output}"
    shell:
        LINK_FROM_FOLDER
