"""For the command and the workflow's processes only: what keeps them quick to start and to end."""

import atexit
import gc
import os
import sys
from typing import Any


class _Without:
    """pyarrow imports pandas if it can, and numba SciPy. Each takes longer than most steps do."""

    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name in ("pandas", "scipy"):
            raise ModuleNotFoundError(f"polysweep's commands run without {name}", name=name)


def spare_the_collector() -> None:
    """Imports make many objects and no garbage, and the end of a process frees all."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def travel_light() -> None:
    """Call this before importing anything heavy."""
    sys.meta_path.insert(0, _Without)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads would only spin beside ours.
    spare_the_collector()


def embed_fonts_quickly() -> None:
    """A PDF places each glyph itself, yet cutting a font's layout tables to size is slow."""
    from fontTools import subset

    def without_layout(*arguments: Any, load: Any = subset.load_font, **options: Any) -> Any:
        font = load(*arguments, **options)
        for table in {"GDEF", "GPOS", "GSUB", "MATH", "kern"} & set(font.keys()):
            del font[table]
        return font

    subset.load_font = without_layout
