"""Interrupted runs: what is in place is whole, and the same command finishes the work."""

import gzip
import resource
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from commands import BIN, EXAMPLE, contents, environment, polysweep
from polysweep.cli.publish import publish
from polysweep.study import ledger


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    polysweep("run", EXAMPLE, "--out", folder)
    return folder


@pytest.fixture(scope="module")
def expected(built):
    return contents(built)


FIGURES = ".polysweep/results/study/.polysweep/logs/draw.partial/figures"


def start(out, until, *options):
    """A run, at the moment when it has made the file `until`."""
    process = subprocess.Popen(
        [BIN / "polysweep", "run", EXAMPLE, "--out", out, *options],
        env=environment(),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any(out.glob(until)):
        assert process.poll() is None
        time.sleep(0.002)
    return process


def check_and_finish(out, expected):
    left = contents(out)
    assert left.items() < expected.items()
    polysweep("run", EXAMPLE, "--out", out)
    assert contents(out) == expected


def stop(process, how):
    """What it said. Nothing that it started may outlive it."""
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    said = process.communicate()[1].decode()
    assert "Traceback" not in said and process.returncode
    _, alive = psutil.wait_procs(children, timeout=1)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    return said


def test_killed_again_and_again(tmp_path, expected):
    for moment in (".polysweep/config.json", ".polysweep/results/*/model.json", f"{FIGURES}/*.pdf"):
        stop(start(tmp_path, moment), signal.SIGKILL)
        assert contents(tmp_path) == {}
    check_and_finish(tmp_path, expected)


def test_ctrl_c_on_a_rerun_leaves_the_old_results(tmp_path, built, expected):
    out = shutil.copytree(built, tmp_path / "out")
    said = stop(start(out, f"{FIGURES}/*.svg", "--degree", "5"), signal.SIGINT)
    assert "earlier results" in said and contents(out) == expected
    # The half-finished build holds a model of degree 5, which must not be taken for this one.
    polysweep("run", EXAMPLE, "--out", out)
    assert contents(out) == expected


def test_killed_while_results_are_moved_into_place(tmp_path, built, expected, monkeypatch):
    work, out = built / ".polysweep/results/study", tmp_path / "out"
    study, move = ledger.recorded_study(work), shutil.move

    def dying_after_one(source, target):
        move(source, target)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(shutil, "move", dying_after_one)
        publish(study, work, out)
    assert len(contents(out)) == 1
    publish(study, work, out)
    assert contents(out) == expected


def test_a_disk_that_fills_up(tmp_path, expected):
    def no_file_above_30_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    said = polysweep("run", EXAMPLE, "--out", tmp_path, fails=True, preexec_fn=no_file_above_30_kb)
    assert said.count("\n") == 1 and "disk has room" in said
    check_and_finish(tmp_path, expected)


def test_a_second_run_is_refused(tmp_path, expected):
    first = start(tmp_path, ".polysweep/config.json")
    first.send_signal(signal.SIGSTOP)
    said = polysweep("run", EXAMPLE, "--out", tmp_path, "--degree", 5, fails=True)
    first.send_signal(signal.SIGCONT)
    first.communicate()
    assert "Another polysweep run" in said and (first.returncode, contents(tmp_path)) == (
        0,
        expected,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's data")
@pytest.mark.parametrize(
    "study",
    [
        "{generator: {sizes: [1e12]}}",
        "{generator: {sizes: [1e6]}, replicates: {count: 1e5}}",
        "{generator: , grid: {ln_lambda: {count: 1e12}}}",
        "{generator: , grid: {max_degree: 1e9}}",
        "{file: endless-line.csv.gz}",
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, study):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))

    (tmp_path / "endless-line.csv.gz").write_bytes(gzip.compress(b"1" * 2**24) * 256)
    (tmp_path / "s.yaml").write_text(f"studies: {{a: {study}}}")
    said = polysweep("run", "s.yaml", "--out", "o", cwd=tmp_path, fails=True, preexec_fn=cap)
    assert "limit of" in said or "maximum of" in said
