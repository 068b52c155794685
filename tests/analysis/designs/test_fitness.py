"""Designs are fit to run: nothing but the voices tells the answer, and lists and blocks are even."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

from earwitness.analysis.designs.audit import audit
from earwitness.analysis.designs.foils import choose_casts
from earwitness.analysis.designs.layout import in_blocks, in_lists
from earwitness.analysis.designs.lineup import lineup_needs, lineup_trials
from earwitness.analysis.designs.material import DesignError, Speaker, Utterance
from earwitness.analysis.designs.same_different import same_different_needs, same_different_trials
from earwitness.analysis.designs.sort import SORT_NEEDS, sort_trials
from earwitness.analysis.designs.twins import Twins, twin_trials

seeds = st.integers(0, 10_000)
few = settings(max_examples=8)


class Corpus:
    """Each speaker has a usual noise and length, as where they were all recorded in one session."""

    def __init__(self, seed):
        random, self.seed, self.speakers = Random(seed), seed, []
        for s in range(60):
            snr, seconds = random.gauss(30, 4), random.gauss(1.3, 0.2)
            said = [
                Utterance(100 * s + n, seconds=np.exp(random.gauss(seconds, 0.3)), snr=random.gauss(snr, 4))
                for n in range(8)
            ]
            self.speakers.append(Speaker(s, f"s{s}", "c", "fm"[s % 2], None, said))
        self.utterances = {u.id: u for speaker in self.speakers for u in speaker.utterances}
        self.owners = {number: self.speakers[number // 100] for number in self.utterances}

    def casts(self, needs, **options):
        return choose_casts(self.speakers, needs, by_number, seed=self.seed, **options)

    def pairs(self, **options):
        return same_different_trials(self.casts(same_different_needs(5, **options)), self.seed)

    def auc(self, trials, gap, has_probe=False):
        gaps = {True: [], False: []}
        for trial in trials:
            for a, b in combinations(trial.stimuli, 2):
                if a == trial.stimuli[0] or not has_probe:
                    gaps[a // 100 == b // 100].append(gap(self.utterances[a], self.utterances[b]))
        return mannwhitneyu(gaps[False], gaps[True]).statistic / len(gaps[True]) / len(gaps[False])


def by_number(target, others):
    return np.array([abs(target.id - other.id) for other in others])


def noise(a, b):
    return abs(a.snr - b.snr)


def duration(a, b):
    return abs(np.log(a.seconds / b.seconds))


def voices(trial):
    return [stimulus // 100 for stimulus in trial.stimuli]


@few
@given(seeds, st.sampled_from([10, 20]))
def test_every_voice_is_heard_as_often_in_pairs_of_each_kind(seed, targets):
    trials = same_different_trials(Corpus(seed).casts(same_different_needs(5), targets=targets), seed)
    heard = Counter((voice, len(set(voices(trial)))) for trial in trials for voice in voices(trial))
    assert list(heard.values()) == [10] * 4 * targets


@few
@given(seeds)
def test_noise_and_duration_do_not_tell_a_pairs_answer_though_they_would_by_chance(seed):
    corpus, random = Corpus(seed), Random(seed)
    trials = corpus.pairs()
    by_chance = [
        replace(t, stimuli=[100 * v + n for v, n in zip(voices(t), random.sample(range(8), 2), strict=True)])
        for t in trials * 5
    ]
    assert corpus.auc(by_chance, noise) + corpus.auc(by_chance, duration) > 1.05
    assert corpus.auc(trials, noise) == pytest.approx(0.5, abs=0.03)
    assert corpus.auc(trials, duration) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("has_probe", [False, True])
def test_the_audit_gives_each_cue_the_auc_of_a_rank_test(has_probe):
    corpus = Corpus(1)
    trials = (
        lineup_trials(corpus.casts(lineup_needs(5))) if has_probe else sort_trials(corpus.casts(SORT_NEEDS))
    )
    found = audit(trials, corpus.utterances, corpus.owners, has_probe=has_probe)
    assert found.cues["noise"] == pytest.approx(corpus.auc(trials, noise, has_probe))
    assert found.cues["duration"] == pytest.approx(corpus.auc(trials, duration, has_probe), abs=1e-3)
    assert found.cues["text"] is None
    heard = [corpus.utterances[stimulus].seconds for trial in trials for stimulus in trial.stimuli]
    assert found.minutes[0] == pytest.approx((sum(heard) + len(heard) + 3 * len(trials)) / 60)
    assert found.length_ratio < 1.5 or not has_probe


def test_the_audit_shows_that_the_papers_pairs_can_be_answered_by_familiarity():
    corpus = Corpus(2)
    papers = same_different_trials(corpus.casts(same_different_needs(5)), targets_only=True)
    found = [
        audit(own, corpus.utterances, corpus.owners, has_probe=False) for own in (papers, corpus.pairs())
    ]
    assert [(each.cues["familiarity"], each.exposure) for each in found] == [(1, (10, 20)), (0.5, (15, 15))]


@few
@given(seeds, st.sampled_from([lineup_needs(5), same_different_needs(5), SORT_NEEDS]))
def test_no_cast_holds_two_speakers_who_may_be_one_person(seed, needs):
    def doubles(a, b):
        return a.id // 4 == b.id // 4

    for cast in Corpus(seed).casts(needs, may_be_one_person=doubles):
        assert len({speaker.id // 4 for speaker in (cast.target, *cast.foils)}) == 1 + needs.foils
        assert cast.distances == sorted(abs(cast.target.id - foil.id) for foil in cast.foils)
    with pytest.raises(DesignError, match="--keep-suspects"):
        Corpus(seed).casts(needs, may_be_one_person=lambda a, b: a.id // 30 == b.id // 30)


@pytest.mark.parametrize("needs", [lineup_needs(5), same_different_needs(5)])
@pytest.mark.parametrize("seed", range(4))
def test_a_small_corpus_with_a_double_gets_as_many_targets_as_it_has_room_for(needs, seed):
    def doubles(a, b):
        return {a.id, b.id} == {0, 2}

    casts = choose_casts(Corpus(0).speakers[:20], needs, by_number, seed=seed, may_be_one_person=doubles)
    sexes = Counter(cast.target.sex for cast in casts)
    assert sexes["m"] == 5 and sexes["f"] >= 4
    assert not any({0, 2} <= {each.id for each in (cast.target, *cast.foils)} for cast in casts)


@few
@given(seeds)
def test_five_lists_of_pairs_each_have_every_voice_in_one_bundle(seed):
    corpus = Corpus(seed)
    trials = in_lists(corpus.pairs(), 5, corpus.owners)
    heard = Counter((t.list_number, voice, len(set(voices(t)))) for t in trials for voice in voices(t))
    assert list(heard.values()) == [2] * 5 * 20 * 2


@few
@given(seeds, st.integers(1, 6), st.integers(1, 40))
def test_lists_and_blocks_of_lineups_are_even_in_size_and_in_answers(seed, lists, size):
    corpus = Corpus(seed)
    planned = lineup_trials(corpus.casts(lineup_needs(5)), seed=seed)
    trials = in_blocks(in_lists(planned, lists, corpus.owners), size, corpus.owners, seed)
    assert Counter(trial.stimuli for trial in trials) == Counter(trial.stimuli for trial in planned)
    sizes = Counter(trial.list_number for trial in trials)
    assert len(sizes) == lists and max(sizes.values()) - min(sizes.values()) <= 2
    for number, total in sizes.items():
        own = [trial for trial in trials if trial.list_number == number]
        blocks = Counter(trial.block for trial in own)
        present = Counter(trial.block for trial in own if trial.target in voices(trial)[1:])
        assert present.total() == total / 2 and len(blocks) == -(-total // size)
        for counts in (blocks, present):
            assert max(counts.values()) - min(counts[block] for block in blocks) <= 1


def test_a_twin_pair_stays_in_one_list_and_block_and_its_strangers_are_other_people():
    corpus = Corpus(3)
    pairs = [Twins(corpus.speakers[n], corpus.speakers[n + 12], 0.1) for n in range(12)]
    planned = twin_trials(
        pairs, corpus.speakers[24:], lambda *_: np.eye(8), 0, lambda _, other: other.id < 50
    )
    trials = in_blocks(in_lists(planned, 2, corpus.owners), 18, corpus.owners)
    assert list(Counter((trial.list_number, trial.block) for trial in trials).values()) == [18] * 4
    assert len({(trial.item, trial.list_number, trial.block) for trial in trials}) == 12
    assert all(max(voices(trial)) >= 50 for trial in trials if trial.condition == "DS")
    with pytest.raises(DesignError, match="at most 12 balanced lists"):
        in_lists(planned, 13, corpus.owners)
