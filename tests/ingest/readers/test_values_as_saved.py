"""A value arrives as it was saved, or the file is refused with the cause."""

import gzip

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from saved_files import read

from earwitness.ingest.readers.standard import read_standard
from earwitness.store.errors import UserError

PAIRS = "listener,stimulus_a,stimulus_b,response"


def plain(rows):
    return rows.frame.drop("_file", "_line").to_dicts()


def workbook(tmp_path, rows, kind):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return read_standard([tmp_path / "t.xlsx"], kind).frame


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Renée"),
        ("cp1250", "Dvořák"),
        ("cp1251", "Иванов"),
        ("mac_roman", "Müller"),
        ("cp437", "Müller"),
        ("shift_jis", "山田"),
        ("gbk", "王伟"),
    ],
)
def test_another_encoding_is_refused_until_it_is_stated(earwitness, tmp_path, encoding, name):
    content = f"listener,language\np1,x\n{name},x\n".encode(encoding)
    with pytest.raises(UserError, match=r"line 3: .* is not text in UTF-8.*--encoding") as refusal:
        read(tmp_path, content, "listeners")
    assert repr(name.encode(encoding).decode("cp1252", "replace")) in str(refusal.value)
    assert name in earwitness("inspect", tmp_path / "table.csv", "--encoding", encoding).out
    assert "not text in UTF-8" in earwitness("inspect", tmp_path / "table.csv", fails=True).err
    assert (
        read(tmp_path, content, "listeners", mapping=f'encoding = "{encoding}"').frame["listener"][1] == name
    )


def test_one_stray_byte_is_shown_and_garbles_nothing(tmp_path):
    content = "listener\nRené\nZoë\n".encode() + "Müller\n".encode("cp1252")
    with pytest.raises(UserError, match=r"line 4: 'M.ller'.*mixes encodings") as refusal:
        read(tmp_path, content, "listeners")
    assert "--encoding" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data.Rda", gzip.compress(b"RDX3\nX\n\0\0"), "an R data file"),
        ("data.csv", b"$FL2@(#) IBM SPSS\0", "an SPSS file"),
        ("data.csv", b"PK\x03\x04\x14\0", "a ZIP archive or a workbook"),
        ("p1.psydat", b"\x80\x04\x95", "PsychoPy's pickle"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message) as refusal:
        read(tmp_path, content, name=name)
    assert "encoding" not in str(refusal.value)


def test_a_workbook_keeps_every_digit_of_a_number_and_of_a_key(tmp_path):
    scores = [3e-11, 2e-10, -4e-15, 1e-20, 0.123456789012345, 1.5e25, 7]
    rows = [("stimulus_a", "stimulus_b", "score"), *(("007", "1234567890123456789", s) for s in scores)]
    frame = workbook(tmp_path, rows, "scores")
    assert frame.select(rows[0]).rows() == rows[1:]


@pytest.mark.parametrize("key", ["5.12346E+11", '"5,12346E+11"', "6E+11", "1.2345678901234568e+18"])
def test_an_id_that_a_spreadsheet_rounded_is_refused(tmp_path, key):
    with pytest.raises(UserError, match=r"line 3, column 'listener'.*a spreadsheet has rounded"):
        read(tmp_path, f"{PAIRS}\n5e12,a,b,same\n{key},a,b,same\n")


def test_a_long_id_that_a_workbook_held_as_a_number_is_refused(tmp_path):
    with pytest.raises(UserError, match="a spreadsheet has rounded"):
        workbook(tmp_path, [["listener"], [1234567890123450000]], "listeners")
    assert (
        workbook(tmp_path, [["listener"], [512345678901]], "listeners")["listener"].item() == "512345678901"
    )


def test_a_spreadsheet_s_error_is_no_description_and_no_key(tmp_path):
    rows = read(tmp_path, "speaker,age,hours\nann,#DIV/0!,#WERT!\nbea,34,#1\n", "speakers")
    assert [tuple(row.values()) for row in plain(rows)] == [("ann", None, None), ("bea", "34", "#1")]
    with pytest.raises(UserError, match=r"'#NAME\?' is a spreadsheet's error value"):
        read(tmp_path, f"{PAIRS}\np1,#NAME?,b,same\n")


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (";", ["1.200,25", "1 200,25", "1200,25", "0,5", "NA"], ["1200.25"] * 3 + ["0.5", None]),
        ("\t", ["1,200.25", "007"], ["1200.25", "007"]),
        (",", ["−0.25", "３４", "NA"], ["-0.25", "34", None]),
        ("\t", ["1,3", "2"], ["1,3", "2"]),
        (";", ["12.05.2024", "1,5"], ["12.05.2024", "1,5"]),
        (";", ["EU", "NA"], ["EU", "NA"]),
    ],
)
def test_an_attribute_of_numbers_is_spelt_plainly_and_other_text_is_kept(
    tmp_path, separator, cells, expected
):
    content = f"listener{separator}hours\n" + "".join(f"p{i}{separator}{c}\n" for i, c in enumerate(cells))
    assert read(tmp_path, content, "listeners").frame["hours"].to_list() == expected


EXTRAS = {
    "confidence": "5",
    "listens": "2",
    "rt_ms": "900",
    "condition": "quiet",
    "sitting": "x",
    "item": "i",
}
layouts = st.lists(st.sampled_from(list(EXTRAS)), unique=True).flatmap(
    lambda extras: st.permutations([*PAIRS.split(","), *extras])
)


@given(headers=st.lists(layouts, min_size=2, max_size=3), mark=st.sampled_from(["", "\ufeff"]))
def test_files_joined_end_to_end_read_as_they_do_apart(tmp_path, headers, mark):
    files, expected = [], []
    for number, header in enumerate(headers):
        row = {"listener": f"p{number}", "stimulus_a": "a", "stimulus_b": "b", "response": "same"} | EXTRAS
        files.append(f"{mark}{','.join(header)}\n{','.join(row[name] for name in header)}\n")
        expected += plain(read(tmp_path, files[-1]))
    joined = plain(read(tmp_path, "".join(files)))
    assert [{name: cell for name, cell in row.items() if cell} for row in joined] == expected


def test_a_wider_file_far_down_a_joined_one_loses_no_column(tmp_path):
    second = "listener,u,v,w,x,y,z,age,sex,hand,ear,eye,foot,side,last\nq,,,,,,,30,f,l,l,l,l,l,kept\n"
    first = "listener,age,sex,hand,ear,eye,foot,side\n" + "".join(
        f"p{i},20,f,r,r,r,r,r\n" for i in range(150)
    )
    last = plain(read(tmp_path, first + second, "listeners"))[-1]
    assert (last["listener"], last["age"], last["last"]) == ("q", "30", "kept")
