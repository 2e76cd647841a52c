"""The methods that know the training designs alone: no condition, and no evaluator."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from joblib import parallel_config

from ...schemas.parameters import PARAMETERS
from ..task import Task
from .budget import usable_seconds

DISCRETE = [parameter.name for parameter in PARAMETERS if parameter.kind != "continuous"]
CONTINUOUS = [parameter.name for parameter in PARAMETERS if parameter.kind == "continuous"]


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


class _OutOfTime(Exception):
    pass


def _synthesise(stock: Any, task: Task) -> pd.DataFrame:
    real = task.training_designs.to_pandas()
    device = task.evaluator.device
    on_gpu = device.type == "cuda"
    model = _held_to_budget(stock, task)(epochs=sys.maxsize, enable_gpu=on_gpu)
    model._device = device  # TVAE's `set_device` works only after `fit`
    model.set_random_state(int(np.random.default_rng(task.seed).integers(2**32)))
    # The library seeds only the CPU, and would start a process on every core to encode the table.
    with torch.random.fork_rng([device] if on_gpu else []), parallel_config("sequential"):
        if on_gpu:
            with torch.cuda.device(device):
                torch.cuda.manual_seed(task.seed)
        with suppress(_OutOfTime), torch.enable_grad():
            model.fit(real, DISCRETE)
        with torch.no_grad():
            designs = model.sample(task.count)
    sizes = real[CONTINUOUS]
    designs[CONTINUOUS] = designs[CONTINUOUS].clip(sizes.min(), sizes.max(), axis=1)
    return designs


def _held_to_budget(stock: Any, task: Task) -> Any:
    """The same model, whose `fit` raises `_OutOfTime` once a further epoch would not fit.

    The library has no callback, but it assigns `loss_values` before its first epoch and after each.
    """

    class Timed(stock):
        def __setattr__(self, name: str, value: Any) -> None:
            super().__setattr__(name, value)
            if name != "loss_values":
                return
            left_s = usable_seconds(task)
            after_an_epoch = value is not None and len(value) > 0
            if after_an_epoch and self.left_before_s - left_s > left_s:
                raise _OutOfTime
            self.left_before_s = left_s

    return Timed
