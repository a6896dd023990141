"""What surrounds the rules: the config, the plan of a study, running, and verifying."""
