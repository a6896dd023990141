for plan in PLANS:

    rule:
        """Write one self-contained page."""
        name:
            rule_name("report", plan)
        input:
            plan.outputs("fit"),
            plan.outputs("tables"),
            plan.outputs("figures"),
        output:
            for_report("report", plan, ".html"),
        log:
            plan.log("report"),
        conda:
            environment
        threads: 1
        resources:
            mem_mb=500,
            runtime=10,
        params:
            job=job("report", plan),
        script:
            "../scripts/report.py"
