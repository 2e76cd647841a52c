"""A Prefect server on loopback. It is a thread, so it cannot outlive this process."""

import contextvars
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import prefect
from prefect.settings import get_current_settings, temporary_settings

from ..schemas.errors import BikeforgeError
from . import LOOPBACK

_OWN_HOSTS = (LOOPBACK, "localhost")


@contextmanager
def prefect_api(port: int) -> Iterator[str]:
    """The user's own Prefect API if one is set; else a server with the UI and Prefect's history."""
    url = get_current_settings().api.url
    # One shell may export the URL for the `prefect` command, and start the server too.
    is_ours = url and url.rstrip("/") in (f"http://{host}:{port}/api" for host in _OWN_HOSTS)
    if url and not (is_ours and _is_free(port)):
        check_api()
        yield url
    else:
        with _server(port) as url:
            yield url


def check_api() -> None:
    with prefect.get_client(sync_client=True) as client:
        if client.api_healthcheck() is not None:
            raise BikeforgeError(
                "No Prefect server answers at PREFECT_API_URL. Start one (`bikeforge serve` does), "
                "or unset the variable."
            )


@contextmanager
def _server(port: int) -> Iterator[str]:
    import uvicorn
    from prefect.server.api.server import create_app

    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BikeforgeError(
            f"Cannot listen on port {port}: {error}. Choose another --port."
        ) from error
    origin = f"http://{LOOPBACK}:{port}"
    # By default any web page that the user visits may call the API, which can run code.
    settings: dict[Any, Any] = {
        "api.url": f"{origin}/api",
        "server.ui.api_url": "/api",
        "server.api.cors_allowed_origins": origin,
    }
    with listener, temporary_settings(settings):
        app = _for_own_hosts(create_app())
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
            yield settings["api.url"]
        finally:  # its threads can crash an interpreter that is shutting down
            server.should_exit = True
            thread.join()


def _for_own_hosts(app: Any) -> Any:
    """A web page can point its own host name at loopback, and so pass for the same origin."""

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        host = dict(scope.get("headers", ())).get(b"host", b"").partition(b":")[0]
        if scope["type"] == "lifespan" or host.decode("latin-1") in _OWN_HOSTS:
            await app(scope, receive, send)
        elif scope["type"] == "http":
            await send({"type": "http.response.start", "status": 400})
            await send({"type": "http.response.body", "body": b"Unknown host"})
        else:
            await send({"type": "websocket.close"})

    return guarded


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) != 0
