"""SpeechBrain's pretrained speaker models, from the Hugging Face hub or a folder."""

import hashlib
import logging
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from ...store.errors import UserError, examples
from ...store.reader import Reader
from .encoder import Clip, Family, ModelSpec, Vectors, loading
from .hub import cached_first, folder_of, locate

log = logging.getLogger(__name__)

ECAPA, XVECTOR = "speechbrain/spkrec-ecapa-voxceleb", "speechbrain/spkrec-xvect-voxceleb"
#: A model's files can run code, so those that earwitness names are taken at a fixed commit.
REVISIONS = {
    ECAPA: "0f99f2d0ebe89ac095bcc5903c4dd8f72b367286",
    XVECTOR: "56895a2df401be4150a159f3a1c653f00051d477",
}

#: The least cosine with SpeechBrain's own vector of a test signal, for the packed pass to be used.
AGREEMENT = {"float32": 0.99999, "tf32": 0.9999, "bf16": 0.999, "int8": 0.98}


class Pretrained:
    """An `Encoder`. ECAPA takes the packed pass, and any other model SpeechBrain's own, a clip at a time."""

    def __init__(self, spec: ModelSpec) -> None:
        """Raises UserError if the model cannot be loaded, or cannot run at this precision on this device."""
        from .networks.device import choose_device, describe, explained
        from .networks.ecapa import PackedEcapa, can_pack

        device = choose_device(spec.device, spec.precision)
        self.device = describe(device)
        # Threads decode side by side, and take turns on a GPU.
        self._turn = threading.Lock() if device.type == "cuda" else nullcontext()
        self._packed: PackedEcapa | None = None
        with loading():
            self._model = _fetch(spec.source)
            front = self._model.mods.compute_features
            stated = getattr(self._model.hparams, "sample_rate", 16000)
            self.rate = int(getattr(getattr(front, "compute_STFT", None), "sample_rate", stated))
            sweep = np.arange(self.rate // 2) / self.rate
            probe = Clip(
                np.sign(np.sin(2 * np.pi * sweep * (100 + 100 * sweep))).astype(np.float32), self.rate / 2
            )
            (expected,) = self.encode([probe])
        self.dimensions = len(expected)
        self.features = type(front).__name__
        self.weights_hash = _weights_hash(self._model.mods.embedding_model)

        if can_pack(self._model.mods):
            with explained():
                self._packed = PackedEcapa(self._model.mods, device, spec.precision)
            (found,) = self.encode([probe])
            cosine = found @ expected / np.linalg.norm(found) / np.linalg.norm(expected)
            if cosine >= AGREEMENT[spec.precision]:
                return
            log.warning(f"The fast pass does not match this model (cosine {cosine:.5f}), and is not used.")
            self._packed = None
        if spec.precision in ("int8", "bf16"):
            raise UserError(
                f"--precision {spec.precision} is for ECAPA models, and does not suit {spec.source}."
            )
        self._model.device = str(device)
        with explained():
            for module in self._model.mods.values():
                module.to(device)

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        import torch

        from .networks.device import explained

        torch.set_num_threads(1)  # A thread per core is quicker than all cores on each product.
        with torch.inference_mode(), explained():
            if self._packed:
                return self._packed.encode([clip.samples for clip in clips], self._turn)
            with self._turn:
                # Padding would change the vectors.
                vectors = [self._model.encode_batch(torch.from_numpy(clip.samples)).ravel() for clip in clips]
                return torch.stack(vectors).float().cpu().numpy()


def _fetch(source: str) -> Any:
    """Without a `savedir`, SpeechBrain reads the files where they are, and makes no link or copy."""
    import torch
    from speechbrain.inference.classifiers import EncoderClassifier
    from speechbrain.utils.fetching import FetchConfig

    from .networks.xvector import without_noise

    is_folder = folder_of(source) is not None
    revision = REVISIONS.get(source)

    def load(online: bool) -> Any:
        # SpeechBrain's default, False, sends no token. With None, the hub's client finds the user's.
        how: dict[str, Any] = {"allow_network": online, "token": None, "revision": revision}
        return EncoderClassifier.from_hparams(
            source,
            # A published hyperparams.yaml points at the hub, even from a folder.
            overrides={"pretrained_path": source} if is_folder else {},
            overrides_must_match=False,
            run_opts={"device": "cpu"},
            fetch_config=FetchConfig(**how),
        )

    model = load(True) if is_folder else cached_first(load, source, revision, "hyperparams.yaml")
    if path := model.hparams.pretrainer.paths.get("embedding_model"):
        # SpeechBrain would only warn, and leave those layers random.
        wanted = dict(model.mods.embedding_model.named_parameters())
        if missing := sorted(wanted.keys() - torch.load(path, map_location="meta").keys()):
            raise ValueError(f"{Path(path).name} has no weights for {examples(missing)}")
    without_noise(model)
    return model


def _weights_hash(network: Any) -> str:
    digest = hashlib.sha256()
    for _, tensor in sorted(network.state_dict().items()):
        digest.update(tensor.contiguous().numpy().data)
    return digest.hexdigest()


def _recognise(_: Reader, model: str) -> tuple[ModelSpec, str] | None:
    source, name = locate(model)
    if source and (not Path(source).is_absolute() or Path(source, "hyperparams.yaml").is_file()):
        return ModelSpec("speechbrain", source), name
    return None


FAMILY = Family(
    "speechbrain",
    takes="ecapa, xvector, or a SpeechBrain model's hub id or folder (with its hyperparams.yaml)",
    load=Pretrained,
    built_in={"ecapa": ECAPA, "xvector": XVECTOR},
    recognise=_recognise,
    libraries=("torch", "speechbrain"),
    extra="embed",
    precisions=tuple(AGREEMENT),
)
