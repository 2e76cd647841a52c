"""A build on the user's own Dask cluster, writing to a real S3 server."""

import json
import os
import shutil
import signal
import sys
import tempfile

import dask.config
import pytest
from distributed import Client

from bikeforge.flows.dask.cluster import local_cluster
from bikeforge.pipeline import load
from bikeforge.pipeline.store.records import Store
from bikeforge.schemas.errors import BikeforgeError

SECRET = "not-for-logs-0123456789"


@pytest.fixture
def bucket(shell, monkeypatch):
    """The URL of a bucket on SeaweedFS, on loopback."""
    import s3fs

    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS (`weed`) on PATH")
    identity = {
        "name": "builder",
        "actions": ["Admin"],
        "credentials": [{"accessKey": "builder", "secretKey": SECRET}],
    }
    (shell.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = {name: shell.free_port() for name in names}
    shell.start(
        *("weed", "server", "-ip=127.0.0.1", "-dir=.", "-s3", "-s3.config=s3.json"),
        *("-s3.port.iceberg=0", "-master.peers=none", "-master.telemetry=false"),
        *("-master.volumeSizeLimitMB=64", "-volume.max=100"),
        *(f"-{name}={port}" for name, port in ports.items()),
    )
    credentials = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": "builder",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    shell.env |= credentials
    for name, value in credentials.items():
        monkeypatch.setenv(name, value)
    shell.until(lambda: shell.answers(ports["s3.port"]))
    s3fs.S3FileSystem().mkdir("bikes")
    return "s3://bikes/small"


class Cluster:
    """A separately started scheduler, and workers that each have their own folder."""

    LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")

    def __init__(self, shell):
        port = shell.free_port()
        self.shell, self.address = shell, f"tcp://127.0.0.1:{port}"
        self.scheduler = shell.start("dask", "scheduler", f"--port={port}", *self.LOOPBACK)

    def start_worker(self, **options):
        folder = tempfile.mkdtemp(dir=self.shell.folder)
        command = ["dask", "worker", self.address, *self.LOOPBACK]
        return self.shell.start(*command, cwd=folder, **options)


def test_workers_come_and_go_while_building_into_an_object_store(
    shell, bucket, small_options, published, contents, own_stages
):
    cluster = Cluster(shell)
    first = cluster.start_worker(sabotage={"action": "pause", "stage": "render", "nth": 3})
    command = ["bikeforge", "build", bucket, *small_options, f"--scheduler={cluster.address}"]
    command.append(f"--add-stage={own_stages}:stack_cm")
    flow = shell.start(*command)
    shell.paused_pid()
    assert "already running" in shell.run(*command, code=1)
    hidden = own_stages.rename(own_stages.with_suffix(".hidden"))  # from the next worker
    cluster.start_worker()
    os.killpg(first.pid, signal.SIGKILL)
    shell.finish(flow)
    hidden.rename(own_stages)
    assert len(load(bucket, columns="stack_cm").to_arrow()) == 50
    # A worker on another machine could not reach the build's Prefect server.
    with Client(cluster.address) as client:
        assert list(client.run(lambda: "prefect" in sys.modules).values()) == [False]

    store = Store(bucket)
    assert {name: store.read(name) for name in contents(published)} == contents(published)
    assert (
        load(bucket, "images", ids=[41, 3]).to_arrow()
        == load(published, "images", ids=[41, 3]).to_arrow()
    )
    assert "match their checksums" in shell.run("bikeforge", "verify", bucket)
    written = [
        *map(store.read, store.listing()),
        *(f.read_bytes() for f in shell.folder.glob("*.log")),
    ]
    assert not any(SECRET.encode() in data for data in written)

    store.write("cad/part-00001.parquet", bytes(store.info("cad/part-00001.parquet").bytes))
    assert "cad/part-00001.parquet does not match" in shell.run(
        "bikeforge", "verify", bucket, code=1
    )
    shell.run(*command, "--designs=55")
    assert load(bucket, "cad").to_arrow()[:50] == load(published, "cad").to_arrow()
    assert "match their checksums" in shell.run("bikeforge", "verify", bucket)


def test_embedding_waits_for_a_gpu_worker_and_then_says_so(shell, tmp_path, small_options):
    cluster = Cluster(shell)
    cluster.start_worker()
    output = shell.run(
        *("bikeforge", "build", tmp_path, *small_options, "--stages=generate,cad,render,embed"),
        *(f"--scheduler={cluster.address}", "--device=cuda", "--stall-seconds=8"),
        code=1,
    )
    assert "no GPU worker (--resources GPU=1) for" in output and "Traceback" not in output
    assert (tmp_path / "images").exists() and not (tmp_path / "embeddings").exists()


def test_a_lost_scheduler_is_named_at_once(shell, tmp_path):
    cluster = Cluster(shell)
    cluster.start_worker(sabotage={"action": "pause", "stage": "fit"})
    command = ["bikeforge", "build", tmp_path, "--designs=10", "--stages=fit"]
    flow = shell.start(*command, f"--scheduler={cluster.address}")
    shell.paused_pid()
    cluster.scheduler.kill()
    output = shell.finish(flow, 1)
    assert "Lost the connection to the Dask scheduler" in output and "Traceback" not in output


def test_workers_that_cannot_start_are_explained(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    with (
        dask.config.set({"distributed.worker.preload": ["import os; os._exit(1)"]}),
        pytest.raises(BikeforgeError, match="workers did not start"),
        local_cluster(1, []),
    ):
        pass


def test_each_gpu_gets_a_worker_that_sees_only_it(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())  # Dask sets variables for its workers
    with local_cluster(1, ["0", "3"]) as address, Client(address) as client:
        seen = client.run(lambda: os.environ.get("CUDA_VISIBLE_DEVICES"))
        workers = client.scheduler_info()["workers"]
    assert sorted(seen[name] for name, about in workers.items() if "GPU" in about["resources"]) == [
        "0",
        "3",
    ]
    assert len(workers) == 3
