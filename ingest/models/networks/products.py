"""Three ways to multiply frames by a weight matrix. In none does one clip's result depend on another's."""

from collections.abc import Callable

import torch
from scipy.linalg import hadamard
from torch import Tensor

from ....store.errors import UserError

Product = Callable[[Tensor], Tensor]

#: Below this width, the additions of a Strassen step cost what the eighth product would.
STRASSEN_FROM = 1536
STRASSEN_STEPS = 2
#: Frames that Strassen's method mixes. Clips must start at multiples of it.
GRANULE = 2**STRASSEN_STEPS
INT8_FROM = 1024
#: Channels that are rotated together before rounding.
ROTATED = 64


def plain(weights: Tensor) -> Product:
    """`frames @ weights`."""
    weights = weights.contiguous()
    return lambda frames: frames @ weights


def strassen(weights: Tensor, steps: int = STRASSEN_STEPS) -> Product:
    """The same in float32, with seven half-size products in place of eight at each step (Strassen 1969).

    The halves of the frames are the even and the odd ones, so rounding errors stay within a clip.
    """
    if steps == 0 or min(weights.shape) < STRASSEN_FROM or any(size % 2 for size in weights.shape):
        return plain(weights)
    (b11, b12), (b21, b22) = (half.chunk(2, dim=1) for half in weights.chunk(2))
    m1, m2, m3, m4, m5, m6, m7 = (
        strassen(part, steps - 1)
        for part in (b11 + b22, b11, b12 - b22, b21 - b11, b22, b11 + b12, b21 + b22)
    )
    width = weights.shape[1]

    def product(frames: Tensor) -> Tensor:
        result = frames.new_empty(len(frames), width)
        a11, a12, a21, a22, c11, c12, c21, c22 = (
            quarter
            for whole in (frames, result)
            for odd in (0, 1)
            for quarter in whole[odd::2].chunk(2, dim=1)
        )
        first = m1(a11 + a22)
        torch.add(first, m7(a12 - a22), out=c11)
        torch.add(first, m6(a21 - a11), out=c22)
        second, fourth = m2(a21 + a22), m4(a22)
        torch.add(second, fourth, out=c21)
        c11 += fourth
        c22 -= second
        third, fifth = m3(a11), m5(a11 + a12)
        torch.add(third, fifth, out=c12)
        c11 -= fifth
        c22 += third
        return result

    return product


def quantised(weights: Tensor) -> Product:
    """An approximation in integers, with a scale for each frame and for each output.

    Raises UserError where torch has no such product, as on some ARM processors.
    """
    if min(weights.shape) < INT8_FROM or len(weights) % ROTATED:
        return plain(weights)
    # Rotating both factors keeps their product, and spreads the few large values that would set the scales.
    rotation = torch.tensor(hadamard(ROTATED) / ROTATED**0.5, dtype=torch.float32)
    weights = (rotation @ weights.unflatten(0, (-1, ROTATED))).flatten(0, 1)
    scales = weights.abs().amax(dim=0).clamp(min=1e-20) / 127
    integers = (weights / scales).round()
    zero_points = torch.zeros(len(scales), dtype=torch.long)
    try:
        packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8).T.contiguous(), None)
    except (AttributeError, RuntimeError):
        raise UserError("This build of torch has no int8 matrix product. Leave out --precision.") from None
    totals = integers.sum(dim=0) * scales

    def product(frames: Tensor) -> Tensor:
        frames = (frames.reshape(-1, ROTATED) @ rotation).view(frames.shape)
        low = frames.amin(dim=1, keepdim=True)
        # Seven bits, because AVX2 adds pairs of 8-bit products in 16 bits, and would saturate.
        step = (frames.amax(dim=1, keepdim=True) - low).clamp(min=1e-20) / 127
        levels = frames.sub_(low - step / 2).div_(step).to(torch.uint8)
        result = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, packed, scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return result.mul_(step).addcmul_(low, totals)

    return product
