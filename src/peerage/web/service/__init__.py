"""The stateless HTTP API for platforms. It reads no course folder and keeps nothing."""

import socket
from contextlib import suppress

from ...course.errors import PeerageError


def serve_api(host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve the HTTP API until interrupted. Only this machine can reach it, unless `host` says otherwise."""
    import uvicorn

    from .routes import create_app

    with _listener(host, port) as listener, suppress(KeyboardInterrupt):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Serving the API at {address} and its description at {address}/openapi.json", flush=True)
        uvicorn.Server(uvicorn.Config(create_app(), lifespan="on", timeout_graceful_shutdown=5)).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    if not host.strip():  # which a socket would take for every address
        raise PeerageError("The host is blank. Give 127.0.0.1 for this machine alone, or 0.0.0.0 for any.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise PeerageError(f"Cannot listen on {host}, port {port} ({error}). Choose another host or port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an acknowledgement
    return listener
