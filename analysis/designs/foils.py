"""Choosing the target speakers, and for each the foils who sound most like them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from statistics import fmean

import numpy as np

from ..similarity import Vectors
from .material import Cast, DesignError, MayBeOnePerson, Speaker, never

Distances = Callable[[Speaker, Sequence[Speaker]], Vectors]
DEFAULT_TARGETS = 10
REDRAWS = 50  # of targets whose foils are too few once possible doubles are passed over
# Where noise is matched, foils within these dB of the target come first, among this many times those needed.
NEAR_NOISE_DB, NOISE_SHORTLIST = 2, 4


@dataclass(frozen=True)
class Needs:
    """What a design asks of each target: how many foils, and which speakers can play each part."""

    foils: int
    suits_target: Callable[[Speaker], bool]
    target_rule: str
    foil_utterances: int = 1
    shares_foils: bool = False  # about as many targets as a target has foils get the same ones


class _OnlyDoublesLeftError(DesignError):
    """The design might be made without this `target`."""

    def __init__(self, message: str, target: Speaker) -> None:
        super().__init__(message)
        self.target = target


def standardised_distances(speakers: Sequence[Speaker], features: Mapping[int, Sequence[float]]) -> Distances:
    """Euclidean distance on each speaker's features, in units of their sample SD within the target's sex."""
    scales = {}
    for sex in {speaker.sex for speaker in speakers}:
        values = np.array([features[speaker.id] for speaker in speakers if speaker.sex == sex])
        spread = values.std(axis=0, ddof=1) if len(values) > 1 else np.ones(values.shape[1])
        scales[sex] = np.where(spread > 0, spread, 1)

    def distances(target: Speaker, others: Sequence[Speaker]) -> Vectors:
        differences = np.array([features[other.id] for other in others]) - features[target.id]
        return np.linalg.norm(differences / scales[target.sex], axis=1)

    return distances


def choose_casts(
    speakers: Sequence[Speaker],
    needs: Needs,
    distances: Distances,
    *,
    targets: Sequence[Speaker] | int | None = None,
    foils: Sequence[Speaker] = (),
    seed: int = 0,
    may_be_one_person: MayBeOnePerson = never,
    match_noise: bool = False,
) -> list[Cast]:
    """Give each target the nearest foils of their own corpus and sex. No target is anyone's foil.

    `targets` names them, or says how many to draw, evenly by corpus and sex; by default ten, or as many as
    leave enough foils. `foils` limits who may be one. No two of a cast `may_be_one_person`.
    With `match_noise`, foils who are near and about as noisy as the target come before the nearest.
    Raises DesignError if the speakers are too few.
    """
    pool = [speaker for speaker in foils or speakers if len(speaker.utterances) >= needs.foil_utterances]
    assign = partial(_assign_foils, pool, needs, distances, may_be_one_person, match_noise)
    if targets is None or isinstance(targets, int):
        eligible = [speaker for speaker in speakers if speaker not in foils]
        failures: list[_OnlyDoublesLeftError] = []
        while len(failures) < REDRAWS:
            try:
                return assign(_draw_targets(eligible, pool, needs, targets, seed))
            except _OnlyDoublesLeftError as failure:
                failures.append(failure)
                eligible.remove(failure.target)
            except DesignError:
                if not failures:
                    raise
                break
        raise failures[0]
    if both := [target.key for target in targets if target in foils]:
        raise DesignError(f"speaker {both[0]!r} is named as a target and as a foil")
    for target in targets:
        if not needs.suits_target(target):
            raise DesignError(
                f"a target needs {needs.target_rule}, but speaker {target.key!r} has "
                f"{len(target.utterances)} utterance(s)"
            )
    return assign(targets)


def _assign_foils(
    pool: Sequence[Speaker],
    needs: Needs,
    distances: Distances,
    may_be_one_person: MayBeOnePerson,
    match_noise: bool,
    targets: Sequence[Speaker],
) -> list[Cast]:
    taken, casts = set(targets), {}
    served: Counter[Speaker] = Counter()
    for team in _teams(targets, needs.foils, distances) if needs.shares_foils else ([t] for t in targets):
        others = [other for other in pool if _group(other) == _group(team[0]) and other not in taken]
        if len(others) < needs.foils:
            raise DesignError(
                f"target {team[0].key!r} needs {_foil_rule(needs)}, and there are {len(others)}"
            )
        away = np.array([distances(target, others) for target in team])
        # A foil of two teams would be heard twice as often as a target, so those of no team come first.
        order = np.lexsort((away.mean(axis=0), [served[other] for other in others]))
        ranked, few = [others[index] for index in order], NOISE_SHORTLIST * needs.foils
        if match_noise:
            noise = fmean(map(_usual_snr, team))
            ranked[:few] = sorted(
                ranked[:few], key=lambda other: max(abs(_usual_snr(other) - noise), NEAR_NOISE_DB)
            )
        chosen, passed_over = _distinct(team, ranked, needs.foils, may_be_one_person)
        served.update(chosen if needs.shares_foils else ())
        for target, row in zip(team, away[:, [others.index(foil) for foil in chosen]], strict=True):
            nearest = np.argsort(row, kind="stable")
            casts[target] = Cast(target, [chosen[i] for i in nearest], row[nearest].tolist(), passed_over)
    return [casts[target] for target in targets]


def _usual_snr(speaker: Speaker) -> float:
    return fmean([utterance.snr for utterance in speaker.utterances if utterance.snr is not None] or [0])


def _teams(targets: Sequence[Speaker], size: int, distances: Distances) -> Iterator[list[Speaker]]:
    """Targets of one corpus and sex who are near each other, about `size` at a time."""
    for group in dict.fromkeys(map(_group, targets)):
        left = [target for target in targets if _group(target) == group]
        for teams_left in range(max(round(len(left) / size), 1), 0, -1):
            if teams_left > 1:
                left = [left[index] for index in np.argsort(distances(left[0], left), kind="stable")]
            count = len(left) // teams_left
            yield left[:count]
            left = left[count:]


def _distinct(
    targets: Sequence[Speaker], candidates: Iterable[Speaker], count: int, may_be_one_person: MayBeOnePerson
) -> tuple[list[Speaker], list[tuple[Speaker, Speaker]]]:
    """The first `count` candidates who are surely none of the others, and those passed over on the way."""
    foils: list[Speaker] = []
    passed_over = []
    for candidate in candidates:
        if double := next((each for each in (*targets, *foils) if may_be_one_person(each, candidate)), None):
            passed_over.append((candidate, double))
        else:
            foils.append(candidate)
        if len(foils) == count:
            return foils, passed_over
    candidate, double = passed_over[0]
    raise _OnlyDoublesLeftError(
        f"target {targets[0].key!r} needs {count} foils, and only {len(foils)} are surely other people: "
        f"{candidate.key!r} may be one person with {double.key!r}. If you know better, give --keep-suspects",
        double if double in targets else targets[-1],
    )


def _draw_targets(
    speakers: Sequence[Speaker], pool: Sequence[Speaker], needs: Needs, count: int | None, seed: int
) -> list[Speaker]:
    # Each speaker's lot depends on the seed and their name alone, so that the tasks draw the same targets.
    drawn = sorted(speakers, key=lambda speaker: Random(f"{seed}/{speaker.corpus}/{speaker.key}").random())
    suitable = [speaker for speaker in drawn if needs.suits_target(speaker)]
    if not suitable:
        raise DesignError(
            f"a target needs {needs.target_rule}, and none of {len(speakers)} speakers has that"
        )
    foils_left, possible_foils = Counter(map(_group, pool)), set(pool)
    largest = max(foils_left.values(), default=0)
    turns: Counter[tuple[str, str | None]] = Counter()
    queue = []
    for speaker in suitable:
        if foils_left[_group(speaker)] - (speaker in possible_foils) >= needs.foils:
            foils_left[_group(speaker)] -= speaker in possible_foils
            turns[_group(speaker)] += 1
            queue.append((turns[_group(speaker)], speaker))
    if len(queue) < (count or 1):
        raise DesignError(
            f"each target needs {_foil_rule(needs)}. The largest such group has {largest} speakers, "
            f"so there can be {len(queue)} targets, not {count or 1}"
        )
    return [speaker for _, speaker in sorted(queue, key=lambda entry: entry[0])[: count or DEFAULT_TARGETS]]


def _group(speaker: Speaker) -> tuple[str, str | None]:
    return speaker.corpus, speaker.sex


def _foil_rule(needs: Needs) -> str:
    utterances = (
        f", with {needs.foil_utterances} or more utterances each" if needs.foil_utterances > 1 else ""
    )
    return f"{needs.foils} foils of the same corpus and sex who are not targets{utterances}"
