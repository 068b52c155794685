"""Each platform's own marks for order, time and timeouts. The exports are simulated in its layout."""

import json

import pytest
from saved_files import read

from earwitness.ingest.readers.standard import read_standard
from earwitness.store.errors import UserError

PAIR = '[columns]\nstimulus_a = "a"\nstimulus_b = "b"\n'
KEYS = '[answers]\nsame = "s"\ndifferent = "d"\n'
GORILLA = "Participant Private ID,UTC Timestamp,Display,Trial Number,Response Type,Response,a,b\n"
PSYCHOPY = f'platform = "psychopy"\n{PAIR}response = "key.keys"\n{KEYS}'
JSPSYCH = f'platform = "jspsych"\n{PAIR}{KEYS}'


def rows(tmp_path, content, mapping, *columns, name="table.csv"):
    return read(tmp_path, content, name=name, mapping=mapping).frame.select(columns).rows()


def test_gorilla_gives_its_trial_number_and_time(tmp_path):
    content = f"{GORILLA}1,1733939371850,main,7,response,same,x,y\n1,1733939360000,main,5,response,same,x,z\n"
    assert rows(tmp_path, content, f'platform = "gorilla"\n{PAIR}', "trial_number", "answered_at") == [
        (7, "2024-12-11T17:49:31.850+00:00"),
        (5, "2024-12-11T17:49:20+00:00"),
    ]


def test_gorilla_s_clock_orders_trials_whose_numbers_restart_in_each_block(tmp_path):
    trials = [(3, "second", 1), (4, "second", 2), (1, "first", 1), (2, "first", 2)]
    content = GORILLA + "".join(
        f"1,173393937{t}000,{block},{n},response,same,x,y\n" for t, block, n in trials
    )
    mapping = f'platform = "gorilla"\n{PAIR}'
    assert rows(tmp_path, content, mapping, "trial_number") == [(3,), (4,), (1,), (2,)]
    assert rows(tmp_path, content, mapping + '[keep]\nDisplay = "second"', "trial_number") == [(3,), (4,)]
    rounded = content.replace("1733939371000", "1.73394E+12")
    assert rows(tmp_path, rounded, mapping, "trial_number") == [(None,)] * 4


def test_jspsych_trials_are_numbered_by_their_screens_index_and_not_by_row(tmp_path):
    content = "trial_type,trial_index,rt,response,a,b\n"
    content += "".join(
        f"html-keyboard-response,{i},500,s,{pair}\n" for i, pair in ((10, "x,y"), (4, "x,z"), (0, ","))
    )
    assert rows(tmp_path, content, JSPSYCH + '[keep]\na = "*"', "stimulus_b", "trial_number") == [
        ("y", 2),
        ("z", 1),
    ]


def test_psychopy_gives_its_loop_s_count_and_the_time_of_the_key(tmp_path):
    content = "a,b,key.keys,key.started,key.rt,trials.thisN,expStart\n"
    content += (
        "x,y,s,60.5,1.25,1,2024-05-13 14h30.00.000000 +0200\nx,z,d,10,2,0,2024-05-13 14h30.00.000000 +0200\n"
    )
    assert rows(tmp_path, content, PSYCHOPY, "trial_number", "answered_at") == [
        (2, "2024-05-13T12:31:01.750+00:00"),
        (1, "2024-05-13T12:30:12+00:00"),
    ]


def test_psychopy_s_loops_inside_loops_are_ordered_by_the_clock_or_not_at_all(tmp_path):
    content = "a,b,key.keys,blocks.thisN,trials.thisN,thisRow.t\nx,y,s,1,0,30.5\nx,z,d,0,0,9.5\n"
    assert rows(tmp_path, content, PSYCHOPY, "trial_number") == [(2,), (1,)]
    assert rows(tmp_path, content.replace("thisRow.t", "other"), PSYCHOPY, "trial_number") == [(None,)] * 2


def test_a_jspsych_timeout_is_kept_and_a_screen_that_only_plays_is_none(tmp_path):
    screens = [
        ("null,null", "x,y"),
        ("812,s", "x,y"),
        ("null,null", ","),
        ("null,null", "x,z"),
        ("null,null", "x,z"),
    ]
    content = "trial_type,rt,response,a,b\n" + "".join(
        f"audio-keyboard-response,{given},{pair}\n" for given, pair in screens
    )
    content += "html-keyboard-response,null,null,x,w\n"
    assert rows(tmp_path, content, JSPSYCH, "stimulus_b", "response", "reason") == [
        ("y", "same", None),
        ("z", None, "timeout"),
    ]


@pytest.mark.parametrize("time", ["-1", "-1000"])
def test_minus_one_is_a_timeout_in_old_jspsych(tmp_path, time):
    content = f"trial_type,rt,key_press,a,b\nsingle-audio,812,70,x,y\nsingle-audio,{time},-1,x,z\n"
    mapping = f'platform = "jspsych"\n{PAIR}[answers]\nsame = 70'
    assert rows(tmp_path, content, mapping, "response", "rt_ms", "reason") == [
        ("same", 812, None),
        (None, None, "timeout"),
    ]


@pytest.mark.parametrize("name", ["button_pressed", "response"])
def test_no_jspsych_button_is_taken_for_a_position_unexplained(tmp_path, name):
    content = f"trial_type,rt,{name},stimulus,voices\n"
    content += "".join(f"audio-button-response,900,{button},x{button},a|b\n" for button in range(3))
    mapping = 'platform = "jspsych"\n[columns]\nprobe = "stimulus"\nlineup = "voices"\n'
    for words in ("", f'response = "{name}"', "[answers]\nabsent = 2"):
        with pytest.raises(UserError, match="numbers from 0"):
            read(tmp_path, content, mapping=mapping + words)
    assert rows(tmp_path, content, mapping + "[answers]\n1 = 0\n2 = 1\nabsent = 2", "response") == [
        ("1",),
        ("2",),
        ("0",),
    ]


def test_jatos_results_are_json_whatever_their_extension(tmp_path):
    screen = {
        "trial_type": "html-keyboard-response",
        "trial_index": 0,
        "rt": 5,
        "a": "x",
        "b": "y",
        "response": "s",
    }
    for wrap in (lambda screens: screens, lambda screens: {"browser": "any", "data": screens}):
        content = "".join(json.dumps(wrap([screen | {"workerId": who}])) + "\n" for who in (7, 8))
        assert rows(tmp_path, content, JSPSYCH, "listener", "response", name="results.txt") == [
            ("7", "same"),
            ("8", "same"),
        ]


def test_a_pavlovia_timeout_is_kept_and_another_loop_s_row_is_none(tmp_path):
    content = "a,b,practice.thisN,trials.thisN,key.keys,key.rt\nx,y,0,,,\nx,y,,0,s,1.2\nx,z,,1,,\n,,,,,\n"
    assert rows(tmp_path, content, PSYCHOPY, "trial_number", "response", "reason") == [
        (1, "same", None),
        (2, None, "timeout"),
    ]


def test_runs_that_were_given_up_are_counted_and_the_others_load(tmp_path):
    files = {
        "p1": "a,b,key.keys,participant\nx,y,s,p1\n",
        "p2": "participant,date\np2,today\n",
        "p3": "",
        "p4": "a,b,key.keys\n",
    }
    for name, content in files.items():
        (tmp_path / f"{name}.csv").write_text(content)
    (tmp_path / "m.toml").write_text(PSYCHOPY)
    paths = sorted(tmp_path.glob("*.csv"))
    loaded = read_standard(paths, "responses", tmp_path / "m.toml")
    assert (loaded.frame["listener"].to_list(), loaded.left_out) == (["p1"], {"a file without answers": 3})
    with pytest.raises(UserError, match=r"p2\.csv has no column 'key\.keys'"):
        read_standard(paths[1:], "responses", tmp_path / "m.toml")
    paths[1].write_text("a,other,key.keys\nx,y,s\n")
    with pytest.raises(UserError, match=r"p2\.csv has no column 'b'"):
        read_standard(paths, "responses", tmp_path / "m.toml")


@pytest.mark.parametrize("import_row", ['a,b,c,"{""ImportId"":""_recordId""}",d,e\n', ""])
def test_qualtrics_is_read_alike_in_any_language(tmp_path, import_row):
    content = "Status,Progress,Finished,ResponseId,DistributionChannel,Q1\n"
    content += f"Antworttyp,Fortschritt,Beendet,Antwort-ID,Verteilungskanal,Wie sicher\n{import_row}"
    content += (
        "Umfragevorschau,100,Wahr,R_preview,preview,same\nIP-Adresse,100,Wahr,R_real,anonymous,different\n"
    )
    content += "IP-Adresse,20,Falsch,R_unfinished,anonymous,same\n"
    mapping = 'platform = "qualtrics"\n[[repeat]]\ntrial = { value = "t" }\nresponse = "Q1"'
    assert rows(tmp_path, content, mapping, "listener") == [("R_real",)]
    with pytest.raises(UserError, match="whether 'wahr' means finished"):
        read(tmp_path, content.replace("Progress", "Other"), mapping=mapping)


@pytest.mark.parametrize(
    ("name", "pick", "sure"), [("Tag", "pick", "sure"), ("Object Name", "Voice 1", "Sure 3")]
)
def test_two_controls_on_one_gorilla_screen_are_asked_about(tmp_path, name, pick, sure):
    content = f"Participant Private ID,Trial Number,Response Type,Response,{name},probe,voices\n"
    content += f"1,1,response,1,{pick},x,a|b|c\n1,1,response,3,{sure},x,a|b|c\n"
    mapping = 'platform = "gorilla"\n[columns]\nprobe = "probe"\nlineup = "voices"\n'
    with pytest.raises(UserError, match=f'more than one question.*"{name}" = "{pick}"'):
        read(tmp_path, content, mapping=mapping)
    for column, value in (("response", pick), ("confidence", sure)):
        mapping += f'{column} = {{ column = "Response", where = {{ "{name}" = "{value}" }} }}\n'
    assert rows(tmp_path, content, mapping, "response", "confidence") == [("1", 3)]


def test_another_gorilla_button_now_and_then_is_a_change_of_mind(tmp_path):
    content = "Participant Private ID,Trial Number,Response Type,Response,Object Name,a,b\n"
    presses = [(1, "same"), (1, "different"), (2, "same"), (3, "same")]
    content += "".join(f"1,{trial},response,{word},{word},x,y\n" for trial, word in presses)
    assert rows(tmp_path, content, f'platform = "gorilla"\n{PAIR}', "response") == [
        ("different",),
        ("same",),
        ("same",),
    ]


def test_pcibex_rows_take_the_names_in_the_comments_above_them(tmp_path):
    def comments(names, start=1):
        return "".join(f"# {number}. {name}.\n" for number, name in enumerate(names, start))

    names = ["Results reception time", "MD5 hash of participant's IP address", "Order number of item"]
    names += ["PennElementName", "Parameter", "Value", "EventTime", "Comments"]
    content = "#\n# Results on a Monday\n# Columns below this comment are as follows:\n" + comments(names)
    content += "1700000099,aaaa,0,0,_Trial_,Start,1700000000000,NULL\n" + comments(["a", "b", "Comments"], 8)
    content += "1700000099,aaaa,2,answer,PressedKey,S,1700000001000,x,y%2Cz,Wait success\n"
    content += (
        comments(["b", "a", "Comments"], 8) + "1700000099,aaaa,1,answer,Choice,NA,Never,w,x,No selection\n"
    )
    mapping = f'platform = "pcibex"\n{PAIR}{KEYS}'
    assert rows(
        tmp_path, content, mapping, "listener", "stimulus_b", "response", "reason", "answered_at"
    ) == [
        ("1700000099", "y,z", "same", None, "2023-11-14T22:13:21+00:00"),
        ("1700000099", "w", None, "timeout", None),
    ]
    with pytest.raises(UserError, match="two submissions"):
        read(tmp_path, content.replace("aaaa,1", "bbbb,1"), mapping=mapping)
    with pytest.raises(UserError, match="line 16: this row has 11 cells"):
        read(tmp_path, content.replace("%2C", ","), mapping=mapping)


def test_ibex_lines_that_come_in_groups_take_their_names_in_turn(tmp_path):
    content = "# The lines below this comment are in groups of 2.\n"
    for number, name in ((1, "sentence"), (2, "hand")):
        content += f"# Line {number}:\n#     Col. 1: listener.\n#     Col. 2: {name}.\n"
    frame = read(tmp_path, content + "p1,one\np1,left\np2,two\np2,right\n", "listeners").frame
    assert frame["hand"].to_list() == [None, "left", None, "right"]
