"""What the page sends: multipart forms, and their fields as the library takes them."""

import io
import re
from urllib.parse import unquote

from fastapi import UploadFile
from pydantic import BaseModel, Field

from undertint.envelope.passphrase import canonical
from undertint.errors import InputError
from undertint.imaging.picture import Picture
from undertint.imaging.reading import load
from undertint.payload import container
from undertint.payload.secrets import Secret
from undertint.web.problems import blaming


class PreviewForm(BaseModel):
    picture: UploadFile


class CoverForm(BaseModel):
    cover: UploadFile
    method: str = Field("neural", description="`neural`, `adaptive` or `lsb`.")
    survive: str | None = Field(default=None, description="For `neural`: `messenger` (the default), `edit` or `file`.")


class SecretsForm(BaseModel):
    text: UploadFile | None = Field(
        default=None, description="UTF-8. A file part, as browsers rewrite a field's line ends."
    )
    files: list[UploadFile] = []
    packed: UploadFile | None = Field(
        default=None, description="The `packed` of a reply from `/api/fit`, instead of `files`."
    )

    def secrets(self) -> list[Secret]:
        with blaming("files"):
            secrets = [Secret("text", "", _utf8(self.text))] if self.text else []
            secrets += [Secret("file", _name(file), file.file.read()) for file in self.files]
            return secrets + (container.unpack(self.packed.file.read()) if self.packed else [])


class FitForm(SecretsForm):
    room: int = Field(ge=0, description="The `bytes` of a reply from `/api/capacity`.")


class HideForm(CoverForm, SecretsForm):
    passphrase: str


class CompareForm(BaseModel):
    cover: UploadFile
    stego: UploadFile


class RevealForm(BaseModel):
    stego: UploadFile
    passphrase: str | None = Field(default=None, description="Left out or empty, only the published key is tried.")


class TryForm(RevealForm):
    channel: str = Field("messenger", description="Steps as `undertint.simulate` takes them: `crop=0.6,messenger`.")


class InspectForm(BaseModel):
    picture: UploadFile
    cover: UploadFile | None = Field(default=None, description="The original, to measure the difference from.")


def picture_in(form: BaseModel, field: str) -> Picture:
    upload: UploadFile = getattr(form, field)
    named = io.BytesIO(upload.file.read())
    named.name = _name(upload)
    with blaming(field):
        return load(named)


def passphrase_in(form: HideForm | RevealForm) -> str | None:
    if form.passphrase is not None:
        with blaming("passphrase"):
            canonical(form.passphrase)
    return form.passphrase


def _name(upload: UploadFile) -> str:
    """A browser escapes these three characters in a file's name, and no others."""
    return re.sub("%22|%0D|%0A", lambda escape: unquote(escape[0]), upload.filename or "")


def _utf8(upload: UploadFile) -> bytes:
    data = upload.file.read()
    try:
        data.decode()
    except UnicodeDecodeError:
        raise InputError("the text is not UTF-8: send it as a file") from None
    return data
