"""What the page receives. These models are the OpenAPI schema."""

from base64 import b64encode
from typing import Annotated, Literal

from pydantic import BaseModel, Field, PlainSerializer, WithJsonSchema

Binary = Annotated[
    bytes,
    PlainSerializer(lambda data: b64encode(data).decode("ascii")),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]


class Limits(BaseModel):
    upload_bytes: int = Field(description="The most that one request may carry.")


class Passphrase(BaseModel):
    passphrase: str


class Size(BaseModel):
    bytes: int


class Download(BaseModel):
    name: str = Field(description="Safe to save under.")
    data: Binary


class Previewed(BaseModel):
    width: int
    height: int
    notes: list[str]
    jpeg: Binary = Field(description="Small, upright and in sRGB.")


class PictureView(BaseModel):
    kind: Literal["picture"] = "picture"
    png: Binary


class StereoView(BaseModel):
    kind: Literal["stereo"] = "stereo"
    left: Binary = Field(description="PNG.")
    right: Binary = Field(description="PNG.")


class ShapeView(BaseModel):
    kind: Literal["shape"] = "shape"
    positions: Binary = Field(description="x, y, z of each vertex: little-endian float32.")
    triangles: Binary | None = Field(description="Three vertex numbers each: little-endian uint32. Null for points.")
    colours: Binary | None = Field(description="Red, green, blue of each vertex: uint8.")


class VolumeView(BaseModel):
    kind: Literal["volume"] = "volume"
    shape: tuple[int, int, int] = Field(description="Slices, rows, columns.")
    spacing: tuple[float, float, float]
    voxels: Binary = Field(description="uint8, in C order.")


class TextView(BaseModel):
    """The secret's `data` is UTF-8 text."""

    kind: Literal["text"] = "text"


View = Annotated[TextView | PictureView | StereoView | ShapeView | VolumeView, Field(discriminator="kind")]


class Fingerprint(BaseModel):
    name: str = Field(description="Safe to save under.")
    sha256: str


class ShownSecret(Download):
    sha256: str
    reduced: bool = Field(description="A smaller, lossy copy of what the sender had.")
    view: View | None = Field(description="Inert data to display. Null for what can only be downloaded.")


class Fitted(BaseModel):
    secrets: list[ShownSecret] = Field(description="The files as they would arrive.")
    losses: list[str]
    packed: Binary | None = Field(description="Those files, to send to `/api/size` and `/api/hide`.")


class Quality(BaseModel):
    psnr: float | None = Field(description="In dB. Null for identical pictures.")
    ssim: float


class Hidden(BaseModel):
    picture: Download
    quality: Quality
    used: int
    capacity: int
    trials: list[str] = Field(description="The simulated journeys that the secret was read back through.")
    notes: list[str]
    secrets: list[Fingerprint]


class Compared(BaseModel):
    before: Binary = Field(description="PNG, at the size of a screen.")
    after: Binary = Field(description="PNG.")
    difference: Binary = Field(description="PNG, amplified.")


class Opened(BaseModel):
    method: str
    margin: float | None = Field(description="Information received over information needed, less 1.")
    found: str | None = Field(description="What had to be undone, such as a crop.")
    authenticated: bool = Field(description="False under the published key, with which anyone can write.")


class Tried(BaseModel):
    arrived: Previewed
    opened: Opened | None = Field(description="Null if the secret was lost.")


class Revealed(BaseModel):
    opened: Opened
    secrets: list[ShownSecret]


class Finding(Download):
    description: str
    text: str | None = Field(description="The start of it, if it is text.")


class Inspected(BaseModel):
    flagged: bool
    verdict: str
    blind_spots: list[str]
    detectors_apply: bool = Field(description="False where the lowest bits tell nothing, as in a JPEG.")
    findings: list[Finding]
    planes: list[Binary] = Field(description="PNGs of the bit planes, the lowest first.")
    heat_map: Binary = Field(description="PNG.")
    quality: Quality | None = Field(description="Against the cover, if one was given.")
    difference: Binary | None = Field(description="PNG, amplified.")
