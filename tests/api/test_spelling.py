"""A mistyped value is an error with a suggestion, and a right one never is."""

import inspect
from typing import get_args

import pytest
from commands import Commands

from earwitness.api import UserError, connect
from earwitness.api.declared import analyses
from earwitness.api.questions import Question, Texts
from earwitness.api.snapshot import Snapshot
from earwitness.store.snapshot import catalog

STUDY = """listener,stimulus_a,speaker_a,stimulus_b,speaker_b,response,condition,listener.hand
p1,a1,0461,a2,0461,same,VT,left
p1,a1,0461,b1,4610,same,SS,left
p2,a1,0461,c1,1461,different,SS,right
"""
OTHER = "listener,stimulus_a,speaker_a,stimulus_b,speaker_b,response,condition\nq,x1,461,x2,461,same,vt\n"


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spelling")
    earwitness = Commands(folder / "store")
    for name, text in {"s": STUDY, "other": OTHER}.items():
        (folder / f"{name}.csv").write_text(text)
        earwitness("ingest", "responses", folder / f"{name}.csv", "--study", name)
    return connect(earwitness.folder)


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("view", "options", "meant"),
    [
        ("human_machine_correlation", {"measure": "sameRate"}, "same_rate"),
        ("human_machine_correlation", {"subset": "diferent"}, "different"),
        ("confidence_by_condition", {"condition": "vt"}, "VT"),  # the other study has `vt`
        ("speaker_sensitivity", {"speaker": "461"}, "0461"),  # and it has a speaker `461`
        ("speaker_sensitivity", {"speaker": ["0461", "46100"]}, "4610"),
        ("responses", {"where": "speakerB=01461"}, "1461"),
        ("responses", {"where": "stimulus_a.key=A1"}, "a1"),
        ("responses", {"where": "outcome!=falsealarm"}, "false_alarm"),
        ("responses", {"where": "task=same-different"}, "same_different"),
        ("listeners", {"where": "key=p01"}, "p1"),
        ("listeners", {"where": "attributes.hand=lft"}, "left"),
        ("task_performance", {"group_by": "listener.hand", "where": "listener.hand=rigth"}, "right"),
        ("task_performance", {"subset": "rtMs>200"}, "rt_ms"),
        ("task_performance", {"group_by": "sex"}, "speaker.sex"),
        ("task_performance", {"groupby": "condition"}, "group_by"),
        ("responses", {"where": "listener.hand=lft"}, "left"),
        ("responses", {"where": "listener.hnd=left"}, "hand"),
    ],
)
def test_a_slip_gets_the_value_that_was_meant(answers, view, options, meant):
    with pytest.raises(UserError, match=f"Did you mean '{meant}'"):
        answers.view(view, "s", **options)


@pytest.mark.parametrize("field", ["speakerSensitivity", "speakers"])
def test_graphql_refuses_it_too(answers, field):
    response = answers.graphql(f'{{ {field}(corpus: "s", speaker: "461") {{ totalCount }} }}')
    assert response["errors"][0]["message"] == "There is no speaker '461' in corpus 's'. Did you mean '0461'?"


def test_a_right_value_without_rows_gives_no_rows(answers):
    assert answers.responses("s", listener="p2", condition="VT").is_empty()
    assert answers.human_machine_correlation("s", measure="rating").is_empty()
    assert answers.responses("s", where="outcome=miss").is_empty()
    assert answers.measurements("s", name="f0_median").is_empty()
    assert answers.responses("s", where="condition!=vt").height == 3


def test_an_answer_with_rows_looks_nothing_up(answers, monkeypatch):
    answers.speaker_sensitivity("s")
    queries, frame = [], Snapshot.frame
    monkeypatch.setattr(Snapshot, "frame", lambda self, sql: queries.append(sql) or frame(self, sql))
    assert answers.speaker_sensitivity("s", speaker=["0461", "1461"], where="hits>=0").height == 2
    assert len(queries) == 1


@pytest.mark.parametrize("option", ["where", "subset"])
def test_words_are_not_compared_with_a_number(answers, option):
    with pytest.raises(UserError, match="has words such as"):
        answers.confidence_by_condition("s", **{option: "condition>3"})


def test_a_key_takes_any_collection(answers):
    keys = answers.speakers("s")["speaker"].head(2)
    for given in (keys, set(keys), keys.to_numpy()):
        assert answers.speakers("s", speaker=given)["speaker"].to_list() == ["0461", "1461"]


def test_an_analysis_takes_one_study(answers):
    with pytest.raises(UserError, match="takes one study"):
        answers.logistic_model(["s", "other"]).fit()


def test_where_takes_the_names_that_graphql_shows(answers):
    assert answers.speakers(where="key=0461")["speaker"].to_list() == ["0461"]
    assert answers.studies(where="name!=s", order_by="name")["study"].to_list() == ["other"]
    assert answers.responses("s", where="listener.hand=right")["stimulus_b"].to_list() == ["c1"]
    assert answers.listener_performance("s", order_by="-listener.hand")["listener"].to_list() == ["p2", "p1"]
    assert answers.speaker_sensitivity("s", where="speaker.sex=(missing)").height == 3
    with pytest.raises(UserError, match="give it as `subset`"):
        answers.task_performance(where="listener.hand=left")


@pytest.mark.slow
@pytest.mark.parametrize("view", catalog.views().values(), ids=catalog.views())
def test_each_key_refuses_nonsense_and_takes_all_its_values(demo_store, view):
    snapshot = connect(demo_store.folder).current_snapshot()
    rows = snapshot.frame(f"FROM {view.name}")

    def check(key, values):
        keys = ({"study": "demo"} if "study" in view.keys else {}) | {key: values}
        Question(view, keys, subset=keys.get("subset")).check_values(snapshot, rows.clear())

    for key in (key for key in view.keys if view.columns[key].kind == "text" and rows[key].count()):
        check(key, rows[key].drop_nulls().unique().to_list())
        with pytest.raises(UserError, match="nonsense"):
            check(key, "nonsense")


RIGHT = {"study": "demo", "corpus": "demo", "model": "phonetic", "first": "phonetic", "second": "phonetic"}
RIGHT |= {"speaker": "f01", "utterance": "f01/1", "formula": "rt_ms ~ 1"}


@pytest.mark.slow
def test_each_text_argument_of_each_analysis_refuses_nonsense(demo_store):
    answers, accepted = connect(demo_store.folder), []
    for name, analysis in analyses().items():
        _, *parameters = inspect.signature(analysis).parameters.values()
        right = {one.name: RIGHT.get(one.name, "demo") for one in parameters if one.default is one.empty}
        for parameter in parameters:
            if get_args(parameter.annotation)[0] in (str, str | None, Texts):
                try:
                    getattr(answers, name)(**right | {parameter.name: "nonsense"})
                except UserError:
                    continue
                accepted.append(f"{name}({parameter.name})")
    assert accepted == []
