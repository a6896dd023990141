"""Polynomial curve fitting, as in chapter 1 of Bishop's PRML, with every digit right.

Names load on first use, so that the Snakefile and the light commands never wait for numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from polysweep.data.generators import book_data as book_data
    from polysweep.fitting.api import choose as choose
    from polysweep.fitting.api import fit as fit
    from polysweep.fitting.api import posterior as posterior
    from polysweep.fitting.api import sweep as sweep
    from polysweep.fitting.grid import Grid as Grid
    from polysweep.fitting.groups.api import fit_groups as fit_groups
    from polysweep.fitting.model.model import Model as Model
    from polysweep.fitting.replicates import bias_variance as bias_variance
    from polysweep.render.exports import export as export
    from polysweep.results.model_file import load as load
    from polysweep.results.model_file import save as save

_HOMES = {
    "choose": "fitting.api",
    "fit": "fitting.api",
    "sweep": "fitting.api",
    "fit_groups": "fitting.groups.api",
    "posterior": "fitting.api",
    "bias_variance": "fitting.replicates",
    "Grid": "fitting.grid",
    "Model": "fitting.model.model",
    "load": "results.model_file",
    "save": "results.model_file",
    "export": "render.exports",
    "book_data": "data.generators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'polysweep' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"polysweep.{_HOMES[name]}"), name)
    return globals()[name]
