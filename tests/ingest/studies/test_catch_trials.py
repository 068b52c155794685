"""A recording that is paired with itself."""


def test_a_trials_table_says_how_many_catch_trials_it_has(earwitness, tmp_path):
    (tmp_path / "t.csv").write_text("stimulus_a,stimulus_b\na,a\na,b\nb,b\nb,b\n")
    said = earwitness("ingest", "trials", tmp_path / "t.csv", "--study", "s").err
    assert "Catch trials" in said and "rates: 2." in said
