"""What the command finds around it: profiles, a read-only home, closed streams, other systems."""

import os
import subprocess

import pytest
from commands import BIN, EXAMPLE, environment, polysweep, snakemake
from polysweep.cli.runner import Request, build
from polysweep.errors import InputError

SMALL = "studies: {a: {generator: , show: {figures: []}}}"
WATCH_FOR_THE_SOLVER = """
import sys

def watch(event, arguments):
    if event == "subprocess.Popen" and str(arguments[0]).endswith("cbc"):
        print("the solver starts")

sys.addaudithook(watch)
"""


def test_stray_profiles_an_unwritable_home_and_no_standard_output(tmp_path):
    (tmp_path / "small.yaml").write_text(SMALL)
    for name in ("default", "profiles/default", "dry"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "config.yaml").write_text("dry-run: true")
    # Not even root can make a folder within a file.
    home = {"HOME": str(tmp_path / "small.yaml"), "XDG_CACHE_HOME": ""}
    run = ("run", "small.yaml", "--out", "default")
    stray = home | {"SNAKEMAKE_PROFILE": "dry"}
    log = polysweep(*run, "--verbose", cwd=tmp_path, env=stray, preexec_fn=lambda: os.close(1))
    assert (tmp_path / "default/a/report.html").exists()
    assert "Using profile" not in log

    said = polysweep("run", "small.yaml", "--out", "o", "--profile", "dry", cwd=tmp_path)
    assert "stop before the report" in said and not (tmp_path / "o/a").exists()


def test_plain_snakemake_needs_no_solver(tmp_path):
    (tmp_path / "two.yaml").write_text("studies: {a: {generator: }, b: {generator: }}")
    (tmp_path / "sitecustomize.py").write_text(WATCH_FOR_THE_SOLVER)
    words = ("data_a", "data_b", "--configfile", "two.yaml", "--forceall")
    watched = {"cwd": tmp_path, "cores": 1, "env": {"PYTHONPATH": str(tmp_path)}}
    assert "the solver starts" not in snakemake(*words, **watched)
    assert "the solver starts" in snakemake(*words, "--scheduler", "ilp", **watched)


def test_nor_does_run(tmp_path):
    (tmp_path / "two.yaml").write_text(SMALL.replace("{a:", "{b: {generator: }, a:"))
    (tmp_path / "sitecustomize.py").write_text(WATCH_FOR_THE_SOLVER)
    words = ("run", "two.yaml", "--out", "o", "--verbose", "--cores", 1)
    log = polysweep(*words, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
    assert "Finished job" in log and "the solver starts" not in log


def test_a_reader_that_has_gone():
    reading, writing = os.pipe()
    os.close(reading)
    command = [BIN / "polysweep", "fit", EXAMPLE, "--degree", "1"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=environment())
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_without_process_groups_it_refuses_at_the_start(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "killpg")
    with pytest.raises(InputError, match="On Windows, run it in WSL"):
        build({}, tmp_path / "out", Request())
    assert list(tmp_path.iterdir()) == []
