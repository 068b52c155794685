"""What a response records beside its answer: in the row views, and as filters and groups."""

import pytest
from commands import Commands
from small_study_fixtures import PAIRS

from earwitness.api import UserError, connect

PAIRS_ANSWERED = f"""{PAIRS},rt_ms,trial_number,answered_at,listens_a,listens_b,trial.snr,response.device
p,a1,A,a2,A,same,150,1,2024-05-01T10:00:00Z,1,2,"5,5",phone
p,a1,A,b1,B,same,900,2,,,,12,phone
p,a1,A,c1,C,,5000,3,,,,12,
q,a1,A,a2,A,different,700,2,,,,"5,5",Laptop
q,a1,A,b1,B,different,,1,,,,12,laptop
out,a1,A,a2,A,same,100,1,,,,"5,5",phone
out,a1,A,b1,B,same,800,2,,,,12,phone
"""
LINEUPS = """listener,probe,lineup,target_position,response,listens_probe,listens_lineup
p,a1,x1|a2|y1,2,2,1,2|1|3
q,a1,a2|x1|y1,1,2,,
"""
SORTS = """listener,trial,stimulus,speaker,group,rt_ms,listens
p,t,a1,A,x,9000,1
p,t,a2,A,x,9000,4
p,t,b1,B,,9000,2
q,t,a1,A,x,100,
q,t,a2,A,y,100,
q,t,b1,B,y,100,
"""


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    earwitness = Commands(folder / "store")
    for name, text in {"pairs": PAIRS_ANSWERED, "lineups": LINEUPS, "sorts": SORTS}.items():
        (folder / f"{name}.csv").write_text(text)
        earwitness("ingest", "responses", folder / f"{name}.csv", "--study", name)
    earwitness("exclude", "out", "--study", "pairs", "--reason", "no headphones")
    return connect(earwitness.folder)


def test_the_row_views_hold_the_whole_record(db):
    (row,) = db.responses(study="pairs", listener="p", where="trial_number=1").to_dicts()
    assert row["answered_at"].startswith("2024-05-01T10:00:00")
    assert (row["listens_a"], row["listens_b"], row["listens_lineup"]) == (1, 2, None)
    assert row["attributes"] == {"response.device": "phone", "trial.snr": "5,5"}
    lineups = db.responses(study="lineups").select("listens_a", "listens_probe", "listens_lineup")
    assert lineups.rows() == [(None, 1, "2|1|3"), (None, None, None)]
    assert db.placements(listener="p")["stimulus_listens"].to_list() == [1, 4, 2]
    assert db.responses(where=["trial.snr>10", "response.device=laptop"])["listener"].to_list() == ["q"]


@pytest.mark.parametrize(
    ("subset", "decided", "non_answers", "excluded"),
    [
        ("rt_ms>200", 2, 1, 1),
        ("rt_ms=(missing)", 1, 0, 0),
        ("trial_number>1", 2, 1, 1),
        ("answered_at<=2024-05-01", 1, 0, 0),
        ("answered_at>2024-05-01 09:59", 1, 0, 0),
        ("answered_at=(missing)", 3, 1, 2),
        ("trial.snr<6", 2, 0, 1),
        ("response.device!=phone", 2, 0, 0),
        ("response.device=phone|(missing)", 2, 1, 2),
        ("correct=true", 2, 0, 0),
    ],
)
def test_a_subset_of_responses_counts_its_own_non_answers_and_exclusions(
    db, subset, decided, non_answers, excluded
):
    (row,) = db.task_performance(study="pairs", subset=subset).to_dicts()
    assert row["target_responses"] + row["nontarget_responses"] == decided
    assert (row["non_answers"], row["excluded_responses"]) == (non_answers, excluded)


def test_a_sort_passes_a_filter_whole_with_its_unplaced_recordings(db):
    found = db.task_performance(study="sorts", subset="rt_ms>200")
    assert found.select("hits", "non_answers", "rt_ms_mean").rows() == [(1, 2, 9000)]


def test_answers_can_be_grouped_by_the_targets_position_and_by_attributes(db):
    found = db.task_performance(study="lineups", group_by="target_position")
    assert found.select("target_position", "sensitivity").rows() == [("1", 0), ("2", 1)]
    found = db.task_performance(study="pairs", subset="listener=p", group_by=["trial.snr", "response.device"])
    assert found.select("trial.snr", "response.device", "hits", "non_answers").rows() == [
        ("12", "phone", 0, 0),
        ("12", None, 0, 1),
        ("5,5", "phone", 1, 0),
    ]


def test_a_misspelt_attribute_of_responses_is_refused(db):
    for asked in ({"where": "response.devise=phone"}, {"where": "trial.snrr>1"}):
        with pytest.raises(UserError, match="Did you mean"):
            db.responses(**asked)
    with pytest.raises(UserError, match="Did you mean 'device'"):
        db.task_performance(group_by="response.devise")
