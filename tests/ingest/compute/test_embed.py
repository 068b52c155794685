"""`embed` as a job, with the built-in model. The SpeechBrain models are tested in models/."""

import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from synthetic_speech import cosine, failures, measurements, speech, stored, vectors, write

from earwitness.ingest.models.phonetic import Phonetic

EMBED = ("embed", "--corpus", "c", "--model", "phonetic")


def test_files_of_one_name_in_two_folders_get_two_vectors(earwitness, small_corpus):
    outcome = earwitness(*EMBED)
    found = vectors(earwitness, "phonetic")
    assert "stored 6, already had 0" in outcome.out
    assert "6 of 6" in outcome.err
    assert cosine(found["s0/0"], found["s0/1"]) > cosine(found["s0/0"], found["s2/0"])


def test_a_second_run_changes_nothing(earwitness, small_corpus):
    earwitness(*EMBED)
    before = stored(earwitness, "revision")
    assert "stored 0, already had 6" in earwitness(*EMBED).out
    assert stored(earwitness, "revision").equals(before)


def test_an_interrupted_run_keeps_its_chunks_and_resumes(earwitness, tmp_path, monkeypatch):
    samples = speech(20)
    for number in range(6):
        write(tmp_path / "audio" / f"s{number}" / "a.wav", samples)
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    encode, calls = Phonetic.encode, []

    def interrupted(self, clips):
        calls.append(len(clips))
        if len(calls) > 1:
            raise KeyboardInterrupt
        return encode(self, clips)

    with monkeypatch.context() as patch:
        patch.setattr(Phonetic, "encode", interrupted)
        earwitness(*EMBED, "--jobs", 1, fails=True)
    assert len(vectors(earwitness, "phonetic")) == calls[0] < 6
    assert f"stored {6 - calls[0]}, already had {calls[0]}" in earwitness(*EMBED).out
    assert len({vector.tobytes() for vector in vectors(earwitness, "phonetic").values()}) == 1


@pytest.mark.lengthy
def test_another_command_can_write_while_vectors_are_computed(earwitness, small_corpus, monkeypatch):
    encode = Phonetic.encode

    def after_a_rival_run(self, clips):
        rival = [sys.executable, "-m", "earwitness.cli", "--store", earwitness.folder, *EMBED]
        subprocess.run(rival, check=True, capture_output=True, timeout=120)
        return encode(self, clips)

    monkeypatch.setattr(Phonetic, "encode", after_a_rival_run)
    assert "stored 0, already had 6" in earwitness(*EMBED, "--jobs", 1).out
    assert stored(earwitness, "embedding").height == 6


@pytest.mark.lengthy
@pytest.mark.parametrize("command", [EMBED, ("measure", "--corpus", "c")])
def test_bad_files_are_recorded_and_the_rest_go_on(earwitness, tmp_path, command):
    folder = tmp_path / "audio"
    write(folder / "a/good.wav", speech())
    write(folder / "b/short.wav", speech()[:160])
    write(folder / "b/silent.wav", np.zeros(16000))
    write(folder / "b/dither.wav", np.random.default_rng(0).integers(-1, 2, 16000).astype(np.int16))
    for cut in (write(folder / "b/cut.flac", speech(3)), write(folder / "b/header.wav", speech(3))):
        cut.write_bytes(cut.read_bytes()[:20000])
    (folder / "b/empty.wav").touch()
    (folder / "b/words.wav").write_text("not a recording")
    earwitness("ingest", "corpus", folder, "--corpus", "c", fails=True)

    outcome = earwitness(*command, fails=True)
    reasons = {subject.split("/")[-1].split(".")[0]: why for subject, why in failures(earwitness).items()}
    expected = {"short": "too short", "silent": "silent", "dither": "silent", "cut": "cut off"}
    expected |= {"header": "cut off", "empty": "empty", "words": "not audio"}
    assert reasons.keys() == expected.keys()
    assert all(words in reasons[name] for name, words in expected.items())
    assert "b/short: too short: 10 ms" in outcome.err
    assert list(vectors(earwitness, "phonetic") if command is EMBED else measurements(earwitness)) == [
        "a/good"
    ]

    before = stored(earwitness, "revision")
    earwitness(*command, fails=True)
    assert stored(earwitness, "revision").equals(before)


def test_the_user_picks_a_channel_where_they_hold_two_speakers(earwitness, tmp_path):
    left, right = speech(1, 110), speech(1, 220, 1.15)
    write(tmp_path / "both.wav", np.c_[left, right])
    write(tmp_path / "twice.wav", np.c_[right, right + 1e-5])
    write(tmp_path / "left.wav", left)
    write(tmp_path / "right.wav", right)
    (tmp_path / "corpus.csv").write_text(
        "utterance,speaker,path,channel\n0,a,both.wav,0\n1,b,both.wav,1\ntwice,b,twice.wav,\n"
        "left,a,left.wav,\nright,b,right.wav,\n"
    )
    earwitness("ingest", "corpus", tmp_path / "corpus.csv", "--corpus", "c")
    earwitness(*EMBED)
    found = vectors(earwitness, "phonetic")
    assert np.array_equal(found["0"], found["left"])
    assert np.array_equal(found["1"], found["right"])
    assert cosine(found["twice"], found["right"]) > 0.999


def test_a_second_speaker_late_in_a_stereo_file_is_not_mixed_in(earwitness, tmp_path):
    first = speech(11)
    write(tmp_path / "audio/a/call.wav", np.c_[np.r_[first, first], np.r_[first, speech(11, 220)]])
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    assert "channels differ" in earwitness(*EMBED, fails=True).err
    assert stored(earwitness, "embedding").is_empty()


def test_a_segment_that_ends_with_its_file_is_kept(earwitness, tmp_path):
    write(tmp_path / "a.wav", speech(5)[:77777], 44100)
    rows = [f"{end},s,a.wav,0.5,{end}" for end in (77777 / 44100, 1.7637, 1.764)]
    (tmp_path / "corpus.csv").write_text("\n".join(["utterance,speaker,path,start,end", *rows]))
    earwitness("ingest", "corpus", tmp_path / "corpus.csv", "--corpus", "c")
    assert "stored 3," in earwitness(*EMBED).out


@pytest.mark.slow
@pytest.mark.parametrize("command", [EMBED, ("measure", "--corpus", "c")])
def test_an_hour_takes_less_memory_than_its_samples(earwitness, tmp_path, command):
    minute = np.tile(speech(1, pause=2), 12)
    path = write(tmp_path / "audio/a/minute.wav", minute).with_stem("hour")
    with soundfile.SoundFile(path, "w", 16000, 1) as hour:
        for _ in range(60):
            hour.write(minute)
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    tracemalloc.start()
    try:
        earwitness(*command, "--jobs", 1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3600 * 16000 * 4 / 2
    if command is EMBED:
        assert cosine(*vectors(earwitness, "phonetic").values()) > 0.99999
    else:
        assert measurements(earwitness)["a/hour"]["net_speech"] == pytest.approx(720, rel=0.03)


@pytest.mark.lengthy
def test_what_came_from_a_changed_file_is_withdrawn_until_it_is_ingested_again(earwitness, small_corpus):
    earwitness(*EMBED)
    earwitness(*EMBED, "--name", "second")
    earwitness("measure", "--corpus", "c")
    earwitness("design", "all-pairs", "--corpus", "c", "--study", "s")
    earwitness("score", "--study", "s", "--model", "second")
    shutil.copy(small_corpus / "s2/0.wav", small_corpus / "s0/0.wav")

    assert "s0/0: the file has changed" in earwitness(*EMBED, fails=True).err
    for results in (vectors(earwitness, "phonetic"), vectors(earwitness, "second"), measurements(earwitness)):
        assert len(results) == 5 and "s0/0" not in results
    assert len(earwitness.sql("SELECT * FROM scores")) == 10

    earwitness("ingest", "corpus", small_corpus, "--corpus", "c", "--replace")
    earwitness(*EMBED)
    found = vectors(earwitness, "phonetic")
    assert np.array_equal(found["s0/0"], found["s2/0"])
    assert failures(earwitness) == {}


def test_vectors_outlive_a_disk_that_is_not_mounted(earwitness, small_corpus):
    earwitness(*EMBED)
    small_corpus.rename(small_corpus.with_name("elsewhere"))
    assert "s0/0: the file is missing" in earwitness(*EMBED, fails=True).err
    assert len(vectors(earwitness, "phonetic")) == 6


@pytest.mark.lengthy
def test_an_enrolment_is_scored_as_the_mean_of_its_raw_vectors(earwitness, small_corpus, tmp_path):
    write(small_corpus / "s0/2.wav", speech(1, 140, 0.9))
    earwitness("ingest", "corpus", small_corpus, "--corpus", "c")
    (tmp_path / "spk2utt").write_text("s0 s0/0 s0/1 s0/2\ns1 s1/0\n")
    earwitness("ingest", "enrolments", tmp_path / "spk2utt", "--corpus", "c")
    assert "stored 7, already had 0, left out 0" in earwitness(*EMBED).out
    (tmp_path / "trials").write_text("s0 s1/1 nontarget\ns1 s1/1 target\n")
    earwitness("ingest", "trials", tmp_path / "trials", "--study", "s", "--corpus", "c")
    earwitness("score", "--study", "s", "--model", "phonetic")
    found = vectors(earwitness, "phonetic")
    means = np.mean([found[f"s0/{n}"] for n in range(3)], axis=0), found["s1/0"]
    scores = [row["score"] for row in earwitness.sql("SELECT score FROM scores ORDER BY stimulus_a")]
    assert scores == pytest.approx([cosine(mean, found["s1/1"]) for mean in means], abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "wavlm"], "phonetic, which is built in"),
        (["--model", "."], "with its hyperparams.yaml"),
        (["--model", "phonetic", "--precision", "int8"], "only in float32"),
        (["--model", "phonetic", "--device", "cuda"], "runs on the CPU"),
    ],
)
def test_a_mistaken_choice_is_explained(earwitness, small_corpus, options, message):
    assert message in earwitness("embed", "--corpus", "c", *options, fails=True).err
    assert stored(earwitness, "model").is_empty()


@pytest.mark.lengthy
def test_the_phonetic_model_and_measure_import_no_torch(earwitness, small_corpus):
    script = (
        "import sys; from earwitness.cli.main import run\n"
        f"for command in {EMBED}, ('measure', '--corpus', 'c'):\n"
        "    assert run(['--store', sys.argv[1], *command, '--jobs', '1']) == 0\n"
        "print('torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, earwitness.folder], capture_output=True, text=True)
    assert done.stdout.endswith("False\n"), done.stderr
