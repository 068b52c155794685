"""Many simulated studies of one design, as the tables that `ingest` takes. Each study is a sitting."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from simulated_designs import DESIGNS, UTTERANCES

from earwitness.analysis.simulation import Simulation, Spread, chosen

SPREAD, ACCURACY, LISTENERS = Spread(), 0.78, 20
TRIALS_EACH = {"sort": 3, "lineup": 40, "twins": 60}  # and 60 of the 200 pairs of the other designs


@dataclass(frozen=True)
class Tables:
    corpus: pl.DataFrame
    responses: pl.DataFrame
    scores: dict[str, pl.DataFrame]
    """By system. All track the listeners equally well."""
    speaker_effects: pl.DataFrame
    """Each speaker's `effect` on the evidence that two of their recordings are of one voice."""


def simulate(design: str, studies: int, random: np.random.Generator, *, rich: bool = False) -> Tables:
    """A `rich` study has confidence, and a second system."""
    trials, task = DESIGNS[design](random), design.partition(",")[0]
    # In a sort, a listener is right or wrong about each recording's group.
    units = _recordings(trials) if task == "sort" else trials
    simulation = Simulation(units, SPREAD)
    ease = np.array([simulation.ease(random) for _ in range(studies)])
    evidence = np.array([simulation.evidence(random, each, LISTENERS, ACCURACY) for each in ease])
    places = random.random((studies, LISTENERS, trials.height)).argsort()
    sitting, listener, unit = np.nonzero((places < TRIALS_EACH.get(task, 60))[:, :, units["trial"]])
    heard = units[unit].with_columns(
        sitting=sitting, listener=listener, evidence=evidence[sitting, listener, unit]
    )
    answer = {"sort": _sorts, "lineup": _picks}.get(task, _judgements)
    responses = heard.select(
        "sitting", "listener", "target", trial=_name(pl.col("trial")), item="stated_item"
    )
    responses = responses.hstack(answer(heard, random))
    if rich:
        responses = responses.with_columns(confidence=(heard["evidence"].abs() * 2).floor().clip(0, 4) + 1)

    sittings = pl.DataFrame({"sitting": np.arange(studies)})
    used = sittings.join(trials.select(pl.col("stimuli").explode().unique()), how="cross")
    speaker = pl.col("stimuli") // UTTERANCES
    sex = (speaker % 2).replace_strict({0: "f", 1: "m"})
    scores = {}
    for system in ("close", "alike")[: 1 + rich]:
        own = np.array([simulation.ease(random) for _ in range(studies)])
        scores[system] = _scores(units, (0.6 * ease + 0.8 * own).sum(1), random)
    effects = sittings.join(units, how="cross", maintain_order="left_right").with_columns(
        effect=ease[:, 0].ravel()
    )
    return Tables(
        used.select(utterance=_name(pl.col("stimuli")), speaker=speaker, sex=sex),
        responses,
        scores,
        effects.filter("same")
        .select(pl.col("sitting").cast(str), "effect", speaker=pl.col("speakers").list.first().cast(str))
        .unique(["sitting", "speaker"]),
    )


def _name(number: pl.Expr) -> pl.Expr:
    """Each study has recordings and trials of its own, so that it has scores of its own."""
    return pl.format("{}-{}", "sitting", number)


def _voice(position: int) -> pl.Expr:
    return _name(pl.col("stimuli").list.get(position))


def _recordings(trials: pl.DataFrame) -> pl.DataFrame:
    """A row for each recording of each sort. A target's two sorts are two conditions."""
    rows = trials.with_columns(stimulus="stimuli").explode("stimulus")
    speaker = pl.col("stimulus") // UTTERANCES
    return rows.with_columns(
        speakers=pl.concat_list(speaker),
        group=speaker.rank("dense").over("trial") - 1,
        condition=pl.col("trial") % 2,
    )


def _judgements(heard: pl.DataFrame, _: np.random.Generator) -> pl.DataFrame:
    response = ((pl.col("evidence") > 0) == pl.col("same")).replace_strict({True: "same", False: "different"})
    return heard.select("condition", stimulus_a=_voice(0), stimulus_b=_voice(1), response=response)


def _picks(heard: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    voices = np.asarray(heard["stimuli"].list.to_array(6)) // UTTERANCES
    position = (voices[:, 1:] == voices[:, :1]) @ np.arange(1, 6)
    return heard.select(
        probe=_voice(0),
        lineup=pl.concat_str([_voice(n) for n in range(1, 6)], separator="|"),
        response=chosen(random, heard["evidence"].to_numpy() > 0, position, 6),
    )


def _sorts(heard: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    group = chosen(random, heard["evidence"].to_numpy() > 0, heard["group"].to_numpy(), 4)
    return heard.select("condition", stimulus=_name(pl.col("stimulus")), group=group)


def _scores(units: pl.DataFrame, ease: np.ndarray, random: np.random.Generator) -> pl.DataFrame:
    """A score for each pair of voices that meet. `ease` has a row a study and a column a unit."""
    units = units.with_row_index("unit")
    if "stimulus" in units.columns:
        both = units.join(units, on="trial").filter(pl.col("unit") < pl.col("unit_right"))
        pairs = both.select("unit", "unit_right", a="stimulus", b="stimulus_right")
    else:
        stimuli = pl.col("stimuli").list
        pairs = units.select("unit", unit_right="unit", a=stimuli.first(), b=stimuli.slice(1)).explode("b")
    pairs = pairs.unique(["a", "b"], keep="first", maintain_order=True)
    same = (pairs["a"] // UTTERANCES == pairs["b"] // UTTERANCES).to_numpy()
    margin = 0.6 + (ease[:, pairs["unit"]] + ease[:, pairs["unit_right"]]) / 2
    score = np.where(same, margin, -margin) + random.normal(0, 0.2, margin.shape)
    sitting, pair = np.indices(score.shape).reshape(2, -1)
    named = pairs[pair].with_columns(sitting=sitting, score=score.ravel())
    return named.select("score", stimulus_a=_name(pl.col("a")), stimulus_b=_name(pl.col("b")))
