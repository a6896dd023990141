"""Run the workflow on some studies, into a folder that the user names."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from polysweep.errors import InputError
from polysweep.pipeline import ledger
from polysweep.pipeline.plan import STAGES, Plan, plans
from polysweep.pipeline.step import ERROR
from polysweep.study.config import Settings
from polysweep.study.paths import PACKAGE, SNAKEFILE, STATE


def build(
    studies: dict[str, Settings],
    out: Path,
    single: bool,
    options: Sequence[str] = (),
    progress: Callable[[str], None] | None = lambda _: None,
) -> list[Plan]:
    """`options` go to Snakemake. Without `progress`, its own log is shown."""
    planned = plans(studies, out, single)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder to --out.")
    for plan in planned:
        plan.figures  # noqa: B018 - an unknown figure is refused before anything is written
    state = out / STATE
    state.mkdir(parents=True, exist_ok=True)
    try:
        # The system releases this lock when a run dies, which Snakemake's own would outlive.
        with FileLock(state / "lock", timeout=0), ExitStack() as protections:
            for plan in planned:
                _refuse_to_overwrite(plan)
                protections.enter_context(ledger.keeping_results(plan.folder))
            logs = [Path(plan.log(stage)) for plan in planned for stage in STAGES]
            for log in logs:
                log.unlink(missing_ok=True)
            config = {"studies": studies, "layout": "single" if single else "studies"}
            (state / "config.json").write_bytes(json.dumps(config).encode())
            _snakemake(state.resolve(), options, logs, progress)
    except Timeout:
        raise InputError(
            f"Another polysweep run is writing to {out}. Wait for it, or choose another --out."
        ) from None
    return planned


def _refuse_to_overwrite(plan: Plan) -> None:
    ours = ledger.written(plan.folder)
    for name in plan.all_files():
        path = plan.folder / name
        if os.path.lexists(path) and not ledger.is_ours(path, ours.get(name)):
            cause = (
                "has been changed since polysweep wrote it"
                if name in ours
                else "is not polysweep's"
            )
            raise InputError(
                f"{path} {cause}, and would be overwritten. "
                "Move or delete it, or choose another --out."
            )


def _last_lines(logs: list[Path]) -> list[str]:
    """The last line of each log, the latest last."""
    found = []
    for log in logs:
        with suppress(OSError, IndexError):
            text = log.read_text(encoding="utf-8", errors="replace")
            found.append((log.stat().st_mtime, text.splitlines()[-1]))
    return [line for _, line in sorted(found)]


def _snakemake(
    state: Path, options: Sequence[str], logs: list[Path], progress: Callable[[str], None] | None
) -> None:
    command = [
        sys.executable,
        "-P",
        "-m",
        "polysweep.pipeline.child",
        "--snakefile",
        str(SNAKEFILE),
    ]
    command += ["--configfile", str(state / "config.json"), "--directory", str(state)]
    # Stamps already tell finished work from unfinished.
    command += ["--nolock", "--ignore-incomplete"]
    if not any(option.startswith(("--profile", "--executor")) for option in options):
        command += ["--cores", "all"]
    command += options
    output = subprocess.PIPE if progress else None
    search = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    with (
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output and subprocess.STDOUT,
            start_new_session=True,
            env=os.environ | {"PYTHONPATH": search},
        ) as process,
        ThreadPoolExecutor(1) as pool,
    ):

        def finish() -> str:
            text = process.stdout.read() if process.stdout else b""
            process.wait()
            return text.decode(errors="replace")

        finished = pool.submit(finish)
        try:
            while wait([finished], timeout=0.2).not_done:
                if progress and (lines := _last_lines(logs)):
                    progress(lines[-1])
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGINT)  # lets Snakemake cancel a cluster's jobs
            wait([finished], timeout=10)
            raise
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise InputError(_failure(_last_lines(logs), finished.result().splitlines()))


def _failure(logged: list[str], output: list[str]) -> str:
    for line in (*output, *logged):
        if ERROR in line:
            return line.partition(ERROR)[2]
    if any("No space left" in line for line in output):
        return "No space left on the disk. Free some, then run the same command again."
    hint = [line for line in output if "error:" in line.lower() and not line.endswith(":")][:1]
    return f"Snakemake failed{': ' + hint[0].strip() if hint else ''}. --verbose shows its log."
