"""ECAPA-TDNN's forward pass over packed clips, built from a loaded SpeechBrain model.

It computes what SpeechBrain does for each clip alone. Activations are frames by channels, so every
convolution is a matrix product.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from speechbrain.lobes.features import Fbank
from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN, TDNNBlock
from speechbrain.processing.features import InputNormalization
from torch import Tensor

from ....analysis.acoustics.samples import Samples
from ..encoder import Vectors
from .device import lacks_memory
from .packing import Group, Packing, padded
from .products import Product, product

CPU_FRAMES = 1100  # enough for efficient products, and few enough for the cache
CPU_BAND = 512  # channels that are pooled at a time, so that they too stay in the cache
GPU_FRAMES = 40_000  # with their padding
#: A frame's activations at their peak are about six float32 copies of the widest layer: 74 kB in ECAPA.
BYTES_PER_CHANNEL = 6 * 4
SHARE_OF_FREE_MEMORY = 0.7
#: Slots are multiples of these frames, so that few shapes occur, and their kernels are reused.
CPU_GRANULE, GPU_GRANULE = 4, 32


def can_pack(modules: Any) -> bool:
    """Whether a SpeechBrain model is an ECAPA of the usual kind, whatever its sizes."""
    front, norm, network = modules.compute_features, modules.mean_var_norm, modules.embedding_model
    if (type(front), type(norm), type(network)) != (Fbank, InputNormalization, ECAPA_TDNN):
        return False
    layers = [layer for layer in network.modules() if isinstance(layer, TDNNBlock)]
    return (
        not (front.deltas or front.context or norm.std_norm)
        and norm.norm_type == "sentence"
        and network.asp.global_context
        and network.mfa.conv.conv.kernel_size == (1,)
        and all(block.shortcut is None for block in network.blocks[1:])
        and all(type(layer.activation) is torch.nn.ReLU and layer.conv.conv.groups == 1 for layer in layers)
    )


class PackedEcapa:
    """The pass for one device. `as_on_gpu` lays clips out as for a GPU, so that a CPU can test that."""

    def __init__(
        self, modules: Any, device: torch.device, precision: str = "float32", *, as_on_gpu: bool = False
    ) -> None:
        self._device = device
        self._wide = as_on_gpu or device.type == "cuda"
        network = modules.embedding_model
        network = network if device.type == "cpu" else deepcopy(network).to(device)
        self._stft, self._filters = (
            modules.compute_features.compute_STFT,
            modules.compute_features.compute_fbanks,
        )
        self._first = _Layer(network.blocks[0], precision)
        self._blocks = [_Block(block, precision) for block in network.blocks[1:]]
        self._aggregate = _rectified(network.mfa, precision)
        self._widest = network.mfa.conv.conv.out_channels
        self._pool = _Pooling(network, self._widest if self._wide else CPU_BAND)
        self._pack_frames = GPU_FRAMES if self._wide else CPU_FRAMES
        if device.type == "cuda":
            self.fit_into(torch.cuda.mem_get_info(device)[0])

    def fit_into(self, free_bytes: int) -> None:
        """Make packs smaller, if they would not fit in this much memory."""
        fitting = SHARE_OF_FREE_MEMORY * free_bytes / (BYTES_PER_CHANNEL * self._widest)
        self._pack_frames = min(self._pack_frames, int(fitting))

    def encode(self, clips: Sequence[Samples], turn: AbstractContextManager[Any]) -> Vectors:
        """A vector for each clip. `turn` is held while the device is in use.

        Running out of memory halves the packs from then on, and is raised only for a single clip.
        """
        frames = [1 + len(samples) // self._stft.hop_length for samples in clips]
        granule = GPU_GRANULE if self._wide else CPU_GRANULE
        slots = padded(frames, granule)
        vectors, done = [], 0
        while done < len(clips):
            # The first clip goes alone if it is longer than the limit.
            count = max(1, int(np.searchsorted(slots[done:].cumsum(), self._pack_frames, side="right")))
            pack = slice(done, done + count)
            try:
                vectors.append(self._encode_pack(clips[pack], frames[pack], granule, turn))
                done += count
            except RuntimeError as error:
                if count == 1 or not lacks_memory(error):
                    raise
                self._pack_frames = min(self._pack_frames, int(slots[pack].sum()) // 2)
        return torch.cat(vectors).cpu().numpy()

    def _encode_pack(
        self, clips: Sequence[Samples], frames: Sequence[int], granule: int, turn: AbstractContextManager[Any]
    ) -> Tensor:
        packing = Packing(frames, granule, self._wide, self._device)
        waves = [self._waves(clips[group.clips], group) for group in packing.groups]
        with turn:
            return self._forward(waves, packing)

    def _waves(self, clips: Sequence[Samples], group: Group) -> Tensor:
        """The clips with zeros to the end of their slots, as the STFT would itself have padded them."""
        waves = np.zeros((len(clips), group.real.shape[1] * self._stft.hop_length - 1), np.float32)
        for row, samples in zip(waves, clips, strict=True):
            row[: len(samples)] = samples
        return torch.from_numpy(waves).to(self._device)

    def _forward(self, waves: Sequence[Tensor], packing: Packing) -> Tensor:
        features = []
        for wave, group in zip(waves, packing.groups, strict=True):
            real, imaginary = self._stft(wave).unbind(-1)
            # Spare frames are silenced, because the filterbank's floor follows its loudest frame.
            energies = self._filters((real * real).addcmul_(imaginary, imaginary) * group.real)
            features.append((energies - group.mean(energies)).flatten(0, 1))
        x = self._first(torch.cat(features), packing)
        x = self._aggregate(torch.cat([x := block(x, packing) for block in self._blocks], dim=1))
        return self._pool(x, packing)


class _Layer:
    """A convolution, ReLU and batch normalisation."""

    def __init__(self, block: Any, precision: str) -> None:
        convolution = block.conv.conv
        self._shape = convolution.kernel_size[0], convolution.dilation[0]
        self._rectified = _rectified(block, precision)
        self._scale, self._shift = _affine(block.norm)

    def __call__(self, x: Tensor, packing: Packing) -> Tensor:
        y = self._rectified(packing.context(x, *self._shape))
        return torch.addcmul(self._shift, y, self._scale, out=y)


class _Block:
    """A squeeze-and-excitation Res2Net block."""

    def __init__(self, block: Any, precision: str) -> None:
        self._entry, self._exit = _Layer(block.tdnn1, precision), _Layer(block.tdnn2, precision)
        self._branches = [_Layer(branch, precision) for branch in block.res2net_block.blocks]
        self._squeeze, self._excite = _dense(block.se_block.conv1), _dense(block.se_block.conv2)

    def __call__(self, x: Tensor, packing: Packing) -> Tensor:
        y = self._entry(x, packing)
        previous = None
        for branch, part in zip(self._branches, y.chunk(len(self._branches) + 1, dim=1)[1:], strict=True):
            previous = branch(part.contiguous() if previous is None else previous.add_(part), packing)
            part.copy_(previous)
        y = self._exit(y, packing)
        means = torch.cat([group.mean(group.of(y)) for group in packing.groups])
        gates = self._excite(self._squeeze(means).relu_()).sigmoid_()
        for group in packing.groups:
            torch.addcmul(group.of(x), group.of(y), gates[group.clips], out=group.of(y))
        return y


class _Pooling:
    """The aggregating layer's normalisation, attentive statistics pooling, and the embedding layer.

    That normalisation is linear, so it is applied to weights and statistics, and spares the frames.
    """

    def __init__(self, network: Any, band: int) -> None:
        pooling, self._band = network.asp, band
        self._scale, self._shift = _affine(network.mfa.norm)
        weights, bias = _matrix(pooling.tdnn.conv.conv), pooling.tdnn.conv.conv.bias
        # Two thirds of attention's input are the clip's mean and deviation, so they are multiplied once.
        local, overall = weights.tensor_split([len(self._scale)], dim=1)
        self._local = product(local * self._scale)
        self._overall = product(overall, bias + local @ self._shift)
        self._hidden_scale, self._hidden_shift = _affine(pooling.tdnn.norm)
        # The scores' bias cancels in the softmax.
        self._scores = [product(part) for part in _matrix(pooling.conv.conv).split(band)]
        self._least_variance = pooling.eps
        self._pooled_scale, self._pooled_shift = _affine(network.asp_bn)
        self._embed = _dense(network.fc)

    def __call__(self, x: Tensor, packing: Packing) -> Tensor:
        local = self._local(x)
        pooled = [self._pooled(group.of(x), group.of(local), group) for group in packing.groups]
        return self._embed(torch.cat(pooled) * self._pooled_scale + self._pooled_shift).squeeze(1)

    def _pooled(self, x: Tensor, local: Tensor, group: Group) -> Tensor:
        bands, spare = x.split(self._band, dim=2), group.real.log()
        overall = self._statistics([_moments(band, group.mean) for band in bands])
        hidden = local.add_(self._overall(overall)).relu_()
        hidden = torch.addcmul(self._hidden_shift, hidden, self._hidden_scale).tanh_()
        moments = []
        for band, scores in zip(bands, self._scores, strict=True):
            attention = scores(hidden).add_(spare).softmax(dim=1)
            moments.append(_moments(band, partial(_weighted_sum, attention)))
        return self._statistics(moments)

    def _statistics(self, moments: Sequence[Tensor]) -> Tensor:
        mean, variance = torch.cat(list(moments), dim=2).chunk(2, dim=1)
        deviation = (variance * self._scale**2).clamp(min=self._least_variance).sqrt()
        return torch.cat([mean * self._scale + self._shift, deviation], dim=2)


def _moments(x: Tensor, average: Callable[[Tensor], Tensor]) -> Tensor:
    """Each clip's mean and variance, in place of its frames."""
    mean = average(x)
    return torch.cat([mean, average((x - mean).square_())], dim=1)


def _weighted_sum(weights: Tensor, values: Tensor) -> Tensor:
    return (weights * values).sum(dim=1, keepdim=True)


def _matrix(convolution: Any) -> Tensor:
    """Weights as outputs by taps and inputs. Decayed ones are zeroed, as subnormal numbers slow some CPUs."""
    return torch.nn.functional.hardshrink(convolution.weight.mT.flatten(1), 1e-30)


def _rectified(block: Any, precision: str) -> Product:
    return product(_matrix(block.conv.conv), block.conv.conv.bias, precision, relu=True)


def _dense(layer: Any) -> Product:
    return product(_matrix(layer.conv), layer.conv.bias)


def _affine(layer: Any) -> tuple[Tensor, Tensor]:
    norm = layer.norm
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias - norm.running_mean * scale
