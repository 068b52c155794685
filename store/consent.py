"""Recognising people who withdrew consent, without keeping their keys."""

import hmac
import json
import shlex
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

import polars as pl
import sqlalchemy as sa

from . import schema
from .errors import UserError, examples
from .reader import Reader

Kind = Literal["listener", "speaker", "utterance", "trial", "label"]
Role = Literal["listener", "speaker"]

TABLES: dict[Role, sa.Table] = {"listener": schema.listener, "speaker": schema.speaker}
SCOPES: dict[Role, sa.Table] = {"listener": schema.study, "speaker": schema.corpus}
TRIAL_LABELS = ("key", "item", "condition")
PSEUDONYM = "forgotten-"
SHORTEST = 3  # a shorter key is in too much text for a search to help
BLANK = "[forgotten]"
FILES = ""  # the scope under which the checksums of a person's own files are remembered, as labels


def digests(reader: Reader, scope: str, keys: Iterable[str]) -> list[str]:
    """Salted hashes of keys. The scope is a listener's study, or a speaker's or utterance's corpus."""
    salt = reader.read(schema.identity)["salt"].item().encode()
    return [hmac.digest(salt, json.dumps([scope, key]).encode(), "sha256").hex() for key in keys]


def withdrawn(reader: Reader, kind: Kind, scope: str, keys: pl.Series) -> pl.Series:
    """For each key, whether it was forgotten. Ingests leave those rows out, and say how many."""
    forgotten = reader.read(schema.withdrawal, ["digest"], kind=kind)["digest"]
    if forgotten.is_empty():
        return pl.repeat(False, len(keys), eager=True)
    distinct = keys.drop_nulls().unique()
    forms = [distinct, any_spelling(distinct)] if kind in ("listener", "speaker") else [distinct]
    hashed = (pl.Series(digests(reader, scope, form), dtype=pl.String) for form in forms)
    gone = pl.concat(distinct.filter(form.is_in(forgotten.implode())) for form in hashed)
    return keys.is_in(gone.implode()).fill_null(False)


def question_namesakes(reader: Reader, role: Role, scope: str, keys: pl.Series) -> None:
    """Raises UserError for a key that is new to this study or corpus, and was withdrawn from another.

    Only the user knows whether it is the same person, and says that it is not with --other-people.
    """
    kind = SCOPES[role].name
    recorded = map(json.loads, reader.read(schema.batch, ["arguments"], command="forget")["arguments"])
    if not (others := sorted({each[kind] for each in recorded if kind in each} - {scope})):
        return
    scope_ids = reader.read(SCOPES[role], ["id"], name=scope)["id"]
    stored = reader.read(TABLES[role], ["key"], **{f"{kind}_id": scope_ids})["key"]
    new = keys.drop_nulls().unique(maintain_order=True).cast(pl.String)
    new = new.filter(~new.is_in(stored.implode()) & ~withdrawn(reader, role, scope, new))
    for other in others:
        if len(found := new.filter(withdrawn(reader, role, other, new))):
            command = shlex.join(["forget", f"--{role}", found[0], f"--{kind}", scope, "--absent"])
            raise UserError(
                f"A {role} with the key {examples(found)} withdrew consent from {kind} {other!r}. If this is "
                f"someone else, as where each {kind} numbers its {role}s from 1, add --other-people. If it "
                f"is the same person, first run `earwitness {command}`, and their rows will be left out."
            )


def withdrawn_files(reader: Reader, checksums: Mapping[str, str]) -> list[str]:
    """The paths among these whose file was that of one person, who withdrew. Its name may hold their key."""
    gone = withdrawn(reader, "label", FILES, pl.Series(list(checksums.values()), dtype=pl.String))
    return [path for path, is_gone in zip(checksums, gone, strict=True) if is_gone]


def blanked(value: Any, texts: Collection[str]) -> Any:
    """A batch's arguments, or one of them, without each text that is the whole of one of these."""
    if isinstance(value, dict):
        return {name: blanked(each, texts) for name, each in value.items()}
    if isinstance(value, list):
        return [blanked(each, texts) for each in value]
    return BLANK if isinstance(value, str) and value in texts else value


def any_spelling(keys: pl.Series) -> pl.Series:
    """What `007`, `7` and `7.0` share, or `P01` and `p01`. The NUL keeps it from being any key itself."""
    return "\0" + keys.cast(pl.String).str.to_lowercase().str.replace(r"^0*(\d+?)(\.0+)?$", "$1")


def pseudonyms(reader: Reader, study: str, labels: Iterable[str]) -> list[str]:
    """What stands in for trial labels that named someone who withdrew."""
    return [PSEUDONYM + digest[:12] for digest in digests(reader, study, labels)]


def with_pseudonyms(reader: Reader, study_id: int, trials: pl.DataFrame) -> pl.DataFrame:
    """Give incoming trials the labels that `forget` gave the stored ones, so that the two still match."""
    study = reader.read(schema.study, ["name"], id=study_id).item()
    for name in TRIAL_LABELS:
        if name in trials.columns and (gone := withdrawn(reader, "label", study, trials[name])).any():
            labels = trials[name].filter(gone).unique()
            trials = trials.with_columns(pl.col(name).replace(labels, pseudonyms(reader, study, labels)))
    return trials
