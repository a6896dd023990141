"""Many curves from one file, through the commands."""

import csv
import json
import subprocess
from collections import Counter

import numpy as np
import pandas as pd
import polysweep
import pytest
from commands import BIN, EXAMPLE, ROOT, call, contents, environment
from polysweep.cli.app import app
from polysweep.data import lot as lot_rows
from polysweep.errors import InputError
from test_groups import FAULTS, faulty_lot, lot
from test_reports import PHONE, visit  # noqa: F401 - a fixture
from typer.testing import CliRunner

SENSORS = ROOT / "docs/examples/sensors.csv"
FLAGGED = 3  # the exit status
HOSTILE = "=1+1</script><img src=x onerror=alert(1)>$x_$"


def fit(*words):
    return CliRunner().invoke(app, ["fit", *map(str, words)], catch_exceptions=False)


def models(*words):
    lines = map(json.loads, fit(*words, "--json").stdout.splitlines())
    return {line["group"]: {key: line[key] for key in list(line)[2:]} for line in lines}


def saved(rows, path):
    rows.to_csv(path, index=False)
    return path


def run(*words):
    command = [BIN / "polysweep", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=900)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--degree 2",
        "--degree 2 --ln-lambda -3 --through-origin",
        "--sigma s --max-degree 1 --noise even",
        "--weight 1/x2 --x-range 2 9 --t-transform log",
        "--validation loo",
        "--max-error 0.5",
    ],
)
def test_each_group_gets_the_model_of_its_rows_alone(options, tmp_path):
    rows = lot(1, groups=3).assign(s=0.05).sample(frac=1, random_state=0)
    rows.loc[5, "t"] *= 10
    words = ["--x", "x", "--t", "t", *options.split()]
    found = models(saved(rows, tmp_path / "lot.csv"), "--by", "id", *words)
    assert list(found) == list(rows.id.unique())
    for name, own in rows.groupby("id"):
        alone = json.loads(fit(saved(own, tmp_path / "one.csv"), *words, "--json").stdout)
        if "range" not in options:
            lines = np.array(found[name]["set_aside_lines"], int)
            assert list(rows.index[lines - 2]) == list(own.index[alone["set_aside"]])
        for key in alone.keys() - {"checksum", "set_aside_lines", "ln_lambda"}:
            assert found[name][key] == alone[key], key


def test_long_and_wide_forms_give_the_same_models(tmp_path):
    rows = lot(2, groups=4).assign(id=lambda rows: "SN" + rows.id).drop(30)
    wide = rows.pivot(index="x", columns="id", values="t").reset_index()
    long = models(saved(rows, tmp_path / "long.csv"), "--by", "id")
    for name, model in models(saved(wide, tmp_path / "wide.csv"), "--t", "SN*").items():
        assert model["t_name"] == name
        assert model["checksum"] == long.pop(name)["checksum"]
    assert not long


def test_dates_count_from_each_groups_own_first(tmp_path):
    rows = lot(3, groups=2)
    rows["x"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(len(rows)) * 1009, "min")
    found = models(saved(rows, tmp_path / "lot.csv"), "--by", "id")["001"]
    alone = fit(saved(rows[rows.id == "001"][["x", "t"]], tmp_path / "one.csv"), "--json")
    assert found == json.loads(alone.stdout)


def test_rows_that_memory_cannot_hold_at_once_give_the_same_models(tmp_path, monkeypatch):
    rows = pd.concat([lot(4, groups=7, rows=12), lot(5, groups=1, rows=90).assign(id="long")])
    path = saved(rows.sample(frac=1, random_state=0), tmp_path / "lot.csv")
    at_once = models(path, "--by", "id")
    monkeypatch.setattr(lot_rows, "SMALL_ROWS", 30)
    assert models(path, "--by", "id") == at_once and len(at_once) == 8


def test_an_excluded_line_leaves_only_its_own_group():
    found = models(SENSORS, "--by", "sensor", "--exclude", 96)
    assert {name: m["excluded_lines"] for name, m in found.items() if m["excluded_lines"]} == {
        "009": [96]
    }
    assert found["009"]["set_aside"] == []
    with pytest.raises(InputError, match="Cannot exclude line 500"):
        fit(SENSORS, "--by", "sensor", "--exclude", 500)


def test_a_bad_cell_stops_only_its_group(tmp_path):
    rows = lot(6, groups=4).astype({"t": object})
    rows.loc[30, "t"] = "OVER"
    done = fit(saved(rows, tmp_path / "lot.csv"), "--by", "id")
    assert done.exit_code == FLAGGED
    assert "3 pass; 1 flagged: not fitted (001)." in done.stdout and "OVER" in done.stdout


def test_a_healthy_lot_exits_with_0_and_a_hopeless_one_fails(tmp_path):
    path = saved(lot(7, groups=5), tmp_path / "lot.csv")
    done = fit(path, "--by", "id")
    assert done.exit_code == 0 and "5 pass; none flagged." in done.stdout
    with pytest.raises(InputError, match="None of the 5 groups can be fitted"):
        fit(path, "--by", "id", "--degree", 30)
    with pytest.raises(InputError, match="--test is for one curve"):
        fit(path, "--by", "id", "--test", path)


def test_a_column_that_splits_a_file_is_named(tmp_path):
    rng, columns = np.random.default_rng(0), ("--x", "x", "--t", "t")
    rows = lot(8, groups=6).rename(columns={"id": "unit id"})
    rows["shift"] = rng.choice(["early", "late"], len(rows))
    rows["half"] = np.where(rows.x < 5, "low", "high")
    assert "--by 'unit id'" in fit(saved(rows, tmp_path / "lot.csv"), *columns).stdout
    rows["t"] = np.where(rows.x < 5, 0, 3) + rows.x + rng.normal(0, 0.05, len(rows))
    assert "--by" not in fit(saved(rows, tmp_path / "one.csv"), *columns).stdout
    assert "--by" not in fit(EXAMPLE, "--x", "load", "--t", "volts").stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lot")
    rows = faulty_lot(groups=250).replace({"id": {"013": HOSTILE}})
    done = run("run", saved(rows, folder / "lot.csv"), "--by", "id", "--out", folder / "out")
    assert done.returncode == FLAGGED, done.stderr
    return folder / "out", rows, done.stdout


def test_run_writes_a_row_and_a_model_for_each_group(built):
    out, rows, said = built
    assert "244 pass; 6 flagged: " in said
    with (out / "tables/groups.csv").open(encoding="utf-8") as file:
        table = {row["group"]: row for row in csv.DictReader(file)}
    faults = {f"'{HOSTILE}" if name == "013" else name: kind for name, kind in FAULTS.items()}
    flagged = {name: row["reason"] for name, row in table.items() if row["status"] == "flagged"}
    assert {name: reason.partition(":")[0] for name, reason in flagged.items()} == faults

    fits = polysweep.fit_groups(rows.x, rows.t, rows.id)
    frame = fits.to_frame()
    assert list(table["000"]) == list(frame)
    assert [row["reason"].split(" (line")[0] for row in table.values()] == list(frame.reason)
    assert table["017"]["reason"].endswith("(line 419)")
    assert [float(row["w1"] or "nan") for row in table.values()] == pytest.approx(
        list(frame.w1), rel=0, abs=0, nan_ok=True
    )
    assert polysweep.load(out, "017").weights.tolist() == fits["017"].weights.tolist()
    assert len((out / "models.jsonl").read_text().splitlines()) == 248


def test_a_group_column_given_by_position_is_remembered_by_name():
    first = fit(SENSORS, "--by", "1", "--degree", "1", "--json").stdout.splitlines()[0]
    assert json.loads(first)["group_by"] == "sensor"


def test_the_page_sorts_and_searches_its_table(built, visit):  # noqa: F811
    with visit(built[0], viewport={"width": 400, "height": 800}) as page:

        def column(number):
            return page.locator(f"#groups td:nth-child({number})").all_inner_texts()

        assert "244 pass" in page.inner_text(".finding")
        assert len(column(1)) == 200 and HOSTILE in column(1)[:6]
        page.click("#more")
        page.click("#groups th:nth-child(7)")
        gains = [float(cell) for cell in column(7) if cell]
        assert gains == sorted(gains) and len(gains) == 248
        page.fill("#find", "FLAT")
        assert sorted(column(1)) == ["007", "011"]


def test_the_table_of_groups_is_whole_on_a_phone_and_on_paper(built, visit, tool, tmp_path):  # noqa: F811
    with visit(built[0], viewport=PHONE) as page:
        assert page.locator("#groups").evaluate("box => box.scrollWidth <= box.clientWidth")
        page.pdf(path=tmp_path / "report.pdf", format="A4")
        cells = page.locator("#groups td:not(:first-child, :last-child)").all_text_contents()
    printed = call(tool("pdftotext"), "-layout", tmp_path / "report.pdf", "-")
    assert cells.count("pass") == 244
    assert not Counter(" ".join(cells).split()) - Counter(printed.split())


def test_a_folder_changes_from_one_curve_to_many_and_verifies(tmp_path):
    words = ("run", SENSORS, "--x", "kPa", "--t", "volts", "--out", tmp_path)
    assert "--by sensor" in run(*words).stdout
    assert run(*words, "--by", "sensor").returncode == FLAGGED
    assert {name.split(".")[0] for name in contents(tmp_path) if "/" not in name} == {
        "models",
        "report",
    }
    assert run("verify", tmp_path).returncode == 0
