"""Each design keeps its balance rules on any corpus that it accepts."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.analysis.designs.foils import choose_casts, standardised_distances
from earwitness.analysis.designs.lineup import lineup_needs, lineup_trials
from earwitness.analysis.designs.material import DesignError, Speaker, Utterance
from earwitness.analysis.designs.same_different import same_different_needs, same_different_trials
from earwitness.analysis.designs.sort import SORT_NEEDS, sort_trials
from earwitness.analysis.designs.twins import Twins, choose_twins, twin_trials

seeds = st.integers(0, 10_000)
texts = st.sampled_from(["shared", "own", "unknown"])


def corpus(seed, kind="shared", size=24, sizes=(4, 9)):
    """Speakers of alternating sex. Utterance 100 s + n is speaker s's nth, and two make a session."""
    random = Random(seed)
    say = {
        "shared": lambda s, n: f"text {n % 5}",
        "own": lambda s, n: f"{s} {n}",
        "unknown": lambda s, n: None,
    }
    return [
        Speaker(
            s, f"s{s}", "c", ["female", "male"][s % 2], ["north", "south"][s % 4 // 2],
            [Utterance(100 * s + n, say[kind](s, n), f"{s}/{n // 2}") for n in range(random.randint(*sizes))],
        )
        for s in range(size)
    ]  # fmt: skip


def by_number(target, others):
    return np.array([abs(target.id - other.id) for other in others])


def said(speakers, stimuli):
    return [speakers[stimulus // 100].utterances[stimulus % 100].text for stimulus in stimuli]


def voices(trial):
    return [stimulus // 100 for stimulus in trial.stimuli]


def spread(counts):
    return max(counts) - min(counts)


@given(seeds, texts, st.integers(1, 5), st.booleans())
def test_same_different(seed, kind, foils, targets_only):
    speakers = corpus(seed, kind)
    casts = choose_casts(speakers, same_different_needs(foils), by_number, seed=seed)
    trials = same_different_trials(casts, seed, targets_only=targets_only)
    assert trials == same_different_trials(casts, seed, targets_only=targets_only)
    pairs = {trial.stimuli for trial in trials}
    assert len(pairs) == len(trials) == 10 * 4 * foils
    expected = Counter()
    for t, f in ((cast.target.id, foil.id) for cast in casts for foil in cast.foils):
        expected.update([(t, f), (f, t), (t, t), (t, t) if targets_only else (f, f)])
    assert Counter(tuple(voices(trial)) for trial in trials) == expected
    targets = {cast.target.id for cast in casts}
    for trial in trials:
        assert {trial.target} == (targets & set(voices(trial)) if targets_only else {voices(trial)[0]})
    for a, b in pairs:
        assert a != b and a // 100 % 2 == b // 100 % 2
        assert a // 100 == b // 100 or (b, a) in pairs
        assert kind == "unknown" or len(set(said(speakers, (a, b)))) == 2


@given(seeds, texts, st.integers(2, 7), st.sampled_from([2, 6, 10]))
def test_lineup(seed, kind, size, per_target):
    speakers = corpus(seed, kind)
    casts = choose_casts(speakers, lineup_needs(size), by_number, seed=seed)
    trials = lineup_trials(casts, per_target, seed)
    assert trials == lineup_trials(casts, per_target, seed)
    positions, presence = Counter(), Counter()
    for trial in trials:
        probe, *lineup = voices(trial)
        assert probe == trial.target and len(set(lineup)) == len(lineup) == size
        assert len(set(trial.stimuli)) == size + 1 and {voice % 2 for voice in lineup} == {probe % 2}
        presence[probe, probe in lineup] += 1
        positions.update(place for place, voice in enumerate(lineup) if voice == probe)
        probe_text, *lineup_texts = said(speakers, trial.stimuli)
        assert kind == "unknown" or probe_text not in lineup_texts
        assert kind != "shared" or len(set(lineup_texts)) == 1
    assert list(presence.values()) == [per_target // 2] * 20
    assert spread([positions[place] for place in range(size)]) <= 1


@given(seeds, texts)
def test_sort(seed, kind):
    speakers = corpus(seed, kind)
    casts = choose_casts(speakers, SORT_NEEDS, by_number, seed=seed)
    trials = sort_trials(casts, 2, seed)
    assert trials == sort_trials(casts, 2, seed)
    assert list(Counter(trial.target for trial in trials).values()) == [2] * 10
    for trial in trials:
        counts = Counter(voices(trial))
        assert (
            len(set(trial.stimuli)) == 12 and len(counts) == 4 and len({voice % 2 for voice in counts}) == 1
        )
        assert counts[trial.target] == 3 and all(2 <= count <= 5 for count in counts.values())


@given(seeds, st.integers(1, 4))
def test_twins(seed, per_group):
    speakers, random = corpus(seed, size=48, sizes=(2, 6)), Random(seed)
    candidates = [
        Twins(speakers[s], speakers[s + gap], random.choice([0.1, 0.2])) for s in range(20) for gap in (2, 4)
    ]
    pairs = choose_twins(candidates, per_group, seed)
    twins = [speaker.id for pair in pairs for speaker in (pair.first, pair.second)]
    assert len(set(twins)) == len(twins) and all(pair.first.variety == pair.second.variety for pair in pairs)
    assert 0 < max(Counter(pair.first.sex for pair in pairs).values()) <= per_group

    def likeness(a, b):
        return np.random.default_rng(a.id).normal(size=(len(a.utterances), len(b.utterances)))

    trials = twin_trials(pairs, speakers[24:], likeness, seed)
    assert trials == twin_trials(pairs, speakers[24:], likeness, seed)
    assert list(Counter((trial.item, trial.condition) for trial in trials).values()) == [2] * 3 * len(pairs)
    assert len({frozenset(trial.stimuli) for trial in trials}) == len(trials)
    for trial in trials:
        a, b = (speakers[voice] for voice in voices(trial))
        assert (a.sex, a.variety) == (b.sex, b.variety)
        assert (a is b, max(a.id, b.id) >= 24) == (trial.condition == "SS", trial.condition == "DS")
        if a is b and len(a.utterances) > 2:
            assert len({a.utterances[stimulus % 100].source for stimulus in trial.stimuli}) == 2


def test_twin_trials_use_the_best_scoring_utterances_and_the_lowest_epsilon():
    a, _, _, _, b, _, _, _, c, _, _, _, stranger = corpus(0, size=13, sizes=(4, 4))
    pairs = choose_twins([Twins(a, c, 0.3), Twins(a, b, 0.2)], 3)

    def likeness(*_):
        return np.array([[0, 0, 0.8, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0.9, 0, 0]])

    trials = twin_trials(pairs, [stranger], likeness)
    assert [trial.stimuli for trial in trials if trial.condition == "VT"] == [(3, 401), (402, 0)]
    with pytest.raises(DesignError, match="in no twin pair"):
        twin_trials(pairs, [], likeness)


def test_the_tasks_draw_the_same_targets_evenly_by_sex():
    needs = (same_different_needs(5), lineup_needs(5), SORT_NEEDS)
    drawn = [
        [cast.target.id for cast in choose_casts(corpus(0), n, by_number, targets=4, seed=7)] for n in needs
    ]
    assert drawn[0] == drawn[1] == drawn[2]
    assert sorted(target % 2 for target in drawn[0]) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("speakers", "needs", "message"),
    [
        (corpus(0, size=8), lineup_needs(5), "needs 5 foils of the same corpus and sex.*has 4 speakers"),
        (corpus(0, sizes=(1, 1)), lineup_needs(5), "two utterances with different texts"),
        (corpus(0, sizes=(3, 3)), same_different_needs(5), r"pairs of utterances .* as foils \(5\)"),
        (corpus(0, sizes=(2, 2)), SORT_NEEDS, "3 utterances"),
    ],
)
def test_a_small_corpus_is_told_what_it_lacks(speakers, needs, message):
    with pytest.raises(DesignError, match=message):
        choose_casts(speakers, needs, by_number)


def test_obriens_hardest_targets_are_nearest_their_foils():
    """F0 and tempo from Table 1 of O'Brien et al. (2023). The first ten speakers are the targets."""
    sexes = "FMFMMMFMFFFFMMFFMMFM"
    f0 = [222, 114, 200, 111, 147, 125, 190, 138, 202, 227, 220, 220, 117, 101, 190, 180, 115, 111, 206, 117]
    tempo = [
        128,
        137,
        112,
        153,
        134,
        142,
        137,
        148,
        120,
        120,
        139,
        145,
        135,
        138,
        140,
        140,
        140,
        144,
        124,
        141,
    ]
    speakers = [
        Speaker(n, f"LG{n + 1:03}", "ptsvox", sex, None, corpus(0)[0].utterances)
        for n, sex in enumerate(sexes)
    ]
    distances = standardised_distances(speakers, {n: (f0[n], tempo[n] / 10) for n in range(20)})
    casts = choose_casts(speakers, lineup_needs(5), distances, targets=speakers[:10])
    means = sorted((distances(cast.target, cast.foils).mean(), cast.target) for cast in casts)
    nearest = {sex: next((t.key, round(mean, 3)) for mean, t in means if t.sex == sex) for sex in "FM"}
    assert nearest == {"M": ("LG002", 0.761), "F": ("LG007", 1.271)}
    assert all(list(distances(c.target, c.foils)) == sorted(distances(c.target, c.foils)) for c in casts)
