"""`embed` with ECAPA on speechocean762, against a script that calls SpeechBrain itself.

Both sides are whole processes, from start-up and files to stored vectors, with all cores. On the CPU,
SpeechBrain takes a file at a time, since padded batches are slower there. On a GPU it gets length-sorted
batches of 64 from loader workers, with its default TF32, and the corpus is listed 40 times so that
start-up is not the whole cost. Padding changes its vectors there, so the reference is always the CPU's.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import soundfile
from harness import Comparison, Unavailable, earwitness, provided, timed
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

GPU_COPIES = 40
GPU_BATCH = 64


def compare(scratch: Path) -> Iterator[Comparison]:
    files = sorted((provided("EARWITNESS_TEST_DATA") / "speech/speechocean762").rglob("*.flac"))
    store = _ingest(scratch / "cpu", files)
    theirs, expected = timed(lambda: _run_speechbrain(scratch / "cpu", "cpu"))
    for precision, target, least in (("float32", 1.6, 0.9999), ("int8", 2, 0.995)):
        ours, found = _embed(store, "cpu", precision)
        our_eer, their_eer = (_eer(vectors, files) for vectors in (found, expected))
        if abs(our_eer - their_eer) > 0.001:
            raise AssertionError(f"The EERs differ: {our_eer} and {their_eer}")
        agreement = f"{_agreement(found, expected, least)}; EER {our_eer:.4f} against {their_eer:.4f}"
        work = f"`embed`, ECAPA, CPU, {precision}"
        yield Comparison(work, "SpeechBrain, a file at a time", ours, theirs, target, agreement)

    import torch

    if not torch.cuda.is_available():
        raise Unavailable("the CUDA rows need a GPU")
    store = _ingest(scratch / "gpu", files * GPU_COPIES)
    theirs, _ = timed(lambda: _run_speechbrain(scratch / "gpu", "cuda:0"))
    for precision in ("float32", "tf32"):
        ours, found = _embed(store, "cuda", precision)
        agreement = _agreement(found, np.tile(expected, (GPU_COPIES, 1)), 0.9999)
        work = f"`embed`, ECAPA, {torch.cuda.get_device_name()}, {precision}"
        yield Comparison(work, "SpeechBrain, in sorted batches", ours, theirs, 3, agreement)


def _ingest(folder: Path, files: list[Path]) -> Path:
    folder.mkdir()
    rows = [f"{number:06}\t{path.parent.name}\t{path}" for number, path in enumerate(files)]
    (folder / "corpus.tsv").write_text("\n".join(["utterance\tspeaker\tpath", *rows]))
    earwitness(folder / "store", "ingest", "corpus", folder / "corpus.tsv", "--corpus", "c")
    return folder / "store"


def _embed(store: Path, device: str, precision: str) -> tuple[float, NDArray[np.float32]]:
    from earwitness.store import schema
    from earwitness.store.folder import Store
    from earwitness.store.vectors import read_vectors

    options = ("--model", provided("EARWITNESS_TEST_ECAPA"), "--device", device, "--precision", precision)
    seconds, _ = timed(lambda: earwitness(store, "embed", "--corpus", "c", "--name", precision, *options))
    with Store.open(store).reading() as reader:
        ids = reader.read(schema.utterance, ["id", "key"]).sort("key")["id"]
        return seconds, read_vectors(reader, reader.named(schema.model, precision), ids)[1]


def _agreement(found: NDArray[np.float32], expected: NDArray[np.float32], least: float) -> str:
    lowest = (_unit(found) * _unit(expected)).sum(axis=1).min()
    if not lowest >= least:
        raise AssertionError(f"A vector has cosine {lowest} with SpeechBrain's")
    return f"cosine ≥ {np.floor(lowest * 1e6) / 1e6:.6f}"


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    return vectors / np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)


def _eer(vectors: NDArray[np.float32], files: list[Path]) -> float:
    from sklearn.metrics import roc_curve

    speakers = np.array([path.parent.name for path in files])
    a, b = np.triu_indices(len(files), 1)
    false_alarms, hits, _ = roc_curve(speakers[a] == speakers[b], (_unit(vectors) @ _unit(vectors).T)[a, b])
    return float(np.interp(0, false_alarms + hits - 1, false_alarms))


def _run_speechbrain(folder: Path, device: str) -> NDArray[np.float32]:
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    subprocess.run([sys.executable, __file__, folder, device], check=True, env=environment)
    return np.load(folder / "speechbrain.npy")


def _padded(paths: list[str]) -> tuple["torch.Tensor", "torch.Tensor"]:
    import torch

    waves = [torch.from_numpy(soundfile.read(path, dtype="float32")[0]) for path in paths]
    batch = torch.nn.utils.rnn.pad_sequence(waves, batch_first=True)
    return batch, torch.tensor([len(wave) / batch.shape[1] for wave in waves])


def _speechbrain(folder: Path, device: str) -> None:
    import torch
    from speechbrain.inference.classifiers import EncoderClassifier

    source = str(provided("EARWITNESS_TEST_ECAPA"))
    model = EncoderClassifier.from_hparams(
        source, overrides={"pretrained_path": source}, run_opts={"device": device}
    )
    paths = [line.split("\t")[2] for line in (folder / "corpus.tsv").read_text().splitlines()[1:]]
    order = list(range(len(paths)))
    options: dict[str, Any] = {"batch_size": 1}
    if device != "cpu":
        order.sort(key=lambda index: soundfile.info(paths[index]).frames)
        options = {"batch_size": GPU_BATCH, "num_workers": min(8, os.cpu_count() or 1), "pin_memory": True}
    loader = torch.utils.data.DataLoader([paths[index] for index in order], collate_fn=_padded, **options)
    with torch.inference_mode():
        vectors = torch.cat([model.encode_batch(*batch)[:, 0] for batch in loader]).cpu().numpy()
    np.save(folder / "speechbrain.npy", vectors[np.argsort(order)])


if __name__ == "__main__":
    _speechbrain(Path(sys.argv[1]), sys.argv[2])
