"""The library's errors, told to the page with the field that caused them."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import BaseModel, Field

from undertint.errors import DoesNotFit, NothingFound, UndertintError

log = logging.getLogger(__name__)


class Problem(BaseModel):
    kind: Literal["input", "nothing-found", "does-not-fit", "refused", "busy", "bug"]
    message: str
    field: str | None = Field(default=None, description="The form field at fault, where there is one.")
    needed: int | None = Field(default=None, description="For `does-not-fit`: the bytes that the secrets take.")
    available: int | None = Field(default=None, description="For `does-not-fit`: the bytes that the cover holds.")


class FieldError(Exception):
    """Carries the name of a form field. The library's error is its cause."""


@contextmanager
def blaming(field: str) -> Iterator[None]:
    try:
        yield
    except UndertintError as error:
        raise FieldError(field) from error


def explain(error: BaseException, field: str | None = None) -> Problem:
    match error:
        case FieldError(args=[name], __cause__=BaseException() as cause):
            return explain(cause, name)
        case DoesNotFit(needed=needed, available=available):
            return Problem(kind="does-not-fit", message=str(error), field="files", needed=needed, available=available)
        case NothingFound():
            return Problem(kind="nothing-found", message=str(error), field="passphrase")
        case UndertintError():
            return Problem(kind="input", message=str(error), field=field)
    # An unforeseen error's own text may quote a secret, so only its type and place are logged.
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Problem(kind="bug", message=f"undertint itself failed ({type(error).__name__}); nothing was changed")
