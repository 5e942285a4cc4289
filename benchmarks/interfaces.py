"""The same operations through the library, the command and the page, each with its time and peak memory. Linux only.

The library and the page stay loaded between calls, as they do in use. The command starts afresh each time.
"""

import base64
import gc
import json
import multiprocessing
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
from process import PASSPHRASE, UNDERTINT, measure

import undertint

FIT_ROOM = 4000


@dataclass(frozen=True)
class Call:
    operation: str  # encode, decode, nothing (a decode that finds nothing), capacity, analyze or fit
    picture: Path
    setting: dict[str, str] = field(default_factory=dict)
    secret: Path | None = None  # to hide, or to expect
    output: Path | None = None


Timer = Callable[[Call], tuple[float, float] | None]  # seconds and megabytes; None if the interface lacks the call


@contextmanager
def library() -> Iterator[Timer]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        pid = worker.submit(os.getpid).result()
        yield lambda call: _watched(pid, lambda: worker.submit(_in_library, call).result())


@contextmanager
def command() -> Iterator[Timer]:
    yield _by_command


@contextmanager
def page() -> Iterator[Timer]:
    with serving() as (client, pid):
        yield lambda call: _watched(pid, lambda: _on_page(client, call))


INTERFACES = {"library": library, "command": command, "page": page}


@contextmanager
def serving() -> Iterator[tuple[httpx.Client, int]]:
    """A client of a new `undertint serve`, and the server's process."""
    with subprocess.Popen([*UNDERTINT, "serve", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=None, trust_env=False) as client:
                yield client, server.pid
        finally:
            server.terminate()


def ask(client: httpx.Client, name: str, files: dict[str, bytes], **fields: str) -> dict[str, Any]:
    """The last line of the reply, which has a `result` or a `problem`."""
    reply = client.post(f"api/{name}", files=files, data=fields).raise_for_status()
    return json.loads(reply.content.rstrip().rpartition(b"\n")[2])


def peak_megabytes(pid: int) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1e3


def _forget_peak(pid: int | str) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def _watched(pid: int, work: Callable[[], object]) -> tuple[float, float]:
    _forget_peak(pid)
    started = time.perf_counter()
    work()
    return time.perf_counter() - started, peak_megabytes(pid)


def _in_library(call: Call) -> None:
    match call.operation:
        case "encode":
            stego = undertint.encode(call.picture, call.secret, passphrase=PASSPHRASE, **call.setting)
            stego.save(call.output, force=True)
        case "decode":
            assert undertint.decode(call.picture, PASSPHRASE).data == call.secret.read_bytes()
        case "nothing":
            with suppress(undertint.NothingFound):
                undertint.decode(call.picture, PASSPHRASE)
        case "capacity":
            undertint.capacity(call.picture, **call.setting)
        case "analyze":
            undertint.analyze(call.picture).as_dict()
        case "fit":
            undertint.fit(call.picture, FIT_ROOM)


def _by_command(call: Call) -> tuple[float, float] | None:
    gc.collect()
    _forget_peak("self")  # a child would inherit it, and the page's replies pass through this process
    flags = [f"--{name}={value}" for name, value in call.setting.items()]
    match call.operation:
        case "encode":
            return measure(*UNDERTINT, "encode", call.picture, call.secret, "-o", call.output, "--force", *flags)
        case "decode" | "nothing":
            return measure(*UNDERTINT, "decode", call.picture, "-o", "-", status=call.operation == "nothing")
        case "capacity" | "analyze":
            return measure(*UNDERTINT, call.operation, call.picture, *flags)
    return None  # the command fits only as a part of encode


def _on_page(client: httpx.Client, call: Call) -> None:
    picture = call.picture.read_bytes()
    match call.operation:
        case "encode":
            files = {"cover": picture, "files": call.secret.read_bytes()}
            hidden = ask(client, "hide", files, passphrase=PASSPHRASE, **call.setting)["result"]
            call.output.write_bytes(base64.b64decode(hidden["picture"]["data"]))
        case "decode":
            [secret] = ask(client, "reveal", {"stego": picture}, passphrase=PASSPHRASE)["result"]["secrets"]
            assert base64.b64decode(secret["data"]) == call.secret.read_bytes()
        case "nothing":
            assert ask(client, "reveal", {"stego": picture}, passphrase=PASSPHRASE)["problem"]
        case "capacity":
            assert ask(client, "capacity", {"cover": picture}, **call.setting)["result"]
        case "analyze":
            assert ask(client, "inspect", {"picture": picture})["result"]
        case "fit":
            assert ask(client, "fit", {"files": picture}, room=str(FIT_ROOM))["result"]
