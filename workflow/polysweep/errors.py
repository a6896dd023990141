"""The one error that users are meant to see."""

ERROR = "polysweep error: "  # Marks its message in the output of Snakemake and its jobs.


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the remedy."""


def explain(error: BaseException) -> str:
    """One message for a fault that is not polysweep's own."""
    if isinstance(error, MemoryError):
        return "Out of memory. Free some, or use a smaller grid."
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        return (
            f"{error.strerror or error}{place}. Check that the folder can be written and the disk "
            "has room, then run the same command again."
        )
    return str(error)
