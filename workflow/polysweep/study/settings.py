"""A study's settings as frozen records, one for each section of the config.

The schema holds the defaults, and `config.resolve` fills them in. `from_dict` takes its result.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self

from polysweep.study.preparation import Preparation
from polysweep.study.read_options import ReadOptions

Section = Mapping[str, Any]  # Part of a resolved config, as it crosses from a rule to its script.
Loss = Literal["sum", "mean"]
Penalty = Literal["raw", "scaled"]
Validation = Literal["auto", "loo", "blocks", "forward"] | int  # a number of folds
ShownLambda = float | Literal["best"]
FIRST_EDITION = 2006
MAX_SAMPLE = 1_000_000  # rows of one generated data set, as in the schema
TABULATED_DEGREE = 9  # The grid runs at least this far, unless a highest degree is set.


def _frozen(section: Section, **converted: Any) -> dict[str, Any]:
    """A section's values with tuples for lists, and with some replaced."""
    values = {key: tuple(item) if isinstance(item, list) else item for key, item in section.items()}
    return values | converted


def _plain(value: Any) -> Any:
    """As a config would give it: JSON has neither tuples, paths nor infinity."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Path) or value == -math.inf:
        return str(value)
    return value


@dataclass(frozen=True)
class GeneratorSettings:
    random: Literal["numpy", "book", "legacy"]
    seed: int
    function: str | tuple[float, ...]  # a name, or polynomial weights with w0 first
    noise: float
    x: Literal["linspace", "arange", "uniform"]
    sizes: tuple[int, ...]
    test_size: int

    @classmethod
    def from_dict(cls, section: Section) -> Self:
        return cls(**_frozen(section))

    @property
    def datasets(self) -> tuple[str, ...]:
        """The data sets' names: the main one first, and the test set last."""
        return (*(f"n{size}" for size in self.sizes), "test")


@dataclass(frozen=True)
class FileSettings:
    path: Path
    test: Path | None
    options: ReadOptions

    @classmethod
    def from_dict(cls, section: Section) -> Self:
        options = _frozen(section)
        path, test = options.pop("path"), options.pop("test")
        if isinstance(options["t"], tuple) and len(options["t"]) == 1:
            (options["t"],) = options["t"]
        return cls(Path(path), Path(test) if test else None, ReadOptions(**options))

    def to_dict(self) -> dict[str, Any]:
        return {"path": self.path, "test": self.test} | asdict(self.options)

    @property
    def sources(self) -> dict[str, Path]:
        """The user's files, by the data set that each gives."""
        if self.test is None:
            return {"train": self.path}
        return {"train": self.path, "test": self.test}


@dataclass(frozen=True)
class Span:
    """`count` evenly spaced values. The config calls the ends `from` and `to`."""

    start: float
    stop: float
    count: int


@dataclass(frozen=True)
class GridSettings:
    max_degree: int | None  # None only for a file: any degree that its rows can bear
    ln_lambda: Span
    extra_ln_lambda: tuple[float, ...]
    penalty: Penalty
    loss: tuple[Loss, ...]  # The first is the main one.
    through_origin: bool

    @classmethod
    def from_dict(cls, section: Section) -> Self:
        span = section["ln_lambda"]
        return cls(
            **_frozen(
                section,
                ln_lambda=Span(span["from"], span["to"], span["count"]),
                extra_ln_lambda=tuple(map(float, section["extra_ln_lambda"])),
            )
        )


@dataclass(frozen=True)
class ChooseSettings:
    degree: int | None
    ln_lambda: float | None
    validation: Validation
    noise: Literal["auto", "even"]
    outliers: Literal["auto", "keep"]
    max_error: float | None  # in the units of t

    @classmethod
    def from_dict(cls, section: Section) -> Self:
        pinned = section["ln_lambda"]
        return cls(**_frozen(section, ln_lambda=None if pinned is None else float(pinned)))

    @property
    def is_textbook(self) -> bool:
        """Nothing is left to choose, and the noise is not modelled."""
        plain = self.noise == "even" and self.outliers == "keep" and self.max_error is None
        return plain and self.degree is not None and self.ln_lambda is not None


@dataclass(frozen=True)
class ReplicateSettings:
    count: int
    sizes: tuple[int, ...]


@dataclass(frozen=True)
class BayesSettings:
    alpha: float
    beta: float | None


@dataclass(frozen=True)
class ShowSettings:
    degrees: tuple[int, ...]  # ascending, and never empty
    ln_lambda: tuple[ShownLambda, ...]
    second_ln_lambda: tuple[ShownLambda, ...]
    level: float
    figures: tuple[str, ...] | None  # None for all

    @classmethod
    def from_dict(cls, section: Section) -> Self:
        shown = {
            key: tuple(value if value == "best" else float(value) for value in section[key])
            for key in ("ln_lambda", "second_ln_lambda")
        }
        return cls(**_frozen(section, **shown))


@dataclass(frozen=True)
class Study:
    """Exactly one of `generator` and `file` is set."""

    name: str
    title: str | None
    book: int | None  # the year of the edition whose numbering it follows
    generator: GeneratorSettings | None
    file: FileSettings | None
    prepare: Preparation
    grid: GridSettings
    choose: ChooseSettings
    replicates: ReplicateSettings
    bayes: BayesSettings
    show: ShowSettings

    @classmethod
    def from_dict(cls, settings: Section, name: str = "study") -> Self:
        generator, file = settings.get("generator"), settings.get("file")
        return cls(
            name=name,
            title=settings["title"],
            book=FIRST_EDITION if settings["book"] is True else settings["book"] or None,
            generator=GeneratorSettings.from_dict(generator) if generator else None,
            file=FileSettings.from_dict(file) if file else None,
            prepare=Preparation(**settings["prepare"]),
            grid=GridSettings.from_dict(settings["grid"]),
            choose=ChooseSettings.from_dict(settings["choose"]),
            replicates=ReplicateSettings(**_frozen(settings["replicates"])),
            bayes=BayesSettings(**settings["bayes"]),
            show=ShowSettings.from_dict(settings["show"]),
        )

    def to_dict(self) -> dict[str, Any]:
        """The study as a config gives it under its name, with every default spelt out."""
        settings = asdict(self)
        del settings["name"]
        if self.file:
            settings["file"] = self.file.to_dict()
        del settings["generator" if self.file else "file"]
        span = self.grid.ln_lambda
        settings["grid"]["ln_lambda"] = {"from": span.start, "to": span.stop, "count": span.count}
        return {key: _plain(section) for key, section in settings.items()}

    @property
    def top_degree(self) -> int:
        """The grid runs at least to this."""
        limit = self.grid.max_degree
        return max(TABULATED_DEGREE if limit is None else limit, self.choose.degree or 0)

    @property
    def sources(self) -> dict[str, Path]:
        """The user's files by data set; none for generated data."""
        return self.file.sources if self.file else {}

    @property
    def datasets(self) -> tuple[str, ...]:
        """The data sets' names, the main one first."""
        return self.generator.datasets if self.generator else tuple(self.sources)
