"""Which files of a corpus are found, and what is stored of them."""

import unicodedata

import numpy as np
import polars as pl
import pytest
import soundfile
from encoded_audio import FORMATS
from synthetic_speech import measurements, speech, stored, vectors, write

from earwitness.ingest.audio import side_by_side
from earwitness.ingest.readers.corpora.kaldi_pipes import without_pipes
from earwitness.store import schema
from earwitness.store.folder import Store

INGEST = ("ingest", "corpus", "--corpus", "c")


def test_every_file_in_a_folder_is_loaded_or_counted(earwitness, tmp_path):
    for name in ("one.wav", "two.wv1", "two.wv2", "three.snd8", ".four.wav"):
        write(tmp_path / "c/ann" / name, speech(), format="NIST")
    (tmp_path / "c/ann/five.webm").write_bytes(b"\x1aE\xdf\xa3" + bytes(500))
    (tmp_path / "c/README").touch()
    said = earwitness(*INGEST, tmp_path / "c", fails=True).out
    assert "utterances: stored 3, already had 0, left out 1" in said
    assert "2 not named as audio ('.snd8', 'no extension')" in said and "1 hidden" in said


def test_processes_find_what_threads_do(earwitness, tmp_path, monkeypatch):
    for number in range(5):
        write(tmp_path / f"c/ann/{number}.wav", speech()[: 8000 + number])
    (tmp_path / "c/ann/bad.wav").write_bytes(b"RIFF")
    earwitness("ingest", "corpus", tmp_path / "c", "--corpus", "threads", fails=True)
    monkeypatch.setattr(side_by_side, "MANY_FILES", 1)
    monkeypatch.setattr(side_by_side, "_FILES_PER_TASK", 2)
    assert "stored 5, already had 0, left out 1" in earwitness(*INGEST, tmp_path / "c", fails=True).out
    with Store.open(earwitness.folder).reading() as reader:
        threads, processes = (
            reader.read(schema.recording, ["path", "checksum", "samples"], corpus_id=corpus)
            for corpus in (1, 2)
        )
    assert processes.equals(threads) and processes["samples"].to_list() == list(range(8000, 8005))
    write(tmp_path / "c/ann/3.wav", speech())
    assert "3.wav: the file is not the one" in earwitness("verify", fails=True).out


def test_audio_that_a_manifest_leaves_out_is_counted(earwitness, tmp_path):
    for name in ("a", "b"):
        write(tmp_path / f"c/{name}.wav", speech())
    (tmp_path / "c/wav.scp").write_text("a a.wav\n")
    assert "1 not in the manifest, though audio ('b.wav')" in earwitness(*INGEST, tmp_path / "c").out


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_path_is_found_however_its_accents_are_spelt(earwitness, tmp_path, on_disk, typed):
    write(tmp_path / "Jürgen" / unicodedata.normalize(on_disk, "Zoé/été.wav"), speech())
    table = unicodedata.normalize(typed, "path,speaker\nJürgen/Zoé/été.wav,Zoé\n")
    (tmp_path / "t.csv").write_text(table, encoding="utf-8")
    earwitness(*INGEST, tmp_path / "t.csv")
    assert earwitness.sql("SELECT has_audio FROM utterances") == [{"has_audio": True}]


@pytest.mark.parametrize(
    ("command", "meant"),
    [
        ("/usr/bin/flac -c -d -s a.flac |", ("a.flac", None, None, None)),
        ("sph2pipe -f wav -p -c 2 -t 1:3.5 a.sph |", ("a.sph", 1, 1, 3.5)),
        ("sph2pipe -c 1 -p -f wav a.sph | sox -t wav - -r 16000 -t wav - |", ("a.sph", 0, None, None)),
        ("sox 'a b.wav' -t wav - remix 2|", ("a b.wav", 1, None, None)),
        ("sox -t mp3 a.mp3 -r 16k -b 16 -t wav - remix 1 trim 2 0.5 |", ("a.mp3", 0, 2, 2.5)),
        ("ffmpeg -v 8 -i a.m4a -f wav -acodec pcm_s16le - |", ("a.m4a", None, None, None)),
        *(
            (altering, (None, None, None, None))
            for altering in (
                "sox a.wav -t wav - speed 0.9 |",
                "sox a.wav -t wav - remix 1,2 |",
                "sox a.wav -t wav - trim 1 trim 1 |",
                "sox -r 8000 a.wav -t wav - |",
                "ffmpeg -i a.m4a -ss 3 -f wav - |",
                "flac -cds a.flac | wav-reverberate - - |",
                "a.ark:17",
            )
        ),
    ],
)
def test_a_command_stands_for_its_file_only_if_it_leaves_the_sound_as_it_is(command, meant):
    read = without_pipes(pl.DataFrame({"path": [command]}))
    assert read.select("path", "channel", "start", "end").row(0) == meant


def test_kaldi_segments_count_from_the_start_of_their_commands_channel(earwitness, tmp_path):
    left, right = np.r_[speech(2, 110), speech(1, 150)], np.r_[speech(2, 210), speech(1, 250)]
    write(tmp_path / "c/call.sph", np.c_[left, right], format="NIST")
    (tmp_path / "c/wav.scp").write_text(
        "l sox call.sph -t wav - remix 1 |\nr sph2pipe -f wav -c 2 -t 1:3 call.sph |\n"
    )
    (tmp_path / "c/segments").write_text("ann l 0 1\nbea r 1 -1\n")
    earwitness(*INGEST, tmp_path / "c")
    earwitness("measure", "--corpus", "c", "--jobs", 1)
    found = {key: values["f0_median"] for key, values in measurements(earwitness).items()}
    assert found == pytest.approx({"ann": 110, "bea": 250}, rel=0.02)


def test_two_microphones_copies_share_a_take_and_count_once_among_twins(earwitness, tmp_path):
    for name in ("p225_001_mic1", "p225_001_mic2", "p226_001_mic1", "p226_001_mic2"):
        write(tmp_path / "c/wav48" / name[:4] / f"{name}.flac", speech(seed=int(name[-1])))
    (tmp_path / "c/speaker-info.txt").write_text(
        "ID AGE GENDER ACCENTS\np225 23 F English\np226 22 F English\n"
    )
    earwitness(*INGEST, tmp_path / "c")
    takes = earwitness.sql("SELECT attributes['take'] AS take FROM utterances ORDER BY utterance")
    assert [row["take"] for row in takes] == ["p225_001", "p225_001", "p226_001", "p226_001"]
    earwitness("embed", "--corpus", "c", "--model", "phonetic", "--jobs", 1)
    assert (
        "two utterances each" in earwitness("twins", "--corpus", "c", "--model", "phonetic", fails=True).err
    )


def test_the_names_in_librispeechs_speaker_table_are_not_stored(earwitness, tmp_path):
    (tmp_path / "SPEAKERS.TXT").write_text(
        ";ID |SEX| SUBSET |MINUTES| NAME\n14 | F | train | 25.03 | A Name\n"
    )
    assert "may identify" in earwitness("ingest", "speakers", tmp_path / "SPEAKERS.TXT", "--corpus", "c").err
    assert sorted(stored(earwitness, "speaker_attribute")["name"]) == ["minutes", "subset"]


@pytest.mark.lengthy
def test_a_length_that_was_stored_too_short_is_found_and_mended(earwitness, tmp_path):
    (tmp_path / "c/ann").mkdir(parents=True)
    FORMATS["lame.mp3"][0](tmp_path / "c/ann/a.mp3", speech(3), 16000)
    earwitness(*INGEST, tmp_path / "c")
    # As an upgraded store has it: the migration clears the time of every MP3.
    with Store.open(earwitness.folder).batch("test") as batch, batch.transaction() as transaction:
        transaction.update(
            schema.recording, transaction.read(schema.recording).select("id", samples=16000, modified_ns=0)
        )
        transaction.update(schema.utterance, transaction.read(schema.utterance).select("id", end_s=1.0))
    earwitness("embed", "--corpus", "c", "--model", "phonetic", "--jobs", 1)
    assert "decodes to 3.000 s, and is stored as 1.000 s" in earwitness("verify", "--quick", fails=True).out
    assert "decode to another length" in earwitness(*INGEST, tmp_path / "c", fails=True).err
    earwitness(*INGEST, tmp_path / "c", "--replace")
    assert earwitness.sql("SELECT duration_s FROM utterances") == [{"duration_s": 3}]
    assert vectors(earwitness, "phonetic") == {}
    earwitness("verify")


@pytest.mark.lengthy
def test_an_m4a_corpus_in_voxceleb2s_layout_goes_from_folder_to_eer(earwitness, test_data, tmp_path):
    """Real speech gives the same scores from AAC as from the files that the AAC was made of."""
    speakers = sorted((test_data / "speech/speechocean762/WAVE").iterdir())[:10]
    for number, speaker in enumerate(speakers):
        for clip, source in enumerate(sorted(speaker.iterdir())[:3]):
            samples, rate = soundfile.read(source)
            name = f"id{number:05}/video-{clip}/00001"
            write(tmp_path / f"plain/dev/wav/{name}.wav", samples, rate)
            (coded := tmp_path / f"coded/dev/aac/{name}.m4a").parent.mkdir(parents=True)
            FORMATS["index-last.m4a"][0](coded, samples, rate)
    meta = "".join(f"id{number:05} ,n{number:06} ,{'fm'[number % 2]} ,dev \r\n" for number in range(10))
    (tmp_path / "coded/vox2_meta.csv").write_text(f"VoxCeleb2 ID ,VGGFace2 ID ,Gender ,Set \r\n{meta}")
    scores = {}
    for corpus in ("plain", "coded"):
        assert "format: voxceleb" in earwitness("ingest", "corpus", tmp_path / corpus, "--corpus", corpus).out
        earwitness("embed", "--corpus", corpus, "--model", "phonetic", "--jobs", 1)
        earwitness("design", "all-pairs", "--corpus", corpus, "--study", corpus)
        earwitness("score", "--study", corpus, "--model", "phonetic")
        rows = earwitness.sql(f"FROM scores WHERE study = '{corpus}' ORDER BY stimulus_a, stimulus_b")
        scores[corpus] = [row["score"] for row in rows]
    assert len(scores["coded"]) == 435 and np.corrcoef(*scores.values())[0, 1] > 0.99
    plain, coded = (row["eer"] for row in earwitness.sql("FROM system_performance ORDER BY study DESC"))
    assert coded < 0.2 and coded == pytest.approx(plain, abs=0.03)
    assert earwitness.sql("SELECT count(sex) AS n FROM speakers WHERE corpus = 'coded'") == [{"n": 10}]
