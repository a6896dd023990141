"""Digests of what a result depends on besides its settings: code, libraries and users' files."""

import hashlib
import py_compile
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path

from polysweep.errors import InputError
from polysweep.pipeline import ledger
from polysweep.study.formats import parts
from polysweep.study.paths import PACKAGE, ROOT

LIBRARIES = ("polysweep", "numpy", "numba", "mpmath", "pyarrow", "matplotlib", "snakemake")
# The code that a stage does not use. All else counts, so a new module is never missed.
_UNUSED_CODE = {
    "data": ("cli/", "render/", "analysis/", "results/", "fitting/"),
    "fit": ("cli/", "render/"),
    "tables": ("cli/", "render/figures/", "render/report/"),
    "figures": ("cli/", "render/tables.py", "render/report/"),
    "report": ("cli/",),
}


@cache
def _sources() -> dict[str, str]:
    """The digest of each of the package's files."""
    digests = {}
    for path in sorted(PACKAGE.rglob("*.*")):
        name = path.relative_to(PACKAGE).as_posix()
        if path.suffix in (".py", ".html", ".css", ".js") and not name.startswith("bundled/"):
            digests[name] = ledger.sha256(path)
            _distrust_times(path)
    return digests


def _distrust_times(source: Path) -> None:
    """Python would run old bytecode after an edit that keeps the size and the time (PEP 552)."""
    with suppress(OSError, py_compile.PyCompileError):
        if source.suffix == ".py" and not Path(cache_from_source(source)).read_bytes()[4]:
            by_hash = py_compile.PycInvalidationMode.CHECKED_HASH
            py_compile.compile(str(source), doraise=True, invalidation_mode=by_hash)


@cache
def of_code(stage: str) -> list[str]:
    used = [
        digest for name, digest in _sources().items() if not name.startswith(_UNUSED_CODE[stage])
    ]
    return [*used, ledger.sha256(ROOT / f"workflow/scripts/{stage}.py")]


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def of_input(path: Path) -> str:
    """The SHA-256 of a file, or of the digests of a folder's parts."""
    try:
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"{path} is not a regular file. Save the data to one first.")
        digests = [ledger.sha256(part) for part in parts(path)]
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Check the path."
        ) from None
    return digests[0] if path.is_file() else hashlib.sha256("".join(digests).encode()).hexdigest()
