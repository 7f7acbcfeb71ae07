"""The stateless HTTP API for platforms. It reads no course folder and keeps nothing."""

from contextlib import suppress

from ...course.errors import PeerageError
from ..listening import listen


def serve_api(host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve the HTTP API until interrupted. Only this machine can reach it, unless `host` says otherwise."""
    import uvicorn

    from .routes import create_app

    if not host.strip():  # which a socket would take for every address
        raise PeerageError("The host is blank. Give 127.0.0.1 for this machine alone, or 0.0.0.0 for any.")
    with listen(host, port, "Choose another host or port.") as listener, suppress(KeyboardInterrupt):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Serving the API at {address} and its description at {address}/openapi.json", flush=True)
        uvicorn.Server(uvicorn.Config(create_app(), lifespan="on", timeout_graceful_shutdown=5)).run([listener])
