import httpx

from bikeforge.pipeline.status import dataset_status
from bikeforge.pipeline.store.records import Store


def test_deployments_build_and_rerun_a_stage(
    shell, small_parameters, published, contents, own_stages
):
    server, out = shell.serve(), shell.folder / "relative/bikes"
    api = shell.env["PREFECT_API_URL"]

    def deployment(name, *parameters, **options):
        return shell.run(
            "prefect", "deployment", "run", f"build-synthetic/{name}", *parameters, **options
        )

    def write_times():
        return {file: file.stat().st_mtime_ns for file in out.glob("*/*.parquet")}

    added = f"--param=add_stage={own_stages}:stack_cm"
    deployment(
        "all",
        "--param=out=relative/bikes",
        "--param=workers=1",
        added,
        *small_parameters,
        "--watch",
    )
    assert contents(out).items() > contents(published).items()
    artifact, sheet = httpx.post(
        f"{api}/artifacts/filter", json={"sort": "CREATED_DESC", "limit": 2}
    ).json()
    assert sheet["data"].startswith("data:image/png") and "stack_cm | 3/3" in artifact["data"]
    assert httpx.get(f"{api}/flow_runs/{artifact['flow_run_id']}").json()["name"] == "bikes"
    assert "50 designs" in artifact["data"] and "| render | 3/3 |" in artifact["data"]
    of_run = {"flow_runs": {"id": {"any_": [artifact["flow_run_id"]]}}}

    def completed_tasks():
        tasks = httpx.post(f"{api}/task_runs/filter", json=of_run).json()
        return {task["name"] for task in tasks if task["state_type"] == "COMPLETED"}

    jobs = {f"bikes: {job}" for job in Store(out).records()}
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
    assert httpx.get(f"{api}/health", headers={"Host": "example.org"}).status_code == 400

    # The command is a flow too where there is a server, even behind a proxy that answers nobody.
    shell.env["HTTP_PROXY"] = f"http://127.0.0.1:{shell.free_port()}"
    shell.run("bikeforge", "build", out, "--stages=cad", "--force")
    assert httpx.post(f"{api}/flow_runs/count").json() == 3

    server.terminate()
    shell.until(lambda: not shell.processes())
    assert "nothing is serving" in shell.run("bikeforge", "status", out)


def test_the_server_is_gone_when_its_block_ends_with_an_error(shell):
    script = """if True:
        import socket, sys, threading
        from bikeforge.flows.server import prefect_api
        try:
            with prefect_api(int(sys.argv[1])):
                raise KeyboardInterrupt
        except KeyboardInterrupt:
            print(socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) != 0)
            print([thread.name for thread in threading.enumerate() if "(run)" in thread.name])
    """
    assert shell.run("python", "-c", script, shell.free_port()).splitlines()[-2:] == ["True", "[]"]
