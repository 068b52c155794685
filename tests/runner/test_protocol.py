"""Protocols: their files, the steps that they lay out, how they are kept, and the methods paragraph."""

import re
from pathlib import Path
from random import Random

import lab
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import STUDY
from running import Listener, in_process

from earwitness.runner import schedule, site
from earwitness.runner.material import Trial
from earwitness.runner.protocol import read_protocol
from earwitness.store.errors import UserError
from earwitness.store.tasks import TASKS


def protocol_of(folder, text):
    (folder / "p.toml").write_text(text, encoding="utf-8-sig")
    return read_protocol(str(folder / "p.toml"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("feedbak = true", "'feedbak'.*feedback"),
        ("[lineup]\nbeep = true", r"\[lineup\].*'beep'"),
        ("[sort]\ntime_limit = -1", r"\[sort\].*>= 0.*time_limit"),
        ("[texts]\nsame = 3", "Expected `str`"),
        ("[headphones]\ntest = 'wood'", "'wood'.*headphones.test"),
        ("preset = 'obrian'", "obrien"),
        ("tasks = ['lineups']", "'lineups'"),
        ("confidence_scale = [5, 1]", "low and its high end"),
        ("questionnaire = [{name = 'listener', label = 'Who?'}]", "no question can be named"),
        ("questionnaire = [{name = 'age', label = 'Age', range = [90, 18]}]", "from low to high"),
        ("[recruiting]\nid_parameter = 'PID'\npersonal_links = 3", "choose one of"),
        ("[recruiting]\nreturn_address = 'javascript:alert({code})'", "return_address"),
        ("[recruiting]\nreturn_address = 'https://example.org/done'", r"needs \{code\}"),
        ("title = ", "not TOML"),
        pytest.param("#" * 200_001, "over 200,000 bytes", id="large"),
    ],
)
def test_a_faulty_protocol_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        protocol_of(tmp_path, text)


def test_the_presets_have_the_papers_procedures():
    pairs = read_protocol("obrien").procedures["same_different"]
    assert (pairs.beep, pairs.gap, pairs.time_limit, pairs.replay, pairs.practice) == (True, 0.5, 5, False, 0)
    gerlach = read_protocol("gerlach")
    pairs = gerlach.procedures["same_different"]
    assert (pairs.practice, pairs.block_size, pairs.replay, pairs.confidence) == (5, 18, False, True)
    assert (gerlach.headphones.test, gerlach.confidence_scale, gerlach.feedback) == ("woods", (1, 5), True)


def test_a_file_changes_only_what_it_names_of_its_preset(tmp_path):
    found = protocol_of(tmp_path, "preset = 'obrien'\n[texts]\nsame = 'Même voix'\n[same_different]\ngap = 2")
    assert (found.texts["same"], found.texts["different"]) == ("Même voix", "Different people")
    assert (found.procedures["same_different"].gap, found.procedures["same_different"].beep) == (2, True)


def test_every_text_that_the_page_or_server_names_can_be_replaced():
    code = "".join(path.read_text(encoding="utf-8") for path in site.PAGE.rglob("*.js"))
    code += "".join(path.read_text(encoding="utf-8") for path in Path(site.__file__).parent.glob("*.py"))
    named = set(re.findall(r'(?:\btext|Refused|Refusal)\("(\w+)"', code))
    assert len(named) > 30
    assert named <= read_protocol("default").texts.keys()


def test_every_task_has_a_screen():
    assert set(re.findall(r"default as (\w+)", (site.PAGE / "tasks/index.js").read_text())) == TASKS.keys()


@given(st.integers(1, 40), st.integers(0, 9), st.integers(0, 6), st.integers(0, 99))
def test_each_trial_of_a_list_comes_once_in_its_block_and_none_is_practised(
    tmp_path_factory, count, block_size, practice, seed
):
    settings = (
        f"tasks = ['same_different']\n[same_different]\nblock_size = {block_size}\npractice = {practice}"
    )
    protocol = protocol_of(tmp_path_factory.getbasetemp(), settings)
    # The second list has the same pairs, the other way round.
    trials = [
        Trial(100 * way + n, "same_different", "", heard, str(n // 10), str(way), "identity", None)
        for n in range(count)
        for way, heard in ((1, (n, n + 50)), (2, (n + 50, n)))
    ]
    steps = schedule.lay_out(protocol, trials, schedule.Group("1"), Random(seed))
    main = [step for step in steps if step.kind == "trial" and step.number]
    assert [step.number for step in main] == list(range(1, count + 1))
    assert sorted(step.trial for step in main) == list(range(100, 100 + count))
    assert [step.trial // 10 for step in main] == sorted(step.trial // 10 for step in main)
    runs = "".join("t" if step in main else " " for step in steps).split()
    assert max(map(len, runs)) <= (block_size or 10)
    practised = [frozenset(step.sounds) for step in steps if step.kind == "trial" and not step.number]
    assert len(set(practised)) == len(practised)
    assert count < 4 or len(practised) == practice
    assert not set(practised) & {frozenset(step.sounds) for step in main}


@pytest.mark.lengthy
def test_a_protocol_stays_with_its_study_and_changes_only_on_purpose(runnable):
    with in_process(runnable, "volume = false") as client:
        early = Listener(client)
    with pytest.raises(UserError, match="--replace"), in_process(runnable, "volume = true"):
        pass
    with in_process(runnable, "volume = false\n[recruiting]\nfinished_code = 'LATE'") as client:
        assert Listener(client).joined["steps"][0]["kind"] == "notice"
    with in_process(runnable) as client:
        assert Listener(client).go()["code"] == "LATE"
    with in_process(runnable, "volume = true", replace=True) as early.client:
        assert Listener(early.client).joined["steps"][0]["kind"] == "volume"
        assert early.join()["steps"] == early.joined["steps"]
    versions = lab.rows(runnable, "listener_attribute", name="protocol")["value"]
    assert sorted(versions) == ["1", "1", "1", "2"]


def test_the_methods_paragraph_follows_the_stored_protocol(runnable):
    with in_process(runnable, "preset = 'obrien'") as client:
        Listener(client).go()
        Listener(client)
    methods = runnable("progress", *STUDY, "--only", "methods").out
    for fact in (
        "Of 2 who consented, 1 finished.",
        "had 4 trials.",
        "had 1 trial.",
        "0.5 s apart",
        "within 5 s",
    ):
        assert fact in methods
    assert "confidence" not in methods


def test_a_package_has_the_protocol_without_its_codes_or_recruiters_ids(runnable, tmp_path):
    settings = "title = 'Voix'\n[recruiting]\nfinished_code = 'CODEZQ'\nid_parameter = 'PID'"
    with in_process(runnable, settings) as client:
        Listener(client, "personzq").go()
    runnable("export", "package", *STUDY, "--out", tmp_path / "package")
    assert lab.files_with(tmp_path / "package", "Voix") == ["protocol.csv"]
    assert (
        lab.files_with(tmp_path / "package", "CODEZQ")
        == lab.files_with(tmp_path / "package", "personzq")
        == []
    )
