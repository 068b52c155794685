"""The one path by which trials enter a study, whether from a table, a response, a score or a design."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ....store import schema
from ....store.conflicts import CORRECT_ONE
from ....store.consent import with_pseudonyms
from ....store.errors import PLACE, UserError, locate
from ....store.transaction import REMEDY, Transaction
from ...readers.columns import TRIAL_ATTRIBUTE
from ...tally import Tally
from ..attributes import store_attributes
from ..cells import any_of, first_in_each_file, has_several_files
from ..tasks import RULES, by_task, split_by_task
from ..tasks.rules import Rules
from . import identity
from . import keys as trial_keys
from .items import spell, store_items
from .labels import labels_of
from .vagueness import Answers

MOST_ITEMS = 999

COLUMNS = {
    "task": pl.String,
    "key": pl.String,
    "a_id": pl.Int64,
    "b_id": pl.Int64,
    "item_ids": pl.List(pl.Int64),
    "condition": pl.String,
    "item": pl.String,
    "target_id": pl.Int64,
    "truth": pl.String,
    "lineup_size": pl.Int64,
    "target_position": pl.Int64,
    "suspect_position": pl.Int64,
    "question": pl.String,
}
_STIMULI = ("a_id", "b_id", "item_ids")
_VALUES = tuple(name for name in COLUMNS if name not in ("task", *_STIMULI))
_OF_A_RESPONSE = "If it varies between the answers to one trial, call it response.NAME."


@dataclass(frozen=True)
class StoredTrials:
    """`frame` is the input, in order, with each row's `trial_id`. The counts are of distinct trials."""

    frame: pl.DataFrame
    added: int
    updated: int
    unchanged: int
    attributes: Sequence[Tally] = ()


def store_trials(
    tx: Transaction,
    study_id: int,
    frame: pl.DataFrame,
    *,
    declared: bool = True,
    attributes: Sequence[str] = (),
    merge: bool = False,
) -> StoredTrials:
    """Find or store the trial that each row describes. Rows may repeat a trial.

    Only `task` is required. A missing column or a NULL means "not stated".

        task                  its name in `store.tasks`
        key                   the trial's name in the study
        a_id, b_id            a pair's utterances; a lineup's probe is `a_id`
        item_ids              a list of utterances: the voices of a lineup or triplet in order, or of a sort
        condition, item       text
        question              identity or likeness
        trial.NAME            an attribute, as text
        target_id             the speaker whom the design tests
        truth                 same, different or spoof; checked, and kept if the speakers do not give it
        target_position       the same for a lineup, from 1, with 0 for absent
        suspect_position      that of the innocent suspect, in a lineup without the target
        lineup_size           needed only where the voices are unknown
        listener_id, sitting  who answered, if the rows are responses
        _file, _line          where the row came from, for messages

    `attributes` names further columns, such as `block`, to store as attributes. `declared` is for trial
    tables and designs, as against trials that are only implied by responses or scores. With `merge`,
    a listener's answers to the same stimuli in two files are known to be the same answers.
    Raises UserError for a malformed or ambiguous trial, and Contradiction for one that disagrees.
    """
    frame = with_pseudonyms(tx, study_id, frame)
    frame = frame.with_columns(
        pl.col(n).cast(pl.String).alias(TRIAL_ATTRIBUTE + n) for n in attributes if n in frame.columns
    )
    labels = labels_of(frame)
    stated = [n for n in dict.fromkeys([*COLUMNS, *labels]) if n in frame.columns and frame[n].count()]
    if not frame.height:
        return StoredTrials(frame.with_columns(trial_id=pl.lit(None, pl.Int64)), 0, 0, 0)
    places = [name for name in ("_file", "_line") if name in frame.columns]
    rows = identity.mark_plain(frame.select(*stated, *places)).with_row_index("_row")
    varying = [name for name in (*stated, "_plain") if not rows[name].eq_missing(rows[name].head(1)).all()]
    first = rows.select(pl.col("_row").first().over(varying or "task")).to_series()
    rows = rows.filter(pl.col("_row") == first).with_columns(
        pl.col(name).cast(kind) if name in stated else pl.lit(None, kind).alias(name)
        for name, kind in COLUMNS.items()
    )
    rows = spell(by_task(rows, _checked))
    rows = rows.with_columns(_described=pl.col("stimuli") != "", _sized=pl.col("lineup_size").is_not_null())

    added, updated, parts = 0, [], []
    answers = None
    if "listener_id" in frame.columns:
        answers = Answers(frame.select("listener_id", "sitting", "_file", _row=first), merge, parts)
    protected = pl.Series(dtype=pl.Int64)
    shares_keys = pl.col("task").is_in([name for name, rules in RULES.items() if rules.shares_keys])
    for kind, part in identity.by_precision(rows):
        if kind == "keyed":
            part, rewritten = trial_keys.find_by_key(tx, study_id, part, declared, shares_keys)
            updated.append(rewritten)
        part = identity.find_by_description(tx, study_id, part, kind, labels, protected, answers)
        part = by_task(part, lambda rules, rows: rules.settle_truth(tx, rows))
        part, new, changed = _write(tx, study_id, part, labels, declared)
        added += new
        updated.append(changed)
        parts.append(part)
        if kind == "plain":
            protected = part["id"]
    rows = pl.concat(parts, how="diagonal")
    for rules, listed in split_by_task(rows) if declared else ():
        rules.after_declaring(tx, study_id, listed)
    each_file = rows
    if has_several_files(frame):
        others = first_in_each_file(frame.select(*PLACE, _row=first), "_row")
        each_file = others.join(rows.drop(PLACE), on="_row", maintain_order="left")
    _credit(tx, each_file, declared)
    names = {name: name.removeprefix(TRIAL_ATTRIBUTE) for name in labels if name.startswith(TRIAL_ATTRIBUTE)}
    remedies = (f"{remedy} {_OF_A_RESPONSE}" for remedy in (REMEDY, CORRECT_ONE))
    tallies = store_attributes(
        tx, schema.trial_attribute, each_file.rename({"id": "trial_id"}), names, *remedies
    )

    ids = pl.zeros(frame.height, pl.Int64, eager=True).scatter(rows["_row"], rows["id"]).gather(first)
    changed = pl.concat(updated).n_unique()
    return StoredTrials(
        frame.with_columns(trial_id=ids),
        added,
        changed,
        max(rows["id"].n_unique() - added - changed, 0),
        tallies,
    )


def _checked(rules: Rules, rows: pl.DataFrame) -> pl.DataFrame:
    items = pl.col("item_ids").list.len()
    faults = {
        **rules.faults,
        "the row gives neither stimuli nor a trial": ~any_of(rows, "a_id", "item_ids", "key"),
        f"a trial can have at most {MOST_ITEMS} recordings": pl.max_horizontal(items, "lineup_size")
        > MOST_ITEMS,
        "a recording is listed twice in one trial": pl.col("item_ids").list.n_unique() < items,
    }
    for fault, wrong in faults.items():
        if (found := rows.filter(wrong)).height:
            raise UserError(f"{locate(found.row(0, named=True))}: {fault}. Correct or remove the row.")
    return rows.with_columns(**rules.derived)


def _write(
    tx: Transaction, study_id: int, rows: pl.DataFrame, labels: Sequence[str], declared: bool
) -> tuple[pl.DataFrame, int, pl.Series]:
    """Insert rows without an `id`, and compare the rest. Also returns the number added and ids changed."""
    values = [name for name in _VALUES if rows[name].count()]
    known, new = rows.filter(pl.col("id").is_not_null()), rows.filter(pl.col("id").is_null()).drop("id")
    key = ["task", "stimuli", *(["key"] if "key" in values else labels)]
    distinct = new
    if new.n_unique(key) < new.height:
        distinct = new.group_by(key, maintain_order=True).agg(pl.all().first(ignore_nulls=True))
    distinct = tx.insert(schema.trial, distinct.with_columns(study_id=study_id, declared=declared))
    store_items(tx, distinct)
    if distinct.height < new.height:
        new = new.join(distinct.select(*key, "id"), on=key, nulls_equal=True, maintain_order="left")
        compared = pl.concat([known, new.select(known.columns)])
    else:
        new, compared = distinct, known

    before = tx.read(schema.trial, ["id", "declared", *values], id=known["id"].unique())
    if values and compared.height:
        stated = compared.with_columns(pl.when("_sized").then("lineup_size"))
        tx.put(schema.trial, stated.select("id", *values, pl.col("^_(file|line)$")), key=["id"])
    if declared:
        tx.update(schema.trial, before.filter(~pl.col("declared")).select("id", declared=True))
    gained = known.join(before, on="id", suffix="_before").filter(
        pl.any_horizontal(
            False, *(pl.col(n).is_not_null() & pl.col(n).ne_missing(pl.col(f"{n}_before")) for n in values)
        )
    )
    return pl.concat([known, new.select(known.columns)]), distinct.height, gained["id"]


def _credit(tx: Transaction, rows: pl.DataFrame, declared: bool) -> None:
    """Record what each file itself says of its trials, and not what its rows took from the stored ones."""
    stated = rows.with_columns(
        pl.when("_described").then(pl.col("stimuli", "a_id", "b_id")),
        pl.when("_sized").then("lineup_size"),
        declared=pl.lit(declared or None, pl.Boolean),
    )
    tx.supply(schema.trial, stated)
