"""Turning the stimuli and speakers that a table names into stored utterances and speakers."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ...store import schema
from ...store.consent import Kind, question_namesakes, withdrawn
from ...store.errors import PLACE, UserError, examples, locate, unknown
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..corpora import stimulus_names
from ..tally import Tally
from .cells import first_in_each_file, refuse
from .folders import require_one_folder
from .opening import Study
from .tasks import STIMULUS_COLUMNS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stimuli:
    """`found` has each usable `name` with its utterance's `id`, and `withdrawn` the names to leave out."""

    found: pl.DataFrame
    withdrawn: pl.Series
    tally: Tally

    def id(self, name: pl.Expr) -> pl.Expr:
        return name.replace_strict(self.found["name"], self.found["id"], default=None, return_dtype=pl.Int64)

    def without_withdrawn(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The rows that name no recording of someone who withdrew."""
        if self.withdrawn.is_empty():
            return frame
        gone = self.withdrawn.implode()
        heard = (
            pl.col(each.name).str.split("|").list.eval(pl.element().is_in(gone)).list.any()
            if each.joined
            else pl.col(each.name).is_in(gone)
            for each in STIMULUS_COLUMNS
            if each.name in frame.columns
        )
        return frame.filter(~pl.any_horizontal(False, *heard).fill_null(False))


def resolve_stimuli(
    tx: Transaction, study: Study, frame: pl.DataFrame, *, enrolments: bool = False, only_known: bool = False
) -> Stimuli:
    """Find the utterances that a table names, adding those that the study may, and store their speakers.

    With `enrolments`, a first stimulus may be a speaker's key. With `only_known`, unknown names are passed
    over. Raises UserError for an unknown or ambiguous name, and Contradiction for a second speaker.
    """
    mentions = _mentions(frame)
    names = stimulus_names.with_forms(mentions.unique("name", keep="first", maintain_order=True))
    names = names.drop("speaker").with_columns(read_speaker=_read_speakers(study, names))
    found = stimulus_names.match_keys(tx, study.corpora, names)
    rest = names.join(found, on="name", how="anti", maintain_order="left")
    gone = _withdrawn_names(tx, study, rest, mentions)
    rest = rest.filter(~pl.col("name").is_in(gone.implode()))
    found = pl.concat([found, stimulus_names.match_paths(tx, study.corpora, rest)])
    rest = rest.join(found, on="name", how="anti", maintain_order="left")

    new = []
    if rest.height and not only_known:
        if enrolments:
            new.append(_enrolments(tx, study, rest, names, mentions))
            rest = rest.join(new[0], on="name", how="anti", maintain_order="left")
        if rest.height and not study.adds:
            raise stimulus_names.unknown_stimuli(tx, study.corpora, rest)
        if rest.height:
            new.append(stimulus_names.new_keys(rest).with_columns(corpus_id=_home(tx, study)))
    stimuli = pl.concat([found, *new], how="diagonal")
    stimulus_names.require_one_recording(stimuli)
    if not only_known:
        require_one_folder(tx, study, found)
    _check_pattern(study, stimuli)
    ids, tally = _store(tx, study, stimuli, mentions)
    if study.adds:
        tx.supply(schema.utterance, mentions.join(ids, on="name").select("id", "_file"))
    resolved = Stimuli(ids, gone, tally)
    if "stimulus_a" in frame.columns and "stimulus_b" in frame.columns and ids["id"].is_duplicated().any():
        a, b = pl.col("stimulus_a"), pl.col("stimulus_b")
        problem = "would be the same utterance as stimulus_a. If they are two, give both their folders."
        stem_a, stem_b = (name.replace_strict(names["name"], names["stem"], default=None) for name in (a, b))
        refuse(frame, (stem_a != stem_b) & (resolved.id(a) == resolved.id(b)), "stimulus_b", problem)
    return resolved


def without_unknown_speakers(reader: Reader, study: Study, frame: pl.DataFrame) -> pl.DataFrame:
    """`NA` is a speaker's key like any other, except where it is all that the table says, as R writes it."""
    columns = [name for name in ("speaker_a", "speaker_b", "speaker", "target") if name in frame.columns]
    with_na = [name for name in columns if (frame[name] == "NA").any()]
    if not with_na or reader.read(schema.speaker, ["id"], corpus_id=_corpora(reader, study), key="NA").height:
        return frame
    if any((frame[name] != "NA").any() for name in columns if name != "target"):
        # NA as a target usually means none. It is a speaker only if that row has NA as a speaker too.
        named = pl.any_horizontal(False, *(pl.col(name) == "NA" for name in columns if name != "target"))
        if with_na != ["target"]:
            log.warning("NA is taken as one speaker's key. For an unknown speaker, leave the cell empty.")
        target = pl.col("^target$")
        return frame.with_columns(pl.when((target != "NA") | named).then(target))
    log.warning(
        f"Took NA in {examples(with_na)} for an unknown speaker. If it is a speaker's key, load it with "
        "`ingest speakers` and run this again."
    )
    return frame.with_columns(pl.col(with_na).replace("NA", None))


def resolve_targets(tx: Transaction, study: Study, frame: pl.DataFrame) -> pl.DataFrame:
    """Add the `target_id` of each `target`. Where several corpora have the key, the stimuli's wins."""
    named = frame.drop_nulls("target").unique("target", keep="first", maintain_order=True)
    stored = tx.read(schema.speaker, ["key", "id", "corpus_id"], corpus_id=_corpora(tx, study))
    missing = named.filter(~pl.col("target").is_in(stored["key"].implode()))
    if missing.height and not study.adds:
        row = missing.row(0, named=True)
        raise UserError(f"{locate(row, 'target')}: {unknown('speaker', row['target'], stored['key'])}")
    if missing.height:
        added = tx.insert(schema.speaker, missing.select(key="target", corpus_id=_home(tx, study)))
        stored = pl.concat([stored, added.select(stored.columns)])
    stored = stored.select(target="key", target_id="id", _corpus="corpus_id")
    unique = stored.filter(pl.col("target").is_unique()).drop("_corpus")
    frame = frame.join(unique, on="target", how="left", maintain_order="left")
    if frame["target_id"].count() == frame["target"].count():
        return frame
    first = frame.select(pl.coalesce("a_id", pl.col("item_ids").list.first())).to_series()
    homes = tx.read(schema.utterance, ["id", "corpus_id"], id=first.drop_nulls().unique())
    frame = frame.with_columns(
        _corpus=first.replace_strict(homes["id"], homes["corpus_id"], default=None, return_dtype=pl.Int64)
    ).join(stored, on=["target", "_corpus"], how="left", suffix="_near", maintain_order="left")
    frame = frame.with_columns(target_id=pl.coalesce("target_id", "target_id_near"))
    if (unclear := frame.filter(pl.col("target").is_not_null(), pl.col("target_id").is_null())).height:
        row = unclear.row(0, named=True)
        raise UserError(
            f"{locate(row, 'target')}: several of the study's corpora have a speaker {row['target']!r}, "
            "and the row's stimuli do not show which is meant. Give the stimuli, or leave the target empty."
        )
    return frame.drop("_corpus", "target_id_near")


def has_withdrawn(reader: Reader, study: Study, kind: Kind, keys: pl.Series) -> pl.Series:
    """For each key, whether it was forgotten in any of the study's corpora."""
    masks = [withdrawn(reader, kind, corpus, keys) for corpus in {*study.corpora, study.home}]
    return pl.select(pl.any_horizontal(*masks)).to_series()


def _corpora(reader: Reader, study: Study) -> list[int]:
    own = reader.find(schema.corpus, study.home)
    return list({*study.corpora.values(), *([own["id"]] if own else [])})


def _home(tx: Transaction, study: Study) -> pl.Expr:
    return pl.lit(tx.put(schema.corpus, {"name": study.home}).id, pl.Int64)


def _mentions(frame: pl.DataFrame) -> pl.DataFrame:
    """Each distinct `name` and stated `speaker` of each `_column`, where it first is in each file."""
    types = {"name": pl.String, "speaker": pl.String, "_column": pl.String}
    parts = [pl.DataFrame(schema=types).hstack(frame.select(PLACE).clear())]
    for stimuli in STIMULUS_COLUMNS:
        column, speakers = stimuli.name, stimuli.speaker
        if column in frame.columns and frame[column].count():
            stated = {"speaker": speakers} if speakers in frame.columns and frame[speakers].count() else {}
            part = first_in_each_file(frame.select(*PLACE, name=column, **stated), "name", *stated)
            if stimuli.joined:
                refuse(
                    part.rename({"name": column}),
                    pl.col(column).str.contains(r"(^|\|)(\||$)"),
                    column,
                    "has an empty position.",
                )
                part = part.with_columns(pl.col("name").str.split("|")).explode("name")
            parts.append(part.drop_nulls("name").with_columns(_column=pl.lit(column)))
    return pl.concat(parts, how="diagonal")


def _read_speakers(study: Study, names: pl.DataFrame) -> pl.Series:
    if not study.pattern:
        return pl.repeat(None, names.height, dtype=pl.String, eager=True)
    search = study.pattern.search
    matches = (search(path) or search(name) for name, path in names.select("name", "path").iter_rows())
    return pl.Series([(match and match["speaker"]) or None for match in matches], dtype=pl.String)


def _check_pattern(study: Study, stimuli: pl.DataFrame) -> None:
    unread = stimuli.filter(pl.col("read_speaker").is_null(), pl.col("speaker_id").is_null())["name"]
    if study.pattern and len(unread):
        problem = f"--pattern finds no speaker in {len(unread):,} stimuli, such as {examples(unread, 3)}."
        if len(unread) == stimuli.height:
            raise UserError(f"{problem} Correct the pattern.")
        log.warning(problem)


def _withdrawn_names(reader: Reader, study: Study, names: pl.DataFrame, mentions: pl.DataFrame) -> pl.Series:
    """Those of the names, none of them a stored key, that belong to someone who withdrew."""
    if names.is_empty() or reader.read(schema.withdrawal, ["id"]).is_empty():
        return names["name"].clear()
    tails = (stimulus_names.tail(pl.col("stem"), depth + 1) for depth in range(max(names["depth"])))
    forms: Mapping[Kind, pl.DataFrame] = {
        "utterance": pl.concat(names.select("name", form=form) for form in (pl.col("name"), *tails)),
        "speaker": pl.concat(
            [
                names.select("name", form="read_speaker"),
                names.select("name", form="name"),
                mentions.join(names, on="name", how="semi").select("name", form="speaker"),
            ]
        ),
    }
    gone = (part.filter(has_withdrawn(reader, study, kind, part["form"])) for kind, part in forms.items())
    return pl.concat(gone)["name"].unique()


def _enrolments(
    tx: Transaction, study: Study, rest: pl.DataFrame, names: pl.DataFrame, mentions: pl.DataFrame
) -> pl.DataFrame:
    """The names that only ever come first in a pair and are a speaker's key, as in a Kaldi list."""
    elsewhere = mentions.filter(pl.col("_column") != "stimulus_a")
    first = rest.join(elsewhere, on="name", how="anti", maintain_order="left")
    stored = tx.read(schema.speaker, ["key", "corpus_id"], corpus_id=list(study.corpora.values()))
    stored = stored.unique("key", keep="none")
    read = names.filter(pl.col("read_speaker") != pl.col("stem"))["read_speaker"]
    if study.adds and len(read):
        read = read.unique().to_frame("key").join(stored, on="key", how="anti")
        stored = pl.concat([stored, read.with_columns(corpus_id=_home(tx, study))])
    return first.join(stored, left_on="name", right_on="key", maintain_order="left").with_columns(
        key="name", read_speaker="name", kind=pl.lit("enrolment")
    )


def _store(
    tx: Transaction, study: Study, stimuli: pl.DataFrame, mentions: pl.DataFrame
) -> tuple[pl.DataFrame, Tally]:
    """Store new utterances with their speakers, and the speakers of old ones. Returns `name` and `id`."""
    stated = first_in_each_file(mentions, "name", "speaker").select("name", "speaker", *PLACE)
    rows = stimuli.join(stated, on="name", how="left", suffix="_stated", maintain_order="left_right")
    readable = pl.col("speaker_id").is_null() | pl.col("recording_id").is_null()
    read = pl.when(readable & pl.col("speaker").is_null().all().over("corpus_id", "key")).then("read_speaker")
    rows = rows.with_columns(
        *(pl.coalesce(f"{name}_stated", name).alias(name) for name in PLACE),
        speaker=pl.coalesce("speaker", read),
    ).filter(pl.col("id").is_null() | pl.col("speaker").is_not_null())
    if study.adds and not study.options.other_people:
        question_namesakes(tx, "speaker", study.home, rows.filter(pl.col("id").is_null())["speaker"])
    speakers = (
        rows.drop_nulls("speaker").select("corpus_id", "_file", key="speaker").unique(maintain_order=True)
    )
    speakers = (
        tx.put(schema.speaker, speakers).frame.select("corpus_id", speaker="key", speaker_id="id").unique()
    )
    rows = rows.select("name", "corpus_id", "key", "speaker", pl.col("^kind$"), *PLACE)
    stored = tx.put(
        schema.utterance, rows.join(speakers, on=["corpus_id", "speaker"], how="left", maintain_order="left")
    )
    ids = pl.concat(part.select("name", "id") for part in (stimuli.drop_nulls("id"), stored.frame)).unique()
    had = ids["id"].n_unique() - stored.added - stored.updated
    return ids, Tally("stimuli", stored.added, had, stored.updated)
