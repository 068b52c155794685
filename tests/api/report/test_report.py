import re
import shlex
import shutil

import polars as pl
import pytest
from commands import Commands
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from reports import Report, load, pairs
from study_fixtures import MAPPINGS

from earwitness.api import connect
from earwitness.api.report import drawing
from earwitness.api.report.study import Study

pytestmark = pytest.mark.lengthy


@pytest.fixture(scope="module")
def demo(demo_store, tmp_path_factory):
    return Report(demo_store, tmp_path_factory.mktemp("report"))


def test_the_demo_has_every_part_and_says_it_is_simulated(demo):
    drawn = {"speakers", "conditions", "confidence-distribution", "similarity-distribution"}
    drawn |= {"confidence-accuracy", "human-machine", "det", "zoo", "heat-map"}
    drawn |= {"lineup-positions", "suspect-accuracy", "lineup-roc"}
    assert set(demo.drawings) >= drawn
    assert set(demo.rows) >= drawn | {"tasks", "disagreements", "twins", "lineup-fairness", "every-speaker"}
    assert all(demo.rows.values())
    assert "the listeners are simulated" in demo.text


def test_the_file_holds_no_audio_listener_path_or_address(demo, demo_store):
    assert "button" not in demo.tags
    assert not [link for link in demo.links if link.startswith("?")]
    assert not re.search(r"audio/|https?:", demo.html)
    everything = demo.text + str(demo.rows)
    assert str(demo_store.folder.parent) not in everything
    assert not [row for row in demo_store.sql("FROM listeners") if row["listener"] in everything]


def numbers(rows, keys, *columns):
    """Some columns of a CSV's rows or of an answer, in the order of the keys."""
    frame = pl.DataFrame(rows).with_columns(pl.col(pl.String).replace("", None))
    return frame.select(*keys, pl.col(*columns).cast(pl.Float64)).sort(*keys, *columns)


def test_its_intervals_are_those_of_the_views_and_analyses(demo, demo_store):
    store, accuracy = connect(demo_store.folder), ("accuracy", "accuracy_low", "accuracy_high")

    def check(drawn, expected, keys, *columns):
        assert_frame_equal(*(numbers(rows, keys, *columns) for rows in (drawn, expected)), abs_tol=2e-5)

    conditions, keys = store.confidence_by_condition_intervals("demo"), ["task", "condition"]
    conditions = conditions.with_columns(decisions="scored_responses").drop_nulls("accuracy")
    check(demo.rows["conditions"], conditions, keys, "decisions", *accuracy)
    levels = store.confidence_accuracy_intervals("demo").rename({"confidence": "confidence_from"})
    check(demo.rows["confidence-accuracy"], levels, ["task", "decision"], "confidence_from", *accuracy)
    shares = store.response_distribution("demo").filter(measure="similarity")
    check(demo.rows["similarity-distribution"], shares, keys, "value", "responses", "share")
    for rate in ("sensitivity", "specificity"):
        pooled = store.speaker_ranking("demo", measure=rate).drop_nulls("pooled")
        pooled = pooled.with_columns(pl.col("^pooled.*$").name.prefix(f"{rate}_"))
        drawn = [row for row in demo.rows["speakers"] if row[f"{rate}_pooled"]]
        check(drawn, pooled, ["task", "speaker"], *(f"{rate}_pooled{end}" for end in ("", "_low", "_high")))
    means = conditions.filter(task="same_different").select("^confidence_mean.*$")
    assert all("{:.2f} [{:.2f}, {:.2f}]".format(*row) in demo.text for row in means.iter_rows())

    points = pl.DataFrame(demo.rows["human-machine"]).unique(["task", "truth"])
    correlations = store.human_machine_correlation_intervals("demo").join(points, ["task", "measure"], "semi")
    for prefix, drawn, test in (
        ("truth", points, "!="),
        ("all", points.filter(pl.col("all_r") != "").unique("task"), "="),
    ):
        expected = correlations.sql(f"SELECT * FROM self WHERE subset {test} 'all'")
        names = {"pearson_r": f"{prefix}_r"} | {
            f"pearson_{end}": f"{prefix}_r_{end}" for end in ("low", "high")
        }
        check(drawn, expected.rename(names), ["task"], *names.values())
    own = points.filter(task="same_different")
    ceilings = store.noise_ceiling("demo", task="same_different", measure="same_rate", group_by="truth")
    check(own, ceilings.rename({"ceiling": "truth_ceiling"}), ["truth"], "truth_ceiling")

    eers = {row["kind"]: row["eer"] for row in demo.rows["det"] if row["pairs"] == "heard"}
    expected = store.discrimination("demo", task="same_different", system="phonetic")
    assert float(eers["listeners' scale"]) == pytest.approx(expected["human_eer"].item(), abs=1e-6)
    assert float(eers["system"]) == pytest.approx(expected["system_eer"].item(), abs=1e-6)


def test_a_sorts_confidence_counts_once_as_in_the_views(earwitness, tmp_path):
    rows = [
        {"listener": listener, "trial": trial, "stimulus": f"{speaker}{take}", "speaker": speaker}
        | {
            "group": (take + listener + place) % 2,
            "confidence": 1 + (listener * listener + len(trial) * 2) % 5,
        }
        for listener in range(5)
        for trial in ("ab", "bcd", "deaf")
        for place, speaker in enumerate(trial)
        for take in (1, 2)
    ]
    load(earwitness, tmp_path, rows, "--confidence-scale", "1:5")
    store = connect(earwitness.folder)
    sorts = Study(store.current_snapshot(), "pilot").decisions["sort"]
    found = sorts.whole("condition").means("confidence", "confidence_mean", "condition")
    assert_frame_equal(
        *(
            each.select("^confidence_mean.*$")
            for each in (found, store.confidence_by_condition_intervals("pilot"))
        ),
        abs_tol=2e-5,
    )
    text = Report(earwitness, tmp_path).text
    assert "Sort: 15 responses." in text
    assert f"Sort: 15 responses ({5 * (6 + 15 + 28)} pairs)." in text


def test_each_point_of_the_scatter_plot_names_its_voices(demo):
    for row in demo.rows["human-machine"]:
        assert row["voices"] if row["task"] == "lineup" else row["stimulus_b"].startswith(row["speaker_b"])
        assert row["stimulus_a"].startswith(row["speaker_a"]) and row["speaker_a"]
        assert row["task"] == "lineup" or (row["speaker_a"] == row["speaker_b"]) == (row["truth"] == "same")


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


def test_triplets_without_a_truth_show_how_often_a_system_picks_as_listeners_do(earwitness, tmp_path):
    picks = {"P": 3, "Q": 3, "R": 3, "S": 1, "T": ""}
    load(
        earwitness,
        tmp_path,
        [{"listener": who, "voices": "a|b|c", "response": pick} for who, pick in picks.items()],
    )
    scores = [{"stimulus_a": a, "stimulus_b": b, "score": -n} for n, (a, b) in enumerate(("ab", "ac", "bc"))]
    load(earwitness, tmp_path, scores, "--system", "y", kind="scores")
    report = Report(earwitness, tmp_path)
    ((system, responses, agreement),) = report.cells["odd-one-out"]
    assert (system, responses, agreement.split()[0]) == ("y", "4", "75%")
    assert "No figure counts the 1 response without an answer" in report.text


def test_catch_trials_are_counted_apart(earwitness, tmp_path):
    catch = [row | {"stimulus_b": "a1"} for row in pairs("aa")]
    load(earwitness, tmp_path, pairs("aa", "ab", "bc") + catch, "--confidence-scale", "1:5")
    text = Report(earwitness, tmp_path).text
    assert "9 responses Counted apart: 3 responses to catch trials" in text and "56% correct" in text


def test_a_real_sort_by_likeness_is_drawn_as_its_groupings(earwitness, test_data, tmp_path):
    sorts = test_data / "listeners/nzilbb_sorting/groupings.csv"
    earwitness("ingest", "responses", sorts, "--study", "s", "--mapping", MAPPINGS / "nzilbb_sorting.toml")
    report = Report(earwitness, tmp_path)
    assert (
        set(report.rows) == {"co-grouping", "voice-space", "every-speaker"} and "% correct" not in report.text
    )


def test_a_copy_of_the_snapshot_is_enough(demo, demo_store, tmp_path):
    shutil.copy(demo_store.folder / "analytics.duckdb", tmp_path)
    copied = Report(Commands(tmp_path), tmp_path, "--audio")
    assert copied.rows.keys() == demo.rows.keys()
    assert "button" not in copied.tags


def test_a_thousand_speakers_are_ranked_and_all_in_the_csv(voxsim_store, tmp_path):
    report = Report(voxsim_store, tmp_path)
    assert set(report.drawings) == {"speakers", "conditions", "rating-distribution", "det", "voice-space"}
    assert len(report.rows["speakers"]) == 1142
    assert sum(int(row["hits"]) for row in report.rows["speakers"]) == 11_968
    assert sum(label.startswith("id1") for label in report.labels("speakers")) == 15
    assert len({name for name, *_ in report.cells["every-speaker"]}) == 1142
    assert "Listeners, EER 19.2%" in report.labels("det")
    assert len(report.html) < 1_500_000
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


def test_long_names_keep_the_place_where_they_differ():
    names = [
        f"recorded_in_the_booth_{n}_of_the_{k}_session_with_a_headset"
        for n in (1, 2)
        for k in ("first", "last")
    ]
    assert drawing.labels([*names, "short"]) == [
        *(
            f"recor…{place}…"
            for place in ("th_1_of_the_fir", "th_1_of_the_las", "th_2_of_the_fir", "th_2_of_the_las")
        ),
        "short",
    ]


@given(st.lists(st.text("ab\x01 ", max_size=4).map(lambda text: f"{'x' * 20}{text}{'y' * 20}"), unique=True))
def test_no_two_names_share_a_label(names):
    assert len(set(drawing.labels(names))) == len(names)


def test_a_confidence_slider_is_binned_and_joined_by_a_line(earwitness, tmp_path):
    rows = [
        {"listener": value % 7, "stimulus_a": f"a{value}", "stimulus_b": f"b{value}", "truth": "same"}
        | {"response": "same" if value % 10 <= value // 10 else "different", "confidence": value}
        for value in range(101)
    ]
    load(earwitness, tmp_path, rows, "--confidence-scale", "0:100")
    report = Report(earwitness, tmp_path)
    bins = [row for row in report.rows["confidence-accuracy"] if row["decision"] == "same"]
    found = [
        (float(row["confidence_from"]), float(row["confidence_to"]), int(row["responses"])) for row in bins
    ]
    assert found == [(10 * n, 10 * n + 10, n + 1) for n in range(9)] + [(90, 100, 11)]
    (drawing,) = report.drawings["confidence-accuracy"]
    assert any(path.get("d", "").count("L") == 9 for path in drawing.findall(".//{*}path"))


def test_each_count_of_a_real_lineup_study_is_that_of_its_number(earwitness, test_data, tmp_path):
    answers = test_data / "listeners/voice_parade/VoiceLineUp.csv"
    earwitness("ingest", "responses", answers, "--study", "s", "--mapping", MAPPINGS / "voice_parade.toml")
    report = Report(earwitness, tmp_path)
    # 18 of the 92 responses have no confidence.
    assert re.findall(r"Lineup: (\d+) responses", report.text) == ["92", "74", "74", "74"]
    assert sum(map(int, re.findall(r"\] over (\d+) responses", report.text))) == 74
    assert {row["confidence_median"] != "" for row in report.rows["confidence-distribution"]} == {True}
    assert "do not say which recordings were played" in report.text


@pytest.mark.slow
def test_what_a_missing_part_says_to_run_brings_it(earwitness, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    full = [row | {"item": row["speaker_a"]} for row in pairs("aa", "ab", "bb", "bc")]
    bare = [
        {name: row[name] for name in ("listener", "stimulus_a", "stimulus_b", "response")} for row in full
    ]
    load(earwitness, tmp_path, bare, study="my pilot")
    (tmp_path / "UTTERANCES.csv").write_text("utterance,speaker\na1,a\na2,a\nb1,b\nb2,b\nc2,c\n")
    pl.DataFrame(full).drop("speaker_a", "speaker_b").write_csv(tmp_path / "ANSWERS.csv")
    steps = {
        "ingest corpus UTTERANCES.csv --corpus 'my pilot'": {"tasks", "speakers", "every-speaker"},
        "ingest responses ANSWERS.csv --study 'my pilot' --confidence-scale LOW:HIGH": {"items", "det"},
    }
    report = Report(earwitness, tmp_path)
    for command, parts in steps.items():
        assert f"earwitness {command}" in report.text and not parts & set(report.rows)
        earwitness(*shlex.split(command.replace("LOW:HIGH", "1:5")))
        report = Report(earwitness, tmp_path)
        assert f"earwitness {command}" not in report.text and parts <= set(report.rows)


def test_mistakes_are_explained_and_overwrite_nothing(earwitness, tmp_path):
    trial = [{"stimulus_a": "a", "stimulus_b": "b"}]
    load(earwitness, tmp_path, trial, kind="trials")
    assert "earwitness ingest responses ANSWERS.csv --study pilot" in Report(earwitness, tmp_path).text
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
    counted = [int(row["responses"]) for row in report.rows.get("conditions", [])]
    assert sum(counted) == len(judged)
    assert not re.search(r"\b(None|nan)\b", report.text)
