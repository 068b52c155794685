"""`embed` on speechocean762's `test` speakers, against a loop that calls each model's own library.

Both sides are processes with all cores, timed from when the model is loaded until they exit with their
vectors stored. The ratio of the whole processes is given too. Nothing was tuned on these speakers.

- On the CPU a library takes a file at a time, since padding is slower there and changes the vectors.
- The AVX2 row is emulated, by holding oneDNN, MKL and torch to those instructions on both sides.
- wav2vec 2.0 runs all its layers. The ONNX model has the shape of WeSpeaker's ResNet34, with random weights.
- On a GPU, SpeechBrain gets length-sorted batches from loader workers, with its default TF32, and the
  corpus is listed many times over. Padding changes its vectors there, so the reference is the CPU's.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from embed_loops import LOADED, WAV2VEC, write_resnet
from harness import Comparison, Unavailable, earwitness, provided
from numpy.typing import NDArray

GPU_COPIES = 80
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
#: The aim for each precision, and the least cosine with SpeechBrain's vectors.
PRECISIONS = {"float32": (2.2, 0.9999), "bf16": (3.2, 0.9999), "int8": (4, 0.995)}


@dataclass(frozen=True)
class Run:
    vectors: NDArray[np.float32]
    working: float
    whole: float


class Corpus:
    """Files that both sides embed, with these variables in their environment."""

    def __init__(self, folder: Path, files: Sequence[Path], variables: Mapping[str, str] = {}) -> None:
        self._folder = folder
        self._environment = {k: v for k, v in os.environ.items() if "NUM_THREADS" not in k} | dict(variables)
        folder.mkdir()
        rows = [f"{number:06}\t{path.parent.name}\t{path}" for number, path in enumerate(files)]
        (folder / "corpus.tsv").write_text("\n".join(["utterance\tspeaker\tpath", *rows]))
        earwitness(folder / "store", "ingest", "corpus", folder / "corpus.tsv", "--corpus", "c")

    def theirs(self, library: str, model: object, device: str = "cpu") -> Run:
        seconds = self._timed(
            Path(__file__).with_name("embed_loops.py"), library, model, device, self._folder
        )
        return Run(np.load(self._folder / "theirs.npy"), *seconds)

    def ours(self, model: object, *options: str, device: str = "cpu") -> Run:
        from earwitness.store import schema
        from earwitness.store.folder import Store
        from earwitness.store.vectors import read_vectors

        command = ("-m", "earwitness.cli", "--store", self._folder / "store", "embed", "--corpus", "c")
        seconds = self._timed(*command, "--model", model, "--device", device, *options)
        with Store.open(self._folder / "store").reading() as reader:
            ids = reader.read(schema.utterance, ["id", "key"]).sort("key")["id"]
            latest = reader.read(schema.model).sort("id").row(-1, named=True)
            return Run(read_vectors(reader, latest, ids)[1], *seconds)

    def _timed(self, *arguments: object) -> tuple[float, float]:
        command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=self._environment
        ) as process:
            said = {line: time.perf_counter() for line in process.stderr or ()}
        end = time.perf_counter()
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{''.join(said)}")
        (loaded,) = (when for line, when in said.items() if line.startswith(LOADED))
        return end - loaded, end - start


def compare(scratch: Path) -> Iterator[Comparison]:
    import torch

    from earwitness.ingest.models.networks.device import has_bf16

    root, ecapa = (
        provided("EARWITNESS_TEST_DATA") / "speech/speechocean762",
        provided("EARWITNESS_TEST_ECAPA"),
    )
    files = [root / line.split()[1] for line in (root / "test/wav.scp").read_text().splitlines()]

    corpus = Corpus(scratch / "ecapa", files)
    exact = corpus.theirs("speechbrain", ecapa)
    for precision, (aim, least) in PRECISIONS.items():
        if precision != "bf16" or has_bf16(torch.device("cpu")):
            ours = corpus.ours(ecapa, "--precision", precision)
            yield _row(f"ECAPA, {precision}", "SpeechBrain", ours, exact, aim, least)

    corpus = Corpus(scratch / "avx2", files[::4], AVX2)
    yield _row(
        "ECAPA, AVX2 emulated", "SpeechBrain", corpus.ours(ecapa), corpus.theirs("speechbrain", ecapa), 1.5
    )

    corpus = Corpus(scratch / "wav2vec", files[::6])
    ours = corpus.ours(WAV2VEC, "--layer", "12")
    yield _row("wav2vec 2.0 base", "transformers", ours, corpus.theirs("transformers", WAV2VEC), 1.3)

    corpus, resnet = Corpus(scratch / "onnx", files[::3]), write_resnet(scratch / "resnet.onnx")
    ours = corpus.ours(resnet, "--front-end", "wespeaker")
    yield _row("ONNX ResNet34", "ONNX Runtime", ours, corpus.theirs("onnxruntime", resnet), 1.3)

    if not torch.cuda.is_available():
        raise Unavailable("the CUDA rows need a GPU")
    corpus = Corpus(scratch / "gpu", files * GPU_COPIES)
    batched = corpus.theirs("speechbrain", ecapa, "cuda:0")
    batched = Run(np.tile(exact.vectors, (GPU_COPIES, 1)), batched.working, batched.whole)
    for precision in ("float32", "tf32", "bf16"):
        ours = corpus.ours(ecapa, "--precision", precision, device="cuda")
        yield _row(f"ECAPA, {torch.cuda.get_device_name()}, {precision}", "SpeechBrain", ours, batched, 3)


def _row(work: str, library: str, ours: Run, theirs: Run, aim: float, least: float = 0.9999) -> Comparison:
    a, b = (run.vectors.astype(np.float64) for run in (ours, theirs))
    lowest = ((a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min()
    if not lowest >= least:
        raise AssertionError(f"{work}: a vector has cosine {lowest} with that of {library}")
    notes = f"cosine ≥ {np.floor(lowest * 1e6) / 1e6:.6f}; {theirs.whole / ours.whole:.2f}× with start-up"
    return Comparison(f"`embed`, {work}, {len(a)} files", library, ours.working, theirs.working, aim, notes)
