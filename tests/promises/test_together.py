"""Writers, the server and dashboards share a store, and none sees part of a transaction."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import lab
import pytest
from forked import Forked
from served import on_loopback

from earwitness.ingest.compute import audio_job
from earwitness.store import schema
from earwitness.store.folder import Store

FILES, ANSWERS = 4, 50
LISTENERS = {"first": 7, "second": 100}  # for each file, so that no part of one adds up to whole ones
WHOLE = {
    (listeners, listeners * ANSWERS)
    for first in range(FILES + 1)
    for second in range(FILES + 1)
    for listeners in [1 + first * LISTENERS["first"] + second * LISTENERS["second"]]
}
QUERY = '{ listeners(study: "shared") { totalCount } responses(study: "shared") { totalCount } }'
DASHBOARD = """
import select, sys, duckdb
while not select.select([sys.stdin], [], [], 0.05)[0]:
    with duckdb.connect(sys.argv[1], read_only=True) as connection:
        counts = "SELECT (SELECT count(*) FROM listeners), (SELECT count(*) FROM responses)"
        print(list(connection.sql(counts).fetchall()[0]))
"""


@pytest.mark.slow
def test_two_writers_a_busy_server_and_a_dashboard_see_only_whole_transactions(
    earwitness, each_database, tmp_path
):
    def ingest(name, listeners):
        return (
            "ingest",
            "responses",
            lab.export(tmp_path / f"{name}.csv", listeners, ANSWERS),
            "--study",
            "shared",
        )

    def write(name):
        with Forked(earwitness.folder) as forked:
            for number in range(FILES):
                ended = forked(*ingest(name, [f"{name}-{number}-{n}" for n in range(LISTENERS[name])]))
                assert ended.status == 0, ended.output

    def from_server():
        reply = client.post("/graphql", json={"query": QUERY})
        assert reply.status_code == 200, reply.text
        assert "errors" not in reply.json(), reply.text
        return tuple(field["totalCount"] for field in reply.json()["data"].values())

    def from_database():
        with Store.open(earwitness.folder).reading() as reader:
            return tuple(reader.read(table, ["id"]).height for table in (schema.listener, schema.response))

    def poll(read):
        seen = [read()]
        while not done.wait(0.05):
            seen.append(read())
        return [*seen, read()]

    earwitness(*ingest("start", ["founder"]))
    done = threading.Event()
    command = [sys.executable, "-c", DASHBOARD, earwitness.folder / "analytics.duckdb"]
    with (
        on_loopback(earwitness.folder) as address,
        httpx.Client(base_url=address, timeout=120, trust_env=False) as client,
        (tmp_path / "dashboard").open("w") as shown,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=shown) as dashboard,
        ThreadPoolExecutor(6) as pool,
    ):
        readers = [pool.submit(poll, read) for read in (from_server, from_server, from_server, from_database)]
        try:
            list(pool.map(write, LISTENERS))
        finally:
            done.set()
        histories = [reader.result() for reader in readers]
    assert dashboard.returncode == 0
    assert [seen[-1] for seen in histories] == [max(WHOLE)] * 4
    histories.append([tuple(json.loads(line)) for line in (tmp_path / "dashboard").read_text().splitlines()])
    for seen in histories:
        assert set(seen) <= WHOLE
        assert seen == sorted(seen)
        assert len(set(seen)) > 1
    earwitness("verify")


def test_an_open_reader_blocks_no_writer_and_keeps_its_view(filled):
    with Store.open(filled.folder).reading() as reader:
        assert reader.read(schema.exclusion).is_empty()
        filled("exclude", lab.LISTENERS[0], *lab.STUDY, "--reason", "asleep")
        filled("undo", 7, "--yes")
        assert reader.read(schema.exclusion).is_empty()
        assert reader.read(schema.score).height


@pytest.mark.lengthy
def test_an_ingest_gets_through_between_the_chunks_of_an_embed(filled, monkeypatch, tmp_path):
    reasons, said = audio_job.reasons, []

    def after_a_chunk(rows):
        if rows.height and not said:
            said.append(
                filled("ingest", "responses", lab.export(tmp_path / "r.csv", ["p"]), "--study", "other")
            )
            said.append(lab.rows(filled, "embedding", model_id=2).height)
        return reasons(rows)

    monkeypatch.setattr(audio_job, "reasons", after_a_chunk)
    filled("embed", *lab.CORPUS, "--model", "phonetic", "--jobs", 1)
    assert "Waiting" not in said[0].err
    assert 0 < said[1] < 36
    filled("verify", "--no-audio")
