"""With this folder on PYTHONPATH, every process of a build meets the fault in $SABOTAGE.

The fault strikes at the `nth` write of a job of `stage` (and `shard`, if one is given):
- pause: write this process's id to the file `marker` and wait until it is gone; only once
- die, hang, raise: every time
"""

import ctypes
import json
import os
import signal
import time
from pathlib import Path

from bikeforge.pipeline import stage_calls
from bikeforge.pipeline.stages import STAGES
from bikeforge.pipeline.store.records import Store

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
    stage, _, shard = job.partition("-")
    if stage == FAULT["stage"] and ("shard" not in FAULT or FAULT["shard"] == int(shard)):
        writes += 1
        if writes == FAULT.get("nth", 1):
            writes = 0
            strike()


def write_parquet(path, batches, original=stage_calls.write_parquet):
    writer = next((stage.name for stage in STAGES if stage.writes == path.parent.name), "added")

    def with_the_file_half_written():
        for batch in batches:
            yield batch
            count_write(path.stem.replace("part", writer))

    original(path, with_the_file_half_written())


def claim(self, job, *arguments, original=Store.claim):
    original(self, job, *arguments)
    self.job = job  # a commit, or a publication, begins with this


def put(self, file, name, original=Store.put):
    if hasattr(self, "job") and "/locks/" not in name:
        count_write(self.job)
    original(self, file, name)


def stamp(self, job, record, original=Store.stamp):
    record = original(self, job, record)
    if vars(self).get("job") == job:
        del self.job
    return record


stage_calls.write_parquet = write_parquet
Store.claim, Store.put, Store.stamp = claim, put, stamp
