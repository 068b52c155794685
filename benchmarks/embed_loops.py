"""The other side of `embed.py`: each library's plain loop. Its arguments are LIBRARY MODEL DEVICE FOLDER."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

#: What both sides say once the model is loaded.
LOADED = "Embedding on"
WAV2VEC = "facebook/wav2vec2-base-960h"
GPU_BATCH = 64


def speechbrain(source: str, device: str, paths: list[str]) -> NDArray[np.float32]:
    import torch
    from speechbrain.inference.classifiers import EncoderClassifier

    model = EncoderClassifier.from_hparams(
        source, overrides={"pretrained_path": source}, run_opts={"device": device}
    )
    print(LOADED, device, file=sys.stderr)
    order = list(range(len(paths)))
    options: dict[str, Any] = {"batch_size": 1}
    if device != "cpu":
        order.sort(key=lambda index: soundfile.info(paths[index]).frames)
        options = {"batch_size": GPU_BATCH, "num_workers": min(8, os.cpu_count() or 1), "pin_memory": True}
    loader = torch.utils.data.DataLoader([paths[index] for index in order], collate_fn=_padded, **options)
    with torch.inference_mode():
        vectors = torch.cat([model.encode_batch(*batch)[:, 0] for batch in loader]).cpu().numpy()
    return vectors[np.argsort(order)]


def transformers(source: str, device: str, paths: list[str]) -> NDArray[np.float32]:
    import torch
    from transformers import AutoFeatureExtractor, AutoModel

    model, front = AutoModel.from_pretrained(source), AutoFeatureExtractor.from_pretrained(source)
    print("", f"{LOADED} {device}", sep="\n", file=sys.stderr)
    with torch.inference_mode():
        inputs = (front(_read(path), sampling_rate=16000, return_tensors="pt") for path in paths)
        return torch.cat([model(**given).last_hidden_state.mean(dim=1) for given in inputs]).numpy()


def onnxruntime(source: str, device: str, paths: list[str]) -> NDArray[np.float32]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import torch
    from onnxruntime import InferenceSession
    from torchaudio.compliance.kaldi import fbank

    # torch's idle threads would otherwise compete with ONNX Runtime's for the cores.
    torch.set_num_threads(1)
    session, vectors = InferenceSession(source), []
    print(LOADED, device, file=sys.stderr)
    for path in paths:
        frames = fbank(torch.from_numpy(_read(path))[None] * 2**15, num_mel_bins=80, window_type="hamming")
        vectors.append(session.run(None, {"feats": (frames - frames.mean(dim=0))[None].numpy()})[0])
    return np.concatenate(vectors)


def write_resnet(path: Path) -> Path:
    """The layers of WeSpeaker's ResNet34, with random weights and batch normalisation folded in."""
    import onnx

    rng, lines, tensors = np.random.default_rng(0), [], []

    def apply(operator: str, *inputs: str) -> str:
        lines.append(f"v{len(lines)} = {operator}({', '.join(inputs)})")
        return f"v{len(lines) - 1}"

    def weights(*shape: int) -> str:
        values = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        tensors.append(onnx.numpy_helper.from_array(values, f"w{len(tensors)}"))
        return tensors[-1].name

    def convolve(x: str, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> str:
        operator = f"Conv<strides = {[stride] * 2}, pads = {[size // 2] * 4}>"
        return apply(operator, x, weights(outputs, inputs, size, size), weights(outputs))

    image = apply(
        "Unsqueeze", apply("Transpose<perm = [0, 2, 1]>", "feats"), apply("Constant<value_ints = [1]>")
    )
    x, width = apply("Relu", convolve(image, 1, 32)), 32
    for channels in [32] * 3 + [64] * 4 + [128] * 6 + [256] * 3:
        stride = channels // width
        y = convolve(apply("Relu", convolve(x, width, channels, 3, stride)), channels, channels)
        shortcut = x if stride == 1 else convolve(x, width, channels, 1, stride)
        x, width = apply("Relu", apply("Add", y, shortcut)), channels
    mean = apply("ReduceMean<axes = [3]>", x)
    centred = apply("Sub", x, mean)
    deviation = apply("Sqrt", apply("ReduceMean<axes = [3]>", apply("Mul", centred, centred)))
    pooled = apply("Flatten", apply("Concat<axis = 1>", mean, deviation))
    lines.append(f"embs = Gemm<transB = 1>({pooled}, {weights(256, 5120)})")
    header = '<ir_version: 8, opset_import: ["" : 14]> resnet (float[B, T, 80] feats) => (float[B, 256] embs)'
    model = onnx.parser.parse_model(f"{header} {{ {' '.join(lines)} }}")
    model.graph.initializer.extend(tensors)
    onnx.save(model, path)
    return path


def _read(path: str) -> NDArray[np.float32]:
    return soundfile.read(path, dtype="float32")[0]


def _padded(paths: list[str]) -> tuple[Any, Any]:
    import torch

    waves = [torch.from_numpy(_read(path)) for path in paths]
    batch = torch.nn.utils.rnn.pad_sequence(waves, batch_first=True)
    return batch, torch.tensor([len(wave) / batch.shape[1] for wave in waves])


if __name__ == "__main__":
    library, source, device, folder = sys.argv[1:]
    paths = [line.split("\t")[2] for line in Path(folder, "corpus.tsv").read_text().splitlines()[1:]]
    loop = {loop.__name__: loop for loop in (speechbrain, transformers, onnxruntime)}[library]
    np.save(Path(folder, "theirs.npy"), loop(source, device, paths))
    os._exit(0)  # as earwitness does, without the time to free every object
