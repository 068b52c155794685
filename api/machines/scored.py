"""A study's scored pairs, a system and a group at a time, as the analyses of machines read them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl

from ...analysis.detection import Roc, equal_error_threshold, roc
from ...store.errors import UserError
from ...store.quoting import literal
from .. import deadline, questions
from ..questions import Texts
from ..snapshot import Snapshot

MOST_GROUPS = 200

System = Annotated[str | None, "One system. Default: all the study's."]
Subset = Annotated[Texts, "Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`."]
GroupBy = Annotated[Texts, "Answer for each value of these fields, such as `condition` or `trial.language`."]
Threshold = Annotated[
    float | None, "The score from which a pair is accepted. Default: that of equal errors in the whole study."
]

KEYS = {"study": "text!: The study's name.", "system": "text!: The system's name."}
COUNTS = {
    "targets": "int!: Scored same-speaker pairs.",
    "nontargets": "int!: Scored different-speaker pairs.",
    "spoofs": "int!: Scored spoofs, which are neither.",
}


@dataclass(frozen=True)
class ScoredPairs:
    """One system's pairs that have a score and a truth: all of a study's, or those `chosen`."""

    snapshot: Snapshot
    study: str
    system: str
    scale: str
    chosen: str | None = None  # SQL of rows of `questions.pair_scores`

    @property
    def sign(self) -> int:
        """Turns a score so that higher means more alike, and back."""
        return -1 if self.scale == "distance" else 1

    @property
    def sql(self) -> str:
        """A row for each pair. `is_target` is NULL for a spoof.

        Thresholds apply to `turned`, so that each is a score exactly as it was given. `likeness` has the
        same order, and is the natural logarithm of any likelihood ratio.
        """
        chosen = self.chosen or questions.pair_scores(self.snapshot, study=self.study, system=self.system)
        return (
            f"SELECT {self.sign} * p.score AS turned, p.likeness, p.is_target, p.a_id, p.b_id, "
            f"a.speaker_id AS speaker_a_id, b.speaker_id AS speaker_b_id FROM ({chosen}) AS p "
            "LEFT JOIN raw.utterance AS a ON a.id = p.a_id LEFT JOIN raw.utterance AS b ON b.id = p.b_id "
            "WHERE p.score IS NOT NULL AND (p.is_target IS NOT NULL OR p.truth = 'spoof')"
        )

    @property
    def whole_study(self) -> "ScoredPairs":
        return replace(self, chosen=None)

    def read(self, columns: str, where: str = "true") -> pl.DataFrame:
        return self.snapshot.frame(f"SELECT {columns} FROM ({self.sql}) WHERE {where}")

    def curve(self) -> Roc:
        """The ROC of the pairs that are not spoofs, with `turned` thresholds."""
        return roc(*self.read("turned, is_target", "is_target IS NOT NULL").iter_columns())

    def threshold(self, stated: float | None = None) -> float | None:
        """The `turned` score from which a pair is accepted: that stated, or else that of equal errors."""
        if stated is None:
            key = ("equal error threshold", self.sql)
            return self.snapshot.cached(key, lambda: equal_error_threshold(self.curve()))
        if not math.isfinite(stated):
            raise UserError("A threshold must be a finite number.")
        return self.sign * stated

    def against_spoofs(self, columns: str) -> pl.DataFrame:
        """The spoofs, and the targets beside which they count as non-targets. Empty without any spoof.

        One kind of attack has no targets of its own, and then takes the whole study's.
        """
        spoofs = self.read(columns, "is_target IS NULL").with_columns(is_target=False)
        if spoofs.is_empty():
            return spoofs
        targets = self.read(columns, "is_target")
        return pl.concat([spoofs, targets if targets.height else self.whole_study.read(columns, "is_target")])

    def mean_score(self, likeness: pl.Expr) -> pl.Expr:
        """A mean likeness on the system's own scale. For plain ratios, that is their geometric mean."""
        return {"log10_lr": likeness / math.log(10), "lr": likeness.exp()}.get(
            self.scale, likeness * self.sign
        )


@dataclass(frozen=True)
class Asked:
    """Which scores a question is about."""

    snapshot: Snapshot
    study: str
    system: str | None
    subset: Texts
    group_by: Texts

    def tabulate(
        self, question: tuple[object, ...], answer: Callable[[ScoredPairs], pl.DataFrame]
    ) -> pl.DataFrame:
        """The rows of `answer` for each system and group, under their names, cached by the `question`.

        Raises UserError for an unknown name, for too many groups, and where there are no such scores.
        """
        frames = []
        for labels, pairs in self._groups():
            deadline.check()
            frame = self.snapshot.cached((*question, pairs.sql), lambda pairs=pairs: answer(pairs))
            named = frame.with_columns(pl.lit(value, pl.String).alias(name) for name, value in labels.items())
            frames.append(named.select(*labels, *frame.columns))
        if not frames:
            raise UserError("No scored pair is left after the subset, or none has a speaker to group by.")
        return pl.concat(frames)

    def _groups(self) -> Iterator[tuple[dict[str, str | None], ScoredPairs]]:
        fields = [name for name in dict.fromkeys(questions.listed(self.group_by)) if name not in KEYS]
        values = [f"CAST(group_{index} AS VARCHAR)" for index in range(len(fields))]
        for system, scale in self._systems():
            source = questions.pair_scores(
                self.snapshot, study=self.study, system=system, subset=self.subset, group_by=fields
            )
            groups: list[tuple[str | None, ...]] = [()]
            if fields:
                distinct = f"SELECT DISTINCT {', '.join(values)} FROM ({source}) ORDER BY ALL"
                groups = self.snapshot.cached_frame(f"{distinct} LIMIT {MOST_GROUPS + 1}").rows()
            if len(groups) > MOST_GROUPS:
                raise UserError(f"This takes at most {MOST_GROUPS} groups. Group by less, or use a subset.")
            for group in groups:
                tests = [
                    f"{column} IS NULL" if value is None else f"{column} = {literal(value)}"
                    for column, value in zip(values, group, strict=True)
                ]
                chosen = f"SELECT * FROM ({source}) WHERE {' AND '.join(tests)}" if tests else source
                labels = {"study": self.study, "system": system, **dict(zip(fields, group, strict=True))}
                yield labels, ScoredPairs(self.snapshot, self.study, system, scale, chosen)

    def _systems(self) -> list[tuple[str, str]]:
        questions.key_conditions(self.snapshot, {"study": self.study, "system": self.system})
        systems = self.snapshot.cached_frame(
            "SELECT y.name, y.scale FROM system_performance AS p JOIN raw.system AS y ON y.name = p.system "
            f"WHERE p.study = {literal(self.study)} ORDER BY y.name"
        )
        if chosen := [row for row in systems.iter_rows() if self.system in (None, row[0])]:
            return chosen
        whose = f" of system {self.system!r}" if self.system else ""
        raise UserError(f"Study {self.study!r} has no scores{whose}. `earwitness score` computes them.")


def require_within(name: str, value: int, least: int, most: int) -> None:
    """Raises UserError for a size that is out of range."""
    if not least <= value <= most:
        raise UserError(f"`{name}` must be between {least:,} and {most:,}.")
