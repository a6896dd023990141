import os
import shutil
from pathlib import Path

import pytest
from commands import snakemake
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def lacking(what):
    """Skip for want of `what`, or fail where the environment promises to have everything."""
    (pytest.fail if os.environ.get("POLYSWEEP_NO_SKIPS") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def reference():
    """The folder of public reference files: book/, nist/ and real/."""
    folder = os.environ.get("POLYSWEEP_REFERENCE_DATA")
    if not folder:
        lacking("the reference data: set POLYSWEEP_REFERENCE_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tool():
    """Find a program on PATH by any of its names."""

    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} on PATH")

    return find


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """The default build, made once for all workers. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "default"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "built").exists():
            snakemake(cwd=folder)
            (folder / "built").touch()
    return folder / "results"
