import io
import shutil

import lab
import numpy as np
import polars as pl
import pytest
import sqlalchemy as sa
from commands import Commands
from lab import CORPUS, LISTENERS, MODEL, SPEAKERS, STUDY

from earwitness.store import schema
from earwitness.store.dependence.batches import dependents
from earwitness.store.errors import UserError
from earwitness.store.folder import Store
from earwitness.store.upkeep import removal
from earwitness.store.upkeep.undo import plan_undo, undo

pytestmark = pytest.mark.lengthy


def depending_on(earwitness, batch):
    with Store.open(earwitness.folder).reading() as reader:
        return dependents(reader, batch)


def relabel(earwitness, path, utterance, speaker):
    manifest = lab.table(path, [{"utterance": utterance, "speaker": speaker}])
    earwitness("ingest", "corpus", manifest, *CORPUS, "--replace")
    return lab.last_batch(earwitness)


def test_undo_shows_what_it_would_remove_and_waits_for_a_yes(filled, monkeypatch):
    before = lab.contents(filled)
    assert "delete 4 listener attribute rows" in filled("undo", 6, "--dry-run").out
    for answer, message in (
        ("", "add --yes"),
        ("\n", "Nothing was changed"),
        ("no\n", "Nothing was changed"),
    ):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        assert message in filled("undo", 6, fails=True).err
    assert lab.contents(filled) == before

    monkeypatch.setattr("sys.stdin", io.StringIO("Y\n"))
    filled("undo", 6)
    assert lab.contents(filled) == before | {"listener_attribute": []}
    assert filled.sql("SELECT batch FROM batches WHERE undone_at IS NOT NULL") == [{"batch": 6}]
    assert "nothing to undo" in filled("undo", 6).out
    assert "itself an undo" in filled("undo", 8, "--yes", fails=True).err
    assert "no batch 99" in filled("undo", 99, "--yes", fails=True).err


def test_undo_names_all_the_batches_in_its_way_and_can_take_them_together(filled, lab_inputs):
    expected = lab.answers(filled)
    refusal = filled("undo", 1, "--yes", fails=True).err
    assert "3 (ingest embeddings), 4 (ingest responses), 5 (ingest responses), 7 (score)" in refusal
    assert "`earwitness undo 1 3 4 5 7`" in refusal

    filled("undo", *range(1, 8), "--yes")
    assert not any(lab.contents(filled).values())
    assert lab.rows(filled, "change").is_empty()
    lab.fill(filled, lab_inputs)
    lab.assert_same_rows(lab.answers(filled), expected)


def test_replacing_a_mislabelled_speaker_gives_the_answers_of_a_clean_store(
    earwitness, lab_template, lab_inputs, tmp_path
):
    def manifest(name, wrong):
        files = sorted((lab_inputs / "voices").glob("*/*.wav"))
        keys = [f"{path.parent.name}/{path.stem}" for path in files]
        speakers = [wrong.get(key, key.split("/")[0]) for key in keys]
        return lab.table(tmp_path / name, {"utterance": keys, "speaker": speakers, "path": map(str, files)})

    mistakes = {f"{SPEAKERS[1]}/2": SPEAKERS[0], f"{SPEAKERS[4]}/3": "Nobody"}
    earwitness("ingest", "corpus", manifest("wrong.csv", mistakes), *CORPUS)
    earwitness("ingest", "speakers", lab_inputs / "speakers.csv", *CORPUS)
    earwitness("ingest", "embeddings", lab_inputs / "vectors.npz", *CORPUS, *MODEL)
    lab.load_study(earwitness, lab_inputs)
    earwitness("score", *STUDY, *MODEL)
    mislabelled, mistaken = lab.contents(earwitness), lab.answers(earwitness)
    right = lab.answers(lab_template)
    assert not mistaken["task_performance"].equals(right["task_performance"])

    assert "--replace" in earwitness("ingest", "corpus", manifest("right.csv", {}), *CORPUS, fails=True).err
    earwitness("ingest", "corpus", tmp_path / "right.csv", *CORPUS, "--replace")
    lab.assert_same_rows(lab.answers(earwitness), right)

    earwitness("undo", lab.last_batch(earwitness), "--yes")
    assert lab.contents(earwitness) == mislabelled
    lab.assert_same_rows(lab.answers(earwitness), mistaken)


def test_a_clip_follows_the_correction_of_its_source(filled, tmp_path):
    filled(
        "design", "lineup", *CORPUS, "--study", "cut", *MODEL, "--target", SPEAKERS[0], "--clip-seconds", 1
    )
    clip = lab.rows(filled, "utterance", kind="clip").row(0, named=True)
    source = lab.rows(filled, "utterance", id=clip["source_id"])["key"].item()
    relabel(filled, tmp_path / "fix.csv", source, "Newcomer")
    assert filled.sql(f"SELECT speaker FROM utterances WHERE utterance = '{clip['key']}'") == [
        {"speaker": "Newcomer"}
    ]


def test_replaced_vectors_come_back_bit_for_bit_with_the_scores_that_went_with_them(filled, tmp_path):
    before = lab.contents(filled)
    np.savez(tmp_path / "new.npz", **{f"{SPEAKERS[0]}/1": np.arange(1.0, 5.0)})
    filled("ingest", "embeddings", tmp_path / "new.npz", *CORPUS, *MODEL, "--replace")
    filled("score", *STUDY, *MODEL, "--replace")
    assert "9 (score)" in filled("undo", 8, "--yes", fails=True).err
    filled("undo", 8, 9, "--yes")
    assert lab.contents(filled) == before


def test_a_declared_sort_that_took_over_responses_gives_them_back(filled, tmp_path):
    before = lab.contents(filled)
    stimuli = [f"{who}/{take}" for who in SPEAKERS[:3] for take in lab.TAKES]
    filled("ingest", "trials", lab.table(tmp_path / "t.csv", {"trial": "heap", "stimulus": stimuli}), *STUDY)
    assert lab.rows(filled, "trial", task="sort").height == 1
    filled("undo", 8, "--yes")
    assert lab.contents(filled) == before


def test_what_was_computed_from_a_batch_depends_on_it(filled, lab_inputs, tmp_path):
    vectors = dict(np.load(lab_inputs / "vectors.npz"))
    late = f"{SPEAKERS[0]}/1"
    np.savez(tmp_path / "most.npz", **{key: vector for key, vector in vectors.items() if key != late})
    other = ("--model", "other")
    filled("ingest", "embeddings", tmp_path / "most.npz", *CORPUS, *other)  # 8
    filled("ingest", "embeddings", lab_inputs / "vectors.npz", *CORPUS, *other)  # 9 adds one vector
    filled("train", "cohort", *CORPUS, *other, "--name", "crowd")  # 10
    filled("score", *STUDY, *other, "--snorm", "crowd")  # 11
    filled("calibrate", *STUDY, "--from", "made")  # 12
    filled("score", *STUDY, *MODEL, "--system", "again")  # 13
    assert depending_on(filled, 9) == {10, 11}
    assert depending_on(filled, 10) == {11}
    assert depending_on(filled, 7) == {12}
    assert depending_on(filled, 11) == depending_on(filled, 6) == set()


def test_a_later_overwrite_depends_on_what_it_overwrote(filled, tmp_path):
    before, utterance = lab.contents(filled), f"{SPEAKERS[5]}/3"
    first = relabel(filled, tmp_path / "a.csv", utterance, "Newcomer")
    second = relabel(filled, tmp_path / "b.csv", utterance, SPEAKERS[11])
    assert depending_on(filled, first) == {second}
    filled("undo", second, "--yes")
    assert filled.sql(f"SELECT speaker FROM utterances WHERE utterance = '{utterance}'") == [
        {"speaker": "Newcomer"}
    ]
    filled("undo", first, "--yes")
    assert lab.contents(filled) == before


def test_trials_checked_against_a_correction_and_ratings_on_a_new_scale_depend_on_them(filled, tmp_path):
    correction = relabel(filled, tmp_path / "a.csv", f"{SPEAKERS[5]}/3", SPEAKERS[11])
    pair = {"stimulus_a": f"{SPEAKERS[5]}/3", "stimulus_b": f"{SPEAKERS[11]}/3"}
    filled("ingest", "trials", lab.table(tmp_path / "t.csv", [pair | {"truth": "same"}]), *STUDY)
    for listener in LISTENERS[:2]:
        ratings = lab.table(tmp_path / "r.csv", [pair | {"listener": listener, "rating": 2}])
        filled("ingest", "responses", ratings, *STUDY, "--rating-scale", "1:6")
    assert depending_on(filled, correction) == {correction + 1}
    assert depending_on(filled, correction + 2) == {correction + 3}


def test_a_plan_is_checked_again_when_the_store_has_moved_on(filled):
    store = Store.open(filled.folder)
    plan = plan_undo(store, [7])
    filled("calibrate", *STUDY, "--from", "made")
    with pytest.raises(UserError, match=r"8 \(calibrate\)"), store.batch("undo") as batch:
        undo(batch, plan)


def test_old_values_of_every_kind_survive_the_round_trip(earwitness):
    random = np.random.default_rng(0)
    numbers = random.normal(size=2000) * 10.0 ** random.integers(-300, 300, 2000)
    texts = ["", " ", '"text":', "\\", "é\n😀", "null", None, "\\.", ","]
    store = Store.open(earwitness.folder, create=True)
    with store.batch("first") as batch, batch.transaction() as tx:
        corpus = tx.put(schema.corpus, {"name": "c"}).id
        spoken = pl.DataFrame({"key": map(str, range(len(texts))), "session": texts, "text": "said"})
        spoken = tx.insert(schema.utterance, spoken.with_columns(corpus_id=corpus))
        values = pl.DataFrame({"name": map(str, range(2000)), "value": numbers, "method": "m"})
        values = tx.insert(schema.measurement, values.with_columns(utterance_id=spoken["id"][0]))
    before = lab.contents(earwitness)
    assert lab.rows(earwitness, "utterance")["session"].to_list() == texts
    with store.batch("second") as batch, batch.transaction() as tx:
        tx.update(schema.utterance, spoken.select("id", session=pl.lit("new")))
        tx.update(schema.measurement, values.select("id", value=1.0))
        tx.delete(schema.measurement, values["id"][:1000])
        tx.delete(schema.utterance, spoken["id"][4:])
    earwitness("undo", 2, "--yes")
    assert lab.contents(earwitness) == before


def test_deleting_parents_does_not_scan_their_children_for_each(earwitness, each_database, monkeypatch):
    """Counts the work, in SQLite's instructions or in PostgreSQL's scans."""
    store, count = Store.open(earwitness.folder, create=True), 3000
    for name in ("kept", "undone"):
        with store.batch(name) as batch, batch.transaction() as tx:
            corpus = tx.put(schema.corpus, {"name": name}).id
            blank = dict.fromkeys(("source", "precision", "family"), "")
            model = tx.put(schema.model, {"name": name, "dimensions": 1, **blank}).id
            keys = pl.DataFrame({"key": map(str, range(count)), "corpus_id": corpus})
            ids = tx.insert(schema.utterance, keys).select(utterance_id="id")
            tx.insert(schema.embedding, ids.with_columns(model_id=model, vector=b"\0\0\0\0"))
    work = []
    delete = removal.Removal.delete

    def measure(self, rows):
        delete(self, rows)
        scans = "SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'embedding'"
        if each_database == "postgresql":
            work.append(self.transaction.connection.exec_driver_sql(scans).scalar())

    def watch(connection, _):
        if each_database == "sqlite":
            connection.set_progress_handler(lambda: work.append(1000), 1000)

    monkeypatch.setattr(removal.Removal, "delete", measure)
    sa.event.listen(sa.Pool, "connect", watch)
    try:
        earwitness("undo", 2, "--yes")
    finally:
        sa.event.remove(sa.Pool, "connect", watch)
    assert work and sum(work) < count * count / 4
    assert lab.rows(earwitness, "embedding").height == count
    with store.database.reading() as connection:
        assert not [i for i in sa.inspect(connection).get_indexes("embedding") if "removal" in i["name"]]


def test_moved_audio_is_followed_file_by_file_and_the_move_can_be_undone(earwitness, lab_inputs, tmp_path):
    old, new = tmp_path / "disk", tmp_path / "disk 2"
    shutil.copytree(lab_inputs / "voices", old)
    earwitness("ingest", "corpus", old, *CORPUS)
    before = lab.contents(earwitness)
    shutil.copytree(old, new, copy_function=shutil.copy)
    shutil.rmtree(old)
    assert "the file is missing" in earwitness("verify", fails=True).out
    assert "They are in" in earwitness("relocate", tmp_path / "dis", new, fails=True).err

    wrong = new / SPEAKERS[0] / "1.wav"
    original = wrong.read_bytes()
    wrong.write_bytes(original[:-2] + b"xx")
    partial = earwitness("relocate", old, new, fails=True)
    assert "relocated 35, left 1" in partial.out
    assert f"{wrong}: the file is not the one that was ingested" in partial.err
    wrong.write_bytes(original)
    assert "relocated 1, left 0" in earwitness("relocate", old, new).out
    assert "relocated 0, left 0" in earwitness("relocate", old, new).out
    assert "stored 0, already had 36" in earwitness("ingest", "corpus", new, *CORPUS).out
    earwitness("verify")

    earwitness("undo", 2, 3, 4, "--yes")
    assert lab.contents(earwitness) == before


def test_undo_needs_a_store(tmp_path):
    assert "There is no store" in Commands(tmp_path / "none")("undo", 1, fails=True).err
    assert not (tmp_path / "none").exists()
