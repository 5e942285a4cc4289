"""One module for each kind of file. Each has `read(name, data) -> Picture`, and `write` where it is an output."""

SUFFIXES = {  # the usual one first
    "png": (".png",),
    "jpeg": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "webp": (".webp",),
    "tiff": (".tif", ".tiff"),
    "bmp": (".bmp",),
    "gif": (".gif",),
    "mpo": (".mpo",),
    "heic": (".heic", ".heif", ".hif"),
    "avif": (".avif",),
}
FORMAT_OF_SUFFIX = {suffix: format for format, suffixes in SUFFIXES.items() for suffix in suffixes}
