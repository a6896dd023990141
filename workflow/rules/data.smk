for plan in PLANS:

    rule:
        """Generate a study's data sets, or read its files."""
        name:
            rule_name("data", plan)
        output:
            plan.outputs("data"),
        log:
            plan.log("data"),
        conda:
            environment
        threads: 8 if plan.sources else 1
        resources:
            mem_mb=1500,
            runtime=minutes(plan),
        params:
            job=job("data", plan),
        script:
            "../scripts/data.py"
