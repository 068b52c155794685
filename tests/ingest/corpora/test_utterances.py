import gzip
import json
import shutil

import numpy as np
import pytest
import soundfile

from earwitness.store import schema
from earwitness.store.folder import Store


def voice(pitch=120, seconds=1.0, rate=16000):
    time = np.arange(round(seconds * rate)) / rate
    return sum(np.sin(2 * np.pi * pitch * k * time) / k for k in range(1, 20)) / 8


def record(path, samples=None, rate=16000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, voice(rate=rate) if samples is None else samples, rate)
    return path


def put(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("__", ".")).write_text(text, encoding="utf-8")
    return folder


def rows(earwitness, columns, view="utterances"):
    return [tuple(row.values()) for row in earwitness.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")]


def private(earwitness, table):
    with Store.open(earwitness.folder).reading() as reader:
        return reader.read(table)


@pytest.fixture
def audio(tmp_path):
    return tmp_path / "audio"


@pytest.fixture
def ingest(earwitness):
    return lambda path, *options, **how: earwitness(
        "ingest", "corpus", path, "--corpus", "c", *options, **how
    )


def test_a_folder_s_first_level_is_the_speaker_and_a_rerun_changes_nothing(earwitness, ingest, audio):
    for name in ("007/00001.wav", "7/00001.WAV", "NA/day 2/x.flac"):
        record(audio / name)
    put(audio / "7", notes__txt="", **{"._00001__wav": "a Mac's resource fork"})
    (audio / "NA" / "loop").symlink_to(audio)
    assert "would store 3" in ingest(audio, "--dry-run").out
    assert "utterances: stored 3" in ingest(audio).out
    expected = [("007", "007/00001", 1), ("7", "7/00001", 1), ("NA", "NA/day 2/x", 1)]
    assert rows(earwitness, "speaker, utterance, duration_s") == expected
    (audio / "7/00001.WAV").touch()
    assert "stored 0, already had 3" in ingest(audio).out
    assert rows(earwitness, "count(*)", "batches") == [(1,)]


def test_files_that_differ_only_in_extension_are_separate_utterances(earwitness, ingest, audio):
    for name in ("a/x.wav", "a/x.flac", "b/x.wav"):
        record(audio / name)
    ingest(audio)
    assert rows(earwitness, "utterance") == [("a/x.flac",), ("a/x.wav",), ("b/x",)]


def test_a_single_speaker_and_narrow_band_are_reported_and_a_pattern_corrects_it(
    earwitness, ingest, test_data
):
    warnings = ingest(test_data / "speech/fsdd").err
    assert "a single speaker, 'recordings'" in warnings
    assert "300 of 300 utterances are narrow-band" in warnings
    pattern = ("--pattern", r"(?P<digit>\d)_(?P<speaker>[a-z]+)_")
    assert "stored with speaker 'recordings'" in ingest(test_data / "speech/fsdd", *pattern, fails=True).err
    ingest(test_data / "speech/fsdd", *pattern, "--replace")
    assert rows(earwitness, "count(*), min(speaker)", "speakers") == [(6, "george")]
    assert rows(earwitness, "count(*) FILTER (attributes['digit'] = '0')") == [(30,)]


def test_kaldi_folders_under_one_root_load_together(earwitness, ingest, test_data):
    ingest(test_data / "speech/speechocean762")
    query = "SELECT attributes['split'] AS s, count(*) AS n, count(DISTINCT speaker) AS k FROM utterances"
    found = earwitness.sql(f"{query} WHERE has_audio GROUP BY s ORDER BY s")
    assert found == [{"s": "test", "n": 305, "k": 61}, {"s": "train", "n": 335, "k": 67}]
    assert rows(earwitness, "age", "speakers WHERE speaker = '1030'") == [(27,)]


def test_bad_files_are_recorded_while_the_rest_go_on_and_cleared_once_mended(earwitness, ingest, audio):
    good = record(audio / "a/good.wav")
    put(audio / "b", empty__wav="", text__wav="not audio")
    (audio / "b/cut.wav").write_bytes(good.read_bytes()[:9000])
    outcome = ingest(audio, fails=True)
    assert "utterances: stored 1, already had 0, left out 3" in outcome.out
    reasons = private(earwitness, schema.failure).sort("subject")["reason"]
    assert all(
        word in reason for word, reason in zip(("cut off", "empty", "not audio"), reasons, strict=True)
    )
    for name in ("empty", "text", "cut"):
        record(audio / f"b/{name}.wav")
    assert "stored 3, already had 1" in ingest(audio).out
    assert private(earwitness, schema.failure).is_empty()


def test_two_speakers_in_stereo_need_a_channel_and_like_channels_do_not(earwitness, ingest, audio):
    record(audio / "a/two.wav", np.column_stack([voice(120), voice(211)]))
    record(audio / "b/like.wav", np.column_stack([voice(), 0.9 * voice()]))
    record(audio / "b/mono.wav")
    assert "choose one with --channel" in ingest(audio, fails=True).err
    assert rows(earwitness, "utterance") == [("b/like",), ("b/mono",)]
    ingest(audio, "--channel", 1)
    assert rows(earwitness, "utterance, channel") == [("a/two", 1), ("b/like", 1), ("b/mono", None)]


@pytest.mark.lengthy
def test_a_changed_file_needs_replace_which_drops_only_what_came_from_it(earwitness, ingest, audio):
    for name, pitch in (("a/1", 110), ("a/2", 115), ("b/1", 210)):
        record(audio / f"{name}.wav", voice(pitch))
    ingest(audio)
    put(audio, m__csv="utterance,tempo\na/1,4\nb/1,5\n")
    earwitness("embed", "--corpus", "c", "--model", "phonetic", "--name", "m", "--jobs", 1)
    earwitness("ingest", "measurements", audio / "m.csv", "--corpus", "c")
    put(audio, t__txt="a/1 b/1 nontarget\na/1 a/2 target\n")
    earwitness("ingest", "trials", audio / "t.txt", "--study", "s", "--corpus", "c")
    earwitness("score", "--study", "s", "--model", "m")
    put(audio, s__txt="a/1 b/1 0.5\na/1 a/2 0.7\n")
    earwitness("ingest", "scores", audio / "s.txt", "--study", "s", "--system", "other")

    record(audio / "b/1.wav", voice(250))
    assert "have changed since they were ingested" in ingest(audio, fails=True).err
    assert "1 vectors, 1 scores" in ingest(audio, "--replace").err
    assert rows(earwitness, "system, stimulus_b", "scores") == [
        ("m", "a/2"),
        ("other", "a/2"),
        ("other", "b/1"),
    ]
    assert private(earwitness, schema.embedding).height == 2
    assert private(earwitness, schema.measurement).height == 2  # They were supplied, and not computed.

    moved = shutil.move(audio, audio.with_name("moved"))
    assert "relocate" in ingest(moved, fails=True).err
    assert "Dropped" not in ingest(moved, "--replace").err
    assert private(earwitness, schema.recording).height == 3


def test_a_manifest_gains_its_audio_later_and_segments_at_the_end_are_kept(earwitness, ingest, audio):
    data = put(
        audio / "data/dev",
        wav__scp="r1\twav/r1.wav\n",
        segments="u1 r1 0 0.5\nu2 r1 0.5 1.23\nu3 r1 0.6 1.25\n",
        utt2spk="u1 a\nu2 a\nu3 b\n",
        spk2gender="a f\nb M\n",
        text="u1 two  words\nu2\n",
    )
    assert "3 have no audio" in ingest(data).out
    file = record(audio / "wav/r1.wav", voice(seconds=1.23, rate=44100), 44100)
    assert "stored 0, updated 3" in ingest(data).out
    expected = [("u1", 0.5, True, "two  words"), ("u2", 1.23, True, None), ("u3", 1.23, True, None)]
    assert rows(earwitness, "utterance, end_s, has_audio, text") == expected
    assert rows(earwitness, "speaker, sex", "speakers") == [("a", "f"), ("b", "m")]
    file.unlink()
    assert "already had 3" in ingest(data).out


def test_a_pipe_in_wav_scp_is_never_run(earwitness, ingest, audio):
    record(audio / "x.flac")
    put(audio, wav__scp=f"u1 touch {audio}/ran |\nu2 flac -c -d -s x.flac |\n", utt2spk="u1 a\nu2 a\n")
    assert "no command is ever run" in ingest(audio).err
    assert not (audio / "ran").exists()
    assert rows(earwitness, "utterance, has_audio") == [("u1", False), ("u2", True)]


def test_a_table_gives_spans_speakers_and_attributes_and_reports_what_does_not_fit(earwitness, ingest, audio):
    record(audio / "wav/a.wav", voice(seconds=2))
    table = "Utterance;Speaker;Path;Start;End;Sex;Age;Checksum\nu1;007;wav\\a.wav;0,5;1,5;Female;18-29;abc\n"
    put(audio, t__csv=table + "u2;7;wav/a.wav;1;9;;41;\nu3;7;wav/gone.wav;;;;41;\n")
    errors = ingest(audio / "t.csv", fails=True).err
    assert "u2: the span 1.0 to 9.0 s is not within" in errors
    assert "gone.wav: the file is missing" in errors
    columns = "utterance, start_s, has_audio, attributes['checksum']"
    assert rows(earwitness, columns) == [("u1", 0.5, True, "abc"), ("u3", None, False, None)]
    assert rows(earwitness, "speaker, sex, age, age_band", "speakers") == [
        ("007", "f", None, "18-29"),
        ("7", None, 41, None),
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("utterance,speaker,sex\nu1,a,f\nu2,a,m\n", "line 3: the speaker"),
        ("utterance,start,end\nu1,2,1\n", "line 2, column 'end'"),
        ("utterance,speaker,age\nu1,a,1987\n", "'1987' is not an age"),
        ("utterance,speaker\n,a\n", "line 2, column 'utterance'"),
        ("utterance,speaker\n", "lists no utterances"),
    ],
)
def test_a_wrong_table_is_refused(ingest, audio, table, message):
    assert message in ingest(put(audio, t__csv=table) / "t.csv", fails=True).err


def test_voxceleb(earwitness, ingest, audio):
    for name in ("id10001/vidA/00001", "id10001/vidB/00001"):
        record(audio / f"dev/wav/{name}.wav")
    put(audio, vox1_meta__csv="VoxCeleb1 ID\tGender\tNationality\nid10001\tm\tIreland\nid10002\tf\tIndia\n")
    assert "format: voxceleb" in ingest(audio).out
    expected = [("id10001/vidA/00001", "vidA", "dev"), ("id10001/vidB/00001", "vidB", "dev")]
    assert rows(earwitness, "utterance, session, attributes['split']") == expected
    assert rows(earwitness, "speaker, sex, attributes['nationality']", "speakers") == [
        ("id10001", "m", "Ireland")
    ]


def test_librispeech(earwitness, ingest, audio):
    record(audio / "dev-clean/60/121/60-121-0001.flac")
    put(audio / "dev-clean/60/121", **{"60-121__trans__txt": "60-121-0001 GOOD DAY\n"})
    put(
        audio,
        SPEAKERS__TXT="; A | B\n;ID  |SEX| SUBSET |MINUTES| NAME\n60  | F | dev | 8.1 | |A|B\n",
    )
    assert "format: librispeech" in ingest(audio / "dev-clean").out
    assert rows(earwitness, "utterance, speaker, session, text") == [("60-121-0001", "60", "121", "GOOD DAY")]
    assert rows(earwitness, "sex, attributes['name']", "speakers") == [("f", None)]


def test_vctk(earwitness, ingest, audio):
    record(audio / "wav48_silence_trimmed/p225/p225_001_mic2.flac")
    put(audio / "txt/p225", p225_001__txt="Good day.\n")
    put(
        audio,
        **{"speaker-info__txt": "ID  AGE  GENDER  ACCENTS  REGION  \n225  23  F    English    Far  North\n"},
    )
    assert "format: vctk" in ingest(audio).out
    assert rows(earwitness, "utterance, text, attributes['microphone']") == [
        ("p225_001_mic2", "Good day.", "mic2")
    ]
    assert rows(earwitness, "speaker, age, attributes['region']", "speakers") == [("p225", 23, "Far North")]


def test_common_voice(earwitness, ingest, audio):
    header = "client_id\tpath\tsentence\tage\tgender\taccents\n"
    clips = ['x\tc1.mp3\t"Open\ttwenties\tmale_masculine\t\n', 'x\tc2.mp3\tand shut"\t\t\t\n']
    for name in ("c1", "c2"):
        record(audio / f"en/clips/{name}.mp3")
    put(audio / "en", validated__tsv=header + "".join(clips), test__tsv=header + clips[1])
    assert "format: commonvoice" in ingest(audio).out
    expected = [("c1", '"Open', None, True), ("c2", 'and shut"', "test", True)]
    assert rows(earwitness, "utterance, text, attributes['split'], has_audio") == expected
    assert rows(earwitness, "sex, age_band", "speakers") == [("m", "twenties")]


def test_speechbrain_spans_are_samples_and_audio_is_found_where_it_has_moved(earwitness, ingest, audio):
    record(audio / "wav/s1/a.wav", rate=8000)
    put(
        audio / "save",
        t__csv="ID,duration,wav,start,stop,spk_id\nu1,1.0,/cluster/vox/s1/a.wav,2000,6000,s1\n",
    )
    assert "--audio FOLDER" in ingest(audio / "save/t.csv").err
    ingest(audio / "save/t.csv", "--audio", audio / "wav")
    assert rows(earwitness, "start_s, end_s, has_audio") == [(0.25, 0.75, True)]


def test_lhotse_cuts_are_placed_in_their_recording_and_channel(earwitness, ingest, audio):
    record(audio / "r.wav", np.column_stack([voice(120, 3), voice(211, 3)]))
    recording = {"id": "r", "sources": [{"type": "file", "channels": [4, 5], "source": "r.wav"}]}
    said = {"id": "u", "recording_id": "r", "start": 0.5, "duration": 1, "channel": 5, "speaker": 7}
    cut = {"id": "c", "start": 1, "duration": 2, "channel": 5, "supervisions": [said], "recording": recording}
    faster = cut | {"supervisions": [], "recording": recording | {"transforms": [{"name": "Speed"}]}}
    (audio / "cuts.jsonl.gz").write_bytes(
        gzip.compress(f"{json.dumps(cut)}\n{json.dumps(faster)}\n".encode())
    )
    ingest(audio)
    expected = [("c", None, 1, 3, None, False), ("u", "7", 1.5, 2.5, 1, True)]
    assert rows(earwitness, "utterance, speaker, start_s, end_s, channel, has_audio") == expected


def test_a_speaker_table_fills_gaps_and_shows_both_sides_of_a_contradiction(earwitness, audio):
    def load(table, *options, **how):
        return earwitness(
            "ingest", "speakers", put(audio, s__csv=table) / "s.csv", "--corpus", "c", *options, **how
        )

    load("speaker,sex\n007,F\n7,NA\nNA,male\n")
    assert (
        "stored 0, updated 2, already had 1" in load("Speaker,Gender,Home Town\n007,,Hull\n7,f,\nNA,m,\n").out
    )
    assert "has sex 'm' here, but is stored with sex 'f'" in load("speaker,sex\n007,m\n", fails=True).err
    load("speaker,sex\n007,m\n", "--replace", "--keep-both")
    expected = [("007", "m", "Hull"), ("7", "f", None), ("NA", "m", None)]
    assert rows(earwitness, "speaker, sex, attributes['home_town']", "speakers") == expected


def test_a_speaker_who_withdrew_is_not_loaded_again(earwitness, ingest, audio):
    for name in ("a/1", "b/1"):
        record(audio / f"{name}.wav")
    ingest(audio)
    earwitness("forget", "--corpus", "c", "--speaker", "b", "--yes")
    np.savez(audio / "v.npz", keys=["a/1", "b/1"], vectors=np.eye(2))
    for outcome in (
        ingest(audio),
        earwitness("ingest", "speakers", put(audio, s__csv="speaker\na\nb\n") / "s.csv", "--corpus", "c"),
        earwitness("ingest", "embeddings", audio / "v.npz", "--corpus", "c", "--model", "m"),
    ):
        assert "left out 1: the speaker withdrew consent" in outcome.out
    assert rows(earwitness, "speaker", "speakers") == [("a",)]


def test_an_age_with_words_around_it_is_an_age_and_a_range_is_a_band(earwitness, tmp_path):
    put(tmp_path, s__csv="speaker,age\na,about 34\nb,34 years\nc,60+\nd,20s\ne,under 18\n")
    earwitness("ingest", "speakers", tmp_path / "s.csv", "--corpus", "c")
    expected = [(34, None), (34, None), (None, "60+"), (None, "20s"), (None, "under 18")]
    assert [row[1:] for row in rows(earwitness, "speaker, age, age_band", "speakers")] == expected


def test_a_withdrawn_speaker_is_questioned_in_a_new_corpus(earwitness, tmp_path, monkeypatch):
    monkeypatch.setattr(Store, "publish", lambda *_, **__: None)
    put(tmp_path, corpus__csv="utterance,speaker\nann_1,ann\n", speakers__csv="speaker,sex\nann,f\n")
    put(tmp_path, embeddings__csv="utterance,e0,e1\nann_1,0.5,1\n")
    earwitness("ingest", "corpus", tmp_path / "corpus.csv", "--corpus", "old")
    earwitness("forget", "--speaker", "ann", "--yes")
    vectors = ("--model", "m", "--pattern", "(?P<speaker>[a-z]+)_")
    for kind, options in (("corpus", ()), ("speakers", ()), ("embeddings", vectors)):
        command = ("ingest", kind, tmp_path / f"{kind}.csv", "--corpus", kind, *options)
        assert "withdrew consent from corpus 'old'" in earwitness(*command, fails=True).err
        earwitness(*command, "--other-people")
    assert private(earwitness, schema.speaker)["key"].to_list() == ["ann"] * 3
