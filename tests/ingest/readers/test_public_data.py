"""Public data sets load unedited, with the figures that their sources give or that were computed apart."""

import csv
from pathlib import Path

import pytest
from pytest import approx

from earwitness.ingest.readers.mapping import read_mapping
from earwitness.ingest.readers.standard import read_standard

pytestmark = pytest.mark.slow

MAPPINGS = Path(__file__).parents[3] / "examples" / "mappings"


@pytest.fixture
def load(earwitness, test_data):
    def load(name, file, kind="responses", *options):
        path = test_data / "listeners" / name / file
        return earwitness(
            "ingest", kind, path, "--study", "s", "--mapping", MAPPINGS / f"{name}.toml", *options
        )

    return load


def one(earwitness, query):
    (row,) = earwitness.sql(query)
    return tuple(row.values())


def test_common_voice_audit(earwitness, load, test_data):
    load("commonvoice_audit", "audit_r2.csv")
    load("commonvoice_audit", "audit_r2.csv", "scores", "--system", "asv")
    assert one(earwitness, "SELECT count(*), count(response), count(DISTINCT trial_id) FROM responses") == (
        750,
        682,
        150,
    )
    query = "SELECT trials, pearson_r FROM human_machine_correlation"
    query += " WHERE measure = 'same_rate' AND subset = 'all'"
    assert one(earwitness, query) == (146, approx(0.4787, abs=5e-5))
    kappas = one(earwitness, "SELECT fleiss_kappa, fleiss_kappa_with_reasons FROM listener_agreement")
    assert kappas == approx((0.4877, 0.4464), abs=5e-5)
    query = '{ taskPerformance(study: "s", groupBy: ["trial.language"]) { totalCount } }'
    with (test_data / "listeners/commonvoice_audit/audit_r2.csv").open(encoding="utf-8") as file:
        languages = {row["lang"] for row in csv.DictReader(file)}
    assert earwitness.graphql(query)["taskPerformance"]["totalCount"] == len(languages)


def test_the_shipped_mappings_give_language_and_question(test_data):
    def read(name, file):
        return read_standard([test_data / "listeners" / name / file], "responses", MAPPINGS / f"{name}.toml")

    ratings = read("nzilbb_pairwise", "pairwise_ratings.csv")
    assert ratings.question == read("nzilbb_sorting", "groupings.csv").question == "likeness"
    audit = read("commonvoice_audit", "audit_r2.csv").frame
    assert audit["trial.language"].equals(audit["stimulus_a"].str.extract("common_voice_([^_]+)_"))


def test_voxsim(earwitness, load):
    assert "responses: stored 49,964" in load("voxsim", "voxsim_train_list_raw.txt").out
    query = "SELECT hits, target_responses, correct_rejections, nontarget_responses FROM task_performance"
    assert one(earwitness, query) == (11_968, 17_848, 29_713, 32_116)
    assert one(earwitness, "SELECT count(*) FROM speakers") == (1142,)


def test_voice_conversion_challenge(earwitness, load):
    assert (
        "responses: stored 26,660, already had 0, left out 3,100"
        in load("vcc2020", "similarity_english.csv").out
    )
    rows = earwitness.sql("SELECT condition, rating_mean FROM confidence_by_condition")
    means = {row["condition"]: row["rating_mean"] for row in rows}
    assert [means[name] for name in ("ref", "team10_intra", "team34_intra")] == approx(
        [3.851, 3.856, 1.281], abs=5e-4
    )
    assert one(earwitness, "SELECT attributes['age'] FROM listeners WHERE listener_id = 1") == ("18-29",)


def test_voice_parade(earwitness, load):
    load("voice_parade", "VoiceLineUp.csv")
    query = "SELECT hits, target_responses, correct_rejections, nontarget_responses FROM task_performance"
    assert one(earwitness, query) == (17, 44, 3, 48)
    assert one(earwitness, "SELECT count(*) FROM responses WHERE confidence IS NULL") == (18,)


def test_free_sorts_give_the_published_co_grouping_matrix(earwitness, load, test_data):
    assert "responses: stored 348" in load("nzilbb_sorting", "groupings.csv").out
    rates = earwitness.sql("""
        SELECT a.stimulus AS a, b.stimulus AS b, avg(CAST(a."group" = b."group" AS INT)) AS rate
        FROM placements a JOIN placements b USING (response_id)
        WHERE a.stimulus <> b.stimulus GROUP BY ALL""")
    with (test_data / "listeners/nzilbb_sorting/published_similarity_matrix.csv").open() as file:
        published = {row[""]: row for row in csv.DictReader(file)}
    assert len(rates) == 38 * 37
    assert [row["rate"] for row in rates] == approx([float(published[row["a"]][row["b"]]) for row in rates])


def test_slider_ratings(earwitness, load):
    load("nzilbb_pairwise", "pairwise_ratings.csv")
    pairs = "count(DISTINCT (least(stimulus_a, stimulus_b), greatest(stimulus_a, stimulus_b)))"
    assert one(earwitness, f"SELECT count(rating), count(DISTINCT listener), {pairs} FROM responses") == (
        5320,
        140,
        703,
    )
    order = "SELECT list(trial_number ORDER BY trial_number) FROM responses WHERE listener = '35'"
    assert one(earwitness, order) == (list(range(1, 39)),)


@pytest.mark.parametrize(
    ("file", "count", "speaker", "expected"),
    [
        ("voxceleb1/vox1_meta.csv", 1251, "id10001", ("m", None, None, "nationality", "Ireland")),
        ("librispeech/SPEAKERS.TXT", 2484, "60", ("m", None, None, "subset", "train-clean-100")),
        ("librispeech/SPEAKERS.TXT", 2484, "60", ("m", None, None, "name", None)),  # a name is personal
        ("vctk/speaker-info.txt", 109, "p225", ("f", 23, "English", "region", "Southern England")),
        ("crema-d/VideoDemographics.csv", 91, "1001", ("m", 51, None, "race", "Caucasian")),
    ],
)
def test_speaker_tables(earwitness, test_data, file, count, speaker, expected):
    assert (
        f"stored {count:,},"
        in earwitness("ingest", "speakers", test_data / "manifests" / file, "--corpus", "c").out
    )
    name = expected[3]
    query = (
        f"SELECT sex, age, variety, '{name}', attributes['{name}'] FROM speakers WHERE speaker = '{speaker}'"
    )
    assert one(earwitness, query) == expected


@pytest.mark.parametrize(
    ("path", "utterances", "speakers", "last_end"),
    [
        ("lhotse/mini_librispeech2", 3, 3, 20.89),
        ("lhotse/mini_librispeech2/lhotse", 3, 3, 20.87),
        ("lhotse/mini_librispeech", 38, 38, None),
        ("lhotse/mini_librispeech/lhotse", 38, 38, None),
        ("lhotse/mini_librispeech/lhotse-b/supervisions.jsonl.gz", 38, 38, None),
        ("lhotse/ami/cuts.json", 2, 2, 4.36),
        ("lhotse/ami/ES2011a_sups.jsonl.gz", 348, 4, None),
        ("lhotse/libri/audio.json", 1, 0, None),
        ("lhotse/libri/cuts.json", 1, 1, 10),
        ("lhotse/libri/cuts_multi.json", 1, 0, 10),
        ("lhotse/libri/cuts_no_feats.json", 1, 0, 10),
        ("lhotse/libri/cuts_no_recording.json", 1, 0, 10),
        ("speechbrain/ASR_train.csv", 2, 1, None),
        ("speechbrain/ASR_test_librispeech_clean.csv", 16, None, None),
        ("speechbrain/dev-clean.csv", 99, 4, None),
    ],
)
def test_manifests_load_without_their_audio(earwitness, test_data, path, utterances, speakers, last_end):
    earwitness("ingest", "corpus", test_data / "manifests" / path, "--corpus", "c")
    found = one(
        earwitness, "SELECT count(*), count(DISTINCT speaker), max(end_s), bool_or(has_audio) FROM utterances"
    )
    assert found == (utterances, found[1] if speakers is None else speakers, last_end or found[2], False)


def test_voxceleb_trial_list(earwitness, test_data):
    file = test_data / "manifests/voxceleb1/voxceleb1_veri_test_fixed.txt"
    lines = file.read_text().splitlines()
    assert len(lines) == 37_611
    earwitness("ingest", "trials", file, "--study", "s", "--pattern", r"(?P<speaker>id\d+)/")
    expected = (len(set(lines)), sum(line[0] == "1" for line in set(lines)))
    assert one(earwitness, "SELECT count(*), count(*) FILTER (truth = 'same') FROM trials") == expected


def test_voxsrc_scores(earwitness, test_data):
    earwitness("ingest", "trials", test_data / "scores/voxsrc2021/trials.txt", "--study", "s")
    earwitness(
        "ingest", "scores", test_data / "scores/voxsrc2021/scores.txt", "--study", "s", "--system", "y"
    )
    found = one(earwitness, "SELECT eer, eer_hull, min_dcf FROM system_performance")
    assert found == (approx(0.05177, abs=5e-6), approx(0.05161, abs=5e-6), approx(0.2928, abs=5e-5))


def test_voiceprivacy_scores(earwitness, test_data):
    folder = test_data / "scores/voiceprivacy2020"
    earwitness("ingest", "trials", folder / "trials_f", "--study", "s")
    for name, (hull, cllr, least) in {
        "ASV-libri_test_enrolls-libri_test_trials_f": (0.07165, 26.793, 0.184),
        "ASV-libri_test_enrolls-libri_test_trials_f_anon": (0.46017, 151.052, 0.993),
        "ASV-libri_test_enrolls_anon-libri_test_trials_f_anon": (0.30943, 15.787, 0.830),
    }.items():
        earwitness(
            "ingest", "scores", folder / name / "scores", "--study", "s", "--system", name, "--scale", "llr"
        )
        found = one(
            earwitness, f"SELECT eer_hull, cllr, min_cllr FROM system_performance WHERE system = '{name}'"
        )
        assert found == (approx(hull, abs=5e-6), approx(cllr, abs=5e-4), approx(least, abs=5e-4))


@pytest.mark.parametrize("vectors", ["*.ark", "xvector.scp"])
def test_from_kaldi_archives_to_the_published_error_rates(earwitness, test_data, vectors):
    root = test_data / "embeddings/voiceprivacy2020"
    enrols, tests = root / "xvect_libri_test_enrolls", root / "xvect_libri_test_trials_f"
    load = ("ingest", "embeddings", "--corpus", "libri", "--model", "x")
    earwitness("ingest", "corpus", root, "--corpus", "libri")
    assert "stored 734," in earwitness(*load, *tests.glob(vectors.replace("*", "xvector.*"))).out
    enrolments = enrols / ("spk_xvector.ark" if "ark" in vectors else "spk_xvector.scp")
    assert "Add --enrolments" in earwitness(*load, enrolments, fails=True).err
    earwitness(*load, enrolments, "--enrolments")
    earwitness("ingest", "trials", tests / "meta/trials", "--study", "s", "--corpus", "libri")
    earwitness("score", "--study", "s", "--model", "x")
    found = one(earwitness, "SELECT eer_hull, min_cllr FROM system_performance")
    assert found == (approx(0.1013, abs=5e-5), approx(0.354056, abs=5e-7))


@pytest.mark.parametrize("file", ["vctk-x-vector.txt", "vctk-lde-3.txt"])
def test_text_archives(earwitness, test_data, file):
    path = test_data / "embeddings/vctk" / file
    earwitness("ingest", "speakers", test_data / "manifests/vctk/speaker-info.txt", "--corpus", "c")
    options = ("--corpus", "c", "--model", "m", "--enrolments", "--add-unknown")
    assert "vectors: stored 107," in earwitness("ingest", "embeddings", path, *options).out
    assert one(earwitness, "SELECT dimensions FROM models") == (
        len(path.read_text().split("\n")[0].split()) - 3,
    )


# These studies are about other things, so their answers are read as labels, to test the layout alone.
@pytest.mark.parametrize(
    ("files", "mapping", "listeners", "answers", "first_ms"),
    [
        ("gorilla/*1.csv", 'columns = { trial = "hcs1", group = "Response" }', 3, 18, 2906.1),
        (
            "gorilla/*2.csv",
            'columns = { trial = "word_1", group = "Response" }\nkeep.Display = "Trials*"',
            3,
            108,
            None,
        ),
        (
            "gorilla/*2.csv",
            'columns = { trial = "word_1", group = "Response" }\nkeep.Display = "Practice"',
            3,
            6,
            None,
        ),
        (
            "jspsych/pilot*",
            'columns = { trial = "stimulus", group = "response" }\nkeep.spk = "*"',
            3,
            864,  # six of them timeouts
            None,
        ),
        (
            "jspsych/*button*",
            'columns = { trial = "stimulus", group = "response" }\nkeep.stimulus = "*.mp3"',
            1,
            3,
            2171.3,
        ),
        (
            "psychopy/*.csv",
            'columns = { trial = "test", response = "Partz_no_partm.keys" }\n'
            'answers = { same = "z", different = "m" }',
            1,
            96,
            3244.3,
        ),
        ("praat/*.tsv", 'columns.trial = "stimulus"\nanswers = { 1 = "A", 2 = "B" }', 2, 236, 9420.136),
        ("qualtrics/*.csv", 'columns = { trial = { value = 1 }, rating = "Q5_1" }', 18, 18, None),
        (
            "qualtrics/*.csv",
            'unfinished = true\ncolumns = { trial = { value = 1 }, rating = "Q5_1" }',
            22,
            22,
            None,
        ),
    ],
)
def test_presets_find_listeners_answers_and_times(
    tmp_path, test_data, files, mapping, listeners, answers, first_ms
):
    (tmp_path / "m.toml").write_text(f'platform = "{files.partition("/")[0]}"\n{mapping}')
    frame = read_standard(sorted((test_data / "exports").glob(files)), "responses", tmp_path / "m.toml").frame
    assert (frame["listener"].n_unique(), frame.height) == (listeners, answers)
    if first_ms:
        assert frame["rt_ms"][0] == approx(first_ms, abs=1e-3)


def test_inspect_prints_a_valid_mapping_for_every_export(earwitness, test_data, tmp_path):
    for file in (test_data / "exports").glob("*/*.*"):
        (tmp_path / "m.toml").write_text(earwitness("inspect", file).out, encoding="utf-8")
        assert read_mapping(tmp_path / "m.toml").platform == file.parent.name
