"""Every table and figure, and which studies have it. A new one is a row here and a function."""

from collections.abc import Callable
from dataclasses import dataclass

from polysweep.limits import NOISELESS
from polysweep.study.printed import printed_columns
from polysweep.study.settings import Study

TABLE_FORMATS = ("csv", "md", "tex")
FIGURE_FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Exhibit:
    """A table or a figure. `name` is also the name of the function that makes it."""

    name: str
    needs: Callable[[Study], bool]
    in_book: str | None = None  # its stem in the edition of 2006
    in_2024: str | None = None

    def stem(self, study: Study) -> str:
        """The name of its files, without a suffix."""
        return {2006: self.in_book, 2024: self.in_2024}.get(study.book or 0) or self.name


def always(study: Study) -> bool:
    return True


def measured(study: Study) -> bool:
    return study.file is not None


def many_curves(study: Study) -> bool:
    return study.file is not None and study.file.options.many_curves


def one_curve(study: Study) -> bool:
    return not many_curves(study)


def one_measured(study: Study) -> bool:
    return measured(study) and one_curve(study)


def generated(study: Study) -> bool:
    return study.generator is not None


def several_sizes(study: Study) -> bool:
    return study.generator is not None and len(study.generator.sizes) > 1


def noisy(study: Study) -> bool:
    return study.generator is not None and study.generator.noise > NOISELESS


def replicated(study: Study) -> bool:
    return study.replicates.count > 0


def as_printed(study: Study) -> bool:
    return bool(printed_columns(study))


def second_loss_is_sum(study: Study) -> bool:
    return generated(study) and study.grid.loss[1:] == ("sum",)


def second_loss_is_mean(study: Study) -> bool:
    return generated(study) and study.grid.loss[1:] == ("mean",)


TABLES = (
    Exhibit("weights", one_measured),
    Exhibit("scores", one_measured),
    Exhibit("points", one_measured),
    Exhibit("levels", one_measured),
    Exhibit("groups", many_curves),
    Exhibit("weights_by_degree", generated, "table_1_1", "table_1_1"),
    Exhibit("weights_by_lambda", generated, "table_1_2", "table_1_2"),
    Exhibit("weights_by_lambda_sum", second_loss_is_sum, "table_1_2_equation_1_4"),
    Exhibit("weights_by_lambda_mean", second_loss_is_mean),
    Exhibit("book_comparison", as_printed),
    Exhibit("weights_by_size", several_sizes),
    Exhibit("rms_by_degree", generated),
    Exhibit("rms_by_lambda", generated),
    Exhibit("bias_variance", replicated),
)

FIGURES = (
    Exhibit("fit", one_measured),
    Exhibit("residuals", one_measured),
    Exhibit("validation", one_measured),
    Exhibit("curves", many_curves),
    Exhibit("weight_spread", many_curves),
    Exhibit("flagged", many_curves),
    Exhibit("data", generated, "figure_1_2", "figure_1_4"),
    Exhibit("error_bars", generated, "figure_1_3", "figure_1_5"),
    Exhibit("fits_by_degree", generated, "figure_1_4", "figure_1_6"),
    Exhibit("rms_by_degree", generated, "figure_1_5", "figure_1_7"),
    Exhibit("fits_by_size", several_sizes, "figure_1_6", "figure_1_8"),
    Exhibit("fits_by_lambda", generated, "figure_1_7", "figure_1_9"),
    Exhibit("rms_by_lambda", generated, "figure_1_8", "figure_1_10"),
    Exhibit("heat_map", one_curve),
    Exhibit("conditional", noisy, "figure_1_16"),
    Exhibit("predictive", noisy, "figure_1_17"),
    Exhibit("evidence", noisy, "figure_3_14"),
    Exhibit("spread", replicated),
    Exhibit("bias_variance_by_degree", replicated),
    Exhibit("bias_variance_by_lambda", replicated),
    Exhibit("error_by_size", replicated),
)


def tables_of(study: Study) -> tuple[Exhibit, ...]:
    return tuple(table for table in TABLES if table.needs(study))


def possible_figures(study: Study) -> tuple[Exhibit, ...]:
    return tuple(figure for figure in FIGURES if figure.needs(study))


def figures_of(study: Study) -> tuple[Exhibit, ...]:
    """Those that `show.figures` asks for, by either name."""
    wanted = study.show.figures
    return tuple(
        figure
        for figure in possible_figures(study)
        if wanted is None or figure.name in wanted or figure.stem(study) in wanted
    )


def every_stem(exhibits: tuple[Exhibit, ...]) -> list[str]:
    stems = (stem for one in exhibits for stem in (one.name, one.in_book, one.in_2024) if stem)
    return list(dict.fromkeys(stems))
