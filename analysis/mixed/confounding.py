"""Factors that a mixed model cannot tell from the foils of their lineups.

The model learns how much foils matter from lineups whose foils differ. Where a level's lineups all have much
the same foils, it finds no such variance, and credits the foils' effect to the factor.
"""

import polars as pl

_MOST_SHARED = 0.5


def is_confounded_with_foils(levels: pl.Series, speakers: pl.Series) -> bool:
    """Whether two targets of a level share over half their foils, beyond what they share with other levels.

    Each row has a level and a list of speakers, the target first.
    """
    voices = pl.col("speakers").list
    rows = pl.DataFrame({"level": levels, "speakers": speakers}).filter(voices.len() > 2)
    lineups = rows.group_by("level", "speakers").len()
    foils = lineups.select("level", "len", target=voices.first(), foil=voices.slice(1)).explode("foil")
    if lineups["level"].n_unique() < 2:
        return False
    for level, size in lineups.group_by("level").agg(pl.sum("len")).rows():
        # How much each foil weighs in the difference between this level and the rest.
        weight = pl.when(level=level).then(1 / size).otherwise(-1 / (rows.height - size)) * pl.col("len")
        weighted = foils.with_columns(weight=weight)
        in_all, of_one_target = (
            float((weighted.group_by(keys).agg(pl.sum("weight"))["weight"] ** 2).sum())
            for keys in (["foil"], ["foil", "target"])
        )
        if_identical = float(weighted["weight"].abs().sum())
        if in_all - of_one_target > _MOST_SHARED * (if_identical - of_one_target) + 1e-9:
            return True
    return False
