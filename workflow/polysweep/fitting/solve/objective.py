"""What a fit minimises, and so what λ means."""

from dataclasses import dataclass

from polysweep.errors import InputError


def require_one_of(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


@dataclass(frozen=True)
class Objective:
    """The defaults are the book's equation 1.4."""

    penalty: str = "raw"
    loss: str = "sum"
    through_origin: bool = False
    weighted: bool = False

    def __post_init__(self) -> None:
        require_one_of("penalty", self.penalty, ("raw", "scaled"))
        require_one_of("loss", self.loss, ("sum", "mean"))

    def __str__(self) -> str:
        error, notes = "(y(x) − t)²", []
        if self.weighted and self.penalty == "raw":
            error += "/σ²"
        elif self.weighted:
            error = f"p {error}"
            notes.append("p is 1/σ² scaled to a mean of 1")
        total = f"Σ {error}" if self.loss == "sum" else f"(1/N) Σ {error}"
        if self.penalty == "raw":
            notes.append("w holds every weight" + ("" if self.through_origin else ", w0 included"))
        elif self.through_origin:
            notes.append("v holds the weights of x / max|x|")
        else:
            notes.append("v holds the weights, but for the constant, of x mapped onto [−1, 1]")
        if self.through_origin:
            notes.append("w0 is fixed at 0")
        return f"{total} + λ ‖{'w' if self.penalty == 'raw' else 'v'}‖², where {'; '.join(notes)}"
