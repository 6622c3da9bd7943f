"""Listen on an address."""

import socket

import uvicorn
from starlette.types import ASGIApp

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import printable


class Server(uvicorn.Server):
    """Takes its port at once, so that `address` works as soon as it is known."""

    def __init__(self, app: ASGIApp, host: str, port: int) -> None:
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # It would record the token.
            ws="none",
            timeout_graceful_shutdown=3,
            timeout_keep_alive=600,  # Outlast clients, or one may send just as the line is closed.
        )
        super().__init__(config)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise InputError(
                f"Cannot listen on {printable(host)} port {port} ({error.strerror}). "
                "Choose another --port or --host."
            ) from error
        # Connections inherit this. Without it, each small answer waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        shown = f"[{name}]" if ":" in name else name
        self.address = f"http://{shown}:{self._socket.getsockname()[1]}/"

    def serve_forever(self) -> None:
        with self._socket:
            self.run([self._socket])
