"""Multiplying frames by a layer's weights, in each precision. No frame's result depends on another's."""

from collections.abc import Callable
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor

from ....store.errors import UserError

Product = Callable[[Tensor], Tensor]

#: The rows that oneDNN expects when it lays the weights out. Any other number works too.
USUAL_ROWS = 512
#: The least inputs and outputs of a layer that gains more from a lower precision than its rounding costs.
WIDE = 1024
#: Channels that are rotated together before rounding.
ROTATED = 64

_MKLDNN: Any = torch.ops.mkldnn


def suits_onednn(device: torch.device) -> bool:
    """Whether to call oneDNN. torch's own float32 product goes to MKL, which leaves AMD's AVX-512 unused."""
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    )


def product(
    weights: Tensor, bias: Tensor | None = None, precision: str = "float32", *, relu: bool = False
) -> Product:
    """What `torch.nn.Linear` computes with these weights, and then ReLU if it is wanted.

    Frames come and go in float32. Only inside a wide layer is the precision lower.
    """
    wide = min(weights.shape) >= WIDE
    if wide and precision == "int8" and weights.shape[1] % ROTATED == 0:
        return _quantised(weights, bias, relu)
    if wide and precision == "bf16":
        multiply = _linear(weights.bfloat16(), None if bias is None else bias.bfloat16(), relu)
        return lambda frames: multiply(frames.bfloat16()).float()
    return _linear(weights, bias, relu)


def _linear(weights: Tensor, bias: Tensor | None, relu: bool) -> Product:
    weights = weights.contiguous()
    if suits_onednn(weights.device):
        # These are the operators that torch.compile emits. The public `to_mkldnn` copies each
        # input and output, and is a quarter slower.
        packed = _MKLDNN._reorder_linear_weight(weights, USUAL_ROWS)
        return lambda x: _MKLDNN._linear_pointwise(x, packed, bias, "relu" if relu else "none", [], "")
    linear = torch.nn.functional.linear
    return lambda x: linear(x, weights, bias).relu_() if relu else linear(x, weights, bias)


def _quantised(weights: Tensor, bias: Tensor | None, relu: bool) -> Product:
    """An approximation in integers, with a scale for each frame and for each output.

    Raises UserError where torch has no such product, as on some ARM processors.
    """
    # Rotating both factors keeps their product, and spreads the few large values that would set the scales.
    rotate = product(torch.tensor(hadamard(ROTATED) / ROTATED**0.5, dtype=torch.float32))
    weights = rotate(weights.reshape(-1, ROTATED)).view(weights.shape)
    scales = weights.abs().amax(dim=1).clamp(min=1e-20) / 127
    integers = (weights / scales[:, None]).round()
    zero_points = torch.zeros(len(scales), dtype=torch.long)
    try:
        packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)
    except (AttributeError, RuntimeError):
        raise UserError("This build of torch has no int8 matrix product. Leave out --precision.") from None
    totals = integers.sum(dim=1) * scales
    offsets = torch.zeros_like(scales) if bias is None else bias

    def multiply(frames: Tensor) -> Tensor:
        frames = rotate(frames.reshape(-1, ROTATED)).view(frames.shape)
        low = frames.amin(dim=1, keepdim=True)
        # Seven bits, because AVX2 adds pairs of 8-bit products in 16 bits, and would saturate.
        step = (frames.amax(dim=1, keepdim=True) - low).clamp(min=1e-20) / 127
        levels = frames.sub_(low - step / 2).div_(step).to(torch.int8).view(torch.uint8)
        result = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, packed, scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(offsets, result, step, out=result).addcmul_(low, totals)
        return result.relu_() if relu else result

    return multiply
