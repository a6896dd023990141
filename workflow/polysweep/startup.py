"""For the package's own processes only: what keeps them quick to start."""

import sys
from typing import Any


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("polysweep's commands run without pandas", name=name)


def skip_pandas() -> None:
    """pyarrow imports pandas if it can, which takes longer than most steps do."""
    sys.meta_path.insert(0, _NoPandas)
