"""Files as instruments, loggers and spreadsheets write them."""

import datetime
import json
import subprocess
import zipfile

import pandas as pd
import pytest
from commands import BIN, ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from polysweep.cli.app import app
from polysweep.errors import InputError
from test_reading import read, refusal
from typer.testing import CliRunner

AWKWARD = ROOT / "tests/data/awkward"
CASES = json.loads((AWKWARD / "cases.json").read_text(encoding="utf-8"))
LEVELS = [f"{2 + n / 2:.2f}" for n in range(1, 13)]
BODY = "".join(f"{n},{level}\n" for n, level in enumerate(LEVELS, 1))
X, T = list(range(1, 13)), [float(level) for level in LEVELS]


def fit(*words):
    """What the command prints, or its message."""
    try:
        result = CliRunner().invoke(app, ["fit", *map(str, words)], catch_exceptions=False)
    except InputError as error:
        return False, str(error)
    return result.exit_code == 0, result.output


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_awkward_files(case):
    words = AWKWARD / case["file"], "--degree", "2", *case["args"]
    fitted, said = fit(*words)
    if not fitted or "stops_naming" in case:
        assert not fitted
        assert all(word in said for word in case.get("stops_naming") or case["or_stops_naming"])
        return
    assert all(word in said for word in case.get("says", []))
    if "weights" in case:
        model = json.loads(fit(*words, "--json")[1].splitlines()[-1])
        per_unit = 86_400 if case.get("x", "").startswith("days") and "in seconds" in said else 1
        weights = [weight * per_unit**power for power, weight in enumerate(model["weights"])]
        assert model["rows_used"] == case["rows_used"]
        assert weights == pytest.approx(case["weights"], rel=1e-8)


ABOVE = ["Run 7", "Operator,Bob", "Gain,2", "# 1,2", "", "Started: 2024-01-31 10:00"]
BELOW = ["Total,78,82.5", "Mean,6.5,5.25", "", "END", "Checked by,Ann", "# done"]
WITHIN = {  # and whether such a line counts as dropped
    "S0,NA,1.00": True,
    "S0,5,#DIV/0!": True,
    "": False,
    ",,": False,
    "# paused": False,
    "id,x,t": False,
}


@settings(max_examples=120)
@given(
    st.lists(st.sampled_from(ABOVE), max_size=4),
    st.dictionaries(st.integers(1, 11), st.sampled_from(list(WITHIN)), max_size=4),
    st.lists(st.sampled_from(BELOW), max_size=4, unique=True),
    st.sampled_from([12, 300, 499, 500, 2_100]),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_every_line_is_accounted_for_at_any_length(above, within, below, rows, separator, end):
    body = [f"S{n},{n},{n % 7}.50" for n in range(rows)]
    for from_the_end in sorted(within, reverse=True):
        body.insert(len(body) - from_the_end, within[from_the_end])
    lines = [*above, "id,x,t", *body, *below]
    reading, x, t = read("".join(line.replace(",", separator) + end for line in lines))
    assert (x, t) == (list(range(rows)), [n % 7 + 0.5 for n in range(rows)])
    dropped = [n for n, line in enumerate(lines, 1) if WITHIN.get(line) or line in BELOW[:2]]
    assert reading.dropped_lines == dropped
    assert (reading.rows_used, reading.rows_dropped) == (rows, len(dropped))
    assert reading.lines_outside == len(lines) - rows - len(dropped)
    assert f"{rows:,} rows used" in reading.describe()
    beyond_the_header = reading.lines_outside > 1
    assert ("outside" in reading.describe()) == beyond_the_header
    assert (f" {reading.lines_outside} lines outside" in reading.describe()) == beyond_the_header


@pytest.mark.parametrize("rows", [12, 300, 500, 150_000])
def test_a_total_and_an_empty_column_are_no_data_at_any_length(rows):
    body = "".join(f"S{n},{n},{n % 7},\n" for n in range(rows))
    sums = f",{sum(range(rows))},{sum(n % 7 for n in range(rows))},\n"
    reading, x, _ = read(f"id,x,t,note\n{body}Total{sums}")
    assert (len(x), reading.dropped_lines) == (rows, [rows + 2])
    assert f"--rows :{rows + 1}," in refusal(f"id,x,t,note\n{body}{sums}")
    assert "4 'note'" in refusal(f"id,x,t,note\n{body}S,1,2,3\n")


@pytest.mark.parametrize(
    "text",
    [
        "X,CH1,Start,Increment,\nSequence,Volt,-6e-3,1e-5\n" + BODY.replace("\n", ",\n"),
        f"##TITLE=a\n##NPOINTS=12\n##XYPOINTS=(XY..XY)\n{BODY}##END=\n",
        f"FIRSTX,800\nLASTX,200\nXYDATA\n{BODY}\n[Comments]\nBand,2 nm\n".replace(",", "\t"),
        f"Results\n,Max load,Modulus\n1,120.5,2000\n\nTravel,Load\n(mm),(N)\n{BODY}",
        f"x  t\n-- ---\n{BODY.replace(',', '  ')}------\n(12 rows)\n",
        "| x | t |\n|---|---|\n" + "".join(f"| {x} | {t} |\n" for x, t in zip(X, T, strict=True)),
        "".join(f"Temp: {x} C, Hum: {t} %\n" for x, t in zip(X, T, strict=True)),
        "id,x,t\n"
        + "".join(f"{'#' if x % 3 else 'A'}{x},{x},{t}\n" for x, t in zip(X, T, strict=True)),
        "x,t,n\n" + BODY.replace("\n", ',"a\n# b"\n'),
        f"x,t\n{BODY}13,1",
        ("x,t,code\n5n,14n,10s\n" + BODY.replace("\n", ",A\n")).replace(",", "\t"),
        '"x","t"\n' + "".join(f'"{x}",{x},{t}\n' for x, t in zip(X, T, strict=True)),
    ],
    ids=range(12),
)
def test_the_table_is_found(text):
    assert read(text)[1:] == (X, T)


def test_two_tables_ask_for_rows():
    text = f"a,b\n{BODY}\nc,d\n{BODY}"
    assert "lines 2 to 13 and 16 to 27. Choose with --rows 1:13 or --rows 15:27" in refusal(text)
    assert "--missing" not in refusal(text)
    reading, x, _ = read(text, rows="15:27")
    assert (reading.x_name, x, reading.lines_outside) == ("c", X, 15)


@pytest.mark.parametrize(
    ("cells", "x"),
    [
        ("23:59:50 00:00:00 00:00:20", [0, 10, 30]),
        ("11:00 11:30 12:00 12:30 1:00 1:30", [0, 1800, 3600, 5400, 7200, 9000]),
        ("0:00:10 13:00:00 25:00:00", [10, 46_800, 90_000]),
        ("20231231 20240101 20240301", [0, 1, 61]),
        ("202312 202401 202403", [0, 31, 91]),
        ("12/2023 01/2024 03/2024", [0, 31, 91]),
        ("13.04.21 14.04.21 13.05.21", [0, 1, 30]),
        ("13/01/68 13/01/69 13/01/70", [0, 366, 731]),
        ("Sun_Dec_31_12:00:00_2023 Mon_Jan__1_00:00:00_2024", [0, 0.5]),
        ("5% 10% 12.5%", [5, 10, 12.5]),
    ],
)
def test_spellings_of_x(cells, x):
    rows = (f"{cell.replace('_', ' ')},{n}.5\n" for n, cell in enumerate(cells.split()))
    assert read("date,t\n" + "".join(rows))[1] == x


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("d,t\n24/05/10,1\n24/05/11,2\n24/05/12,4\n", "--date-order dmy or ymd"),
        ("d,t\n2024-01-01 10:00 EST,1\n2024-01-02 10:00 EST,2\n", "line 2, column 'd'"),
        ("d,t\n1/1000,1\n1/2000,2\n1/4000,4\n", "'1/1000' is not a number"),
        ("c,t\n1 mV,1\n2 mV,2\n3 V,3\n", "line 4, column 'c': '3 V' lacks the 'mV'"),
        ("x\tt\n1\t7,870\n2\t8,120\n", "--decimal"),
        (f"x,t\n{BODY.replace('.', ',')}", "line 2 has 3 cells where the header has 2"),
        ("x,t\n1,900.5\n2,1,100.5\n3,1,300.5\n4,1,500.5\n", "line 3 has 3 cells"),
        (f"x,t\nca. 0.5,2\n{BODY}", "line 2, column 'x': 'ca. 0.5' is not a number"),
        (f"x,t\n{BODY}13,-999\n", "--missing -999,"),
    ],
)
def test_what_is_unclear_stops(text, words):
    assert words in refusal(text)


def test_decimal_settles_what_the_file_does_not():
    assert read("x;t\n1;7,870\n2;8,120\n")[2] == [7.87, 8.12]
    assert read("x\tt\n1\t7,870\n2\t8,120\n", decimal="comma")[2] == [7.87, 8.12]
    assert read("x\tt\n1\t7,870\n2\t8,120\n", decimal="point")[2] == [7870, 8120]


@pytest.mark.parametrize(
    ("encoding", "header"), [("cp1252", "€,Größe"), ("shift_jis", "時間,温度")]
)
def test_names_in_older_encodings(encoding, header):
    reading, *_ = read(f"{header}\n{BODY}".encode(encoding))
    assert f"{reading.x_name},{reading.t_name}" == header


def test_what_pandas_keeps_beside_the_columns_of_parquet(tmp_path):
    frame, path = pd.DataFrame({"a": [1.0, 2, 3], "b": [4.0, 5, 7]}), tmp_path / "data"
    frame.set_index("a").to_parquet(path)
    assert read(path)[1:] == ([1, 2, 3], [4, 5, 7])
    frame.set_axis(pd.RangeIndex(10, 40, 10, name="T")).to_parquet(path)
    assert "3 'T'" in refusal(path)
    assert read(path, x="T", t="b")[1] == [10, 20, 30]
    frame.assign(a=pd.to_timedelta([1, 2, 3], "min")).to_parquet(path)
    assert read(path)[1] == [60, 120, 180]
    frame.assign(k=[7, 8, 9]).to_parquet(tmp_path / "hive", partition_cols=["k"])
    assert "3 'k'" in refusal(tmp_path / "hive")
    assert read(tmp_path / "hive", x="k", t="b")[1:] == ([7, 8, 9], [4, 5, 7])


def test_hidden_sheets_and_unsaved_formulas(tmp_path):
    path, book = tmp_path / "book.xlsx", Workbook()
    for row in [("day", "t"), *((datetime.date(2024, 1, x), t) for x, t in zip(X, T, strict=True))]:
        book.active.append(row)
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(path)
    assert read(path)[1:] == (list(range(12)), T)
    book.active["B5"] = "=1+1"
    book.save(path)
    assert "row 5, column 't': '=…' is a formula with no saved value" in refusal(path)


def test_xls_and_ods(tmp_path):
    assert read(ROOT / "tests/data/merged-dates.xls")[1] == [0, 0, 1, 1, 2, 2]
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = (
        f"<table:table-row>{cell(x)}{cell(t)}</table:table-row>" for x, t in zip(X, T, strict=True)
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="A">{"".join(rows)}</table:table>'
        )
    assert read(tmp_path / "book.ods")[1:] == (X, T)


def test_standard_input_and_an_option_given_twice():
    def piped(*words):
        command = [BIN / "polysweep", "fit", "-", "--degree", "1", "--json", *words]
        return subprocess.run(command, input=BODY, capture_output=True, text=True)

    assert json.loads(piped().stdout)["weights"] == pytest.approx([2, 0.5])
    twice = piped("--x", "1", "--x", "2")
    assert twice.returncode and "--x" in twice.stderr
