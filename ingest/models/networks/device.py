"""Choose the device that torch computes on, and its arithmetic."""

import re

import torch

from ....store.errors import UserError


def choose_device(name: str, precision: str = "float32") -> torch.device:
    """`auto` is CUDA where there is one. Raises UserError if the device is absent or lacks the precision."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name := name.lower()):
        raise UserError(
            f"There is no device {name!r}. Choose auto, cpu, cuda, or a numbered one such as cuda:1."
        )
    if name == "auto":
        name = "cuda" if precision != "int8" and torch.cuda.is_available() else "cpu"
    device = torch.device("cuda:0" if name == "cuda" else name)
    if device.type == "cuda" and device.index >= (count := torch.cuda.device_count()):
        raise UserError(f"There is no device {name}: torch finds {count} CUDA GPUs here. Use --device cpu.")
    if {"int8": "cpu", "tf32": "cuda"}.get(precision, device.type) != device.type:
        raise UserError(
            f"--precision {precision} does not run on {device.type}: int8 is for CPUs, tf32 for GPUs."
        )
    # Importing SpeechBrain turns TF32 on, which rounds a product's inputs to 10 bits.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
    return device
