"""After a kill, Ctrl-C or a full disk at any moment, the store opens and holds all or none of a table."""

import random
import signal
from collections import Counter
from itertools import count

import lab
import pytest
from forked import Forked
from lab import CORPUS

from earwitness.store.folder import Store
from earwitness.store.layout import SNAPSHOT, SQLITE

pytestmark = pytest.mark.slow

KILLS = {
    "sqlite": {"ingest": 11, "embed": 9, "publish": 10},
    "postgresql": {"ingest": 7, "embed": 6, "publish": 7},
}
LISTENERS, ANSWERS = 100, 20


def counts(earwitness):
    return [lab.rows(earwitness, name).height for name in ("listener", "response")]


def published(earwitness):
    return list(
        earwitness.sql("SELECT count(DISTINCT listener) AS a, count(*) AS b FROM responses")[0].values()
    )


def vectors(earwitness, name):
    model = lab.rows(earwitness, "model", name=name)["id"]
    return set(
        lab.rows(earwitness, "embedding", model_id=model).select("id", "utterance_id", "vector").rows()
    )


def test_fifty_kills_at_random_moments_lose_nothing(earwitness, each_database, lab_inputs, tmp_path):
    earwitness("ingest", "corpus", lab_inputs / "voices", *CORPUS)
    moments, numbers, kills = random.Random(0), count(), Counter()

    def ingest():
        number = next(numbers)
        path = lab.export(tmp_path / "export.csv", [f"p{number}-{n}" for n in range(LISTENERS)], ANSWERS)
        return "ingest", "responses", path, "--study", "big"

    def embed():
        return "embed", *CORPUS, "--model", "phonetic", "--jobs", 1, "--name", f"m{next(numbers)}"

    def kill_an_ingest(**moment):
        words, before = ingest(), counts(earwitness)
        after = [before[0] + LISTENERS, before[1] + LISTENERS * ANSWERS]
        ended = forked(*words, **moment)
        stored = counts(earwitness)
        assert stored in ([after] if ended.status == 0 else [before, after])
        assert published(earwitness) in (before, stored)
        earwitness(*words)
        assert counts(earwitness) == published(earwitness) == after
        return ended

    def kill_an_embed(**moment):
        words = embed()
        ended = forked(*words, **moment)
        finished = vectors(earwitness, words[-1])
        assert f"already had {len(finished)}," in earwitness(*words).out
        complete = vectors(earwitness, words[-1])
        assert finished <= complete
        assert {row[1:] for row in complete} == expected
        return ended

    with Forked(earwitness.folder) as forked:
        ingesting, embedding = forked(*ingest()), forked(*embed())
        assert (ingesting.status, embedding.status) == (0, 0), ingesting.output + embedding.output
        expected = {row[1:] for row in vectors(earwitness, "m1")}
        assert len(expected) == 36
        windows = {
            "ingest": ingesting.until_publishing,
            "embed": embedding.until_publishing,
            "publish": embedding.seconds - embedding.until_publishing,
        }
        for _ in range(100):
            if not (owed := Counter(KILLS[each_database]) - kills):
                break
            phase = moments.choice(sorted(owed))
            attempt = kill_an_embed if phase == "embed" else kill_an_ingest
            ended = attempt(stop_after=moments.uniform(0, windows[phase]), once_publishing=phase == "publish")
            assert ended.status in (0, -signal.SIGKILL), ended.output
            if ended.status:
                kills[phase] += 1
            else:
                windows[phase] *= 0.7  # the machine has become quicker
            earwitness("verify", "--quick")
    assert kills == KILLS[each_database]
    assert not (earwitness.folder / "publishing").exists()


def test_a_full_disk_is_explained_and_loses_nothing(filled, sqlite_only, tmp_path):
    """No file may grow past a size, which stops the transaction if it is small and else the snapshot."""
    words = "ingest", "responses", lab.export(tmp_path / "export.csv", map(str, range(500))), "--study", "big"
    before, snapshot = counts(filled), (filled.folder / SNAPSHOT).read_bytes()
    after = [before[0] + 500, before[1] + 500 * 20]
    with Forked(filled.folder) as forked:
        for size, stored in ((100_000, before), (len(snapshot) - 1, after), (len(snapshot), after)):
            ended = forked(*words, largest_file=size)
            assert ended.status == 1, ended.output
            assert "Make room" in ended.output
            assert "Traceback" not in ended.output
            assert counts(filled) == stored
            assert (filled.folder / SNAPSHOT).read_bytes() == snapshot
        assert "snapshot is behind" in ended.output
        assert forked("backup", tmp_path / "backup", largest_file=100_000).status == 1
        assert not (tmp_path / "backup" / SQLITE).exists()
    filled(*words)
    assert published(filled) == after
    filled("verify")


def test_ctrl_c_ends_a_wait_for_another_writer(filled, each_database):
    words = "exclude", lab.LISTENERS[0], *lab.STUDY, "--reason", "asleep"
    with Forked(filled.folder) as forked:
        warm_up = forked(*words, "--dry-run")
        with Store.open(filled.folder).database.writing():
            ended = forked(*words, stop_after=2 + 2 * warm_up.seconds, stop_with=signal.SIGINT)
    assert ended.status == 130
    assert ended.output.split("\n\n") == [
        "Waiting for another command to finish writing…",
        "Stopped. Whatever was finished is stored.\n",
    ]
    assert lab.rows(filled, "exclusion").is_empty()
