"""Users' text, made to stay text wherever it is written."""

import re
import unicodedata

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "−": r"\ensuremath{-}",
    "′": r"\ensuremath{'}",
    "″": r"\ensuremath{''}",
    "℉": "°F",
}
_MATH = r"""α\alpha β\beta γ\gamma δ\delta ε\varepsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa λ\lambda
μ\mu ν\nu ξ\xi οo π\pi ρ\rho ς\varsigma σ\sigma τ\tau υ\upsilon φ\varphi χ\chi ψ\psi ω\omega ϕ\phi
ϵ\epsilon ϑ\vartheta Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi
Ω\Omega ∆\Delta ≤\leq ≥\geq ≈\approx ≠\neq ∞\infty √\surd ∂\partial ⋅\cdot ∙\cdot ℓ\ell ℏ\hbar"""
_LATEX |= {entry[0]: rf"\ensuremath{{{entry[1:]}}}" for entry in _MATH.split()}
_LATEX |= dict(
    zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
)  # Greek, which TeX leaves to Latin
# What pdfLaTeX can set with no package: most Latin letters, and some signs.
_LATIN = set(map(chr, range(ord(" "), ord("ſ")))) - set("«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų")
_SET_AS_TYPED = _LATIN | set("ȘșȚț‐‑–—‘’“”†‡•…‰€℃№™←↑→↓")


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal or an XML parser would act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " for char in text)


def latex(text: str) -> str:
    """Text that any LaTeX engine compiles, with no package."""
    return "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))


def _latex_character(char: str) -> str:
    if char in _LATEX:
        return _LATEX[char]
    if script := re.match(r"<(super|sub)>", unicodedata.decomposition(char)):
        return rf"\text{script[1]}script{{{latex(unicodedata.normalize('NFKC', char))}}}"
    if char in _SET_AS_TYPED:
        return char
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop, so it prints the code point.
    return rf"\ifdefined\Umathchar {char}\else{{[U+{ord(char):04X}]}}\fi{{}}"


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~!#@:])", r"\\\1", printable(text))


def spreadsheet(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking a CSV cell for a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
