"""The fit step: from a study's data sets to every number that it shows."""
