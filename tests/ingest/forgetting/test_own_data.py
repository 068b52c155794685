"""`forget` changes only what is the person's own, and lists other text that holds their key."""

import lab
import pytest
from table_fixtures import PAIRS, says

pytestmark = pytest.mark.lengthy


def forget(earwitness, key, *options, fails=False):
    return earwitness("forget", "--listener", key, "--study", "s", "--yes", *options, fails=fails)


def test_a_key_that_is_a_word_or_a_number_is_listed_in_others_text_and_left_there(study, earwitness):
    listeners = ("may", "SNR", "100", "ABC")
    study.responses(f"{PAIRS},condition", *(f"{who},a,b,same,snr0 100 ms" for who in listeners))
    study.ingest("listeners", study.file("listener,tested,note", "ABC,12 May 2024,may have a cold"))
    kept = ("trial", "listener_attribute", "source", "batch")
    before = [lab.rows(earwitness, name) for name in kept]

    shown = forget(earwitness, "may")
    assert says(shown, "listener.tested (1): '12 May 2024'", "listener.note (1): 'may have a cold'")
    for key in ("SNR", "100"):
        assert says(forget(earwitness, key), "trial.condition (1): 'snr0 100 ms'", "still occurs")
    for name, rows in zip(kept, before, strict=True):
        assert lab.rows(earwitness, name).head(rows.height).equals(rows)

    forget(earwitness, "may", "--blank", "listener.note")
    assert lab.rows(earwitness, "listener_attribute")["value"].to_list() == [
        "12 May 2024",
        "[forgotten] have a cold",
    ]


def test_a_numbered_listener_takes_no_file_name_reason_or_sitting_of_others(study, earwitness, tmp_path):
    study.ingest("responses", lab.export(tmp_path / "wave-1.csv", ["1", "2"], 1))
    other = lab.export(tmp_path / "wave-2.csv", ["1"], 1)
    earwitness("ingest", "responses", other, "--study", "other", "--sitting", "1")
    earwitness("exclude", "2", "--study", "s", "--reason", "failed 1 of 3 checks")
    earwitness("exclude", "1", "--study", "other", "--reason", "a namesake")
    before = {name: lab.rows(earwitness, name) for name in ("batch", "source", "exclusion")}
    forget(earwitness, "1")
    for name, rows in before.items():
        assert lab.rows(earwitness, name).head(rows.height).equals(rows)


def test_their_reasons_files_and_all_that_they_answered_are_in_no_file(
    study, earwitness, sqlite_only, tmp_path
):
    header = f"{PAIRS},listens_a,answered_at,response.remark"
    theirs = study.file(header, "zq417,a,b,same,7,1999-12-31T10:00:00,Ouagadougou")
    theirs = theirs.rename(tmp_path / "5f3c9ab7_day1.csv")
    loading = "responses", theirs, study.file(header, "kim,a,b,same,2,,", "lee,a,b,same,3,,")
    study.ingest(*loading)
    assert lab.files_with(earwitness.folder, "Ouagadougou")
    earwitness("exclude", "zq417", "--study", "s", "--reason", "reported tinnitus")
    earwitness("exclude", "zq417", "kim", "--study", "s", "--reason", "shared a room")

    assert "still occurs" not in forget(earwitness, "zq417").out
    for text in ("zq417", "5f3c9ab7", "tinnitus", "Ouagadougou", "1999-12-31"):
        assert lab.files_with(earwitness.folder, text) == []
    assert lab.rows(earwitness, "listen")["count"].to_list() == [2, 3]
    assert lab.arguments_of(earwitness, 3)["reason"] == "shared a room"

    forget(earwitness, "kim")
    assert lab.files_with(earwitness.folder, "shared a room") == []
    study.ingest(*loading, study.file(PAIRS, "new,a,b,same"))
    study.ingest("responses", theirs)
    assert lab.files_with(earwitness.folder, "5f3c9ab7") == []


def test_a_trial_that_only_they_met_goes_and_is_still_open_to_others(study, earwitness):
    study.trials("trial,stimulus_a,stimulus_b", "listed,a,b")
    header = f"{PAIRS},trial"
    study.responses(
        header, "kim,a,b,same,listed", "kim,a,c,same,shared", "lee,a,c,same,shared", "kim,a,d,same,own"
    )
    forget(earwitness, "kim")
    assert lab.rows(earwitness, "trial")["key"].to_list() == ["listed", "shared"]
    assert says(study.responses(header, "lee,a,d,same,own"), "responses: stored 1")


def test_text_of_another_study_is_listed_apart_and_in_any_alphabet(study, earwitness):
    study.ingest("listeners", study.file("listener,note", "Zoë,", "kim,sister of ZOË"))
    earwitness("ingest", "listeners", study.file("listener,note", "lee,met Zoë"), "--study", "two")
    assert "still occurs in two:listener.note." in forget(earwitness, "Zoë", "--blank", "listener.note").out
    values = lab.rows(earwitness, "listener_attribute")["value"]
    assert values.to_list() == ["sister of [forgotten]", "met Zoë"]


@pytest.mark.parametrize("is_same_person", [True, False])
def test_a_withdrawn_key_under_a_new_study_name_is_questioned_once(study, earwitness, is_same_person):
    answers = study.file(PAIRS, "007,a,b,same", "8,a,b,same")
    study.ingest("responses", answers)
    forget(earwitness, "007")
    again = "ingest", "responses", answers, "--study", "renamed"
    remedy = "forget --listener 007 --study renamed --absent"
    assert says(earwitness(*again, fails=True), "withdrew consent from study 's'", remedy, "--other-people")
    if is_same_person:
        earwitness(*remedy.split(), "--yes")
    else:
        earwitness(*again, "--other-people")
    earwitness(*again)
    keys = lab.rows(earwitness, "listener", study_id=2)["key"].to_list()
    assert keys == (["8"] if is_same_person else ["007", "8"])
