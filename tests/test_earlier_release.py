"""A config, its data file and its --out folder, as commit 0afe72b left them."""

import json
import tarfile

import pytest
from commands import ROOT, contents, edit, polysweep


@pytest.fixture
def lab(tmp_path):
    with tarfile.open(ROOT / "tests/data/out-0afe72b.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_predict_verify_and_run_again(lab):
    old = contents(lab / "out/gauge")
    weights = json.loads(old["model.json"])["weights"]
    predicted = json.loads(polysweep("predict", "out/gauge", 2, "--json", cwd=lab))
    assert predicted["t"] == pytest.approx(weights[0] + 2 * weights[1], rel=1e-14)
    assert f"Compared {len(old)} files" in polysweep("verify", "out", cwd=lab)

    polysweep("run", "config.yaml", "--out", "out", cwd=lab)
    new = contents(lab / "out/gauge")
    assert json.loads(new["model.json"])["weights"] == weights
    assert "analysis/summary.json" in old.keys() - new.keys()


def test_its_changes_are_still_noticed(lab):
    edit(lab / "out/gauge/tables/weights.md", "|", "!")
    assert "has been changed" in polysweep(
        "run", "config.yaml", "--out", "out", cwd=lab, fails=True
    )
    edit(lab / "rows.csv", "0,1.1", "0,1.2")
    said = polysweep("verify", "out", cwd=lab, fails=True)
    assert "weights.md\n  it is missing or was changed" in said and "model.json\n  weights:" in said
