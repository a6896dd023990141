"""The way from a model or a grid to the code that shows it.

That code loads pandas or matplotlib, so it is found only when something is shown. No fit needs it.
"""

from importlib import import_module
from typing import Any


def notebook() -> Any:
    return import_module("polysweep.render.notebook")


def plots() -> Any:
    return import_module("polysweep.render.figures.notebook")
