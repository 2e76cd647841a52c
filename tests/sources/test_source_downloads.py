"""Downloads, against a server on loopback."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.revised import revised_table
from bikeforge.schemas.sources import files, revised, source_folder, template_file

CONTENT = {
    "/datasets/a.csv": b",x\n1,2\n" * 500,
    "/datasets/b.csv": b",y\n3,4\n" * 500,
    f"/{files.TEMPLATE}": b"<properties/>",
}
RECORD = "/api/datasets/:persistentId?persistentId=doi:10.7910/DVN/BSJSM6"
LISTED = [
    dict(label="bike_bench_test.csv", dataFile=dict(id=6)),
    dict(label="bike_bench_test.csv", dataFile=dict(id=7), directoryLabel=revised.DATAVERSE_FOLDER),
]
REVISED = {
    "/revised/network.pt": b"weights",
    RECORD: json.dumps(dict(data=dict(latestVersion=dict(files=LISTED)))).encode(),
    "/store/7": revised_table(np.ones((3, 83))).to_csv().encode(),
}
REDIRECTS = {"/api/access/datafile/7": "/store/7"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        if self.path in REDIRECTS:
            self.send_response(303)
            self.send_header("Location", REDIRECTS[self.path])
            return self.end_headers()
        body, fault = (CONTENT | REVISED)[self.path], self.server.faults.get(self.path)
        self.send_response(404 if fault == "missing" else 200)
        if fault != "cut off, length unknown":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault and fault.startswith("cut off"):
            body = body[:100]
        self.wfile.write(body[::-1] if fault == "changed" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    sums = {path.rsplit("/")[-1]: hashlib.sha256(b).hexdigest() for path, b in CONTENT.items()}
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requested, server.faults = [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(files, "SHA256", sums)
        network_sum = hashlib.sha256(b"weights").hexdigest()
        monkeypatch.setattr(revised, "REVISED_SHA256", {"network.pt": network_sum})
        for variable in (files.URL_VARIABLE, revised.DATAVERSE_VARIABLE):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv(files.CACHE_VARIABLE, str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def cut_network(server, monkeypatch):
    """Points downloads at a loopback port that is ours, and refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield lambda: monkeypatch.setenv(files.URL_VARIABLE, url)


def test_tables_are_downloaded_once_and_then_work_offline(server, cut_network):
    folder = source_folder("public")
    assert (folder / "a.csv").read_bytes() == CONTENT["/datasets/a.csv"]
    cut_network()
    assert source_folder("public") == folder
    assert server.requested == ["/datasets/a.csv", "/datasets/b.csv"]


def test_the_template_comes_alone(server):
    assert template_file("public").read_bytes() == b"<properties/>"
    assert server.requested == [f"/{files.TEMPLATE}"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cut off", "Could not download"),
        ("cut off, length unknown", "SHA-256"),
        ("changed", "SHA-256"),
        ("missing", "Could not download"),
    ],
)
def test_a_bad_download_is_not_kept_and_a_retry_fetches_only_it(server, tmp_path, fault, message):
    server.faults["/datasets/b.csv"] = fault
    with pytest.raises(BikeforgeError, match=message):
        source_folder("public")
    assert [path.name for path in (tmp_path / "sources").iterdir()] == ["a.csv"]
    server.faults.clear()
    server.requested.clear()
    assert (source_folder("public") / "b.csv").read_bytes() == CONTENT["/datasets/b.csv"]
    assert server.requested == ["/datasets/b.csv"]


def test_a_damaged_cache_is_fetched_again(server):
    (source_folder("public") / "a.csv").write_text("damaged")
    assert (source_folder("public") / "a.csv").read_bytes() == CONTENT["/datasets/a.csv"]


def test_no_network_names_the_way_out(cut_network):
    cut_network()
    with pytest.raises(BikeforgeError, match="give --sources a folder"):
        source_folder("public")


def test_a_folder_is_used_as_it_is(tmp_path):
    assert source_folder(str(tmp_path)) == tmp_path
    with pytest.raises(BikeforgeError, match=f"has no {files.TEMPLATE}"):
        template_file(tmp_path)
    with pytest.raises(BikeforgeError, match="is neither"):
        source_folder(tmp_path / "absent")


def test_the_sums_are_the_published_ones(shared):
    lines = (shared / "sources" / "SHA256SUMS").read_text().splitlines()
    published = {line.split()[1].rsplit("/")[-1]: line.split()[0] for line in lines}
    assert files.SHA256.items() <= published.items()


def test_a_revised_file_comes_once_and_must_match_its_sum(server):
    server.faults["/revised/network.pt"] = "changed"
    with pytest.raises(BikeforgeError, match="SHA-256"):
        revised.revised_file("public", "network.pt")
    server.faults.clear()
    for _ in range(2):
        assert revised.revised_file("public", "network.pt").read_bytes() == b"weights"
    assert len(server.requested) == 2


def test_a_design_table_comes_once_from_dataverse(server):
    for _ in range(2):
        file = revised.revised_file("public", "bike_bench_test.csv")
    assert file.read_bytes() == REVISED["/store/7"]
    assert server.requested == [RECORD, "/api/access/datafile/7", "/store/7"]
    with pytest.raises(BikeforgeError, match=r"does not list .*/bike_bench\.csv"):
        revised.revised_file("public", "bike_bench.csv")


@pytest.mark.parametrize(
    ("path", "fault", "message"),
    [
        (RECORD, "missing", "HTTP 404"),
        (RECORD, "changed", "does not list"),
        ("/store/7", "cut off", "Could not download"),
        ("/store/7", "cut off, length unknown", "not a whole table"),
    ],
)
def test_a_bad_reply_from_dataverse_is_not_kept(server, tmp_path, path, fault, message):
    server.faults[path] = fault
    with pytest.raises(BikeforgeError, match=message):
        revised.revised_file("public", "bike_bench_test.csv")
    assert not list(tmp_path.rglob("*.csv"))


def test_the_revised_addresses_and_sums_are_the_published_ones(shared, monkeypatch):
    listed = pd.read_csv(shared / "reference/revised/upstream_files.csv")
    root = f"https://raw.githubusercontent.com/Lyleregenwetter/BikeBench/{revised.COMMIT}/"
    asked = {}
    monkeypatch.setattr(revised, "fetch_pinned", lambda url, _, sha256: asked.update({url: sha256}))
    monkeypatch.delenv(files.URL_VARIABLE, raising=False)
    for name in revised.REVISED_SHA256:
        revised.revised_file("public", name)
    assert len(asked) == 13
    assert asked.items() <= dict(zip(root + listed.path, listed.sha256, strict=True)).items()
