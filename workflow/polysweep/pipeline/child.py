"""Snakemake, in a process group that dies with whoever started it, even by `kill -9`."""

import os
import signal
import threading

from snakemake.cli import main


def _die_with_parent() -> None:
    os.read(0, 1)  # The parent never writes, so this returns when its end of the pipe closes.
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, daemon=True).start()
    main()
