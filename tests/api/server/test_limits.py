import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from graphql import build_client_schema, get_introspection_query
from hypothesis import given
from hypothesis import strategies as st
from served import client

from earwitness.api import connect
from earwitness.api.machines import curves
from earwitness.api.questions import Question
from earwitness.api.server import app, lanes
from earwitness.store.folder import Store

STUDIES = "{ studies { totalCount } }"
ANALYSIS = '{ detPoints(study: "pilot") { missRate } }'


@pytest.fixture(scope="module")
def http(pilot):
    with client(pilot.folder) as opened:
        yield opened


def ask(http, query, **more):
    return http.post("/graphql", json={"query": query, **more})


def message(response):
    (error,) = response.json()["errors"]
    return error["message"]


def eventually(holds):
    for _ in range(600):
        if holds():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_standard_introspection_is_within_the_limits(http):
    described = ask(http, get_introspection_query(input_value_deprecation=True)).json()
    assert "speakerSensitivity" in build_client_schema(described["data"]).query_type.fields


DOUBLING = "".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(40))
LINKS = "speaker { utterances { nodes { " * 7 + "key" + " } } }" * 7
REFUSED = {
    "100,000 characters": "#" * 100_000 + STUDIES,
    "10,000 tokens": "{ studies(where: [" + '"a" ' * 10_000 + "]) { totalCount } }",
    "50 levels of brackets": "{ studies(where: " + "[" * 5_000,
    "20 levels of fields": "{ utterances { nodes { " + LINKS + " } } }",
    "100 aliases": "{" + "".join(f"a{n}: studies {{ totalCount }} " for n in range(101)) + "}",
    "2,000 fields": "{ ...f0 }" + DOUBLING + "fragment f40 on Query { __typename }",
    "includes itself": "{ ...f } fragment f on Query { ...f }",
    "between 0 and 10,000": "{ responses(first: 10001) { totalCount } }",
    "read-only": "mutation { forget }",
    "Syntax Error": "",
    "There is no query": "fragment f on Query { __typename }",
    "needs numbers": '{ taskPerformance(where: "hits=many") { totalCount } }',
    "does not suit its column": '{ listeners(where: "excluded=many") { totalCount } }',
}


@pytest.mark.parametrize("limit", REFUSED)
def test_a_query_past_a_limit_is_told_which(http, limit):
    response = ask(http, REFUSED[limit])
    assert response.json()["data"] is None
    assert limit in message(response)
    assert "SELECT" not in response.text


def test_too_many_rows_end_the_whole_request_with_one_error(http):
    query = "query ($n: Int!) { responses { nodes { trial { responses(first: $n) { totalCount } } } } }"
    assert "errors" not in ask(http, query, variables={"n": 249}).json()  # 400 + 400 × 249 rows
    response = ask(http, query, variables={"n": 250})
    assert (response.json()["data"], "100,000 rows" in message(response)) == (None, True)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused(http, chunked):
    body = json.dumps({"query": STUDIES, "variables": {"padding": "x" * 256 * 1024}}).encode()
    response = http.post("/graphql", content=iter([body[:999], body[999:]]) if chunked else body)
    assert (response.status_code, "256 KiB" in message(response)) == (413, True)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff{",
        b"[" * 100_000,
        b"[]",
        b'{"query": 1}',
        b'{"query": "{a}", "variables": []}',
        rb'{"query": "\ud800"}',
    ],
    ids=range(7),
)
def test_a_malformed_body_is_shown_the_right_shape(http, body):
    response = http.post("/graphql", content=body)
    assert (response.status_code, "one JSON object" in message(response)) == (400, True)


@given(
    column=st.sampled_from(["key", "age", "attributes", "attributes.x", "batch", "speakerId", ""]),
    operator=st.sampled_from(["=", "!=", "<", ">=", ""]),
    value=st.text(max_size=8) | st.sampled_from(["'", "1e999", "nan", "a|b", "{a=b}"]),
)
def test_no_filter_is_an_internal_error(http, column, operator, value):
    query = "query ($filter: String!) { speakers(where: [$filter]) { totalCount } }"
    response = ask(http, query, variables={"filter": column + operator + value})
    assert response.status_code == 200
    assert "Internal error" not in response.text


def test_a_failed_query_shows_no_sql(http, monkeypatch):
    monkeypatch.setattr(Question, "rows", lambda *_: "SELECT secret FROM nowhere")
    response = ask(http, STUDIES)
    assert message(response) == "Internal error. The log has the details."
    assert "nowhere" not in response.text


@pytest.mark.parametrize("damaged", ["analytics.duckdb", "store.sqlite"])
def test_a_damaged_store_shows_no_path(pilot, tmp_path, damaged):
    folder = shutil.copytree(pilot.folder, tmp_path / "private-name")
    with client(folder) as http:
        (folder / damaged).unlink()
        if damaged == "analytics.duckdb":
            (folder / damaged).write_text("not a database")
        response = http.get("/audio/1")
        assert "log" in response.text
        assert "private-name" not in response.text + ask(http, STUDIES).text


def test_slow_sql_is_interrupted_and_gives_its_thread_back(pilot, monkeypatch):
    endless = "SELECT max(hash(range)) AS study FROM range(1000000000000000)"
    with client(pilot.folder, time_limit=0.5) as http:
        threads = threading.active_count()
        with monkeypatch.context() as patched:
            patched.setattr(Question, "rows", lambda *_: endless)
            response = ask(http, STUDIES)
        assert (response.status_code, "limit of 0.5 s" in message(response)) == (504, True)
        eventually(lambda: threading.active_count() <= threads)


@pytest.mark.lengthy
def test_slow_analyses_are_refused_do_not_pile_up_and_stall_nothing_else(pilot, monkeypatch):
    started, finish = [], threading.Event()

    def stuck(*_, **__):
        started.append(1)
        finish.wait(120)

    monkeypatch.setattr(curves.Asked, "tabulate", stuck)
    with client(pilot.folder, time_limit=2) as http, ThreadPoolExecutor(12) as pool:
        try:
            slow = [pool.submit(ask, http, ANALYSIS) for _ in range(12)]
            eventually(lambda: len(started) == 2)
            assert ask(http, STUDIES).json() == {"data": {"studies": {"totalCount": 1}}}
            assert sorted(each.result().status_code for each in slow) == [503] * 10 + [504] * 2
            monkeypatch.setattr(lanes, "MOST_WAITING", 0)
            assert ask(http, ANALYSIS).headers["retry-after"] == "5"
            assert len(started) == 2
        finally:
            finish.set()


def test_threads_that_want_one_answer_compute_it_once(pilot):
    snapshot, computed = connect(pilot.folder).current_snapshot(), []

    def compute():
        computed.append(1)
        time.sleep(0.2)
        return 7

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: snapshot.cached("key", compute), range(4))) == [7] * 4
    assert computed == [1]


@pytest.mark.lengthy
def test_the_server_follows_each_snapshot_and_publishes_one_that_fell_behind(
    earwitness, answers, monkeypatch
):
    monkeypatch.setattr(app, "CATCH_UP_S", 0.1)
    earwitness("ingest", "responses", answers, "--study", "first")
    with client(earwitness.folder) as http:

        def studies():
            return ask(http, STUDIES).json()["data"]["studies"]["totalCount"]

        earwitness("ingest", "responses", answers, "--study", "second")
        assert studies() == 2
        with monkeypatch.context() as stopped:
            stopped.setattr(Store, "publish", lambda *_, **__: None)
            earwitness("ingest", "responses", answers, "--study", "third")
        eventually(lambda: studies() == 3)
