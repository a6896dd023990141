for plan in PLANS:

    rule:
        """Fit the whole grid, choose a model, and work out all that is drawn."""
        name:
            rule_name("fit", plan)
        input:
            plan.outputs("data"),
        output:
            plan.outputs("fit"),
        log:
            plan.log("fit"),
        conda:
            environment
        threads: 8 if plan.sources else 1
        resources:
            mem_mb=1500,
            runtime=minutes(plan),
        params:
            job=job("fit", plan),
        script:
            "../scripts/fit.py"
