"""A small simulated corpus with known vectors, for the tests of scoring, twins and designs."""

import numpy as np
import polars as pl
import soundfile

from earwitness.ingest.audio.decoding import probe
from earwitness.store import schema
from earwitness.store.folder import Store
from earwitness.store.vectors import put_vectors

SPEAKERS, EACH, WIDTH, RATE = 24, 5, 32, 8000
TWINS = [("s00", "s02"), ("s01", "s03")]
KEYS = [f"s{speaker:02}/u{take}" for speaker in range(SPEAKERS) for take in range(EACH)]


def simulate_vectors():
    """Speakers far apart, but for two pairs of twins. Even speakers are female."""
    random = np.random.default_rng(0)
    means = random.normal(size=(SPEAKERS, WIDTH))
    means[2:4] = means[:2] + 0.45 * random.normal(size=(2, WIDTH))
    vectors = np.repeat(means, EACH, axis=0) + 0.25 * random.normal(size=(len(KEYS), WIDTH))
    return dict(zip(KEYS, vectors.astype(np.float32), strict=True))


VECTORS = simulate_vectors()


def cosine(a, b):
    a, b = (np.asarray(VECTORS[each] if isinstance(each, str) else each, float) for each in (a, b))
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def write_audio(path, number):
    """A hum of 1.5 s between silences, whose pitch tells the speaker. Takes differ in level."""
    speaker, take = divmod(number, EACH)
    hum = 0.6 / (1 + 4 * take) * np.sin(2 * np.pi * (100 + 10 * speaker) * np.arange(RATE * 3 // 2) / RATE)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.pad(hum, (RATE, RATE // 2)), RATE)
    return {"path": str(path), **vars(probe(path))}


def speaker_by_ear(file):
    """The simulated speakers hum at 100 Hz, 110 Hz and so on."""
    samples, rate = soundfile.read(file)
    return round((np.abs(np.fft.rfft(samples, rate * 4)).argmax() / 4 - 100) / 10)


def load_voices(folder, *, corpus="voices", audio=None, without=(), vectors=VECTORS):
    """Store the corpus with the vectors of model `sim`. Its first 12 speakers have split=test."""
    numbers = np.arange(len(KEYS))
    with Store.open(folder, create=True).batch("simulate") as batch, batch.transaction() as tx:
        corpus_id = tx.put(schema.corpus, {"name": corpus}).id
        speakers = pl.DataFrame({"n": range(SPEAKERS)}).with_columns(
            corpus_id=corpus_id,
            key="s" + pl.col("n").cast(pl.String).str.zfill(2),
            sex=(pl.col("n") % 2).replace_strict({0: "f", 1: "m"}),
            age=20 + pl.col("n"),
        )
        speakers = tx.put(schema.speaker, speakers).frame
        split = pl.when(pl.col("n") < 12).then(pl.lit("test")).otherwise(pl.lit("train"))
        tx.put(schema.speaker_attribute, speakers.select(speaker_id="id", name=pl.lit("split"), value=split))
        rows = pl.DataFrame(
            {"key": KEYS, "speaker_id": speakers["id"].gather(numbers // EACH), "text": numbers % EACH}
        ).with_columns(corpus_id=corpus_id)
        if audio:
            files = pl.DataFrame([write_audio(audio / f"{key}.wav", n) for n, key in enumerate(KEYS)])
            recordings = tx.put(schema.recording, files.with_columns(corpus_id=corpus_id)).frame
            rows = rows.with_columns(recording_id=recordings["id"], start_s=0.0, end_s=3.0)
        rows = tx.put(schema.utterance, rows).frame.rename({"id": "utterance_id"})
        measured = {
            "snr": 10.0 * (numbers % EACH),
            "f0_median": 100.0 + 10 * (numbers // EACH),
            "syllable_rate": 4.0,
        }
        for name, values in measured.items():
            tx.put(
                schema.measurement,
                rows.select("utterance_id", name=pl.lit(name), method=pl.lit("earwitness"), value=values),
            )
        model = {
            "name": "sim",
            "family": "imported",
            "source": "simulated",
            "precision": "float32",
            "dimensions": WIDTH,
        }
        model["id"] = tx.put(schema.model, model).id
        rows = rows.filter(~pl.col("key").is_in(list(without)))
        put_vectors(tx, model, rows.select("utterance_id"), np.array([vectors[key] for key in rows["key"]]))


def add_enrolment(folder, key, members):
    with Store.open(folder).batch("simulate") as batch, batch.transaction() as tx:
        rows = tx.read(schema.utterance, key=members)
        enrolment = {
            "key": key,
            "kind": "enrolment",
            **rows.select("corpus_id", "speaker_id").row(0, named=True),
        }
        enrolment_id = tx.put(schema.utterance, enrolment).id
        tx.put(schema.enrolment_member, rows.select(utterance_id="id", enrolment_id=enrolment_id))
