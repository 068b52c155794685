"""What a voice space has to do with measurements of its voices."""

import numpy as np
import polars as pl
from scipy import special

from .cluster_robust import Floats
from .group_tests import holm
from .undefined import Undefined


def relate(space_speakers: pl.Series, points: Floats, measured: pl.DataFrame) -> pl.DataFrame:
    """Correlate each dimension with each `measurement` and `method`, over the `speaker`s who have a `value`.

    Raises `Undefined` if no measurement varies over enough of them.
    """
    count, rows = points.shape[1], []
    measured = measured.join(space_speakers.to_frame("speaker").with_row_index("row"), on="speaker")
    for (name, method), own in measured.sort("measurement", "method", "row").group_by(
        "measurement", "method", maintain_order=True
    ):
        values, places, n = own["value"].to_numpy(), points[own["row"].to_numpy()], own.height
        if n < count + 3 or np.ptp(values) <= 1e-12 * np.abs(values).max():
            continue
        correlations = np.corrcoef(values, places.T)
        r = correlations[0, 1:].clip(-1 + 1e-12, 1 - 1e-12)
        explained = r @ np.linalg.lstsq(correlations[1:, 1:], r)[0]
        margin = special.ndtri(0.975) / np.sqrt(n - 3)
        columns = {
            "dimension": np.arange(1, count + 1),
            "measurement": name,
            "method": method,
            "voices": n,
            "r": r,
            "r_low": np.tanh(np.arctanh(r) - margin),
            "r_high": np.tanh(np.arctanh(r) + margin),
            "p_unadjusted": 2 * special.stdtr(n - 2, -np.abs(r) * np.sqrt((n - 2) / (1 - r**2))),
            "space_r_squared": 1 - (1 - explained) * (n - 1) / (n - count - 1),
        }
        rows.append(pl.DataFrame(columns))
    if not rows:
        raise Undefined("Too few of these voices have measurements. Add some with `measure`.")
    found = pl.concat(rows)
    found = found.with_columns(p=pl.Series(holm(found["p_unadjusted"].to_numpy())))
    return found.sort("dimension", -pl.col("r").abs(), maintain_order=True)
