"""Snakemake, in a process group that dies with whoever started it, even by `kill -9`."""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path


def _die_with_parent() -> None:
    os.read(0, 1)  # The parent never writes, so this returns when its end of the pipe closes.
    os.killpg(0, signal.SIGKILL)


def _can_write_cache() -> bool:
    from snakemake.common import get_appdirs

    cache = Path(get_appdirs().user_cache_dir, "snakemake/source-cache/snakemake-runtime-cache")
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
    return os.access(cache, os.W_OK)


if __name__ == "__main__":
    spare_cache, *arguments = sys.argv[1:]
    threading.Thread(target=_die_with_parent, daemon=True).start()
    from snakemake.cli import main  # This takes a second, in which the parent may be killed.

    if not _can_write_cache():
        os.environ["XDG_CACHE_HOME"] = spare_cache
    main(arguments)
