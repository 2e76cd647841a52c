"""A Prefect server on loopback. It is a thread, so it cannot outlive this process."""

import contextvars
import os
import shutil
import socket
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import prefect
from prefect.settings import get_current_settings, temporary_settings

from ..schemas.errors import BikeforgeError

LOOPBACK = "127.0.0.1"


@contextmanager
def lasting_api(port: int) -> Iterator[str]:
    """The user's own Prefect API if one is set; else a server with the UI and Prefect's history."""
    url = get_current_settings().api.url
    # One shell may export the URL for the `prefect` command, and start the server too.
    if url and not (url.rstrip("/") in _own_urls(port) and _is_free(port)):
        yield _reachable(url)
    else:
        with _server(port, {}, ephemeral=False) as url:
            yield url


@contextmanager
def passing_api() -> Iterator[str]:
    """The user's own Prefect API if one is set; else a server whose database is thrown away."""
    if url := get_current_settings().api.url:
        yield _reachable(url)
        return
    with tempfile.TemporaryDirectory(prefix="bikeforge-", ignore_cleanup_errors=True) as folder:
        database = Path(folder) / "prefect.db"
        # Prefect takes seconds to set up a database, so an empty one is kept to start from.
        empty = get_current_settings().home / f"bikeforge-empty-{prefect.__version__}.db"
        is_set_up = empty.exists() and shutil.copyfile(empty, database)
        settings = {
            "server.database.connection_url": f"sqlite+aiosqlite:///{database}",
            "server.database.migrate_on_start": not is_set_up,
            "server.register_blocks_on_start": False,
            "server.logging_level": "CRITICAL",
            "logging.to_api.enabled": False,
        }
        with _server(0, settings, ephemeral=True) as url:
            if not is_set_up:
                _keep_copy(database, empty)
            yield url


@contextmanager
def _server(port: int, settings: dict[Any, Any], ephemeral: bool) -> Iterator[str]:
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BikeforgeError(
            f"Cannot listen on port {port}: {error}. Choose another --port."
        ) from error
    origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    url = f"{origin}/api"
    # By default any web page that the user visits may call the API, which can run code.
    settings = settings | {
        "api.url": url,
        "server.ui.api_url": "/api",
        "server.api.cors_allowed_origins": origin,
    }
    with listener, temporary_settings(settings):
        app = create_app(ephemeral=ephemeral)
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
        server = uvicorn.Server(
            uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1)
        )
        run = contextvars.copy_context().run
        thread = threading.Thread(target=run, args=(server.run, [listener]), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise BikeforgeError(
                        "Prefect's server did not start. Try `prefect server start`."
                    )
                time.sleep(0.02)
            yield url
        finally:  # its threads can crash an interpreter that is shutting down
            server.should_exit = True
            thread.join()


def _keep_copy(database: Path, copy: Path) -> None:
    partial = copy.with_suffix(f".{os.getpid()}")
    with suppress(OSError, sqlite3.OperationalError), closing(sqlite3.connect(database)) as source:
        source.execute("VACUUM INTO ?", [str(partial)])
        partial.replace(copy)


def _own_urls(port: int) -> list[str]:
    return [f"http://{host}:{port}/api" for host in (LOOPBACK, "localhost")]


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) != 0


def _reachable(url: str) -> str:
    with prefect.get_client(sync_client=True) as client:
        if client.api_healthcheck() is not None:
            raise BikeforgeError(
                "No Prefect server answers at PREFECT_API_URL. Start one (`bikeforge serve` does), "
                "or unset the variable."
            )
    return url
