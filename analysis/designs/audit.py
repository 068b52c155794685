"""What a planned design asks of a listener, and how far anything but the voices tells its answers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import log
from statistics import fmean, median

from .cues import Cue, duration_gap, noise_gap, text_gap
from .layout import grouped
from .material import Owners, PlannedTrial, Utterance

# The time that is allowed for starting each voice, and for answering.
SECONDS_PER_VOICE, SECONDS_PER_ANSWER = 1, 3
UNKNOWN_SECONDS = 3  # for an utterance without audio
# Voices whose numbers of trials are within this ratio of each other count as equally familiar.
AS_FAMILIAR = 1.26
GAPS = {"noise": noise_gap, "duration": duration_gap, "text": text_gap}


@dataclass(frozen=True)
class Audit:
    """`trials`, `blocks`, `minutes` and `exposure` are the least and the most over the lists."""

    lists: int
    trials: tuple[int, int]
    blocks: tuple[int, int]
    minutes: tuple[float, float]
    exposure: tuple[int, int]  # the trials in which a listener hears one speaker
    cues: dict[str, float | None]  # each one's AUC, where it is known
    length_ratio: float | None  # of a trial's longest voice to its shortest, at the median, without a probe
    mixed_texts: int  # the trials with a probe whose other voices say different things


def trial_seconds(trial: PlannedTrial, utterances: Mapping[int, Utterance]) -> float:
    """How long a trial takes a listener who hears each voice once."""
    lengths = (utterances[stimulus].seconds or UNKNOWN_SECONDS for stimulus in trial.stimuli)
    return SECONDS_PER_ANSWER + sum(length + SECONDS_PER_VOICE for length in lengths)


def block_size_for(
    minutes: float, trials: Sequence[PlannedTrial], utterances: Mapping[int, Utterance]
) -> int:
    return max(round(60 * minutes / fmean(trial_seconds(trial, utterances) for trial in trials)), 1)


def audit(
    trials: Sequence[PlannedTrial], utterances: Mapping[int, Utterance], owners: Owners, *, has_probe: bool
) -> Audit:
    """A trial asks about its probe with each other voice, or else about every pair of its voices.

    A pair is as familiar as the less heard of its speakers, since one new voice may suggest "different".
    """
    lists = grouped(trials, lambda trial: trial.list_number or 0)
    familiarity, cues, exposures = Cue(log(AS_FAMILIAR)), {name: Cue() for name in GAPS}, []
    for listed in lists:
        heard = Counter(speaker for trial in listed for speaker in {owners[u] for u in trial.stimuli})
        exposures += heard.values()
        for first, *rest in (trial.stimuli for trial in listed):
            for a, b in [(first, other) for other in rest] + list(combinations([] if has_probe else rest, 2)):
                same = owners[a] is owners[b]
                familiarity.add(-log(min(heard[owners[a]], heard[owners[b]])), same)
                for name, gap in GAPS.items():
                    cues[name].add(gap(utterances[a], utterances[b]), same)
    rows = [[utterances[stimulus] for stimulus in trial.stimuli[has_probe:]] for trial in trials]
    lengths = [seconds for row in rows if (seconds := [u.seconds for u in row if u.seconds])]
    sizes, blocks = [len(own) for own in lists], [len({trial.block for trial in own}) for own in lists]
    minutes = [sum(trial_seconds(trial, utterances) for trial in own) / 60 for own in lists]
    return Audit(
        len(lists),
        (min(sizes), max(sizes)),
        (min(blocks), max(blocks)),
        (min(minutes), max(minutes)),
        (min(exposures), max(exposures)),
        {name: cue.auc() for name, cue in {"familiarity": familiarity, **cues}.items()},
        median(max(seconds) / min(seconds) for seconds in lengths) if lengths else None,
        sum(len({u.text for u in row} - {None}) > 1 for row in rows) if has_probe else 0,
    )
