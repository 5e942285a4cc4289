"""CIFAR-10 (Krizhevsky, Nair and Hinton, 2009): fetch it, read it, split it."""

import hashlib
import io
import tarfile
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import numpy as np

from undertint.errors import InputError
from undertint.imaging.files import write_new
from undertint.progress import Progress, report

URL = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
SHA256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
SIZE = 170_052_171
FOLDER = "cifar-10-batches-bin"
BATCHES = [*(f"data_batch_{n}.bin" for n in range(1, 6)), "test_batch.bin"]
CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
RECORD = 1 + 3 * 32 * 32


@dataclass(frozen=True)
class Split:
    images: np.ndarray  # uint8, (count, 32, 32, 3)
    labels: np.ndarray  # int64, (count,)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice) -> "Split":
        return Split(self.images[which], self.labels[which])


@dataclass(frozen=True)
class Cifar:
    """The first four training batches (40,000 images), the fifth for validation, and the test batch."""

    train: Split
    validation: Split
    test: Split
    sha256: str


def load(root: Path) -> Cifar:
    """Read the binary version, from `root` or from the folder of the usual name in it."""
    folder = root / FOLDER if (root / FOLDER).is_dir() else root
    digest, batches = hashlib.sha256(), []
    for path in (folder / name for name in BATCHES):
        if not path.is_file():
            raise InputError(
                f"there is no {path}. --data takes the unpacked binary version of CIFAR-10, from {URL}.\n"
                "Leave --data out to download it"
            )
        raw = np.fromfile(path, np.uint8)
        if not raw.size or raw.size % RECORD or raw[::RECORD].max() >= len(CLASSES):
            raise InputError(f"{path} is damaged, or is not a batch of CIFAR-10. Delete it and fetch the data again")
        digest.update(raw.data)
        batches.append(raw.reshape(-1, RECORD))
    return Cifar(_split(np.concatenate(batches[:4])), _split(batches[4]), _split(batches[5]), digest.hexdigest())


def _split(records: np.ndarray) -> Split:
    images = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return Split(np.ascontiguousarray(images), records[:, 0].astype(np.int64))


def download(root: Path, progress: Progress | None = None, url: str = URL, sha256: str = SHA256) -> None:
    """Put the data set in `root`, unless it is there. Nothing is unpacked before the checksum has matched."""
    folder = root / FOLDER
    if all((folder / name).is_file() for name in BATCHES):
        return
    way_out = f"Try again, or unpack {url} yourself and pass --data"
    archive = io.BytesIO()
    try:
        with urlopen(url, timeout=60) as response:
            while archive.tell() <= SIZE and archive.write(response.read(1 << 20)):
                report(progress, "downloading CIFAR-10", archive.tell() / SIZE)
    except (OSError, HTTPException) as error:
        raise InputError(f"CIFAR-10 could not be downloaded: {error}.\n{way_out}") from error
    found = hashlib.sha256(archive.getbuffer()).hexdigest()
    if found != sha256:
        raise InputError(f"the {archive.tell():,} bytes downloaded have SHA-256 {found}, not {sha256}.\n{way_out}")
    folder.mkdir(parents=True, exist_ok=True)
    archive.seek(0)
    with tarfile.open(fileobj=archive) as tar:
        for member in tar:
            name = member.name.removeprefix(f"{FOLDER}/")
            if name in BATCHES and (batch := tar.extractfile(member)):
                write_new(folder / name, batch.read(), force=True)
