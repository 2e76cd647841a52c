import httpx

from bikeforge.pipeline.status import dataset_status
from bikeforge.pipeline.store.datasets import Store


def test_deployments_build_and_rerun_a_stage(shell, small_parameters, published, contents):
    server, out = shell.serve(), shell.folder / "relative/bikes"
    api = shell.env["PREFECT_API_URL"]

    def deployment(name, *parameters, **options):
        return shell.run(
            "prefect", "deployment", "run", f"build-synthetic/{name}", *parameters, **options
        )

    def write_times():
        return {file: file.stat().st_mtime_ns for file in out.glob("*/*.parquet")}

    deployment(
        "all", "--param=out=relative/bikes", "--param=workers=1", *small_parameters, "--watch"
    )
    assert contents(out) == contents(published)
    (artifact,) = httpx.post(
        f"{api}/artifacts/filter", json={"sort": "CREATED_DESC", "limit": 1}
    ).json()
    assert "50 designs" in artifact["data"] and "| render | 3/3 |" in artifact["data"]
    of_run = {"flow_runs": {"id": {"any_": [artifact["flow_run_id"]]}}}

    def completed_tasks():
        tasks = httpx.post(f"{api}/task_runs/filter", json=of_run).json()
        return {task["name"] for task in tasks if task["state_type"] == "COMPLETED"}

    jobs = set(map(str, Store(out).records()))
    shell.until(lambda: completed_tasks() == jobs, seconds=60)

    before = write_times()
    deployment("cad", f"--param=out={out}", "--watch")
    assert {file.parent.name for file, time in write_times().items() if time != before[file]} == {
        "cad"
    }
    assert dataset_status(str(out)).state == "published"

    deployment("all", "--param=out=s3://key:hunter2@bucket/bikes", code=1)
    assert "hunter2" not in httpx.post(f"{api}/flow_runs/filter").text
    assert shell.listeners() == {"127.0.0.1"}
    foreign = httpx.get(f"{api}/health", headers={"Origin": "https://example.org"})
    assert "access-control-allow-origin" not in foreign.headers

    # With the server gone, Prefect's command queues the run in its database, without a word.
    server.terminate()
    shell.until(lambda: not shell.processes())
    assert "nothing is serving" in shell.run("bikeforge", "status", out)
    del shell.env["PREFECT_API_URL"]
    shell.env["PREFECT_SERVER_EPHEMERAL_ENABLED"] = "true"
    deployment("cad", f"--param=out={out}")
    shell.until(
        lambda: "nothing is serving it" in shell.run("bikeforge", "status", out), seconds=30
    )
