import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

SABOTEUR = Path(__file__).parent / "saboteur"


class Shell:
    """Runs real commands, as from one user's terminal, and tracks every process they start."""

    def __init__(self, folder, prefect_home):
        self.folder, self.tag = folder, uuid.uuid4().hex
        inherited = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith(("PREFECT_", "AWS_", "BIKEFORGE_"))
        }
        self.env = inherited | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PREFECT_HOME": str(prefect_home),
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "DO_NOT_TRACK": "1",
            "TMPDIR": str(folder),
            "TEST_SHELL": self.tag,
        }
        self.marker = folder / "paused"

    def start(self, *command, sabotage=None, cwd=None):
        env = self.env.copy()
        if sabotage:
            env["SABOTAGE"] = json.dumps(sabotage | {"marker": str(self.marker)})
            env["PYTHONPATH"] = os.pathsep.join(
                filter(None, [str(SABOTEUR), env.get("PYTHONPATH")])
            )
        log = self.folder / f"{uuid.uuid4().hex}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd or self.folder,
                start_new_session=True,
            )
        process.log = log
        return process

    def run(self, *command, code=0, **options):
        return self.finish(self.start(*command, **options), code)

    def finish(self, process, code=0):
        assert process.wait(400) == code, process.log.read_text()
        return process.log.read_text()

    def paused_pid(self):
        self.until(self.marker.is_symlink)
        return int(str(self.marker.readlink()))

    def processes(self):
        found = psutil.process_iter(["environ"], ad_value=None)
        return [p for p in found if (p.info["environ"] or {}).get("TEST_SHELL") == self.tag]

    def listeners(self):
        connections = (c for process in self.processes() for c in process.net_connections())
        return {c.laddr.ip for c in connections if c.status == psutil.CONN_LISTEN}

    def until(self, condition, seconds=300):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, [
                f.read_text()[-3000:] for f in self.folder.glob("*.log")
            ]
            time.sleep(0.1)

    @staticmethod
    def free_port():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    @staticmethod
    def answers(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def serve(self, **options):
        """Starts `bikeforge serve`, and points this shell at it."""
        port = self.free_port()
        server = self.start("bikeforge", "serve", "--port", port, **options)
        self.until(lambda: "Serving" in server.log.read_text())
        self.env["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
        return server


@pytest.fixture(scope="session")
def prefect_home(tmp_path_factory):
    return tmp_path_factory.mktemp("prefect")


@pytest.fixture
def shell(tmp_path_factory, prefect_home):
    # A background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    shell = Shell(tmp_path_factory.mktemp("shell"), prefect_home)
    yield shell
    for process in shell.processes():
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.fixture
def small_options(small):
    return [f"--{name.replace('_', '-')}={value}" for name, value in small.items()]


@pytest.fixture
def small_parameters(small):
    return [f"--param={name}={value}" for name, value in small.items()]
