"""Listening on loopback."""

import os
import socket

import uvicorn

from undertint.errors import InputError
from undertint.web.app import create_app


def listen(port: int = 0) -> socket.socket:
    """A socket that only this computer can reach. Port 0 takes any free one."""
    if not 0 <= port <= 65535:
        raise InputError(f"{port} is not a port; they go from 1 to 65535")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot listen on port {port}: {reason}\nLeave out --port to take any free one.") from error


def address(listener: socket.socket) -> str:
    return "http://{}:{}/".format(*listener.getsockname())


def create_server(**limits: int) -> uvicorn.Server:
    """A server that logs no request. Start it with `run([listener])`."""
    config = uvicorn.Config(
        create_app(**limits),
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
    )
    return uvicorn.Server(config)
