"""A question computes only the rows that it asks for, and they are those of the whole view."""

import shutil

import lab
import pytest
from polars.testing import assert_frame_equal

from earwitness.api import connect
from earwitness.store.layout import SNAPSHOT
from earwitness.store.quoting import literal
from earwitness.store.snapshot import catalog, selects

ON_REQUEST = {name for name, view in catalog.views().items() if view.by and not view.stored}


@pytest.mark.lengthy
@pytest.mark.parametrize("name", sorted(ON_REQUEST - {"odd_one_out_agreement"}))
def test_the_rows_of_some_keys_are_those_of_the_whole_view(lab_template, name):
    answers, view = connect(lab_template.folder), catalog.view(name)
    whole = answers.sql(f"FROM {name}")
    for row in whole.sort(view.keys).gather_every(max(whole.height - 1, 1)).to_dicts():
        keys = {key: row[key] for key in view.keys if isinstance(row[key], str)}
        found, expected = getattr(answers, name)(**keys), whole.filter(**keys)
        assert_frame_equal(found.sort(view.order), expected.sort(view.order))
    assert whole.height
    assert_frame_equal(answers.sql(f"FROM {name}('pilot')").sort(view.order), whole.sort(view.order))


@pytest.mark.parametrize("name", ["task_performance_intervals", "speaker_sensitivity"])
def test_a_statistics_function_has_one_study_whose_name_stays_text(filled, lab_inputs, name):
    awkward = "o'neil' OR true --"
    filled("ingest", "responses", lab_inputs / "lineups.csv", "--study", awkward, *lab.CORPUS)
    for study in ("pilot", awkward):
        asked = f"SELECT DISTINCT study FROM {name}({literal(study)})"
        assert filled.sql(asked) == [{"study": study}]
    assert filled.sql(f"FROM {name}('none')") == []


def test_a_copy_that_another_version_published_answers_from_its_own_views(
    lab_template, tmp_path, monkeypatch
):
    expected = connect(lab_template.folder).task_performance_intervals(study="pilot")
    shutil.copy(lab_template.folder / SNAPSHOT, tmp_path)
    monkeypatch.setattr(catalog, "fingerprint", lambda: "that of a later version")
    monkeypatch.setattr(selects, "select", lambda *_: "FROM a_table_of_that_version")
    assert_frame_equal(connect(tmp_path).task_performance_intervals(study="pilot"), expected)
