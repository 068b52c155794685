"""Each platform's own marks for order, time and timeouts. The exports are simulated in its layout."""

from saved_files import read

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
