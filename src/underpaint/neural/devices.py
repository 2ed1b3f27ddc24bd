"""Where networks run."""

import torch

from underpaint.errors import BadInputError


def device_named(name: str | None) -> torch.device:
    """CUDA or MPS when present and no name is given."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    try:
        device = torch.device(name or next(kind for kind in present if present[kind]))
    except RuntimeError:
        device = None
    if device is None or device.type not in present:
        raise BadInputError(f"unknown device {name!r}; choose from cpu, cuda, cuda:N, mps")
    if not present[device.type] or (
        device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    ):
        raise BadInputError(f"this machine has no {name} device that torch can use")
    return device


def quickest_dtype(device: torch.device) -> torch.dtype:
    """A CPU without instructions for bf16 only emulates it, many times slower than fp32."""
    if device.type == "cuda":
        return torch.float16
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32
