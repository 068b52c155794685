"""Finding the utterance that a name stands for: its key, path or file name, with or without the extension."""

import logging
from collections.abc import Mapping
from difflib import get_close_matches

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import UserError, examples, locate
from ...store.reader import Reader
from ..readers.corpora.manifest import AUDIO_EXTENSION

log = logging.getLogger(__name__)

_MOST_COMPARED = 20_000  # for a suggestion
_FOUND = ("id", "corpus_id", "key", "speaker_id", "recording_id")


def with_forms(names: pl.DataFrame) -> pl.DataFrame:
    """Add each `name`'s `path` with forward slashes, its `stem` without the extension, and its `depth`."""
    path = _slashed(pl.col("name"))
    return names.with_columns(
        path=path,
        stem=path.str.replace(AUDIO_EXTENSION, ""),
        extension=path.str.extract(AUDIO_EXTENSION).str.to_lowercase(),
        depth=path.str.count_matches("/", literal=True) + 1,
    )


def tail(path: pl.Expr, depth: int) -> pl.Expr:
    """The last parts of a path."""
    return path.str.normalize("NFC").str.split("/").list.tail(depth).list.join("/")


def match_keys(reader: Reader, corpora: Mapping[str, int], names: pl.DataFrame) -> pl.DataFrame:
    """The names that are keys, as they stand or without the extension, each with its utterance."""
    wanted = pl.concat([names["name"], names["stem"]]).unique()
    stored = reader.read(schema.utterance, _FOUND, corpus_id=list(corpora.values()), key=wanted)
    forms = [(pl.col(name), pl.col("key")) for name in ("name", "stem")]
    return _first_matches(corpora, names, stored, forms)


def match_paths(reader: Reader, corpora: Mapping[str, int], names: pl.DataFrame) -> pl.DataFrame:
    """The names that end an utterance's key or path, or that end in its key, each with its utterance."""
    utterance, recording = schema.utterance, schema.recording
    own_file = sa.and_(recording.c.id == utterance.c.recording_id, utterance.c.kind == "speech")
    stored = reader.query(
        sa.select(*(utterance.c[name] for name in _FOUND), recording.c.path.label("file"))
        .outerjoin_from(utterance, recording, own_file)
        .where(reader.among(utterance.c.corpus_id, list(corpora.values()) if names.height else []))
    )
    corpus = pl.col("corpus_id").replace_strict(list(corpora.values()), list(corpora), return_dtype=pl.String)
    file, key = _slashed(pl.col("file")), _slashed(pl.col("key")).str.replace(AUDIO_EXTENSION, "")
    forms = []
    for depth in names["depth"].unique():
        path, stem = (
            pl.when(pl.col("depth") == depth).then(tail(pl.col(n), depth)) for n in ("path", "stem")
        )
        forms += [
            (path, tail(file, depth)),
            (stem, tail(pl.concat_str(corpus, key, separator="/"), depth)),
            (stem, tail(file.str.replace(AUDIO_EXTENSION, ""), depth)),
        ]
    ends = _first_matches(corpora, names, stored, forms)
    depths = stored.select(key.str.count_matches("/", literal=True) + 1).to_series().unique()
    forms = [
        (tail(pl.col("stem"), depth), key.str.normalize("NFC")) for depth in depths.sort(descending=True)
    ]
    longer = _first_matches(corpora, names.join(ends, on="name", how="anti"), stored, forms)
    if longer.height:
        row = longer.row(0, named=True)
        log.warning(
            f"Matched {longer.height:,} stimuli by leaving out their first folders, such as {row['name']!r} "
            f"to the utterance {row['key']!r}."
        )
    return pl.concat([ends, longer])


def require_one_recording(found: pl.DataFrame) -> None:
    """Raises UserError where names that must be different files, such as x/a and y/a, share an utterance."""
    shared = found.filter(pl.struct("corpus_id", "key").is_duplicated())
    fullest = pl.col("stem").sort_by("depth").last().over("corpus_id", "key")
    within = ("/" + fullest).str.ends_with("/" + pl.col("stem").str.strip_prefix("/"))
    is_key = pl.col("stem") == pl.col("key")
    formats = pl.col("extension").drop_nulls().n_unique().over("corpus_id", "key")
    if (wrong := shared.filter((~within & ~is_key) | (formats > 1))).height:
        row = wrong.row(0, named=True)
        names = shared.filter(corpus_id=row["corpus_id"], key=row["key"])["name"].sort()
        raise UserError(
            f"{locate(row)}: the stimuli {examples(names)} would all be the utterance {row['key']!r}. "
            "If they are one recording, spell them alike. If not, give each its own utterance in the corpus."
        )


def new_keys(names: pl.DataFrame) -> pl.DataFrame:
    """Add the `key` under which to store each name: the fullest path given for it, without the extension.

    Files that differ only in their extension keep it. Raises UserError for a name that could be several.
    """
    formats = pl.col("extension").drop_nulls().n_unique().over("stem")
    names = names.with_columns(key=pl.when(formats > 1).then("path").otherwise("stem"))
    for depth in names["depth"].unique().sort(descending=True)[1:]:
        longer = names.filter(pl.col("depth") > depth).select(stem=tail(pl.col("stem"), depth), _key="key")
        paired = names.join(longer.unique(), on="stem", how="left", maintain_order="left")
        _require_unique(paired, pl.col("_key"))
        names = paired.with_columns(key=pl.coalesce("_key", "key")).drop("_key")
    bare = names.filter(pl.col("extension").is_null()).drop("key")
    _require_unique(bare.join(names.select("stem", "key").unique(), on="stem"), pl.col("key"))
    if (short := names.filter(pl.col("stem") != pl.col("key").str.replace(AUDIO_EXTENSION, ""))).height:
        row = short.row(0, named=True)
        log.warning(
            f"Took {short.height:,} stimuli for longer paths that end alike, such as "
            f"{row['name']!r} for {row['key']!r}."
        )
    return names


def unknown_stimuli(reader: Reader, corpora: Mapping[str, int], names: pl.DataFrame) -> UserError:
    """The error for names that no utterance has, suggesting the nearest to the first."""
    row = names.sort("_file", "_line").row(0, named=True)
    keys = reader.read(schema.utterance, ["key"], corpus_id=list(corpora.values()))["key"].sort()
    middle = keys.search_sorted(row["stem"])
    near = keys.slice(max(0, middle - _MOST_COMPARED // 2), _MOST_COMPARED)
    spellings = {form.lower(): key for key in near for form in (key.rpartition("/")[2], key)}
    nearest = get_close_matches(row["stem"].lower(), spellings, n=1)
    hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    others = f" In all {names.height:,} are unknown: {examples(names['name'])}." if names.height > 1 else ""
    return UserError(
        f"{locate(row, row['_column'])}: there is no stimulus {row['name']!r} in the corpus "
        f"{' or '.join(map(repr, corpora))}.{hint}{others} "
        "To store unknown stimuli without audio, add --add-stimuli."
    )


def _slashed(path: pl.Expr) -> pl.Expr:
    return path.str.replace_all("\\", "/", literal=True).str.replace(r"^(\./)+", "")


def _first_matches(
    corpora: Mapping[str, int],
    names: pl.DataFrame,
    stored: pl.DataFrame,
    forms: list[tuple[pl.Expr, pl.Expr]],
) -> pl.DataFrame:
    """Match each name by the first pair of forms, its own and an utterance's, that are equal."""
    found = [names.clear().hstack(stored.select(_FOUND).clear())]
    corpus = pl.col("corpus_id").replace_strict(list(corpora.values()), list(corpora), return_dtype=pl.String)
    for ours, theirs in forms:
        if names.height and stored.height:
            utterances = stored.select(*_FOUND, _form=theirs)
            sought = names.with_columns(_form=ours)
            # A few are enough to show that a name is ambiguous, and VoxCeleb has 00001.wav in every folder.
            utterances = utterances.join(sought, on="_form", how="semi")
            if utterances["_form"].n_unique() < utterances.height:
                utterances = utterances.filter(pl.int_range(pl.len()).over("_form") < 6)
            matched = sought.join(utterances, on="_form", maintain_order="left").drop("_form")
            _require_unique(
                matched, pl.concat_str(corpus, "key", separator="/") if len(corpora) > 1 else pl.col("key")
            )
            found.append(matched)
            names = names.join(matched, on="name", how="anti", maintain_order="left")
    return pl.concat(found)


def _require_unique(matched: pl.DataFrame, label: pl.Expr) -> None:
    if matched["name"].n_unique() < matched.height:
        several = matched.filter(pl.col("name").is_duplicated())
        row = several.row(0, named=True)
        choices = several.filter(name=row["name"]).select(label).to_series().sort()
        raise UserError(
            f"{locate(row, row['_column'])}: the stimulus {row['name']!r} could be any of "
            f"{examples(choices)}. Write the one that is meant."
        )
