"""`predict --file` and `invert --file`."""

import csv
import datetime
import io
import json
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import polysweep
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from commands import BIN, call, write_rows
from models import VERSION_1, fitted
from polysweep.cli.app import app
from polysweep.errors import InputError
from polysweep.fitting.model.model import Labels
from polysweep.render.exports import row_files
from polysweep.results.model_file import save_lot
from polysweep.scales import Days
from typer.testing import CliRunner

AMOUNTS = np.repeat([1.0, 2, 4, 8, 10], 2)
NOISE = np.cos(np.arange(10) ** 2) / 10
LINE = polysweep.fit(AMOUNTS, 3 * AMOUNTS + NOISE, 1).labelled(Labels("amount", "area"))
STEEP = polysweep.fit(AMOUNTS, 5 * AMOUNTS + NOISE, 2).labelled(Labels("amount", "area"))
IDS = ["007", "=1+1", "{=A1}", "-2+3", "@x", "<r><t>a</t></r>", 'a,"b"\nc', "温度", "1E5", "-5"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in a folder that holds LINE, and `rows` as rows.csv."""
    monkeypatch.chdir(tmp_path)
    polysweep.save(LINE, "model.json")

    def command(words, rows=None):
        if rows is not None:
            (tmp_path / "rows.csv").write_text(rows, "utf-8")
        done = CliRunner().invoke(app, words.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return command


def columns(text, separator=","):
    names, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def numbers(cells):
    return [float(cell) if cell else None for cell in cells]


def test_each_row_keeps_its_place_and_its_cells(run):
    rows = "id,amount,t,note\n007,1.50,a,\n7,,b,lost\n7,12,c,\n8,<0.1,d,\n9,NA,e,\n"
    found = columns(run("predict . --file rows.csv --level 0.9 --out -", rows))
    assert {name: found[name] for name in columns(rows)} == columns(rows)
    assert found["flag"] == ["", "missing", "extrapolated", "not a number", "missing"]
    expected = LINE.intervals([1.5, 12], 0.9).to_frame().rename(columns={"t": "t_2"})
    assert list(found)[4:-1] == list(expected)[1:-1]
    for name in list(found)[4:-1]:
        assert numbers(found[name]) == [expected[name][0], None, expected[name][1], None, None]


def test_no_root_and_several_roots_are_flags(run):
    arch = polysweep.fit(
        range(7), np.array([0, 5, 8, 9, 8, 5, 0]) + NOISE[:7] / 9, 2, x_range=(0, 5)
    )
    polysweep.save(arch, "arch.json")
    rows = "t\n2\n8\n99\n-1\n-999\n"
    found = columns(run("invert arch.json --file rows.csv --missing -999 --out -", rows))
    assert found["flag"] == ["", "several roots", "out of range", "out of range", "missing"]
    ((_, x, (low, high)),) = arch.invert(2)
    for name, value in {"x": x, "low": low, "high": high}.items():
        assert numbers(found[name]) == [value, None, None, None, None]
    found = columns(run("invert arch.json rows.csv --extrapolate --out -"))
    assert found["flag"][:4] == ["", "several roots", "out of range", "several roots"]
    found = columns(run("invert . rows.csv --extrapolate --out -"))
    assert found["flag"][0] == "extrapolated" and LINE(float(found["x"][0])) == pytest.approx(2)


def test_an_x_without_a_logarithm_and_an_interval_without_an_end(run):
    polysweep.save(fitted("thermistor"), "log.json")
    found = columns(run("predict log.json rows.csv --out -", "x\n0\n1000\n-3\n"))
    assert found["flag"] == ["out of range", "", "out of range"] and found["t"][::2] == ["", ""]
    polysweep.save(polysweep.fit(range(5), [0, 3, -2, 4, 1], 1), "flat.json")
    found = columns(run("invert flat.json rows.csv --out -", "t\n1.2\n"))
    assert (found["flag"], found["low"], numbers(found["x"])) == (["unbounded"], [""], [2])


def test_replicates_are_averaged_wherever_they_stand(run):
    rows = (
        "id,vial,site,area\n07,1,n,10\n7,2,s,20\n07,3,n,10.25\n07,4,n,\nc,5,w,\n"
        ",6,w,5\n,7,w,6\nd,8,e,29\nd,9,e,OVER\n"
    )
    found = columns(run("invert . --file rows.csv --by id --out -", rows))
    assert list(found) == ["id", "site", "area", "n", "x", "low", "high", "flag"]
    assert (found["id"], found["n"]) == (["07", "7", "c", "", "", "d"], list("210111"))
    assert found["flag"] == ["", "", "missing", "", "", "replicate not a number"]
    (mean,), (single,) = LINE.invert(10.125, replicates=2), LINE.invert(10.125)
    assert [float(found[name][0]) for name in ("area", "x", "low")] == [
        10.125,
        mean.x,
        mean.interval[0],
    ]
    assert mean.interval[0] > single.interval[0]


def test_a_code_among_replicates_does_not_pass_unseen(run):
    rows = "id,area\na,20\na,20.1\na,-1\nb,20\nb,20.3\n"
    found = columns(run("invert . rows.csv --by id --out -", rows))
    assert found["flag"] == ["replicates disagree", ""]
    assert columns(run("invert . rows.csv --by id --missing -1 --out -"))["flag"] == ["", ""]


def test_replicates_of_a_logarithm_take_their_geometric_mean(run):
    polysweep.save(fitted("power law"), "power.json")
    found = columns(run("invert power.json rows.csv --by id --out -", "id,t\na,10\na,40\n"))
    assert numbers(found["t"]) == pytest.approx([20])


def write_ids():
    pyarrow.csv.write_csv(
        pa.table({"=id": IDS, "mass": [-0.5] * 10, "area": np.arange(10, 20)}), "rows.csv"
    )


def test_text_stays_text_in_a_workbook(run, tmp_path):
    write_ids()
    run("invert . rows.csv --out out.xlsx")
    header, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    assert [(row[0].value, row[0].data_type) for row in (header, *rows)] == [
        (text, "s") for text in ("=id", *IDS)
    ]
    assert [cell.value for cell in rows[0][1:4]] == pytest.approx([-0.5, 10, LINE.invert(10)[0].x])
    run("invert . rows.csv --out again.xlsx")
    assert (tmp_path / "out.xlsx").read_bytes() == (tmp_path / "again.xlsx").read_bytes()


def test_a_sheet_comes_back_with_its_numbers_words_and_times(run):
    rows = [("id", "when", "area"), ("007", datetime.time(9, 30), 10.5), ("8", None, "n.d.")]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("rows.xlsx")
    run("invert . rows.xlsx --out out.xlsx")
    _, first, second = openpyxl.load_workbook("out.xlsx").active.values
    assert (first[:3], second[:3]) == (("007", "9:30:00", 10.5), rows[2])


def test_no_cell_of_a_csv_is_a_formula(run):
    write_ids()
    found = columns(run("invert . rows.csv --out -"))
    disarmed = ["'" + text if text in ("=1+1", "-2+3", "@x") else text for text in IDS]
    assert (found["'=id"], found["mass"][0]) == (disarmed, "-0.5")


def test_parquet_gets_numbers_for_numbers_and_text_for_ids(run):
    rows = "id,long,well,count,area\n007,12345678901234567,12E3,1,10\n8,2,1,,11.5\n"
    run("invert . rows.csv --out out.parquet", rows)
    assert pq.read_table("out.parquet").drop_columns(["x", "low", "high"]).to_pydict() == {
        "id": ["007", "8"],
        "long": ["12345678901234567", "2"],
        "well": ["12E3", "1"],
        "count": [1, None],
        "area": [10, 11.5],
        "flag": ["", ""],
    }


def test_typed_columns_go_to_every_format(run):
    moments = [datetime.datetime(2024, 1, 2, 3, 4), datetime.datetime(1850, 1, 1)]
    table = pa.table(
        {
            "serial": [2**60 + 1, 5],
            "when": moments,
            "zoned": pa.array(moments, pa.timestamp("ms", "UTC")),
            "tags": [["a"], None],
            "kind": pa.array(["=a", "b"]).dictionary_encode(),
            "good": [True, None],
            "amount": [2.0, float("nan")],
            "view": pa.array(["v", "v"], pa.string_view()),
        }
    )
    pq.write_table(table, "rows.parquet")
    for suffix in ("parquet", "xlsx"):
        run(f"predict . rows.parquet --out out.{suffix}")
    assert (
        pq.read_table("out.parquet")
        .select(range(6))
        .equals(pq.read_table("rows.parquet").select(range(6)))
    )
    _, first, second = openpyxl.load_workbook("out.xlsx").active.values
    assert first[:2] == (str(2**60 + 1), moments[0]) and first[3:7] == ("['a']", "=a", True, 2)
    assert second[1].startswith("1850-01-01") and second[-1] == "missing"
    assert columns(run("predict . rows.parquet --out -"))["kind"] == ["'=a", "b"]
    assert columns(run("invert . rows.parquet --t amount --by view --out -"))["view"] == ["v"]


def test_a_file_with_decimal_commas_is_answered_in_kind(run):
    found = columns(run("invert . rows.csv --out -", "id;area\na,b;10,5\nc;12\n"), ";")
    assert (found["id"], found["area"]) == (["a,b", "c"], ["10,5", "12"])
    assert found["x"][0] == repr(LINE.invert(10.5)[0].x).replace(".", ",")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rows.csv --out rows.csv --overwrite", "would change the input"),
        ("rows.csv --out link.csv --overwrite", "would change the input"),
        ("parts --out parts/new.parquet", "would change the input"),
        ("rows.csv --out old.csv", "add --overwrite"),
        ("rows.csv --out old.csv --overwrite --level 2", "level must"),
        ("rows.csv --out new.txt", "must end in .csv"),
        ("rows.csv --out new.csv --json", "Leave one"),
        ("rows.csv --group-column id", "this is one"),
        ("rows.csv --by sample", "sample"),
        ("10 --out new.csv", "--out needs --file"),
        ("--file absent.csv --out new.csv", "absent.csv"),
        ("rows.csv --otu new.csv", "no option --otu"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_a_refusal_changes_no_file(run, tmp_path, words, message):
    write_rows(tmp_path / "rows.csv", "id,area", "ab", [10, 11])
    (tmp_path / "link.csv").symlink_to("rows.csv")
    (tmp_path / "old.csv").write_text("mine")
    (tmp_path / "parts").mkdir()
    pq.write_table(pa.table({"area": [10.0]}), "parts/0.parquet")

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    with pytest.raises(InputError, match=message):
        run(f"invert . {words}")
    assert files() == before


def test_overwriting_on_request_and_what_is_said(run, tmp_path):
    (tmp_path / "out.csv").write_text("mine")
    said = run("invert . rows.csv --out out.csv --overwrite", "id,area\na,10\nb,99\nc,\n")
    assert "Wrote 3 rows to out.csv. Flagged: 1 missing, 1 out of range." in said
    assert (tmp_path / "out.csv").read_text() == run("invert . rows.csv --out -")


def test_more_rows_than_a_sheet_holds_are_refused(run, tmp_path, monkeypatch):
    monkeypatch.setattr(row_files, "_SHEET_ROWS", 3)
    with pytest.raises(InputError, match="A sheet holds at most"):
        run("invert . rows.csv --out out.xlsx", "area\n10\n11\n12\n")
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("first", ["007,", "blank,", "007,about 12", "blank,NA", "S1,<0.5"])
@pytest.mark.parametrize("ids", ["bc", "23"])
def test_a_first_row_without_a_reading_keeps_its_place(run, first, ids):
    rows = f"id,amount\n{first}\n{ids[0]},2.5\n{ids[1]},4\n"
    found = columns(run("predict . rows.csv --out -", rows))
    assert found["id"] == [first.split(",")[0], *ids]
    assert numbers(found["t"]) == [None, LINE(2.5), LINE(4)]


def test_json_has_a_line_for_each_row(run):
    lines = run("predict . rows.csv --json", "id,amount\na,2\nb,\n").splitlines()
    assert lines[0] == run("predict . 2 --json").strip() and json.loads(lines[1])["t"] is None
    (line,) = run("invert . rows.csv --by id --json", "id,area\na,9.875\na,10.125\n").splitlines()
    alone = json.loads(run("invert . 10 --replicates 2 --extrapolate --json"))
    assert json.loads(line) == alone | {"sample": "a", "n": 2, "flag": ""}


def test_a_dead_sensor_does_not_stop_a_lot_being_inverted(run):
    save_lot([("a", LINE), ("dead", polysweep.fit([1, 2, 3], [5, 5, 5], 0))], "models.jsonl")
    found = columns(run("invert . rows.csv --out -", "group,area\ndead,5\na,20\n"))
    assert found["flag"] == ["no curve", ""]


def test_each_row_of_a_lot_takes_its_own_curve(run):
    save_lot([("007", LINE), ("7", STEEP)], "models.jsonl", by="sensor")
    rows = "sensor,id,area\n7,a,20\n007,a,20\n8,a,20\n,b,20\n7,a,22\n"
    found = columns(run("invert . rows.csv --out -", rows))
    expected = [STEEP.invert(20)[0].x, LINE.invert(20)[0].x, None, None, STEEP.invert(22)[0].x]
    assert numbers(found["x"]) == expected and found["flag"][2:4] == ["no curve"] * 2
    found = columns(run("invert . rows.csv --by id --out -"))
    assert (found["sensor"], found["n"]) == (["7", "007", "8", ""], list("2111"))
    assert float(found["low"][0]) == STEEP.invert(21, replicates=2)[0].interval[0]

    found = columns(run("predict . rows.csv --group-column unit --out -", "unit,amount\n7,2\n"))
    assert numbers(found["t"]) == [STEEP(2)]
    with pytest.raises(InputError, match=r"'sensor' matches none.*with --group\."):
        run("predict . rows.csv")
    assert numbers(columns(run("predict . rows.csv --group 007 --out -"))["t"]) == [LINE(2)]


@pytest.mark.parametrize("words", ["predict {} 2", "invert {} 9", "limits {}", "export {} --to c"])
def test_a_group_of_a_lot_is_as_its_model_alone(run, words):
    save_lot([("7", STEEP), ("007", LINE)], "models.jsonl")
    assert run(words.format("models.jsonl --group 007")) == run(words.format("model.json"))


def test_dates_in_a_lot_count_from_each_groups_origin(run):
    early = polysweep.load(VERSION_1)
    late = replace(early, x_scale=Days("2024-03-01T06:00"))
    save_lot([("a", early), ("b", late)], "models.jsonl")
    rows = "group,day\na,2024-01-04 00:00\nb,2024-03-04 06:00\n"
    found = columns(run("predict . rows.csv --out -", rows))
    assert (numbers(found["t"]), found["flag"]) == ([early(3)] * 2, ["", ""])
    found = columns(run("invert . rows.csv --out -", "group,t\na,2.4\nb,2.4\nb,99\n"))
    assert found["x"] == ["2024-01-03 00:00:00", "2024-03-03 06:00:00", ""]


_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak // 1024 if sys.platform == "darwin" else peak)
"""


def test_a_million_rows_stay_aligned_in_little_memory(run):
    x = np.random.default_rng(0).uniform(0, 11, 10**6)
    pyarrow.csv.write_csv(pa.table({"id": np.arange(x.size), "amount": x}), "rows.csv")
    words = BIN / "polysweep", "predict", ".", "rows.csv", "--out", "out.csv"
    assert int(call(sys.executable, "-c", _PEAK_KIB, *words)) < 400 * 1024
    found = pyarrow.csv.read_csv("out.csv")
    assert np.array_equal(found["id"], np.arange(x.size)) and np.array_equal(found["t"], LINE(x))


@pytest.mark.parametrize("command", ["predict", "invert"])
def test_the_terminal_shows_the_files_other_columns(run, command):
    printed = run(f"{command} . --file rows.csv", "vial,amount,area\nA7,2,6\nB9,,\n")
    header, first, second = map(str.split, printed.splitlines())
    assert header[:3] == ["vial", "amount", "area"] and second == ["B9", "missing"]
    assert float(first[3]) == pytest.approx(6 if command == "predict" else 2, rel=0.02)
