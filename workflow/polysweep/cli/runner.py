"""Run the workflow for the command.

Snakemake works in a hidden folder within --out. A study's results move out of it only when all are
whole, so a run that fails or is interrupted leaves the earlier ones as they were.
"""

import difflib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from polysweep.cli import publish
from polysweep.errors import ERROR, InputError
from polysweep.study import ledger
from polysweep.study.paths import SNAKEFILE, STATE
from polysweep.study.settings import Study

_POLL_SECONDS = 0.2
_SECONDS_TO_CANCEL = 10  # for Snakemake to cancel a cluster's jobs


@dataclass(frozen=True)
class Request:
    """How the user wants Snakemake to run."""

    options: Sequence[str] = ()
    progress: Callable[[str], None] | None = None  # Without it, Snakemake's own log is shown.
    command_options: Sequence[str] = ()  # what else a mistyped option may have meant


def build(folders: Mapping[Study, Path], out: Path, request: Request) -> dict[Study, Path]:
    """Build each study into its folder, which is `out` or lies in it. Returns those finished."""
    if not hasattr(os, "killpg"):
        raise InputError(
            "This command needs Linux or macOS. On Windows, run it in WSL, or use `polysweep fit`."
        )
    for study, folder in folders.items():
        ledger.check_sources(study, folder)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder to --out.")
    state = out / STATE
    work = {study: state / "results" / study.name for study in folders}
    with _locked(out):
        for study, folder in folders.items():
            publish.refuse_to_overwrite(study, folder)
            publish.discard_if_altered(work[study])
        logs = [folder / STATE / "logs" for folder in work.values()]
        for folder in logs:
            shutil.rmtree(folder, ignore_errors=True)
        config = {"studies": {study.name: study.to_dict() for study in work}, "from_command": True}
        (state / "config.json").write_bytes(json.dumps(config).encode())

        failure = _snakemake(state.resolve(), request, logs)
        published = {}
        with _uninterrupted():
            for study, folder in folders.items():
                finished = publish.finished_study(work[study])
                if finished and (finished == study or not failure):
                    publish.publish(finished, work[study], folder)
                    published[finished] = folder
    if failure:
        for study, folder in folders.items():
            if folder == out:  # The only study, whose name is not the user's.
                failure = failure.removeprefix(f"Study {study.name!r}: ")
        raise InputError(failure)
    return published


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """The system releases this lock when a run dies, which Snakemake's own would outlive."""
    (out / STATE).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / STATE / "lock", timeout=0):
            yield
    except Timeout:
        raise InputError(
            f"Another polysweep run is writing to {out}. Wait for it, or choose another --out."
        ) from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _command(state: Path, options: Sequence[str]) -> list[str]:
    command = [sys.executable, "-P", "-m", "polysweep.cli.child", str(state / "cache")]
    command += ["--snakefile", str(SNAKEFILE), "--configfile", str(state / "config.json")]
    command += ["--directory", str(state), "--nolock", "--rerun-incomplete"]
    # Snakemake would take any folder named `default` for a profile. Its default scheduler runs a
    # solver that does not ship for every processor.
    command += ["--workflow-profile", "none", "--scheduler", "greedy"]
    if not any(option.startswith(("--profile", "--executor")) for option in options):
        command += ["--cores", "all"]
    return [*command, *options]


def _snakemake(state: Path, request: Request, logs: list[Path]) -> str | None:
    """Run it to its end, and return why it failed, if it did."""
    quiet = request.progress is not None
    with (
        subprocess.Popen(
            _command(state, request.options),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if quiet else None,
            stderr=subprocess.STDOUT if quiet else None,
            start_new_session=True,
            env={key: value for key, value in os.environ.items() if key != "SNAKEMAKE_PROFILE"},
        ) as process,
        ThreadPoolExecutor(1) as pool,
    ):

        def read_to_the_end() -> list[str]:
            text = process.stdout.read() if process.stdout else b""
            process.wait()
            return text.decode(errors="replace").splitlines()

        output = pool.submit(read_to_the_end)
        try:
            while wait([output], timeout=_POLL_SECONDS).not_done:
                if request.progress and (lines := _last_lines(logs)):
                    request.progress(lines[-1])
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGINT)
            wait([output], timeout=_SECONDS_TO_CANCEL)
            raise
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode == 0:
        return None
    said = output.result()
    return _mistyped_option(request, "\n".join(said)) or _cause([*said, *_last_lines(logs)])


def _last_lines(logs: list[Path]) -> list[str]:
    """The last line of each job's log, the latest last."""
    found = []
    for folder in logs:
        with suppress(OSError):  # Jobs come and go as this looks.
            for log in folder.glob("*.log"):
                lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
                found += [(log.stat().st_mtime, line) for line in lines[-1:]]
    return [line for _, line in sorted(found)]


def _mistyped_option(request: Request, usage: str) -> str | None:
    """Snakemake's `usage` lists its options and its plugins', and ends with those that it lacks."""
    if not (unknown := re.search(r"unrecognized arguments:.*? (-[^\s=]+)", usage)):
        return None
    theirs = re.findall(r"\[(--[\w-]+)", usage)
    near = difflib.get_close_matches(unknown[1], [*request.command_options, *theirs], n=1)
    remedy = f"Did you mean {near[0]}?" if near else "--help lists the options."
    return f"No such option: {unknown[1]}. {remedy}"


def _cause(lines: list[str]) -> str:
    for line in lines:
        if ERROR in line:
            return line.partition(ERROR)[2]
    if any("No space left" in line for line in lines):
        return "No space left on the disk. Free some, then run the same command again."
    for line in lines:
        if line.startswith("No rule to produce "):
            word = line.removeprefix("No rule to produce ").partition(" (")[0]
            return f"Unexpected argument {word}. Give one file, and quote names that hold spaces."
        if "error:" in line.lower() and not line.endswith(":"):
            hint = line.removeprefix("child.py: error:").strip()
            return f"Snakemake failed: {hint}. --verbose shows its log."
    return "Snakemake failed. --verbose shows its log."
