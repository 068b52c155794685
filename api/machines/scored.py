"""A study's scored pairs, a system at a time, as the analyses of machines read them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import polars as pl

from ...analysis.detection import Roc, equal_error_threshold, roc
from ...store.errors import UserError
from ...store.quoting import literal
from ..questions import key_conditions
from ..snapshot import Snapshot

System = Annotated[str | None, "One system. Default: all the study's."]

KEYS = {"study": "text!: The study's name.", "system": "text!: The system's name."}
COUNTS = {
    "targets": "int!: Scored same-speaker pairs.",
    "nontargets": "int!: Scored different-speaker pairs.",
}


@dataclass(frozen=True)
class ScoredPairs:
    """The pairs behind one row of `system_performance`."""

    snapshot: Snapshot
    study: str
    system: str
    scale: str

    @property
    def sign(self) -> int:
        """Turns a score so that higher means more alike, and back."""
        return -1 if self.scale == "distance" else 1

    @property
    def sql(self) -> str:
        """A row for each pair with a truth and a score: `likeness`, `is_target`, and its speakers' ids."""
        return (
            "SELECT p.likeness, p.is_target, a.speaker_id AS speaker_a_id, b.speaker_id AS speaker_b_id "
            "FROM derived.pair_score AS p "
            "LEFT JOIN raw.utterance AS a ON a.id = p.a_id LEFT JOIN raw.utterance AS b ON b.id = p.b_id "
            f"WHERE p.study = {literal(self.study)} AND p.system = {literal(self.system)} "
            "AND p.counted AND p.is_target IS NOT NULL AND p.likeness IS NOT NULL"
        )

    def labelled(self) -> pl.DataFrame:
        return self.snapshot.frame(f"SELECT likeness, is_target FROM ({self.sql})")

    def curve(self) -> Roc:
        return roc(*self.labelled().iter_columns())

    def threshold(self, stated: float | None = None) -> float | None:
        """The likeness from which a pair is accepted: the stated score, or else that of equal errors."""
        if stated is None:
            key = ("equal error threshold", self.study, self.system)
            return self.snapshot.cached(key, lambda: equal_error_threshold(self.curve()))
        if not math.isfinite(stated):
            raise UserError("A threshold must be a finite number.")
        return self.sign * stated


def for_each_system(
    snapshot: Snapshot,
    study: str,
    system: str | None,
    question: tuple[object, ...],
    answer: Callable[[ScoredPairs], pl.DataFrame],
) -> pl.DataFrame:
    """The rows of `answer` for one system or all, under `study` and `system`, cached by the `question`.

    Raises UserError for an unknown name, and where the study has no such scores.
    """
    key_conditions(snapshot, {"study": study, "system": system})
    systems = snapshot.cached_frame(
        "SELECT y.name, y.scale FROM system_performance AS p JOIN raw.system AS y ON y.name = p.system "
        f"WHERE p.study = {literal(study)} ORDER BY y.name"
    )
    chosen = [ScoredPairs(snapshot, study, *row) for row in systems.iter_rows() if system in (None, row[0])]
    if not chosen:
        whose = f" of system {system!r}" if system else ""
        raise UserError(f"Study {study!r} has no scores{whose}. `earwitness score` computes them.")

    def rows(pairs: ScoredPairs) -> pl.DataFrame:
        frame = snapshot.cached((*question, study, pairs.system), lambda: answer(pairs))
        return frame.with_columns(study=pl.lit(study), system=pl.lit(pairs.system)).select(
            "study", "system", *frame.columns
        )

    return pl.concat(map(rows, chosen))


def require_within(name: str, value: int, least: int, most: int) -> None:
    """Raises UserError for a size that is out of range."""
    if not least <= value <= most:
        raise UserError(f"`{name}` must be between {least:,} and {most:,}.")
