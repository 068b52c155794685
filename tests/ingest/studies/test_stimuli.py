import numpy as np
import pytest
import soundfile
from table_fixtures import PAIRS, SPEAKER, says

TRIALS = "stimulus_a,stimulus_b"
IN_C = ("--corpus", "c")


@pytest.fixture
def audio(tmp_path):
    noise = np.random.default_rng(0)
    for name in ("s1/00001", "s2/00001", "s1/hello"):
        path = tmp_path / "audio" / f"{name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, noise.normal(0, 0.1, 16000), 16000)
    return tmp_path / "audio"


def test_a_stimulus_is_a_key_a_path_or_a_file_name(study, earwitness, audio):
    earwitness("ingest", "corpus", audio, *IN_C)
    names = ["s1/hello", "hello", "hello.WAV", "./s1/hello.wav", r"s1\hello.wav", audio / "s1/hello.wav"]
    study.trials(TRIALS, *(f"{name},s2/00001.wav" for name in names), options=IN_C)
    study.trials(TRIALS, "https://example.org/stimuli/s1/hello.mp3,s2/00001")
    assert study.rows("trials", "stimulus_a, stimulus_b, truth") == [("s1/hello", "s2/00001", "different")]
    assert says(study.trials(TRIALS, "00001.wav,hello", fails=True), "any of 's1/00001', 's2/00001'")


def test_an_unknown_stimulus_suggests_the_nearest_unless_it_is_to_be_added(study):
    study.corpus("c", "anna_01,anna", "bert_01,bert")
    outcome = study.trials(TRIALS, "anna_01,Bert_1.wav", options=IN_C, fails=True)
    assert says(outcome, "line 2, column 'stimulus_b'", "mean 'bert_01'", "--add-stimuli")
    study.trials(TRIALS, "anna_01,cleo_01.wav", options=[*IN_C, "--add-stimuli"])
    assert study.rows("trials", "corpus_b, stimulus_b") == [("c", "cleo_01")]
    assert says(
        study.trials(TRIALS, "anna_01,dora_01", fails=True), "no stimulus 'dora_01' in the corpus 'c'"
    )


def test_added_stimuli_are_one_however_they_are_spelt(study):
    study.trials(TRIALS, "a.wav,x/b.wav", "a,b", "sounds/a.wav,b.wav")
    study.trials(TRIALS, "a,/home/lab/x/b.wav")
    assert study.rows("trials", "stimulus_a, stimulus_b") == [("sounds/a", "x/b")]


def test_added_stimuli_that_share_only_a_file_name_stay_apart(study):
    study.trials(TRIALS, "s1/00001.wav,s2/00001.wav", "a.wav,a.mp3", "007,7", "NA,1.5")
    keys = ["007", "1.5", "7", "NA", "a.mp3", "a.wav", "s1/00001", "s2/00001"]
    assert study.rows("utterances", "utterance") == [(key,) for key in keys]


def test_two_files_are_never_taken_for_one_utterance(study):
    study.corpus("c", "a,A", "b,B")
    for rows in (["clean/a.wav,b", "noisy/a.wav,b"], ["a.wav,b", "a.mp3,b"]):
        assert says(study.trials(TRIALS, *rows, options=IN_C, fails=True), "would all be the utterance 'a'")


def test_a_later_corpus_gives_added_stimuli_their_audio(study, earwitness, audio):
    study.responses(PAIRS, "x,s1/00001.wav,s1/hello.wav,same")
    earwitness("ingest", "corpus", audio, "--corpus", "s")
    assert study.rows("utterances", "count(*), bool_and(has_audio)") == [(3, True)]
    assert study.rows("responses", "outcome") == [("hit",)]


def test_naming_a_corpus_only_on_the_second_load_cannot_double_the_responses(study):
    study.corpus("c", "a,A", "b,B")
    study.responses(PAIRS, "x,a,b,same")
    assert says(study.responses(PAIRS, "x,a,b,same", options=IN_C, fails=True), "loaded without --corpus")


def test_a_key_in_two_corpora_needs_the_name_of_one(study):
    study.corpus("c", "u1,A", "u2,A")
    study.corpus("d", "u1,A", "u3,A")
    both = (*IN_C, "--corpus", "d")
    assert says(study.trials(TRIALS, "u1,u2", options=both, fails=True), "'c/u1', 'd/u1'")
    study.trials(f"{TRIALS},target", "d/u1,u3,A", options=both)
    study.responses(PAIRS, "x,d/u1,u3,same")
    assert study.rows("speaker_sensitivity", "corpus, speaker, hits") == [("d", "A", 1)]


def test_a_pattern_reads_voxceleb_speakers(study):
    lines = ["1 id1/v1/00001.wav id1/v2/00001.wav", "0 id1/v1/00001.wav id2/v3/00001.wav"]
    assert says(
        study.trials(*lines, options=["--pattern", r"(?P<speaker>spk\d+)"], fails=True), "finds no speaker"
    )
    assert says(study.trials(*lines, options=["--pattern", r"id\d+"], fails=True), "group named speaker")
    study.trials(*lines, options=["--pattern", r"(?P<speaker>id\d+)/"])
    assert study.rows("trials", "speaker_a, speaker_b") == [("id1", "id1"), ("id1", "id2")]


def test_stated_speakers_fill_unknown_ones_and_never_overwrite(study):
    study.trials(TRIALS, "a1,b1")
    header = f"{TRIALS},speaker_a,speaker_b"
    study.trials(header, "a1,b1,NA,b", options=["--pattern", SPEAKER])
    assert study.rows("utterances", "utterance, speaker") == [("a1", "NA"), ("b1", "b")]
    assert says(study.trials(header, "a1,b1,Z,b", fails=True), "speaker 'Z' here", "stored with speaker 'NA'")


def test_a_speaker_in_a_kaldi_list_is_an_enrolment(study):
    study.corpus("c", "121-1,121", "237-1,237")
    study.trials("121 121-1 target", "121 237-1 nontarget", options=IN_C)
    assert study.rows("utterances WHERE kind = 'enrolment'", "utterance, speaker") == [("121", "121")]


def test_a_pattern_reveals_the_enrolments_of_a_list_without_a_corpus(study):
    study.trials("121 121-1 target", "121 237-1 nontarget", options=["--pattern", r"(?P<speaker>\d+)-"])
    assert study.rows("utterances WHERE kind = 'enrolment'", "utterance, speaker") == [("121", "121")]


def test_an_unknown_target_suggests_the_nearest_speaker(study):
    study.corpus("c", "a,anna", "b,bert")
    assert says(study.trials(f"{TRIALS},target", "a,b,Anna", options=IN_C, fails=True), "mean 'anna'")


def test_a_pair_is_never_collapsed_into_one_recording(study):
    assert says(study.trials(TRIALS, "a.wav,noisy/a.wav", fails=True), "same utterance as stimulus_a")
