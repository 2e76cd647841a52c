"""With this folder on PYTHONPATH, every process of a build meets the fault in $SABOTAGE.

The fault strikes at the `nth` write of a job of `step` (and `shard`, if one is given):
- pause: write this process's id to the file `marker` and wait until it is gone; only once
- die, hang, raise: every time
"""

import ctypes
import json
import os
import signal
import time
from pathlib import Path

from bikeforge.pipeline import work
from bikeforge.pipeline.store import datasets as store

FAULT = json.loads(os.environ["SABOTAGE"])
writes = 0


def strike():
    match FAULT["action"]:
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            ctypes.PyDLL(None).sleep(3600)  # in native code, holding the GIL
        case "raise":
            raise RuntimeError("sabotage")
        case "pause":
            marker = Path(FAULT["marker"])
            try:
                marker.with_suffix(".once").touch(exist_ok=False)
            except FileExistsError:
                return
            marker.symlink_to(str(os.getpid()))
            while marker.is_symlink():
                time.sleep(0.02)


def count_write(job):
    global writes
    if job.step == FAULT["step"] and FAULT.get("shard", job.shard) == job.shard:
        writes += 1
        if writes == FAULT.get("nth", 1):
            writes = 0
            strike()


def write_shard(self, batches, original=work.Work.write_shard):
    def with_the_file_half_written():
        for batch in batches:
            yield batch
            count_write(self.order.job)

    original(self, with_the_file_half_written())


def forget(self, job, original=store.Store.forget):
    original(self, job)
    self.job = job  # a commit, or a publication, begins with this


def put(self, file, name, original=store.Store.put):
    if hasattr(self, "job"):
        count_write(self.job)
    original(self, file, name)


work.Work.write_shard, store.Store.forget, store.Store.put = write_shard, forget, put
