"""`load` through the real clients of the Hub and of S3, from a stand-in on loopback."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

SCRIPT = """
import sys
from bikeforge.pipeline import load
rows = load(sys.argv[1], columns="svg", ids=[25, 21, 33], where="id <> 33 and mass > 0").to_arrow()
designs = next(load(sys.argv[1], "designs", ids=range(20, 40)).batches())
print(sum(map(len, rows["svg"].to_pylist())), designs["Stack"][0])
"""


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        path, root = unquote(urlsplit(self.path).path), self.server.root
        self.server.requests.append(f"{self.command} {path}")
        name = path.removeprefix("/datasets/me/bikes/resolve/main/").removeprefix("/me/bikes/")
        if "/tree/main" in path:
            folder = root / path.partition("/tree/main")[2].strip("/")
            self.send(json.dumps(list(map(self.entry, folder.iterdir()))).encode())
        elif path.startswith("/api/"):
            self.send(b'{"id": "me/bikes"}')
        elif path.rstrip("/") == "/me":
            listed = "<Contents><Key>bikes/manifest.json</Key><Size>1</Size></Contents>"
            self.send(f"<ListBucketResult>{listed}</ListBucketResult>".encode())
        elif span := self.headers["Range"]:
            first, last = map(int, span.removeprefix("bytes=").split("-"))
            self.server.sent[name] += last + 1 - first
            self.send((root / name).read_bytes()[first : last + 1], 206)
        else:
            data = (root / name).read_bytes()
            self.server.sent[name] += len(data) * (self.command == "GET")
            self.send(data)

    do_HEAD = do_GET

    def do_POST(self):
        self.server.requests.append(f"POST {self.path}")
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send(json.dumps([self.entry(self.server.root / n) for n in form["paths"]]).encode())

    def entry(self, file):
        kind, name = "file" if file.is_file() else "directory", file.relative_to(self.server.root)
        return {"type": kind, "path": name.as_posix(), "size": file.stat().st_size, "oid": "0"}

    def send(self, data, status=200):
        self.send_response(status)
        self.send_header("Content-Length", len(data))
        self.send_header("ETag", '"0"')
        self.end_headers()
        self.wfile.write(data if self.command != "HEAD" else b"")

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize("url", ["hf://datasets/me/bikes", "s3://me/bikes"])
def test_only_the_needed_columns_and_shards_are_fetched(bikes, tables, url, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.root, server.sent, server.requests = bikes, Counter(), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        environment = {
            **{name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ},
            **dict.fromkeys(("HF_ENDPOINT", "AWS_ENDPOINT_URL"), address),
            **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "made-up"),
            **dict.fromkeys(("AWS_EC2_METADATA_DISABLED", "HF_HUB_DISABLE_TELEMETRY"), "true"),
            "HOME": str(tmp_path),
        }
        printed = subprocess.check_output(
            [sys.executable, "-c", SCRIPT, url], env=environment, timeout=100
        )
        server.shutdown()
    length = sum(len(tables["images"]["svg"][n].as_py()) for n in (25, 21))
    assert printed.decode() == f"{length} {tables['designs']['Stack'][20]}\n"
    assert sum(request.endswith("designs/part-00001.parquet") for request in server.requests) < 8
    shard = "images/part-00001.parquet"
    assert {name.partition("/")[2] for name in server.sent} == {"", "part-00001.parquet"}
    assert not any(name.startswith(("cad", "embeddings", "labels")) for name in server.sent)
    assert server.sent[shard] < (bikes / shard).stat().st_size
