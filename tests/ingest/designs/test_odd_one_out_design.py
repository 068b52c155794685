import polars as pl
import pytest
from simulated_platforms import gorilla_results, psychopy_results, read_sheet

ON = ("--corpus", "voices", "--study", "s")


@pytest.mark.lengthy
@pytest.mark.parametrize("platform", ["gorilla", "psychopy"])
def test_designed_triplets_come_back_from_a_platform(voices, tmp_path, platform):
    design = ("design", "odd-one-out", *ON, "--speaker-count", 6, "--trials-per-speaker", 5)
    assert "stored 16" in voices(*design).out
    voices(
        "export",
        "experiment",
        "--study",
        "s",
        "--out",
        out := tmp_path / "out",
        "--platform",
        platform,
        "--answers",
    )
    answered, speakers = [], dict(pl.read_csv(out / "key.csv").select("file", "speaker").rows())
    for row in read_sheet(out / "upload/odd_one_out.csv"):
        heard = [speakers[row[f"voice_{place}"].removeprefix("stimuli/")] for place in (1, 2, 3)]
        odd = str([heard.count(each) for each in heard].index(1) + 1)
        assert (row["answer"] or None) == (odd if len(set(heard)) == 2 else None)
        answered.append((row, odd, 4))
    results = (
        psychopy_results({"x": answered})
        if platform == "psychopy"
        else gorilla_results({"x": answered}, False)
    )
    (tmp_path / "results.csv").write_text(results)
    voices(
        "ingest", "responses", tmp_path / "results.csv", "--study", "s", "--mapping", out / "odd_one_out.toml"
    )
    stored = pl.DataFrame(voices.sql("SELECT correct FROM responses"))["correct"]
    assert (len(stored), stored.count(), stored.sum()) == (16, 6, 6)


def test_a_design_that_cannot_be_made_says_why(voices):
    for options, reason in {
        ("--speaker-count", 500): "usable speakers, not 500",
        ("--speaker", "nobody"): "nobody",
        ("--trials-per-speaker", 0, "--checks", 0): "no trials",
        ("--checks", 100_000): "over 20,000 trials",
    }.items():
        assert reason in voices("design", "odd-one-out", *ON, *options, fails=True).err
