"""One small study, written as each platform exports it, gives what the standard table gives."""

import csv
import json
from pathlib import Path

import pytest

from earwitness.ingest.readers.standard import read_standard
from earwitness.store.errors import UserError

MAPPINGS = Path(__file__).parents[3] / "examples" / "mappings"
PAIRS = [("ann_1", "ann_2"), ("ann_1", "bea_1"), ("bea_1", "bea_2")]
# For each pair: the decision, the confidence and the milliseconds.
ANSWERS = {
    "101": [("same", 5, 812), ("different", 4, 1290), ("different", 1, 2403)],
    "102": [("same", 3, 1001), ("same", 2, 655), ("same", 4, 930)],
}
STUDY = [
    (who, *pair, *answer) for who, given in ANSWERS.items() for pair, answer in zip(PAIRS, given, strict=True)
]


def write(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def gorilla_rows(study=STUDY):
    rows = []
    for number, (who, a, b, answer, sure, ms) in enumerate([(*study[0][:3], "same", 1, 99), *study]):
        trial = {"Event Index": number, "Participant Private ID": who, "Trial Number": number}
        trial |= {
            "Display": "trial" if number else "practice",
            "Spreadsheet: first": a,
            "Spreadsheet: second": b,
        }
        for screen, kind, response, time in (
            ("decision", "info", "audio started", 3),
            ("decision", "info", "audio started", 9),
            ("decision", "response" if answer else "timedOut", answer and answer.title(), ms),
            ("confidence", "response", sure, 400),
            ("confidence", "continue", "", 500),
        ):
            rows.append(
                trial | {"Screen": screen, "Response Type": kind, "Response": response, "Reaction Time": time}
            )
    return [*rows, {"Event Index": "END OF FILE"}]


def gorilla(folder):
    return [write(folder / "task.csv", gorilla_rows())]


def jspsych_screens(who, study=STUDY):
    screens = [
        {"trial_type": "html-button-response", "rt": 4000, "stimulus": "<p>Hi,\nthere</p>", "response": 0}
    ]
    mine = [("main", *row[1:]) for row in study if row[0] == who]
    for block, a, b, answer, sure, ms in [("practice", *PAIRS[1], "same", 1, 99), *mine]:
        for screen, plugin, stimulus, response, rt in (
            ("first", "audio-keyboard", f"{a}.wav", None, None),
            ("second", "audio-keyboard", f"{b}.wav", None, None),
            ("decision", "html-button", "?", answer and ["same", "different"].index(answer), answer and ms),
            ("confidence", "html-button", "Sure?", sure - 1, 400),
        )[: 4 if answer else 3]:
            shown = {"block": block, "screen": screen, "stimulus": stimulus, "response": response, "rt": rt}
            screens.append({"trial_type": f"{plugin}-response", **shown})
    return [screen | {"trial_index": index} for index, screen in enumerate(screens)]


def jspsych(folder):
    (folder / "101.json").write_text(json.dumps(jspsych_screens("101"), indent=2))
    return [folder / "101.json", write(folder / "102.csv", jspsych_screens("102"))]


def psychopy(folder):
    def rows(who):
        session = {"participant": who, "expName": "voices", "psychopyVersion": "2024.2"}
        yield {"welcome.keys": "space", **session}
        for _, a, b, answer, sure, ms in (row for row in STUDY if row[0] == who):
            pressed = {"decision.keys": f'["{answer[0]}"]', "decision.rt": f"[{ms / 1000}]"}
            yield {"first": a, "second": b, **pressed, "sure.response": f"{sure}.0", **session}

    return [write(folder / f"{who}_voices.csv", list(rows(who))) for who in ANSWERS]


def praat(folder):
    names = ("subject", "stimulus", "response", "goodness", "reactionTime")
    rows = [(who, f"{a},{b}", answer[0].upper(), sure, ms / 1000) for who, a, b, answer, sure, ms in STUDY]
    return [write(folder / "results.Table", [dict(zip(names, row, strict=True)) for row in rows], "\t")]


def qualtrics(folder):
    def row(who, finished, given):
        cells = {"Status": "IP Address", "IPAddress": "192.0.2.1", "Finished": finished, "ResponseId": who}
        for n, (answer, sure, ms) in enumerate(given, 1):
            word = "One person" if answer == "same" else "Two people"
            cells |= {f"Q{n}": word, f"Q{n}_sure": sure, f"Q{n}_time_Page Submit": ms / 1000}
        return cells

    rows = [*(row(who, True, given) for who, given in ANSWERS.items()), row("103", False, ANSWERS["101"][:1])]
    labels = dict.fromkeys(rows[0], "Is this\none person?") | {"ResponseId": "Response ID"}
    return [write(folder / "survey.csv", [labels, dict.fromkeys(rows[0], '{"ImportId":"x"}'), *rows])]


def pcibex(folder):
    names = ["Results reception time", "Order number of item", "PennElementName", "Parameter", "Value"]
    lines = ["# Columns below this comment are as follows:"]
    lines += [f"# {n}. {name}." for n, name in enumerate([*names, "first", "second"], 1)]
    for number, (who, a, b, answer, sure, _) in enumerate(STUDY):
        events = ("0,_Trial_,Start", f"decision,PressedKey,{answer[0].upper()}", f"sure,Choice,{sure}")
        lines += [f"{who},{number},{event},{a},{b}" for event in events]
    (folder / "results.csv").write_text("\n".join(lines))
    return folder / "results.csv"


def test_pcibex_gives_the_study_s_answers_and_confidences(tmp_path):
    frame = read_standard([pcibex(tmp_path)], "responses", MAPPINGS / "pcibex.toml").frame
    columns = ("listener", "stimulus_a", "stimulus_b", "response", "confidence")
    assert frame.select(columns).rows() == [row[:5] for row in STUDY]


def stored(earwitness, study):
    columns = "listener, stimulus_a, stimulus_b, response, confidence, rt_ms"
    rows = earwitness.sql(f"SELECT {columns} FROM responses WHERE study = '{study}' ORDER BY 1, 2, 3")
    return [tuple(row.values()) for row in rows]


@pytest.mark.lengthy
@pytest.mark.parametrize("platform", [gorilla, jspsych, psychopy, praat, qualtrics])
def test_each_platform_gives_the_standard_table_s_results(earwitness, tmp_path, platform):
    names = ("listener", "stimulus_a", "stimulus_b", "response", "confidence", "rt_ms")
    table = write(tmp_path / "standard.csv", [dict(zip(names, row, strict=True)) for row in STUDY])
    load = ("ingest", "responses", "--pattern", "(?P<speaker>[a-z]+)_")
    earwitness(*load, table, "--study", "plain", "--confidence-scale", "1:5")
    earwitness(
        *load, *platform(tmp_path), "--study", "own", "--mapping", MAPPINGS / f"{platform.__name__}.toml"
    )

    assert stored(earwitness, "own") == STUDY
    own, plain = earwitness.sql("SELECT * EXCLUDE (study) FROM task_performance ORDER BY study")
    assert own == plain
    assert (own["hits"], own["target_responses"], own["correct_rejections"]) == (3, 4, 1)
    assert earwitness.sql("SELECT * FROM raw.listener_attribute") == []


@pytest.mark.parametrize("platform", [gorilla, psychopy, praat])
def test_the_starter_mapping_loads_the_study_unedited(earwitness, tmp_path, platform):
    files = platform(tmp_path)
    (tmp_path / "starter.toml").write_text(earwitness("inspect", files[0]).out, encoding="utf-8")
    earwitness("ingest", "responses", *files, "--study", "s", "--mapping", tmp_path / "starter.toml")
    assert stored(earwitness, "s") == STUDY


def test_the_jspsych_starter_lacks_only_what_the_buttons_mean(earwitness, tmp_path):
    files = jspsych(tmp_path)
    starter, mapping = earwitness("inspect", files[0]).out, tmp_path / "starter.toml"
    mapping.write_text(starter, encoding="utf-8")
    load = ("ingest", "responses", *files, "--study", "s", "--mapping", mapping)
    assert "jsPsych numbers from 0" in earwitness(*load, fails=True).err
    filled = starter.replace('# same = "?"', "same = 0").replace('# different = "?"', "different = 1")
    mapping.write_text(filled, encoding="utf-8")
    earwitness(*load)
    assert stored(earwitness, "s") == STUDY


def test_a_dry_run_says_what_it_would_store_and_leave_out(earwitness, tmp_path):
    mapping = MAPPINGS / "gorilla.toml"
    out = earwitness(
        "ingest", "responses", *gorilla(tmp_path), "--study", "s", "--mapping", mapping, "--dry-run"
    ).out
    assert "responses: would store 6, already had 0, left out 12" in out  # practice, 6 clicks, the end mark
    assert "left out 1: [keep] Display" in out


def test_gorilla_plays_timeouts_and_changed_answers(tmp_path):
    rows = gorilla_rows([STUDY[0], (*STUDY[1][:3], None, 2, 5000)])
    rows.insert(7, rows[7] | {"Response": "Different"})
    read = read_standard([write(tmp_path / "task.csv", rows)], "responses", MAPPINGS / "gorilla.toml")
    assert read.frame.select("response", "reason", "listens").rows() == [
        ("same", None, 2),
        (None, "timeout", 2),
    ]
    assert read.left_out["changed by a later answer"] == 1


def test_a_confidence_screen_is_never_taken_for_the_decision(tmp_path):
    (tmp_path / "m.toml").write_text(
        'platform = "gorilla"\n[columns]\nstimulus_a = "first"\nstimulus_b = "second"'
    )
    with pytest.raises(UserError, match=r'more than one question.*"Screen" = "decision"'):
        read_standard(gorilla(tmp_path), "responses", tmp_path / "m.toml")


def test_a_jspsych_timeout_does_not_borrow_the_next_trial_s_confidence(tmp_path):
    screens = jspsych_screens("101", [(*STUDY[0][:3], None, 1, 0), STUDY[1]])
    read = read_standard([write(tmp_path / "101.csv", screens)], "responses", MAPPINGS / "jspsych.toml")
    assert read.frame.select("response", "confidence", "reason").rows() == [
        (None, None, "timeout"),
        ("different", 4, None),
    ]


def test_jspsych_runs_without_an_id_are_never_merged_into_one_listener(tmp_path):
    with pytest.raises(UserError, match="several runs"):
        joined = write(tmp_path / "all.csv", jspsych_screens("101") + jspsych_screens("102"))
        read_standard([joined], "responses", MAPPINGS / "jspsych.toml")
    for who in ANSWERS:
        (tmp_path / who).mkdir()
        write(tmp_path / who / "data.csv", jspsych_screens(who))
    with pytest.raises(UserError, match="would be one listener"):
        read_standard(sorted(tmp_path.glob("*/data.csv")), "responses", MAPPINGS / "jspsych.toml")


def mapped(tmp_path, table, mapping):
    (tmp_path / "t.csv").write_text(table, encoding="utf-8")
    (tmp_path / "m.toml").write_text(mapping, encoding="utf-8")
    return read_standard([tmp_path / "t.csv"], "responses", tmp_path / "m.toml").frame.drop("_file", "_line")


def test_a_mapping_builds_columns_from_parts_of_others(tmp_path):
    mapping = """
        [columns]
        listener = "(file)"
        trial = ["block", "n"]
        probe = { template = "{who}/{n}.wav" }
        lineup = { column = "sounds", split = "+", part = [2, 3] }
        target = { column = "sounds", pattern = '^([a-z]+)' }
        response = { column = "button", add = 1 }
        confidence = { column = "doubt", multiply = -1, add = 7 }
    """
    frame = mapped(tmp_path, "block,n,who,sounds,button,doubt,lineup\nA,01,x,ann1+b+c,0,2,other\n", mapping)
    assert frame.row(0) == ("t", "A|01", "x/01.wav", "b|c", "ann", "1", 5)


def test_one_combined_scale_gives_decision_confidence_and_non_answers(tmp_path):
    mapping = """
        columns = { listener = "who", trial = "n", response = "key", confidence = "key" }
        answers = { different = [1, 2], same = [3, 4] }
        values.confidence = { 1 = [2, 3], 2 = [1, 4] }
        non_answers = { "bad audio" = "x" }
    """
    frame = mapped(tmp_path, "who,n,key\nL,1,1\nL,2,3.0\nL,3,X\n", mapping)
    expected = [("different", 2, None), ("same", 1, None), (None, None, "bad audio")]
    assert frame.select("response", "confidence", "reason").rows() == expected


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("platform = gorilla", "not valid TOML.*line 1"),
        ('platfrom = "gorilla"', "Did you mean 'platform'"),
        ('platform = "gorila"', "Did you mean 'gorilla'"),
        ('confidence_scale = "5:1"', "lowest and then the highest"),
        ('columns = { listner = "who" }', "Did you mean 'listener'"),
        ('columns = { listener = "whom" }', "no column 'whom'. Did you mean 'who'"),
        ('columns = { listener = "who" }', "does not say where to find 'stimulus_a'"),
        ('columns.trial = { column = "n", pattern = "(" }', "not a usable regular expression"),
        ('columns.trial = { column = "n", pattern = "(x)" }', "line 2, column 'n': '1' .*does not match"),
        ('columns.response = "key"\nanswers = { same = "s", different = "S" }', "cannot mean both"),
        ('columns = { listener = "who", trial = "n", response = "key" }\nkeep.n = 9', "Every row"),
    ],
)
def test_a_wrong_mapping_is_explained(tmp_path, mapping, message):
    with pytest.raises(UserError, match=message):
        mapped(tmp_path, "who,n,key\nL,1,s\n", mapping)
