"""After any sequence of loads, replacements, undos and withdrawals, a store holds what still stands."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import lab
import pytest
from commands import Commands
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from earwitness.store import schema
from earwitness.store.folder import Store
from earwitness.store.layout import ADDRESS

LISTENERS = ("ann", "bob", "cyd")
PAIRS = (("a_1", "a_2"), ("a_1", "b_1"), ("b_1", "c_1"))
STUDY = ("--study", "s")
SETTINGS = {
    "responses": (*STUDY, "--confidence-scale", "1:2", "--pattern", "(?P<speaker>[a-z])_"),
    "listeners": STUDY,
}

listeners, names = st.sampled_from(LISTENERS), st.sampled_from("xyz")
# Mostly one answer, so that files often overlap without contradicting each other.
answers = st.fixed_dictionaries(
    {"response": st.sampled_from(["same", "same", "same", "different"])},
    optional={"confidence": st.sampled_from([1, 1, 2])},
)
responses = st.dictionaries(st.tuples(listeners, st.sampled_from(PAIRS)), answers, min_size=1, max_size=4)
items = st.dictionaries(st.sampled_from(PAIRS), st.sampled_from(["i", "j"]), max_size=2)
ages = st.dictionaries(listeners, st.sampled_from([None, 16, 30]), min_size=1)
modes = st.sampled_from(["add", "add", "replace", "instead"])


@dataclass
class File:
    """A loaded table. `facts` has a value for each thing that it states, and None for a bare listener."""

    command: str
    path: Path
    rows: list
    facts: dict
    replaces: list = field(default_factory=list)


class Model:
    """The files and exclusions of the batches not undone, less replaced files and withdrawals."""

    def __init__(self):
        self.batches, self.withdrawn = {}, set()

    def files(self):
        loaded = [each for batch in self.batches.values() if isinstance(batch, list) for each in batch]
        replaced = {id(old) for each in loaded for old in each.replaces}
        return [each for each in loaded if id(each) not in replaced]

    def facts(self, files=None):
        stated = [pair for each in (self.files() if files is None else files) for pair in each.facts.items()]
        return {key: value for key, value in stated if key[1] not in self.withdrawn}

    def exclusions(self):
        named = [batch for batch in self.batches.values() if isinstance(batch, str)]
        return [who for who in named if who not in self.withdrawn]


def responses_file(path, answered, item_of):
    rows, facts = [], {}
    for (who, pair), answer in answered.items():
        rows.append(
            {"listener": who, "stimulus_a": pair[0], "stimulus_b": pair[1], "item": item_of.get(pair)}
        )
        rows[-1] |= {"confidence": None} | answer
        facts |= {("listener", who): None, ("trial", pair): None}
        facts |= {(name, who, pair): value for name, value in answer.items()}
        facts |= {("item", pair): item_of[pair]} if pair in item_of else {}
    return File("responses", path, rows, facts)


def stored_facts(earwitness):
    with Store.open(earwitness.folder).reading() as reader:
        who, sound = (
            dict(reader.read(each, ["id", "key"]).rows()) for each in (schema.listener, schema.utterance)
        )
        trials = reader.read(schema.trial, ["id", "a_id", "b_id", "item"]).rows()
        answered = reader.read(schema.response, ["listener_id", "trial_id", "answer", "confidence"]).rows()
        attributes = reader.read(schema.listener_attribute, ["listener_id", "value"]).rows()
    pairs = {trial: (sound[a], sound[b]) for trial, a, b, _ in trials}
    facts = [(("listener", key), None) for key in who.values()] + [
        (("trial", p), None) for p in pairs.values()
    ]
    facts += [(("item", pairs[trial]), item) for trial, *_, item in trials if item]
    facts += [(("age", who[owner]), int(age)) for owner, age in attributes]
    for owner, trial, answer, confidence in answered:
        facts.append((("response", who[owner], pairs[trial]), answer))
        facts += [(("confidence", who[owner], pairs[trial]), confidence)] if confidence else []
    assert len(dict(facts)) == len(facts), "a row is stored twice"
    return dict(facts)


class Corrections(RuleBasedStateMachine):
    def __init__(self, folder, seen):
        super().__init__()
        self.earwitness, self.folder, self.seen, self.model = (
            Commands(folder / "store"),
            folder,
            seen,
            Model(),
        )
        self.corrected = False
        Store.open(self.earwitness.folder, create=True)

    def attempt(self, *words, must_work):
        """Returns whether the command worked, and its batch if it made one. A refusal must change nothing."""
        before, last = must_work or lab.contents(self.earwitness), lab.last_batch(self.earwitness)
        outcome = self.earwitness(*words, fails=False if must_work else None)
        if outcome.status:
            assert (
                outcome.status == 1 and outcome.err.count("Error: ") == 1 and "Traceback" not in outcome.err
            )
            assert (lab.contents(self.earwitness), lab.last_batch(self.earwitness)) == (before, last)
        self.seen.update(word for word in ("Replacing", "keep, as") if word in outcome.out + outcome.err)
        batch = lab.last_batch(self.earwitness)
        return not outcome.status, None if batch == last else batch

    def load(self, files, mode):
        command, standing = files[0].command, self.model.files()
        old = [each for each in standing if each.path == files[0].path]
        if mode == "instead" and not old:
            mode = "replace"
        loads = [(n, batch) for n, batch in self.model.batches.items() if isinstance(batch, list)]
        numbers = [n for n, batch in loads if any(each is version for each in batch for version in old)]
        instead = [f"--instead-of={files[0].path}@{number}" for number in numbers]
        options = {"add": [], "replace": ["--replace"], "instead": instead}[mode]
        for each in files:
            lab.table(each.path, each.rows)
        stated, stored = self.model.facts(files), self.model.facts()
        agrees = all(stored.get(key, value) == value for key, value in stated.items())
        options += ["--replace"] * (mode == "instead" and not agrees)
        clear = (agrees or mode != "add") and not (mode == "instead" and self.model.exclusions())
        words = (
            "ingest",
            command,
            *(each.path for each in files),
            *SETTINGS[command],
            *options,
            "--keep-both",
        )
        answering = ("--yes", "--merge") if command == "responses" else ()
        worked, batch = self.attempt(
            *words, *answering, must_work=clear and bool(stated) and not self.model.withdrawn
        )
        assert not worked or agrees or mode != "add"
        if batch:
            self.corrected |= mode != "add"
            files[0].replaces = old if mode == "instead" else []
            self.model.batches[batch] = files

    @rule(name=names, answered=responses, item_of=items, mode=modes, apart=st.booleans())
    def load_responses(self, name, answered, item_of, mode, apart):
        answered = {key: answer for key, answer in answered.items() if key[0] not in self.model.withdrawn}
        groups = {}
        for key, answer in answered.items():
            groups.setdefault(key[0] if apart else name, {})[key] = answer
        if groups:
            self.load(
                [responses_file(self.folder / f"{n}.csv", rows, item_of) for n, rows in groups.items()], mode
            )

    @rule(name=names, age_of=ages, mode=modes)
    def load_listeners(self, name, age_of, mode):
        rows = [{"listener": who, "age": age} for who, age in age_of.items()]
        facts = {("listener", who): None for who in age_of} | {
            ("age", w): age for w, age in age_of.items() if age
        }
        self.load([File("listeners", self.folder / f"people-{name}.csv", rows, facts)], mode)

    @precondition(lambda self: self.model.batches)
    @rule(data=st.data())
    def undo(self, data):
        standing = sorted(self.model.batches)
        chosen = data.draw(st.sets(st.sampled_from(standing), min_size=1, max_size=2))
        latest = chosen == set(standing[-len(chosen) :])
        downloads = not self.corrected and not self.model.exclusions()
        must_work = (latest or downloads) and not self.model.withdrawn
        if self.attempt("undo", *chosen, "--yes", must_work=must_work)[0]:
            self.model.batches = {n: batch for n, batch in self.model.batches.items() if n not in chosen}

    @precondition(lambda self: len(self.model.batches) > 1)
    @rule(who=listeners, forget=st.sampled_from([False, False, True]))
    def exclude_or_forget(self, who, forget):
        if ("listener", who) not in self.model.facts():
            return
        if forget:
            self.attempt("forget", "--listener", who, *STUDY, "--yes", must_work=True)
            self.model.withdrawn.add(who)
        elif batch := self.attempt("exclude", who, *STUDY, "--reason", "test", must_work=True)[1]:
            self.model.batches[batch] = who

    @invariant()
    def the_store_holds_what_stands(self):
        assert stored_facts(self.earwitness) == self.model.facts()


def fresh_store(model, folder):
    """A store into which what stands is loaded as two plain tables."""
    fresh, facts = Commands(folder / "fresh"), model.facts()
    answered = {key[1:]: {"response": value} for key, value in facts.items() if key[0] == "response"}
    for key, answer in answered.items():
        answer["confidence"] = facts.get(("confidence", *key))
    item_of = {key[1]: value for key, value in facts.items() if key[0] == "item"}
    rows = responses_file(folder, answered, item_of).rows
    fresh("ingest", "responses", lab.table(folder / "all.csv", rows), *SETTINGS["responses"])
    people = [{"listener": k[1], "age": facts.get(("age", k[1]))} for k in facts if k[0] == "listener"]
    fresh("ingest", "listeners", lab.table(folder / "people.csv", people), *STUDY)
    for who in model.exclusions():
        fresh("exclude", who, *STUDY, "--reason", "test")
    return fresh


@pytest.mark.lengthy
def test_the_store_holds_what_still_stands(each_database, request, tmp_path, monkeypatch):
    numbers, seen, machines, publish = count(), set(), [], Store.publish

    def start():
        folder = tmp_path / str(next(numbers))
        (folder / "store").mkdir(parents=True)
        if each_database == "postgresql":
            (folder / "store" / ADDRESS).write_text(str(request.getfixturevalue("postgres").create()))
        machines.append(Corrections(folder, seen))
        return machines[-1]

    # The views follow from the tables, and publishing takes most of a command's time, so it comes last.
    monkeypatch.setattr(Store, "publish", lambda *_, **__: None)
    examples = request.config.getoption("examples") or (12 if each_database == "sqlite" else 5)
    run_state_machine_as_test(start, settings=settings(max_examples=examples, stateful_step_count=14))
    assert seen == {"Replacing", "keep, as"}

    monkeypatch.setattr(Store, "publish", publish)
    fullest = max(machines, key=lambda each: (not each.model.withdrawn, len(each.model.facts())))
    lab.assert_same_rows(
        lab.answers(fullest.earwitness), lab.answers(fresh_store(fullest.model, fullest.folder))
    )
