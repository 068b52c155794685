"""Clips laid end to end as the rows of one matrix, so that a layer is one product for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Group:
    """Neighbouring clips with slots of one length. `real` flags their own frames, by clip, frame and 1."""

    clips: slice
    rows: slice
    real: Tensor
    share: Tensor  # by clip, 1 and frame: the weights of a mean over real frames

    def of(self, matrix: Tensor) -> Tensor:
        """A view of the group's rows, by clip, frame and channel."""
        return matrix[self.rows].unflatten(0, self.real.shape[:2])

    def mean(self, values: Tensor) -> Tensor:
        """Each clip's mean over its real frames."""
        return self.share @ values


class Packing:
    """The layout of clips of these numbers of frames, each in a slot that is a multiple of `granule`.

    A slot's spare rows are computed and never read. With `merge`, clips with equal slots form one group,
    which saves a GPU's calls; without it, each clip's sums stay in a CPU's cache.
    """

    def __init__(self, frames: Sequence[int], granule: int, merge: bool, device: torch.device) -> None:
        lengths = np.array(frames)
        slots = padded(frames, granule)
        starts = np.append(0, np.cumsum(slots))
        first, length = (torch.from_numpy(np.repeat(v, slots)).to(device) for v in (starts[:-1], lengths))
        self._first, self._last = first[:, None], length[:, None] - 1
        self._frame = torch.arange(len(first), device=device)[:, None] - self._first
        self.groups = []
        for _, members in groupby(range(len(frames)), lambda clip: slots[clip] if merge else clip):
            clips = list(members)
            rows = slice(int(starts[clips[0]]), int(starts[clips[-1] + 1]))
            real = (self._frame[rows] <= self._last[rows]).view(len(clips), -1, 1)
            share = real.mT / real.sum(dim=1, keepdim=True)
            self.groups.append(Group(slice(clips[0], clips[-1] + 1), rows, real, share))
        self._taps: dict[tuple[int, int], Tensor] = {}

    def context(self, matrix: Tensor, size: int, dilation: int) -> Tensor:
        """Each row beside the others that a convolution sees, reflected at its own clip's ends."""
        if size == 1:
            return matrix
        if (size, dilation) not in self._taps:
            offsets = (torch.arange(size, device=matrix.device) - size // 2) * dilation
            frame = (self._frame + offsets).abs()
            reflected = (self._last - (self._last - frame).abs()).clamp(min=0)
            self._taps[size, dilation] = (self._first + reflected).ravel()
        return matrix.index_select(0, self._taps[size, dilation]).view(len(matrix), -1)


def padded(frames: Sequence[int], granule: int) -> NDArray[np.int64]:
    """The rows that each clip takes up."""
    return -(-np.array(frames) // granule) * granule
