"""Draw a figure by its key, with the same bytes whatever the user's matplotlibrc."""

import warnings
from pathlib import Path

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from polysweep.render.figures import errors, fits, measured
from polysweep.render.figures.style import STYLE
from polysweep.render.results import Results

_FIGURES = {
    function.__name__: function
    for function in (
        *(fits.data, fits.error_bars, fits.fits_by_degree, fits.fits_by_size, fits.fits_by_lambda),
        *(fits.predictive, fits.spread),
        *(errors.rms_by_degree, errors.rms_by_lambda, errors.evidence, errors.heat_map),
        *(errors.bias_variance_by_degree, errors.bias_variance_by_lambda, errors.error_by_size),
        *(measured.fit, measured.residuals, measured.validation),
    )
}
_NO_STAMPS: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


def draw(key: str, results: Results, folder: Path, stem: str) -> None:
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcParams.update({k: v for k, v in mpl.rcParamsDefault.items() if k != "backend"})
        mpl.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The SVG still holds the text.
        figure = _FIGURES[key](results)
        FigureCanvasAgg(figure)
        _fix_layout(figure)
        for suffix, metadata in _NO_STAMPS.items():
            figure.savefig(folder / f"{stem}.{suffix}", metadata=metadata)


def _fix_layout(figure: Figure) -> None:
    """Lay out once, and round: the last bits depend on the BLAS, and would reach an SVG's ids."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    for axes in figure.axes:
        axes.set_position(Bbox(axes.get_position(original=True).get_points().round(3)))
