"""Builds that are killed, hang or run out of disk, with real processes."""

import os
import random
import shutil
import signal
import subprocess
from contextlib import suppress

import httpx
import psutil
import pyarrow.parquet as pq
import pytest

from bikeforge.pipeline.status import dataset_status
from bikeforge.pipeline.store.records import Store
from bikeforge.pipeline.verify import verify

WAYS = ["kill the flow", "kill a worker", "Ctrl-C", "cancel in Prefect"]
# How many writes each stage's first job makes, and so the moments at which a fault can strike.
MOMENTS = {
    "render": 3,
    "generate": 3,
    "embed": 3,
    "train.embedding": 4,
    "publish": 5,
    "cad": 3,
    "evaluate": 3,
    "fit": 4,
    "train.drag": 4,
    "label": 3,
    "train.style": 4,
}
TRIALS = int(os.environ.get("BIKEFORGE_FAULT_TRIALS", len(WAYS)))


@pytest.mark.parametrize("trial", range(TRIALS))
def test_an_interrupted_build_resumes_to_the_same_data(
    trial, shell, tmp_path, small_options, small_parameters, published, contents
):
    way, stage = WAYS[trial % len(WAYS)], list(MOMENTS)[trial % len(MOMENTS)]
    sabotage = {
        "action": "pause",
        "stage": stage,
        "nth": random.Random(trial).randint(1, MOMENTS[stage]),
    }
    command = ["bikeforge", "build", tmp_path, *small_options, "--workers=2"]

    if way == "cancel in Prefect":
        cancel_a_deployment_run(shell, sabotage, f"--param=out={tmp_path}", *small_parameters)
    else:
        flow = shell.start(*command, sabotage=sabotage)
        paused_pid = shell.paused_pid()
        if way == "kill the flow":
            flow.kill()
            shell.finish(flow, -signal.SIGKILL)
        elif way == "Ctrl-C":
            os.killpg(flow.pid, signal.SIGINT)
            assert "Traceback" not in shell.finish(flow, 1)
        else:
            assert shell.listeners() == {"127.0.0.1"}
            assert "already running" in shell.run(*command, code=1)
            os.kill(paused_pid, signal.SIGKILL)
            # The flow publishes; any other job is tried again, and the build goes on.
            shell.finish(flow, -signal.SIGKILL if stage == "publish" else 0)
    finished = aftermath(shell, tmp_path)

    shell.run(*command)
    assert contents(tmp_path) == contents(published)
    assert finished.items() <= aftermath(shell, tmp_path).items()
    assert dataset_status(str(tmp_path)).state == "published"


@pytest.mark.parametrize("trial", range(TRIALS // len(WAYS)))
def test_a_build_that_is_stopped_again_and_again_by_the_clock_ends_with_the_same_data(
    trial, shell, tmp_path, small_options, published, contents
):
    """This also strikes where nothing is being written, as in start-up and shut-down."""
    chance, finished = random.Random(trial), {}
    command = ["bikeforge", "build", tmp_path, *small_options, "--workers=2"]
    for stop in chance.sample([signal.SIGINT, signal.SIGTERM, signal.SIGKILL], 3):
        flow = shell.start(*command)
        with suppress(subprocess.TimeoutExpired):
            flow.wait(chance.uniform(0, 12))
        flow.send_signal(stop)
        flow.wait(300)
        finished = aftermath(shell, tmp_path) | finished

    shell.run(*command)
    assert contents(tmp_path) == contents(published)
    assert finished.items() <= aftermath(shell, tmp_path).items()


def aftermath(shell, out):
    """Checks what a build has left behind, and gives the write time of each finished file."""
    shell.until(lambda: not shell.processes(), seconds=30)
    for file in out.rglob("*.parquet"):
        assert pq.read_table(file).num_rows in (10, 20)
    if (out / "manifest.json").exists():
        assert verify(str(out)).damage == []
    done = [record for record in Store(out).records().values() if record.fingerprint]
    return {name: (out / name).stat().st_mtime_ns for r in done for name in r.files}


def cancel_a_deployment_run(shell, sabotage, *parameters):
    server = shell.serve(sabotage=sabotage)
    shell.run("prefect", "deployment", "run", "build-synthetic/all", *parameters)
    paused_pid = shell.paused_pid()
    api = shell.env["PREFECT_API_URL"]
    (run,) = httpx.post(
        f"{api}/flow_runs/filter", json={"sort": "START_TIME_DESC", "limit": 1}
    ).json()
    shell.run("prefect", "flow-run", "cancel", run["id"])
    shell.until(
        lambda: httpx.get(f"{api}/flow_runs/{run['id']}").json()["state_type"] == "CANCELLED"
    )
    shell.until(lambda: not psutil.pid_exists(paused_pid), seconds=60)
    server.terminate()
    server.wait(60)
    del shell.env["PREFECT_API_URL"]


@pytest.mark.parametrize(
    ("action", "cause"),
    [("raise", "RuntimeError: sabotage"), ("die", "worker died"), ("hang", "no progress for 4 s")],
)
def test_a_bad_shard_is_named_and_the_others_finish(shell, tmp_path, action, cause):
    output = shell.run(
        *("bikeforge", "build", tmp_path, "--designs=30", "--shard-size=10"),
        *("--stages=generate,cad", "--stall-seconds=4"),
        sabotage={"action": action, "stage": "cad", "shard": 1},
        code=1,
    )
    (failure,) = (line for line in output.splitlines() if " shard " in line and "(ids" in line)
    assert "cad shard 1 (ids 10 to 19)" in failure and cause in failure
    assert sorted(file.stem for file in tmp_path.glob("cad/*")) == ["part-00000", "part-00002"]
    assert not (tmp_path / "manifest.json").exists()


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_or_read_only_disk_is_named(
    shell, small_disk, build, small, small_options, published, contents
):
    out = small_disk / "out"
    command = ["bikeforge", "build", out, *small_options]
    flow = shell.start(*command, sabotage={"action": "pause", "stage": "generate"})
    shell.paused_pid()
    with suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(64 << 20))
    shell.marker.unlink()
    output = shell.finish(flow, 1)
    assert "No space left on device" in output and "Traceback" not in output
    assert not (out / "manifest.json").exists()

    (small_disk / "filler").unlink()
    build(out, **small)
    assert contents(out) == contents(published)

    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert "Read-only file system" in shell.run(*command, "--force", code=1)
    assert verify(str(out)).damage == []
