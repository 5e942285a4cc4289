import gzip
import io
import json
import random
import re
import struct
import sys

import nibabel
import numpy as np
import pydicom
import pytest
import tifffile
import trimesh
from PIL import Image, ImageDraw
from skimage import data as photos

from undertint.errors import Cancelled, DoesNotFit, MissingExtra
from undertint.payload import container
from undertint.payload.compact import samples
from undertint.payload.fitting import can_fit, fit
from undertint.payload.preview import PicturePreview, ShapePreview, StereoPreview, VolumePreview, preview
from undertint.payload.secrets import Secret, gather

NOISE = random.Random(0).randbytes(3000)


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def picture_file(image, form="PNG", **options):
    return written(lambda file: image.save(file, form, **options))


def opened(secret):
    return Image.open(io.BytesIO(secret.data))


def received(secrets, room, checksum=False):
    fitted = fit(secrets, room, checksum)
    message = container.pack(fitted.secrets, checksum)
    assert len(message) <= room
    assert container.unpack(message) == fitted.secrets
    assert len(fitted.losses) == sum(secret.reduced for secret in fitted.secrets)
    return fitted


def copy_of(name, data, room):
    fitted = received([Secret("file", name, data)], room)
    return fitted.secrets[0], fitted.losses[0]


def psnr(original, copy, peak):
    return 10 * np.log10(peak**2 / np.square(np.subtract(original, copy, dtype=float)).mean())


def stated_psnr(loss):
    return float(re.search(r"PSNR ([\d.]+) dB", loss)[1])


@pytest.fixture(scope="module")
def cat():
    return Image.fromarray(photos.chelsea()).resize((150, 100), Image.Resampling.LANCZOS)


@pytest.fixture(scope="module")
def volume():
    z, y, x = np.ogrid[:12, :30, :41]
    waves = 1000 + 900 * np.sin(x / 5) * np.cos(y / 4) * np.cos(z / 6)
    return (waves + np.random.default_rng(0).normal(0, 5, waves.shape)).astype(np.int16)


@pytest.fixture(scope="module")
def ring():
    return trimesh.creation.torus(3, 1, major_sections=70, minor_sections=40).apply_translation((10, -20, 5))


def distance_to_ring(points):
    x, y, z = (points - (10, -20, 5)).T
    return np.abs(np.hypot(np.hypot(x, y) - 3, z) - 1)


def test_what_fits_stays_exact(cat):
    secrets = gather(["text", cat])
    fitted = fit(secrets, len(container.pack(secrets, False)))
    assert (fitted.secrets, fitted.losses) == (secrets, [])


def test_a_photo_becomes_an_upright_avif_without_metadata(cat):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Acme camera"})
    copy, loss = copy_of("Cat.JPG", picture_file(cat, "JPEG", quality=100, subsampling=0, exif=exif), 700)
    upright = cat.transpose(Image.Transpose.ROTATE_270)
    measured = psnr(upright, opened(copy).resize(upright.size, Image.Resampling.LANCZOS), 255)
    assert (copy.name, copy.reduced, opened(copy).format) == ("Cat.avif", True, "AVIF")
    assert b"Acme" not in copy.data
    assert measured > 28
    assert stated_psnr(loss) == pytest.approx(measured, abs=0.15)


def test_an_image_stays_an_image_with_its_transparency(cat):
    image = cat.copy()
    image.putalpha(Image.linear_gradient("L").resize(cat.size))
    value = received(gather(image), 600).secrets[0].value
    assert value.mode == "RGBA"
    assert psnr(image.getchannel("A"), value.resize(cat.size).getchannel("A"), 255) > 35


def test_a_drawing_that_fits_as_webp_keeps_every_pixel():
    drawing = Image.new("RGB", (300, 200), "white")
    for row in range(10):
        ImageDraw.Draw(drawing).rectangle((row * 20, row * 15, row * 29, row * 19), (row * 25, 0, 90))
    copy, _ = copy_of("plan.tif", picture_file(drawing, "TIFF", compression="tiff_lzw"), 600)
    assert (copy.name, opened(copy).tobytes()) == ("plan.webp", drawing.tobytes())


def test_an_mpo_pair_stands_side_by_side_but_a_preview_is_no_pair(cat):
    right = cat.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    copy, _ = copy_of("pair.mpo", picture_file(cat, "MPO", save_all=True, append_images=[right]), 800)
    shown = preview(copy)
    assert copy.name == "pair.sbs.avif"
    assert isinstance(shown, StereoPreview)
    assert psnr(right, Image.open(io.BytesIO(shown.right)).resize(cat.size), 255) > 25
    phone = picture_file(cat, "MPO", save_all=True, append_images=[cat.reduce(2)])
    assert isinstance(preview(Secret("file", "phone.jpg", phone)), PicturePreview)


def test_several_secrets_share_the_room(cat):
    icon = Secret("file", "icon.png", picture_file(cat.resize((6, 6))))
    views = [Secret("file", f"{x}.png", picture_file(cat.crop((x, 0, x + 140, 100)))) for x in (0, 10)]
    exact = [Secret("text", "", b"meet at noon"), Secret("file", "key.bin", NOISE[:300]), icon]
    left, *others, right = received([views[0], *exact, views[1]], 1600, checksum=True).secrets
    assert others == exact
    assert opened(left).size == opened(right).size
    assert min(len(left.compact), len(right.compact)) > 420


@pytest.mark.parametrize(
    "secret",
    [
        Secret("text", "", NOISE.hex().encode()),
        Secret("file", "report.pdf", b"%PDF" + NOISE),
        Secret("file", "broken.png", b"\x89PNG\r\n\x1a\n" + NOISE),
        Secret("file", "compiled.obj", NOISE),
        Secret("file", "raw.dng", b"II*\0" + NOISE),
        Secret(
            "file", "water.xyz", b"3\n\n" + b"".join(b"O 0.1 %d 2.5\n" % (n * n * 7919 % 99991) for n in range(900))
        ),
        *gather(np.random.default_rng(0).random((300, 3))),
    ],
    ids=lambda secret: secret.label,
)
def test_text_tables_and_unknown_files_are_never_altered(secret):
    assert not can_fit([secret], 1000)
    with pytest.raises(DoesNotFit) as caught:
        fit([secret], 1000)
    assert caught.value.needed == len(container.pack([secret], False))
    assert preview(secret) is None


def test_a_broken_picture_stays_exact_while_a_sound_one_gives_way(cat):
    broken = Secret("file", "broken.png", b"\x89PNG\r\n\x1a\n" + NOISE)
    assert received([*gather(cat), broken], 3400).secrets[1] == broken


def test_the_refusal_names_a_room_that_would_do(cat):
    secrets = gather([cat, NOISE])
    with pytest.raises(DoesNotFit) as caught:
        fit(secrets, 3000)
    assert can_fit(secrets, caught.value.needed)
    assert received(secrets, caught.value.needed).secrets[0].reduced


def test_fitting_can_be_cancelled(cat):
    with pytest.raises(Cancelled):
        fit(gather(cat), 500, progress=lambda stage, done: done < 0.2)


def test_a_missing_extra_is_named(monkeypatch, ring):
    secret = Secret("file", "ring.stl", ring.export(file_type="stl"))
    monkeypatch.setitem(sys.modules, "trimesh", None)
    with pytest.raises(MissingExtra, match=re.escape('pip install ".[3d]"')):
        fit([secret], 1000)
    assert preview(secret) is None


@pytest.mark.parametrize("dtype", ["u2", ">i2", "f2", "f4", "f8", "i8"])
def test_an_array_keeps_its_shape_and_type(volume, dtype):
    fitted = received(gather(np.asfortranarray(volume.astype(dtype))), 1000)
    value = fitted.secrets[0].value
    assert (value.shape, value.dtype) == (volume.shape, dtype)
    assert 40 < psnr(volume, value, float(np.ptp(volume))) == pytest.approx(stated_psnr(fitted.losses[0]), abs=0.06)


def test_missing_values_stay_missing(volume):
    values = np.where(np.indices(volume.shape).sum(axis=0) > 50, np.nan, volume)
    value = received(gather(values), 1000).secrets[0].value
    assert np.array_equal(np.isnan(value), np.isnan(values))
    assert np.nanmax(np.abs(value - values)) < 100


def test_a_depth_map_keeps_16_bits_and_its_holes():
    y, x = np.ogrid[:200, :300]
    depth = (20_000 + 30 * x + 9 * y + np.random.default_rng(0).normal(0, 3, (200, 300))).astype(np.uint16)
    depth[np.hypot(x - 99, y - 80) < 30] = 0
    copy, _ = copy_of("depth.png", picture_file(Image.fromarray(depth)), 1000)
    assert (copy.name, opened(copy).mode) == ("depth.png", "I;16")
    assert np.array_equal(np.asarray(opened(copy)) == 0, depth == 0)
    assert psnr(depth, opened(copy), 65535) > 70


@pytest.mark.parametrize("most", [samples.MAX_SAMPLES, 10_000])
def test_a_4d_nifti_keeps_its_place_in_the_world_and_no_text(monkeypatch, volume, most):
    monkeypatch.setattr(samples, "MAX_SAMPLES", most)
    affine = np.array([[0, -2, 0, 30], [1.5, 0, 0, -40], [0, 0, 5, 7], [0, 0, 0, 1]])
    original = nibabel.Nifti1Image(np.stack([volume.T, volume.T // 2], axis=-1), affine)
    original.header["descrip"], original.header["pixdim"][4] = "Patient 42", 2.5
    original.header.set_slope_inter(2, -1024)
    copy, _ = copy_of("scan.nii.gz", gzip.compress(original.to_bytes()), 1500)
    image = nibabel.Nifti1Image.from_bytes(copy.data)
    assert copy.name == "scan.nii"
    assert b"Patient" not in copy.data
    assert (image.shape[3], image.header.get_zooms()[3], image.get_data_dtype()) == (2, 2.5, np.int16)
    assert (image.shape == original.shape) == (most > 10_000)
    for share in (0, 1):
        corners = [each.affine @ [*(share * np.array(each.shape[:3]) - 0.5), 1] for each in (original, image)]
        np.testing.assert_allclose(*corners, atol=1e-4)
    assert image.get_fdata()[..., 0].mean() == pytest.approx(2 * volume.mean() - 1024, abs=5)


def test_dicom_becomes_nifti_without_the_patient(volume):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.PatientName = pydicom.uid.CTImageStorage, "Test^Patient"
    dataset.set_pixel_data(volume, "MONOCHROME2", 16)
    dataset.PixelSpacing, dataset.SliceThickness, dataset.ImagePositionPatient = [0.5, 0.75], 3, [1, 2, 3]
    dataset.RescaleSlope, dataset.RescaleIntercept = 1, -1000
    original = written(lambda file: dataset.save_as(file, enforce_file_format=True))
    copy, _ = copy_of("IM0001", original, 1000)
    image = nibabel.Nifti1Image.from_bytes(copy.data)
    assert b"Patient" not in copy.data
    np.testing.assert_allclose(image.affine[:3], [[-0.75, 0, 0, -1], [0, -0.5, 0, -2], [0, 0, 3, 3]])
    assert psnr(volume.T - 1000, image.get_fdata(), 1800) > 40
    shown = preview(copy)
    assert isinstance(shown, VolumePreview)
    assert (shown.voxels.shape, shown.voxels.dtype, shown.spacing) == (volume.shape, np.uint8, (3, 0.5, 0.75))


def test_a_tiff_stack_keeps_its_spacing(volume):
    options = {"imagej": True, "resolution": (4, 0.5), "metadata": {"axes": "ZYX", "spacing": 3.5, "unit": "micron"}}
    copy, _ = copy_of("cells.tiff", written(lambda file: tifffile.imwrite(file, volume, **options)), 1000)
    with tifffile.TiffFile(io.BytesIO(copy.data)) as file:
        assert (file.imagej_metadata["spacing"], file.imagej_metadata["unit"]) == (3.5, "um")
        assert file.pages.first.resolution == pytest.approx((4, 0.5))
        assert psnr(volume, file.asarray(), 1800) > 40


def test_hyperstacks_and_ome_stacks_keep_their_axes(volume):
    options = {"imagej": True, "resolution": (4, 4), "metadata": {"axes": "ZCYX", "spacing": 2, "unit": "um"}}
    both = np.stack([volume, volume // 2], axis=1)
    copy, _ = copy_of("cells.tif", written(lambda file: tifffile.imwrite(file, both, **options)), 1500)
    image = nibabel.Nifti1Image.from_bytes(copy.data)
    assert image.header.get_zooms()[:3] == (0.25, 0.25, 2)
    assert psnr(volume.T // 2, image.get_fdata()[..., 1], 1800) > 40
    metadata = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3}
    ome = written(lambda file: tifffile.imwrite(file, volume, ome=True, metadata=metadata))
    assert preview(Secret("file", "cells.ome.tif", ome)).spacing == (3, 0.5, 0.5)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_colour_pages_keep_their_order_and_colours(cat, compression):
    pages = [cat, cat.rotate(180)]
    original = picture_file(cat, "TIFF", save_all=True, append_images=pages[1:], compression=compression)
    image = opened(copy_of("pages.tif", original, 2500)[0])
    for number, page in enumerate(pages):
        image.seek(number)
        assert psnr(page, image, 255) > 28


@pytest.mark.parametrize("form", ["stl", "stl_ascii", "obj", "ply", "glb"])
def test_a_mesh_keeps_its_form_and_place(ring, form):
    data = ring.export(file_type=form)
    copy, loss = copy_of(f"ring.{form[:3].upper()}", data.encode() if isinstance(data, str) else data, 1200)
    mesh = trimesh.load_mesh(io.BytesIO(copy.data), copy.name[-3:])
    assert copy.name == ("ring.stl" if "stl" in form else "ring.ply")
    assert f"{len(mesh.faces):,} faces instead of 5,600" in loss
    assert (mesh.is_watertight, mesh.euler_number) == (True, 0)
    assert mesh.volume == pytest.approx(ring.volume, rel=0.03)
    measured = np.sqrt(np.square(distance_to_ring(trimesh.sample.sample_surface(mesh, 2000, seed=0)[0])).mean())
    assert 0.03 > measured == pytest.approx(float(re.search(r"RMS error (\S+)", loss)[1]), rel=0.3)


def test_vertex_colours_stay(ring):
    painted = ring.copy()
    painted.visual.vertex_colors = np.where(ring.vertices[:, :1] > 10, (255, 0, 0), (0, 0, 255)).astype(np.uint8)
    shown = preview(copy_of("ring.ply", painted.export(file_type="ply"), 1200)[0])
    assert isinstance(shown, ShapePreview)
    assert (shown.positions.dtype, shown.triangles.dtype) == (np.float32, np.uint32)
    assert (shown.colours[shown.positions[:, 0] > 10.5] == (255, 0, 0)).all()
    assert (shown.colours[shown.positions[:, 0] < 9.5] == (0, 0, 255)).all()


@pytest.mark.parametrize(
    ("heading", "separator", "decimal", "encoding"),
    [("", " ", ".", "ascii"), ("x,y,z\r\n", ",", ".", "utf-8-sig"), ("Scan 1\n\nX;Y;Z\n", ";", ",", "utf-16")],
)
def test_a_survey_cloud_keeps_its_coordinates(ring, heading, separator, decimal, encoding):
    far = np.array([665_000, 5_648_000, 200])
    points = trimesh.sample.sample_surface(ring, 1000, seed=0)[0] + far
    rows = "\n".join(separator.join(f"{value:.4f}".replace(".", decimal) for value in point) for point in points)
    copy, _ = copy_of("survey.xyz", (heading + rows).encode(encoding), 2000)
    cloud = trimesh.load(io.BytesIO(copy.data), "ply")
    assert len(cloud.vertices) > 990
    assert distance_to_ring(cloud.vertices - far).max() < 0.04


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("z,y,x\n3,2,1\n6,5,4\n", [[1, 2, 3], [4, 5, 6]]),
        ("nan 0 0\n1 2 3\n4 5 6\n", [[1, 2, 3], [4, 5, 6]]),
        ("1 2 3\n1 200 5 6\n", None),
        ("(1) 0 0\n1 2 3\n4 5 6\n", None),
        ("1,5;2;3\n1.200,5;5;6\n", None),
    ],
)
def test_rows_of_points_are_read_rightly_or_not_at_all(text, points):
    shown = preview(Secret("file", "points.xyz", text.encode()))
    assert (shown and shown.positions.tolist()) == points


def with_contents(glb, change):
    (length,) = struct.unpack_from("<I", glb, 12)
    contents = json.loads(glb[20 : 20 + length])
    change(contents)
    text = json.dumps(contents).encode()
    text += b" " * (-len(text) % 4)
    return glb[:8] + struct.pack("<II", len(glb) - length + len(text), len(text)) + b"JSON" + text + glb[20 + length :]


def test_a_3d_file_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    box = trimesh.creation.box()
    glb = box.export(file_type="glb")
    (tmp_path / "private.bin").write_bytes(glb[28 + struct.unpack_from("<I", glb, 12)[0] :])
    files = {
        "a.obj": b"mtllib private.bin\nusemtl a\n" + box.export(file_type="obj").encode(),
        "a.ply": box.export(file_type="ply").replace(b"element", b"comment TextureFile private.bin\nelement", 1),
        "a.glb": with_contents(glb, lambda contents: contents.update(images=[{"uri": "private.bin"}])),
        "b.glb": with_contents(glb, lambda contents: contents["buffers"][0].update(uri="private.bin")),
    }
    touched = []
    sys.addaudithook(lambda event, args: event == "open" and "private.bin" in str(args[0]) and touched.append(args))
    shown = [preview(Secret("file", name, data)) for name, data in files.items()]
    assert touched == []
    assert [len(each.triangles) for each in shown[:3]] == [12, 12, 12]


def test_small_files_that_claim_to_be_huge_are_not_shown():
    header = nibabel.Nifti1Image(np.zeros((1, 1, 1), np.uint8), np.eye(4)).header
    header.set_data_shape((30_000,) * 3)
    glb = trimesh.creation.box().export(file_type="glb")
    claims = {
        "a.nii": header.binaryblock + bytes(99),
        "a.glb": with_contents(glb, lambda contents: contents["accessors"][0].update(count=10**9)),
        "a.npy": gather(np.zeros((9, 9)))[0].data.replace(b"(9, 9), }" + b" " * 12, b"(9999999, 9999999), }"),
        "a.ply": b"ply\nformat binary_little_endian 1.0\nelement vertex 9999999999\nproperty float x\nend_header\n",
    }
    assert [preview(Secret("file", name, data)) for name, data in claims.items()] == [None] * 4


def test_previews_are_bounded(monkeypatch, ring):
    monkeypatch.setattr("undertint.payload.preview.MAX_TRIANGLES", 1000)
    mesh = preview(Secret("file", "ring.ply", ring.export(file_type="ply")))
    assert 200 < len(mesh.triangles) <= 1000
    assert mesh.triangles.max() == len(mesh.positions) - 1
    picture = preview(gather(Image.new("L", (3200, 20)))[0])
    assert Image.open(io.BytesIO(picture.png)).size == (1600, 10)
    volume = preview(gather(np.indices((384, 9, 9))[0])[0])
    assert (volume.voxels.shape, volume.spacing) == ((192, 9, 9), (2, 1, 1))
