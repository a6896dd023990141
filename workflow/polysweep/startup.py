"""For the package's own short-lived processes only: what keeps them quick to start and to end."""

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


def travel_light() -> None:
    """Call this before importing anything heavy."""
    sys.meta_path.insert(0, _Without)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads would only spin beside ours.
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)
