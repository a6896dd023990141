"""The `polysweep` command: its options, the runner, the overwrite guard and verify."""

from polysweep.startup import travel_light


def main() -> None:
    travel_light()
    from polysweep.cli.app import run_app  # The jobs that use this package have no typer.

    run_app()
