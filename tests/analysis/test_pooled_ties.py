import numpy as np
import polars as pl

from earwitness.analysis.pooling import rank_speakers


def test_speakers_with_the_same_answers_have_one_pooled_rate_in_any_order_of_rows():
    right = np.random.default_rng(0).random((4, 7, 13)) < np.linspace(0.3, 0.9, 4)[:, None, None]
    right = np.concatenate([right, right])
    speaker, item, listener = np.indices(right.shape).reshape(3, -1)
    rows = pl.DataFrame({"speaker": speaker, "item": item, "listener": listener, "value": right.ravel()})
    shuffled = (rows.sample(fraction=1, shuffle=True, seed=seed) for seed in range(30))
    (pooled,) = {tuple(rank_speakers(each).sort("speaker")["pooled"]) for each in shuffled}
    assert pooled[:4] == pooled[4:]
