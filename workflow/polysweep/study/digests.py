"""Digests of what a result depends on besides its settings: code, libraries and users' files.

They go into the rules' params. Snakemake by itself misses an edit to an imported module, and a file
that is replaced with the same time.
"""

import hashlib
import py_compile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path

from polysweep.errors import InputError
from polysweep.study.formats import parts
from polysweep.study.paths import PACKAGE, SCRIPTS
from polysweep.study.settings import Study

_COMPUTING = ("polysweep", "numpy", "numba", "mpmath", "pyarrow")
_LIBRARIES = (*_COMPUTING, "matplotlib", "snakemake")
_LIBRARIES_OF = {"draw": (*_COMPUTING, "matplotlib"), "report": _LIBRARIES}

# The code that a rule does not use. All else counts, so a new module is never missed.
_AFTER_FITTING = ("cli/", "render/")
_AFTER_DATA = (*_AFTER_FITTING, "analysis/", "results/", "fitting/")
_UNUSED_CODE = {
    "generate": _AFTER_DATA,
    "read": _AFTER_DATA,
    "fit": _AFTER_FITTING,
    "replicate": _AFTER_FITTING,
    "compare_with_book": _AFTER_FITTING,
    "tabulate": ("cli/", "render/figures/", "render/report/"),
    "draw": ("cli/", "render/tables.py", "render/report/"),
    "report": ("cli/",),
}
_PYC_FLAGS = 4  # the byte of a .pyc that is 0 if it is checked by time, not by hash (PEP 552)
_known_digests: dict[object, str] = {}


def sha256(path: Path) -> str:
    """A file is read again only if it has changed, which no edit can hide from its ctime."""
    status = path.stat()
    state = (status.st_dev, status.st_ino or path, status.st_size, status.st_ctime_ns)
    if state not in _known_digests:
        with path.open("rb") as file:
            _known_digests[state] = hashlib.file_digest(file, "sha256").hexdigest()
    return _known_digests[state]


def _combined(texts: Iterable[str]) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()


@cache
def _package_files() -> dict[str, str]:
    digests = {}
    for path in sorted(PACKAGE.rglob("*.*")):
        name = path.relative_to(PACKAGE).as_posix()
        if path.suffix in (".py", ".html", ".css", ".js") and not name.startswith("bundled/"):
            digests[name] = sha256(path)
            _distrust_times(path)
    return digests


def _distrust_times(source: Path) -> None:
    """Python would run old bytecode after an edit that keeps the size and the time."""
    if source.suffix != ".py":
        return
    with suppress(OSError, py_compile.PyCompileError):
        if not Path(cache_from_source(source)).read_bytes()[_PYC_FLAGS]:
            by_hash = py_compile.PycInvalidationMode.CHECKED_HASH
            py_compile.compile(str(source), doraise=True, invalidation_mode=by_hash)


@cache
def versions() -> dict[str, str]:
    """Of the libraries that this process would import."""
    return {name: version(name) for name in _LIBRARIES}


def of_code(rule: str) -> str:
    """One digest of a rule's script, the modules that it may use, and its libraries' versions."""
    kind = rule.removeprefix("lot_")
    unused = _UNUSED_CODE[kind]
    modules = [digest for name, digest in _package_files().items() if not name.startswith(unused)]
    libraries = [f"{name} {versions()[name]}" for name in _LIBRARIES_OF.get(kind, _COMPUTING)]
    return _combined([sha256(SCRIPTS / f"{rule}.py"), *modules, *libraries])


def of_sources(study: Study) -> dict[str, str]:
    """By data set. A file that another rule has yet to make has none."""
    return {name: _of_source(path) for name, path in study.sources.items() if path.exists()}


def _of_source(path: Path) -> str:
    """The SHA-256 of a file, or of the digests of a folder's parts."""
    try:
        if path.is_file():
            return sha256(path)
        if path.is_dir():
            return _combined(map(sha256, parts(path)))
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Check the path."
        ) from None
    raise InputError(f"{path} is not a regular file. Save the data to one first.")
