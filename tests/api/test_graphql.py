import json
from functools import cache

import pytest
from graphql import GraphQLObjectType, build_schema

from earwitness.api import connect
from earwitness.api.graphql import columnar
from earwitness.api.graphql.schema import schema
from earwitness.api.snapshot import Snapshot
from earwitness.store.snapshot import catalog


def camel(name):
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def test_every_field_and_argument_has_a_description():
    types = build_schema(schema().as_str()).type_map
    fields = {
        f"{name}.{field_name}": field
        for name, kind in types.items()
        if isinstance(kind, GraphQLObjectType) and not name.startswith("__")
        for field_name, field in kind.fields.items()
    }
    arguments = {
        f"{name}({own})": argument for name, field in fields.items() for own, argument in field.args.items()
    }
    assert [name for name, part in (fields | arguments).items() if not part.description] == []
    assert "Mutation" not in types


@pytest.mark.lengthy
@pytest.mark.parametrize("name", catalog.views())
def test_each_view_is_a_root_field_whose_every_field_answers(demo_store, name):
    root = build_schema(schema().as_str()).query_type.fields[camel(name)]
    node = root.type.of_type.fields["nodes"].type.of_type.of_type.of_type
    selection = " ".join(
        f"{own} {{ __typename }}" if str(field.type).strip("[]!") not in SCALARS else own
        for own, field in node.fields.items()
    )
    data = demo_store.graphql(f"{{ rows: {camel(name)}(first: 3) {{ totalCount nodes {{ {selection} }} }} }}")
    (counted,) = demo_store.sql(f"SELECT count(*) AS n FROM {name}")
    assert (data["rows"]["totalCount"], len(data["rows"]["nodes"])) == (counted["n"], min(3, counted["n"]))


SCALARS = ("String", "Int", "Float", "Boolean", "ID", "DateTime")


def test_pages_neither_skip_nor_repeat_rows_that_tie(demo_store):
    query = """query ($after: String) {
        responses(task: "lineup", orderBy: [CONFIDENCE_DESC], first: 500, after: $after) {
            nodes { responseId confidence } pageInfo { hasNextPage endCursor }
        }
    }"""
    answers, after, seen = connect(demo_store.folder), None, []
    while True:
        page = answers.graphql(query, {"after": after})["data"]["responses"]
        seen += [(int(node["responseId"]), node["confidence"]) for node in page["nodes"]]
        after = page["pageInfo"]["endCursor"]
        if not page["pageInfo"]["hasNextPage"]:
            break
    rows = demo_store.sql(
        "SELECT response_id, confidence FROM responses WHERE task = 'lineup' ORDER BY 2 DESC, 1"
    )
    assert len(seen) > 1_000
    assert seen == [tuple(row.values()) for row in rows]


def test_links_take_one_query_for_all_rows(demo_store, monkeypatch):
    queries, frame = [], Snapshot.frame
    monkeypatch.setattr(Snapshot, "frame", lambda self, sql: queries.append(sql) or frame(self, sql))
    data = demo_store.graphql(
        "{ speakers { nodes { key utterances(first: 2) { totalCount nodes { key speaker { key } } } } } }"
    )
    for speaker in data["speakers"]["nodes"]:
        key = speaker["key"]
        nodes = [{"key": f"{key}/{number}", "speaker": {"key": key}} for number in (1, 2)]
        assert speaker["utterances"] == {"totalCount": 6, "nodes": nodes}
    assert len(data["speakers"]["nodes"]) == 20
    assert len(queries) <= 4


def test_groups_name_their_field(demo_store):
    data = demo_store.graphql(
        '{ taskPerformance(task: "lineup", groupBy: "listener.group") { nodes { groups { name value } } } }'
    )
    assert [node["groups"] for node in data["taskPerformance"]["nodes"]] == [
        [{"name": "listener.group", "value": value}] for value in ("trained", "untrained")
    ]


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ('taskPerformance(study: "dem")', "Did you mean 'demo'?"),
        ('taskPerformance(subset: "listener.grup=x")', "Did you mean 'group'?"),
        ('taskPerformance(where: "dPrim>1")', "Did you mean 'd_prime'?"),
        ('taskPerformance(where: "hits=many")', "needs numbers"),
        ('listeners(where: "excluded=maybe")', "does not suit its column"),
        ("speakers { key } speakers", "under `nodes`"),
        ("speakers(first: 10001)", "between 0 and 10,000"),
        ('speakers(after: "x")', "endCursor"),
    ],
)
def test_a_mistake_gets_a_message_and_a_failing_status(demo_store, field, message):
    response = json.loads(demo_store("query", f"{{ {field} {{ totalCount }} }}", fails=True).out)
    assert message in response["errors"][0]["message"]


def test_subset_is_both_a_key_and_a_filter_of_the_correlations(demo_store):
    def points(subset):
        field = f'humanMachineCorrelation(task: "same_different", measure: "same_rate", subset: {subset})'
        nodes = demo_store.graphql(f"{{ rows: {field} {{ nodes {{ subset trials }} }} }}")["rows"]["nodes"]
        return [(node["subset"], node["trials"]) for node in nodes]

    # Each of 8 targets has 5 same-speaker pairs, and their foils have as many.
    assert points('"same"') == [("same", 80)]
    assert points('["same", "speaker=f01"]') == [("same", 5)]


def test_whole_frames_give_the_same_response_as_resolvers(demo_store, monkeypatch):
    query = """{
        trials(first: 300) {
            nodes { trialId ...Pair n: lineupSize probe { key speaker { age } } truth @skip(if: true) }
        }
        speakerSensitivity { nodes { __typename a: speaker { key } b: speaker { sex } hits dPrime } }
        listeners { nodes { key excluded } }
    } fragment Pair on Trial { stimulusA { key hasAudio } speakerB { key } }"""
    answered, selected = [], columnar.selected
    monkeypatch.setattr(
        columnar, "selected", lambda *given: answered.append(selected(*given)) or answered[-1]
    )
    quick = demo_store("query", query).out
    assert answered and all(structs is not None for structs in answered)
    monkeypatch.setattr(columnar, "selected", lambda *given: None)
    assert quick == demo_store("query", query).out


@pytest.mark.parametrize(
    "query",
    [
        "{ listeners(first: 2) { nodes { key responses(first: 1) { nodes { trial { ...T } } } } } } "
        "fragment T on Trial { speakerA { key } }",
        '{ __typename typeTwoAuc(study: "demo", task: "lineup") { responses } studies { totalCount } }',
        "query ($by: [SpeakerOrder!] = [KEY_DESC]) { speakers(orderBy: $by) { nodes { key } } }",
        "{ speakers { nodes { utterance { totalCount } } } }",
        "{ studies { totalCount } speaker { totalCount } }",
        '{ studies { totalCount } __type(name: "Trial") { name } }',
        '{ speakers(corpus: "dem") { totalCount } }',
    ],
)
def test_the_part_of_the_schema_that_a_query_names_answers_as_the_whole_does(demo_store, query, monkeypatch):
    whole = schema()
    expected = connect(demo_store.folder).graphql(query)
    unbuilt = cache(lambda: whole)
    monkeypatch.setattr("earwitness.api.graphql.schema.schema", unbuilt)
    assert connect(demo_store.folder).graphql(query) == expected
    needs_whole = "__type(" in query or "Cannot query field" in str(expected)
    assert unbuilt.cache_info().currsize == needs_whole
