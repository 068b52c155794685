"""`measure` on speechocean762, against Praat through Parselmouth.

Both sides are whole processes. Praat finds only F0 and formants (Burg, five to 5,500 Hz), every 10 ms,
while `measure` also finds net speech, syllable rate and SNR, stores them and publishes. It fits formants
in every second voiced frame. Praat runs as one script, which is how it is used, and then as a process
per core. Looking up Praat's formants frame by frame from Python is slow, so they are taken as a matrix.
"""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from harness import Comparison, earwitness, provided, timed
from numpy.typing import NDArray

NAMES = ("f0_median", "f1_mean", "f2_mean", "f3_mean")


def compare(scratch: Path) -> Iterator[Comparison]:
    from earwitness.store import schema
    from earwitness.store.folder import Store

    store = scratch / "store"
    earwitness(store, "ingest", "corpus", _corpus(), "--corpus", "c")
    ours, _ = timed(lambda: earwitness(store, "measure", "--corpus", "c"))
    with Store.open(store).reading() as reader:
        ids = dict(reader.read(schema.utterance, ["key", "id"]).iter_rows())
        rows = reader.read(schema.measurement, ["utterance_id", "name", "value"]).iter_rows()
    values = {(utterance, name): value for utterance, name, value in rows}
    found = np.array([[values[ids[path.stem], name] for name in NAMES] for path in _files()])

    for way in ("one script", "a process per core"):
        command = [sys.executable, __file__, scratch / "praat.npy", way]
        theirs, _ = timed(lambda command=command: subprocess.run(command, check=True))
        agreement = _agreement(found, np.load(scratch / "praat.npy"))
        yield Comparison("`measure`", f"Praat, {way}", ours, theirs, 4, agreement)


def _corpus() -> Path:
    return provided("EARWITNESS_TEST_DATA") / "speech/speechocean762"


def _files() -> list[Path]:
    return sorted(_corpus().rglob("*.flac"))


def _agreement(found: NDArray[np.float64], praat: NDArray[np.float64]) -> str:
    f0 = (np.abs(found / praat - 1)[:, 0] <= 0.05).mean()
    ours, theirs = (table.reshape(-1, 5, len(NAMES)).mean(axis=1)[:, 1:] for table in (found, praat))
    formants = (np.abs(ours / theirs - 1) <= 0.1).all(axis=1).mean()
    summary = f"F0 within 5% for {f0:.1%} of utterances; F1 to F3 within 10% for {formants:.1%} of speakers"
    if f0 < 0.95 or formants < 0.9:
        raise AssertionError(summary)
    return summary


def _praat(path: Path) -> list[float]:
    import parselmouth

    sound = parselmouth.Sound(str(path))
    pitch, formants = sound.to_pitch(0.01), sound.to_formant_burg(0.01, 5, 5500)
    f0 = pitch.selected_array["frequency"]
    voiced = np.interp(formants.xs(), pitch.xs(), f0 > 0) > 0.5
    tracks = (parselmouth.praat.call(formants, "To Matrix", n).values[0, voiced] for n in (1, 2, 3))
    return [np.median(f0[f0 > 0]), *(track[track > 0].mean() for track in tracks)]


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        results = map(_praat, _files()) if sys.argv[2] == "one script" else pool.map(_praat, _files())
        np.save(sys.argv[1], list(results))
