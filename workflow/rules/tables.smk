for plan in PLANS:

    rule:
        """Write the tables as CSV, Markdown and LaTeX."""
        name:
            rule_name("tables", plan)
        input:
            plan.outputs("fit"),
        output:
            for_report("tables", plan, ".csv"),
        log:
            plan.log("tables"),
        conda:
            environment
        threads: 1
        resources:
            mem_mb=500,
            runtime=10,
        params:
            job=job("tables", plan),
        script:
            "../scripts/tables.py"
