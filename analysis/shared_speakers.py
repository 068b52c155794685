"""Which trials have a speaker in common, as clusters that are added or taken away.

Two pairs of voices are tied by each speaker that they share. Where they share both, that would count twice,
so the pair of speakers is a cluster that is taken away (Aronow, Samii and Assenova 2015). A lineup is tied to
another by its first speaker, the probe's. Its other voices tie it, more weakly, to the lineups of other first
speakers, once for each voice that they share. Ties by two voices at once show whether foils come in sets.
`store/views/derived/speaker_cluster.sql` gives the same clusters to the views.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from . import deadline

Codes = NDArray[np.intp]


def codes(labels: pl.Series) -> Codes:
    """Number the distinct labels from 0, in sorted order."""
    deadline.check()  # Every analysis numbers its rows between its longer steps.
    if labels.dtype == pl.String:
        labels = labels.cast(pl.Enum(labels.drop_nulls().unique().sort())).to_physical()
    shift = len(labels).bit_length()
    if labels.dtype.is_integer() and len(labels) and not labels.has_nulls():
        numbers = labels.to_numpy()
        span = int(numbers.max()) - int(numbers.min())
        offsets = numbers.astype(np.intp) - numbers.min().astype(np.intp)
        # Where the numbers lie close together, as ids do, looking them up is much quicker than sorting.
        if span < 8 * len(offsets):
            return (np.cumsum(np.bincount(offsets) > 0) - 1)[offsets]
        # NumPy sorts values several times as fast as it finds their order, so each carries its row in its
        # lowest bits.
        if span.bit_length() + shift < 63:
            ordered = np.sort(offsets << shift | np.arange(len(offsets)))
            offsets[ordered & (1 << shift) - 1] = np.cumsum(np.diff(ordered >> shift, prepend=0) > 0)
            return offsets
    return labels.rank("dense").to_numpy().astype(np.intp) - 1


def crossed(first: Codes, second: Codes) -> Codes:
    """Number the distinct pairs of two codes."""
    return codes(pl.Series(first * (second.max(initial=0) + 1) + second))


@dataclass(frozen=True)
class Ties:
    """Each `trial` is in the `cluster` beside it, once for each of its clusters.

    The first clusters are added. Each later one is taken away, and is a column of `pairs`: one of the added
    clusters, and a speaker.
    """

    trial: Codes
    cluster: Codes
    added: int
    pairs: Codes


def ties(speakers: pl.Series) -> list[Ties]:
    """From a list of each trial's distinct, known speakers, the ties by a main speaker.

    Where there are lineups, those by any one voice and by any two voices follow.
    """
    sizes = speakers.list.len().fill_null(0).to_numpy().astype(np.intp)
    speaker = codes(speakers.explode().drop_nulls()) if sizes.any() else sizes[:0]
    count, starts = int(speaker.max(initial=0)) + 1, np.cumsum(sizes) - sizes
    trial = np.repeat(np.arange(len(sizes)), sizes)
    first, size = speaker[starts[trial]], sizes[trial]

    def tied(places: Codes, cluster: Codes, taken: Codes, one: Codes, other: Codes) -> Ties:
        """`places` and `taken` are positions among all the trials' speakers."""
        added = max(count, int(cluster.max(initial=0)) + 1)
        pairs, pair = np.unique(one * count + other, return_inverse=True)
        return Ties(
            trial[np.concatenate([places, taken])],
            np.concatenate([cluster, added + pair]),
            added,
            np.array(np.divmod(pairs, count)),
        )

    main = np.flatnonzero((size <= 2) | (speaker == first))
    second = np.flatnonzero((size == 2) & (speaker != first))
    by_main = tied(main, speaker[main], second, *np.sort([first[second], speaker[second]], axis=0))
    voices = np.flatnonzero(size > 2)
    if not len(voices):
        return [by_main]
    later = (starts[trial] + size)[voices] - voices - 1
    one = np.repeat(voices, later)
    other = one + 1 + np.arange(len(one)) - np.repeat(np.cumsum(later) - later, later)
    low, high = np.sort([speaker[one], speaker[other]], axis=0)
    two = np.unique(low * count + high, return_inverse=True)[1]
    return [
        by_main,
        tied(voices, speaker[voices], voices, speaker[voices], first[voices]),
        tied(one, two, one, two, first[one]),
    ]
