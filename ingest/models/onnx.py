"""Speaker models in ONNX's format that take a filterbank, as WeSpeaker and 3D-Speaker export them."""

import hashlib
import logging
import os
import re
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...store.errors import UserError
from ...store.reader import Reader
from .encoder import CannotLoad, Clip, Family, ModelSpec, Vectors, first_line, loading
from .filterbank import BINS, FRONT_ENDS, RATE
from .hub import HUB_ID, fetch

log = logging.getLogger(__name__)

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this as it is imported.

#: Each toolkit's name for the input of the models that it exports.
INPUTS = {"feats": "wespeaker", "feature": "3d-speaker"}
#: Fewer frames would leave a ResNet or a TDNN only one, of which pooling cannot take a deviation.
LEAST_FRAMES = 16
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class Exported:
    """An `Encoder`. It takes a clip at a time, since these networks would pool over any padding."""

    rate = RATE
    features = "Kaldi filterbank"

    def __init__(self, spec: ModelSpec) -> None:
        import onnx

        with loading():
            path = _file(spec.source)
            # This takes in weights from other files, and refuses any outside the model's folder.
            model = onnx.load(path).SerializeToString()
            self._session, self.device = _session(model, path.parent, spec)
            self._turn = nullcontext() if self.device == "cpu" else threading.Lock()
            self._input = _checked_input(self._session)
            self.dimensions = self._width()
        self.weights_hash = hashlib.sha256(model).hexdigest()
        self._filterbank = FRONT_ENDS[_front_end(self._session, spec)]

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        filterbanks = [self._filterbank(clip.samples) for clip in clips]
        try:
            return np.concatenate([self._run(frames) for frames in filterbanks])
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise UserError(
                f"The model failed on {self.device} ({first_line(error)}). Run the command again to go on, "
                "if need be with fewer --jobs or another --device."
            ) from None

    def _run(self, frames: NDArray[np.float32]) -> Vectors:
        frames = np.resize(frames, (1, max(len(frames), LEAST_FRAMES), BINS))
        with self._turn:
            return self._session.run(None, {self._input: frames})[0]

    def _width(self) -> int:
        shape = self._run(np.random.default_rng(0).standard_normal((50, BINS), np.float32)).shape
        if len(shape) != 2 or shape[0] != 1:
            raise CannotLoad(f"it must give one vector for a clip, and gives an array of shape {shape}")
        return shape[1]


def _file(source: str) -> Path:
    if not Path(source).is_absolute():
        owner, name, file = source.split("/", 2)
        return fetch(f"{owner}/{name}", file).resolve()
    if not Path(source).is_file():
        raise CannotLoad("the file is gone; give its new place as --model, with the same --name")
    return Path(source)


def _session(model: bytes, folder: Path, spec: ModelSpec) -> tuple[Any, str]:
    """A session and its device. No library of custom operators is registered, so a model runs no code."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A thread per core is quicker than all cores on each layer.
    options.log_severity_level = 4  # Errors are raised, and need not be printed too.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))

    def on(*providers: Any) -> Any:
        return onnxruntime.InferenceSession(
            model, options, providers=providers, enable_fallback=False, read_config_from_model=False
        )

    trouble = "it needs the package onnxruntime-gpu in place of onnxruntime"
    if spec.device != "cpu" and CUDA in onnxruntime.get_available_providers():
        index = int(spec.device.partition(":")[2] or 0)
        # By default, ONNX Runtime uses TF32, and times every way to convolve at each new length of clip.
        settings = {"use_tf32": int(spec.precision == "tf32"), "cudnn_conv_algo_search": "HEURISTIC"}
        try:
            onnxruntime.preload_dlls()  # which finds the CUDA libraries that pip installed
            session = on((CUDA, {"device_id": index, **settings}), CPU)
            if CUDA in session.get_providers():
                return session, f"cuda:{index}"
            trouble = "ONNX Runtime cannot load CUDA's libraries"
        except Exception as error:
            trouble = first_line(error)
        if spec.device == "auto":
            log.warning(f"Warning: no GPU can be used ({trouble}).")
    if spec.device.startswith("cuda"):
        raise UserError(f"The device {spec.device} cannot be used ({trouble}). Use --device cpu.")
    if spec.precision == "tf32":
        raise UserError("--precision tf32 is for GPUs, and does not run on cpu.")
    return on(CPU), "cpu"


def _checked_input(session: Any) -> str:
    inputs, outputs = session.get_inputs(), session.get_outputs()
    # A length that can vary has a name or None in place of a number.
    fixed = [[size if isinstance(size, int) else None for size in given.shape[1:]] for given in inputs]
    if fixed != [[None, BINS]] or len(outputs) != 1:
        raise CannotLoad(
            f"it must take one input of shape [batch, frames, {BINS}] and give one output, but takes "
            f"{', '.join(f'{given.name} {given.shape}' for given in inputs)} and gives {len(outputs)}"
        )
    if (rate := session.get_modelmeta().custom_metadata_map.get("sample_rate", str(RATE))) != str(RATE):
        raise CannotLoad(f"it is made for {rate} Hz, and the front ends for {RATE} Hz")
    return inputs[0].name


def _front_end(session: Any, spec: ModelSpec) -> str:
    """The user must name it, because a wrong one gives plausible vectors, and a file only hints at it."""
    stated = session.get_modelmeta().custom_metadata_map.get("framework")  # as sherpa-onnx's copies do
    likely = stated if stated in FRONT_ENDS else INPUTS.get(session.get_inputs()[0].name)
    hint = f"{spec.source} looks like an export of {likely}."
    if not spec.front_end:
        raise UserError(
            f"Say which toolkit trained this model, with --front-end {' or '.join(FRONT_ENDS)}. The wrong "
            f"one gives worse vectors and no error. {hint if likely else ''}".strip()
        )
    if likely not in (None, spec.front_end):
        log.warning(f"Warning: {hint} Check that {spec.front_end} trained it.")
    return spec.front_end


def _recognise(_: Reader, model: str) -> tuple[ModelSpec, str] | None:
    path = Path(model).expanduser()
    if path.suffix.lower() != ".onnx":
        return None
    if path.is_file():
        return ModelSpec("onnx", str(path.resolve())), path.stem
    if re.fullmatch(rf"{HUB_ID}(/\w[\w.+-]*)+", model) and not path.parent.is_dir():
        return ModelSpec("onnx", model), path.stem
    raise CannotLoad("there is no such file")


FAMILY = Family(
    "onnx",
    takes="an .onnx file, here or on the hub as OWNER/NAME/FILE.onnx",
    load=Exported,
    recognise=_recognise,
    libraries=("onnx", "onnxruntime", "huggingface_hub"),
    extra="onnx",
    precisions=("float32", "tf32"),
    options=("--front-end",),
)
