"""Simulated listeners who attend to F0 and formants, on speechocean762. `pytest -s` prints the figures.

What they hear is measured by Praat, and combined as a Euclidean distance. So it is neither the product's own
measurement nor the form of its model.
"""

from itertools import combinations

import numpy as np
import parselmouth
import polars as pl
import pytest
import simulated_hearing as hearing

LISTENERS, PAIRS, PAIRS_EACH = 20, 600, 150
ATTENTION = np.array([1, 0.5, 0.5, 0.5])  # to F0 and to F1 to F3, each in SDs within a sex


def heard_in(path):
    sound = parselmouth.Sound(str(path))
    pitch, formants = sound.to_pitch(0.02), sound.to_formant_burg(0.02, 5, 5500)
    f0 = pitch.selected_array["frequency"]
    voiced = np.interp(formants.xs(), pitch.xs(), f0 > 0) > 0.5
    tracks = (parselmouth.praat.call(formants, "To Matrix", n).values[0, voiced] for n in (1, 2, 3))
    return np.log([np.median(f0[f0 > 0]), *(track[track > 0].mean() for track in tracks)])


def ratings(random, voices, heard, attention):
    """Of different speakers of one sex. Each listener has their own attention and bias."""
    pairs = [(a, b) for (a, x, sex), (b, y, other) in combinations(voices, 2) if x != y and sex == other]
    pairs, rows = random.choice(pairs, PAIRS, replace=False).tolist(), []
    for listener in range(LISTENERS):
        own, bias = attention * random.lognormal(0, 0.3, 4), random.normal(0, 0.4)
        for a, b in random.choice(pairs, PAIRS_EACH, replace=False).tolist():
            felt = bias - np.linalg.norm(own * (heard[a] - heard[b])) + random.normal()
            rows.append((f"L{listener}", a, b, round(np.clip(65 + 10 * felt, 0, 100))))
    return pl.DataFrame(rows, ["listener", "stimulus_a", "stimulus_b", "rating"], orient="row")


@pytest.mark.slow
def test_it_beats_ecapa_on_new_speakers_and_finds_nothing_in_guesses(speechocean, test_data, tmp_path):
    files = {path.stem: path for path in (test_data / "speech/speechocean762").rglob("*.flac")}
    voices = pl.DataFrame(
        speechocean.sql(
            "SELECT utterance, speaker, s.sex, s.speaker_id % 2 AS half FROM utterances "
            "JOIN speakers AS s USING (corpus, speaker) "
            "QUALIFY row_number() OVER (PARTITION BY speaker ORDER BY utterance) <= 2 ORDER BY utterance"
        )
    )
    heard = {}
    for keys in voices.group_by("sex").agg("utterance")["utterance"]:
        values = np.array([heard_in(files[key]) for key in keys])
        heard |= dict(zip(keys, values / values.std(0), strict=True))
    random = np.random.default_rng(0)
    for study, half, attention in (("fitting", 0, ATTENTION), ("new", 1, ATTENTION), ("guesses", 0, 0)):
        rows = ratings(random, voices.filter(half=half).drop("half").rows(), heard, attention)
        hearing.load_ratings(speechocean, tmp_path / f"{study}.csv", rows, study, "so762")

    print(speechocean("train", "listeners", "--study", "fitting", "--name", "ears", "--model", "ecapa").out)
    speechocean("score", "--study", "new", "--backend", "ears")
    speechocean("score", "--study", "new", "--model", "ecapa")
    first, second = speechocean.sql("FROM system_leaderboard WHERE study = 'new' ORDER BY rank")
    print(first, second, sep="\n")
    assert (first["system"], first["truth"], second["system"]) == ("ears", "different", "ecapa")
    assert second["behind_low"] > 0.1

    guessed = speechocean(
        "train", "listeners", "--study", "guesses", "--name", "x", "--model", "ecapa", fails=True
    )
    print(guessed.out)
    assert "No back end is stored" in guessed.err
