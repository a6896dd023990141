"""Each table, and its three forms: CSV with every digit, and Markdown and LaTeX for reading."""

import csv
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from polysweep import escaping
from polysweep.data.store import where
from polysweep.render.results import NO_PENALTY, Results, ln_text


@dataclass(frozen=True)
class Column:
    """`style` formats a number for reading; the empty style keeps every digit."""

    name: str
    values: Any
    style: str = ".6g"

    def cells(self, escape: Callable[[str], str], exact: bool = False) -> list[str]:
        return [
            escape(value)
            if isinstance(value, str)
            else format(value, "" if exact or isinstance(value, int) else self.style)
            if not math.isnan(value)
            else ""
            for value in np.asarray(self.values).tolist()
        ]


@dataclass(frozen=True)
class Table:
    columns: list[Column]

    def rows(self, escape: Callable[[str], str] = str, exact: bool = False) -> list[list[str]]:
        """The header, then the body."""
        body = zip(*(column.cells(escape, exact) for column in self.columns), strict=True)
        return [[escape(column.name) for column in self.columns], *map(list, body)]

    def markdown(self) -> str:
        header, *body = self.rows(escaping.markdown)
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["--:"] * len(header), *body))

    def latex(self) -> str:
        header, *body = (" & ".join(row) + r" \\" for row in self.rows(escaping.latex))
        begin = rf"\begin{{tabular}}{{{'r' * len(self.columns)}}}"
        return "\n".join(
            [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
        )

    def save(self, folder: Path, stem: str) -> None:
        with (folder / f"{stem}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(self.rows(escaping.spreadsheet, True))
        (folder / f"{stem}.md").write_bytes(self.markdown().encode())
        (folder / f"{stem}.tex").write_bytes(self.latex().encode())


def _side_by_side(results: Results, fits: dict[str, dict[str, Any]]) -> Table:
    size, style = results.top + 1, ".2f" if results.settings["book"] else ".6g"
    columns = [
        Column(
            name,
            np.pad(fit["weights"], (0, size - 1 - fit["degree"]), constant_values=np.nan),
            style,
        )
        for name, fit in fits.items()
    ]
    return Table([Column("power", range(size)), *columns])


def weights_by_degree(results: Results) -> Table:
    return _side_by_side(results, {f"M = {m}": results.fit(m, NO_PENALTY) for m in results.degrees})


def weights_by_lambda(results: Results, loss: str | None = None) -> Table:
    loss = loss or results.loss
    shown = results.summary["shown"][loss]
    return _side_by_side(
        results, {ln_text(v): results.fit(results.top, v, loss=loss) for v in shown}
    )


def weights_by_size(results: Results) -> Table:
    fits = {
        f"N = {n}": results.fit(results.top, NO_PENALTY, dataset=f"n{n}") for n in results.sizes
    }
    return _side_by_side(results, fits)


def _errors(results: Results, against: str, **fixed: float) -> Table:
    fits = results.fits(**fixed)
    return Table([Column(name, fits[name]) for name in (against, "train_rms", "test_rms")])


def book_comparison(results: Results) -> Table:
    styles = {"ln_lambda": ".6g", "printed": ".2f", "ours": ".4f"}
    columns = results.analysis("book_comparison").items()
    return Table([Column(name, values, styles.get(name, ".4g")) for name, values in columns])


def bias_variance(results: Results) -> Table:
    rows = where(results.analysis("bias_variance"), dataset=results.dataset, ln_lambda=NO_PENALTY)
    return Table(
        [Column(name, rows[name]) for name in ("degree", "bias2", "variance", "expected_test_mse")]
    )


def weights(results: Results) -> Table:
    """With every digit, as the weights of years or timestamps cancel."""
    model, x = results.model, results.names[0]
    x = f"days from {model.labels.x_origin}" if model.labels.x_origin else x
    base, powers = x if x.isidentifier() else f"({x})", range(model.degree + 1)
    terms = [{0: "constant", 1: x}.get(k, f"{base}^{k}") for k in powers]
    return Table(
        [
            Column("power", powers),
            Column("term", terms),
            Column("weight", model.weights, ""),
            Column("standard_error", model.standard_errors, ".4g"),
        ]
    )


def scores(results: Results) -> Table:
    plain, best = results.fits(ln_lambda=NO_PENALTY), results.best_of_each_degree()
    columns = [Column(name, plain[name]) for name in ("degree", "train_rms")]
    columns += [Column("test_rms", plain["test_rms"])] * bool(results.settings["file"]["test"])
    columns += [Column("validation_rms", np.sqrt(plain["score"]))]
    columns += [Column(name, plain[name]) for name in ("loo", "gcv", "aic", "bic")]
    columns += [
        Column("best_ln_lambda", np.where(np.isnan(best["score"]), np.nan, best["ln_lambda"])),
        Column("its_validation_rms", np.sqrt(best["score"])),
    ]
    return Table(columns)


_TABLES: dict[str, Callable[[Results], Table]] = {
    "weights_by_degree": weights_by_degree,
    "weights_by_lambda": weights_by_lambda,
    "weights_by_lambda_sum": lambda results: weights_by_lambda(results, "sum"),
    "weights_by_lambda_mean": lambda results: weights_by_lambda(results, "mean"),
    "weights_by_size": weights_by_size,
    "rms_by_degree": lambda results: _errors(results, "degree", ln_lambda=NO_PENALTY),
    "rms_by_lambda": lambda results: _errors(results, "ln_lambda", degree=results.top),
    "book_comparison": book_comparison,
    "bias_variance": bias_variance,
    "weights": weights,
    "scores": scores,
}


def make_table(key: str, results: Results) -> Table:
    return _TABLES[key](results)
