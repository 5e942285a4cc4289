"""How often trained detectors tell stegos from covers: the neural paper's Table 3, with controls and intervals."""

from undertint.experiments.detection.accuracy import Accuracy
from undertint.experiments.detection.experiment import Row, detect, markdown, table

__all__ = ["Accuracy", "Row", "detect", "markdown", "table"]
