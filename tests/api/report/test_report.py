import base64
import csv
import io
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from commands import Commands
from hypothesis import given, settings
from hypothesis import strategies as st
from study_fixtures import MAPPINGS

from earwitness.api import connect
from earwitness.api.report import drawing, page


class Report(HTMLParser):
    """A written report: its tags, its words, and each part's CSV rows and drawings."""

    def __init__(self, earwitness, folder, *options):
        super().__init__()
        earwitness("report", "--out", folder / "report.html", *options)
        self.html = (folder / "report.html").read_text(encoding="utf-8")
        self.tags, self.text, self.rows, self.drawings = [], "", {}, {}
        self.feed(self.html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        given = dict(attrs)
        content = (given.get("href") or given.get("src") or "").partition("base64,")[2]
        if tag == "figure":
            self.part = given["id"]
        elif tag == "a" and content:
            text = base64.b64decode(content).decode("utf-8-sig")
            self.rows[self.part] = list(csv.DictReader(io.StringIO(text, newline="")))
        elif tag == "img":
            self.drawings.setdefault(self.part, []).append(ElementTree.fromstring(base64.b64decode(content)))

    def handle_data(self, data):
        self.text += data

    def labels(self, part):
        return [text.text for svg in self.drawings[part] for text in svg.findall(".//{*}text")]


def load(earwitness, folder, rows, *options, study="pilot", kind="responses"):
    with (folder / f"{kind}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    earwitness("ingest", kind, folder / f"{kind}.csv", "--study", study, *options)


@pytest.fixture(scope="module")
def demo(demo_store, tmp_path_factory):
    return Report(demo_store, tmp_path_factory.mktemp("report"))


def test_the_demo_has_every_part_and_says_it_is_simulated(demo):
    drawn = {"speakers", "conditions", "confidence-distribution", "similarity-distribution"}
    drawn |= {"confidence-accuracy", "human-machine", "det", "zoo", "heat-map"}
    drawn |= {"lineup-positions", "suspect-accuracy", "lineup-roc"}
    assert set(demo.drawings) >= drawn
    assert set(demo.rows) >= drawn | {"tasks", "disagreements", "twins", "lineup-fairness"}
    assert all(demo.rows.values())
    assert "the listeners are simulated" in demo.text


def test_the_file_holds_no_audio_listener_path_or_address(demo, demo_store):
    assert "button" not in demo.tags
    assert not re.search(r"audio/|https?:", demo.html)
    everything = demo.text + str(demo.rows)
    assert str(demo_store.folder.parent) not in everything
    assert not [row for row in demo_store.sql("FROM listeners") if row["listener"] in everything]


@pytest.mark.slow
def test_counts_follow_an_exclusion_and_a_sort_is_one_response(demo_store, tmp_path):
    earwitness = Commands(shutil.copytree(demo_store.folder, tmp_path / "store"))
    earwitness("exclude", "sim07", "--study", "demo", "--reason", "test")
    report = Report(earwitness, tmp_path)
    assert "23 listeners 224 trials 5,152 responses" in report.text
    assert "Excluded: 1 listener and 224 responses." in report.text
    assert not re.search("24 listeners|5,376|1,264", report.text)
    cells = re.findall(r'<td class="number">(.*?)</td>', page.index(connect(earwitness.folder).snapshot()))
    assert (cells[:3], cells[4:]) == (["23", "224", "5,152"], ["1", "224"])


def pairs(*speakers):
    """Three listeners on each pair of speakers, of whom two say different."""
    return [
        {"listener": listener, "stimulus_a": f"{a}1", "stimulus_b": f"{b}2", "speaker_a": a, "speaker_b": b}
        | {"response": "same" if listener == "P" else "different", "confidence": 2}
        for a, b in speakers
        for listener in "PQR"
    ]


@pytest.mark.parametrize(
    ("speakers", "question", "has_headline"),
    [
        (["aa", "ab", "bc"], "identity", True),
        (["aa", "ab", "bc"], "likeness", False),
        (["ab", "bc"], "identity", False),
    ],
)
def test_only_identity_with_both_truths_has_an_accuracy_headline(
    earwitness, tmp_path, speakers, question, has_headline
):
    rows = [row | {"question": question} for row in pairs(*speakers)]
    load(earwitness, tmp_path, rows, "--confidence-scale", "1:5")
    text = Report(earwitness, tmp_path).text
    assert ("56% correct" in text, "% correct" in text) == (has_headline, has_headline)
    assert ("cannot be right or wrong" in text) == (question == "likeness")


def test_catch_trials_are_counted_apart(earwitness, tmp_path):
    catch = [row | {"stimulus_b": "a1"} for row in pairs("aa")]
    load(earwitness, tmp_path, pairs("aa", "ab", "bc") + catch, "--confidence-scale", "1:5")
    text = Report(earwitness, tmp_path).text
    assert "9 responses Counted apart: 3 responses to catch trials" in text and "56% correct" in text


def test_a_real_sort_by_likeness_is_drawn_as_its_groupings(earwitness, test_data, tmp_path):
    sorts = test_data / "listeners/nzilbb_sorting/groupings.csv"
    earwitness("ingest", "responses", sorts, "--study", "s", "--mapping", MAPPINGS / "nzilbb_sorting.toml")
    report = Report(earwitness, tmp_path)
    assert set(report.rows) == {"co-grouping"} and "% correct" not in report.text


def test_a_copy_of_the_snapshot_is_enough(demo, demo_store, tmp_path):
    shutil.copy(demo_store.folder / "analytics.duckdb", tmp_path)
    copied = Report(Commands(tmp_path), tmp_path, "--audio")
    assert copied.rows.keys() == demo.rows.keys()
    assert "button" not in copied.tags


def test_a_thousand_speakers_are_ranked_and_all_in_the_csv(voxsim_store, tmp_path):
    report = Report(voxsim_store, tmp_path)
    assert set(report.drawings) == {"speakers", "conditions", "rating-distribution", "det"}
    assert len(report.rows["speakers"]) == 1142
    assert sum(int(row["hits"]) for row in report.rows["speakers"]) == 11_968
    assert sum(label.startswith("id1") for label in report.labels("speakers")) == 15
    assert "Listeners, EER 19.2%" in report.labels("det")
    assert len(report.html) < 1_000_000
    assert "simulated" not in report.text


def test_a_study_without_truth_or_confidence_has_only_the_machine_parts(earwitness, test_data, tmp_path):
    given = (test_data / "listeners/commonvoice_audit/audit_r2.csv", "--study", "audit")
    given += ("--mapping", MAPPINGS / "commonvoice_audit.toml")
    earwitness("ingest", "responses", *given)
    earwitness("ingest", "scores", *given, "--system", "resnet")
    report = Report(earwitness, tmp_path)
    assert set(report.rows) == {"human-machine", "disagreements"}
    assert len(report.rows["human-machine"]) == 146
    assert "r = 0.48" in report.text


def test_a_study_without_listeners_leads_with_its_best_system(earwitness, tmp_path):
    for system, lowest_target in (("good", 8.5), ("poor", 4.5)):
        scores = [("same", lowest_target + n) for n in range(10)] + [("different", n) for n in range(10)]
        rows = [
            {"stimulus_a": f"a{n}", "stimulus_b": f"b{n}", "truth": truth, "score": score}
            for n, (truth, score) in enumerate(scores)
        ]
        load(earwitness, tmp_path, rows, "--system", system, kind="scores")
    report = Report(earwitness, tmp_path)
    assert set(report.rows) == {"det"}
    assert "10.00% equal error rate of good" in report.text


def test_a_heat_map_shows_cosine_distances_only_for_the_cosine_back_end(voices, tmp_path):
    voices("train", "plda", "--corpus", "voices", "--model", "sim", "--name", "p", "--where", "split=train")
    voices("design", "all-pairs", "--corpus", "voices", "--study", "all", "--where", "age<24")
    for backend in ("cosine", "p"):
        voices("score", "--study", "all", "--model", "sim", "--backend", backend, "--system", backend)
    cells = Report(voices, tmp_path).rows["heat-map"]
    assert {row["system"]: row["measure"] for row in cells} == {"cosine": "1 − cosine", "p": "mean score"}
    (expected,) = voices.sql(
        "SELECT avg(score) AS mean FROM scores "
        "WHERE system = 'p' AND stimulus_a LIKE 's00/%' AND stimulus_b LIKE 's02/%'"
    )
    drawn = {(row["system"], row["speaker_a"], row["speaker_b"]): row["value"] for row in cells}
    assert float(drawn["p", "s02", "s00"]) == pytest.approx(expected["mean"], rel=1e-5)


def test_names_stay_text_in_the_page_the_drawings_and_the_csv(earwitness, tmp_path):
    names = ["<script>x</script>", r"$\bad{$", "=1+1", "@SUM(A1)", "_ŋ 聲 \"'&", "{{ 7 * 7 }}", "a\x01b"]
    rows = [
        {"listener": "L", "stimulus_a": f"{name}1", "stimulus_b": f"{other}2", "speaker_a": name}
        | {"speaker_b": other, "condition": name, "item": name, "response": answer, "confidence": 3}
        for name in names
        for other, answer in ((name, "same"), ("plain", "different"))
    ]
    study = "</title><b>"
    load(earwitness, tmp_path, rows, "--confidence-scale", "1:5", study=study)
    scores = [
        {key: row[key] for key in ("stimulus_a", "stimulus_b")} | {"score": -n} for n, row in enumerate(rows)
    ]
    load(earwitness, tmp_path, scores, "--system", "<i>$x_$", study=study, kind="scores")
    report = Report(earwitness, tmp_path)
    assert report.tags.count("script") == 1
    assert not {"b", "i"} & set(report.tags)
    assert study in report.text
    for part in ("speakers", "conditions", "confidence-distribution"):
        assert {*names[:-1], "a b"} <= set(report.labels(part))
    assert "<i>$x_$" in report.labels("zoo")
    assert {"'=1+1", "'@SUM(A1)", names[4]} <= {row["speaker"] for row in report.rows["speakers"]}
    assert "-1.0" in {row["likeness"] for row in report.rows["human-machine"]}


def test_long_names_that_differ_only_in_the_middle_keep_apart():
    names = [f"recorded_in_the_booth_{number}_of_the_second_session" for number in (1, 2)]
    assert len(set(drawing.labels(names))) == 2


def test_mistakes_are_explained_and_overwrite_nothing(earwitness, tmp_path):
    trial = [{"stimulus_a": "a", "stimulus_b": "b"}]
    load(earwitness, tmp_path, trial, kind="trials")
    assert "nothing to draw yet" in Report(earwitness, tmp_path).text
    load(earwitness, tmp_path, trial, kind="trials", study="main")
    out = ("--out", tmp_path / "report.html")
    assert "'main', 'pilot'" in earwitness("report", *out, fails=True).err
    assert "Did you mean 'pilot'?" in earwitness("report", *out, "--study", "pilt", fails=True).err
    assert ".html" in earwitness("report", "--out", tmp_path / "trials.csv", fails=True).err
    assert (tmp_path / "trials.csv").read_text().startswith("stimulus_a")


VOICES = st.sampled_from(["A1", "A2", "B1", "B2", "C1", "C2", "x"])
ANSWER = st.fixed_dictionaries(
    {
        "listener": st.sampled_from("PQR"),
        "pair": st.lists(VOICES, min_size=2, max_size=2, unique=True),
        "response": st.sampled_from(["same", "different", ""]),
        "confidence": st.sampled_from(["", 1, 5]),
        "condition": st.sampled_from(["", "noisy"]),
    }
)


@pytest.mark.slow
@settings(max_examples=4)
@given(answers=st.lists(ANSWER, min_size=1, max_size=12), score=st.sampled_from([len, hash, sum]))
def test_any_small_study_has_a_report(tmp_path_factory, answers, score):
    folder = tmp_path_factory.mktemp("small")
    earwitness, rows, scores = Commands(folder / "store"), [], {}
    for answer in answers:
        a, b = answer["pair"]
        pair = {"stimulus_a": a, "stimulus_b": b}
        rest = {name: value for name, value in answer.items() if name != "pair"}
        rows.append(pair | rest | {"speaker_a": a[:-1], "speaker_b": b[:-1], "item": a[:-1]})
        scores[a, b] = pair | {"score": score(tuple((a + b).encode())) % 1000}
    load(earwitness, folder, rows, "--confidence-scale", "1:5")
    load(earwitness, folder, list(scores.values()), "--system", "y", kind="scores")
    report = Report(earwitness, folder)
    judged = [row for row in rows if row["response"] and row["speaker_a"] and row["speaker_b"]]
    counted = [int(row["scored_responses"]) for row in report.rows.get("conditions", [])]
    assert sum(counted) == len(judged)
    assert not re.search(r"\b(None|nan)\b", report.text)
