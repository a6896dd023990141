for plan in PLANS:

    rule:
        """Draw the figures as PNG, SVG and PDF."""
        name:
            rule_name("figures", plan)
        input:
            plan.outputs("data"),
            plan.outputs("fit"),
        output:
            for_report("figures", plan, ".png"),
        log:
            plan.log("figures"),
        conda:
            environment
        threads: 1
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            job=job("figures", plan),
        script:
            "../scripts/figures.py"
