"""Which studies and systems a publication outdates, from the rows that came, changed or went."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

# In these, {table} stands for that table's rows that are new or were rewritten, and {rewritten_table} for the
# latter alone. A rewritten row is there as it was, and as it is.
_TRIALS = """
    WITH voice AS (
        SELECT id FROM {rewritten_utterance}
        UNION SELECT id FROM raw.utterance WHERE speaker_id IN (SELECT id FROM {rewritten_speaker})
    )
    SELECT id FROM {rewritten_study}
    UNION SELECT study_id FROM {trial}
    UNION SELECT study_id FROM raw.trial WHERE id IN (
        SELECT trial_id FROM {trial_item}
        UNION SELECT trial_id FROM raw.trial_item WHERE utterance_id IN (FROM voice)
    )
    UNION SELECT study_id FROM raw.trial WHERE a_id IN (FROM voice)
    UNION SELECT study_id FROM raw.trial WHERE b_id IN (FROM voice)
    UNION SELECT study_id FROM raw.trial WHERE target_id IN (SELECT id FROM {rewritten_speaker})
"""
_RESPONSES = """
    SELECT study_id FROM {rewritten_listener}
    UNION SELECT study_id FROM raw.listener WHERE id IN (
        SELECT listener_id FROM {response}
        UNION SELECT listener_id FROM {exclusion}
        UNION SELECT listener_id FROM raw.response WHERE id IN (SELECT response_id FROM {placement})
    )
"""
_RULES = """
    SELECT study_id FROM {exclusion_rule}
    UNION SELECT study_id FROM raw.exclusion_rule WHERE study_id IN (
        SELECT study_id FROM {listener}
        UNION SELECT study_id FROM raw.listener WHERE id IN (SELECT listener_id FROM {listener_attribute})
    )
"""
_FIRST_OR_LAST_LISTENERS = """
    SELECT study_id FROM {listener}
    EXCEPT SELECT study_id FROM raw.listener WHERE id NOT IN (SELECT id FROM {listener})
"""
_SYSTEMS = """
    SELECT study_id, system_id FROM {score}
    UNION SELECT study_id, system_id FROM raw.score WHERE system_id IN (SELECT id FROM {rewritten_system})
"""
_SPEAKERS = """
    WITH answered AS (
        SELECT trial_id FROM {response}
        UNION ALL SELECT trial_id FROM raw.response WHERE listener_id IN (SELECT listener_id FROM {exclusion})
        UNION ALL SELECT trial_id FROM raw.response WHERE id IN (SELECT response_id FROM {placement})
    )
    SELECT DISTINCT key FROM raw.speaker WHERE id IN (
        SELECT speaker_id FROM derived.owner WHERE comparison_id IN (
            SELECT comparison_id FROM derived.comparison WHERE trial_id IN (FROM answered)
        )
    )
"""
MOST_SPEAKERS = 3_000  # Naming more takes longer than recomputing the others.


@dataclass(frozen=True)
class Outdated:
    """The ids of studies, by what changed in them. Some may have been deleted.

    `systems` has a study's id with a system's. In the studies that are `rescored`, every system is outdated.
    `speakers` has the keys of those whose decisions changed, or is None where that may be anyone.
    """

    trials: set[int]
    responses: set[int]
    rules: set[int]
    rescored: set[int]
    systems: set[tuple[int, int]]
    speakers: tuple[str, ...] | None

    def studies(self, cause: str) -> set[int]:
        """Those in which a relation that follows a cause is outdated for every system."""
        whole = {"trials": self.trials, "responses": self.responses, "scores": self.rescored}
        return self.responses | self.rescored if cause == "anything" else whole[cause]


class _Rows(dict[str, str]):
    """The SQL for each placeholder above."""

    def __init__(self, since: int, rewritten: Collection[str]) -> None:
        self._since, self._rewritten = since, rewritten

    def __missing__(self, name: str) -> str:
        table = name.removeprefix("rewritten_")
        rows = f"FROM raw.{table} WHERE {f'revision_id > {self._since}' if name == table else 'false'}"
        for version in ("raw", "last.raw") if table in self._rewritten else ():
            rows += f" UNION ALL FROM {version}.{table} WHERE id IN (FROM temp.rewritten_{table})"
        return f"({rows})"


def find_outdated(connection: DuckDBPyConnection, since: int, rewritten: Collection[str]) -> Outdated:
    """After the revision `since`. `rewritten` names the tables with rows that were not carried over."""

    def found(select: str) -> list[tuple[Any, ...]]:
        return connection.execute(select.format_map(_Rows(since, rewritten))).fetchall()

    trials, responses, rules, listened = (
        {study for (study,) in found(select)}
        for select in (_TRIALS, _RESPONSES, _RULES, _FIRST_OR_LAST_LISTENERS)
    )
    systems = {(study, system) for study, system in found(_SYSTEMS)}
    speakers = None
    if responses and not (trials or rules or rewritten) and len(keys := found(_SPEAKERS)) <= MOST_SPEAKERS:
        speakers = tuple(key for (key,) in keys)
    return Outdated(trials, trials | responses | rules, rules, trials | listened, systems, speakers)
