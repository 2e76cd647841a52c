from unittest.mock import Mock

import pytest
import torch

from bikeforge.models.devices import choose_device
from bikeforge.schemas.errors import BikeforgeError


@pytest.fixture
def operation(monkeypatch):
    """Stands in for all work on one listed GPU."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", Mock())
    return torch.ones


def test_a_gpu_that_works_is_taken(operation):
    assert [choose_device(name).type for name in ("auto", "cuda:0")] == ["cuda", "cuda"]
    with pytest.raises(BikeforgeError, match="no device cuda:1: torch sees 1"):
        choose_device("cuda:1")


def test_a_gpu_that_cannot_run_is_passed_over_or_named(operation):
    operation.side_effect = RuntimeError("CUDA error: no kernel image is available\nFor debugging")
    assert choose_device("auto").type == "cpu"
    with pytest.raises(BikeforgeError, match=r"cannot run on it: .*image is available\. Install"):
        choose_device("cuda")


def test_asking_for_the_cpu_leaves_the_gpu_alone(operation):
    assert choose_device("cpu").type == "cpu" and not operation.called
