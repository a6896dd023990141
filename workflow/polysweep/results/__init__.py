"""The records that pass from fitting to rendering, and their files."""
