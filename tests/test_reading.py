"""The file reader: formats, layouts, spellings, missing cells, dates and refusals."""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from polysweep.data.reading import Reading, ReadOptions, chunks, parse_x, scan, workbook
from polysweep.data.store import read_record, write_record
from polysweep.errors import InputError
from polysweep.study.formats import is_parquet, parts


def read(source, origin=None, **options):
    """The reading and the columns, as lists, of a path or of a file's contents."""
    with tempfile.TemporaryDirectory() as folder:
        path, spool = source, Path(folder, "spool")
        if not isinstance(source, Path):
            path = Path(folder, "data.csv")
            path.write_bytes(source.encode() if isinstance(source, str) else source)
        reading = scan(path, ReadOptions(**options), spool, origin=origin)
        assert spool.exists() != is_parquet(path)
        write_record(Path(folder, "json"), reading)
        reading = read_record(Path(folder, "json"), Reading)
        columns = zip(*chunks(path, spool, reading), strict=True)
        return reading, *(np.concatenate(c).tolist() for c in columns if c[0] is not None)


def refusal(source, **options):
    with pytest.raises(InputError) as error:
        read(source, **options)
    return str(error.value)


def pairs(x, t):
    return "x,t\n" + "".join(f"{a},{b}\n" for a, b in zip(x, t, strict=True))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1.5,2\n3,-4.25", "x t"),
        ("a;b\r\n1,5;2\r\n3;-4,25\r\n;\r\n", "a b"),
        ("a\tb\r1.5\t2\r3\t-4.25\r", "a b"),
        ("a\tb\n1.5\t\t2\n3\t-4.25\n", "a b"),
        ("  1,5   2 # first\n\n\t3  -4,25  \n", "x t"),
        ('"a" "b"\n"1" 1.5 2\n"2" 3 -4.25\n', "a b"),
        (",a,b\n0,1.5,2\n1,3,-4.25\n", "a b"),
        (",0,1\n0,1.5,2\n1,3,-4.25\n", "0 1"),
        ('# say "hi\nTitle\n\na, b\n(s), (V)\n1.5, 2\n# 7,7\n3, −4.25\n', "a b"),
        ("Operator,Bob\nSamples,2\n\na,b\ns,mV\n1.5,2,\n3,-4.25,\n", "a b"),
        ('sep=;\na;note;b\n1.5;"two\nlines; 5";2\n3;a 5" pipe;-4.25\n', "a b"),
        ("% run 7\n1.5 2\n% 7 7\n3 -4.25\n", "x t"),
        ("y x\n2 1.5\n-4.25 3\n", "x y"),
        ("# y x\n2 1.5\n-4.25 3\n", "x y"),
        ("a|b\n15D-1|2.\n+3|-425e-2\n", "a b"),
    ],
)
def test_layouts(text, names):
    reading, x, t = read(text)
    assert (x, t, reading.rows_dropped) == ([1.5, 3], [2, -4.25], 0)
    assert [reading.x_name, reading.t_name] == names.split()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(encoding, pack):
    reading, x, t = read(pack("é,T (°C)\n1,2\n3,4\n".encode(encoding)))
    assert (reading.x_name, reading.t_name, x, t) == ("é", "T (°C)", [1, 3], [2, 4])


@pytest.mark.parametrize(
    ("text", "t"),
    [
        ("1;1.234,5\n2;1.000\n", [1234.5, 1000]),
        ('1,"1,234"\n2,2.5\n', [1234, 2.5]),
        ("1;1,234\n2;0,500\n", [1.234, 0.5]),
        ("1;1 234\n2;5\n", [1234, 5]),
        ("1;1.234\n2;2.345\n", [1.234, 2.345]),
        ("1;1,234\n" * 700 + "2;2,5\n", [1.234] * 700 + [2.5]),
        ("1;7\n" * 700 + "2;2,5\n", [7] * 700 + [2.5]),
    ],
    ids=range(7),
)
def test_decimal_marks_and_grouping(text, t):
    assert read(text)[2] == t


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("x,t\n1O,2O\n3,4\n5,6\n", {}, "line 2"),
        ("x,t\n1;2\n3,4\n5,6\n", {}, "line 2"),
        ("1,abc\n3,4\n5,6\n", {}, "line 1"),
        ("a,b,c\n1,bad,2\n3,bad,4\n5,6,7\n", {}, "1 'a', 2 'b', 3 'c'. Choose with --x and --t"),
        ("x,t\n1,2\n3,-inf\n", {}, "line 3, column 't': '-inf' is not finite"),
        ("x,t\n1,5,2,5\n3,5,4,5\n", {}, "line 2 has 4 cells"),
        ("1 2 3\n4 5\n6 7 8\n", {"x": "1", "t": "2"}, "line 2 has 2 cells"),
        ('x,t,n\n1,2,"a\n3,4,b\n5,6,c\n', {}, "line 2 is malformed"),
        ("x;t\n1;1.500\n2;250\n", {}, "'1.500' may have a decimal mark"),
        ("x;t\n1,5;2,5\n2,5;3.5\n", {}, "line 3"),
        ("x,t\n01/02/2024,1\n01/03/2024,2\n", {}, "--date-order"),
        ("x,t\n2024-02-28,1\n2024-02-30,2\n", {}, "line 3"),
        ("x,t,s\n1,2,1\n3,4,0\n", {"sigma": "s"}, "line 3"),
        ("x,t\n1,2\n", {"x": "z"}, "--x 'z' matches none of the columns 1 'x', 2 't'"),
        ("a,a,b\n1,2,3\n", {"x": "a"}, "more than one"),
        ("x,t\n1,2\n", {"x": "1", "t": "X"}, "twice"),
        ("x,t\n1,2\n", {"sheet": "a"}, "--sheet"),
        ("x,t\n1,NA\nNA,2\n", {}, "no row has a value"),
        ("x\n1\n2\n", {}, "too few columns"),
        ("x,t\n", {}, "no rows"),
        ("", {}, "no rows"),
        (gzip.compress(b"1,2\n" * 999, mtime=0)[:-12], {}, "cut short"),
        (b"PK\x03\x04 broken", {}, "damaged"),
        (b"PAR1 broken", {}, "damaged"),
    ],
)
def test_refusals_name_file_and_cause(text, options, words):
    message = refusal(text, **options)
    assert message.startswith("data.csv")
    assert words in message


def test_long_lines_are_refused():
    assert "1 MiB" in refusal(gzip.compress(b"1" * 2**24, 1))
    assert "1 MiB" in refusal("1,2\n" * 10**6 + "3," + "4" * 2**20 + "\n5,6\n")


def test_paths_that_hold_no_data(tmp_path):
    assert "Check the path" in refusal(tmp_path / "absent.csv")
    assert "no rows" in refusal(tmp_path)


def test_failure_to_write_the_spool_is_not_the_users_fault(tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n")
    with pytest.raises(OSError, match="absent"):
        scan(tmp_path / "a.csv", ReadOptions(), tmp_path / "absent" / "spool")


def test_choosing_columns():
    text = "a,A,1,sd\n1,2,3,4\n"
    assert read(text, x="A", t="1", sigma="SD")[1:] == ([2], [3], [4])
    assert read(text, x="4", t="a")[1:] == ([4], [1])
    assert read("a,b\n1,2\n", t="a")[1:] == ([2], [1])
    assert read("age,2020\n1,2\n", x="age")[1:] == ([1], [2])
    assert read("1 2 3\n", sigma="3")[1:] == ([1], [2], [3])


def test_missing_cells_are_counted_and_empty_rows_are_not():
    text = "x,t,n\nNA,NA,\n1,2,a\n\n,,\n,,b\n#N/A,1,\n2,?,\n3,***,\n4,NaN,\n5,-,\n6,7.0,\n8,9\n"
    for variant in (text, text.replace("8,9", "8,9,")):  # One ragged, one regular.
        reading, x, _ = read(variant, missing=("-", "7"))
        assert (x, reading.dropped_lines) == ([1, 8], [2, 6, 7, 8, 9, 10, 11, 12])
        assert "2 rows used, 7 dropped for a missing value (lines 2, 7," in reading.describe()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", [",", "   "])
def test_many_blocks_keep_every_bit_and_line_number(separator, end):
    x, t = np.random.default_rng(0).normal(size=(2, 90_000)).tolist()
    lines = [f"{a!r}{separator}{b!r}" for a, b in zip(x, t, strict=True)]
    for line, text in [(30_000, "# 1,2"), (40_000, ""), (80_000, f"1{separator}NA")]:
        lines.insert(line - 1, text)
    reading, *columns = read(end.join(lines))
    assert (columns, reading.dropped_lines) == ([x, t], [80_000])
    assert "line 90004," in refusal(end.join([*lines, f"1{separator}oops"]))


def test_quoted_line_breaks_across_blocks():
    text = "x,t,note\n" + ('1,2,"' + "words\n" * 40 + '"\n') * 9000 + "3,NA,\n"
    reading, *_ = read(text)
    assert (reading.rows_used, reading.dropped_lines) == (9000, [9000 * 41 + 2])


def test_same_spool_on_any_number_of_threads_and_without_pandas(tmp_path):
    (tmp_path / "a.csv").write_text(pairs(range(300_000), range(300_000)) + "1,NA\n")
    program = """
import os, pathlib, pyarrow
from polysweep.startup import travel_light
travel_light()
from polysweep.data.reading import ReadOptions, scan
for threads in (1, 4):
    pyarrow.set_cpu_count(threads)
    os.environ["POLYSWEEP_THREADS"] = str(threads)
    scan(pathlib.Path("a.csv"), ReadOptions(), pathlib.Path(str(threads)))
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "4").read_bytes()


@pytest.mark.parametrize(
    ("later", "earlier", "days"),
    [
        ("2024-01-14", "2024-01-02", 12),
        ("2024/1/14 12:00", "2024/1/2", 12.5),
        ("14.01.2024", "02.01.2024", 12),
        ("1/14/24 6:00 PM", "1/2/24 12:00 AM", 12.75),
        ("14-Jan-2024", '"January 2, 2024"', 12),
        ("2024-01-14T05:30:00+05:30", "2024-01-02T00:00:00Z", 12),
        ("2024-01-13 23:30 -0030", "2024-01-02", 12),
    ],
)
def test_dates_count_days_from_the_earliest_used(later, earlier, days):
    reading, x, _ = read(f"when,t\n{later},1\n{earlier},2\n1999-01-01,NA\n")
    assert (x, reading.x_origin) == ([days, 0], "2024-01-02")


def test_date_order_and_origin():
    text = "01/02/2024,1\n01/03/2024,2\n"
    assert read(text, date_order="dmy")[1] == [0, 29]
    assert read(text, date_order="mdy", origin="2024-01-01")[1] == [1, 2]
    assert read(text * 50_000 + "01/13/2024,3\n")[1][-2:] == [1, 11]


def test_typed_values():
    assert parse_x(["-1e3", "2024-01-03", "2/1/2024"], "2024-01-01", "dmy").tolist() == [-1e3, 2, 1]
    for value in ["abc", "nan", "1e999", "", "2024-13-01", "2/1/2024", "1,234"]:
        with pytest.raises(InputError, match=r"^(?!row|line).*'"):
            parse_x([value], "2024-01-01")


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([1, -999, 3, -999, 5], "-999"),
        ([*range(400, 2200), -200, -200], "-200"),
        ([*range(50), 9999, 9999], "9999"),
        ([*range(50), -999, -999], "-999"),
        ([*range(350, 360), -1, -1], "-1"),
    ],
)
def test_sentinels_stop_in_either_column_and_any_order(values, code):
    other = range(len(values))
    for text in (pairs(other, values), pairs(sorted(values), other), pairs(other, values[::-1])):
        assert f"--missing {code}," in refusal(text)
        assert read(text, missing=(code,))[0].rows_dropped == 2
        assert read(text, missing=("none",))[0].rows_dropped == 0


@pytest.mark.parametrize(
    "values",
    [
        [0] * 30 + [350, 351, 352, 353],
        [*range(900, 999, 7)] + [999] * 20,
        [1, 2, 3, 4] + [255] * 9,
        [0, 1, 10, 100, 1000] * 3,
        [-200, -100, 0, 100] * 3,
        [-200, -20, -2] * 3,
        [-200, 0, 1, 2, 5, 10, 20, 50, 100, 200] * 3,
        [-200, 200] * 3,
    ],
)
def test_real_readings_are_no_sentinels(values):
    assert read(pairs(values, values))[1] == values


def test_parquet_is_read_in_place(tmp_path):
    path = tmp_path / "data"
    columns = {
        "__index_level_0__": [5, 6, 7, 8],
        "when": pa.array([7200, 0, 3600, 86400], pa.timestamp("s", "Asia/Tokyo")),
        "level": pa.array([1, -99.99, -99.99, None], pa.float32()),
        "name": list("abcd"),
    }
    pq.write_table(pa.table(columns), path)
    assert "--missing -99.99," in refusal(path)
    reading, x, t = read(path, missing=("-99.99",))
    assert (x, t, reading.dropped_lines) == ([0], [1], [2, 3, 4])
    assert reading.x_origin == "1970-01-01T02:00:00"
    assert "row 1, column 'name'" in refusal(path, x="when", t="name")


def test_folder_of_parts(tmp_path):
    pq.write_table(pa.table({"t": [4.0, None], "x": [3, 5]}), tmp_path / "b.parquet")
    pq.write_table(pa.table({"x": [1], "t": ["2,5"]}), tmp_path / "a.parquet")
    for name in ("_SUCCESS", ".a.crc"):
        (tmp_path / name).touch()
    assert [part.name for part in parts(tmp_path)] == ["a.parquet", "b.parquet"]
    reading, x, t = read(tmp_path)
    assert (x, t, reading.dropped_lines) == ([1, 3], [2.5, 4], [3])
    pq.write_table(pa.table({"x": [1]}), tmp_path / "c.parquet")
    assert "c.parquet" in refusal(tmp_path)


def test_formats_need_no_heavy_import():
    program = (
        "import sys, polysweep.study.formats; assert not {'numpy', 'pyarrow'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_workbooks(tmp_path, monkeypatch):
    path, book = tmp_path / "book.xlsx", Workbook()
    book.active.append(["Notes of", 2024])
    sheet = book.create_sheet("Data")
    for line, row in enumerate([("a", "b"), (1, 2.125), (2, "#N/A"), (3, 0.1 + 0.7)], 3):
        sheet[f"C{line}"], sheet[f"D{line}"] = row
    book.create_sheet("Empty")
    book.save(path)
    reading, x, t = read(path)
    assert (x, t, reading.dropped_lines) == ([1, 3], [2.125, 0.1 + 0.7], [5])
    assert read(path, x="4", t="3")[2] == [1, 3]
    book.copy_worksheet(sheet)
    book.save(path)
    assert "--sheet from 'Data', 'Data Copy'" in refusal(path)
    assert read(path, sheet="data copy")[1] == [1, 3]
    sheet["XFD1048576"] = 1
    book.save(path)
    assert "far-away cells" in refusal(path)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks" in refusal(path)


REAL_FILES = [
    ("Auto.csv", "horsepower", "mpg", None, 392, [56.9000997, -0.46618963, 0.0012305361]),
    ("co2_mm_mlo.txt", "3", "4", "-99.99", 712, [46877.9627, -48.3473678, 0.0125465256]),
    ("GLB.Ts+dSST.csv", "Year", "J-D", None, 139, [317.853042, -0.333598250, 8.74597266e-5]),
    ("dowjones.csv", None, None, None, 649, [197.776285, -0.0459835743, 4.21130121e-6]),
    ("billups2002.xlsx", "Age (Ma)", "d18O", None, 95, [3.83269071, -0.174172012, 0.00374980646]),
    (
        "AirQualityUCI.csv",
        "PT08.S2(NMHC)",
        "C6H6(GT)",
        "-200",
        8991,
        [-1.44017692, -0.00290277118, 1.49490425e-5],
    ),
]


@pytest.mark.parametrize(("name", "x", "t", "code", "rows", "weights"), REAL_FILES)
def test_real_files(reference, name, x, t, code, rows, weights):
    path = reference / "real" / name
    if code:
        assert f"--missing {code}," in refusal(path, x=x, t=t)
    reading, *columns = read(path, x=x, t=t, missing=(code,) if code else ())
    assert reading.rows_used == rows
    assert np.polyfit(*columns, 2)[::-1] == pytest.approx(weights, rel=1e-8)


def test_an_index_with_a_name_asks_for_the_columns(reference):
    assert "2 'times', 3 'accel'" in refusal(reference / "real" / "mcycle.csv")


@pytest.mark.parametrize("name", ["Filip", "NoInt2", "Norris", "Pontius", "Wampler5"])
def test_nist_files(reference, name):
    path = reference / "nist" / f"{name}.dat"
    t, x = np.loadtxt(path, skiprows=60, unpack=True).tolist()
    assert read(path)[1:] == (x, t)


PIECES = [*'012,,;\t  \n\n\r".-#e/x\0é', "NA", "1,2\n", "3 4\n", "2024-01-31", "1/2/2024", "inf"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_read_or_refused_with_a_cause(text):
    try:
        reading, x, t = read(text)
    except InputError as error:
        assert "cannot be read" not in str(error)  # That message is for damaged containers.
    else:
        assert len(x) == len(t) == reading.rows_used
        assert np.isfinite([x, t]).all()


FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(FLOATS, FLOATS), min_size=1), st.sampled_from(",;\t "), st.booleans())
def test_floats_survive_any_dialect(rows, separator, commas):
    text = "\n".join(f"{x:.16e}{separator}{t:.16e}" for x, t in rows)
    _, x, t = read(
        text.replace(".", ",") if commas and separator != "," else text, missing=("none",)
    )
    assert list(zip(x, t, strict=True)) == rows


@pytest.fixture(scope="module")
def containers(tmp_path_factory):
    folder, book = tmp_path_factory.mktemp("containers"), Workbook()
    book.active.append([1, 2])
    book.save(folder / "a")
    pq.write_table(pa.table({"x": [1.0], "t": [2.0]}), folder / "b")
    return [(folder / "a").read_bytes(), (folder / "b").read_bytes(), gzip.compress(b"1,2\n")]


@given(st.integers(0, 2), st.floats(0, 1), st.binary(max_size=4))
def test_damaged_containers_are_read_or_refused(containers, which, where, junk):
    data = containers[which]
    at = int(where * len(data))
    try:
        assert read(data[:at] + junk + data[at + 4 :])[0].rows_used == 1
    except InputError as error:
        assert str(error).startswith("data.csv")
