"""What `help` and an editor show of a connection."""

import inspect
import json
import pydoc
import subprocess
import sys
from pathlib import Path

import pytest

from earwitness.api import Connection, connect

API = Path(__file__).parents[2] / "api"


def test_help_lists_views_and_analyses_with_their_arguments():
    text = pydoc.plain(pydoc.render_doc(Connection(Path())))
    assert "speaker_ranking(self, study: str, *, measure: str = 'sensitivity'" in text
    assert "speaker: The speaker's key, unique within the corpus." in text
    assert "*unnamed" not in text


def test_a_view_shows_its_keys_and_columns():
    method = Connection(Path()).speakers
    assert list(inspect.signature(method).parameters) == ["corpus", "speaker", "where", "order_by"]
    assert "age: The age in years." in method.__doc__
    with pytest.raises(AttributeError, match="Did you mean 'speaker_sensitivity'"):
        Connection(Path()).speakerSensitivity  # noqa: B018


def test_a_views_first_argument_is_its_study_or_else_its_corpus(demo_store):
    answers = connect(demo_store.folder)
    assert answers.task_performance("demo").equals(answers.task_performance(study="demo"))
    assert answers.speakers("demo", speaker="f01").height == 1
    with pytest.raises(TypeError, match="by name: study, task"):
        answers.task_performance("demo", "lineup")


def test_grouping_by_a_views_own_column_adds_no_column(demo_store):
    answers = connect(demo_store.folder)
    assert answers.trial_disagreement(group_by="truth").columns == answers.trial_disagreement().columns


@pytest.mark.slow
def test_pyright_reads_the_stubs_of_an_installed_copy(tmp_path):
    packages = tmp_path / "packages"
    (packages / "earwitness").mkdir(parents=True)
    (packages / "earwitness" / "api").symlink_to(API)
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(packages)]}))
    (tmp_path / "script.py").write_text(
        "from earwitness.api import connect\n"
        "reveal_type(connect().speaker_sensitivity('pilot', task='lineup'))\n"
        "reveal_type(connect().regression('pilot', 'rt_ms ~ 1'))\n"
        "connect().speaker_sensitivity(stduy='pilot')\n"
    )
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable, "script.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    frame, model, mistake = (found["message"] for found in json.loads(output)["generalDiagnostics"])
    assert frame.endswith('is "DataFrame"') and model.endswith('is "MixedModel"')
    assert mistake == 'No parameter named "stduy"'


def test_snapshot_is_the_view_of_that_name(demo_store):
    (published,) = demo_store.sql("SELECT generation FROM snapshot")
    assert connect(demo_store.folder).snapshot()["generation"].item() == published["generation"]
