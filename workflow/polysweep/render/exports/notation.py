"""How each language writes numbers, powers and transforms."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from polysweep.scales import TRANSFORMS, Scale


@dataclass(frozen=True)
class Notation:
    """`forward` and `inverse` hold a template for each of TRANSFORMS, in its order."""

    number: Callable[[float], str]
    forward: tuple[str, str, str]
    inverse: tuple[str, str, str]
    times: str = "*"
    power: str = "^{}"

    def fitted(self, scale: Scale, value: str) -> str:
        return _applied(self.forward, scale, value)

    def restored(self, scale: Scale, fitted: str) -> str:
        return _applied(self.inverse, scale, fitted)

    def signed(self, value: float) -> str:
        return f"{'-' if value < 0 else '+'} {self.number(abs(value))}"

    def distance(self, x: str, centre: float) -> str:
        return f"({x} {self.signed(-centre)})" if centre else x


def _applied(templates: tuple[str, ...], scale: Scale, text: str) -> str:
    by_kind = dict(zip(TRANSFORMS, templates, strict=True))
    return by_kind[scale.kind].format(text) if scale.is_transform else text


def _shortest(value: float) -> str:
    return repr(value).removesuffix(".0")


def _with_power_of_ten(value: float) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", _shortest(value))


PYTHON = Notation(
    number=repr,
    forward=("np.log({})", "np.log10({})", "1 / {}"),
    inverse=("np.exp({})", "10.0**{}", "1 / {}"),
)
C_DOUBLE = Notation(
    number=repr,
    forward=("log({})", "log10({})", "1.0 / {}"),
    inverse=("exp({})", "pow(10.0, {})", "1.0 / {}"),
)
C_FLOAT = Notation(
    number=lambda value: f"{np.float32(value)!s}f",
    forward=("logf({})", "log10f({})", "1.0f / {}"),
    inverse=("expf({})", "powf(10.0f, {})", "1.0f / {}"),
)
EXCEL = Notation(
    number=lambda value: f"{value:.15G}",  # A spreadsheet reads 15 digits.
    forward=("LN({})", "LOG10({})", "(1/{})"),
    inverse=("EXP({})", "10^({})", "1/({})"),
)
LATEX = Notation(
    number=_with_power_of_ten,
    forward=(r"(\ln {})", r"(\log_{{10}} {})", "(1/{})"),
    inverse=(r"\exp\left({}\right)", "10^{{{}}}", r"1/\left({}\right)"),
    times=r"\,",
    power="^{{{}}}",
)
TEXT = Notation(
    number=_shortest,
    forward=("ln({})", "log10({})", "(1/{})"),
    inverse=("exp({})", "10^({})", "1/({})"),
)
