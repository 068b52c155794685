"""Running order, times, attributes and personal columns, in a table without a platform."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_files import read

from earwitness.store.errors import UserError


def column(tmp_path, name, cells, mapping=None):
    rows = "".join(f'p1,t{i},same,"{cell}"\n' for i, cell in enumerate(cells))
    return read(tmp_path, f"listener,trial,response,{name}\n{rows}", mapping=mapping)


@pytest.mark.parametrize(
    ("spelt", "expected"),
    [
        ("2024-05-13T14:30:05", "2024-05-13T14:30:05"),
        ("2024-05-13 14:30:05.25Z", "2024-05-13T14:30:05.250+00:00"),
        ("2024-05-13T00:30:05+02:00", "2024-05-12T22:30:05+00:00"),
        ("2024-05-13 14:30:05 UTC", "2024-05-13T14:30:05+00:00"),
        ("2024/5/13 9:30", "2024-05-13T09:30:00"),
        ("13/05/2024 14:30", "2024-05-13T14:30:00"),
        ("5/13/24 12:05 AM", "2024-05-13T00:05:00"),
        ("5/13/2024, 2:30:05 p.m.", "2024-05-13T14:30:05"),
        ("01.02.2024 14:30:05,5", "2024-02-01T14:30:05.500"),
        ("13-May-24 14:30", "2024-05-13T14:30:00"),
        ("May 1st, 2024 at 2:30pm", "2024-05-01T14:30:00"),
        ("Mon May 13 2024 14:30:05 GMT-0400 (Eastern Daylight Time)", "2024-05-13T18:30:05+00:00"),
        ("Mon, 13 May 2024 14:30:05 GMT", "2024-05-13T14:30:05+00:00"),
        ("2024-05-13_14h30.05.725", "2024-05-13T14:30:05.725"),
        ("2024-05-13", "2024-05-13"),
        ("1733939371850", "2024-12-11T17:49:31.850+00:00"),
        ("1733939371", "2024-12-11T17:49:31+00:00"),
        ("45425.75", "2024-05-13T18:00:00"),
    ],
)
def test_a_time_is_read_in_any_usual_spelling(tmp_path, spelt, expected):
    assert column(tmp_path, "answered_at", [spelt, "NA"]).frame["answered_at"].to_list() == [expected, None]


@given(time=st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)), minutes=st.integers(-720, 720))
def test_the_quick_and_the_general_reading_of_a_time_agree_with_python(tmp_path, time, minutes):
    time = time.replace(tzinfo=timezone(timedelta(minutes=minutes)))
    quick, general = (
        column(tmp_path, "answered_at", [spelt]).frame["answered_at"].item()
        for spelt in (time.isoformat(), f"{time:%d %B %Y %I:%M:%S.%f %p %z}")
    )
    assert quick == general
    assert datetime.fromisoformat(quick).isoformat() == time.astimezone(UTC).isoformat()


def test_day_and_month_are_told_by_the_column_or_the_mapping_and_never_guessed(tmp_path):
    with pytest.raises(UserError, match=r"line 2.*01 February 2024 or 02 January 2024.*date_order"):
        column(tmp_path, "answered_at", ["01/02/2024 10:00"])
    shown = column(tmp_path, "answered_at", ["01/02/2024 10:00", "01/22/2024 10:00"])
    stated = column(tmp_path, "answered_at", ["01/02/2024 10:00"], 'date_order = "mdy"')
    assert shown.frame["answered_at"][0] == stated.frame["answered_at"][0] == "2024-01-02T10:00:00"


@pytest.mark.parametrize(
    "cell", ["1.73394E+12", "2024-02-30", "2024-05-13 25:00", "14:30", "2024-05-13 9:00 CST"]
)
def test_a_time_that_is_not_certain_is_refused(tmp_path, cell):
    with pytest.raises(UserError, match=r"line 2.*is not a date and time"):
        column(tmp_path, "answered_at", [cell])


def test_everyday_names_are_standard_columns_only_where_they_hold_such_values(tmp_path):
    assert column(tmp_path, "Order", [2, 1]).frame["trial_number"].to_list() == [2, 1]
    assert column(tmp_path, "Timestamp", ["2024-05-13"]).frame["answered_at"].item() == "2024-05-13"
    assert column(tmp_path, "question", ["Likeness"]).frame["question"].item() == "likeness"
    for name, cells in (("order", "AB"), ("order", [2, 2]), ("timestamp", [45425.7]), ("question", ["Q1"])):
        assert column(tmp_path, name, cells).ignored_columns == (name,)


def test_an_optional_column_is_read_where_the_file_has_it(tmp_path):
    mapping = '[columns]\nlistener = "listener"\ntrial = "trial"\nresponse = "response"\n'
    mapping += 'trial_number = { column = "n", optional = true }'
    assert column(tmp_path, "n", [4], mapping).frame["trial_number"].item() == 4
    assert "trial_number" not in column(tmp_path, "other", [4], mapping).frame.columns


def test_attributes_come_from_prefixed_columns_and_from_a_mapping(tmp_path):
    content = (
        "listener,trial,response,Trial.Noise Level,response.device,lang,stim\np1,t,same,6,tablet,cy,0.5\n"
    )
    mapping = """
        question = "likeness"
        trial.language = "lang"
        response.onset = { column = "stim", multiply = 1000 }
        values.language = { Welsh = "cy" }
    """
    rows = read(tmp_path, content, mapping=mapping)
    of_trial = {"trial": "t", "trial.noise_level": "6", "trial.language": "Welsh"}
    of_response = {"listener": "p1", "response": "same", "response.device": "tablet", "response.onset": "500"}
    assert rows.frame.drop("_file", "_line").to_dicts() == [of_trial | of_response]
    assert rows.question == "likeness"
    assert read(tmp_path, content, "trials", mapping=mapping).frame.drop("_file", "_line").to_dicts() == [
        of_trial
    ]


PERSONAL = [
    *(
        "name",
        "E-mail",
        "Surname",
        "Vorname",
        "Nachname",
        "IPAddress",
        "date of birth",
        "postcode",
        "contact",
    ),
    *("PROLIFIC_PID", "LocationLatitude", "RecipientFirstName", "Participant Public ID", "Phone number"),
]
HARMLESS = ["headphone", "microphone", "language name", "birth_country", "membership", "nationality"]


@pytest.mark.parametrize(
    ("kind", "key", "prefix"),
    [
        ("listeners", "listener", ""),
        ("speakers", "speaker", ""),
        ("corpus", "utterance", "speaker."),
        ("responses", "listener,trial,rating", "listener."),
    ],
)
def test_columns_that_identify_a_person_are_not_stored_unasked(tmp_path, kind, key, prefix):
    names = [prefix + name for name in (*PERSONAL, "notes", *HARMLESS)]
    cells = ["x"] * len(PERSONAL) + ["write to j@example.org"] + ["x"] * len(HARMLESS)
    content = f"{key},{','.join(names)}\n{'1,' * len(key.split(','))}{','.join(cells)}\n"
    assert read(tmp_path, content, kind).ignored_columns == tuple(names[: -len(HARMLESS)])


@pytest.mark.parametrize(("kind", "table"), [("listener", "listener"), ("speaker", "columns")])
def test_a_personal_column_is_stored_when_a_mapping_names_it(tmp_path, kind, table):
    rows = read(
        tmp_path,
        f"{kind},Name,E-mail,hand\n1,Ann,a@b.org,left\n",
        f"{kind}s",
        mapping=f'{table}.name = "Name"',
    )
    assert rows.frame.drop("_file", "_line").to_dicts() == [{kind: "1", "name": "Ann", "hand": "left"}]


def test_asvspoof_lists_give_spoofs_their_own_truth(tmp_path):
    lines = ["ann u1 bonafide target", "ann u2 bonafide nontarget", "ann u3 A01 spoof"]
    trials = read(tmp_path, "\n".join(lines), "trials", "list.txt").frame
    assert trials.select("condition", "truth").rows() == [
        ("bonafide", "same"),
        ("bonafide", "different"),
        ("A01", "spoof"),
    ]
    scores = read(tmp_path, "".join(f"{line} 0.5\n" for line in lines), "scores", "list.txt").frame
    assert scores.select("stimulus_b", "truth", "score").row(2) == ("u3", "spoof", 0.5)


def test_a_spoof_that_a_mapping_lists_as_different_is_still_a_spoof(tmp_path):
    mapping = '[values.truth]\nsame = "yes"\ndifferent = ["no", "Spoof"]'
    rows = read(
        tmp_path, "stimulus_a,stimulus_b,truth\na,b,yes\na,c,no\na,d,Spoof\n", "trials", mapping=mapping
    )
    assert rows.frame["truth"].to_list() == ["same", "different", "spoof"]


@pytest.mark.parametrize(
    ("header", "mapping", "scale"),
    [
        ("log10LR", None, "log10_lr"),
        ("ln_LR", None, "llr"),
        ("LR", None, "lr"),
        ("LLR", None, None),
        ("LLR", 'score_scale = "log10_lr"', "log10_lr"),
        ("log10LR", 'columns = { stimulus_a = "enrol", stimulus_b = "test", score = "log10LR" }', "log10_lr"),
        (
            "LR",
            'columns = { stimulus_a = "enrol", stimulus_b = "test", score = { column = "LR", add = 0 } }',
            None,
        ),
    ],
)
def test_a_header_or_a_mapping_states_the_scale_of_scores(tmp_path, header, mapping, scale):
    rows = read(tmp_path, f"enrol,test,{header}\na,b,2\n", "scores", mapping=mapping)
    assert (rows.frame["score"].item(), rows.score_scale) == (2, scale)
