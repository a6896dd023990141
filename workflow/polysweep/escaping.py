"""Users' text, made to stay text wherever it is written."""

import re

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "λ": r"\ensuremath{\lambda}",
    "σ": r"\ensuremath{\sigma}",
    "²": r"\textsuperscript{2}",
}


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal or an XML parser would act on."""
    return "".join(char if char.isprintable() else " " for char in text)


def latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in printable(text))


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~!#@:])", r"\\\1", printable(text))


def spreadsheet(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking a CSV cell for a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
