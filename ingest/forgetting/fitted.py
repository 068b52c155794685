"""What was computed from the answers of a study that loses a listener or a speaker."""

import polars as pl

from ...store import schema
from ...store.dependence.answers import fitted_backends, fitted_systems, fused_systems
from ...store.reader import Reader
from .rows import Doomed


def add_fitted(reader: Reader, doomed: Doomed) -> None:
    """Add the back ends fitted to those answers, their scores, and the scores that fuse the answers in.

    What an exclusion dropped earlier goes too, or its `undo` would bring the person's answers back.
    """
    trials = pl.concat([doomed.ids[schema.trial], doomed.values(schema.trial_item, "trial_id")])
    heard_in = reader.read(schema.trial, ["study_id"], id=trials)["study_id"]
    ids = pl.concat([doomed.values(schema.listener, "study_id"), heard_in]).unique()
    backends = fitted_backends(reader, doomed.history(schema.trained))
    for study_id, study in reader.read(schema.study, ["id", "name"], id=ids).iter_rows():
        theirs = [each["id"] for each in backends if each["study"] == study]
        doomed.add(schema.trained, pl.Series(theirs, dtype=pl.Int64))
        _add_scores(reader, doomed, fitted_systems(reader, study=study))
        _add_scores(reader, doomed, fused_systems(reader), study_id=study_id)


def _add_scores(reader: Reader, doomed: Doomed, systems: pl.Series, **equal: int) -> None:
    if len(systems):
        among = pl.col("system_id").is_in(systems.implode())
        deleted = doomed.history(schema.score).filter("_deleted", among, **equal)["id"]
        standing = reader.read(schema.score, ["id"], system_id=systems, **equal)["id"]
        doomed.add(schema.score, pl.concat([standing, deleted]))
