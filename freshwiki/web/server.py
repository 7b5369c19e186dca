"""The socket, and the HTTP server on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from ..errors import ServiceError

GRACE_SECONDS = 15
"""At shutdown, requests that are still running get this long to finish."""


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ServiceError(
            f"Could not listen on {host} port {port}: {error.strerror}. Choose another with --host or --port."
        ) from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serves until SIGINT or SIGTERM. The signal is raised again once the running requests are done."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # it would hold query strings
        proxy_headers=False,
        server_header=False,
        ws="none",
        lifespan="on",
        timeout_keep_alive=75,  # longer than a proxy's usual minute, so that the proxy closes first
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    uvicorn.Server(config).run([listener])
