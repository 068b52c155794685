import numpy as np
import parselmouth
import pytest
import soundfile
from synthetic_speech import measurements, stored, write

from earwitness.store.folder import Store
from earwitness.store.upkeep.backup import record_backup


def test_measurements_are_stored_once_and_can_be_filtered_on(earwitness, small_corpus):
    assert "stored 6, already had 0" in earwitness("measure", "--corpus", "c").out
    values = measurements(earwitness)["s0/0"]
    expected = {"f0_median": 100, "f1_mean": 500, "f2_mean": 1500, "net_speech": 1, "syllable_rate": 4}
    assert {name: values[name] for name in expected} == pytest.approx(expected, rel=0.06)
    assert "stored 0, already had 6" in earwitness("measure", "--corpus", "c").out
    earwitness("design", "all-pairs", "--corpus", "c", "--study", "s", "--where", "f0_median>115")
    assert len(earwitness.sql("SELECT * FROM trials")) == 6


def test_what_was_measured_before_an_upgrade_is_measured_again_once(earwitness, small_corpus, tmp_path):
    earwitness("measure", "--corpus", "c")
    record_backup(Store.open(earwitness.folder), "upgrade", tmp_path / "backup")
    assert "stored 6, already had 0" in earwitness("measure", "--corpus", "c").out
    assert "stored 0, already had 6" in earwitness("measure", "--corpus", "c").out


def test_a_corpus_without_audio_is_explained(earwitness, tmp_path):
    (tmp_path / "speakers.csv").write_text("speaker,sex\na,f\n")
    earwitness("ingest", "speakers", tmp_path / "speakers.csv", "--corpus", "c")
    assert "has no audio" in earwitness("measure", "--corpus", "c", fails=True).err


@pytest.mark.slow
def test_f0_and_formants_agree_with_praat(earwitness, test_data):
    corpus = test_data / "speech/speechocean762"
    earwitness("ingest", "corpus", corpus, "--corpus", "c")
    earwitness("measure", "--corpus", "c")
    found = measurements(earwitness)
    ours, praat = [], []
    for path in sorted(corpus.rglob("*.flac")):
        sound = parselmouth.Sound(str(path))
        pitch, formants = sound.to_pitch(0.01), sound.to_formant_burg(0.01, 5, 5500)
        f0 = pitch.selected_array["frequency"]
        tracks = [[formants.get_value_at_time(n, time) for n in (1, 2, 3)] for time in pitch.xs()[f0 > 0]]
        praat.append([np.median(f0[f0 > 0]), *np.nanmean(tracks, axis=0)])
        ours.append([found[path.stem][name] for name in ("f0_median", "f1_mean", "f2_mean", "f3_mean")])
    ours, praat = np.reshape(ours, (128, 5, 4)), np.reshape(praat, (128, 5, 4))
    f0_agrees = np.abs(ours / praat - 1)[..., 0] <= 0.05
    formants_agree = (np.abs(ours.mean(axis=1) / praat.mean(axis=1) - 1)[:, 1:] <= 0.10).all(axis=1)
    assert f0_agrees.mean() >= 0.95
    assert formants_agree.mean() >= 0.90


def test_snr_tracks_noise_added_to_real_speech(earwitness, test_data, tmp_path):
    levels, rng = (0, 5, 10, 15, 20), np.random.default_rng(0)
    for number, path in enumerate(sorted((test_data / "speech/speechocean762").rglob("*.flac"))[::40]):
        clean = soundfile.read(path)[0]
        for level in levels:
            noisy = clean + rng.normal(0, clean.std() / 10 ** (level / 20), len(clean))
            write(tmp_path / f"audio/{number}/{level}.wav", noisy, subtype="FLOAT")
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    earwitness("measure", "--corpus", "c")
    found = measurements(earwitness)
    snr = np.array([[found[f"{number}/{level}"]["snr"] for level in levels] for number in range(16)])
    assert (np.diff(snr, axis=1) > 0).all()
    assert np.median(snr, axis=0) == pytest.approx(levels, abs=1.5)


class TestSuppliedValues:
    @pytest.fixture
    def load(self, earwitness, small_corpus, tmp_path):
        def load(text, *options, fails=False):
            (tmp_path / "values.csv").write_text(text)
            return earwitness(
                "ingest", "measurements", tmp_path / "values.csv", "--corpus", "c", *options, fails=fails
            )

        return load

    def test_rows_name_utterances_by_key_or_file(self, earwitness, load):
        text = "Utterance;Phones per second;jitter\ns0/0;11,5;NA\ns1/1.wav;12;0,25\n"
        assert "stored 3, already had 0, left out 1" in load(text).out
        expected = {"s0/0": {"phones_per_second": 11.5}, "s1/1": {"phones_per_second": 12, "jitter": 0.25}}
        assert measurements(earwitness) == expected
        assert "stored 0, already had 3" in load(text).out

    def test_a_speakers_value_filters_their_utterances(self, earwitness, load):
        load("speaker,tempo\ns0,9\ns1,12\ns2,13\n", "--method", "alignment")
        assert stored(earwitness, "speaker_measurement")["method"].to_list() == ["alignment"] * 3
        earwitness("design", "all-pairs", "--corpus", "c", "--study", "s", "--where", "tempo>10")
        assert len(earwitness.sql("SELECT * FROM trials")) == 6

    def test_a_new_value_needs_replace(self, earwitness, load):
        load("utterance,tempo\ns0/0,9\n")
        assert "--replace" in load("utterance,tempo\ns0/0,10\n", fails=True).err
        load("utterance,tempo\ns0/0,10\n", "--replace")
        assert measurements(earwitness) == {"s0/0": {"tempo": 10}}

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("utterance,tempo\ns0/0,9\ns0/7,9\n", "line 3, column 'utterance': There is no utterance 's0/7'"),
            ("speaker,tempo\ns0,9\ns22,9\n", "Did you mean 's2'"),
            ("utterance,tempo\ns0/0,9\ns0/1,fast\n", "line 3, column 'tempo'"),
            ("utterance,tempo\ns0/0,9\n,8\n", "line 3: name the utterance"),
            ("utterance,speaker\ns0/0,s0\n", "no measurement"),
            ("utterance,tempo\ns0/0,9\n0.wav,9\n", "could be any of"),
        ],
    )
    def test_a_bad_table_stores_nothing(self, earwitness, load, text, message):
        assert message in load(text, fails=True).err
        assert measurements(earwitness) == {}
        assert stored(earwitness, "speaker_measurement").is_empty()
