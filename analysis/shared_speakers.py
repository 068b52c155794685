"""Which trials have a speaker in common, as clusters that are added or taken away.

Two pairs of voices are tied by each speaker that they share. Where they share both, that would count twice,
so the pair of speakers is a cluster that is taken away (Aronow, Samii and Assenova 2015). A lineup is tied to
another by its first speaker, the probe's. Its other voices tie it, more weakly, to the lineups of other first
speakers. `store/views/derived/speaker_cluster.sql` gives the same clusters to the views.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.intp]


def codes(labels: pl.Series) -> Codes:
    """Number the distinct labels from 0, in sorted order."""
    return labels.rank("dense").to_numpy().astype(np.intp) - 1


@dataclass(frozen=True)
class Ties:
    """Each `trial` is in the `cluster` beside it, once for each of its clusters.

    The first clusters are the speakers, and are added. Each later one is a pair of them, a column of `pairs`.
    """

    trial: Codes
    cluster: Codes
    speakers: int
    pairs: Codes


def ties(speakers: pl.Series) -> tuple[Ties, Ties]:
    """The ties by main speakers and by other voices, from a list of each trial's distinct, known speakers."""
    sizes = speakers.list.len().fill_null(0).to_numpy().astype(np.intp)
    speaker = codes(speakers.explode().drop_nulls()) if sizes.any() else sizes[:0]
    count, starts = int(speaker.max(initial=0)) + 1, np.cumsum(sizes) - sizes
    trial = np.repeat(np.arange(len(sizes)), sizes)
    first, size = speaker[starts[trial]], sizes[trial]

    def tied(added: NDArray[np.bool_], taken: NDArray[np.bool_], one: Codes, other: Codes) -> Ties:
        pairs, pair = np.unique(one[taken] * count + other[taken], return_inverse=True)
        return Ties(
            np.concatenate([trial[added], trial[taken]]),
            np.concatenate([speaker[added], count + pair]),
            count,
            np.array(np.divmod(pairs, count)),
        )

    main, second = (size <= 2) | (speaker == first), (size == 2) & (speaker != first)
    return (
        tied(main, second, np.minimum(first, speaker), np.maximum(first, speaker)),
        tied(size > 2, size > 2, speaker, first),
    )
