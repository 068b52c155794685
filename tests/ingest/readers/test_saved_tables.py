"""Tables as people save them give what the clean file gives, or say why not."""

import csv
import gzip
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from saved_files import read

from earwitness.api.export.files import write_frame
from earwitness.ingest.readers import text
from earwitness.ingest.readers.standard import read_standard
from earwitness.store.errors import UserError

HEADER = ["listener", "stimulus_a", "stimulus_b", "response", "rt_ms"]
ROWS = [
    ["007", "Zoë 1", "NA", "same", 812.5],
    ["7", "a", "b", "different", None],
    ["NA", "b", "a", None, 1500],
]
CLEAN = ",".join(HEADER) + "\n007,Zoë 1,NA,same,812.5\n7,a,b,different,NA\nNA,b,a,,1500\n"


def cells(rows):
    return [list(row) for row in rows.frame.select(HEADER).rows()]


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("812.5", "812,5"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", "|"),
    "title and blank rows": "Pilot study, May\n\n,,,,\n" + CLEAN.replace("\n7", "\n\n , ,,,\n7") + "\n\n",
    "comments": "# exported\n" + CLEAN + "# end of session\n",
    "spaces": CLEAN.replace(",", " ,\xa0 "),
    "letter case": CLEAN.replace("stimulus_a", "Stimulus A")
    .replace("rt_ms", "RT-MS")
    .replace("same", "SAME"),
    "spaces around quotes": CLEAN.replace(",a,", ', "a" ,'),
    "thousands": CLEAN.replace("1500", '"1,500.0"'),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "joined files": CLEAN.replace("\nNA,b", "\n" + ",".join(HEADER) + "\nNA,b"),
    "accents as macOS writes them": CLEAN.replace("ë ", "e\u0308\xa0"),
    "a rule and totals": CLEAN.replace("\n007", "\n-,-,-,-,-\n007") + "Total,,,,2312.5\n",
    "no last line break": CLEAN.rstrip(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_table_reads_as_the_clean_one(tmp_path, form):
    assert cells(read(tmp_path, SAVED[form])) == ROWS


def test_other_containers_read_as_the_clean_table(tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    assert cells(read(tmp_path, gzip.compress(CLEAN.encode()), name="t.csv.gz")) == ROWS
    assert cells(read(tmp_path, json.dumps(records, indent=1), name="t.json")) == ROWS
    assert cells(read(tmp_path, "\n".join(map(json.dumps, records)), name="t.jsonl")) == ROWS
    pl.DataFrame(records).write_parquet(tmp_path / "t.parquet")
    assert cells(read_standard([tmp_path / "t.parquet"], "responses")) == ROWS


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items():
                sheet.write_row(number - 1, 1, row)
    return path


def test_a_workbook_is_read_from_the_sheet_with_the_table_and_keeps_its_row_numbers(tmp_path):
    data = {2: ["Pilot"], 4: HEADER, 5: ROWS[0], 7: [7, *ROWS[1][1:]], 8: ROWS[2]}
    rows = read_standard([workbook(tmp_path / "t.xlsx", Notes={1: ["Read me"]}, Data=data)], "responses")
    assert cells(rows) == ROWS
    assert rows.frame["_line"].to_list() == [5, 7, 8]
    with pytest.raises(UserError, match="several sheets that fit: 'May', 'June'"):
        read_standard([workbook(tmp_path / "two.xlsx", May=data, June=data)], "responses")


def test_errors_name_the_true_line_below_titles_blank_rows_and_cells_of_several_lines(tmp_path):
    content = 'Title\n\nlistener,trial,response,Note,RT ms\nL,t,same,"one\ntwo",1\n\nL,t,same,,slow\n'
    with pytest.raises(UserError, match=r"table.csv, line 7, column 'RT ms': 'slow' is not a finite number"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("separator", "numbers", "expected"),
    [
        (";", ["0,5", "1.234"], [0.5, 1234]),
        (";", ["1,234", "2,500"], [1.234, 2.5]),
        (",", ["1.234", "987"], [1.234, 987]),
        ("\t", ["1,234", "0.5"], [1234, 0.5]),
        (";", ["1 234,5", "−2", "1e3"], [1234.5, -2, 1000]),
        ("\t", ["1,234", "987"], None),
        (";", ["1.234", "987"], None),
    ],
)
def test_a_column_shows_its_decimal_mark_or_is_refused(tmp_path, separator, numbers, expected):
    lines = [("stimulus_a", "stimulus_b", "score"), *(("a", "b", number) for number in numbers)]
    content = "".join(separator.join(line) + "\n" for line in lines)
    if expected:
        assert read(tmp_path, content, "scores").frame["score"].to_list() == expected
        return
    with pytest.raises(UserError, match=r"line 2.*decimal mark or a thousands mark"):
        read(tmp_path, content, "scores")
    stated = 'decimal = "."' if "," in numbers[0] else 'decimal = ","'
    assert read(tmp_path, content, "scores", mapping=stated).frame["score"].to_list() == [1234, 987]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "is not text"),
        (CLEAN.replace("812.5", "812,5"), "line 2: this row has more than the 5 cells"),
        (CLEAN.replace("7,a", '7,"a'), "line 3: a quote"),
        (CLEAN[:-8], "line 4: the last row stops after 3 of 5"),
        (CLEAN.replace("812.5", "inf"), "'inf' is not a finite number"),
        (CLEAN.replace("same", "1"), "line 2, column 'response': '1' is not 'same' or 'different'"),
        (CLEAN.replace("same", "yes"), r"'yes' is not an answer.*\[answers\]"),
        (CLEAN.replace("rt_ms", "Response"), "more than one column called 'response'"),
        (CLEAN.replace("listener", "who"), "no column 'listener'.*earwitness inspect"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("kind", "content", "expected"),
    [
        ("trials", "007  u1\ttarget\n7 u2 nontarget \n", [("007", "u1", "same"), ("7", "u2", "different")]),
        (
            "trials",
            "1 a.wav b.wav\n0 a.wav c.wav\n",
            [("a.wav", "b.wav", "same"), ("a.wav", "c.wav", "different")],
        ),
        ("scores", "121 0024 -0.5\n121 0025 3\n", [("121", "0024", -0.5), ("121", "0025", 3)]),
        ("scores", "0.5 enrol test\n", [("enrol", "test", 0.5)]),
        ("scores", "a,b,0.25,target\n", [("a", "b", 0.25)]),
    ],
)
def test_lists_without_a_header_are_recognised(tmp_path, kind, content, expected):
    frame = read(tmp_path, content, kind, "list").frame
    assert (
        frame.select("stimulus_a", "stimulus_b", "score" if kind == "scores" else "truth").rows() == expected
    )


def test_a_list_that_could_be_read_two_ways_or_lacks_a_field_is_refused(tmp_path):
    with pytest.raises(UserError, match="more than one order"):
        read(tmp_path, "1 2 3\n4 5 6\n", "scores")
    with pytest.raises(UserError, match=r"line 3.*the other lines have 3 fields"):
        read(tmp_path, "a b 0.5\na c 0.1\na 0.2\n", "scores")


def test_files_beyond_the_limits_are_refused(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="nested more than 32"):
        read(tmp_path, '{"a":' * 100_000, name="t.json")
    with pytest.raises(UserError, match="more than 20,000 columns"):
        read(tmp_path, "listener" + ",x" * 30_000)
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "listener")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(UserError, match="spans more than 50,000,000 cells"):
        read_standard([tmp_path / "far.xlsx"], "responses")
    monkeypatch.setattr(text, "MAX_BYTES", 1024**2)
    with pytest.raises(UserError, match="holds more than 1 MB"):
        read(tmp_path, gzip.compress(b"a" * 2_000_000), name="t.csv.gz")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.json", "t.csv.gz"])
def test_a_damaged_container_gets_a_message(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("note", "nothing")
    for content in (b"", b"[{", (tmp_path / "other.zip").read_bytes()):
        with pytest.raises(UserError, match=name):
            read(tmp_path, content, name=name)


keys = st.text(st.sampled_from("ab07é語 ,;\t|\"'=+-@#.\n"), min_size=1, max_size=6).map(str.strip).filter(
    bool
) | st.sampled_from(["NA", "007", "1.0", "=1+1", "'=1", "null"])
scores = st.lists(
    st.tuples(keys, keys, st.floats(allow_nan=False, allow_infinity=False)), min_size=1, max_size=6
)
SCORE_COLUMNS = ["stimulus_a", "stimulus_b", "score"]


@given(rows=scores, suffix=st.sampled_from([".csv", ".tsv", ".parquet"]))
def test_what_is_written_reads_back_the_same(tmp_path, rows, suffix):
    write_frame(pl.DataFrame(rows, SCORE_COLUMNS, orient="row"), tmp_path / f"t{suffix}")
    assert read_standard([tmp_path / f"t{suffix}"], "scores").frame.select(SCORE_COLUMNS).rows() == rows


@given(
    rows=scores.filter(lambda rows: not any(key.startswith("'") for row in rows for key in row[:2])),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_another_program_wrote_reads_back_the_same(tmp_path, rows, separator, encoding, quoting):
    with (tmp_path / "t.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([SCORE_COLUMNS, *rows])
    assert read_standard([tmp_path / "t.csv"], "scores").frame.select(SCORE_COLUMNS).rows() == rows


@given(
    content=st.text(st.sampled_from('a1,;\t"\n .#'), max_size=30), header=st.sampled_from(["", CLEAN[:46]])
)
def test_any_text_is_read_or_refused_with_a_message(tmp_path, content, header):
    for kind in ("responses", "scores", "speakers"):
        try:
            assert "_line" in read(tmp_path, header + content, kind).frame.columns
        except UserError as error:
            assert "table.csv" in str(error)
