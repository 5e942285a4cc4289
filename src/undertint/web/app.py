"""The HTTP API and the page's files, behind their guards."""

import mimetypes
from collections.abc import AsyncIterable, Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Form, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.types import ASGIApp

import undertint
from undertint.payload.limits import MAX_SECRETS
from undertint.web import replies, tasks
from undertint.web.guards import OwnPageOnly, Queue, SafeHeaders, refusal
from undertint.web.jobs import RequestJob, Update
from undertint.web.problems import Problem

UPLOAD_BYTES = 500_000_000
AT_ONCE = 2
WAITING = 32

DESCRIPTION = """\
The server keeps nothing between requests, so there is no result to fetch later.

Each POST takes a multipart form and answers with JSON Lines: progress, then one last line with `result` or `problem`.
The status is 200 once work has begun, whatever its outcome. Closing the connection cancels the work.
"""

TASKS: dict[str, tuple[Callable[..., Any], str]] = {
    "preview": (tasks.preview, "Show a picture of any supported format"),
    "capacity": (tasks.capacity, "How many bytes a cover holds"),
    "size": (tasks.size, "How many of those bytes some secrets take"),
    "fit": (tasks.fit, "Shrink secrets until they fit"),
    "hide": (tasks.hide, "Hide secrets in a cover"),
    "compare": (tasks.compare, "Show what hiding changed"),
    "try": (tasks.try_out, "Open a picture after a simulated journey"),
    "reveal": (tasks.reveal, "Reveal a picture's secrets"),
    "inspect": (tasks.inspect, "Look for signs of hidden data"),
}

REFUSALS = {
    400: "The form cannot be parsed, or has too many files.",
    403: "The Host or Origin is not this page's.",
    411: "The upload states no Content-Length.",
    413: "The upload is past the limit of `/api/limits`.",
    422: "A field is missing or malformed.",
    503: "The queue is full.",
}


def create_app(upload_bytes: int = UPLOAD_BYTES, at_once: int = AT_ONCE, waiting: int = WAITING) -> ASGIApp:
    # Starlette would move any upload over 1 MB to a temporary file. 0 means never.
    MultiPartParser.spool_max_size = 0
    # The Windows registry may call it text/plain, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")

    api = FastAPI(
        title="undertint",
        version=undertint.__version__,
        description=DESCRIPTION,
        docs_url=None,  # Swagger UI and ReDoc load from other hosts
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        form_limits={"max_files": MAX_SECRETS + 3},
        exception_handlers={RequestValidationError: _malformed, HTTPException: _unacceptable},
    )

    @api.get("/api/limits", summary="What the server accepts")
    async def limits() -> replies.Limits:
        return replies.Limits(upload_bytes=upload_bytes)

    @api.get("/api/passphrase", summary="Generate a strong passphrase")
    def passphrase() -> replies.Passphrase:
        return replies.Passphrase(passphrase=undertint.generate_passphrase())

    for name, (task, summary) in TASKS.items():
        api.add_api_route(
            f"/api/{name}",
            _endpoint(task),
            methods=["POST"],
            operation_id=name,
            summary=summary,
            responses={status: {"model": Problem, "description": why} for status, why in REFUSALS.items()},
        )
    api.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return SafeHeaders(OwnPageOnly(Queue(api, at_once, waiting, upload_bytes)))


def _endpoint(task: Callable[..., Any]) -> Callable[..., Any]:
    """An endpoint that streams `task`. FastAPI reads the form and the schema from the task's own annotations."""

    async def endpoint(form: Any, job: RequestJob) -> AsyncIterable[Any]:
        async for update in job.run(task, form):
            yield update

    asked, answer = task.__annotations__["form"], task.__annotations__["return"]
    endpoint.__annotations__["form"] = Annotated[asked, Form(media_type="multipart/form-data")]
    endpoint.__annotations__["return"] = AsyncIterable[Update[answer]]  # type: ignore[valid-type]
    return endpoint


async def _malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    """Unlike FastAPI's own answer, this does not echo the form, which holds secrets."""
    first = error.errors()[0]
    field = str(first["loc"][1]) if len(first["loc"]) > 1 else None
    return refusal(422, Problem(kind="input", field=field, message=f"{field or 'the form'}: {first['msg']}"))


async def _unacceptable(request: Request, error: HTTPException) -> JSONResponse:
    """FastAPI's own refusals, in the shape that the page can show."""
    reply = refusal(error.status_code, Problem(kind="refused", message=error.detail))
    reply.headers.update(error.headers or {})
    return reply
