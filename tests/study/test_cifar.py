import hashlib
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from undertint.errors import Cancelled, InputError
from undertint.experiments.study import cifar


@pytest.fixture
def site(data, tmp_path, monkeypatch):
    """A server of our own on the loopback interface: the archive's address and checksum."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    archive = tmp_path / "cifar.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(data / cifar.FOLDER, cifar.FOLDER)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
        yield {"url": url, "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
        server.shutdown()


def test_it_is_downloaded_once(site, data, tmp_path):
    cifar.download(tmp_path / "cache", **site)
    (tmp_path / "cifar.tar.gz").unlink()
    cifar.download(tmp_path / "cache", **site)
    assert cifar.load(tmp_path / "cache").sha256 == cifar.load(data).sha256


def test_a_failed_download_leaves_nothing(site, tmp_path):
    with pytest.raises(InputError, match=f"SHA-256 {site['sha256']}, not {cifar.SHA256}"):
        cifar.download(tmp_path / "cache", url=site["url"])
    with pytest.raises(InputError, match=r"(?s)404.*--data"):
        cifar.download(tmp_path / "cache", url=site["url"] + ".missing")
    with pytest.raises(Cancelled):
        cifar.download(tmp_path / "cache", lambda stage, done: False, **site)
    assert not (tmp_path / "cache").exists()


def test_records_are_a_label_and_three_planes(data):
    loaded = cifar.load(data / cifar.FOLDER)
    record = np.fromfile(data / cifar.FOLDER / "data_batch_5.bin", np.uint8, cifar.RECORD)
    assert [len(loaded.train), len(loaded.validation), len(loaded.test)] == [48, 20, 20]
    assert loaded.validation.labels[0] == record[0]
    assert loaded.validation.images[0, 2, 5].tolist() == record[1 + 2 * 32 + 5 :: 1024].tolist()


@pytest.mark.parametrize("content", [b"", bytes(100), b"\xff" * cifar.RECORD])
def test_a_damaged_batch_is_named(data, tmp_path, content):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    (tmp_path / cifar.FOLDER / "data_batch_3.bin").write_bytes(content)
    with pytest.raises(InputError, match=r"data_batch_3\.bin is damaged"):
        cifar.load(tmp_path)
