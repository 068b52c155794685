"""Choose the device that torch computes on, and its arithmetic."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ....store.errors import UserError
from ..encoder import device_name, first_line

log = logging.getLogger(__name__)

# torch has classes for some of a GPU's failures. Those of NVIDIA's libraries are plain RuntimeErrors.
_OF_A_GPU = re.compile("CUDA|CUBLAS|CUDNN|CUFFT", re.IGNORECASE)
_OF_MEMORY = re.compile("out of memory|ALLOC_FAILED|can't allocate memory")


def choose_device(name: str, precision: str = "float32") -> torch.device:
    """`auto` is the first GPU that works, if any. Raises UserError if the one named is absent or unfit."""
    name = device_name(name)
    if name == "cpu" or (name, precision) == ("auto", "int8"):
        device = torch.device("cpu")
    else:
        device = _working_gpu(name)
    if {"int8": "cpu", "tf32": "cuda"}.get(precision, device.type) != device.type:
        raise UserError(
            f"--precision {precision} does not run on {device.type}: int8 is for CPUs, tf32 for GPUs."
        )
    if precision == "bf16" and not has_bf16(device):
        raise UserError(
            f"--precision bf16 does not run on {describe(device)}. It needs a processor with AVX-512 BF16, "
            "or an NVIDIA GPU from Ampere on."
        )
    # By default, cuBLAS may add up parts of a bfloat16 product in bfloat16.
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    # Importing SpeechBrain turns TF32 on, which rounds a product's inputs to 10 bits.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
    return device


def has_bf16(device: torch.device) -> bool:
    """Whether the device has instructions for bfloat16. Where torch only imitates them, float32 is faster."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.cpu._is_avx512_bf16_supported() and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def describe(device: torch.device) -> str:
    return f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device)


def lacks_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or bool(_OF_MEMORY.search(str(error)))


@contextmanager
def explained() -> Iterator[None]:
    """Surround work on a device, so that its failures are a UserError with a remedy."""
    try:
        yield
    except RuntimeError as error:
        if lacks_memory(error):
            remedy = "Stop other programs that use it, or choose another --device."
            raise UserError(f"The device ran out of memory. {remedy}") from None
        if _OF_A_GPU.search(str(error)):
            remedy = "Run the command again to go on, if need be with --device cpu."
            raise UserError(f"The GPU failed ({first_line(error)}). {remedy}") from None
        raise


def _working_gpu(name: str) -> torch.device:
    """For `auto`, the CPU if there is none."""
    # torch only warns of a driver that is too old, and then finds no GPU.
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        troubles = [] if count else [first_line(warning.message) for warning in warned]
        for index in range(count):
            device = torch.device("cuda", index)
            if name in ("auto", "cuda", str(device)):
                try:
                    _try_out(device)
                    return device
                except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
                    troubles.append(f"{device}: {first_line(error)}")
    why = f"{'; '.join(troubles)}. A torch that is built for this card and driver may work"
    if name == "auto":
        if troubles:
            log.warning(f"Warning: no GPU can be used ({why}).")
        return torch.device("cpu")
    if troubles:
        raise UserError(f"The device {name} cannot be used ({why}). Use --device cpu.")
    raise UserError(f"There is no device {name}: torch finds {count} CUDA GPUs here. Use --device cpu.")


def _try_out(device: torch.device) -> None:
    """torch lists cards for which it has no kernels, and fails only when it computes."""
    ones = torch.ones(8, 8, device=device)
    torch.nn.functional.conv1d(ones @ ones, ones[:, :, None]).sum().item()
