"""Whatever the order of ingests, corrections, exclusions and undos, the snapshot equals a full rebuild."""

import shutil
from contextlib import nullcontext
from itertools import count
from unittest.mock import patch

import lab
import pytest
from commands import Commands
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from earwitness.store.errors import UserError
from earwitness.store.folder import Store
from earwitness.store.layout import SNAPSHOT
from earwitness.store.snapshot.attach import attach
from earwitness.store.upkeep.undo import plan_undo

STIMULI = [f"{speaker}{take}" for speaker in "ABC" for take in (1, 2)]
studies, listeners = st.sampled_from(["one", "two"]), st.sampled_from(["p", "q", "r"])
pairs = st.lists(st.sampled_from(STIMULI), min_size=2, max_size=2, unique=True).map(tuple)
# A command that does not publish stands for one that was killed first, or ran on a colleague's machine.
publishes = st.booleans()


def tables(folder):
    with attach(folder / SNAPSHOT) as snapshot:
        names = "SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE table_name <> 'state'"
        return {name: snapshot.sql(f"FROM {name}").pl() for (name,) in snapshot.sql(names).fetchall()}


class Lab(RuleBasedStateMachine):
    def __init__(self, folder, template):
        super().__init__()
        self.scratch, self.earwitness = folder, Commands(shutil.copytree(template, folder / "store"))
        self.before = {}  # the contents before each batch that stands
        self.exact = True  # false once a batch was undone out of order

    def run(self, publish, *words):
        before, last = lab.contents(self.earwitness), lab.last_batch(self.earwitness)
        with nullcontext() if publish else patch.object(Store, "publish"):
            self.earwitness(*words)
        if words[0] != "undo" and (batch := lab.last_batch(self.earwitness)) != last:
            self.before[batch] = before

    def ingest(self, publish, kind, rows, *options):
        path = lab.table(self.scratch / "table.csv", rows)
        options += ("--keep-both",) if kind == "corpus" else ("--keep-both", "--yes")
        self.run(publish, "ingest", kind, path, "--corpus", "lab", "--replace", *options)

    @initialize()
    def start_a_study(self):
        self.ingest_responses("one", "p", dict.fromkeys((("A1", "A2"), ("A1", "B1")), "same"), True)

    @rule(
        study=studies,
        listener=listeners,
        answers=st.dictionaries(pairs, st.sampled_from(["same", "different", None]), min_size=1, max_size=6),
        publish=publishes,
    )
    def ingest_responses(self, study, listener, answers, publish):
        rows = [
            {"listener": listener, "stimulus_a": a, "stimulus_b": b, "response": answer}
            for (a, b), answer in answers.items()
        ]
        self.ingest(publish, "responses", rows, "--study", study)

    @rule(
        study=studies,
        listener=listeners,
        heaps=st.lists(st.integers(1, 2), min_size=3, max_size=5),
        publish=publishes,
    )
    def ingest_a_sort(self, study, listener, heaps, publish):
        rows = {"listener": listener, "trial": "heap", "stimulus": STIMULI[: len(heaps)], "group": heaps}
        self.ingest(publish, "responses", rows, "--study", study)

    @precondition(lambda self: self.before)
    @rule(listener=listeners, age=st.sampled_from([16, 30]), lift=st.booleans(), publish=publishes)
    def exclude_by_age(self, listener, age, lift, publish):
        people = lab.table(self.scratch / "people.csv", {"listener": [listener, "child"], "age": [age, 9]})
        self.run(publish, "ingest", "listeners", people, "--study", "one", "--replace", "--keep-both")
        how = ["--lift"] if lift else ["--reason", "young"]
        self.run(publish, "exclude", "--study", "one", "--where", "age<18", *how)

    @rule(study=studies, scores=st.dictionaries(pairs, st.integers(-3, 3), max_size=5), publish=publishes)
    def ingest_scores(self, study, scores, publish):
        known = {("A1", "A2"): 1.5, ("A1", "B1"): -1.5}
        self.ingest(False, "trials", [{"stimulus_a": a, "stimulus_b": b} for a, b in known], "--study", study)
        rows = [
            {"stimulus_a": a, "stimulus_b": b, "score": float(x)} for (a, b), x in (known | scores).items()
        ]
        self.ingest(publish, "scores", rows, "--study", study, "--system", "machine")

    @rule(stimulus=st.sampled_from(STIMULI), speaker=st.sampled_from("ABCD"), publish=publishes)
    def correct_a_speaker(self, stimulus, speaker, publish):
        self.ingest(publish, "corpus", [{"utterance": stimulus, "speaker": speaker}])

    @precondition(lambda self: self.before)
    @rule(place=st.integers(0, 5), lift=st.booleans(), publish=publishes)
    def exclude(self, place, lift, publish):
        if stored := lab.rows(self.earwitness, "listener").select("study_id", "key").rows():
            study_id, key = stored[place % len(stored)]
            study = lab.rows(self.earwitness, "study", id=study_id)["name"].item()
            self.run(
                publish, "exclude", key, "--study", study, *(["--lift"] if lift else ["--reason", "why"])
            )

    @precondition(lambda self: self.before)
    @rule(back=st.integers(0, 2), publish=publishes)
    def undo(self, back, publish):
        batch = sorted(self.before)[max(-1 - back, -len(self.before))]
        is_newest = batch == max(self.before)
        try:
            plan_undo(Store.open(self.earwitness.folder), [batch])
        except UserError as refusal:
            assert not is_newest
            assert "Later batches depend" in str(refusal)
            return
        self.run(publish, "undo", batch, "--yes")
        self.exact &= is_newest
        before = self.before.pop(batch)
        assert not self.exact or lab.contents(self.earwitness) == before

    @rule()
    def publish(self):
        store = Store.open(self.earwitness.folder)
        store.publish()
        rebuilt = Store(self.scratch, store.database)
        rebuilt.publish(rebuild=True)
        lab.assert_same_rows(tables(store.folder), tables(rebuilt.folder))

    def teardown(self):
        self.publish()


@pytest.mark.slow
def test_the_incremental_snapshot_always_equals_a_full_rebuild(earwitness, tmp_path):
    corpus = lab.table(
        tmp_path / "corpus.csv", {"utterance": STIMULI, "speaker": [key[0] for key in STIMULI]}
    )
    earwitness("ingest", "corpus", corpus, "--corpus", "lab")
    numbers = count()
    # Shrinking would take minutes, and the steps are printed as they are.
    bounded = settings(max_examples=8, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Lab(tmp_path / str(next(numbers)), earwitness.folder), settings=bounded)
