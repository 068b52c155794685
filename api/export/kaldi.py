"""A study's trials and scores as Kaldi lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...store.errors import UserError, examples
from ..snapshot import Snapshot
from .files import require_free, written
from .tables import standard_table


@dataclass(frozen=True)
class Listed:
    """The lines of each file that was written, and the trials that a list cannot hold, by reason."""

    lines: Mapping[Path, int]
    left_out: Mapping[str, int]


def require_kaldi_keys(keys: pl.Series) -> None:
    """Raises UserError for keys with spaces, which Kaldi would take for two fields."""
    if len(spaced := keys.filter(keys.str.contains(r"\s")).unique(maintain_order=True)):
        raise UserError(
            f"Kaldi's files cannot hold keys with spaces, such as {examples(spaced, 3)}. Use another format."
        )


def export_lists(snapshot: Snapshot, study: str, system: str | None, folder: Path, overwrite: bool) -> Listed:
    """Write `trials`, and with a system `scores` in the same order. Raises UserError without pairs."""
    trials = standard_table(snapshot, "trials", study)
    if "stimulus_a" not in trials.columns or trials.is_empty():
        raise UserError(
            f"Study {study!r} has no pair trials with known stimuli. Use `earwitness export table`."
        )
    sides = ["stimulus_a", "stimulus_b"]
    pairs = trials.drop_nulls(sides)
    left_out = {"not a pair of known stimuli": trials.height - pairs.height}
    require_kaldi_keys(pl.concat([pairs[side] for side in sides]))
    lists = {folder / "trials": pairs.select(sides)}
    if "truth" in pairs.columns and pairs["truth"].count():
        left_out["the truth is unknown"] = pairs["truth"].null_count()
        pairs = pairs.drop_nulls("truth")
        truth = pl.col("truth").replace_strict({"same": "target", "different": "nontarget"})
        lists[folder / "trials"] = pairs.select(*sides, truth)
    if system:
        scores = standard_table(snapshot, "scores", study, system=system).select(*sides, "score")
        turned = scores.select(stimulus_a="stimulus_b", stimulus_b="stimulus_a", score="score")
        either = pl.concat([scores, turned]).unique(sides, keep="first")
        lists[folder / "scores"] = pairs.select(sides).join(either, on=sides, maintain_order="left")
        left_out["not scored, so in `trials` alone"] = pairs.height - lists[folder / "scores"].height
    for path in lists:
        require_free(path, overwrite=overwrite)
    for path, frame in lists.items():
        with written(path) as draft:
            frame.write_csv(draft, separator=" ", include_header=False, quote_style="never")
    return Listed({path: frame.height for path, frame in lists.items()}, left_out)
