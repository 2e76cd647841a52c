"""Which device and precision a model runs in."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..schemas.errors import BikeforgeError
from .device_names import check_device_name


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where it works, and else the CPU."""
    check_device_name(name)
    if name == "auto":
        works = torch.cuda.is_available() and not _fault(torch.device("cuda"))
        return torch.device("cuda" if works else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise BikeforgeError(
            f"There is no device {name}: torch sees {torch.cuda.device_count()} GPUs."
        )
    if device.type == "cuda" and (fault := _fault(device)):
        raise BikeforgeError(
            f"torch lists {name} but cannot run on it: {fault}. Install a torch that suits the "
            "card and its driver, or use the device cpu."
        )
    return device


def _fault(device: torch.device) -> str:
    """Why one operation fails, if it does. torch also lists cards and drivers that are too old."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:  # the second, from a torch built without CUDA
        return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return ""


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
