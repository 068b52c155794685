import re
import shutil

import pytest
from commands import Commands
from reports import Page, load, pairs
from served import client

pytestmark = pytest.mark.lengthy

TOKEN = "correct-horse-battery-staple"


def opened(http, **asked):
    response = http.get("/", params=asked)
    assert response.status_code == 200, response.text
    return Page(response.text)


def test_it_has_the_speakers_own_counts_and_whom_they_are_taken_for(earwitness, tmp_path):
    # Of three listeners only P says same, and S, who is excluded, always does. Nobody takes a for c.
    rows = pairs("aa", "ab", "ba", "bb", "bc", "ca")
    rows = [row | {"response": "different"} if row["stimulus_a"] == "c1" else row for row in rows]
    rows += [row | {"listener": "S", "response": "same"} for row in rows if row["listener"] == "P"]
    load(earwitness, tmp_path, rows, "--confidence-scale", "1:5")
    earwitness("exclude", "S", "--study", "pilot", "--reason", "asleep")
    distances = {"a1 a2": 1, "b1 b2": 2, "c1 a2": 1.5, "a1 b2": 6, "b1 a2": 8, "b1 c2": 9}
    scores = [
        dict(zip(("stimulus_a", "stimulus_b"), pair.split(), strict=True), score=d)
        for pair, d in distances.items()
    ]
    load(earwitness, tmp_path, scores, "--system", "y", "--scale", "distance", kind="scores")
    (tmp_path / "f0.csv").write_text("utterance,f0\na1,100\na2,120\nb1,200\nc1,400\n")
    earwitness("ingest", "measurements", tmp_path / "f0.csv", "--corpus", "pilot")
    with client(earwitness.folder) as http:
        page = opened(http, speaker="a")
    ((_, _, hits, specificity, rejections, _),) = page.cells["listeners-rates"]
    assert (hits, rejections) == ("1 of 3", "7 of 9")
    assert re.fullmatch(r"\d+% \[\d+%, \d+%\]", specificity)
    assert page.cells["confusions-same_different"] == [["b", "0.33", "6"], ["c", "0.00", "3"]]
    assert page.cells["confusions-system-1"] == [["c", "1.50", "1 of 1"], ["b", "7.00", "0 of 2"]]
    assert page.cells["systems-errors"] == [["y", "0.0%", "0 of 1", "33.3%", "1 of 3"]]
    assert page.cells["measured"] == [["f0", "110", "200", "2"]]
    assert "data-sound=" not in page.html and "have no audio" in page.text


def test_any_key_is_text_and_every_link_leads_to_its_own_speaker(earwitness, tmp_path):
    keys = ["a/../b", "<script>x</script>", "ŋ 聲", "o'n\"&corpus=x#y+%41", "{{ 7 * 7 }}", "007"]
    rows = [
        row | {"stimulus_a": f"u{place}", "stimulus_b": f"v{place}"}
        for place, key in enumerate(keys)
        for row in pairs((key, "plain"))
    ]
    load(earwitness, tmp_path, rows, "--confidence-scale", "1:5", study="a&b=/c")
    with client(earwitness.folder) as http:
        links = [link for link in opened(http, speaker="plain").links if "speaker=" in link]
        pages = [Page(http.get(f"/{link}").text) for link in links]
    assert sorted(page.text.partition(" · ")[0] for page in pages) == sorted(keys)
    assert {page.tags.count("script") for page in pages} == {1}


def test_one_key_in_two_corpora_is_two_speakers(earwitness, tmp_path):
    for corpus, speakers in (("north", ["aa", "ab"]), ("south", ["aa", "ac", "ca"])):
        rows = [
            row | {side: corpus + row[side] for side in ("stimulus_a", "stimulus_b")}
            for row in pairs(*speakers)
        ]
        names = {f"{row[f'stimulus_{side}']},{row[f'speaker_{side}']}\n" for row in rows for side in "ab"}
        (tmp_path / "corpus.csv").write_text(f"utterance,speaker\n{''.join(names)}")
        earwitness("ingest", "corpus", tmp_path / "corpus.csv", "--corpus", corpus)
        load(earwitness, tmp_path, rows, "--confidence-scale", "1:5", "--corpus", corpus, name=corpus)
    with client(earwitness.folder) as http:
        for corpus, other in (("north", ["b (north)", "0.33", "3"]), ("south", ["c (south)", "0.33", "6"])):
            assert opened(http, speaker="a", corpus=corpus).cells["confusions-same_different"] == [other]
        assert "corpus: south" in opened(http, speaker="c").text
        names = [name for name, *_ in opened(http).cells["every-speaker"]]
        assert sorted(names) == ["a (north)", "a (south)", "b (north)", "c (south)"]
        for asked, message in (({}, "'north', 'south' each have"), ({"corpus": "west"}, "no speaker")):
            refusal = http.get("/", params={"speaker": "a", **asked})
            assert (refusal.status_code, message in refusal.text) == (404, True)


@pytest.mark.slow
def test_a_twin_whom_the_study_never_plays_has_no_link(demo_store, tmp_path):
    earwitness = Commands(shutil.copytree(demo_store.folder, tmp_path / "store"))
    first, *_ = twins = earwitness.sql("FROM voice_twins")
    trial = {"stimulus_a": f"{first['speaker_a']}/1", "stimulus_b": f"{first['speaker_a']}/2"}
    load(earwitness, tmp_path, [trial], "--corpus", "demo", kind="trials")
    with client(earwitness.folder) as http:
        page = opened(http, study="pilot")
    assert len(page.cells["twins"]) == len(twins)
    assert {link.partition("speaker=")[2] for link in page.links} == {"", first["speaker_a"]}


@pytest.mark.parametrize("key", ["", "nobody", "<b>", "a\x00", "'"])
def test_an_unknown_speaker_is_refused_in_plain_text(demo_store, key):
    with client(demo_store.folder) as http:
        refusal = http.get("/", params={"speaker": key})
    assert (refusal.status_code, refusal.headers["content-type"]) == (404, "text/plain; charset=utf-8")


def test_it_needs_the_token_and_ends_when_the_speaker_is_forgotten(earwitness, tmp_path):
    load(earwitness, tmp_path, pairs("aa", "ab", "bc"), "--confidence-scale", "1:5")
    with client(earwitness.folder, TOKEN) as http:
        assert http.get("/?speaker=c").status_code == 401
        http.headers["authorization"] = f"Bearer {TOKEN}"
        assert http.get("/?speaker=c", headers={"origin": "http://127.0.0.1:1"}).status_code == 403
        assert http.get("/?speaker=c").status_code == 200
        earwitness("forget", "--speaker", "c", "--corpus", "pilot", "--yes")
        assert http.get("/?speaker=c").status_code == 404
        assert [row[0] for row in opened(http, speaker="b").cells["confusions-same_different"]] == ["a"]
