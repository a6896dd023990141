"""Installed outside the checkout, and run with the environment not activated."""

import os
import sys

import pytest
from commands import EXAMPLE, ROOT, call, contents, copy_project


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install(tmp_path, tool, results, source):
    uv, git, project = tool("uv"), tool("git"), copy_project(tmp_path / "project")
    if source == "wheel":
        call(uv, "build", "--quiet", cwd=project)  # by way of the source distribution
        (package,) = (project / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
            call(git, *identity, *words, cwd=project)
        package = f"git+{project.as_uri()}"
    venv, locked = tmp_path / "an {env} of O'Neil Ж", tmp_path / "locked.txt"
    call(uv, "export", "--frozen", "--no-hashes", "--no-emit-project", "-o", locked, cwd=ROOT)
    call(uv, "venv", "--python", os.path.realpath(sys.executable), venv, cwd=tmp_path)
    call(
        uv,
        "pip",
        "install",
        "--compile-bytecode",
        "--python",
        venv,
        "-c",
        locked,
        package,
        cwd=tmp_path,
    )
    project.rename(tmp_path / "gone")

    # Read-only, even for root.
    folders = [venv, *(path for path in venv.rglob("*") if path.is_dir() and not path.is_symlink())]
    for folder in folders:
        folder.chmod(0o555)
    powerless = [tool("setpriv"), "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    user = {"PATH": "/usr/bin:/bin", "PYTHONPATH": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    try:
        for words in (["book", "--out", "book"], ["run", EXAMPLE, "--out", "fit"]):
            call(*powerless, venv / "bin/polysweep", *words, cwd=tmp_path, env=user)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert not list(venv.rglob("*.nbi"))
    assert contents(tmp_path / "book") == contents(results / "book")
    assert b'"degree": 2' in (tmp_path / "fit/model.json").read_bytes()
