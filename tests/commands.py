"""Run the real programs, as a user's shell would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
EXAMPLE = ROOT / "docs/examples/calibration.csv"


def environment(**changes):
    dropped = (
        "PYTHONDONTWRITEBYTECODE",
        "VIRTUAL_ENV",
        "UV_PROJECT_ENVIRONMENT",
        "SNAKEMAKE_PROFILE",
    )
    return {key: value for key, value in os.environ.items() if key not in dropped} | changes


def call(*words, cwd=None, fails=False, env=None, piped="", **options):
    """The output of a command, which must fail or succeed as `fails` says, with no traceback."""
    done = subprocess.run(
        list(map(str, words)),
        cwd=cwd,
        env=environment(**env or {}),
        input=piped,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
        **options,
    )
    assert bool(done.returncode) == fails and "Traceback" not in done.stdout, done.stdout
    return done.stdout


def polysweep(*words, **options):
    return call(BIN / "polysweep", *words, **options)


def snakemake(*words, cwd, cores="all", **options):
    """With the Snakefile of `cwd` if it has one, else the checkout's."""
    own = [] if (cwd / "Snakefile").exists() else ["--snakefile", ROOT / "Snakefile"]
    return call(BIN / "snakemake", *own, "--cores", cores, *words, cwd=cwd, **options)


def jobs_in(log):
    """The (rule, study) of each job in Snakemake's log, but for those that only copy."""
    jobs = re.findall(r"rule (\w+):\n(?:    .*\n)*?    wildcards: study=([^,\n]+)", log)
    return {*jobs, *(("report", study) for study in re.findall(r"the report of (.+)", log))}


def edit(path, old, new):
    """Keep the file's size and time, so that only its content tells."""
    before, text = path.stat(), path.read_text("utf-8")
    assert old in text and len(old) == len(new)
    path.write_text(text.replace(old, new), "utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def copy_project(to):
    """What a clone holds, and the compiled kernels to save time."""
    for name in ("workflow", "config", "docs", "profiles"):
        shutil.copytree(ROOT / name, to / name)
    for name in ("Snakefile", "pyproject.toml", "uv.lock", "README.md", "LICENSE", ".gitignore"):
        shutil.copy2(ROOT / name, to / name)
    for path in [*ROOT.glob("results/*/tables/*"), *ROOT.glob("results/*/model.json")]:
        (to / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, to / path.relative_to(ROOT))
    return to


def contents(folder):
    """The bytes of every result in a folder."""
    files = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(f): (folder / f).read_bytes() for f in files if ".polysweep" not in f.parts}


def write_rows(path, header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    return path
