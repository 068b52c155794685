"""Reading an answer that picks one of a trial's voices, by its position or by its name."""

import polars as pl

from ....store import schema
from ....store.reader import Reader
from ...corpora.stimulus_names import with_forms
from ..cells import cell, refuse
from ..opening import Study

_ANSWER = ["trial_id", "_voices", "response"]


def read_picks(
    reader: Reader, study: Study, rows: pl.DataFrame, voices: str, *, size: int | None = None
) -> pl.DataFrame:
    """Add `choice`, among the voices in the column of that name. A lineup also takes 0, for "absent".

    `size` is the number of voices in every trial of a forced choice.
    Raises UserError for an answer that is none of the voices, or could be two.
    """
    kind, or_absent = ("trial", "") if size else ("lineup", ", or 'absent'")
    rows = rows.with_columns(_voices=cell(rows, voices), response=cell(rows, "response"))
    answers = rows.drop_nulls("response").unique(_ANSWER).select(*_ANSWER, "^_heard$")
    sizes = reader.read(schema.trial, ["id", "lineup_size"], id=answers["trial_id"].unique())
    answers = (
        _with_named_voice(reader, answers)
        .select(*_ANSWER, "_named")
        .join(sizes.select(trial_id="id", _size=pl.coalesce(size, "lineup_size")), on="trial_id")
    )
    rows = rows.join(answers, on=_ANSWER, how="left", nulls_equal=True, maintain_order="left")

    number, named = pl.col("response").cast(pl.Int64, strict=False), pl.col("_named")
    position = pl.when(number.is_between(1, "_size")).then(number)
    absent = pl.when(number.is_not_null()).then((number == 0) & pl.lit(not size))
    meaning = study.options.lineup_answers
    if meaning is None:
        # Where the voices are numbered, an answer that can only be one of the two shows what the others are.
        positions = (position.is_not_null() & named.is_null()).any().over("_file")
        names = (~absent & position.is_null() & named.is_not_null()).any().over("_file")
        problem = f"could be a position in the {kind}, or the name of one of its voices. Say which with "
        refuse(
            rows,
            (position != named) & (positions == names),
            "response",
            f"{problem}--lineup-answers position or --lineup-answers name.",
        )
        by_name = number.is_null() | (names & ~positions)
    else:
        by_name = pl.lit(meaning == "name")
    refuse(
        rows,
        by_name & absent & named.is_not_null(),
        "response",
        "could be the voice of that name, or 'absent'. Give the voice with its extension.",
    )
    rows = rows.with_columns(choice=pl.when(absent).then(0).when(by_name).then(named).otherwise(position))
    unread = pl.col("response").is_not_null() & pl.col("choice").is_null()
    remedy = f"Give a position from 1, or the name of one of its voices{or_absent}."
    refuse(rows, unread & ~by_name & (number > 0), "response", f"is past the end of its {kind}. {remedy}")
    refuse(
        rows,
        unread & (number == 0),
        "response",
        "picks no voice, but this task needs a pick. If positions count from 0, give `response` "
        "`add = 1` in a mapping. If it means no answer, say so under [non_answers].",
    )
    problem = (
        f"is not a position, nor just one of its {kind}'s voices. {remedy} Or say what it means under "
        "[answers] or [non_answers] in a mapping."
    )
    refuse(rows, unread, "response", problem)
    return rows.with_columns(_answered=pl.col("choice").is_not_null()).drop("_named", "_size", "_voices")


def _with_named_voice(reader: Reader, answers: pl.DataFrame) -> pl.DataFrame:
    """Add the position of the one voice that each answer has `_named`, as the row or the corpus spells it."""
    items = reader.read(
        schema.trial_item, ["trial_id", "position", "utterance_id"], trial_id=answers["trial_id"].unique()
    )
    keys = reader.read(schema.utterance, ["id", "key"], id=items["utterance_id"].unique())
    voices = answers.join(items.join(keys, left_on="utterance_id", right_on="id"), on="trial_id")
    if "_heard" in voices.columns:  # Rows that shuffle a trial's voices count positions in their own order.
        own = pl.col("_heard").list.eval(pl.element().arg_sort()).list.get(pl.col("position") - 1) + 1
        voices = voices.with_columns(position=pl.coalesce(own, "position"))
    listed = pl.col("_voices").str.split("|").list.get(pl.col("position") - 1, null_on_oob=True)
    voices = pl.concat(voices.with_columns(voice=name) for name in (pl.col("key"), listed))
    voice, said = (
        "/" + with_forms(voices.select(name=column))["stem"].str.replace(r"^0+(\d+)$", "$1")
        for column in ("voice", "response")
    )
    fits = voices.with_columns(_exact=pl.col("voice") == pl.col("response")).filter(
        pl.lit(voice).str.ends_with(pl.lit(said)) | pl.lit(said).str.ends_with(pl.lit(voice))
    )
    best = pl.col("position").filter(pl.col("_exact") == pl.col("_exact").max())
    named = fits.group_by(_ANSWER).agg(_named=pl.when(best.n_unique() == 1).then(best.first()))
    return answers.join(named, on=_ANSWER, how="left", nulls_equal=True)
