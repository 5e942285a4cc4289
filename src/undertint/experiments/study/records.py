"""One JSON file for each finished run: its configuration, and what was measured."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from undertint.errors import InputError
from undertint.experiments.study.plan import Run
from undertint.imaging.files import write_new


@dataclass(frozen=True)
class Record:
    """Accuracies are percentages, on images that no augmentation has touched."""

    run: Run
    accuracy: dict[str, float]  # at the end: train, validation and, unless tuning, test
    by_epoch: dict[str, list[float]]  # train and validation accuracy, loss, and the seconds that training took
    probes: dict[str, list[float]]  # see probes.py; empty for most arms
    data_sha256: str
    environment: dict[str, str]


def path_of(folder: Path, run: Run) -> Path:
    return folder / "runs" / f"{run.name}.json"


def checkpoint_of(folder: Path, run: Run, data_sha256: str) -> Path:
    """Named after the whole configuration: a folder with no finished run may be used again with other settings."""
    digest = hashlib.sha256(f"{run}{data_sha256}".encode()).hexdigest()
    return folder / "runs" / f"{run.name}-{digest[:12]}.ckpt"


def save(folder: Path, record: Record) -> None:
    write_new(path_of(folder, record.run), json.dumps(asdict(record)).encode() + b"\n", force=True)


def load_all(folder: Path) -> list[Record]:
    """The finished runs of one study."""
    found = [_load(path) for path in sorted((folder / "runs").glob("[!.]*.json"))]
    if len({(record.run.scale, record.data_sha256) for record in found}) > 1:
        raise InputError(f"{folder} holds runs of different scales or data. Keep each study in a folder of its own")
    return found


def _load(path: Path) -> Record:
    try:
        saved = json.loads(path.read_bytes())
        return Record(**saved | {"run": Run.from_dict(saved["run"])})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a saved run ({error}). Delete it, and the run is trained again") from error
