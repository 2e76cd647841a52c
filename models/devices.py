"""Which device and precision a model runs in."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..schemas.errors import BikeforgeError
from .device_names import check_device_name


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is one, and else the CPU."""
    check_device_name(name)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise BikeforgeError(
            f"There is no device {name}: torch sees {torch.cuda.device_count()} GPUs."
        )
    return device


def fastest_accurate_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    capabilities = torch.cpu.get_capabilities()
    has_bf16 = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.bfloat16 if has_bf16 else torch.float32


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
