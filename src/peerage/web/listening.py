"""Open the socket that a server listens on."""

import socket

from ..course.errors import PeerageError


def listen(host: str, port: int, remedy: str) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise PeerageError(f"Cannot listen on {host}, port {port} ({error}). {remedy}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an acknowledgement
    return listener
