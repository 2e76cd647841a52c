"""The methods that know the training designs alone: no condition, and no evaluator."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from ..learning.loop import paced_steps
from ..task import Task
from .budget import usable_seconds

_CORES_VARIABLE = "LOKY_MAX_CPU_COUNT"  # joblib's


def dataset(task: Task) -> pa.Table:
    """Training designs, drawn at random with replacement."""
    random = np.random.default_rng(task.seed)
    return task.training_designs.take(random.integers(len(task.training_designs), size=task.count))


def ctgan(task: Task) -> pd.DataFrame:
    """The ctgan library's CTGAN with its stock settings, trained until the time is up."""
    from ctgan import CTGAN  # takes seconds, which the other methods need not pay

    return _synthesise(CTGAN, task)


def tvae(task: Task) -> pd.DataFrame:
    """The ctgan library's TVAE with its stock settings, trained until the time is up."""
    from ctgan import TVAE

    return _synthesise(TVAE, task)


def _synthesise(stock: Any, task: Task) -> pd.DataFrame:
    real = task.training_designs.to_pandas()
    sizes, device = real.select_dtypes("floating"), task.evaluator.device
    on_gpu = device.type == "cuda"
    model = _held_to_budget(stock, task)(epochs=sys.maxsize, enable_gpu=on_gpu)
    model.set_random_state(int(np.random.default_rng(task.seed).integers(2**32)))
    # The library takes the current GPU, and seeds only the CPU.
    with (
        torch.random.fork_rng([device] if on_gpu else []),
        torch.cuda.device(device if on_gpu else -1),
    ):
        if on_gpu:
            torch.cuda.manual_seed(task.seed)
        with suppress(TimeoutError), torch.enable_grad(), _one_process():
            model.fit(real, [name for name in real if name not in sizes])
        with torch.no_grad():
            designs = model.sample(task.count)
    designs[sizes.columns] = designs[sizes.columns].clip(sizes.min(), sizes.max(), axis=1)
    return designs


@contextmanager
def _one_process() -> Iterator[None]:
    """The library would start a process on every core to encode the table."""
    before = os.environ.get(_CORES_VARIABLE)
    os.environ[_CORES_VARIABLE] = "1"
    try:
        yield
    finally:
        del os.environ[_CORES_VARIABLE]
        os.environ.update({_CORES_VARIABLE: before} if before else {})


def _held_to_budget(stock: Any, task: Task) -> Any:
    """The same model, whose `fit` raises `TimeoutError` once a further epoch would not fit.

    The library has no callback, but it assigns `loss_values` before its first epoch and after each.
    """

    class Timed(stock):
        def __setattr__(self, name: str, value: Any) -> None:
            super().__setattr__(name, value)
            if name == "loss_values" and (value is None or value.empty):
                self.pace = paced_steps(math.inf, usable_seconds(task), time.monotonic)
                next(self.pace, None)
            elif name == "loss_values" and next(self.pace, None) is None:
                raise TimeoutError

    return Timed
