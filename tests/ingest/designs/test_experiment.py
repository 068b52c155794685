import re

import numpy as np
import polars as pl
import pytest
import soundfile
from simulated_platforms import gorilla_results, psychopy_results, read_sheet
from simulated_voices import load_voices, speaker_by_ear

ON = ("--corpus", "voices", "--study", "s")
PSYCHOPY_KEYS = {"same": "s", "different": "d", "absent": "x"}


def export(earwitness, out, *options, fails=False):
    return earwitness("export", "experiment", "--study", "s", "--out", out, *options, fails=fails)


def listen(row, folder):
    """A perfect listener, who has only the audio."""
    names = [name for name in row if name in ("first", "second", "probe") or name.startswith("voice_")]
    first, *rest = (speaker_by_ear(folder / row[name]) for name in names)
    if "probe" in row:
        return str(rest.index(first) + 1) if first in rest else "absent"
    return "same" if first in rest else "different"


def test_stimuli_are_level_padded_and_anonymous(voices, tmp_path):
    voices("design", "same-different", *ON, "--target-count", 2, "--clip-seconds", 1)
    export(voices, tmp_path / "out", "--rate", 16000)
    key = pl.read_csv(tmp_path / "out/key.csv").unique("file")
    assert sorted(path.name for path in (tmp_path / "out/upload/stimuli").iterdir()) == sorted(key["file"])
    assert key["file"].str.contains(r"^s[0-9a-f]{15}\.wav$").all()
    for file, speaker in key.select("file", "speaker").iter_rows():
        samples, rate = soundfile.read(tmp_path / "out/upload/stimuli" / file)
        assert (rate, len(samples)) == (16000, 19200)
        assert not samples[:1600].any() and not samples[-1600:].any()
        assert 10 * np.log10(np.mean(samples[2400:-2400] ** 2)) == pytest.approx(-26, abs=0.2)
        assert speaker_by_ear(tmp_path / "out/upload/stimuli" / file) == int(speaker[1:])


@pytest.mark.lengthy
@pytest.mark.parametrize("platform", ["gorilla", "gorilla 1", "psychopy"])
def test_answers_to_the_spreadsheets_load_back_to_their_trials(voices, tmp_path, platform):
    for task in ("same-different", "lineup"):
        voices("design", task, *ON, "--target-count", 2)
    out = tmp_path / "out"
    export(voices, out, "--platform", platform.split()[0], "--answers")
    rows = {}
    for listener, sheets in {"1": ["same_different_1", "lineup"], "2": ["same_different_2"]}.items():
        for name in sheets:
            for row in read_sheet(out / f"upload/{name}.csv"):
                heard = listen(row, out / "upload" if platform == "psychopy" else out / "upload/stimuli")
                assert row["answer"] == (PSYCHOPY_KEYS.get(heard, heard) if platform == "psychopy" else heard)
                rows.setdefault(listener, []).append((row, row["answer"], 4))
    results = (
        psychopy_results(rows) if platform == "psychopy" else gorilla_results(rows, platform == "gorilla 1")
    )
    (tmp_path / "results.csv").write_text(results)
    for task in ("same_different", "lineup"):
        voices(
            "ingest", "responses", tmp_path / "results.csv", "--study", "s", "--mapping", out / f"{task}.toml"
        )
    totals = "SELECT task, sum(responses)::INT AS n, min(accuracy) AS a, min(confidence_mean) AS c"
    assert voices.sql(f"{totals} FROM confidence_by_condition GROUP BY task ORDER BY task") == [
        {"task": "lineup", "n": 12, "a": 1, "c": 4},
        {"task": "same_different", "n": 80, "a": 1, "c": 4},
    ]
    for listener, answered in rows.items():
        stored = voices.sql(
            f"SELECT trial, trial_number FROM responses WHERE listener = '{listener}' ORDER BY 2"
        )
        assert stored == [
            {"trial": row["trial_id"], "trial_number": n} for n, (row, *_) in enumerate(answered, 1)
        ]


def test_sorts_load_back_under_their_made_up_names(voices, tmp_path):
    voices("design", "sort", *ON, "--target-count", 1, "--clip-seconds", 1)
    out = tmp_path / "out"
    export(voices, out)
    placed = [
        f"ann,{row['trial_id']},{file},{speaker_by_ear(out / 'upload/stimuli' / file)},{place}\n"
        for row, place in zip(read_sheet(out / "upload/sort.csv"), (2, 1), strict=True)
        for file in (row[f"voice_{number}"] for number in range(1, 13))
    ]
    (tmp_path / "sorts.csv").write_text("listener,trial_id,stimulus,group,trial_number\n" + "".join(placed))
    assert (out / "sort.toml").read_text().startswith("# Private")
    voices("ingest", "responses", tmp_path / "sorts.csv", "--study", "s", "--mapping", out / "sort.toml")
    assert voices.sql("SELECT sensitivity, specificity FROM task_performance") == [
        {"sensitivity": 1, "specificity": 1}
    ]
    assert len(voices.sql("FROM trials")) == 2
    assert [row["trial_number"] for row in voices.sql("FROM responses ORDER BY trial")] == [2, 1]


def test_users_text_stays_out_of_the_spreadsheet_and_stays_text_in_the_key(voices, tmp_path):
    (tmp_path / "t.csv").write_text(
        "trial,condition,stimulus_a,stimulus_b\n=1+1,@x,s00/u0,s00/u1\n"
        '"same ""é""",,s00/u0,s01/u1\n,,s02/u0,s02/u1\n',
        encoding="utf-8",
    )
    voices("ingest", "trials", tmp_path / "t.csv", *ON)
    out = tmp_path / "out"
    export(voices, out, "--answers")
    first, second = (read_sheet(out / f"upload/same_different_{order}.csv") for order in (1, 2))
    assert all(row["trial_id"].startswith("trial-") for row in first)
    assert [(row["first"], row["second"]) for row in first] == [
        (row["second"], row["first"]) for row in second
    ]
    assert {"'=1+1", "'@x"} <= set(pl.read_csv(out / "key.csv").row(0))
    (tmp_path / "r.csv").write_text(gorilla_results({"1": [(row, row["answer"], 3) for row in second]}))
    voices(
        "ingest", "responses", tmp_path / "r.csv", "--study", "s", "--mapping", out / "same_different.toml"
    )
    assert voices.sql("SELECT accuracy, target_responses FROM task_performance") == [
        {"accuracy": 1, "target_responses": 2}
    ]
    assert len(voices.sql("FROM trials")) == 3


@pytest.mark.lengthy
def test_the_upload_folder_has_a_sheet_for_each_list_and_no_answer_or_real_name(voices, tmp_path):
    for task, lists in (("same-different", 2), ("lineup", 2), ("sort", 1)):
        voices("design", task, *ON, "--target-count", 2, "--lists", lists)
    export(voices, tmp_path / "out")
    sheets = {path.name: path for path in (tmp_path / "out/upload").iterdir() if path.name != "stimuli"}
    listed = ["lineup.csv", "same_different_1.csv", "same_different_2.csv"]
    assert sheets.keys() == {"sort.csv", *(f"list{number}_{name}" for number in (1, 2) for name in listed)}
    stored = voices.sql("SELECT trial, task, attributes['list'] AS list FROM trials")
    for name, path in sheets.items():
        assert not re.search(r"answer|absent|s\d\d/|,same\b", path.read_text())
        own = [t for t in stored if t["task"] in name and (not t["list"] or f"list{t['list']}" in name)]
        assert sorted(row["trial_id"] for row in read_sheet(path)) == sorted(t["trial"] for t in own)


def test_a_rerun_is_harmless_and_an_edited_file_is_kept(voices, tmp_path):
    voices("design", "lineup", *ON, "--target-count", 1)
    assert export(voices, tmp_path).out == export(voices, tmp_path).out
    (tmp_path / "lineup.toml").write_text("# mine")
    assert "'lineup.toml'" in export(voices, tmp_path, fails=True).err
    assert (tmp_path / "lineup.toml").read_text() == "# mine"
    export(voices, tmp_path, "--overwrite")
    assert "gorilla" in (tmp_path / "lineup.toml").read_text()


@pytest.mark.lengthy
@pytest.mark.parametrize(("has_audio", "message"), [(True, "has changed"), (False, "have no audio")])
def test_unusable_audio_is_named_and_nothing_is_written(earwitness, tmp_path, has_audio, message):
    load_voices(earwitness.folder, audio=has_audio and tmp_path / "audio")
    earwitness("design", "lineup", *ON, "--target", "s00")
    for path in tmp_path.glob("audio/s00/*.wav"):
        path.write_bytes(path.read_bytes()[:-2])
    assert message in export(earwitness, tmp_path / "out", fails=True).err
    assert not (tmp_path / "out").exists()


def test_every_position_of_a_long_lineup_has_a_key_in_psychopy(voices, tmp_path):
    voices("design", "lineup", *ON, "--target-count", 1, "--size", 11, "--trials-per-target", 22)
    export(voices, tmp_path, "--platform", "psychopy", "--answers")
    rows = read_sheet(tmp_path / "upload/lineup.csv")
    assert {row["answer"] for row in rows} == set("123456789abx")
    (tmp_path / "r.csv").write_text(psychopy_results({"1": [(row, row["answer"], 3) for row in rows]}))
    voices("ingest", "responses", tmp_path / "r.csv", "--study", "s", "--mapping", tmp_path / "lineup.toml")
    assert voices.sql("SELECT accuracy FROM task_performance") == [{"accuracy": 1}]


def test_a_spoof_has_no_right_answer_to_give_as_feedback(voices, tmp_path):
    (tmp_path / "t.csv").write_text("stimulus_a,stimulus_b,truth\ns00/u0,s00/u1,spoof\ns00/u0,s00/u2,\n")
    voices("ingest", "trials", tmp_path / "t.csv", *ON)
    export(voices, tmp_path / "out", "--answers")
    assert [row["answer"] for row in read_sheet(tmp_path / "out/upload/same_different_1.csv")] == [
        None,
        "same",
    ]
