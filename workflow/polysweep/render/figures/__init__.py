"""Draw a study's figures, with the same bytes whatever the user's matplotlibrc."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from polysweep.data.store import StrPath
from polysweep.render.figures import errors, fits, heat_map, measured
from polysweep.render.figures.style import STYLE, WIDEST_ON_A_PHONE, stack_for_a_phone
from polysweep.results.outcome import Results
from polysweep.study.catalogue import figures_of

FIGURES = {
    function.__name__: function
    for function in (*fits.FIGURES, *errors.FIGURES, *measured.FIGURES, heat_map.heat_map)
}
_NO_STAMPS: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
_POSITION_DECIMALS = 3


def save_figures(results: Results, folder: StrPath) -> None:
    study = results.study
    save_drawings(
        {each.stem(study): partial(FIGURES[each.name], results) for each in figures_of(study)},
        folder,
    )


def save_drawings(drawings: Mapping[str, Callable[[], Figure]], folder: StrPath) -> None:
    """Each under its stem, in every format."""
    defaults = {name: value for name, value in mpl.rcParamsDefault.items() if name != "backend"}
    with mpl.rc_context(defaults | STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The SVG still holds the text.
        for stem, draw in drawings.items():
            figure = draw()
            FigureCanvasAgg(figure)
            _fix_layout(figure)
            for suffix, metadata in _NO_STAMPS.items():
                figure.savefig(Path(folder, f"{stem}.{suffix}"), metadata=metadata)
            if figure.get_figwidth() > WIDEST_ON_A_PHONE:
                stack_for_a_phone(figure)
                _fix_layout(figure)
                figure.savefig(Path(folder, f"{stem}.phone.svg"), metadata=_NO_STAMPS["svg"])


def _fix_layout(figure: Figure) -> None:
    """Lay out once, and round: the last bits depend on the BLAS, and would reach an SVG's ids."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    for axes in figure.axes:
        corners = axes.get_position(original=True).get_points()
        axes.set_position(Bbox(corners.round(_POSITION_DECIMALS)))
