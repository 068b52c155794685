"""Each speaker's rate, drawn towards the average as far as few items and listeners leave it in doubt.

An item's rate is the average, plus its speaker's effect, its own, and the noise of its listeners. A few
speakers say little of how much speakers and items differ, so the answer is averaged over a grid of both SDs,
weighted by their restricted likelihood.
"""

import numpy as np
import polars as pl
from scipy import special

from .cluster_robust import Floats
from .shared_speakers import codes, crossed
from .undefined import Undefined

_SPEAKER_SDS, _ITEM_SDS = 48, 24


def rank_speakers(decisions: pl.DataFrame) -> pl.DataFrame:
    """Rank each `speaker` by the partially pooled rate of `value`, from rows with `listener` and `item`.

    Raises `Undefined` for a single speaker, or where every value is the same.
    """
    if decisions["speaker"].n_unique() < 2:
        raise Undefined("A ranking needs two or more speakers.")
    if decisions["value"].n_unique() < 2:
        raise Undefined("Every decision had the same outcome, so the speakers cannot be ranked.")
    raw = decisions.group_by("speaker").agg(
        items=pl.n_unique("item"), decisions=pl.len(), rate=pl.col("value").cast(pl.Float64).mean()
    )
    cells = decisions.group_by("speaker", "item", "listener").agg(pl.col("value").cast(pl.Float64).mean())
    average, pooled, size = _pool(cells)
    low, high = special.betaincinv(pooled * size, (1 - pooled) * size, [[0.025], [0.975]])
    pooled = pooled.round(9)  # so that equal rates tie, in whatever order their rows were summed
    ranked = raw.sort("speaker").with_columns(
        rank=pl.Series(pooled).rank("min", descending=True),
        pooled=pooled,
        pooled_low=low,
        pooled_high=high,
        above_average=low > average,
        below_average=high < average,
    )
    return ranked.sort("rank", "speaker")


def _pool(cells: pl.DataFrame) -> tuple[float, Floats, Floats]:
    """The average speaker's rate, and the mean and size of a beta distribution for each speaker's."""
    speaker, listener, value = codes(cells["speaker"]), codes(cells["listener"]), cells["value"].to_numpy()
    item = crossed(speaker, codes(cells["item"]))
    heard, owner = np.bincount(item), np.zeros(item.max() + 1, np.intp)
    owner[item] = speaker
    rates = np.bincount(item, value) / heard
    of_listeners, own_listeners, shared_listeners = _listeners(speaker, listener, value)
    within = ((value - rates[item]) ** 2).sum() / max(len(value) - len(rates), 1)
    noise = max(within - of_listeners, 0) / heard

    # No rate can vary by more than this.
    most = value.mean() * (1 - value.mean())
    of_speakers = most * _midpoints(_SPEAKER_SDS)[:, None] ** 2
    likelihoods, moments = [], []
    for of_items in most * _midpoints(_ITEM_SDS) ** 2:
        weight = 1 / (of_items + noise)
        total = np.bincount(owner, weight)
        direct, doubt = np.bincount(owner, weight * rates) / total, 1 / total + own_listeners
        precision = 1 / (of_speakers + doubt)
        known = precision.sum(1, keepdims=True)
        average = precision @ direct[:, None] / known
        deviance = (
            weight @ (rates - direct[owner]) ** 2 - np.log(weight).sum() + np.log(total).sum()
            + (precision * (direct - average) ** 2 - np.log(precision)).sum(1) + np.log(known[:, 0])
        )  # fmt: skip
        log_chance = np.where(of_speakers[:, 0] + of_items < most, -deviance / 2, -np.inf)
        chance = special.softmax(log_chance)
        shrink = doubt * precision
        mean = direct + shrink * (average - direct)
        square = mean**2 + shrink * of_speakers + shrink**2 / known
        likelihoods.append(special.logsumexp(log_chance))
        moments.append(chance @ np.hstack([average, of_speakers, mean, square]))
    found = special.softmax(likelihoods) @ np.array(moments)
    mean, square = found[2:].reshape(2, -1)
    return float(found[0]), mean, (most - found[1]) / (square - mean**2 + shared_listeners)


def _listeners(speaker: np.ndarray, listener: np.ndarray, value: Floats) -> tuple[float, Floats, float]:
    """The variance of listeners, and what it adds to each speaker's rate apart and to all of them alike."""
    answers, of_speaker = np.bincount(listener), np.bincount(speaker)
    residual = value - (np.bincount(speaker, value) / of_speaker)[speaker]
    shares = answers / len(value)
    pairs = (answers @ answers - len(value)) * (1 - shares @ shares)
    products = (np.bincount(listener, residual) ** 2).sum() - residual @ residual
    variance = max(products / pairs, 0) if pairs > 1e-9 else 0.0
    # Listeners who hear every speaker move all rates alike. They move one speaker's rate apart from the rest
    # as far as their shares of that speaker's answers differ from their shares of all answers.
    both = crossed(speaker, listener)
    own = np.bincount(both)[both] / of_speaker[speaker]
    apart = np.bincount(speaker, own - 2 * shares[listener]) / of_speaker + shares @ shares
    return variance, variance * apart.clip(0), float(variance * (shares @ shares))


def _midpoints(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count
