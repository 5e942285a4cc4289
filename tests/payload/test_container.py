import hashlib
import io
import os
import random

import brotli
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image, ImageOps

from undertint.errors import InputError
from undertint.payload import container, limits
from undertint.payload.secrets import Secret, gather

quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)
any_secret = st.one_of(
    st.text().map(lambda text: Secret("text", "", text.encode())),
    st.builds(Secret, st.just("file"), st.text(), st.binary(), st.booleans()),
    st.builds(Secret, st.just("bytes"), st.just(""), st.binary().map(lambda data: data * 40)),
)


def through(secret_data):
    return container.unpack(container.pack(gather(secret_data), checksum=False))


@quick
@given(st.lists(any_secret, min_size=1, max_size=6), st.booleans())
def test_any_secrets_come_back(secrets, checksum):
    assert container.unpack(container.pack(secrets, checksum)) == secrets


@pytest.mark.parametrize(
    ("message", "secrets"),
    [
        ("006869", [Secret("text", "", b"hi")]),
        ("2002686901" + b"\x05a.bin".hex() + "ff00", [Secret("text", "", b"hi"), Secret("file", "a.bin", b"\xff\0")]),
        ("0a00ff", [Secret("bytes", "", b"\xff", reduced=True)]),
        ("806869" + hashlib.sha256(b"\x80hi").hexdigest(), [Secret("text", "", b"hi")]),
    ],
)
def test_the_vectors_of_the_specification(message, secrets):
    message = bytes.fromhex(message)
    assert container.unpack(message) == secrets
    assert container.pack(secrets, checksum=message[0] >= 0x80) == message


def test_overhead_is_one_byte_and_two_with_a_name():
    noise = random.Random(0).randbytes(50_000)
    assert len(container.pack([Secret("bytes", "", noise)], False)) == len(noise) + 1
    assert len(container.pack([Secret("file", "a.pdf", noise)], False)) == len(noise) + 2 + 5


def test_similar_files_are_compressed_together():
    noise = random.Random(0).randbytes(500)
    secrets = [Secret("file", f"copy {number}.bin", noise) for number in range(20)]
    message = container.pack(secrets, True)
    assert len(message) < 800
    assert container.unpack(message) == secrets


@pytest.mark.parametrize("checksum", [False, True])
@pytest.mark.parametrize("capacity", [100, 4000, 70_000])
def test_room_is_true_for_a_file_with_an_ordinary_name(capacity, checksum):
    data = random.Random(0).randbytes(container.room(capacity))
    name = "n" * (30 if checksum else 62)
    assert len(container.pack([Secret("file", name, data)], checksum)) == capacity


@settings(quick, max_examples=500)
@given(st.sampled_from([b"", b"\x0a\x01", b"\x0a\x02", b"\x0a\x03", b"\x07", b"\x21"]), st.binary(max_size=60))
def test_arbitrary_bytes_give_secrets_or_our_error(start, rest):
    try:
        secrets = container.unpack(start + rest)
    except InputError as error:
        assert "hidden message" in str(error)
    else:
        assert container.unpack(container.pack(secrets, False)) == secrets


def test_any_changed_byte_fails_the_checksum():
    message = container.pack(gather(["text", b"bytes"]), checksum=True)
    for index in range(len(message)):
        with pytest.raises(InputError):
            container.unpack(message[:index] + bytes([message[index] ^ 1]) + message[index + 1 :])


@pytest.mark.parametrize("tag", [b"\x12", b"\x07"])
def test_decompression_is_bounded(monkeypatch, tag):
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="size limit"):
        container.unpack(tag + brotli.compress(bytes(10_000_000), quality=1))


def test_the_bound_holds_for_all_secrets_together(monkeypatch):
    stream = brotli.compress(bytes(600_000))
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="size limit"):
        container.unpack(b"\x32" + bytes([len(stream)]) + stream + b"\x12" + stream)


@pytest.mark.parametrize("change", [lambda stream: stream[:-1], lambda stream: stream + b"x"])
def test_a_brotli_stream_must_end_with_its_field(change):
    with pytest.raises(InputError, match="compressed data"):
        container.unpack(b"\x12" + change(brotli.compress(b"abc" * 100)))


def test_too_many_secrets_are_refused_both_ways():
    with pytest.raises(InputError, match="zip"):
        gather([""] * 1001)
    with pytest.raises(InputError, match="more than 1000"):
        container.unpack(b"\x20\0" * 1000 + b"\0")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    path = tmp_path / "sparse"
    path.touch()
    os.truncate(path, 10**11)
    with pytest.raises(InputError, match="250 MB"):
        gather(path)


@pytest.mark.parametrize("mode", Image.MODES)
def test_images_keep_their_mode_and_pixels(mode):
    length = len(Image.new(mode, (8, 3)).tobytes())
    image = Image.frombytes(mode, (8, 3), random.Random(0).randbytes(length))
    if mode.startswith("P"):
        image.putpalette(random.Random(1).randbytes(768))
    (secret,) = through(image)
    assert (secret.value.mode, secret.value.size, secret.value.tobytes()) == (mode, image.size, image.tobytes())
    assert secret.value.getpalette() == image.getpalette()
    assert Image.open(io.BytesIO(secret.data)).format in ("PNG", "TIFF")


@quick
@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))
)
def test_arrays_keep_their_shape_and_type(array):
    value = through(array.T)[0].value
    assert (value.shape, value.dtype, value.tobytes()) == (array.T.shape, array.dtype, array.T.tobytes())


@pytest.mark.parametrize(("mode", "format"), [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGB", "TIFF")])
def test_a_turned_image_arrives_the_right_way_up(photo, mode, format):
    file, exif = io.BytesIO(), Image.Exif()
    exif.update({0x0112: 6, 0x010F: "private"})
    Image.fromarray(photo[:8, :16]).convert(mode).save(file, format, exif=exif)
    (secret,) = through(Image.open(file))
    sent, received = (ImageOps.exif_transpose(image) for image in (Image.open(file), secret.value))
    assert (received.size, received.tobytes()) == ((8, 16), sent.tobytes())
    assert b"private" not in secret.data


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (("video", "", b""), "kind"),
        (("bytes", "a.bin", b""), "only a file"),
        (("text", "", b"\xff"), "UTF-8"),
        (("text", "", "hi"), "bytes"),
    ],
)
def test_a_secret_made_by_hand_is_checked(fields, cause):
    with pytest.raises(InputError, match=cause):
        gather(Secret(*fields))


def test_pickle_is_refused_both_ways():
    objects = np.array([{}], dtype=object)
    with pytest.raises(InputError, match="pickle"):
        gather(objects)
    file = io.BytesIO()
    np.save(file, objects)
    with pytest.raises(InputError):
        _ = Secret("array", "", file.getvalue()).value


def test_a_str_is_text_and_a_path_is_a_file(tmp_path):
    path = tmp_path / "été.txt"
    path.write_bytes(b"\xef\xbb\xbfline\r\n")
    text, file = through([str(path), path])
    assert (text.kind, text.value) == ("text", str(path))
    assert (file.kind, file.name, file.value) == ("file", path.name, path.read_bytes())
    assert file.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_bad_secrets_name_their_cause(tmp_path):
    cases = [
        (tmp_path, "folder"),
        (tmp_path / "no", "No such file"),
        (7, "int"),
        ([], "nothing"),
        ("a\ud800", "Unicode"),
    ]
    for secret_data, cause in cases:
        with pytest.raises(InputError, match=cause):
            gather(secret_data)
