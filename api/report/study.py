"""The study that a report is about, and what its sections need to know of it."""

from functools import cached_property
from typing import Any

import polars as pl

from ...store.quoting import literal
from ...store.tasks import LINEUP, ODD_ONE_OUT, TASKS
from .. import declared, questions
from ..snapshot import Snapshot
from . import decisions
from .wording import count

MOST_SYSTEMS = 6

PAIR_TRUTHS = {"same": "same speaker", "different": "different speakers"}
LINEUP_TRUTHS = {"same": "target present", "different": "target absent"}
TRIPLET_TRUTHS = {"same": "two of one speaker"}

# A trial without a stated condition has its truth for one, which a figure spells out.
CONDITION_NAME = (
    pl.when(task=LINEUP.name)
    .then(pl.col("condition").replace(LINEUP_TRUTHS))
    .when(task=ODD_ONE_OUT.name)
    .then(pl.col("condition").replace(TRIPLET_TRUTHS))
    .otherwise(pl.col("condition").replace(PAIR_TRUTHS))
    .fill_null("no condition")
)


class Study:
    """One study in one snapshot. Raises UserError, suggesting the nearest name, if there is none."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self.snapshot = snapshot
        self.name = name
        self.sizes: dict[str, Any] = self.view("studies").row(0, named=True)

    def view(self, name: str, **options: Any) -> pl.DataFrame:
        """This study's rows of a view."""
        return questions.view(self.snapshot, name, study=self.name, **options)

    def analysis(self, name: str, **options: Any) -> Any:
        """An analysis of this study."""
        return declared.analyses()[name](self.snapshot, self.name, **options)

    @cached_property
    def all_systems(self) -> list[str]:
        """The systems that scored it, from the lowest equal error rate."""
        return self.view("system_performance", order_by="eer")["system"].to_list()

    @property
    def systems(self) -> list[str]:
        """Those that the figures have room for."""
        return self.all_systems[:MOST_SYSTEMS]

    @cached_property
    def best_system(self) -> str | None:
        """The one with the lowest equal error rate, of those that have no listeners' answers fused in."""
        fused = questions.view(self.snapshot, "systems").filter("with_listeners")["system"]
        return next((system for system in self.all_systems if system not in fused), None)

    def scale(self, system: str) -> str:
        return questions.view(self.snapshot, "systems", system=system)["scale"].item()

    def likeness_note(self, systems: list[str]) -> str:
        """Sentences for the systems whose `likeness` is not their score as it was given."""
        changes = {"distance": "negated", "log10_lr": "as natural logarithms", "lr": "as natural logarithms"}
        scales = {system: self.scale(system) for system in systems}
        return "".join(
            f" The scores of {system} are shown {changes[scale]}."
            for system, scale in scales.items()
            if scale in changes
        )

    @cached_property
    def asks_likeness(self) -> bool:
        """Whether any trial asks how alike voices are, to which no answer is right or wrong."""
        found = self.snapshot.frame(
            f"FROM derived.comparison WHERE study = {literal(self.name)} AND question = 'likeness' LIMIT 1"
        )
        return not found.is_empty()

    @property
    def unanswered(self) -> int:
        """The responses that count among its size, but have neither a decision nor a rating."""
        return self.sizes["included_response_count"] - sum(each.responses for each in self.decisions.values())

    @property
    def left_out(self) -> list[str]:
        """A sentence for each kind of response that no figure counts."""
        listeners, responses, catches = (
            self.sizes[f"{name}_count"]
            for name in ("excluded_listener", "excluded_response", "catch_response")
        )
        whose = f"{count(listeners, 'listener')} and " if listeners else ""
        sentences = {
            f"Excluded: {whose}{count(responses, 'response')}.": responses,
            f"Counted apart: {count(catches, 'response')} to catch trials (one recording twice).": catches,
        }
        return [sentence for sentence, amount in sentences.items() if amount]

    @cached_property
    def decisions(self) -> dict[str, decisions.Decisions]:
        """Those that count, by the name of their task."""
        return decisions.read(self.snapshot, self.name)

    @property
    def utterances(self) -> str:
        """The SQL of the ids of the recordings that its trials play, with repeats."""
        trials = f"FROM derived.comparison WHERE study = {literal(self.name)}"
        return (
            f"SELECT unnest([a_id, b_id]) {trials} UNION ALL "
            f"SELECT utterance_id FROM raw.trial_item WHERE trial_id IN (SELECT trial_id {trials})"
        )

    @cached_property
    def _voices(self) -> pl.DataFrame:
        return self.snapshot.cached_frame(
            "SELECT v.speaker_id, c.name AS corpus, s.key AS speaker FROM ("
            f"SELECT corpus_id, speaker_id FROM raw.utterance WHERE id IN ({self.utterances}) "
            "UNION SELECT corpus_id, id FROM raw.speaker WHERE id IN "
            f"(SELECT target_id FROM derived.comparison WHERE study = {literal(self.name)})) AS v "
            "JOIN raw.corpus AS c ON c.id = v.corpus_id LEFT JOIN raw.speaker AS s ON s.id = v.speaker_id "
            "ORDER BY corpus, speaker"
        )

    @property
    def speakers(self) -> pl.DataFrame:
        """The `speaker_id`, `corpus` and `speaker` of everyone whom its trials play or test."""
        return self._voices.drop_nulls()

    @cached_property
    def speaker_keys(self) -> set[tuple[str, str]]:
        """Their corpora and keys. Only these have a page, whereas a voice twin can be anyone of a corpus."""
        return set(self.speakers.select("corpus", "speaker").iter_rows())

    @cached_property
    def corpora(self) -> list[str]:
        """The corpora of its speakers."""
        return self.speakers["corpus"].unique().sort().to_list()

    @property
    def a_corpus(self) -> str | None:
        """The first corpus of its recordings, whether or not their speakers are known."""
        return next(iter(self._voices["corpus"]), None)

    @property
    def is_simulated(self) -> bool:
        """Whether `earwitness demo` made it."""
        return (
            self.name == "demo"
            and self.corpora == ["demo"]
            and not questions.view(
                self.snapshot, "speakers", corpus="demo", where="variety=synthetic"
            ).is_empty()
        )

    def speaker_name(self, end: str = "") -> pl.Expr:
        """The column `speaker`, or `speaker_a` and so on, with its corpus where the study has several."""
        if len(self.corpora) > 1:
            return pl.format("{} ({})", f"speaker{end}", f"corpus{end}")
        return pl.col(f"speaker{end}")


def by_task(frame: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    """The tasks that have rows, each under its title, with same/different first."""
    parts = ((task.title, frame.filter(task=task.name)) for task in TASKS.values())
    return [(title, rows) for title, rows in parts if not rows.is_empty()]
